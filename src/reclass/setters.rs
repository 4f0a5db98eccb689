//! Finds the classes that set a key, for the hint on a reference that a node leaves undefined.

use std::cmp::Reverse;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::Library;
use super::merge::layers_of;
use super::term::Term;
use crate::source::{Name, Span};

/// A class that would define a key, if the node included it.
pub struct Setter {
    pub class: Name,
    pub span: Option<Span>,
    /// How many more classes would.
    pub others: usize,
    /// It belongs to a cluster that the node is not in, so it is an example and not one to include.
    pub is_foreign: bool,
}

/// Every key of every class of a model. It reads all classes, so it is built only when a hint needs it.
#[derive(Default)]
pub struct Setters {
    /// By the hash of the key's path.
    classes: FxHashMap<u64, Vec<(Name, Option<Span>)>>,
}

impl Setters {
    pub fn of(library: &dyn Library) -> Self {
        let mut setters = Self::default();
        for &class in library.all_classes() {
            if let Some(entity) = library.class(class) {
                setters.add(class, &entity.parameters, &mut Vec::new());
            }
        }
        setters
    }

    fn add(&mut self, class: Name, term: &Term, path: &mut Vec<Name>) {
        for layer in layers_of(term) {
            let Term::Map(map) = &layer.term else {
                continue;
            };
            for (key, inner) in map.entries.iter() {
                path.push(key.name);
                let classes = self.classes.entry(FxBuildHasher.hash_one(&path[..]));
                classes.or_default().push((class, inner.span()));
                self.add(class, inner, path);
                path.pop();
            }
        }
    }

    /// Of the classes that set `path` and are not `included`, the one whose name is nearest to those that are.
    pub fn nearest(&self, path: &[Name], included: &FxHashSet<Name>) -> Option<Setter> {
        let mut candidates = self.classes.get(&FxBuildHasher.hash_one(path))?.clone();
        candidates.retain(|(class, _)| !included.contains(class));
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
        let &(class, span) = candidates
            .iter()
            .min_by_key(|(class, _)| distance(*class))?;
        Some(Setter {
            class,
            span,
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
