//! One line of a report. All text passes through here, so no control character gets any further.

use std::borrow::Cow;

use crate::analysis::fuzzy::Destination;
use crate::pillar::Subject;
use crate::secrets::Secrets;
use crate::source::{Name, Severity, Span, secret, words};
use crate::yaml::{self, Data, KeyPath, Value};

/// What a piece of text or a part of the screen means. A theme or the command line gives each its look,
/// and theme files use these names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Tone {
    Plain,
    Dim,
    Heading,
    Key,
    Text,
    Number,
    Reference,
    Good,
    Warning,
    Error,
    Added,
    Removed,
    Border,
    Focus,
    Cursor,
    Match,
    Badge,
}

impl From<Severity> for Tone {
    fn from(severity: Severity) -> Self {
        match severity {
            Severity::Error => Self::Error,
            Severity::Warning => Self::Warning,
            Severity::Note => Self::Heading,
        }
    }
}

#[derive(Clone, Debug)]
struct Segment {
    tone: Tone,
    text: String,
    /// What to show while secrets are hidden, if that differs.
    masked: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Row {
    pub indent: usize,
    segments: Vec<Segment>,
    /// Shown at the right.
    pub aside: String,
    /// What to show as an excerpt or open in an editor.
    pub place: Option<Span>,
    /// Where Enter leads.
    pub target: Option<Destination>,
}

impl Row {
    pub fn new(tone: Tone, text: impl AsRef<str>) -> Self {
        Self::default().then(tone, text)
    }

    pub fn heading(text: impl AsRef<str>) -> Self {
        Self::new(Tone::Heading, text)
    }

    pub fn then(mut self, tone: Tone, text: impl AsRef<str>) -> Self {
        self.segments.push(Segment {
            tone,
            text: words::printable(text.as_ref()).into(),
            masked: None,
        });
        self
    }

    pub fn then_maskable(mut self, tone: Tone, text: &str, masked: &str) -> Self {
        self.segments.push(Segment {
            tone,
            text: words::printable(text).into(),
            masked: (masked != text).then(|| words::printable(masked).into()),
        });
        self
    }

    /// A value on one line. A large collection is only counted.
    pub fn then_value(self, value: &Value) -> Self {
        const MOST_INLINE: usize = 12;
        let is_reference = value
            .as_text()
            .is_some_and(|text| text.contains("${") || text.contains("$["));
        let tone = match value.data {
            Data::Hole(_) => Tone::Error,
            Data::List(_) | Data::Map(_) if value.extent().0 > MOST_INLINE => {
                return self.then(Tone::Dim, size(value));
            }
            Data::Text(_) if is_reference => Tone::Reference,
            Data::Text(_) | Data::List(_) | Data::Map(_) => Tone::Text,
            _ => Tone::Number,
        };
        let text = yaml::inline(value);
        let hide = |scalar: &Value| {
            if scalar.secret && !secret::is_harmless(&yaml::python::str(&scalar.data)) {
                "\0".into()
            } else {
                scalar.clone()
            }
        };
        // The mask goes in afterwards, as YAML would quote it.
        let masked = if value.has_secret() {
            yaml::inline(&value.map_scalars(&hide)).replace("\"\\u0000\"", secret::MASK)
        } else {
            text.clone()
        };
        self.then_maskable(tone, &text, &masked)
    }

    pub fn indent(self, indent: usize) -> Self {
        Self { indent, ..self }
    }

    pub fn aside(self, aside: impl AsRef<str>) -> Self {
        Self {
            aside: words::printable(aside.as_ref()).into(),
            ..self
        }
    }

    pub fn place(self, place: impl Into<Option<Span>>) -> Self {
        Self {
            place: place.into(),
            ..self
        }
    }

    /// Also names the place at the right.
    pub fn located(self, place: Option<Span>) -> Self {
        self.aside(place.map(|span| span.to_string()).unwrap_or_default())
            .place(place)
    }

    pub fn target(self, target: Option<Destination>) -> Self {
        Self { target, ..self }
    }

    pub fn leads_to(self, subject: Subject) -> Self {
        Self {
            target: Some(Destination::Subject(subject)),
            ..self
        }
    }

    pub fn leads_to_node(self, node: Option<&Name>) -> Self {
        Self {
            target: node.map(|name| Destination::Subject(Subject::Node(*name))),
            ..self
        }
    }

    pub fn leads_to_key(self, subject: Subject, path: &KeyPath) -> Self {
        Self {
            target: Some(Destination::Key(subject, path.clone())),
            ..self
        }
    }

    /// The text as it is shown, without `secrets`.
    pub fn pieces(&self, secrets: &Secrets) -> Vec<(Tone, Cow<'_, str>)> {
        self.segments
            .iter()
            .map(|segment| {
                (
                    segment.tone,
                    segment
                        .masked
                        .as_deref()
                        .filter(|_| secrets.active)
                        .unwrap_or(&segment.text)
                        .into(),
                )
            })
            .collect()
    }

    pub fn text(&self, secrets: &Secrets) -> String {
        self.pieces(secrets)
            .into_iter()
            .map(|(_, text)| text)
            .collect()
    }
}

/// "{3 keys}", "[1 item]"
fn size(collection: &Value) -> String {
    let length = collection.members().len();
    if collection.as_map().is_some() {
        format!("{{{}}}", words::count(length, "key"))
    } else {
        format!("[{}]", words::count(length, "item"))
    }
}
