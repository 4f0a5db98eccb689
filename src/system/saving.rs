//! Saves an events file, the only kind of file that the explorer and `follow` write.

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
    let mut model_folders = model
        .listing
        .folders
        .iter()
        .chain([&model.config.root])
        .filter_map(|folder| folder.canonicalize().ok());
    ensure!(
        !model_folders.any(|inside| folder.starts_with(inside)),
        "{} is inside the model, which is never written to",
        path.display()
    );
    let name = Name::new(&path.to_string_lossy());
    let holds_events = || {
        Disk.text(name)
            .is_some_and(|text| Event::read_all(name, &text).is_ok())
    };
    ensure!(
        !path.exists() || holds_events(),
        "{} exists and is no events file",
        path.display()
    );
    // Owner-only, as a payload may hold secrets; and whole or not at all.
    let mut file = tempfile::NamedTempFile::new_in(&folder).with_context(cannot)?;
    file.write_all(Event::write_all(events).as_bytes())
        .with_context(cannot)?;
    file.persist(&path).with_context(cannot)
}
