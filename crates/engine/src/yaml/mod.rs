//! Text to positioned values as PyYAML reads them, and back. Knows nothing of reclass.

mod causes;
mod digest;
mod document;
mod emit;
mod events;
pub mod json;
mod key;
pub mod layout;
mod lines;
mod load;
mod mapping;
mod path;
pub mod python;
pub mod python2;
mod scalar;
mod simple;
mod skim;
#[cfg(test)]
mod skim_tests;
mod tabs;
#[cfg(test)]
mod tests;
mod value;

pub use crate::record;
pub use document::to_value;
pub use emit::{dump, inline, is_plain};
pub use key::Key;
pub(crate) use lines::LINE_ENDS;
pub(crate) use load::{Document, WrittenScalar, written_scalars};
pub use load::{MergeKey, SyntaxError, load, load_as, merge_keys};
pub(crate) use mapping::Mapping;
pub use path::{KeyPath, Step};
pub use skim::Skimmed;
pub use value::{Data, Shape, Value};
