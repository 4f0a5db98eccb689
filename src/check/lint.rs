//! Everything that `check` reports: the nodes' own faults, and what reclass accepts silently.

use std::sync::Arc;

use super::rules;
use super::unused::Unused;
use crate::engine::source::Diagnostic;
use crate::model::problems::{self, Cause};
use crate::model::{Cancelled, Progress, Survey};

/// The answer of `check`.
pub struct Checked {
    /// Of the nodes that were looked at.
    pub survey: Arc<Survey>,
    pub causes: Vec<Cause>,
    /// The revision since which `causes` are new, and the causes that are gone since then.
    pub since: Option<(String, Vec<Cause>)>,
    pub gaps: Vec<Diagnostic>,
}

pub fn check(
    survey: &Survey,
    unused: Option<&Unused>,
    progress: &Progress,
) -> Result<Vec<Cause>, Cancelled> {
    let of_nodes = survey
        .statuses
        .iter()
        .map(|status| (status.name, &status.diagnostics));
    let mut causes = problems::causes(&survey.snapshot, of_nodes);
    causes.extend(beside_rendering(survey, unused, progress)?);
    problems::sort(&mut causes);
    Ok(causes)
}

/// The faults that no node's render meets: those of files, settings, rules and addresses.
pub(super) fn beside_rendering(
    survey: &Survey,
    unused: Option<&Unused>,
    progress: &Progress,
) -> Result<Vec<Cause>, Cancelled> {
    let mut causes = rules::run(survey, progress)?;
    causes.extend(
        unused
            .into_iter()
            .flat_map(Unused::warnings)
            .map(Cause::of_file),
    );
    Ok(causes)
}
