//! What Salt knows of one node, and of one of its keys.

use crate::compare::diff::Change;
use crate::engine::pillar::Subject;
use crate::engine::source::words;
use crate::engine::yaml::{KeyPath, Step};
use crate::report::{Row, Tone};
use crate::salt::live::{KeyState, MasterState, MinionState, NodeState};

/// The state of the minion in a sentence, and that of the master if it was asked.
pub fn node_row(node: &NodeState) -> Row {
    let (tone, minion) = match (node.minion, node.key) {
        (MinionState::Stale, _) => {
            let count = words::count(node.changes.len(), "change");
            (
                Tone::Warning,
                format!("The minion is stale: it lacks {count}."),
            )
        }
        (MinionState::Current, KeyState::Accepted) => (Tone::Good, "The minion is current.".into()),
        (MinionState::Unknown, KeyState::Accepted) if node.renders => (
            Tone::Warning,
            "Salt has no pillar cached for the minion.".into(),
        ),
        (MinionState::Unknown, KeyState::Accepted) => (
            Tone::Warning,
            "The saved files give no pillar to compare the minion's with.".into(),
        ),
        (_, KeyState::None) => (Tone::Dim, "No minion has a key for this node.".into()),
        (_, key) => (
            Tone::Warning,
            format!("The minion's key is {}.", key.as_str()),
        ),
    };
    let row = Row::new(tone, minion);
    match node.master {
        MasterState::NotAsked => row,
        MasterState::Same => row.then(Tone::Good, " The master computes the model's pillar."),
        MasterState::Differs => row.then(Tone::Error, " The master computes another pillar."),
        MasterState::Fails => row.then(Tone::Error, " The master fails to compute its pillar."),
    }
}

/// What the minion still has at, inside or around one key, each with the edit behind it. Empty if it is current.
pub fn key_rows(node: &NodeState, path: &[Step]) -> Vec<Row> {
    const MOST_ROWS: usize = 4;
    let (subject, path) = (Subject::Node(node.name), KeyPath::from(path));
    let mut changes: Vec<Change> = node.changes_at(&path).cloned().collect();
    let rest = changes.split_off(MOST_ROWS.min(changes.len()));
    let rows_of = move |changes: &[Change]| -> Vec<Row> {
        changes
            .iter()
            .map(|change| held_row(change, subject, &path))
            .collect()
    };
    let mut rows = rows_of(&changes);
    if !rest.is_empty() {
        rows.push(Row::more(rest.len(), "stale value", move || rows_of(&rest)));
    }
    rows
}

/// It names the change's key, and leads there, unless that is `asked`.
fn held_row(change: &Change, subject: Subject, asked: &KeyPath) -> Row {
    let start = if change.path == *asked {
        Row::default()
    } else {
        Row::new(Tone::Key, format!("{}: ", change.path)).leads_to_key(subject, &change.path)
    };
    let row = match &change.before {
        Some(held) => start
            .then(Tone::Warning, "the minion still has ")
            .then_value(held),
        None => start.then(Tone::Warning, "the minion does not have it yet"),
    };
    row.located(change.cause.map(|cause| cause.span))
}
