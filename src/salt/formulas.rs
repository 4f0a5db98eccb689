//! Finds and reads the formulas that are on this machine.

use std::path::Path;

use rustc_hash::FxHashSet;
use walkdir::{DirEntry, WalkDir};

use crate::check::unused::Formulas;
use crate::engine::source::Name;

use crate::files::read_text;
use crate::model::{Cancelled, Progress, Snapshot};

pub fn read(model: &Snapshot, progress: &Progress) -> Result<Formulas, Cancelled> {
    let config = &model.config;
    // A file root often holds the model itself.
    let own = [&config.classes, &config.nodes].map(|folder| folder.canonicalize().ok());
    let (mut formulas, mut seen) = (
        Formulas::default(),
        FxHashSet::from_iter(own.into_iter().flatten()),
    );
    for root in model.formula_roots() {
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
