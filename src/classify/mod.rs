//! Events to an overlay of files and warnings, as salt-formula-reclass handles them. Knows no disk or terminal.

mod collect;
mod condition;
mod definition;
mod event;
pub mod fields;
mod fill;
mod lint;
mod master;
mod node_file;
mod overrides;
pub mod payload;
mod ranges;
mod readings;
mod regenerate;
mod repeat;
mod rules;
mod simulation;
#[cfg(test)]
mod tests;

pub use condition::{Condition, Truth};
pub use event::{Event, Tag, host_and_domain};
pub use fields::{Field, classes_on_offer, fields};
pub use lint::lint_rules;
pub use master::{Master, choose_master};
pub use overrides::without_effect as overrides_without_effect;
pub use rules::{Assignment, RuleTrace};
pub use simulation::{FileChange, Outcome, Simulation};

use crate::engine::pillar::Rendered;
use crate::engine::source::{Fallible, Name, Span};
use crate::engine::yaml::Value;

/// A node that a master defines, without the text of its file.
pub struct DefinedId {
    pub id: Name,
    /// Its key under `reclass:storage:node`.
    pub entry: Name,
    pub span: Option<Span>,
    pub classes: Vec<Name>,
}

pub fn defined_ids(master: &Rendered) -> Fallible<Vec<DefinedId>> {
    let defined = |definition: definition::Definition| {
        let classes = definition
            .fields
            .get("classes")
            .map_or(&[][..], Value::items);
        Ok(DefinedId {
            id: Name::new(&definition.id()?),
            entry: definition.entries[0],
            span: definition.fields.span,
            classes: classes
                .iter()
                .filter_map(Value::as_text)
                .map(Name::new)
                .collect(),
        })
    };
    definition::definitions(master, &mut Vec::new())?
        .into_iter()
        .map(defined)
        .collect()
}

/// One key of the master's `reclass:storage`.
fn storage<'a>(master: &'a Rendered, key: &str) -> Option<&'a Value> {
    master.parameters.dig(&["reclass", "storage", key])
}
