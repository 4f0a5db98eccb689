//! Which `_param`s are set, and which are read.

use rustc_hash::{FxHashMap, FxHashSet};

use super::formulas::mentions;
use super::{Formulas, UnusedKey};
use crate::engine::reclass::{Pattern, Settings};
use crate::engine::source::{Code, Diagnostic, Name, Span};
use crate::engine::yaml::{Key, KeyPath, Step, Value};
use crate::model::{Cancelled, File, Progress, Snapshot};

/// What the references in a set of files can name.
#[derive(Default)]
pub struct Readers {
    /// Each name with the places that set it.
    set: FxHashMap<Name, Vec<Span>>,
    read: FxHashSet<String>,
    /// For references that hold another, and so can name many.
    open: FxHashSet<Pattern>,
}

impl Readers {
    pub fn of(model: &Snapshot, files: &[&File], progress: &Progress) -> Result<Self, Cancelled> {
        let mut readers = Self::default();
        let Some(settings) = model.config.reclass() else {
            return Ok(readers);
        };
        let (param, storage) = (Step::Key("_param".into()), Step::Key("reclass".into()));
        let of_files = progress.map(files, |file| {
            let Some(entity) = file.entity(&model.config) else {
                return (Vec::new(), Vec::new());
            };
            let (written, mut patterns) =
                (entity.written_parameters(), entity.references(settings));
            patterns.extend(
                written
                    .child(storage)
                    .into_iter()
                    .flat_map(|storage| deferred_references(storage, settings)),
            );
            let set = written
                .child(param)
                .into_iter()
                .flat_map(Value::entries)
                .filter_map(|(key, value)| Some((key.name, value.span?)));
            (
                set.collect::<Vec<_>>(),
                patterns
                    .into_iter()
                    .filter_map(|pattern| param_name(pattern, settings))
                    .collect::<Vec<_>>(),
            )
        })?;
        for (set, names) in of_files {
            set.into_iter()
                .for_each(|(name, span)| readers.set.entry(name).or_default().push(span));
            readers.add(names);
        }
        Ok(readers)
    }

    fn add(&mut self, names: impl IntoIterator<Item = Pattern>) {
        for mut name in names {
            match name.0.len() {
                1 => _ = self.read.insert(name.0.remove(0)),
                _ => _ = self.open.insert(name),
            }
        }
    }

    /// Adds what is read without a reference, and the references of the files that do not load.
    pub fn add_mentions(
        &mut self,
        model: &Snapshot,
        files: &[&File],
        formulas: &Formulas,
        progress: &Progress,
    ) -> Result<(), Cancelled> {
        let of_files = progress.map(files, |file| {
            let (errors, _) = file.faults(&model.config);
            mentions(
                &file.text(&model.config).unwrap_or_default(),
                !errors.is_empty(),
            )
        })?;
        self.add(
            of_files
                .into_iter()
                .flatten()
                .chain(formulas.patterns.iter().cloned()),
        );
        self.read.extend(formulas.words.iter().cloned());
        Ok(())
    }

    fn unread_names(&self) -> impl Iterator<Item = (&Name, &Vec<Span>)> {
        let is_read = |name: &Name| {
            self.read.contains(name.as_str())
                || self.open.iter().any(|pattern| pattern.matches(name))
        };
        self.set.iter().filter(move |(name, _)| !is_read(name))
    }

    /// Sorted by place.
    pub fn unread(&self) -> Vec<UnusedKey> {
        let key = |name: &Name| {
            KeyPath(vec![
                Step::Key("_param".into()),
                Step::Key(Key::text(*name)),
            ])
        };
        let each = self.unread_names().flat_map(|(name, spans)| {
            spans.iter().map(move |span| UnusedKey {
                key: key(name),
                span: *span,
                repeats: None,
            })
        });
        let mut unread: Vec<_> = each.collect();
        unread.sort_by_key(|param| param.span);
        unread
    }

    /// Warns where a name that nothing reads is one typo away from one that is read.
    pub fn misspelt(&self) -> Vec<Diagnostic> {
        // Short names are one letter away from many others by chance.
        const SHORTEST: usize = 5;
        // Numbered names, such as those of node01 and node02, differ on purpose.
        let letters = |name: &str| name.replace(|c: char| c.is_ascii_digit(), "");
        let mut warnings = Vec::new();
        for (name, spans) in self
            .unread_names()
            .filter(|(name, _)| name.len() >= SHORTEST)
        {
            let close = self
                .read
                .iter()
                .filter(|read| is_one_typo(name, read) && letters(read) != letters(name));
            let Some(meant) = close.min() else { continue };
            let warning = Diagnostic::new(
                Code::MisspeltParam,
                format!("nothing reads _param:{name}; did you mean {meant}, which is read?"),
            );
            warnings.extend(spans.iter().map(|span| warning.clone().at(*span)));
        }
        warnings
    }
}

fn is_one_typo(a: &str, b: &str) -> bool {
    // One typo leaves a half of the name as it was, which rules out nearly every pair at once.
    let (x, y, half) = (
        a.as_bytes(),
        b.as_bytes(),
        a.len().min(b.len()).saturating_sub(2) / 2,
    );
    let shares_a_half = x[..half] == y[..half] || x[x.len() - half..] == y[y.len() - half..];
    let differing = || {
        let same_start = x.iter().zip(y).take_while(|(x, y)| x == y).count();
        let same_end = x
            .iter()
            .rev()
            .zip(y.iter().rev())
            .take_while(|(x, y)| x == y)
            .count();
        x.len().max(y.len()).saturating_sub(same_start + same_end)
    };
    a.len().abs_diff(b.len()) <= 1
        && shares_a_half
        && differing() <= 2
        && strsim::osa_distance(a, b) == 1
}

/// A node definition can hold references that come to life only in the generated file: a `repeat`
/// parameter with `interpolate`, and an escaped reference.
fn deferred_references(storage: &Value, settings: &Settings) -> Vec<Pattern> {
    let prefix = format!("_param{}", settings.delimiter);
    let mut patterns = Vec::new();
    storage.walk(&mut |_, value| {
        let interpolated = value
            .get("interpolate")
            .and(value.get("value"))
            .and_then(Value::as_text);
        patterns
            .extend(interpolated.map(|name| Pattern::of_placeholders(&format!("{prefix}{name}"))));
        for rest in value
            .as_text()
            .unwrap_or_default()
            .split(&settings.reference.open)
            .skip(1)
        {
            patterns.extend(
                rest.split_once(&settings.reference.close)
                    .map(|(path, _)| Pattern::of_placeholders(path)),
            );
        }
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
