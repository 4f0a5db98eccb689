//! A model once each master has written the nodes that it defines.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::regenerate::Plan;
use super::{entry_path, host_and_domain, masters_around, storage};
use crate::engine::pillar::{Depth, Rendered, Subject, winner};
use crate::engine::source::{Code, Diagnostic, Gap, Hidden, Name, Span};
use crate::engine::yaml::{KeyPath, Value};
use crate::model::formula_keys::KEYS;
use crate::model::problems::Cause;
use crate::model::{Cancelled, Edits, File, Progress, Snapshot, Survey};

pub struct Regenerated {
    pub model: Arc<Snapshot>,
    /// The nodes whose files are created, rewritten or deleted. Sorted.
    pub nodes: Vec<Name>,
    /// By node.
    pub definitions: FxHashMap<Name, Definition>,
    /// The definitions on which the formula fails, and those that it may not write as they are meant.
    pub faults: Vec<Cause>,
    /// The masters that write nothing, as they or their definitions fail. Each has a digest of those.
    blocked: Vec<(Name, u64)>,
}

/// An entry of a master's `reclass:storage:node`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Definition {
    pub master: Name,
    pub entry: Name,
    pub span: Option<Span>,
}

/// The masters that are to regenerate.
pub struct Masters {
    /// Sorted. A name that is no node of the model is passed over.
    pub names: Vec<Name>,
    /// False if the model may have others, whose nodes a cleanup must then spare.
    pub are_all: bool,
}

impl Masters {
    /// Those among the survey's nodes, and those that have written one of them.
    pub fn of(survey: &Survey) -> Self {
        let nodes = survey.statuses.iter().map(|status| status.name);
        Self::around(&survey.snapshot, survey.masters(), &Vec::from_iter(nodes))
    }

    /// `names` are the masters among `nodes`.
    pub fn around(model: &Snapshot, mut names: Vec<Name>, nodes: &[Name]) -> Self {
        let is_asked = |node: &Name| nodes.binary_search(node).is_ok();
        let are_all = model.nodes().iter().all(is_asked);
        let mut domains = FxHashSet::default();
        for node in nodes.iter().filter(|_| !are_all) {
            let file = model.file_of(Subject::Node(*node));
            if file.is_some_and(|file| model.is_generated(file.path))
                && domains.insert(host_and_domain(node.as_str()).1)
            {
                names.extend(masters_around(model, *node));
            }
        }
        names.sort_unstable();
        names.dedup();
        Self { names, are_all }
    }
}

