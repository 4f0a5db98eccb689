//! `check` as SARIF 2.1.0, which code scanning reads.

use std::path::Path;

use indexmap::IndexSet;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde::Serialize;

use crate::engine::secrets::Secrets;
use crate::engine::source::{Code, Span, words};
use crate::model::problems::Cause;

#[derive(Serialize)]
pub struct Log {
    #[serde(rename = "$schema")]
    schema: &'static str,
    version: &'static str,
    runs: [Run; 1],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Run {
    tool: Tool,
    column_kind: &'static str,
    results: Vec<Finding>,
}

#[derive(Serialize)]
struct Tool {
    driver: Driver,
}

#[derive(Serialize)]
struct Driver {
    name: &'static str,
    version: &'static str,
    rules: Vec<Rule>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Rule {
    id: &'static str,
    short_description: Message,
}

#[derive(Serialize)]
struct Message {
    text: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Finding {
    rule_id: &'static str,
    rule_index: usize,
    level: &'static str,
    message: Message,
    locations: Vec<Location>,
    related_locations: Vec<Location>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Location {
    id: usize,
    physical_location: PhysicalLocation,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<Message>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PhysicalLocation {
    artifact_location: Artifact,
    region: Region,
}

#[derive(Serialize)]
struct Artifact {
    uri: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Region {
    start_line: u32,
    start_column: u16,
    end_column: u16,
}

impl Log {
    /// `prefix` leads from the top of the repository to the model, as a scanner wants its paths from there.
    pub fn new(causes: &[Cause], prefix: &Path, secrets: &Secrets) -> Self {
        let mut codes = IndexSet::<Code>::new();
        let findings = causes.iter().filter(|cause| !cause.follows).map(|cause| {
            Finding::new(
                cause,
                codes.insert_full(cause.diagnostic.code).0,
                prefix,
                secrets,
            )
        });
        let results = findings.collect();
        let rule = |code: Code| Rule {
            id: code.as_str(),
            short_description: Message::new(code.meaning()),
        };
        let driver = Driver {
            name: env!("CARGO_PKG_NAME"),
            version: env!("CARGO_PKG_VERSION"),
            rules: codes.into_iter().map(rule).collect(),
        };
        Self {
            schema: "https://json.schemastore.org/sarif-2.1.0.json",
            version: "2.1.0",
            runs: [Run {
                tool: Tool { driver },
                column_kind: "unicodeCodePoints",
                results,
            }],
        }
    }
}

impl Finding {
    fn new(
        Cause {
            diagnostic, nodes, ..
        }: &Cause,
        rule_index: usize,
        prefix: &Path,
        secrets: &Secrets,
    ) -> Self {
        const MOST_RELATED: usize = 100;
        let message = |text: &str| Message::new(&secrets.message(text, &diagnostic.quotes));
        let mut text = diagnostic.message.clone();
        if !nodes.is_empty() {
            text += &format!(" (on {})", words::some_of(nodes, 3));
        }
        text.extend(diagnostic.hint.iter().map(|hint| format!(". Help: {hint}")));
        let labelled = diagnostic
            .related
            .iter()
            .map(|(span, label)| (*span, label.as_str()));
        let related = labelled
            .chain(
                diagnostic
                    .more_places
                    .iter()
                    .map(|span| (*span, "also here")),
            )
            .take(MOST_RELATED);
        Self {
            rule_id: diagnostic.code.as_str(),
            rule_index,
            level: diagnostic.severity.as_str(),
            message: message(&text),
            locations: diagnostic
                .span
                .iter()
                .map(|span| Location::new(0, *span, None, prefix))
                .collect(),
            related_locations: related
                .zip(1..)
                .map(|((span, label), id)| Location::new(id, span, Some(message(label)), prefix))
                .collect(),
        }
    }
}

impl Message {
    /// In SARIF, square brackets make a link.
    fn new(text: &str) -> Self {
        Self {
            text: text.replace('[', "\\[").replace(']', "\\]"),
        }
    }
}

impl Location {
    fn new(id: usize, span: Span, message: Option<Message>, prefix: &Path) -> Self {
        let path = prefix.join(span.file.to_path());
        const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
            .remove(b'/')
            .remove(b'-')
            .remove(b'.')
            .remove(b'_')
            .remove(b'~');
        let scheme = if path.is_absolute() { "file://" } else { "" };
        let uri = format!(
            "{scheme}{}",
            percent_encode(path.as_os_str().as_encoded_bytes(), RESERVED)
        );
        let region = Region {
            start_line: span.line,
            start_column: span.column,
            end_column: span.column.saturating_add(span.width.max(1)),
        };
        Self {
            id,
            physical_location: PhysicalLocation {
                artifact_location: Artifact { uri },
                region,
            },
            message,
        }
    }
}
