//! Compares the fleet with another state of the model.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use super::Workspace;
use crate::analysis::fleet_diff::FleetDiff;
use crate::analysis::problems::Cause;
use crate::analysis::since::{Since, since};
use crate::model::{Older, Progress, Snapshot, Survey};
use crate::pillar::Depth;
use crate::source::{Code, Diagnostic, Name, words};

/// The older side of a comparison.
#[derive(Clone, Debug)]
pub enum Baseline {
    /// The model on disk, without the trials and the simulated events.
    Disk,
    /// Another checkout of the model.
    Folder(PathBuf),
    /// A git revision.
    Revision(String),
}

impl Workspace {
    pub fn diff_with(&self, baseline: &Baseline, progress: &Progress) -> Result<FleetDiff> {
        let config = &self.model().config;
        match baseline {
            Baseline::Disk => self.diff_since(self.disk(), progress),
            Baseline::Folder(folder) => self.diff_with_model(config.in_checkout(folder)?, progress),
            Baseline::Revision(revision) => {
                self.diff_with_model(config.at_revision(revision)?, progress)
            }
        }
    }

    /// Says that events fail, as an answer about the model then lacks their nodes.
    pub fn failed_events(&self) -> Option<Diagnostic> {
        let failed = self
            .outcomes()
            .iter()
            .filter(|outcome| !outcome.ok())
            .count();
        let message = format!(
            "{} would fail, so not all that the events were to write was looked at",
            words::count(failed, "event")
        );
        (failed > 0).then(|| Diagnostic::new(Code::EventFails, message))
    }

    /// The findings of `check` that are new since a git revision and those that are gone, with the present
    /// health of the nodes that were looked at.
    pub fn check_since(
        &self,
        revision: &str,
        with_unused: bool,
        progress: &Progress,
    ) -> Result<(Since, Survey)> {
        let older = self.model().config.at_revision(revision)?;
        let (other, caveats) = older.load(self.model());
        let nodes = self.nodes_here_or_in(&other, progress)?;
        let survey = |model: &Arc<Snapshot>| {
            let mut present = nodes.clone();
            present.retain(|name| model.nodes().binary_search(name).is_ok());
            Survey::of_nodes(model, &present, Depth::Verdict, None, progress)
        };
        let (before, after) = (survey(&other)?, survey(self.model())?);
        let mut found = since(&before, &after, with_unused, progress)?;
        found.new.extend(caveats.into_iter().map(Cause::of_file));
        Ok((found, after))
    }

    fn diff_with_model(&self, older: Older, progress: &Progress) -> Result<FleetDiff> {
        let (other, caveats) = older.load(self.model());
        let mut diff = self.diff_since(&other, progress)?;
        diff.caveats.extend(caveats);
        Ok(diff)
    }

    fn diff_since(&self, before: &Arc<Snapshot>, progress: &Progress) -> Result<FleetDiff> {
        let nodes = self.nodes_here_or_in(before, progress)?;
        Ok(FleetDiff::of_nodes(before, self.model(), &nodes, progress)?)
    }

    /// A node counts if the target selects it on either side, as the change may be what moves it in or out.
    pub(super) fn nodes_here_or_in(
        &self,
        other: &Arc<Snapshot>,
        progress: &Progress,
    ) -> Result<Vec<Name>> {
        let mut nodes = match self.target() {
            Some(target) => target.select(other, None, progress)?,
            None => other.nodes().to_vec(),
        };
        nodes.extend_from_slice(&self.nodes(progress)?);
        nodes.sort();
        nodes.dedup();
        if nodes.is_empty()
            && let Some(error) = self.idle_target(progress)?
        {
            return Err(Box::new(error).into());
        }
        Ok(nodes)
    }
}
