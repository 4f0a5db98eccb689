//! Where files come from: the disk, a state of a git repository, or a patch on either. Knows nothing of reclass.

pub mod commits;
mod dialogue;
mod naming;
mod objects;
mod overlay;
pub mod patch;
pub mod repository;
mod revision;
mod sparse;
mod text;
mod tree;

use std::os::unix::fs::PermissionsExt;

pub use commits::Commit;
pub use naming::ends_of_range;
pub use objects::{Objects, PathChange};
pub use overlay::Overlay;
pub use repository::Repository;
pub(crate) use revision::{Local, Point, Revision};
pub(crate) use sparse::Sparse;
pub(crate) use text::read_text_with_metadata;
pub use text::{Disk, read_text, text_of};
pub use tree::{Entry, FileTree, follow_links};
pub(crate) use tree::{EntryKind, OnDisk, is_empty_folder};

/// Makes a temporary folder that only its owner can enter, and that is deleted when it is dropped.
pub fn scratch_folder() -> anyhow::Result<tempfile::TempDir> {
    let folder = tempfile::Builder::new()
        .prefix("reclass-explorer-")
        .permissions(std::fs::Permissions::from_mode(0o700))
        .tempdir();
    anyhow::Context::context(folder, "cannot make a temporary folder")
}
