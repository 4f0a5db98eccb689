//! What a commit does to each node of a fleet.

use std::sync::Arc;

use super::state::State;
use super::walk::Step;
use crate::compare::fleet_diff::{Impact, Shift};
use crate::engine::pillar::{Depth, Subject};
use crate::engine::source::Name;
use crate::model::{Cancelled, Progress, Survey};
use crate::targeting::Target;

pub struct FleetHistory {
    target: Option<Arc<Target>>,
    /// Of the older side of the last step. Only the nodes that a commit reaches are rendered again.
    last: Option<Survey>,
}

impl FleetHistory {
    pub fn new(target: Option<Arc<Target>>) -> Self {
        Self { target, last: None }
    }

    pub fn impact(&mut self, step: &Step, progress: &Progress) -> Result<Impact, Cancelled> {
        let is_same = Arc::ptr_eq(&step.before.model, &step.after.model);
        if is_same && step.before.bad_settings == step.after.bad_settings {
            return Ok(Impact::default());
        }
        // The commit may be what moves a node into the target, or out of it.
        let mut nodes = Vec::new();
        for side in [&step.before, &step.after] {
            match &self.target {
                Some(target) => nodes.extend_from_slice(
                    &target
                        .select(&side.model, self.last.as_ref(), progress)?
                        .nodes,
                ),
                None => nodes.extend_from_slice(side.model.nodes()),
            }
        }
        nodes.sort();
        nodes.dedup();
        let survey = |side: &State, known: Option<&Survey>| {
            let mut present = nodes.clone();
            present.retain(|node| side.model.file_of(Subject::Node(*node)).is_some());
            Survey::of_nodes(&side.model, &present, Depth::Values, known, progress)
        };
        let after = survey(&step.after, self.last.as_ref())?;
        let before = survey(&step.before, Some(&after))?;
        let mut impact = Impact::default();
        for node in nodes {
            match (
                standing(&step.before, &before, node),
                standing(&step.after, &after, node),
            ) {
                (was, Some((fails, digest))) => {
                    let differs = || {
                        was.and_then(|(_, old)| old)
                            .zip(digest)
                            .is_some_and(|(old, new)| old != new)
                    };
                    match Shift::between(was.map(|(failed, _)| failed), fails, differs) {
                        Some(shift) => impact.nodes.push((node, shift)),
                        None => impact.partial += usize::from(fails),
                    }
                }
                (_, None) => impact.nodes.push((node, Shift::Removed)),
            }
        }
        self.last = Some(before);
        Ok(impact)
    }
}

/// Whether the node fails, and its digest if it is rendered. `None` if there is no such node.
fn standing(state: &State, survey: &Survey, node: Name) -> Option<(bool, Option<u64>)> {
    let status = survey.status(node)?;
    Some(match state.obstacle(node) {
        Some(_) => (true, None),
        None => (status.fails(), Some(status.digest)),
    })
}
