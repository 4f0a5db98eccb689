//! A model as it was at a git revision, in a temporary folder. The repository is only read.
//!
//! `history` joins the answers of git into one file system, and this file copies from it
//! what the model reaches. `gaps` collects what has no history.

mod gaps;
mod history;

use std::collections::BTreeSet;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail, ensure};
use tempfile::TempDir;

use self::gaps::Gap;
use self::history::{Entry, History};
use crate::model::{Config, Repository};
use crate::source::Diagnostic;

/// The copy of a model at one revision. Its files go when it is dropped.
pub struct Revision {
    pub config: Config,
    /// What could not be read as it was then.
    pub caveats: Vec<Diagnostic>,
    _scratch: TempDir,
}

pub fn model_at(config: &Config, revision: &str) -> Result<Revision> {
    // As plain text, since an excerpt would show the file as it is now.
    copy_model(config, revision)
        .map_err(|error| anyhow!("cannot read the model at {revision}: {error:#}"))
}

fn copy_model(config: &Config, revision: &str) -> Result<Revision> {
    config.require_plain_folders()?;
    let scratch = super::scratch_folder()?;
    let mut copier = Copier {
        history: History::open(config, repository_of(config)?, revision)?,
        store: scratch.path().join("store"),
        copied: BTreeSet::new(),
    };
    let own_file = copier.restore(&config.own_file())?;
    let older = config.with_own_file(&own_file)?;
    let classes = copier.restore_folder(&older.classes)?;
    let name = older.path_in_model(&older.classes);
    if config.classes.is_dir() {
        ensure!(classes.is_dir(), "the classes folder '{name}' is not in it");
        ensure!(
            classes.starts_with(&copier.store),
            "the classes folder '{name}' is in no git repository"
        );
    }
    let nodes = copier.restore_folder(&older.nodes)?;

    // Links give the two folders the places that they have around the model, and so their files the same names.
    let older = older.copied_into(&scratch.path().join("view"));
    link(&classes, &older.classes)?;
    if !older.nodes.starts_with(&older.classes) {
        link(&nodes, &older.nodes)?;
    }
    Ok(Revision {
        config: older,
        caveats: copier.history.gaps.warnings(config),
        _scratch: scratch,
    })
}

/// The repository whose revisions are meant: that of the model's folder, or else of its classes or nodes.
fn repository_of(config: &Config) -> Result<Repository> {
    let folders = [&config.root, &config.classes, &config.nodes];
    for folder in folders.into_iter().flat_map(|folder| folder.canonicalize()) {
        if let Some(repository) = Repository::around(&folder)? {
            return Ok(repository);
        }
    }
    bail!("{} is not in a git checkout", config.root.display())
}

/// Writes parts of a [`History`] into a folder that stands for `/`.
struct Copier<'a> {
    history: History<'a>,
    store: PathBuf,
    copied: BTreeSet<PathBuf>,
}

impl Copier<'_> {
    /// The nodes or the classes folder, which may lie in another repository.
    fn restore_folder(&mut self, folder: &Path) -> Result<PathBuf> {
        let real = self.history.resolve(folder)?;
        if !self.history.covers(&real)
            && let Some(repository) = Repository::around(&real)?
        {
            self.history.add_separate(repository)?;
        }
        self.restore(folder)
    }

    /// A place that has what `path` had at the revision. Without history, that is the place on disk.
    fn restore(&mut self, path: &Path) -> Result<PathBuf> {
        let real = self.history.resolve(path)?;
        if !self.history.covers(&real) {
            if real.exists() {
                self.history.gaps.note(Gap::Unversioned, &real);
            }
            return Ok(real);
        }
        let mut entries = self.history.below(&real)?;
        entries.retain(|(path, _)| self.copied.insert(path.clone()));
        self.write_files(&entries)?;
        for (path, entry) in &entries {
            let target = match entry {
                Entry::Link(_) | Entry::LinkOnDisk(_) => self.restore(path)?,
                Entry::OnDisk(gap) => {
                    if *gap == Gap::LinkAsFile || path.is_dir() || is_yaml(path) {
                        self.history.gaps.note(*gap, path);
                    }
                    path.clone()
                }
                _ => continue,
            };
            link(&target, &self.place_of(path))?;
        }
        Ok(self.place_of(&real))
    }

    fn write_files(&self, entries: &[(PathBuf, Entry)]) -> Result<()> {
        let files = entries.iter().filter_map(|(path, entry)| match entry {
            Entry::File(repository, blob) => Some((repository, blob.as_str(), path)),
            _ => None,
        });
        let files: Vec<_> = files.collect();
        for batch in files.chunk_by(|(a, ..), (b, ..)| a == b) {
            let blobs: Vec<&str> = batch.iter().map(|(_, blob, _)| *blob).collect();
            let (repository, ..) = batch[0];
            for ((.., path), content) in batch.iter().zip(repository.read(&blobs)?) {
                let place = self.place_of(path);
                make_parent(&place)?;
                std::fs::write(place, content)?;
            }
        }
        Ok(())
    }

    fn place_of(&self, path: &Path) -> PathBuf {
        self.store.join(path.strip_prefix("/").unwrap_or(path))
    }
}

fn is_yaml(path: &Path) -> bool {
    let ending = path.extension();
    ending.is_some_and(|ending| ending == "yml" || ending == "yaml")
}

fn link(target: &Path, place: &Path) -> std::io::Result<()> {
    make_parent(place)?;
    symlink(target, place)
}

fn make_parent(place: &Path) -> std::io::Result<()> {
    place.parent().map_or(Ok(()), std::fs::create_dir_all)
}
