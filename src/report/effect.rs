//! A dry run: verdict, warnings, rule trace, files and pillar changes.

use super::{Passage, Row, Tone, changes, diagnostics};
use crate::check::effect::{Effect, Grade};
use crate::classify::{Condition, Event, Outcome, RuleTrace, Truth};
use crate::engine::source::{Diagnostic, Severity, Sources};
use crate::engine::yaml::python;

/// For a terminal, which shows the end: the line to send comes last.
pub fn printed(effect: &Effect, body: Vec<Row>) -> Vec<Row> {
    let mut rows = [vec![verdict(effect), Row::default()], body].concat();
    rows.extend(
        rows.last()
            .is_some_and(|row| !row.is_blank())
            .then(Row::default),
    );
    rows.push(Row::new(Tone::Dim, "Nothing was written or sent."));
    rows.extend(send_rows(effect));
    rows
}

/// For a screen, which shows the start.
pub struct OnScreen {
    pub verdict: Row,
    /// The gravest finding comes first. Without one, the line to send does.
    pub rows: Vec<Row>,
}

pub fn on_screen(mut effect: Effect) -> OnScreen {
    let (verdict, mut send) = (verdict(&effect), send_rows(&effect));
    let is_grave = |finding: &Diagnostic| finding.severity != Severity::Note;
    let mut findings = effect
        .outcomes
        .iter_mut()
        .map(|outcome| &mut outcome.diagnostics);
    let first = match findings.find(|all| all.first().is_some_and(is_grave)) {
        Some(all) => diagnostics::brief(&all.remove(0)),
        None => std::mem::take(&mut send),
    };
    let rows = [first, vec![Row::default()], rows(&effect, None), send].concat();
    OnScreen { verdict, rows }
}

pub fn verdict(effect: &Effect) -> Row {
    let tone = match effect.grade() {
        Grade::Harmful => Tone::Error,
        Grade::LookFirst => Tone::Warning,
        Grade::Checking => Tone::Dim,
        Grade::Fine => Tone::Good,
    };
    Row::new(tone, effect.verdict())
}

/// The lines that would send the events, unless they do harm. A caution precedes them unless the verdict is "Fine".
fn send_rows(effect: &Effect) -> Vec<Row> {
    let events: Vec<&Event> = effect
        .outcomes
        .iter()
        .filter_map(|outcome| outcome.event.as_ref())
        .collect();
    let caution = match effect.grade() {
        _ if events.is_empty() => return Vec::new(),
        Grade::Harmful => {
            return vec![Row::new(Tone::Error, "Do not send this as it is.")];
        }
        Grade::LookFirst => Some(Row::new(
            Tone::Warning,
            "Caution: read the findings above before you send it.",
        )),
        Grade::Checking => Some(Row::new(
            Tone::Warning,
            "Caution: the fleet is not checked yet.",
        )),
        Grade::Fine => None,
    };
    let lines = events.into_iter().flat_map(|event| {
        [
            Row::new(Tone::Dim, format!("To send it, run on {}:", event.id)),
            command_row(event).indent(2),
        ]
    });
    caution.into_iter().chain(lines).collect()
}

