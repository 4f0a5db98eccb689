//! The model at one commit of a history, regenerated if git does not hold what its masters write.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::classify::{Masters, Regenerated, node_file};
use crate::engine::pillar::{Depth, Subject};
use crate::engine::source::Name;
use crate::model::{Cancelled, Progress, Snapshot, Survey};
use crate::settings::Kind;

/// By path in the model. `None` is no file.
pub type Texts = BTreeMap<Name, Option<Arc<str>>>;

#[derive(Clone)]
pub struct State {
    /// The files as git has them.
    pub stored: Arc<Snapshot>,
    /// What is rendered: those, with what the masters write.
    pub model: Arc<Snapshot>,
    /// Why no node renders. The files are then those of a later commit.
    pub bad_settings: Option<String>,
    writing: Option<Arc<Writing>>,
}

/// What the masters write at one commit.
#[derive(Default)]
struct Writing {
    /// Every node that was a master at this commit or a later one.
    masters: Vec<Name>,
    /// Of those that exist.
    survey: Option<Arc<Survey>>,
    /// Each defined node with its master.
    definitions: FxHashMap<Name, Name>,
    /// The masters that fail. Their nodes keep the files of a later commit, and count as failing.
    blocked: Vec<Name>,
    texts: Texts,
}

impl State {
    pub fn of(model: Arc<Snapshot>) -> Self {
        Self {
            stored: model.clone(),
            model,
            bad_settings: None,
            writing: None,
        }
    }

    /// `survey` has every master of `stored`. `None` if they define no node.
    pub fn regenerated(survey: &Survey, progress: &Progress) -> Result<Option<Self>, Cancelled> {
        let stored = survey.snapshot.clone();
        let none = Writing {
            masters: survey.masters(),
            ..Writing::default()
        };
        let writing = Arc::new(none).next(&stored, &[], progress)?;
        let model = stored.next_in_series(writing.texts.clone());
        let has_definitions = !writing.definitions.is_empty();
        Ok(has_definitions.then(|| Self {
            stored,
            model,
            bad_settings: None,
            writing: Some(writing),
        }))
    }

    pub fn is_regenerated(&self) -> bool {
        self.writing.is_some()
    }

    /// The files that masters write for other nodes than themselves.
    pub fn defined_files(&self) -> Vec<Name> {
        let nodes = self.writing.iter().flat_map(|it| {
            it.definitions
                .keys()
                .filter(|node| !it.masters.contains(node))
        });
        nodes
            .filter_map(|node| Some(self.model.file_of(Subject::Node(*node))?.path))
            .collect()
    }

    /// Why `node` has no pillar, whatever its files say.
    pub fn obstacle(&self, node: Name) -> Option<String> {
        let of_master = || {
            let writing = self.writing.as_ref()?;
            let master = writing
                .definitions
                .get(&node)
                .filter(|it| writing.blocked.contains(it) && **it != node)?;
            Some(format!(
                "its master {master} fails, and so cannot generate it"
            ))
        };
        self.bad_settings.clone().or_else(of_master)
    }

    pub fn with_texts(&self, texts: Texts, progress: &Progress) -> Result<Self, Cancelled> {
        if texts.is_empty() {
            return Ok(self.clone());
        }
        let stored = self.stored.next_in_series(texts.clone());
        let Some(old) = &self.writing else {
            return Ok(Self::of(stored));
        };
        let writing = old.next(&stored, &Vec::from_iter(texts.keys().copied()), progress)?;
        // Only what differs, so that a node whose file is written as before is not rendered again.
        let paths = texts
            .keys()
            .chain(old.texts.keys())
            .chain(writing.texts.keys());
        let wanted = paths.map(|path| {
            (
                *path,
                writing
                    .texts
                    .get(path)
                    .cloned()
                    .unwrap_or_else(|| stored.text_in_model(*path)),
            )
        });
        let model = self.model.next_in_series(
            wanted
                .filter(|(path, text)| self.model.text_in_model(*path) != *text)
                .collect(),
        );
        Ok(Self {
            stored,
            model,
            bad_settings: None,
            writing: Some(writing),
        })
    }

