//! Lets the many nodes that are alike resolve only what differs between them.
//!
//! Nodes are alike if they share a lineage, and their own files differ only in plain scalars. One of them is
//! rendered in full. All that cannot depend on a node's own file is then put into the lineage as finished values,
//! and the usual resolver works on that for the others. For a node's health, all that no answer reads is left out too.
//!
//! reclass's results depend on order in corners, and a finished value can hide one. So a shortcut is kept only if
//! it gives that first node exactly its full result. Nodes that are alike take the same way through the resolver,
//! so it then holds for them all.

#[cfg(test)]
mod corner_tests;
mod likeness;
mod reach;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use self::reach::Reach;
use super::cache::Cache;
use super::engine::Resolved;
use super::lineage::Lineage;
use super::term::Term;
use super::{Engine, Entity, Library};
use crate::pillar::{Depth, RenderRequest, Rendered};

/// Making a shortcut costs about three renders. So the first few nodes go without, unless many are known to follow.
const NODES_WITHOUT: usize = 4;

/// The shortcuts of one lineage.
#[derive(Default)]
pub(crate) struct Shortcuts {
    nodes: AtomicUsize,
    /// By likeness and depth, how many nodes have asked.
    asked: Cache<(u64, bool), Arc<AtomicUsize>>,
    /// By likeness and depth, the parameters that stand in for the lineage's.
    made: Cache<(u64, bool), Option<Term>>,
}

impl Engine {
    /// Parameters that can stand in for those of `lineage`, under the node's own file and the automatic `base`.
    pub(super) fn shortcut(
        &self,
        library: &dyn Library,
        [base, own]: [&Entity; 2],
        lineage: &Lineage,
        request: RenderRequest,
    ) -> Option<Term> {
        let shortcuts = &lineage.shortcuts;
        let is_plain = !self.settings.follows_hash_order
            && request.depth <= Depth::Values
            && !lineage.merged.has_query
            && !own.has_query
            && lineage.filled_names.is_empty();
        let has_many_siblings = request.siblings >= 2 * NODES_WITHOUT;
        let is_first = shortcuts.nodes.fetch_add(1, Relaxed) == 0;
        if !is_plain || is_first && !has_many_siblings {
            return None;
        }
        let key = (
            likeness::of([&base.parameters, &own.parameters, &own.exports]),
            request.depth == Depth::Health,
        );
        if let Some(made) = shortcuts.made.peek(&key) {
            return made;
        }
        // Siblings need not be alike, so only the first is taken on trust. Any other waits for a second of its kind.
        let asked = shortcuts.asked.get(key, Arc::default).fetch_add(1, Relaxed) + 1;
        let is_worth_it = match has_many_siblings {
            true => is_first || asked > 1,
            false => asked >= NODES_WITHOUT,
        };
        if !is_worth_it {
            return None;
        }
        shortcuts.made.get(key, || {
            self.make_shortcut(library, [base, own], lineage, request)
        })
    }

    fn make_shortcut(
        &self,
        library: &dyn Library,
        [base, own]: [&Entity; 2],
        lineage: &Lineage,
        request: RenderRequest,
    ) -> Option<Term> {
        let resolve = |depth, start: Option<&Term>| {
            self.resolve(library, own, RenderRequest { depth, ..request }, &|_, _| {
                start.cloned()
            })
        };
        let Resolved {
            node: full,
            is_plain: true,
        } = resolve(Depth::Values, None)?
        else {
            return None;
        };
        let mut reach = Reach::new(
            &self.settings,
            &lineage.merged,
            [base, own],
            &full.parameters,
        )?;
        let gives = |start: &Term, depth, wanted: &Rendered| {
            resolve(depth, Some(start)).is_some_and(|it| is_identical(&it.node, wanted))
        };
        let finished = Some(reach.finished()).filter(|start| gives(start, Depth::Values, &full))?;
        if request.depth == Depth::Values {
            return Some(finished);
        }
        let health = resolve(Depth::Health, Some(&finished))?.node;
        let pruned = reach.pruned(&finished, library.conventions());
        Some(if gives(&pruned, Depth::Health, &health) {
            pruned
        } else {
            finished
        })
    }
}

fn is_identical(ours: &Rendered, theirs: &Rendered) -> bool {
    ours.parameters.is_identical(&theirs.parameters)
        && ours.exports.is_identical(&theirs.exports)
        && ours.diagnostics == theirs.diagnostics
}
