//! Follows the secrets of each file along the references of all files, whether or not any node merges them.
//!
//! A key that a secret refers to is secret, with every value that any file gives it. In the other direction, a text
//! that refers to a secret holds one. That matters only for a secret that is too short or too ordinary to search for.
//! Files can be added at any time, and each costs only what it sets and reads.

use std::hash::BuildHasher;
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::by_key::ByKey;
use super::facts::FileSecrets;
use super::findings::{Findings, Written, digest};
use super::keys::KeyRules;
use super::references::{KeyId, Path, Piece};
use super::shapes;
use super::speller::Speller;
use crate::source::Name;
use crate::yaml::{Data, Value, python, record};

/// A key or a list item of a file.
pub(super) type Entry = (Arc<FileSecrets>, usize);

/// An entry as the tables keep it: the position of its file in `Finder::files`, and its number there.
type EntryId = (u32, u32);

/// What is known of the value at a key.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    Secret,
    /// A secret is put together from this value. The value is then a secret too, unless it is a detail such as the host
    /// of a connection string.
    Part,
    /// The value is or holds a secret whose copies cannot be found by their text, as it is too short, too ordinary, or
    /// built from references.
    Unsearchable,
}

/// Why the references in a string are to be filled in with all their possible values.
#[derive(Clone, Copy, Hash)]
enum Purpose {
    Secret,
    /// The resulting texts are the paths that a nested reference can name. The name is the made-up key that stands for
    /// that reference.
    Reference(Name),
    /// The resulting texts are the possible `name` of a variable. Its `value` is this entry of this file.
    Variable(usize, Name),
}

#[derive(Default)]
pub(super) struct Finder {
    pub(crate) rules: KeyRules,
    pub(crate) found: Arc<Findings>,
    /// The files that have been added, by their addresses in memory.
    pub(crate) files: IndexMap<usize, Arc<FileSecrets>, FxBuildHasher>,
    /// How many entries the added files have together.
    pub(crate) size: usize,
    pub(crate) setters: ByKey<EntryId>,
    /// The entries whose value is one reference and nothing else, by the key that they set.
    aliases: ByKey<EntryId>,
    readers: ByKey<EntryId>,
    /// For the digest of each word, how many names of keys, classes and nodes contain that word.
    words: FxHashMap<u64, u32>,
    roles: FxHashSet<(KeyId, Role)>,
    /// Each of `roles` again, filed under every key along its path, with the rest of the path. This is needed because a
    /// reference can copy a whole mapping that has a secret inside.
    roles_below: ByKey<(Path, Role)>,
    /// How often a path has been followed into a mapping that a reference brings.
    detours: usize,
    steps: Vec<(Path, Role)>,
    to_spell: IndexMap<u64, (Purpose, Vec<Piece>, Entry)>,
    /// How many of `to_spell` are done, and the keys whose values were read for that. A new value for one of those keys
    /// starts the work again.
    spelled: (usize, FxHashSet<KeyId>),
    /// The made-up key of each nested reference, paired with the digest of each path that it is known to name.
    assembled: FxHashSet<(Name, u64)>,
}

impl Finder {
    pub(crate) fn new(rules: KeyRules) -> Self {
        Self {
            rules,
            ..Self::default()
        }
    }

    pub(crate) fn add(&mut self, mut files: Vec<Arc<FileSecrets>>) {
        while !files.is_empty() || self.spelled.0 < self.to_spell.len() {
            files.retain(|file| {
                self.files
                    .insert(Arc::as_ptr(file).addr(), file.clone())
                    .is_none()
            });
            self.setters
                .reserve(files.iter().map(|it| it.keys.len() + it.pasted.len()).sum());
            for (file, position) in files.iter().zip(self.files.len() - files.len()..) {
                self.index(file, position as u32);
            }
            for file in &files {
                self.examine(file);
                self.take_steps();
            }
            files = self.spell();
            self.take_steps();
        }
    }

