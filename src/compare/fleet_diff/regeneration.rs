//! What a change does only once the masters have regenerated.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{FleetDiff, Shift};
use crate::classify::{Masters, Regenerated, host_and_domain};
use crate::engine::pillar::{Depth, Subject};
use crate::engine::source::{Diagnostic, Gap, Name};
use crate::model::problems::{Cause, surplus};
use crate::model::{Cancelled, Progress, Snapshot, Survey};
use crate::query::addresses::{self, Collision};

impl FleetDiff {
    /// Compares the two sides once more, each regenerated, and keeps what that adds. `nodes` are those that were
    /// asked about, sorted. A node without a file goes with its master.
    pub fn add_regeneration(
        &mut self,
        sides: [&Arc<Snapshot>; 2],
        masters: &Masters,
        nodes: &[Name],
        progress: &Progress,
    ) -> Result<(), Cancelled> {
        let [before, after] = sides.map(|model| Regenerated::of(model, masters, progress));
        let (before, after) = (before?, after?);
        let has_file = |node| {
            sides
                .iter()
                .any(|it| it.file_of(Subject::Node(node)).is_some())
        };
        let is_asked = |node: &Name| {
            let definition = after.definitions.get(node).or(before.definitions.get(node));
            let owner = definition
                .filter(|_| !has_file(*node))
                .map_or(*node, |it| it.master);
            nodes.binary_search(&owner).is_ok()
        };
        let mut written = [&before.nodes[..], &after.nodes].concat();
        if !written.is_empty() {
            written.extend(&self.with_queries);
        }
        let exists = |node| {
            [&before, &after]
                .iter()
                .any(|it| it.model.file_of(Subject::Node(node)).is_some())
        };
        written.retain(|node| is_asked(node) && exists(*node));
        written.sort_unstable();
        written.dedup();

        let mut later = Self::of_nodes(&before.model, &after.model, &written, progress)?;
        let moved = self.impact.nodes.iter().chain(&later.impact.nodes);
        let moved = Vec::from_iter(moved.map(|(node, _)| *node));
        later.leave_out(self);
        after.trace(&mut later.breakage);
        for (side, is_removed) in [(&before, true), (&after, false)] {
            let causes = later
                .changes
                .iter_mut()
                .filter_map(|(change, _)| change.cause.as_mut());
            side.to_definitions(
                causes
                    .filter(|it| it.removed == is_removed)
                    .map(|it| &mut it.span),
            );
        }
        later.add_faults_of([&before, &after], &moved, progress)?;
        self.caveats.append(&mut later.caveats);
        self.findings.append(&mut later.findings);
        let is_empty = later.impact.nodes.is_empty() && later.breakage.is_empty();
        self.regenerated = (!is_empty).then(|| Box::new(later));
        Ok(())
    }

    /// The errors of regeneration that no render meets: definitions that fail, and addresses that are taken.
    /// `moved` are the nodes that differ.
    pub fn add_faults_of(
        &mut self,
        [before, after]: [&Regenerated; 2],
        moved: &[Name],
        progress: &Progress,
    ) -> Result<(), Cancelled> {
        let kind = |cause: &'_ Cause| (cause.diagnostic.message.clone(), cause.nodes.clone());
        let new = surplus(&after.faults, &before.faults, kind, |_| None)
            .into_iter()
            .cloned();
        let (mut faults, warnings): (Vec<Cause>, Vec<Cause>) =
            new.partition(|it| it.diagnostic.is_error());
        self.findings
            .extend(warnings.into_iter().chain(after.orphans_since(before)));
        self.caveats
            .extend(after.gap_since(before).map(Gap::diagnostic));

        // Only nodes of one domain can collide.
        let domains_of = |nodes: &[Name]| -> FxHashSet<&str> {
            nodes
                .iter()
                .map(|node| host_and_domain(node.as_str()).1)
                .collect()
        };
        let domains = &domains_of(moved) & &domains_of(&after.nodes);
        let masters: FxHashSet<Name> = after.definitions.values().map(|it| it.master).collect();
        let [was, is] = [before, after].map(|side| {
            let mut nodes = side.model.nodes().to_vec();
            nodes.retain(|node| {
                domains.contains(host_and_domain(node).1)
                    || !domains.is_empty() && masters.contains(node)
            });
            Survey::of_nodes(&side.model, &nodes, Depth::Health, None, progress)
        });
        let collisions = addresses::new_collisions(&was?, &is?).into_iter();
        let mut collisions: Vec<Cause> = collisions
            .filter(|found| found.nodes.iter().any(|node| after.writes(*node)))
            .map(Collision::into_error)
            .collect();
        after.trace(&mut collisions);
        faults.extend(collisions);
        self.has_errors_of_regeneration |= !faults.is_empty();
        self.breakage.extend(faults);
        Ok(())
    }

    /// Takes away all that `known` says too.
    fn leave_out(&mut self, known: &Self) {
        let mut told = FxHashSet::default();
        let look = |change: &super::Change| {
            let digests =
                [&change.before, &change.after].map(|side| side.as_ref().map(|it| it.digest()));
            (change.path.clone(), digests)
        };
        for (change, nodes) in &known.changes {
            let shared = nodes.iter().filter(|node| self.impact.of(**node).is_some());
            told.extend(shared.map(|node| (look(change), *node)));
        }
        self.changes.retain_mut(|(change, nodes)| {
            nodes.retain(|node| !told.contains(&(look(change), *node)));
            !nodes.is_empty()
        });

        let is_same = |a: &Diagnostic, b: &Diagnostic| a.identity() == b.identity();
        for (ours, theirs) in [
            (&mut self.breakage, &known.breakage),
            (&mut self.repairs, &known.repairs),
        ] {
            ours.retain_mut(|cause| {
                for same in theirs
                    .iter()
                    .filter(|it| is_same(&it.diagnostic, &cause.diagnostic))
                {
                    cause
                        .nodes
                        .retain(|node| same.nodes.binary_search(node).is_err());
                }
                !cause.nodes.is_empty()
            });
        }

        let left = self.nodes_with_findings();
        let is_news = |node: Name, shift: Shift| known.impact.of(node) != Some(shift);
        self.impact
            .nodes
            .retain(|(node, shift)| left.contains(node) || is_news(*node, *shift));
        self.impact.partial = 0;
        self.caveats
            .retain(|caveat| !known.caveats.contains(caveat));
    }
}
