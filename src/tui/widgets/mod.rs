//! What parts are built from: lists, folding trees, text and frames. Knows no model.

mod list;
mod outline;
mod painter;
mod rows;
mod text;
mod wires;

pub use list::{Cursor, Direction};
pub use outline::{Items, Outline};
pub use painter::{Painter, inside};
pub use rows::RowList;
pub use text::Typesetter;
pub use wires::{Weight, Wires};
