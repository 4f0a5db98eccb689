//! The commands about the model as a whole: `nodes`, `class`, `check` and `config`.

use anyhow::Result;

use super::invocation::Invocation;
use super::output::{Output, with_progress};
use crate::analysis::class_use;
use crate::model::{Config, Disk, Status};
use crate::pillar::{Depth, Subject};
use crate::report::{Room, Row, Tone, classes, diagnostics, problems};
use crate::source::{Name, words};
use crate::yaml::{Key, Value, record};

pub fn nodes(call: &Invocation) -> Result<()> {
    let survey = call.survey(Depth::Verdict)?;
    call.output.fail_if(survey.failing() > 0);
    if survey.statuses.is_empty() {
        call.output.remark(
            "the model has no nodes; `class` lists its classes, and `pillar --class NAME` previews one",
        );
    }
    let width = survey
        .statuses
        .iter()
        .map(|status| status.name.chars().count())
        .max()
        .unwrap_or(0);
    let row = |status: &Status| {
        let (tone, health) = if status.fails() {
            (Tone::Error, words::count(status.errors(), "error"))
        } else {
            (Tone::Good, "ok".into())
        };
        Row::new(Tone::Plain, format!("{:width$}  ", status.name))
            .then(tone, health)
            .aside(status.role.describe())
    };
    let data = |status: &Status| {
        record! {
            "name" => status.name,
            "file" => call.model().file_of(Subject::Node(status.name)).map(|file| file.path),
            "ok" => !status.fails(),
            "errors" => status.errors(),
            "roles" => Value::list(status.role.words()),
            "upstream" => Value::list(status.role.upstream.iter().flatten()),
        }
    };
    let all = || survey.statuses.iter().map(|status| &**status);
    call.output
        .report(|| all().map(row).collect(), || Value::list(all().map(data)))
}

pub fn class(call: &Invocation, name: Option<&str>, node: Option<&str>) -> Result<()> {
    let model = call.model();
    let Some(name) = name.map(Name::new) else {
        let names = model.class_names();
        return call.output.report(
            || {
                names
                    .iter()
                    .map(|name| Row::new(Tone::Plain, &**name))
                    .collect()
            },
            || Value::list(names),
        );
    };
    let Some(class) = call.existing(Subject::Class(name)) else {
        return Ok(());
    };
    let Some(subject) = call.existing(node.map_or(class, |node| Subject::Node(node.into()))) else {
        return Ok(());
    };
    let node = model.render(subject, Depth::Everything);
    anyhow::ensure!(
        node.tree.0.iter().any(|include| include.name == name),
        "{} does not include {name}",
        subject.name()
    );
    let found = class_use::class_use(model, Some(&*call.survey(Depth::Verdict)?), &node, class);
    call.output.report(
        || classes::use_rows(&found, subject, Room::Page),
        || classes::use_data(&found),
    )
}

pub fn check(call: &Invocation, with_unused: bool, all: bool) -> Result<()> {
    const WARNINGS_OF_A_KIND: usize = 5;
    let survey = call.survey(Depth::Verdict)?;
    let mut causes = with_progress(|progress| call.workspace.check(with_unused, progress))?;
    causes.retain(|cause| call.output.admit(&cause.diagnostic));
    let count = |errors| problems::count(&causes, errors);
    let (nodes, failing) = (survey.statuses.len(), survey.failing());
    let rows = || {
        let mut rows = problems::rows(
            &causes,
            Some(&**call.model()),
            if all || with_unused {
                usize::MAX
            } else {
                WARNINGS_OF_A_KIND
            },
        );
        rows.push(problems::summary(&survey, &causes));
        rows
    };
    let data = || record! {"nodes" => nodes, "failing" => failing, "errors" => count(true), "warnings" => count(false), "diagnostics" => problems::data(&causes)};
    call.output.report(rows, data)
}

pub fn config(config: &Config, output: &Output) -> Result<()> {
    output.diagnose(&config.warnings, &Disk);
    let rows = || {
        config
            .settings
            .iter()
            .map(|setting| {
                Row::new(Tone::Key, format!("{}: ", setting.name))
                    .then_value(&setting.value)
                    .aside(setting.origin.describe())
            })
            .collect()
    };
    let data = || {
        let settings = config.settings.iter().map(|setting| {
            (
                Key::text(setting.name),
                record! {"value" => &setting.value, "from" => setting.origin.describe()},
            )
        });
        record! {"settings" => Value::from_iter(settings), "diagnostics" => Value::list(config.warnings.iter().map(diagnostics::data))}
    };
    output.report(rows, data)
}
