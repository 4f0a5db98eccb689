//! Follows the order of Python 2's dictionaries through the copies that reclass makes.
//!
//! Where two keys want the same place, their order depends on which came first, so every copy can change
//! it. A [`Map`] keeps its keys in the order of insertion, from which its order in Python follows. This
//! gives up all sharing between nodes, and is done only for a node whose pillar can depend on it.

use std::sync::Arc;

use crate::reclass::term::{Map, Term};
use crate::reclass::{Behaviour, Settings};
use crate::yaml::python2::{self, Dict};
use crate::yaml::{Key, Mapping, Step};

/// What a copy does at values that are stacked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stacks {
    Keep,
    /// Those that need no reference are merged, and the result is copied.
    Collapse,
    /// Each of the values is copied.
    Enter,
}

impl Settings {
    /// The positions of `keys`, which were inserted one by one, as a loop meets them.
    pub(in crate::reclass) fn loop_order<'k>(
        &self,
        keys: impl IntoIterator<Item = &'k Key>,
        is_copy: bool,
    ) -> Vec<usize> {
        if self.has(Behaviour::WrittenOrder) {
            return (0..keys.into_iter().count()).collect();
        }
        let dict = Dict::of_keys(keys);
        if is_copy { dict.into_copy() } else { dict }.positions()
    }
}

impl Map {
    /// Its entries as a loop in reclass meets them.
    pub(crate) fn in_loop_order(&self, settings: &Settings) -> Vec<(Key, &Term)> {
        self.ordered(self.is_copy, settings)
    }

    fn ordered(&self, is_copy: bool, settings: &Settings) -> Vec<(Key, &Term)> {
        let (keys, values) = (self.entries.keys(), self.entries.values());
        let positions = settings.loop_order(keys.iter(), is_copy).into_iter();
        positions.map(|at| (keys[at], &values[at])).collect()
    }
}

/// `term` with each of its mappings built anew by a loop over it.
pub(crate) fn copied(term: &Term, stacks: Stacks, settings: &Settings) -> Term {
    rebuild(term, stacks, false, settings)
}

/// The first copy of a file's values. PyYAML has made each mapping as `dict.copy` does.
pub(crate) fn loaded(term: &Term, settings: &Settings) -> Term {
    rebuild(term, Stacks::Keep, true, settings)
}

fn rebuild(term: &Term, stacks: Stacks, is_loaded: bool, settings: &Settings) -> Term {
    let again = |term: &Term| rebuild(term, stacks, is_loaded, settings);
    match term {
        Term::List(list) => Term::list(list.items.iter().map(again).collect(), list.span),
        Term::Map(map) => {
            let entries = map.ordered(map.is_copy || is_loaded, settings);
            Term::Map(Arc::new(Map {
                entries: Mapping::from_iter(entries.iter().map(|(key, item)| (*key, again(item)))),
                span: map.span,
                earlier_spans: map.earlier_spans.clone(),
                normal: map.normal,
                ..Map::default()
            }))
        }
        Term::Layers(stack) if stacks == Stacks::Enter => {
            let mut layers = stack.layers.clone();
            for layer in layers.iter_mut().filter(|layer| !layer.is_lost) {
                layer.term = again(&layer.term);
            }
            Term::layers(layers)
        }
        Term::Layers(stack) if stacks == Stacks::Collapse => stack
            .collapsed(settings)
            .map_or_else(|| term.clone(), again),
        _ => term.clone(),
    }
}

/// reclass files unresolved keys under their path as text.
pub(crate) fn hash_path(path: &[Step], settings: &Settings) -> u64 {
    let spell = |step: &Step| match step {
        Step::Key(key) => key.name.to_string(),
        Step::Index(index) => index.to_string(),
    };
    let parts: Vec<String> = path.iter().map(spell).collect();
    python2::hash_text(&parts.join(&settings.delimiter))
}
