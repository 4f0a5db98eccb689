//! Turns keys, pastes and the mouse into changes of state.

use crossterm::event::{Event, KeyEventKind, MouseButton, MouseEvent, MouseEventKind};
use tui_input::backend::crossterm::to_input_request;
use tui_input::{Input, InputRequest};

use super::app::{App, Pane, Request};
use super::draw::Area;
use super::form::VIEWS;
use super::keymap::{Action, Scope};
use super::list::Motion;
use super::outline::Outline;
use super::pages::Topic;
use super::prompt::Question;
use crate::report::Tone;
use crate::secrets::Secrets;
use crate::source::Sources;
use crate::yaml;

impl App {
    pub fn handle(&mut self, event: &Event) {
        match event {
            Event::Key(key) if key.kind != KeyEventKind::Release => {
                self.message = None;
                match self.scope().action(*key) {
                    Some(action) => self.act(action),
                    None => self.edit_text(to_input_request(event)),
                }
            }
            Event::Paste(text) if self.scope() == Scope::Form && self.form.take_payload(text) => {
                self.preview()
            }
            Event::Paste(text) => self.edit_text(
                text.trim()
                    .chars()
                    .map(|c| InputRequest::InsertChar(if c.is_control() { ' ' } else { c })),
            ),
            Event::Mouse(mouse) => self.mouse(*mouse),
            _ => {}
        }
    }

    fn edit_text(&mut self, requests: impl IntoIterator<Item = InputRequest>) {
        let apply = |input: &mut Input| {
            requests
                .into_iter()
                .filter_map(|request| input.handle(request))
                .filter(|change| change.value)
                .count()
                > 0
        };
        if let Some(prompt) = &mut self.prompt {
            if apply(&mut prompt.input) {
                self.prompt_changed();
            }
        } else if self.scope() == Scope::Form {
            let slot = self.form.current();
            let mut input = self.form.input(slot);
            let changed = apply(&mut input);
            self.form.set(slot, input);
            if changed {
                self.preview();
            }
        }
    }

    fn act(&mut self, action: Action) {
        match action {
            Action::Move(motion) => self.move_cursor(motion),
            Action::Scroll(motion) => self.form.views[self.form.view].scroll(motion),
            Action::Fold
            | Action::Unfold
            | Action::ToggleFold
            | Action::FoldAll
            | Action::UnfoldAll => self.fold(action),
            Action::Enter => self.enter(),
            Action::Escape => self.escape(),
            Action::NextPane => {
                self.focus_on(Pane::ALL[(self.focus as usize + 1) % Pane::ALL.len()])
            }
            Action::PreviousPane => self
                .focus_on(Pane::ALL[(self.focus as usize + Pane::ALL.len() - 1) % Pane::ALL.len()]),
            Action::Pane(index) => self.focus_on(Pane::ALL[index]),
            Action::Zoom => self.zoomed = !self.zoomed,
            Action::Search => self.ask(if self.scope() == Scope::Nodes {
                Question::Filter
            } else {
                Question::Search
            }),
            Action::NextMatch | Action::PreviousMatch if self.needle.is_none() => self.say(
                Tone::Plain,
                format!("{} starts a search.", Scope::Page.key(Action::Search)),
            ),
            Action::NextMatch | Action::PreviousMatch => {
                self.find_match(action == Action::NextMatch, false)
            }
            Action::GoTo => self.ask(Question::GoTo),
            Action::Find => self.ask(Question::Find),
            Action::DiffNode => self.ask(Question::DiffNode),
            Action::DiffModel => self.ask(Question::DiffModel),
            Action::SaveEvents if self.live.events.is_empty() => {
                self.say(Tone::Plain, "No event is simulated.")
            }
            Action::SaveEvents => self.ask(Question::SaveEvents),
            Action::LoadEvents => self.ask(Question::LoadEvents),
            Action::Back | Action::Forward => self.travel(action == Action::Forward),
            Action::AllClasses => {
                self.filter_nodes(String::new(), !self.nodes.shows_classes);
                self.focus_on(Pane::Nodes);
            }
            Action::StepBack | Action::StepForward => self.step(action == Action::StepForward),
            Action::MergeOrder
            | Action::Why
            | Action::UsedBy
            | Action::FullValue
            | Action::AcrossFleet => self.open_about(action),
            Action::Problems => self.open_live_page(Topic::Problems),
            Action::Changes => self.open_live_page(Topic::Changes),
            Action::Events => self.open_live_page(Topic::Events),
            Action::Help => {
                self.cancel_prompt();
                self.open_live_page(Topic::Help);
            }
            Action::States | Action::StateChanges => {
                self.open_states(action == Action::StateChanges)
            }
            Action::Copy if self.scope() == Scope::Form => self.copy_command(),
            Action::Copy | Action::CopyPath | Action::CopyReference => self.copy(action),
            Action::Edit => self.edit_source(),
            Action::Reveal => (self.masked, self.needle) = (!self.masked, None),
            Action::Reload => {
                self.say(
                    Tone::Plain,
                    "Comparing the files anew. Any change will be named here.",
                );
                self.reload();
            }
            Action::Classify => self.open_form(),
            Action::Undo => self.undo_event(),
            Action::Suggest => {
                self.form.take_suggestion();
                self.preview();
            }
            Action::ToggleTag => {
                (self.form.declassifies, self.form.cursor.index) = (!self.form.declassifies, 0);
                self.preview();
            }
            Action::NextView => self.form.view = (self.form.view + 1) % VIEWS.len(),
            Action::Suspend => self.requests.push(Request::Suspend),
            Action::Quit => self.requests.push(Request::Quit),
        }
    }

