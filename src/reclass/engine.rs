//! Renders one node, sharing the merge of its class list with the other nodes.

use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};

use super::entity::ClassName;
use super::inventory::{self, Inventory, Needs};
use super::lineage::{self, AUTOMATIC, Lineage, Merged};
use super::merge::Merger;
use super::origins::RecordedOrigins;
use super::resolve::{Arenas, Purpose, Resolver};
use super::term::{Memo, Term};
use super::{Entity, Settings, faults};
use crate::pillar::{
    Depth, Include, IncludeState, IncludeTree, Origins, RenderRequest, Rendered, Subject, Uses,
};
use crate::source::{Diagnostic, Name};
use crate::yaml::{Mapping, Value, record};

/// The files of a model, as the engine sees them.
pub trait Library: Sync {
    fn class(&self, name: Name) -> Option<&Entity>;
    fn node(&self, name: Name) -> Option<&Entity>;
    /// Sorted.
    fn node_names(&self) -> Vec<Name>;
    /// The node's path below the nodes folder, without its extension.
    fn node_path(&self, name: Name) -> String;
    fn missing_class_hint(&self, name: Name) -> Option<String>;
}

/// Results that threads share: one computes an entry while the others wait for it.
pub struct Cache<K, V>(Mutex<FxHashMap<K, Arc<OnceLock<V>>>>);

impl<K: Hash + Eq + Clone, V: Clone> Cache<K, V> {
    /// Bounds memory on a fleet in which every node has a class list of its own.
    const CAPACITY: usize = 400;

    pub fn get(&self, key: K, compute: impl FnOnce() -> V) -> V {
        let entry = {
            let mut entries = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            if entries.len() < Self::CAPACITY {
                entries.entry(key).or_default().clone()
            } else {
                entries.get(&key).cloned().unwrap_or_default()
            }
        };
        entry.get_or_init(compute).clone()
    }

    fn retaining(&self, keep: impl Fn(&V) -> bool) -> Self {
        let mut entries = self
            .0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone();
        entries.retain(|_, entry| entry.get().is_some_and(&keep));
        Self(Mutex::new(entries))
    }
}

pub struct Engine {
    pub settings: Arc<Settings>,
    /// By the classes from `class_mappings`, and the node's own.
    lineages: Cache<[Vec<Name>; 2], Arc<Lineage>>,
    inventories: Cache<Needs, Arc<Inventory>>,
}

/// A node with all its files merged and no reference resolved.
pub struct Assembled {
    pub merged: Merged,
    pub environment: Value,
    pub tree: IncludeTree,
    pub diagnostics: Vec<Diagnostic>,
    looked_up: Arc<FxHashSet<Name>>,
}

impl Engine {
    pub fn new(settings: Arc<Settings>) -> Self {
        Self {
            settings,
            lineages: Cache(Mutex::default()),
            inventories: Cache(Mutex::default()),
        }
    }

    /// An engine for the same model after `changed` classes were edited, added or removed.
    pub fn after(&self, changed: &FxHashSet<Name>) -> Self {
        let lineages = self
            .lineages
            .retaining(|lineage| lineage.looked_up.is_disjoint(changed));
        Self {
            lineages,
            ..Self::new(self.settings.clone())
        }
    }

    /// Frees the shared merges. They are worked out again if they are needed.
    pub fn forget(&self) {
        self.lineages
            .0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clear();
        self.inventories
            .0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clear();
    }

    /// `entity` is the file of the request's subject.
    pub fn render(
        &self,
        library: &dyn Library,
        entity: &Entity,
        request: RenderRequest,
    ) -> Rendered {
        let Assembled {
            merged,
            environment,
            tree,
            mut diagnostics,
            looked_up,
        } = self.assemble(library, entity, request);
        let arenas = Arenas::default();
        let purpose = Purpose::Node {
            with_hints: request.depth == Depth::Everything,
        };
        let mut resolver = Resolver::new(&arenas, &self.settings, &merged.parameters, purpose);
        let needs = merged
            .has_query
            .then(|| Needs::of(&resolver, &environment))
            .flatten();
        let uses = Uses {
            classes: looked_up,
            fleet: needs.is_some(),
        };
        if let Some(needs) = needs {
            resolver.offer(self.inventories.get(needs.clone(), || {
                Arc::new(inventory::gather(self, library, &needs))
            }));
        }
        if request.depth >= Depth::Origins {
            resolver.start_recording();
        }
        resolver.resolve_parameters();
        let exports = resolver.resolve_exports(&merged.exports);
        let parameters = match request.depth {
            Depth::Verdict => resolver.verdict_parameters(&entity.parameters),
            _ => resolver.parameters(),
        };
        let origins = resolver.take_record().map(|record| -> Arc<dyn Origins> {
            Arc::new(RecordedOrigins {
                root: merged.parameters.clone(),
                record,
                settings: self.settings.clone(),
            })
        });
        diagnostics.extend(resolver.into_diagnostics());
        Rendered {
            subject: request.subject,
            file: entity.file,
            environment,
            classes: if request.depth == Depth::Verdict {
                Vec::new()
            } else {
                merged.classes.iter().copied().collect()
            },
            applications: merged.applications.names,
            parameters,
            exports,
            tree,
            diagnostics,
            uses,
            origins,
        }
    }

