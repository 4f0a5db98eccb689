//! Where files come from: the disk, or a state of a git repository. Knows nothing of reclass.

pub mod repository;
mod revision;
mod text;
mod tree;

use std::os::unix::fs::PermissionsExt;

pub use repository::Repository;
pub use revision::{Point, Revision};
pub use text::{Disk, read_text, text_of};
pub use tree::{EntryKind, FileTree, OnDisk};

/// A temporary folder that only its owner can enter, and that goes when it is dropped.
pub fn scratch_folder() -> anyhow::Result<tempfile::TempDir> {
    let folder = tempfile::Builder::new()
        .prefix("reclass-explorer-")
        .permissions(std::fs::Permissions::from_mode(0o700))
        .tempdir();
    anyhow::Context::context(folder, "cannot make a temporary folder")
}
