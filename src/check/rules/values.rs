//! Values that render, and are wrong or unlikely.

use super::{Findings, files_of};
use crate::check::values::{self, schemas};
use crate::engine::source::{Diagnostic, Severity};
use crate::model::problems::Cause;
use crate::model::{Progress, Survey};

pub fn check(survey: &Survey, progress: &Progress) -> Findings {
    let model = &*survey.snapshot;
    let found = values::of_files(model, &files_of(survey), progress)?;
    let mut causes = Vec::from_iter(found.into_iter().map(|finding| with_reach(survey, finding)));
    let nodes = Vec::from_iter(survey.statuses.iter().map(|status| status.name));
    causes.extend(schemas::check(model, &nodes, progress)?);
    Ok(causes)
}

/// With the nodes that merge its file. The unused part of somebody else's library cannot fail a run.
pub fn with_reach(survey: &Survey, finding: Diagnostic) -> Cause {
    let model = &survey.snapshot;
    let Some(file) = finding.span.and_then(|span| model.file(span.file)) else {
        return Cause::of_file(finding);
    };
    let nodes = survey.nodes_of(file);
    match nodes.is_empty() && model.is_theirs(file.path) {
        true => Cause::of_file(finding.with_severity(Severity::Warning)),
        false => Cause::of_nodes(finding, nodes),
    }
}
