//! Ordered mappings whose keys can be shared between copies.

use std::cell::RefCell;
use std::hash::BuildHasher;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rustc_hash::FxBuildHasher;

use super::Value;
use super::key::{Key, KeySet, push_sparingly};

pub(crate) type Keys = Arc<KeySet>;

/// A mapping that keeps its keys in the order of insertion. Copies share the keys, so that rendering a mapping for
/// another node copies only the values.
#[derive(Clone, Debug)]
pub struct Mapping<V> {
    keys: Keys,
    values: Vec<V>,
    digest: KnownDigest,
}

/// Zero until it is worked out. A copy is about to change, so it starts empty.
#[derive(Debug, Default)]
struct KnownDigest(AtomicU64);

impl Clone for KnownDigest {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl<V> Default for Mapping<V> {
    fn default() -> Self {
        thread_local!(static NO_KEYS: Keys = Keys::default());
        Self::from_parts(NO_KEYS.with(Keys::clone), Vec::new())
    }
}

impl<V> Mapping<V> {
    pub(crate) fn from_parts(keys: Keys, values: Vec<V>) -> Self {
        debug_assert_eq!(keys.len(), values.len());
        Self {
            keys,
            values,
            digest: KnownDigest::default(),
        }
    }

    /// Remembers the digest, as a whole fleet shares most mappings.
    pub(super) fn digest_with(&self, work_out: impl FnOnce() -> u64) -> u64 {
        let mut digest = self.digest.0.load(Relaxed);
        if digest == 0 {
            digest = work_out();
            self.digest.0.store(digest, Relaxed);
        }
        digest
    }

    /// Whether the mapping has exactly these keys, in this order.
    pub fn has_keys(&self, keys: &Keys) -> bool {
        Arc::ptr_eq(&self.keys, keys) || self.keys[..] == keys[..]
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub fn keys(&self) -> &Keys {
        &self.keys
    }

    pub fn values(&self) -> &[V] {
        &self.values
    }

    #[inline]
    pub(crate) fn position(&self, key: Key) -> Option<usize> {
        self.keys.position(key)
    }

    #[inline]
    pub fn get(&self, key: Key) -> Option<&V> {
        self.position(key).map(|index| &self.values[index])
    }

    pub(crate) fn get_mut(&mut self, key: Key) -> Option<&mut V> {
        self.digest = KnownDigest::default();
        self.position(key).map(|index| &mut self.values[index])
    }

    /// Like a Python dict, an existing key keeps its position. Returns the value that was there.
    pub(crate) fn insert(&mut self, key: Key, value: V) -> Option<V> {
        if let Some(slot) = self.get_mut(key) {
            return Some(std::mem::replace(slot, value));
        }
        Arc::make_mut(&mut self.keys).push(key);
        push_sparingly(&mut self.values, value);
        None
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (Key, &V)> + ExactSizeIterator {
        self.keys.iter().copied().zip(&self.values)
    }

    /// Each entry of this mapping as its key, its value, and the value that `other` has for that key, if any.
    pub fn beside<'a>(
        &'a self,
        other: &'a Self,
    ) -> impl Iterator<Item = (Key, &'a V, Option<&'a V>)> {
        // Mappings that are compared mostly have their keys in one order, so the next one is tried first.
        let mut next = 0;
        self.iter().map(move |(key, value)| {
            let found = if other.keys.get(next) == Some(&key) {
                Some(next)
            } else {
                other.position(key)
            };
            next = found.map_or(next, |index| index + 1);
            (key, value, found.map(|index| &other.values[index]))
        })
    }

    /// The entries, sorted by key.
    pub fn sorted(&self) -> Vec<(Key, &V)> {
        let mut entries: Vec<_> = self.iter().collect();
        entries.sort_unstable_by_key(|(key, _)| *key);
        entries
    }

    pub(crate) fn map<W>(&self, change: impl FnMut(&V) -> W) -> Mapping<W> {
        Mapping::from_parts(self.keys.clone(), self.values.iter().map(change).collect())
    }
}

impl<V> FromIterator<(Key, V)> for Mapping<V> {
    fn from_iter<I: IntoIterator<Item = (Key, V)>>(entries: I) -> Self {
        let (entries, mut keys) = (entries.into_iter(), KeySet::default());
        keys.reserve(entries.size_hint().0);
        let mut mapping = Self {
            keys: Arc::new(keys),
            values: Vec::with_capacity(entries.size_hint().0),
            digest: KnownDigest::default(),
        };
        for (key, value) in entries {
            mapping.insert(key, value);
        }
        mapping
    }
}

/// The entries of a mapping that is being read. One of these serves many mappings in turn, so that each of those is
/// allocated only once, at its final size.
#[derive(Default)]
pub(super) struct Entries {
    keys: KeySet,
    values: Vec<Value>,
}

impl Entries {
    /// As `Mapping::insert`, but it returns the new value too if there was one before.
    pub(super) fn insert(&mut self, key: Key, value: Value) -> Option<(Value, &Value)> {
        let Some(position) = self.keys.position(key) else {
            self.keys.push(key);
            self.values.push(value);
            return None;
        };
        Some((
            std::mem::replace(&mut self.values[position], value),
            &self.values[position],
        ))
    }

    /// Moves the entries into a mapping. That takes the key set of an earlier mapping with the same keys, as the files
    /// of a fleet's nodes mostly have.
    pub(super) fn take(&mut self) -> Mapping<Value> {
        const PLACES: usize = 2048;
        thread_local!(static RECENT: RefCell<Vec<Option<Keys>>> = RefCell::new(vec![None; PLACES]));
        let place = FxBuildHasher.hash_one(&self.keys[..]) as usize % PLACES;
        let keys = RECENT.with_borrow_mut(|recent| match &recent[place] {
            Some(known) if known[..] == self.keys[..] => known.clone(),
            _ => recent[place].insert(Arc::new(self.keys.clone())).clone(),
        });
        self.keys.clear();
        let mut values = Vec::with_capacity(keys.len());
        values.append(&mut self.values);
        Mapping::from_parts(keys, values)
    }
}
