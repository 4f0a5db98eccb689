//! What a comparison has to say besides each node's state, and the lines that would set things right.

use std::collections::BTreeSet;

use super::{Answer, KeyState, MasterState, NodeState};
use crate::engine::source::{Code, Diagnostic, Gap, Hidden, Name, words};
use crate::engine::yaml::{Value, python};
use crate::model::Snapshot;
use crate::targeting::as_salt_target;

const NAMED: usize = 5;

pub(super) fn names(nodes: &[NodeState], test: impl Fn(&NodeState) -> bool) -> Vec<Name> {
    nodes
        .iter()
        .filter(|node| test(node))
        .map(|node| node.name)
        .collect()
}

pub(super) fn of(model: &Snapshot, answer: &Answer, nodes: &[NodeState]) -> Vec<Diagnostic> {
    let mut found = answer.caveats.clone();
    found.extend(gaps(answer, nodes));
    for node in nodes
        .iter()
        .filter(|node| node.master == MasterState::Fails)
    {
        let errors = node.master_errors.join(" ");
        let message = format!(
            "the master cannot compute the pillar of {}: {}",
            node.name,
            errors.split_whitespace().collect::<Vec<_>>().join(" ")
        );
        let hint = node.renders.then(|| {
            format!(
                "it renders here; {}",
                likely_cause(model, &answer.master_options, &[node])
            )
        });
        found.push(
            Diagnostic::new(Code::MasterDiffers, message)
                .node(node.name)
                .maybe_hint(hint),
        );
    }
    let differing: Vec<&NodeState> = nodes
        .iter()
        .filter(|node| node.master == MasterState::Differs)
        .collect();
    if !differing.is_empty() {
        let names: Vec<Name> = differing.iter().map(|node| node.name).collect();
        let message = format!(
            "the master computes another pillar for {}",
            words::some_of(&names, NAMED)
        );
        found.push(
            Diagnostic::new(Code::MasterDiffers, message)
                .listing_beyond(NAMED, names)
                .hint(likely_cause(model, &answer.master_options, &differing)),
        );
    }
    found
}

/// The minions of which nothing can be said.
fn gaps(answer: &Answer, nodes: &[NodeState]) -> Vec<Diagnostic> {
    let is_minion = |node: &NodeState| node.key == KeyState::Accepted && node.in_model;
    let mut gaps = Vec::new();
    if answer.keys.with(KeyState::Accepted).is_empty() {
        gaps.push(Gap::NoAcceptedKeys);
    } else if nodes.iter().all(|node| node.key != KeyState::Accepted) {
        gaps.push(Gap::Keyless(names(nodes, |_| true)));
    }
    let uncached = names(nodes, |node| {
        is_minion(node) && !answer.cached.has(node.name)
    });
    if !uncached.is_empty() {
        gaps.push(match answer.master_options.get("minion_data_cache") {
            Some(setting) if !python::is_truthy(setting) => Gap::CacheOff(setting.span),
            _ => Gap::Uncached(uncached),
        });
    }
    let minions = names(nodes, |node| {
        is_minion(node) && !node.unexplained.is_empty()
    });
    if !minions.is_empty() {
        let keys = BTreeSet::from_iter(nodes.iter().flat_map(|node| &node.unexplained).copied());
        let keys = Vec::from_iter(keys);
        gaps.push(Gap::UnexplainedKeys { minions, keys });
    }
    let failing = names(nodes, |node| node.in_model && !node.renders);
    let has_failing_minion = nodes.iter().any(|node| is_minion(node) && !node.renders);
    let of_failing = Gap::of_failing(failing, Hidden::Pillar).map(|gap| match has_failing_minion {
        true => gap.diagnostic(),
        false => gap.warning(),
    });
    gaps.into_iter()
        .map(Gap::diagnostic)
        .chain(of_failing)
        .collect()
}

/// Whether the master's configuration names another folder than the model's.
pub fn reads_another_model(model: &Snapshot, options: &Value) -> bool {
    let ext_pillars = options.get("ext_pillar").map_or(&[][..], Value::items);
    let reclass = ext_pillars.iter().find_map(|entry| entry.get("reclass"));
    reclass.is_some_and(|given| other_folder(model, given).is_some())
}

/// The first that fits of: another folder, another setting, another pillar source, another reclass.
fn likely_cause(model: &Snapshot, options: &Value, nodes: &[&NodeState]) -> String {
    let ext_pillars = options.get("ext_pillar").map_or(&[][..], Value::items);
    let reclass = ext_pillars.iter().find_map(|entry| entry.get("reclass"));
    if let Some(cause) =
        reclass.and_then(|given| other_folder(model, given).or_else(|| other_setting(model, given)))
    {
        return cause;
    }
    let others = ext_pillars
        .iter()
        .flat_map(Value::entries)
        .map(|(key, _)| key.name.as_str());
    let mut sources: Vec<&str> = others
        .filter(|name| !["reclass", "hierarchy_pillar"].contains(name))
        .collect();
    let differences = || nodes.iter().flat_map(|node| &node.differences);
    let only_adds =
        differences().next().is_some() && differences().all(|change| change.after.is_none());
    let errors = || nodes.iter().flat_map(|node| &node.master_errors);
    let blames_sls = errors().any(|error| error.contains("SLS"));
    if sources.is_empty()
        && (only_adds || blames_sls || nodes.iter().any(|node| !node.from_elsewhere.is_empty()))
    {
        sources.push("pillar_roots");
    }
    if sources.is_empty() {
        "likely cause: the master runs another version of reclass; compare `reclass --version` there with `reclass-explorer config`".into()
    } else {
        format!(
            "likely cause: another pillar source writes to the same keys: {}",
            sources.join(", ")
        )
    }
}

fn other_folder(model: &Snapshot, given: &Value) -> Option<String> {
    let folder = std::path::Path::new(given.get("inventory_base_uri")?.as_text()?);
    let real = |path: &std::path::Path| path.canonicalize().unwrap_or_else(|_| path.into());
    (real(folder) != real(&model.config.root)).then(|| {
        format!(
            "likely cause: the master reads the model in {}, not this one",
            folder.display()
        )
    })
}

fn other_setting(model: &Snapshot, given: &Value) -> Option<String> {
    let mut settings = model
        .config
        .settings
        .iter()
        .filter(|setting| !setting.name.ends_with("_uri"));
    let other = settings.find(|setting| {
        given
            .get(&setting.name)
            .is_some_and(|value| *value != setting.value)
    })?;
    Some(format!(
        "likely cause: the master's configuration gives {} another value than {}",
        other.name,
        other.origin.describe()
    ))
}

/// The shell line that makes exactly these minions fetch their pillars.
pub fn refresh_line(minions: &[Name]) -> String {
    // Only single quotes keep `!` from an interactive shell.
    let target = as_salt_target(minions).replace('\'', r"'\''");
    format!("salt -C '{target}' saltutil.refresh_pillar")
}
