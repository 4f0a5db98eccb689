//! Applies unified diffs, with their paths as `git diff` writes them.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use diffy::patch_set::{FileMode, FileOperation, FilePatch, ParseOptions, PatchSet};

use super::{Files, hunks};
use crate::engine::source::{Code, Diagnostic, Fallible, Name, Span};
use crate::model::Snapshot;
use crate::settings::CONFIG_FILE;

/// How the model lies in its git repository.
#[derive(Default)]
pub struct Checkout {
    /// From the top of the repository down to the model. git writes paths from the top.
    pub prefix: PathBuf,
    /// Each link in the model that leads to another place in it: its own path, and that place's.
    pub links: Vec<(PathBuf, PathBuf)>,
}

impl Checkout {
    /// The paths under which the model reads the file at `path`. None for a file that is no class or node.
    pub(super) fn names_of(&self, model: &Snapshot, path: Name) -> Vec<Name> {
        let moved = |path: &Path, from: &Path, to: &Path| {
            Some(
                to.join(path.strip_prefix(from).ok()?)
                    .components()
                    .collect::<PathBuf>(),
            )
        };
        let real = self
            .links
            .iter()
            .find_map(|(link, place)| moved(Path::new(&*path), link, place))
            .unwrap_or_else(|| PathBuf::from(&*path));
        let through_links = self
            .links
            .iter()
            .filter_map(|(link, place)| moved(&real, place, link));
        let names = through_links
            .chain([real.clone()])
            .map(|path| Name::new(&path.to_string_lossy()));
        names
            .filter(|name| model.file(*name).is_some() || would_be_read(model, *name))
            .collect()
    }

    /// The path in the model. A diff made with `--relative` inside the model is taken too.
    fn path_in_model(&self, model: &Snapshot, written: &str) -> Option<Name> {
        let path = Path::new(written);
        if !path
            .components()
            .all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
        {
            return None;
        }
        let path = path_clean::clean(path);
        let name = |path: &Path| Name::new(&path.to_string_lossy());
        match path.strip_prefix(&self.prefix) {
            Ok(inside) => Some(name(inside)),
            Err(_) => Some(name(&path)).filter(|name| !self.names_of(model, *name).is_empty()),
        }
    }
}

fn would_be_read(model: &Snapshot, path: Name) -> bool {
    let on_disk = model.config.path_on_disk(path);
    let below = [&model.config.nodes, &model.config.classes]
        .into_iter()
        .find_map(|folder| on_disk.strip_prefix(folder).ok());
    let is_hidden = |folder: &Path| {
        folder
            .iter()
            .any(|part| part.to_string_lossy().starts_with('.'))
    };
    let has_ending =
        path.ends_with(".yaml") || model.config.reclass().is_some() && path.ends_with(".yml");
    has_ending && below.is_some_and(|below| !below.parent().is_some_and(is_hidden))
}

struct Applier<'a> {
    model: &'a Snapshot,
    checkout: &'a Checkout,
    name: Name,
    text: &'a str,
    is_from_git: bool,
    files: Files,
}

pub fn apply(model: &Snapshot, checkout: &Checkout, name: Name, text: &str) -> Fallible<Files> {
    let text = text.trim_start_matches('\u{feff}');
    let is_from_git = text.lines().any(|line| line.starts_with("diff --git "));
    let mut applier = Applier {
        model,
        checkout,
        name,
        text,
        is_from_git,
        files: Files::new(),
    };
    // `git diff` prints nothing for a clean tree, and that is a patch that changes nothing.
    if text.trim().is_empty() {
        return Ok(Files::new());
    }
    if let Some((index, fault)) = hunks::unread_line(text) {
        return Diagnostic::new(Code::BadPatch, fault)
            .at(Span::new(name, index + 1, 1, 0))
            .hint("make it with `git diff`")
            .fail();
    }
    for file in PatchSet::parse(
        text,
        if is_from_git {
            ParseOptions::gitdiff()
        } else {
            ParseOptions::unidiff()
        },
    ) {
        let file = file.map_err(|error| {
            applier
                .error(format!("this is no unified diff: {error}"), "")
                .hint("make it with `git diff`")
        })?;
        applier.apply(&file)?;
    }
    Ok(applier.files)
}

