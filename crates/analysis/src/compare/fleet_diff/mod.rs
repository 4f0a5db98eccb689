//! How a whole fleet differs between two snapshots.

mod grouping;
mod impact;
mod regeneration;
mod substitution;
mod unreadable;

use std::sync::Arc;

use rustc_hash::FxHashSet;

pub use impact::{Impact, Transition};
pub use substitution::{Kept, Substitution};
pub(crate) use unreadable::unreadable_edits;

use self::grouping::Groups;
use crate::compare::diff::{self, Change, IgnoredKeys};
use engine::bulk::Sort;
use engine::pillar::{Depth, Rendered, Subject};
use engine::source::{Code, Diagnostic, Name, Severity, Sources, Span, words};
use model::problems::{self, Cause};
use model::{Cancelled, Progress, SharedFaults, Snapshot, Survey, errors_digest};

/// How a fleet differs between two states of a model: the nodes, their changed values, and the faults that come and go.
#[derive(Default)]
pub struct FleetDiff {
    /// Which nodes differ, and what became of each.
    pub impact: Impact,
    /// The changed values, each with all the nodes that have this change. A change that several lines cause is listed
    /// once for each line.
    pub changes: Vec<(Change, Vec<Name>)>,
    /// The replacement of one text that explains many of `changes`, if there is one.
    pub substitution: Option<Substitution>,
    /// The new errors that keep nodes from rendering.
    pub breakage: Vec<Cause>,
    /// The errors that kept nodes from rendering, and are gone.
    pub repairs: Vec<Cause>,
    /// The new faults that keep no node from rendering, such as an address collision or an unlikely value.
    pub findings: Vec<Cause>,
    /// What could not be compared, such as an edited file that loads on neither side.
    pub caveats: Vec<Diagnostic>,
    /// The further differences that appear once the masters have regenerated their node files on both sides. `None` if
    /// there are none, or if that was not compared.
    pub regenerated: Option<Box<FleetDiff>>,
    /// How many changes are left out on request.
    pub(crate) ignored: usize,
    /// The changed values of the machines that joined by a classify rule, and whose files only the master has. The
    /// names with each change are those of the rules, not of nodes.
    pub joined: Vec<(Change, Vec<Name>)>,
}

/// What comparing one node gives, besides its changes.
struct Compared {
    shift: Option<Transition>,
    fails: bool,
    new_errors: Arc<[Diagnostic]>,
    gone_errors: Arc<[Diagnostic]>,
}

impl FleetDiff {
    /// Compares two surveys of values. It renders only the nodes whose digests differ.
    pub(crate) fn between(
        before: &Survey,
        after: &Survey,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let impact = Impact::between(before, after);
        let differing: Vec<Name> = impact.nodes.iter().map(|(name, _)| *name).collect();
        Ok(Self {
            impact,
            caveats: unreadable_edits(before, after),
            ..Self::of_nodes(&before.snapshot, &after.snapshot, &differing, progress)?
        })
    }

