//! Reports that take the whole screen.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::app::{App, Pane};
use super::jobs::Lane;
use super::keymap::{Action, KEYMAP, Scope};
use super::list::RowList;
use crate::analysis::effect::Effect;
use crate::analysis::fleet_diff::FleetDiff;
use crate::analysis::search::{self, Needle};
use crate::analysis::{diff, explain, lint};
use crate::model::{Progress, Snapshot, Survey};
use crate::pillar::{Depth, Subject};
use crate::report::{
    self, Room, Row, Tone, changes, classes, diagnostics, effect, problems, states,
};
use crate::system::git;

/// The kinds of page that follow the model, or whose rows open more than a key.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Topic {
    Problems,
    Changes,
    Events,
    Help,
    Other,
}

#[derive(Clone)]
pub struct Page {
    pub title: String,
    pub topic: Topic,
    pub list: RowList,
}

impl App {
    fn push_page(&mut self, title: impl Into<String>, topic: Topic, rows: Vec<Row>) {
        // A page that is still being worked out would never be filled.
        self.pages
            .pop_if(|page| page.topic == Topic::Other && self.jobs.is_running(Lane::Page));
        self.jobs.cancel(Lane::Page);
        self.pages
            .retain(|page| topic == Topic::Other || page.topic != topic);
        self.pages.push(Page {
            title: title.into(),
            topic,
            list: RowList::new(rows),
        });
    }

    /// Opens at once, and fills when `work` is done.
    fn open_page(
        &mut self,
        title: impl Into<String>,
        work: impl FnOnce(&Progress) -> Result<Vec<Row>> + Send + 'static,
    ) {
        self.push_page(title, Topic::Other, vec![Row::new(Tone::Dim, "Working...")]);
        self.fill_page(work);
    }

    fn fill_page(&mut self, work: impl FnOnce(&Progress) -> Result<Vec<Row>> + Send + 'static) {
        let title = self.pages.last().map(|page| page.title.clone());
        self.jobs.start(Lane::Page, move |progress| {
            let rows = work(progress).unwrap_or_else(|error| {
                format!("{error:#}")
                    .lines()
                    .map(|line| Row::new(Tone::Error, line))
                    .collect()
            });
            Ok(move |app: &mut App| {
                app.pages
                    .last_mut()
                    .filter(|page| Some(&page.title) == title.as_ref())
                    .into_iter()
                    .for_each(|page| page.list.replace(rows.clone()))
            })
        });
    }

    pub fn close_page(&mut self) {
        self.jobs.cancel(Lane::Page);
        self.pages.pop();
        self.refresh_page();
    }

    pub fn open_live_page(&mut self, topic: Topic) {
        let title = match topic {
            Topic::Problems => "Problems",
            Topic::Changes => "Changes since the start",
            Topic::Events => "Simulated events",
            Topic::Help | Topic::Other => "Keys",
        };
        self.push_page(title, topic, vec![Row::new(Tone::Dim, "Working...")]);
        self.refresh_page();
    }

    /// States are not among the pages that refresh: templates can run commands, so only a key renders them.
    pub fn refresh_page(&mut self) {
        let (survey, simulation) = (
            self.live.current_survey().cloned(),
            self.live.simulation.clone(),
        );
        let rows = match (self.pages.last().map(|page| page.topic), survey) {
            (Some(Topic::Help), _) => help_rows(),
            (Some(Topic::Changes), _) => self.history_rows(),
            (Some(Topic::Events), _) if simulation.outcomes.is_empty() => {
                let [classify, load] =
                    [Action::Classify, Action::LoadEvents].map(|action| Scope::Page.key(action));
                vec![Row::new(
                    Tone::Plain,
                    format!(
                        "No event is simulated. {classify} opens the form, and {load} opens an events file."
                    ),
                )]
            }
            (Some(Topic::Events), Some(survey)) => {
                return self.fill_page(move |progress| {
                    let found = Effect::of(&simulation, &Survey::take(&simulation.base, Depth::Values, Some(&survey), progress)?, &survey, progress)?;
                    let [copy, undo, save] = [Action::Copy, Action::Undo, Action::SaveEvents].map(|action| Scope::Page.key(action));
                    let mut rows = vec![effect::verdict(&found), Row::new(Tone::Dim, format!("{undo} undoes the last event, {save} saves them, {copy} copies the line under the cursor."))];
                    for event in found.outcomes.iter().filter_map(|outcome| outcome.event.as_ref()) {
                        rows.extend([Row::new(Tone::Dim, format!("on {}:", event.id)), effect::command_row(event).indent(2)]);
                    }
                    Ok([rows, vec![Row::default()], effect::rows(&found, None)].concat())
                });
            }
            (Some(Topic::Problems), Some(survey)) => {
                return self.fill_page(move |progress| {
                    let causes = lint::check(&survey, false, progress)?;
                    Ok([
                        vec![problems::summary(&survey, &causes), Row::default()],
                        problems::rows(&causes, None, 1000),
                    ]
                    .concat())
                });
            }
            _ => return,
        };
        self.pages
            .last_mut()
            .into_iter()
            .for_each(|page| page.list.replace(rows.clone()));
    }

