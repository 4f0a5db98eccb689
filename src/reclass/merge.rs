//! Merges one file over another: mappings merge at once, and all else is stacked until references are known.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Settings;
use super::term::{Layer, Layers, Map, Memo, Term, is_normal_entry};
use crate::pillar::Mode;
use crate::source::{Code, Diagnostic, Name};
use crate::yaml::Key;

/// Stacks of layers that have grown in place.
///
/// When reclass merges over a referenced mapping, it appends to the stacks in that mapping that are not
/// resolved yet, so the source changes too. Our stacks are shared between nodes, so growth is noted here.
#[derive(Default)]
pub struct Growth {
    /// By address. The old stack is kept so that its address stays unique.
    successors: FxHashMap<usize, (Arc<Layers>, Arc<Layers>)>,
}

impl Growth {
    /// What `term` has become, if it has changed.
    pub fn latest(&self, term: &Term) -> Option<Term> {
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
pub struct Merger<'a> {
    pub settings: &'a Settings,
    pub errors: &'a mut Vec<Diagnostic>,
    pub growth: Option<&'a mut Growth>,
}

impl<'a> Merger<'a> {
    pub fn new(settings: &'a Settings, errors: &'a mut Vec<Diagnostic>) -> Self {
        Self {
            settings,
            errors,
            growth: None,
        }
    }

    /// `term` merged over nothing: keys become text and lose one prefix.
    pub fn normalize(&mut self, term: &Term) -> Term {
        match term {
            Term::Map(map) if !map.normal => {
                let mut fresh = Term::default();
                self.merge(&mut fresh, term);
                fresh
            }
            _ => term.clone(),
        }
    }

    pub fn merge(&mut self, below: &mut Term, above: &Term) {
        match (&mut *below, above) {
            (Term::Map(_), Term::Map(upper))
                if upper.entries.is_empty() && upper.span.is_none() => {}
            (Term::Map(lower), Term::Map(upper))
                if lower.entries.is_empty() && lower.span.is_none() && upper.normal =>
            {
                *lower = upper.clone();
            }
            (Term::Map(lower), Term::Map(upper)) => self.merge_maps(Arc::make_mut(lower), upper),
            _ => self.stack(below, above),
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
        for (key, term) in above.entries.iter() {
            if !above.normal && key.name.is_empty() {
                let error = Diagnostic::new(
                    Code::EmptyKey,
                    "a key is empty, and reclass crashes on that",
                );
                self.errors.push(
                    error.at(term.span()).hint(
                        "give the key a name; only mappings inside lists may have an empty one",
                    ),
                );
                continue;
            }
            let (mode, bare) = if above.normal {
                (Mode::Merge, "")
            } else {
                self.settings.split_prefix(&key.name)
            };
            let (key, prefixed) = match mode {
                Mode::Merge => (Key::text(key.name), None),
                _ => (Key::text(Name::new(bare)), Some(with_mode(term, mode))),
            };
            let term = prefixed.as_ref().unwrap_or(term);
            if let Some(existing) = below.entries.get_mut(key) {
                self.merge(existing, term);
            } else {
                below.entries.insert(key, self.normalize(term));
            }
            if !above.normal {
                below.normal &= below
                    .entries
                    .get(key)
                    .is_some_and(|term| is_normal_entry(key, term, self.settings));
            }
        }
    }

    fn stack(&mut self, below: &mut Term, above: &Term) {
        let latest = |term: &Term| {
            self.growth
                .as_ref()
                .and_then(|growth| growth.latest(term))
                .unwrap_or_else(|| term.clone())
        };
        let lower = latest(below);
        let mut layers = layers_of(&lower);
        match latest(above) {
            Term::Layers(upper) => layers.extend_from_slice(&upper.layers),
            term => layers.push(Layer {
                term,
                mode: Mode::Merge,
            }),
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
pub fn layers_of(term: &Term) -> Vec<Layer> {
    match term {
        Term::Layers(layers) => layers.layers.clone(),
        _ => vec![Layer {
            term: term.clone(),
            mode: Mode::Merge,
        }],
    }
}

fn with_mode(term: &Term, mode: Mode) -> Term {
    let mut layers = layers_of(term);
    layers[0].mode = mode;
    Term::layers(layers)
}
