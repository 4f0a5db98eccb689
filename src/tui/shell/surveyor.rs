//! Surveys the fleet after each change, and records what the change did to it.

use std::sync::Arc;

use super::steps::describe_trials;
use crate::compare::fleet_diff::{FleetDiff, Impact};
use crate::engine::pillar::Depth;
use crate::engine::source::{Diagnostic, Name, Span, words};
use crate::model::problems::Cause;
use crate::model::{Cancelled, Progress, Snapshot, Survey};
use crate::report::{Row, Tone, findings};
use crate::tui::context::{Context, Fleet};
use crate::tui::history::Revision;
use crate::tui::jobs::{Inputs, Task};
use crate::tui::keymap::Command;
use crate::workspace::Workspace;

pub struct Surveyor {
    last: Option<Surveyed>,
    task: Task<(Surveyed, usize, Option<Change>)>,
    inputs: Inputs<u64>,
}

#[derive(Clone)]
struct Surveyed {
    workspace: Workspace,
    survey: Arc<Survey>,
}

/// What lies between two surveys.
struct Change {
    revision: Revision,
    impact: Arc<Impact>,
    message: Row,
    /// Set if files on disk have changed.
    disk_before: Option<Arc<Snapshot>>,
}

impl Surveyor {
    pub fn new() -> Self {
        Self {
            last: None,
            task: Task::in_lane("fleet"),
            inputs: Inputs::default(),
        }
    }

    pub fn update(&mut self, context: &mut Context, message: &mut Option<Row>) {
        if let Some((surveyed, failing, change)) = self.task.take() {
            let survey = surveyed.survey.clone();
            let history = &mut context.history;
            history.first_survey.get_or_insert_with(|| survey.clone());
            if let Some(change) = change {
                history.record(change.revision, change.impact);
                history.before_last_edit = change.disk_before.or(history.before_last_edit.take());
                *message = Some(change.message);
            }
            context.fleet = Some(Fleet { survey, failing });
            context.versions.survey += 1;
            context.versions.fleet += 1;
            self.last = Some(surveyed);
        }
        if self.inputs.change_to(context.versions.model) {
            let before = self.last.clone();
            context.start_unfiltered(&mut self.task, |workspace, progress| {
                let after = Surveyed {
                    workspace: workspace.clone(),
                    survey: workspace.survey(Depth::Values, progress)?,
                };
                let has_moved = before
                    .as_ref()
                    .is_some_and(|it| it.workspace.commit() != workspace.commit());
                // At a commit, the changes to show are the commit's own.
                let before = match workspace.visit().map(|it| it.parent.clone()) {
                    Some(None) if has_moved => None,
                    Some(Some(workspace)) if has_moved => Some(Surveyed {
                        survey: workspace.survey(Depth::Values, progress)?,
                        workspace,
                    }),
                    _ => before,
                };
                let later = before
                    .as_ref()
                    .map(|before| Besides::of(&before.workspace, workspace, progress));
                let later = later.transpose()?.unwrap_or_default();
                let change = before.and_then(|before| Change::between(&before, &after, later));
                let failing = after.survey.failing();
                Ok((after, failing, change))
            });
        }
    }
}

/// What a new trial does besides changing pillars now.
#[derive(Default)]
struct Besides {
    findings: Vec<Cause>,
    after_regeneration: Option<Box<FleetDiff>>,
}

impl Besides {
    fn of(before: &Workspace, after: &Workspace, progress: &Progress) -> Result<Self, Cancelled> {
        if after.trials().len() <= before.trials().len() {
            return Ok(Self::default());
        }
        let later = after.effect_of_regeneration_since(before, progress)?;
        Ok(Self {
            findings: after.findings_since(before, progress)?,
            after_regeneration: later.filter(|it| it.is_harmful() || !after.is_regenerated()),
        })
    }
}

