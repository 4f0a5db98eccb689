//! What a running master says, held against the model. It runs nothing: `salt::cluster` does the asking.

mod answer;
mod cause;
mod compare;
mod findings;
mod grains;
pub mod json;
mod pillars;
#[cfg(test)]
mod tests;
mod writes;

pub use answer::{Answer, KeyState, Keys};
pub use compare::{Comparison, ERRORS, MasterState, MinionState, NodeState};
pub use findings::{reads_another_model, refresh_line};
pub use grains::event_from_grains;
pub use pillars::Pillars;
pub use writes::{Followed, Judgement, Ledger, Written};