    fn history_rows(&self) -> Vec<Row> {
        if self.live.history.is_empty() {
            return vec![Row::new(
                Tone::Plain,
                "Nothing has changed yet. Each saved file is listed here, with the nodes that it changes.",
            )];
        }
        let revisions = self
            .live
            .history
            .iter()
            .map(|revision| revision.summary.clone().aside(&revision.time));
        revisions
            .chain([Row::heading("All changes since the start")])
            .collect()
    }

    /// Opens the row at `index` of the Changes page.
    pub fn open_revision(&mut self, index: usize) {
        let (title, surveys) = match self.live.history.get(index) {
            Some(revision) => (
                format!("Changes at {}", revision.time),
                revision.surveys.clone(),
            ),
            None => (
                "All changes since the start".into(),
                self.live
                    .first_survey
                    .clone()
                    .zip(self.live.survey.clone())
                    .map(Into::into),
            ),
        };
        let Some([before, after]) = surveys else {
            return self.say(
                Tone::Plain,
                "Only the latest changes are kept one by one; the last row has them all.",
            );
        };
        self.open_page(title, move |progress| {
            Ok(changes::fleet_page(&FleetDiff::between(
                &before, &after, progress,
            )?))
        });
    }

    /// The pages about the cursor or the node on screen.
    pub fn open_about(&mut self, action: Action) {
        let Some(node) = self.view.node.clone() else {
            return;
        };
        let (model, name, width) = (
            self.model().clone(),
            node.subject.name(),
            self.screen.width.saturating_sub(6),
        );
        match (action, self.view.pillar.current_path()) {
            (Action::Why, _) => {
                let Some(report) = self.why_report(self.leader, Room::Page) else {
                    return;
                };
                self.open_page(
                    if self.leader == Pane::Pillar {
                        format!("Why, on {name}")
                    } else {
                        name.to_string()
                    },
                    move |_| Ok(report().rows),
                );
            }
            (Action::MergeOrder, _) => {
                let row = |include: &&crate::pillar::Include| {
                    classes::include_row(include).leads_to(if include.depth == 0 {
                        node.subject
                    } else {
                        Subject::Class(include.name)
                    })
                };
                self.push_page(
                    format!("Merge order of {name}"),
                    Topic::Other,
                    node.tree.merge_order().iter().map(row).collect(),
                );
            }
            (Action::UsedBy, Some(key)) => {
                self.open_page(format!("Uses, on {name}"), move |_| {
                    Ok(report::explain::user_rows(
                        node.subject,
                        &key,
                        &explain::users_of(&node, &key),
                    ))
                });
            }
            (Action::FullValue, Some(key)) => {
                self.open_page(key.to_string(), move |_| {
                    Ok(node
                        .parameters
                        .descend(&key)
                        .map_or_else(Vec::new, |value| changes::value_rows(value, width)))
                });
            }
            (Action::AcrossFleet, Some(key)) => {
                self.open_page("Across the fleet", move |progress| {
                    let key = key.to_string();
                    Ok(report::search::across_rows(
                        &key,
                        &search::across(&model, &search::all_nodes(&model), &key, progress)?,
                    ))
                })
            }
            _ => {}
        }
    }

