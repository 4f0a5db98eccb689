//! The dry runs: `classify`, `declassify` and `generate`.

use anyhow::Result;

use super::args::Classify;
use super::output::with_progress;
use super::session::{Session, read_events};
use crate::analysis::effect::Effect;
use crate::classify::{Care, Event, Simulation, Tag, payload};
use crate::pillar::Depth;
use crate::report::{Row, Tone, effect};
use crate::yaml::Value;

pub fn classify(session: &Session, args: &Classify) -> Result<()> {
    if let Some(path) = &args.events {
        return run(session, &read_events(path)?);
    }
    let given = payload::parse(args.data.as_deref().unwrap_or_default())?;
    let data = payload::pairs(&args.pairs)?
        .entries()
        .fold(given.data, |data, (key, value)| data.with(key, value));
    run(
        session,
        &[Event::new(
            given.tag.unwrap_or(Tag::Classify),
            &args.id.as_deref().into(),
            data,
        )?],
    )
}

pub fn declassify(session: &Session, id: &str) -> Result<()> {
    run(
        session,
        &[Event::new(Tag::Declassify, &id.into(), Value::NULL)?],
    )
}

pub fn generate(session: &Session) -> Result<()> {
    report(session, |simulation| {
        simulation.regenerate(session.master(None)?);
        Ok(())
    })
}

fn run(session: &Session, events: &[Event]) -> Result<()> {
    report(session, |simulation| {
        for event in events {
            simulation.apply(event, session.master(Some(event))?, Care::Thorough);
        }
        Ok(())
    })
}

fn report(session: &Session, simulate: impl FnOnce(&mut Simulation) -> Result<()>) -> Result<()> {
    let (output, before, mut simulation) = (
        session.output,
        session.survey(Depth::Values)?,
        session.simulation.continued(),
    );
    session.learn_masters(&before);
    simulate(&mut simulation)?;
    simulation.outcomes.iter_mut().for_each(|outcome| {
        outcome
            .diagnostics
            .retain(|diagnostic| output.admit(diagnostic))
    });
    let found = with_progress(|progress| Effect::of(&simulation, &before, progress))?;
    output.fail_if(found.is_harmful());
    let rows = || {
        let mut rows = [
            vec![effect::verdict(&found), Row::default()],
            effect::rows(&found, Some(&*simulation.model)),
        ]
        .concat();
        if rows.last().is_some_and(|row| !row.text(false).is_empty()) {
            rows.push(Row::default());
        }
        rows.push(Row::new(Tone::Dim, "Nothing was written or sent."));
        for event in found
            .outcomes
            .iter()
            .filter_map(|outcome| outcome.event.as_ref())
            .filter(|_| !found.is_harmful())
        {
            rows.extend([
                Row::new(Tone::Dim, format!("To send it, run on {}:", event.id)),
                effect::command_row(event).indent(2),
            ]);
        }
        rows
    };
    output.report(rows, || effect::data(&found, output.masked))
}
