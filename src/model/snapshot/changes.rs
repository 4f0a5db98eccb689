//! Makes the next snapshot: from the disk as it is now, or with edits laid over it in memory.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;

use super::{Snapshot, sorted};
use crate::model::index::{Changed, Index};
use crate::model::{Config, File, Kind, Listing, listing};
use crate::reclass::Engine;
use crate::source::{Name, Span};
use crate::yaml::KeyPath;

/// Who put a parameter into a simulated file.
#[derive(Clone, Debug)]
pub struct Author {
    pub description: String,
    pub span: Option<Span>,
    /// The node and key that it was copied from.
    pub copied_from: Option<(Name, KeyPath)>,
}

/// Changes to lay over a snapshot, in memory.
#[derive(Default)]
pub struct Edits {
    /// By path in the model. `None` deletes.
    pub files: BTreeMap<Name, Option<Arc<str>>>,
    /// By file and `_param` name.
    pub authors: Vec<((Name, Name), Author)>,
}

impl Snapshot {
    /// The model as it is on disk now; this very snapshot if nothing has changed.
    ///
    /// It compares every file that was read, so it needs no list of changes, and a lost event loses nothing.
    pub fn reload(self: &Arc<Self>) -> Result<Arc<Self>> {
        let (wanted, host) = self.config.search.clone();
        let config = Config::find(wanted, host)?;
        if !config.is_same_as(&self.config) {
            return Ok(self.load_beside(config));
        }
        let (found, listing) = listing::scan(&config);
        let mut changed =
            found.len() != self.index.by_path.keys().count() || listing != *self.listing;
        let mut files = Vec::with_capacity(found.len());
        for file in found {
            let known = self.index.by_path.get(&file.path);
            let current = known.map_or(Some(false), |known| known.is_current(&config));
            changed |= current == Some(false);
            files.push(
                known
                    .filter(|_| current == Some(true))
                    .cloned()
                    .unwrap_or_else(|| Arc::new(file)),
            );
        }
        Ok(if changed {
            Arc::new(self.successor(
                Arc::new(listing),
                Index::new(&self.config, files.into_iter()),
            ))
        } else {
            self.clone()
        })
    }

    pub fn edited(self: &Arc<Self>, edits: Edits) -> Arc<Self> {
        let file = |path: Name, text: Option<Arc<str>>| {
            let on_disk = self.config.path_on_disk(path);
            let below = |kind| Some((kind, on_disk.strip_prefix(self.config.folder(kind)).ok()?));
            let (kind, below) = below(Kind::Node).or_else(|| below(Kind::Class))?;
            let file = File::new(&self.config, kind, path, &below.to_string_lossy());
            Some(Arc::new(file.with_text(&self.config, text?)))
        };
        let files = edits
            .files
            .into_iter()
            .map(|(path, text)| (path, file(path, text)));
        let mut edited = self.successor(
            self.listing.clone(),
            self.index.edited(&self.config, files.collect()),
        );
        edited.authors = self.authors.clone();
        for ((path, parameter), author) in edits.authors {
            let mut of_file = edited.authors.get(&path).cloned().unwrap_or_default();
            Arc::make_mut(&mut of_file).insert(parameter, author);
            edited.authors.set(path, Some(of_file));
        }
        Arc::new(edited)
    }

    /// `None` if the settings or the model's own faults differ, and so every node may.
    pub(in crate::model) fn changed_since(&self, earlier: &Self) -> Option<Changed> {
        let comparable =
            Arc::ptr_eq(&self.config, &earlier.config) && self.errors().eq(earlier.errors());
        comparable.then(|| self.index.changed_since(&earlier.index, Arc::ptr_eq))
    }

    /// The same for a snapshot that may have been loaded on its own, such as a revision. It compares the texts.
    pub fn differences_from(&self, other: &Self) -> Option<Changed> {
        let comparable =
            self.config.renders_like(&other.config) && self.errors().eq(other.errors());
        let same = |ours: &Arc<File>, theirs: &Arc<File>| {
            let text = || {
                ours.text(&self.config)
                    .is_some_and(|text| Some(text) == theirs.text(&other.config))
            };
            Arc::ptr_eq(ours, theirs) || ours.path == theirs.path && text()
        };
        comparable.then(|| self.index.changed_since(&other.index, same))
    }

    /// The files that were added, removed, or read by `earlier` with another text. Sorted.
    pub fn edited_since(&self, earlier: &Self) -> Vec<Name> {
        let differs = |file: &&File| match earlier.file(file.path) {
            Some(old) => {
                !std::ptr::eq(old, *file)
                    && old.is_read()
                    && old.text(&earlier.config) != file.text(&self.config)
            }
            None => true,
        };
        sorted(
            self.files()
                .filter(differs)
                .chain(earlier.files().filter(|old| self.file(old.path).is_none()))
                .map(|file| &file.path),
        )
    }

    fn successor(&self, listing: Arc<Listing>, index: Index) -> Self {
        let engine = self
            .engine
            .as_ref()
            .map(|engine| engine.after(&index.changed_since(&self.index, Arc::ptr_eq).classes));
        Self::new(
            self.config.clone(),
            listing,
            index,
            engine,
            self.secret_store().cloned(),
        )
    }

    /// Frees the caches of a snapshot that is kept only for comparison.
    pub fn forget(&self) {
        self.engine.iter().for_each(Engine::forget);
    }
}

impl Config {
    /// Whether equal files give equal pillars under both. Where the folders lie makes no difference.
    fn renders_like(&self, other: &Self) -> bool {
        let in_force = |config: &Self| -> Vec<_> {
            let settings = config.settings.iter().filter(|setting| {
                !setting.name.ends_with("_uri") && !setting.name.ends_with("data_path")
            });
            settings
                .map(|setting| (setting.name, setting.value.clone()))
                .collect()
        };
        in_force(self) == in_force(other)
    }
}
