//! The configuration of another state of the model: a second checkout, or a copy of a revision.
//!
//! That state is read as if it lay in the model's place. So the Salt master's settings and the flags hold
//! for both sides of a comparison, and only `reclass-config.yml` can differ.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};

use super::discovery::Search;
use super::host::same_place;
use super::options::BASE;
use super::{Config, Snapshot, folders};
use crate::source::{Code, Diagnostic, Name, words};

impl Config {
    /// The model in another checkout.
    pub fn moved_to(&self, checkout: &Path) -> Result<Self> {
        let checkout = self.search.1.absolute(checkout);
        let own_file = checkout.join(&*self.path_in_model(&self.own_file()));
        let moved = self.read_from(&own_file, &checkout);
        let checked = moved.and_then(|moved| {
            let moved = folders::require(moved)?;
            // Every node would fail there, and count as repaired here.
            ensure!(
                moved.classes.is_dir() || !self.classes.is_dir(),
                "it has no folder {}",
                moved.path_in_model(&moved.classes)
            );
            Ok(moved)
        });
        // As plain text, since an excerpt would show this checkout's file.
        checked.map_err(|error| anyhow!("cannot compare with {}: {error:#}", checkout.display()))
    }

    /// The model as it would be with `file` for its `reclass-config.yml`.
    pub fn with_own_file(&self, file: &Path) -> Result<Self> {
        self.read_from(file, &self.root)
    }

    fn read_from(&self, own_file: &Path, checkout: &Path) -> Result<Self> {
        if self.reclass().is_none() {
            return Ok(Self {
                root: checkout.into(),
                nodes: checkout.into(),
                classes: checkout.into(),
                ..self.clone()
            });
        }
        let (wanted, host) = &self.search;
        self.require_plain_folders()?;
        let search = Search::new(wanted, host);
        let other = search.reclass(&self.root, self.origin(BASE), Some(own_file), checkout)?;
        other.require_plain_folders()?;
        Ok(other)
    }

    /// A model that is put together from branches has no one checkout or revision.
    pub fn require_plain_folders(&self) -> Result<()> {
        ensure!(
            self.stores.is_none(),
            "its storage_type gives it no one history or folder; point -b at a checkout of the model"
        );
        Ok(())
    }

    /// The model in a temporary folder that stands for `/`.
    pub fn copied_into(self, copy: &Path) -> Self {
        let inside = |path: &PathBuf| copy.join(path.strip_prefix("/").unwrap_or(path));
        Self {
            root: inside(&self.root),
            nodes: inside(&self.nodes),
            classes: inside(&self.classes),
            copied_into: Some(copy.into()),
            ..self
        }
    }

    /// A warning for each folder that another checkout reads too, since no edit in it can show.
    pub fn shared_folders(&self, other: &Self) -> Vec<Diagnostic> {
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
    let has_content = |path: &Path| {
        path.is_file()
            || path
                .read_dir()
                .is_ok_and(|mut inside| inside.next().is_some())
    };
    let places = older.listing.links.iter().chain(&older.listing.folders);
    let mut missing: Vec<Name> = places
        .filter(|path| !has_content(path))
        .map(|path| older.config.path_in_model(path))
        .filter(|name| has_content(&model.config.path_on_disk(*name)))
        .collect();
    missing.sort();
    missing.dedup();
    let message = format!(
        "empty or out of reach on the older side, so nodes may only seem added or repaired: {}",
        words::some_of(&missing, 3)
    );
    (!missing.is_empty()).then(|| Diagnostic::new(Code::NotCompared, message))
}
