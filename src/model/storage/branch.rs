//! Lists the files of a git branch as reclass's `yaml_git` storage does, without a checkout.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use indexmap::IndexMap;

use super::repository::{Mode, Repository, TreeEntry};
use super::{Found, Listing, Source};
use crate::model::file::{name_of, text_of};
use crate::model::{Config, File, Kind};
use crate::source::{Code, Diagnostic, Fallible, Name, Span};

/// The branch that stands for the one named after a node's environment.
pub const OF_ENVIRONMENT: &str = "__env__";

/// The part of a git branch that holds nodes or classes.
#[derive(Clone, Debug, PartialEq)]
pub struct Branch {
    pub repository: Repository,
    /// The repository as the settings name it, without a password.
    pub address: String,
    pub name: String,
    /// The folder in the branch, with dots for slashes as in a class name.
    pub root: Option<String>,
    /// With `@` and the branch's name after it, the folder by which the files are named.
    pub label: PathBuf,
    /// Where the settings name the repository.
    pub span: Option<Span>,
}

/// One file of a branch.
pub struct Blob {
    pub text: Fallible<Arc<str>>,
    /// From the top of the repository.
    pub path: String,
    /// What `nodeinfo` calls the file.
    pub uri: String,
}

impl Branch {
    pub fn follows_environment(&self) -> bool {
        self.name == OF_ENVIRONMENT
    }

    fn top(&self) -> PathBuf {
        format!("{}@{}", self.label.display(), self.name).into()
    }

    pub fn folder(&self) -> PathBuf {
        match &self.root {
            Some(root) => self.top().join(root.replace('.', "/").trim_matches('/')),
            None => self.top(),
        }
    }

    pub fn describe(&self) -> String {
        let root = self.root.as_ref().map(|root| format!(", root {root}"));
        let root = root.unwrap_or_default();
        format!("{}, branch {}{root}", self.address, self.name)
    }

    pub(super) fn list(&self, config: &Config, kind: Kind) -> Found {
        let mut listing = Listing {
            watched: self.repository.places_of_branch(&self.name),
            ..Listing::default()
        };
        let fault = |reason: String| {
            let message = format!("cannot read {}: {reason}", self.describe());
            Diagnostic::new(Code::Unreadable, message).at(self.span)
        };
        match self.files(config, kind) {
            Ok(Some(files)) => return (files, listing),
            Ok(None) if kind == Kind::Class => listing.missing_branches.push(self.clone()),
            Ok(None) => listing.faults.push(fault("there is no such branch".into())),
            Err(error) => listing.faults.push(fault(format!("{error:#}"))),
        }
        (Vec::new(), listing)
    }

    /// `None` if there is no such branch.
    fn files(&self, config: &Config, kind: Kind) -> Result<Option<Vec<File>>> {
        let Some(commit) = self.repository.tip_of(&self.name)? else {
            return Ok(None);
        };
        // reclass files everything under its class name, nodes too. Of two with one name, the later stays.
        let mut by_name: IndexMap<Name, TreeEntry> = IndexMap::new();
        for entry in self.repository.entries(&commit)? {
            let path = entry.path.to_string_lossy();
            // A link is not followed: its target's name is read as YAML.
            if entry.mode != Mode::Submodule && config.has_model_ending(&path) {
                by_name.insert(name_of(config, Kind::Class, &path), entry);
            }
        }
        by_name.retain(|name, _| self.holds(kind, name));

        let blobs: Vec<&str> = by_name.values().map(|entry| &*entry.object).collect();
        let contents = self.repository.read(&blobs)?;
        let top = config.path_in_model(&self.top());
        let file = |((whole_name, entry), bytes): ((&Name, &TreeEntry), Vec<u8>)| {
            let inside = entry.path.to_string_lossy();
            let path = Name::new(&format!("{top}/{inside}"));
            let name = match kind {
                Kind::Node => name_of(config, kind, &inside),
                Kind::Class => Name::new(self.below_root(whole_name).unwrap_or(whole_name)),
            };
            let blob = Blob {
                text: text_of(&bytes, path),
                uri: format!("git_fs://{} {} {inside}", self.address, self.name),
                path: inside.into(),
            };
            File::named(kind, path, name, Source::Git(Box::new(blob)))
        };
        Ok(Some(by_name.iter().zip(contents).map(file).collect()))
    }

    fn holds(&self, kind: Kind, whole_name: &str) -> bool {
        match (&self.root, kind) {
            (None, _) => true,
            // reclass compares text here, so the root `nodes` takes in `nodes_old` too.
            (Some(root), Kind::Node) => whole_name.starts_with(root),
            (Some(_), Kind::Class) => self.below_root(whole_name).is_some(),
        }
    }

    /// The rest of a dotted name that starts with the root.
    pub fn below_root<'a>(&self, whole_name: &'a str) -> Option<&'a str> {
        whole_name
            .strip_prefix(self.root.as_deref()?)?
            .strip_prefix('.')
    }
}
