//! Strings that hold `${references}` or `$[queries]`.

use smol_str::SmolStr;

use super::legacy::not_ascii;
use super::query::Query;
use super::{Behaviour, Settings, parser};
use crate::engine::source::{Fallible, Name};
use crate::engine::yaml::{Value, python};

/// A string with at least one reference or query in it.
#[derive(Debug)]
pub struct Template {
    pub parts: Vec<Part>,
    pub written: Value,
}

/// A piece of a template, or of the path inside a reference.
#[derive(Debug)]
pub enum Part {
    Text(SmolStr),
    Reference(Reference),
    Query(Box<Query>),
}

/// `${a:b}`. Its parts spell the path.
#[derive(Debug)]
pub struct Reference {
    pub parts: Vec<Part>,
    /// Split once here, unless inner references make it differ from node to node.
    pub fixed: Option<Box<[Name]>>,
}

/// What a string in a file turns out to be.
pub enum Parsed {
    /// Nothing to resolve. Escapes are already applied.
    Literal(Value),
    Template(Template),
}

impl Settings {
    /// Whether `text` holds the start of a reference or a query, escaped or not.
    pub fn has_sentinel(&self, text: &str) -> bool {
        text.contains(&self.reference.open)
            || text.contains(&self.query.open) && self.has(Behaviour::ReferenceGrammar)
    }
}

impl Template {
    pub fn parse(written: &Value, settings: &Settings) -> Fallible<Parsed> {
        let text = written.as_text().unwrap_or_default();
        let is_parsed = if settings.has(Behaviour::DollarParses) {
            text.contains('$')
        } else {
            settings.has_sentinel(text)
        };
        if !is_parsed {
            return Ok(Parsed::Literal(written.clone()));
        }
        let parts =
            parser::parse(text, settings).map_err(|error| Box::new(error.at(written.span)))?;
        Ok(match literal_text(&parts) {
            Some(text)
                if parts.len() > 1 && settings.converts_literal_parts() && !text.is_ascii() =>
            {
                return not_ascii::in_string().at(written.span).fail();
            }
            Some(text) => Parsed::Literal(Value::from(text).at(written.span)),
            None => Parsed::Template(Self {
                parts,
                written: written.clone(),
            }),
        })
    }

    /// The reference, if that is all there is.
    pub fn lone_reference(&self) -> Option<&Reference> {
        if let [Part::Reference(reference)] = &self.parts[..] {
            Some(reference)
        } else {
            None
        }
    }

    /// The query, if that is all there is.
    pub fn lone_query(&self) -> Option<&Query> {
        if let [Part::Query(query)] = &self.parts[..] {
            Some(query)
        } else {
            None
        }
    }

    /// What Python's `str` gives for reclass's unresolved value.
    pub fn python_str(&self, settings: &Settings) -> String {
        self.parts
            .iter()
            .map(|part| part.python_str(settings))
            .collect()
    }

    pub fn python_repr(&self, settings: &Settings) -> String {
        if !settings.has(Behaviour::ReferenceGrammar) {
            let text = settings.quote(&self.python_str(settings));
            return format!("RefValue({text}, {})", python::quote(&settings.delimiter));
        }
        match &python_reprs(&self.parts, false, settings)[..] {
            [only] => format!("Value({only})"),
            items => format!("Value(CompItem([{}]))", items.join(", ")),
        }
    }

    /// The path of every reference, inner ones included.
    pub fn patterns(&self, settings: &Settings) -> Vec<Pattern> {
        fn collect(parts: &[Part], settings: &Settings, found: &mut Vec<Pattern>) {
            for part in parts {
                match part {
                    Part::Text(_) => {}
                    Part::Query(query) => found.extend(
                        query
                            .own_paths()
                            .map(|path| Pattern(vec![path.text(settings)])),
                    ),
                    Part::Reference(reference) => {
                        let pieces = reference
                            .parts
                            .split(|part| matches!(part, Part::Reference(_)));
                        found.push(Pattern(
                            pieces
                                .map(|piece| literal_text(piece).unwrap_or_default())
                                .collect(),
                        ));
                        collect(&reference.parts, settings, found);
                    }
                }
            }
        }
        let mut found = Vec::new();
        collect(&self.parts, settings, &mut found);
        found
    }
}

