//! Lists the files of a git branch as reclass's `yaml_git` storage does, without a checkout.

use std::sync::Arc;

use anyhow::Result;
use indexmap::IndexMap;

use super::{Found, Listing, Source};
use crate::files::repository::{Mode, TreeEntry};
use crate::files::text_of;
use crate::model::File;
use crate::model::paths::name_of;
use crate::settings::{Branch, Config, Kind};
use engine::source::{Code, Diagnostic, Fallible, Name};

/// One file of a branch.
pub(crate) struct Blob {
    pub(crate) text: Fallible<Arc<str>>,
    /// From the top of the repository.
    pub(crate) path: String,
    /// What `nodeinfo` calls the file.
    pub(crate) uri: String,
}

pub(super) fn list(branch: &Branch, config: &Config, kind: Kind) -> Found {
    let mut listing = Listing {
        watched: branch.repository.places_of_branch(&branch.name),
        ..Listing::default()
    };
    let fault = |reason: String| {
        let message = format!("cannot read {}: {reason}", branch.describe());
        Diagnostic::new(Code::Unreadable, message).at(branch.span)
    };
    match files(branch, config, kind) {
        Ok(Some(files)) => return (files, listing),
        Ok(None) if kind == Kind::Class => listing.missing_branches.push(branch.clone()),
        Ok(None) => listing.faults.push(fault("there is no such branch".into())),
        Err(error) => listing.faults.push(fault(format!("{error:#}"))),
    }
    (Vec::new(), listing)
}

/// `None` if there is no such branch.
fn files(branch: &Branch, config: &Config, kind: Kind) -> Result<Option<Vec<Arc<File>>>> {
    let Some(commit) = config.commit_of(branch)? else {
        return Ok(None);
    };
    // reclass files everything under its class name, nodes too. Of two with one name, the later stays.
    let mut by_name: IndexMap<Name, TreeEntry> = IndexMap::new();
    for entry in branch.repository.entries(&commit)? {
        let path = entry.path.to_string_lossy();
        // A link is not followed: its target's name is read as YAML.
        if entry.mode != Mode::Submodule && config.has_model_ending(&path) {
            by_name.insert(name_of(config, Kind::Class, &path), entry);
        }
    }
    by_name.retain(|name, _| holds(branch, kind, name));

    let blobs: Vec<&str> = by_name.values().map(|entry| &*entry.object).collect();
    let contents = branch.repository.read(&blobs)?;
    let top = config.path_in_model(&branch.top());
    let file = |((whole_name, entry), bytes): ((&Name, &TreeEntry), Vec<u8>)| {
        let inside = entry.path.to_string_lossy();
        let path = Name::new(&format!("{top}/{inside}"));
        let name = match kind {
            Kind::Node => name_of(config, kind, &inside),
            Kind::Class => Name::new(branch.below_root(whole_name).unwrap_or(whole_name)),
        };
        let blob = Blob {
            text: text_of(&bytes, path),
            uri: format!("git_fs://{} {} {inside}", branch.address, branch.name),
            path: inside.into(),
        };
        File::named(kind, path, name, Source::Git(Box::new(blob))).into()
    };
    Ok(Some(by_name.iter().zip(contents).map(file).collect()))
}

fn holds(branch: &Branch, kind: Kind, whole_name: &str) -> bool {
    match (&branch.root, kind) {
        (None, _) => true,
        // reclass compares text here, so the root `nodes` takes in `nodes_old` too.
        (Some(root), Kind::Node) => whole_name.starts_with(root),
        (Some(_), Kind::Class) => branch.below_root(whole_name).is_some(),
    }
}
