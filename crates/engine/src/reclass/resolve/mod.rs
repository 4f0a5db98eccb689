//! Fills in one node's references.
//!
//! reclass's results depend on the order in which it visits keys, so this follows the same order: every
//! unresolved key is a slot, slots are taken in file order or as `order` says, and a slot first resolves
//! those it names.
//! Subtrees without references are never visited, and are shared with the result.

mod cells;
mod early_reads;
mod excerpt;
mod exports;
mod joined_lists;
mod layers;
mod notes;
mod order;
mod pillar;
mod queries;
mod recording;
mod references;
mod report;
mod spelling;
mod undefined;

use std::cell::RefCell;
use std::sync::Arc;

use rustc_hash::FxHashSet;

pub(crate) use cells::python_index;
pub(crate) use queries::no_inventory;
pub(crate) use spelling::python_text;

use self::cells::{Cell, Trail};
use self::joined_lists::JoinedLists;
use self::report::QueryImpact;
use super::Settings;
use super::answers::Answer;
use super::inventory::Inventory;
use super::merge::Growth;
use super::origins::Record;
use super::setters::Setter;
use super::template::{Part, Reference};
use super::term::Term;
use crate::pillar::Conventions;
use crate::source::{Diagnostic, Name, limits};
use crate::yaml::python2::Dict;
use crate::yaml::{Data, Value};

/// Owns what one render makes, so that cells can be plain references.
pub(crate) struct Arenas {
    cells: bumpalo::Bump,
    values: typed_arena::Arena<Value>,
    terms: typed_arena::Arena<Term>,
}

impl Default for Arenas {
    /// Room for a node that takes a shortcut, as most do.
    fn default() -> Self {
        Self {
            cells: bumpalo::Bump::with_capacity(1 << 13),
            values: typed_arena::Arena::with_capacity(32),
            terms: typed_arena::Arena::new(),
        }
    }
}

/// Why a node is resolved.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Node,
    /// For another node's query. reclass then takes a parameter that does not resolve for null.
    Inventory,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct SlotId(usize);

/// A key whose value depends on a reference, a query or a merge that is still to be done.
#[derive(Clone, Copy)]
struct Slot<'a> {
    term: &'a Term,
    trail: &'a Trail<'a>,
    state: State<'a>,
}

/// How far a slot is. To meet an active slot again is a reference loop.
#[derive(Clone, Copy)]
enum State<'a> {
    Waiting,
    Active,
    Done(Cell<'a>),
}

/// A slot's result before it takes its place in the tree.
#[derive(Clone, Copy)]
enum Piece<'a> {
    Cell(Cell<'a>),
    Term(&'a Term),
}

/// Finds a class that sets a key, among those that the node does not include.
type FindSetter<'a> = &'a dyn Fn(&[Name]) -> Option<Setter>;

/// Resolves the parameters and exports of one node.
pub(crate) struct Resolver<'a> {
    arenas: &'a Arenas,
    settings: &'a Settings,
    purpose: Purpose,
    root: Cell<'a>,
    slots: Vec<Slot<'a>>,
    active: Vec<SlotId>,
    /// The waiting slots, where hash order is followed.
    agenda: Dict<usize, ()>,
    /// Set once something was read that another order of the slots, or of a mapping, could change.
    order_matters: std::cell::Cell<bool>,
    /// The mappings that a merge made, or that were copied with stacked values inside. By address.
    made_from_stacks: FxHashSet<usize>,
    growth: Growth,
    joined: JoinedLists,
    inventory: Option<Arc<Inventory>>,
    /// Values added by references, against [`limits::VALUES`].
    size: usize,
    /// The answers that its queries got.
    answers: RefCell<Vec<Answer>>,
    /// Set if hints are wanted.
    hints: Option<(FindSetter<'a>, &'a Conventions)>,
    record: Option<Record>,
    diagnostics: Vec<(Diagnostic, QueryImpact)>,
}

impl<'a> Resolver<'a> {
    pub(crate) fn new(
        arenas: &'a Arenas,
        settings: &'a Settings,
        parameters: &'a Term,
        purpose: Purpose,
    ) -> Self {
        let mut resolver = Self {
            arenas,
            settings,
            purpose,
            root: Cell::NULL,
            slots: Vec::with_capacity(128),
            active: Vec::new(),
            agenda: Dict::default(),
            order_matters: false.into(),
            made_from_stacks: FxHashSet::default(),
            growth: Growth::default(),
            joined: JoinedLists::default(),
            inventory: None,
            size: 0,
            record: None,
            answers: RefCell::default(),
            hints: None,
            diagnostics: Vec::new(),
        };
        resolver.root = resolver.expand(resolver.looked_through(parameters), Trail::root(false));
        resolver
    }

