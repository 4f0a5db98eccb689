//! Compares the fleet with another state of the model.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Workspace;
use crate::analysis::fleet_diff::FleetDiff;
use crate::model::{Progress, Snapshot, Survey};
use crate::pillar::Depth;
use crate::system::git;

/// The older side of a comparison.
#[derive(Clone, Debug)]
pub enum Baseline {
    /// The model on disk, without the simulated events.
    Disk,
    /// Another checkout of the model.
    Folder(PathBuf),
    /// A git revision.
    Revision(String),
}

impl Workspace {
    pub fn diff_with(&self, baseline: &Baseline, progress: &Progress) -> Result<FleetDiff> {
        let diff = |before: &Survey| -> Result<FleetDiff> {
            let after = self.survey(Depth::Values, progress)?;
            Ok(FleetDiff::between(before, &after, progress)?)
        };
        let diff_folder = |root: &Path| {
            let older = Snapshot::load(self.model().config.moved_to(root)?);
            diff(&Survey::take(&older, Depth::Values, None, progress)?)
        };
        match baseline {
            Baseline::Disk => diff(&*self.base_surveys.take(Depth::Values, progress)?),
            Baseline::Folder(root) => diff_folder(root),
            Baseline::Revision(revision) => {
                let checkout = git::check_out(&self.model().config.root, revision)?;
                diff_folder(&checkout.root)
            }
        }
    }
}
