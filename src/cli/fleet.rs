//! The commands about the model as a whole: `nodes`, `class` and `config`.

use anyhow::Result;

use super::invocation::Invocation;
use super::output::{Output, with_progress};
use crate::engine::pillar::{Depth, Rendered, Subject};
use crate::engine::source::{Gap, Hidden, Name, words};
use crate::model::Status;
use crate::model::class_use;
use crate::report::documents::{fleet, node::Class};
use crate::report::{Room, Row, Tone, classes};
use crate::settings::Config;
use crate::targeting::as_salt_target;

pub fn nodes(call: &Invocation, as_target: bool) -> Result<()> {
    if as_target {
        // A shell's $(...) drops the exit status, and Salt would act on the wrong nodes.
        if call.output.has_failed() {
            return Ok(());
        }
        let target = as_salt_target(&with_progress(|progress| call.workspace.nodes(progress))?);
        return call
            .output
            .report(|| vec![Row::new(Tone::Plain, &target)], |_| &target);
    }
    let survey = call.scoped_survey()?;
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

    let all = || survey.statuses.iter().map(|status| &**status);
    call.output.report(
        || all().map(row).collect(),
        |_| {
            all()
                .map(|status| fleet::Node::new(call.model(), status))
                .collect::<Vec<_>>()
        },
    )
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
            |_| names,
        );
    };
    let class = Subject::Class(name);
    if call.existing(class).is_none() {
        // Those that include a missing class are the ones to mend.
        let found = class_use::class_use(
            model,
            Some(&*call.scoped_survey()?),
            &Rendered::empty(class),
            class,
        );
        if found.included_by.is_empty() && found.nodes.as_ref().is_none_or(Vec::is_empty) {
            return Ok(());
        }
        return call.output.report(
            || classes::use_rows(&found, class, Room::Page),
            |_| Class::new(&found),
        );
    }
    let Some(subject) = call.existing(node.map_or(class, |node| Subject::Node(node.into()))) else {
        return Ok(());
    };
    let node = model.render(subject, Depth::Everything);
    let is_included = node.tree.0.iter().any(|include| include.name == name);
    let own_errors = model
        .file_of(class)
        .map_or(&[][..], |file| file.faults(&model.config).0);
    if own_errors.iter().any(|error| error.code.loses_parameters()) {
        call.output.diagnose(own_errors, &**model);
        return Ok(());
    }
    if subject == class {
        // Its references may be meant for a node to fill, but these errors hide what it sets.
        call.output.diagnose(
            node.errors().filter(|error| error.code.loses_parameters()),
            &**model,
        );
    } else if node.fails() {
        // What it sets, and what survives of that, is then known only in part.
        let gap = Gap::FailingNodes(vec![subject.name()], Hidden::Values);
        call.output.diagnose([&gap.of_list(!is_included)], &**model);
        if !is_included {
            return Ok(());
        }
    }
    anyhow::ensure!(is_included, "{} does not include {name}", subject.name());
    let mut found = class_use::class_use(model, Some(&*call.scoped_survey()?), &node, class);
    // It goes to stderr, as JSON has no room for it.
    call.output.diagnose(&found.gap.take(), &**model);
    call.output.report(
        || classes::use_rows(&found, subject, Room::Page),
        |_| Class::new(&found),
    )
}

pub fn config(config: &Config, output: &Output) -> Result<()> {
    output
        .secret_store
        .iter()
        .for_each(|store| config.teach(store));
    output.diagnose(config.faults.iter().chain(&config.warnings), config);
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
    output.report(rows, |secrets| fleet::Config::new(config, secrets))
}
