//! The explorer's state.

use std::path::PathBuf;
use std::sync::Arc;

use super::Theme;
use super::browse::{Location, NodeList, View};
use super::draw::Screen;
use super::form::Form;
use super::jobs::Jobs;
use super::keymap::Scope;
use super::list::RowList;
use super::live::Live;
use super::pages::Page;
use super::prompt::Prompt;
use crate::analysis::search::Needle;
use crate::classify::Event;
use crate::model::Snapshot;
use crate::pillar::Subject;
use crate::report::{Row, Tone};
use crate::secrets::Secrets;
use crate::source::Name;
use crate::system::salt::SaltOptions;

/// What the explorer opens with.
pub struct Start {
    pub model: Arc<Snapshot>,
    pub secrets: Arc<Secrets>,
    pub subject: Option<Subject>,
    pub master: Option<Name>,
    pub events: Vec<Event>,
    pub salt: SaltOptions,
    pub theme: Theme,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pane {
    Nodes,
    Classes,
    Pillar,
    Why,
}

impl Pane {
    pub const ALL: [Self; 4] = [Self::Nodes, Self::Classes, Self::Pillar, Self::Why];
}

/// What only the event loop can do.
pub enum Request {
    Quit,
    Suspend,
    Edit(PathBuf, u32),
    Copy(String),
    Watch(Arc<Snapshot>),
}

pub struct App {
    pub theme: Theme,
    pub salt: SaltOptions,
    /// From `--master`.
    pub master: Option<Name>,
    pub live: Live,
    pub nodes: NodeList,
    pub view: View,
    pub focus: Pane,
    /// The pane whose cursor the Why pane is about.
    pub leader: Pane,
    pub why: RowList,
    pub zoomed: bool,
    pub masked: bool,
    pub secrets: Arc<Secrets>,
    pub needle: Option<Needle>,
    /// The last one is on screen, in place of the panes and the form.
    pub pages: Vec<Page>,
    pub form: Form,
    pub prompt: Option<Prompt>,
    /// Shown above the footer until the next key.
    pub message: Option<Row>,
    pub back: Vec<Location>,
    pub forward: Vec<Location>,
    pub screen: Screen,
    pub jobs: Jobs,
    pub requests: Vec<Request>,
}

impl App {
    pub fn new(
        Start {
            model,
            secrets,
            subject,
            master,
            events,
            salt,
            theme,
        }: Start,
    ) -> Self {
        let focus = if subject.is_some() {
            Pane::Pillar
        } else {
            Pane::Nodes
        };
        let shows_classes = subject.map_or(model.nodes().is_empty(), |subject| {
            matches!(subject, Subject::Class(_))
        });
        let mut app = Self {
            theme,
            salt,
            master,
            live: Live::new(model),
            nodes: NodeList {
                shows_classes,
                ..NodeList::default()
            },
            view: View {
                subject,
                ..View::default()
            },
            focus,
            leader: focus,
            why: RowList::default(),
            zoomed: false,
            masked: true,
            secrets,
            needle: None,
            pages: Vec::new(),
            form: Form::default(),
            prompt: None,
            message: None,
            back: Vec::new(),
            forward: Vec::new(),
            screen: Screen::default(),
            jobs: Jobs::default(),
            requests: Vec::new(),
        };
        if app.model().nodes().is_empty() {
            app.say(
                Tone::Warning,
                "This model has no nodes, so its classes are listed, each previewed as a node.",
            );
        }
        app.show_model();
        if !events.is_empty() {
            app.add_events(events.into_iter().map(|event| (event, None)));
        }
        app
    }

    /// The model on screen: the one on disk, with any simulated events laid over it.
    pub fn model(&self) -> &Arc<Snapshot> {
        &self.live.simulation.model
    }

    /// What to keep off the screen.
    pub fn hidden(&self) -> Arc<Secrets> {
        if self.masked {
            self.secrets.clone()
        } else {
            Secrets::none()
        }
    }

    pub fn scope(&self) -> Scope {
        match self.focus {
            _ if self.prompt.is_some() => Scope::Prompt,
            _ if !self.pages.is_empty() => Scope::Page,
            _ if self.form.is_open => Scope::Form,
            Pane::Nodes => Scope::Nodes,
            Pane::Classes => Scope::Classes,
            Pane::Pillar => Scope::Pillar,
            Pane::Why => Scope::Why,
        }
    }

    /// A terminal does not say whether it took the text, so the message promises no more than that it was sent.
    pub fn send_to_clipboard(&mut self, what: &str, text: String) {
        let advice = if std::env::var_os("TMUX").is_some() {
            " tmux needs `set -g set-clipboard on`."
        } else {
            ""
        };
        self.message = Some(
            Row::new(
                Tone::Good,
                format!("Sent the {what} to the terminal's clipboard."),
            )
            .then(Tone::Dim, advice),
        );
        self.requests.push(Request::Copy(text));
    }

    pub fn say(&mut self, tone: Tone, text: impl AsRef<str>) {
        self.message = Some(Row::new(tone, text));
    }
}