    fn take_steps(&mut self) {
        while let Some((path, role)) = self.steps.pop() {
            self.take_step(&path, role);
        }
    }

    fn found(&mut self) -> &mut Findings {
        Arc::make_mut(&mut self.found)
    }

    /// The entries that `table` has for `key`.
    pub(super) fn entries_at(&self, table: &ByKey<EntryId>, key: KeyId) -> Vec<Entry> {
        let entry = |(file, entry): EntryId| (self.files[file as usize].clone(), entry as usize);
        table.at(key).into_iter().map(entry).collect()
    }

    /// `position` is that of `file` in `files`.
    fn index(&mut self, file: &Arc<FileSecrets>, position: u32) {
        self.size += file.keys.len();
        self.note_name(&file.name);
        self.found().names.insert(digest(&file.written.file));
        for (entry, key) in file
            .keys
            .iter()
            .copied()
            .enumerate()
            .chain(file.pasted.iter().copied())
        {
            let is_first = self.setters.add(key, (position, entry as u32));
            // The keys in an answer of Salt are no names of the model, and may be made from a secret.
            if is_first
                && !file.name.is_empty()
                && let Some(name) = file.written.key(entry)
            {
                self.note_name(name);
            }
            if self.spelled.1.contains(&key)
                || file.is_node && self.spelled.1.contains(&KeyId::default())
            {
                self.spelled = Default::default();
            }
            for role in [Role::Secret, Role::Part] {
                if self.roles.contains(&(key, role)) {
                    self.mark(file, entry, entry + 1, role);
                }
            }
        }
        for read in &file.reads {
            let entry = || (file.clone(), read.entry);
            self.readers.add(read.key, (position, read.entry as u32));
            for (rest, role) in self.roles_below.at(read.key) {
                self.hand_on(&entry(), &rest, role);
            }
            if read.is_lone {
                let own = file.keys[read.entry];
                self.aliases.add(own, (position, read.entry as u32));
                for (rest, role) in self.roles_below.at(own) {
                    self.follow_alias(&entry(), &rest, role);
                }
            }
        }
    }

    fn note_name(&mut self, name: &str) {
        if self.found().names.insert(digest(name)) {
            let words = name.split(|c: char| !c.is_alphanumeric());
            words.for_each(|word| *self.words.entry(digest(word)).or_default() += 1);
        }
    }

    /// Records the secrets that `file` shows by itself, and queues the references that are to be followed from them.
    fn examine(&mut self, file: &Arc<FileSecrets>) {
        let by_patterns =
            (!self.rules.patterns.is_empty()).then(|| file.secret_by_key(&self.rules));
        for entry in by_patterns.as_ref().unwrap_or(&file.by_key) {
            self.mark(file, *entry, *entry, Role::Secret);
        }
        for (entry, piece) in &file.by_shape {
            self.steps
                .extend(piece.path().map(|path| (path.clone(), Role::Part)));
            if let Piece::Text(text) | Piece::Default(text) = piece {
                self.found()
                    .note_place(&file.written.scalar(*entry), Written::Secret);
                self.note_text(file, *entry, text);
            }
        }
        for entry in &file.assembling {
            let mut pieces = file.pieces(*entry).unwrap_or_default();
            while let Some(piece) = pieces.pop() {
                if let Piece::Assembled(key, inner) = piece {
                    pieces.extend(inner.clone());
                    self.ask_spelling(Purpose::Reference(key[0]), inner, file, *entry);
                }
            }
        }
        for entry in file.variables.iter().copied() {
            if let Some(name) = file.name_beside(entry).and_then(|name| file.pieces(name)) {
                self.ask_spelling(
                    Purpose::Variable(entry, file.written.file),
                    name,
                    file,
                    entry,
                );
            }
        }
    }

