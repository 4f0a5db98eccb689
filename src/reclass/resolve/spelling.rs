//! Cells as Python prints them, which is what a reference inside a string gives.

use super::Resolver;
use super::cells::Cell;
use super::references::Spelled;
use crate::reclass::Settings;
use crate::reclass::term::Term;
use crate::source::Name;
use crate::yaml::{Value, python};

/// How Python prints values that are stacked and not merged yet, less the memory address.
const UNMERGED: &str = "<reclass.values.valuelist.ValueList object>";

/// Python's `str` of a term that reclass has not resolved.
pub fn python_text(term: &Term, settings: &Settings) -> String {
    match term {
        Term::Template(template) => template.python_str(settings),
        Term::Layers(layers) if layers.layers.len() == 1 => {
            python_text(&layers.layers[0].term, settings)
        }
        Term::Layers(_) => UNMERGED.into(),
        _ => python::str(&term.written().data).into(),
    }
}

impl<'a> Resolver<'a> {
    pub(super) fn spell(&self, cell: Cell<'a>, out: &mut Spelled<'a>) {
        let text = match self.peek(cell) {
            Cell::Value(value) => {
                out.note(value);
                python::str(&value.data)
            }
            Cell::Slot(id) => {
                python_text(out.unresolved.insert(self.slots[id.0].term), self.settings).into()
            }
            Cell::Unresolved(term) => {
                python_text(out.unresolved.insert(term), self.settings).into()
            }
            collection => self.repr(collection, out).into(),
        };
        out.text += &text;
    }

    fn repr(&self, cell: Cell<'a>, out: &mut Spelled<'a>) -> String {
        let mut unresolved = |term: &'a Term| {
            out.unresolved = Some(term);
            term.lone_template()
                .map_or_else(|| UNMERGED.into(), |template| template.python_repr())
        };
        match self.peek(cell) {
            Cell::Slot(id) => unresolved(self.slots[id.0].term),
            Cell::Unresolved(term) => unresolved(term),
            Cell::Deleted => String::new(),
            Cell::List(list) => python::list(list.cells.iter().map(|cell| self.repr(*cell, out))),
            Cell::Map(map) => python::dict(
                map.shape
                    .entries
                    .keys()
                    .iter()
                    .zip(map.cells)
                    .map(|(key, cell)| (*key, self.repr(*cell, out))),
            ),
            Cell::Value(value) => {
                out.note(value);
                python::repr(&value.data)
            }
        }
    }

    /// `${a:b}`, for a message.
    pub(super) fn spell_path(&self, path: &[Name]) -> String {
        let Settings {
            reference,
            delimiter,
            ..
        } = self.settings;
        format!(
            "{}{}{}",
            reference.open,
            path.iter()
                .map(|name| name.replace(UNMERGED, "(several values)"))
                .collect::<Vec<_>>()
                .join(delimiter),
            reference.close
        )
    }
}

impl Spelled<'_> {
    fn note(&mut self, value: &Value) {
        self.has_hole |= value.any(&Value::is_hole);
    }
}
