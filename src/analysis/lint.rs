//! Everything that `check` reports: the nodes' own faults, and what reclass accepts silently.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::addresses;
use super::problems::{self, Cause};
use crate::classify;
use crate::model::{Cancelled, File, Kind, Progress, Snapshot, Survey, unmatched_mappings};
use crate::pillar::{Depth, Subject};
use crate::reclass::Pattern;
use crate::source::{Code, Diagnostic, Name, Severity, Span};
use crate::yaml::Value;

pub fn check(
    survey: &Survey,
    with_unused: bool,
    progress: &Progress,
) -> Result<Vec<Cause>, Cancelled> {
    let model = &*survey.snapshot;
    let class_sets: FxHashMap<_, _> = survey
        .statuses
        .iter()
        .map(|status| (Arc::as_ptr(&status.uses.classes), &status.uses.classes))
        .collect();
    let mut used: FxHashSet<Name> = class_sets
        .values()
        .flat_map(|classes| classes.iter().copied())
        .collect();
    used.extend(
        survey
            .statuses
            .iter()
            .map(|status| status.name)
            .filter(|_| model.config.reclass().is_none()),
    );

    // A survey of some nodes speaks only for the files that they use.
    let is_whole = survey.statuses.len() == model.nodes().len();
    let is_concerned = |file: &&File| {
        is_whole
            || match file.kind {
                Kind::Node => survey.status(file.name).is_some(),
                Kind::Class => used.contains(&file.name),
            }
    };
    let files: Vec<&File> = model.files().filter(is_concerned).collect();
    let of_files = progress.map(&files, |file| {
        let (errors, warnings) = file.faults(&model.config);
        let unnoticed = errors
            .iter()
            .filter(|_| file.kind == Kind::Class && !used.contains(&file.name));
        let as_warning = |error: &Diagnostic| Diagnostic {
            code: Code::UnusedBrokenFile,
            severity: Severity::Warning,
            message: format!("{}; no node uses this file yet", error.message),
            ..error.clone()
        };
        warnings
            .iter()
            .cloned()
            .chain(unnoticed.map(as_warning))
            .collect::<Vec<_>>()
    })?;
    let mut causes = problems::causes(
        model,
        survey
            .statuses
            .iter()
            .map(|status| (status.name, &status.diagnostics)),
    );
    let of_folders = model
        .faults()
        .filter(|fault| !fault.is_error() || survey.statuses.is_empty());
    causes.extend(
        of_files
            .into_iter()
            .flatten()
            .chain(of_folders.chain(&model.config.warnings).cloned())
            .chain(unmatched_mappings(model))
            .map(Cause::of_file),
    );
    causes.extend(rule_faults(survey, progress)?);
    causes.extend(
        addresses::collisions(survey)
            .into_iter()
            .map(|collision| Cause::of_nodes(collision.diagnostic, collision.nodes)),
    );
    if model.nodes().is_empty() {
        let warning = Diagnostic::new(
            Code::NothingChecked,
            "the model has no nodes, so no pillar was rendered",
        );
        causes.push(Cause::of_file(warning.hint(
            "name the nodes folder with -u, or let events create nodes with --after",
        )));
    }
    if with_unused {
        let on_offer = |name: &Name| {
            classify::classes_on_offer(&model.render(Subject::Node(*name), Depth::Values))
        };
        let master_classes = progress
            .map(&survey.masters(), on_offer)?
            .into_iter()
            .flatten()
            .collect();
        causes.extend(
            unused_classes(model, used, master_classes)
                .into_iter()
                .chain(unused_parameters(model))
                .map(Cause::of_file),
        );
    }
    problems::sort(&mut causes);
    Ok(causes)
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

/// Classes that no node reaches, nor could through a name with a reference or a master's rule.
fn unused_classes(
    model: &Snapshot,
    mut used: FxHashSet<Name>,
    mut patterns: FxHashSet<Pattern>,
) -> Vec<Diagnostic> {
    let Some(settings) = model.config.reclass() else {
        return Vec::new();
    };
    let mut waiting: Vec<&File> = model
        .files()
        .filter(|file| file.kind == Kind::Node || used.contains(&file.name))
        .collect();
    let mut tried = FxHashSet::default();
    while !waiting.is_empty() || !patterns.is_empty() {
        patterns.extend(
            waiting
                .drain(..)
                .flat_map(|file| file.includes(&model.config))
                .map(|name| Pattern::of_name(name, settings)),
        );
        for pattern in patterns
            .drain()
            .filter(|pattern| tried.insert(pattern.clone()))
        {
            let reached = model
                .class_names()
                .iter()
                .filter(|name| pattern.matches(name) && used.insert(**name));
            waiting.extend(reached.filter_map(|name| model.file_of(Subject::Class(*name))));
        }
    }
    let unused = model
        .files()
        .filter(|file| file.kind == Kind::Class && !used.contains(&file.name));
    unused
        .map(|file| {
            Diagnostic::new(
                Code::UnusedClass,
                format!("no node uses the class {}", file.name),
            )
            .at(Span::start_of(file.path))
        })
        .collect()
}

/// `_param`s that no reference in any file can name.
fn unused_parameters(model: &Snapshot) -> Vec<Diagnostic> {
    let Some(settings) = model.config.reclass() else {
        return Vec::new();
    };
    let entities = || model.files().filter_map(|file| file.entity(&model.config));
    let prefix = format!("_param{}", settings.delimiter);
    let mut patterns: FxHashSet<Pattern> = entities()
        .flat_map(|entity| entity.references(settings))
        .collect();
    // A `repeat` parameter with `interpolate` becomes a reference only in the generated file.
    for entity in entities() {
        entity.written_parameters().walk(&mut |_, value| {
            let name = value
                .get("interpolate")
                .and(value.get("value"))
                .and_then(Value::as_text);
            patterns.extend(name.map(|name| Pattern::of_placeholders(&format!("{prefix}{name}"))));
        });
    }
    // Only the name counts, not what a reference reads inside its value.
    let cut = |pattern: Pattern| {
        let inside = |index: usize, piece: &str| {
            piece
                .match_indices(&settings.delimiter)
                .map(|(at, _)| at)
                .find(|at| index > 0 || *at >= prefix.len())
        };
        match pattern
            .0
            .iter()
            .enumerate()
            .find_map(|(index, piece)| Some((index, inside(index, piece)?)))
            .filter(|_| pattern.0[0].starts_with(&prefix))
        {
            Some((index, at)) => {
                Pattern([&pattern.0[..index], &[pattern.0[index][..at].into()]].concat())
            }
            None => pattern,
        }
    };
    let (exact, open): (FxHashSet<Pattern>, FxHashSet<Pattern>) = patterns
        .into_iter()
        .map(cut)
        .partition(|pattern| pattern.0.len() == 1);
    if exact.contains(&Pattern(vec!["_param".into()])) {
        return Vec::new();
    }
    let mut warnings = Vec::new();
    for entity in entities() {
        for (key, value) in entity
            .written_parameters()
            .get("_param")
            .into_iter()
            .flat_map(Value::entries)
        {
            let path = format!("{prefix}{}", key.name);
            if !open.iter().any(|pattern| pattern.matches(&path))
                && !exact.contains(&Pattern(vec![path.clone()]))
            {
                warnings.push(
                    Diagnostic::new(
                        Code::UnusedParam,
                        format!("nothing in the model refers to {path}"),
                    )
                    .at(value.span),
                );
            }
        }
    }
    warnings
}
