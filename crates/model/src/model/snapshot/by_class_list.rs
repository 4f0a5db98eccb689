//! Goes through a fleet one class list at a time, so that only a few merges of class lists are in memory at once.

use std::hash::BuildHasher;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use engine::bulk::{Sort, map_on_all_cores};
use rustc_hash::FxBuildHasher;

use super::Snapshot;
use crate::model::{Cancelled, Progress};
use engine::pillar::{Depth, RenderRequest, Rendered, Subject};
use engine::source::Name;

impl Snapshot {
    /// Renders each of `nodes` on all cores, and returns what `work` makes of them, in the same order. Once the last
    /// node of a class list is done, its merge is freed in the `spent` models: usually this one, and any that `work`
    /// renders too.
    pub fn render_each<R: Send>(
        &self,
        nodes: &[Name],
        depth: Depth,
        spent: &[&Self],
        progress: &Progress,
        work: impl Fn(Rendered) -> R + Sync,
    ) -> Result<Vec<R>, Cancelled> {
        /// The nodes of a longer list are shared out among the cores.
        const MOST_IN_A_RUN: usize = 96;
        // Jobs share one pool. Batches let a short job in between those of a long one.
        let runs_in_a_batch = 16 * rayon::current_num_threads();

        let keyed = self.with_class_lists(nodes, progress)?;
        let lists = keyed.chunk_by(|a, b| a.0 == b.0);
        let lists = Vec::from_iter(lists.map(|list| (list, AtomicUsize::new(list.len()))));
        let runs = lists.iter().flat_map(|(list, left)| {
            list.chunks(MOST_IN_A_RUN)
                .map(move |run| (run, list.len(), left))
        });
        let of_run = |&(run, list_length, left): &(&[(u64, usize)], usize, &AtomicUsize)| {
            let request = |node: Name| RenderRequest {
                siblings: list_length - 1,
                ..RenderRequest::new(Subject::Node(node), depth)
            };
            let results = run.iter().map(|&(_, at)| {
                progress.check()?;
                Ok((at, work(self.answer(request(nodes[at])))))
            });
            let results: Result<Vec<_>, Cancelled> = results.collect();
            if left.fetch_sub(run.len(), Relaxed) == run.len() {
                for model in spent {
                    model.forget_classes_of(nodes[run[0].1]);
                }
            }
            progress.advance(run.len());
            results
        };

        progress.set_position(0, nodes.len());
        let mut results = Vec::with_capacity(nodes.len());
        for batch in Vec::from_iter(runs).chunks(runs_in_a_batch) {
            for of_one in map_on_all_cores(batch, of_run) {
                results.extend(of_one?);
            }
        }
        results.sort_on(|(at, _)| *at);
        Ok(results.into_iter().map(|(_, result)| result).collect())
    }

    /// Reorders `nodes` so that those with the same class list are together, which keeps their shared merge in the
    /// processor's cache while they are rendered.
    pub fn in_render_order(
        &self,
        nodes: &[Name],
        progress: &Progress,
    ) -> Result<Vec<Name>, Cancelled> {
        let keyed = self.with_class_lists(nodes, progress)?;
        Ok(keyed.into_iter().map(|(_, at)| nodes[at]).collect())
    }

    /// For each of `nodes`, a hash of the classes that its file lists, and its position. Sorted.
    fn with_class_lists(
        &self,
        nodes: &[Name],
        progress: &Progress,
    ) -> Result<Vec<(u64, usize)>, Cancelled> {
        let class_list = |name: &Name| {
            let file = self.file_of(Subject::Node(*name));
            let mut classes = file.map_or_else(Vec::new, |file| file.includes(&self.config));
            // The engine shares a merge between nodes that differ only in missing classes.
            classes.retain(|class| self.file_of(Subject::Class(*class)).is_some());
            FxBuildHasher.hash_one(classes)
        };
        let mut keyed = Vec::from_iter(progress.map(nodes, class_list)?.into_iter().zip(0..));
        keyed.sort_unstable();
        Ok(keyed)
    }

    fn forget_classes_of(&self, node: Name) {
        let file = self.file_of(Subject::Node(node));
        let entity = file.and_then(|file| file.entity(&self.config));
        if let Some((engine, entity)) = self.engine.as_ref().zip(entity) {
            engine.forget_classes_of(self, entity);
        }
    }
}
