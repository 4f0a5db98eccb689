//! Finds the masters that define nodes or classify them, without rendering the fleet.

use std::collections::BTreeMap;
use std::sync::Arc;

use engine::bulk::map_on_all_cores;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::classify::regenerate::Plan;
use crate::classify::storage;
use engine::pillar::{Depth, Rendered, Subject, Uses};
use engine::source::{Code, Diagnostic, Name};
use engine::yaml::Value;
use model::formula_keys::KEYS;
use model::{File, Snapshot};

/// A node with `salt:master` and `reclass:storage` in its pillar.
pub(crate) struct DefiningMaster {
    pub(crate) name: Name,
    pub(crate) node: Rendered,
    /// The files that it writes. If it fails, those of the definitions that can still be read.
    pub(crate) plan: Plan,
    /// The errors on which its definitions fail, and warnings that a file may not come out as its definition intends.
    pub(crate) faults: Vec<Diagnostic>,
    /// Whether it writes no files, because its pillar or its definitions fail.
    pub(crate) is_blocked: bool,
    /// False if it may define more nodes than `plan` has.
    pub(crate) is_known_in_full: bool,
    pub(crate) gives_classes_by_rule: bool,
    /// A hash of its `reclass:storage:node`, to tell whether the definitions have changed.
    pub(crate) digest: u64,
}

#[derive(Default)]
pub(crate) struct Masters {
    /// Each node that was rendered to see whether it is a master, with what that render looked up.
    asked: BTreeMap<Name, (Uses, Option<Arc<DefiningMaster>>)>,
    is_searched: bool,
}

impl Masters {
    /// Sorted by name.
    pub(crate) fn all(&self) -> impl Iterator<Item = &DefiningMaster> {
        self.asked
            .values()
            .filter_map(|(_, master)| master.as_deref())
    }

    pub(crate) fn named(&self, name: Name) -> Option<&DefiningMaster> {
        self.asked.get(&name)?.1.as_deref()
    }

    /// Adds the masters among `nodes`. What is `known` of another state of the model is taken over where no
    /// change reaches it.
    pub(crate) fn search(
        &mut self,
        model: &Snapshot,
        nodes: &[Name],
        (known, known_model): (&Self, &Snapshot),
    ) {
        let changed = model
            .changed_since(known_model)
            .filter(|_| known.is_searched);
        // Most edits change no include, and then only the nodes whose own files differ need a new look.
        let is_alike = |class: &Name| {
            let [old, new] = [known_model, model].map(|it| outline_of(it, Subject::Class(*class)));
            old == new
        };
        let unsettled = match changed
            .as_ref()
            .filter(|it| it.classes.iter().all(is_alike))
        {
            Some(changed) => Vec::from_iter(
                nodes
                    .iter()
                    .copied()
                    .filter(|it| changed.nodes.contains(it)),
            ),
            None => nodes.to_vec(),
        };
        let mut candidates = may_have_storage(model, &unsettled);
        candidates.extend(nodes.iter().filter(|node| known.asked.contains_key(node)));
        let candidates = Vec::from_iter(candidates);
        let found = map_on_all_cores(&candidates, |name| {
            let is_unchanged = |(uses, _): &&(Uses, _)| {
                changed.as_ref().is_some_and(|it| !it.reaches(*name, uses))
            };
            let kept = known.asked.get(name).filter(is_unchanged).cloned();
            let was_master = known.named(*name).is_some();
            (
                *name,
                kept.unwrap_or_else(|| look_at(model, *name, was_master)),
            )
        });
        self.is_searched = true;
        self.asked.extend(found);
    }
}

fn look_at(model: &Snapshot, name: Name, was_master: bool) -> (Uses, Option<Arc<DefiningMaster>>) {
    let node = model.render(Subject::Node(name), Depth::Values);
    let has = |key| storage(&node, key).is_some();
    let has_storage = has("node") || has("class_mapping") || has("enabled");
    // A missing or broken class may be the one that makes it a master.
    let lacks_files = node.errors().any(|error| error.code.loses_parameters());
    let is_master = match lacks_files {
        true => has_storage || was_master,
        false => has_storage && node.parameters.descend(&KEYS.master).is_some(),
    };
    let uses = node.uses.clone();
    let master = is_master.then(|| Arc::new(DefiningMaster::of(model, node, lacks_files)));
    (uses, master)
}

