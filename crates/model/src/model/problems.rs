//! Groups the diagnostics of a fleet by cause.

use std::hash::Hash;
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use crate::model::{SharedFaults, Snapshot, Survey, hints};
use crate::settings::Kind;
use engine::bulk::{Sort, map_on_all_cores};
use engine::pillar::{Depth, Subject};
use engine::source::{Code, Diagnostic, Name};

/// One fault, with all the nodes that have it.
#[derive(Clone)]
pub struct Cause {
    /// The error or warning, as the first of `nodes` has it.
    pub diagnostic: Diagnostic,
    /// The nodes that have the fault. Empty for a fault that belongs to a file or a classify rule.
    pub nodes: Vec<Name>,
    /// The classify rules under which a joining machine would get the fault. Set only where no real node shows it, but
    /// a stand-in does: a made-up machine that has joined by the rule.
    pub rules: Vec<Name>,
    /// The fault probably follows from another: it is an unresolved reference, found only in nodes that lack a class or
    /// file, which may well define the key.
    pub follows: bool,
    /// The fault is not in the files as they are, and appears once the masters have regenerated their node files.
    pub after_regeneration: bool,
    /// The fault is a warning in files that are not the user's to edit, such as a formula's.
    pub is_theirs: bool,
    /// The fault comes from something that the checkout lacks, such as a submodule, which is reported as a cause of its
    /// own.
    pub is_explained: bool,
    /// An edit that has been tried in memory and removes the fault, if one was found.
    pub cure: Option<Arc<TriedFix>>,
}

/// An edit of one file that has been tried in memory, and removes a fault.
pub struct TriedFix {
    pub file: Name,
    /// The whole text of the file before the edit.
    pub before: Arc<str>,
    /// The whole text of the file after the edit.
    pub after: Arc<str>,
}

impl Cause {
    /// A cause that names no nodes, for a fault of a file itself.
    pub fn of_file(diagnostic: Diagnostic) -> Self {
        Self::of_nodes(diagnostic, Vec::new())
    }

    /// A cause for a fault that all of `nodes` have. Sorts the nodes.
    pub fn of_nodes(diagnostic: Diagnostic, mut nodes: Vec<Name>) -> Self {
        nodes.sort_unstable();
        Self {
            diagnostic,
            nodes,
            rules: Vec::new(),
            follows: false,
            after_regeneration: false,
            is_theirs: false,
            is_explained: false,
            cure: None,
        }
    }
}

/// Groups the diagnostics of `nodes` by cause, in the order in which to fix them. To add hints to the errors, it
/// renders one node of each cause again, up to a limit.
pub fn causes<'a>(
    model: &Snapshot,
    nodes: impl Iterator<Item = (Name, &'a Arc<[Diagnostic]>)>,
) -> Vec<Cause> {
    let mut alike: IndexMap<*const [Diagnostic], (&[Diagnostic], Vec<Name>)> = IndexMap::new();
    for (name, diagnostics) in nodes {
        alike
            .entry(Arc::as_ptr(diagnostics))
            .or_insert((diagnostics, Vec::new()))
            .1
            .push(name);
    }
    let mut causes = IndexMap::new();
    for (diagnostics, nodes) in alike.values() {
        let lacks_files = lacks_files(diagnostics);
        let mut counted = rustc_hash::FxHashSet::default();
        for diagnostic in *diagnostics {
            let identity = diagnostic.cause();
            let follows = lacks_files
                && matches!(
                    diagnostic.code,
                    Code::UndefinedReference | Code::OverwrittenReference
                );
            let fresh = || Cause {
                follows,
                ..Cause::of_file(diagnostic.clone().node(nodes[0]))
            };
            let cause = causes.entry(identity).or_insert_with(fresh);
            if cause.follows && !follows {
                *cause = fresh();
            }
            if cause.follows == follows && diagnostic.span != cause.diagnostic.span {
                cause.diagnostic.more_places.extend(diagnostic.span);
            }
            if cause.follows == follows && counted.insert(identity) {
                cause.nodes.extend(nodes);
            }
        }
    }
    let mut causes: Vec<Cause> = causes.into_values().collect();
    add_hints(model, &mut causes);
    add_includers(model, &mut causes);
    for cause in &mut causes {
        cause.nodes.sort_unstable();
        let own = cause.diagnostic.span;
        cause
            .diagnostic
            .more_places
            .retain(|span| Some(*span) != own);
        cause.diagnostic.more_places.sort_unstable();
        cause.diagnostic.more_places.dedup();
    }
    sort(&mut causes);
    causes
}

