//! What the classify form knows about the master of an event.

pub use crate::workspace::form::MasterClues;