/// A name of which some pieces are known; anything may stand between them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Pattern(pub Vec<String>);

impl Pattern {
    pub fn of_name(name: Name, settings: &Settings) -> Self {
        match Template::parse(&name.into(), settings) {
            Ok(Parsed::Template(template)) => {
                let pieces = template.parts.split(|part| !matches!(part, Part::Text(_)));
                Self(
                    pieces
                        .map(|piece| literal_text(piece).unwrap_or_default())
                        .collect(),
                )
            }
            _ => Self(vec![name.to_string()]),
        }
    }

    /// For a text in which `<<name>>` or `${name}` stands for anything.
    pub fn of_placeholders(text: &str) -> Self {
        let text = text.replace("<<", "${").replace(">>", "}");
        let known = |(index, piece): (usize, &str)| {
            piece
                .split_once('}')
                .filter(|_| index > 0)
                .map_or(piece, |(_, rest)| rest)
                .to_string()
        };
        Self(text.split("${").enumerate().map(known).collect())
    }

    pub fn matches(&self, name: &str) -> bool {
        match &self.0[..] {
            [first, middle @ .., last] => name
                .strip_prefix(first)
                .and_then(|rest| {
                    middle
                        .iter()
                        .try_fold(rest, |rest, piece| Some(rest.split_once(piece)?.1))
                })
                .is_some_and(|rest| rest.ends_with(last)),
            whole => whole == [name],
        }
    }
}

impl Part {
    pub fn python_str(&self, settings: &Settings) -> String {
        match self {
            Self::Text(text) => text.to_string(),
            Self::Query(query) => query.words.clone(),
            Self::Reference(reference) => {
                let path: String = reference
                    .parts
                    .iter()
                    .map(|part| part.python_str(settings))
                    .collect();
                format!(
                    "{}{path}{}",
                    settings.reference.open, settings.reference.close
                )
            }
        }
    }
}

/// Python's `repr` of each of the parts of a string, or of a path.
fn python_reprs(parts: &[Part], is_path: bool, settings: &Settings) -> Vec<String> {
    let repr = |(index, part): (usize, &Part)| match part {
        // Under Python 2, reclass's own marks have the `unicode` type.
        Part::Text(text)
            if !settings.has(Behaviour::UnicodeText)
                && is_escaped_mark(text, parts.get(index + 1), is_path) =>
        {
            format!("ScaItem(u{})", python::quote(text))
        }
        Part::Text(text) => format!("ScaItem({})", settings.quote(text)),
        Part::Query(query) => format!("InvItem({})", query.words),
        Part::Reference(reference) => {
            let path = python_reprs(&reference.parts, true, settings);
            format!("RefItem([{}])", path.join(", "))
        }
    };
    parts.iter().enumerate().map(repr).collect()
}

/// Whether `text` is one of reclass's default marks, which an escape has left.
fn is_escaped_mark(text: &str, next: Option<&Part>, is_path: bool) -> bool {
    match (text, next) {
        ("${", _) => true,
        ("$[", _) => !is_path,
        ("}", _) | ("\\", None) => is_path,
        // Of three backslashes before a mark, the first is plain text.
        ("\\", Some(next)) => !matches!(next, Part::Text(next) if next == "\\"),
        _ => false,
    }
}

pub(super) fn literal_text(parts: &[Part]) -> Option<String> {
    parts
        .iter()
        .map(|part| {
            if let Part::Text(text) = part {
                Some(text.as_str())
            } else {
                None
            }
        })
        .collect()
}
