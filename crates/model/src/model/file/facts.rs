//! What a file says, worked out once from its text. Every snapshot that has the file shares it.
//!
//! Each fact is made when it is first asked for, on whichever thread asks.

use std::hash::BuildHasher;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxBuildHasher;

use super::{File, Parsed, has};
use crate::settings::{Config, Dialect, Kind};
use engine::reclass::Behaviour;
use engine::secrets::{FileSecrets, KeyId, SecretStore, Syntax};
use engine::source::{Code, Name, Span};
use engine::yaml::{self, Key, MergeKey, Skimmed, Step, Value};

#[derive(Default)]
pub(super) struct Facts {
    written: OnceLock<Box<Value>>,
    merge_keys: OnceLock<Box<[MergeKey]>>,
    secrets: OnceLock<Arc<FileSecrets>>,
}

impl File {
    /// The parameters that this file itself sets, with references unresolved. For a file of a hierarchy_pillar tree,
    /// its whole content.
    pub fn written(&self, config: &Config) -> Value {
        let make = || match self.parsed(config) {
            Parsed::Entity(entity) => entity.written_parameters(),
            Parsed::PillarFile(pillar_file) => pillar_file.root.clone(),
        };
        // A fleet has thousands of small files. Making this anew for each of those costs less than the memory to keep it.
        const SMALL_BYTES: usize = 1024;
        match &self.content(config).text {
            Ok(text) if text.len() <= SMALL_BYTES => make(),
            _ => Value::clone(self.facts.written.get_or_init(|| make().into())),
        }
    }

    /// The part of `written` at one top-level key, which is quicker to get than the whole.
    pub(crate) fn written_at(&self, config: &Config, key: Key) -> Option<Value> {
        match self.parsed(config) {
            Parsed::Entity(entity) => entity.written_parameter(key),
            Parsed::PillarFile(pillar_file) => pillar_file.root.child(Step::Key(key)).cloned(),
        }
    }

    /// The uses of YAML's `<<` in this file's parameters. Few files have any, and the rest are not parsed again.
    pub fn merge_keys(&self, config: &Config) -> &[MergeKey] {
        let has_one = |text: &Arc<str>| {
            let mut after_marks = text.split("<<").skip(1);
            after_marks.any(|rest| rest.trim_start().starts_with(':'))
        };
        self.facts.merge_keys.get_or_init(|| {
            let text = self.text(config).filter(has_one);
            let mut merges = text.map_or_else(Vec::new, |text| yaml::merge_keys(self.path, &text));
            if config.reclass().is_some() {
                merges.retain_mut(|it| !it.keys.is_empty() && &*it.keys.remove(0) == "parameters");
            }
            merges.into()
        })
    }

    /// The names of the classes that this file includes directly, with references unresolved. For a file of a
    /// hierarchy_pillar tree, its parents.
    pub fn includes(&self, config: &Config) -> Vec<Name> {
        self.include_lines(config)
            .into_iter()
            .map(|(name, _)| name)
            .collect()
    }

    /// The classes that this file includes directly, each with the position of its name. The position is `None` where
    /// it is not known, as for the parents of a hierarchy_pillar file.
    pub fn include_lines(&self, config: &Config) -> Vec<(Name, Option<Span>)> {
        match (self.parsed(config), &config.dialect) {
            (Parsed::PillarFile(file), Dialect::Hierarchy(settings)) => file
                .parents(settings)
                .into_iter()
                .map(|name| (name, None))
                .collect(),
            _ => self
                .entity(config)
                .iter()
                .flat_map(|entity| &entity.classes)
                .map(|class| (class.name, class.span))
                .collect(),
        }
    }

    /// Which of this file's values are secret, and which lead to other secrets. `None` if the file cannot be read.
    ///
    /// The text is only skimmed and not parsed, so an answer about one node can afford to ask this of every file.
    pub(crate) fn secrets(&self, config: &Config, store: &SecretStore) -> Option<Arc<FileSecrets>> {
        // A file in another encoding does not load, yet its passwords may have copies in those that do.
        let despite_encoding = || {
            let error = self.content(config).text.as_ref().err()?;
            let bytes = (error.code == Code::NotUtf8)
                .then(|| config.tree.bytes(&config.path_on_disk(self.path)))?;
            Some(String::from_utf8_lossy(&bytes.ok()?).into())
        };
        let text: Arc<str> = self.text(config).or_else(despite_encoding)?;
        let is_yaml_1_2 = has(config, Behaviour::Yaml12);
        let make = || {
            let syntax = match &config.dialect {
                Dialect::Reclass(settings) => Some(settings.clone() as Arc<dyn Syntax>),
                Dialect::Hierarchy(_) => None,
            };
            let written = Skimmed::of_text(self.path, text.clone(), is_yaml_1_2);
            FileSecrets::new(
                written,
                (self.name, self.kind == Kind::Node),
                syntax,
                pasted_to,
            )
        };
        let shared = || {
            let syntax = config
                .reclass()
                .map(|it| (it.profile, &it.reference.open, &it.delimiter));
            store.facts_of(
                (self.path, text.clone(), FxBuildHasher.hash_one(syntax)),
                make,
            )
        };
        Some(self.facts.secrets.get_or_init(shared).clone())
    }
}

/// The key `parameters:_param`, if `mapping` is the path of the parameters of a node definition or a classify rule. The
/// reclass formula pastes them there.
fn pasted_to(mapping: &[&str]) -> Option<KeyId> {
    matches!(
        mapping,
        [
            _,
            "reclass",
            "storage",
            ..,
            "params" | "node_param" | "cluster_param"
        ]
    )
    .then(|| KeyId::default().then("parameters").then("_param"))
}
