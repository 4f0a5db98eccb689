//! Answers as rows of toned text and as documents. The command line prints the rows and the explorer scrolls them.

pub mod changes;
pub mod classes;
pub mod diagnostics;
pub mod documents;
pub mod effect;
pub mod explain;
pub mod node;
mod passage;
pub mod problems;
mod row;
pub mod search;
pub mod source;
pub mod states;

pub use passage::Passage;
pub use row::{Row, Tone};

/// How much room a report has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Room {
    /// A few lines beside other panes.
    Pane,
    Page,
}
