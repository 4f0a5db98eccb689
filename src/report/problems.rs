//! A fleet's causes, as a list to work through.

use super::{Row, Tone, diagnostics};
use crate::check::lint::Checked;
use crate::engine::source::{Code, Diagnostic, Sources, words};
use crate::model::Survey;
use crate::model::problems::Cause;

/// The errors, or else the warnings, that do not merely follow from others.
pub fn count(causes: &[Cause], errors: bool) -> usize {
    causes
        .iter()
        .filter(|cause| !cause.follows && cause.diagnostic.is_error() == errors)
        .count()
}

/// The verdict of `check`, in one line. It is never green where something was not looked at.
pub fn summary(found: &Checked) -> Row {
    let (tone, text) = match &found.since {
        Some((revision, fixed)) => {
            summary_since(revision, &found.causes, fixed, found.survey.failing())
        }
        None => summary_of_all(&found.survey, &found.causes),
    };
    if found.gaps.iter().any(|gap| gap.is_gap) {
        let tone = if tone == Tone::Good {
            Tone::Warning
        } else {
            tone
        };
        return Row::new(tone, format!("INCOMPLETE. {text}"));
    }
    Row::new(tone, text)
}

pub fn gap_rows(gaps: &[Diagnostic]) -> Vec<Row> {
    let with_room = |gap| diagnostics::brief(gap).into_iter().chain([Row::default()]);
    gaps.iter().flat_map(with_room).collect()
}

fn summary_of_all(survey: &Survey, causes: &[Cause]) -> (Tone, String) {
    let (nodes, warnings) = (
        words::count(survey.statuses.len(), "node"),
        words::count(count(causes, false), "warning"),
    );
    let all = survey.snapshot.nodes().len();
    let (nodes, warnings) = if survey.statuses.len() < all {
        (
            format!("the target's {nodes}"),
            format!("{warnings}; addresses were not compared with the other nodes'"),
        )
    } else {
        (nodes, warnings)
    };
    match survey.failing() {
        0 if survey.statuses.is_empty() => {
            (Tone::Warning, format!("No node was checked; {warnings}"))
        }
        0 => (
            Tone::Good,
            format!("{nodes} checked, none fails; {warnings}"),
        ),
        failing => (
            Tone::Error,
            format!(
                "{failing} of {nodes} failing, from {}; {warnings}",
                words::count(count(causes, true), "cause")
            ),
        ),
    }
}

/// `failing` counts the old failures too.
fn summary_since(revision: &str, new: &[Cause], fixed: &[Cause], failing: usize) -> (Tone, String) {
    let both = |causes: &[Cause]| {
        format!(
            "{} and {}",
            words::count(count(causes, true), "error"),
            words::count(count(causes, false), "warning")
        )
    };
    let (tone, news) = match (count(new, true), count(new, false)) {
        (0, 0) => (Tone::Good, format!("Nothing is new since {revision}")),
        (errors, _) => (
            if errors > 0 {
                Tone::Error
            } else {
                Tone::Warning
            },
            format!("New since {revision}: {}", both(new)),
        ),
    };
    let rest = if failing > 0 {
        format!("; {} failing in all", words::count(failing, "node"))
    } else {
        String::new()
    };
    (tone, format!("{news}; fixed: {}{rest}", both(fixed)))
}

/// Errors get an excerpt if there are `sources`. Of each kind of warning only `most_warnings` are listed.
pub fn rows(causes: &[Cause], sources: Option<&dyn Sources>, most_warnings: usize) -> Vec<Row> {
    // An excerpt reads its file from the top, which thousands of errors would do thousands of times.
    const MOST_ERRORS: usize = 100;
    let kind_of = |cause: &Cause| {
        (
            cause.diagnostic.code,
            cause.diagnostic.severity,
            cause.follows,
        )
    };
    let mut rows = Vec::new();
    for kind in causes.chunk_by(|a, b| kind_of(a) == kind_of(b)) {
        let first = &kind[0];
        if first.follows {
            let noun = if first.diagnostic.is_error() {
                "undefined reference"
            } else {
                "overwritten reference"
            };
            rows.push(Row::new(
                Tone::Dim,
                "Nodes that lack a class or a file have further faults, which may go away with it,",
            ));
            rows.extend([left_out(kind, noun).indent(2), Row::default()]);
        } else if first.diagnostic.is_error() {
            let (shown, rest) = kind.split_at(kind.len().min(MOST_ERRORS));
            rows.extend(shown.iter().flat_map(|cause| in_full(cause, sources)));
            rows.extend(
                (!rest.is_empty())
                    .then(|| [left_out(rest, "cause"), Row::default()])
                    .into_iter()
                    .flatten(),
            );
        } else {
            rows.extend(warnings(kind, most_warnings));
        }
    }
    rows
}

fn left_out(causes: &[Cause], noun: &str) -> Row {
    let causes = causes.to_vec();
    Row::more(causes.len(), noun, move || {
        causes
            .iter()
            .flat_map(|cause| in_full(cause, None))
            .collect()
    })
}

/// Warnings of one code, a line each. A hint that they share is given once.
fn warnings(kind: &[Cause], most: usize) -> Vec<Row> {
    let first = &kind[0].diagnostic;
    let shares_hint = kind.iter().all(|cause| cause.diagnostic.hint == first.hint);
    let help = |diagnostic: &Diagnostic, indent| {
        let hint = diagnostic.hint.as_ref()?;
        Some(
            Row::new(Tone::Good, "= help: ")
                .then_message(Tone::Plain, hint, diagnostic)
                .indent(indent),
        )
    };
    let mut rows =
        vec![diagnostics::label(first).then(Tone::Heading, words::count(kind.len(), "place"))];
    rows.extend(super::shortened(kind, most, "place", move |cause| {
        let diagnostic = &cause.diagnostic;
        let place = diagnostic
            .span
            .map(|span| format!("{span} "))
            .unwrap_or_default();
        let row = Row::new(Tone::Key, place).then_message(Tone::Plain, &counted(cause), diagnostic);
        let row = row
            .indent(2)
            .place(diagnostic.span)
            .target(diagnostics::destination(diagnostic));
        std::iter::once(row)
            .chain(help(diagnostic, 4).filter(|_| !shares_hint))
            .collect()
    }));
    rows.extend(help(first, 2).filter(|_| shares_hint));
    rows.push(Row::default());
    rows
}

/// "27 nodes: class x is not found"
fn counted(cause: &Cause) -> String {
    match cause.nodes.len() {
        0 => cause.diagnostic.message.clone(),
        // Its message names the nodes.
        _ if cause.diagnostic.code == Code::AddressCollision => cause.diagnostic.message.clone(),
        nodes => format!(
            "{}: {}",
            words::count(nodes, "node"),
            cause.diagnostic.message
        ),
    }
}

fn in_full(cause: &Cause, sources: Option<&dyn Sources>) -> Vec<Row> {
    let diagnostic = Diagnostic {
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
                .then_nodes(&cause.nodes, 3)
                .indent(2)
                .place(diagnostic.span),
        );
    }
    rows.push(Row::default());
    rows
}