    pub fn environment_of(&self, node: &Entity) -> Value {
        node.environment
            .as_ref()
            .unwrap_or(&self.settings.default_environment)
            .clone()
    }

    pub fn assemble(
        &self,
        library: &dyn Library,
        entity: &Entity,
        request: RenderRequest,
    ) -> Assembled {
        let (name, environment) = (request.subject.name(), self.environment_of(entity));
        let base = self.base(library, entity, request.subject, &environment);
        let mut diagnostics = [&entity.errors[..], &base.errors[..]].concat();

        let trace = || {
            Arc::new(lineage::trace(
                library,
                &self.settings,
                &base,
                &entity.classes,
                request.steps,
            ))
        };
        let names = |classes: &[ClassName]| classes.iter().map(|class| class.name).collect();
        let shareable = request.steps.is_none() && self.settings.scalar_parameters.is_none();
        let shared = shareable.then(|| {
            self.lineages
                .get([names(&base.classes), names(&entity.classes)], trace)
        });
        let lineage = shared
            .filter(|lineage| !lineage.personal)
            .unwrap_or_else(trace);
        diagnostics.extend_from_slice(&lineage.errors);

        // A shared lineage was traced for another node, whose name and lines are replaced here.
        let mut merged = lineage.merged.clone();
        if let (false, Some(automatic), Term::Map(root)) = (
            lineage.personal,
            base.parameters.get(AUTOMATIC.into()),
            &mut merged.parameters,
        ) {
            let root = Arc::make_mut(root);
            root.settled = Memo::default();
            root.entries.insert(AUTOMATIC.into(), automatic.clone());
        }
        let order = lineage.files_merged + 1;
        let state = match request.steps {
            Some(steps) if steps < order => IncludeState::Later,
            _ if entity.errors.is_empty() => IncludeState::Merged(order),
            _ => IncludeState::Broken(order),
        };
        let mut tree = IncludeTree(
            [
                &[Include {
                    name,
                    depth: 0,
                    state,
                    file: entity.file,
                    span: None,
                }],
                &lineage.includes[..],
            ]
            .concat(),
        );
        for (include, class) in tree
            .0
            .iter_mut()
            .filter(|include| include.depth == 1)
            .zip(base.classes.iter().chain(&entity.classes))
        {
            include.span = class.span;
        }

        if state != IncludeState::Later {
            merged.absorb_values(entity, &mut Merger::new(&self.settings, &mut diagnostics));
        }
        diagnostics.extend(faults::of_includes(
            &tree,
            library,
            &self.settings,
            request.depth == Depth::Everything,
        ));
        Assembled {
            merged,
            environment,
            tree,
            diagnostics,
            looked_up: lineage.looked_up.clone(),
        }
    }

    /// What reclass puts underneath every node: mapped classes, automatic and scalar parameters.
    fn base(
        &self,
        library: &dyn Library,
        node: &Entity,
        subject: Subject,
        environment: &Value,
    ) -> Entity {
        let (settings, name) = (&*self.settings, subject.name());
        let mut base = Entity::default();
        if matches!(subject, Subject::Node(_)) && !settings.class_mappings.is_empty() {
            let matched = if settings.class_mappings_match_path {
                library.node_path(name)
            } else {
                name.to_string()
            };
            for mapping in &settings.class_mappings {
                for class in mapping.classes_for(&matched) {
                    base.add_class(ClassName {
                        name: Name::new(&class),
                        span: mapping.span,
                    });
                }
            }
        }
        let mut entries = Mapping::default();
        if settings.automatic_parameters {
            let names = record! {"full" => name, "short" => name.split('.').next()};
            let automatic = record! {"name" => names, "environment" => environment};
            entries.insert(
                AUTOMATIC.into(),
                Term::compile(&automatic, settings, &mut base.errors),
            );
        }
        if let Some(key) = settings.scalar_parameters {
            entries.insert(key, node.parameters.get(key).cloned().unwrap_or_default());
        }
        base.parameters = Term::map(entries, None, settings);
        base
    }
}
