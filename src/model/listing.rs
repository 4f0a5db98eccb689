//! Walks a model's folders, as reclass does.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::{Config, File, Kind};
use crate::source::{Code, Diagnostic, Span};

/// What the walk found besides files.
#[derive(Clone, Default, PartialEq)]
pub struct Listing {
    /// Every folder, by the path through which it was reached.
    pub folders: Vec<PathBuf>,
    /// Every symbolic link, dangling or not.
    pub links: Vec<PathBuf>,
    /// An error here fails every node.
    pub faults: Vec<Diagnostic>,
}

pub fn scan(config: &Config) -> (Vec<File>, Listing) {
    if config.reclass().is_none() {
        return scan_folder(config, Kind::Class);
    }
    let ((mut files, mut listing), (nodes, more)) =
        rayon::join(|| scan_folder(config, Kind::Class), || scan_folder(config, Kind::Node));
    files.extend(nodes);
    listing.folders.extend(more.folders);
    listing.links.extend(more.links);
    listing.faults.extend(more.faults);
    (files, listing)
}

fn scan_folder(config: &Config, kind: Kind) -> (Vec<File>, Listing) {
    let (folder, is_reclass) = (config.folder(kind), config.reclass().is_some());
    let (mut files, mut listing) = (Vec::new(), Listing::default());
    // A fresh checkout often has no nodes, and is still worth opening.
    if kind == Kind::Node && !folder.exists() {
        return (files, listing);
    }
    let is_skipped = |entry: &DirEntry| {
        let name = entry.file_name().as_encoded_bytes();
        let hidden = if is_reclass {
            name.starts_with(b".") || name == b"CVS" || name == b"SCCS"
        } else {
            name == b".git"
        };
        entry.depth() > 0 && hidden && entry.file_type().is_dir()
    };
    let prefix = config.path_in_model(folder);
    let mut add_file = |path: &Path| {
        let below = String::from_utf8_lossy(
            path.as_os_str().as_encoded_bytes().get(folder.as_os_str().len()..).unwrap_or_default(),
        );
        let below = below.trim_start_matches('/');
        let is_yaml = below.ends_with(".yaml") || is_reclass && below.ends_with(".yml");
        if is_yaml {
            let path = if prefix.is_empty() { below.into() } else { [&prefix, below].join("/") };
            files.push(File::new(config, kind, path.as_str().into(), below));
        }
        is_yaml
    };
    for entry in
        WalkDir::new(folder).follow_links(is_reclass).into_iter().filter_entry(|entry| !is_skipped(entry))
    {
        match entry {
            Ok(entry) => {
                listing.links.extend(entry.path_is_symlink().then(|| entry.path().into()));
                if entry.file_type().is_dir() {
                    listing.folders.push(entry.into_path());
                } else {
                    add_file(entry.path());
                }
            }
            Err(error) => {
                let path = error.path().unwrap_or(folder);
                let is_link = path.is_symlink();
                listing.links.extend(is_link.then(|| path.into()));
                // A dangling link with a file's name is a file to reclass, and fails those that use it.
                if !(is_link && error.loop_ancestor().is_none() && add_file(path)) {
                    listing.faults.extend(fault(config, path, &error));
                }
            }
        }
    }
    (files, listing)
}

fn fault(config: &Config, path: &Path, error: &walkdir::Error) -> Option<Diagnostic> {
    let name = config.path_in_model(path);
    let diagnostic = match (error.io_error(), path.read_link()) {
        (None, _) => Diagnostic::new(
            Code::SymlinkLoop,
            format!("the link {name} leads to a folder that holds it, and is not followed"),
        ),
        (Some(_), Ok(target)) if !path.exists() && error.depth() > 0 => Diagnostic::new(
            Code::DanglingLink,
            format!("the link {name} points to {}, which cannot be reached", target.display()),
        ),
        // It vanished during the walk.
        (Some(cause), _) if cause.kind() == std::io::ErrorKind::NotFound && error.depth() > 0 => return None,
        (Some(cause), _) => Diagnostic::new(
            Code::Unreadable,
            format!("cannot read the folder {name}, and then reclass renders no node: {cause}"),
        ),
    };
    Some(diagnostic.at(Span::start_of(name)))
}
