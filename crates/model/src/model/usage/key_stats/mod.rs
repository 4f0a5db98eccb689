//! Key statistics: what the files of a model usually write at each key. A single value is judged against them.

mod clusters;
mod dictionary;
mod references;

use std::hash::{BuildHasher, Hasher};
use std::net::IpAddr;

use ipnet::IpNet;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHasher};

pub use self::clusters::{Clusters, is_same_cluster};
pub use self::dictionary::{Dictionary, Line, short_text, words_in};
pub use self::references::{Flow, Reference, References};

use crate::model::formula_keys::KEYS;
use crate::model::{File, Snapshot};
use crate::settings::Kind;
use engine::bulk::Sort;
use engine::reclass::Settings;
use engine::secrets::KeyId;
use engine::source::{Name, Span};
use engine::yaml::{Data, Step, Value};

/// The kind of a value as it is written in a file, with references unresolved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueKind {
    Boolean,
    /// A number, or a text that parses as one.
    Number,
    /// An IP address, or a network such as `10.0.0.0/24`.
    Address,
    /// A text that has `://` and no spaces or line breaks.
    Url,
    Text,
    List,
    Mapping,
    /// The value is null or empty, or holds a reference or a placeholder, and so could stand for anything.
    Open,
}

/// A hash of a key's path without its digits and list indexes, so that `node01` and `node02` are counted together. The
/// default is the pattern of the root.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct PathPattern(u64);

/// How many values of each `ValueKind` are written at some key.
#[derive(Clone, Copy, Default)]
pub struct Tally([u32; 8]);

/// One key or list item of a file, with its value as it is written.
pub struct Written<'a> {
    /// The keys and list indexes from the root down to this key or item.
    pub path: &'a [Step],
    /// The pattern of each prefix of `path`: first the root's, and last that of the whole path.
    pub patterns: &'a [PathPattern],
    pub value: &'a Value,
    /// The mapping or list that holds `value`.
    pub parent: &'a Value,
}

/// Statistics of what all files of a model write at each key: kinds of values, words and addresses. They show whether a
/// single value is plausible.
#[derive(Default)]
pub struct KeyStats {
    by_pattern: FxHashMap<PathPattern, Tally>,
    by_key: FxHashMap<Name, Tally>,
    /// How often a key stands right below another.
    pairs: FxHashMap<[Name; 2], u32>,
    subnets: FxHashMap<IpNet, u32>,
    /// The same by cluster. Outside any cluster the name is `None`.
    subnets_of_clusters: FxHashMap<(Option<Name>, IpNet), u32>,
    /// By cluster, or by file outside a cluster: the keys that hold an address.
    holders: FxHashMap<(Name, IpAddr), Vec<(Name, Span)>>,
    /// By cluster, the node whose own file gives it an address.
    machines: FxHashMap<(Name, IpAddr), (Name, Span)>,
    /// By the path of a mapping, the first few classes that set it.
    entries: FxHashMap<KeyId, Vec<Name>>,
    /// By class, the classes that list it, sorted.
    includers: FxHashMap<Name, Vec<Name>>,
    pub clusters: Clusters,
    pub references: References,
    pub words: Dictionary,
}

impl ValueKind {
    const ALL: [Self; 7] = [
        Self::Boolean,
        Self::Number,
        Self::Address,
        Self::Url,
        Self::Text,
        Self::List,
        Self::Mapping,
    ];

