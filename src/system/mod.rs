//! The world outside the model: the watcher, Salt's commands, the user's editor, saved events and unpacked
//! samples. Knows nothing of the screen.

mod child;
pub mod cluster;
pub mod drafts;
pub mod editor;
pub mod formulas;
pub mod salt;
pub mod samples;
pub mod saving;
pub mod watcher;

use std::os::unix::fs::PermissionsExt;

/// A temporary folder that only its owner can enter, and that goes when it is dropped.
pub fn scratch_folder() -> anyhow::Result<tempfile::TempDir> {
    let folder = tempfile::Builder::new()
        .prefix("reclass-explorer-")
        .permissions(std::fs::Permissions::from_mode(0o700))
        .tempdir();
    anyhow::Context::context(folder, "cannot make a temporary folder")
}
