//! Which values of a lineage a node's own file can reach through references, and which of them its health needs.

use std::borrow::Cow;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::pillar::{Conventions, Depth};
use crate::reclass::lineage::Merged;
use crate::reclass::template::{Part, Reference};
use crate::reclass::term::{List, Map, Term};
use crate::reclass::{Entity, Settings};
use crate::source::Name;
use crate::yaml::{Key, Mapping, Step, Value};

type Path<'a> = Cow<'a, [Name]>;

pub(crate) struct Reach<'a> {
    settings: &'a Settings,
    lineage: &'a Merged,
    /// The automatic parameters, and the node's own file.
    own: [&'a Entity; 2],
    /// Of the node that was rendered in full.
    pillar: &'a Value,
    /// By the address of a term of the lineage: whether it is the same on every node.
    is_fixed: FxHashMap<usize, bool>,
}

/// What the node's own terms have at one path.
type Own<'a> = [Option<&'a Term>; 2];

/// Calls `visit` for the references in `term` that lie in no other.
fn each_reference<'a>(term: &'a Term, visit: &mut dyn FnMut(&'a Reference)) {
    term.for_each_template(&mut |template| references_in(&template.parts).for_each(&mut *visit));
}

fn references_in(parts: &[Part]) -> impl Iterator<Item = &Reference> {
    parts.iter().filter_map(|part| match part {
        Part::Reference(reference) => Some(reference),
        _ => None,
    })
}

/// Below an own value that is no mapping, everything counts as that value.
fn below<'a>(own: Own<'a>, key: Key) -> Own<'a> {
    own.map(|term| match term? {
        Term::Map(map) => map.entries.get(key),
        other => Some(other),
    })
}

impl<'a> Reach<'a> {
    /// `None` if the node's own values decide where some reference leads.
    pub(crate) fn new(
        settings: &'a Settings,
        lineage: &'a Merged,
        own: [&'a Entity; 2],
        pillar: &'a Value,
    ) -> Option<Self> {
        let mut reach = Self {
            settings,
            lineage,
            own,
            pillar,
            is_fixed: FxHashMap::default(),
        };
        let mut are_known = true;
        for term in [
            &lineage.parameters,
            &lineage.exports,
            &own[0].parameters,
            &own[1].parameters,
            &own[1].exports,
        ] {
            each_reference(term, &mut |reference| {
                are_known &= reach.path_of(reference).is_some()
            });
        }
        are_known.then_some(reach)
    }

    fn own_roots(&self) -> Own<'a> {
        self.own.map(|entity| Some(&entity.parameters))
    }

    /// `None` unless it leads to the same key on every node.
    fn path_of(&mut self, reference: &'a Reference) -> Option<Path<'a>> {
        if let Some(path) = &reference.fixed {
            return Some(Cow::Borrowed(path));
        }
        let mut text = String::new();
        for part in &reference.parts {
            match part {
                Part::Text(literal) => text += literal,
                Part::Reference(inner) => {
                    let path = self
                        .path_of(inner)
                        .filter(|path| self.leads_to_fixed(path))?;
                    text += self.value_at(&path)?.as_text()?;
                }
                Part::Query(_) => return None,
            }
        }
        Some(
            self.settings
                .split_path(&text)
                .into_iter()
                .map(Name::new)
                .collect(),
        )
    }

    fn value_at(&self, path: &[Name]) -> Option<&'a Value> {
        path.iter().try_fold(self.pillar, |value, name| {
            value.child(Step::Key(Key::text(*name)))
        })
    }

    /// An undefined reference does not count as fixed, so that each node reports it as usual.
    fn leads_to_fixed(&mut self, path: &[Name]) -> bool {
        let (mut term, mut own) = (&self.lineage.parameters, self.own_roots());
        for key in path.iter().map(|name| Key::text(*name)) {
            let Term::Map(map) = term else { break };
            let Some(inner) = map.entries.get(key) else {
                return false;
            };
            (term, own) = (inner, below(own, key));
        }
        own.iter().all(Option::is_none) && self.value_at(path).is_some() && self.is_fixed(term)
    }

    fn is_fixed(&mut self, term: &'a Term) -> bool {
        if matches!(term, Term::Scalar(_)) {
            return true;
        }
        // It counts as false while it is looked into, which ends a loop of references.
        let address = std::ptr::from_ref(term).addr();
        if let Some(known) = self.is_fixed.insert(address, false) {
            self.is_fixed.insert(address, known);
            return known;
        }
        let is_fixed = match term {
            _ if term.settled(self.settings).is_some() => true,
            Term::Template(template) => references_in(&template.parts).all(|it| {
                self.path_of(it)
                    .is_some_and(|path| self.leads_to_fixed(&path))
            }),
            Term::List(list) => list.items.iter().all(|item| self.is_fixed(item)),
            Term::Map(map) => map.entries.values().iter().all(|item| self.is_fixed(item)),
            Term::Layers(stack) => stack.layers.iter().all(|layer| self.is_fixed(&layer.term)),
            Term::Scalar(_) => true,
        };
        self.is_fixed.insert(address, is_fixed);
        is_fixed
    }

    /// The lineage's parameters, with each fixed value finished.
    pub(crate) fn finished(&mut self) -> Term {
        self.finish(
            &self.lineage.parameters,
            self.own_roots(),
            Some(self.pillar),
        )
    }

