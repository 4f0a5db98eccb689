//! Runs events one after another, each on the result of the one before.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::collect::collect;
use super::definition::definitions;
use super::fill::Filled;
use super::rules::{self, Assignment, RuleTrace};
use super::{Event, Master, Tag, node_file, overrides, payload, regenerate, storage};
use crate::model::{Edits, Snapshot};
use crate::pillar::{Depth, Rendered, Subject};
use crate::secrets::SecretStore;
use crate::source::{Code, Diagnostic, Fallible, Name, Sources, words};
use crate::yaml::{Shape, Value, python};

/// What one event did. Without an event, what regeneration alone did.
#[derive(Clone)]
pub struct Outcome {
    pub event: Option<Event>,
    pub master: Master,
    pub rules: Vec<RuleTrace>,
    pub diagnostics: Vec<Diagnostic>,
    /// The cluster parameters that it changed in overrides.yml.
    pub overrides: Vec<Assignment>,
}

pub struct FileChange {
    pub path: Name,
    pub before: Option<Arc<str>>,
    pub after: Option<Arc<str>>,
}

#[derive(Clone)]
pub struct Simulation {
    pub base: Arc<Snapshot>,
    pub model: Arc<Snapshot>,
    pub outcomes: Vec<Outcome>,
    touched: BTreeSet<Name>,
    has_generated_folder: bool,
}

impl Outcome {
    /// False if any step would fail in Salt.
    pub fn ok(&self) -> bool {
        !self.diagnostics.iter().any(Diagnostic::is_error)
    }

    /// A payload can hold secrets, and the rules copy them under other names.
    fn teach(&self, store: &SecretStore) {
        self.event
            .iter()
            .for_each(|event| store.learn_value(&event.data));
        let uses_secret = |filled: &Filled| filled.used.iter().any(|key| store.is_secret_key(key));
        for rule in &self.rules {
            for condition in rule
                .conditions
                .iter()
                .filter(|condition| uses_secret(&condition.filled))
            {
                let [left, _, right] = condition.side_values().unwrap_or_default();
                store.learn_secret(&Value::list([left, right]));
            }
            for given in [&rule.classes, &rule.node_params, &rule.cluster_params]
                .into_iter()
                .flatten()
            {
                let is_filled = given.filled.missing.is_empty();
                if uses_secret(&given.filled) || is_filled && store.is_secret_key(&given.name) {
                    store.learn_secret(&given.value);
                }
            }
        }
    }

    pub fn title(&self) -> String {
        self.event.as_ref().map_or_else(
            || "regenerate".into(),
            |event| format!("{} {}", event.tag.verb(), event.id),
        )
    }
}

impl Simulation {
    pub fn new(base: Arc<Snapshot>) -> Self {
        let has_generated_folder = base
            .listing
            .folders
            .contains(&base.config.path_on_disk(base.generated_folder()));
        Self {
            model: base.clone(),
            base,
            outcomes: Vec::new(),
            touched: BTreeSet::new(),
            has_generated_folder,
        }
    }

    /// A simulation that starts where this one ends.
    pub fn continued(&self) -> Self {
        Self {
            has_generated_folder: self.has_generated_folder,
            ..Self::new(self.model.clone())
        }
    }

    pub fn apply(&mut self, event: &Event, master: Master) {
        self.record(Some(event), master, |simulation, outcome| match event.tag {
            Tag::Classify => simulation.classify(event, outcome),
            Tag::Declassify => simulation.declassify(event, outcome),
        });
    }

    pub fn regenerate(&mut self, master: Master) {
        self.record(None, master, |simulation, outcome| {
            simulation.second_step(None, outcome)
        });
    }

    /// The net change, by path.
    pub fn files(&self) -> Vec<FileChange> {
        let text = |model: &Snapshot, path: Name| {
            model
                .file(path)
                .map(|_| model.text(path).unwrap_or_default())
        };
        let changes = self.touched.iter().map(|&path| FileChange {
            path,
            before: text(&self.base, path),
            after: text(&self.model, path),
        });
        changes
            .filter(|change| change.before != change.after)
            .collect()
    }