    /// Compares `nodes`, which may be on either side, in one pass. It needs no survey.
    pub(crate) fn of_nodes(
        before: &Snapshot,
        after: &Snapshot,
        nodes: &[Name],
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let exists = |model: &Snapshot, name: &Name| model.nodes().binary_search(name).is_ok();
        let (present, removed): (Vec<Name>, Vec<Name>) =
            nodes.iter().partition(|name| exists(after, name));
        let edited = after.differences_from(before);
        let (groups, faults) = (Groups::default(), SharedFaults::default());
        let compared =
            after.render_each(&present, Depth::Values, &[before, after], progress, |new| {
                let name = new.subject.name();
                let is_reached = edited
                    .as_ref()
                    .is_none_or(|edited| edited.reaches(name, &new.uses));
                let old = exists(before, &name).then(|| {
                    if is_reached {
                        before.render(new.subject, Depth::Values)
                    } else {
                        new.clone()
                    }
                });
                let changes = match &old {
                    // A node that breaks loses its whole pillar, and its errors say why.
                    Some(old) if is_reached && (old.fails() || !new.fails()) => {
                        diff::changes(&before.pillar(old), &after.pillar(&new))
                    }
                    _ => Vec::new(),
                };
                let other_errors = |old: &Rendered| {
                    is_reached && errors_digest(before, old) != errors_digest(after, &new)
                };
                let differs = || !changes.is_empty() || old.as_ref().is_some_and(other_errors);
                let shift =
                    Transition::between(old.as_ref().map(Rendered::fails), new.fails(), differs);
                let own_file_differs = edited
                    .as_ref()
                    .is_none_or(|edited| edited.has_file_of(name));
                let old = old.unwrap_or_else(|| Rendered::empty(new.subject));
                groups.add(&old, &new, own_file_differs, changes);
                Compared {
                    shift,
                    fails: new.fails(),
                    new_errors: faults.share(errors_only_in(&new, &old)),
                    gone_errors: faults.share(errors_only_in(&old, &new)),
                }
            })?;
        let mut by_name: Vec<(Name, &Compared)> = present.iter().copied().zip(&compared).collect();
        by_name.sort_on(|(name, _)| *name);
        let shifted = by_name
            .iter()
            .filter_map(|(name, node)| Some((*name, node.shift?)));
        let mut nodes: Vec<_> = shifted
            .chain(removed.iter().map(|name| (*name, Transition::Removed)))
            .collect();
        nodes.sort();
        let partial = compared
            .iter()
            .filter(|node| node.fails && node.shift.is_none())
            .count();
        // What breaks a node stands apart from what adds to the errors of one that failed already.
        let new_errors = |failed_already: bool| {
            let chosen = by_name.iter().filter(|(_, node)| {
                (node.shift == Some(Transition::StillBroken)) == failed_already
            });
            problems::causes(after, chosen.map(|(name, node)| (*name, &node.new_errors)))
        };
        let mut breakage = [new_errors(false), new_errors(true)].concat();
        name_renamed_classes(&mut breakage, before, after);
        let changes = groups.with_causes(before, after, progress)?;
        Ok(Self {
            impact: Impact { nodes, partial },
            substitution: Substitution::among(&changes, after, progress)?,
            changes,
            breakage,
            repairs: problems::causes(
                before,
                by_name
                    .iter()
                    .map(|(name, node)| (*name, &node.gone_errors)),
            ),
            ..Self::default()
        })
    }

