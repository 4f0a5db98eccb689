//! The address plan, and a new node that fits into it.

use std::sync::Arc;

use anyhow::Result;

use super::Workspace;
use crate::classify::FileChange;
use crate::compare::fleet_diff::FleetDiff;
use crate::edit::{self, Edit};
use crate::engine::pillar::Depth;
use crate::engine::source::{Diagnostic, Gap, Name};
use crate::files::Entry;
use crate::model::{Cancelled, Progress};
use crate::query::address_plan::AddressPlan;
use crate::query::new_node::{propose, refuse};

/// A new node, tried on the fleet.
pub struct Proposal {
    pub id: Name,
    pub change: FileChange,
    pub edit: Edit,
    /// For `git apply`. It holds real secrets.
    pub patch: String,
    pub effect: FleetDiff,
    pub gap: Option<Diagnostic>,
}

impl Workspace {
    /// For the clusters of the target's nodes.
    pub fn address_plan(&self, progress: &Progress) -> Result<AddressPlan, Cancelled> {
        self.plan_around(&self.nodes(progress)?, progress)
    }

    fn plan_around(&self, nodes: &[Name], progress: &Progress) -> Result<AddressPlan, Cancelled> {
        let (regenerated, later) = self.surveys.regenerated(progress)?;
        let [now, later] = [&self.surveys, &later].map(|side| side.take(Depth::Health, progress));
        AddressPlan::of([&*now?, &*later?], &regenerated, nodes, progress)
    }

    /// It does not fail if the node does harm: `effect` says so.
    pub fn propose_node(&self, name: &str, like: &str, progress: &Progress) -> Result<Proposal> {
        let base = self.as_if_saved();
        let regenerated = base.regeneration(progress)?;
        let like = regenerated.model.find_node(like)?;
        let plan = base.plan_around(&[like], progress)?;
        let new = propose(
            &regenerated,
            &plan,
            &*base.survey(Depth::Health, progress)?,
            name,
            like,
        )?;

        let entry = |text: &Arc<str>| Entry::File(text.as_bytes().into());
        let path = self.path_from_top(&self.tried().config.real_path(new.file));
        let patch = edit::write_change(
            &path,
            new.before.as_ref().map(entry).as_ref(),
            Some(&entry(&new.after)),
        );
        let edit = match new.before.clone() {
            Some(before) => Edit::Rewrite {
                file: new.file,
                before,
                after: new.after.clone(),
            },
            None => Edit::Patch {
                name: new.file,
                bytes: patch.as_bytes().into(),
            },
        };

        let tried = base.with_trial(edit.clone())?;
        let effect = tried.effect_of_trials(progress)?;
        if !effect.is_harmful()
            && tried
                .regeneration(progress)?
                .model
                .find_node(&new.id)
                .is_err()
        {
            refuse(format!(
                "the change to {} would not bring a node {}",
                new.file, new.id
            ))?;
        }
        Ok(Proposal {
            id: new.id,
            change: FileChange {
                path: new.file,
                before: new.before,
                after: Some(new.after),
            },
            edit,
            patch,
            effect,
            gap: plan.gap().map(Gap::warning),
        })
    }
}
