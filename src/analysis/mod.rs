//! The answers: explain, diff, search, lint and the effect of events. Knows no terminal.

pub mod addresses;
pub mod class_use;
pub mod diff;
pub mod effect;
pub mod explain;
pub mod fleet_diff;
pub mod fuzzy;
pub mod layers;
pub mod lint;
pub mod live;
pub mod map;
pub mod odd_one_out;
pub mod problems;
pub mod search;
pub mod since;
pub mod states;
#[cfg(test)]
mod tests;
pub mod unused;
pub mod upgrade;
pub mod uses;
