//! A copy of a model's file for the user's editor, so that saving it changes nothing on a master.

use std::fs::OpenOptions;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::{saving, scratch_folder};
use crate::model::{Snapshot, read_text};
use crate::source::Name;

/// Only its owner can read it. It goes when it is dropped, with any backup that the editor left beside it.
pub struct PrivateCopy {
    pub path: PathBuf,
    /// The file of the model that it stands for.
    pub file: Name,
    pub original: Arc<str>,
    _folder: TempDir,
}

impl PrivateCopy {
    pub fn new(file: Name, text: Arc<str>, model: &Snapshot) -> Result<Self> {
        saving::refuse_inside(&std::env::temp_dir(), model)?;
        let folder = scratch_folder()?;
        // It keeps its name, by which an editor knows the language.
        let name = Path::new(&*file).file_name().unwrap_or_default();
        let path = folder.path().join(name);
        OpenOptions::new()
            .write(true)
            .create_new(true)
            .mode(0o600)
            .open(&path)
            .and_then(|mut copy| copy.write_all(text.as_bytes()))
            .with_context(|| format!("cannot make a copy of {file}"))?;
        Ok(Self {
            path,
            file,
            original: text,
            _folder: folder,
        })
    }

    /// The text as the editor left it.
    pub fn read(&self) -> Result<Arc<str>> {
        Ok(read_text(&self.path, self.file)?)
    }
}
