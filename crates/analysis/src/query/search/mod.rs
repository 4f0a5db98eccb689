//! Finds text in keys and values, and compares keys across the fleet.

mod lines;
mod needle;
mod node_set;
mod sweep;
pub mod table;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};

pub use needle::Needle;
pub(crate) use needle::addresses_in;
pub use node_set::NodeSet;

use self::needle::Exactness;
use self::node_set::Order;
use self::sweep::{Run, Sweep};
use engine::bulk::Sort;
use engine::pillar::{Depth, Subject};
use engine::source::{Code, Diagnostic, Gap, HiddenByFailure, Name, Span, typos};
use engine::yaml::{KeyPath, Value};
use model::{Cancelled, Progress, Snapshot};

/// One result of a search: a key, one value of it, and the nodes that have that value.
#[derive(Clone)]
pub struct Hit {
    pub path: Arc<KeyPath>,
    /// The value, or `None` in the hit that lists the nodes which lack the key. When a search for text matches the key
    /// of a list or mapping that is not empty, this is only a text that names its kind.
    pub value: Option<Value>,
    pub nodes: NodeSet,
    /// Whether the nodes get the value from different places. The span of `value` is then only one of them.
    pub several_places: bool,
    /// A line that gives the value. With `HitGrouping::ByLine`, the first hits are followed through references and
    /// generated files to the line that spells out the text that was found.
    pub line: Option<Span>,
}

/// When nodes that have the same value at the same key are listed as one hit.
#[derive(Clone, Copy, PartialEq)]
pub enum HitGrouping {
    /// The nodes share a hit wherever their values are written.
    ByValue,
    /// The nodes share a hit only if they have the value from the same line.
    ByLine,
}

/// What a search has found.
pub(crate) struct Found {
    pub(crate) hits: Vec<Hit>,
    /// The nodes whose pillars could be searched only in part.
    pub(crate) failing: Vec<Name>,
    has_nodes: bool,
}

impl Found {
    pub(crate) fn is_empty(&self) -> bool {
        self.hits.iter().all(|hit| hit.value.is_none())
    }

    /// The failing nodes on which nothing was found. Sorted.
    pub(crate) fn unknown(&self) -> Vec<Name> {
        let found = self.hits.iter().filter(|_| !self.failing.is_empty());
        let found = FxHashSet::from_iter(found.flat_map(|hit| hit.nodes.iter()).map(Subject::name));
        let mut unknown = self.failing.clone();
        unknown.retain(|node| !found.contains(node));
        unknown.sort_unstable();
        unknown
    }

    pub(crate) fn gap(&self) -> Option<Diagnostic> {
        let gap = Gap::of_failing(self.failing.iter().copied(), HiddenByFailure::Values);
        let gap = gap.or((!self.has_nodes).then_some(Gap::NoNodes))?;
        Some(gap.diagnostic())
    }
}

/// Searches the pillars of `nodes` for `needle`. Matches of a whole value come first, then those of whole words, and
/// then the rest, each group sorted by key.
pub(crate) fn find(
    model: &Snapshot,
    nodes: &[Subject],
    needle: &Needle,
    sharing: HitGrouping,
    progress: &Progress,
) -> Result<Found, Cancelled> {
    let mut found = gather(model, nodes, sharing, progress, |start, pillars| {
        let mut sweep = Sweep::new(needle, start);
        pillars.for_each(|(parameters, _)| sweep.visit(parameters));
        sweep.finish()
    })?;
    let secrets = model
        .secret_store()
        .filter(|_| !needle.sees_secrets)
        .map(|store| store.secrets());
    let is_hidden = |value: &Value| secrets.as_ref().is_some_and(|secrets| secrets.hides(value));
    let matches_beside_secret = |value: &Value| {
        let rest = secrets
            .as_ref()
            .and_then(|secrets| secrets.searchable(value));
        rest.is_some_and(|rest| needle.matches(&rest))
    };
    found.hits.retain(|hit| match &hit.value {
        Some(value) if is_hidden(value) => {
            needle.matches_key(&hit.path) || matches_beside_secret(value)
        }
        _ => true,
    });
    found.hits.sort_on(|hit| {
        hit.value
            .as_ref()
            .filter(|value| !is_hidden(value))
            .map_or(Exactness::Partly, |value| needle.exactness(value))
    });
    if sharing == HitGrouping::ByLine {
        lines::trace(model, &mut found.hits, needle, progress)?;
    }
    Ok(found)
}

