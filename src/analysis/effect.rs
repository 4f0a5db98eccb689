//! What simulated events do to the fleet.

use indexmap::IndexMap;

use super::fleet_diff::FleetDiff;
use crate::classify::{self, FileChange, Outcome, Simulation, Tag};
use crate::model::{Cancelled, Progress, Survey};
use crate::pillar::Subject;
use crate::source::{Diagnostic, Name, Severity, words};

pub struct Effect {
    pub outcomes: Vec<Outcome>,
    pub files: Vec<FileChange>,
    /// Minions that are classified and still have no node file, and so get no pillar.
    left_out: Vec<Name>,
    /// `None` in a first look, before the fleet has been rendered.
    pub fleet: Option<FleetDiff>,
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
        let left_out = last_tags
            .into_iter()
            .filter(is_left_out)
            .map(|(id, _)| id)
            .collect();
        Self {
            outcomes: simulation.outcomes.clone(),
            files: simulation.files(),
            left_out,
            fleet: None,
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
        for outcome in &mut effect.outcomes {
            let idle = classify::overrides_without_effect(
                &simulation.model,
                outcome.master.name,
                outcome.overrides.clone(),
            );
            let node = outcome.event.as_ref().map(|event| event.id);
            outcome.diagnostics.extend(
                idle.into_iter()
                    .map(|warning| Diagnostic { node, ..warning }),
            );
        }
        effect.fleet = Some(FleetDiff::between(before, after, progress)?);
        Ok(effect)
    }

    pub fn is_harmful(&self) -> bool {
        self.outcomes.iter().any(|outcome| !outcome.ok())
            || self
                .fleet
                .as_ref()
                .is_some_and(|fleet| fleet.impact.is_harmful())
    }

    fn warnings(&self) -> usize {
        self.outcomes
            .iter()
            .flat_map(|outcome| &outcome.diagnostics)
            .filter(|diagnostic| diagnostic.severity == Severity::Warning)
            .count()
    }

    pub fn is_doubtful(&self) -> bool {
        self.warnings() > 0 || !self.left_out.is_empty() || self.outcomes.is_empty()
    }

    /// One line that says whether to send it.
    pub fn verdict(&self) -> String {
        let failed = self.outcomes.iter().filter(|outcome| !outcome.ok()).count();
        let mut facts = Vec::new();
        match (failed, self.outcomes.len()) {
            (_, 0) => facts.push("there are no events".into()),
            (0, _) => {}
            (_, 1) => facts.push("Salt fails".into()),
            (_, all) => facts.push(format!("{failed} of {all} events fail")),
        }
        facts.extend(
            (!self.left_out.is_empty())
                .then(|| format!("no node file for {}", words::some_of(&self.left_out, 2))),
        );
        facts.extend(self.fleet.as_ref().map(|fleet| fleet.impact.summary()));
        facts.push(if self.files.is_empty() {
            "no file changes".into()
        } else {
            format!("{} touched", words::count(self.files.len(), "file"))
        });
        facts.extend((self.warnings() > 0).then(|| words::count(self.warnings(), "warning")));
        let headline = match () {
            () if self.is_harmful() => "HARMFUL",
            () if self.fleet.is_none() => "Checking the fleet",
            () if self.is_doubtful() => "Look first",
            () => "Fine",
        };
        format!("{headline}: {}", facts.join(", "))
    }
}
