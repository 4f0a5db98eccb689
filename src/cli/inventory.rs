//! The `inventory` command, which streams: a fleet's document is too large to hold.

use std::cell::RefCell;
use std::collections::BTreeMap;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::args::Format;
use super::invocation::Invocation;
use super::node;
use super::output::with_progress;
use crate::report::documents::Diagnostic;
use crate::report::documents::fleet::{InventoryEnd, InventoryStart, Timestamp};
use crate::report::documents::node::NodeInfo;
use engine::bulk::Sort;
use engine::pillar::{Depth, Rendered};
use engine::source::{Name, words};
use engine::yaml::{self, Key, Value, json, record};
use model::Progress;

/// The nodes of a batch are rendered by class list, and their texts wait until they can be written in order.
const NODES_IN_A_BATCH: usize = 1024;

thread_local!(static WRITER: RefCell<json::SharingWriter> = RefCell::default());

pub(crate) fn inventory(call: &Invocation) -> Result<()> {
    let (model, output, timestamp) = (call.model(), call.output, node::timestamp());
    let is_json = output.format == Format::Json;
    let secrets = output.secrets();
    let entry = |node: Rendered| {
        let name = node.subject.name();
        if node.fails() {
            return (model.render(node.subject, Depth::Everything), None);
        }
        let document = secrets.redact(&yaml::to_value(&NodeInfo::new(model, &node, &timestamp)));
        // Freed before it is written, so that only what other nodes have too counts as shared.
        let Rendered {
            subject,
            classes,
            applications,
            diagnostics,
            ..
        } = { node };
        let text = if is_json {
            [
                &json::compact(&name.into()),
                ":",
                &WRITER.with_borrow_mut(|writer| writer.compact(&document)),
            ]
            .concat()
        } else {
            yaml::dump(&record! {"nodes" => record! {&*name => document.sorted()}})
                .split_off("nodes:\n".len())
        };

        (
            Rendered {
                classes,
                applications,
                diagnostics,
                ..Rendered::empty(subject)
            },
            Some(text),
        )
    };

    let start = yaml::to_value(&InventoryStart {
        about: Timestamp {
            timestamp: &timestamp,
        },
    });
    output.write(&if is_json {
        let whole = json::compact(&start);
        format!("{},\"nodes\":{{", &whole[..whole.len() - 1])
    } else {
        yaml::dump(&start) + "nodes:"
    })?;
    let (mut classes, mut applications, mut errors, mut written) =
        (Members::default(), Members::default(), BTreeMap::new(), 0);
    let nodes = with_progress(|progress| call.workspace.nodes(progress))?;
    let (mut batches, progress) = (nodes.chunks(NODES_IN_A_BATCH), &Progress::default());
    while let Some(batch) = batches.next() {
        // The merges of class lists are kept for as long as a later batch may need them.
        let spent = if batches.len() == 0 {
            &[&**model][..]
        } else {
            &[]
        };
        let entries = model.render_each(batch, Depth::Values, spent, progress, entry)?;
        for (node, text) in entries {
            let name = node.subject.name();
            node.diagnostics
                .iter()
                .for_each(|diagnostic| output.count(diagnostic));
            let Some(text) = text else {
                errors.insert(name, Diagnostic::list(node.errors(), &secrets));
                continue;
            };
            output.write(if written == 0 {
                "\n"
            } else if is_json {
                ",\n"
            } else {
                ""
            })?;
            output.write(&text)?;
            written += 1;
            classes.add(name, &node.classes);
            applications.add(name, &node.applications);
        }
    }
    let failing = errors.len();
    let rest = secrets.redact(&yaml::to_value(&InventoryEnd {
        classes: classes.into_value(),
        applications: applications.into_value(),
        errors,
    }));
    output.write(&if is_json {
        format!("\n}},{}\n", &json::compact(&rest)[1..])
    } else {
        format!(
            "{}{}",
            if written == 0 { " {}\n" } else { "" },
            yaml::dump(&rest)
        )
    })?;
    if failing > 0 {
        output.remark(&format!(
            "{} did not render: see `errors` in the output, or run `check`",
            words::count(failing, "node")
        ));
    }
    Ok(())
}

/// The nodes of each class or application.
#[derive(Default)]
struct Members(FxHashMap<Name, Vec<Name>>);

impl Members {
    fn add(&mut self, node: Name, groups: &[Name]) {
        groups
            .iter()
            .for_each(|group| self.0.entry(*group).or_default().push(node));
    }

    fn into_value(self) -> Value {
        let mut groups: Vec<_> = self.0.into_iter().collect();
        groups.sort_on(|(group, _)| *group);
        groups
            .into_iter()
            .map(|(group, nodes)| (Key::text(group), Value::list(nodes)))
            .collect()
    }
}
