//! The few parameters that say what a node is, so that a check of a fleet builds no pillar.

use std::sync::Arc;

use super::Resolver;
use crate::pillar::Conventions;
use crate::reclass::merge::layers_of;
use crate::reclass::term::Term;
use crate::source::Name;
use crate::yaml::{Data, Key, Mapping, Value};

impl Resolver<'_> {
    /// The keys that `conventions` names. `own` is the node's own parameters.
    pub(crate) fn excerpt(&self, own: &Term, conventions: &Conventions) -> Value {
        let Conventions {
            identifying: always,
            master,
            rules,
            variables: param,
            ..
        } = conventions;
        let value_at = |path: &[Name]| Some(self.value_of(self.lookup(path).ok()?));
        let mut params = Mapping::default();
        for layer in own.get(Key::text(*param)).map_or_else(Vec::new, layers_of) {
            if let Term::Map(map) = &layer.term {
                for key in map.entries.keys().iter() {
                    if let Some(value) = value_at(&[*param, key.name]) {
                        params.insert(*key, value);
                    }
                }
            }
        }
        let mut found = Value::from_iter([(Key::text(*param), params.into())]);
        let is_master = self.lookup(master).is_ok();
        if is_master {
            // Only its presence counts, and it is large.
            set_path(&mut found, master, Value::NULL);
        }
        for path in always.iter().chain(is_master.then_some(rules)) {
            if let Some(value) = value_at(path) {
                set_path(&mut found, path, value);
            }
        }
        found
    }
}

/// Puts `value` at `path` below `place`. Anything but a mapping on the way counts as an empty one.
fn set_path(place: &mut Value, path: &[Name], value: Value) {
    let Some((first, rest)) = path.split_first() else {
        return *place = value;
    };
    if place.as_map().is_none() {
        *place = Value::empty_map().at(place.span);
    }
    if let Data::Map(mapping) = &mut place.data {
        let (mapping, key) = (Arc::make_mut(mapping), Key::text(*first));
        let mut inner = mapping.get_mut(key).map(std::mem::take).unwrap_or_default();
        set_path(&mut inner, rest, value);
        mapping.insert(key, inner);
    }
}
