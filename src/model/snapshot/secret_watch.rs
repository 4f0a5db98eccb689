//! Shows each rendered node, and the files behind it, to the store of secrets.

use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Snapshot;
use crate::engine::pillar::{ClassListId, Rendered};
use crate::engine::secrets::{ClassSecrets, FileSecrets, Lesson, NodeValues, SecretStore, Syntax};
use crate::engine::source::{Diagnostic, Name};
use crate::engine::yaml::Value;
use crate::model::File;
use crate::settings::Kind;

pub struct SecretWatch {
    pub lesson: Arc<Lesson>,
    names: Once,
    by_file: Mutex<FxHashMap<Name, Arc<FileSecrets>>>,
    by_classes: Mutex<FxHashMap<ClassListId, Arc<Learnt>>>,
}

/// What the first node of a class list has taught.
struct Learnt {
    secrets: Arc<ClassSecrets>,
    diagnostics: Vec<Diagnostic>,
}

impl SecretWatch {
    pub fn new(store: Arc<SecretStore>) -> Self {
        Self {
            lesson: Lesson::new(store),
            names: Once::new(),
            by_file: Mutex::default(),
            by_classes: Mutex::default(),
        }
    }

    /// The watch of a later snapshot, which goes on with this one's lesson.
    pub fn continued(&self, is_unchanged: impl Fn(Name) -> bool) -> Self {
        let mut by_file = lock(&self.by_file).clone();
        by_file.retain(|file, _| is_unchanged(*file));
        Self {
            lesson: self.lesson.clone(),
            names: Once::new(),
            by_file: Mutex::new(by_file),
            by_classes: Mutex::default(),
        }
    }

    /// Of a snapshot that has the files of `earlier` and `new` ones, it spares learning every name again.
    pub fn inherit_names<'a>(&self, earlier: &Self, new: impl Iterator<Item = &'a File>) {
        if earlier.names.is_completed() {
            self.names.call_once(|| {
                self.lesson
                    .store
                    .learn_names(new.flat_map(|file| [file.name, file.path]))
            });
        }
    }

    /// The store keeps what it has learnt.
    pub fn forget(&self) {
        lock(&self.by_file).clear();
        self.forget_class_lists();
    }

    pub fn forget_class_lists(&self) {
        lock(&self.by_classes).clear();
    }

    /// Whether a node's health can be shown without a look at its values: its messages and its files hold no
    /// secret that a node before it has not taught. That spares a fleet's check a third of its work.
    pub fn covers(&self, model: &Snapshot, health: &Rendered) -> bool {
        self.learnt(health).is_some_and(|learnt| {
            let is_known = |diagnostic| learnt.diagnostics.contains(diagnostic);
            health.diagnostics.iter().all(is_known)
                && !with_values(model, health, |values| {
                    self.lesson.adds_to(&learnt.secrets, values)
                })
        })
    }

    pub fn learn(&self, model: &Snapshot, node: &Rendered) {
        /// Bounds memory on a fleet in which every node has a class list of its own.
        const MOST_REMEMBERED: usize = 400;
        self.names.call_once(|| {
            let names = model.files().flat_map(|file| [file.name, file.path]);
            self.lesson.store.learn_names(names);
        });
        with_values(model, node, |values| {
            let learnt = self.learnt(node).unwrap_or_else(|| {
                let classes = &node.uses.classes;
                let files = classes
                    .iter()
                    .flat_map(|name| model.files_of_class(*name))
                    .map(|file| self.of_file(model, file));
                let learnt = Arc::new(Learnt {
                    secrets: self.lesson.learn_classes(files.collect(), values),
                    diagnostics: node.diagnostics.clone(),
                });
                let mut remembered = lock(&self.by_classes);
                if remembered.len() < MOST_REMEMBERED {
                    remembered.insert(classes.id(), learnt.clone());
                }
                learnt
            });
            self.lesson.learn_node(&learnt.secrets, values);
        });
    }

    /// Follows the secrets of every class into `node`, as a password of another node may refer to one of its keys.
    pub fn learn_all_classes(&self, model: &Snapshot, node: &Rendered) {
        let classes = Vec::from_iter(model.files().filter(|file| file.kind == Kind::Class));
        let files = classes
            .into_par_iter()
            .map(|file| self.of_file(model, file))
            .collect();
        with_values(model, node, |values| {
            self.lesson
                .learn_node(&self.lesson.learn_classes(files, values), values);
        });
    }

    pub fn of_file(&self, model: &Snapshot, file: &File) -> Arc<FileSecrets> {
        let known = lock(&self.by_file).get(&file.path).cloned();
        known.unwrap_or_else(|| {
            let learnt = self
                .lesson
                .learn_file(file.written(&model.config), syntax_of(model));
            lock(&self.by_file).insert(file.path, learnt.clone());
            learnt
        })
    }

    fn learnt(&self, node: &Rendered) -> Option<Arc<Learnt>> {
        lock(&self.by_classes).get(&node.uses.classes.id()).cloned()
    }
}

fn lock<T>(cache: &Mutex<T>) -> MutexGuard<'_, T> {
    cache.lock().unwrap_or_else(PoisonError::into_inner)
}

fn syntax_of(model: &Snapshot) -> Option<&dyn Syntax> {
    model
        .config
        .reclass()
        .map(|settings| settings as &dyn Syntax)
}

fn with_values<T>(model: &Snapshot, node: &Rendered, look: impl FnOnce(&NodeValues) -> T) -> T {
    let own_file = model.file_of(node.subject);
    let syntax = syntax_of(model);
    look(&NodeValues {
        parameters: &node.parameters,
        exports: &node.exports,
        own_file: &own_file.map_or(Value::NULL, |file| file.written(&model.config)),
        syntax,
    })
}
