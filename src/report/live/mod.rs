//! The running cluster beside the model: each node's state, and what its minion still has.

pub mod follow;

use std::collections::BTreeMap;
use std::time::Duration;

use super::{Row, Tone, changes, diagnostics};
use crate::analysis::diff::Change;
use crate::analysis::live::{
    Comparison, KeyState, MasterState, MinionState, NodeState, refresh_line,
};
use crate::pillar::Subject;
use crate::source::{Name, words};
use crate::yaml::Step;

const NAMED_IN_A_LINE: usize = 6;
const MOST_CHANGES: usize = 200;

/// The one thing to know about a node, in a word or two.
pub fn state(node: &NodeState) -> (Tone, &'static str) {
    match (node.master, node.minion, node.key) {
        (MasterState::Fails, ..) => (Tone::Error, "master fails"),
        (MasterState::Differs, ..) => (Tone::Error, "master differs"),
        (_, MinionState::Stale, _) => (Tone::Warning, "stale"),
        _ if node.lacks_node() => (Tone::Error, "no node"),
        (.., KeyState::Pending) => (Tone::Warning, "key waits"),
        (.., KeyState::Rejected) => (Tone::Dim, "key rejected"),
        (.., KeyState::Denied) => (Tone::Warning, "key denied"),
        (.., KeyState::None) => (Tone::Dim, "no minion"),
        (_, MinionState::Unknown, _) => (Tone::Warning, "unknown"),
        (_, MinionState::Current, _) => (Tone::Good, "current"),
    }
}

/// "just now", "40 seconds ago", "3 minutes ago"
pub fn age(age: Duration) -> String {
    match age.as_secs() as usize {
        ..5 => "just now".into(),
        seconds @ ..120 => format!("{seconds} seconds ago"),
        seconds @ ..7200 => format!("{} minutes ago", seconds / 60),
        seconds => format!("{} hours ago", seconds / 3600),
    }
}

/// The nodes in each state, the gravest state first.
fn by_state(comparison: &Comparison) -> Vec<(Tone, &'static str, Vec<Name>)> {
    let mut groups = BTreeMap::new();
    for node in &comparison.nodes {
        let (tone, word) = state(node);
        let rank = [Tone::Error, Tone::Warning, Tone::Dim, Tone::Good]
            .iter()
            .position(|known| *known == tone);
        let group = groups
            .entry((!node.needs_attention(), rank, word))
            .or_insert_with(|| (tone, word, Vec::new()));
        group.2.push(node.name);
    }
    groups.into_values().collect()
}

/// "2 stale, 1 key waits, 9 current"
pub fn summary(comparison: &Comparison) -> Row {
    let mut row = Row::default();
    for (tone, word, nodes) in by_state(comparison) {
        if !row.is_blank() {
            row = row.then(Tone::Dim, ", ");
        }
        row = row.then(tone, format!("{} {word}", nodes.len()));
    }
    if row.is_blank() {
        Row::new(Tone::Warning, "no nodes and no keys")
    } else {
        row
    }
}

/// The whole comparison.
pub fn rows(comparison: &Comparison) -> Vec<Row> {
    let asked = format!("Salt answered {}", age(comparison.answer.age()));
    let mut rows = vec![summary(comparison).aside(asked), Row::default()];
    for (tone, word, nodes) in by_state(comparison) {
        let node = nodes
            .iter()
            .find(|name| comparison.node(**name).is_some_and(|node| node.in_model));
        rows.push(
            Row::new(tone, format!("{word:15}"))
                .then_names(&nodes, NAMED_IN_A_LINE)
                .leads_to_node(node),
        );
    }
    let same = comparison.names(|node| node.master == MasterState::Same);
    if !same.is_empty() {
        rows.push(Row::new(
            Tone::Good,
            format!(
                "The master computes the model's pillar for {}.",
                words::count(same.len(), "node")
            ),
        ));
    }
    rows.extend(change_rows(
        "What minions have -> what the model gives",
        comparison,
        |node| &node.changes,
    ));
    rows.extend(change_rows(
        "What the master computes -> what the model gives",
        comparison,
        |node| &node.differences,
    ));
    rows.extend(elsewhere_rows(comparison));
    for diagnostic in &comparison.diagnostics {
        rows.push(Row::default());
        rows.extend(diagnostics::brief(diagnostic));
    }
    let stale = comparison.stale();
    if !stale.is_empty() {
        rows.extend([
            Row::default(),
            Row::new(
                Tone::Dim,
                "To refresh the stale minions, run on the master:",
            ),
            Row::new(Tone::Plain, refresh_line(&stale)).indent(2),
        ]);
    }
    rows
}

