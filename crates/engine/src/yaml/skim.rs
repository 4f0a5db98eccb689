//! The keys and scalars of a file as one flat list, for a look at thousands of files.
//!
//! Nearly every file of a model has one key or item on each line. Such lines are split here, which is many times faster
//! than the parser. Any other file goes to the parser, and one that does not load still gives the lines that can be read.

use std::ops::Range;
use std::sync::Arc;

use super::scalar::{self, Type};
use super::{Data, Value, WrittenScalar, load_as, written_scalars};
use crate::source::{Code, Name, Span, limits, without_bom};

/// The characters that libyaml counts as the end of a line.
pub(crate) const LINE_ENDS: [char; 5] = ['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}'];

/// The keys and scalars of one YAML file as a flat list, which is much quicker to make than a full parse. The entries
/// are numbered in reading order: number 0 is the root, and each other is a key or a list item.
pub struct Skimmed {
    pub(crate) file: Name,
    text: Arc<str>,
    is_yaml_1_2: bool,
    entries: Vec<Entry>,
    /// The keys and scalars that come from the parser.
    loaded: Vec<Value>,
}

#[derive(Default)]
struct Entry {
    parent: u32,
    line: u32,
    key: Word,
    scalar: Word,
}

/// The key or the scalar of an entry: a range of bytes in the text, without quotes, or a position in `loaded`.
#[derive(Default)]
enum Word {
    #[default]
    None,
    Plain(Range<u32>),
    Quoted(Range<u32>),
    Loaded(u32),
}

impl Skimmed {
    /// Skims the YAML `text` of `file`. Simple lines are split directly, and any other text goes to the parser. A text
    /// that does not load still gives the lines that can be read.
    pub fn of_text(file: Name, text: Arc<str>, is_yaml_1_2: bool) -> Self {
        let (entries, is_simple) = split_lines(&text);
        let loaded = (!is_simple).then(|| load_as(file, &text, is_yaml_1_2));
        let Some(Ok(document)) = loaded else {
            return Self {
                file,
                text,
                is_yaml_1_2,
                entries,
                loaded: Vec::new(),
            };
        };
        let mut all = Self {
            file,
            ..Self::of_value(&document.root)
        };
        // The values that a duplicate key replaces are in the text, but not in the document.
        if document
            .warnings
            .iter()
            .any(|it| it.code == Code::DuplicateKey)
        {
            for WrittenScalar { keys, value, .. } in
                written_scalars(file, &text).unwrap_or_default()
            {
                let below = |inner, key: &Name| Value::NULL.with(key.as_str(), inner);
                all.add_members(0, &keys.iter().rev().fold(value, below));
            }
        }
        all
    }

    pub(crate) fn of_value(root: &Value) -> Self {
        let mut all = Self {
            file: "".into(),
            text: "".into(),
            is_yaml_1_2: false,
            entries: Vec::new(),
            loaded: Vec::new(),
        };
        all.add(0, Word::None, root);
        all.entries.shrink_to_fit();
        all.loaded.shrink_to_fit();
        all
    }

    fn add(&mut self, parent: usize, key: Word, value: &Value) {
        let scalar = match value.shape().is_collection() {
            true => Word::None,
            false => self.keep(value.clone()),
        };
        let (parent, line) = (parent as u32, value.span.map_or(0, |span| span.line));
        self.entries.push(Entry {
            parent,
            line,
            key,
            scalar,
        });
        self.add_members(self.entries.len() - 1, value);
    }

    fn keep(&mut self, value: Value) -> Word {
        self.loaded.push(value);
        Word::Loaded(self.loaded.len() as u32 - 1)
    }

    fn add_members(&mut self, parent: usize, value: &Value) {
        for (key, item) in value.entries() {
            let key = self.keep(key.name.into());
            self.add(parent, key, item);
        }
        for item in value.items() {
            self.add(parent, Word::None, item);
        }
    }

    /// The numbers of all entries, the root included.
    pub(crate) fn all(&self) -> Range<usize> {
        0..self.entries.len()
    }

    /// The entry that holds `entry`. The root is its own parent.
    pub(crate) fn parent(&self, entry: usize) -> usize {
        self.entries[entry].parent as usize
    }

    /// `entry` and its ancestors, the innermost first, without the root.
    pub(crate) fn upwards(&self, entry: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(entry), |it| Some(self.parent(*it))).take_while(|it| *it > 0)
    }

    /// `entry` and its descendants, in reading order.
    pub(crate) fn downwards(&self, entry: usize) -> impl Iterator<Item = usize> {
        (entry..self.entries.len()).take_while(move |it| *it == entry || self.parent(*it) >= entry)
    }

    pub(crate) fn line(&self, entry: usize) -> u32 {
        self.entries[entry].line
    }

    /// The key of `entry`. `None` for a list item and for the root.
    pub(crate) fn key(&self, entry: usize) -> Option<&str> {
        self.spelling(&self.entries.get(entry)?.key)
    }

    /// The scalar of `entry` as it is spelled, which is quicker to get than its value. `None` for a list or a mapping,
    /// and for a scalar that the parser has read as no string.
    pub(crate) fn text(&self, entry: usize) -> Option<&str> {
        self.spelling(&self.entries[entry].scalar)
    }

    fn spelling<'a>(&'a self, word: &'a Word) -> Option<&'a str> {
        match word {
            Word::None => None,
            Word::Plain(at) | Word::Quoted(at) => self.text.get(at.start as usize..at.end as usize),
            Word::Loaded(at) => self.loaded[*at as usize].as_text(),
        }
    }

    /// The scalar of `entry` as the parser would give it, with its place. Null for a list or a mapping.
    pub(crate) fn scalar(&self, entry: usize) -> Value {
        let text = self.text(entry).unwrap_or_default().into();
        let (at, quotes, typed) = match &self.entries[entry].scalar {
            Word::None => return Value::NULL,
            Word::Loaded(at) => return self.loaded[*at as usize].clone(),
            Word::Quoted(at) => (at, 1, None),
            Word::Plain(at) if self.is_yaml_1_2 => (at, 0, scalar::of_yaml_1_2(&text)),
            Word::Plain(at) => (at, 0, Type::of_plain(&text).construct(&text)),
        };
        let before = self.text[..at.start as usize].rsplit('\n').next();
        let column = without_bom(before.unwrap_or_default()).chars().count() + 1 - quotes;
        let width = text.chars().count() + 2 * quotes;
        let span = Span::new(self.file, self.line(entry) as usize, column, width);
        Value::new(typed.unwrap_or(Data::Text(text)), Some(span))
    }
}

