//! The commits of a repository, along first parents.

use std::io::BufRead;

use anyhow::{Context, Result};

use super::Repository;
use super::dialogue::Dialogue;

#[derive(Clone, Debug, PartialEq)]
pub struct Commit {
    pub id: String,
    /// The first one. A shallow clone hides that of its oldest commit.
    pub parent: Option<String>,
    pub author: String,
    /// When it was written, as in 2026-03-01T14:05:00+01:00.
    pub date: String,
    /// When it was put on its branch, which after a review can be much later.
    pub committed: String,
    pub subject: String,
}

impl Commit {
    pub fn short(&self) -> &str {
        short(&self.id)
    }
}

pub fn short(id: &str) -> &str {
    id.get(..8).unwrap_or(id)
}

/// The newest first. git lists them only as fast as they are taken.
pub struct Commits(Dialogue);

impl Iterator for Commits {
    type Item = Commit;

    fn next(&mut self) -> Option<Commit> {
        let mut record = Vec::new();
        // A line that names the commit, and one in our format.
        for _ in 0..2 {
            self.0.answers.read_until(b'\n', &mut record).ok()?;
        }
        let record = String::from_utf8_lossy(&record);
        let mut fields = record
            .strip_prefix("commit ")?
            .split('\0')
            .map(|field| field.trim().to_string());
        Some(Commit {
            id: fields.next()?,
            parent: fields.next()?.split_whitespace().next().map(String::from),
            author: fields.next()?,
            date: fields.next()?,
            committed: fields.next()?,
            subject: fields.next()?,
        })
    }
}

impl Repository {
    /// `selection` is what `git rev-list` takes: ids and ranges of them, limits, and paths.
    pub fn commits(&self, selection: &[&str]) -> Result<Commits> {
        let format = "--format=%x00%P%x00%aN%x00%aI%x00%cI%x00%s";
        let arguments = [
            &["rev-list", "--first-parent", "--encoding=UTF-8", format],
            selection,
        ]
        .concat();
        Dialogue::start(self, &arguments).map(Commits)
    }

    pub fn commit(&self, revision: &str) -> Result<Commit> {
        let unknown = || format!("git knows no revision {revision} of this model");
        let id = self.object_of(revision, "commit").with_context(unknown)?;
        self.commits(&["-1", &id])?.next().with_context(unknown)
    }

    /// The id of the commit or tree that `revision` names. `A...B` names the commit at which the two parted.
    pub(super) fn object_of(&self, revision: &str, kind: &str) -> Option<String> {
        let id = |name: &str| {
            self.text(&["rev-parse", "--verify", "--end-of-options", name])
                .ok()
        };
        let object = match revision.split_once("...") {
            Some((a, b)) if !revision.contains(':') => self
                .text(&["merge-base", &id(or_head(a))?, &id(or_head(b))?])
                .ok()?,
            _ => id(revision)?,
        };
        id(&format!("{object}^{{{kind}}}"))
    }

    /// Whether the history of the commit `tip` holds `commit`.
    pub fn leads_to(&self, tip: &str, commit: &str) -> bool {
        self.text(&["merge-base", "--is-ancestor", commit, tip])
            .is_ok()
    }
}

/// The older and the newer revision of `A..B` or `A...B`, as `git diff` takes them.
pub fn ends_of_range(range: &str) -> Option<(&str, &str)> {
    match range.split_once("...") {
        // After a colon comes a path, or a text to search for.
        _ if range.starts_with(':') => None,
        Some((_, newer)) => Some((range, or_head(newer))),
        None => range
            .split_once("..")
            .map(|(older, newer)| (or_head(older), or_head(newer))),
    }
}

fn or_head(revision: &str) -> &str {
    if revision.is_empty() {
        "HEAD"
    } else {
        revision
    }
}
