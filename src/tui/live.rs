//! Keeps the model current: reloads, the stack of simulated events, and what each change did to the fleet.

use std::collections::VecDeque;
use std::sync::Arc;

use super::app::{App, Request};
use super::jobs::Lane;
use super::keymap::{Action, Scope};
use crate::analysis::fleet_diff::Impact;
use crate::classify::{Event, Master, Simulation, choose_master};
use crate::model::{Progress, Snapshot, Survey};
use crate::pillar::{Depth, Subject};
use crate::report::{Row, Tone};
use crate::source::{Name, words};
use crate::system::watcher::Notice;

pub struct Live {
    /// Its base is the model on disk.
    pub simulation: Simulation,
    /// An event from a file has no master until it is first run.
    pub events: Vec<(Event, Option<Master>)>,
    events_changed: bool,
    reload_again: bool,
    /// May lag behind the model while the next one is taken.
    pub survey: Option<Arc<Survey>>,
    pub first_survey: Option<Arc<Survey>>,
    /// The newest first.
    pub history: VecDeque<Revision>,
    /// Of the last change that touched any node.
    pub impact: Impact,
    pub is_polling: bool,
    /// Why the model on screen is not the one on disk.
    pub stale: Option<String>,
}

/// One change to the model.
pub struct Revision {
    pub time: String,
    pub summary: Row,
    /// Before and after. Old ones are let go, so that memory stays flat.
    pub surveys: Option<[Arc<Survey>; 2]>,
}

impl Live {
    pub fn new(model: Arc<Snapshot>) -> Self {
        Self {
            simulation: Simulation::new(model),
            events: Vec::new(),
            events_changed: false,
            reload_again: false,
            survey: None,
            first_survey: None,
            history: VecDeque::new(),
            impact: Impact::default(),
            is_polling: false,
            stale: None,
        }
    }

    /// The survey, if it is of the model on screen.
    pub fn current_survey(&self) -> Option<&Arc<Survey>> {
        self.survey
            .as_ref()
            .filter(|survey| Arc::ptr_eq(&survey.snapshot, &self.simulation.model))
    }

    fn record(&mut self, revision: Revision) {
        const MOST_LISTED: usize = 500;
        const MOST_OPENABLE: usize = 20;
        self.history.push_front(revision);
        self.history.truncate(MOST_LISTED);
        self.history
            .iter_mut()
            .skip(MOST_OPENABLE)
            .for_each(|revision| revision.surveys = None);
        self.history
            .iter()
            .flat_map(|revision| &revision.surveys)
            .for_each(|[before, _]| before.snapshot.forget());
    }
}

/// Runs the events on `disk`, and stops at the first that no master can be found for.
fn replay(
    disk: Arc<Snapshot>,
    events: &[(Event, Option<Master>)],
    asked: Option<Name>,
    progress: &Progress,
) -> (Simulation, Option<String>) {
    let mut simulation = Simulation::new(disk.clone());
    let masters = std::cell::LazyCell::new(|| {
        Survey::take(&disk, Depth::Verdict, None, progress)
            .map_or_else(|_| Vec::new(), |survey| survey.masters())
    });
    for (event, known) in events {
        let choose = || {
            asked.or(event.master).map_or_else(
                || choose_master(&masters, Some(&event.id)),
                |name| Master::named(&disk, name),
            )
        };
        match known.map_or_else(choose, Ok) {
            Ok(master) => simulation.apply(event, master),
            Err(error) => {
                return (
                    simulation,
                    Some(format!(
                        "The events from {} on are left out: {error}",
                        event.id
                    )),
                );
            }
        }
    }
    (simulation, None)
}

impl App {
    pub fn notice(&mut self, notice: Notice) {
        match notice {
            Notice::Changed => {}
            Notice::Overflowed => self.say(
                Tone::Warning,
                "Too many changes at once for inotify, so the model is scanned anew.",
            ),
            Notice::Polling(reason) => {
                self.live.is_polling = true;
                self.say(
                    Tone::Warning,
                    format!("Looking for changes every second: {reason}."),
                );
            }
        }
        self.reload();
    }

    pub fn add_events(&mut self, events: impl IntoIterator<Item = (Event, Option<Master>)>) {
        if self.model().config.reclass().is_none() {
            return self.say(
                Tone::Warning,
                "Events work on a reclass model, not on a hierarchy_pillar tree.",
            );
        }
        self.live.events.extend(events);
        self.replay_events();
    }

    pub fn undo_event(&mut self) {
        match self.live.events.pop() {
            Some((event, _)) => {
                // The node on screen may be about to go.
                if self.view.subject == Some(Subject::Node(event.id))
                    && self
                        .live
                        .simulation
                        .base
                        .file_of(Subject::Node(event.id))
                        .is_none()
                {
                    self.leave_subject();
                }
                self.replay_events();
            }
            None => self.say(Tone::Plain, "No event is simulated."),
        }
    }

