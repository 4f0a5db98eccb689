//! The address plan, and a new node that fits into it.

use anyhow::Result;

use super::Workspace;
use crate::compare::fleet_diff::FleetDiff;
use crate::edit::FileChange;
use crate::edit::{Change, Edit};
use crate::engine::pillar::Depth;
use crate::engine::source::{Diagnostic, Gap, Name};
use crate::model::{Cancelled, Progress};
use crate::query::address_plan::AddressPlan;
use crate::query::new_node::{propose, refuse};

/// A new node, tried on the fleet.
pub struct Proposal {
    pub id: Name,
    pub change: Change,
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

        let change = Change {
            title: format!("add {} to {}", new.id, new.file),
            files: vec![FileChange {
                path: new.file,
                before: new.before,
                after: Some(new.after),
            }],
            moved: None,
        };
        let tried = base.with_trial(Edit::Proposed(change.clone()))?;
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
            change,
            effect,
            gap: plan.gap().map(Gap::warning),
        })
    }
}
