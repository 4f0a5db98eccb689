//! Decides what is secret in one node: a set of values, and the places where they are written.

use std::borrow::Cow;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::references::{References, Syntax, Target};
use super::store::{Findings, KeyKinds, Lesson, LessonId, SecretStore};
use super::{shapes, word_in_braces};
use crate::engine::source::{Name, Span};
use crate::engine::yaml::{Data, KeyPath, Value};

/// What one file says about secrets, whichever node merges it.
pub struct FileSecrets {
    /// Its parameters, as written.
    written: Value,
    leads: Vec<Arc<Referring>>,
    composed: Vec<Arc<Referring>>,
    places: Findings,
}

/// What the files of one class list say about secrets. Nodes with that class list share it.
#[derive(Default)]
pub struct ClassSecrets {
    files: Vec<Arc<FileSecrets>>,
    /// The values under secret keys that hold references, as written.
    leads: Vec<Arc<Referring>>,
    /// The keys that those references were found to lead to.
    followed: FxHashSet<KeyPath>,
    /// Every text that is put together from references and other text.
    composed: Vec<Arc<Referring>>,
    /// The pillar of the node that they were learnt with. What another node shares with it holds nothing new.
    pillar: Value,
    /// Where the secrets of the files and of that pillar are written.
    places: Findings,
}

/// A written value with references.
struct Referring {
    written: Value,
    references: References,
}

/// One node, rendered and as written.
pub struct NodeValues<'a> {
    pub parameters: &'a Value,
    pub exports: &'a Value,
    /// The parameters of the node's own file.
    pub own_file: &'a Value,
    pub syntax: Option<&'a dyn Syntax>,
}

impl<'a> NodeValues<'a> {
    fn none(syntax: Option<&'a dyn Syntax>) -> Self {
        Self {
            parameters: &Value::NULL,
            exports: &Value::NULL,
            own_file: &Value::NULL,
            syntax,
        }
    }
}

/// Where a walk stands.
#[derive(Clone, Copy, Default)]
struct Position {
    below_secret_key: bool,
    /// Of the nearest key.
    descriptive: bool,
}

const SECRET: Position = Position {
    below_secret_key: true,
    descriptive: false,
};

struct Finder<'a> {
    kinds: KeyKinds,
    node: &'a NodeValues<'a>,
    /// What is known of its classes already.
    classes: &'a ClassSecrets,
    found: Findings,
    leads: Vec<Arc<Referring>>,
    composed: Vec<Arc<Referring>>,
}

impl SecretStore {
    /// Learns the secrets of a payload, a state's arguments or any other value without references.
    pub fn learn_value(&self, value: &Value) {
        let (node, no_classes) = (NodeValues::none(None), ClassSecrets::default());
        let mut finder = Finder::new(self, &node, &no_classes);
        finder.written(value, Position::default());
        self.add(finder.found, finder.kinds, LessonId::default());
    }
}

impl Lesson {
    /// Learns what the parameters of a class hold, overridden values included.
    pub fn learn_file(&self, written: Value, syntax: Option<&dyn Syntax>) -> Arc<FileSecrets> {
        let (node, no_classes) = (NodeValues::none(syntax), ClassSecrets::default());
        let mut finder = Finder::new(&self.store, &node, &no_classes);
        finder.written(&written, Position::default());
        finder.found.note_keys(&written);
        let file = FileSecrets {
            written,
            leads: std::mem::take(&mut finder.leads),
            composed: std::mem::take(&mut finder.composed),
            places: finder.found.only_places(),
        };
        finder.finish(self);
        Arc::new(file)
    }

    /// Learns what the references between `files` make secret. `node` is any node that has them.
    pub fn learn_classes(
        &self,
        files: Vec<Arc<FileSecrets>>,
        node: &NodeValues,
    ) -> Arc<ClassSecrets> {
        let no_classes = ClassSecrets::default();
        let mut finder = Finder::new(&self.store, node, &no_classes);
        for file in &files {
            finder.leads.extend_from_slice(&file.leads);
            finder.composed.extend_from_slice(&file.composed);
            finder.found.places.extend(&file.places.places);
        }
        finder.rendered(node.parameters, None, Position::default());
        let followed = finder.follow_leads(&files);
        finder.note_built_from_secrets(&[]);
        let (leads, composed) = (
            std::mem::take(&mut finder.leads),
            std::mem::take(&mut finder.composed),
        );
        let places = finder.found.only_places();
        finder.finish(self);
        Arc::new(ClassSecrets {
            files,
            leads,
            followed,
            composed,
            pillar: node.parameters.clone(),
            places,
        })
    }

