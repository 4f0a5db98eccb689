//! The list of references to resolve, as an engine keeps it that merges before it resolves.
//!
//! Such an engine notes each reference under its path, and drops the note only when a scalar or a reference
//! replaces that very value. Any other note stays, and is later written to a place that has changed.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Settings;
use super::hash_order::hash_path;
use super::merge::layers_of;
use super::term::{Layer, Memo, Term};
use crate::source::{Code, Diagnostic, limits};
use crate::yaml::python2::Dict;
use crate::yaml::{Data, Key, KeyPath, Step};

/// The references that the merges into one node's result have noted, by path.
#[derive(Clone, Default)]
pub struct Pending(Dict<Vec<Step>, Term>);

/// One noted reference, and the place to which its value goes.
pub struct Note {
    pub path: Vec<Step>,
    pub template: Term,
}

impl Pending {
    /// To be called before `above` is merged over `below`, both at `path`.
    pub fn note(
        &mut self,
        below: Option<&Term>,
        above: &Term,
        path: &mut Vec<Step>,
        settings: &Settings,
    ) {
        let below = below.map(|term| term.outcome(settings));
        match above.outcome(settings) {
            Term::Map(map) => {
                for (key, item) in map.in_loop_order(settings) {
                    path.push(Step::Key(escaped(key, settings)));
                    self.note(below.and_then(|term| term.get(key)), item, path, settings);
                    path.pop();
                }
            }
            Term::List(list) => {
                let offset = match below {
                    Some(Term::Scalar(value)) if value.is_null() => 0,
                    _ => below.map_or(0, |term| term.as_items().len()),
                };
                for (index, item) in list.items.iter().enumerate() {
                    path.push(Step::Index(offset + index));
                    self.note(None, item, path, settings);
                    path.pop();
                }
            }
            value => {
                if matches!(below, Some(Term::Template(_))) {
                    self.0.remove(hash_path(path, settings), path);
                }
                if matches!(value, Term::Template(_)) {
                    self.0
                        .insert(hash_path(path, settings), path.clone(), value.clone());
                }
            }
        }
    }

    /// Puts each noted reference where reclass will write its value, and returns them in its order.
    pub fn apply(
        &self,
        parameters: &mut Term,
        settings: &Settings,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Vec<Note> {
        let (mut order, mut done) = (Vec::new(), FxHashSet::default());
        for (noted, template) in self.0.iter() {
            let report = |code, message: &str| {
                Diagnostic::new(code, message)
                    .at(template.span())
                    .key(KeyPath(noted.clone()).to_string())
            };
            let note = |path| Note {
                path,
                template: template.clone(),
            };
            let Some((path, there)) = destination(parameters, noted, &done, settings) else {
                let message =
                    "reclass still resolves this reference, and crashes as its place is gone";
                let hint = "keep the type of the enclosing key the same in all classes, and no colon in its name";
                diagnostics.push(report(Code::TypeClash, message).hint(hint));
                order.push(note(noted.clone()));
                continue;
            };
            if there.as_ref().and_then(Term::identity) != template.identity() {
                let message =
                    "reclass writes the value of this reference to a place that no longer holds it";
                let warning = report(Code::MergeLeak, message)
                    .also(there.and_then(|term| term.span()), "this value is lost")
                    .hint(
                        "write the value out, or set the key in only one class and without a colon",
                    );
                diagnostics.push(warning);
                put(parameters, &path, template, settings);
            }
            done.insert(path.clone());
            order.push(note(path));
        }
        order
    }
}

/// reclass escapes the delimiter in the note, and never takes that back.
pub fn escaped(key: Key, settings: &Settings) -> Key {
    let delimiter = &settings.delimiter;
    if key.is_text && key.name.contains(delimiter) {
        Key::from(&*key.name.replace(delimiter, &format!("\\{delimiter}")))
    } else {
        key
    }
}

/// Where a write to `path` lands, and what is there. It follows the references that are `done`.
fn destination(
    root: &Term,
    path: &[Step],
    done: &FxHashSet<Vec<Step>>,
    settings: &Settings,
) -> Option<(Vec<Step>, Option<Term>)> {
    let (mut ahead, mut behind, mut term) = (path.to_vec(), Vec::new(), root);
    ahead.reverse();
    let mut followed = 0;
    while let Some(step) = ahead.pop() {
        let step = match (term, step) {
            (Term::Template(template), _)
                if done.contains(&behind) && followed < limits::NESTING =>
            {
                let source = template.lone_reference()?.fixed.as_ref()?;
                ahead.push(step);
                ahead.extend(source.iter().rev().map(|name| Step::Key(Key::text(*name))));
                (behind, term, followed) = (Vec::new(), root, followed + 1);
                continue;
            }
            (Term::Map(_), Step::Index(index)) => Step::Key(Key::of(&Data::Int(index as i64))),
            _ => step,
        };
        behind.push(step);
        match term.child(step) {
            Some(child) => term = child.outcome(settings),
            None if ahead.is_empty() && matches!(term, Term::Map(_)) => {
                return Some((behind, None));
            }
            None => return None,
        }
    }
    Some((behind, Some(term.clone())))
}

/// `path` is a [`destination`].
fn put(term: &mut Term, path: &[Step], template: &Term, settings: &Settings) {
    let Some((step, rest)) = path.split_first() else {
        let mut layers = layers_of(term);
        layers.iter_mut().for_each(|layer| layer.is_lost = true);
        layers.push(Layer::plain(template.clone()));
        *term = Term::layers(layers);
        return;
    };
    *term = term.outcome(settings).clone();
    match (&mut *term, *step) {
        (Term::Map(map), Step::Key(key)) => {
            let map = Arc::make_mut(map);
            map.settled = Memo::default();
            match map.entries.get_mut(key) {
                Some(child) => put(child, rest, template, settings),
                None => _ = map.entries.insert(key, template.clone()),
            }
        }
        (Term::List(list), Step::Index(index)) => {
            let mut items = list.items.clone();
            put(&mut items[index], rest, template, settings);
            *term = Term::list(items, list.span);
        }
        _ => {}
    }
}