    /// Records the entry `root` and all inside it as secret. A descriptive key such as `host` makes its value a mere
    /// detail, but only if its entry's number is `outermost` or higher.
    fn mark(&mut self, file: &Arc<FileSecrets>, root: usize, outermost: usize, role: Role) {
        for entry in file.written.downwards(root) {
            self.found()
                .lines
                .insert((file.written.file, file.written.line(entry)));
            let lone = file.lone_read(entry);
            if lone.is_some_and(|read| self.roles.contains(&(read.key, role))) {
                continue;
            }
            if let Some(word) = file.word_in_braces(entry) {
                self.note_text(file, entry, word);
            }
            let value = file.written.scalar(entry);
            let text = python::str(&value.data);
            let is_path = shapes::is_descriptive(&text);
            if matches!(value.data, Data::Null | Data::Bool(_))
                || shapes::is_public(&text)
                || is_path && role == Role::Part
            {
                continue;
            }
            let is_detail = is_path || file.describes(entry, outermost, &self.rules);
            let pieces = file.pieces(entry);
            // A lone reference only names a secret, and showing it is how one finds the source.
            if lone.is_none() {
                self.found().note_place(
                    &value,
                    if is_detail {
                        Written::Detail
                    } else {
                        Written::Secret
                    },
                );
                pieces
                    .iter()
                    .for_each(|_| self.found().note_place(&value, Written::Template));
            }
            match pieces {
                _ if is_detail => {}
                Some(pieces) if lone.is_some() => self
                    .steps
                    .extend(pieces[0].path().map(|path| (path.clone(), role))),
                Some(pieces) => {
                    for piece in &pieces {
                        if let Piece::Default(text) = piece {
                            self.note_text(file, entry, text);
                        }
                    }
                    for path in pieces.iter().filter_map(Piece::path) {
                        self.steps.push((path.clone(), Role::Part));
                        // In `ab${cd}ef`, the braces are a part of the password if no file sets `cd`.
                        if let ([_, word], false) = (&path[..], self.setters.has(KeyId::of(path))) {
                            self.found().note_text(word);
                        }
                    }
                    self.steps.push((file.path(entry), Role::Unsearchable));
                    self.ask_spelling(Purpose::Secret, pieces, file, entry);
                }
                None => self.note_text(file, entry, &text),
            }
        }
    }

    /// Records `text` as a secret whose copies are to be masked, or else marks its key as unsearchable. Masking every
    /// copy of an ordinary word would give the word away. A word is ordinary if the secret's own key or file is named
    /// after it, as in `nova_password: nova`, or if many names contain it.
    fn note_text(&mut self, file: &FileSecrets, entry: usize, text: &str) {
        const MANY_NAMES: u32 = 8;
        let keys = file
            .written
            .upwards(entry)
            .filter_map(|it| file.written.key(it));
        let is_ordinary = self
            .words
            .get(&digest(text))
            .is_some_and(|count| *count >= MANY_NAMES)
            || keys
                .chain([file.name.as_str()])
                .any(|name| name.contains(text));
        if !text.is_empty()
            && (is_ordinary || shapes::is_descriptive(text) || !self.found().note_text(text))
        {
            self.steps.push((file.path(entry), Role::Unsearchable));
        }
    }

    fn take_step(&mut self, path: &[Name], role: Role) {
        let is_detail = role == Role::Part
            && path
                .last()
                .is_some_and(|key| self.rules.kind(key).descriptive);
        if is_detail || !self.roles.insert((KeyId::of(path), role)) {
            return;
        }
        for (above, rest) in (1..=path.len()).map(|length| path.split_at(length)) {
            let key = KeyId::of(above);
            self.roles_below.add(key, (rest.into(), role));
            if role == Role::Unsearchable {
                self.entries_at(&self.readers, key)
                    .iter()
                    .for_each(|it| self.hand_on(it, rest, role));
            } else if rest.is_empty() {
                self.entries_at(&self.setters, key)
                    .iter()
                    .for_each(|(file, it)| self.mark(file, *it, it + 1, role));
            } else {
                self.entries_at(&self.aliases, key)
                    .iter()
                    .for_each(|it| self.follow_alias(it, rest, role));
            }
        }
    }

