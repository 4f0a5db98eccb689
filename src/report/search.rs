//! Search results.

use super::{Row, Tone};
use crate::analysis::fuzzy::Destination;
use crate::analysis::search::Hit;
use crate::source::words;
use crate::yaml::Value;

fn holders(hit: &Hit, most: usize) -> String {
    words::some_of(
        &hit.nodes.iter().map(|node| node.name()).collect::<Vec<_>>(),
        most,
    )
}

pub fn rows(hits: &[Hit]) -> Vec<Row> {
    let row = |hit: &Hit| {
        let value = hit.value.as_ref().unwrap_or(&Value::NULL);
        Row::new(Tone::Key, format!("{}: ", hit.path))
            .then_value(value)
            .aside(holders(hit, 1))
            .place(value.span)
            .leads_to_key(hit.nodes[0], &hit.path)
    };
    if hits.is_empty() {
        vec![Row::new(Tone::Dim, "no key or value matches")]
    } else {
        hits.iter().map(row).collect()
    }
}

/// One key's values. The few nodes that have a rare one are named one by one.
pub fn across_rows(key: &str, hits: &[Hit]) -> Vec<Row> {
    const FEW: usize = 5;
    let values = hits.iter().filter(|hit| hit.value.is_some()).count();
    let mut rows = vec![Row::heading(format!(
        "{key} has {}",
        words::count(values, "value")
    ))];
    for hit in hits {
        let located = |row: Row, value: &Value| {
            if hit.several_places {
                row.aside("set in several places")
            } else {
                row.located(value.span)
            }
        };
        let start = Row::heading(format!("{}: ", words::count(hit.nodes.len(), "node")))
            .leads_to_key(hit.nodes[0], &hit.path);
        rows.push(hit.value.as_ref().map_or_else(
            || start.clone().then(Tone::Dim, "not set"),
            |value| located(start.clone().then_value(value), value),
        ));
        let node = |text: String, node| {
            Row::new(Tone::Plain, text)
                .indent(2)
                .leads_to_key(node, &hit.path)
        };
        if hit.nodes.len() <= FEW {
            rows.extend(
                hit.nodes
                    .iter()
                    .map(|subject| node(subject.name().to_string(), *subject)),
            );
        } else {
            rows.push(node(holders(hit, 2), hit.nodes[0]));
        }
    }
    rows
}

pub fn destination_row(destination: &Destination) -> Row {
    let row = Row::new(Tone::Dim, format!("{:6}", destination.kind()))
        .then(Tone::Plain, destination.label());
    row.target(Some(destination.clone()))
}