    pub(crate) fn waiting_terms(&self) -> impl Iterator<Item = &'a Term> {
        self.slots.iter().map(|slot| slot.term)
    }

    pub(crate) fn offer(&mut self, inventory: Arc<Inventory>) {
        self.inventory = Some(inventory);
    }

    pub(crate) fn give_hints(&mut self, find_setter: FindSetter<'a>, conventions: &'a Conventions) {
        self.hints = Some((find_setter, conventions));
    }

    /// Whether no merge has changed its source, and much longer texts would still stay within the limits.
    pub(crate) fn is_plain(&self) -> bool {
        self.growth.is_empty() && self.size < limits::VALUES / 32
    }

    pub(crate) fn into_diagnostics(self) -> impl Iterator<Item = Diagnostic> + use<> {
        self.diagnostics
            .into_iter()
            .map(|(diagnostic, _)| diagnostic)
    }

    /// Resolving a slot can add slots, which take their turn after all others.
    fn resolve_from(&mut self, mut next: usize) {
        while next < self.slots.len() {
            self.resolve(SlotId(next));
            next += 1;
        }
    }

    fn push_slot(&mut self, term: &'a Term, trail: &'a Trail<'a>, state: State<'a>) -> SlotId {
        self.slots.push(Slot { term, trail, state });
        SlotId(self.slots.len() - 1)
    }

    /// Makes a slot the active one. `None` if it is not waiting.
    fn activate(&mut self, id: SlotId) -> Option<Slot<'a>> {
        let slot = self.slots[id.0];
        matches!(slot.state, State::Waiting).then(|| {
            self.slots[id.0].state = State::Active;
            self.active.push(id);
            slot
        })
    }

    fn resolve(&mut self, id: SlotId) {
        let Some(Slot { term, trail, .. }) = self.activate(id) else {
            return;
        };
        let piece = self.evaluate(term, trail);
        let cell = match piece
            .filter(|piece| !self.shares_sources() || self.may_share(*piece, id, term, trail))
        {
            Some(piece) => {
                if matches!(term, Term::Template(_)) {
                    self.record_template(term, piece, trail);
                }
                self.place(piece, term, trail)
            }
            None => self.hole(term),
        };
        self.active.pop();
        self.slots[id.0].state = State::Done(cell);
        if self.settings.follows_hash_order {
            self.schedule(id, false);
        }
    }

    /// `None` once a limit is passed.
    fn stay_within_limits(&mut self, term: &'a Term, trail: &'a Trail<'a>) -> Option<()> {
        if self.size > limits::VALUES {
            return None;
        }
        if self.active.len() > limits::REFERENCE_DEPTH {
            let message = format!(
                "references lead through more than {} keys",
                limits::REFERENCE_DEPTH
            );
            self.report_limit(term, trail, message);
            return None;
        }
        Some(())
    }

    /// `None` after an error.
    fn evaluate(&mut self, term: &'a Term, trail: &'a Trail<'a>) -> Option<Piece<'a>> {
        self.stay_within_limits(term, trail)?;
        // Most slots are one whole reference, and settling it has found the answer already.
        if let Term::Template(template) = term
            && let [
                Part::Reference(Reference {
                    fixed: Some(path), ..
                }),
            ] = &template.parts[..]
        {
            if let Some(cell) = self.settle(path)? {
                return Some(Piece::Cell(cell));
            }
        } else {
            self.prepare(self.latest(term), trail)?;
        }
        match self.latest(term) {
            Term::Layers(layers) => {
                if !matches!(term, Term::Layers(original) if Arc::ptr_eq(original, layers)) {
                    self.report_merge_leak(term, layers, trail);
                }
                self.fold(layers, trail)
            }
            Term::Template(template) => match self.render(template, trail) {
                Ok(cell) => Some(Piece::Cell(cell)),
                Err(failure) => {
                    self.report_failure(failure, trail);
                    None
                }
            },
            settled => Some(Piece::Term(settled)),
        }
    }

    fn latest(&self, term: &'a Term) -> &'a Term {
        self.growth
            .latest(term)
            .map_or(term, |grown| self.arenas.terms.alloc(grown))
    }

    /// Copies a result to its key. What is unresolved inside it gets slots of its own there.
    fn place(&mut self, piece: Piece<'a>, term: &'a Term, trail: &'a Trail<'a>) -> Cell<'a> {
        let inside = Trail {
            copied: true,
            ..*trail
        };
        let was_within_limit = self.size <= limits::VALUES;
        let cell = match piece {
            Piece::Cell(cell @ (Cell::Map(_) | Cell::List(_))) if self.shares_sources() => cell,
            Piece::Cell(Cell::Value(value))
                if !self.settings.follows_hash_order || !value.shape().is_collection() =>
            {
                self.share(value, &inside)
            }
            Piece::Cell(cell @ (Cell::Value(_) | Cell::Map(_) | Cell::List(_))) => {
                let copy = self.arenas.terms.alloc(self.term_of(cell));
                self.expand(self.looked_through(copy), inside)
            }
            Piece::Cell(Cell::Slot(source)) => Cell::Unresolved(self.slots[source.0].term),
            Piece::Cell(cell @ (Cell::Unresolved(_) | Cell::Deleted)) => cell,
            Piece::Term(result) => {
                let rejoined = self.rejoined(result, trail);
                let result = rejoined.map_or(result, |term| self.arenas.terms.alloc(term));
                self.expand(self.looked_through(result), inside)
            }
        };
        self.note_result(term, piece, cell);
        if let Cell::Unresolved(source) = cell {
            self.report_reference_leak(term.span(), source, trail);
        }
        if was_within_limit && self.size > limits::VALUES {
            self.report_too_large(term, trail);
            return self.hole(term);
        }
        cell
    }

    fn hole(&self, term: &Term) -> Cell<'a> {
        if self.purpose == Purpose::Inventory {
            return Cell::NULL;
        }
        let written = term
            .own_templates()
            .last()
            .map_or(Value::NULL.at(term.span()), |template| {
                template.written.clone()
            });
        let text = written.as_text().unwrap_or_default();
        self.keep(Value::new(Data::Hole(text.into()), written.span))
    }

    fn keep(&self, value: Value) -> Cell<'a> {
        Cell::Value(self.arenas.values.alloc(value))
    }
}
