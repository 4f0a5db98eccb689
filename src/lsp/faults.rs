//! Finds the faults of the open files in the background, and publishes them.
//!
//! A keystroke gets a first look, at a few nodes. When the typing pauses, the whole fleet is checked.

use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::time::Duration;

use anyhow::Result;
use lsp_types::notification::PublishDiagnostics;
use lsp_types::{
    DiagnosticRelatedInformation, DiagnosticSeverity, NumberOrString, PublishDiagnosticsParams, Uri,
};

use super::documents::{Document, Documents};
use super::positions::range_of_span;
use super::served::{ModelEvent, Teller};
use super::session::Session;
use super::wire;
use analysis::query::cursor::NodesOfFile;
use analysis::workspace::EditorState;
use engine::bulk::Sort;
use engine::source::{Diagnostic, Name, Severity, limits};
use model::Progress;

const PAUSE: Duration = Duration::from_millis(250);

#[derive(Clone)]
struct Job {
    number: u64,
    editing: EditorState,
    edited: Option<Name>,
    open: Vec<Name>,
    progress: Arc<Progress>,
}

#[derive(Default)]
pub(crate) struct Found {
    /// The number of the job, and whether the whole fleet was checked.
    rank: (u64, bool),
    pub(crate) faults: Vec<(Name, Vec<Diagnostic>)>,
    pub(crate) users: Option<(Name, Arc<NodesOfFile>)>,
}

/// Two threads, so that a first look never waits for a whole check to notice that it is cancelled.
#[derive(Clone)]
pub(crate) struct Finders {
    lanes: [Sender<Job>; 2],
    number: u64,
    progress: Arc<Progress>,
    published: (u64, bool),
}

type Work = fn(&Job, &dyn Fn(Found)) -> Result<()>;

impl Finders {
    pub(super) fn start(tell: &Teller) -> Result<Self> {
        let lane = |pause: Duration, work: Work| -> Result<_> {
            let ((sender, jobs), tell) = (mpsc::channel::<Job>(), tell.clone());
            std::thread::Builder::new()
                .stack_size(limits::STACK_BYTES)
                .spawn(move || {
                    while let Ok(mut job) = jobs.recv() {
                        while let Ok(newer) = jobs.recv_timeout(pause) {
                            job = newer;
                        }
                        // It fails only if it is cancelled.
                        let _ = work(&job, &|found| tell(ModelEvent::Found(found)));
                    }
                })?;
            Ok(sender)
        };
        Ok(Self {
            lanes: [lane(Duration::ZERO, first_look)?, lane(PAUSE, whole_check)?],
            number: 0,
            progress: Arc::default(),
            published: (0, false),
        })
    }

    pub(crate) fn look(&mut self, editing: &EditorState, edited: Option<Name>, open: Vec<Name>) {
        std::mem::take(&mut self.progress).cancel();
        self.number += 1;
        let job = Job {
            number: self.number,
            editing: editing.clone(),
            edited,
            open,
            progress: self.progress.clone(),
        };
        self.lanes
            .iter()
            .for_each(|lane| _ = lane.send(job.clone()));
    }

    /// Whether it is about the buffers as they are, and no better answer has come before it.
    pub(crate) fn accepts(&mut self, found: &Found) -> bool {
        self.published = self.published.max(found.rank);
        found.rank.0 == self.number && found.rank == self.published
    }
}

fn first_look(job: &Job, tell: &dyn Fn(Found)) -> Result<()> {
    if let Some(path) = job.edited {
        let file = job.editing.model().file(path);
        let faults = file
            .map(|file| job.editing.first_faults(file, &job.progress))
            .transpose()?;
        tell(Found {
            rank: (job.number, false),
            faults: vec![(path, faults.unwrap_or_default())],
            users: None,
        });
    }
    Ok(())
}

fn whole_check(job: &Job, tell: &dyn Fn(Found)) -> Result<()> {
    let model = job.editing.model();
    let mut files = Vec::from_iter(job.open.iter().filter_map(|path| model.file(*path)));
    files.sort_on(|file| Some(file.path) != job.edited);
    for file in &files {
        tell(Found {
            users: Some((file.path, job.editing.users(file, &job.progress)?)),
            ..Found::default()
        });
    }
    if !files.is_empty() {
        let faults = files
            .iter()
            .map(|file| file.path)
            .zip(job.editing.all_faults(&files, &job.progress)?);
        tell(Found {
            rank: (job.number, true),
            faults: faults.collect(),
            users: None,
        });
    }
    Ok(())
}

pub(crate) fn translated(
    fault: &Diagnostic,
    text: &str,
    session: &Session,
    documents: &Documents,
) -> lsp_types::Diagnostic {
    let secrets = session.secrets();
    let words = [Some(&fault.message), fault.hint.as_ref()]
        .into_iter()
        .flatten();
    let related = fault.related.iter().filter_map(|(span, label)| {
        Some(DiagnosticRelatedInformation {
            location: session.location(*span, documents)?,
            message: secrets.text(label).into(),
        })
    });
    lsp_types::Diagnostic {
        range: fault
            .span
            .map(|span| documents.outward(span.file, range_of_span(text, span)))
            .unwrap_or_default(),
        severity: Some(match fault.severity {
            Severity::Error => DiagnosticSeverity::ERROR,
            Severity::Warning => DiagnosticSeverity::WARNING,
            Severity::Note => DiagnosticSeverity::INFORMATION,
        }),
        code: Some(NumberOrString::String(fault.code.to_string())),
        source: Some("reclass-explorer".into()),
        message: Vec::from_iter(words.map(|it| {
            engine::source::words::printable(&secrets.message(it, &fault.quotes)).into_owned()
        }))
        .join("\n"),
        related_information: Some(related.collect()),
        ..Default::default()
    }
}

pub(crate) fn publish(
    uri: &Uri,
    document: &Document,
    faults: &[Diagnostic],
    session: &Session,
    documents: &Documents,
) -> Result<()> {
    let diagnostics = faults
        .iter()
        .map(|fault| translated(fault, &document.text, session, documents));
    wire::notify::<PublishDiagnostics>(PublishDiagnosticsParams::new(
        uri.clone(),
        diagnostics.collect(),
        Some(document.version),
    ))
}

pub(crate) fn clear(uri: &Uri) -> Result<()> {
    wire::notify::<PublishDiagnostics>(PublishDiagnosticsParams::new(uri.clone(), Vec::new(), None))
}

/// A file without any diagnostic looks sound, so one that is not looked at gets the `reason` for that.
pub(crate) fn say_unserved(uri: &Uri, reason: &str) -> Result<()> {
    let notice = lsp_types::Diagnostic {
        severity: Some(DiagnosticSeverity::WARNING),
        source: Some("reclass-explorer".into()),
        message: format!("This file is not checked, as {reason}"),
        ..Default::default()
    };
    wire::notify::<PublishDiagnostics>(PublishDiagnosticsParams::new(
        uri.clone(),
        vec![notice],
        None,
    ))
}
