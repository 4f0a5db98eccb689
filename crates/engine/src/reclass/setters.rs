//! Finds the classes that set a key, for the hint on a reference that a node leaves undefined.

use std::cmp::Reverse;
use std::hash::BuildHasher;
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::Library;
use super::term::Term;
use crate::source::{Name, Span};

/// A class that would define a key, if the node included it.
pub(crate) struct Setter {
    pub(crate) class: Name,
    pub(crate) span: Option<Span>,
    /// How many more classes would.
    pub(crate) others: usize,
    /// It belongs to a cluster that the node is not in, so it is an example and not one to include.
    pub(crate) is_foreign: bool,
}

/// Finds the classes that set a key. It reads all classes, so nothing is done until a hint needs it.
#[derive(Default)]
pub(crate) struct Setters {
    /// Shared by a model and those that edits make of it, as a form makes one for every keystroke.
    index: Arc<OnceLock<KeyIndex>>,
    /// The classes that have changed since the first of those models. They are looked at one by one.
    edited: FxHashSet<Name>,
}

/// Every key of every class.
struct KeyIndex {
    /// The hash of a key's path with a class that sets it, sorted by the hash.
    classes: Vec<(u64, Name)>,
    /// The classes that were edited in the model from which it was built.
    left_out: FxHashSet<Name>,
}

impl KeyIndex {
    fn of(library: &dyn Library, left_out: FxHashSet<Name>) -> Self {
        let mut classes = Vec::new();
        for &class in library.all_classes() {
            if let Some(entity) = library.class(class).filter(|_| !left_out.contains(&class)) {
                for_each_key(&entity.parameters, &mut Vec::new(), &mut |path, _| {
                    classes.push((FxBuildHasher.hash_one(path), class));
                });
            }
        }
        classes.sort_unstable_by_key(|it| it.0);
        Self { classes, left_out }
    }
}

fn for_each_key(term: &Term, path: &mut Vec<Name>, visit: &mut dyn FnMut(&[Name], Option<Span>)) {
    match term {
        Term::Layers(stack) => {
            for layer in &stack.layers {
                for_each_key(&layer.term, path, visit);
            }
        }
        Term::Map(map) => {
            for (key, inner) in map.entries.iter() {
                path.push(key.name);
                visit(path, inner.span());
                for_each_key(inner, path, visit);
                path.pop();
            }
        }
        _ => {}
    }
}

/// Where `class` sets `path`, if it does.
fn place_of(library: &dyn Library, class: Name, path: &[Name]) -> Option<Option<Span>> {
    let mut place = None;
    for_each_key(
        &library.class(class)?.parameters,
        &mut Vec::new(),
        &mut |key, span| {
            place = place.or((key == path).then_some(span));
        },
    );
    place
}

impl Setters {
    /// For the same model after `changed` classes were edited, added or removed.
    pub(crate) fn after(&self, changed: &FxHashSet<Name>) -> Self {
        const MOST_EDITED: usize = 20;
        let edited = &self.edited | changed;
        if edited.len() > MOST_EDITED {
            return Self::default();
        }
        Self {
            index: self.index.clone(),
            edited,
        }
    }

    fn of_key(&self, library: &dyn Library, path: &[Name]) -> Vec<Name> {
        if self.index.get().is_none() {
            // Parsed on all cores, but outside the lock: a waiting thread may take on another render.
            let classes = library.all_classes().par_iter();
            classes.for_each(|name| _ = library.class(*name));
        }
        let index = self
            .index
            .get_or_init(|| KeyIndex::of(library, self.edited.clone()));
        let hash = FxBuildHasher.hash_one(path);
        let from = &index.classes[index.classes.partition_point(|it| it.0 < hash)..];
        let indexed = from.iter().take_while(|it| it.0 == hash).map(|it| it.1);
        let mut setters = Vec::from_iter(indexed.filter(|class| !self.edited.contains(class)));
        let edited = self.edited.union(&index.left_out);
        setters.extend(edited.filter(|class| place_of(library, **class, path).is_some()));
        setters
    }

    /// Of the classes that set `path` and are not `included`, the one whose name is nearest to those that are.
    pub(crate) fn nearest(
        &self,
        library: &dyn Library,
        path: &[Name],
        included: &FxHashSet<Name>,
    ) -> Option<Setter> {
        let mut candidates = self.of_key(library, path);
        candidates.retain(|class| !included.contains(class));
        let known: FxHashSet<&str> = included
            .iter()
            .flat_map(|class| prefixes(class.as_str()))
            .collect();
        let is_foreign = |class: Name| {
            let cluster = prefixes(&class)
                .nth(1)
                .filter(|_| class.starts_with("cluster."));
            known.contains("cluster") && cluster.is_some_and(|cluster| !known.contains(cluster))
        };
        let distance = |class: Name| {
            let shared = prefixes(&class)
                .filter(|prefix| known.contains(prefix))
                .count();
            (
                is_foreign(class),
                Reverse(shared),
                class.matches('.').count(),
                class,
            )
        };
        let class = *candidates.iter().min_by_key(|class| distance(**class))?;
        Some(Setter {
            class,
            span: place_of(library, class, path).flatten(),
            others: candidates.len() - 1,
            is_foreign: is_foreign(class),
        })
    }
}

/// `a`, `a.b` and `a.b.c`, for `a.b.c`.
fn prefixes(name: &str) -> impl Iterator<Item = &str> {
    name.match_indices('.')
        .map(|(at, _)| &name[..at])
        .chain([name])
}
