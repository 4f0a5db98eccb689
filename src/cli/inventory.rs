//! The `inventory` command, which streams: a fleet's document is too large to hold.

use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::args::Format;
use super::invocation::Invocation;
use super::node;
use crate::pillar::{Depth, Rendered, Subject};
use crate::report::diagnostics;
use crate::source::{Name, words};
use crate::yaml::{self, Key, Value, json, record};

pub fn inventory(call: &Invocation) -> Result<()> {
    let (model, output, timestamp) = (call.model(), call.output, node::timestamp());
    let (is_json, masked) = (output.format == Format::Json, output.masked);
    let entry = |&name: &Name| {
        let node = model.render(
            Subject::Node(name),
            if masked {
                Depth::Everything
            } else {
                Depth::Values
            },
        );
        if node.fails() {
            return (model.render(node.subject, Depth::Everything), None);
        }
        let document = node::document(model, &node, &timestamp);
        let document = if masked { document.masked() } else { document };
        let text = if is_json {
            [&json::compact(&name.into()), ":", &json::compact(&document)].concat()
        } else {
            yaml::dump(&record! {"nodes" => record! {&*name => document.sorted()}})
                .split_off("nodes:\n".len())
        };
        // Freed here, on all cores, and not by the one thread that prints.
        let Rendered {
            subject,
            classes,
            applications,
            diagnostics,
            ..
        } = node;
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

    let about = record! {"timestamp" => timestamp.as_str()};
    output.write(&if is_json {
        format!("{{\"__reclass__\":{},\"nodes\":{{", json::compact(&about))
    } else {
        yaml::dump(&record! {"__reclass__" => about}) + "nodes:"
    })?;
    let (mut classes, mut applications, mut errors, mut written) =
        (Members::default(), Members::default(), Vec::new(), 0);
    for batch in model.nodes().chunks(64 * rayon::current_num_threads()) {
        for (node, text) in batch.par_iter().map(entry).collect::<Vec<_>>() {
            let name = node.subject.name();
            node.diagnostics
                .iter()
                .for_each(|diagnostic| _ = output.admit(diagnostic));
            let Some(text) = text else {
                errors.push((
                    Key::text(name),
                    Value::list(node.errors().map(diagnostics::data)),
                ));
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
    let rest = record! {"classes" => classes.into_value(), "applications" => applications.into_value(), "errors" => Value::from_iter(errors)};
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
        groups.sort_unstable_by_key(|(group, _)| *group);
        groups
            .into_iter()
            .map(|(group, nodes)| (Key::text(group), Value::list(nodes)))
            .collect()
    }
}
