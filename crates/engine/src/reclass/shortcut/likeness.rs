//! A digest that is equal for node files which lead the resolver the same way.

use std::hash::{BuildHasher, Hash, Hasher};
use std::mem::discriminant;

use foldhash::quality::FixedState;

use crate::reclass::term::Term;
use crate::yaml::{Data, Value};

pub(crate) fn of(terms: [&Term; 3]) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    terms.iter().for_each(|term| add(term, &mut hasher));
    hasher.finish()
}

fn add(term: &Term, hasher: &mut impl Hasher) {
    discriminant(term).hash(hasher);
    match term {
        Term::Scalar(value) => add_scalar(value, hasher),
        Term::Template(template) => template.written.as_text().hash(hasher),
        Term::List(list) => {
            list.items.len().hash(hasher);
            list.items.iter().for_each(|item| add(item, hasher));
        }
        Term::Map(map) => {
            map.entries.len().hash(hasher);
            for (key, item) in map.entries.iter() {
                key.hash(hasher);
                add(item, hasher);
            }
        }
        Term::Layers(stack) => {
            stack.layers.len().hash(hasher);
            for layer in &stack.layers {
                (discriminant(&layer.mode), layer.is_lost, layer.is_composite).hash(hasher);
                add(&layer.term, hasher);
            }
        }
    }
}

/// A plain scalar counts by its type and its rough length, which bounds what references can make of it. Some
/// engines fail on a text that is not ASCII, or read the marks of references in a result, so such a text counts in full.
fn add_scalar(value: &Value, hasher: &mut impl Hasher) {
    let is_plain = |byte: u8| matches!(byte, b' '..=b'~' | b'\n') && !br"$\{}[]".contains(&byte);
    discriminant(&value.data).hash(hasher);
    match &value.data {
        Data::Text(text) if text.bytes().all(is_plain) => text.len().checked_ilog(32).hash(hasher),
        Data::Int(_) | Data::Bool(_) => {}
        _ => value.digest().hash(hasher),
    }
}
