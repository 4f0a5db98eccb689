//! The dry runs: `classify`, `declassify` and `generate`.

use anyhow::Result;

use super::args::Classify;
use super::invocation::{Invocation, some_events};
use super::output::with_progress;
use crate::check::effect::Grade;
use crate::classify::{Event, Simulation, Tag, payload};
use crate::engine::pillar::{Depth, Subject};
use crate::engine::yaml::Value;
use crate::model::Progress;
use crate::report::documents::events::DryRun;
use crate::report::{effect, rack};
use crate::workspace::Workspace;

pub fn classify(call: &Invocation, args: &Classify) -> Result<()> {
    if let Some(path) = &args.table {
        let events = some_events(path, Event::read_table, call.output)?;
        return report(call, Layout::Rack, |workspace, progress| {
            Ok(workspace.try_events(&workspace.plan(events, progress)?))
        });
    }
    if let Some(path) = &args.events {
        return run(call, &some_events(path, Event::read_all, call.output)?);
    }
    let given = payload::parse(args.data.as_deref().unwrap_or_default())?;
    let data = payload::pairs(&args.pairs)?
        .entries()
        .fold(given.data, |data, (key, value)| data.with(key, value));
    run(
        call,
        &[Event::new(
            given.tag.unwrap_or(Tag::Classify),
            &args.id.as_deref().into(),
            data,
        )?],
    )
}

pub fn declassify(call: &Invocation, id: &str) -> Result<()> {
    let event = Event::new(Tag::Declassify, &id.into(), Value::NULL)?;
    match call.existing(Subject::Node(event.id)) {
        Some(node) => run(
            call,
            &[Event {
                id: node.name(),
                ..event
            }],
        ),
        None => Ok(()),
    }
}

pub fn generate(call: &Invocation, exit_code: bool) -> Result<()> {
    report(call, Layout::EachEvent, |workspace, progress| {
        let simulation = workspace.try_regeneration(progress)?;
        call.output
            .fail_if(exit_code && !simulation.files().is_empty());
        Ok(simulation)
    })
}

fn run(call: &Invocation, events: &[Event]) -> Result<()> {
    report(call, Layout::EachEvent, |workspace, progress| {
        Ok(workspace.try_events(&workspace.plan(events.to_vec(), progress)?))
    })
}

#[derive(Clone, Copy)]
enum Layout {
    EachEvent,
    /// One line for each machine.
    Rack,
}

fn report(
    call: &Invocation,
    layout: Layout,
    simulate: impl FnOnce(&Workspace, &Progress) -> Result<Simulation>,
) -> Result<()> {
    let (output, workspace) = (call.output, &*call.workspace);
    // The effect needs this survey, and it also finds the masters.
    call.survey(Depth::Values)?;
    let simulation = with_progress(|progress| simulate(workspace, progress))?;
    let mut found = with_progress(|progress| workspace.effect_of(&simulation, progress))?;
    for outcome in &mut found.outcomes {
        outcome
            .diagnostics
            .retain(|diagnostic| output.admit(diagnostic));
    }
    output.fail_if(found.grade() == Grade::Harmful);
    let body = || match layout {
        Layout::EachEvent => effect::rows(&found, Some(&*simulation.model)),
        Layout::Rack => rack::rows(&found),
    };
    output.report(
        || effect::printed(&found, body()),
        |secrets| DryRun::new(&found, secrets),
    )
}