    /// Whether a node's own file can make a secret of anything that is written, beyond what its classes do.
    pub fn adds_to(&self, classes: &ClassSecrets, node: &NodeValues) -> bool {
        let mut finder = Finder::new(&self.store, node, classes);
        finder.written(node.own_file, Position::default());
        let is_set_here = |key: &KeyPath| node.own_file.descend(key).is_some();
        !finder.found.is_empty()
            || !finder.leads.is_empty()
            || classes.followed.iter().any(is_set_here)
            || classes.leads.iter().any(|lead| lead.references.vary())
    }

    /// Learns what one node adds to the secrets of its classes.
    pub fn learn_node(&self, classes: &ClassSecrets, node: &NodeValues) {
        let mut finder = Finder::new(&self.store, node, classes);
        finder.written(node.own_file, Position::default());
        finder.found.note_keys(node.own_file);
        finder.follow_leads(&classes.files);
        finder.rendered(node.parameters, Some(&classes.pillar), Position::default());
        finder.rendered(node.exports, None, Position::default());
        // Most node files have nothing to do with secrets, and then the classes' texts need no second look.
        let is_involved = node.own_file.any(&|written| {
            finder.is_secret(written)
                || References::of(written, node.syntax)
                    .is_some_and(|found| finder.names_secret(&found))
        });
        if is_involved {
            finder.note_built_from_secrets(&classes.composed);
        }
        finder.finish(self);
    }
}

impl<'a> Finder<'a> {
    fn new(store: &'a SecretStore, node: &'a NodeValues<'a>, classes: &'a ClassSecrets) -> Self {
        Self {
            kinds: store.key_kinds(),
            node,
            classes,
            found: Findings::default(),
            leads: Vec::new(),
            composed: Vec::new(),
        }
    }

    fn finish(self, lesson: &Lesson) {
        lesson.store.add(self.found, self.kinds, lesson.id);
    }

    /// `seen` has been walked from the same position before, so what `value` shares with it is passed over.
    fn walk(
        &mut self,
        value: &Value,
        seen: Option<&Value>,
        at: Position,
        scalar: fn(&mut Self, &Value, Position),
    ) {
        match &value.data {
            Data::Map(mapping) => {
                if at.below_secret_key
                    && let Some(word) = word_in_braces(value)
                {
                    self.found.texts.insert(word.to_string());
                }
                let seen = seen.and_then(Value::as_map);
                for (key, item, earlier) in mapping.beside(seen.unwrap_or(mapping)) {
                    // In a list of variables, the key's part is played by `name`.
                    let is_variable = &*key.name == "value";
                    let earlier = earlier.filter(|_| seen.is_some() && !is_variable);
                    if earlier.is_some_and(|earlier| earlier.is_identical(item)) {
                        continue;
                    }
                    let label = is_variable.then(|| value.get("name")?.as_text()).flatten();
                    let kind = self.kinds.of(label.map_or(key.name, Name::new));
                    let is_spared = kind.spares_mappings && matches!(item.data, Data::Map(_));
                    let inner = Position {
                        below_secret_key: at.below_secret_key || kind.secret && !is_spared,
                        // `endpoint_type: {content: x}` says what `endpoint_type: x` does.
                        descriptive: kind.descriptive || at.descriptive && kind.wraps,
                    };
                    self.walk(item, earlier, inner, scalar);
                }
            }
            Data::List(items) => {
                let mut is_announced = false;
                for item in items.iter() {
                    self.walk(
                        item,
                        None,
                        Position {
                            below_secret_key: at.below_secret_key || is_announced,
                            ..at
                        },
                        scalar,
                    );
                    // The arguments of a command.
                    is_announced =
                        matches!(item.as_text(), Some("--password" | "--token" | "--secret"));
                }
            }
            // These give nothing away.
            Data::Null | Data::Bool(_) => {}
            Data::Text(text) if shapes::is_public(text) => {}
            _ => scalar(self, value, at),
        }
    }

    /// A rendered value carries the place of the literal behind it, so that literal is found whatever its key.
    fn rendered(&mut self, value: &Value, seen: Option<&Value>, at: Position) {
        self.walk(value, seen, at, |finder, scalar, at| {
            let only_names_it = || {
                scalar.is_hole()
                    && References::of(scalar, finder.node.syntax).is_some_and(|found| found.is_lone)
            };
            if at.below_secret_key && !at.descriptive && !only_names_it() {
                finder.found.note_secret(scalar);
            }
            // References may have brought a password into a URL from under any key.
            finder.found.note_shapes(scalar);
        });
    }