/// The values that `nodes` have at `key`, which may hold `*`. The commonest value comes first, so that the odd nodes
/// stand at the end.
pub(crate) fn across(
    model: &Snapshot,
    nodes: &[Subject],
    key: &str,
    progress: &Progress,
) -> Result<Found, Cancelled> {
    let written = Arc::new(KeyPath::split(key));
    gather(
        model,
        nodes,
        HitGrouping::ByValue,
        progress,
        |start, pillars| {
            let mut runs = Vec::new();
            for ((parameters, fails), index) in pillars.zip(start..) {
                let run = |path, value| Run {
                    path,
                    value,
                    nodes: index..index + 1,
                };
                match KeyPath::expand(&parameters, key) {
                    // The part that does not render may set it.
                    found if found.is_empty() && fails => {}
                    found if found.is_empty() => runs.push(run(written.clone(), None)),
                    found => runs.extend(
                        found
                            .into_iter()
                            .map(|(path, value)| run(Arc::new(path), Some(value.clone()))),
                    ),
                }
            }
            runs
        },
    )
}

/// The error for a key that none of `nodes` has, with the key that was probably meant.
pub(crate) fn no_such_key(
    model: &Snapshot,
    nodes: &[Subject],
    key: &str,
    some_fail: bool,
    progress: &Progress,
) -> Result<Diagnostic, Cancelled> {
    const MOST_RENDERS: usize = 300;
    let ordered = in_render_order(model, nodes, progress)?;
    let sample: Vec<Subject> = ordered
        .iter()
        .copied()
        .step_by(ordered.len() / MOST_RENDERS + 1)
        .collect();
    let guesses = progress.map(&sample, |subject| {
        let parameters = model.render(*subject, Depth::Values).parameters;
        let other_spellings = [key.replace('.', ":"), format!("_param:{key}")].into_iter();
        let mut real =
            other_spellings.filter(|other| !KeyPath::expand(&parameters, other).is_empty());
        real.next()
            .map(|other| (usize::MAX, other))
            .or_else(|| KeyPath::nearest(&parameters, key))
    })?;
    let hint = match guesses
        .into_iter()
        .flatten()
        .max_by_key(|(right, meant)| (*right, Reverse(typos::distance(meant, key))))
    {
        Some((_, meant)) => format!("did you mean {meant}?"),
        None => format!(
            "`search {}` looks for that word in all keys",
            key.rsplit(':').next().unwrap_or(key)
        ),
    };
    let message = match nodes {
        _ if some_fail => format!(
            "what renders of {} has no key {key}",
            match nodes {
                [only] => only.name().to_string(),
                _ => format!("the {} nodes", nodes.len()),
            }
        ),
        [only] => format!("{} has no key {key}", only.name()),
        _ => format!("none of the {} nodes has the key {key}", nodes.len()),
    };
    Ok(Diagnostic::new(Code::KeyNotFound, message).hint(hint))
}

fn in_render_order(
    model: &Snapshot,
    nodes: &[Subject],
    progress: &Progress,
) -> Result<Vec<Subject>, Cancelled> {
    if nodes.len() == 1 {
        return Ok(nodes.to_vec());
    }
    let names: Vec<Name> = nodes.iter().map(|subject| subject.name()).collect();
    Ok(model
        .in_render_order(&names, progress)?
        .into_iter()
        .map(Subject::Node)
        .collect())
}

