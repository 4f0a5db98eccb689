//! What simulated events do to the fleet.

use super::fleet_diff::FleetDiff;
use crate::classify::{FileChange, Outcome, Simulation};
use crate::model::{Cancelled, Progress, Survey};
use crate::pillar::Depth;
use crate::source::{Severity, words};

pub struct Effect {
    pub outcomes: Vec<Outcome>,
    pub files: Vec<FileChange>,
    /// `None` in a first look, before the fleet has been rendered.
    pub fleet: Option<FleetDiff>,
}

impl Effect {
    pub fn first_look(simulation: &Simulation) -> Self {
        Self { outcomes: simulation.outcomes.clone(), files: simulation.files(), fleet: None }
    }

    /// `before` is the survey of the simulation's base.
    pub fn of(simulation: &Simulation, before: &Survey, progress: &Progress) -> Result<Self, Cancelled> {
        let after = Survey::take(&simulation.model, Depth::Values, Some(before), progress)?;
        Ok(Self {
            fleet: Some(FleetDiff::between(before, &after, progress)?),
            ..Self::first_look(simulation)
        })
    }

    pub fn is_harmful(&self) -> bool {
        self.outcomes.iter().any(|outcome| !outcome.ok())
            || self.fleet.as_ref().is_some_and(|fleet| fleet.impact.is_harmful())
    }

    pub fn warnings(&self) -> usize {
        self.outcomes
            .iter()
            .flat_map(|outcome| &outcome.diagnostics)
            .filter(|diagnostic| diagnostic.severity == Severity::Warning)
            .count()
    }

    /// One line that says whether to send it.
    pub fn verdict(&self) -> String {
        let failed = self.outcomes.iter().filter(|outcome| !outcome.ok()).count();
        let mut facts = Vec::new();
        match (failed, self.outcomes.len()) {
            (0, _) => {}
            (_, 1) => facts.push("Salt fails".into()),
            (_, all) => facts.push(format!("{failed} of {all} events fail")),
        }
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
            () if self.warnings() > 0 => "Look first",
            () => "Fine",
        };
        format!("{headline}: {}", facts.join(", "))
    }
}
