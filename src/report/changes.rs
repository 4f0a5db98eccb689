//! Differences between pillars, fleets and files.

use std::collections::BTreeMap;

use similar::{ChangeTag, TextDiff};

use super::{Passage, Row, Tone, problems};
use crate::analysis::diff::Change;
use crate::analysis::fleet_diff::{FleetDiff, Shift};
use crate::classify::FileChange;
use crate::pillar::Subject;
use crate::source::{Span, words};
use crate::yaml::{self, Value};

const NAMED_IN_A_LINE: usize = 6;

pub fn shift_tone(shift: Shift) -> Tone {
    match shift {
        Shift::Broken | Shift::AddedBroken => Tone::Error,
        Shift::Added | Shift::Repaired => Tone::Added,
        Shift::Removed => Tone::Removed,
        Shift::Changed => Tone::Warning,
    }
}

pub fn row(change: &Change) -> Row {
    let start = |tone, sign| Row::new(tone, sign).then(Tone::Key, format!("{}: ", change.path));
    let row = match (&change.before, &change.after) {
        (Some(before), Some(after)) => start(Tone::Warning, "~ ")
            .then_value(before)
            .then(Tone::Dim, " -> ")
            .then_value(after),
        (Some(before), None) => start(Tone::Removed, "- ").then_value(before),
        (None, after) => {
            start(Tone::Added, "+ ").then_value(after.as_ref().unwrap_or(&Value::NULL))
        }
    };
    row.place(change.cause.map(|cause| cause.span))
}

fn cause(change: &Change) -> String {
    change.cause.map_or_else(String::new, |cause| {
        format!("{}{}", if cause.removed { "was " } else { "" }, cause.span)
    })
}

pub fn pair_rows(before: Subject, after: Subject, changes: &[Change]) -> Vec<Row> {
    let title = format!(
        "{} from {} (-) to {} (+)",
        words::count(changes.len(), "difference"),
        before.name(),
        after.name()
    );
    let rows = changes.iter().map(|change| {
        row(change).aside(cause(change)).leads_to_key(
            if change.after.is_some() {
                after
            } else {
                before
            },
            &change.path,
        )
    });
    std::iter::once(Row::heading(title)).chain(rows).collect()
}

/// [`fleet_rows`] under a line that sums them up.
pub fn fleet_page(diff: &FleetDiff) -> Vec<Row> {
    const MOST_LISTED: usize = 1000;
    let nodes = &diff.impact.nodes;
    let mut rows = [vec![Row::heading(diff.impact.summary())], fleet_rows(diff)].concat();
    if (NAMED_IN_A_LINE + 1..=MOST_LISTED).contains(&nodes.len()) {
        rows.extend([
            Row::default(),
            Row::heading(format!("All {} nodes", nodes.len())),
        ]);
        rows.extend(nodes.iter().map(|(name, shift)| {
            Row::new(shift_tone(*shift), format!("{:8} ", shift.as_str()))
                .then(Tone::Plain, &**name)
                .indent(2)
                .leads_to_node((*shift != Shift::Removed).then_some(name))
        }));
    }
    rows
}

/// Changes stand under the line that causes them and the nodes that they hit.
pub fn fleet_rows(diff: &FleetDiff) -> Vec<Row> {
    const MOST_GROUPS: usize = 200;
    let mut rows = Vec::new();
    for (shift, nodes) in diff.impact.by_shift() {
        let row = Row::new(
            shift_tone(shift),
            format!("{} {}: ", nodes.len(), shift.as_str()),
        )
        .then(Tone::Plain, words::some_of(&nodes, NAMED_IN_A_LINE));
        rows.push(row.leads_to_node(nodes.first().filter(|_| shift != Shift::Removed)));
    }
    rows.extend((!rows.is_empty()).then(Row::default));
    rows.extend(diff.caveats.iter().flat_map(super::diagnostics::brief));
    rows.extend(problems::rows(&diff.breakage, None, 0));
    let mut groups: BTreeMap<_, Vec<&Change>> = BTreeMap::new();
    for (change, nodes) in &diff.changes {
        groups
            .entry((std::cmp::Reverse(nodes.len()), cause(change), nodes))
            .or_default()
            .push(change);
    }
    for ((_, cause, nodes), changes) in groups.iter().take(MOST_GROUPS) {
        let hit = if let [only] = &nodes[..] {
            only.to_string()
        } else {
            format!("{} nodes: {}", nodes.len(), words::some_of(nodes, 2))
        };
        rows.push(
            Row::heading(hit)
                .aside(cause)
                .place(changes[0].cause.map(|cause| cause.span))
                .leads_to_node(nodes.first()),
        );
        rows.extend(changes.iter().map(|change| {
            row(change)
                .indent(2)
                .leads_to_key(Subject::Node(nodes[0]), &change.path)
        }));
    }
    if groups.len() > MOST_GROUPS {
        rows.push(Row::new(
            Tone::Dim,
            format!(
                "and {} more groups of changes, which -o json lists",
                groups.len() - MOST_GROUPS
            ),
        ));
    }
    rows
}

pub fn file_rows(file: &FileChange) -> Vec<Row> {
    let verb = match (&file.before, &file.after) {
        (None, _) => "create",
        (_, None) => "delete",
        _ => "change",
    };
    let sides = [&file.before, &file.after].map(|text| text.as_deref().unwrap_or_default());
    let [old, new] = [&file.before, &file.after]
        .map(|text| Passage::of_file(file.path, text.clone().unwrap_or_default()));
    let mut rows =
        vec![Row::heading(format!("{verb} {}", file.path)).place(Span::start_of(file.path))];
    let diff = TextDiff::from_lines(sides[0], sides[1]);
    for (index, hunk) in diff.grouped_ops(2).iter().enumerate() {
        rows.extend((index > 0).then(|| Row::new(Tone::Dim, "...").indent(2)));
        for line in hunk
            .iter()
            .flat_map(|operation| diff.iter_changes(operation))
        {
            let (tone, sign) = match line.tag() {
                ChangeTag::Equal => (Tone::Dim, "  "),
                ChangeTag::Delete => (Tone::Removed, "- "),
                ChangeTag::Insert => (Tone::Added, "+ "),
            };
            let (side, index) = match line.new_index() {
                Some(index) => (&new, index),
                None => (&old, line.old_index().unwrap_or(0)),
            };
            rows.push(Row::new(tone, sign).then_line(tone, side, index).indent(2));
        }
    }
    rows
}

/// A value in full, as YAML or as the text that it is, cut into rows of at most `width` characters.
pub fn value_rows(value: &Value, width: usize) -> Vec<Row> {
    let value = value.clone();
    let passage = Passage::new(move |secrets| {
        let value = secrets.redact(&value);
        let text = value.as_text().map_or_else(
            || yaml::dump(&value.sorted()),
            |text| text.replace('\t', "    "),
        );
        let cut = |line: &str| match &line.chars().collect::<Vec<_>>()[..] {
            [] => vec![String::new()],
            characters => characters
                .chunks(width.max(1))
                .map(String::from_iter)
                .collect(),
        };
        text.lines().flat_map(cut).collect::<Vec<_>>()
    });
    (0..passage.line_count())
        .map(|index| Row::default().then_line(Tone::Plain, &passage, index))
        .collect()
}