/// The faults that the nodes of `survey` have there and do not have in `other`, grouped by cause.
pub fn causes_only_in(survey: &Survey, other: &Survey) -> Vec<Cause> {
    causes_from(survey, other, new_faults)
}

/// The same for the newer side of a change. While a node lacked a class, each of its references might have led there.
/// So one that is undefined with all classes at hand is new.
pub fn new_causes(after: &Survey, before: &Survey) -> Vec<Cause> {
    causes_from(after, before, |faults, old| {
        let mut old = old.to_vec();
        if lacks_files(&old) && !lacks_files(faults) {
            old.retain(|it| it.code != Code::UndefinedReference);
        }
        new_faults(faults, &old)
    })
}

fn lacks_files(faults: &[Diagnostic]) -> bool {
    faults
        .iter()
        .any(|it| it.is_error() && it.code.loses_parameters())
}

fn causes_from(
    survey: &Survey,
    other: &Survey,
    only_ours: fn(&[Diagnostic], &[Diagnostic]) -> Vec<Diagnostic>,
) -> Vec<Cause> {
    let (shared, mut known) = (SharedFaults::default(), FxHashMap::default());
    let mut of_nodes: Vec<(Name, Arc<[Diagnostic]>)> = Vec::new();
    for status in &survey.statuses {
        let others = other
            .status(status.name)
            .map_or(&[][..], |status| &status.diagnostics);
        // Nodes with the same faults share one list, so each pair of lists is compared once.
        let own = known.entry((status.diagnostics.as_ptr(), others.as_ptr(), others.len()));
        let own = own.or_insert_with(|| shared.share(only_ours(&status.diagnostics, others)));
        of_nodes.push((status.name, own.clone()));
    }
    causes(
        &survey.snapshot,
        of_nodes.iter().map(|(name, faults)| (*name, faults)),
    )
}

/// The part of `causes` that `others` lacks. Faults are compared node by node, so a known fault that has spread is
/// returned with only its new nodes.
pub fn only_in(causes: &[Cause], others: &[Cause]) -> Vec<Cause> {
    fn by_node(causes: &[Cause]) -> Vec<(usize, &Diagnostic, Option<Name>)> {
        let each = causes.iter().enumerate().flat_map(|(index, cause)| {
            let nodes = cause
                .nodes
                .iter()
                .copied()
                .map(Some)
                .chain(cause.nodes.is_empty().then_some(None));
            nodes.map(move |node| (index, &cause.diagnostic, node))
        });
        each.collect()
    }
    let (ours, theirs) = (by_node(causes), by_node(others));
    let file =
        |(_, fault, _): &(usize, &Diagnostic, Option<Name>)| fault.span.map(|span| span.file);
    let new = surplus(
        &ours,
        &theirs,
        |(_, fault, node)| (fault.identity(), *node),
        file,
    );
    let cause = |new: &[&(usize, &Diagnostic, Option<Name>)]| Cause {
        nodes: new.iter().filter_map(|(_, _, node)| *node).collect(),
        ..causes[new[0].0].clone()
    };
    new.chunk_by(|a, b| a.0 == b.0).map(cause).collect()
}

/// Adds to each missing class's error the lines of all classes that include it. It must be mended in every one, also in
/// those that no node uses yet.
fn add_includers(model: &Snapshot, causes: &mut [Cause]) {
    let lacking = causes
        .iter_mut()
        .filter(|cause| cause.diagnostic.code == Code::ClassNotFound);
    for cause in lacking {
        let class = cause.diagnostic.missing.into_iter();
        let lines = class.flat_map(|class| model.inclusions(class, Kind::Class));
        cause
            .diagnostic
            .more_places
            .extend(lines.map(|inclusion| inclusion.line));
    }
}

