//! Everything that `check` reports: the nodes' own faults, and what reclass accepts silently.

use std::sync::Arc;

use indexmap::IndexMap;

use super::settings::{misnamed_targets, unmatched_mappings};
use crate::check::unused::{Readers, Unused};
use crate::classify;
use crate::engine::source::{Code, Diagnostic, Name, Severity};
use crate::model::problems::{self, Cause};
use crate::model::{Cancelled, File, Progress, Survey};
use crate::query::addresses;
use crate::settings::Kind;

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
    let model = &*survey.snapshot;
    let used = survey.classes_in_use();
    // A survey of some nodes speaks only for the files that they use.
    let is_concerned = |file: &&File| match file.kind {
        _ if survey.is_whole() => true,
        Kind::Node => survey.status(file.name).is_some(),
        Kind::Class => used.contains(&file.name),
    };
    let files: Vec<&File> = model.files().filter(is_concerned).collect();
    let of_files = progress.map(&files, |file| {
        let (errors, warnings) = file.faults(&model.config);
        let unnoticed = errors
            .iter()
            .filter(|_| file.kind == Kind::Class && !used.contains(&file.name));
        warnings
            .iter()
            .cloned()
            .chain(unnoticed.map(unused_broken_file))
            .collect::<Vec<_>>()
    })?;
    let mut found: Vec<Diagnostic> = of_files.into_iter().flatten().collect();
    found.extend(
        model
            .faults()
            .filter(|fault| !fault.is_error() || survey.statuses.is_empty())
            .cloned(),
    );
    found.extend(
        model
            .config
            .warnings
            .iter()
            .cloned()
            .chain(unmatched_mappings(model))
            .chain(misnamed_targets(model)),
    );
    let readers = Readers::of(model, &files, progress)?;
    // With only some of the files, the rest may be what reads a parameter.
    found.extend(readers.misspelt().into_iter().filter(|_| survey.is_whole()));
    found.extend(unused.into_iter().flat_map(Unused::warnings));
    let mut causes: Vec<Cause> = found.into_iter().map(Cause::of_file).collect();
    causes.extend(rule_faults(survey, progress)?);
    causes.extend(
        addresses::collisions(survey)
            .into_iter()
            .map(|collision| Cause::of_nodes(collision.diagnostic, collision.nodes)),
    );
    Ok(causes)
}

fn unused_broken_file(error: &Diagnostic) -> Diagnostic {
    Diagnostic {
        code: Code::UnusedBrokenFile,
        severity: Severity::Warning,
        message: format!("{}; no node uses this file yet", error.message),
        ..error.clone()
    }
}

/// Masters with the same rules and the same cluster have the same faults, so each such group is looked at once.
fn rule_faults(survey: &Survey, progress: &Progress) -> Result<Vec<Cause>, Cancelled> {
    let mut alike = IndexMap::new();
    for master in &survey.statuses {
        let Some(rules) = &master.role.rules else {
            continue;
        };
        let (cluster, places) = (
            master.identity.cluster,
            rules
                .members()
                .iter()
                .map(|rule| rule.span)
                .collect::<Vec<_>>(),
        );
        let group = alike.entry((rules.digest(), places, cluster));
        group
            .or_insert((rules, cluster, Vec::new()))
            .2
            .push(master.name);
    }
    let groups: Vec<_> = alike.into_values().collect();
    let found = progress.map(&groups, |(rules, cluster, _)| {
        classify::lint_rules(&survey.snapshot, rules, *cluster)
    })?;
    let mut faults = IndexMap::<Diagnostic, Vec<Name>>::new();
    for ((_, _, masters), found) in groups.iter().zip(found) {
        for fault in found {
            faults
                .entry(fault.with_severity(Severity::Warning))
                .or_default()
                .extend(masters);
        }
    }
    Ok(faults
        .into_iter()
        .map(|(diagnostic, nodes)| Cause::of_nodes(diagnostic, nodes))
        .collect())
}
