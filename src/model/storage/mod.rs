//! Where a model's files come from: a folder or a branch in git. An overlay in memory lies on either.
//!
//! A [`Store`] lists files, and each file's [`Source`] gives its text. A folder is read through a [`FileTree`],
//! which is the disk or a git revision of it. Nothing above them knows the difference.

mod branch;
mod folder;
mod repository;
mod revision;
mod stores;
mod tree;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;

pub use branch::{Blob, Branch};
pub use repository::Repository;
pub use revision::{Point, Revision};
pub use stores::{STORAGE_TYPE, Stores};
pub use tree::{EntryKind, FileTree, OnDisk};

use super::{Config, Dialect, File, Kind};
use crate::reclass::Engine;
use crate::source::{Diagnostic, Name};
use crate::yaml::{Value, python};

/// What holds the nodes, or the classes of an environment.
#[derive(Clone, Debug, PartialEq)]
pub enum Store {
    Folder(PathBuf),
    Branch(Branch),
}

/// Where the text of one file is.
pub enum Source {
    /// At the file's path in the model's [`FileTree`], to be read when it is needed.
    Folder,
    Git(Box<Blob>),
    Overlay(Arc<str>),
}

/// What listing the stores found besides files.
#[derive(Clone, Default, PartialEq)]
pub struct Listing {
    /// Every folder, by the path through which it was reached.
    pub folders: Vec<PathBuf>,
    /// Every symbolic link, dangling or not.
    pub links: Vec<PathBuf>,
    /// What changes on disk when a store does: its top folder, or the files that say where its branch is.
    pub watched: Vec<PathBuf>,
    /// The branches of classes that were asked for and do not exist.
    pub missing_branches: Vec<Branch>,
    /// An error here fails every node.
    pub faults: Vec<Diagnostic>,
}

type Found = (Vec<File>, Listing);

impl Store {
    /// The folder by which its files are named. A branch's is not on disk.
    pub fn folder(&self) -> PathBuf {
        match self {
            Self::Folder(folder) => folder.clone(),
            Self::Branch(branch) => branch.folder(),
        }
    }

    fn list(&self, config: &Config, kind: Kind) -> Found {
        match self {
            Self::Folder(folder) => folder::list(config, kind, folder),
            Self::Branch(branch) => branch.list(config, kind),
        }
    }
}

impl Config {
    fn node_store(&self) -> Store {
        match &self.stores {
            Some(stores) => stores.nodes.clone(),
            None => Store::Folder(self.nodes.clone()),
        }
    }

    /// Where the nodes of `environment` get their classes.
    pub(super) fn class_store(&self, environment: &Value) -> Store {
        match &self.stores {
            Some(stores) => stores.classes_for(&python::str(&environment.data)),
            None => Store::Folder(self.classes.clone()),
        }
    }

    /// Whether environments can have classes of their own.
    pub(super) fn has_class_sets(&self) -> bool {
        self.stores.as_ref().is_some_and(|stores| stores.vary())
    }

    /// The name of the set of classes that `store` holds.
    pub(super) fn class_set(&self, store: &Store) -> Name {
        self.path_in_model(&store.folder())
    }
}

/// Every file of the model.
pub fn scan(config: &Config) -> Found {
    let nodes = || match config.reclass() {
        Some(_) => config.node_store().list(config, Kind::Node),
        None => Found::default(),
    };
    if config.has_class_sets() {
        let nodes = nodes();
        let classes = class_sets(config, nodes.0.par_iter(), |_| false);
        return joined(classes, nodes);
    }
    let classes = || config.class_store(&Value::NULL).list(config, Kind::Class);
    let (classes, nodes) = rayon::join(classes, nodes);
    joined(classes, nodes)
}

/// The classes of each environment that `nodes` are in, but for the sets that are known. A repository may
/// have hundreds of other branches.
pub fn class_sets<'a>(
    config: &Config,
    nodes: impl ParallelIterator<Item = &'a File>,
    is_known: impl Fn(Name) -> bool,
) -> Found {
    let Dialect::Reclass(settings) = &config.dialect else {
        return Found::default();
    };
    let engine = Engine::new(settings.clone());
    let mut environments: Vec<Value> = nodes
        .filter_map(|node| Some(engine.environment_of(node.entity(config)?)))
        .collect();
    environments.push(settings.default_environment.clone());
    environments.extend(settings.minion_environment.clone());
    let stores = environments.iter().map(|name| config.class_store(name));
    let mut sets: BTreeMap<Name, Store> = stores
        .map(|store| (config.class_set(&store), store))
        .collect();
    sets.retain(|set, _| !is_known(*set));
    let list = |(set, store): (Name, Store)| {
        let (mut files, listing) = store.list(config, Kind::Class);
        for file in &mut files {
            file.class_set = Some(set);
        }
        (files, listing)
    };
    sets.into_par_iter()
        .map(list)
        .reduce(Found::default, joined)
}

fn joined((mut files, mut listing): Found, (more_files, more): Found) -> Found {
    files.extend(more_files);
    listing.extend(more);
    (files, listing)
}

impl Listing {
    pub(super) fn extend(&mut self, more: Self) {
        self.folders.extend(more.folders);
        self.links.extend(more.links);
        self.watched.extend(more.watched);
        self.missing_branches.extend(more.missing_branches);
        self.faults.extend(more.faults);
    }
}