    fn record(
        &mut self,
        event: Option<&Event>,
        master: Master,
        run: impl FnOnce(&mut Self, &mut Outcome) -> Fallible<()>,
    ) {
        let mut outcome = Outcome {
            event: event.cloned(),
            master,
            rules: Vec::new(),
            overrides: Vec::new(),
            diagnostics: Vec::new(),
        };
        let failure = run(self, &mut outcome).err();
        outcome.diagnostics.extend(failure.map(|error| *error));
        outcome
            .diagnostics
            .sort_by_key(|diagnostic| diagnostic.severity);
        for diagnostic in &mut outcome.diagnostics {
            diagnostic.node = event.map(|event| event.id);
        }
        if let Some(store) = self.model.secret_store() {
            outcome.teach(store);
        }
        self.outcomes.push(outcome);
    }

    fn write(&mut self, edits: Edits) {
        let folder = self.model.generated_folder();
        self.has_generated_folder |= edits.files.keys().any(|path| path.starts_with(&*folder));
        self.touched.extend(edits.files.keys());
        if !edits.files.is_empty() || !edits.authors.is_empty() {
            self.model = self.model.edited(edits);
        }
    }

    /// Salt renders the master's pillar afresh for each step.
    fn master_pillar(&self, master: Master, consequence: &str) -> Fallible<Rendered> {
        let pillar = self.model.render(Subject::Node(master.name), Depth::Values);
        let errors: Vec<&Diagnostic> = pillar.errors().collect();
        let Some(first) = errors.first() else {
            return Ok(pillar);
        };
        let message = format!(
            "the pillar of the master {} does not render, so {consequence}: {}",
            master.name, first.message
        );
        let hint = format!(
            "`nodeinfo {}` shows its {}",
            master.name,
            words::count(errors.len(), "error")
        );
        Diagnostic::new(Code::MasterBroken, message)
            .at(first.span)
            .maybe_hint((errors.len() > 1).then_some(hint))
            .fail()
    }

    fn first_step_pillar(&self, event: &Event, outcome: &mut Outcome) -> Fallible<Rendered> {
        let master =
            self.master_pillar(outcome.master, "the event fails and nothing is written")?;
        let (tag, reactor) = (
            event.tag.as_str(),
            master.parameters.dig(&["salt", "master", "reactor"]),
        );
        let listens = |pattern: &str| {
            crate::reclass::Pattern(pattern.split('*').map(String::from).collect()).matches(tag)
        };
        if !reactor
            .is_some_and(|reactor| reactor.entries().any(|(pattern, _)| listens(&pattern.name)))
        {
            let message = format!(
                "{} has no reactor for {tag}, so it would ignore the event; simulated anyway",
                outcome.master.name
            );
            let place = reactor
                .or(master.parameters.dig(&["salt", "master"]))
                .and_then(|value| value.span);
            outcome.diagnostics.push(
                Diagnostic::new(Code::NoReactor, message)
                    .at(place)
                    .hint("list the tag under salt:master:reactor"),
            );
        }
        Ok(master)
    }

    fn classify(&mut self, event: &Event, outcome: &mut Outcome) -> Fallible<()> {
        outcome
            .diagnostics
            .extend(payload::shell_variables(&event.data));
        let master = self.first_step_pillar(event, outcome)?;
        let mapping = storage(&master, "class_mapping").unwrap_or(&Value::NULL);
        if mapping.shape() != Shape::Map {
            let message = format!(
                "{} has no rules under reclass:storage:class_mapping, and Salt fails without them",
                outcome.master.name
            );
            return Diagnostic::new(Code::MalformedRule, message)
                .at(mapping.span)
                .fail();
        }
        outcome.rules = rules::trace(mapping, &event.data);
        let collected = collect(&outcome.rules, &event.data, &mut outcome.diagnostics);
        if !outcome.ok() {
            return Ok(());
        }

        let drifted = regenerate::drifted(&self.model, &master);
        let mut edits = Edits::default();
        let written = node_file::create(
            &self.model,
            event.id,
            &collected,
            self.has_generated_folder,
            &mut edits,
        )
        .and_then(|remark| {
            outcome.diagnostics.extend(remark);
            overrides::write(
                &self.model,
                event.id,
                &collected.cluster_params,
                &mut edits,
                &mut outcome.diagnostics,
            )
        });
        let fresh = Some(node_file::path_of(&self.model, &event.id))
            .filter(|path| edits.files.contains_key(path));
        self.write(edits);
        let written = written?;
        let regenerated = self.second_step(fresh, outcome);
        outcome
            .diagnostics
            .extend(drifted.filter(|_| regenerated.is_ok()));
        outcome.overrides = written;
        regenerated
    }