impl Change {
    /// `None` if no file and no node differs.
    fn between(before: &Surveyed, after: &Surveyed, besides: Besides) -> Option<Self> {
        let model = after.workspace.model();
        let impact = Arc::new(Impact::between(&before.survey, &after.survey));
        let files = model.edited_since(before.workspace.model());
        let trials = describe_trials(&before.workspace, &after.workspace);
        let has_moved = before.workspace.commit() != after.workspace.commit();
        if files.is_empty() && impact.nodes.is_empty() && trials.is_none() && !has_moved {
            return None;
        }
        let disk_before = before.workspace.disk();
        let is_edited = !has_moved && !Arc::ptr_eq(disk_before, after.workspace.disk());
        let events = describe_events(&before.workspace, &after.workspace);
        let (badge, page) = match trials {
            Some(_) if !after.workspace.trials().is_empty() => ("TRIAL", Command::Trials),
            Some(_) => ("TRIAL", Command::Changes),
            None if has_moved => ("HISTORY", Command::Changes),
            None => ("SIMULATED", Command::Changes),
        };
        let view = match [before, after].map(|side| side.workspace.is_regenerated()) {
            _ if has_moved => Some(match after.workspace.commit() {
                Some(commit) => format!("{} {}", commit.short(), commit.subject),
                None => "back to the present".into(),
            }),
            [false, true] => Some("regeneration".into()),
            [true, false] => Some("back to the files as they are".into()),
            _ => None,
        };
        let steps: Vec<String> = trials.into_iter().chain(events).chain(view).collect();
        let lead = if steps.is_empty() {
            Row::default()
        } else {
            let edit = if is_edited { ", and an edit" } else { "" };
            Row::new(Tone::Badge, badge).then(Tone::Plain, format!(" {}{edit}: ", steps.join(", ")))
        };
        let tone = if impact.is_harmful() {
            Tone::Error
        } else {
            Tone::Good
        };
        let mut outcome =
            findings::then_first(lead.clone().then(tone, impact.summary()), &besides.findings);
        if let Some(later) = besides.after_regeneration {
            let tone = if later.is_harmful() {
                Tone::Error
            } else {
                Tone::Warning
            };
            outcome = outcome.then(tone, format!("; after regeneration, {}", later.summary()));
        }
        let message = match first_fault(model, &files) {
            Some(fault) => {
                let text = format!("{}. {fault}", impact.summary());
                lead.then_message(Tone::Error, &text, &fault)
            }
            None => {
                let pointer = format!(". {} shows the changes.", page.key());
                outcome.clone().then(Tone::Plain, pointer)
            }
        };
        let place = match &files[..] {
            [] => String::new(),
            [file] => format!("  {file}"),
            _ => format!("  {}", words::count(files.len(), "file")),
        };
        Some(Self {
            revision: Revision {
                time: chrono::Local::now().format("%T").to_string(),
                summary: outcome
                    .then(Tone::Dim, place)
                    .place(files.first().map(|file| Span::start_of(*file))),
                is_simulated: !steps.is_empty(),
                impact: Some(impact.clone()),
                surveys: Some([before.survey.clone(), after.survey.clone()]),
            },
            impact,
            message,
            disk_before: is_edited.then(|| disk_before.clone()),
        })
    }
}

/// "classify cmp03", "undo of classify cmp03". `None` if both have the same events.
fn describe_events(before: &Workspace, after: &Workspace) -> Option<String> {
    let (before, after) = (before.outcomes(), after.outcomes());
    let pairs = before.iter().zip(after);
    let kept = pairs
        .take_while(|(old, new)| old.event == new.event)
        .count();
    let undone = before[kept..]
        .iter()
        .map(|outcome| format!("undo of {}", outcome.title()));
    let added = after[kept..].iter().map(|outcome| outcome.title());
    let steps: Vec<String> = undone.chain(added).collect();
    (!steps.is_empty()).then(|| words::some_of(&steps, 2))
}

/// The first reason why one of the changed files cannot be read.
fn first_fault(model: &Snapshot, files: &[Name]) -> Option<Diagnostic> {
    const MOST_READ: usize = 20;
    files
        .iter()
        .filter_map(|path| model.file(*path))
        .take(MOST_READ)
        .find_map(|file| file.faults(&model.config).0.first().cloned())
}
