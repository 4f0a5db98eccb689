//! Notices when a reference takes a mapping whose stacked values another order would not have resolved yet.
//!
//! Such values merge otherwise than their result does: a prefix still counts, and the source can grow.

use super::cells::Cell;
use super::{Piece, Resolver};
use crate::pillar::Mode;
use crate::reclass::term::{Layers, Term};

/// Whether some stacked values, with what they have come to, could merge otherwise.
type Test = fn(&Layers, Cell) -> bool;

const ANY: Test = |_, _| true;
const HAS_PREFIX: Test = |stack, _| stack.layers[0].mode != Mode::Merge;
/// Stacked on themselves, values that end in a scalar give that scalar again.
const CHANGES_WHEN_DOUBLED: Test = |stack, result| {
    HAS_PREFIX(stack, result)
        || !matches!(result, Cell::Value(value) if !value.shape().is_collection())
};

impl<'a> Resolver<'a> {
    /// `mappings` are merged at one key.
    pub(super) fn note_merge(&self, mappings: &[Piece<'a>]) {
        for (index, piece) in mappings.iter().enumerate() {
            let Piece::Cell(cell @ Cell::Map(map)) = *piece else {
                continue;
            };
            let meets_stack = |other: &Piece<'a>| match other {
                Piece::Cell(Cell::Map(same)) if std::ptr::eq(*same, map) => {
                    self.holds_stack(cell, None, CHANGES_WHEN_DOUBLED)
                }
                _ => self.holds_stack(cell, Some(&self.term_of_piece(*other)), ANY),
            };
            let mut others = mappings[..index].iter().chain(&mappings[index + 1..]);
            if self.holds_stack(cell, None, ANY) && others.any(meets_stack) {
                self.order_matters.set(true);
            }
        }
    }

    /// A copy that is made too early keeps a prefix, which then counts in any merge of the copy.
    pub(super) fn note_copy(&self, cell: Cell<'a>) {
        if self.settings.has_own_order() && self.holds_stack(cell, None, HAS_PREFIX) {
            self.order_matters.set(true);
        }
    }

    /// Whether a mapping has stacked values that pass `test`, at a key that `other` has or may get.
    fn holds_stack(&self, cell: Cell<'a>, other: Option<&Term>, test: Test) -> bool {
        let Cell::Map(map) = self.peek(cell) else {
            return false;
        };
        let mut entries = map.shape.entries.keys().iter().zip(map.cells);
        entries.any(|(key, inner)| {
            let beside = other.and_then(|other| other.get(*key));
            if beside.is_none() && matches!(other, Some(Term::Map(_))) {
                return false;
            }
            if let Cell::Slot(id) = inner
                && let Term::Layers(stack) = self.slots[id.0].term
                && test(stack, self.peek(*inner))
            {
                return true;
            }
            self.holds_stack(*inner, beside, test)
        })
    }
}
