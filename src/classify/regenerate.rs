//! The second step of a classify event: writes the nodes that the master defines.

use super::definition::definitions;
use super::{node_file, storage};
use crate::model::{Edits, Snapshot};
use crate::pillar::Rendered;
use crate::source::{Code, Diagnostic, Fallible, Name, Sources, Span, words};
use crate::yaml::{self, python};

/// `fresh` is the node file that this event's first step wrote. Errors in `diagnostics` fail the step.
pub fn regenerate(
    model: &Snapshot,
    master: &Rendered,
    fresh: Option<Name>,
    diagnostics: &mut Vec<Diagnostic>,
) -> Fallible<Edits> {
    let mut edits = Edits::default();
    let enabled = storage(master, "enabled");
    if !enabled.is_some_and(python::is_truthy) {
        let consequence = if enabled.is_some() {
            "nothing is regenerated"
        } else {
            "Salt cannot regenerate; simulated as if it were"
        };
        let warning = Diagnostic::new(
            Code::StorageDisabled,
            format!("reclass:storage:enabled is not true on the master, so {consequence}"),
        );
        diagnostics.push(warning.at(enabled.and_then(|enabled| enabled.span)));
        if enabled.is_some() {
            return Ok(edits);
        }
    }
    let mut managed = rustc_hash::FxHashSet::default();
    let mut retyped = rustc_hash::FxHashSet::default();
    for definition in definitions(master, diagnostics)? {
        let path = node_file::path_of(model, &definition.id()?);
        managed.insert(path);
        if fresh == Some(path) {
            let message = format!(
                "the node definition {} replaces {path}, which the rules have just written",
                definition.entries[0]
            );
            diagnostics.push(
                Diagnostic::new(Code::NodeOverwritten, message)
                    .at(definition.fields.span)
                    .hint("define a node by a rule or by a definition, not both"),
            );
        }
        // Each file is a state of its own, so the others are still written.
        let text = match definition.text() {
            Ok(text) => text,
            Err(error) => {
                diagnostics.extend(Some(*error).filter(|error| !diagnostics.contains(error)));
                continue;
            }
        };
        diagnostics.extend(definition.retyped(&mut retyped));
        edits.authors.extend(
            definition
                .authors(master)
                .map(|(param, author)| ((path, param), author)),
        );
        if !model
            .file(path)
            .and_then(|_| model.text(path))
            .is_some_and(|present| same_but_for_order(path, &present, &text))
        {
            edits.files.insert(path, Some(text.into()));
        }
    }
    if let Some(cleanup) =
        storage(master, "reclass_nodes_cleanup").filter(|cleanup| python::is_truthy(cleanup))
    {
        let folder = format!("{}/", model.generated_folder());
        let mut strays: Vec<Name> = model
            .files()
            .map(|file| file.path)
            .filter(|path| path.starts_with(&folder) && !managed.contains(path))
            .collect();
        strays.sort();
        for path in strays {
            let which = if fresh == Some(path) {
                "the rules have just written"
            } else {
                "no node definition gives"
            };
            let warning = Diagnostic::new(
                Code::NodeOverwritten,
                format!("reclass_nodes_cleanup deletes {path}, which {which}"),
            );
            diagnostics.push(
                warning
                    .at(cleanup.span)
                    .hint("turn the cleanup off where rules create nodes"),
            );
            edits.files.insert(path, None);
        }
    }
    Ok(edits)
}

/// Warns about the files that any event would rewrite, whatever its payload.
pub fn drifted(model: &Snapshot, master: &Rendered) -> Option<Diagnostic> {
    let edits = regenerate(model, master, None, &mut Vec::new()).ok()?;
    let rewritten = edits
        .files
        .iter()
        .filter(|(_, text)| text.is_some())
        .filter_map(|(path, _)| model.file(*path));
    let (paths, names): (Vec<Name>, Vec<Name>) =
        rewritten.map(|file| (file.path, file.name)).unzip();
    let message = format!(
        "the event also rewrites {}, whose file no longer matches its node definition",
        words::some_of(&names, 4)
    );
    let hint =
        "every classify event regenerates all defined nodes; `generate` shows that part alone";
    Some(
        Diagnostic::new(Code::GeneratedDrift, message)
            .at(Span::start_of(*paths.first()?))
            .hint(hint),
    )
}

/// Salt writes some keys in hash order, which is no reason to call a file changed.
fn same_but_for_order(path: Name, a: &str, b: &str) -> bool {
    let lines = |text| {
        str::lines(text)
            .filter(|line| !line.is_empty())
            .collect::<std::collections::BTreeSet<_>>()
    };
    let load = |text| yaml::load(path, text).ok().map(|document| document.root);
    a == b || lines(a) == lines(b) && load(a) == load(b)
}
