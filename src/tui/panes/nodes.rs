//! The nodes with their health, in groups or as a flat list; or all classes.

use ratatui::layout::{Position, Rect};

use super::pane::Pane;
use crate::tui::context::{Context, PaneId};
use analysis::query::fuzzy;
use engine::pillar::Subject;

use crate::tui::jobs::{Inputs, Task};
use crate::tui::keymap::{Command, Motion, Scope};
use crate::tui::node_tree::{self, Detail, Kind, Line, Marks, NodeTree};
use crate::tui::part::{Action, News, Part};
use crate::tui::widgets::{Items, Painter, inside};

pub(crate) struct Nodes {
    tree: NodeTree,
    is_flat: bool,
    /// The filter of the list of classes. That of the nodes is the context's.
    class_filter: String,
    /// The listing has changed, and its best match is to be selected when it arrives.
    wants_best: bool,
    /// The subject that the cursor has last been brought to.
    followed: Option<Subject>,
    task: Task<Items<Line>>,
    inputs: Inputs<(Listing, Option<u64>, u64)>,
}

#[derive(Clone, PartialEq)]
enum Listing {
    Grouped,
    Flat,
    /// With their filter.
    Classes(String),
}

impl Nodes {
    pub(crate) fn new() -> Self {
        Self {
            tree: NodeTree::default(),
            is_flat: false,
            class_filter: String::new(),
            wants_best: false,
            followed: None,
            task: Task::in_lane("nodes"),
            inputs: Inputs::default(),
        }
    }

    fn filter<'a>(&'a self, context: &'a Context) -> &'a str {
        if context.lists_classes {
            &self.class_filter
        } else {
            context.filter.text()
        }
    }

    fn refresh(&mut self, context: &Context) {
        let listing = match (context.lists_classes, self.is_flat) {
            (true, _) => Listing::Classes(self.class_filter.clone()),
            (false, true) => Listing::Flat,
            (false, false) => Listing::Grouped,
        };
        // The groups come from the map alone, so they need not be made again until that has followed an edit.
        let reads_the_model = listing != Listing::Grouped || context.workspace.is_regenerated();
        if !self.inputs.change_to((
            listing.clone(),
            reads_the_model.then_some(context.versions.model),
            context.versions.fleet,
        )) {
            return;
        }
        let (map, selection) = (
            context.map.clone().unwrap_or_default(),
            context.selection.clone(),
        );
        let (marks, filter) = (Marks::of(context), context.filter.text().to_string());
        context.start_unfiltered(&mut self.task, move |workspace, _| {
            let model = workspace.model();
            Ok(match (listing, selection) {
                (Listing::Classes(filter), _) => node_tree::of_classes(fuzzy::rank(
                    &filter,
                    model.class_names().iter().copied(),
                    |name| name.to_string(),
                )),
                (Listing::Flat, Some(kept)) => node_tree::flat(&map, &kept.ranked, &marks),
                (Listing::Flat, None) => node_tree::flat(&map, model.nodes(), &marks),
                (Listing::Grouped, Some(kept)) => node_tree::grouped(
                    &map.only(|node| kept.contains(node)),
                    &marks,
                    Detail::Nodes,
                    &filter,
                ),
                (Listing::Grouped, None) => node_tree::grouped(&map, &marks, Detail::Nodes, ""),
            })
        });
    }

    /// A cursor that is on a group around the subject stays there.
    fn replace(&mut self, items: Items<Line>, context: &Context) {
        let was_on_group = self
            .tree
            .current()
            .is_some_and(|line| !matches!(line.kind, Kind::One(_)));
        self.tree.outline.replace(items);
        let covers = |(line, subject): (&Line, Subject)| line.covers(subject);
        if !was_on_group || !self.tree.current().zip(context.subject).is_some_and(covers) {
            self.followed = None;
        }
    }