    fn replay_events(&mut self) {
        self.live.events_changed = true;
        self.jobs.cancel(Lane::Model);
        self.reload();
    }

    /// A reload that is under way is let finish, or a long `git checkout` would show nothing until its end.
    pub fn reload(&mut self) {
        self.live.reload_again = self.jobs.is_running(Lane::Model);
        if self.live.reload_again {
            return;
        }
        let (known, events, events_changed, asked) = (
            self.live.simulation.base.clone(),
            self.live.events.clone(),
            self.live.events_changed,
            self.master,
        );
        self.jobs.start(Lane::Model, move |progress| {
            let (disk, stale) = known.reload().map_or_else(
                |error| (known.clone(), Some(format!("{error:#}"))),
                |disk| (disk, None),
            );
            let replayed = (events_changed || !Arc::ptr_eq(&disk, &known))
                .then(|| replay(disk.clone(), &events, asked, progress));
            Ok(move |app: &mut App| {
                app.requests.push(Request::Watch(disk));
                if let Some(reason) = stale.as_ref().filter(|_| app.live.stale != stale) {
                    app.say(
                        Tone::Error,
                        format!("Showing the model as it was: {reason}"),
                    );
                }
                app.live.stale = stale;
                replayed
                    .into_iter()
                    .for_each(|(simulation, refusal)| app.adopt(simulation, refusal));
                if app.live.reload_again {
                    app.reload();
                }
            })
        });
    }

    fn adopt(&mut self, simulation: Simulation, refusal: Option<String>) {
        self.live.events = simulation
            .outcomes
            .iter()
            .filter_map(|outcome| Some((outcome.event.clone()?, Some(outcome.master))))
            .collect();
        let failure = simulation
            .outcomes
            .last()
            .filter(|outcome| self.live.events_changed && !outcome.ok());
        let failure = failure.map(|outcome| {
            format!(
                "{} fails in Salt. {} shows why.",
                outcome.title(),
                Scope::Page.key(Action::Events)
            )
        });
        refusal
            .or(failure)
            .into_iter()
            .for_each(|text| self.say(Tone::Error, text));
        self.live.events_changed = false;
        self.live.simulation = simulation;
        self.show_model();
    }

    /// The visible node comes first, and the fleet follows in the background.
    pub fn show_model(&mut self) {
        self.list_nodes();
        self.render_subject();
        self.preview();
        let (model, earlier) = (self.model().clone(), self.live.survey.clone());
        self.jobs.start(Lane::Fleet, move |progress| {
            let survey = Arc::new(Survey::take(
                &model,
                Depth::Values,
                earlier.as_deref(),
                progress,
            )?);
            let change = earlier.map(|earlier| {
                (
                    Impact::between(&earlier, &survey),
                    model.edited_since(&earlier.snapshot),
                    earlier,
                )
            });
            Ok(move |app: &mut App| {
                app.live.first_survey.get_or_insert_with(|| survey.clone());
                app.live.survey = Some(survey.clone());
                change.into_iter().for_each(|(impact, files, earlier)| {
                    app.report_change(impact, &files, [earlier, survey.clone()])
                });
                app.refresh_why();
                app.refresh_page();
                app.preview();
            })
        });
    }

    fn report_change(&mut self, impact: Impact, files: &[Name], surveys: [Arc<Survey>; 2]) {
        if files.is_empty() && impact.nodes.is_empty() {
            return;
        }
        let tone = if impact.is_harmful() {
            Tone::Error
        } else {
            Tone::Good
        };
        let file = files.first().map(|file| {
            format!(
                "  {}",
                if files.len() == 1 {
                    file.to_string()
                } else {
                    words::count(files.len(), "file")
                }
            )
        });
        let summary = Row::new(tone, impact.summary()).then(Tone::Dim, file.unwrap_or_default());
        let broken_file = files
            .iter()
            .filter_map(|path| self.model().file(*path))
            .take(20)
            .find_map(|file| file.faults(&self.model().config).0.first().cloned());
        let message = match broken_file {
            Some(error) => Row::new(Tone::Error, format!("{}. {error}", impact.summary())),
            None => Row::new(tone, impact.summary()).then(
                Tone::Plain,
                format!(". {} shows the changes.", Scope::Page.key(Action::Changes)),
            ),
        };
        self.message = Some(message);
        self.live.record(Revision {
            time: chrono::Local::now().format("%T").to_string(),
            summary,
            surveys: Some(surveys),
        });
        if !impact.nodes.is_empty() {
            self.live.impact = impact;
        }
    }
}
