//! How a whole fleet differs between two snapshots.

use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::diff::{self, Change};
use super::problems::{self, Cause};
use crate::model::{Cancelled, Progress, Status, Survey};
use crate::pillar::{Depth, Subject};
use crate::source::{Diagnostic, Name, words};
use crate::yaml::{KeyPath, Step, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shift {
    Broken,
    /// New, and does not render.
    AddedBroken,
    Added,
    Removed,
    Repaired,
    Changed,
}

/// Which nodes differ. It comes from digests alone, so it costs no render.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Impact {
    /// Sorted by name.
    pub nodes: Vec<(Name, Shift)>,
}

pub struct FleetDiff {
    pub impact: Impact,
    /// Each change once, with all the nodes that it hits.
    pub changes: Vec<(Change, Vec<Name>)>,
    /// Why nodes break.
    pub breakage: Vec<Cause>,
    /// What could not be compared.
    pub caveats: Vec<Diagnostic>,
}

impl Shift {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Broken => "broken",
            Self::AddedBroken => "added-broken",
            Self::Added => "added",
            Self::Removed => "removed",
            Self::Repaired => "repaired",
            Self::Changed => "changed",
        }
    }

    pub fn is_harmful(self) -> bool {
        matches!(self, Self::Broken | Self::AddedBroken)
    }

    fn between(before: Option<&Arc<Status>>, after: &Status) -> Option<Self> {
        match (before.map(|before| before.fails()), after.fails()) {
            (None, false) => Some(Self::Added),
            (None, true) => Some(Self::AddedBroken),
            (Some(false), true) => Some(Self::Broken),
            (Some(true), false) => Some(Self::Repaired),
            // Salt serves no pillar on either side.
            (Some(true), true) => None,
            (Some(false), false) => (before?.digest != after.digest).then_some(Self::Changed),
        }
    }
}

impl Impact {
    pub fn between(before: &Survey, after: &Survey) -> Self {
        let present = after.statuses.iter().filter_map(|status| {
            Some((
                status.name,
                Shift::between(before.status(status.name), status)?,
            ))
        });
        let removed = before
            .statuses
            .iter()
            .filter(|status| after.status(status.name).is_none())
            .map(|status| (status.name, Shift::Removed));
        let mut nodes: Vec<_> = present.chain(removed).collect();
        nodes.sort();
        Self { nodes }
    }

    pub fn of(&self, node: Name) -> Option<Shift> {
        self.nodes
            .binary_search_by_key(&node, |(name, _)| *name)
            .ok()
            .map(|index| self.nodes[index].1)
    }

    pub fn is_harmful(&self) -> bool {
        self.nodes.iter().any(|(_, shift)| shift.is_harmful())
    }

    /// The gravest kind first.
    pub fn by_shift(&self) -> Vec<(Shift, Vec<Name>)> {
        let mut groups = std::collections::BTreeMap::<Shift, Vec<Name>>::new();
        self.nodes
            .iter()
            .for_each(|(name, shift)| groups.entry(*shift).or_default().push(*name));
        groups.into_iter().collect()
    }

    /// "2 nodes broken, 1 node added"
    pub fn summary(&self) -> String {
        let phrase = |(shift, nodes): &(Shift, Vec<Name>)| {
            format!(
                "{} {}",
                words::count(nodes.len(), "node"),
                shift.as_str().replace('-', " but ")
            )
        };
        if self.nodes.is_empty() {
            "no pillar changes".into()
        } else {
            self.by_shift()
                .iter()
                .map(phrase)
                .collect::<Vec<_>>()
                .join(", ")
        }
    }
}

impl FleetDiff {
    pub fn between(
        before: &Survey,
        after: &Survey,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        type Identity = (KeyPath, [Option<u64>; 2]);
        let impact = Impact::between(before, after);
        let changed: Vec<Name> = impact
            .nodes
            .iter()
            .filter(|(_, shift)| *shift == Shift::Changed)
            .map(|(name, _)| *name)
            .collect();
        let groups: Mutex<FxHashMap<Identity, (Change, Vec<Name>)>> = Mutex::default();
        progress.map(
            &after.snapshot.in_render_order(&changed, progress)?,
            |&name| {
                let [old, new] = [before, after]
                    .map(|side| side.snapshot.render(Subject::Node(name), Depth::Origins));
                let changes =
                    diff::changes(&before.snapshot.pillar(&old), &after.snapshot.pillar(&new));
                let mut groups = groups.lock().unwrap_or_else(PoisonError::into_inner);
                for change in changes {
                    // An item that is added to a list has another index on every node.
                    let is_list_item = matches!(change.path.last(), Some(Step::Index(_)))
                        && (change.before.is_none() || change.after.is_none());
                    let path = change.path[..change.path.len() - usize::from(is_list_item)].into();
                    let identity = (
                        path,
                        [&change.before, &change.after]
                            .map(|side| side.as_ref().map(Value::digest)),
                    );
                    let explained = || Change {
                        cause: change.find_cause(&old, &new),
                        ..change.clone()
                    };
                    let (shown, nodes) = groups
                        .entry(identity)
                        .or_insert_with(|| (explained(), Vec::new()));
                    // The first node by name speaks for the group, whichever thread came first.
                    if nodes.first().is_some_and(|first| name < *first) {
                        *shown = explained();
                        nodes.insert(0, name);
                    } else {
                        nodes.push(name);
                    }
                }
            },
        )?;
        let mut changes: Vec<_> = groups
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner)
            .into_values()
            .collect();
        changes
            .iter_mut()
            .for_each(|(_, nodes)| nodes.sort_unstable());
        changes.sort_by(|(a, a_nodes), (b, b_nodes)| {
            (&a.path, a_nodes, a.after.is_some()).cmp(&(&b.path, b_nodes, b.after.is_some()))
        });
        let broken = after
            .statuses
            .iter()
            .filter(|status| impact.of(status.name).is_some_and(Shift::is_harmful));
        let breakage = problems::causes(&after.snapshot, broken)
            .into_iter()
            .filter(|cause| cause.diagnostic.is_error())
            .collect();
        Ok(Self {
            impact,
            changes,
            breakage,
            caveats: Vec::new(),
        })
    }
}
