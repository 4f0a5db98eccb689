//! Merges one file over another: mappings merge at once, and all else is stacked until references are known.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::legacy::hash_order::{self, Stacks};
use super::legacy::not_ascii;
use super::template::Template;
use super::term::{Layer, Layers, Map, Memo, Term, is_normal_entry};
use super::{Behaviour, Settings};
use crate::pillar::Mode;
use crate::source::{Code, Diagnostic, Name};
use crate::yaml::Key;

/// Stacks of layers that have grown in place.
///
/// When reclass merges over a referenced mapping, it appends to the stacks in that mapping that are not
/// resolved yet, so the source changes too. Our stacks are shared between nodes, so growth is noted here.
#[derive(Default)]
pub(crate) struct Growth {
    /// By address. The old stack is kept so that its address stays unique.
    successors: FxHashMap<usize, (Arc<Layers>, Arc<Layers>)>,
}

impl Growth {
    pub(crate) fn is_empty(&self) -> bool {
        self.successors.is_empty()
    }

    /// What `term` has become, if it has changed.
    pub(crate) fn latest(&self, term: &Term) -> Option<Term> {
        let (Term::Layers(layers), false) = (term, self.successors.is_empty()) else {
            return None;
        };
        let successor = |layers: &Arc<Layers>| {
            self.successors
                .get(&Arc::as_ptr(layers).addr())
                .map(|(_, grown)| grown)
        };
        std::iter::successors(successor(layers), |layers| successor(layers))
            .last()
            .cloned()
            .map(Term::Layers)
    }
}

/// Merges terms, and collects the errors that this finds.
pub(crate) struct Merger<'a> {
    pub(crate) settings: &'a Settings,
    pub(crate) errors: &'a mut Vec<Diagnostic>,
    pub(crate) growth: Option<&'a mut Growth>,
    /// Set once an early merge has moved or dropped a reference that the engine may still resolve.
    pub(crate) displaces_references: bool,
    /// How many values it has stacked.
    pub(crate) stacked: usize,
}

impl<'a> Merger<'a> {
    pub(crate) fn new(settings: &'a Settings, errors: &'a mut Vec<Diagnostic>) -> Self {
        Self {
            settings,
            errors,
            growth: None,
            displaces_references: false,
            stacked: 0,
        }
    }

    /// `term` merged over nothing: keys become text and lose one prefix.
    pub(crate) fn normalize(&mut self, term: &Term) -> Term {
        match term {
            Term::List(_) | Term::Layers(_)
                if self.settings.follows_hash_order && !self.settings.has(Behaviour::LateMerge) =>
            {
                hash_order::copied(term, Stacks::Enter, self.settings)
            }
            Term::Map(map) if !map.normal || self.settings.follows_hash_order => {
                let mut fresh = Term::default();
                self.merge(&mut fresh, term);
                fresh
            }
            _ => term.clone(),
        }
    }

    /// Merges whole parameters, which reclass copies first.
    pub(crate) fn merge_root(&mut self, below: &mut Term, above: &Term) {
        if self.settings.follows_hash_order && self.settings.has(Behaviour::LateMerge) {
            self.merge(
                below,
                &hash_order::copied(above, Stacks::Keep, self.settings),
            );
        } else {
            self.merge(below, above);
        }
    }

    pub(crate) fn merge(&mut self, below: &mut Term, above: &Term) {
        match (&mut *below, above) {
            (Term::Map(_), Term::Map(upper))
                if upper.entries.is_empty() && upper.span.is_none() => {}
            (Term::Map(lower), Term::Map(upper))
                if lower.entries.is_empty()
                    && lower.span.is_none()
                    && upper.normal
                    && !self.settings.follows_hash_order =>
            {
                *lower = upper.clone();
            }
            (Term::Map(lower), Term::Map(upper)) => self.merge_maps(Arc::make_mut(lower), upper),
            _ if self.settings.has(Behaviour::LateMerge) => self.stack(below, above),
            _ => self.stack_early(below, above),
        }
    }

    fn merge_maps(&mut self, below: &mut Map, above: &Map) {
        below.settled = Memo::default();
        if above.span.is_some() {
            below
                .earlier_spans
                .extend(below.span.iter().chain(&above.earlier_spans));
            below.span = above.span;
        }
        if self.settings.follows_hash_order {
            for (key, term) in above.in_loop_order(self.settings) {
                self.merge_entry(below, key, term, above.normal);
            }
        } else {
            for (key, term) in above.entries.iter() {
                self.merge_entry(below, key, term, above.normal);
            }
        }
    }

