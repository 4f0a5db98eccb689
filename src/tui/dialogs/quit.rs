//! Asks before trials or simulated events are lost.

use ratatui::layout::Rect;
use ratatui::text::Span;
use ratatui::widgets::Widget;

use crate::report::Tone;
use crate::source::words;
use crate::tui::context::Context;
use crate::tui::keymap::{Command, Scope};
use crate::tui::part::{Action, Hints, Part};
use crate::tui::widgets::Painter;

/// Counts what no file holds.
pub struct QuitDialog {
    pub events: usize,
    pub trials: usize,
}

impl Part for QuitDialog {
    fn update(&mut self, _: &Context) -> Vec<Action> {
        Vec::new()
    }

    fn handle(&mut self, command: Command, _: &Context) -> Vec<Action> {
        match command {
            Command::Quit => vec![Action::Quit],
            Command::Escape => vec![Action::Close],
            Command::SaveEvents if self.events == 0 => {
                vec![Action::Close, Action::Pass(Command::SavePatch)]
            }
            _ => vec![Action::Close, Action::Pass(command)],
        }
    }

    fn lay_out(&mut self, _: Rect, _: &Context) {}

    fn draw(&self, _: &mut Painter, _: Rect, _: &Context) {}

    fn draw_footer(&self, painter: &mut Painter, area: Rect) {
        let lost = match (self.events, self.trials) {
            (events, 0) => words::count(events, "unsaved event"),
            (0, trials) => words::count(trials, "unsaved trial"),
            (events, trials) => {
                [words::count(events, "event"), words::count(trials, "trial")].join(" and ")
            }
        };
        let question = format!(" Quit and lose {lost}? ");
        let mut line = painter.hint_line(self.scope(), self.hints());
        line.spans
            .insert(0, Span::styled(question, painter.style(Tone::Badge)));
        line.render(area, painter.buffer);
    }

    fn scope(&self) -> Scope {
        Scope::Quitting
    }

    fn hints(&self) -> Hints {
        &[
            (Command::Quit, "quit"),
            (Command::SaveEvents, "write to a file"),
            (Command::Escape, "stay"),
        ]
    }
}