impl Applier<'_> {
    /// An error at the first line of the patch that holds `needle`.
    fn error(&self, message: String, needle: &str) -> Diagnostic {
        let line = self
            .text
            .lines()
            .position(|line| line.contains(needle))
            .unwrap_or(0);
        Diagnostic::new(Code::BadPatch, message).at(Span::new(self.name, line + 1, 1, 0))
    }

    /// The model's names for one of the patch's paths.
    fn names(&self, written: &str, has_side_prefix: bool) -> Fallible<Vec<Name>> {
        let bare = ["a/", "b/", "i/", "w/", "c/"]
            .iter()
            .find_map(|side| written.strip_prefix(side))
            .filter(|_| has_side_prefix)
            .or_else(|| self.without_copy_name(written));
        let Some(path) = self
            .checkout
            .path_in_model(self.model, bare.unwrap_or(written))
        else {
            return self
                .error(
                    format!("the patch names {written}, which lies outside the model"),
                    written,
                )
                .fail();
        };
        if &*path == CONFIG_FILE {
            let error = self.error(
                format!("the patch changes {CONFIG_FILE}, and settings cannot be tried in memory"),
                written,
            );
            return error
                .hint("apply it to a copy of the model, and compare with `diff --against`")
                .fail();
        }
        let names = self.checkout.names_of(self.model, path);
        if names.is_empty() && self.is_misplaced(&path) {
            let error = self.error(
                format!("the patch names {path}, which is not in this model's nodes or classes"),
                written,
            );
            return error
                .hint(
                    "its paths must start at the top of the repository, as `git diff` writes them",
                )
                .fail();
        }
        Ok(names)
    }

    /// `diff -r` starts each path with the name of the copy that it is in.
    fn without_copy_name<'w>(&self, written: &'w str) -> Option<&'w str> {
        let is_known = |path| {
            self.checkout
                .path_in_model(self.model, path)
                .is_some_and(|path| !self.checkout.names_of(self.model, path).is_empty())
        };
        let (copy, inside) = written.split_once('/')?;
        let is_copy = !self.is_from_git && !["", ".."].contains(&copy);
        (is_copy && !is_known(written) && is_known(inside)).then_some(inside)
    }

    /// A patch that was made in another folder, or in a submodule, would pass as one that changes nothing.
    fn is_misplaced(&self, path: &str) -> bool {
        let path = Path::new(path);
        let folder = path.parent().filter(|folder| *folder != Path::new(""));
        let is_like = |known: &Path| {
            known.ends_with(path)
                || folder
                    .zip(known.parent())
                    .is_some_and(|(folder, other)| other.ends_with(folder))
        };
        path.extension()
            .is_some_and(|ending| ending == "yml" || ending == "yaml")
            && (path.iter().any(|part| part == "classes" || part == "nodes")
                || self
                    .model
                    .files()
                    .any(|file| is_like(Path::new(&*file.path))))
    }

    /// git copies a file as it was before the commit, whatever else that commit does to it.
    fn source_text(&self, path: Name, file: &FilePatch<str>) -> Option<Arc<str>> {
        let is_commit = |line: &&str| line.starts_with("From ") || line.starts_with("commit ");
        if file.operation().is_copy() && self.text.lines().filter(is_commit).count() <= 1 {
            return self.model.text_in_model(path);
        }
        self.current(path)
    }

    fn current(&self, path: Name) -> Option<Arc<str>> {
        self.files
            .get(&path)
            .cloned()
            .unwrap_or_else(|| self.model.text_in_model(path))
    }

    fn apply(&mut self, file: &FilePatch<str>) -> Fallible<()> {
        let (old, new, has_side_prefix) = match file.operation() {
            FileOperation::Create(path) => (None, Some(path), true),
            FileOperation::Delete(path) => (Some(path), None, true),
            FileOperation::Modify { original, modified } => (Some(original), Some(modified), true),
            FileOperation::Rename { from, to } | FileOperation::Copy { from, to } => {
                (Some(from), Some(to), false)
            }
        };
        let names = |path: Option<&std::borrow::Cow<str>>| {
            path.map_or(Ok(Vec::new()), |path| self.names(path, has_side_prefix))
        };
        let (mut sources, mut targets) = (names(old)?, names(new)?);
        let written: &str = new.or(old).map_or("", |path| path);
        let is_link = [file.old_mode(), file.new_mode()]
            .into_iter()
            .flatten()
            .any(|mode| matches!(mode, FileMode::Symlink | FileMode::Gitlink));
        let moves_submodule = file
            .patch()
            .as_text()
            .is_some_and(|patch| patch.to_string().contains("\n+Subproject commit "));
        if is_link || moves_submodule {
            let error = self.error(format!("the patch changes the link or submodule {written}, and holds none of the files behind it"), written);
            return error
                .hint("for a submodule, make the patch with `git diff --submodule=diff`")
                .fail();
        }
        // `diff -u x.yml.orig x.yml` and `diff -u x.yml x.yml.new` name the file on one line only.
        if file.operation().is_modify() && (sources.is_empty() || targets.is_empty()) {
            sources.append(&mut targets);
            targets = sources.clone();
        }
        if sources.is_empty() && targets.is_empty() {
            return Ok(());
        }
        let before = match sources.first() {
            Some(path) => self.source_text(*path, file).ok_or_else(|| {
                self.error(
                    format!("the patch changes {path}, which the model lacks or cannot read"),
                    written,
                )
            })?,
            None if old.is_some() => {
                return self
                    .error(
                        format!("the patch moves a file that is no part of the model to {written}"),
                        written,
                    )
                    .fail();
            }
            None => "".into(),
        };
        if let Some(taken) = targets
            .iter()
            .find(|path| !sources.contains(path) && self.current(**path).is_some())
        {
            return self
                .error(
                    format!("the patch creates {taken}, which exists already"),
                    written,
                )
                .fail();
        }
        let after = self.patched(&before, file, written)?;
        if new.is_none() && !after.is_empty() {
            return self
                .error(
                    format!("the patch deletes {written}, which holds more than the patch shows"),
                    written,
                )
                .fail();
        }
        let after: Arc<str> = after.into();
        if !file.operation().is_copy() {
            self.files
                .extend(sources.into_iter().map(|path| (path, None)));
        }
        self.files
            .extend(targets.into_iter().map(|path| (path, Some(after.clone()))));
        Ok(())
    }

    fn patched(&self, before: &str, file: &FilePatch<str>, written: &str) -> Fallible<String> {
        let Some(patch) = file.patch().as_text() else {
            return self
                .error(
                    format!("the patch changes {written} as a binary file"),
                    written,
                )
                .fail();
        };
        diffy::apply(before, patch).map_err(|error| {
            // The library gives the hunk's number only in its message.
            let number: usize = error
                .to_string()
                .rsplit('#')
                .next()
                .and_then(|number| number.parse().ok())
                .unwrap_or(1);
            let lines = || {
                self.text
                    .lines()
                    .enumerate()
                    .skip_while(|(_, line)| !line.contains(written))
            };
            let (index, header) = lines()
                .filter(|(_, line)| line.starts_with("@@ "))
                .nth(number - 1)
                .unwrap_or_default();
            let hint = match () {
                () if diffy::apply(before, &patch.reverse()).is_ok() => {
                    "the model has this change already"
                }
                () if before.contains("\r\n") != self.text.contains("\r\n") => {
                    "the patch and the file have different line endings"
                }
                () => "the lines that it expects are not in the file; make the patch anew",
            };
            let ranges = header.split("@@").nth(1).unwrap_or_default().trim();
            let error = Diagnostic::new(
                Code::BadPatch,
                format!("hunk {number} (@@ {ranges} @@) does not apply to {written}"),
            );
            Box::new(
                error
                    .at(Span::new(self.name, index + 1, 1, header.chars().count()))
                    .hint(hint),
            )
        })
    }
}