    /// The kind of `value`. `settings` say how references are marked, and are `None` for a model without references.
    pub fn of(value: &Value, settings: Option<&Settings>) -> Self {
        // Values are short, so that this beats a search that has to be set up.
        fn has<const N: usize>(text: &str, marks: &[u8; N]) -> bool {
            text.as_bytes().array_windows().any(|it| it == marks)
        }
        match &value.data {
            Data::Bool(_) => Self::Boolean,
            Data::Int(_) | Data::BigInt(_) | Data::Float(_) => Self::Number,
            Data::List(_) => Self::List,
            Data::Map(_) => Self::Mapping,
            Data::Text(text) if has(text, b"://") && !text.contains([' ', '\n']) => Self::Url,
            Data::Text(text)
                if text.is_empty() || settings.is_some_and(|it| it.has_sentinel(text)) =>
            {
                Self::Open
            }
            Data::Text(text) if has(text, b"<<") || has(text, b"{{") => Self::Open,
            Data::Text(text)
                if text.starts_with(|c: char| c.is_ascii_alphabetic()) && !text.contains(':') =>
            {
                Self::Text
            }
            Data::Text(text) if text.parse::<f64>().is_ok_and(f64::is_finite) => Self::Number,
            Data::Text(text) if text.parse::<IpAddr>().is_ok() || text.parse::<IpNet>().is_ok() => {
                Self::Address
            }
            Data::Text(_) | Data::Object(_) => Self::Text,
            Data::Null | Data::Hole(_) => Self::Open,
        }
    }

    /// The kind in words for a message, such as "a number" or "true or false".
    pub fn noun(self) -> &'static str {
        match self {
            Self::Boolean => "true or false",
            Self::Number => "a number",
            Self::Address => "an address",
            Self::Url => "a URL",
            Self::Text | Self::Open => "text",
            Self::List => "a list",
            Self::Mapping => "a mapping",
        }
    }
}

impl PathPattern {
    /// The pattern of this path with one more key or list index at its end.
    pub fn then(self, step: Step) -> Self {
        match step {
            Step::Key(key) => self.then_key(&key.name),
            Step::Index(_) => Self(FxBuildHasher.hash_one(self.0 ^ 1)),
        }
    }

    fn then_key(self, key: &str) -> Self {
        let mut hasher = FxHasher::default();
        hasher.write_u64(self.0 ^ 2);
        let letters = key.bytes().filter(|it| !it.is_ascii_digit());
        letters.for_each(|it| hasher.write_u8(it));
        Self(hasher.finish())
    }
}

impl Tally {
    /// How many values of `value_kind` were counted.
    pub fn of(self, value_kind: ValueKind) -> u32 {
        self.0[value_kind as usize]
    }

    /// How many values were counted, of any kind.
    pub fn all(self) -> u32 {
        self.0.iter().sum()
    }

    /// How many values were counted whose kind is known, that is, not `ValueKind::Open`.
    pub fn known(self) -> u32 {
        self.all() - self.of(ValueKind::Open)
    }

    /// The kind that was counted most often, leaving out `ValueKind::Open`. It means nothing if `known` is 0.
    pub fn commonest(self) -> ValueKind {
        let value_kinds = ValueKind::ALL.into_iter();
        value_kinds
            .max_by_key(|value_kind| self.of(*value_kind))
            .unwrap_or(ValueKind::Open)
    }

    /// The sum of the two tallies, kind by kind.
    pub fn plus(self, other: Self) -> Self {
        Self(std::array::from_fn(|index| self.0[index] + other.0[index]))
    }
}