    fn move_cursor(&mut self, motion: Motion) {
        if let Some(prompt) = self
            .prompt
            .as_mut()
            .filter(|prompt| prompt.question != Question::Filter)
        {
            return prompt.choices.go(motion);
        }
        if let Some(page) = self.pages.last_mut() {
            return page.list.go(motion);
        }
        match self.focus {
            _ if self.form.is_open => return self.form.cursor.go(motion, self.form.slots().len()),
            Pane::Nodes => return self.move_in_nodes(motion),
            Pane::Why => return self.why.go(motion),
            Pane::Classes => self.view.classes.go(motion),
            Pane::Pillar => self.view.pillar.go(motion),
        }
        self.refresh_why();
    }

    fn fold(&mut self, action: Action) {
        fn fold<T>(outline: &mut Outline<T>, action: Action) {
            match action {
                Action::Fold => outline.fold(),
                Action::Unfold => outline.unfold(),
                Action::ToggleFold => outline.toggle(),
                _ => outline.set_subtree(action == Action::UnfoldAll),
            }
        }
        match (self.focus, action) {
            (Pane::Classes, _) => fold(&mut self.view.classes, action),
            (Pane::Pillar, _) => fold(&mut self.view.pillar, action),
            (Pane::Nodes, Action::Unfold) => self.focus_on(Pane::Pillar),
            (Pane::Why, Action::Fold) => self.focus_on(self.leader),
            _ => {}
        }
        self.refresh_why();
    }

    fn enter(&mut self) {
        let has_children = self
            .view
            .pillar
            .selected()
            .is_some_and(|index| self.view.pillar.has_children(index));
        let row = match (self.scope(), self.pages.last()) {
            (Scope::Prompt, _) => return self.accept_prompt(),
            (_, Some(page)) if page.topic == Topic::Changes => {
                return self.open_revision(page.list.cursor.index);
            }
            (_, Some(page)) => page.list.current(),
            (Scope::Form, _) => return self.submit_form(),
            (Scope::Nodes, _) => return self.focus_on(Pane::Pillar),
            (Scope::Classes, _) => return self.focus_on(Pane::Why),
            (Scope::Pillar, _) if has_children => return self.fold(Action::ToggleFold),
            (Scope::Pillar, _) => return self.follow_reference(),
            _ => self.why.current(),
        };
        match row.map(|row| (row.target.clone(), row.place)) {
            Some((Some(target), _)) => self.go_to(target),
            Some((None, Some(_))) => self.say(
                Tone::Plain,
                format!(
                    "This row leads no further. {} opens its line.",
                    Scope::Page.key(Action::Edit)
                ),
            ),
            _ => {}
        }
    }

    fn follow_reference(&mut self) {
        let (Some(node), Some(key)) = (&self.view.node, self.view.pillar.current_path()) else {
            return;
        };
        let winner = node
            .contributions(&key)
            .into_iter()
            .rev()
            .find(|item| item.fate.survives());
        match winner.as_ref().map(|winner| &winner.links[..]) {
            Some(
                [
                    crate::pillar::Link {
                        target: Some(target),
                        ..
                    },
                ],
            ) => self.go_to(crate::analysis::fuzzy::Destination::Key(
                node.subject,
                target.clone(),
            )),
            // With several references or none, the Why pane has the choices.
            _ => self.focus_on(Pane::Why),
        }
    }

