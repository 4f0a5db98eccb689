//! Finds and reads the formulas that are on this machine.

use std::path::Path;

use rustc_hash::FxHashSet;
use walkdir::{DirEntry, WalkDir};

use crate::check::unused::Formulas;
use crate::engine::source::{Name, Span};

use crate::files::read_text;
use crate::model::{Cancelled, Progress, Snapshot};

pub fn read(model: &Snapshot, progress: &Progress) -> Result<Formulas, Cancelled> {
    let mut formulas = Formulas::default();
    each_file(model, progress, |path, text| {
        add_file(&mut formulas, path, text)
    })?;
    Ok(formulas)
}

/// The lines that may read the key at `path`: they hold its last key as a word, and their file holds its first.
/// `None` if no formula is at hand.
pub fn lines_with(
    model: &Snapshot,
    path: &[Name],
    progress: &Progress,
) -> Result<Option<Vec<Span>>, Cancelled> {
    let (first, last, mut found) = (path[0], path[path.len() - 1], None);
    each_file(model, progress, |file, text| {
        let found: &mut Vec<Span> = found.get_or_insert_default();
        if !text.contains(&*first) && !file.iter().any(|folder| folder == &*first) {
            return;
        }
        let is_letter = |c: char| c.is_alphanumeric() || c == '_';
        let is_word = |(start, _): &(usize, &str)| {
            !text[..*start].ends_with(is_letter)
                && !text[start + last.len()..].starts_with(is_letter)
        };
        let file = model.config.path_in_model(file);
        found.extend(
            text.match_indices(&*last)
                .filter(is_word)
                .map(|(start, _)| Span::after(file, &text[..start])),
        );
    })?;
    Ok(found)
}

/// Visits the states, templates and modules, each with its text.
fn each_file(
    model: &Snapshot,
    progress: &Progress,
    mut visit: impl FnMut(&Path, &str),
) -> Result<(), Cancelled> {
    let config = &model.config;
    // A file root often holds the model itself.
    let own = [&config.classes, &config.nodes].map(|folder| folder.canonicalize().ok());
    let mut seen = FxHashSet::from_iter(own.into_iter().flatten());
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
            let is_prose = entry
                .path()
                .extension()
                .is_some_and(|it| it == "rst" || it == "md");
            if entry.file_type().is_file() && !is_prose {
                visit(
                    entry.path(),
                    &read_text(entry.path(), "formula".into()).unwrap_or_default(),
                );
            }
        }
    }
    Ok(())
}

fn add_file(formulas: &mut Formulas, path: &Path, text: &str) {
    if path.extension().is_some_and(|ending| ending == "sls") {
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
    formulas.add_text(text);
}