impl Written<'_> {
    /// Calls `visit` for each key and list item below `root`.
    pub fn each(root: &Value, visit: &mut dyn FnMut(&Written)) {
        fn walk(
            parent: &Value,
            path: &mut Vec<Step>,
            patterns: &mut Vec<PathPattern>,
            visit: &mut dyn FnMut(&Written),
        ) {
            let items = (0..).map(Step::Index).zip(parent.items());
            for (step, value) in items.chain(parent.entries().map(|(key, it)| (Step::Key(key), it)))
            {
                patterns.push(patterns[path.len()].then(step));
                path.push(step);
                visit(&Written {
                    path,
                    patterns,
                    value,
                    parent,
                });
                walk(value, path, patterns, visit);
                path.pop();
                patterns.pop();
            }
        }
        walk(
            root,
            &mut Vec::new(),
            &mut vec![PathPattern::default()],
            visit,
        );
    }

    /// The pattern of this key's or item's whole path.
    pub fn pattern(&self) -> PathPattern {
        self.patterns[self.path.len()]
    }

    /// The keys on the path, the innermost first. List indexes are skipped, so a list item starts with the key of its
    /// list.
    pub fn keys(&self) -> impl Iterator<Item = Name> {
        self.path.iter().rev().filter_map(|step| match step {
            Step::Key(key) => Some(key.name),
            Step::Index(_) => None,
        })
    }

    /// The last key of the path. `None` for a list item.
    pub fn own_key(&self) -> Option<Name> {
        self.keys()
            .next()
            .filter(|_| matches!(self.path.last(), Some(Step::Key(_))))
    }

    /// The id of this key's path, digits and all.
    pub fn id(&self) -> KeyId {
        let then = |id: KeyId, step: &Step| match step {
            Step::Key(key) => id.then(&key.name),
            Step::Index(_) => id,
        };
        self.path.iter().fold(KeyId::default(), then)
    }
}

/// The network that `address` is taken to lie in where nothing names one: its /24, or its /64 for IPv6.
pub fn usual_subnet(address: IpAddr) -> IpNet {
    IpNet::new_assert(address, if address.is_ipv4() { 24 } else { 64 }).trunc()
}

impl KeyStats {
    pub(super) fn of(model: &Snapshot) -> Self {
        let mut files = Vec::from_iter(model.files());
        files.sort_on(|file| file.path);
        // Parsed on all cores.
        files
            .par_iter()
            .for_each(|file| _ = file.faults(&model.config));
        Self::of_files(model, &files, Clusters::of(model, &files))
    }

    /// The statistics of just these `files` of `model`, which has these `clusters`.
    pub fn of_files(model: &Snapshot, files: &[&File], clusters: Clusters) -> Self {
        let (config, settings) = (&model.config, model.config.reclass());
        let of_keys = || {
            let mut stats = Self {
                clusters: clusters.clone(),
                ..Self::default()
            };
            for file in files {
                let (root, cluster) = (&file.written(config), clusters.of_file(file));
                stats.machines.extend(machine(model, file, root, &clusters));
                Written::each(root, &mut |it| stats.add(it, file, cluster, settings));
                for class in file
                    .includes(config)
                    .into_iter()
                    .filter(|_| file.kind == Kind::Class)
                {
                    stats.includers.entry(class).or_default().push(file.name);
                }
            }
            stats
                .includers
                .values_mut()
                .for_each(|it| it.sort_unstable());
            stats
        };
        let of_texts = || {
            let (mut words, mut references) = (Dictionary::default(), References::default());
            for (file, number) in files.iter().zip(1..) {
                // A generated file repeats the words of its definition, slips and all.
                let (is_written, cluster) =
                    (!model.is_generated(file.path), clusters.of_file(file));
                Written::each(&file.written(config), &mut |written| {
                    if is_written {
                        words.add(written, number);
                    }
                    if let Some(settings) = settings {
                        references.add(written, cluster, settings);
                    }
                });
            }
            words.finish();
            references.finish();
            (words, references)
        };
        let (stats, (words, references)) = rayon::join(of_keys, of_texts);
        Self {
            words,
            references,
            ..stats
        }
    }