    fn escape(&mut self) {
        match self.scope() {
            Scope::Prompt => self.cancel_prompt(),
            Scope::Page => self.close_page(),
            Scope::Form => {
                self.form.is_open = false;
                self.preview();
            }
            Scope::Why => self.focus_on(self.leader),
            _ if self.zoomed => self.zoomed = false,
            _ if self.view.steps.take().is_some() => self.render_subject(),
            Scope::Nodes if !self.nodes.filter.is_empty() => {
                self.filter_nodes(String::new(), self.nodes.shows_classes)
            }
            _ if self.needle.is_some() => self.needle = None,
            _ if !self.back.is_empty() => self.travel(false),
            _ => self.focus_on(Pane::Nodes),
        }
    }

    fn copy(&mut self, action: Action) {
        let key = self.view.pillar.current_path();
        let (what, text) = match (action, self.pages.last(), self.focus) {
            (Action::CopyPath, ..) => ("path", key.map(|key| key.to_string())),
            (Action::CopyReference, ..) => ("reference", key.map(|key| format!("${{{key}}}"))),
            (_, Some(page), _) => (
                "row",
                page.list.current().map(|row| row.text(&Secrets::none())),
            ),
            (.., Pane::Why) => (
                "row",
                self.why.current().map(|row| row.text(&Secrets::none())),
            ),
            (.., Pane::Nodes) => (
                "name",
                self.view.subject.map(|subject| subject.name().to_string()),
            ),
            (.., Pane::Classes) => (
                "name",
                self.view
                    .classes
                    .current()
                    .map(|class| class.name.to_string()),
            ),
            (.., Pane::Pillar) => {
                let spell = |value: &yaml::Value| {
                    value.as_text().map_or_else(
                        || yaml::dump(&value.sorted()).trim_end().into(),
                        String::from,
                    )
                };
                let value = self.view.pillar.current().map(|(_, value)| value);
                (
                    if value.is_some_and(|value| self.secrets.hides(value)) {
                        "real, unmasked value"
                    } else {
                        "value"
                    },
                    value.map(spell),
                )
            }
        };
        text.into_iter()
            .for_each(|text| self.send_to_clipboard(what, text));
    }

    fn edit_source(&mut self) {
        let Some(place) = self.place() else {
            return self.say(Tone::Plain, "No file is behind this row.");
        };
        let path = self.model().config.path_on_disk(place.file);
        let is_simulated =
            self.model().text(place.file) != self.live.simulation.base.text(place.file);
        match () {
            () if is_simulated => self.say(
                Tone::Warning,
                format!("This text of {} exists only in the simulation.", place.file),
            ),
            () if !path.is_file() => self.say(
                Tone::Warning,
                format!("{} is not a file on disk.", place.file),
            ),
            () => self.requests.push(Request::Edit(path, place.line)),
        }
    }

    fn mouse(&mut self, mouse: MouseEvent) {
        const WHEEL_ROWS: usize = 3;
        let Some((area, row)) = self
            .screen
            .hit(mouse.column, mouse.row)
            .filter(|_| self.prompt.is_none())
        else {
            return;
        };
        let wheel = match mouse.kind {
            MouseEventKind::ScrollDown => Some(Motion::Down),
            MouseEventKind::ScrollUp => Some(Motion::Up),
            MouseEventKind::Down(MouseButton::Left) => None,
            _ => return,
        };
        let was_focused = area == Area::Pane(self.focus);
        if let Area::Pane(pane) = area {
            self.focus_on(pane);
        }
        let selection = |app: &Self| (app.view.pillar.selected(), app.view.classes.selected());
        match (wheel, row) {
            (Some(motion), _) if area == Area::Preview => {
                (0..WHEEL_ROWS).for_each(|_| self.act(Action::Scroll(motion)))
            }
            (Some(motion), _) => (0..WHEEL_ROWS).for_each(|_| self.move_cursor(motion)),
            (None, Some(row)) if area != Area::Preview => {
                let before = selection(self);
                self.move_cursor(Motion::To(row));
                // A second click on a row folds it.
                if was_focused && selection(self) == before {
                    self.fold(Action::ToggleFold);
                }
            }
            _ => {}
        }
    }
}
