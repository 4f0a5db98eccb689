//! A model at one moment. A reload or a simulation makes a new snapshot that shares what has not changed.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::index::{Changed, Index};
use super::{Cancelled, Config, Dialect, Disk, File, Kind, Listing, Progress, hints, listing};
use crate::hierarchy::{self, PillarFile, PillarTree};
use crate::pillar::{Depth, RenderRequest, Rendered, Subject};
use crate::reclass::{Engine, Entity, Library};
use crate::source::{Code, Diagnostic, Name, Sources, Span, limits, words};
use crate::yaml::{KeyPath, Value, record};

/// Who put a parameter into a simulated file.
#[derive(Clone, Debug)]
pub struct Author {
    pub description: String,
    pub span: Option<Span>,
    /// The node and key that it was copied from.
    pub copied_from: Option<(Name, KeyPath)>,
    /// Its value is or holds a secret, whatever the parameter is called.
    pub secret: bool,
}

/// Changes to lay over a snapshot, in memory.
#[derive(Default)]
pub struct Edits {
    /// By path in the model. `None` deletes.
    pub files: BTreeMap<Name, Option<Arc<str>>>,
    /// By file and `_param` name.
    pub authors: Vec<((Name, Name), Author)>,
}

pub struct Snapshot {
    pub config: Arc<Config>,
    pub listing: Arc<Listing>,
    index: Index,
    engine: Option<Engine>,
    authors: FxHashMap<(Name, Name), Author>,
    secret_parameters: FxHashMap<Name, Vec<Name>>,
    node_names: OnceLock<Vec<Name>>,
    class_names: OnceLock<Vec<Name>>,
}

impl Snapshot {
    pub fn load(config: Config) -> Arc<Self> {
        let (files, listing) = listing::scan(&config);
        let index = Index::new(&config, files.into_iter().map(Arc::new));
        let engine = if let Dialect::Reclass(settings) = &config.dialect {
            Some(Engine::new(settings.clone()))
        } else {
            None
        };
        Arc::new(Self::new(
            Arc::new(config),
            Arc::new(listing),
            index,
            engine,
        ))
    }

    fn new(
        config: Arc<Config>,
        listing: Arc<Listing>,
        index: Index,
        engine: Option<Engine>,
    ) -> Self {
        Self {
            config,
            listing,
            index,
            engine,
            authors: FxHashMap::default(),
            secret_parameters: FxHashMap::default(),
            node_names: OnceLock::new(),
            class_names: OnceLock::new(),
        }
    }

    fn successor(&self, listing: Arc<Listing>, files: impl Iterator<Item = Arc<File>>) -> Self {
        let index = Index::new(&self.config, files);
        let engine = self
            .engine
            .as_ref()
            .map(|engine| engine.after(&index.changed_since(&self.index).classes));
        Self::new(self.config.clone(), listing, index, engine)
    }

    /// The model as it is on disk now; this very snapshot if nothing has changed.
    ///
    /// It compares every file that was read, so it needs no list of changes, and a lost event loses nothing.
    pub fn reload(self: &Arc<Self>) -> Result<Arc<Self>> {
        let (wanted, host) = self.config.search.clone();
        let config = Config::find(wanted, host)?;
        if config.settings != self.config.settings {
            return Ok(Self::load(config));
        }
        let (found, listing) = listing::scan(&config);
        let mut changed = found.len() != self.index.by_path.len() || listing != *self.listing;
        let mut files = Vec::with_capacity(found.len());
        for file in found {
            let known = self.index.by_path.get(&file.path);
            let current = known.map_or(Some(false), |known| known.is_current(&config));
            changed |= current == Some(false);
            files.push(
                known
                    .filter(|_| current == Some(true))
                    .cloned()
                    .unwrap_or_else(|| Arc::new(file)),
            );
        }
        Ok(if changed {
            Arc::new(self.successor(Arc::new(listing), files.into_iter()))
        } else {
            self.clone()
        })
    }

    pub fn edited(self: &Arc<Self>, edits: Edits) -> Arc<Self> {
        let written = edits.files.iter().filter_map(|(path, text)| {
            let on_disk = self.config.path_on_disk(*path);
            let below = |kind| Some((kind, on_disk.strip_prefix(self.config.folder(kind)).ok()?));
            let (kind, below) = below(Kind::Node).or_else(|| below(Kind::Class))?;
            Some(Arc::new(
                File::new(&self.config, kind, *path, &below.to_string_lossy())
                    .with_text(&self.config, text.clone()?),
            ))
        });
        let touched: FxHashSet<Name> = edits.files.keys().copied().collect();
        let kept = self
            .index
            .by_path
            .values()
            .filter(|file| !touched.contains(&file.path))
            .cloned();
        let mut edited = self.successor(self.listing.clone(), kept.chain(written));
        edited.authors = self.authors.clone();
        edited.authors.extend(edits.authors);
        for ((file, parameter), _) in edited.authors.iter().filter(|(_, author)| author.secret) {
            edited
                .secret_parameters
                .entry(*file)
                .or_default()
                .push(*parameter);
        }
        Arc::new(edited)
    }

