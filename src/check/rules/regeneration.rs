//! What the masters will write from their node definitions, and the faults that follow.

use std::net::IpAddr;

use super::Findings;
use crate::check::values::schemas;
use crate::classify::{Masters, Regenerated};
use crate::engine::pillar::{Depth, Subject};
use crate::engine::source::{Code, Diagnostic, Name, Severity, Span, words};
use crate::model::company::usual_subnet;
use crate::model::formula_keys::KEYS;
use crate::model::problems::{self, Cause};
use crate::model::{Progress, Snapshot, Status, Survey};
use crate::query::addresses::{self, Collision, address_of};

/// Unlike the other rules it renders nodes: the masters, and those whose files would change.
pub fn check(survey: &Survey, progress: &Progress) -> Findings {
    let regenerated = Regenerated::of(&survey.snapshot, &Masters::of(survey), progress)?;
    let mut causes = regenerated.faults.clone();
    if regenerated.nodes.is_empty() {
        return Ok(causes);
    }
    // A node without a file goes with its master.
    let is_asked = |node: &Name| match survey.snapshot.file_of(Subject::Node(*node)) {
        Some(_) => survey.status(*node).is_some(),
        None => {
            let definition = regenerated.definitions.get(node);
            definition.is_some_and(|it| survey.status(it.master).is_some())
        }
    };
    let wider = survey.with_neighbours(progress)?;
    let before = wider.as_ref().unwrap_or(survey);
    let mut nodes = regenerated.model.nodes().to_vec();
    nodes.retain(|node| before.status(*node).is_some() || regenerated.writes(*node));
    let after = Survey::of_nodes(
        &regenerated.model,
        &nodes,
        Depth::Health,
        Some(before),
        progress,
    )?;

    let mut faults = problems::causes_only_in(&after, before, &|_| false);
    let collisions = addresses::new_collisions(before, &after).into_iter();
    faults.extend(collisions.map(Collision::into_error));
    let new = Vec::from_iter(nodes.iter().copied().filter(|it| regenerated.writes(*it)));
    let old = Vec::from_iter(
        new.iter()
            .copied()
            .filter(|it| before.status(*it).is_some()),
    );
    faults.extend(schemas::since(
        [(&before.snapshot, &old), (&regenerated.model, &new)],
        progress,
    )?);
    faults.retain(|cause| cause.nodes.iter().any(is_asked));
    regenerated.trace(&mut faults);
    causes.extend(faults);

    let mut unwritten = Vec::new();
    for &node in regenerated.nodes.iter().filter(|node| is_asked(node)) {
        let place = regenerated.definitions.get(&node).and_then(|it| it.span);
        match (survey.status(node), after.status(node)) {
            (Some(was), Some(is)) => {
                causes.extend(stale_address(&survey.snapshot, was, is));
                causes.push(note(rewritten(was, is).at(place), Vec::new()));
            }
            (Some(_), None) => {
                let message = format!("reclass_nodes_cleanup deletes the file of {node}");
                let file = survey.snapshot.file_of(Subject::Node(node));
                let place = file.map(|file| Span::start_of(file.path));
                causes.push(note(
                    Diagnostic::new(Code::GeneratedDrift, message).at(place),
                    Vec::new(),
                ));
            }
            (None, _) => unwritten.push(node),
        }
    }
    if !unwritten.is_empty() {
        let defined = Diagnostic::new(
            Code::NotGenerated,
            "defined, and without a file until regeneration",
        );
        causes.push(note(
            defined.hint("--regenerate gives any command these nodes"),
            unwritten,
        ));
    }
    Ok(causes)
}

fn note(diagnostic: Diagnostic, nodes: Vec<Name>) -> Cause {
    Cause {
        after_regeneration: true,
        ..Cause::of_nodes(diagnostic.with_severity(Severity::Note), nodes)
    }
}

/// Each `_param` whose address regeneration replaces, with the old and the new one.
fn moves<'a>(was: &'a Status, is: &'a Status) -> impl Iterator<Item = (Name, [IpAddr; 2])> {
    was.identity.addresses.iter().filter_map(|(key, old)| {
        let (_, new) = is.identity.addresses.iter().find(|(same, _)| same == key)?;
        Some((*key, [address_of(old)?, address_of(new)?])).filter(|_| old != new)
    })
}

fn rewritten(was: &Status, is: &Status) -> Diagnostic {
    let spell = |(key, [old, new]): (Name, [IpAddr; 2])| {
        format!("{key} stays {old} until then, and becomes {new}")
    };
    let message = match &Vec::from_iter(moves(was, is).map(spell))[..] {
        [] => format!("regeneration rewrites {}", was.name),
        moves => format!(
            "regeneration rewrites {}: {}",
            was.name,
            words::some_of(moves, 1)
        ),
    };
    Diagnostic::new(Code::GeneratedDrift, message).hint("`generate` shows each file's changes")
}

/// A fault of the files as they are: the classes have moved to a new network, and the node's file has not.
fn stale_address(model: &Snapshot, was: &Status, is: &Status) -> Option<Cause> {
    let (key, [old, new]) =
        moves(was, is).find(|(_, [old, new])| !usual_subnet(*new).contains(old))?;
    let pillar = model
        .render(Subject::Node(was.name), Depth::Values)
        .parameters;
    let params = pillar.descend(&KEYS.params)?.entries();
    let virtual_ones = params.filter(|(key, _)| key.name.split('_').any(|word| word == "vip"));
    let (virtual_address, shared) = virtual_ones
        .filter_map(|(_, value)| Some((address_of(value)?, value)))
        .find(|(address, _)| usual_subnet(new).contains(address))?;
    let message = format!(
        "{} keeps the {key} {old} until regeneration, while a virtual address has moved to {virtual_address}",
        was.name
    );
    let warning = Diagnostic::new(Code::StaleAddress, message)
        .at(shared.span)
        .hint("apply the state reclass.storage on the master before any other");
    Some(Cause::of_file(warning))
}