/// All below the verdict. Diagnostics get an excerpt if there are `sources`.
pub fn rows(effect: &Effect, sources: Option<&dyn Sources>) -> Vec<Row> {
    let mut rows = Vec::new();
    // The verdict names only two.
    if effect.readdressed.len() > 2 {
        let start = Row::new(Tone::Warning, "Another address for: ");
        rows.extend([start.then_nodes(&effect.readdressed, 5), Row::default()]);
    }
    // Of many masters, those with nothing to say would bury the others.
    let is_quiet = |outcome: &&Outcome| {
        outcome.event.is_none() && outcome.diagnostics.is_empty() && effect.outcomes.len() > 1
    };
    let (quiet, told): (Vec<&Outcome>, Vec<&Outcome>) = effect.outcomes.iter().partition(is_quiet);
    if !quiet.is_empty() {
        let masters: Vec<_> = quiet.iter().map(|outcome| outcome.master.name).collect();
        rows.extend([
            Row::heading("regenerate")
                .then(Tone::Dim, " without a warning on ")
                .then_nodes(&masters, 3),
            Row::default(),
        ]);
    }
    for outcome in told {
        rows.push(Row::heading(outcome.title()).then(
            Tone::Dim,
            format!(" on {} ({})", outcome.master.name, outcome.master.reason),
        ));
        let matching: Vec<_> = outcome
            .rules
            .iter()
            .filter(|rule| rule.matched)
            .map(|rule| rule.name)
            .collect();
        if !outcome.rules.is_empty() {
            let start = Row::new(Tone::Dim, "matching rules: ");
            rows.push(if matching.is_empty() {
                start.then(Tone::Plain, "none")
            } else {
                start.then_names(&matching, 8)
            });
        }
        for diagnostic in &outcome.diagnostics {
            rows.extend(sources.map_or_else(
                || diagnostics::brief(diagnostic),
                |sources| diagnostics::rows(diagnostic, sources),
            ));
        }
        if !outcome.rules.is_empty() {
            rows.extend([
                Row::default(),
                Row::heading(format!(
                    "Rules: {} of {} match",
                    matching.len(),
                    outcome.rules.len()
                )),
            ]);
        }
        rows.extend(outcome.rules.iter().flat_map(rule_rows));
        rows.push(Row::default());
    }
    for file in &effect.files {
        rows.extend(changes::file_rows(file));
        rows.push(Row::default());
    }
    let Some(fleet) = &effect.fleet else {
        return rows;
    };
    rows.extend(changes::fleet_rows(fleet, &|node| {
        effect.drift.of(node).is_none()
    }));
    if !effect.drift.nodes.is_empty() {
        rows.push(Row::heading(
            "Drift: any classify event brings this, as it regenerates the defined nodes",
        ));
        rows.extend(changes::fleet_rows(fleet, &|node| {
            effect.drift.of(node).is_some()
        }));
    }
    rows
}

fn command_row(event: &Event) -> Row {
    let event = event.clone();
    let line = Passage::new(move |secrets| vec![event.command_line(secrets)]);
    Row::default().then_line(Tone::Plain, &line, 0)
}

fn rule_rows(rule: &RuleTrace) -> Vec<Row> {
    let start = if rule.matched {
        Row::new(Tone::Good, "match ").then(Tone::Heading, &*rule.name)
    } else {
        Row::new(Tone::Dim, format!("no    {}", rule.name))
    };
    let mut rows = match &rule.conditions[..] {
        [only] => vec![condition(start.then(Tone::Plain, "  "), only)],
        all => std::iter::once(start.located(rule.span))
            .chain(
                all.iter()
                    .map(|one| condition(Row::default().indent(8), one)),
            )
            .collect(),
    };
    let given = [
        ("class", &rule.classes),
        ("node", &rule.node_params),
        ("cluster", &rule.cluster_params),
    ];
    for (kind, assignments) in given.into_iter().filter(|_| rule.matched) {
        rows.extend(assignments.iter().map(|assignment| {
            let name = if kind == "class" {
                String::new()
            } else {
                format!("{}: ", assignment.name)
            };
            Row::new(Tone::Dim, format!("{kind} "))
                .then(Tone::Key, name)
                .then_value(&assignment.value)
                .indent(8)
                .place(assignment.value.span)
        }));
    }
    rows
}

fn condition(row: Row, condition: &Condition) -> Row {
    let (sides, whole) = (condition.side_values(), condition.filled.text.clone());
    let text = Passage::new(move |secrets| {
        let Some(sides) = &sides else {
            return vec![secrets.text(&whole).into()];
        };
        let [left, operator, right] = sides
            .each_ref()
            .map(|side| python::str(&secrets.redact(side).data).into_owned());
        vec![format!("{left:?} {operator} {right:?}")]
    });
    let (tone, remark) = match condition.truth {
        Truth::Holds => (Tone::Plain, ""),
        Truth::Fails => (Tone::Dim, "  fails"),
        Truth::NearMiss => (Tone::Warning, "  fails, but nearly holds"),
        Truth::Skipped => (Tone::Warning, "  skipped"),
        Truth::Malformed => (Tone::Error, "  malformed"),
    };
    row.then_line(tone, &text, 0)
        .then(tone, remark)
        .place(condition.written.span)
}
