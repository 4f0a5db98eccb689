//! What is wrong, what is new, what is unused, and an event's grade. Knows no terminal.

pub mod advice;
pub mod effect;
pub mod in_file;
pub mod lacks;
pub mod lint;
pub mod rules;
pub mod since;
pub mod unused;
pub mod values;
