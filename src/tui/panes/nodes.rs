//! The list of nodes with their health, or of all classes.

use ratatui::layout::{Position, Rect};

use super::pane::Pane;
use crate::analysis::fleet_diff::{Impact, Shift};
use crate::analysis::fuzzy;
use crate::model::{SaltRole, Snapshot, Survey};
use crate::pillar::Subject;
use crate::report::{Row, Tone, changes};
use crate::source::Name;
use crate::tui::context::{Context, PaneId};
use crate::tui::jobs::{Inputs, Task};
use crate::tui::keymap::{Command, Motion};
use crate::tui::part::{Action, Hints, News, Part};
use crate::tui::widgets::{Cursor, Painter, Typesetter, inside};

pub struct Nodes {
    listing: Listing,
    entries: Vec<Entry>,
    cursor: Cursor,
    /// The listing has changed, and its best match is to be selected when it arrives.
    wants_best: bool,
    task: Task<Vec<Entry>>,
    inputs: Inputs<(Listing, u64, u64)>,
}

/// What is listed.
#[derive(Clone, PartialEq)]
struct Listing {
    filter: String,
    of_classes: bool,
}

struct Entry {
    subject: Subject,
    tone: Tone,
    mark: &'static str,
    role: SaltRole,
}

impl Nodes {
    pub fn new(context: &Context) -> Self {
        Self {
            listing: Listing {
                filter: String::new(),
                of_classes: context.lists_classes,
            },
            entries: Vec::new(),
            cursor: Cursor::default(),
            wants_best: false,
            task: Task::in_lane("nodes"),
            inputs: Inputs::default(),
        }
    }

    fn row_of(&self, subject: Option<Subject>) -> Option<usize> {
        let is_it = |entry: &Entry| Some(entry.subject) == subject;
        self.entries.iter().position(is_it)
    }

    /// Moves the cursor, and selects what it is then on.
    fn go(&mut self, motion: Motion, context: &Context) -> Vec<Action> {
        self.cursor.go(motion, self.entries.len());
        match self.entries.get(self.cursor.index()) {
            Some(entry) if Some(entry.subject) != context.subject => {
                vec![Action::Select(entry.subject)]
            }
            _ => Vec::new(),
        }
    }
}

impl Pane for Nodes {
    fn id(&self) -> PaneId {
        PaneId::NODES
    }

    fn hear(&mut self, news: &News, context: &Context) {
        match news {
            News::Filter(text) => {
                if context.lists_classes {
                    self.listing.filter = text.clone();
                }
                self.wants_best = !text.is_empty();
            }
            News::SwitchList => {
                self.listing.filter.clear();
                self.wants_best = true;
            }
            News::Jump(_) => {
                self.wants_best = false;
                if !context.lists_classes || self.row_of(context.subject).is_none() {
                    self.listing.filter.clear();
                }
            }
        }
    }
}

impl Part for Nodes {
    fn update(&mut self, context: &Context) -> Vec<Action> {
        if let Some(entries) = self.task.take() {
            self.entries = entries;
        }
        self.listing.of_classes = context.lists_classes;
        let versions = context.versions;
        let inputs = (self.listing.clone(), versions.workspace, versions.fleet);
        if self.inputs.change_to(inputs) {
            let listing = self.listing.clone();
            let (survey, impact) = (context.survey(), context.history.impact.clone());
            let selection = context.selection.clone();
            context.start(&mut self.task, move |workspace, _| {
                let model = workspace.model();
                let nodes = selection
                    .as_ref()
                    .map_or(model.nodes(), |kept| &kept.ranked);
                Ok(listing.entries(model, nodes, survey.as_deref(), &impact))
            });
        }
        let row = self.row_of(context.subject).unwrap_or(self.cursor.index());
        self.cursor.go(Motion::To(row), self.entries.len());
        if self.task.is_running() || context.awaits_selection {
            return Vec::new();
        }
        // A node that an event is about to create is not there yet.
        let is_gone = |subject| {
            context.workspace.model().file_of(subject).is_none() && !context.awaits_events
        };
        if std::mem::take(&mut self.wants_best) {
            self.go(Motion::Top, context)
        } else if context.subject.is_none_or(is_gone) {
            self.go(Motion::To(row), context)
        } else {
            Vec::new()
        }
    }

