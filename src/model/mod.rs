//! Finding and reading a model; the immutable snapshot; overlays; the state of the fleet. Knows no terminal.

mod config;
mod discovery;
mod file;
#[cfg(test)]
pub mod fixture;
mod hints;
mod index;
mod listing;
mod progress;
mod salt_master;
mod snapshot;
mod survey;
#[cfg(test)]
mod tests;

pub use config::{Config, Dialect};
pub use discovery::{Host, Wanted};
pub use file::{Disk, File, Kind, read_text};
pub use listing::Listing;
pub use progress::{Cancelled, Progress};
pub use snapshot::{Author, Edits, Snapshot};
pub use survey::{SaltRole, Status, Survey};