    fn second_step(&mut self, fresh: Option<Name>, outcome: &mut Outcome) -> Fallible<()> {
        let consequence = if outcome.event.is_some() {
            "regeneration fails and what the rules wrote stays"
        } else {
            "regeneration fails"
        };
        let master = self.master_pillar(outcome.master, consequence)?;
        let edits = regenerate::regenerate(&self.model, &master, fresh, &mut outcome.diagnostics)?;
        self.write(edits);
        Ok(())
    }

    fn declassify(&mut self, event: &Event, outcome: &mut Outcome) -> Fallible<()> {
        let (id, master) = (event.id, self.first_step_pillar(event, outcome)?);
        match node_file::find(&self.model, id)? {
            Some(path) => self.write(Edits {
                files: [(path, None)].into(),
                ..Edits::default()
            }),
            None => outcome.diagnostics.push(Diagnostic::new(
                Code::UnknownNode,
                format!("{id} has no node file, so nothing is deleted"),
            )),
        }
        let definitions = definitions(&master, &mut Vec::new()).unwrap_or_default();
        if let Some(definition) = definitions
            .iter()
            .find(|definition| definition.id().is_ok_and(|defined| defined == *id))
        {
            let note = Diagnostic::new(
                Code::NodeReturns,
                format!(
                    "reclass:storage:node defines {id}, so it returns with the next classify event"
                ),
            );
            outcome.diagnostics.push(note.at(definition.fields.span));
        }
        let present = overrides::parameters(&self.model);
        for param in self.cluster_params_of(id, &master) {
            let Some(value) = present.get(&param.name) else {
                continue;
            };
            let warning = Diagnostic::new(
                Code::OverrideLeft,
                format!(
                    "{} stays in overrides.yml, where rule {} sets it for {id}",
                    param.name, param.rule
                ),
            );
            outcome.diagnostics.push(
                warning
                    .at(value.span)
                    .also(param.value.span, "the rule")
                    .hint("delete it by hand if the node is gone for good"),
            );
        }
        Ok(())
    }

    /// What the node's classify event set. If that was not simulated here, its payload is guessed from its id.
    fn cluster_params_of(&self, id: Name, master: &Rendered) -> Vec<Assignment> {
        let (host, domain) = super::host_and_domain(&id);
        let cluster = master.parameters.dig(&["_param", "cluster_name"]).map_or(
            domain.split('.').next().unwrap_or_default().into(),
            |name| python::str(&name.data),
        );
        let guessed = Value::from_iter(
            [
                ("node_hostname", host),
                ("node_domain", domain),
                ("node_cluster", &cluster),
            ]
            .map(|(key, value)| payload::text_entry(key, value)),
        );
        let sent = self
            .outcomes
            .iter()
            .rev()
            .filter_map(|outcome| outcome.event.as_ref())
            .find(|event| event.id == id && event.tag == Tag::Classify);
        let traces = rules::trace(
            storage(master, "class_mapping").unwrap_or(&Value::NULL),
            sent.map_or(&guessed, |event| &event.data),
        );
        traces
            .into_iter()
            .filter(|rule| rule.matched)
            .flat_map(|rule| rule.cluster_params)
            .collect()
    }
}
