//! The rows of the pillar pane, with their marks.

use crate::model::{Cancelled, Progress};
use crate::report::{Row, Tone};
use crate::tui::context::NodeView;
use crate::tui::widgets::{Items, Outline};
use crate::yaml::{Data, KeyPath, Step, Value};

/// One key or list item.
pub struct Entry {
    pub step: Step,
    pub value: Value,
    has_changed: bool,
    mark: Mark,
}

enum Mark {
    /// A mapping or list with members.
    Collection { holds_error: bool },
    /// A reference that this step of the merge cannot resolve yet.
    NotYet,
    Leaf {
        is_reference: bool,
        /// How many values meet at the key.
        written: usize,
    },
}

impl Mark {
    fn of(view: &NodeView, path: &[Step], value: &Value, may_hold_errors: bool) -> Self {
        if !value.members().is_empty() {
            return Self::Collection {
                holds_error: may_hold_errors && value.any(&Value::is_hole),
            };
        }
        if view.steps.is_some() && value.is_hole() {
            return Self::NotYet;
        }
        let written = view.node.contributions(path);
        Self::Leaf {
            is_reference: written
                .iter()
                .any(|item| item.fate.survives() && !item.links.is_empty()),
            written: written.len(),
        }
    }
}

pub fn build(view: &NodeView, progress: &Progress) -> Result<Items<Entry>, Cancelled> {
    let may_hold_errors = view.steps.is_none() && view.node.fails();
    let mut items = Items::new();
    view.node.parameters.walk(&mut |path, value| {
        let (Some(&step), Ok(())) = (path.last(), progress.check()) else {
            return;
        };
        let entry = Entry {
            step,
            value: value.clone(),
            has_changed: !view.changed.is_empty() && view.changed.contains(&KeyPath::from(path)),
            mark: Mark::of(view, path, value, may_hold_errors),
        };
        // What a step brings is unfolded, to be seen without a key.
        let is_near = |new: &KeyPath| path.starts_with(new) || new.starts_with(path);
        items.push(
            path.len() - 1,
            step,
            view.brought.iter().any(is_near),
            entry,
        );
    });
    progress.check().map(|()| items)
}

pub fn row(outline: &Outline<Entry>, index: usize) -> Row {
    let item = outline.item(index);
    let Entry { step, value, .. } = &item.data;
    let key_tone = match step {
        Step::Index(_) => Tone::Dim,
        Step::Key(_) => Tone::Key,
    };
    let row = Row::new(Tone::Warning, if item.data.has_changed { "*" } else { " " })
        .then(
            Tone::Dim,
            "  ".repeat(item.depth) + outline.fold_mark(index),
        )
        .then(key_tone, step.to_string());
    match (&item.data.mark, &value.data) {
        (Mark::Collection { .. }, _) if item.open => row,
        (Mark::Collection { holds_error }, data) => {
            let size = match data {
                Data::Map(_) => format!("  {{{}}}", value.members().len()),
                _ => format!("  [{}]", value.members().len()),
            };
            row.then(Tone::Dim, size)
                .then(Tone::Error, if *holds_error { " ✗" } else { "" })
        }
        (Mark::NotYet, Data::Hole(written)) => row
            .then(Tone::Dim, ": ")
            .then(Tone::Reference, written)
            .aside("not yet"),
        (mark, _) => {
            let aside = match *mark {
                Mark::Leaf {
                    is_reference: true,
                    written: 0 | 1,
                } => "$".into(),
                Mark::Leaf {
                    is_reference: true,
                    written,
                } => format!("$ ×{written}"),
                Mark::Leaf {
                    written: written @ 2..,
                    ..
                } => format!("×{written}"),
                _ => String::new(),
            };
            row.then(Tone::Dim, ": ").then_value(value).aside(aside)
        }
    }
}
