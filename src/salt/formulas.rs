//! Finds and reads the formulas that are on this machine.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use walkdir::{DirEntry, WalkDir};

use crate::check::unused::Formulas;
use crate::engine::source::Name;
use crate::engine::yaml::Value;
use crate::files::read_text;
use crate::model::{Cancelled, Progress, Snapshot};

/// `named` are the file roots that the user gave. The master's, the model's own `formulas` folder and the
/// formulas behind its links count too.
pub fn read(
    model: &Snapshot,
    named: &[PathBuf],
    progress: &Progress,
) -> Result<Formulas, Cancelled> {
    let config = &model.config;
    let of_master = config.file_roots.members().iter().flat_map(Value::items);
    let of_master = of_master.filter_map(Value::as_text).map(PathBuf::from);
    let linked = model
        .listing
        .links
        .iter()
        .chain(config.formulas.values())
        .filter_map(|link| {
            let target = link.canonicalize().ok()?;
            let formula = target.parent()?.parent()?;
            target.ends_with("metadata/service").then(|| formula.into())
        });
    let roots = (named.iter().cloned().chain(of_master).chain(linked))
        .chain([config.root.join("formulas")])
        .filter_map(|root| root.canonicalize().ok());

    // A file root often holds the model itself.
    let own = [&config.classes, &config.nodes].map(|folder| folder.canonicalize().ok());
    let (mut formulas, mut seen) = (
        Formulas::default(),
        FxHashSet::from_iter(own.into_iter().flatten()),
    );
    for root in roots {
        let is_new = |entry: &DirEntry| {
            let is_folder = entry.file_type().is_dir();
            // Both hold pillars, in which every parameter is named.
            let is_about_pillars = entry.depth() > 0
                && ["metadata", "tests", ".git"]
                    .iter()
                    .any(|name| entry.file_name() == *name);
            !is_folder
                || !is_about_pillars
                    && entry
                        .path()
                        .canonicalize()
                        .is_ok_and(|real| seen.insert(real))
        };
        for entry in WalkDir::new(&root)
            .follow_links(true)
            .into_iter()
            .filter_entry(is_new)
            .flatten()
        {
            progress.check()?;
            if entry.file_type().is_file() {
                add_file(&mut formulas, entry.path());
            }
        }
    }
    Ok(formulas)
}

fn add_file(formulas: &mut Formulas, path: &Path) {
    let ending = path.extension().unwrap_or_default();
    if ending == "sls" {
        let is_init = path.ends_with("init.sls");
        let named = if is_init {
            path.parent().and_then(Path::file_name)
        } else {
            path.file_stem()
        };
        formulas
            .names
            .extend(named.map(|name| Name::new(&name.to_string_lossy())));
    }
    if ending != "rst"
        && ending != "md"
        && let Ok(text) = read_text(path, "formula".into())
    {
        formulas.add_text(&text);
    }
}
