//! Renders one node: assembles its files, then resolves its references and queries.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashSet;

use super::assemble::{Assembled, StandIn};
use super::cache::Cache;
use super::inventory::{self, Inventory, Needs};
use super::lineage::Lineage;
use super::origins::RecordedOrigins;
use super::pending::{self, Pending};
use super::resolve::{Arenas, Purpose, Resolver};
use super::setters::Setters;
use super::{Behaviour, Entity, Settings, reclass_rs};
use crate::pillar::{Conventions, Depth, Origins, RenderRequest, Rendered, Uses};
use crate::source::Name;
use crate::yaml::Value;

/// What an engine needs to know about a model as a whole: the names of its classes, and its special keys.
pub trait Catalog {
    /// The names of all the model's classes, sorted.
    fn all_classes(&self) -> &[Name];
    /// The pillar keys that have a special meaning to the model's formulas.
    fn conventions(&self) -> &'static Conventions;
}

/// The parsed class and node files of a model, which the engine looks up by name.
pub trait Library: Catalog + Sync {
    /// The parsed file of the class `name`. `None` if there is no such class.
    fn class(&self, name: Name) -> Option<&Entity>;
    /// The parsed file of the node `name`. `None` if there is no such node.
    fn node(&self, name: Name) -> Option<&Entity>;
    /// The names of all the model's nodes, sorted.
    fn node_names(&self) -> Vec<Name>;
    /// The node's path below the nodes folder, without its extension.
    fn node_path(&self, name: Name) -> String;
    /// A hint for the error that the class `name` is not found, such as a similar name. `None` if there is none to
    /// give.
    fn missing_class_hint(&self, name: Name) -> Option<String>;

    /// The library from which a node with this file and this environment takes its classes, where environments have
    /// classes of their own. `None` means that this library serves.
    fn for_environment(
        &self,
        _entity: &Entity,
        _environment: &Value,
    ) -> Option<Box<dyn Library + '_>> {
        None
    }

    /// A name for this library's set of classes, which tells the libraries of different environments apart in caches.
    /// `None` for the model's main library.
    fn class_set(&self) -> Option<Name> {
        None
    }
}

/// The set of classes, the classes from `class_mappings`, and the node's own.
type LineageKey = (Option<Name>, [Vec<Name>; 2]);

pub(super) struct Resolved {
    pub(crate) node: Rendered,
    /// See [`Resolver::is_plain`].
    pub(crate) is_plain: bool,
}

/// Renders the nodes of one reclass model, and caches what they share: the merges of class lists, and the exports that
/// queries read.
pub struct Engine {
    pub(crate) settings: Arc<Settings>,
    pub(super) lineages: Cache<LineageKey, Arc<Lineage>>,
    inventories: Cache<(Option<Name>, Needs), Arc<Inventory>>,
    setters: Setters,
    /// The same engine, for the few nodes whose pillar can depend on its own order.
    pub(super) in_own_order: OnceLock<Box<Engine>>,
}

impl Engine {
    pub fn new(settings: Arc<Settings>) -> Self {
        Self {
            settings,
            lineages: Cache::default(),
            inventories: Cache::default(),
            setters: Setters::default(),
            in_own_order: OnceLock::new(),
        }
    }

    /// An engine for the same model after the `changed` classes were edited, added or removed. It keeps the cached
    /// merges that those classes cannot affect.
    pub fn after(&self, changed: &FxHashSet<Name>) -> Self {
        // A wildcard can match a class that is new.
        let lineages = self.lineages.retaining(|lineage| {
            !self.settings.expands_wildcards() && lineage.looked_up.is_disjoint(changed)
        });
        let in_own_order = self
            .in_own_order
            .get()
            .map(|engine| Box::new(engine.after(changed)));
        Self {
            lineages,
            setters: self.setters.after(changed),
            in_own_order: in_own_order.map(OnceLock::from).unwrap_or_default(),
            ..Self::new(self.settings.clone())
        }
    }

    /// Frees the cached merges of class lists and the cached exports. They are worked out again if they are needed.
    pub fn forget(&self) {
        self.lineages.clear();
        self.inventories.clear();
        if let Some(engine) = self.in_own_order.get() {
            engine.forget();
        }
    }

    pub(super) fn in_own_order(&self) -> &Self {
        self.in_own_order.get_or_init(|| {
            let mut settings = Settings::clone(&self.settings);
            settings.follows_hash_order = true;
            Box::new(Self::new(Arc::new(settings)))
        })
    }

