//! Runs the form's event on every keystroke: the node first, and then the fleet.

use super::app::App;
use super::form::Slot;
use super::jobs::Lane;
use super::keymap::{Action, Scope};
use crate::analysis::effect::Effect;
use crate::analysis::fuzzy::Destination;
use crate::classify::{self, Event, Master, Simulation, Tag, choose_master};
use crate::pillar::{Depth, Subject};
use crate::report::{Row, Tone, changes, classes, diagnostics, effect};
use crate::source::{Name, words};

impl App {
    pub fn open_form(&mut self) {
        if self.model().config.reclass().is_none() {
            return self.add_events([]);
        }
        self.pages.clear();
        self.form.is_open = true;
        self.preview();
    }

    /// The master that was typed or asked for; else the minion's; else that of the node on screen.
    fn form_master(&self) -> Result<Master, String> {
        let (masters, typed) = (&self.form.masters, self.form.text(Slot::Master));
        if !typed.is_empty() {
            let named = masters.iter().find(|master| ***master == *typed.trim());
            return named
                .map(|name| Master {
                    name: *name,
                    reason: "as asked",
                })
                .ok_or_else(|| format!("{typed} is no master."));
        }
        let of_view = || {
            Some(Master {
                reason: "for the node on screen",
                ..choose_master(masters, Some(&self.view.subject?.name())).ok()?
            })
        };
        match self.master.map_or_else(
            || choose_master(masters, Some(&self.form.text(Slot::Id))),
            |name| {
                Ok(Master {
                    name,
                    reason: "as asked",
                })
            },
        ) {
            Ok(master) => Ok(master),
            Err(_) if self.live.survey.is_none() => Err("Looking for the masters...".into()),
            Err(error) if masters.is_empty() => Err(error.to_string()),
            Err(_) => of_view().ok_or_else(|| {
                format!(
                    "Type the minion's domain, or choose among {}: {}",
                    words::count(masters.len(), "master"),
                    words::some_of(masters, 50)
                )
            }),
        }
    }

    fn show_instead(&mut self, tone: Tone, text: &str) {
        self.form.verdict = Row::default();
        self.form
            .views
            .iter_mut()
            .for_each(|view| view.replace(vec![Row::new(tone, text)]));
    }

    pub fn preview(&mut self) {
        self.jobs.cancel(Lane::Preview);
        self.jobs.cancel(Lane::Effect);
        if !self.form.is_open {
            return;
        }
        self.form.masters = self
            .live
            .survey
            .as_ref()
            .map_or_else(Vec::new, |survey| survey.masters());
        let chosen = self.form_master();
        self.form.master = chosen.as_ref().ok().copied();
        let master = match chosen {
            Ok(master) => master,
            Err(text) => return self.show_instead(Tone::Warning, &text),
        };
        let (start, event) = (self.live.simulation.continued(), self.form.event());
        self.jobs.start(Lane::Preview, move |_| {
            let fields = classify::fields(&start.model, &start.model.render(Subject::Node(master.name), Depth::Values));
            let look = event.map(|event| (first_look(start.clone(), &event, master), event));
            Ok(move |app: &mut App| {
                if fields != app.form.fields {
                    app.form.fields = fields;
                    return app.preview();
                }
                match look {
                    Ok(((verdict, views), event)) => {
                        app.form.verdict = verdict;
                        app.form.views.iter_mut().zip(views).for_each(|(view, rows)| view.replace(rows));
                        app.preview_fleet(start, event, master);
                    }
                    Err(_) if app.form.text(Slot::Id).is_empty() => {
                        let key = Scope::Form.key(Action::Suggest);
                        app.show_instead(Tone::Plain, &format!("Type a minion id, take a suggestion with {key}, or paste a payload or a whole salt-call line. An empty field is not sent."));
                    }
                    Err(error) => app.show_instead(Tone::Error, &error.to_string()),
                }
            })
        });
    }

    fn preview_fleet(&mut self, mut simulation: Simulation, event: Event, master: Master) {
        let Some(before) = self.live.current_survey().cloned() else {
            return;
        };
        self.jobs.start(Lane::Effect, move |progress| {
            simulation.apply(&event, master);
            let found = Effect::of(
                &simulation,
                &before,
                &crate::model::Survey::take(
                    &simulation.model,
                    Depth::Values,
                    Some(&before),
                    progress,
                )?,
                progress,
            )?;
            let (verdict, rows) = (effect::verdict(&found), effect_rows(&found, &event));
            Ok(move |app: &mut App| {
                app.form.verdict = verdict;
                app.form.views[0].replace(rows);
            })
        });
    }

    fn form_event(&mut self) -> Option<(Event, Master)> {
        let both = self
            .form
            .event()
            .map_err(|error| error.to_string())
            .and_then(|event| Ok((event, self.form_master()?)));
        both.map_err(|text| self.say(Tone::Error, text)).ok()
    }

    pub fn submit_form(&mut self) {
        let Some((event, master)) = self.form_event() else {
            return;
        };
        let created = (event.tag == Tag::Classify).then_some(event.id);
        self.form.is_open = false;
        self.preview();
        self.add_events([(event, Some(master))]);
        created.inspect(|id| self.go_to(Destination::Subject(Subject::Node(*id))));
    }

    pub fn copy_command(&mut self) {
        let Some((event, _)) = self.form_event() else {
            return;
        };
        self.send_to_clipboard(
            &format!("line to run on {}", event.id),
            event.command_line(false),
        );
    }
}

fn first_look(mut simulation: Simulation, event: &Event, master: Master) -> (Row, [Vec<Row>; 3]) {
    simulation.apply(event, master);
    let found = Effect::first_look(&simulation);
    let [tree, pillar] = node_rows(&simulation, event.id);
    (
        effect::verdict(&found),
        [effect_rows(&found, event), tree, pillar],
    )
}

fn effect_rows(found: &Effect, event: &Event) -> Vec<Row> {
    [
        effect::rows(found, None),
        vec![
            Row::heading(format!("To send it, run on {}:", event.id)),
            effect::command_row(event).indent(2),
        ],
    ]
    .concat()
}

/// The classes and the pillar that the minion would get.
fn node_rows(simulation: &Simulation, id: Name) -> [Vec<Row>; 2] {
    if simulation.model.file_of(Subject::Node(id)).is_none() {
        return [(); 2].map(|()| {
            vec![Row::new(
                Tone::Warning,
                format!("{id} would have no node file, and so no pillar."),
            )]
        });
    }
    let node = simulation
        .model
        .render(Subject::Node(id), Depth::Everything);
    let errors: Vec<Row> = node.errors().flat_map(diagnostics::brief).collect();
    [
        classes::tree_rows(&node.tree),
        changes::value_rows(&node.parameters, usize::MAX),
    ]
    .map(|rows| [errors.clone(), rows].concat())
}
