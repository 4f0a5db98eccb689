//! Gathers the secrets of every node that is rendered, so that no answer can be shown before they are known.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::keys::{KeyKind, KeyRules};
use super::{Secrets, Syntax, shapes, word_in_braces};
use crate::engine::source::{Name, Span};
use crate::engine::yaml::{Value, python, record};

/// Secrets as a set of values and places.
#[derive(Clone, Default)]
pub(super) struct Findings {
    /// Where a secret is written, with its digest, as an edit can move another value to that place.
    pub places: FxHashSet<(Span, u64)>,
    /// Where a text is put together from a secret, with the digest of the text as written, which hides nothing.
    pub templates: FxHashMap<Span, u64>,
    /// The secrets themselves, to be found wherever they were copied to.
    pub texts: FxHashSet<String>,
    /// The model's keys, nodes, classes and files. They are never masked.
    pub names: FxHashSet<Name>,
}

impl Findings {
    pub fn note_place(&mut self, scalar: &Value) {
        self.places
            .extend(scalar.span.map(|span| (span, scalar.digest())));
    }

    pub fn note_secret(&mut self, scalar: &Value) {
        let text = python::str(&scalar.data);
        self.note_place(scalar);
        if !shapes::is_descriptive(&text) && !self.texts.contains(&*text) {
            self.texts.insert(text.into());
        }
    }

    pub fn note_shapes(&mut self, scalar: &Value) {
        let text = scalar.as_text().unwrap_or_default();
        for part in shapes::in_value(text) {
            self.note_secret(&text[part].into());
            self.note_place(scalar);
        }
    }

    pub fn note_keys(&mut self, value: &Value) {
        if word_in_braces(value).is_some() {
            return;
        }
        self.names.extend(value.entries().map(|(key, _)| key.name));
        for member in value.members() {
            self.note_keys(member);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.size() == 0
    }

    /// Whether a scalar is secret by its place.
    pub fn holds(&self, scalar: &Value) -> bool {
        let Some(span) = scalar.span.filter(|_| !scalar.shape().is_collection()) else {
            return false;
        };
        let digest = scalar.digest();
        self.places.contains(&(span, digest))
            || self
                .templates
                .get(&span)
                .is_some_and(|written| *written != digest)
    }

    /// All that [`Self::holds`] needs.
    pub fn only_places(&self) -> Self {
        Self {
            places: self.places.clone(),
            templates: self.templates.clone(),
            ..Self::default()
        }
    }

    fn add_secrets_of(&mut self, other: &Self) {
        self.places.extend(&other.places);
        self.templates.extend(&other.templates);
        let new = other
            .texts
            .iter()
            .filter(|text| !self.texts.contains(*text));
        self.texts.extend(new.cloned().collect::<Vec<_>>());
    }

    fn size(&self) -> usize {
        self.places.len() + self.templates.len() + self.texts.len() + self.names.len()
    }
}

/// Shared by a model and by every reload, revision and simulation of it. It forgets only when it is told to.
#[derive(Default)]
pub struct SecretStore {
    /// Values are to be shown as they are, so only a node that has diagnostics need teach its secrets.
    pub is_for_messages: bool,
    state: Mutex<State>,
}

/// What one snapshot teaches. While anything holds it, none of that is forgotten.
pub struct Lesson {
    pub store: Arc<SecretStore>,
    pub(super) id: LessonId,
}

/// The default is that of the secrets which come from no snapshot, and are never forgotten.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct LessonId(u64);

impl Lesson {
    pub fn new(store: Arc<SecretStore>) -> Arc<Self> {
        let mut state = store.lock();
        state.last_lesson.0 += 1;
        let id = state.last_lesson;
        drop(state);
        Arc::new(Self { store, id })
    }
}

impl Drop for Lesson {
    fn drop(&mut self) {
        self.store.lock().lessons.remove(&self.id);
    }
}

#[derive(Default)]
struct State {
    rules: Arc<KeyRules>,
    syntax: Option<Arc<dyn Syntax>>,
    changes: u64,
    /// Of every lesson, also of those that are over.
    findings: Findings,
    /// Without the names, which are few.
    lessons: BTreeMap<LessonId, Findings>,
    last_lesson: LessonId,
    /// How many findings were left when the store last forgot.
    size_after_forgetting: usize,
    /// Built from `findings` when it is asked for.
    current: Option<Arc<Secrets>>,
    kinds: Arc<FxHashMap<Name, KeyKind>>,
}

/// Remembers the kind of each key, as a fleet repeats the same few thousand.
pub(super) struct KeyKinds {
    rules: Arc<KeyRules>,
    known: Arc<FxHashMap<Name, KeyKind>>,
    new: FxHashMap<Name, KeyKind>,
}

impl KeyKinds {
    pub fn of(&mut self, key: Name) -> KeyKind {
        match self.known.get(&key) {
            Some(kind) => *kind,
            None => *self.new.entry(key).or_insert_with(|| self.rules.kind(&key)),
        }
    }
}

impl SecretStore {
    pub fn new(rules: KeyRules, is_for_messages: bool) -> Arc<Self> {
        let state = State {
            rules: Arc::new(rules),
            ..State::default()
        };
        Arc::new(Self {
            is_for_messages,
            state: Mutex::new(state),
        })
    }

