//! How many nodes an edit of a file could touch.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::engine::source::Name;
use crate::model::{File, Survey};
use crate::settings::Kind;

/// Each set of classes that nodes look up, with the number of those nodes.
pub struct Reach<'s>(Vec<(&'s FxHashSet<Name>, usize)>);

impl<'s> Reach<'s> {
    pub fn new(survey: &'s Survey) -> Self {
        // Nodes with one list of classes share one set, so a large fleet has few.
        let mut sets = FxHashMap::default();
        for status in &survey.statuses {
            let classes = &status.uses.classes;
            let (_, nodes) = sets.entry(Arc::as_ptr(classes)).or_insert((&**classes, 0));
            *nodes += 1;
        }
        Self(sets.into_values().collect())
    }

    /// The number of nodes that merge `file`.
    pub fn of(&self, file: &File) -> usize {
        let users = self.0.iter().filter(|(set, _)| set.contains(&file.name));
        let count = users.map(|(_, nodes)| nodes).sum();
        match file.kind {
            Kind::Class => count,
            Kind::Node => 1,
        }
    }
}