    /// `None` if the settings or the model's own faults differ, and so every node may.
    pub(super) fn changed_since(&self, earlier: &Self) -> Option<Changed> {
        let comparable =
            Arc::ptr_eq(&self.config, &earlier.config) && self.errors().eq(earlier.errors());
        comparable.then(|| self.index.changed_since(&earlier.index))
    }

    /// The files that were added, removed, or read by `earlier` with another text. Sorted.
    pub fn edited_since(&self, earlier: &Self) -> Vec<Name> {
        let differs = |file: &&File| match earlier.file(file.path) {
            Some(old) => {
                !std::ptr::eq(old, *file)
                    && old.is_read()
                    && old.text(&earlier.config) != file.text(&self.config)
            }
            None => true,
        };
        sorted(
            self.files()
                .filter(differs)
                .chain(earlier.files().filter(|old| self.file(old.path).is_none()))
                .map(|file| &file.path),
        )
    }

    /// Frees the caches of a snapshot that is kept only for comparison.
    pub fn forget(&self) {
        self.engine.iter().for_each(Engine::forget);
    }

    /// What is wrong with the folders themselves.
    pub fn faults(&self) -> impl Iterator<Item = &Diagnostic> {
        self.listing.faults.iter().chain(&self.index.duplicates)
    }

    fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.faults().filter(|fault| fault.is_error())
    }

    /// Sorted.
    pub fn nodes(&self) -> &[Name] {
        self.node_names.get_or_init(|| match &self.config.dialect {
            Dialect::Reclass(_) => sorted(self.index.nodes.keys()),
            Dialect::Hierarchy(settings) => hierarchy::nodes(self, settings, self.class_names()),
        })
    }

    /// Sorted.
    pub fn class_names(&self) -> &[Name] {
        self.class_names
            .get_or_init(|| sorted(self.index.classes.keys()))
    }

    /// In no particular order.
    pub fn files(&self) -> impl Iterator<Item = &File> {
        self.index.by_path.values().map(Arc::as_ref)
    }

    pub fn file(&self, path: Name) -> Option<&File> {
        self.index.by_path.get(&path).map(Arc::as_ref)
    }

    pub fn file_of(&self, subject: Subject) -> Option<&File> {
        let is_node = matches!(subject, Subject::Node(_)) && self.engine.is_some();
        if is_node {
            &self.index.nodes
        } else {
            &self.index.classes
        }
        .get(&subject.name())
        .map(Arc::as_ref)
    }

    /// The folder into which the master writes node files.
    pub fn generated_folder(&self) -> Name {
        self.config
            .path_in_model(&self.config.nodes.join("_generated"))
    }

    pub fn author(&self, file: Name, parameter: Name) -> Option<&Author> {
        self.authors.get(&(file, parameter))
    }

    /// The parameters of a simulated file that were built from secrets.
    pub fn secret_parameters(&self, file: Name) -> Vec<Name> {
        self.secret_parameters
            .get(&file)
            .cloned()
            .unwrap_or_default()
    }

    /// The node of this name, or else the class.
    pub fn subject(&self, name: &str) -> Result<Subject, Box<Diagnostic>> {
        let name = Name::new(name);
        let found = [Subject::Node(name), Subject::Class(name)]
            .into_iter()
            .find(|subject| self.file_of(*subject).is_some());
        found.ok_or_else(|| Box::new(self.not_found(Subject::Node(name))))
    }

    fn not_found(&self, subject: Subject) -> Diagnostic {
        let Subject::Node(name) = subject else {
            let error = Diagnostic::new(
                Code::ClassNotFound,
                format!("there is no class {}", subject.name()),
            );
            return error.maybe_hint(hints::missing_class(self, subject.name()));
        };
        let nodes = || self.nodes().iter().map(|node| node.as_str());
        let longer: Vec<&str> = nodes().filter(|node| node.starts_with(&*name)).collect();
        let hint = match words::near(&name, nodes()) {
            _ if self.index.classes.contains_key(&name) => {
                "there is a class of that name, which --class previews".into()
            }
            _ if !longer.is_empty() => format!("did you mean {}?", words::some_of(&longer, 5)),
            Some(near) => format!("did you mean {near}?"),
            None => "`reclass-explorer nodes` lists the nodes".into(),
        };
        Diagnostic::new(Code::NodeNotFound, format!("there is no node {name}")).hint(hint)
    }

    /// Nodes with one class list together, so that their shared merge stays in the processor's cache.
    pub fn in_render_order(
        &self,
        nodes: &[Name],
        progress: &Progress,
    ) -> Result<Vec<Name>, Cancelled> {
        let class_list = |name: &Name| {
            let classes = self
                .file_of(Subject::Node(*name))
                .map(|file| file.includes(&self.config));
            (FxBuildHasher.hash_one(classes), *name)
        };
        let mut keyed = progress.map(nodes, class_list)?;
        keyed.sort_by_key(|(class_list, _)| *class_list);
        Ok(keyed.into_iter().map(|(_, name)| name).collect())
    }

    /// Parses on all cores the files that one subject is about to need.
    pub fn read_ahead(&self, subject: Subject) {
        let (mut level, mut seen) = (Vec::from_iter(self.file_of(subject)), FxHashSet::default());
        while !level.is_empty() {
            let included: Vec<Name> = level
                .par_iter()
                .flat_map_iter(|file| file.includes(&self.config))
                .collect();
            level = included
                .into_iter()
                .filter(|name| seen.insert(*name))
                .filter_map(|name| self.file_of(Subject::Class(name)))
                .collect();
        }
    }

    pub fn render(&self, subject: Subject, depth: Depth) -> Rendered {
        self.answer(RenderRequest::new(subject, depth))
    }

    pub fn answer(&self, request: RenderRequest) -> Rendered {
        let file = self.file_of(request.subject);
        let rendered = match (&self.config.dialect, &self.engine) {
            (Dialect::Hierarchy(settings), _) => file.and_then(|file| {
                Some(hierarchy::render(
                    self,
                    settings,
                    file.pillar_file(&self.config)?,
                    request,
                ))
            }),
            (_, engine) => file.and_then(|file| {
                Some(
                    engine
                        .as_ref()?
                        .render(self, file.entity(&self.config)?, request),
                )
            }),
        };
        let mut rendered = rendered.unwrap_or_else(|| Rendered {
            diagnostics: vec![self.not_found(request.subject)],
            ..Rendered::empty(request.subject)
        });
        rendered.diagnostics.splice(..0, self.errors().cloned());
        self.conceal_simulated(&mut rendered);
        if request.depth < Depth::Everything {
            return rendered;
        }
        rendered
            .diagnostics
            .sort_by_key(|diagnostic| (diagnostic.severity, diagnostic.code.sort_key()));
        for (index, diagnostic) in rendered.diagnostics.iter_mut().enumerate() {
            diagnostic.node = Some(request.subject.name());
            let exact = (index < limits::HINTS)
                .then(|| hints::line_of_reference(self, diagnostic))
                .flatten();
            diagnostic
                .related
                .extend(exact.map(|span| (span, "the reference".into())));
            diagnostic.chain = diagnostic
                .span
                .map_or_else(Vec::new, |span| rendered.tree.chain_to(span.file));
        }
        rendered.with_secrets_spread()
    }

    /// A file keeps no trace of what its values were built from, so the marks are put back.
    fn conceal_simulated(&self, node: &mut Rendered) {
        let files = self.secret_parameters.iter();
        let values = files.flat_map(|(file, names)| {
            names.iter().filter_map(|name| {
                self.file(*file)?
                    .written(&self.config)
                    .dig(&["_param", name])?
                    .span
            })
        });
        let spans: FxHashSet<Span> = values.collect();
        if !spans.is_empty() {
            node.conceal_written_at(&spans);
        }
    }

    /// The pillar as Salt gets it.
    pub fn pillar(&self, node: &Rendered) -> Value {
        if self.engine.is_none() {
            return node.parameters.clone();
        }
        let about = record! {
            "nodename" => node.subject.name(),
            "applications" => Value::list(&node.applications),
            "classes" => Value::list(&node.classes),
            "environment" => &node.environment,
        };
        node.parameters.with("__reclass__", about)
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
            .map_or_else(|| Disk.text(file), |file| file.text(&self.config))
    }
}

impl Library for Snapshot {
    fn class(&self, name: Name) -> Option<&Entity> {
        self.index.classes.get(&name)?.entity(&self.config)
    }

    fn node(&self, name: Name) -> Option<&Entity> {
        self.index.nodes.get(&name)?.entity(&self.config)
    }

    fn node_names(&self) -> Vec<Name> {
        self.nodes().to_vec()
    }

    fn node_path(&self, name: Name) -> String {
        let path = self
            .index
            .nodes
            .get(&name)
            .map(|file| self.config.path_on_disk(file.path).with_extension(""))
            .unwrap_or_default();
        let below = path.strip_prefix(&self.config.nodes).unwrap_or(&path);
        let composes = self
            .config
            .reclass()
            .is_some_and(|settings| settings.compose_node_name);
        let at_top = below.parent() == Some(Path::new(""));
        format!(
            "{}{}",
            if at_top && !composes { "./" } else { "" },
            below.display()
        )
    }

    fn missing_class_hint(&self, name: Name) -> Option<String> {
        hints::missing_class(self, name)
    }
}

impl PillarTree for Snapshot {
    fn pillar_file(&self, name: Name) -> Option<&PillarFile> {
        self.index.classes.get(&name)?.pillar_file(&self.config)
    }

    fn missing_file_hint(&self, name: Name) -> Option<String> {
        hints::missing_class(self, name)
    }
}
