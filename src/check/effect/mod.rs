//! What simulated events do to the fleet, and whether to send them.

mod collisions;
mod siblings;
#[cfg(test)]
mod tests;
mod verdict;

use std::collections::BTreeSet;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

pub use verdict::Grade;

use self::siblings::Clusters;
use crate::classify::{self, FileChange, Master, Outcome, Simulation, Tag};
use crate::compare::fleet_diff::{FleetDiff, Impact};
use crate::engine::pillar::{Depth, Subject};
use crate::engine::source::{Diagnostic, Gap, Hidden, Name};
use crate::engine::yaml::Value;
use crate::model::{Cancelled, Progress, Status, Survey};

pub struct Effect {
    pub outcomes: Vec<Outcome>,
    pub files: Vec<FileChange>,
    /// Minions that are classified and still have no node file, and so get no pillar.
    left_out: Vec<Name>,
    /// `None` in a first look, before the fleet has been rendered.
    pub fleet: Option<FleetDiff>,
    /// The nodes of `fleet` that any classify event would change in just this way, as it regenerates.
    pub drift: Impact,
    /// The nodes that get another address without having sent an event.
    pub readdressed: Vec<Name>,
    /// The nodes that share an address or a host name only after the events.
    pub colliding: BTreeSet<Name>,
}

impl Effect {
    pub fn first_look(simulation: &Simulation) -> Self {
        let events = simulation
            .outcomes
            .iter()
            .filter_map(|outcome| outcome.event.as_ref());
        let last_tags: IndexMap<Name, Tag> = events.map(|event| (event.id, event.tag)).collect();
        let is_left_out = |(id, tag): &(Name, Tag)| {
            *tag == Tag::Classify && simulation.model.file_of(Subject::Node(*id)).is_none()
        };
        Self {
            outcomes: simulation.outcomes.clone(),
            files: simulation.files(),
            left_out: last_tags
                .into_iter()
                .filter(is_left_out)
                .map(|(id, _)| id)
                .collect(),
            fleet: None,
            drift: Impact::default(),
            readdressed: Vec::new(),
            colliding: BTreeSet::new(),
        }
    }

    /// `before` and `after` are the surveys of the simulation's base and of its result.
    pub fn of(
        simulation: &Simulation,
        before: &Survey,
        after: &Survey,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let mut effect = Self::first_look(simulation);
        let fleet = FleetDiff::between(before, after, progress)?;
        let mut clusters = Clusters::new(before);
        let mut new_collisions =
            collisions::NewCollisions::between(before, after, &effect.outcomes);
        for (index, outcome) in effect.outcomes.iter_mut().enumerate() {
            progress.check()?;
            let mut warnings = new_collisions.take(index);
            if let Some(event) = outcome
                .event
                .as_ref()
                .filter(|event| event.tag == Tag::Classify)
            {
                let cluster = clusters.of(event.id, outcome.master.name);
                warnings.extend(collisions::taken_by_event(
                    cluster,
                    event,
                    outcome,
                    &new_collisions,
                ));
                warnings.extend(cluster.oddities(event, outcome));
                warnings.extend(unknown_addresses(event.id, after));
            }
            warnings.extend(classify::overrides_without_effect(
                &simulation.model,
                outcome.master.name,
                outcome.overrides.clone(),
            ));
            let node = outcome.event.as_ref().map(|event| event.id);
            outcome.diagnostics.extend(
                warnings
                    .into_iter()
                    .map(|warning| Diagnostic { node, ..warning }),
            );
            outcome.diagnostics.sort_by_key(|diagnostic| {
                (diagnostic.severity, !verdict::is_certain_harm(diagnostic))
            });
        }
        effect.drift = drift(simulation, before, after, &fleet.impact, progress)?;
        let senders: IndexSet<Name> = effect
            .outcomes
            .iter()
            .filter_map(|outcome| Some(outcome.event.as_ref()?.id))
            .collect();
        let changed = fleet.impact.nodes.iter().map(|(name, _)| *name);
        effect.readdressed = changed
            .filter(|name| !senders.contains(name) && is_readdressed(*name, before, after))
            .collect();
        effect.colliding = new_collisions.nodes;
        effect.fleet = Some(fleet);
        Ok(effect)
    }

    pub fn is_left_out(&self, minion: Name) -> bool {
        self.left_out.contains(&minion)
    }

    /// The part of the impact that the events themselves cause.
    pub fn own_impact(&self) -> Impact {
        let all = self.fleet.iter().flat_map(|fleet| &fleet.impact.nodes);
        Impact {
            nodes: all
                .filter(|(name, _)| self.drift.of(*name).is_none())
                .copied()
                .collect(),
            partial: 0,
        }
    }

    /// Whether a step fails in Salt, or a node that is new or rendered before does not render.
    fn breaks_something(&self) -> bool {
        self.outcomes.iter().any(|outcome| !outcome.ok())
            || self
                .fleet
                .as_ref()
                .is_some_and(|fleet| fleet.impact.is_harmful())
    }
}

/// A warning if the minion could have the address of a neighbour whose own cannot be read.
fn unknown_addresses(minion: Name, survey: &Survey) -> Option<Diagnostic> {
    let domain = survey.status(minion)?.identity.domain;
    let hides_address = |status: &&Arc<Status>| {
        let addresses = &status.identity.addresses;
        let is_unknown = addresses.is_empty() && status.lacks_files()
            || addresses.iter().any(|(_, address)| address.is_hole());
        status.name != minion && status.identity.domain == domain && is_unknown
    };
    let neighbours = survey.statuses.iter().filter(hides_address);
    Gap::of_failing(neighbours.map(|status| status.name), Hidden::Addresses).map(Gap::warning)
}

fn is_readdressed(node: Name, before: &Survey, after: &Survey) -> bool {
    let (Some(was), Some(is)) = (before.status(node), after.status(node)) else {
        return false;
    };
    let is_replaced = |(key, old): &(Name, Value)| {
        is.identity
            .addresses
            .iter()
            .any(|(same, new)| same == key && new != old)
    };
    !is.fails() && was.identity.addresses.iter().any(is_replaced)
}

/// The nodes that end up just as they would after regeneration alone.
fn drift(
    simulation: &Simulation,
    before: &Survey,
    after: &Survey,
    impact: &Impact,
    progress: &Progress,
) -> Result<Impact, Cancelled> {
    let classified = || {
        simulation.outcomes.iter().filter_map(|outcome| {
            Some((
                outcome
                    .event
                    .as_ref()
                    .filter(|event| event.tag == Tag::Classify)?
                    .id,
                outcome.master,
            ))
        })
    };
    let masters: IndexMap<Name, Master> = classified()
        .map(|(_, master)| (master.name, master))
        .collect();
    let ids: IndexSet<Name> = classified().map(|(id, _)| id).collect();
    let mut alone = Simulation::new(simulation.base.clone());
    alone.regenerate(&masters.into_values().collect::<Vec<_>>());
    if alone.files().is_empty() {
        return Ok(Impact::default());
    }
    let regenerated = Survey::take(&alone.model, Depth::Values, Some(before), progress)?;
    let digest = |survey: &Survey, name| survey.status(name).map(|status| status.digest);
    let is_drift =
        |name: Name| !ids.contains(&name) && digest(&regenerated, name) == digest(after, name);
    Ok(Impact {
        nodes: impact
            .nodes
            .iter()
            .filter(|(name, _)| is_drift(*name))
            .copied()
            .collect(),
        partial: 0,
    })
}
