//! Holds an answer from Salt against the model, node by node.

use std::sync::Arc;

use super::cause::Causes;
use super::{Answer, KeyState, findings};
use crate::compare::diff::{self, Change};
use crate::engine::pillar::{Depth, Rendered, Subject};
use crate::engine::source::{Diagnostic, Name};
use crate::engine::yaml::{Key, KeyPath, Step, Value, python};
use crate::model::{Cancelled, Progress, Snapshot};

/// How the pillar that a minion last received compares with the model's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MinionState {
    Current,
    Stale,
    /// Salt has no pillar cached, the model has none to compare it with, or a key of it is unexplained.
    Unknown,
}

/// How the pillar that the master computes compares with the model's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MasterState {
    Same,
    Differs,
    Fails,
    NotAsked,
}

/// One node or minion, as the master knows it.
#[derive(Clone, Debug)]
pub struct NodeState {
    pub name: Name,
    pub in_model: bool,
    /// False also for a node whose pillar has errors.
    pub renders: bool,
    pub key: KeyState,
    pub minion: MinionState,
    pub master: MasterState,
    /// From the minion's pillar to the model's: `before` is what the minion still has.
    pub changes: Vec<Change>,
    /// From the master's pillar to the model's.
    pub differences: Vec<Change>,
    /// Top-level keys that only Salt has. They are no difference.
    pub from_elsewhere: Vec<Name>,
    /// Top-level keys that only the minion has, which may as well have been deleted from the model.
    pub unexplained: Vec<Name>,
    /// Why the master cannot compute the pillar, in its words.
    pub master_errors: Vec<String>,
}

/// An answer from Salt beside one state of the model.
pub struct Comparison {
    pub answer: Arc<Answer>,
    /// Sorted by name.
    pub nodes: Vec<NodeState>,
    pub diagnostics: Vec<Diagnostic>,
}

impl MinionState {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Current => "current",
            Self::Stale => "stale",
            Self::Unknown => "unknown",
        }
    }
}

impl MasterState {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Same => "same",
            Self::Differs => "differs",
            Self::Fails => "fails",
            Self::NotAsked => "not-asked",
        }
    }
}

impl Comparison {
    /// `names` are nodes, or ids that only have a key.
    pub fn of(
        model: &Snapshot,
        answer: &Arc<Answer>,
        names: &[Name],
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let names = model.in_render_order(names, progress)?;
        let causes = Causes::new(model);
        let mut nodes = progress.map(&names, |name| NodeState::of(&causes, answer, *name))?;
        nodes.sort_by_key(|node| node.name);
        nodes.dedup_by_key(|node| node.name);
        Ok(Self {
            diagnostics: findings::of(model, answer, &nodes),
            answer: answer.clone(),
            nodes,
        })
    }

    pub fn node(&self, name: Name) -> Option<&NodeState> {
        let index = self
            .nodes
            .binary_search_by_key(&name, |node| node.name)
            .ok()?;
        Some(&self.nodes[index])
    }

    pub fn names(&self, test: impl Fn(&NodeState) -> bool) -> Vec<Name> {
        findings::names(&self.nodes, test)
    }

    pub fn stale(&self) -> Vec<Name> {
        self.names(|node| node.minion == MinionState::Stale)
    }

    pub fn needs_attention(&self) -> bool {
        self.nodes.iter().any(NodeState::needs_attention)
    }
}

/// The model's side of one node.
struct Ours<'a> {
    node: &'a Rendered,
    pillar: Value,
    causes: &'a Causes<'a>,
}