    /// From now on, keys that match one of `patterns` hold secrets too.
    pub fn add_secret_keys(&self, patterns: &[Regex]) {
        let state = &mut *self.lock();
        for pattern in patterns {
            let mut known = state.rules.patterns.iter();
            if !known.any(|known| known.as_str() == pattern.as_str()) {
                Arc::make_mut(&mut state.rules)
                    .patterns
                    .push(pattern.clone());
                (state.kinds, state.current) = Default::default();
                state.changes += 1;
            }
        }
    }

    /// From now on, an excerpt shows what `syntax` reads as a lone reference.
    pub fn read_references_with(&self, syntax: Arc<dyn Syntax>) {
        let state = &mut *self.lock();
        (state.syntax, state.current) = (Some(syntax), None);
    }

    /// All that has been learnt so far.
    pub fn secrets(&self) -> Arc<Secrets> {
        let state = &mut *self.lock();
        let build = || {
            Arc::new(Secrets::new(
                state.changes + 1,
                KeyRules::clone(&state.rules),
                state.syntax.clone(),
                state.findings.clone(),
            ))
        };
        state.current.get_or_insert_with(build).clone()
    }

    /// Whether enough has been learnt since the last time to make [`Self::forget_ended_lessons`] worth its while.
    pub fn is_crowded(&self) -> bool {
        const ALWAYS_ROOM_FOR: usize = 20_000;
        let state = self.lock();
        state.findings.size() > 2 * state.size_after_forgetting + ALWAYS_ROOM_FOR
    }

    /// Call it only while no text is kept that came from a snapshot which is gone.
    pub fn forget_ended_lessons(&self) {
        let state = &mut *self.lock();
        let mut kept = Findings {
            names: std::mem::take(&mut state.findings.names),
            ..Findings::default()
        };
        state
            .lessons
            .values()
            .for_each(|lesson| kept.add_secrets_of(lesson));
        state.size_after_forgetting = kept.size();
        (state.findings, state.current) = (kept, None);
        state.changes += 1;
    }

    pub fn is_secret_key(&self, key: &str) -> bool {
        let (state, key) = (&mut *self.lock(), Name::new(key));
        let known = state.kinds.get(&key).copied();
        known
            .unwrap_or_else(|| {
                *Arc::make_mut(&mut state.kinds)
                    .entry(key)
                    .or_insert(state.rules.kind(&key))
            })
            .secret
    }

    /// Learns the names of nodes, classes and files.
    pub fn learn_names(&self, names: impl Iterator<Item = Name>) {
        let found = Findings {
            names: names.collect(),
            ..Findings::default()
        };
        self.add(found, self.key_kinds(), LessonId::default());
    }

    /// Learns a value that was made from a secret, whatever it is called.
    pub fn learn_secret(&self, value: &Value) {
        self.learn_value(&record! {"secret" => value});
    }

    /// For values that a template outside the model made from a pillar. Nothing says which of them came from
    /// a secret, so all that hold one count, even an ordinary word. `recoded` has each text that the template
    /// turned into another, in order: a password in base64 is still that password.
    pub fn learn_copies(&self, value: &Value, recoded: &[(String, String)]) {
        // A shorter secret would be found in almost any text.
        const SHORTEST_INSIDE_TEXT: usize = 4;
        self.learn_value(value);
        let (mut secrets, mut found) = (self.lock().findings.texts.clone(), Findings::default());
        let holds_one = |secrets: &FxHashSet<String>, text: &str| {
            let is_inside =
                |secret: &String| secret.len() >= SHORTEST_INSIDE_TEXT && text.contains(secret);
            !text.is_empty() && (secrets.contains(text) || secrets.iter().any(is_inside))
        };
        for (source, result) in recoded {
            if holds_one(&secrets, source) && !holds_one(&secrets, result) {
                secrets.insert(result.clone());
                found.texts.insert(result.clone());
            }
        }
        value.walk(&mut |_, inner| {
            if inner
                .as_text()
                .is_some_and(|text| holds_one(&secrets, text))
            {
                found.note_place(inner);
            }
        });
        self.add(found, self.key_kinds(), LessonId::default());
    }

    pub(super) fn key_kinds(&self) -> KeyKinds {
        let state = self.lock();
        KeyKinds {
            rules: state.rules.clone(),
            known: state.kinds.clone(),
            new: FxHashMap::default(),
        }
    }

    pub(super) fn add(&self, found: Findings, kinds: KeyKinds, lesson: LessonId) {
        // Copying the shared table pays only for a class list's worth of keys, not for one node's own.
        const WORTH_SHARING: usize = 16;
        let state = &mut *self.lock();
        if kinds.new.len() >= WORTH_SHARING && Arc::ptr_eq(&kinds.rules, &state.rules) {
            drop(kinds.known);
            Arc::make_mut(&mut state.kinds).extend(kinds.new);
        }
        state
            .lessons
            .entry(lesson)
            .or_default()
            .add_secrets_of(&found);
        let all = &mut state.findings;
        let before = all.size();
        let is_rewritten = found
            .templates
            .iter()
            .any(|(span, digest)| all.templates.get(span) != Some(digest));
        all.add_secrets_of(&found);
        all.names.extend(found.names);
        if all.size() != before || is_rewritten {
            state.current = None;
            state.changes += 1;
        }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
