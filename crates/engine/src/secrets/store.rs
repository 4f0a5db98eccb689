//! Knows of every file that an answer can come from, and works out their secrets when text is about to leave.

use std::hash::BuildHasher;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use regex::Regex;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::facts::FileSecrets;
use super::finder::Finder;
use super::keys::KeyRules;
use super::{Known, Secrets, Syntax};
use crate::source::Name;
use crate::yaml::{Value, record};

/// A function that reads some files for the store. It is called only when secrets are asked for, and maybe more than
/// once.
type Source = Arc<dyn Fn(&SecretStore) -> Vec<Arc<FileSecrets>> + Send + Sync>;
/// A file's path, its text, and a digest of the settings that it is read with.
type FileText = (Name, Arc<str>, u64);

/// Collects the files and values that may hold secrets, and works out the `Secrets` to hide. One store is shared by a
/// model and by every reload, revision and simulation of it. It forgets a secret only when it is told to.
#[derive(Default)]
pub struct SecretStore {
    state: Mutex<State>,
    /// By the hash of each `FileText`, so that no text is hashed while the lock is held.
    by_text: Mutex<FxHashMap<u64, (FileText, Weak<FileSecrets>)>>,
}

#[derive(Default)]
struct State {
    waiting: Vec<Source>,
    finder: Finder,
    syntax: Option<Arc<dyn Syntax>>,
    /// The examined files and values that no snapshot holds, and that `forget_dropped_files` must not drop.
    kept: Vec<Arc<FileSecrets>>,
    /// How many entries the finder had left when it last started again.
    size_after_forgetting: usize,
    editions: u64,
    current: Option<Arc<Secrets>>,
}

impl State {
    /// Rebuilds the finder under `rules`, from only those files that something else still holds.
    fn start_again(&mut self, rules: KeyRules) {
        let files = Vec::from_iter(self.finder.files.values().map(Arc::downgrade));
        (self.finder, self.current) = (Finder::new(rules), None);
        self.finder
            .add(files.iter().filter_map(Weak::upgrade).collect());
        self.size_after_forgetting = self.finder.size;
    }
}

impl SecretStore {
    pub fn new(rules: KeyRules) -> Arc<Self> {
        let store = Self::default();
        lock(&store.state).finder.rules = rules;
        Arc::new(store)
    }

    /// From now on, keys that match one of `patterns` hold secrets too.
    pub fn add_secret_keys(&self, patterns: &[Regex]) {
        let state = &mut *lock(&self.state);
        let mut rules = state.finder.rules.clone();
        let is_new = |it: &&Regex| {
            !rules
                .patterns
                .iter()
                .any(|known| known.as_str() == it.as_str())
        };
        let new = Vec::from_iter(patterns.iter().filter(is_new).cloned());
        if !new.is_empty() {
            rules.patterns.extend(new);
            let _all_stay = state.finder.files.clone();
            state.start_again(rules);
        }
    }

    /// Sets the parser of references for masking the lines of files. A secret key's value that `syntax` reads as one
    /// reference and nothing else is then shown, as it only names a secret.
    pub fn read_references_with(&self, syntax: Arc<dyn Syntax>) {
        lock(&self.state).syntax = Some(syntax);
    }

    /// Registers a function that reads files, whose secrets count from now on. `source` is called later, when secrets
    /// are asked for or too many sources are waiting, and maybe more than once.
    pub fn add_files(
        &self,
        source: impl Fn(&Self) -> Vec<Arc<FileSecrets>> + Send + Sync + 'static,
    ) {
        // A source holds on to parsed files, which a long history would pile up.
        const MOST_WAITING: usize = 256;
        let mut state = lock(&self.state);
        state.waiting.push(Arc::new(source));
        if state.waiting.len() > MOST_WAITING {
            drop(state);
            self.secrets();
        }
    }

    /// The `FileSecrets` for a file's path, text and digest of settings. `make` is called only if no result for those
    /// three is still in use.
    pub fn facts_of(&self, text: FileText, make: impl FnOnce() -> FileSecrets) -> Arc<FileSecrets> {
        let hash = FxBuildHasher.hash_one(&text);
        let known = lock(&self.by_text).get(&hash).cloned();
        let known = known
            .filter(|it| it.0 == text)
            .and_then(|it| it.1.upgrade());
        known.unwrap_or_else(|| {
            let facts = Arc::new(make());
            lock(&self.by_text).insert(hash, (text, Arc::downgrade(&facts)));
            facts
        })
    }

    /// Holds on to `files`, so that `forget_dropped_files` never drops their secrets, and returns them.
    pub fn keep(&self, files: Vec<Arc<FileSecrets>>) -> Vec<Arc<FileSecrets>> {
        lock(&self.state).kept.extend(files.clone());
        files
    }

    /// Adds for good the secrets in a value that is in no file of the model, such as a payload, an answer of Salt or
    /// the settings. They are found by their keys and their form.
    pub fn learn_value(&self, value: &Value) {
        let value = value.clone();
        self.add_files(move |store| store.keep(vec![FileSecrets::of_value(&value, None).into()]));
    }

    /// Adds all of `value` as secret, whatever its key is called. This is for a value that was made from a secret.
    pub fn learn_secret(&self, value: &Value) {
        self.learn_value(&record! {"secret" => value});
    }

    /// Has `values` masked only where they stand, which their spans tell, as the details below a secret key are. Copies
    /// of their texts elsewhere are not masked.
    pub fn mask_only_in_place(&self, values: &Value) {
        self.learn_secret(&record! {"location" => values});
    }

    /// Whether a key of this name holds a secret, by the built-in rules or the user's patterns. This reads no file.
    pub fn is_secret_key(&self, key: &str) -> bool {
        lock(&self.state).finder.rules.kind(key).secret
    }

    /// The secrets of all the files and values that the store has been given. The first call reads the whole model.
    pub fn secrets(&self) -> Arc<Secrets> {
        // The files are read outside the lock: a thread that waits for them may take on a task that asks again.
        let sources = lock(&self.state).waiting.clone();
        let files = Vec::from_iter(sources.iter().flat_map(|source| source(self)));
        let state = &mut *lock(&self.state);
        state
            .waiting
            .retain(|it| !sources.iter().any(|read| Arc::ptr_eq(it, read)));
        if files
            .iter()
            .any(|file| !state.finder.files.contains_key(&Arc::as_ptr(file).addr()))
        {
            state.current = None;
            state.finder.add(files);
        }
        state.editions += 1;
        let known = || Known {
            edition: state.editions,
            rules: state.finder.rules.clone(),
            syntax: state.syntax.clone(),
            findings: state.finder.found.clone(),
            quoted: Mutex::default(),
        };
        state
            .current
            .get_or_insert_with(|| Arc::new(Secrets(Some(known()))))
            .clone()
    }

    /// Whether the store has grown so much since it last forgot that a call of `forget_dropped_files` is worthwhile.
    pub fn is_worth_pruning(&self) -> bool {
        const ALWAYS_ROOM_FOR: usize = 300_000;
        let state = lock(&self.state);
        state.finder.size > 2 * state.size_after_forgetting + ALWAYS_ROOM_FOR
    }

    /// Forgets the secrets of the files that no snapshot holds any more, to free memory. Call it only while no text
    /// from a dropped snapshot is kept, as the secrets in such text would no longer be masked.
    pub fn forget_dropped_files(&self) {
        let state = &mut *lock(&self.state);
        state.start_again(state.finder.rules.clone());
        lock(&self.by_text).retain(|_, (_, facts)| facts.strong_count() > 0);
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
