//! Leads from a line in the file of a defined node to the line that a person wrote for it.

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Definition;
use crate::classify::entry_path;
use engine::bulk::map_on_all_cores;
use engine::pillar::{Depth, Rendered, Subject, winner};
use engine::source::{Code, Diagnostic, Name, Span, Stage};
use engine::yaml::{KeyPath, Step};
use model::Snapshot;
use model::formula_keys::KEYS;
use model::problems::Cause;

/// Maps lines in the generated files of some defined nodes to the lines of their definitions, which a person can edit.
/// It renders each master once, when that is first needed.
pub struct DefinitionLines<'a> {
    model: &'a Snapshot,
    definitions: &'a FxHashMap<Name, Definition>,
    /// The nodes whose files are mapped. Sorted.
    nodes: &'a [Name],
    /// The masters that have been rendered, with their origins.
    masters: FxHashMap<Name, Rendered>,
    /// For the places that `look_up` was given: the line of the definition, and that of the value behind it.
    known: FxHashMap<Span, [Option<Span>; 2]>,
}

impl<'a> DefinitionLines<'a> {
    pub(super) fn new(
        model: &'a Snapshot,
        definitions: &'a FxHashMap<Name, Definition>,
        nodes: &'a [Name],
    ) -> Self {
        Self {
            model,
            definitions,
            nodes,
            masters: FxHashMap::default(),
            known: FxHashMap::default(),
        }
    }

    /// Moves the places of `causes` from the generated files to the definitions. Causes that end up as the same fault
    /// on the same line are joined into one, with all their nodes.
    pub(crate) fn move_causes(&mut self, causes: &mut Vec<Cause>) {
        if self.nodes.is_empty() {
            return;
        }
        self.look_up(causes.iter().flat_map(|cause| {
            let fault = &cause.diagnostic;
            let related = fault.related.iter().map(|(span, _)| span);
            fault
                .span
                .iter()
                .chain(related)
                .chain(&fault.more_places)
                .copied()
        }));
        let mut moved = IndexMap::<_, Cause>::new();
        let is_in_a_file = |it: &mut Cause| {
            let span = it.diagnostic.span;
            span.is_some_and(|span| self.node_at(span).is_some())
        };
        for mut cause in Vec::from_iter(causes.extract_if(.., is_in_a_file)) {
            let fault = &mut cause.diagnostic;
            // A wrong value is wrong where it is written, which may be a `_param` that the definition refers to.
            let is_of_value = fault.code.stage() == Stage::Values;
            let value = fault.span.filter(|_| is_of_value);
            let value = value.and_then(|span| self.known.get(&span)?[1]);
            self.move_places(fault);
            fault.span = value.or(fault.span);
            // One line can give many nodes one fault. Two addresses that are taken are two faults.
            let address = (fault.code == Code::AddressCollision).then(|| fault.message.clone());
            let key = (fault.code, fault.span, fault.missing, address);
            match moved.get_mut(&key) {
                Some(known) => known.nodes.extend(cause.nodes),
                None => _ = moved.insert(key, cause),
            }
        }
        for cause in causes.iter_mut() {
            let fault = &mut cause.diagnostic;
            self.move_places(fault);
            let same = moved.swap_remove(&(fault.code, fault.span, fault.missing, None));
            cause.nodes.extend(same.into_iter().flat_map(|it| it.nodes));
        }
        causes.extend(moved.into_values());
        for cause in causes {
            cause.nodes.sort_unstable();
            cause.nodes.dedup();
        }
    }

    /// Fills in `known` for `places`, one master at a time on each core, as a master with its origins is large.
    fn look_up(&mut self, places: impl Iterator<Item = Span>) {
        let mut by_master = FxHashMap::<Name, FxHashSet<Span>>::default();
        for place in places {
            if let Some(definition) = self.node_at(place).and_then(|it| self.definitions.get(&it)) {
                by_master
                    .entry(definition.master)
                    .or_default()
                    .insert(place);
            }
        }
        let found = map_on_all_cores(&Vec::from_iter(by_master.into_values()), |places| {
            let mut lines = Self::new(self.model, self.definitions, self.nodes);
            let both = |it: &Span| (*it, [lines.source_of(*it), lines.value_behind(*it)]);
            Vec::from_iter(places.iter().map(both))
        });
        self.known.extend(found.into_iter().flatten());
    }

