//! What every part may read. Only the shell changes it.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::history::History;
use super::jobs::{Jobs, SecretsReading, Task};
use super::theme::Theme;
use super::topic::Topic;
use super::widgets::Typesetter;
use crate::analysis::search::Needle;
use crate::model::{Cancelled, Progress, Survey};
use crate::pillar::{Rendered, Subject};
use crate::secrets::Secrets;
use crate::source::Span;
use crate::workspace::Workspace;
use crate::yaml::KeyPath;

/// A pane, by the name on its tab. The constants are the panes that other parts send the focus to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PaneId(pub &'static str);

impl PaneId {
    pub const NODES: Self = Self("Nodes");
    pub const CLASSES: Self = Self("Classes");
    pub const PILLAR: Self = Self("Pillar");
    pub const WHY: Self = Self("Why");
}

#[derive(Clone, Copy)]
pub struct Focus {
    pub pane: PaneId,
    /// The pane whose cursor the Why pane is about.
    pub leader: PaneId,
    pub zoomed: bool,
}

impl Focus {
    pub fn move_to(&mut self, pane: PaneId) {
        self.pane = pane;
        if pane != PaneId::WHY {
            self.leader = pane;
        }
    }
}

/// A render of the node or class on screen.
pub struct NodeView {
    pub node: Rendered,
    /// Set if the merge was stopped after this many files.
    pub steps: Option<usize>,
    /// The keys that the last change or step touched, and the keys around them.
    pub changed: Arc<FxHashSet<KeyPath>>,
    /// The keys that this step brings.
    pub brought: Vec<KeyPath>,
}

/// The health of all nodes.
pub struct Fleet {
    pub survey: Arc<Survey>,
    pub failing: usize,
}

/// Each goes up when its part of the context is replaced, which tells a part that its rows are out of date.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Versions {
    pub workspace: u64,
    /// Also of the history.
    pub fleet: u64,
    pub view: u64,
}

pub struct Context {
    pub workspace: Workspace,
    /// May lag behind the workspace while the next survey is taken.
    pub fleet: Option<Fleet>,
    pub history: History,
    pub versions: Versions,
    /// Events have been asked for that are not in the workspace yet.
    pub awaits_events: bool,

    /// What is wanted on screen. `view` catches up when its render arrives.
    pub subject: Option<Subject>,
    pub steps: Option<usize>,
    pub view: Option<Arc<NodeView>>,

    pub focus: Focus,
    /// What the leading pane's cursor is on.
    pub topic: Topic,
    /// The key under the pillar's cursor, whichever pane has the focus.
    pub key: Option<KeyPath>,
    /// The line that the Source pane shows and the editor opens.
    pub place: Option<Span>,

    pub needle: Option<Needle>,
    pub masked: bool,
    /// Holds the secrets of every result that a part has been given.
    pub known: SecretsReading,
    pub theme: Theme,
    /// Of the screen.
    pub width: u16,
    pub jobs: Jobs,
}

impl Context {
    pub fn new(workspace: Workspace, subject: Option<Subject>, theme: Theme) -> Self {
        let pane = match subject {
            Some(_) => PaneId::PILLAR,
            None => PaneId::NODES,
        };
        Self {
            known: SecretsReading {
                number: 0,
                secrets: workspace.secrets(),
            },
            workspace,
            fleet: None,
            history: History::default(),
            versions: Versions::default(),
            awaits_events: false,
            subject,
            steps: None,
            view: None,
            focus: Focus {
                pane,
                leader: pane,
                zoomed: false,
            },
            topic: Topic::Node,
            key: None,
            place: None,
            needle: None,
            masked: true,
            theme,
            width: 0,
            jobs: Jobs::default(),
        }
    }

    /// Runs `work` in the background, on the workspace as it is now.
    pub fn start<T: Send + 'static>(
        &self,
        task: &mut Task<T>,
        work: impl FnOnce(&Workspace, &Progress) -> Result<T, Cancelled> + Send + 'static,
    ) {
        self.jobs.start(task, &self.workspace, work);
    }

    pub fn select(&mut self, subject: Subject) {
        if self.subject != Some(subject) {
            (self.subject, self.steps) = (Some(subject), None);
        }
    }

    pub fn survey(&self) -> Option<Arc<Survey>> {
        self.fleet.as_ref().map(|fleet| fleet.survey.clone())
    }

    pub fn simulated_events(&self) -> usize {
        self.workspace.outcomes().len()
    }

    /// What to keep off the screen.
    pub fn secrets(&self) -> Arc<Secrets> {
        if self.masked {
            self.known.secrets.clone()
        } else {
            Secrets::none()
        }
    }

    pub fn typesetter(&self) -> Typesetter<'_> {
        Typesetter {
            theme: &self.theme,
            secrets: self.secrets(),
            needle: self.needle.as_ref(),
        }
    }
}
