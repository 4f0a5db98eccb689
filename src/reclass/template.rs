//! Strings that hold `${references}` or `$[queries]`.

use smol_str::SmolStr;

use super::Settings;
use super::query::Query;
use crate::source::{Code, Diagnostic, Fallible, Name, limits};
use crate::yaml::{Value, python};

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
    pub(super) fn has_sentinel(&self, text: &str) -> bool {
        text.contains(&self.reference.open) || text.contains(&self.query.open)
    }
}

impl Template {
    pub fn parse(written: &Value, settings: &Settings) -> Fallible<Parsed> {
        let text = written.as_text().unwrap_or_default();
        if !settings.has_sentinel(text) {
            return Ok(Parsed::Literal(written.clone()));
        }
        let text = expand_tabs(text);
        let mut parser = Parser {
            rest: &text,
            settings,
            skips_blanks: !is_simple(&text, settings),
        };
        let parts = parser
            .parts()
            .map_err(|error| Box::new(error.at(written.span)))?;
        Ok(match literal_text(&parts) {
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

    pub fn python_repr(&self) -> String {
        match &self.parts[..] {
            [only] => format!("Value({})", only.python_repr()),
            parts => format!(
                "Value(CompItem({}))",
                python::list(parts.iter().map(Part::python_repr))
            ),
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

    fn python_repr(&self) -> String {
        match self {
            Self::Text(text) => format!("ScaItem({})", python::quote(text)),
            Self::Query(query) => format!("InvItem({})", query.words),
            Self::Reference(reference) => {
                format!(
                    "RefItem({})",
                    python::list(reference.parts.iter().map(Self::python_repr))
                )
            }
        }
    }
}

fn literal_text(parts: &[Part]) -> Option<String> {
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

/// reclass's parser library does this to every string that it is given.
fn expand_tabs(text: &str) -> std::borrow::Cow<'_, str> {
    if !text.contains('\t') {
        return text.into();
    }
    let (mut expanded, mut column) = (String::new(), 0);
    for c in text.chars() {
        let width = if c == '\t' { 8 - column % 8 } else { 1 };
        expanded.extend(std::iter::repeat_n(if c == '\t' { ' ' } else { c }, width));
        column = if matches!(c, '\n' | '\r') {
            0
        } else {
            column + width
        };
    }
    expanded.into()
}

/// One reference and no other special character. reclass reads these with a second parser, which
/// keeps the blanks at the start of a path that the full one skips.
fn is_simple(text: &str, settings: &Settings) -> bool {
    let Settings {
        reference,
        query,
        escape,
        ..
    } = settings;
    let special = |c: char| {
        [
            escape,
            &reference.open,
            &reference.close,
            &query.open,
            &query.close,
        ]
        .iter()
        .any(|mark| mark.contains(c))
    };
    let pieces = || {
        let (before, rest) = text.split_once(&reference.open)?;
        let (path, after) = rest.split_once(&reference.close)?;
        Some([before, path, after])
    };
    pieces().is_some_and(|pieces| !pieces.iter().any(|piece| piece.contains(special)))
}

struct Parser<'a> {
    rest: &'a str,
    settings: &'a Settings,
    skips_blanks: bool,
}

impl<'a> Parser<'a> {
    fn parts(&mut self) -> Fallible<Vec<Part>> {
        let Settings {
            reference, query, ..
        } = self.settings;
        let mut parts = Vec::new();
        while !self.rest.is_empty() {
            parts.push(if self.eat(&reference.open) {
                self.reference(0)?
            } else if self.eat(&query.open) {
                self.query()?
            } else {
                self.text([&reference.open, &query.open])
            });
        }
        Ok(parts)
    }

    fn eat(&mut self, mark: &str) -> bool {
        self.rest
            .strip_prefix(mark)
            .map(|rest| self.rest = rest)
            .is_some()
    }

    /// One escape sequence, or the text up to the next of `stops`, escaped or not.
    fn text(&mut self, stops: [&'a str; 2]) -> Part {
        let Settings {
            reference,
            query,
            escape,
            ..
        } = self.settings;
        let unescaped = |text: &'a str| text.strip_prefix(escape.as_str());
        if let Some(once) = unescaped(self.rest) {
            let sentinels = [&reference.open, &reference.close, &query.open, &query.close];
            if let Some(twice) = unescaped(once)
                .filter(|twice| sentinels.iter().any(|mark| twice.starts_with(*mark)))
            {
                self.rest = twice;
                return Part::Text(escape.into());
            }
            if let Some(stop) = stops.into_iter().find(|stop| once.starts_with(stop)) {
                self.rest = &once[stop.len()..];
                return Part::Text(stop.into());
            }
        }
        let stops_here = |text: &'a str| {
            std::iter::successors(Some(text), |text| unescaped(text))
                .take(3)
                .any(|text| stops.iter().any(|stop| text.starts_with(stop)))
        };
        let mut ends = self.rest.char_indices().skip(1).map(|(index, _)| index);
        let (text, rest) = self.rest.split_at(
            ends.find(|index| stops_here(&self.rest[*index..]))
                .unwrap_or(self.rest.len()),
        );
        self.rest = rest;
        Part::Text(text.into())
    }

    fn reference(&mut self, depth: usize) -> Fallible<Part> {
        let marks = &self.settings.reference;
        if depth >= limits::REFERENCE_NESTING {
            return Diagnostic::new(
                Code::LimitExceeded,
                format!("references nest more than {depth} deep"),
            )
            .fail();
        }
        let mut parts = Vec::new();
        loop {
            let before_blanks = self.rest;
            if self.skips_blanks {
                self.rest = self.rest.trim_start_matches([' ', '\n', '\r']);
            }
            if self.eat(&marks.open) {
                parts.push(self.reference(depth + 1)?);
            } else if !self.rest.is_empty() && !self.rest.starts_with(&marks.close) {
                parts.push(self.text([&marks.open, &marks.close]));
            } else {
                // Only an inner reference may have blanks between its last part and its end.
                if depth == 0 {
                    self.rest = before_blanks;
                }
                break;
            }
        }
        if parts.is_empty() || !self.eat(&marks.close) {
            let problem = if parts.is_empty() && !self.rest.is_empty() {
                "is empty"
            } else {
                "is not closed"
            };
            let hint = format!(
                "to keep {0} as text, write {1}{0}",
                marks.open, self.settings.escape
            );
            return Diagnostic::new(Code::BadReference, format!("a reference {problem}"))
                .hint(hint)
                .fail();
        }
        let fixed = literal_text(&parts).map(|path| {
            self.settings
                .split_path(&path)
                .into_iter()
                .map(Name::new)
                .collect()
        });
        Ok(Part::Reference(Reference { parts, fixed }))
    }

    fn query(&mut self) -> Fallible<Part> {
        let marks = &self.settings.query;
        let parsed = self
            .rest
            .split_once(&marks.close)
            .ok_or("is not closed")
            .and_then(|(text, rest)| {
                self.rest = rest;
                Query::parse(text, self.settings)
            });
        parsed
            .map(|query| Part::Query(Box::new(query)))
            .or_else(|problem| {
                let hint = format!(
                    "to keep {0} as text, write {1}{0}",
                    marks.open, self.settings.escape
                );
                Diagnostic::new(Code::BadQuery, format!("an inventory query {problem}"))
                    .hint(hint)
                    .fail()
            })
    }
}
