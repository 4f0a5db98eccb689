//! Lets the many nodes that are alike resolve only what differs between them.
//!
//! Nodes are alike if they share a lineage, and their own files differ only in plain scalars. One of them is
//! rendered in full. All that cannot depend on a node's own file is then put into the lineage as finished values,
//! and the usual resolver works on that for the others. For a node's health, all that no answer reads is left out too,
//! and for its digest all that is finished.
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
use crate::yaml::Value;

/// Making a shortcut costs about three renders. So the first few nodes go without, unless many are known to follow.
const NODES_WITHOUT: usize = 4;

/// The shortcuts of one lineage.
#[derive(Default)]
pub(crate) struct Shortcuts {
    nodes: AtomicUsize,
    /// By likeness and depth, how many nodes have asked.
    asked: Cache<(u64, Depth), Arc<AtomicUsize>>,
    made: Cache<(u64, Depth), Option<Shortcut>>,
}

#[derive(Clone)]
pub(crate) struct Shortcut {
    /// What stands in for the lineage's parameters.
    pub(crate) parameters: Term,
    /// The first node's pillar, if a node's result lacks what it has in common with that.
    pub(crate) rest: Option<Value>,
}

impl From<Term> for Shortcut {
    fn from(parameters: Term) -> Self {
        Self {
            parameters,
            rest: None,
        }
    }
}

impl Engine {
    /// Parameters that can stand in for those of `lineage`, under the node's own file and the automatic `base`.
    pub(super) fn shortcut(
        &self,
        library: &dyn Library,
        [base, own]: [&Entity; 2],
        lineage: &Lineage,
        request: RenderRequest,
    ) -> Option<Shortcut> {
        let shortcuts = &lineage.shortcuts;
        let is_plain = !self.settings.follows_hash_order
            && request.depth <= Depth::Values
            && !lineage.merged.has_query
            && !own.has_query
            && lineage.filled_names.is_empty();
        // Only a second node shows that the lineage is shared: class mappings and some settings give each node its own.
        let earlier_nodes = shortcuts.nodes.fetch_add(1, Relaxed);
        if !is_plain || earlier_nodes == 0 {
            return None;
        }
        let key = (
            likeness::of([&base.parameters, &own.parameters, &own.exports]),
            request.depth,
        );
        if let Some(made) = shortcuts.made.peek(&key) {
            return made;
        }
        // Siblings need not be alike, so only one is taken on trust. Any other waits for a second of its kind.
        let asked = shortcuts.asked.get(key, Arc::default).fetch_add(1, Relaxed) + 1;
        let is_worth_it = match request.siblings >= 2 * NODES_WITHOUT {
            true => earlier_nodes == 1 || asked > 1,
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
    ) -> Option<Shortcut> {
        let resolve = |depth, start: Option<&Shortcut>| {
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
        let (finished, conventions) = (reach.finished(), library.conventions());
        if request.depth == Depth::Digest {
            let shortcut = Shortcut {
                parameters: reach.pruned(&finished, conventions, Depth::Digest),
                rest: Some(full.parameters.clone()),
            };
            let short = resolve(Depth::Digest, Some(&shortcut))?.node;
            return agrees_with(&short, &full).then_some(shortcut);
        }
        let gives = |start: &Shortcut, depth, wanted: &Rendered| {
            resolve(depth, Some(start)).is_some_and(|it| is_identical(&it.node, wanted))
        };
        let finished = Some(finished.into()).filter(|start| gives(start, Depth::Values, &full))?;
        if request.depth == Depth::Values {
            return Some(finished);
        }
        let health = resolve(Depth::Health, Some(&finished))?.node;
        let pruned = reach
            .pruned(&finished.parameters, conventions, Depth::Health)
            .into();
        Some(if gives(&pruned, Depth::Health, &health) {
            pruned
        } else {
            finished
        })
    }
}

/// Whether `short` is identical to `full`, but for the keys that it leaves out.
fn agrees_with(short: &Rendered, full: &Rendered) -> bool {
    fn is_part(part: &Value, whole: &Value) -> bool {
        let Some((ours, theirs)) = part.as_map().zip(whole.as_map()) else {
            return part.is_identical(whole);
        };
        part.span == whole.span
            && ours
                .beside(theirs)
                .all(|(_, ours, theirs)| theirs.is_some_and(|it| is_part(ours, it)))
    }
    is_part(&short.parameters, &full.parameters)
        && short.exports.is_identical(&full.exports)
        && short.diagnostics == full.diagnostics
}

fn is_identical(ours: &Rendered, theirs: &Rendered) -> bool {
    ours.parameters.is_identical(&theirs.parameters)
        && ours.exports.is_identical(&theirs.exports)
        && ours.diagnostics == theirs.diagnostics
}