    fn handle(&mut self, command: Command, context: &Context) -> Vec<Action> {
        // Esc ends a zoom or the stepping before it clears the filter.
        let can_clear = !self.listing.filter(context).is_empty()
            && !context.focus.zoomed
            && context.steps.is_none();
        vec![match (command, context.subject) {
            (Command::Move(motion), _) => return self.go(motion, context),
            (Command::Enter | Command::Unfold, _) => Action::Focus(PaneId::PILLAR),
            (Command::Search, _) => Action::Pass(Command::Filter),
            (Command::Escape, _) if can_clear => Action::Tell(News::Filter(String::new())),
            (Command::Copy, Some(subject)) => Action::copy("name", subject.name()),
            _ => Action::Pass(command),
        }]
    }

    fn click(&self, at: Position) -> Option<Command> {
        Some(Command::Move(Motion::To(self.cursor.row_at(at)?)))
    }

    fn lay_out(&mut self, area: Rect, _: &Context) {
        self.cursor.lay_out(inside(area), self.entries.len());
    }

    fn draw(&self, painter: &mut Painter, area: Rect, context: &Context) {
        let (focused, text) = (context.focus.pane == self.id(), painter.text);
        painter.frame(
            area,
            &self.listing.title(context),
            &self.cursor.position(),
            focused,
        );
        painter.list(&self.cursor, focused, |row, width| {
            self.entries[row].row(width, text)
        });
        if !context.lists_classes {
            painter.paragraphs(inside(area), &context.complaint());
        }
    }

    fn hints(&self) -> Hints {
        &[
            (Command::Search, "filter"),
            (Command::Enter, "open"),
            (Command::GoTo, "go to"),
            (Command::Classify, "classify"),
            (Command::Problems, "problems"),
            (Command::NextPane, "pane"),
            (Command::Changes, "impact"),
            (Command::DiffNode, "diff"),
            (Command::AllClasses, "all classes"),
            (Command::States, "states"),
            (Command::Help, "help"),
            (Command::Quit, "quit"),
        ]
    }
}

impl Listing {
    fn filter<'a>(&'a self, context: &'a Context) -> &'a str {
        if self.of_classes {
            &self.filter
        } else {
            context.filter.text()
        }
    }

    fn title(&self, context: &Context) -> String {
        let name = if self.of_classes {
            "All classes"
        } else {
            "Nodes"
        };
        match self.filter(context) {
            "" => format!("1 {name}"),
            filter => format!("1 {name} /{filter}"),
        }
    }

    /// The best match first.
    fn entries(
        &self,
        model: &Snapshot,
        nodes: &[Name],
        survey: Option<&Survey>,
        impact: &Impact,
    ) -> Vec<Entry> {
        let (names, subject): (_, fn(_) -> _) = if self.of_classes {
            (model.class_names(), Subject::Class)
        } else {
            (nodes, Subject::Node)
        };
        fuzzy::rank(&self.filter, names, |name| name.to_string())
            .into_iter()
            .map(|name| Entry::new(subject(*name), survey, impact))
            .collect()
    }
}

impl Entry {
    fn new(subject: Subject, survey: Option<&Survey>, impact: &Impact) -> Self {
        let status = survey.and_then(|survey| survey.status(subject.name()));
        let (tone, mark) = match impact.of(subject.name()) {
            _ if status.is_some_and(|status| status.fails()) => (Tone::Error, "✗"),
            Some(shift @ Shift::Added) => (changes::shift_tone(shift), "+"),
            Some(shift) => (changes::shift_tone(shift), "*"),
            None => (Tone::Plain, " "),
        };
        Self {
            subject,
            tone,
            mark,
            role: status.map(|status| status.role.clone()).unwrap_or_default(),
        }
    }

    fn row(&self, width: usize, text: &Typesetter) -> Row {
        let name = self.subject.name();
        if let Subject::Class(_) = self.subject {
            let name = text.clip_start(&name, width.saturating_sub(1));
            return Row::new(Tone::Plain, name).indent(1);
        }
        let role = if width < 60 {
            self.role.words().join(" ").replace("generated", "gen")
        } else {
            self.role.describe()
        };
        Row::new(self.tone, format!("{} {name}", self.mark)).aside(role)
    }
}
