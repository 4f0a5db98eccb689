//! The configuration of another state of the model: a second checkout, or a git revision.
//!
//! That state is read as if it lay in the model's place. So the engine, the Salt master's settings and the
//! flags hold for both sides of a comparison, and only `reclass-config.yml` and `.kapitan` can differ.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};

use super::discovery::Search;
use super::host::same_place;
use super::options::BASE;
use super::own_settings::{OWN_FILE, OwnSettings};
use super::storage::{FileTree, OnDisk, Revision};
use super::{Config, Snapshot, folders};
use crate::source::{Code, Diagnostic, Name, words};

/// The older side of a comparison, before its files are listed.
pub struct Older {
    pub config: Config,
    /// What differs from the present side, or may, without showing in any pillar.
    pub caveats: Vec<Diagnostic>,
}

impl Config {
    /// The model in another checkout.
    pub fn in_checkout(&self, checkout: &Path) -> Result<Older> {
        let checkout = self.search.1.absolute(checkout);
        let read = || {
            let config = folders::require(self.read_from(Arc::new(OnDisk), &checkout)?)?;
            // Every node would fail there, and count as repaired here.
            ensure!(
                config.classes.is_dir() || !self.classes.is_dir(),
                "it has no folder {}",
                config.path_in_model(&config.classes)
            );
            let mut caveats = self.shared_folders(&config);
            caveats.extend(self.other_pin(&config));
            Ok(Older { config, caveats })
        };
        // As plain text, since an excerpt would show this checkout's file.
        read().map_err(|error| anyhow!("cannot compare with {}: {error:#}", checkout.display()))
    }

    /// The model as it was at a git revision.
    pub fn at_revision(&self, revision: &str) -> Result<Older> {
        let read = || {
            self.require_plain_folders()?;
            let tree = Arc::new(Revision::open(self, revision)?);
            let config = self.read_from(tree.clone(), &self.root)?;
            let has_history = tree.read_folder(&config.classes)?;
            if self.classes.is_dir() {
                let name = config.path_in_model(&config.classes);
                ensure!(
                    tree.is_folder(&config.classes),
                    "the classes folder '{name}' is not in it"
                );
                ensure!(
                    has_history,
                    "the classes folder '{name}' is in no git repository"
                );
            }
            tree.read_folder(&config.nodes)?;
            let mut caveats = tree.caveats(self);
            caveats.extend(self.other_pin(&config));
            Ok(Older { config, caveats })
        };
        // As plain text, since an excerpt would show the file as it is now.
        read().map_err(|error| anyhow!("cannot read the model at {revision}: {error:#}"))
    }

    fn read_from(&self, tree: Arc<dyn FileTree>, checkout: &Path) -> Result<Self> {
        if self.reclass().is_none() {
            return Ok(Self {
                root: checkout.into(),
                nodes: checkout.into(),
                classes: checkout.into(),
                tree,
                ..self.clone()
            });
        }
        let (wanted, host) = &self.search;
        self.require_plain_folders()?;
        let other =
            Search::new(wanted, host).reclass(&self.root, self.origin(BASE), tree, checkout)?;
        other.require_plain_folders()?;
        Ok(other)
    }

    /// A model that is put together from branches has no one checkout or revision.
    fn require_plain_folders(&self) -> Result<()> {
        ensure!(
            self.stores.is_none(),
            "its storage_type gives it no one history or folder; point -b at a checkout of the model"
        );
        Ok(())
    }

    /// A warning if the older side pins another engine. A pin that is only new says nothing of an upgrade.
    fn other_pin(&self, older: &Self) -> Option<Diagnostic> {
        let pin = |side: &Self| {
            let own = OwnSettings::read(&*side.tree, &side.root).ok()?;
            Some((
                own.engine.map(|(version, _)| version),
                own.python.map(|(python, _)| python),
            ))
        };
        let earlier = pin(older).filter(|pin| *pin != (None, None))?;
        let message = format!(
            "the older side pins another engine in {OWN_FILE}, but both are read under {}",
            self.reclass()?.profile
        );
        let warning = Diagnostic::new(Code::NotCompared, message)
            .hint("`diff --to-engine` shows what a change of engine does");
        (Some(earlier) != pin(self)).then_some(warning)
    }

    /// A warning for each folder that another checkout reads too, since no edit in it can show.
    fn shared_folders(&self, other: &Self) -> Vec<Diagnostic> {
        if same_place(&self.root, &other.root) {
            return Vec::new();
        }
        let pairs = [
            ("classes", &self.classes, &other.classes),
            ("nodes", &self.nodes, &other.nodes),
        ];
        let mut warnings = Vec::new();
        for (kind, ours, theirs) in pairs {
            if ours.is_dir() && same_place(ours, theirs) {
                let name = self.path_in_model(ours);
                let message = format!(
                    "both sides read the {kind} folder {name}, so a change there does not show"
                );
                warnings.push(Diagnostic::new(Code::NotCompared, message));
            }
        }
        warnings
    }
}

/// A warning about the links that lead nowhere and the folders that give nothing in `older` alone, such as
/// the submodules of a fresh clone. The nodes that need them fail there, and would pass for repaired.
pub fn missing_on_older_side(model: &Snapshot, older: &Snapshot) -> Option<Diagnostic> {
    let has_content = |side: &Snapshot, path: &Path| {
        let tree = &side.config.tree;
        tree.is_file(path) || tree.entries(path).is_ok_and(|inside| !inside.is_empty())
    };
    let places = older.listing.links.iter().chain(&older.listing.folders);
    let mut missing: Vec<Name> = places
        .filter(|path| !has_content(older, path))
        .map(|path| older.config.path_in_model(path))
        .filter(|name| has_content(model, &model.config.path_on_disk(*name)))
        .collect();
    missing.sort();
    missing.dedup();
    let message = format!(
        "empty or out of reach on the older side, so nodes may only seem added or repaired: {}",
        words::some_of(&missing, 3)
    );
    (!missing.is_empty()).then(|| Diagnostic::new(Code::NotCompared, message))
}