/// The entries that the lines give, and whether the parser is sure to read them in the same way.
fn split_lines(text: &str) -> (Vec<Entry>, bool) {
    let range = |part: &str| {
        let start = part.as_ptr().addr() - text.as_ptr().addr();
        start as u32..(start + part.len()) as u32
    };
    let mut is_simple = true;
    let has_odd_blanks = !text.is_ascii() || text.contains('\t') || text.contains('\r');
    // The entries around the line that is being read, each with its column.
    let (mut entries, mut open) = (Vec::new(), Vec::<(usize, usize)>::with_capacity(16));
    // Most lines give one entry.
    entries.reserve_exact(text.bytes().filter(|it| *it == b'\n').count() + 1);
    entries.push(Entry::default());
    for (whole, line) in without_bom(text).lines().zip(1..) {
        let (whole, mut rest) = (whole.trim_ascii_end(), whole.trim_ascii());
        is_simple &=
            !(has_odd_blanks && (whole.contains(LINE_ENDS) || whole.contains(['\t', '\u{feff}'])));
        let on_earlier_lines = entries.len();
        while !rest.is_empty() && !rest.starts_with('#') && whole != "---" {
            let (column, is_item) = (
                whole.len() - rest.len(),
                rest == "-" || rest.starts_with("- "),
            );
            let (word, is_quoted, after) = first_word(if is_item { &rest[..1] } else { rest });
            let key = after.strip_prefix(':');
            let spelled = if is_quoted { Word::Quoted } else { Word::Plain };
            let last = entries.len() - 1;
            let is_value = last >= on_earlier_lines && !matches!(entries[last].key, Word::None);
            is_simple &= is_quoted
                || !word.starts_with(['[', '{', '|', '>', '&', '*', '!', '?', '\'', '"'])
                    && word != "<<"
                || word == "[]"
                || word == "{}";
            if is_value || !is_item && key.is_none() {
                // A scalar on a line of its own may continue an earlier scalar, which only the parser can tell.
                is_simple &= last >= on_earlier_lines && key.is_none();
                if last < on_earlier_lines {
                    let Some((_, parent)) = open.iter().rfind(|(at, _)| *at < column) else {
                        break;
                    };
                    entries.push(Entry {
                        parent: *parent as u32,
                        line,
                        ..Entry::default()
                    });
                }
                if let Some(entry) = entries
                    .last_mut()
                    .filter(|_| is_quoted || word != "[]" && word != "{}")
                {
                    entry.scalar = spelled(range(word));
                }
                break;
            }
            // The dashes of a list may stand in the column of its key.
            let holds = |(at, entry): &(usize, usize)| {
                *at < column
                    || *at == column && is_item && !matches!(entries[*entry].key, Word::None)
            };
            open.truncate(open.iter().rposition(holds).map_or(0, |index| index + 1));
            let parent = open.last().map_or(0, |(_, entry)| *entry);
            is_simple &= matches!(entries[parent].scalar, Word::None);
            if open.len() < limits::NESTING {
                open.push((column, entries.len()));
            }
            rest = key.unwrap_or_else(|| &rest[1..]).trim_ascii_start();
            let key = key.map_or(Word::None, |_| spelled(range(word)));
            entries.push(Entry {
                parent: parent as u32,
                line,
                key,
                scalar: Word::None,
            });
        }
    }
    entries.shrink_to_fit();
    (entries, is_simple)
}

/// The key or scalar at the start of `text`, whether it is in quotes that escape nothing, and what follows it.
fn first_word(text: &str) -> (&str, bool, &str) {
    if let Some(quote) = text.chars().next().filter(|c| matches!(c, '"' | '\''))
        && let Some((inside, after)) = text[1..].split_once(quote)
        && !after.starts_with(quote)
        && !(quote == '"' && inside.contains('\\'))
    {
        return (inside, true, after.trim_ascii_start());
    }
    let bytes = text.as_bytes();
    let ends_word = |at: &usize| match bytes[*at] {
        b':' => bytes.get(at + 1).is_none_or(u8::is_ascii_whitespace),
        b' ' => bytes.get(at + 1) == Some(&b'#'),
        _ => false,
    };
    let (word, after) = text.split_at((0..bytes.len()).find(ends_word).unwrap_or(bytes.len()));
    (word.trim_ascii_end(), false, after)
}
