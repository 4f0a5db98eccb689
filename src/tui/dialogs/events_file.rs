//! Writes events to the file that was typed, and reads more from one.

use std::path::PathBuf;

use anyhow::Result;

use crate::classify::Event;
use crate::model::read_text;
use crate::report::Tone;
use crate::source::words;
use crate::system::saving;
use crate::tui::context::Context;
use crate::tui::part::{Action, NewEvents};
use crate::workspace::PlannedEvent;

pub fn path_of(typed: &str) -> PathBuf {
    match (typed.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => typed.into(),
    }
}

pub fn save(typed: &str, context: &Context) -> Result<Vec<Action>> {
    // The master is written down only where it cannot be found again.
    let is_obvious = context
        .survey()
        .is_some_and(|survey| survey.masters().len() == 1);
    let to_write = |planned: PlannedEvent| Event {
        master: (!is_obvious).then_some(planned.master.name),
        ..planned.event
    };
    let events: Vec<Event> = context
        .workspace
        .events()
        .into_iter()
        .map(to_write)
        .collect();
    Ok(vec![Action::EventsSaved, write(typed, &events, context)?])
}

/// Returns what to tell the user.
pub fn write(typed: &str, events: &[Event], context: &Context) -> Result<Action> {
    saving::save_events(&path_of(typed), events, context.workspace.model())?;
    let text = format!("Wrote {} to {typed}.", words::count(events.len(), "event"));
    Ok(Action::say(Tone::Good, text))
}

/// A file that is not in the current folder is looked for in the model's.
pub fn load(typed: &str, context: &Context) -> Result<Vec<Action>> {
    let mut path = path_of(typed);
    if !path.exists() {
        path = context.workspace.model().config.root.join(typed);
    }
    let events = Event::read_all(typed.into(), &read_text(&path, typed.into())?)?;
    Ok(vec![Action::Simulate(NewEvents::FromFile(events))])
}
