//! Which node is shown, and jumps between nodes and keys.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::app::{App, Pane};
use super::jobs::Lane;
use super::list::{Cursor, Motion};
use super::outline::{Items, Outline, PillarOutline};
use super::pages::Page;
use crate::analysis::diff;
use crate::analysis::fuzzy::{self, Destination};
use crate::pillar::{Depth, Include, RenderRequest, Rendered, Subject};
use crate::source::Span;
use crate::yaml::{KeyPath, Step};

#[derive(Default)]
pub struct NodeList {
    pub shown: Vec<Subject>,
    pub cursor: Cursor,
    pub filter: String,
    pub shows_classes: bool,
}

/// The node on screen.
#[derive(Default)]
pub struct View {
    /// What is wanted. `node` catches up when its render arrives.
    pub subject: Option<Subject>,
    pub steps: Option<usize>,
    pub node: Option<Arc<Rendered>>,
    pub classes: Outline<Include>,
    pub pillar: PillarOutline,
    /// The keys that the last change or step touched, and the keys around them.
    pub changed: FxHashSet<KeyPath>,
    /// Where to put the cursor once the render arrives.
    pub wanted_key: Option<KeyPath>,
    /// What the Why pane's rows are about, so that a refresh can keep its cursor.
    pub topic: String,
    /// Where the value under the pillar's cursor is written out.
    pub origin: Option<Span>,
}

/// A place to come back to.
pub struct Location {
    subject: Option<Subject>,
    key: Option<KeyPath>,
    focus: Pane,
    pages: Vec<Page>,
}

impl App {
    pub fn list_nodes(&mut self) {
        let (model, filter, shows_classes) = (
            self.model().clone(),
            self.nodes.filter.clone(),
            self.nodes.shows_classes,
        );
        self.jobs.start(Lane::Filter, move |_| {
            let (names, subject): (_, fn(_) -> _) = if shows_classes {
                (model.class_names(), Subject::Class)
            } else {
                (model.nodes(), Subject::Node)
            };
            let shown: Vec<Subject> = fuzzy::rank(&filter, names, |name| name.to_string())
                .into_iter()
                .map(|name| subject(*name))
                .collect();
            Ok(move |app: &mut App| {
                let position = shown
                    .iter()
                    .position(|subject| Some(*subject) == app.view.subject);
                app.nodes.shown = shown;
                app.nodes.cursor.go(
                    Motion::To(position.unwrap_or(app.nodes.cursor.index)),
                    app.nodes.shown.len(),
                );
                // A node that an event is about to create is not there yet.
                let is_awaited = app.jobs.is_running(Lane::Model) && !app.live.events.is_empty();
                let is_gone = |subject| app.model().file_of(subject).is_none() && !is_awaited;
                if app.view.subject.is_none_or(is_gone) {
                    app.move_in_nodes(Motion::To(app.nodes.cursor.index));
                }
            })
        });
    }

    /// Selects the best match of the new list.
    pub fn filter_nodes(&mut self, filter: String, shows_classes: bool) {
        if !filter.is_empty() || shows_classes != self.nodes.shows_classes {
            (self.view.subject, self.nodes.cursor.index) = (None, 0);
        }
        (self.nodes.filter, self.nodes.shows_classes) = (filter, shows_classes);
        self.list_nodes();
    }

    pub fn move_in_nodes(&mut self, motion: Motion) {
        self.nodes.cursor.go(motion, self.nodes.shown.len());
        let chosen = self.nodes.shown.get(self.nodes.cursor.index).copied();
        self.show(chosen.or(self.view.node.as_ref().map(|node| node.subject)));
    }

    fn show(&mut self, subject: Option<Subject>) {
        if subject != self.view.subject {
            (self.view.subject, self.view.steps) = (subject, None);
            self.render_subject();
        }
    }

