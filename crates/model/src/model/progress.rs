//! How far a long job has come, and the means to stop it.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use engine::bulk::map_on_all_cores;

/// Shared between a long job and its caller: counts how far the job has come, and lets the caller cancel it.
#[derive(Debug, Default)]
pub struct Progress {
    done: AtomicUsize,
    total: AtomicUsize,
    cancelled: AtomicBool,
}

/// The error with which a job stops after `Progress::cancel`.
#[derive(Debug)]
pub struct Cancelled;

impl std::fmt::Display for Cancelled {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("cancelled")
    }
}

impl std::error::Error for Cancelled {}

impl Progress {
    /// Asks the job to stop. It does so at its next call of `check`, or at the next item of `map`.
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// Fails if the job has been cancelled.
    pub fn check(&self) -> Result<(), Cancelled> {
        if self.cancelled.load(Relaxed) {
            Err(Cancelled)
        } else {
            Ok(())
        }
    }

    /// How many items of the latest call of `map` are done, and how many there are in all.
    pub fn position(&self) -> (usize, usize) {
        (self.done.load(Relaxed), self.total.load(Relaxed))
    }

    /// Says how far a job has come that does not go through `map`.
    pub fn set_position(&self, done: usize, total: usize) {
        self.done.store(done, Relaxed);
        self.total.store(total, Relaxed);
    }

    /// Counts `more` items as done.
    pub(crate) fn advance(&self, more: usize) {
        self.done.fetch_add(more, Relaxed);
    }

    /// Runs `work` for each item on all cores, and returns the results in the order of `items`. Counts the progress
    /// anew from 0, and fails if the job is cancelled.
    pub fn map<T: Sync, R: Send>(
        &self,
        items: &[T],
        work: impl Fn(&T) -> R + Sync,
    ) -> Result<Vec<R>, Cancelled> {
        // Jobs share one pool. Batches let a short job in between those of a long one.
        let batch = 192 * rayon::current_num_threads();
        self.set_position(0, items.len());
        let mut results = Vec::with_capacity(items.len());
        for items in items.chunks(batch) {
            for result in map_on_all_cores(items, |item| self.check().map(|()| work(item))) {
                results.push(result?);
            }
            self.advance(items.len());
        }
        Ok(results)
    }
}
