//! Strings that hold `${references}` or `$[queries]`.

use std::ops::Range;

use smol_str::SmolStr;

use super::legacy::not_ascii;
use super::query::Query;
use super::{Behaviour, Settings, parser};
use crate::source::{Fallible, Name, glob};
use crate::yaml::{Value, python};

/// A string with at least one reference or query in it.
#[derive(Debug)]
pub(crate) struct Template {
    pub(crate) parts: Box<[Part]>,
    pub(crate) written: Value,
}

/// A piece of a template, or of the path inside a reference.
#[derive(Debug)]
pub(crate) enum Part {
    Text(SmolStr),
    Reference(Reference),
    Query(Box<Query>),
}

/// `${a:b}`. Its parts spell the path.
#[derive(Debug)]
pub(crate) struct Reference {
    pub(crate) parts: Box<[Part]>,
    /// Split once here, unless inner references make it differ from node to node.
    pub(crate) fixed: Option<Box<[Name]>>,
    /// In bytes of the text that was parsed, with its marks. A file is far too small to overflow it.
    pub(crate) place: Range<u32>,
}

/// What a string in a file turns out to be.
pub(crate) enum Parsed {
    /// Nothing to resolve. Escapes are already applied.
    Literal(Value),
    /// The same, but reclass holds it in pieces around an escape.
    Composite(Value),
    Template(Template),
}

impl Settings {
    /// Whether a text with an escape counts as another kind of value than a plain one. reclass-rs has one kind.
    fn keeps_composites(&self) -> bool {
        self.has(Behaviour::LateMerge) && !self.has(Behaviour::JsonInStrings)
    }

    /// Whether `text` holds the start of a reference or a query, escaped or not.
    pub fn has_sentinel(&self, text: &str) -> bool {
        // Most texts lack even a mark's first byte, which is much quicker to look for.
        let has = |mark: &str| {
            let first = mark.as_bytes().first();
            first.is_none_or(|it| text.as_bytes().contains(it)) && text.contains(mark)
        };
        has(&self.reference.open) || has(&self.query.open) && self.has(Behaviour::ReferenceGrammar)
    }

    /// Every reference in `text`, an outer one before those inside it. Empty if the text does not parse.
    pub fn references_in(&self, text: &str) -> Vec<ReferenceInText> {
        let mut found = Vec::new();
        if text.contains(&self.reference.open) {
            // The parser would widen a tab, and so move what follows it.
            let parts = parser::parse(&text.replace('\t', " "), self).unwrap_or_default();
            each_part(&parts, &mut |part| {
                if let Part::Reference(reference) = part {
                    let place = reference.place.start as usize..reference.place.end as usize;
                    found.push(ReferenceInText {
                        place,
                        path: Pattern::of_parts(&reference.parts).without_default(self),
                    });
                }
            });
        }
        found
    }
}

impl Settings {
    /// Finds the paths that the inventory queries in `text` read, such as `ip` in `$[ exports:ip ]`. Empty if the text
    /// does not parse.
    pub fn query_paths_in(&self, text: &str) -> Vec<QueryPathInText> {
        let parts = match text.contains(&self.query.open) {
            true => parser::parse(text, self).unwrap_or_default(),
            false => Vec::new(),
        };
        let (mut found, mut from) = (Vec::new(), 0);
        for part in parts {
            let Part::Query(query) = part else { continue };
            for word in query.words.split(' ') {
                let Some((root, path)) = word.split_once(&self.delimiter) else {
                    continue;
                };
                let Some(start) = text[from..].find(word) else {
                    continue;
                };
                from += start + word.len();
                let is_export = root.eq_ignore_ascii_case("exports");
                found.extend((is_export || root.eq_ignore_ascii_case("self")).then(|| {
                    QueryPathInText {
                        place: from - path.len()..from,
                        is_export,
                    }
                }));
            }
        }
        found
    }
}

