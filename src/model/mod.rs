//! Finding and reading a model; the immutable snapshot; overlays; the state of the fleet. Knows no terminal.

mod config;
mod discovery;
mod engine_choice;
#[cfg(test)]
mod engine_tests;
mod file;
#[cfg(test)]
pub mod fixture;
mod folders;
mod hints;
mod host;
mod index;
mod installed;
mod kapitan;
mod older;
mod options;
mod own_settings;
mod progress;
mod reading;
mod request;
mod salt_master;
mod setting_warnings;
#[cfg(test)]
mod settings_tests;
mod snapshot;
mod storage;
mod survey;
#[cfg(test)]
mod tests;

pub use config::{BadSetting, Config, Dialect};
pub use file::{Disk, File, Kind, read_text};
pub use host::{Host, Wanted};
pub use kapitan::misnamed_targets;
pub use older::Older;
pub use options::CONFIG_FILE;
pub use progress::{Cancelled, Progress};
pub use salt_master::MasterConfig;
pub use setting_warnings::unmatched_mappings;
pub use snapshot::{Author, Edits, Snapshot};
pub use storage::Listing;
pub use survey::{SaltRole, SharedFaults, Status, Survey, errors_digest, is_own_address};
