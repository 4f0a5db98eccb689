//! Merges all the files of one node, sharing the merge of its class list with the other nodes.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::entity::ClassName;
use super::lineage::{self, AUTOMATIC, Lineage, Merged};
use super::merge::Merger;
use super::shortcut::Shortcut;
use super::term::{Memo, Term};
use super::{Behaviour, Engine, Entity, Library, Settings, class_names, faults, wildcards};
use crate::pillar::ClassList;
use crate::pillar::{Depth, Include, IncludeState, IncludeTree, RenderRequest, Subject};
use crate::source::{Diagnostic, Name};
use crate::yaml::{Document, Mapping, Value, record};

/// A node with all its files merged and no reference resolved.
pub(crate) struct Assembled {
    /// Its `classes` lack those that the node's own file lists.
    pub(crate) merged: Merged,
    /// The classes that the node's own file lists.
    pub(crate) listed: Vec<ClassName>,
    pub(crate) environment: Value,
    pub(crate) tree: IncludeTree,
    pub(crate) diagnostics: Vec<Diagnostic>,
    pub(crate) looked_up: Arc<ClassList>,
    pub(crate) lineage: Arc<Lineage>,
    /// See [`Shortcut::rest`].
    pub(crate) rest: Option<Value>,
}

/// Given a lineage and what lies underneath the node, it may give parameters to take in place of the lineage's.
pub(crate) type StandIn<'a> = &'a dyn Fn(&Lineage, &Entity) -> Option<Shortcut>;

impl Engine {
    /// `entity` is the file of the request's subject.
    pub(crate) fn assemble(
        &self,
        library: &dyn Library,
        entity: &Entity,
        environment: Value,
        request: RenderRequest,
        stand_in: StandIn,
    ) -> Assembled {
        let base = self.base(library, entity, request.subject, &environment);

        let listed = wildcards::classes_of(entity, library, &self.settings).into_owned();

        let (missing, present) = self.missing_and_present(library, &listed);
        let lineage = self.lineage(library, &base, &present, request);
        let mut looked_up = lineage.looked_up.clone();
        if !missing.is_empty() {
            for class in &missing {
                Arc::make_mut(&mut looked_up).insert(class.name);
            }
        }

        let order = lineage.files_merged + 1;
        let state = match request.steps {
            Some(steps) if steps < order => IncludeState::Later,
            _ if entity.errors.is_empty() => IncludeState::Merged(order),
            _ => IncludeState::Broken(order),
        };
        let mut includes = Vec::with_capacity(1 + lineage.includes.len() + missing.len());
        includes.push(Include {
            name: request.subject.name(),
            depth: 0,
            state,
            file: entity.file,
            span: None,
        });
        // A shared lineage was traced for another node, so the lines that list the classes are replaced.
        let mut branches = lineage.includes.chunk_by(|_, next| next.depth > 1);
        let mut missing = missing.iter().peekable();
        for (index, class) in base.classes.iter().chain(&listed).enumerate() {
            let is_own = index >= base.classes.len();
            if missing
                .next_if(|next| is_own && next.name == class.name)
                .is_some()
            {
                let state = lineage::state_of_missing(&class.name, &self.settings);
                includes.push(Include {
                    name: class.name,
                    depth: 1,
                    state,
                    file: None,
                    span: class.span,
                });
            } else if let Some([first, below @ ..]) = branches.next() {
                includes.push(Include {
                    span: class.span,
                    ..*first
                });
                includes.extend_from_slice(below);
            }
        }
        let tree = IncludeTree(includes);

        let mut diagnostics = [&entity.errors[..], &base.errors, &lineage.diagnostics].concat();
        let mut merged = lineage.merged.clone();
        let mut rest = None;
        if let Some(shortcut) = stand_in(&lineage, &base) {
            (merged.parameters, rest) = (shortcut.parameters, shortcut.rest);
        }
        if !lineage.personal {
            replace_automatic(&mut merged.parameters, &base);
        }
        if state != IncludeState::Later {
            merged.absorb_values(entity, &mut Merger::new(&self.settings, &mut diagnostics));
        }
        let includes = faults::Includes {
            tree: &tree,
            filled_names: &lineage.filled_names,
            library,
            settings: &self.settings,
        };
        diagnostics.extend(includes.faults(request.depth == Depth::Everything));
        diagnostics.extend(class_names::set_too_late(
            &lineage.filled_names,
            &merged.parameters,
            &tree,
        ));
        Assembled {
            merged,
            listed,
            environment,
            tree,
            diagnostics,
            looked_up,
            lineage,
            rest,
        }
    }

    /// A missing class adds nothing, so nodes that differ only in those can share a lineage.
    fn missing_and_present(
        &self,
        library: &dyn Library,
        listed: &[ClassName],
    ) -> (Vec<ClassName>, Vec<ClassName>) {
        listed.iter().copied().partition(|class| {
            library.class(class.name).is_none() && !self.settings.has_sentinel(&class.name)
        })
    }