/// Where one path of an inventory query stands in a text.
pub struct QueryPathInText {
    /// The bytes of the text that spell the path, without its leading `self:` or `exports:`.
    pub place: Range<usize>,
    /// True for a path after `exports:`. False for one after `self:`, which is a parameter of the node that asks.
    pub is_export: bool,
}

/// One reference in a text: where it stands, and which path it names.
pub struct ReferenceInText {
    /// The bytes of the text that spell the reference, with its `${` and `}`.
    pub place: Range<usize>,
    /// The path that the reference names. An inner reference leaves a part of it open.
    pub path: Pattern,
}

/// Visits the parts inside references too.
fn each_part(parts: &[Part], visit: &mut impl FnMut(&Part)) {
    for part in parts {
        visit(part);
        if let Part::Reference(reference) = part {
            each_part(&reference.parts, visit);
        }
    }
}

impl Template {
    pub(crate) fn parse(written: &Value, settings: &Settings) -> Fallible<Parsed> {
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
            Some(text) if parts.len() > 1 && settings.keeps_composites() => {
                Parsed::Composite(Value::from(text).at(written.span))
            }
            Some(text) => Parsed::Literal(Value::from(text).at(written.span)),
            None => Parsed::Template(Self {
                parts: parts.into(),
                written: written.clone(),
            }),
        })
    }

    /// The reference, if that is all there is.
    pub(crate) fn lone_reference(&self) -> Option<&Reference> {
        if let [Part::Reference(reference)] = &self.parts[..] {
            Some(reference)
        } else {
            None
        }
    }

    /// The query, if that is all there is.
    pub(crate) fn lone_query(&self) -> Option<&Query> {
        if let [Part::Query(query)] = &self.parts[..] {
            Some(query)
        } else {
            None
        }
    }

    /// What Python's `str` gives for reclass's unresolved value.
    pub(crate) fn python_str(&self, settings: &Settings) -> String {
        self.parts
            .iter()
            .map(|part| part.python_str(settings))
            .collect()
    }

    pub(crate) fn python_repr(&self, settings: &Settings) -> String {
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
    pub(crate) fn patterns(&self, settings: &Settings) -> Vec<Pattern> {
        let mut found = Vec::new();
        each_part(&self.parts, &mut |part| match part {
            Part::Text(_) => {}
            Part::Query(query) => found.extend(
                query
                    .own_paths()
                    .map(|path| Pattern(vec![path.text(settings)])),
            ),
            Part::Reference(reference) => found.push(Pattern::of_parts(&reference.parts)),
        });
        found
    }
}

/// A class name or key path of which only some pieces are known, because references fill in the rest. It holds the
/// known pieces in order, and anything may stand between them: `a.${x}.b` has the pieces `a.` and `.b`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Pattern(pub Vec<String>);

impl Pattern {
    /// The pattern of a name that may hold references. A name without any matches only itself.
    pub fn of_name(name: Name, settings: &Settings) -> Self {
        match Template::parse(&name.into(), settings) {
            Ok(Parsed::Template(template)) => Self::of_parts(&template.parts),
            _ => Self(vec![name.to_string()]),
        }
    }

    fn of_parts(parts: &[Part]) -> Self {
        let pieces = parts.split(|part| !matches!(part, Part::Text(_)));
        Self(
            pieces
                .map(|piece| literal_text(piece).unwrap_or_default())
                .collect(),
        )
    }

    fn without_default(mut self, settings: &Settings) -> Self {
        let has_default = |piece: &String| settings.split_default(piece).1.is_some();
        if let Some(last) = self.0.iter().position(has_default) {
            self.0[last] = settings.split_default(&self.0[last]).0.into();
            self.0.truncate(last + 1);
        }
        self
    }

    /// Whether the whole of `name` is the known pieces in their order, with anything between them.
    pub fn matches(&self, name: &str) -> bool {
        glob::has_pieces(name, &self.0)
    }
}

impl Part {
    pub(crate) fn python_str(&self, settings: &Settings) -> String {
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
