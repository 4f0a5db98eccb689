//! A model at one moment. A reload or a simulation makes a new snapshot that shares what has not changed.

mod by_class_list;
mod changes;
mod class_sets;
mod containment;
mod library;
mod other_engines;
mod other_entries;
mod renamed_nodes;
mod render;
mod secret_files;

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

pub use changes::{Author, Edits};
pub use containment::panics_are_caught;

use self::other_engines::OtherEngines;
use super::index::{Index, LayeredMap};
use super::usage::Usage;
use super::{File, Listing, listing};
use crate::settings::{Config, Dialect};
use engine::hierarchy;
use engine::pillar::Subject;
use engine::reclass::Engine;
use engine::secrets::SecretStore;
use engine::source::{Code, Diagnostic, Fallible, Name, Sources};

/// A model's settings and files at one moment, from which any node can be rendered. It never changes: a reload or an
/// edit makes a new snapshot. Files are read when they are first needed.
pub struct Snapshot {
    pub config: Arc<Config>,
    /// The folders and links that the scan for the model's files found.
    pub listing: Arc<Listing>,
    index: Index,
    engine: Option<Engine>,
    /// The edits that lie over the stored files, by path. `None` is a deleted file.
    overlay: LayeredMap<Option<Arc<str>>>,
    /// What wrote each generated parameter, by file and then by `_param`.
    authors: LayeredMap<Arc<FxHashMap<Name, Author>>>,
    /// `None` unless secrets are to be hidden.
    secrets: Option<Arc<SecretStore>>,
    other_engines: OtherEngines,
    /// The nodes that go by the name which they have on the newer side. Empty except on the older side of a comparison.
    own_names: renamed_nodes::OwnNames,
    /// The models of the master's other `reclass` entries. All snapshots with the same `config` share them.
    other_entries: Arc<OnceLock<Vec<Arc<Snapshot>>>>,
    pub(super) usage: Usage,
    pub(super) generated_folder: OnceLock<Name>,
    pub(super) foreign_folders: OnceLock<Vec<std::path::PathBuf>>,
    pub(super) schema_files: OnceLock<Vec<super::SchemaFile>>,
    node_names: OnceLock<Vec<Name>>,
    class_names: OnceLock<Vec<Name>>,
}

impl Snapshot {
    /// The text of the node or class file at `path`. `None` for any other path, and if the file cannot be read.
    pub fn text_in_model(&self, path: Name) -> Option<Arc<str>> {
        self.file(path).and_then(|_| self.text(path))
    }

    /// Lists the files of the model that `config` describes, without looking for secrets. For tests.
    #[cfg(any(test, feature = "fixtures"))]
    pub fn load(config: Config) -> Arc<Self> {
        Self::load_with_secrets(config, None)
    }

    /// Loads a snapshot from `config`, such as this model under other settings. The secrets in its files are added to
    /// this snapshot's store of secrets, if it has one.
    pub fn load_beside(&self, config: Config) -> Arc<Self> {
        Self::of_config(config, self.secret_store().cloned())
    }

    /// Lists the files of the model that `config` describes, and returns its snapshot. If `secrets` is given, that
    /// store learns the secrets of all the files, so that output can hide them.
    pub fn load_with_secrets(config: Config, secrets: Option<Arc<SecretStore>>) -> Arc<Self> {
        let model = Self::of_config(config, secrets);
        model.add_secrets_around();
        model
    }

    fn of_config(config: Config, secrets: Option<Arc<SecretStore>>) -> Arc<Self> {
        let (files, listing) = listing::scan(&config);
        Self::of_files(config, files, listing, secrets)
    }

    fn of_files(
        config: Config,
        files: Vec<Arc<File>>,
        listing: Listing,
        secrets: Option<Arc<SecretStore>>,
    ) -> Arc<Self> {
        secrets
            .iter()
            .for_each(|store| config.register_secrets(store));
        let index = Index::new(&config, files);
        let engine = if let Dialect::Reclass(settings) = &config.dialect {
            Some(Engine::new(settings.clone()))
        } else {
            None
        };
        let model = Self::new(Arc::new(config), Arc::new(listing), index, engine, secrets);
        model.add_secrets_of(model.index.by_path.values().cloned());
        Arc::new(model)
    }

    fn new(
        config: Arc<Config>,
        listing: Arc<Listing>,
        index: Index,
        engine: Option<Engine>,
        secrets: Option<Arc<SecretStore>>,
    ) -> Self {
        Self {
            config,
            listing,
            index,
            engine,
            overlay: LayeredMap::default(),
            authors: LayeredMap::default(),
            secrets,
            other_engines: OtherEngines::default(),
            own_names: Arc::default(),
            other_entries: Arc::default(),
            usage: Usage::default(),
            generated_folder: OnceLock::new(),
            foreign_folders: OnceLock::new(),
            schema_files: OnceLock::new(),
            node_names: OnceLock::new(),
            class_names: OnceLock::new(),
        }
    }