/// A survey leaves out hints and include chains, so one node of each cause is rendered again.
fn add_hints(model: &Snapshot, causes: &mut [Cause]) {
    const MOST_RENDERS: usize = 200;
    let mut by_node = IndexMap::<Name, Vec<&mut Cause>>::new();
    for cause in causes
        .iter_mut()
        .filter(|cause| cause.diagnostic.is_error() && !cause.follows)
    {
        by_node.entry(cause.nodes[0]).or_default().push(cause);
    }
    let by_node = Vec::from_iter(by_node.into_iter().take(MOST_RENDERS));
    let hinted = map_on_all_cores(&by_node, |(node, causes)| {
        let rendered = model.render(Subject::Node(*node), Depth::Everything);
        let mut by_place = FxHashMap::<_, Vec<&Diagnostic>>::default();
        for full in &rendered.diagnostics {
            by_place.entry(full.span).or_default().push(full);
        }
        let with_hint = |brief: &Diagnostic| {
            let mut there = by_place.get(&brief.span).into_iter().flatten();
            let mut full = Diagnostic {
                more_places: brief.more_places.clone(),
                ..(*there.find(|full| full.cause() == brief.cause())?).clone()
            };
            hints::add_spoilt_definition(model, &rendered, &mut full);
            Some(full)
        };
        Vec::from_iter(causes.iter().map(|cause| with_hint(&cause.diagnostic)))
    });
    let causes = by_node.into_iter().flat_map(|(_, causes)| causes);
    for (cause, hinted) in causes.zip(hinted.into_iter().flatten()) {
        if let Some(hinted) = hinted {
            cause.diagnostic = hinted;
        }
    }
}

/// Sorts `causes` into the order in which to fix them, errors first. Within a severity, those come last that are in
/// other people's files, follow from another fault, or appear only after regeneration. The rest of the order is by
/// code, by the number of nodes (most first), and by position.
pub fn sort(causes: &mut [Cause]) {
    causes.sort_on(|cause| {
        (
            cause.diagnostic.severity,
            cause.is_theirs,
            cause.follows,
            cause.after_regeneration,
            cause.diagnostic.code.sort_key(),
            // A key that is given twice with one value loses nothing, and must not hide one that does.
            cause.diagnostic.code == Code::DuplicateKey && cause.diagnostic.related.is_empty(),
            std::cmp::Reverse(cause.nodes.len()),
            cause.diagnostic.span,
        )
    });
}

/// The diagnostics of `faults` that `others` lacks. A fault that has only moved to another line is not new; a second
/// fault of the same kind is.
pub fn new_faults(faults: &[Diagnostic], others: &[Diagnostic]) -> Vec<Diagnostic> {
    let file = |fault: &Diagnostic| fault.span.map(|span| span.file);
    surplus(faults, others, Diagnostic::identity, file)
        .into_iter()
        .cloned()
        .collect()
}

/// The multiset difference of `items` and `others`: each item of `others` cancels one item of the same `kind`. So a
/// second fault of a kind is new. Items in the same `file` cancel first, so the one that remains is, if possible, in a
/// file that had no such fault.
pub fn surplus<'a, T, K: Hash + Eq>(
    items: &'a [T],
    others: &'a [T],
    kind: impl Fn(&'a T) -> K,
    file: impl Fn(&T) -> Option<Name>,
) -> Vec<&'a T> {
    let mut known = FxHashMap::<K, FxHashMap<Option<Name>, usize>>::default();
    others.iter().for_each(|other| {
        *known
            .entry(kind(other))
            .or_default()
            .entry(file(other))
            .or_default() += 1
    });
    let mut take = |item: &'a T, in_any_file: bool| {
        let mut counts = known.get_mut(&kind(item)).into_iter().flatten();
        counts
            .find(|(known, count)| **count > 0 && (in_any_file || **known == file(item)))
            .map(|(_, count)| *count -= 1)
            .is_some()
    };
    let unmatched: Vec<&T> = items.iter().filter(|item| !take(item, false)).collect();
    unmatched
        .into_iter()
        .filter(|item| !take(item, true))
        .collect()
}