    pub fn open_search(&mut self, text: &str, needle: Needle) {
        let model = self.model().clone();
        self.needle = Some(needle.clone());
        self.open_page(format!("{text} in every node"), move |progress| {
            Ok(report::search::rows(&search::find(
                &model,
                &search::all_nodes(&model),
                &needle,
                progress,
            )?))
        });
    }

    pub fn open_node_diff(&mut self, other: Subject) {
        let (Some(own), model) = (self.view.subject, self.model().clone()) else {
            return;
        };
        self.open_page("Diff", move |_| {
            let [before, after] =
                [own, other].map(|subject| model.render(subject, Depth::Everything));
            Ok(changes::pair_rows(
                own,
                other,
                &diff::between_nodes(&model, &before, &after),
            ))
        });
    }

    /// `other` is a folder, or else a git revision.
    pub fn open_model_diff(&mut self, other: String) {
        let (model, survey) = (self.model().clone(), self.live.survey.clone());
        self.open_page(format!("Changes since {other}"), move |progress| {
            let revision = (!Path::new(&other).is_dir())
                .then(|| git::check_out(&model.config.root, &other))
                .transpose()?;
            let older = Snapshot::load(
                model.config.moved_to(
                    revision
                        .as_ref()
                        .map_or(Path::new(&other), |revision| &revision.root),
                )?,
            );
            let (before, after) = (
                Survey::take(&older, Depth::Values, None, progress)?,
                Survey::take(&model, Depth::Values, survey.as_deref(), progress)?,
            );
            Ok(changes::fleet_page(&FleetDiff::between(
                &before, &after, progress,
            )?))
        });
    }

    pub fn open_states(&mut self, as_changes: bool) {
        let (Some(subject), model, salt) =
            (self.view.subject, self.model().clone(), self.salt.clone())
        else {
            return;
        };
        let last_edit = self
            .live
            .history
            .front()
            .and_then(|revision| revision.surveys.as_ref());
        let (earlier, since): (Option<Arc<Snapshot>>, _) = match last_edit {
            _ if !as_changes => (None, ""),
            _ if !self.live.events.is_empty() => (
                Some(self.live.simulation.base.clone()),
                ", against the model without the events",
            ),
            Some([before, _]) => (
                Some(before.snapshot.clone()),
                ", against the model before the last edit",
            ),
            None => {
                return self.say(
                    Tone::Plain,
                    "There is no edit or simulated event to compare with yet.",
                );
            }
        };
        self.open_page(
            format!("States of {}{since}", subject.name()),
            move |progress| {
                let rows = match salt.preview(
                    &model,
                    earlier.as_deref(),
                    &model.render(subject, Depth::Everything),
                    &[],
                    progress,
                )? {
                    Ok(preview) => preview
                        .changes
                        .as_deref()
                        .map_or_else(|| states::rows(&preview.states), states::change_rows),
                    Err(errors) => errors
                        .iter()
                        .flat_map(|error| diagnostics::rows(error, &*model))
                        .collect(),
                };
                Ok([vec![Row::new(Tone::Dim, salt.footnote())], rows].concat())
            },
        );
    }
}

fn help_rows() -> Vec<Row> {
    const MARKS: [(&str, &str); 6] = [
        ("$", "the value comes through a reference"),
        ("×3", "three values meet at this key"),
        ("*", "changed by the last edit, event or step"),
        ("+", "a node that the last change added"),
        ("✗", "a node or key with errors"),
        (
            "#7",
            "a class's place in the merge order; `again` marks a second visit, which merges nothing",
        ),
    ];
    let entry = |keys: &str, help: &str| {
        Row::new(Tone::Key, format!("{keys:15}"))
            .then(Tone::Plain, help)
            .indent(2)
    };
    let mut rows = Vec::new();
    for section in KEYMAP {
        rows.push(Row::heading(section.title));
        rows.extend(
            section
                .bindings
                .iter()
                .map(|binding| entry(&binding.keys.join(" "), binding.help)),
        );
    }
    rows.push(Row::heading("Marks"));
    rows.extend(MARKS.map(|(mark, meaning)| entry(mark, meaning)));
    rows
}
