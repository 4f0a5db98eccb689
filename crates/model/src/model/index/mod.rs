//! A model's files by path and by name.

mod layered;

use std::collections::BTreeMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use layered::LayeredMap;

use super::File;
use crate::settings::{Config, Kind};
use engine::bulk::Sort;
use engine::pillar::Uses;
use engine::source::{Code, Diagnostic, Name, Span};

type ByName = LayeredMap<Arc<File>>;

#[derive(Clone, Default)]
pub(crate) struct Index {
    pub(crate) by_path: ByName,
    pub(crate) nodes: ByName,
    /// Of classes that several environments have, the default environment's.
    pub(crate) classes: ByName,
    /// Where environments have classes of their own: each set of them, by its folder.
    pub(crate) class_sets: BTreeMap<Name, ByName>,
    pub(crate) duplicates: Vec<Diagnostic>,
}

/// The names of the nodes and classes whose file differs between two snapshots, or is in only one of them.
#[derive(Default)]
pub struct Changed {
    pub nodes: FxHashSet<Name>,
    pub classes: FxHashSet<Name>,
}

impl Index {
    pub(crate) fn new(config: &Config, files: Vec<Arc<File>>) -> Self {
        let [mut by_path, mut nodes, mut classes] = <[FxHashMap<Name, Arc<File>>; 3]>::default();
        let node_count = files.iter().filter(|file| file.kind == Kind::Node).count();
        by_path.reserve(files.len());
        nodes.reserve(node_count);
        classes.reserve(files.len() - node_count);
        let mut sets: BTreeMap<Name, FxHashMap<Name, Arc<File>>> = BTreeMap::new();
        let mut losers = Vec::new();
        for file in files {
            by_path.insert(file.path, file.clone());
            let by_name = match (file.kind, file.class_set) {
                (Kind::Node, _) => &mut nodes,
                (Kind::Class, None) => &mut classes,
                (Kind::Class, Some(set)) => sets.entry(set).or_default(),
            };
            match by_name.entry(file.name) {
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
        let usual = sets.get(&config.path_in_model(&config.classes));
        for (name, file) in usual.into_iter().chain(sets.values()).flatten() {
            classes.entry(*name).or_insert_with(|| file.clone());
        }
        let mut index = Self {
            class_sets: sets
                .into_iter()
                .map(|(set, files)| (set, files.into()))
                .collect(),
            by_path: by_path.into(),
            nodes: nodes.into(),
            classes: classes.into(),
            duplicates: Vec::new(),
        };
        losers.sort_on(|file| file.path);
        index.duplicates = losers
            .iter()
            .map(|loser| index.duplicate(config, loser))
            .collect();
        index
    }

    /// The class of this name in one set, or without a set in any.
    pub(crate) fn class(&self, set: Option<Name>, name: Name) -> Option<&File> {
        let classes = match set {
            Some(set) => self.class_sets.get(&set)?,
            None => &self.classes,
        };
        classes.get(&name).map(Arc::as_ref)
    }

    fn duplicate(&self, config: &Config, loser: &File) -> Diagnostic {
        let (noun, kept) = match loser.kind {
            Kind::Node => ("node", self.nodes.get(&loser.name).map(Arc::as_ref)),
            Kind::Class => ("class", self.class(loser.class_set, loser.name)),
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
            .also(
                kept.map(|kept| Span::start_of(kept.path)),
                "the other file, used here",
            )
            .hint(match (loser.kind, config.reclass()) {
                (Kind::Node, Some(settings)) if !settings.compose_node_name => "delete or rename one; with the setting compose_node_name, their folders would tell them apart",
                _ => "delete or rename one",
            })
    }

    /// A copy in which each path has its new file, or none.
    pub(crate) fn edited(&self, config: &Config, edits: Vec<(Name, Option<Arc<File>>)>) -> Self {
        let mut index = self.clone();
        let mut has_duplicates = !self.duplicates.is_empty();
        for (path, file) in edits {
            if let Some(old) = self.by_path.get(&path) {
                index.by_name(old.kind).set(old.name, None);
            }
            if let Some(new) = &file {
                has_duplicates |= index.by_name(new.kind).get(&new.name).is_some();
                index.by_name(new.kind).set(new.name, Some(new.clone()));
            }
            index.by_path.set(path, file);
        }
        // Which of two files keeps a name takes a look at them all.
        if has_duplicates || config.has_class_sets() {
            Self::new(config, index.by_path.values().cloned().collect())
        } else {
            index
        }
    }

    fn by_name(&mut self, kind: Kind) -> &mut ByName {
        match kind {
            Kind::Node => &mut self.nodes,
            Kind::Class => &mut self.classes,
        }
    }

    pub(crate) fn changed_since(
        &self,
        earlier: &Self,
        same: impl Fn(&Arc<File>, &Arc<File>) -> bool + Sync,
    ) -> Changed {
        let nodes = self.nodes.differing(&earlier.nodes, &same);
        let mut classes = self.classes.differing(&earlier.classes, &same);
        let no_classes = ByName::default();
        for (set, ours) in &self.class_sets {
            let theirs = earlier.class_sets.get(set).unwrap_or(&no_classes);
            classes.extend(ours.differing(theirs, &same));
        }
        for (set, theirs) in &earlier.class_sets {
            if !self.class_sets.contains_key(set) {
                classes.extend(theirs.keys());
            }
        }
        Changed {
            nodes: nodes.into_iter().collect(),
            classes: classes.into_iter().collect(),
        }
    }
}

impl Changed {
    /// Whether the file of `node` itself has changed. In a hierarchy_pillar tree, a node's file counts as a class.
    pub fn has_file_of(&self, node: Name) -> bool {
        self.nodes.contains(&node) || self.classes.contains(&node)
    }

    /// Whether these changes can make `node` render differently. `uses` is what its render looked up. A node with an
    /// inventory query is affected by any change.
    pub fn reaches(&self, node: Name, uses: &Uses) -> bool {
        let is_empty = self.nodes.is_empty() && self.classes.is_empty();
        self.has_file_of(node)
            || !uses.classes.is_disjoint(&self.classes)
            || uses.fleet && !is_empty
    }
}