    /// Moves each place of `fault` that lies in a mapped file to the definition. Returns whether its main place moved.
    pub(crate) fn move_places(&mut self, fault: &mut Diagnostic) -> bool {
        let source = fault.span.and_then(|span| self.source_of(span));
        fault.span = source.or(fault.span);
        let related = fault.related.iter_mut().map(|(span, _)| span);
        for span in related.chain(&mut fault.more_places) {
            *span = self.source_of(*span).unwrap_or(*span);
        }
        fault.more_places.retain(|span| Some(*span) != fault.span);
        fault.more_places.dedup();
        source.is_some()
    }

    /// The line of the node definition from which the master writes the line at `span`. `None` if `span` is not in the
    /// generated file of one of the nodes that this lookup covers.
    pub fn source_of(&mut self, span: Span) -> Option<Span> {
        if let Some([source, _]) = self.known.get(&span) {
            return *source;
        }
        let (master, path) = self.key_behind(span)?;
        winner(&master.contributions(&path))?.written.span
    }

    /// The first line of the definition of `node`.
    pub(crate) fn start_of(&mut self, node: Name) -> Option<Span> {
        let (master, path) = self.first_key(node, &[&[]])?;
        winner(&master.contributions(&path))?.written.span
    }

    /// Where the text is written that the master pastes at `span`, at the end of any references.
    fn value_behind(&mut self, span: Span) -> Option<Span> {
        let (master, path) = self.key_behind(span)?;
        let value = master.parameters.descend(&path)?;
        value.span.filter(|_| !value.shape().is_collection())
    }

    fn node_at(&self, span: Span) -> Option<Name> {
        let file = self.model.file(span.file)?;
        let is_meant =
            self.model.is_generated(file.path) && self.nodes.binary_search(&file.name).is_ok();
        is_meant.then_some(file.name)
    }

    /// The master, and the key in its pillar that gives `span`.
    fn key_behind(&mut self, span: Span) -> Option<(&Rendered, KeyPath)> {
        let node = self.node_at(span)?;
        let (file, config) = (self.model.file(span.file)?, &self.model.config);
        let is_there = |place: Option<Span>| place.is_some_and(|it| it.line == span.line);
        let written = file.written(config);
        let mut params = written
            .descend(&KEYS.params)
            .into_iter()
            .flat_map(|it| it.entries());
        let param = params.find(|(_, value)| is_there(value.span));
        if let Some((key, _)) = param {
            let name = key.name.as_str();
            return self.first_key(node, &[&["repeat", "params", name], &["params", name], &[]]);
        }
        let index = (file.include_lines(config).into_iter()).position(|(_, line)| is_there(line));
        let Some(index) = index else {
            return self.first_key(node, &[&[]]);
        };
        let (master, classes) = self.first_key(node, &[&["classes"], &[]])?;
        let item = classes.join(Step::Index(index));
        let is_an_item = master.parameters.descend(&item).is_some();
        Some((master, if is_an_item { item } else { classes }))
    }

    /// The first of `choices` that the definition of `node` has.
    fn first_key(&mut self, node: Name, choices: &[&[&str]]) -> Option<(&Rendered, KeyPath)> {
        let Definition { master, entry, .. } = *self.definitions.get(&node)?;
        let master = self
            .masters
            .entry(master)
            .or_insert_with(|| self.model.render(Subject::Node(master), Depth::Origins));
        let mut paths = choices.iter().map(|below| entry_path(&entry, below));
        let path = paths.find(|path| master.parameters.descend(path).is_some())?;
        Some((master, path))
    }
}
