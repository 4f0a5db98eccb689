//! Files, places in them, and diagnostics. Knows nothing of YAML.

mod code;
mod diagnostic;
pub mod limits;
mod name;
pub mod secret;
mod span;
pub mod words;

pub use code::{Code, Severity};
pub use diagnostic::{Diagnostic, Fallible};
pub use name::Name;
pub use span::{Sources, Span};