    /// The diagnostics of `breakage`, `findings` and `caveats`, and then those of the diff after regeneration.
    pub fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        let parts = std::iter::once(self).chain(self.regenerated.as_deref());
        parts.flat_map(|part| {
            let causes = part.breakage.iter().chain(&part.findings);
            causes.map(|cause| &cause.diagnostic).chain(&part.caveats)
        })
    }

    /// Keeps only the new errors, findings and caveats for which `admit` returns true, also in the diff after
    /// regeneration. `admit` may also change the diagnostic that it is given.
    pub fn retain_diagnostics(&mut self, admit: &impl Fn(&mut Diagnostic) -> bool) {
        for causes in [&mut self.breakage, &mut self.findings] {
            causes.retain_mut(|cause| admit(&mut cause.diagnostic));
        }
        self.caveats.retain_mut(admit);
        if let Some(later) = &mut self.regenerated {
            later.retain_diagnostics(admit);
        }
    }

    /// Whether any new fault or caveat is an error, now or after regeneration.
    pub fn is_harmful(&self) -> bool {
        self.diagnostics().any(Diagnostic::is_error)
    }

    /// Whether no node differs and no error breaks one, also after regeneration and on the machines that joined by a
    /// rule. There may still be `findings` and `caveats`.
    pub fn is_empty(&self) -> bool {
        self.impact.nodes.is_empty()
            && self.breakage.is_empty()
            && self.regenerated.is_none()
            && self.joined.is_empty()
    }

    /// The lines that cause its changes: those of the older side if `is_removed`, and else those of the newer.
    pub(crate) fn lines_behind_changes(
        &mut self,
        is_removed: bool,
    ) -> impl Iterator<Item = &mut Span> {
        let changes = self.changes.iter_mut();
        let lines = changes.flat_map(|(it, _)| it.cause.iter_mut().chain(&mut it.include));
        lines.filter_map(move |line| (line.removed == is_removed).then_some(&mut line.span))
    }

    fn nodes_with_findings(&self) -> FxHashSet<Name> {
        let of_faults = self
            .breakage
            .iter()
            .chain(&self.repairs)
            .map(|cause| &cause.nodes);
        let lists = self.changes.iter().map(|(_, nodes)| nodes).chain(of_faults);
        lists.flatten().copied().collect()
    }

    /// Leaves out the changes that `keys` cover, and the nodes that then no longer differ. A node that breaks stays
    /// listed. The summary says how many changes were ignored.
    pub fn ignore(&mut self, keys: &IgnoredKeys) {
        for changes in [&mut self.changes, &mut self.joined] {
            let count = changes.len();
            changes.retain(|(change, _)| !keys.cover(&change.path));
            self.ignored += count - changes.len();
        }
        let left = self.nodes_with_findings();
        self.impact
            .nodes
            .retain(|(node, shift)| *shift != Transition::Changed || left.contains(node));
        if let Some(mut later) = self.regenerated.take() {
            later.ignore(keys);
            self.ignored += std::mem::take(&mut later.ignored);
            self.regenerated = Some(later).filter(|later| !later.is_empty());
        }
    }

    /// The diff in one line, such as "3 nodes changed; 1 warning". It never says that nothing changes where something
    /// could not be looked at.
    pub fn summary(&self) -> String {
        let mut summary = self.summary_of_files();
        if !self.joined.is_empty() {
            summary = match self.impact.nodes.is_empty() && self.caveats.is_empty() {
                true => "only machines that joined by a rule change".into(),
                false => format!("{summary}; machines that joined by a rule change too"),
            };
        }
        if let Some(later) = &self.regenerated {
            summary += &format!("; after regeneration, {}", later.summary());
        }
        for (severity, noun) in [(Severity::Error, "error"), (Severity::Warning, "warning")] {
            let count = self
                .findings
                .iter()
                .filter(|it| it.diagnostic.severity == severity)
                .count();
            summary.extend((count > 0).then(|| format!("; {}", words::count(count, noun))));
        }
        if self.ignored > 0 {
            summary += &format!("; {} ignored", words::count(self.ignored, "change"));
        }
        summary
    }

    fn summary_of_files(&self) -> String {
        let has_other_errors = !self.breakage.is_empty() && !self.impact.is_harmful();
        match (self.impact.nodes.is_empty(), self.caveats.is_empty()) {
            (true, _) if has_other_errors => "new errors".into(),
            (false, true) if has_other_errors => {
                format!("{}, with new errors", self.impact.summary())
            }
            (_, true) => self.impact.summary(),
            (true, false) => "no pillar changes in what could be compared".into(),
            (false, false) => format!(
                "{}; not everything could be compared",
                self.impact.summary()
            ),
        }
    }
}

/// Adds the hint "it was renamed to ..." to the error for a missing class, if a new class has that class's old text.
fn name_renamed_classes(breakage: &mut [Cause], before: &Snapshot, after: &Snapshot) {
    let is_missing = |cause: &Cause| cause.diagnostic.code == Code::ClassNotFound;
    if !breakage.iter().any(is_missing) {
        return;
    }
    let only_in = |model: &Snapshot, other: &Snapshot| -> Vec<(Name, Name)> {
        let classes = model.class_names().iter().map(|name| Subject::Class(*name));
        let files = classes
            .filter(|class| other.file_of(*class).is_none())
            .filter_map(|class| model.file_of(class));
        files.map(|file| (file.name, file.path)).collect()
    };
    let (gone, come) = (only_in(before, after), only_in(after, before));
    for cause in breakage.iter_mut().filter(|cause| is_missing(cause)) {
        let Some((_, old)) = gone
            .iter()
            .find(|(name, _)| Some(*name) == cause.diagnostic.missing)
        else {
            continue;
        };
        if let Some((name, _)) = come
            .iter()
            .find(|(_, new)| after.text(*new) == before.text(*old))
        {
            cause.diagnostic.hint = Some(format!("it was renamed to {name}"));
        }
    }
}

fn errors_only_in(node: &Rendered, other: &Rendered) -> Vec<Diagnostic> {
    let [ours, theirs] = [node, other].map(|side| Vec::from_iter(side.errors().cloned()));
    problems::new_faults(&ours, &theirs)
}
