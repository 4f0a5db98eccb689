//! A fleet's causes, as a list to work through.

use super::{Row, Tone, diagnostics};
use crate::analysis::problems::Cause;
use crate::model::Survey;
use crate::source::{Sources, words};

/// The errors, or else the warnings, that do not merely follow from others.
pub fn count(causes: &[Cause], errors: bool) -> usize {
    causes
        .iter()
        .filter(|cause| !cause.follows && cause.diagnostic.is_error() == errors)
        .count()
}

pub fn summary(survey: &Survey, causes: &[Cause]) -> Row {
    let (nodes, warnings) = (
        words::count(survey.statuses.len(), "node"),
        words::count(count(causes, false), "warning"),
    );
    match survey.failing() {
        0 => Row::new(
            Tone::Good,
            format!("{nodes} checked, none fails; {warnings}"),
        ),
        failing => Row::new(
            Tone::Error,
            format!(
                "{failing} of {nodes} failing, from {}; {warnings}",
                words::count(count(causes, true), "cause")
            ),
        ),
    }
}

/// Errors get an excerpt if there are `sources`. Of each kind of warning only `most_warnings` are listed.
pub fn rows(causes: &[Cause], sources: Option<&dyn Sources>, most_warnings: usize) -> Vec<Row> {
    let mut rows = Vec::new();
    let alike = |a: &Cause, b: &Cause| {
        (a.diagnostic.code, a.diagnostic.severity, a.follows)
            == (b.diagnostic.code, b.diagnostic.severity, b.follows)
    };
    for kind in causes.chunk_by(alike) {
        let first = &kind[0];
        if first.follows && most_warnings < usize::MAX {
            if first.diagnostic.is_error() {
                let text = format!(
                    "Not listed: {} in nodes that lack a class or file, which may define them.",
                    words::count(kind.len(), "undefined reference")
                );
                rows.extend([Row::new(Tone::Dim, text), Row::default()]);
            }
        } else if first.diagnostic.is_error() {
            rows.extend(kind.iter().flat_map(|cause| error(cause, sources)));
        } else {
            rows.push(
                diagnostics::label(&first.diagnostic)
                    .then(Tone::Heading, words::count(kind.len(), "place")),
            );
            for cause in kind.iter().take(most_warnings) {
                let place = cause
                    .diagnostic
                    .span
                    .map(|span| format!("{span} "))
                    .unwrap_or_default();
                let row = Row::new(Tone::Key, place)
                    .then_message(Tone::Plain, &counted(cause), &cause.diagnostic)
                    .indent(2)
                    .place(cause.diagnostic.span);
                rows.push(row.target(diagnostics::destination(&cause.diagnostic)));
            }
            if kind.len() > most_warnings {
                rows.push(
                    Row::new(
                        Tone::Dim,
                        format!(
                            "and {} more, which `check --all` lists",
                            kind.len() - most_warnings
                        ),
                    )
                    .indent(2),
                );
            }
            rows.extend(first.diagnostic.hint.iter().map(|hint| {
                Row::new(Tone::Good, "= help: ")
                    .then_message(Tone::Plain, hint, &first.diagnostic)
                    .indent(2)
            }));
            rows.push(Row::default());
        }
    }
    rows
}

/// "27 nodes: class x is not found"
fn counted(cause: &Cause) -> String {
    match cause.nodes.len() {
        0 => cause.diagnostic.message.clone(),
        nodes => format!(
            "{}: {}",
            words::count(nodes, "node"),
            cause.diagnostic.message
        ),
    }
}

fn error(cause: &Cause, sources: Option<&dyn Sources>) -> Vec<Row> {
    let diagnostic = crate::source::Diagnostic {
        message: counted(cause),
        ..cause.diagnostic.clone()
    };
    let mut rows = sources.map_or_else(
        || diagnostics::brief(&diagnostic),
        |sources| diagnostics::rows(&diagnostic, sources),
    );
    if !cause.nodes.is_empty() {
        let label = if sources.is_some() {
            "= nodes: "
        } else {
            "nodes: "
        };
        rows.push(
            Row::new(Tone::Dim, label)
                .then(Tone::Plain, words::some_of(&cause.nodes, 3))
                .indent(2)
                .place(diagnostic.span)
                .leads_to_node(cause.nodes.first()),
        );
    }
    rows.push(Row::default());
    rows
}