    pub fn render_subject(&mut self) {
        let Some(subject) = self.view.subject else {
            return;
        };
        let (model, steps) = (self.model().clone(), self.view.steps);
        let earlier = self
            .view
            .node
            .clone()
            .filter(|node| node.subject == subject);
        self.jobs.start(Lane::Node, move |_| {
            let node = Arc::new(model.answer(RenderRequest {
                steps,
                ..RenderRequest::new(subject, Depth::Everything)
            }));
            // A step is compared with the one before it, from whichever side it is reached.
            let step_before = steps.map(|steps| {
                Arc::new(model.answer(RenderRequest {
                    steps: Some(steps - 1),
                    ..RenderRequest::new(subject, Depth::Values)
                }))
            });
            let changes = step_before
                .or(earlier)
                .map(|earlier| diff::changes(&earlier.parameters, &node.parameters));
            let changed: Option<FxHashSet<KeyPath>> = changes.as_ref().map(|changes| {
                changes
                    .iter()
                    .flat_map(|change| {
                        (1..=change.path.len()).map(|length| change.path[..length].into())
                    })
                    .collect()
            });
            // What a step brings is unfolded, to be seen without a key.
            let brought: Vec<KeyPath> = changes
                .filter(|_| steps.is_some())
                .into_iter()
                .flatten()
                .map(|change| change.path)
                .collect();
            let is_brought = |path: &[Step]| {
                brought
                    .iter()
                    .any(|new| path.starts_with(new) || new.starts_with(path))
            };
            let (classes, pillar) = (
                Items::of_tree(&node.tree),
                Items::of_value(&node.parameters, is_brought),
            );
            Ok(move |app: &mut App| {
                let view = &mut app.view;
                if steps.is_some() || changed.as_ref().is_none_or(|changed| !changed.is_empty()) {
                    view.changed = changed.unwrap_or_default();
                }
                view.node = Some(node);
                view.classes.replace(classes);
                view.pillar.replace(pillar);
                view.wanted_key
                    .take()
                    .or(brought.into_iter().next())
                    .inspect(|key| view.pillar.select_path(key));
                if steps.is_some() {
                    view.classes.find(true, true, |outline, index| {
                        outline.items[index].data.state.order() == steps
                    });
                }
                app.refresh_why();
            })
        });
    }

    /// Stepping past the last file ends the stepping.
    pub fn step(&mut self, forwards: bool) {
        let Some(node) = &self.view.node else { return };
        let total = node.tree.steps();
        self.view.steps = match (self.view.steps, forwards) {
            (None, true) => Some(1),
            (None, false) => Some(total.saturating_sub(1).max(1)),
            (Some(step), true) => (step < total).then_some(step + 1),
            (Some(step), false) => Some((step - 1).max(1)),
        };
        if self.focus != Pane::Pillar {
            self.focus_on(Pane::Classes);
        }
        self.render_subject();
    }

    pub fn focus_on(&mut self, pane: Pane) {
        self.focus = pane;
        if pane != Pane::Why && pane != self.leader {
            self.leader = pane;
            self.refresh_why();
        }
    }

    fn here(&mut self) -> Location {
        Location {
            subject: self.view.subject,
            key: self.view.pillar.current_path(),
            focus: self.focus,
            pages: std::mem::take(&mut self.pages),
        }
    }

    pub fn go_to(&mut self, destination: Destination) {
        const MOST_REMEMBERED: usize = 100;
        let here = self.here();
        self.back.push(here);
        self.back
            .drain(..self.back.len().saturating_sub(MOST_REMEMBERED));
        self.forward.clear();
        let (subject, key, focus) = match destination {
            Destination::Key(subject, key) => (subject, Some(key), Pane::Pillar),
            Destination::Subject(subject @ Subject::Class(_)) => (subject, None, Pane::Classes),
            Destination::Subject(subject) => (subject, None, Pane::Nodes),
        };
        self.visit(Location {
            subject: Some(subject),
            key,
            focus,
            pages: Vec::new(),
        });
    }

    pub fn travel(&mut self, forwards: bool) {
        let Some(there) = (if forwards {
            self.forward.pop()
        } else {
            self.back.pop()
        }) else {
            return;
        };
        let here = self.here();
        if forwards {
            &mut self.back
        } else {
            &mut self.forward
        }
        .push(here);
        self.visit(there);
    }

    /// Shows the node that was on screen before this one.
    pub fn leave_subject(&mut self) {
        let earlier = self
            .back
            .iter()
            .rev()
            .map(|location| location.subject)
            .find(|subject| *subject != self.view.subject);
        earlier.inspect(|subject| self.show(*subject));
    }

    fn visit(
        &mut self,
        Location {
            subject,
            key,
            focus,
            pages,
        }: Location,
    ) {
        (self.pages, self.form.is_open) = (pages, false);
        self.show(subject);
        match key {
            Some(key) if !self.jobs.is_running(Lane::Node) => self.view.pillar.select_path(&key),
            key => self.view.wanted_key = key,
        }
        if !self.nodes.shown.iter().any(|shown| Some(*shown) == subject) {
            (self.nodes.filter, self.nodes.shows_classes) =
                (String::new(), matches!(subject, Some(Subject::Class(_))));
        }
        self.list_nodes();
        self.focus_on(focus);
        self.refresh_why();
    }
}
