//! The keys of mappings, and ordered sets of them.

use std::hash::BuildHasher;
use std::ops::Deref;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use super::{Data, python};
use crate::source::Name;

/// A mapping key. `80` and `"80"` are different keys until reclass turns both into text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Key {
    /// The key as Python's `str` spells it, such as `80`, `True` or `None`.
    pub name: Name,
    /// Whether the key is a string. False for a number, a boolean, null or a date.
    pub is_text: bool,
    style: Style,
}

/// Whether `true` and `false` are spelled with a capital, as in Python 2's JSON. It tells no keys apart.
#[derive(Clone, Copy, Debug, Default, Eq)]
struct Style {
    has_capital: bool,
}

impl PartialEq for Style {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl std::hash::Hash for Style {
    fn hash<H: std::hash::Hasher>(&self, _: &mut H) {}
}

impl Ord for Style {
    fn cmp(&self, _: &Self) -> std::cmp::Ordering {
        std::cmp::Ordering::Equal
    }
}

impl PartialOrd for Style {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl Key {
    pub fn new(name: Name, is_text: bool) -> Self {
        let style = Style::default();
        Self {
            name,
            is_text,
            style,
        }
    }

    /// The key that is the string `name`.
    pub fn text(name: Name) -> Self {
        Self::new(name, true)
    }

    pub(crate) fn of(data: &Data) -> Self {
        Self::new(Name::new(&python::str(data)), matches!(data, Data::Text(_)))
    }

    /// The same key, spelled `True` or `False` if it is one of those.
    pub(crate) fn with_capital(self) -> Self {
        let style = Style { has_capital: true };
        Self { style, ..self }
    }

    /// The key as JSON and YAML spell it: `true`, `false` and `null` where `name` has Python's `True`, `False` and
    /// `None`. A boolean key of a model under Python 2 keeps its capital.
    pub fn spelling(self) -> &'static str {
        match (self.is_text, self.name.as_str()) {
            (false, name @ ("True" | "False")) if self.style.has_capital => name,
            (false, "True") => "true",
            (false, "False") => "false",
            (false, "None") => "null",
            (_, text) => text,
        }
    }
}

impl From<&str> for Key {
    fn from(text: &str) -> Self {
        Self::text(Name::new(text))
    }
}

/// The keys of one mapping, in the order in which they were added.
#[derive(Clone, Debug, Default)]
pub struct KeySet {
    keys: Vec<Key>,
    /// The position of each key. It is empty for a few keys, as most mappings have, since comparing those beats hashing.
    positions: HashTable<u32>,
}

impl KeySet {
    const FEW: usize = 12;

    #[inline]
    pub(super) fn position(&self, key: Key) -> Option<usize> {
        if self.keys.len() <= Self::FEW {
            return self.keys.iter().position(|known| *known == key);
        }
        let is_there = |position: &u32| self.keys[*position as usize] == key;
        let found = self.positions.find(hash_of(key), is_there);
        found.map(|position| *position as usize)
    }

    /// Adds `key`, which the set does not have yet.
    pub(super) fn push(&mut self, key: Key) {
        let Self { keys, positions } = self;
        push_sparingly(keys, key);
        if keys.len() > Self::FEW {
            let hash_at = |position: &u32| hash_of(keys[*position as usize]);
            for position in positions.len() as u32..keys.len() as u32 {
                positions.insert_unique(hash_at(&position), position, hash_at);
            }
        }
    }

    pub(super) fn reserve(&mut self, more: usize) {
        self.keys.reserve_exact(more);
    }

    pub(super) fn clear(&mut self) {
        self.keys.clear();
        self.positions = HashTable::new();
    }
}

fn hash_of(key: Key) -> u64 {
    FxBuildHasher.hash_one(key.name)
}

/// Adds `item`, and grows a full list by a quarter. A merge copies a mapping to add a key or two, and lists that doubled
/// would leave half of its memory empty.
pub(super) fn push_sparingly<T>(items: &mut Vec<T>, item: T) {
    if items.len() == items.capacity() {
        items.reserve_exact(items.len() / 4 + 2);
    }
    items.push(item);
}

impl Deref for KeySet {
    type Target = [Key];

    #[inline]
    fn deref(&self) -> &[Key] {
        &self.keys
    }
}
