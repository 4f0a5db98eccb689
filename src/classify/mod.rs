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

pub use condition::{Condition, Verdict};
pub use event::{Event, Tag, host_and_domain};
pub use fields::{Field, classes_on_offer, fields};
pub use lint::lint_rules;
pub use master::{Master, choose_master};
pub use overrides::without_effect as overrides_without_effect;
pub use rules::{Assignment, RuleTrace};
pub use simulation::{FileChange, Outcome, Simulation};

use crate::yaml::Value;

/// One key of the master's `reclass:storage`.
fn storage<'a>(master: &'a crate::pillar::Rendered, key: &str) -> Option<&'a Value> {
    master.parameters.dig(&["reclass", "storage", key])
}