    /// Merges the subject of `request` with its classes from `library`, and resolves its references and queries.
    /// `entity` is the subject's own file. Faults become diagnostics of the result.
    pub fn render(
        &self,
        library: &dyn Library,
        entity: &Entity,
        request: RenderRequest,
    ) -> Rendered {
        let shortcut = |lineage: &Lineage, base: &Entity| {
            self.shortcut(library, [base, entity], lineage, request)
        };
        match self.resolve(library, entity, request, &shortcut) {
            Some(resolved) => resolved.node,
            None => self.in_own_order().render(library, entity, request),
        }
    }

    /// `None` if the result can depend on the engine's own order, which this one does not follow.
    pub(super) fn resolve(
        &self,
        library: &dyn Library,
        entity: &Entity,
        request: RenderRequest,
        stand_in: StandIn,
    ) -> Option<Resolved> {
        let own_environment = self.environment_of(entity);
        let asked = self
            .settings
            .minion_environment
            .as_ref()
            .unwrap_or(&own_environment);
        let view = library.for_environment(entity, asked);
        let seen = view.as_deref().unwrap_or(library);
        let Assembled {
            merged,
            listed,
            environment,
            tree,
            mut diagnostics,
            looked_up,
            lineage,
            rest,
        } = self.assemble(seen, entity, asked.clone(), request, stand_in);
        if merged.displaces_references && self.settings.has_own_order() {
            return None;
        }
        if self.settings.has(Behaviour::PlainReferences) {
            diagnostics.extend(reclass_rs::travelling_prefix(&merged.parameters));
        }
        let notes = merged.pending.as_ref().map(Pending::notes);
        let included = looked_up.clone();
        let find_setter = |path: &[Name]| self.setters.nearest(library, path, &included);
        let arenas = Arenas::default();
        let mut resolver =
            Resolver::new(&arenas, &self.settings, &merged.parameters, Purpose::Node);
        if request.depth == Depth::Everything {
            resolver.give_hints(&find_setter, library.conventions());
        }
        let needs = merged
            .has_query
            .then(|| Needs::of(&resolver, &own_environment))
            .flatten();
        if self.settings.has_own_order() && needs.as_ref().is_some_and(Needs::depends_on_order) {
            return None;
        }
        let uses = Uses {
            classes: looked_up,
            fleet: needs.is_some() || self.settings.expands_wildcards(),
        };
        if let Some(needs) = needs {
            resolver.offer(self.inventories.get((seen.class_set(), needs.clone()), || {
                Arc::new(inventory::gather(self, seen, &needs))
            }));
        }
        if request.depth >= Depth::Origins {
            resolver.start_recording();
        }
        let displaced = resolver.resolve_parameters(&merged.parameters, notes.as_deref());
        let exports = resolver.resolve_exports(&merged.exports);
        if resolver.depends_on_order() {
            return None;
        }
        let parameters = match request.depth {
            Depth::Health => resolver.excerpt(&entity.parameters, library.conventions()),
            _ if rest.is_some() => resolver.parameters(None),
            _ => {
                let parameters = resolver.parameters(lineage.first_pillar.get());
                lineage.first_pillar.get_or_init(|| parameters.clone());
                parameters
            }
        };
        let origins = resolver.take_record().map(|record| -> Arc<dyn Origins> {
            Arc::new(RecordedOrigins {
                root: pending::with_displaced(&merged.parameters, &displaced, &self.settings),
                record,
                settings: self.settings.clone(),
            })
        });
        let is_plain = resolver.is_plain();
        diagnostics.extend(resolver.into_diagnostics());
        if self.settings.has(Behaviour::PlainReferences) && reclass_rs::refuses(&mut diagnostics) {
            let node = Rendered {
                file: entity.file,
                tree,
                diagnostics,
                uses,
                ..Rendered::empty(request.subject)
            };
            return Some(Resolved {
                node,
                is_plain: false,
            });
        }
        let node = Rendered {
            subject: request.subject,
            file: entity.file,
            environment,
            classes: if request.depth == Depth::Health {
                Vec::new()
            } else {
                let listed = listed.iter().map(|class| class.name);
                let new = listed.filter(|name| !merged.classes.contains(name));
                merged.classes.iter().copied().chain(new).collect()
            },
            applications: merged.applications.names,
            parameters,
            rest,
            exports,
            tree,
            diagnostics,
            uses,
            origins,
            may_be_overridden: false,
        };
        Some(Resolved { node, is_plain })
    }

    /// The environment that the file `node` names, or else the default one. Under reclass-rs it is always the default.
    pub fn environment_of(&self, node: &Entity) -> Value {
        node.environment
            .as_ref()
            .filter(|_| !self.settings.has(Behaviour::FewSettings))
            .unwrap_or(&self.settings.default_environment)
            .clone()
    }
}
