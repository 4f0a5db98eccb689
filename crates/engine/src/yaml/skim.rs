//! The keys and scalars of a file as one flat list, for a look at thousands of files.
//!
//! A file of simple lines is only split. Any other goes to the parser, and one that does not load still gives the lines
//! that can be read.

use std::ops::Range;
use std::sync::Arc;

use super::lines::{Entry, Word, split_lines};
use super::load::load_with_parser;
use super::scalar::{self, Type};
use super::{Data, Value, WrittenScalar, written_scalars};
use crate::source::{Code, Name, Span, without_bom};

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

impl Skimmed {
    /// Skims the YAML `text` of `file`. Simple lines are split directly, and any other text goes to the parser. A text
    /// that does not load still gives the lines that can be read.
    pub fn of_text(file: Name, text: Arc<str>, is_yaml_1_2: bool) -> Self {
        let (entries, is_simple) = split_lines(&text);
        let loaded = (!is_simple).then(|| load_with_parser(file, &text, is_yaml_1_2));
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
            Word::None | Word::Empty(_) => None,
            Word::Plain(at) | Word::Quoted(at) => self.text.get(at.start as usize..at.end as usize),
            Word::Loaded(at) => self.loaded[*at as usize].as_text(),
        }
    }

    /// The scalar of `entry` as the parser would give it, with its place. Null for a list or a mapping.
    pub(crate) fn scalar(&self, entry: usize) -> Value {
        let text = self.text(entry).unwrap_or_default().into();
        let (at, quotes, typed) = match &self.entries[entry].scalar {
            Word::None | Word::Empty(_) => return Value::NULL,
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