    #[inline]
    fn merge_entry(&mut self, below: &mut Map, key: Key, term: &Term, is_normal: bool) {
        let makes_text = self.settings.has(Behaviour::TextKeys);
        if !is_normal
            && makes_text
            && let Some(error) = self.fault_of(key)
        {
            return self.errors.push(error.at(term.span()));
        }
        let (mode, bare) = if is_normal {
            (Mode::Merge, "")
        } else {
            self.settings.split_prefix(&key.name)
        };
        let (key, prefixed) = match mode {
            Mode::Merge if key.is_text || makes_text => (Key::text(key.name), None),
            Mode::Merge => (equal_key(key, below), None),
            _ if self.settings.has(Behaviour::AllPrefixes) => (
                Key::text(Name::new(bare)),
                Some(with_mode(&self.normalize(term), mode)),
            ),
            _ => (Key::text(Name::new(bare)), Some(with_mode(term, mode))),
        };
        let term = prefixed.as_ref().unwrap_or(term);
        if let Some(existing) = below.entries.get_mut(key) {
            self.merge(existing, term);
        } else {
            below.entries.insert(key, self.normalize(term));
        }
        if !is_normal {
            let merged = below.entries.get(key);
            below.normal &= merged.is_some_and(|term| is_normal_entry(key, term, self.settings));
        }
    }

    /// Why reclass crashes when it turns `key` into text.
    fn fault_of(&self, key: Key) -> Option<Diagnostic> {
        if key.name.is_empty() {
            let error = Diagnostic::new(
                Code::EmptyKey,
                "a key is empty, and reclass crashes on that",
            );
            return Some(
                error.hint("give the key a name; only mappings inside lists may have an empty one"),
            );
        }
        let crashes = !self.settings.has(Behaviour::UnicodeText) && !key.name.is_ascii();
        crashes.then(not_ascii::in_key)
    }

    fn stack(&mut self, below: &mut Term, above: &Term) {
        let latest = |term: &Term| {
            self.growth
                .as_ref()
                .and_then(|growth| growth.latest(term))
                .unwrap_or_else(|| term.clone())
        };
        let lower = latest(below);
        let layers = joined_layers([&lower, &latest(above)]);
        self.stacked += layers.len();
        if !self.settings.has(Behaviour::MergedQueries) {
            let error = merged_query(&layers).filter(|error| !self.errors.contains(error));
            self.errors.extend(error);
        }
        *below = Term::layers(layers);
        if let (Some(growth), Term::Layers(old), Term::Layers(new)) =
            (&mut self.growth, lower, &*below)
            && old.layers.len() > 1
        {
            growth
                .successors
                .insert(Arc::as_ptr(&old).addr(), (old, new.clone()));
        }
    }
}

/// The values that are stacked in `term`. Any other term is its own only layer.
pub(crate) fn layers_of(term: &Term) -> Vec<Layer> {
    match term {
        Term::Layers(layers) => layers.layers.clone(),
        _ => vec![Layer::plain(term.clone())],
    }
}

/// The layers of both terms, in a list without spare room, as a class list holds thousands of these.
fn joined_layers(terms: [&Term; 2]) -> Vec<Layer> {
    let count = |term: &Term| match term {
        Term::Layers(stack) => stack.layers.len(),
        _ => 1,
    };
    let mut layers = Vec::with_capacity(terms.map(count).iter().sum());
    for term in terms {
        match term {
            Term::Layers(stack) => layers.extend_from_slice(&stack.layers),
            _ => layers.push(Layer::plain(term.clone())),
        }
    }
    layers
}

fn with_mode(term: &Term, mode: Mode) -> Term {
    let mut layers = layers_of(term);
    layers[0].mode = mode;
    Term::layers(layers)
}

/// The key of `map` that Python holds equal to `key`, as it does `1` and `true`. Otherwise `key`.
fn equal_key(key: Key, map: &Map) -> Key {
    let number = |key: &Key| match key.name.as_str() {
        _ if key.is_text => None,
        "True" => Some(1.0),
        "False" => Some(0.0),
        name => name
            .parse::<f64>()
            .ok()
            .filter(|number| number.abs() < 1e15),
    };
    if map.entries.get(key).is_some() || number(&key).is_none() {
        return key;
    }
    let mut keys = map.entries.keys().iter().copied();
    keys.find(|other| number(other) == number(&key))
        .unwrap_or(key)
}

/// The error for a query among stacked values.
fn merged_query(layers: &[Layer]) -> Option<Diagnostic> {
    let is_query = |layer: &&Layer| {
        layer
            .term
            .lone_template()
            .and_then(Template::lone_query)
            .is_some()
    };
    let query = layers.iter().find(is_query)?;
    let other = layers.iter().find(|other| !std::ptr::eq(*other, query))?;
    let message = "this version of reclass crashes on a query at a key that is set twice";
    let error = Diagnostic::new(Code::QueryFailed, message).at(query.term.span());
    Some(
        error
            .also(other.term.span(), "also set here")
            .hint("give the query a key of its own"),
    )
}