    fn written(&mut self, value: &Value, at: Position) {
        self.walk(value, None, at, |finder, scalar, at| {
            let referring = References::of(scalar, finder.node.syntax).map(|references| {
                Arc::new(Referring {
                    written: scalar.clone(),
                    references,
                })
            });
            // A lone reference only names a secret, and showing it is how one finds the source.
            let composed = referring.clone().filter(|it| !it.references.is_lone);
            finder.composed.extend(composed.clone());
            finder.found.note_shapes(scalar);
            if !at.below_secret_key {
                return;
            }
            let is_descriptive =
                at.descriptive || scalar.as_text().is_some_and(shapes::is_descriptive);
            match (&referring, composed) {
                (None, _) if !is_descriptive => finder.found.note_secret(scalar),
                (None, _) => finder.found.note_place(scalar),
                (_, Some(composed)) => {
                    finder.found.note_place(scalar);
                    // In `ab${cd}ef`, the braces may be a part of the password. If `cd` is a key, it stays whole.
                    for target in &composed.references.targets {
                        if let Target::Fixed(key) = target
                            && key.len() == 1
                        {
                            finder.found.texts.insert(key.to_string());
                        }
                    }
                }
                _ => {}
            }
            finder.leads.extend(referring.filter(|_| !is_descriptive));
        });
    }

    /// A key that a secret refers to is secret too, with every value that it ever had. Returns those keys.
    fn follow_leads(&mut self, files: &[Arc<FileSecrets>]) -> FxHashSet<KeyPath> {
        let known = self.classes;
        let changed = known
            .leads
            .iter()
            .filter(|lead| !self.leads_to_nothing_new(lead));
        self.leads.splice(..0, changed.cloned().collect::<Vec<_>>());
        let mut followed = FxHashSet::default();
        let mut index = 0;
        while let Some(lead) = self.leads.get(index).cloned() {
            index += 1;
            let is_whole = lead.references.is_lone;
            for mut target in lead.references.keys(self.node.parameters) {
                // reclass refuses an index at the end of a path, and the author still meant that list.
                if let [list @ .., _] = &target[..]
                    && self
                        .node
                        .parameters
                        .descend(list)
                        .is_some_and(|value| value.as_list().is_some())
                {
                    target = Cow::Owned(list.into());
                }
                let rendered = self.node.parameters.descend(&target);
                // The user and the host in a connection string are no secrets.
                let is_detail = !is_whole && self.is_descriptive(&target, rendered);
                if is_detail || followed.contains(&*target) {
                    continue;
                }
                rendered.inspect(|value| self.rendered(value, None, SECRET));
                let unseen = if known.followed.contains(&*target) {
                    &[]
                } else {
                    files
                };
                for file in unseen
                    .iter()
                    .map(|file| &file.written)
                    .chain([self.node.own_file])
                {
                    file.descend(&target)
                        .inspect(|value| self.written(value, SECRET));
                }
                followed.insert(target.into_owned());
            }
        }
        followed
    }

    /// Whether the node has at the keys of a lead of its classes just what was learnt with them.
    fn leads_to_nothing_new(&self, lead: &Referring) -> bool {
        let is_as_learnt = |target: &KeyPath| {
            let [ours, learnt] =
                [self.node.parameters, &self.classes.pillar].map(|pillar| pillar.descend(target));
            self.node.own_file.descend(target).is_none()
                && ours
                    .zip(learnt)
                    .is_some_and(|(ours, learnt)| ours.is_identical(learnt))
        };
        !lead.references.vary()
            && lead
                .references
                .keys(&Value::NULL)
                .all(|key| is_as_learnt(&key))
    }

    fn is_secret(&self, scalar: &Value) -> bool {
        self.found.holds(scalar) || self.classes.places.holds(scalar)
    }

    fn is_descriptive(&mut self, path: &KeyPath, value: Option<&Value>) -> bool {
        let by_key = path
            .last_key()
            .is_some_and(|key| self.kinds.of(key.name).descriptive);
        by_key
            || value
                .and_then(Value::as_text)
                .is_some_and(shapes::is_descriptive)
    }

    fn names_secret(&self, references: &References) -> bool {
        let holds_secret = |path: &KeyPath| {
            self.node
                .parameters
                .descend(path)
                .is_some_and(|value| value.any(&|inner| self.is_secret(inner)))
        };
        references
            .keys(self.node.parameters)
            .any(|key| holds_secret(&key))
    }

    /// A short secret cannot be searched for in other text, so the texts that are built from one are noted.
    fn note_built_from_secrets(&mut self, more: &[Arc<Referring>]) {
        let mut waiting = Vec::from_iter(self.composed.iter().chain(more));
        loop {
            let built: Vec<&Value> = waiting
                .extract_if(.., |it| {
                    self.is_secret(&it.written) || self.names_secret(&it.references)
                })
                .map(|it| &it.written)
                .collect();
            if built.is_empty() {
                return;
            }
            let spans = built
                .iter()
                .filter_map(|written| Some((written.span?, written.digest())));
            self.found
                .templates
                .extend(spans.collect::<Vec<(Span, u64)>>());
        }
    }
}