    fn add(
        &mut self,
        written: &Written,
        file: &File,
        cluster: Option<Name>,
        settings: Option<&Settings>,
    ) {
        let (value_kind, pattern) = (ValueKind::of(written.value, settings), written.pattern());
        let mut keys = written.keys();
        let Some(key) = keys.next() else { return };
        self.by_pattern.entry(pattern).or_default().0[value_kind as usize] += 1;
        if written.own_key().is_some() {
            self.by_key.entry(key).or_default().0[value_kind as usize] += 1;
            if let Some(above) = keys.next() {
                *self.pairs.entry([above, key]).or_default() += 1;
            }
        }
        if value_kind == ValueKind::Mapping && file.kind == Kind::Class && cluster.is_none() {
            const MOST_CLASSES: usize = 6;
            let classes = self.entries.entry(written.id()).or_default();
            classes.extend((classes.len() < MOST_CLASSES).then_some(file.name));
        }
        if value_kind == ValueKind::Address
            && let Some((text, span)) = written.value.as_text().zip(written.value.span)
            && let Ok(address) = text.parse()
        {
            *self.subnets.entry(usual_subnet(address)).or_default() += 1;
            *self
                .subnets_of_clusters
                .entry((cluster, usual_subnet(address)))
                .or_default() += 1;
            let site = cluster.unwrap_or(file.path);
            self.holders
                .entry((site, address))
                .or_insert_with(|| Vec::with_capacity(1))
                .push((key, span));
        }
    }

    /// The kinds of the values that the model writes at the paths with this pattern.
    pub fn at(&self, pattern: PathPattern) -> Tally {
        self.by_pattern.get(&pattern).copied().unwrap_or_default()
    }

    /// The kinds of the values that the model writes at keys named `key`, whatever their path.
    pub fn named(&self, key: Name) -> Tally {
        self.by_key.get(&key).copied().unwrap_or_default()
    }

    /// How often the model writes `key` right below a key named `above`. A list between the two does not count as a
    /// level.
    pub fn count_below(&self, above: Name, key: Name) -> u32 {
        self.pairs.get(&[above, key]).copied().unwrap_or(0)
    }

    /// How many IP addresses the model writes in `subnet`. Only a /24, or a /64 for IPv6, has a count; any other
    /// network gives 0.
    pub fn count_in(&self, subnet: IpNet) -> u32 {
        self.subnets.get(&subnet).copied().unwrap_or(0)
    }

    /// The same as `count_in`, for the cluster of `file` alone.
    pub fn count_beside(&self, file: &File, subnet: IpNet) -> u32 {
        let key = (self.clusters.of_file(file), subnet);
        self.subnets_of_clusters.get(&key).copied().unwrap_or(0)
    }

    /// The name and position of each key whose value is `address` in the cluster of `file`. For a file outside any
    /// cluster, only those in the file itself.
    pub fn holders(&self, file: &File, address: IpAddr) -> &[(Name, Span)] {
        let site = self.clusters.of_file(file).unwrap_or(file.path);
        self.holders
            .get(&(site, address))
            .map_or(&[], Vec::as_slice)
    }

    /// The node in the cluster of `file` whose own file sets `_param:single_address` to `address`, with the position of
    /// that value. `None` if there is none, or `file` is in no cluster.
    pub fn machine_at(&self, file: &File, address: IpAddr) -> Option<(Name, Span)> {
        self.machines
            .get(&(self.clusters.of_file(file)?, address))
            .copied()
    }

    /// A few of the classes outside all clusters that have the mapping `written` too.
    pub fn classes_with(&self, written: &Written) -> &[Name] {
        self.entries.get(&written.id()).map_or(&[], Vec::as_slice)
    }

    /// The classes that list `class` among their includes, sorted.
    pub fn includers_of(&self, class: Name) -> &[Name] {
        self.includers.get(&class).map_or(&[], Vec::as_slice)
    }
}

fn machine(
    model: &Snapshot,
    file: &File,
    root: &Value,
    clusters: &Clusters,
) -> Option<((Name, IpAddr), (Name, Span))> {
    let address = root
        .descend(&KEYS.address)
        .filter(|_| file.kind == Kind::Node)?;
    let mut classes = file.includes(&model.config).into_iter();
    let cluster = classes.find_map(|class| clusters.of_class(class))?;
    Some((
        (cluster, address.as_text()?.parse().ok()?),
        (file.name, address.span?),
    ))
}