    fn finish(&mut self, term: &'a Term, own: Own<'a>, value: Option<&'a Value>) -> Term {
        let is_untouched = own.iter().all(Option::is_none);
        let merges_plainly = own
            .iter()
            .flatten()
            .all(|term| matches!(term, Term::Map(_)));
        match (term, value) {
            (_, Some(value)) if is_untouched && self.is_fixed(term) => Term::Scalar(value.clone()),
            (Term::Map(map), Some(value)) if merges_plainly => {
                let finish =
                    |(key, item)| self.finish(item, below(own, key), value.child(Step::Key(key)));
                let entries = Mapping::from_parts(
                    map.entries.keys().clone(),
                    map.entries.iter().map(finish).collect(),
                );
                with_entries(map, entries)
            }
            (Term::List(list), Some(value))
                if is_untouched && list.items.len() == value.items().len() =>
            {
                let List { items, span, .. } = &**list;
                Term::list(
                    items
                        .iter()
                        .zip(value.items())
                        .map(|(item, value)| self.finish(item, own, Some(value)))
                        .collect(),
                    *span,
                )
            }
            _ => term.clone(),
        }
    }

    /// `finished` with only what says who the node is, what it exports, and what can give a diagnostic. For a
    /// digest, all that is not finished stays too.
    pub(crate) fn pruned(
        &mut self,
        finished: &Term,
        conventions: &Conventions,
        depth: Depth,
    ) -> Term {
        let mut wanted: Vec<Vec<Key>> = conventions
            .identifying
            .iter()
            .chain([&conventions.master, &conventions.rules])
            .map(|path| keys_of(path))
            .collect();
        let mut path = Vec::new();
        self.own.iter().for_each(|entity| {
            leaves(&entity.parameters, &mut path, &mut |path, _| {
                wanted.push(path.into())
            })
        });
        for term in [
            &self.lineage.exports,
            &self.own[0].parameters,
            &self.own[1].parameters,
            &self.own[1].exports,
        ] {
            self.want_targets(term, &mut wanted);
        }
        if depth == Depth::Digest {
            // An undefined reference is never finished, so it is among these.
            leaves(finished, &mut path, &mut |path, term| {
                wanted.extend((!matches!(term, Term::Scalar(_))).then(|| path.into()));
            });
        } else {
            leaves(&self.lineage.parameters, &mut path, &mut |path, term| {
                let mut is_sound = true;
                each_reference(term, &mut |it| {
                    is_sound &= self
                        .path_of(it)
                        .is_some_and(|path| self.value_at(&path).is_some())
                });
                wanted.extend((!is_sound).then(|| path.into()));
            });
        }
        let (mut whole, mut passed) = (FxHashSet::default(), FxHashSet::default());
        while let Some(path) = wanted.pop() {
            let (mut ours, mut original) = (finished, &self.lineage.parameters);
            let mut keys = path.into_iter();
            let is_there = loop {
                let (Term::Map(_), Some(key)) = (ours, keys.next()) else {
                    break true;
                };
                passed.insert(std::ptr::from_ref(ours));
                let Some(inner) = ours.get(key).zip(original.get(key)) else {
                    break false;
                };
                (ours, original) = inner;
            };
            if is_there
                && whole.insert(std::ptr::from_ref(ours))
                && !matches!(ours, Term::Scalar(_))
            {
                self.want_targets(original, &mut wanted);
            }
        }
        keep(finished, &whole, &passed).unwrap_or_default()
    }

    fn want_targets(&mut self, term: &'a Term, wanted: &mut Vec<Vec<Key>>) {
        let mut references = Vec::new();
        each_reference(term, &mut |reference| references.push(reference));
        while let Some(reference) = references.pop() {
            wanted.extend(self.path_of(reference).as_deref().map(keys_of));
            references.extend(references_in(&reference.parts));
        }
    }
}

fn keys_of(path: &[Name]) -> Vec<Key> {
    path.iter().copied().map(Key::text).collect()
}

/// Visits what stands below mappings and is no mapping with entries itself.
fn leaves<'a>(term: &'a Term, path: &mut Vec<Key>, visit: &mut dyn FnMut(&[Key], &'a Term)) {
    match term {
        Term::Map(map) if !map.entries.is_empty() || path.is_empty() => {
            for (key, item) in map.entries.iter() {
                path.push(key);
                leaves(item, path, visit);
                path.pop();
            }
        }
        _ => visit(path, term),
    }
}

fn keep(
    term: &Term,
    whole: &FxHashSet<*const Term>,
    passed: &FxHashSet<*const Term>,
) -> Option<Term> {
    match term {
        _ if whole.contains(&std::ptr::from_ref(term)) => Some(term.clone()),
        Term::Map(map) if passed.contains(&std::ptr::from_ref(term)) => {
            let kept = map
                .entries
                .iter()
                .filter_map(|(key, item)| Some((key, keep(item, whole, passed)?)));
            Some(with_entries(map, kept.collect()))
        }
        _ => None,
    }
}

fn with_entries(map: &Map, entries: Mapping<Term>) -> Term {
    Term::Map(Arc::new(Map {
        entries,
        span: map.span,
        normal: map.normal,
        ..Map::default()
    }))
}
