//! The faults that no node's render meets, one rule to a file.

mod class_mappings;
mod classify_rules;
mod file_faults;
mod kapitan_names;
mod library;
mod misspelt_params;
mod model_faults;
mod regeneration;
mod shared_addresses;

use crate::engine::source::Diagnostic;
use crate::model::problems::Cause;
use crate::model::{Cancelled, Progress, Survey};

type Findings = Result<Vec<Cause>, Cancelled>;

/// A rule reads the files, and what the survey has kept of each node.
type Rule = fn(&Survey, &Progress) -> Findings;

const RULES: &[Rule] = &[
    file_faults::check,
    library::check,
    model_faults::check,
    class_mappings::check,
    kapitan_names::check,
    misspelt_params::check,
    classify_rules::check,
    shared_addresses::check,
    regeneration::check,
];

pub fn run(survey: &Survey, progress: &Progress) -> Findings {
    let mut causes = Vec::new();
    for rule in RULES {
        causes.extend(rule(survey, progress)?);
    }
    Ok(causes)
}

/// Faults that belong to files, and to no node in particular.
fn of_files(faults: impl IntoIterator<Item = Diagnostic>) -> Findings {
    Ok(faults.into_iter().map(Cause::of_file).collect())
}