/// For one key: the index in the list of hits, by the value's digest and, if hits are grouped by line, its line.
type IndexByDigest = FxHashMap<(Option<u64>, Option<Span>), usize>;

/// Renders `nodes` in batches, and joins what `pick` finds in each batch into hits. `pick` is given the index of the
/// batch's first node, and the batch's pillars, each with whether the node fails.
fn gather(
    model: &Snapshot,
    nodes: &[Subject],
    sharing: HitGrouping,
    progress: &Progress,
    pick: impl Fn(u32, &mut dyn Iterator<Item = (Value, bool)>) -> Vec<Run> + Sync,
) -> Result<Found, Cancelled> {
    /// Enough that starting a batch costs little, and few enough to keep all cores busy.
    const BATCH: usize = 64;
    let order = Order::new(in_render_order(model, nodes, progress)?);
    let by_key: Mutex<FxHashMap<Arc<KeyPath>, IndexByDigest>> = Mutex::default();
    let hits: Mutex<Vec<Hit>> = Mutex::default();
    let failing = Mutex::new(Vec::new());
    let batches: Vec<(&[Subject], u32)> = order
        .subjects
        .chunks(BATCH)
        .zip((0..).step_by(BATCH))
        .collect();
    progress.map(&batches, |(subjects, start)| {
        let parameters_of = |subject: &Subject| {
            let node = model.render(*subject, Depth::Values);
            if node.fails() {
                let mut failing = failing.lock().unwrap_or_else(PoisonError::into_inner);
                failing.push(subject.name());
            }
            let fails = node.fails();
            (node.parameters, fails)
        };
        let runs = pick(*start, &mut subjects.iter().map(parameters_of));
        let mut by_key = by_key.lock().unwrap_or_else(PoisonError::into_inner);
        let mut hits = hits.lock().unwrap_or_else(PoisonError::into_inner);
        for Run { path, value, nodes } in runs {
            let entry = by_key.entry(path);
            let path = entry.key().clone();
            let line = value.as_ref().and_then(|value| value.span);
            let index = *entry
                .or_default()
                .entry((
                    value.as_ref().map(Value::digest),
                    line.filter(|_| sharing == HitGrouping::ByLine),
                ))
                .or_insert(hits.len());
            match hits.get_mut(index) {
                Some(hit) => hit.add(value, nodes),
                None => hits.push(Hit {
                    path,
                    value,
                    nodes: NodeSet::new(&order, nodes),
                    several_places: false,
                    line,
                }),
            }
        }
    })?;
    let failing = failing.into_inner().unwrap_or_else(PoisonError::into_inner);
    let mut keys: Vec<Arc<KeyPath>> = by_key
        .into_inner()
        .unwrap_or_else(PoisonError::into_inner)
        .into_keys()
        .collect();
    keys.sort_unstable();
    let key_ranks: FxHashMap<_, usize> = keys.iter().map(Arc::as_ptr).zip(0..).collect();
    let mut hits = hits.into_inner().unwrap_or_else(PoisonError::into_inner);
    hits.sort_on(|hit| {
        (
            hit.value.is_none(),
            key_ranks[&Arc::as_ptr(&hit.path)],
            Reverse(hit.nodes.count()),
            hit.nodes.first(),
        )
    });
    Ok(Found {
        hits,
        failing,
        has_nodes: !nodes.is_empty(),
    })
}

impl Hit {
    fn add(&mut self, value: Option<Value>, nodes: std::ops::Range<u32>) {
        let place = |value: &Option<Value>| value.as_ref().map(|value| value.span);
        self.several_places |= place(&value) != place(&self.value);
        // Threads finish in any order, so the place to show is chosen by a rule.
        if place(&value) < place(&self.value) {
            self.value = value;
        }
        self.nodes.add(nodes);
    }
}

/// Every node of the model as a `Subject`, sorted by name.
pub fn all_nodes(model: &Snapshot) -> Vec<Subject> {
    model.nodes().iter().copied().map(Subject::Node).collect()
}
