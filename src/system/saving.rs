//! Saves events files and patches, the only files that the explorer and `follow` leave behind.

use std::fs::File;
use std::io::{Seek, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::classify::Event;
use crate::model::{Disk, Snapshot};
use crate::source::{Name, Sources};

/// An events file that grows as events arrive, and is whole after each.
pub struct EventLog {
    file: File,
    is_empty: bool,
}

impl EventLog {
    /// Starts the file anew. It refuses what [`save_events`] refuses.
    pub fn create(path: &Path, model: &Snapshot) -> Result<Self> {
        Ok(Self {
            file: write_events(path, &[], model)?,
            is_empty: true,
        })
    }

    pub fn add(&mut self, event: &Event) -> Result<()> {
        // The first event is written over the `[]` of an empty list, which is shorter.
        if std::mem::take(&mut self.is_empty) {
            self.file.rewind()?;
        }
        let text = Event::write_all(std::slice::from_ref(event));
        self.file
            .write_all(text.as_bytes())
            .context("cannot record the event")
    }
}

/// Refuses a place inside the model, and a file that holds anything but events.
pub fn save_events(path: &Path, events: &[Event], model: &Snapshot) -> Result<()> {
    write_events(path, events, model).map(drop)
}

fn write_events(path: &Path, events: &[Event], model: &Snapshot) -> Result<File> {
    let is_events = |name, text: &str| Event::read_all(name, text).is_ok();
    write(
        path,
        &Event::write_all(events),
        "events file",
        is_events,
        model,
    )
}

/// Refuses a place inside the model, and a file that holds anything but a patch.
pub fn save_patch(path: &Path, patch: &str, model: &Snapshot) -> Result<()> {
    let is_patch = |_, text: &str| text.starts_with("diff --git ");
    write(path, patch, "patch", is_patch, model).map(drop)
}

/// Fails if `folder` is the model's or lies in it.
pub fn refuse_inside(folder: &Path, model: &Snapshot) -> Result<()> {
    let cannot = || format!("cannot write in {}", folder.display());
    let real = folder.canonicalize().with_context(cannot)?;
    ensure!(
        !is_inside(&real, model),
        "{} is inside the model, which is never written to",
        folder.display()
    );
    Ok(())
}

/// `folder` has its links followed.
fn is_inside(folder: &Path, model: &Snapshot) -> bool {
    let model_folders = model.listing.folders.iter().chain([&model.config.root]);
    model_folders
        .filter_map(|inside| inside.canonicalize().ok())
        .any(|inside| folder.starts_with(inside))
}

/// Writes over a file only if that `is_same_kind`.
fn write(
    path: &Path,
    text: &str,
    kind: &str,
    is_same_kind: impl Fn(Name, &str) -> bool,
    model: &Snapshot,
) -> Result<File> {
    let cannot = || format!("cannot write {}", path.display());
    let path = path
        .canonicalize()
        .or_else(|_| std::path::absolute(path))
        .with_context(cannot)?;
    let folder = path
        .parent()
        .with_context(cannot)?
        .canonicalize()
        .with_context(cannot)?;
    ensure!(
        !is_inside(&folder, model),
        "{} is inside the model, which is never written to",
        path.display()
    );
    let name = Name::new(&path.to_string_lossy());
    let is_replaceable = || Disk.text(name).is_some_and(|old| is_same_kind(name, &old));
    ensure!(
        !path.exists() || is_replaceable(),
        "{} exists and is no {kind}",
        path.display()
    );
    // Owner-only, as a payload or a patch may hold secrets; and whole or not at all.
    let mut file = tempfile::NamedTempFile::new_in(&folder).with_context(cannot)?;
    file.write_all(text.as_bytes()).with_context(cannot)?;
    file.persist(&path).with_context(cannot)
}
