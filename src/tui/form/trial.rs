//! Runs the form's event on a copy of the workspace. All of this happens in the background.

use crate::analysis::effect::Effect;
use crate::classify::{self, Event, Field, Master, Simulation};
use crate::model::{Cancelled, Progress};
use crate::pillar::{Depth, Subject};
use crate::report::{Row, Tone, changes, classes, diagnostics, effect};
use crate::source::Name;
use crate::tui::master::MasterClues;
use crate::workspace::{PlannedEvent, Workspace};

/// What can be said at once, from the master and the minion alone.
pub struct FirstLook {
    pub master: Master,
    /// The payload keys that this master's rules read.
    pub fields: Vec<Field>,
    /// `None` while the form describes no event.
    pub trial: Option<Trial>,
}

pub struct Trial {
    pub simulation: Simulation,
    pub report: EffectReport,
    pub classes: Vec<Row>,
    pub pillar: Vec<Row>,
}

pub struct EffectReport {
    pub verdict: Row,
    pub rows: Vec<Row>,
}

/// Fails if there is no master for the event.
pub fn first_look(
    workspace: &Workspace,
    event: Option<Event>,
    clues: &MasterClues,
    progress: &Progress,
) -> anyhow::Result<FirstLook> {
    let master = clues.master(workspace, progress)?;
    let model = workspace.model();
    let fields = classify::fields(
        model,
        &model.render(Subject::Node(master.name), Depth::Values),
    );
    let trial = event.map(|event| {
        let id = event.id;
        let simulation = workspace.try_events(&[PlannedEvent { event, master }]);
        let [classes, pillar] = minion_rows(&simulation, id);
        Trial {
            report: report(&Effect::first_look(&simulation)),
            simulation,
            classes,
            pillar,
        }
    });
    Ok(FirstLook {
        master,
        fields,
        trial,
    })
}

/// The effect with the whole fleet rendered.
pub fn full_look(
    workspace: &Workspace,
    simulation: &Simulation,
    progress: &Progress,
) -> Result<EffectReport, Cancelled> {
    Ok(report(&workspace.effect_of(simulation, progress)?))
}

fn report(found: &Effect) -> EffectReport {
    let mut rows = effect::rows(found, None);
    rows.extend(effect::send_rows(found));
    EffectReport {
        verdict: effect::verdict(found),
        rows,
    }
}

/// The classes and the pillar that the minion would get.
fn minion_rows(simulation: &Simulation, id: Name) -> [Vec<Row>; 2] {
    let (model, subject) = (&simulation.model, Subject::Node(id));
    if model.file_of(subject).is_none() {
        let text = format!("{id} would have no node file, and so no pillar.");
        let rows = vec![Row::new(Tone::Warning, text)];
        return [rows.clone(), rows];
    }
    let node = model.render(subject, Depth::Everything);
    let errors: Vec<Row> = node.errors().flat_map(diagnostics::brief).collect();
    [
        classes::tree_rows(&node.tree),
        changes::value_rows(&node.parameters, usize::MAX),
    ]
    .map(|rows| [errors.clone(), rows].concat())
}
