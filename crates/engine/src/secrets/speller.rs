//! The texts that references can come to, if each key may have any value that a file gives it.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::finder::Finder;
use super::references::{KeyId, Piece};
use crate::yaml::python;

/// Fills in references with every value that any file gives their keys, to list the texts that a string can become.
pub(super) struct Speller<'a> {
    finder: &'a Finder,
    /// The texts found so far, by key and by the most that were asked for. The id of the empty path stands for
    /// `Piece::AboutNode`: the names and environments of nodes.
    values: FxHashMap<(KeyId, usize), Rc<[String]>>,
    depth: usize,
}

impl<'a> Speller<'a> {
    pub(crate) fn new(finder: &'a Finder) -> Self {
        Self {
            finder,
            values: FxHashMap::default(),
            depth: 0,
        }
    }

    pub(crate) fn keys_read(self) -> Vec<KeyId> {
        self.values.into_keys().map(|(key, _)| key).collect()
    }

    pub(crate) fn spell(&mut self, pieces: &[Piece], most: usize) -> Vec<String> {
        // Each reference can double the length of a text, so longer texts are dropped.
        const LONGEST: usize = 1000;
        pieces.iter().fold(vec![String::new()], |starts, piece| {
            let ends = match piece {
                Piece::Default(_) => [String::new()].into(),
                Piece::Text(text) => [text.clone()].into(),
                _ => self.values_of(
                    piece.path().map(|it| KeyId::of(it)).unwrap_or_default(),
                    most,
                ),
            };
            let joined = starts
                .iter()
                .flat_map(|start| ends.iter().map(move |end| start.clone() + end));
            joined
                .take(most)
                .filter(|text| text.len() <= LONGEST)
                .collect()
        })
    }

    fn values_of(&mut self, key: KeyId, most: usize) -> Rc<[String]> {
        const DEEPEST: usize = 64;
        if self.depth > DEEPEST || self.values.contains_key(&(key, most)) {
            return self.values.get(&(key, most)).cloned().unwrap_or_default();
        }
        // A loop of references comes back to this empty entry, and so ends.
        self.values.insert((key, most), Rc::default());
        let (mut all, mut source) = (BTreeSet::new(), key);
        if key == KeyId::default() {
            for node in self.finder.files.values().filter(|file| file.is_node) {
                all.extend(
                    node.name
                        .split('.')
                        .chain([&*node.name, "base"])
                        .map(String::from),
                );
            }
            source = key.then("environment");
        }
        let setters = self.finder.entries_at(&self.finder.setters, source);
        let scalars = setters
            .iter()
            .map(|(file, entry)| (file.written.scalar(*entry), (file, *entry)));
        let scalars = scalars.filter(|(value, _)| !value.is_null());
        self.depth += 1;
        for (text, (file, entry)) in BTreeMap::from_iter(
            scalars.map(|(value, at)| (python::str(&value.data).into_owned(), at)),
        ) {
            if all.len() < most {
                all.extend(
                    file.pieces(entry)
                        .map_or(vec![text], |pieces| self.spell(&pieces, most)),
                );
            }
        }
        self.depth -= 1;
        let all = Rc::from_iter(all.into_iter().take(most));
        self.values.insert((key, most), all.clone());
        all
    }
}