    /// The errors and warnings about the settings or the folders themselves, such as a dangling link or two files with
    /// one name. An error among them fails every node.
    pub fn faults(&self) -> impl Iterator<Item = &Diagnostic> {
        let of_files = self.listing.faults.iter().chain(&self.index.duplicates);
        self.config.faults.iter().chain(of_files)
    }

    fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.faults().filter(|fault| fault.is_error())
    }

    /// The names of all nodes, sorted. Nodes that only another `reclass` entry of the master has are included.
    pub fn nodes(&self) -> &[Name] {
        self.node_names.get_or_init(|| match &self.config.dialect {
            Dialect::Reclass(_) => self.nodes_of_all_entries(),
            Dialect::Hierarchy(settings) => hierarchy::nodes(self, settings, self.class_names()),
        })
    }

    /// The names of all classes, sorted. In a hierarchy_pillar tree, every file counts as a class.
    pub fn class_names(&self) -> &[Name] {
        self.class_names
            .get_or_init(|| sorted(self.index.classes.keys()))
    }

    /// All node and class files, in no particular order.
    pub fn files(&self) -> impl Iterator<Item = &File> {
        self.index.by_path.values().map(Arc::as_ref)
    }

    /// The node or class file at `path`, a path in the model. `None` for any other path.
    pub fn file(&self, path: Name) -> Option<&File> {
        self.index.by_path.get(&path).map(Arc::as_ref)
    }

    /// The file that defines a node or class. `None` if this model has none. Of a class that several environments have,
    /// the default environment's file.
    pub fn file_of(&self, subject: Subject) -> Option<&File> {
        let is_node = matches!(subject, Subject::Node(_)) && self.engine.is_some();
        if is_node {
            &self.index.nodes
        } else {
            &self.index.classes
        }
        .get(&self.by_own_name(subject).name())
        .map(Arc::as_ref)
    }

    /// The texts that open and close a reference in this model, usually `${` and `}`.
    pub fn reference_marks(&self) -> [&str; 2] {
        let marks = self.config.reclass().map(|settings| &settings.reference);
        marks.map_or(["${", "}"], |marks| [&marks.open, &marks.close])
    }

    /// Whether `text` holds a reclass reference, such as `${a:b}`. Always false in a hierarchy_pillar tree.
    pub fn has_reference(&self, text: &str) -> bool {
        self.config
            .reclass()
            .is_some_and(|settings| !settings.references_in(text).is_empty())
    }

    /// The node definition or classify rule that wrote the `_param` named `parameter` into `file`. `None` unless an
    /// in-memory edit has recorded one.
    pub fn author(&self, file: Name, parameter: Name) -> Option<&Author> {
        self.authors.get(&file)?.get(&parameter)
    }

    /// What a user means by `name`: the node of this name, or else the class, or else the only node whose name starts
    /// with these dotted parts. Fails if there is none, or several.
    pub fn subject(&self, name: &str) -> Fallible<Subject> {
        let [node, class] = [Subject::Node, Subject::Class].map(|subject| subject(Name::new(name)));
        let exact = [node, class]
            .into_iter()
            .find(|subject| self.file_of(*subject).is_some());
        exact.map_or_else(|| self.find_node(name).map(Subject::Node), Ok)
    }

    /// The full name of the node `name`, or of the only node whose name starts with these dotted parts: `cmp01` finds
    /// `cmp01.lab.local`. Fails if there is none, or several.
    pub fn find_node(&self, name: &str) -> Fallible<Name> {
        let whole = Subject::Node(Name::new(name));
        if self.file_of(whole).is_some() || self.is_of_other_entry(whole) {
            return Ok(whole.name());
        }
        let is_longer = |node: &Name| {
            node.strip_prefix(name)
                .is_some_and(|rest| rest.starts_with('.'))
        };
        match self
            .nodes()
            .iter()
            .copied()
            .filter(is_longer)
            .collect::<Vec<_>>()
        {
            longer if longer.is_empty() => self.not_found(whole).fail(),
            longer if longer.len() == 1 => Ok(longer[0]),
            longer => Diagnostic::new(
                Code::NodeNotFound,
                format!("{name} is short for {} nodes", longer.len()),
            )
            .hint("write more of the name")
            .listing(longer)
            .fail(),
        }
    }
}

fn sorted<'a>(names: impl Iterator<Item = &'a Name>) -> Vec<Name> {
    let mut names: Vec<Name> = names.copied().collect();
    names.sort_unstable();
    names
}

impl Sources for Snapshot {
    fn text(&self, file: Name) -> Option<Arc<str>> {
        self.file(file)
            .map_or_else(|| self.config.text(file), |file| file.text(&self.config))
    }
}
