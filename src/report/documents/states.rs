//! The document of `states`.

use std::path::Path;

use serde::Serialize;

use crate::analysis::states;
use crate::source::Name;
use crate::system::salt::Preview;
use crate::yaml::Value;

#[derive(Serialize)]
pub struct States<'a> {
    node: Name,
    /// The file given with `--grains`.
    grains: Option<String>,
    states: Vec<State<'a>>,
    /// Null if there is no earlier model to compare with.
    changes: Option<Vec<StateChange<'a>>>,
}

#[derive(Serialize)]
struct State<'a> {
    id: &'a str,
    function: String,
    sls: &'a str,
    arguments: &'a Value,
    requisites: &'a Value,
}

#[derive(Serialize)]
struct StateChange<'a> {
    id: &'a str,
    /// `added`, `removed` or `changed`.
    change: &'static str,
    removes_resource: bool,
    before: Option<State<'a>>,
    after: Option<State<'a>>,
}

impl<'a> States<'a> {
    pub fn new(node: Name, grains: Option<&Path>, preview: &'a Preview) -> Self {
        Self {
            node,
            grains: grains.map(|file| file.display().to_string()),
            states: preview.states.iter().map(State::new).collect(),
            changes: preview
                .changes
                .as_ref()
                .map(|changes| changes.iter().map(StateChange::new).collect()),
        }
    }
}

impl<'a> State<'a> {
    fn new(state: &'a states::State) -> Self {
        Self {
            id: &state.id,
            function: format!("{}.{}", state.module, state.function),
            sls: &state.sls,
            arguments: &state.arguments,
            requisites: &state.requisites,
        }
    }
}

impl<'a> StateChange<'a> {
    fn new(change: &'a states::StateChange) -> Self {
        let (kind, before, after) = match change {
            states::StateChange::Added(state) => ("added", None, Some(state)),
            states::StateChange::Removed(state) => ("removed", Some(state), None),
            states::StateChange::Changed { before, after, .. } => {
                ("changed", Some(&**before), Some(after))
            }
        };
        Self {
            id: &change.state().id,
            change: kind,
            removes_resource: change.is_removal(),
            before: before.map(State::new),
            after: after.map(State::new),
        }
    }
}