impl Regenerated {
    pub fn of(
        model: &Arc<Snapshot>,
        masters: &Masters,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let mut names = masters.names.clone();
        names.retain(|name| {
            model.config.reclass().is_some() && model.file_of(Subject::Node(*name)).is_some()
        });
        let plans = progress.map(&names, |name| {
            let master = model.render(Subject::Node(*name), Depth::Values);
            let digest = storage(&master, "node").map_or(0, Value::digest);
            ((!master.fails()).then(|| Plan::of(model, &master)), digest)
        })?;

        let (mut blocked, mut faults, mut sound) =
            (Vec::new(), IndexMap::<_, Vec<Name>>::new(), Vec::new());
        for (master, (plan, digest)) in names.into_iter().zip(plans) {
            let found = match &plan {
                Some(Ok(plan)) => plan.diagnostics.clone(),
                Some(Err(error)) => vec![(**error).clone()],
                None => Vec::new(),
            };
            // Many masters define no node, and need no storage.
            for fault in found
                .into_iter()
                .filter(|it| it.code != Code::StorageDisabled)
            {
                faults.entry(fault).or_default().push(master);
            }
            match plan {
                Some(Ok(plan)) => sound.push((master, plan)),
                _ => blocked.push((master, digest)),
            }
        }
        let faults = faults
            .into_iter()
            .map(|(fault, masters)| Cause::of_nodes(fault, masters))
            .collect();

        let all_paths = sound.iter().flat_map(|(_, plan)| plan.files.keys());
        let defined: FxHashSet<Name> = all_paths.copied().collect();
        let knows_all = masters.are_all && blocked.is_empty();
        let (mut edits, mut definitions) = (Edits::default(), FxHashMap::default());
        // A cluster that was copied often still defines the nodes of its original. Their own master's word counts.
        let ending_of = |master: &Name| format!(".{}.yml", host_and_domain(master).1);
        let own_paths = sound.iter().flat_map(|(master, plan)| {
            let ending = ending_of(master);
            plan.files
                .keys()
                .filter(move |path| path.ends_with(&ending))
        });
        let claimed: FxHashSet<Name> = own_paths.copied().collect();
        for &(master, ref plan) in &sound {
            // Each master has a checkout of its own in production, so its cleanup spares the nodes of others.
            let ending = ending_of(&master);
            let is_left = |path: &Name| claimed.contains(path) && !path.ends_with(&ending);
            let mut paths = plan.all_paths(model);
            paths.retain(|path| {
                plan.files.contains_key(path) && !is_left(path)
                    || !defined.contains(path) && (knows_all || path.ends_with(&ending))
            });
            let written = plan.edits(model, paths, None, &mut Vec::new());
            edits.files.extend(written.files);
            definitions.extend(plan.files.iter().filter(|(path, _)| !is_left(path)).map(
                |(_, node)| {
                    let (entry, span) = (node.entry, node.span);
                    (
                        node.id,
                        Definition {
                            master,
                            entry,
                            span,
                        },
                    )
                },
            ));
        }

        let paths = Vec::from_iter(edits.files.keys().copied());
        let after = if paths.is_empty() {
            model.clone()
        } else {
            model.edited(edits)
        };
        let node_at = |path: &Name| Some(after.file(*path).or(model.file(*path))?.name);
        let mut nodes: Vec<Name> = paths.iter().filter_map(node_at).collect();
        nodes.sort_unstable();
        Ok(Self {
            model: after,
            nodes,
            definitions,
            faults,
            blocked,
        })
    }

    pub fn writes(&self, node: Name) -> bool {
        self.nodes.binary_search(&node).is_ok()
    }

    /// Whether `master` writes nothing, as it or its definitions fail.
    pub fn is_blocked(&self, master: Name) -> bool {
        self.blocked.iter().any(|(it, _)| *it == master)
    }

    /// What keeps the regenerated model from being whole.
    pub fn gaps(&self) -> Vec<Gap> {
        let errors = Vec::from_iter(self.faults.iter().filter(|it| it.diagnostic.is_error()));
        let blocked = self.blocked.iter().map(|(master, _)| *master);
        let failing = blocked.filter(|master| errors.iter().all(|it| !it.nodes.contains(master)));
        let of_error = |cause: &&Cause| Gap::FailedEvent {
            title: "regeneration".into(),
            error: Box::new(cause.diagnostic.clone()),
        };
        errors
            .iter()
            .map(of_error)
            .chain(Gap::of_failing(failing, Hidden::Definitions))
            .collect()
    }

    /// A change to the definitions of a master that could not regenerate before either has not been judged.
    pub fn gap_since(&self, earlier: &Self) -> Option<Gap> {
        let is_changed = |(master, digest): &&(Name, u64)| {
            earlier
                .blocked
                .iter()
                .any(|(same, old)| same == master && old != digest)
        };
        let masters = self
            .blocked
            .iter()
            .filter(is_changed)
            .map(|(master, _)| *master);
        Gap::of_failing(masters, Hidden::NewDefinitions)
    }

