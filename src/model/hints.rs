//! Hints that need the files themselves: why a class is missing, and where in a long text a reference stands.

use super::Snapshot;
use crate::source::{Code, Diagnostic, Name, Sources, Span, words};

pub fn missing_class(snapshot: &Snapshot, name: Name) -> Option<String> {
    let config = &snapshot.config;
    let parts: Vec<&str> = name.split('.').collect();
    let mut folder = config.classes.clone();
    for part in parts.iter().filter(|_| config.reclass().is_some()) {
        folder.push(part);
        let shown = config.path_in_model(&folder);
        if let (Ok(target), false) = (folder.read_link(), folder.exists()) {
            return Some(format!(
                "{shown} links to {}, which does not exist; is the formula installed?",
                target.display()
            ));
        }
        if folder
            .read_dir()
            .is_ok_and(|mut entries| entries.next().is_none())
        {
            return Some(format!(
                "{shown} is empty; if it is a git submodule, run `git submodule update --init`"
            ));
        }
    }
    let unlinked = match parts[..] {
        ["service", formula, ..] if !config.classes.join("service").join(formula).exists() => {
            Some(formula)
        }
        _ => None,
    };
    let near = words::near(
        &name,
        snapshot.class_names().iter().map(|name| name.as_str()),
    );
    match (near, unlinked) {
        // Formulas have like-named classes, so only a slip of one letter is more likely than a missing link.
        (Some(near), _) if unlinked.is_none() || strsim::osa_distance(near, &name) == 1 => {
            Some(format!("did you mean {near}?"))
        }
        (_, Some(formula)) => Some(format!(
            "the {formula} formula is not linked: {}/service/{formula} should point to its metadata/service folder",
            config.path_in_model(&config.classes)
        )),
        _ => name
            .strip_suffix(".yml")
            .or(name.strip_suffix(".yaml"))
            .or(name.strip_suffix(".init"))
            .map(|bare| format!("write it as {bare}")),
    }
}

/// A text of many lines is placed at its key, which can be far from the reference that fails.
pub fn line_of_reference(snapshot: &Snapshot, error: &Diagnostic) -> Option<Span> {
    let span = error
        .span
        .filter(|_| error.code == Code::UndefinedReference)?;
    let (reference, text) = (error.missing?.as_str(), snapshot.text(span.file)?);
    let mut lines = text.lines().enumerate().skip(span.line as usize - 1);
    let (_, first) = lines
        .next()
        .filter(|(_, first)| !first.contains(reference))?;
    let indent = |line: &str| line.len() - line.trim_start().len();
    lines
        .take_while(|(_, line)| line.trim().is_empty() || indent(line) > indent(first))
        .find_map(|(index, line)| {
            Some(Span::new(
                span.file,
                index + 1,
                line[..line.find(reference)?].chars().count() + 1,
                reference.chars().count(),
            ))
        })
}
