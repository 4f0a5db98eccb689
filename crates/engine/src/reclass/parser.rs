//! Splits a string into text, references and queries.

use std::ops::Range;

use super::query::Query;
use super::template::{Part, Reference, literal_text};
use super::{Behaviour, Settings};
use crate::source::{Code, Diagnostic, Fallible, Name, limits};

/// The blanks that reclass's full parser skips at the start of a path.
const SKIPPED_BLANKS: [char; 3] = [' ', '\n', '\r'];

pub(crate) fn parse(text: &str, settings: &Settings) -> Fallible<Vec<Part>> {
    if !settings.has(Behaviour::ReferenceGrammar) {
        return split_at_references(text, settings);
    }
    let is_plain = settings.has(Behaviour::PlainReferences);
    let text = if is_plain {
        text.into()
    } else {
        expand_tabs(text)
    };
    let mut parser = Parser {
        rest: &text,
        length: text.len(),
        settings,
        skips_blanks: !is_plain && text.contains(SKIPPED_BLANKS) && !is_simple(&text, settings),
    };
    parser.parts()
}

/// Without a grammar, a reference is the shortest path on one line, less the blanks around it.
fn split_at_references(text: &str, settings: &Settings) -> Fallible<Vec<Part>> {
    let (marks, mut rest) = (&settings.reference, text);
    let mut parts = Vec::new();
    while let Some((before, inside)) = rest.split_once(&marks.open) {
        let Some((path, after)) = shortest_path(inside, &marks.close) else {
            return Diagnostic::new(Code::BadReference, "a reference is not closed")
                .hint(format!(
                    "close it on the same line; this version of reclass cannot keep {} as text",
                    marks.open
                ))
                .fail();
        };
        parts.extend((!before.is_empty()).then(|| Part::Text(before.into())));
        let place = text.len() - rest.len() + before.len()..text.len() - after.len();
        parts.push(reference_of(vec![Part::Text(path.into())], place, settings));
        rest = after;
    }
    parts.extend((!rest.is_empty()).then(|| Part::Text(rest.into())));
    Ok(parts)
}

/// The path, which has at least one character, and what follows `close`.
fn shortest_path<'t>(inside: &'t str, close: &str) -> Option<(&'t str, &'t str)> {
    const BLANKS: [char; 6] = [' ', '\t', '\n', '\r', '\x0b', '\x0c'];
    let starting_at = |start: usize| {
        let text = &inside[start..];
        let first = text.chars().next()?.len_utf8();
        let (more, after) = text[first..].split_once(close)?;
        let path = &text[..first + more.trim_end_matches(BLANKS).len()];
        (!path.contains('\n')).then_some((path, after))
    };
    // If nothing else does, one of the leading blanks serves as the path.
    let blanks = inside.len() - inside.trim_start_matches(BLANKS).len();
    let last_blank = || inside[..blanks].rfind(|blank| blank != '\n');
    starting_at(blanks).or_else(|| starting_at(last_blank()?))
}

fn reference_of(parts: Vec<Part>, place: Range<usize>, settings: &Settings) -> Part {
    let split = |path: String| {
        settings
            .split_path(&path)
            .into_iter()
            .map(Name::new)
            .collect()
    };
    let fixed = literal_text(&parts).map(split);
    Part::Reference(Reference {
        parts: parts.into(),
        fixed,
        place: place.start as u32..place.end as u32,
    })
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
    /// Of the whole text.
    length: usize,
    settings: &'a Settings,
    skips_blanks: bool,
}

impl<'a> Parser<'a> {
    fn parts(&mut self) -> Fallible<Vec<Part>> {
        let Settings {
            reference, query, ..
        } = self.settings;
        let mut parts = Vec::with_capacity(1);
        while !self.rest.is_empty() {
            parts.push(if self.eat(&reference.open) {
                self.reference(0)?
            } else if !self.settings.has(Behaviour::PlainReferences) && self.eat(&query.open) {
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
            let sentinels = &sentinels[..if self.settings.has(Behaviour::PlainReferences) {
                2
            } else {
                4
            }];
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
        let first_bytes = [escape, stops[0], stops[1]].map(|mark| mark.bytes().next());
        let may_stop = |byte| first_bytes.iter().any(|it| it.is_none_or(|it| it == byte));
        let mut ends = (1..self.rest.len())
            .filter(|at| may_stop(self.rest.as_bytes()[*at]) && self.rest.is_char_boundary(*at));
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
        let (mut parts, start) = (
            Vec::with_capacity(1),
            self.length - self.rest.len() - marks.open.len(),
        );
        loop {
            let before_blanks = self.rest;
            if self.skips_blanks {
                self.rest = self.rest.trim_start_matches(SKIPPED_BLANKS);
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
        Ok(reference_of(
            parts,
            start..self.length - self.rest.len(),
            self.settings,
        ))
    }

    /// An escape counts only at the start of a query, and reclass crashes if anything follows it.
    fn query_text(&mut self) -> Result<String, &'static str> {
        let Settings {
            query: marks,
            escape,
            ..
        } = self.settings;
        let mut ahead = Parser { ..*self };
        if self.rest.starts_with(escape.as_str())
            && let Part::Text(first) = ahead.text([&marks.open, &marks.close])
            && first.len() < self.rest.len() - ahead.rest.len()
        {
            self.rest = ahead.rest;
            return if self.eat(&marks.close) {
                Ok(first.into())
            } else {
                Err("starts with an escape, and is not closed after it")
            };
        }
        let (text, rest) = self.rest.split_once(&marks.close).ok_or("is not closed")?;
        self.rest = rest;
        Ok(text.into())
    }

    fn query(&mut self) -> Fallible<Part> {
        let marks = &self.settings.query;
        let parsed = self
            .query_text()
            .and_then(|text| Query::parse(&text, self.settings));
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
