//! Builds the values of a file of simple lines without the parser, which takes three times as long.
//!
//! It gives up at anything that could be an error, deserve a warning or be read in two ways. The parser then decides,
//! so this knows only what is plainly right.

use std::ops::Range;

use smol_str::SmolStr;

use super::lines::{Entry, Word, split_lines};
use super::mapping::Entries;
use super::scalar::{self, Type};
use super::{Data, Key, Shape, Value};
use crate::source::{Name, Span, limits};

/// The top value of `text`, exactly as the parser gives it, spans included. `None` if the text is not simple enough.
pub(super) fn load(file: Name, text: &str, is_yaml_1_2: bool) -> Option<Value> {
    // No early exit, so that it compiles to vector instructions.
    let is_odd = |byte: u8| !(b' '..=b'~').contains(&byte) & (byte != b'\n');
    if text.len() > limits::VALUES || text.bytes().fold(false, |any, it| any | is_odd(it)) {
        return None;
    }
    let (entries, true) = split_lines(text) else {
        return None;
    };
    let mut builder = Builder {
        file,
        text,
        is_yaml_1_2,
        entries: &entries,
        next: 1,
        spare_entries: Vec::new(),
    };
    // The splitter passes over the start of a document wherever it stands.
    let (head, body) = text.split_at(builder.place_of(&entries.get(1)?.key)?.start);
    if body.contains("\n---") || head.lines().filter(|it| it.starts_with("---")).count() > 1 {
        return None;
    }
    builder.mapping(0, 1)
}

struct Builder<'a> {
    file: Name,
    text: &'a str,
    is_yaml_1_2: bool,
    entries: &'a [Entry],
    /// The number of the first entry that has not been taken.
    next: usize,
    /// The emptied lists of the mappings that have been built, for those that follow.
    spare_entries: Vec<Entries>,
}

