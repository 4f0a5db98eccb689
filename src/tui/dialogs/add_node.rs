//! Asks for the name of a new node, and shows while it is typed the lines that would add it.

use ratatui::layout::Constraint::{Fill, Percentage};
use ratatui::layout::{Layout, Rect};
use tui_input::{Input, InputRequest};

use super::prompt::draw_question;
use crate::classify::host_and_domain;
use crate::edit::Edit;
use crate::engine::pillar::Subject;
use crate::engine::source::Name;
use crate::query::fuzzy::Destination;
use crate::report::{Row, Tone, addresses, diagnostics};
use crate::tui::context::Context;
use crate::tui::jobs::{Inputs, Task};
use crate::tui::keymap::{Command, Scope};
use crate::tui::part::{Action, Part, TrialAction};
use crate::tui::widgets::{Painter, RowList, inside};

/// The new node, and the edit that adds it.
type Addition = (Name, Edit);

struct AddNode {
    like: Name,
    input: Input,
    list: RowList,
    /// For what is typed now.
    proposal: Option<Addition>,
    /// Enter was pressed. The answer waits for the proposal.
    is_accepted: bool,
    task: Task<(Vec<Row>, Option<Addition>)>,
    inputs: Inputs<(String, u64)>,
    area: Rect,
}

/// The new node takes after `chosen`, or else after the node on screen.
pub fn open(chosen: Option<Name>, context: &Context) -> Action {
    let Some(Subject::Node(like)) = chosen.map(Subject::Node).or(context.subject) else {
        return Action::say(
            Tone::Plain,
            "Select the node that the new one is to take after.",
        );
    };
    let members = context.map.as_ref().and_then(|map| map.group_of(like));
    let taken = members.iter().flat_map(|(cluster, _)| cluster.members());
    let taken = Vec::from_iter(taken.map(|member| host_and_domain(member.name.as_str()).0));
    let host = host_and_domain(like.as_str()).0;
    let stem = host.trim_end_matches(|c: char| c.is_ascii_digit());
    Action::OpenDialog(Box::new(AddNode {
        like,
        input: Input::new(crate::classify::fields::next_host(
            stem,
            &[&taken[..], &[host]].concat(),
        )),
        list: RowList::default(),
        proposal: None,
        is_accepted: false,
        task: Task::in_lane("choices"),
        inputs: Inputs::default(),
        area: Rect::ZERO,
    }))
}

impl Part for AddNode {
    fn update(&mut self, context: &Context) -> Vec<Action> {
        if let Some((rows, proposal)) = self.task.take() {
            (self.list, self.proposal) = (RowList::new(rows), proposal);
        }
        let (name, like) = (self.input.value().trim().to_string(), self.like);
        if self
            .inputs
            .change_to((name.clone(), context.versions.model))
        {
            (self.list, self.proposal) =
                (RowList::new(vec![Row::new(Tone::Dim, "Working...")]), None);
            context.start_unfiltered(&mut self.task, move |workspace, progress| {
                Ok(match workspace.propose_node(&name, &like, progress) {
                    Ok(found) => (
                        addresses::proposal_rows(&found),
                        Some((found.id, found.edit)),
                    ),
                    Err(error) => (vec![diagnostics::failure_row(&error)], None),
                })
            });
        }
        if self.task.is_running() || !std::mem::take(&mut self.is_accepted) {
            return Vec::new();
        }
        let Some((id, edit)) = self.proposal.take() else {
            return Vec::new();
        };
        vec![
            Action::Close,
            Action::Trial(TrialAction::Try(edit)),
            Action::Regenerate(true),
            Action::GoTo(Destination::Subject(Subject::Node(id))),
        ]
    }

    fn handle(&mut self, command: Command, _: &Context) -> Vec<Action> {
        match command {
            Command::Move(motion) => self.list.scroll(motion),
            Command::Enter => self.is_accepted = true,
            Command::Escape => return vec![Action::Close],
            Command::Help => return vec![Action::Close, Action::Pass(command)],
            _ => return vec![Action::Pass(command)],
        }
        Vec::new()
    }

    fn type_text(&mut self, edit: InputRequest) {
        self.input.handle(edit);
    }

    fn lay_out(&mut self, area: Rect, context: &Context) {
        [_, self.area] = Layout::vertical([Fill(1), Percentage(70)]).areas(area);
        self.list.lay_out(inside(self.area), &context.typesetter());
    }

    fn draw(&self, painter: &mut Painter, _: Rect, _: &Context) {
        painter.clear(self.area);
        painter.frame(
            self.area,
            &format!("Try a node like {}", self.like),
            "",
            true,
        );
        self.list.draw(painter, false);
    }

    fn draw_footer(&self, painter: &mut Painter, area: Rect) {
        draw_question(painter, area, "its host name", &self.input, self.scope());
    }

    fn scope(&self) -> Scope {
        Scope::Prompt
    }
}
