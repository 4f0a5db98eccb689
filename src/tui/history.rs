//! The changes to the model since the explorer started.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::compare::fleet_diff::Impact;
use crate::model::{Snapshot, Survey};
use crate::report::Row;

/// One change to the model: saved files, or simulated events.
pub struct Revision {
    pub time: String,
    pub summary: Row,
    pub is_simulated: bool,
    /// Before and after. Old ones are let go, so that memory stays flat.
    pub surveys: Option<[Arc<Survey>; 2]>,
    /// It is let go with the surveys.
    pub impact: Option<Arc<Impact>>,
}

#[derive(Default)]
pub struct History {
    /// The newest first.
    pub revisions: VecDeque<Revision>,
    pub first_survey: Option<Arc<Survey>>,
    /// Of the last change that touched any node.
    pub impact: Arc<Impact>,
    /// The model on disk before its files last changed.
    pub before_last_edit: Option<Arc<Snapshot>>,
}

impl History {
    pub fn record(&mut self, revision: Revision, impact: Arc<Impact>) {
        const MOST_LISTED: usize = 500;
        const MOST_OPENABLE: usize = 20;
        self.revisions.push_front(revision);
        self.revisions.truncate(MOST_LISTED);
        if let Some(old) = self.revisions.get_mut(MOST_OPENABLE) {
            (old.surveys, old.impact) = (None, None);
        }
        for [before, _] in self.revisions.iter().flat_map(|revision| &revision.surveys) {
            before.snapshot.forget();
        }
        if !impact.nodes.is_empty() {
            self.impact = impact;
        }
    }
}
