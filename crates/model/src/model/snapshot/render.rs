//! Renders the nodes of a snapshot with the engine that its model needs.

use std::sync::{Mutex, PoisonError};

use engine::bulk::Sort;
use rayon::Scope;
use rustc_hash::FxHashSet;

use super::Snapshot;
use super::containment::contained;
use crate::model::{File, hints};
use crate::settings::Dialect;
use engine::hierarchy;
use engine::pillar::{Depth, RenderRequest, Rendered, Subject};
use engine::source::{Code, Diagnostic, Name, limits, words};
use engine::yaml::{Value, record};

impl Snapshot {
    pub(super) fn not_found(&self, subject: Subject) -> Diagnostic {
        let Subject::Node(name) = subject else {
            let error = Diagnostic::new(
                Code::ClassNotFound,
                format!("there is no class {}", subject.name()),
            );
            return error.maybe_hint(hints::missing_class(self, subject.name()));
        };
        let nodes = || self.nodes().iter().map(|node| node.as_str());
        let longer: Vec<Name> = self
            .nodes()
            .iter()
            .copied()
            .filter(|node| node.starts_with(&*name))
            .collect();
        let parts = name.split('.').count();
        let short = |node: &'static str| {
            node.match_indices('.')
                .nth(parts - 1)
                .map_or(node, |(index, _)| &node[..index])
        };
        let host = |id: &'static str| id.split('.').next().unwrap_or(id);
        let of_host = Vec::from_iter(nodes().filter(|node| host(node) == host(name.as_str())));
        let file = self.config.nodes.join(format!("{name}.yml"));
        let hint =
            match words::near(&name, nodes()).or_else(|| words::near(&name, nodes().map(short))) {
                _ if self.index.classes.get(&name).is_some() => {
                    "there is a class of that name, which --class previews".into()
                }
                _ if let Some(hint) = hints::under_another_ending(&self.config, &file) => hint,
                _ if longer.len() == 1 => format!("did you mean {}?", longer[0]),
                _ if !longer.is_empty() => format!("{} nodes start like that", longer.len()),
                _ if !of_host.is_empty() => format!(
                    "did you mean {}? The whole name must match, with its domain",
                    words::some_of(&of_host, 3)
                ),
                Some(near) => words::did_you_mean(&name, near),
                None => "`reclass-explorer nodes` lists the nodes".into(),
            };
        Diagnostic::new(Code::NodeNotFound, format!("there is no node {name}"))
            .hint(hint)
            .listing(if longer.len() > 1 { longer } else { Vec::new() })
    }

    /// Parses the file of `subject` and the classes that it includes, however indirectly, on all cores. This only
    /// speeds up a render that follows.
    pub fn read_ahead(&self, subject: Subject) {
        let seen = Mutex::default();
        if let Some(file) = self.file_of(subject) {
            rayon::scope(|scope| self.read_includes(file, &seen, scope));
        }
    }

    fn read_includes<'a>(
        &'a self,
        file: &File,
        seen: &'a Mutex<FxHashSet<Name>>,
        scope: &Scope<'a>,
    ) {
        let mut classes = file.includes(&self.config);
        let mut known = seen.lock().unwrap_or_else(PoisonError::into_inner);
        classes.retain(|class| known.insert(*class));
        drop(known);
        for file in classes
            .into_iter()
            .filter_map(|it| self.file_of(Subject::Class(it)))
        {
            scope.spawn(move |scope| self.read_includes(file, seen, scope));
        }
    }

    /// Renders a node, or previews a class as one, in as much detail as `depth` asks for. Errors, an unknown name
    /// included, are in the result's diagnostics.
    pub fn render(&self, subject: Subject, depth: Depth) -> Rendered {
        self.answer(RenderRequest::new(subject, depth))
    }

    /// Renders the node or class of `request`, which can also stop the merge after some files. For a whole node, the
    /// pillars of the master's other `reclass` entries are merged in. Errors are in the result's diagnostics.
    pub fn answer(&self, mut request: RenderRequest) -> Rendered {
        // Only whole pillars can be merged.
        if request.depth == Depth::Digest && !self.config.other_entries.is_empty() {
            request.depth = Depth::Values;
        }
        self.with_other_sources(self.answer_alone(request), request)
    }

    fn answer_alone(&self, request: RenderRequest) -> Rendered {
        let mut rendered = self.compute(request);
        if request.depth < Depth::Everything {
            return rendered;
        }
        rendered
            .diagnostics
            .sort_on(|diagnostic| (diagnostic.severity, diagnostic.code.sort_key()));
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
        if request.steps.is_none() {
            self.hint_at_other_engine(&mut rendered);
        }
        rendered
    }

    fn compute(&self, request: RenderRequest) -> Rendered {
        let subject = self.by_own_name(request.subject);
        Rendered {
            subject: request.subject,
            ..contained(subject, || {
                self.run_engine(RenderRequest { subject, ..request })
            })
        }
    }

    fn run_engine(&self, request: RenderRequest) -> Rendered {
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
        rendered
    }

    /// The pillar of `node` as Salt gets it: its parameters, and the `__reclass__` key that reclass's Salt adapter
    /// adds. A Kapitan inventory and a hierarchy_pillar tree get no such key.
    pub fn pillar(&self, node: &Rendered) -> Value {
        match node.parameters.get("__reclass__") {
            Some(_) if !self.config.other_entries.is_empty() => node.parameters.clone(),
            _ => self.pillar_of_reclass(node),
        }
    }

    pub(super) fn pillar_of_reclass(&self, node: &Rendered) -> Value {
        if self.engine.is_none() || !self.config.involves_salt() {
            return node.parameters.clone();
        }
        let about = record! {
            "nodename" => self.by_own_name(node.subject).name(),
            "applications" => Value::list(&node.applications),
            "classes" => Value::list(&node.classes),
            "environment" => &node.environment,
        };
        node.parameters.with("__reclass__", about)
    }
}
