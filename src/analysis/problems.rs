//! Groups the diagnostics of a fleet by cause.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use crate::model::{Snapshot, Status};
use crate::pillar::{Depth, Subject};
use crate::source::{Code, Diagnostic, Name};

#[derive(Clone)]
pub struct Cause {
    /// As the first of `nodes` has it.
    pub diagnostic: Diagnostic,
    pub nodes: Vec<Name>,
    /// An undefined reference only in nodes that lack a class or file, which may well define it.
    pub follows: bool,
}

impl Cause {
    pub fn of_file(diagnostic: Diagnostic) -> Self {
        Self {
            diagnostic,
            nodes: Vec::new(),
            follows: false,
        }
    }
}

pub fn causes<'a>(model: &Snapshot, statuses: impl Iterator<Item = &'a Arc<Status>>) -> Vec<Cause> {
    let mut alike: IndexMap<*const [Diagnostic], (&[Diagnostic], Vec<Name>)> = IndexMap::new();
    for status in statuses {
        alike
            .entry(Arc::as_ptr(&status.diagnostics))
            .or_insert((&status.diagnostics, Vec::new()))
            .1
            .push(status.name);
    }
    let mut causes = IndexMap::new();
    for (diagnostics, nodes) in alike.values() {
        let lacks_files = diagnostics
            .iter()
            .any(|error| error.is_error() && error.code.loses_parameters());
        let mut counted = rustc_hash::FxHashSet::default();
        for diagnostic in *diagnostics {
            // One missing thing is one cause, however many lines ask for it.
            let is_absence = matches!(
                diagnostic.code,
                Code::ClassNotFound | Code::UndefinedReference | Code::OverwrittenReference
            );
            let identity = (
                diagnostic.code,
                &diagnostic.message,
                diagnostic.span.filter(|_| !is_absence),
            );
            let follows = lacks_files
                && matches!(
                    diagnostic.code,
                    Code::UndefinedReference | Code::OverwrittenReference
                );
            let fresh = || Cause {
                diagnostic: diagnostic.clone().node(nodes[0]),
                nodes: Vec::new(),
                follows,
            };
            let cause = causes.entry(identity).or_insert_with(fresh);
            if cause.follows && !follows {
                *cause = fresh();
            }
            if cause.follows == follows && counted.insert(identity) {
                cause.nodes.extend(nodes);
            }
        }
    }
    let mut causes: Vec<Cause> = causes.into_values().collect();
    add_hints(model, &mut causes);
    causes
        .iter_mut()
        .for_each(|cause| cause.nodes.sort_unstable());
    sort(&mut causes);
    causes
}

/// A survey leaves out hints and include chains, so one node of each cause is rendered again.
fn add_hints(model: &Snapshot, causes: &mut [Cause]) {
    const MOST_RENDERS: usize = 200;
    let mut detailed = FxHashMap::default();
    for cause in causes
        .iter_mut()
        .filter(|cause| cause.diagnostic.is_error() && !cause.follows)
    {
        if detailed.len() == MOST_RENDERS {
            break;
        }
        let node = cause.nodes[0];
        let diagnostics = detailed.entry(node).or_insert_with(|| {
            model
                .render(Subject::Node(node), Depth::Everything)
                .diagnostics
        });
        if let Some(full) = diagnostics.iter().find(|full| {
            full.message == cause.diagnostic.message && full.span == cause.diagnostic.span
        }) {
            cause.diagnostic = full.clone();
        }
    }
}

/// In the order in which to work through them.
pub fn sort(causes: &mut [Cause]) {
    causes.sort_by_key(|cause| {
        (
            cause.diagnostic.severity,
            cause.follows,
            cause.diagnostic.code.sort_key(),
            std::cmp::Reverse(cause.nodes.len()),
            cause.diagnostic.span,
        )
    });
}
