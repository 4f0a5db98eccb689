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
    pub(crate) fn get(&self, key: K, compute: impl FnOnce() -> V) -> V {
        let (entry, _) = self.entry(key);
        entry.get_or_init(compute).clone()
    }

    /// As `get`, but the first caller's result is not kept, as there may never be a second.
    pub(crate) fn get_and_keep_if_repeated(&self, key: K, compute: impl FnOnce() -> V) -> V {
        match self.entry(key) {
            (entry, true) => entry.get_or_init(compute).clone(),
            (_, false) => compute(),
        }
    }

    /// The entry of `key`, and whether it was there already.
    fn entry(&self, key: K) -> (Arc<OnceLock<V>>, bool) {
        /// Bounds memory on a fleet in which every node has an entry of its own.
        const CAPACITY: usize = 400;
        let mut entries = self.entries();
        if let Some(known) = entries.get(&key) {
            return (known.clone(), true);
        }
        if entries.len() >= CAPACITY {
            entries.clear();
        }
        (entries.entry(key).or_default().clone(), false)
    }

    /// The entry of `key`, if it is finished.
    pub(crate) fn peek(&self, key: &K) -> Option<V> {
        self.entries().get(key)?.get().cloned()
    }

    pub(crate) fn remove_where(&self, is_meant: impl Fn(&K) -> bool) {
        // They are freed after the lock is given up, as that takes a while.
        let _removed = Vec::from_iter(self.entries().extract_if(|key, _| is_meant(key)));
    }

    /// A new cache with the finished entries that pass `keep`. It knows which other keys have been asked for.
    pub(crate) fn retaining(&self, keep: impl Fn(&V) -> bool) -> Self {
        let mut entries = self.entries().clone();
        for entry in entries.values_mut() {
            if !entry.get().is_some_and(&keep) {
                *entry = Arc::default();
            }
        }
        Self(Mutex::new(entries))
    }

    pub(crate) fn clear(&self) {
        self.entries().clear();
    }

    fn entries(&self) -> MutexGuard<'_, Entries<K, V>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::Cache;

    #[test]
    fn a_result_is_kept_from_the_second_request_on() {
        let cache = Cache::default();
        let results = [1, 2, 3].map(|result| cache.get_and_keep_if_repeated("key", || result));
        assert_eq!(results, [1, 2, 2]);
    }

    #[test]
    fn a_copy_never_gets_a_result_that_was_unfinished() {
        let (cache, mut copy) = (Cache::default(), None);
        cache.get("key", || {
            copy = Some(cache.retaining(|_| true));
            "old"
        });
        assert_eq!(copy.unwrap().get("key", || "new"), "new");
    }

    #[test]
    fn a_full_cache_still_takes_what_is_in_use() {
        let cache = Cache::default();
        for key in 0..1000 {
            assert_eq!([1, 2].map(|result| cache.get(key, || result)), [1, 1]);
        }
        assert!(cache.entries().len() <= 400);
    }
}