    /// With `a: ${b}`, a secret at `a:x` is written at `b:x`.
    fn follow_alias(&mut self, (file, entry): &Entry, rest: &[Name], role: Role) {
        if role != Role::Unsearchable && !rest.is_empty() {
            let pieces = file.pieces(*entry).unwrap_or_default();
            pieces
                .iter()
                .filter_map(Piece::path)
                .for_each(|path| self.step_into(path, rest, role));
        }
    }

    /// Passes the role `Unsearchable` on to an entry that refers to a key with such a secret at `rest` below it. Does
    /// nothing for another role.
    fn hand_on(&mut self, (file, entry): &Entry, rest: &[Name], role: Role) {
        match file.lone_read(*entry) {
            _ if role != Role::Unsearchable => {}
            Some(_) => self.step_into(&file.path(*entry), rest, role),
            None => {
                self.found()
                    .note_place(&file.written.scalar(*entry), Written::Template);
                self.steps.push((file.path(*entry), role));
            }
        }
    }

    /// Queues `role` for the path `rest` below `mapping`. Mappings that refer to each other can give endless paths, so
    /// past a limit the whole mapping gets the role.
    fn step_into(&mut self, mapping: &[Name], rest: &[Name], role: Role) {
        const MOST_DETOURS: usize = 100_000;
        const DEEPEST: usize = 12;
        self.detours += usize::from(!rest.is_empty());
        let rest = if self.detours > MOST_DETOURS || rest.len() > DEEPEST {
            &[]
        } else {
            rest
        };
        self.steps.push(([mapping, rest].concat(), role));
    }

    fn ask_spelling(
        &mut self,
        purpose: Purpose,
        pieces: Vec<Piece>,
        file: &Arc<FileSecrets>,
        entry: usize,
    ) {
        let id = FxBuildHasher.hash_one((purpose, &pieces));
        self.to_spell
            .insert(id, (purpose, pieces, (file.clone(), entry)));
    }

    /// Fills in the references of the waiting strings in `to_spell`. Returns made-up files, which list as plain
    /// references all that each nested reference can name.
    fn spell(&mut self) -> Vec<Arc<FileSecrets>> {
        let mut speller = Speller::new(self);
        let waiting = self.to_spell.values().skip(self.spelled.0);
        let spelled = Vec::from_iter(waiting.map(|(purpose, pieces, entry)| {
            // Missing a name would leak a secret, so many are tried. A secret's own text only helps to find its copies.
            let most = if matches!(purpose, Purpose::Secret) {
                64
            } else {
                50_000
            };
            (*purpose, speller.spell(pieces, most), entry.clone())
        }));
        let keys = speller.keys_read();
        self.spelled.0 = self.to_spell.len();
        self.spelled.1.extend(keys);
        let mut files = Vec::new();
        for (purpose, mut texts, (file, entry)) in spelled {
            match (purpose, &file.syntax) {
                (Purpose::Secret, _) => texts
                    .iter()
                    .for_each(|text| self.note_text(&file, entry, text)),
                (Purpose::Reference(key), Some(syntax)) => {
                    texts.retain(|name| self.assembled.insert((key, digest(name))));
                    let references =
                        Value::list(texts.iter().map(|name| syntax.reference_to(name)));
                    let made_up = || {
                        FileSecrets::of_value(&record! {&*key => references}, file.syntax.clone())
                    };
                    files.extend((!texts.is_empty()).then(made_up).map(Arc::new));
                }
                _ if texts.iter().any(|name| self.rules.kind(name).secret) => {
                    self.mark(&file, entry, entry + 1, Role::Secret)
                }
                _ => {}
            }
        }
        files
    }
}