impl<'a> Builder<'a> {
    /// The next entry, if it is a member of the entry `parent`.
    fn member_of(&self, parent: usize) -> Option<&'a Entry> {
        let next = self.entries.get(self.next);
        next.filter(|entry| entry.parent as usize == parent)
    }

    /// The mapping below the entry `parent`, with an empty span at its first key.
    fn mapping(&mut self, parent: usize, depth: usize) -> Option<Value> {
        let (mut entries, mut first) = (self.spare_entries.pop().unwrap_or_default(), None);
        while let Some(entry) = self.member_of(parent) {
            let (key, key_span) = self.key(entry)?;
            if first.get_or_insert(key_span).column != key_span.column {
                return None;
            }
            let mut value = self.take_value(entry, depth)?;
            // People look for a value on the line of its key.
            if value.shape() != Shape::Scalar {
                value.span = Some(key_span);
            }
            entries.insert(key, value).is_none().then_some(())?;
        }
        let mapping = Value::from(entries.take());
        self.spare_entries.push(entries);
        Some(mapping.at(Span { width: 0, ..first? }.into()))
    }

    fn list(&mut self, parent: usize, depth: usize) -> Option<Value> {
        let (mut items, mut first_indent) = (Vec::new(), None);
        while let Some(entry) = self.member_of(parent) {
            // An item must have its scalar or its first key right after its dash.
            let first_key = self.entries.get(self.next + 1);
            let word = match (&entry.key, &entry.scalar) {
                (Word::None, Word::None) => &first_key.filter(|it| it.line == entry.line)?.key,
                (Word::None, scalar) => scalar,
                _ => return None,
            };
            let before = self.line_before(self.place_of(word)?.start);
            let indent = before.trim_end().strip_suffix('-')?.len();
            if *first_indent.get_or_insert(indent) != indent {
                return None;
            }
            items.push(self.take_value(entry, depth)?);
        }
        Some(Data::List(items.into()).into())
    }

    /// Takes `entry`, which is the next, and all that lies below it.
    fn take_value(&mut self, entry: &Entry, depth: usize) -> Option<Value> {
        let number = self.next;
        self.next += 1;
        match (self.member_of(number).map(|it| &it.key), &entry.scalar) {
            _ if depth + 1 >= limits::NESTING => None,
            (Some(Word::None), _) => self.list(number, depth + 1),
            (Some(_), _) => self.mapping(number, depth + 1),
            (None, Word::None) => Some(Value::NULL),
            (None, word) => {
                let place = self.place_of(word)?;
                let rest = &self.text[place.end..];
                let after_blanks = rest.trim_start_matches(' ');
                let is_comment = after_blanks.starts_with('#') && rest.starts_with(' ');
                (is_comment || after_blanks.is_empty() || after_blanks.starts_with('\n'))
                    .then_some(())?;
                let mut span = self.span(entry, place.clone());
                let data = match (word, &self.text[place]) {
                    (Word::Empty(_), brackets) => {
                        // The parser points at the opening one alone.
                        span.width = 1;
                        match brackets {
                            "[]" => Data::List([].into()),
                            _ => Value::empty_map().data,
                        }
                    }
                    _ => self.scalar(word)?,
                };
                Some(Value::new(data, Some(span)))
            }
        }
    }

    /// Only a key that is a string, as others can equal one another in Python.
    fn key(&self, entry: &Entry) -> Option<(Key, Span)> {
        /// The parser refuses a key of over 1,024 characters.
        const LONGEST: usize = 1000;
        let place = self.place_of(&entry.key).filter(|it| it.len() <= LONGEST)?;
        let is_closed = matches!(
            self.text.as_bytes()[place.end..],
            [b':'] | [b':', b' ' | b'\n', ..]
        );
        // At the start of a line, three of these would start or end a document.
        let may_be_a_mark = self.text[place.start..].starts_with(['-', '.']);
        match self.scalar(&entry.key)? {
            Data::Text(name) if is_closed && !may_be_a_mark && name != "<<" => {
                Some((Key::from(name.as_str()), self.span(entry, place)))
            }
            _ => None,
        }
    }

    fn scalar(&self, word: &Word) -> Option<Data> {
        let text = &self.text[self.place_of(word)?];
        if matches!(word, Word::Quoted(_)) {
            return Some(Data::Text(text[1..text.len() - 1].into()));
        }
        // YAML gives most other marks a meaning at the start of a scalar.
        let is_plain = match text.as_bytes() {
            [b'-', second, ..] => *second != b' ',
            [first, ..] => first.is_ascii_alphanumeric() || b"_$/.~=+^(<\\".contains(first),
            [] => false,
        };
        let text = is_plain.then(|| SmolStr::new(text))?;
        let data = match (self.is_yaml_1_2, Type::of_plain(&text)) {
            (true, _) => scalar::of_yaml_1_2(&text)?,
            (false, Type::Text) => return Some(Data::Text(text)),
            (false, kind) => kind.construct(&text)?,
        };
        scalar::surprise(&text, &data).is_none().then_some(data)
    }

    /// The bytes that spell `word`, with its quotes.
    fn place_of(&self, word: &Word) -> Option<Range<usize>> {
        match word {
            Word::Plain(at) | Word::Empty(at) => Some(at.start as usize..at.end as usize),
            Word::Quoted(at) => Some(at.start as usize - 1..at.end as usize + 1),
            Word::None | Word::Loaded(_) => None,
        }
    }

    /// The text from the start of a line up to the byte `end`.
    fn line_before(&self, end: usize) -> &'a str {
        let line_end = self.text.as_bytes()[..end]
            .iter()
            .rposition(|it| *it == b'\n');
        &self.text[line_end.map_or(0, |at| at + 1)..end]
    }

    fn span(&self, entry: &Entry, place: Range<usize>) -> Span {
        let column = self.line_before(place.start).len() + 1;
        Span::new(self.file, entry.line as usize, column, place.len())
    }
}
