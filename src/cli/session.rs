//! Opens the model that the common options describe, with `--after` applied.

use std::cell::OnceCell;
use std::mem::ManuallyDrop;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::args::Common;
use super::output::{Output, with_progress};
use crate::classify::{Care, Event, Master, Simulation, choose_master};
use crate::model::{Config, Host, Snapshot, Survey, Wanted, read_text};
use crate::pillar::{Depth, Subject};
use crate::source::{Code, Diagnostic, Name};
use crate::system::salt::SaltOptions;

pub struct Session<'a> {
    pub common: &'a Common,
    pub output: &'a Output,
    /// From the model on disk to the one that commands work on. The process ends with the session, and
    /// freeing a fleet piece by piece would take a tenth of its run.
    pub simulation: ManuallyDrop<Simulation>,
    masters: OnceCell<Vec<Name>>,
}

pub fn find_config(common: &Common) -> Result<Config> {
    let Common {
        base,
        nodes_folder,
        classes_folder,
        hierarchy,
        ..
    } = common;
    let wanted = Wanted {
        base: base.clone(),
        nodes: nodes_folder.clone(),
        classes: classes_folder.clone(),
        hierarchy: hierarchy.clone(),
    };
    Config::find(wanted, Host::this_one()?)
}

pub fn read_events(path: &Path) -> Result<Vec<Event>> {
    if path == Path::new("-") {
        return Ok(Event::read_all(
            "stdin".into(),
            &std::io::read_to_string(std::io::stdin()).context("cannot read events from stdin")?,
        )?);
    }
    let file = Name::new(&path.to_string_lossy());
    // A shell's <(...) is a pipe, which a model's file may not be.
    let text = if path.exists() && !path.is_file() {
        std::fs::read_to_string(path)
            .with_context(|| format!("cannot read {file}"))?
            .into()
    } else {
        read_text(path, file)?
    };
    Ok(Event::read_all(file, &text)?)
}

pub fn salt_options(common: &Common) -> SaltOptions {
    SaltOptions {
        file_roots: common.file_root.clone(),
        grains: common.grains.clone(),
        time_limit: Duration::from_secs(common.state_timeout),
    }
}

impl<'a> Session<'a> {
    pub fn open(common: &'a Common, output: &'a Output) -> Result<Self> {
        let simulation = ManuallyDrop::new(Simulation::new(Snapshot::load(find_config(common)?)));
        let mut session = Self {
            common,
            output,
            simulation,
            masters: OnceCell::new(),
        };
        for event in common
            .after
            .as_deref()
            .map(read_events)
            .transpose()?
            .unwrap_or_default()
        {
            let master = session.master(Some(&event))?;
            session.simulation.apply(&event, master, Care::Quick);
        }
        for outcome in &session.simulation.outcomes {
            let warning = |error: &Diagnostic| {
                Diagnostic::new(
                    Code::EventFails,
                    format!("{} would fail: {}", outcome.title(), error.message),
                )
                .at(error.span)
            };
            output.diagnose(
                &outcome
                    .diagnostics
                    .iter()
                    .find(|diagnostic| diagnostic.is_error())
                    .map(warning),
                &**session.model(),
            );
        }
        Ok(session)
    }

    pub fn model(&self) -> &Arc<Snapshot> {
        &self.simulation.model
    }

    pub fn survey(&self, depth: Depth) -> Result<Survey> {
        Ok(with_progress(|progress| {
            Survey::take(self.model(), depth, None, progress)
        })?)
    }

    pub fn master(&self, event: Option<&Event>) -> Result<Master> {
        let base = &self.simulation.base;
        ensure!(
            base.config.reclass().is_some(),
            "events work on a reclass model, not on a hierarchy_pillar tree"
        );
        if let Some(name) = self
            .common
            .master
            .as_deref()
            .map(Name::new)
            .or(event.and_then(|event| event.master))
        {
            return Ok(Master::named(base, name)?);
        }
        let find = || {
            with_progress(|progress| Survey::take(base, Depth::Verdict, None, progress))
                .map_or_else(|_| Vec::new(), |survey| survey.masters())
        };
        Ok(choose_master(
            self.masters.get_or_init(find),
            event.map(|event| event.id.as_str()),
        )?)
    }

    /// Saves a second survey where the caller has one of the model on disk.
    pub fn learn_masters(&self, survey: &Survey) {
        self.masters.get_or_init(|| survey.masters());
    }

    /// `None`, with the reason printed, if there is no such node.
    pub fn existing(&self, subject: Subject) -> Option<Subject> {
        if self.model().file_of(subject).is_some() {
            return Some(subject);
        }
        self.output.diagnose(
            &self.model().render(subject, Depth::Verdict).diagnostics,
            &**self.model(),
        );
        None
    }
}
