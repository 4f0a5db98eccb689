//! The commands about one node: `nodeinfo`, `pillar`, `tree` and `explain`.

use anyhow::Result;

use super::args::{Format, Graph, Which};
use super::invocation::Invocation;
use crate::analysis::explain;
use crate::model::Snapshot;
use crate::pillar::{Rendered, Subject};
use crate::report::{self, Room, classes};
use crate::source::{Name, words};
use crate::yaml::{KeyPath, Value, record};

/// Prints the node's diagnostics. `None` if there is no such node.
pub fn render(call: &Invocation, subject: Subject, steps: Option<usize>) -> Option<Rendered> {
    let mut node = call.workspace.render(call.existing(subject)?, steps);
    if steps.is_some() {
        // Half-way through a merge, references without a value are to be expected.
        node.diagnostics
            .retain(|diagnostic| diagnostic.code != crate::source::Code::UndefinedReference);
    }
    call.output.diagnose(&node.diagnostics, &**call.model());
    if node.fails() {
        let errors = words::count(node.errors().count(), "error");
        call.output.remark(&words::printable(&format!(
            "{} has {errors}: Salt serves it no pillar, and this result is partial",
            subject.name()
        )));
    }
    Some(node)
}

impl Which {
    fn render(&self, call: &Invocation) -> Option<Rendered> {
        let name = Name::new(&self.node);
        render(
            call,
            if self.class {
                Subject::Class(name)
            } else {
                Subject::Node(name)
            },
            self.step,
        )
    }
}

pub fn timestamp() -> String {
    chrono::Local::now().format("%c").to_string()
}

/// reclass's `--nodeinfo` document.
pub fn document(model: &Snapshot, node: &Rendered, timestamp: &str) -> Value {
    let uri = node
        .file
        .map(|file| format!("yaml_fs://{}", model.config.path_on_disk(file).display()));
    let name = node.subject.name();
    record! {
        "__reclass__" => record! {"environment" => &node.environment, "name" => name, "node" => name, "timestamp" => timestamp, "uri" => uri},
        "applications" => Value::list(&node.applications),
        "classes" => Value::list(&node.classes),
        "environment" => &node.environment,
        "exports" => &node.exports,
        "parameters" => &node.parameters,
    }
}

pub fn nodeinfo(call: &Invocation, which: &Which) -> Result<()> {
    let Some(node) = which.render(call) else {
        return Ok(());
    };
    let document = document(call.model(), &node, &timestamp());
    call.output.data(
        &if node.fails() {
            document.with("partial", true)
        } else {
            document
        }
        .sorted(),
    )
}

fn find_key(call: &Invocation, root: &Value, key: &str) -> Option<KeyPath> {
    KeyPath::find(root, key)
        .map_err(|error| call.output.diagnose([&*error], &**call.model()))
        .ok()
}

pub fn pillar(call: &Invocation, which: &Which, key: Option<&str>) -> Result<()> {
    let Some(node) = which.render(call) else {
        return Ok(());
    };
    let (output, pillar) = (call.output, call.model().pillar(&node));
    let Some(value) =
        find_key(call, &pillar, key.unwrap_or_default()).and_then(|path| pillar.descend(&path))
    else {
        return Ok(());
    };
    if node.fails() && output.format != Format::Json {
        output.write("# partial: this node has errors\n")?;
    }
    match value.as_text() {
        // Bare, for use in a shell's $(...).
        Some(text) if output.format == Format::Text && !(output.masked && value.secret) => {
            let line = |line: &str| {
                line.split('\t')
                    .map(words::printable)
                    .collect::<Vec<_>>()
                    .join("\t")
                    + "\n"
            };
            output.write(
                &text
                    .strip_suffix('\n')
                    .unwrap_or(text)
                    .split('\n')
                    .map(line)
                    .collect::<String>(),
            )
        }
        _ => output.data(&value.sorted()),
    }
}

pub fn tree(call: &Invocation, which: &Which, graph: Option<Graph>) -> Result<()> {
    let Some(Rendered { tree, .. }) = which.render(call) else {
        return Ok(());
    };
    match graph {
        Some(Graph::Dot) => call.output.write(&classes::graphviz(&tree)),
        Some(Graph::Mermaid) => call.output.write(&classes::mermaid(&tree)),
        None => call
            .output
            .report(|| classes::tree_rows(&tree), || classes::tree_data(&tree)),
    }
}

pub fn explain(call: &Invocation, which: &Which, key: &str, used_by: bool) -> Result<()> {
    let Some(node) = which.render(call) else {
        return Ok(());
    };
    let Some(path) = find_key(call, &node.parameters, key) else {
        return Ok(());
    };
    if used_by {
        let users = explain::users_of(&node, &path);
        return call.output.report(
            || report::explain::user_rows(node.subject, &path, &users),
            || report::explain::user_data(&users),
        );
    }
    let explanation = explain::Explanation {
        diagnostics: Vec::new(),
        ..explain::explain(call.model(), &node, &path)
    };
    call.output.report(
        || report::explain::rows(&explanation, Room::Page),
        || report::explain::data(&explanation),
    )
}
