//! Results that the threads rendering a fleet share.

use std::hash::Hash;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use rustc_hash::FxHashMap;

type Entries<K, V> = FxHashMap<K, Arc<OnceLock<V>>>;

/// One thread computes an entry while the others wait for it.
pub(crate) struct Cache<K, V>(Mutex<Entries<K, V>>);

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Hash + Eq + Clone, V: Clone> Cache<K, V> {
    /// Bounds memory on a fleet in which every node has an entry of its own.
    const CAPACITY: usize = 400;

    pub(crate) fn get(&self, key: K, compute: impl FnOnce() -> V) -> V {
        let entry = {
            let mut entries = self.entries();
            if entries.len() < Self::CAPACITY {
                entries.entry(key).or_default().clone()
            } else {
                entries.get(&key).cloned().unwrap_or_default()
            }
        };
        entry.get_or_init(compute).clone()
    }

    /// The entry of `key`, if it is finished.
    pub(crate) fn peek(&self, key: &K) -> Option<V> {
        self.entries().get(key)?.get().cloned()
    }

    pub(crate) fn remove_where(&self, is_meant: impl Fn(&K) -> bool) {
        // They are freed after the lock is given up, as that takes a while.
        let _removed = Vec::from_iter(self.entries().extract_if(|key, _| is_meant(key)));
    }

    /// A new cache with the finished entries that pass `keep`.
    pub(crate) fn retaining(&self, keep: impl Fn(&V) -> bool) -> Self {
        let mut entries = self.entries().clone();
        entries.retain(|_, entry| entry.get().is_some_and(&keep));
        Self(Mutex::new(entries))
    }

    pub(crate) fn clear(&self) {
        self.entries().clear();
    }

    fn entries(&self) -> MutexGuard<'_, Entries<K, V>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
