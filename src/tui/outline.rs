//! A folding tree as a flat preorder array, so that a frame costs the same for any size of tree.

use std::hash::{BuildHasher, Hash};

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::list::{Cursor, Motion, round_from};
use crate::pillar::{Include, IncludeTree};
use crate::yaml::{KeyPath, Step, Value};

pub struct Item<T> {
    pub data: T,
    pub depth: usize,
    pub open: bool,
    parent: Option<usize>,
    /// The index after its last descendant.
    end: usize,
    /// A hash of its path, which is the same after a reload and on another node.
    id: u64,
}

pub struct Items<T>(Vec<Item<T>>);

pub struct Outline<T> {
    pub items: Vec<Item<T>>,
    /// Indexes into `items`.
    pub visible: Vec<usize>,
    /// Into `visible`.
    pub cursor: Cursor,
    folds: FxHashMap<u64, bool>,
    /// The item that the user last chose, and its ancestors. It outlasts trees that lack the item.
    anchor: Vec<u64>,
}

pub type PillarOutline = Outline<(Step, Value)>;

impl<T> Items<T> {
    fn push(&mut self, depth: usize, name: impl Hash, open: bool, data: T) {
        let mut parent = self.0.len().checked_sub(1);
        while let Some(index) = parent.filter(|index| self.0[*index].depth >= depth) {
            parent = self.0[index].parent;
        }
        let id = FxBuildHasher.hash_one((parent.map(|index| self.0[index].id), name));
        let end = self.0.len() + 1;
        self.0.push(Item {
            data,
            depth,
            open,
            parent,
            end,
            id,
        });
        while let Some(index) = parent {
            self.0[index].end = end;
            parent = self.0[index].parent;
        }
    }
}

impl Items<Include> {
    pub fn of_tree(tree: &IncludeTree) -> Self {
        let mut items = Self(Vec::new());
        // The node's own name is left out of the ids, so that folds carry over to other nodes.
        tree.0.iter().for_each(|include| {
            items.push(
                include.depth,
                (include.depth > 0).then_some(include.name),
                true,
                *include,
            )
        });
        items
    }
}

impl Items<(Step, Value)> {
    pub fn of_value(root: &Value, starts_open: impl Fn(&[Step]) -> bool) -> Self {
        let mut items = Self(Vec::new());
        root.walk(&mut |path, value| {
            let step = path[path.len() - 1];
            items.push(
                path.len() - 1,
                step,
                starts_open(path),
                (step, value.clone()),
            );
        });
        items
    }
}

impl<T> Default for Outline<T> {
    fn default() -> Self {
        Self {
            items: Vec::new(),
            visible: Vec::new(),
            cursor: Cursor::default(),
            folds: FxHashMap::default(),
            anchor: Vec::new(),
        }
    }
}

impl<T> Outline<T> {
    /// Shows another tree with the same folds and cursor.
    pub fn replace(&mut self, Items(mut items): Items<T>) {
        items
            .iter_mut()
            .for_each(|item| item.open = self.folds.get(&item.id).copied().unwrap_or(item.open));
        self.items = items;
        self.relist();
        let found = self.anchor.iter().find_map(|id| {
            self.visible
                .iter()
                .position(|index| self.items[*index].id == *id)
        });
        self.cursor.go(
            Motion::To(found.unwrap_or(self.cursor.index)),
            self.visible.len(),
        );
    }

    pub fn selected(&self) -> Option<usize> {
        self.visible.get(self.cursor.index).copied()
    }

    pub fn current(&self) -> Option<&T> {
        self.selected().map(|index| &self.items[index].data)
    }

    pub fn has_children(&self, index: usize) -> bool {
        self.items[index].end > index + 1
    }

    /// The item and its ancestors, innermost first.
    fn lineage(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(index), |index| self.items[*index].parent)
    }

    pub fn go(&mut self, motion: Motion) {
        self.cursor.go(motion, self.visible.len());
        self.anchor = self
            .selected()
            .iter()
            .flat_map(|index| self.lineage(*index))
            .map(|index| self.items[index].id)
            .collect();
    }

    /// Unfolds what hides the item, and puts the cursor on it.
    pub fn select(&mut self, index: usize) {
        self.lineage(index)
            .skip(1)
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(|ancestor| self.set_open(ancestor, true));
        self.relist();
        self.go(Motion::To(
            self.visible.partition_point(|visible| *visible < index),
        ));
    }

    /// Selects the next match, folded or not. With `stay`, the current item counts too.
    pub fn find(
        &mut self,
        forwards: bool,
        stay: bool,
        matches: impl Fn(&Self, usize) -> bool,
    ) -> bool {
        let start = self.selected().unwrap_or(0);
        let found = self
            .selected()
            .filter(|_| stay)
            .into_iter()
            .chain(round_from(start, self.items.len(), forwards))
            .find(|index| matches(self, *index));
        found.inspect(|index| self.select(*index)).is_some()
    }

    pub fn fold(&mut self) {
        let Some(index) = self.selected() else { return };
        let is_open = self.items[index].open && self.has_children(index);
        self.set_open(index, false);
        self.select(
            self.items[index]
                .parent
                .filter(|_| !is_open)
                .unwrap_or(index),
        );
    }

    pub fn unfold(&mut self) {
        let Some(index) = self.selected().filter(|index| self.has_children(*index)) else {
            return;
        };
        let was_open = self.items[index].open;
        self.set_open(index, true);
        self.select(index + usize::from(was_open));
    }

    pub fn toggle(&mut self) {
        let Some(index) = self.selected() else { return };
        self.set_open(index, !self.items[index].open);
        self.select(index);
    }

    pub fn set_subtree(&mut self, open: bool) {
        let Some(index) = self.selected() else { return };
        (index..self.items[index].end).for_each(|inner| self.set_open(inner, open));
        self.select(index);
    }

    fn set_open(&mut self, index: usize, open: bool) {
        if self.has_children(index) {
            self.items[index].open = open;
            self.folds.insert(self.items[index].id, open);
        }
    }

    fn relist(&mut self) {
        let next = |index: &usize| {
            self.items
                .get(*index)
                .map(|item| if item.open { index + 1 } else { item.end })
        };
        self.visible = std::iter::successors(Some(0), next)
            .take_while(|index| *index < self.items.len())
            .collect();
    }
}

impl PillarOutline {
    pub fn path(&self, index: usize) -> KeyPath {
        let mut steps: Vec<Step> = self
            .lineage(index)
            .map(|index| self.items[index].data.0)
            .collect();
        steps.reverse();
        KeyPath(steps)
    }

    pub fn current_path(&self) -> Option<KeyPath> {
        self.selected().map(|index| self.path(index))
    }

    /// Selects `path`, or as much of it as there is. Steps are compared as text, as diagnostics give them so.
    pub fn select_path(&mut self, path: &[Step]) {
        let (mut found, mut range) = (None, 0..self.items.len());
        for step in path {
            let siblings = std::iter::successors(Some(range.start), |index| {
                self.items.get(*index).map(|item| item.end)
            });
            let mut siblings = siblings.take_while(|index| range.contains(index));
            let Some(index) =
                siblings.find(|index| self.items[*index].data.0.to_string() == step.to_string())
            else {
                break;
            };
            (found, range) = (Some(index), index + 1..self.items[index].end);
        }
        found.into_iter().for_each(|index| self.select(index));
    }
}
