//! The file system that a model's folders and settings are read from: the disk, or a git revision of it.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::read_text;
use crate::engine::source::{Fallible, Name};

/// Files by their absolute paths. Links are followed, as the kernel follows them.
pub trait FileTree: Send + Sync {
    /// What a folder holds, in no particular order.
    fn entries(&self, folder: &Path) -> io::Result<Vec<(OsString, EntryKind)>>;
    /// `path` without links. `None` if it leads nowhere.
    fn real_path(&self, path: &Path) -> Option<PathBuf>;
    /// What the link at `path` says. `None` for anything but a link.
    fn link_target(&self, path: &Path) -> Option<PathBuf>;
    fn is_folder(&self, path: &Path) -> bool;
    /// `file` is its name in diagnostics.
    fn text(&self, path: &Path, file: Name) -> Fallible<Arc<str>>;

    fn exists(&self, path: &Path) -> bool {
        self.real_path(path).is_some()
    }

    fn is_file(&self, path: &Path) -> bool {
        self.exists(path) && !self.is_folder(path)
    }
}

/// What an entry of a folder is itself, before any link is followed.
#[derive(Clone, Copy, PartialEq)]
pub enum EntryKind {
    File,
    Folder,
    Link,
}

/// The files as they are now.
pub struct OnDisk;

impl FileTree for OnDisk {
    fn entries(&self, folder: &Path) -> io::Result<Vec<(OsString, EntryKind)>> {
        let described = |entry: std::fs::DirEntry| {
            let kind = match entry.file_type().ok()? {
                kind if kind.is_symlink() => EntryKind::Link,
                kind if kind.is_dir() => EntryKind::Folder,
                _ => EntryKind::File,
            };
            Some((entry.file_name(), kind))
        };
        Ok(folder.read_dir()?.flatten().filter_map(described).collect())
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        path.canonicalize().ok()
    }

    fn link_target(&self, path: &Path) -> Option<PathBuf> {
        path.read_link().ok()
    }

    fn is_folder(&self, path: &Path) -> bool {
        path.is_dir()
    }

    fn text(&self, path: &Path, file: Name) -> Fallible<Arc<str>> {
        read_text(path, file)
    }

    fn exists(&self, path: &Path) -> bool {
        path.exists()
    }
}