    /// Frees the cached merge of the classes that the file `node` lists. It is worked out again if it is needed.
    pub fn forget_classes_of(&self, library: &dyn Library, node: &Entity) {
        let listed = wildcards::classes_of(node, library, &self.settings);
        let names = names_of(&self.missing_and_present(library, &listed).1);
        for engine in [self]
            .into_iter()
            .chain(self.in_own_order.get().map(Box::as_ref))
        {
            engine.lineages.remove_where(|(_, [_, own])| *own == names);
        }
    }

    /// The merge of `base` and `classes`, shared with other nodes where that is possible.
    fn lineage(
        &self,
        library: &dyn Library,
        base: &Entity,
        classes: &[ClassName],
        RenderRequest {
            steps,
            depth,
            siblings,
            ..
        }: RenderRequest,
    ) -> Arc<Lineage> {
        let trace = || {
            Arc::new(lineage::trace(
                library,
                &self.settings,
                base,
                classes,
                steps,
            ))
        };
        if steps.is_some() || self.settings.scalar_parameters.is_some() {
            return trace();
        }
        let key = (library.class_set(), [&base.classes, classes].map(names_of));
        // A merge is large, and many questions render just one node of each class list. Those about origins nearly
        // always do.
        let shared = match depth < Depth::Origins {
            true if siblings > 0 => self.lineages.get(key, trace),
            true => self.lineages.get_and_keep_if_repeated(key, trace),
            false => match self.lineages.peek(&key) {
                Some(kept) => kept,
                None => return trace(),
            },
        };
        if shared.personal { trace() } else { shared }
    }

    /// What reclass puts underneath every node: mapped classes, an earlier pillar, automatic and scalar parameters.
    fn base(
        &self,
        library: &dyn Library,
        node: &Entity,
        subject: Subject,
        environment: &Value,
    ) -> Entity {
        let (settings, name) = (&*self.settings, subject.name());
        let mut base = match &settings.earlier_pillar {
            Some(pillar) => entity_of(pillar, settings),
            None => Entity::default(),
        };
        if matches!(subject, Subject::Node(_)) && !settings.class_mappings.all.is_empty() {
            let matched = if settings.class_mappings_match_path {
                library.node_path(name)
            } else {
                name.to_string()
            };
            let mut known = FxHashSet::default();
            for (_, mapping) in settings.class_mappings.matching(&matched) {
                for class in mapping.classes_for(&matched) {
                    let (name, span) = (Name::new(&class), mapping.span);
                    base.add_class(ClassName { name, span }, &mut known);
                }
            }
        }
        // The engine that takes an earlier pillar has no parameters of its own to add.
        if settings.earlier_pillar.is_some() {
            return base;
        }
        let mut entries = Mapping::default();
        if settings.automatic_parameters {
            let names = if settings.has(Behaviour::NameParts) {
                let path = match subject {
                    _ if !settings.keeps_dots_in_names => name.replace('.', "/"),
                    Subject::Node(_) if settings.compose_node_name => Some(library.node_path(name))
                        .filter(|path| !path.starts_with('_'))
                        .unwrap_or(name.to_string()),
                    _ => name.to_string(),
                };
                let parts = || path.split('/');
                record! {
                    "full" => name,
                    "short" => parts().next_back(),
                    "path" => path.as_str(),
                    "parts" => Value::list(parts()),
                }
            } else {
                record! {"full" => name, "short" => name.split('.').next()}
            };
            let automatic = record! {"name" => names, "environment" => environment};
            entries.insert(
                AUTOMATIC.into(),
                Term::compile(&automatic, settings, &mut base.errors),
            );
        }
        if let Some(key) = settings.scalar_parameters {
            let [parameters, _] = node.values(settings);
            entries.insert(key, parameters.get(key).cloned().unwrap_or_default());
        }
        base.parameters = Term::map(entries, None, settings);
        base
    }
}

fn names_of(classes: &[ClassName]) -> Vec<Name> {
    classes.iter().map(|class| class.name).collect()
}

/// Salt's earlier pillar as a file with those parameters.
fn entity_of(pillar: &Value, settings: &Settings) -> Entity {
    let file = pillar.span.map_or_else(|| "".into(), |span| span.file);
    let document = Document {
        root: record! {"parameters" => pillar},
        warnings: Vec::new(),
        loose_tab: None,
    };
    Entity::read(file, file, Ok(document), settings)
}

/// Puts this node's name in place of that of the node for which a shared lineage was traced.
fn replace_automatic(parameters: &mut Term, base: &Entity) {
    if let (Some(automatic), Term::Map(root)) = (base.parameters.get(AUTOMATIC.into()), parameters)
    {
        let root = Arc::make_mut(root);
        root.settled = Memo::default();
        root.entries.insert(AUTOMATIC.into(), automatic.clone());
    }
}
