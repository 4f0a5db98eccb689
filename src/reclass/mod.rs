//! The reclass engine: includes, merge, references and queries. Never touches the disk.
//!
//! A file becomes an [`Entity`] of `Term`s. `lineage` walks the includes and `merge` stacks the terms,
//! once for each distinct class list. `resolve` then fills in the references for one node, `fold` says
//! what stacked values come to, and `origins` reads the record of that.

mod answers;
mod assemble;
mod behaviour;
mod cache;
mod class_mappings;
mod class_names;
mod engine;
mod entity;
mod faults;
mod fold;
mod inventory;
mod lineage;
mod merge;
mod no_effect;
mod origins;
mod profile;
mod query;
mod resolve;
mod setters;
mod settings;
mod template;
mod term;
#[cfg(test)]
mod tests;

pub use behaviour::Behaviour;
pub use engine::{Catalog, Engine, Library};
pub use entity::Entity;
pub use profile::{Profile, Python, Version};
pub use settings::Settings;
pub use template::Pattern;