impl NodeState {
    fn of(causes: &Causes, answer: &Answer, name: Name) -> Self {
        let model = causes.model;
        let mut state = Self {
            name,
            in_model: model.nodes().binary_search(&name).is_ok(),
            renders: false,
            key: answer.keys.of(name),
            minion: MinionState::Unknown,
            master: MasterState::NotAsked,
            changes: Vec::new(),
            differences: Vec::new(),
            from_elsewhere: Vec::new(),
            unexplained: Vec::new(),
            master_errors: Vec::new(),
        };
        if !state.in_model {
            return state;
        }
        let node = model.render(Subject::Node(name), Depth::Values);
        let ours = Ours {
            pillar: model.pillar(&node),
            node: &node,
            causes,
        };
        state.renders = !node.fails();
        let computed = answer
            .computed_beside
            .get(&name)
            .filter(|digest| **digest == ours.pillar.digest());
        let computed = computed.map(|_| {
            answer
                .computed
                .beside(name, &ours.pillar)
                .unwrap_or_else(Value::empty_map)
        });
        if let Some(computed) = &computed {
            state.compare_master(computed, &ours);
        }
        if let Some(cached) = answer
            .cached
            .beside(name, &ours.pillar)
            .filter(|_| state.renders)
        {
            state.compare_minion(&cached, answer.foreign_keys.get(&name), &ours);
        }
        state.from_elsewhere.sort();
        state.from_elsewhere.dedup();
        state
    }

    fn compare_master(&mut self, computed: &Value, ours: &Ours) {
        if let Some(errors) = computed.get(ERRORS) {
            let errors = errors.as_list().unwrap_or(std::slice::from_ref(errors));
            self.master_errors = errors
                .iter()
                .map(|error| python::str(&error.data).into())
                .collect();
            self.master = MasterState::Fails;
            return;
        }
        if self.renders {
            self.differences = self.changes_from(computed, ours, |_| true);
        }
        let is_same = self.renders && self.differences.is_empty();
        self.master = if is_same {
            MasterState::Same
        } else {
            MasterState::Differs
        };
    }

    fn compare_minion(
        &mut self,
        cached: &Value,
        foreign: Option<&Option<Arc<[Name]>>>,
        ours: &Ours,
    ) {
        let may_be_foreign = |key: Key| match foreign {
            Some(Some(keys)) => keys.contains(&key.name),
            Some(None) => &*key.name != ERRORS,
            None => false,
        };
        let known = self.from_elsewhere.len();
        self.changes = self.changes_from(cached, ours, may_be_foreign);
        if foreign.is_some_and(Option::is_none) {
            self.unexplained = self.from_elsewhere.split_off(known);
        }
        self.minion = match (self.changes.is_empty(), self.unexplained.is_empty()) {
            (false, _) => MinionState::Stale,
            (true, false) => MinionState::Unknown,
            (true, true) => MinionState::Current,
        };
    }

    /// `is_foreign` says whether a top-level key that only Salt has may come from another pillar source.
    fn changes_from(
        &mut self,
        theirs: &Value,
        ours: &Ours,
        is_foreign: impl Fn(Key) -> bool,
    ) -> Vec<Change> {
        let mut changes = diff::changes(theirs, &ours.pillar);
        changes.retain(|change| match (&change.path[..], &change.after) {
            ([Step::Key(key)], None) if is_foreign(*key) => {
                self.from_elsewhere.push(key.name);
                false
            }
            // Some versions of reclass add a timestamp.
            ([Step::Key(top), _], None) => &*top.name != ABOUT,
            _ => true,
        });
        // The class list says less than the values.
        let about = KeyPath::of(&[ABOUT]);
        changes.sort_by_key(|change| change.path.starts_with(&about));
        ours.causes.fill_in(&mut changes, theirs, ours.node);
        changes.shrink_to_fit();
        changes
    }

    /// An accepted minion that gets no pillar.
    pub fn lacks_node(&self) -> bool {
        self.key == KeyState::Accepted && !self.in_model
    }

    pub fn needs_attention(&self) -> bool {
        self.minion == MinionState::Stale
            || matches!(self.master, MasterState::Differs | MasterState::Fails)
            || self.lacks_node()
    }

    /// The changes at `path`, inside it, or around it.
    pub fn changes_at<'a>(&'a self, path: &'a [Step]) -> impl Iterator<Item = &'a Change> {
        self.changes
            .iter()
            .filter(|change| change.path.starts_with(path) || path.starts_with(&change.path))
    }
}

/// Where Salt lists why a pillar failed.
pub const ERRORS: &str = "_errors";
/// Where reclass describes the node.
const ABOUT: &str = "__reclass__";
