//! Walks a model's folders as reclass does, on all cores: the walk is half the cost of rendering one node.

use std::ffi::OsStr;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::{Found, Listing, joined};
use crate::files::EntryKind;
use crate::model::File;
use crate::model::paths::is_entered;
use crate::settings::{Config, Kind};
use engine::source::{Code, Diagnostic, Span, limits, path_to_text};

pub(crate) fn list(config: &Config, kind: Kind, folder: &Path) -> Found {
    let top = Folder {
        path: folder.into(),
        below: String::new(),
        links_above: Vec::new(),
    };
    let walk = Walk {
        config,
        kind,
        prefix: config.path_in_model(folder).as_str(),
        links_seen: AtomicUsize::new(0),
    };
    // A fresh checkout often has no nodes, and is still worth opening.
    let mut found = if kind == Kind::Node && config.stores.is_none() && !config.tree.exists(folder)
    {
        Found::default()
    } else {
        let parts = walk.read(top);
        let files = Vec::with_capacity(parts.iter().map(|part| part.0.len()).sum());
        let listing = Listing {
            folders: Vec::with_capacity(parts.len()),
            ..Listing::default()
        };
        parts.into_iter().fold((files, listing), joined)
    };
    found.1.watched.push(folder.into());
    found
}

/// The classes of a formula, named as if `classes/service` linked them. Their paths are their real ones.
pub(crate) fn list_formula(config: &Config, name: &str, folder: &Path) -> Found {
    let (mut files, listing) = list(config, Kind::Class, folder);
    let prefix = config.path_in_model(folder);
    for file in &mut files {
        let below = format!("service/{name}{}", &file.path[prefix.len()..]);
        *file = File::new(config, Kind::Class, file.path, &below).into();
    }
    (files, listing)
}

struct Walk<'a> {
    config: &'a Config,
    kind: Kind,
    /// The top folder's path in the model.
    prefix: &'a str,
    links_seen: AtomicUsize,
}

struct Folder {
    path: PathBuf,
    /// From the top folder, with a final slash unless it is empty.
    below: String,
    /// The real folders that hold the links on the way here. A link to any folder around one of them is a loop.
    links_above: Vec<PathBuf>,
}

impl Walk<'_> {
    /// One part for each folder. Joining them on the way up would copy each file once for each level.
    fn read(&self, folder: Folder) -> Vec<Found> {
        let (mut found, mut inner) = (Found::default(), Vec::new());
        match self.config.tree.entries(&folder.path) {
            Ok(entries) => inner.extend(
                entries
                    .iter()
                    .filter_map(|(name, kind)| self.sort_entry(&folder, name, *kind, &mut found)),
            ),
            // It vanished during the walk.
            Err(error) if error.kind() == ErrorKind::NotFound && !folder.below.is_empty() => {
                return Vec::new();
            }
            Err(error) => {
                let message = format!("cannot read this folder, and then no node renders: {error}");
                found
                    .1
                    .faults
                    .push(self.fault(Code::Unreadable, &folder.path, message));
            }
        }
        found.1.folders.push(folder.path);
        let inner: Vec<_> = inner.into_par_iter().map(|it| self.read(it)).collect();
        Vec::from_iter([found].into_iter().chain(inner.into_iter().flatten()))
    }

    /// Notes a file or a link, and returns a folder that is to be entered.
    fn sort_entry(
        &self,
        folder: &Folder,
        file_name: &OsStr,
        kind: EntryKind,
        (files, listing): &mut Found,
    ) -> Option<Folder> {
        let tree = &self.config.tree;
        let name = path_to_text(file_name.as_ref());
        let link = (kind == EntryKind::Link).then(|| folder.path.join(file_name));
        listing.links.extend(link.clone());
        if kind != EntryKind::Folder && !link.as_ref().is_some_and(|link| tree.is_folder(link)) {
            // A dangling link with a file's name is a file to reclass, and fails those that use it.
            if self.config.has_model_ending(&name) {
                let path = [
                    self.prefix,
                    if self.prefix.is_empty() { "" } else { "/" },
                    &folder.below,
                    &name,
                ]
                .concat();
                files.push(Arc::new(File::new(
                    self.config,
                    self.kind,
                    path.as_str().into(),
                    &path[path.len() - folder.below.len() - name.len()..],
                )));
            } else if let Some(link) = link.filter(|link| !tree.exists(link)) {
                let message = format!(
                    "this link points to {}, which cannot be reached",
                    tree.link_target(&link)?.display()
                );
                listing
                    .faults
                    .push(self.fault(Code::DanglingLink, &link, message));
            }
            return None;
        }
        if !is_entered(self.config, &name, link.is_some()) {
            return None;
        }
        let mut links_above = folder.links_above.clone();
        if let Some(link) = link {
            let seen = self.links_seen.fetch_add(1, Ordering::Relaxed);
            if seen >= limits::FOLDER_LINKS {
                let message = format!(
                    "more than {} links to folders are reached",
                    limits::FOLDER_LINKS
                );
                listing.faults.extend(
                    (seen == limits::FOLDER_LINKS)
                        .then(|| self.fault(Code::LimitExceeded, &link, message)),
                );
                return None;
            }
            links_above.push(tree.real_path(&folder.path)?);
            let target = tree.real_path(&link)?;
            if links_above.iter().any(|above| above.starts_with(&target)) {
                listing.faults.push(self.fault(
                    Code::SymlinkLoop,
                    &link,
                    "this link leads to a folder that holds it, and is not followed".into(),
                ));
                return None;
            }
        }
        Some(Folder {
            path: folder.path.join(file_name),
            below: [&folder.below, &*name, "/"].concat(),
            links_above,
        })
    }

    fn fault(&self, code: Code, path: &Path, message: String) -> Diagnostic {
        Diagnostic::new(code, message).at(Span::start_of(self.config.path_in_model(path)))
    }
}
