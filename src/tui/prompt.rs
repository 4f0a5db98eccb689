//! One-line questions, some with a list of choices.

use std::path::Path;

use anyhow::Result;
use tui_input::Input;

use super::app::{App, Pane};
use super::jobs::Lane;
use super::list::{Motion, RowList, round_from};
use crate::analysis::fuzzy::{self, Destination};
use crate::analysis::search::{self, Needle};
use crate::classify::Event;
use crate::model::read_text;
use crate::report::{self, Tone};
use crate::source::words;
use crate::system::saving;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Question {
    Filter,
    Search,
    GoTo,
    Find,
    DiffNode,
    DiffModel,
    SaveEvents,
    LoadEvents,
}

pub struct Prompt {
    pub question: Question,
    pub input: Input,
    pub choices: RowList,
    /// Enter came before the choices for what was typed.
    accept_when_ready: bool,
}

impl Question {
    pub fn label(self) -> &'static str {
        match self {
            Self::Filter => "filter",
            Self::Search => "search",
            Self::GoTo => "go to node, class or key",
            Self::Find => "find in every node",
            Self::DiffNode => "diff with node",
            Self::DiffModel => "diff with folder or git revision [HEAD]",
            Self::SaveEvents => "write events to file",
            Self::LoadEvents => "open events file",
        }
    }

    pub fn has_choices(self) -> bool {
        matches!(self, Self::GoTo | Self::DiffNode)
    }
}

impl App {
    pub fn ask(&mut self, question: Question) {
        self.prompt = Some(Prompt {
            question,
            input: Input::default(),
            choices: RowList::default(),
            accept_when_ready: false,
        });
        self.prompt_changed();
    }

    fn needle_of(&self, text: &str) -> Result<Needle> {
        let pattern = text
            .strip_prefix('/')
            .and_then(|rest| rest.strip_suffix('/'));
        Ok(Needle::new(
            pattern.unwrap_or(text),
            pattern.is_some(),
            !self.masked,
        )?)
    }

    pub fn prompt_changed(&mut self) {
        const MOST_CHOICES: usize = 200;
        let Some(prompt) = &self.prompt else { return };
        let (question, text) = (prompt.question, prompt.input.value().to_string());
        match question {
            Question::Filter => self.filter_nodes(text, self.nodes.shows_classes),
            Question::Search => {
                self.needle = self.needle_of(&text).ok().filter(|_| !text.is_empty());
                self.find_match(true, true);
            }
            Question::GoTo | Question::DiffNode => {
                let (model, node) = (self.model().clone(), self.view.node.clone());
                self.jobs.start(Lane::Choices, move |_| {
                    let all = match question {
                        Question::GoTo => fuzzy::destinations(&model, node.as_deref()),
                        _ => search::all_nodes(&model)
                            .into_iter()
                            .map(Destination::Subject)
                            .collect(),
                    };
                    let rows = fuzzy::rank(&text, all, Destination::label)
                        .iter()
                        .take(MOST_CHOICES)
                        .map(report::search::destination_row)
                        .collect();
                    Ok(move |app: &mut App| {
                        let Some(prompt) = app
                            .prompt
                            .as_mut()
                            .filter(|prompt| prompt.question == question)
                        else {
                            return;
                        };
                        prompt.choices = RowList::new(rows);
                        if prompt.accept_when_ready {
                            app.accept_prompt();
                        }
                    })
                });
            }
            _ => {}
        }
    }

    pub fn cancel_prompt(&mut self) {
        match self.prompt.take().map(|prompt| prompt.question) {
            Some(Question::Filter) => self.filter_nodes(String::new(), self.nodes.shows_classes),
            Some(Question::Search) => self.needle = None,
            _ => {}
        }
    }

    pub fn accept_prompt(&mut self) {
        if let Some(prompt) = self
            .prompt
            .as_mut()
            .filter(|_| self.jobs.is_running(Lane::Choices))
        {
            prompt.accept_when_ready = true;
            return;
        }
        if let Some(Err(error)) = self.prompt.take().map(|prompt| self.answer(&prompt)) {
            self.say(
                Tone::Error,
                format!("{error:#}")
                    .split_whitespace()
                    .collect::<Vec<_>>()
                    .join(" "),
            );
        }
    }

    fn answer(&mut self, prompt: &Prompt) -> Result<()> {
        let text = prompt.input.value();
        let path = || {
            text.strip_prefix("~/")
                .zip(std::env::home_dir())
                .map_or_else(|| Path::new(text).into(), |(rest, home)| home.join(rest))
        };
        match (
            prompt.question,
            prompt.choices.current().and_then(|row| row.target.clone()),
        ) {
            (Question::GoTo, Some(destination)) => self.go_to(destination),
            (Question::DiffNode, Some(Destination::Subject(other))) => self.open_node_diff(other),
            (Question::DiffModel, _) => {
                self.open_model_diff(if text.is_empty() { "HEAD" } else { text }.into())
            }
            _ if text.is_empty() => {}
            (Question::Filter, _) => {}
            (Question::GoTo | Question::DiffNode, _) => self.say(Tone::Warning, "Nothing matches."),
            (Question::Search, _) => {
                self.needle = Some(self.needle_of(text)?);
                self.find_match(true, true);
            }
            (Question::Find, _) => self.open_search(text, self.needle_of(text)?),
            (Question::SaveEvents, _) => {
                // The master is written down only where it cannot be found again.
                let is_obvious = self
                    .live
                    .survey
                    .as_ref()
                    .is_some_and(|survey| survey.masters().len() == 1);
                let events = self.live.events.iter().map(|(event, master)| Event {
                    master: master.map(|master| master.name).filter(|_| !is_obvious),
                    ..event.clone()
                });
                saving::save_events(&path(), &events.collect::<Vec<_>>(), self.model())?;
                self.say(
                    Tone::Good,
                    format!(
                        "Wrote {} to {text}.",
                        words::count(self.live.events.len(), "event")
                    ),
                );
            }
            (Question::LoadEvents, _) => {
                let path = Some(path())
                    .filter(|path| path.exists())
                    .unwrap_or_else(|| self.model().config.root.join(text));
                self.add_events(
                    Event::read_all(text.into(), &read_text(&path, text.into())?)?
                        .into_iter()
                        .map(|event| (event, None)),
                );
            }
        }
        Ok(())
    }

    /// With `stay`, the row under the cursor counts as a match.
    pub fn find_match(&mut self, forwards: bool, stay: bool) {
        let (Some(needle), secrets) = (&self.needle, self.hidden()) else {
            return;
        };
        let in_rows = |list: &mut RowList| {
            let start = list.cursor.index;
            let mut order = list
                .current()
                .filter(|_| stay)
                .map(|_| start)
                .into_iter()
                .chain(round_from(start, list.rows.len(), forwards));
            order
                .find(|index| needle.matches(&list.rows[*index].text(&secrets)))
                .inspect(|index| list.go(Motion::To(*index)))
                .is_some()
        };
        let found = match (self.pages.last_mut(), self.focus) {
            (Some(page), _) => in_rows(&mut page.list),
            (None, Pane::Why) => in_rows(&mut self.why),
            (None, Pane::Classes) => self.view.classes.find(forwards, stay, |outline, index| {
                needle.matches(&outline.items[index].data.name)
            }),
            (None, _) => self.view.pillar.find(forwards, stay, |outline, index| {
                needle.matches_entry(&outline.path(index), &outline.items[index].data.1)
            }),
        };
        if found {
            self.refresh_why()
        } else {
            self.say(Tone::Warning, "Nothing matches.")
        }
    }
}