    fn select_best(&mut self, context: &Context) -> Vec<Action> {
        let best = context
            .selection
            .as_ref()
            .and_then(|kept| kept.ranked.first());
        if !best.is_some_and(|best| self.tree.reveal(Subject::Node(*best), Detail::Nodes)) {
            self.tree.outline.handle(Command::Move(Motion::Top));
        }
        self.select_current(context)
    }

    fn select_current(&mut self, context: &Context) -> Vec<Action> {
        self.followed = self
            .tree
            .current()
            .and_then(Line::subject)
            .or(self.followed);
        self.tree.select_current(context)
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
                    self.class_filter = text.clone();
                }
                self.wants_best = !text.is_empty();
            }
            News::SwitchList => {
                self.class_filter.clear();
                self.wants_best = true;
            }
            News::Jump(_) => {
                (self.wants_best, self.followed) = (false, None);
                if !context
                    .subject
                    .is_some_and(|subject| self.tree.reveal(subject, Detail::Nodes))
                {
                    self.class_filter.clear();
                }
            }
            News::Class(_) => {}
        }
    }
}

impl Part for Nodes {
    fn update(&mut self, context: &Context) -> Vec<Action> {
        if let Some(items) = self.task.take() {
            self.replace(items, context);
        }
        self.refresh(context);
        if let Some(subject) = context
            .subject
            .filter(|subject| self.followed != Some(*subject))
        {
            self.tree.reveal(subject, Detail::Nodes);
            self.followed = Some(subject);
        }
        if self.task.is_running() || context.awaits_selection || self.tree.current().is_none() {
            return Vec::new();
        }
        // A node that an event is about to create is not there yet.
        let is_gone = |subject| {
            context.workspace.model().file_of(subject).is_none() && !context.awaits_events
        };
        if std::mem::take(&mut self.wants_best) {
            self.select_best(context)
        } else if context.subject.is_none_or(is_gone) {
            let actions = self.tree.select_current(context);
            if !actions.is_empty() {
                self.followed = self.tree.current().and_then(Line::subject);
            }
            actions
        } else {
            Vec::new()
        }
    }

    fn scope(&self) -> Scope {
        Scope::Nodes
    }

    fn handle(&mut self, command: Command, context: &Context) -> Vec<Action> {
        let is_on_group = self
            .tree
            .current()
            .is_some_and(|line| matches!(line.kind, Kind::Group(_)));
        let command = match command {
            Command::Enter if is_on_group => Command::Unfold,
            Command::Unfold if !is_on_group => Command::Enter,
            other => other,
        };
        if self.tree.outline.handle(command) {
            return self.select_current(context);
        }
        // Esc ends a zoom or the stepping before it clears the filter.
        let can_clear =
            !self.filter(context).is_empty() && !context.focus.zoomed && context.steps.is_none();
        vec![match (command, self.tree.current()) {
            (Command::Enter, _) => Action::Focus(PaneId::PILLAR),

            (Command::Escape, _) if can_clear => Action::Tell(News::Filter(String::new())),
            (Command::AddNode, Some(line)) => Action::AddNode(line.last_node),
            (Command::Copy, Some(line)) => line.copy(),
            (Command::FlatList, _) => {
                self.is_flat ^= true;
                return Vec::new();
            }
            _ => Action::Pass(command),
        }]
    }

    fn click(&self, at: Position) -> Option<Command> {
        self.tree.outline.click(at)
    }

    fn lay_out(&mut self, area: Rect, _: &Context) {
        self.tree.lay_out(area);
    }

    fn draw(&self, painter: &mut Painter, area: Rect, context: &Context) {
        let name = if context.lists_classes {
            "All classes"
        } else {
            "Nodes"
        };
        let title = match self.filter(context) {
            "" => format!("1 {name}"),
            filter => format!("1 {name} /{filter}"),
        };
        self.tree
            .draw(painter, area, &title, context.focus.pane == self.id());
        if !context.lists_classes && self.tree.current().is_none() {
            painter.paragraphs(inside(area), &context.complaint());
        }
    }
}
