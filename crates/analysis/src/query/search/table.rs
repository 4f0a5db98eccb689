//! Makes a table of the values that a set of nodes has for several keys.

use std::collections::BTreeSet;

use engine::bulk::Sort;
use engine::pillar::Depth;
use engine::source::Name;
use engine::yaml::{KeyPath, Value};
use model::{Cancelled, Progress, Snapshot};

/// The values of several keys on a set of nodes: a column for each key, and a row for each node.
pub struct Table {
    /// The columns, in the order in which the keys were asked for. A key with `*` gives a column for each key that it
    /// matches.
    pub keys: Vec<KeyPath>,
    /// One row for each node, sorted by name.
    pub rows: Vec<TableRow>,
    /// The keys that were asked for and that no node has.
    pub unknown: Vec<String>,
}

/// One node's values in a `Table`.
pub struct TableRow {
    pub node: Name,
    /// Whether the node fails to render, so that some of its values may be missing.
    pub fails: bool,
    /// The node's value for each of the table's `keys`. `None` where the node lacks the key.
    pub cells: Vec<Option<Value>>,
}

pub(crate) fn table(
    model: &Snapshot,
    nodes: &[Name],
    keys: &[String],
    progress: &Progress,
) -> Result<Table, Cancelled> {
    let mut found = model.render_each(nodes, Depth::Values, &[model], progress, |node| {
        let pillar = model.pillar(&node);
        let values_of = |key: &String| {
            KeyPath::expand(&pillar, key)
                .into_iter()
                .map(|(path, value)| (path, value.clone()))
                .collect::<Vec<_>>()
        };
        (
            node.subject.name(),
            node.fails(),
            keys.iter().map(values_of).collect::<Vec<_>>(),
        )
    })?;
    found.sort_on(|(name, ..)| *name);
    let mut table = Table {
        keys: Vec::new(),
        rows: Vec::new(),
        unknown: Vec::new(),
    };
    let mut asked_by = Vec::new();
    for (index, key) in keys.iter().enumerate() {
        let paths: BTreeSet<&KeyPath> = found
            .iter()
            .flat_map(|(_, _, values)| &values[index])
            .map(|(path, _)| path)
            .collect();
        table.unknown.extend(paths.is_empty().then(|| key.clone()));
        asked_by.extend(paths.iter().map(|_| index));
        table.keys.extend(paths.into_iter().cloned());
    }
    for (node, fails, values) in found {
        let cell = |(key, index): (&KeyPath, &usize)| {
            values[*index]
                .iter()
                .find(|(path, _)| path == key)
                .map(|(_, value)| value.clone())
        };
        table.rows.push(TableRow {
            node,
            fails,
            cells: table.keys.iter().zip(&asked_by).map(cell).collect(),
        });
    }
    Ok(table)
}