    /// A note for each node whose file outlives its definition.
    pub fn orphans_since(&self, earlier: &Self) -> Vec<Cause> {
        let gone = earlier.definitions.iter().filter(|(node, definition)| {
            !self.definitions.contains_key(node) && !self.is_blocked(definition.master)
        });
        let mut files =
            Vec::from_iter(gone.filter_map(|(node, _)| self.model.file_of(Subject::Node(*node))));
        files.sort_by_key(|file| file.name);
        let note = |file: &File| {
            let message = format!(
                "{} is no longer defined, and keeps its file and its pillar",
                file.name
            );
            let note = Diagnostic::new(Code::DefinitionGone, message).at(Span::start_of(file.path));
            Cause::of_file(note.hint("declassify it, if the machine is to go"))
        };
        files.into_iter().map(note).collect()
    }

    /// For each of `spans` that lies in the file of a defined node, the line of the definition that gives it.
    pub fn to_definitions<'a>(&self, spans: impl Iterator<Item = &'a mut Span>) {
        let mut masters = FxHashMap::default();
        spans.for_each(|span| *span = self.source_of(*span, &mut masters).unwrap_or(*span));
    }

    /// Turns faults of the regenerated model into findings about the files as they are. An error moves to the
    /// definition of its node, as nobody should edit the file that is written from that.
    pub fn trace(&self, causes: &mut [Cause]) {
        let mut masters = FxHashMap::default();
        for cause in causes {
            cause.after_regeneration = true;
            let fault = &mut cause.diagnostic;
            fault.message = format!("after regeneration, {}", fault.message);
            let related = std::mem::take(&mut fault.related).into_iter();
            fault.related = related
                .map(|(span, label)| (self.source_of(span, &mut masters).unwrap_or(span), label))
                .collect();
            fault.more_places.retain(|span| !self.is_written(*span));

            let source = fault
                .span
                .and_then(|span| self.source_of(span, &mut masters));
            if source.is_some() {
                fault.span = source;
            } else if fault.is_error()
                && !cause.follows
                && let Some(node) = cause.nodes.iter().find(|node| self.writes(**node))
                && let Some(line) = self.line_of(*node, &[], &mut masters)
            {
                let label = match (fault.key.take(), fault.code) {
                    (Some(key), _) => format!("in {key} of {node}"),
                    (None, Code::AddressCollision) => "it is also set here".into(),
                    (None, _) => format!("{node} fails here"),
                };
                let place = fault.span.replace(line);
                fault.related.splice(..0, place.map(|span| (span, label)));
                fault.chain.clear();
            }
        }
    }

    fn is_written(&self, span: Span) -> bool {
        let file = self.model.file(span.file);
        self.model.is_generated(span.file)
            && file.is_some_and(|file| self.definitions.contains_key(&file.name))
    }

    /// The line of a definition that gives `span`, if that lies in a file which regeneration writes.
    fn source_of(&self, span: Span, masters: &mut FxHashMap<Name, Rendered>) -> Option<Span> {
        let file = self
            .model
            .file(span.file)
            .filter(|_| self.is_written(span))?;
        let written = file.written(&self.model.config);
        let mut params = written
            .descend(&KEYS.params)
            .into_iter()
            .flat_map(|it| it.entries());
        let param = params.find(|(_, value)| value.span.is_some_and(|it| it.line == span.line));
        let of_param = param.and_then(|(key, _)| {
            self.line_of(file.name, &["repeat", "params", &key.name], masters)
                .or_else(|| self.line_of(file.name, &["params", &key.name], masters))
        });
        of_param.or_else(|| self.line_of(file.name, &[], masters))
    }

    /// The strongest line that writes `below` in the definition of `node`.
    fn line_of(
        &self,
        node: Name,
        below: &[&str],
        masters: &mut FxHashMap<Name, Rendered>,
    ) -> Option<Span> {
        let Definition { master, entry, .. } = *self.definitions.get(&node)?;
        let master = masters
            .entry(master)
            .or_insert_with(|| self.model.render(Subject::Node(master), Depth::Origins));
        let path: KeyPath = entry_path(&entry, below);
        master.parameters.descend(&path)?;
        winner(&master.contributions(&path))?.written.span
    }
}
