//! Shows each rendered node, and the files behind it, to the store of secrets.

use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};

use super::Snapshot;
use crate::pillar::Rendered;
use crate::secrets::{ClassSecrets, NodeValues, SecretStore, Syntax};
use crate::source::Name;
use crate::yaml::Value;

type ClassSet = Arc<FxHashSet<Name>>;

pub struct SecretWatch {
    pub store: Arc<SecretStore>,
    /// By the address of a set of classes, which nodes with one class list share. Keeping the set keeps its address unique.
    by_classes: Mutex<FxHashMap<usize, (ClassSet, Arc<ClassSecrets>)>>,
}

impl SecretWatch {
    pub fn new(store: Arc<SecretStore>) -> Self {
        Self {
            store,
            by_classes: Mutex::default(),
        }
    }

    /// The store keeps what it has learnt.
    pub fn forget(&self) {
        self.by_classes
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clear();
    }

    pub fn learn(&self, model: &Snapshot, node: &Rendered) {
        /// Bounds memory on a fleet in which every node has a class list of its own.
        const MOST_REMEMBERED: usize = 400;
        let written = |subject| Some(model.file_of(subject)?.written(&model.config));
        let syntax = model.config.reclass().map(|settings| Syntax {
            open: &settings.reference.open,
            close: &settings.reference.close,
            delimiter: &settings.delimiter,
        });
        let own_file = written(node.subject).unwrap_or(Value::NULL);
        let values = NodeValues {
            parameters: &node.parameters,
            exports: &node.exports,
            own_file: &own_file,
            syntax,
        };
        let (classes, remembered) = (&node.uses.classes, || {
            self.by_classes
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
        });
        let address = Arc::as_ptr(classes).addr();
        let known = remembered()
            .get(&address)
            .map(|(_, secrets)| secrets.clone());
        let of_classes = known.unwrap_or_else(|| {
            let files = classes
                .iter()
                .flat_map(|name| model.files_of_class(*name))
                .map(|file| file.written(&model.config));
            let learnt = self.store.learn_classes(files.collect(), &values);
            let mut remembered = remembered();
            if remembered.len() < MOST_REMEMBERED {
                remembered.insert(address, (classes.clone(), learnt.clone()));
            }
            learnt
        });
        self.store.learn_node(&of_classes, &values);
    }
}
