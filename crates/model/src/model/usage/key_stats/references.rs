//! Where a model's references lead, as far as its files show that without any node being rendered.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::{PathPattern, Written};
use crate::model::vocabulary::PARAMETERS;
use engine::reclass::Settings;
use engine::secrets::KeyId;
use engine::source::Name;
use engine::yaml::{Step, Value};

/// Who reads which key, and what the keys near the top of a file hold.
#[derive(Default)]
pub struct References {
    /// How many references name each key.
    readers: FxHashMap<KeyId, u32>,
    /// How many references lead below each top-level key.
    by_top_key: FxHashMap<Name, u32>,
    /// By the pattern of a key, the keys whose whole value refers to it.
    flows: FxHashMap<PathPattern, Vec<Flow>>,
    /// The same, with the keys that get the value by way of others.
    all_flows: FxHashMap<PathPattern, OnceLock<Vec<Flow>>>,
    /// The scalars in the two top levels, by key and cluster. Outside any cluster the name is `None`.
    settings: FxHashMap<(KeyId, Option<Name>), Setting>,
    /// How many lines set each of those keys.
    setters: FxHashMap<KeyId, u32>,
    total: u32,
}

struct Setting {
    first: Value,
    is_the_only_value: bool,
}

/// A key that gets the value of another, as `port` does in `port: ${_param:db_port}`.
#[derive(Clone, Copy, PartialEq)]
pub struct Flow {
    /// The last key of the path. For a list item, the key of its list.
    pub key: Name,
    /// The pattern of the key's whole path.
    pub pattern: PathPattern,
}

/// A reference in a text, without any reference in its own name.
pub struct Reference<'a> {
    /// Where it stands in the text, with its marks.
    pub place: std::ops::Range<usize>,
    /// What stands between the marks, such as `_param:a`.
    pub name: &'a str,
    delimiter: &'a str,
}

impl<'a> Reference<'a> {
    /// The references in `text`. It only looks for the marks, which is many times quicker than the engine's parser.
    pub fn all_in(text: &'a str, settings: &'a Settings) -> impl Iterator<Item = Self> {
        let (open, close) = (&*settings.reference.open, &*settings.reference.close);
        // Most texts have no reference, and a search costs more to set up than to run.
        let starts = settings
            .has_sentinel(text)
            .then(|| text.match_indices(open));
        starts.into_iter().flatten().filter_map(move |(start, _)| {
            let (name, _) = text[start + open.len()..].split_once(close)?;
            let is_plain = !name.contains(open) && !text[..start].ends_with('\\');
            is_plain.then(|| Self {
                place: start..start + open.len() + name.len() + close.len(),
                name,
                delimiter: &settings.delimiter,
            })
        })
    }

    /// The reference that is the whole of `text`.
    pub fn whole(text: &'a str, settings: &'a Settings) -> Option<Self> {
        (Self::all_in(text, settings).next()).filter(|it| it.place.len() == text.len())
    }

    /// The keys from the top down to the one that it names.
    pub fn keys(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.name.split(self.delimiter)
    }

    pub fn id(&self) -> KeyId {
        self.keys().fold(KeyId::default(), KeyId::then)
    }

    pub fn pattern(&self) -> PathPattern {
        self.keys()
            .fold(PathPattern::default(), PathPattern::then_key)
    }
}

impl References {
    pub(super) fn add(&mut self, written: &Written, cluster: Option<Name>, settings: &Settings) {
        let value = written.value;
        if written.path.len() <= 2 && written.own_key().is_some() && !value.shape().is_collection()
        {
            *self.setters.entry(written.id()).or_default() += 1;
            let known = self.settings.entry((written.id(), cluster));
            let known = known.or_insert_with(|| Setting {
                first: value.clone(),
                is_the_only_value: true,
            });
            known.is_the_only_value &= known.first == *value;
        }
        let (Some(text), Some(key)) = (value.as_text(), written.keys().next()) else {
            return;
        };
        for reference in Reference::all_in(text, settings) {
            self.total += 1;
            *self.readers.entry(reference.id()).or_default() += 1;
            let top = Name::new(reference.keys().next().unwrap_or_default());
            *self.by_top_key.entry(top).or_default() += 1;
            if reference.place.len() == text.len() {
                const MOST_FLOWS: usize = 32;
                let pattern = written.pattern();
                let (flows, flow) = (
                    self.flows.entry(reference.pattern()).or_default(),
                    Flow { key, pattern },
                );
                flows.extend((flows.len() < MOST_FLOWS && !flows.contains(&flow)).then_some(flow));
            }
        }
    }

    pub(super) fn finish(&mut self) {
        self.all_flows = self.flows.keys().map(|it| (*it, OnceLock::new())).collect();
    }

    /// Whether `path` is a parameter: a key right below `_param`, or below any top-level key into which a third of the
    /// model's references lead.
    pub fn is_parameter(&self, path: &[Step]) -> bool {
        let [Step::Key(top), Step::Key(_)] = path else {
            return false;
        };
        let share = |count: &u32| 3 * count >= self.total;
        &*top.name == PARAMETERS || self.by_top_key.get(&top.name).is_some_and(share)
    }

    /// How many references name the key `id`.
    pub fn readers_of(&self, id: KeyId) -> u32 {
        self.readers.get(&id).copied().unwrap_or(0)
    }

    /// How many lines set the key `id` to a scalar. Only keys in the two top levels are counted.
    pub fn setters_of(&self, id: KeyId) -> u32 {
        self.setters.get(&id).copied().unwrap_or(0)
    }

    /// The one value that the files of `cluster` give the key `id`, or else the one that the files outside all clusters
    /// give it. `None` if they give several.
    pub fn value_of(&self, id: KeyId, cluster: Option<Name>) -> Option<&Value> {
        let setting = self
            .settings
            .get(&(id, cluster))
            .or(self.settings.get(&(id, None)))?;
        setting.is_the_only_value.then_some(&setting.first)
    }

    /// The keys whose whole value is a reference to a key with this pattern, directly or by way of other keys. For a
    /// much-used key, the list is cut short.
    pub fn flows(&self, pattern: PathPattern) -> &[Flow] {
        let known = self.all_flows.get(&pattern);
        known.map_or(&[], |known| known.get_or_init(|| self.follow(pattern)))
    }

    fn follow(&self, pattern: PathPattern) -> Vec<Flow> {
        const MOST_FOLLOWED: usize = 64;
        let direct = |pattern| self.flows.get(&pattern).into_iter().flatten();
        let (mut found, mut next) = (Vec::from_iter(direct(pattern).copied()), 0);
        while next < found.len().min(MOST_FOLLOWED) {
            for flow in direct(found[next].pattern) {
                found.extend((!found.contains(flow)).then_some(*flow));
            }
            next += 1;
        }
        found
    }
}
