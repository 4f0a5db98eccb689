//! What can be deleted without changing a pillar. Where there is doubt, a thing counts as used.

mod overrides;
mod parameters;
#[cfg(test)]
mod tests;

use rustc_hash::FxHashSet;

pub use parameters::Readers;

use crate::classify;
use crate::model::{Cancelled, File, Kind, Progress, Snapshot, Survey};
use crate::pillar::{Depth, Subject};
use crate::reclass::{Pattern, Settings};
use crate::source::{Code, Diagnostic, Name, Sources, Span};
use crate::yaml::KeyPath;

/// Each list is sorted by file. The keys of an unused class are not listed again.
pub struct Unused {
    pub classes: Vec<UnusedClass>,
    /// The `_param`s that no reference reads.
    pub parameters: Vec<UnusedKey>,
    /// The values that only repeat the one beneath them, on every node that has them.
    pub overrides: Vec<UnusedKey>,
    /// How many nodes lack a class or a file. What those would have used cannot be known.
    pub incomplete_nodes: usize,
}

#[derive(Clone)]
pub struct UnusedClass {
    pub name: Name,
    pub file: Name,
}

#[derive(Clone)]
pub struct UnusedKey {
    pub key: KeyPath,
    pub span: Span,
    /// For an override, where the value that it repeats is written.
    pub repeats: Option<Span>,
}

impl UnusedClass {
    pub fn warning(&self) -> Diagnostic {
        Diagnostic::new(
            Code::UnusedClass,
            format!("no node uses the class {}", self.name),
        )
        .at(Span::start_of(self.file))
    }
}

impl UnusedKey {
    pub fn param_warning(&self) -> Diagnostic {
        Diagnostic::new(
            Code::UnusedParam,
            format!("nothing in the model refers to {}", self.key),
        )
        .at(self.span)
    }
}

/// `survey` is of every node.
pub fn unused(survey: &Survey, progress: &Progress) -> Result<Unused, Cancelled> {
    let model = &*survey.snapshot;
    let classes = classes(survey, progress)?;
    let unused_files: FxHashSet<Name> = classes.iter().map(|class| class.file).collect();
    let mut parameters = Readers::of(model, &model.files().collect::<Vec<_>>(), progress)?.unread();
    parameters.retain(|param| {
        !unused_files.contains(&param.span.file) && !has_anchor(model, param.span.file)
    });
    let unread: FxHashSet<&[_]> = parameters.iter().map(|param| &param.key[..]).collect();
    let mut overrides = overrides::repeating(survey, progress)?;
    let undecided = files_of_future_nodes(survey, &unused_files);
    overrides.retain(|found| !undecided.contains(&found.span.file));
    overrides.retain(|found| !unread.contains(&found.key[..found.key.len().min(2)]));
    Ok(Unused {
        classes,
        parameters,
        overrides,
        incomplete_nodes: survey
            .statuses
            .iter()
            .filter(|status| status.lacks_files())
            .count(),
    })
}

/// Classes that no node reaches, nor could through a name with a reference, a master's rule or a node definition.
pub fn classes(survey: &Survey, progress: &Progress) -> Result<Vec<UnusedClass>, Cancelled> {
    let model = &*survey.snapshot;
    let Some(settings) = model.config.reclass() else {
        return Ok(Vec::new());
    };
    let on_offer = |name: &Name| {
        classify::classes_on_offer(&model.render(Subject::Node(*name), Depth::Values))
    };
    let patterns: FxHashSet<Pattern> = progress
        .map(&survey.masters(), on_offer)?
        .into_iter()
        .flatten()
        .collect();
    let mut used = survey.classes_in_use();
    // Classify events write to it, whether or not a node includes it yet.
    used.extend((!survey.masters().is_empty()).then(|| Name::new("cluster.overrides")));
    let waiting: Vec<&File> = model
        .files()
        .filter(|file| file.kind == Kind::Node || used.contains(&file.name))
        .collect();
    reach(model, settings, waiting, patterns, &mut used);
    let files = model
        .files()
        .filter(|file| file.kind == Kind::Class && !used.contains(&file.name));
    let mut unused: Vec<_> = files
        .map(|file| UnusedClass {
            name: file.name,
            file: file.path,
        })
        .collect();
    unused.sort_by_key(|class| class.file);
    Ok(unused)
}

/// Adds to `used` the classes that `patterns` name, and all that they and the `waiting` files include.
fn reach<'m>(
    model: &'m Snapshot,
    settings: &Settings,
    mut waiting: Vec<&'m File>,
    mut patterns: FxHashSet<Pattern>,
    used: &mut FxHashSet<Name>,
) {
    let (mut tried, mut names_seen) = (FxHashSet::default(), FxHashSet::default());
    while !waiting.is_empty() || !patterns.is_empty() {
        let included = waiting
            .drain(..)
            .flat_map(|file| file.includes(&model.config));
        patterns.extend(
            included
                .filter(|name| names_seen.insert(*name))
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
}

/// The files below the classes that only a rule or a definition gives. No node shows yet how they merge there.
fn files_of_future_nodes(survey: &Survey, unused_files: &FxHashSet<Name>) -> FxHashSet<Name> {
    let model = &*survey.snapshot;
    let Some(settings) = model.config.reclass() else {
        return FxHashSet::default();
    };
    let in_use = survey.classes_in_use();
    let is_offered = |file: &&File| {
        file.kind == Kind::Class
            && !in_use.contains(&file.name)
            && !unused_files.contains(&file.path)
    };
    let (offered, mut below) = (
        model.files().filter(is_offered).collect(),
        FxHashSet::default(),
    );
    reach(model, settings, offered, FxHashSet::default(), &mut below);
    let files = below
        .into_iter()
        .filter_map(|name| model.file_of(Subject::Class(name)));
    files.map(|file| file.path).collect()
}

/// An alias may repeat any of its values elsewhere.
fn has_anchor(model: &Snapshot, file: Name) -> bool {
    model
        .text(file)
        .is_some_and(|text| text.contains(" &") && text.contains('*'))
}
