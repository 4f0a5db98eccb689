//! A dry run: verdict, warnings, rule trace, files and pillar changes.

use super::{Row, Tone, changes, diagnostics, placed};
use crate::analysis::effect::Effect;
use crate::classify::{Assignment, Condition, FileChange, Outcome, RuleTrace, Verdict};
use crate::source::secret::MASK;
use crate::source::{Sources, words};
use crate::yaml::{self, Key, Value, record};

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

pub fn command_row(event: &crate::classify::Event) -> Row {
    Row::default().then_maskable(
        Tone::Plain,
        &event.command_line(false),
        &event.command_line(true),
    )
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
    let text = condition.sides().map_or_else(
        || condition.filled.text.clone(),
        |[left, operator, right]| format!("{left:?} {operator} {right:?}"),
    );
    let (tone, remark) = match condition.verdict {
        Verdict::Holds => (Tone::Plain, ""),
        Verdict::Fails => (Tone::Dim, "  fails"),
        Verdict::NearMiss => (Tone::Warning, "  fails, but nearly holds"),
        Verdict::Skipped => (Tone::Warning, "  skipped"),
        Verdict::Malformed => (Tone::Error, "  malformed"),
    };
    row.then_maskable(
        tone,
        &text,
        if condition.filled.secret { MASK } else { &text },
    )
    .then(tone, remark)
    .place(condition.written.span)
}

pub fn data(effect: &Effect, masked: bool) -> Value {
    let text = |file: &FileChange, text: &str| {
        if masked {
            file.masked(text)
                .iter()
                .map(|line| format!("{line}\n"))
                .collect()
        } else {
            text.to_string()
        }
    };
    let of_events = effect
        .outcomes
        .iter()
        .flat_map(|outcome| &outcome.diagnostics)
        .map(diagnostics::data);
    let breakage =
        super::problems::data(effect.fleet.as_ref().map_or(&[], |fleet| &fleet.breakage));
    record! {
        "verdict" => effect.verdict(),
        "events" => Value::list(effect.outcomes.iter().map(|outcome| outcome_data(outcome, masked))),
        "files" => effect.files.iter().map(|file| (Key::text(file.path), file.after.as_deref().map(|after| text(file, after)).into())).collect::<Value>(),
        "nodes" => effect.fleet.as_ref().map(changes::node_data),
        "diagnostics" => Value::list(of_events.chain(breakage.items().iter().cloned())),
    }
}

fn outcome_data(outcome: &Outcome, masked: bool) -> Value {
    let event = outcome.event.as_ref();
    record! {
        "id" => event.map(|event| event.id),
        "tag" => event.map(|event| event.tag.as_str()),
        "ok" => outcome.ok(),
        "master" => outcome.master.name,
        "rules" => Value::list(outcome.rules.iter().map(rule_data)),
        "command" => event.map(|event| event.command_line(masked)),
    }
}

fn rule_data(rule: &RuleTrace) -> Value {
    let condition = |condition: &Condition| {
        let side = |index: usize| Value {
            secret: condition.filled.secret,
            ..condition.sides().map(|sides| sides[index]).into()
        };
        let data = record! {"expression" => &condition.written, "left" => side(0), "operator" => side(1), "right" => side(2), "verdict" => condition.verdict.as_str()};
        placed(data, condition.written.span)
    };
    let given = |assignments: &[Assignment]| {
        if rule.matched {
            assignments.to_vec()
        } else {
            Vec::new()
        }
        .into_iter()
    };
    let params = |assignments| {
        given(assignments)
            .map(|param| (yaml::Key::text(param.name), param.value))
            .collect::<Value>()
    };
    let data = record! {
        "name" => rule.name,
        "matched" => rule.matched,
        "conditions" => Value::list(rule.conditions.iter().map(condition)),
        "classes" => Value::list(given(&rule.classes).map(|class| class.value)),
        "node_params" => params(&rule.node_params),
        "cluster_params" => params(&rule.cluster_params),
    };
    placed(data, rule.span)
}
