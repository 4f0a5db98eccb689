//! A table with several items for each key.

use rustc_hash::FxHashMap;

use super::references::KeyId;

/// A multimap from keys to items. All items lie in one list, because a model has so many keys that a list for each
/// would cost as much as all other work.
pub(super) struct ByKey<T> {
    /// The index of each key's newest item.
    newest: FxHashMap<KeyId, u32>,
    /// Every item, with the index of the previous item that has the same key. The first of a key has its own index.
    items: Vec<(T, u32)>,
}

impl<T> Default for ByKey<T> {
    fn default() -> Self {
        Self {
            newest: FxHashMap::default(),
            items: Vec::new(),
        }
    }
}

impl<T: Clone> ByKey<T> {
    /// Adds `item` under `key`, and returns whether it is the first item of that key.
    pub(crate) fn add(&mut self, key: KeyId, item: T) -> bool {
        let own = self.items.len() as u32;
        let earlier = self.newest.insert(key, own);
        self.items.push((item, earlier.unwrap_or(own)));
        earlier.is_none()
    }

    /// Makes room for `more` items at once, and a few besides. A list that doubled for one edited file would waste much.
    pub(crate) fn reserve(&mut self, more: usize) {
        if self.items.capacity() < self.items.len() + more {
            self.items
                .reserve_exact(more + (self.items.len() + more) / 8);
        }
    }

    pub(crate) fn has(&self, key: KeyId) -> bool {
        self.newest.contains_key(&key)
    }

    /// The items of `key`, oldest first. They are copies, so that the caller may add to the table while it goes through
    /// them.
    pub(crate) fn at(&self, key: KeyId) -> Vec<T> {
        let earlier = |index: &u32| Some(self.items[*index as usize].1).filter(|it| it != index);
        let chain = std::iter::successors(self.newest.get(&key).copied(), earlier);
        let mut items = Vec::from_iter(chain.map(|index| self.items[index as usize].0.clone()));
        items.reverse();
        items
    }
}
