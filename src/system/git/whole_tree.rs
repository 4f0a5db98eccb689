//! A model as it was at a git revision, in a temporary folder. The repository is only read.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

pub struct Revision {
    /// The model's root inside the copy.
    pub root: PathBuf,
    _scratch: TempDir,
}

pub fn check_out(model_root: &Path, revision: &str) -> Result<Revision> {
    let model_root = model_root.canonicalize()?;
    let top = git(&model_root, None, &["rev-parse", "--show-toplevel"])
        .with_context(|| format!("{} is not in a git checkout", model_root.display()))?;
    let top = Path::new(OsStr::from_bytes(top.trim_ascii_end()));
    ensure!(!revision.starts_with('-'), "{revision} is no revision");
    let scratch = crate::system::scratch_folder()?;
    let copy = Copy {
        top,
        tree: scratch.path().join("tree"),
        index: scratch.path().join("index"),
    };
    copy.repository(top, revision)?;
    Ok(Revision {
        root: copy.place_of(&model_root),
        _scratch: scratch,
    })
}

struct Copy<'a> {
    top: &'a Path,
    tree: PathBuf,
    /// An index of our own, so that the repository's stays as it is.
    index: PathBuf,
}

impl Copy<'_> {
    /// A place outside the checkout, such as an installed formula, has no history and stays where it is.
    fn place_of(&self, path: &Path) -> PathBuf {
        path.strip_prefix(self.top)
            .map_or_else(|_| path.into(), |inside| self.tree.join(inside))
    }

    fn repository(&self, repository: &Path, revision: &str) -> Result<()> {
        let place = self.place_of(repository);
        std::fs::create_dir_all(&place)?;
        let with_index = |arguments: &[&str]| git(repository, Some(&self.index), arguments);
        with_index(&["read-tree", revision])
            .with_context(|| format!("cannot read {revision} in {}", repository.display()))?;
        with_index(&[
            "checkout-index",
            "--all",
            "--force",
            &format!("--prefix={}/", place.display()),
        ])?;
        for entry in with_index(&["ls-files", "--stage", "-z"])?.split(|byte| *byte == 0) {
            let Some(tab) = entry.iter().position(|byte| *byte == b'\t') else {
                continue;
            };
            let path = repository.join(OsStr::from_bytes(&entry[tab + 1..]));
            match String::from_utf8_lossy(&entry[..tab])
                .split(' ')
                .collect::<Vec<_>>()[..]
            {
                ["160000", commit, _] if path.join(".git").exists() => {
                    self.repository(&path, commit)?
                }
                ["120000", ..] => {
                    let target = self.place_of(&path).read_link()?;
                    std::fs::remove_file(self.place_of(&path))?;
                    self.link(&path, &target)?;
                }
                _ => {}
            }
        }
        self.keep_unversioned(repository)
    }

    /// Formula links and ignored files, such as generated nodes, are part of the model at any revision.
    fn keep_unversioned(&self, repository: &Path) -> Result<()> {
        for (options, links_only) in [(&["--ignored"][..], false), (&[][..], true)] {
            let listed = git(
                repository,
                None,
                &[
                    &["ls-files", "--others", "--exclude-standard", "-z"],
                    options,
                ]
                .concat(),
            )?;
            for path in listed
                .split(|byte| *byte == 0)
                .filter(|path| !path.is_empty())
                .map(|path| repository.join(OsStr::from_bytes(path)))
            {
                let is_wanted = path.is_symlink()
                    || !links_only
                        && (path.is_dir()
                            || path
                                .extension()
                                .is_some_and(|ending| ending == "yml" || ending == "yaml"));
                let place = self.place_of(&path).components().collect::<PathBuf>();
                if !is_wanted || place.symlink_metadata().is_ok() {
                    continue;
                }
                std::fs::create_dir_all(place.parent().unwrap_or(&self.tree))?;
                match path.read_link() {
                    Ok(target) => self.link(&path, &target)?,
                    Err(_) => symlink(&path, place)?,
                }
            }
        }
        Ok(())
    }

    fn link(&self, path: &Path, target: &Path) -> Result<()> {
        let target = path_clean::clean(path.parent().unwrap_or(path).join(target));
        Ok(symlink(self.place_of(&target), self.place_of(path))?)
    }
}

fn git(folder: &Path, index: Option<&Path>, arguments: &[&str]) -> Result<Vec<u8>> {
    let mut command = Command::new("git");
    // A git hook sets these for its own repository, which a submodule is not.
    command
        .env_remove("GIT_DIR")
        .env_remove("GIT_WORK_TREE")
        .env_remove("GIT_INDEX_FILE");
    command
        .envs(index.map(|index| ("GIT_INDEX_FILE", index)))
        .args([
            "-c",
            "core.sparseCheckout=false",
            "-c",
            "core.splitIndex=false",
        ]);
    let output = command
        .args(arguments)
        .current_dir(folder)
        .output()
        .context("cannot run git")?;
    ensure!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(output.stdout)
}
