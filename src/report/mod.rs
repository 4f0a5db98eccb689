//! Answers as rows of toned text and as data. The command line prints the rows and the explorer scrolls them.

pub mod changes;
pub mod classes;
pub mod diagnostics;
pub mod effect;
pub mod explain;
pub mod node;
pub mod problems;
mod row;
pub mod search;
pub mod source;
pub mod states;

pub use row::{Row, Tone};

use crate::source::Span;
use crate::yaml::{Value, record};

/// How much room a report has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Room {
    /// A few lines beside other panes.
    Pane,
    Page,
}

/// `data` with the `file`, `line` and `column` of `span`.
fn placed(data: Value, span: Option<Span>) -> Value {
    let Some(span) = span else { return data };
    let place = record! {"file" => span.file, "line" => span.line as usize, "column" => usize::from(span.column)};
    place
        .entries()
        .fold(data, |data, (key, value)| data.with(key, value))
}
