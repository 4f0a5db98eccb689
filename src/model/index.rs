//! A model's files by path and by name.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Config, File, Kind};
use crate::source::{Code, Diagnostic, Name, Span};

type ByName = FxHashMap<Name, Arc<File>>;

#[derive(Default)]
pub struct Index {
    pub by_path: ByName,
    pub nodes: ByName,
    pub classes: ByName,
    pub duplicates: Vec<Diagnostic>,
}

/// The names whose file differs between two snapshots, or is in only one of them.
#[derive(Default)]
pub struct Changed {
    pub nodes: FxHashSet<Name>,
    pub classes: FxHashSet<Name>,
}

impl Index {
    pub fn new(config: &Config, files: impl Iterator<Item = Arc<File>>) -> Self {
        let mut index = Self::default();
        index.by_path.reserve(files.size_hint().0);
        let mut losers = Vec::new();
        for file in files {
            index.by_path.insert(file.path, file.clone());
            match if file.kind == Kind::Node {
                &mut index.nodes
            } else {
                &mut index.classes
            }
            .entry(file.name)
            {
                Entry::Vacant(free) => _ = free.insert(file),
                Entry::Occupied(mut taken) => {
                    let rank = |file: &File| (file.path.matches('/').count(), file.path);
                    losers.push(if rank(&file) < rank(taken.get()) {
                        taken.insert(file)
                    } else {
                        file
                    });
                }
            }
        }
        losers.sort_by_key(|file| file.path);
        index.duplicates = losers
            .iter()
            .map(|loser| index.duplicate(config, loser))
            .collect();
        index
    }

    fn duplicate(&self, config: &Config, loser: &File) -> Diagnostic {
        let (noun, kept) = match loser.kind {
            Kind::Node => ("node", &self.nodes[&loser.name]),
            Kind::Class => ("class", &self.classes[&loser.name]),
        };
        let diagnostic = match config.reclass() {
            Some(_) => Diagnostic::new(
                Code::DuplicateName,
                format!(
                    "two files give the {noun} name {}, so reclass renders no node at all",
                    loser.name
                ),
            ),
            None => Diagnostic::new(
                Code::DuplicateFile,
                format!(
                    "two files are named {}.yaml, and Salt takes the one it finds first",
                    loser.name
                ),
            ),
        };
        diagnostic
            .at(Span::start_of(loser.path))
            .also(Span::start_of(kept.path), "the other file, used here")
            .hint("delete or rename one")
    }

    pub fn changed_since(&self, earlier: &Self) -> Changed {
        let differing = |now: &ByName, then: &ByName| {
            let edited = now
                .iter()
                .filter(|(name, file)| !then.get(name).is_some_and(|old| Arc::ptr_eq(old, file)));
            edited
                .map(|(name, _)| *name)
                .chain(then.keys().copied().filter(|name| !now.contains_key(name)))
                .collect()
        };
        Changed {
            nodes: differing(&self.nodes, &earlier.nodes),
            classes: differing(&self.classes, &earlier.classes),
        }
    }
}
