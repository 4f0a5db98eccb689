//! The one line that says whether to send an event.

use super::Effect;

use crate::engine::source::{Code, Diagnostic, Gap, Severity, words};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grade {
    /// Something breaks, or renders and does certain harm.
    Harmful,
    /// The fleet is not rendered yet, and nothing is known to be harmful.
    Checking,
    LookFirst,
    Fine,
}

impl Grade {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Harmful => "harmful",
            Self::Checking => "checking",
            Self::LookFirst => "look-first",
            Self::Fine => "fine",
        }
    }

    fn headline(self) -> &'static str {
        match self {
            Self::Harmful => "HARMFUL",
            Self::Checking => "Checking the fleet",
            Self::LookFirst => "Look first",
            Self::Fine => "Fine",
        }
    }
}

/// The harm that a warning leaves no doubt about, as the verdict names it.
fn certain_harm(warning: &Diagnostic) -> Option<&'static str> {
    match warning.code {
        Code::AddressCollision => Some("an address or host name is taken"),
        Code::BadAddress => Some("an address is malformed"),
        Code::BadNumber => Some("a number is out of its range"),
        Code::RemovesMaster => Some("a node file is lost for good"),
        _ => None,
    }
}

pub(super) fn is_certain_harm(warning: &Diagnostic) -> bool {
    certain_harm(warning).is_some()
}

impl Effect {
    fn warnings(&self) -> impl Iterator<Item = &Diagnostic> {
        let all = self
            .outcomes
            .iter()
            .flat_map(|outcome| &outcome.diagnostics);
        all.filter(|diagnostic| diagnostic.severity == Severity::Warning)
    }

    /// What a verdict on the model after the events must not pass over: their harm, and an event without effect.
    pub fn gaps(&self) -> Vec<Gap> {
        let mut gaps = Vec::new();
        for outcome in &self.outcomes {
            let is_doubtful = |warning: &&Diagnostic| {
                !warning.is_error()
                    && (is_certain_harm(warning) || warning.code == Code::UnknownNode)
            };
            gaps.extend(
                outcome
                    .diagnostics
                    .iter()
                    .filter(is_doubtful)
                    .map(|warning| Gap::DoubtfulEvent {
                        title: outcome.title(),
                        warning: Box::new(warning.clone()),
                    }),
            );
        }
        gaps
    }

    fn is_regeneration(&self) -> bool {
        self.outcomes
            .first()
            .is_some_and(|outcome| outcome.event.is_none())
    }

    pub fn grade(&self) -> Grade {
        if self.breaks_something() || self.warnings().any(is_certain_harm) {
            return Grade::Harmful;
        }
        if self.fleet.is_none() {
            return Grade::Checking;
        }
        let is_doubtful = self.warnings().next().is_some()
            || !self.left_out.is_empty()
            || self.harms_others
            || self.outcomes.is_empty()
            || self.is_regeneration() && !self.files.is_empty();
        if is_doubtful {
            Grade::LookFirst
        } else {
            Grade::Fine
        }
    }

    /// What the events cause and how far that reaches, and then what any event would bring.
    pub fn verdict(&self) -> String {
        let mut facts = Vec::from_iter(self.failures());
        for harm in self.warnings().filter_map(certain_harm) {
            if !facts.iter().any(|fact| fact == harm) {
                facts.push(harm.into());
            }
        }
        match &self.left_out[..] {
            [] => {}
            [only] => facts.push(format!("no node file for {only}")),
            several => facts.push(format!("no node file for {} minions", several.len())),
        }
        facts.extend(self.fleet.is_some().then(|| self.own_impact().summary()));
        facts.push(match self.files.len() {
            0 => "no file changes".into(),
            files => format!("{} touched", words::count(files, "file")),
        });
        let warnings = self.warnings().count();
        facts.extend((warnings > 0).then(|| words::count(warnings, "warning")));
        let mut verdict = format!("{}: {}", self.grade().headline(), facts.join(", "));
        let has_drift_warning = self
            .outcomes
            .iter()
            .flat_map(|outcome| &outcome.diagnostics)
            .any(|warning| warning.code == Code::GeneratedDrift);
        if !self.drift.nodes.is_empty() {
            verdict += &format!(
                "; from drift that any event brings, {}",
                self.drift.summary()
            );
        } else if has_drift_warning && !self.is_regeneration() {
            verdict += "; generated files have drifted, and any event rewrites them";
        }
        if !self.readdressed.is_empty() {
            verdict += &format!(
                "; another address for {}",
                words::some_of(&self.readdressed, 2)
            );
        }
        verdict
    }

    fn failures(&self) -> Option<String> {
        let noun = if self.is_regeneration() {
            "masters"
        } else {
            "events"
        };
        match (
            self.outcomes.iter().filter(|outcome| !outcome.ok()).count(),
            self.outcomes.len(),
        ) {
            (_, 0) => Some("there are no events".into()),
            (0, _) => None,
            (_, 1) => Some("Salt fails".into()),
            (failed, all) => Some(format!("{failed} of {all} {noun} fail")),
        }
    }
}
