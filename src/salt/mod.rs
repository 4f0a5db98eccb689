//! Salt itself, which is only read: the running master, formulas and states. Knows nothing of the screen.

mod child;
pub mod cluster;
pub mod formulas;
pub mod live;
pub mod preview;
pub mod states;
