//! The view of the model once each master has written its node definitions.

use std::sync::Arc;

use super::Workspace;
use crate::classify::{Masters, Regenerated};
use crate::compare::fleet_diff::{FleetDiff, Impact};
use crate::engine::pillar::Depth;
use crate::engine::source::{Code, Diagnostic, Fallible, Name, Severity};
use crate::model::problems::{self, Cause};
use crate::model::{Cancelled, Progress};

impl Workspace {
    pub fn is_regenerated(&self) -> bool {
        self.regenerated.is_some()
    }

    /// This workspace after regeneration, or with the files as they are. Reloads and trials keep the choice.
    pub fn with_regeneration(
        &self,
        is_wanted: bool,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let regenerated = is_wanted.then(|| self.regeneration(progress)).transpose()?;
        let chosen = Self {
            regenerated,
            ..self.clone()
        };
        let (disk, tried) = (self.disk_surveys.clone(), self.tried_surveys.clone());
        Ok(chosen.rebuilt(disk, self.trials.clone(), tried, self.events()))
    }

    /// What the masters would write over the files and the trials, in either view.
    pub fn regeneration(&self, progress: &Progress) -> Result<Arc<Regenerated>, Cancelled> {
        Ok(self.tried_surveys.regenerated(progress)?.0)
    }

    /// What the trials that `earlier` lacks do after regeneration, besides what they do at once.
    pub fn effect_of_regeneration_since(
        &self,
        earlier: &Self,
        progress: &Progress,
    ) -> Result<Option<Box<FleetDiff>>, Cancelled> {
        let [before, after] =
            [earlier, self].map(|side| side.tried_surveys.take(Depth::Values, progress));
        let (before, after) = (before?, after?);
        let mut diff = FleetDiff::default();
        diff.impact = Impact::between(&before, &after);
        let mut masters = Masters::of(&after);
        masters.names.extend(before.masters());
        masters.names.sort_unstable();
        masters.names.dedup();
        diff.add_regeneration(
            [&before.snapshot, &after.snapshot],
            &masters,
            after.snapshot.nodes(),
            progress,
        )?;
        Ok(diff.regenerated)
    }

    /// The node of this name, or the only one whose name starts with these dotted parts.
    pub fn find_node(&self, name: &str) -> Fallible<Name> {
        self.model()
            .find_node(name)
            .map_err(|error| self.if_only_defined(name).map_or(error, Box::new))
    }

    /// The error for a node that a master defines and has not written.
    pub fn if_only_defined(&self, name: &str) -> Option<Diagnostic> {
        let is_short_for = |node: &Name| {
            node.strip_prefix(name)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        if self.is_regenerated() || self.model().nodes().iter().any(is_short_for) {
            return None;
        }
        let regenerated = self.regeneration(&Progress::default()).ok()?;
        let nodes = Vec::from_iter(regenerated.nodes.iter().copied().filter(is_short_for));
        let node = nodes.first()?;
        let definition = regenerated.definitions.get(node)?;
        let message = format!(
            "{node} has no file yet: {} defines it, and has not generated it",
            definition.master
        );
        let error = Diagnostic::new(Code::NodeNotFound, message)
            .at(definition.span)
            .listing_beyond(1, nodes);
        Some(error.hint("--regenerate shows the model as it will be then"))
    }

    /// In the regenerated view, a taken address in a file that is yet to be written is the error that it is in
    /// the other view.
    pub(super) fn settle_regenerated(&self, causes: &mut [Cause]) {
        let Some(regenerated) = &self.regenerated else {
            return;
        };
        for cause in causes
            .iter_mut()
            .filter(|it| it.diagnostic.code == Code::AddressCollision)
        {
            if cause.nodes.iter().any(|node| regenerated.writes(*node)) && !cause.after_regeneration
            {
                cause.diagnostic.severity = Severity::Error;
                regenerated.trace(std::slice::from_mut(cause));
            }
        }
        problems::sort(causes);
    }
}
