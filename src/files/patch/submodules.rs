//! The ways in which git writes a submodule's change into a patch.

use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use regex::Regex;

use crate::files::Repository;

/// Each submodule that the patch says has changed, with the index of that line.
pub fn changed(patch: &str) -> Vec<(usize, &str)> {
    static NOTICE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^Submodule (.+?) (?:[0-9a-f]+\.\.\.?[0-9a-f]+|contains modified content)")
            .expect("a valid pattern")
    });
    let named = |(index, line)| Some((index, NOTICE.captures(line)?.get(1)?.as_str()));
    patch.lines().enumerate().filter_map(named).collect()
}

/// `git diff --submodule=diff` starts the paths of a rename at the submodule, and all others at the top.
pub fn with_whole_renames(patch: &[u8], submodules: &[(usize, &str)]) -> Vec<u8> {
    const HEADERS: [&str; 4] = ["rename from ", "rename to ", "copy from ", "copy to "];
    let (mut whole, mut inside) = (Vec::with_capacity(patch.len()), None);
    for (index, line) in patch.split_inclusive(|byte| *byte == b'\n').enumerate() {
        if line.starts_with(b"diff --git ") {
            // The paths start after a side's letter and its slash.
            let line = String::from_utf8_lossy(line);
            let path = line.split_once('/').map_or("", |(_, path)| path);
            let mut earlier = submodules.iter().rev().filter(|(start, _)| *start < index);
            inside = earlier.find(|(_, name)| {
                path.strip_prefix(name)
                    .is_some_and(|rest| rest.starts_with('/'))
            });
        }
        let header = HEADERS
            .iter()
            .find(|header| line.starts_with(header.as_bytes()));
        match header.zip(inside) {
            Some((header, (_, submodule))) => {
                let quote = usize::from(line.get(header.len()) == Some(&b'"'));
                let (start, path) = line.split_at(header.len() + quote);
                whole.extend([start, submodule.as_bytes(), b"/", path].concat());
            }
            None => whole.extend(line),
        }
    }
    whole
}

/// The patch that takes the submodule or clone in `folder` to `revision`. It starts from the commit that is
/// checked out there, or from the one that the model's commit `at` records.
pub fn upgrade(folder: &Path, revision: &str, model: &Path, at: Option<&str>) -> Result<Vec<u8>> {
    let shown = folder.display();
    let folder = folder
        .canonicalize()
        .ok()
        .filter(|real| real.join(".git").exists());
    let folder =
        folder.with_context(|| format!("{shown} is no submodule or clone that is checked out"))?;
    let model = model.canonicalize()?;
    let top = Repository::top_above(&model).unwrap_or(&model);
    let path = folder
        .strip_prefix(top)
        .ok()
        .filter(|path| *path != Path::new(""));
    let path = path
        .with_context(|| format!("{shown} does not lie inside {}", top.display()))?
        .display();
    let recorded = at.and_then(|at| {
        Repository::at(top)
            .text(&["rev-parse", "--verify", &format!("{at}:{path}")])
            .ok()
    });
    let repository = Repository::at(&folder);
    let commit = |name: &str| {
        let missing = || format!("{shown} has no revision {name}; fetch it there first");
        repository.object_of(name, "commit").with_context(missing)
    };
    repository.run(&[
        "diff-tree",
        "-p",
        "--binary",
        "--no-renames",
        &format!("--src-prefix=a/{path}/"),
        &format!("--dst-prefix=b/{path}/"),
        &commit(recorded.as_deref().unwrap_or("HEAD"))?,
        &commit(revision)?,
    ])
}
