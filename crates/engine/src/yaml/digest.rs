//! Hashes of values, by which two states of a fleet are compared without keeping their pillars.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::{Data, Key, Mapping, Value};

impl Value {
    /// A hash that is the same for equal values: spans and the order of keys do not count. It holds only within one run
    /// of the program.
    pub fn digest(&self) -> u64 {
        let hasher = FxBuildHasher;
        stir(match &self.data {
            Data::Null => 1,
            Data::Bool(flag) => hasher.hash_one((2, flag)),
            Data::Int(number) => hasher.hash_one((3, number)),
            Data::BigInt(digits) => hasher.hash_one((4, digits)),
            Data::Float(number) => hasher.hash_one((5, number.to_bits())),
            Data::Text(text) => hasher.hash_one((6, text)),
            Data::Object(object) => hasher.hash_one((7, &object.repr)),
            Data::Hole(text) => hasher.hash_one((8, text)),
            Data::List(items) => items
                .iter()
                .fold(9, |hash, item| stir(hash ^ item.digest())),
            Data::Map(mapping) => sum_of_entries(mapping),
        })
    }

    /// The digest that this value would have with `upper` laid over it: mappings merge, and anything else replaces. It
    /// costs only as much as `upper` is large, once this value's own digest is known.
    pub(crate) fn digest_under(&self, upper: &Self) -> u64 {
        let (Some(lower), Some(upper)) = (self.as_map(), upper.as_map()) else {
            return upper.digest();
        };
        let replace = |sum: u64, (key, new): (Key, &Self)| match lower.get(key) {
            Some(old) if old.is_identical(new) => sum,
            Some(old) => sum
                .wrapping_sub(of_entry(key, old.digest()))
                .wrapping_add(of_entry(key, old.digest_under(new))),
            None => sum.wrapping_add(of_entry(key, new.digest())),
        };
        stir(upper.iter().fold(sum_of_entries(lower), replace))
    }
}

fn sum_of_entries(mapping: &Mapping<Value>) -> u64 {
    mapping.digest_with(|| {
        let entries = mapping
            .iter()
            .map(|(key, item)| of_entry(key, item.digest()));
        entries.fold(10, u64::wrapping_add)
    })
}

fn of_entry(key: Key, digest: u64) -> u64 {
    stir(FxBuildHasher.hash_one((key, digest)))
}

/// Fx alone is too linear to be summed: swapped values would cancel.
fn stir(hash: u64) -> u64 {
    (hash ^ hash >> 31)
        .wrapping_mul(0x9e37_79b9_7f4a_7c15)
        .rotate_left(29)
}