/// Each change once, under the line that causes it and the nodes that lack it.
fn change_rows(
    title: &str,
    comparison: &Comparison,
    changes_of: fn(&NodeState) -> &Vec<Change>,
) -> Vec<Row> {
    let mut by_change: indexmap::IndexMap<_, (&Change, Vec<Name>), rustc_hash::FxBuildHasher> =
        Default::default();
    for node in &comparison.nodes {
        for change in changes_of(node) {
            let digests = [&change.before, &change.after]
                .map(|side| side.as_ref().map(|value| value.digest()));
            let identity = (&change.path, digests, change.cause.map(|cause| cause.span));
            by_change
                .entry(identity)
                .or_insert_with(|| (change, Vec::new()))
                .1
                .push(node.name);
        }
    }
    if by_change.is_empty() {
        return Vec::new();
    }
    let mut groups: BTreeMap<_, Vec<&Change>> = BTreeMap::new();
    for (change, nodes) in by_change.values() {
        let place = change.cause.map(|cause| cause.span);
        groups
            .entry((
                std::cmp::Reverse(nodes.len()),
                place.is_none(),
                place,
                nodes,
            ))
            .or_default()
            .push(change);
    }
    let (mut rows, mut shown) = (vec![Row::default(), Row::heading(title)], 0);
    for ((_, _, place, nodes), group) in &groups {
        if shown == MOST_CHANGES {
            break;
        }
        let hit = match nodes.len() {
            1 => Row::default(),
            several => Row::new(Tone::Plain, format!("{several} nodes: ")),
        };
        rows.push(
            hit.then_names(nodes, 2)
                .located(*place)
                .leads_to_node(nodes.first()),
        );
        for change in group.iter().take(MOST_CHANGES - shown) {
            rows.push(
                changes::row(change)
                    .indent(2)
                    .leads_to_key(Subject::Node(nodes[0]), &change.path),
            );
            shown += 1;
        }
    }
    if shown < by_change.len() {
        rows.push(Row::new(
            Tone::Dim,
            format!("and {} more, which -o json lists", by_change.len() - shown),
        ));
    }
    rows
}

fn elsewhere_rows(comparison: &Comparison) -> Vec<Row> {
    let keys: std::collections::BTreeSet<Name> = comparison
        .nodes
        .iter()
        .flat_map(|node| &node.from_elsewhere)
        .copied()
        .collect();
    if keys.is_empty() {
        return Vec::new();
    }
    let mut rows = vec![
        Row::default(),
        Row::new(Tone::Dim, "Top-level keys that only Salt has: ")
            .then(Tone::Key, words::some_of(&Vec::from_iter(keys), 12)),
    ];
    if comparison
        .nodes
        .iter()
        .any(|node| !node.from_elsewhere.is_empty() && node.master == MasterState::NotAsked)
    {
        rows.push(Row::new(Tone::Dim, "They come from another pillar source, or were deleted from the model; --compute tells which."));
    }
    rows
}

/// What the minion still has at, inside or around one key, each with the edit behind it. Empty if it is current.
#[cfg_attr(not(test), allow(dead_code, reason = "for the explorer's Why pane"))]
pub fn key_rows(node: &NodeState, path: &[Step]) -> Vec<Row> {
    let row = |change: &Change| {
        let start = if *change.path == *path {
            Row::default()
        } else {
            Row::new(Tone::Key, format!("{}: ", change.path))
        };
        let row = match &change.before {
            Some(held) => start
                .then(Tone::Warning, "the minion still has ")
                .then_value(held),
            None => start.then(Tone::Warning, "the minion does not have it yet"),
        };
        row.located(change.cause.map(|cause| cause.span))
            .leads_to_key(Subject::Node(node.name), &change.path)
    };
    node.changes_at(path).map(row).collect()
}
