//! The few parameters that a verdict on a node carries, so that a check of a fleet builds no pillar.

use std::sync::LazyLock;

use super::Resolver;
use crate::engine::reclass::merge::layers_of;
use crate::engine::reclass::term::Term;
use crate::engine::source::Name;
use crate::engine::yaml::{Key, Mapping, Value};

/// They say who a node is, and which addresses it holds.
const PATHS: [&str; 7] = [
    "salt:syndic",
    "linux:system:name",
    "linux:system:domain",
    "_param:cluster_name",
    "_param:single_address",
    "_param:cluster_vip_address",
    "_param:keepalived_vip_address",
];

/// The paths of a verdict, interned once for all nodes.
struct Paths {
    always: [Vec<Name>; PATHS.len()],
    master: Vec<Name>,
    rules: Vec<Name>,
    param: Name,
}

static INTERNED: LazyLock<Paths> = LazyLock::new(|| {
    let split = |path: &str| path.split(':').map(Name::new).collect();
    Paths {
        always: PATHS.map(split),
        master: split("salt:master"),
        rules: split("reclass:storage:class_mapping"),
        param: Name::new("_param"),
    }
});

impl Resolver<'_> {
    /// [`PATHS`], a master's rules, and each `_param` that `own`, the node's own parameters, sets.
    pub fn verdict_parameters(&self, own: &Term) -> Value {
        let Paths {
            always,
            master,
            rules,
            param,
        } = &*INTERNED;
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
            found = with_path(&found, master, Value::NULL);
        }
        for path in always.iter().chain(is_master.then_some(rules)) {
            if let Some(value) = value_at(path) {
                found = with_path(&found, path, value);
            }
        }
        found
    }
}

fn with_path(mapping: &Value, path: &[Name], value: Value) -> Value {
    let Some((first, rest)) = path.split_first() else {
        return value;
    };
    let key = Key::text(*first);
    let inner = mapping.as_map().and_then(|mapping| mapping.get(key));
    mapping.with(key, with_path(inner.unwrap_or(&Value::NULL), rest, value))
}