    /// `stored` was listed anew.
    pub fn with_files(
        &self,
        stored: Arc<Snapshot>,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let Some(old) = &self.writing else {
            return Ok(Self::of(stored));
        };
        let nodes = stored
            .files()
            .filter(|file| file.kind == Kind::Node)
            .map(|file| file.path);
        let edited = nodes.filter(|path| {
            stored.is_generated(*path)
                || stored.text_in_model(*path) != self.stored.text_in_model(*path)
        });
        let writing = old.next(&stored, &Vec::from_iter(edited), progress)?;
        let model = stored.next_in_series(writing.texts.clone());
        Ok(Self {
            stored,
            model,
            bad_settings: None,
            writing: Some(writing),
        })
    }
}

impl Writing {
    fn next(
        self: &Arc<Self>,
        stored: &Arc<Snapshot>,
        edited: &[Name],
        progress: &Progress,
    ) -> Result<Arc<Self>, Cancelled> {
        let files = edited.iter().filter_map(|path| stored.file(*path));
        let mut candidates = Vec::from_iter(
            files
                .filter(|file| file.kind == Kind::Node)
                .map(|file| file.name),
        );
        candidates.extend(&self.masters);
        candidates.retain(|name| stored.file_of(Subject::Node(*name)).is_some());
        candidates.sort_unstable();
        candidates.dedup();
        let survey = Survey::of_nodes(
            stored,
            &candidates,
            Depth::Values,
            self.survey.as_deref(),
            progress,
        )?;
        let digests =
            |survey: &Survey| Vec::from_iter(survey.statuses.iter().map(|it| (it.name, it.digest)));
        let is_as_before = self
            .survey
            .as_deref()
            .is_some_and(|known| digests(known) == digests(&survey));
        if is_as_before && !edited.iter().any(|path| stored.is_generated(*path)) {
            let (masters, definitions, blocked, texts) = (
                self.masters.clone(),
                self.definitions.clone(),
                self.blocked.clone(),
                self.texts.clone(),
            );
            return Ok(Arc::new(Self {
                masters,
                survey: Some(Arc::new(survey)),
                definitions,
                blocked,
                texts,
            }));
        }
        // A master that fails may have lost the class that makes it one.
        let writers = survey
            .statuses
            .iter()
            .filter(|it| it.role.master || it.fails() && self.masters.contains(&it.name));
        let names = Vec::from_iter(writers.map(|it| it.name));
        let written = Regenerated::of(
            stored,
            &Masters {
                names: names.clone(),
                are_all: true,
            },
            progress,
        )?;
        let path_of = |model: &Snapshot, node: Name| Some(model.file_of(Subject::Node(node))?.path);
        let paths = written
            .nodes
            .iter()
            .filter_map(|node| path_of(&written.model, *node).or(path_of(stored, *node)));
        let mut next = Self {
            masters: [&self.masters[..], &names].concat(),
            survey: Some(Arc::new(survey)),
            definitions: written
                .definitions
                .iter()
                .map(|(node, it)| (*node, it.master))
                .collect(),
            blocked: names
                .into_iter()
                .filter(|master| written.is_blocked(*master))
                .collect(),
            texts: paths
                .map(|path| (path, written.model.text_in_model(path)))
                .collect(),
        };
        next.masters.sort_unstable();
        next.masters.dedup();
        for (node, master) in self
            .definitions
            .iter()
            .filter(|(_, master)| next.blocked.contains(master))
        {
            next.definitions.entry(*node).or_insert(*master);
            let path = node_file::path_of(stored, node);
            next.texts
                .extend(self.texts.get(&path).map(|text| (path, text.clone())));
        }
        Ok(Arc::new(next))
    }
}
