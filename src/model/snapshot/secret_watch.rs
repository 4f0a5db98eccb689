//! Shows each rendered node, and the files behind it, to the store of secrets.

use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError};

use rustc_hash::FxHashMap;

use super::Snapshot;
use crate::engine::pillar::{ClassListId, Rendered};
use crate::engine::secrets::{ClassSecrets, NodeValues, SecretStore, Syntax};
use crate::engine::source::Diagnostic;
use crate::engine::yaml::Value;

pub struct SecretWatch {
    pub store: Arc<SecretStore>,
    names: Once,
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
            store,
            names: Once::new(),
            by_classes: Mutex::default(),
        }
    }

    /// The store keeps what it has learnt.
    pub fn forget(&self) {
        self.remembered().clear();
    }

    /// Whether a node's verdict can be shown without a look at its values: its messages and its files hold no
    /// secret that a node before it has not taught. That spares a fleet's check a third of its work.
    pub fn covers(&self, model: &Snapshot, verdict: &Rendered) -> bool {
        self.learnt(verdict).is_some_and(|learnt| {
            let is_known = |diagnostic| learnt.diagnostics.contains(diagnostic);
            verdict.diagnostics.iter().all(is_known)
                && !with_values(model, verdict, |values| {
                    self.store.adds_to(&learnt.secrets, values)
                })
        })
    }

    pub fn learn(&self, model: &Snapshot, node: &Rendered) {
        /// Bounds memory on a fleet in which every node has a class list of its own.
        const MOST_REMEMBERED: usize = 400;
        self.names.call_once(|| {
            let names = model.files().flat_map(|file| [file.name, file.path]);
            self.store.learn_names(names);
        });
        with_values(model, node, |values| {
            let learnt = self.learnt(node).unwrap_or_else(|| {
                let classes = &node.uses.classes;
                let files = classes
                    .iter()
                    .flat_map(|name| model.files_of_class(*name))
                    .map(|file| file.written(&model.config));
                let learnt = Arc::new(Learnt {
                    secrets: self.store.learn_classes(files.collect(), values),
                    diagnostics: node.diagnostics.clone(),
                });
                let mut remembered = self.remembered();
                if remembered.len() < MOST_REMEMBERED {
                    remembered.insert(classes.id(), learnt.clone());
                }
                learnt
            });
            self.store.learn_node(&learnt.secrets, values);
        });
    }

    fn learnt(&self, node: &Rendered) -> Option<Arc<Learnt>> {
        self.remembered().get(&node.uses.classes.id()).cloned()
    }

    fn remembered(&self) -> MutexGuard<'_, FxHashMap<ClassListId, Arc<Learnt>>> {
        self.by_classes
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}

fn with_values<T>(model: &Snapshot, node: &Rendered, look: impl FnOnce(&NodeValues) -> T) -> T {
    let own_file = model.file_of(node.subject);
    let syntax = model.config.reclass().map(|settings| Syntax {
        open: &settings.reference.open,
        close: &settings.reference.close,
        delimiter: &settings.delimiter,
    });
    look(&NodeValues {
        parameters: &node.parameters,
        exports: &node.exports,
        own_file: &own_file.map_or(Value::NULL, |file| file.written(&model.config)),
        syntax,
    })
}
