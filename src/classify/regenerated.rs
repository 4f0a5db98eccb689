//! A model once each master has written the nodes that it defines.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::regenerate::Plan;
use super::{entry_path, host_and_domain, masters_around};
use crate::engine::pillar::{Depth, Rendered, Subject, winner};
use crate::engine::source::{Code, Diagnostic, Gap, Hidden, Name, Span};
use crate::engine::yaml::KeyPath;
use crate::model::formula_keys::KEYS;
use crate::model::problems::Cause;
use crate::model::{Cancelled, Edits, Progress, Snapshot, Survey};

pub struct Regenerated {
    pub model: Arc<Snapshot>,
    /// The nodes whose files are created, rewritten or deleted. Sorted.
    pub nodes: Vec<Name>,
    /// By node.
    pub definitions: FxHashMap<Name, Definition>,
    /// The definitions on which the formula fails.
    pub faults: Vec<Cause>,
    /// They have no pillar, and so write nothing.
    failing_masters: Vec<Name>,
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
            (!master.fails()).then(|| Plan::of(model, &master))
        })?;

        let (mut failing_masters, mut faults, mut sound) = (Vec::new(), Vec::new(), Vec::new());
        for (master, plan) in names.into_iter().zip(plans) {
            let fault = |error: &Diagnostic| Cause::of_nodes(error.clone(), vec![master]);
            match plan {
                None => failing_masters.push(master),
                Some(Err(error)) => faults.push(fault(&error)),
                Some(Ok(plan)) => {
                    let errors = plan.diagnostics.iter().filter(|it| it.is_error());
                    faults.extend(errors.map(fault));
                    sound.push((master, plan));
                }
            }
        }

        let all_paths = sound.iter().flat_map(|(_, plan)| plan.files.keys());
        let defined: FxHashSet<Name> = all_paths.copied().collect();
        let knows_all = masters.are_all && failing_masters.is_empty();
        let (mut edits, mut definitions) = (Edits::default(), FxHashMap::default());
        for &(master, ref plan) in &sound {
            // Each master has a checkout of its own in production, so its cleanup spares the nodes of others.
            let ending = format!(".{}.yml", host_and_domain(&master).1);
            let mut paths = plan.all_paths(model);
            paths.retain(|path| {
                plan.files.contains_key(path)
                    || !defined.contains(path) && (knows_all || path.ends_with(&ending))
            });
            let written = plan.edits(model, paths, None, &mut Vec::new());
            edits.files.extend(written.files);
            definitions.extend(plan.files.values().map(|node| {
                let (entry, span) = (node.entry, node.span);
                (
                    node.id,
                    Definition {
                        master,
                        entry,
                        span,
                    },
                )
            }));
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
            failing_masters,
        })
    }

    pub fn writes(&self, node: Name) -> bool {
        self.nodes.binary_search(&node).is_ok()
    }

    pub fn gap(&self) -> Option<Gap> {
        Gap::of_failing(self.failing_masters.iter().copied(), Hidden::Definitions)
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
        self.model.is_generated(span.file) && file.is_some_and(|file| self.writes(file.name))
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
