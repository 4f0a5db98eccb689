//! Keeps the workspace current: reloads it when files change, and adds and undoes simulated events.

use std::sync::Arc;

use crate::classify::Event;
use crate::model::{Progress, Snapshot};
use crate::report::{Row, Tone};
use crate::system::watcher::Notice;
use crate::tui::context::Context;
use crate::tui::jobs::Task;
use crate::tui::keymap::Command;
use crate::tui::part::NewEvents;
use crate::workspace::{PlannedEvent, Workspace};

pub struct Live {
    /// What the user has asked for and the workspace does not have yet, in order.
    edits: Vec<EventEdit>,
    /// The events from the form that no file holds.
    never_saved: Vec<Event>,
    reload_again: bool,
    is_polling: bool,
    /// Why the model on screen is not the one on disk.
    stale: Option<String>,
    task: Task<Reloaded>,
}

#[derive(Clone)]
enum EventEdit {
    Add(NewEvents),
    Undo,
}

struct Reloaded {
    /// `None` if nothing has changed.
    workspace: Option<Workspace>,
    stale: Option<String>,
    /// Why an event was left out, or that it fails.
    complaint: Option<String>,
}

impl Live {
    pub fn new() -> Self {
        Self {
            edits: Vec::new(),
            never_saved: Vec::new(),
            reload_again: false,
            is_polling: false,
            stale: None,
            task: Task::in_lane("reload"),
        }
    }

    pub fn is_polling(&self) -> bool {
        self.is_polling
    }

    pub fn is_stale(&self) -> bool {
        self.stale.is_some()
    }

    /// Reloads on the watcher's word. Returns what the user should know about it.
    pub fn notice(&mut self, notice: Notice, context: &Context) -> Option<Row> {
        self.reload(context);
        let text = match notice {
            Notice::Changed => return None,
            Notice::Overflowed => {
                "Too many changes at once for inotify, so the model is scanned anew.".into()
            }
            Notice::Polling(reason) => {
                self.is_polling = true;
                format!("Looking for changes every second: {reason}.")
            }
        };
        Some(Row::new(Tone::Warning, text))
    }

    /// A reload that is under way is let finish, or a long `git checkout` would show nothing until its end.
    pub fn reload(&mut self, context: &Context) {
        self.reload_again = self.task.is_running();
        if !self.reload_again {
            let edits = self.edits.clone();
            context.start_unfiltered(&mut self.task, |workspace, progress| {
                Ok(reload(workspace, edits, progress))
            });
        }
    }

    pub fn add(&mut self, events: NewEvents, context: &mut Context) {
        if let NewEvents::FromForm(event, _) = &events {
            self.never_saved.push(event.clone());
        }
        self.edit(EventEdit::Add(events), context);
    }

    /// Returns the event that goes, if there is one.
    pub fn undo(&mut self, context: &mut Context) -> Option<Event> {
        let last = self.wanted_events(context).pop()?;
        self.edit(EventEdit::Undo, context);
        Some(last)
    }

    fn edit(&mut self, edit: EventEdit, context: &mut Context) {
        self.edits.push(edit);
        context.awaits_events = true;
        self.task.cancel();
        self.reload(context);
    }

    /// The simulated events as they will be when all edits are through.
    fn wanted_events(&self, context: &Context) -> Vec<Event> {
        let planned = context.workspace.events().into_iter();
        let mut events: Vec<Event> = planned.map(|planned| planned.event).collect();
        for edit in &self.edits {
            match edit {
                EventEdit::Add(NewEvents::FromFile(more)) => events.extend_from_slice(more),
                EventEdit::Add(NewEvents::FromForm(event, _)) => events.push(event.clone()),
                EventEdit::Undo => drop(events.pop()),
            }
        }
        events
    }

    /// How many simulated events would be lost by quitting.
    pub fn unsaved(&self, context: &Context) -> usize {
        let events = self.wanted_events(context);
        events
            .iter()
            .filter(|event| self.never_saved.contains(event))
            .count()
    }

    pub fn mark_saved(&mut self) {
        self.never_saved.clear();
    }

    /// Takes a finished reload into the context. Returns the model that the watcher should now follow.
    pub fn update(
        &mut self,
        context: &mut Context,
        message: &mut Option<Row>,
    ) -> Option<Arc<Snapshot>> {
        let reloaded = self.task.take()?;
        self.edits.clear();
        context.awaits_events = false;
        if let Some(workspace) = reloaded.workspace {
            context.set_workspace(workspace);
        }
        let newly_stale = reloaded
            .stale
            .as_ref()
            .filter(|_| reloaded.stale != self.stale);
        let newly_stale =
            newly_stale.map(|reason| format!("Showing the model as it was: {reason}"));
        if let Some(text) = reloaded.complaint.or(newly_stale) {
            *message = Some(Row::new(Tone::Error, text));
        }
        self.stale = reloaded.stale;
        if self.reload_again {
            self.reload(context);
        }
        Some(context.workspace.disk().clone())
    }
}

fn reload(known: &Workspace, edits: Vec<EventEdit>, progress: &Progress) -> Reloaded {
    let (mut workspace, stale) = match known.reloaded() {
        Ok(fresh) => (fresh, None),
        Err(error) => (None, Some(format!("{error:#}"))),
    };
    let (mut refusal, is_edited) = (None, !edits.is_empty());
    for edit in edits {
        let current = workspace.as_ref().unwrap_or(known);
        workspace = Some(match edit {
            EventEdit::Undo => current.without_last_event(),
            EventEdit::Add(events) => {
                let mut planned = Vec::new();
                refusal = plan(current, events, &mut planned, progress)
                    .err()
                    .or(refusal);
                current.with_events(planned)
            }
        });
    }
    let last = workspace
        .as_ref()
        .and_then(|workspace| workspace.outcomes().last());
    let failure = last
        .filter(|outcome| is_edited && !outcome.ok())
        .map(|outcome| {
            let key = Command::Events.key();
            format!("{} fails in Salt. {key} shows why.", outcome.title())
        });
    Reloaded {
        workspace,
        stale,
        complaint: refusal.or(failure),
    }
}

/// Adds the events to `planned`, up to the first for which there is no master.
fn plan(
    workspace: &Workspace,
    events: NewEvents,
    planned: &mut Vec<PlannedEvent>,
    progress: &Progress,
) -> Result<(), String> {
    let (events, clues) = match events {
        NewEvents::FromFile(events) => (events, None),
        NewEvents::FromForm(event, clues) => (vec![event], Some(clues)),
    };
    for event in events {
        let master = match &clues {
            Some(clues) => clues.master(workspace, progress),
            None => workspace.choose_master(Some(&event), progress),
        };
        let left_out = |error| format!("The events from {} on are left out: {error}", event.id);
        let master = master.map_err(left_out)?;
        planned.push(PlannedEvent { event, master });
    }
    Ok(())
}
