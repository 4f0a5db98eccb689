//! Which `_param`s are set, and which are read.

use engine::bulk::map_on_all_cores;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::formula_keys::pattern_of_placeholders;
use crate::model::{File, Snapshot};
use engine::reclass::{Pattern, Settings};
use engine::source::{Name, Span};
use engine::yaml::{Key, Value};

/// Which `_param`s the files of a model set, and which their references read. Empty for a hierarchy_pillar tree.
#[derive(Clone, Default)]
pub struct Params {
    /// Each name with the places that set it.
    set: FxHashMap<Name, Vec<Span>>,
    read: FxHashSet<String>,
    /// The patterns of the references that hold another reference, and so can read many names.
    open: FxHashSet<Pattern>,
}

impl Params {
    pub(super) fn of(model: &Snapshot) -> Self {
        let mut params = Self::default();
        let Some(settings) = model.config.reclass() else {
            return params;
        };
        let (param, storage) = (Key::from("_param"), Key::from("reclass"));
        let of_file = |file: &File| {
            let [own, definitions] =
                [param, storage].map(|key| file.written_at(&model.config, key));
            let deferred =
                definitions.map_or_else(Vec::new, |it| deferred_references(&it, settings));
            let set = own.iter().flat_map(Value::entries);
            let set = set.filter_map(|(key, value)| Some((key.name, value.span?)));
            let entity = file.entity(&model.config).into_iter();
            let paths = entity
                .flat_map(|it| it.references(settings))
                .chain(deferred);
            let read = paths.filter_map(|path| param_name(path, settings));
            (Vec::from_iter(set), Vec::from_iter(read))
        };
        // A batch at a time, as the files repeat the same few names many times over.
        for files in Vec::from_iter(model.files()).chunks(512) {
            for (set, read) in map_on_all_cores(files, |file| of_file(file)) {
                for (name, span) in set {
                    params.set.entry(name).or_default().push(span);
                }
                params.count_as_read(read);
            }
        }
        params
    }

    /// Marks every `_param` whose name matches one of `names` as read, so that `unread` leaves it out.
    pub fn count_as_read(&mut self, names: impl IntoIterator<Item = Pattern>) {
        for mut name in names {
            match name.0.len() {
                1 => _ = self.read.insert(name.0.remove(0)),
                _ => _ = self.open.insert(name),
            }
        }
    }

    /// The names of the `_param`s that some file sets, in no particular order.
    pub fn set(&self) -> impl Iterator<Item = Name> {
        self.set.keys().copied()
    }

    /// The places that set the `_param` of this name.
    pub fn places_of(&self, name: Name) -> &[Span] {
        self.set.get(&name).map_or(&[], Vec::as_slice)
    }

    /// The names of the `_param`s that are read by their exact name, whether or not a file sets them. A name that only
    /// a nested reference could give is not among them.
    pub fn read(&self) -> impl Iterator<Item = &str> {
        self.read.iter().map(String::as_str)
    }

    /// The `_param`s that are set and that no reference can read, not even a nested one. Each comes with the places
    /// that set it.
    pub fn unread(&self) -> impl Iterator<Item = (Name, &[Span])> {
        let is_read = |name: &Name| {
            self.read.contains(name.as_str())
                || self.open.iter().any(|pattern| pattern.matches(name))
        };
        let unread = self.set.iter().filter(move |(name, _)| !is_read(name));
        unread.map(|(name, spans)| (*name, &spans[..]))
    }
}

/// The references in node definitions that take effect only in the generated file: a `repeat` parameter with
/// `interpolate`, and an escaped reference.
fn deferred_references(storage: &Value, settings: &Settings) -> Vec<Pattern> {
    let prefix = format!("_param{}", settings.delimiter);
    let mut patterns = Vec::new();
    storage.visit_members(&mut |value| {
        let interpolated = value
            .get("interpolate")
            .and(value.get("value"))
            .and_then(Value::as_text);
        patterns
            .extend(interpolated.map(|name| pattern_of_placeholders(&format!("{prefix}{name}"))));
        let text = value
            .as_text()
            .unwrap_or_default()
            .replace(&settings.escape, "");
        let whole = settings
            .references_in(&text)
            .into_iter()
            .map(|found| found.path);
        // A `repeat` fills in its placeholders before reclass reads the reference.
        patterns.extend(whole.map(|path| pattern_of_placeholders(&path.0.join("<<>>"))));
    });
    patterns
}

/// The `_param` names that a reference's path can stand for. `None` if it leads elsewhere.
fn param_name(Pattern(mut pieces): Pattern, settings: &Settings) -> Option<Pattern> {
    let (prefix, is_open) = (format!("_param{}", settings.delimiter), pieces.len() > 1);
    let any_name = Pattern(vec![String::new(), String::new()]);
    let Some(rest) = pieces.first()?.strip_prefix(&prefix) else {
        // `${_param}` reads them all, and so may a path that starts with another reference.
        return (pieces[0] == "_param" || is_open && prefix.starts_with(&pieces[0]))
            .then_some(any_name);
    };
    pieces[0] = rest.into();
    // Only the name counts, not what the reference reads inside its value.
    let inside = pieces
        .iter()
        .enumerate()
        .find_map(|(index, piece)| Some((index, piece.find(&settings.delimiter)?)));
    if let Some((index, end)) = inside {
        pieces.truncate(index + 1);
        pieces[index].truncate(end);
    }
    Some(Pattern(pieces))
}
