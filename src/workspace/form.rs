//! What the classify form knows about an event's master, beyond the event itself.

use anyhow::{Context, Result, bail};

use super::Workspace;
use crate::classify::{Event, Master, Tag};
use crate::model::Progress;
use crate::source::{Name, words};
use crate::yaml::Value;

#[derive(Clone, Default, PartialEq)]
pub struct MasterClues {
    /// Empty if none was typed.
    pub typed: String,
    pub minion: String,
    pub node_on_screen: Option<Name>,
}

impl MasterClues {
    /// The master that was typed; else the minion's; else that of the node on screen.
    pub fn master(&self, workspace: &Workspace, progress: &Progress) -> Result<Master> {
        if !self.typed.is_empty() {
            let masters = workspace.masters(progress)?;
            let name = masters.into_iter().find(|name| **name == *self.typed);
            return Ok(Master {
                name: name.with_context(|| format!("{} is no master.", self.typed))?,
                reason: "as asked",
            });
        }
        let master_of = |id: Name| {
            let event = Event {
                tag: Tag::Classify,
                id,
                data: Value::empty_map(),
                master: None,
            };
            workspace.choose_master(Some(&event), progress)
        };
        let error = match master_of(Name::new(&self.minion)) {
            Ok(master) => return Ok(master),
            Err(error) => error,
        };
        let masters = workspace.masters(progress)?;
        match self.node_on_screen.map(master_of) {
            Some(Ok(master)) => Ok(Master {
                reason: "for the node on screen",
                ..master
            }),
            _ if masters.is_empty() || workspace.options().master.is_some() => Err(error),
            _ => bail!(
                "Type the minion's domain, or choose among {}: {}",
                words::count(masters.len(), "master"),
                words::some_of(&masters, 50)
            ),
        }
    }
}
