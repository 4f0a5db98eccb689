//! A dry run: verdict, warnings, rule trace, files and pillar changes.

use super::{Passage, Row, Tone, changes, diagnostics};
use crate::analysis::effect::Effect;
use crate::classify::{Condition, Event, RuleTrace, Verdict};
use crate::source::{Sources, words};
use crate::yaml::python;

pub fn verdict(effect: &Effect) -> Row {
    let tone = match () {
        () if effect.is_harmful() => Tone::Error,
        () if effect.is_doubtful() => Tone::Warning,
        () => Tone::Good,
    };
    Row::new(tone, effect.verdict())
}

/// All below the verdict. Diagnostics get an excerpt if there are `sources`.
pub fn rows(effect: &Effect, sources: Option<&dyn Sources>) -> Vec<Row> {
    let mut rows = Vec::new();
    for outcome in &effect.outcomes {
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
            let names = if matching.is_empty() {
                "none".into()
            } else {
                words::some_of(&matching, 8)
            };
            rows.push(Row::new(Tone::Dim, "matching rules: ").then(Tone::Plain, names));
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
    rows.extend(effect.fleet.iter().flat_map(changes::fleet_rows));
    rows
}

pub fn command_row(event: &Event) -> Row {
    let event = event.clone();
    let line = Passage::new(move |secrets| vec![event.command_line_without(secrets)]);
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
    let (tone, remark) = match condition.verdict {
        Verdict::Holds => (Tone::Plain, ""),
        Verdict::Fails => (Tone::Dim, "  fails"),
        Verdict::NearMiss => (Tone::Warning, "  fails, but nearly holds"),
        Verdict::Skipped => (Tone::Warning, "  skipped"),
        Verdict::Malformed => (Tone::Error, "  malformed"),
    };
    row.then_line(tone, &text, 0)
        .then(tone, remark)
        .place(condition.written.span)
}
