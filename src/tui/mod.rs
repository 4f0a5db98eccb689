//! The explorer: state per pane, one keymap, drawing per pane, the event loop. Knows nothing of how values merge.
//!
//! [`app::App`] is plain state. Keys and finished jobs change it, `draw` reads it, and whatever is slow
//! or touches the terminal leaves it as a job or a request. So tests drive it without a terminal.

mod app;
mod browse;
mod draw;
mod event_loop;
mod form;
mod input;
mod jobs;
mod keymap;
mod list;
mod live;
mod outline;
mod pages;
mod preview;
mod prompt;
mod terminal;
#[cfg(test)]
mod tests;
mod theme;
mod why;

pub use app::Start;
pub use event_loop::run;
pub use theme::Theme;