impl DefiningMaster {
    fn of(model: &Snapshot, node: Rendered, lacks_files: bool) -> Self {
        let written = (!node.fails()).then(|| Plan::of(model, &node));
        let mut faults = match &written {
            Some(Ok(plan)) => plan.diagnostics.clone(),
            Some(Err(error)) => vec![(**error).clone()],
            None => Vec::new(),
        };
        // Many masters define no node, and need no storage.
        faults.retain(|fault| fault.code != Code::StorageDisabled);
        let is_blocked = !matches!(written, Some(Ok(_)));
        let (plan, has_every_entry) = match written {
            Some(Ok(plan)) => (plan, true),
            _ => Plan::of_sound_entries(model, &node),
        };
        let rules = storage(&node, "class_mapping").map_or(&[][..], Value::members);
        Self {
            name: node.subject.name(),
            is_known_in_full: has_every_entry
                && !lacks_files
                && plan.files.values().all(|it| it.text.is_some()),
            gives_classes_by_rule: rules.iter().any(|rule| rule.get("node_class").is_some()),
            digest: storage(&node, "node").map_or(0, Value::digest),
            plan,
            faults,
            is_blocked,
            node,
        }
    }
}

/// Those of `nodes` that may merge a file which sets the key `reclass`. It follows the includes as they are
/// written, which costs far less than a render.
fn may_have_storage(model: &Snapshot, nodes: &[Name]) -> FxHashSet<Name> {
    let Some(settings) = model.config.reclass() else {
        return FxHashSet::default();
    };
    let mut level = Vec::from_iter(nodes.iter().copied().map(Subject::Node));
    // The nodes and includes whose classes cannot be read from the files, and are known only after a render.
    let mut open = Vec::new();
    let mappings = &settings.class_mappings;
    if settings.class_mappings_match_path && !mappings.all.is_empty()
        || model.config.has_class_sets()
    {
        open.clone_from(&level);
    }
    let with_mapped_classes = |subject: &Subject| {
        let (is_setter, mut includes) = outline_of(model, *subject)?;
        if let Subject::Node(node) = subject {
            let mapped = mappings
                .matching(node)
                .flat_map(|(_, it)| it.classes_for(node));
            includes.extend(mapped.map(|class| Name::new(&class)));
        }
        Some((is_setter, includes))
    };
    let mut includers = FxHashMap::<Name, Vec<Subject>>::default();
    let mut setters = Vec::new();
    while !level.is_empty() {
        let read = map_on_all_cores(&level, with_mapped_classes);
        let mut next = Vec::new();
        for (subject, read) in level.into_iter().zip(read) {
            let Some((is_setter, includes)) = read else {
                let name = subject.name();
                let is_assembled = settings.has_sentinel(&name)
                    || name.starts_with('.')
                    || name.contains(['*', '?', '[']);
                open.extend(is_assembled.then_some(subject));
                continue;
            };
            setters.extend(is_setter.then_some(subject));
            for class in includes {
                let known = includers.entry(class).or_default();
                next.extend(known.is_empty().then_some(Subject::Class(class)));
                known.push(subject);
            }
        }
        level = next;
    }
    if !open.is_empty() {
        let classes = Vec::from_iter(model.class_names().iter().copied().map(Subject::Class));
        let is_setter = |class: &Subject| {
            model
                .file_of(*class)
                .is_some_and(|file| sets_the_key(model, file))
        };
        if map_on_all_cores(&classes, is_setter).contains(&true) {
            setters.append(&mut open);
        }
    }

    let mut found = FxHashSet::default();
    while let Some(subject) = setters.pop() {
        match subject {
            Subject::Node(node) => _ = found.insert(node),
            Subject::Class(class) => setters.extend(includers.remove(&class).unwrap_or_default()),
        }
    }
    found
}

/// Whether the file of `subject` sets the key `reclass`, and the classes that it includes.
fn outline_of(model: &Snapshot, subject: Subject) -> Option<(bool, Vec<Name>)> {
    let file = model.file_of(subject)?;
    Some((sets_the_key(model, file), file.includes(&model.config)))
}

fn sets_the_key(model: &Snapshot, file: &File) -> bool {
    let is_the_key = |name: &str| name.trim_start_matches(['~', '=']) == "reclass";
    let text = file.text(&model.config).unwrap_or_default();
    text.contains("reclass")
        && (file.written(&model.config).entries()).any(|(key, _)| is_the_key(&key.name))
}
