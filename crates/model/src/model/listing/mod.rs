//! Lists a model's files, from its folders or from branches in git.

mod branch;
mod folder;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;

pub(crate) use branch::Blob;

use super::File;
use crate::settings::{Branch, Config, Dialect, Kind, Store};
use engine::reclass::Engine;
use engine::source::{Diagnostic, Name};
use engine::yaml::Value;

/// Where the text of one file is.
pub(crate) enum Source {
    /// At the file's path in the model's tree of files, to be read when it is needed.
    Folder,
    Git(Box<Blob>),
    Overlay(Arc<str>),
}

/// What the scan of a model's folders and git branches found besides node and class files.
#[derive(Clone, Default, PartialEq)]
pub struct Listing {
    /// Every folder that was scanned, by the path through which it was reached, with links unresolved.
    pub folders: Vec<PathBuf>,
    /// Every symbolic link in the scanned folders, dangling or not.
    pub links: Vec<PathBuf>,
    /// The paths to watch for changes to the model: its top folders, and the files in which git records where its
    /// branches are.
    pub watched: Vec<PathBuf>,
    /// The branches of classes that were asked for and do not exist.
    pub(crate) missing_branches: Vec<Branch>,
    /// An error here fails every node.
    pub(crate) faults: Vec<Diagnostic>,
}

type Found = (Vec<Arc<File>>, Listing);

fn list(store: &Store, config: &Config, kind: Kind) -> Found {
    match store {
        Store::Folder(folder) => folder::list(config, kind, folder),
        Store::Branch(of_git) => branch::list(of_git, config, kind),
    }
}

/// Every file of the model.
pub(crate) fn scan(config: &Config) -> Found {
    scan_with(config, config.reclass().is_some())
}

/// The model's classes, and its nodes only if `has_nodes`.
pub(crate) fn scan_with(config: &Config, has_nodes: bool) -> Found {
    let nodes = || match has_nodes {
        true => list(&config.node_store(), config, Kind::Node),
        false => Found::default(),
    };
    if config.has_class_sets() {
        let nodes = nodes();
        let classes = class_sets(config, nodes.0.par_iter().map(Arc::as_ref), |_| false);
        return joined(classes, nodes);
    }
    let classes = || list(&config.class_store(&Value::NULL), config, Kind::Class);
    let (classes, nodes) = rayon::join(classes, nodes);
    let formulas = config.supplied_formulas();
    formulas
        .map(|(name, folder)| folder::list_formula(config, &name, folder))
        .fold(joined(classes, nodes), joined)
}

/// The classes of each environment that `nodes` are in, but for the sets that are known. A repository may
/// have hundreds of other branches.
pub(crate) fn class_sets<'a>(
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
    let of_set = |(set, store): (Name, Store)| {
        let (mut files, listing) = list(&store, config, Kind::Class);
        // Nothing else holds the files yet.
        for file in files.iter_mut().filter_map(Arc::get_mut) {
            file.class_set = Some(set);
        }
        (files, listing)
    };
    sets.into_par_iter()
        .map(of_set)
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
