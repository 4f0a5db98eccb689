//! Edits that are tried in memory. They lie between the disk and the simulated events.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use super::{PlannedEvent, Surveys, Workspace};
use crate::classify::{FileChange, Simulation};
use crate::compare::fleet_diff::FleetDiff;
use crate::edit::{self, Checkout, Edit};
use crate::engine::pillar::Depth;
use crate::engine::source::{Diagnostic, Fallible, Name};
use crate::model::{Cancelled, Edits, Progress, Snapshot};

/// An edit, and what became of it on the files as they are now.
#[derive(Clone)]
pub struct Trial {
    pub edit: Edit,
    /// Why it no longer applies. It is kept all the same, and applies again if the files allow it.
    pub refusal: Option<Arc<Diagnostic>>,
    paths: Vec<Name>,
    /// How many events were simulated when it was made, so that undoing goes in order.
    pub events_before: usize,
}

/// Asks the disk where the model lies in its repository, and where its links lead.
pub(super) fn checkout_of(model: &Snapshot) -> Checkout {
    let Ok(root) = model.config.root.canonicalize() else {
        return Checkout::default();
    };
    let top = root.ancestors().find(|folder| folder.join(".git").exists());
    let inside = |path: &Path, root: &Path| Some(path.strip_prefix(root).ok()?.to_path_buf());
    let links = model.listing.links.iter().filter_map(|link| {
        Some((
            inside(link, &model.config.root)?,
            inside(&link.canonicalize().ok()?, &root)?,
        ))
    });
    Checkout {
        prefix: top.and_then(|top| inside(&root, top)).unwrap_or_default(),
        links: links.collect(),
    }
}

impl Workspace {
    /// In the order in which they were made.
    pub fn trials(&self) -> &[Trial] {
        &self.trials
    }

    /// The model with the trials, and without the events.
    pub fn tried(&self) -> &Arc<Snapshot> {
        &self.simulation.base
    }

    /// Whether questions are answered about something else than the files on disk.
    pub fn is_hypothetical(&self) -> bool {
        !self.trials.is_empty() || !self.outcomes().is_empty()
    }

    /// How many of the trials no longer apply.
    pub fn lapsed_trials(&self) -> usize {
        let trials = self.trials.iter();
        trials.filter(|trial| trial.refusal.is_some()).count()
    }

    /// Whether a trial writes `file`.
    pub fn is_tried(&self, file: Name) -> bool {
        self.trials.iter().any(|trial| trial.paths.contains(&file))
    }

    /// This workspace with one more edit. The events run again on top of it.
    pub fn with_trial(&self, edit: Edit) -> Fallible<Self> {
        let files = edit.apply(self.tried(), &checkout_of(self.disk()))?;
        let trial = Trial {
            edit,
            refusal: None,
            paths: files.keys().copied().collect(),
            events_before: self.outcomes().len(),
        };
        let tried = self.base_surveys.next(self.tried().edited(Edits {
            files,
            ..Edits::default()
        }));
        let trials = self.trials.iter().cloned().chain([trial]).collect();
        Ok(self.rebuilt(self.disk_surveys.clone(), trials, tried, self.events()))
    }

    /// The same for an edit that must not be lost. If it does not apply, it stays among the trials until it does.
    pub fn with_kept_trial(&self, edit: Edit) -> Self {
        let trial = Trial {
            edit,
            refusal: None,
            paths: Vec::new(),
            events_before: self.outcomes().len(),
        };
        let trials = Vec::from_iter(self.trials.iter().cloned().chain([trial]));
        self.retried(self.disk_surveys.clone(), &trials)
    }

    /// Takes back the trial or the event that came last.
    pub fn without_last_step(&self) -> Self {
        match self.trials.split_last() {
            Some((last, earlier)) if last.events_before >= self.outcomes().len() => {
                self.retried(self.disk_surveys.clone(), earlier)
            }
            _ => self.without_last_event(),
        }
    }

    pub fn without_trial(&self, index: usize) -> Self {
        let others = self
            .trials
            .iter()
            .enumerate()
            .filter(|(position, _)| *position != index);
        self.retried(
            self.disk_surveys.clone(),
            &others.map(|(_, trial)| trial.clone()).collect::<Vec<_>>(),
        )
    }

    /// Makes `trials` again on `disk`, and then runs the events.
    pub(super) fn retried(&self, disk: Arc<Surveys>, trials: &[Trial]) -> Self {
        let (mut model, mut again) = (disk.model().clone(), Vec::new());
        let checkout = if trials.is_empty() {
            Checkout::default()
        } else {
            checkout_of(&model)
        };
        for trial in trials {
            let (files, refusal) = match trial.edit.apply(&model, &checkout) {
                Ok(files) => (files, None),
                Err(error) => (edit::Files::new(), Some(Arc::new(*error))),
            };
            again.push(Trial {
                paths: files.keys().copied().collect(),
                refusal,
                ..trial.clone()
            });
            model = model.edited(Edits {
                files,
                ..Edits::default()
            });
        }
        let tried = if trials.is_empty() {
            disk.clone()
        } else {
            self.base_surveys.next(model)
        };
        self.rebuilt(disk, again.into(), tried, self.events())
    }

    pub(super) fn rebuilt(
        &self,
        disk: Arc<Surveys>,
        trials: Arc<[Trial]>,
        tried: Arc<Surveys>,
        events: Vec<PlannedEvent>,
    ) -> Self {
        let without_events = Self {
            disk_surveys: disk,
            trials,
            simulation: Arc::new(Simulation::new(tried.model().clone())),
            base_surveys: tried.clone(),
            surveys: tried,
            ..self.with_target(self.target().cloned())
        };
        without_events.replaying(events, &self.surveys)
    }

    fn tried_paths(&self) -> BTreeSet<Name> {
        self.trials
            .iter()
            .flat_map(|trial| trial.paths.iter().copied())
            .collect()
    }

    /// The net change that the trials make to each file.
    pub fn tried_files(&self) -> Vec<FileChange> {
        let text = Snapshot::text_in_model;
        let changes = self.tried_paths().into_iter().map(|path| FileChange {
            path,
            before: text(self.disk(), path),
            after: text(self.tried(), path),
        });
        changes
            .filter(|change| change.before != change.after)
            .collect()
    }

    /// The trials as a patch for `git apply`, at the top of the repository. It holds real secrets.
    pub fn patch(&self) -> String {
        edit::write_patch(
            self.disk(),
            self.tried(),
            self.tried_paths().into_iter(),
            &checkout_of(self.disk()),
        )
    }

    /// What the trials do to every node, whatever the target. It renders only the nodes that they can reach.
    pub fn effect_of_trials(&self, progress: &Progress) -> Result<FleetDiff, Cancelled> {
        let before = self.disk_surveys.take(Depth::Values, progress)?;
        let reached = before.reached_by(self.tried());
        let mut diff = FleetDiff::of_nodes(self.disk(), self.tried(), &reached, progress)?;
        diff.impact.partial = before
            .statuses
            .iter()
            .filter(|status| status.fails() && diff.impact.of(status.name).is_none())
            .count();
        Ok(diff)
    }
}
