//! The configuration of another state of the model: a second checkout, or a git revision.
//!
//! That state is read as if it lay in the model's place. So the engine, the Salt master's settings and the
//! flags hold for both sides of a comparison, and only `reclass-config.yml` and `.kapitan` can differ.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};

use super::discovery::Search;
use super::host::same_place;
use super::options::BASE;
use super::own_settings::OwnSettings;
use super::storage::{FileTree, OnDisk, Point, Revision};
use super::{Config, Snapshot, folders};
use crate::source::{Code, Diagnostic, Gap, Name};

/// The older side of a comparison, before its files are listed.
pub struct Older {
    config: Config,
    /// What differs from the present side, or may, without showing in any pillar.
    caveats: Vec<Diagnostic>,
    unversioned: Vec<PathBuf>,
}

/// The same with its files.
pub struct OlderModel {
    pub model: Arc<Snapshot>,
    pub caveats: Vec<Diagnostic>,
    /// The places, without links, that it has only as they are now.
    pub unversioned: Vec<PathBuf>,
}

impl Older {
    /// Its files beside those of `model`, with all that cannot be compared.
    pub fn load(mut self, model: &Snapshot) -> OlderModel {
        let older = model.load_older(self.config);
        self.caveats.extend(caveats_of_files(model, &older));
        if !same_place(&model.config.root, &older.config.root) {
            self.unversioned.extend(shared_targets(model, &older));
        }
        OlderModel {
            model: older,
            caveats: self.caveats,
            unversioned: self.unversioned,
        }
    }
}

impl OlderModel {
    /// Whether `fault` is an error in a file without history, or a class that is missing from such a place.
    /// Both sides have it, however new it is.
    pub fn cannot_date(&self, fault: &Diagnostic) -> bool {
        let config = &self.model.config;
        let class = fault.missing.filter(|_| fault.code == Code::ClassNotFound);
        let related = fault.related.iter().map(|(span, _)| span);
        let files = fault
            .span
            .iter()
            .chain(related)
            .map(|span| config.path_on_disk(span.file));
        let places = files.chain(class.map(|class| config.classes.join(class.replace('.', "/"))));
        fault.is_error()
            && !self.unversioned.is_empty()
            && places
                .filter_map(|path| nearest_real_place(&path))
                .any(|real| self.unversioned.iter().any(|place| real.starts_with(place)))
    }
}

/// The real path of what lies at `path`, or else nearest above it. A dangling link is its own place.
fn nearest_real_place(path: &Path) -> Option<PathBuf> {
    let nearest = path
        .ancestors()
        .find(|above| above.symlink_metadata().is_ok())?;
    let of_link = || {
        Some(
            nearest
                .parent()?
                .canonicalize()
                .ok()?
                .join(nearest.file_name()?),
        )
    };
    nearest.canonicalize().ok().or_else(of_link)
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
            caveats.extend(self.other_engine(&config));
            Ok(Older {
                config,
                caveats,
                unversioned: Vec::new(),
            })
        };
        // As plain text, since an excerpt would show this checkout's file.
        read().map_err(|error| anyhow!("cannot compare with {}: {error:#}", checkout.display()))
    }

    /// The model as it was at a git revision.
    pub fn at_revision(&self, revision: &str) -> Result<Older> {
        // As plain text, since an excerpt would show the file as it is now.
        let (config, tree) = self
            .read_git(Point::Revision(revision.into()))
            .map_err(|error| anyhow!("cannot read the model at {revision}: {error:#}"))?;
        let mut caveats = tree.caveats(self);
        caveats.extend(self.other_engine(&config));
        Ok(Older {
            config,
            caveats,
            unversioned: tree.unversioned(),
        })
    }

    /// The model as git's index holds it, which is what a commit would record.
    pub fn as_staged(&self) -> Result<Self> {
        let (config, _) = self
            .read_git(Point::Index)
            .map_err(|error| anyhow!("cannot read the staged model: {error:#}"))?;
        Ok(config)
    }

    fn read_git(&self, point: Point) -> Result<(Self, Arc<Revision>)> {
        self.require_plain_folders()?;
        let tree = Arc::new(Revision::open(self, point)?);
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
        Ok((config, tree))
    }

    fn read_from(&self, tree: Arc<dyn FileTree>, checkout: &Path) -> Result<Self> {
        // A key that was secret then is still one to hide.
        let own = OwnSettings::read(&*tree, checkout);
        let secret_keys = own.map_or_else(|_| Vec::new(), |own| own.secret_keys);
        if self.reclass().is_none() {
            return Ok(Self {
                root: checkout.into(),
                nodes: checkout.into(),
                classes: checkout.into(),
                tree,
                secret_keys,
                ..self.clone()
            });
        }
        let (wanted, host) = &self.search;
        self.require_plain_folders()?;
        let other =
            Search::new(wanted, host).reclass(&self.root, self.origin(BASE), tree, checkout)?;
        other.require_plain_folders()?;
        Ok(Self {
            secret_keys,
            ..other
        })
    }

    /// A model that is put together from branches has no one checkout or revision.
    fn require_plain_folders(&self) -> Result<()> {
        ensure!(
            self.stores.is_none(),
            "its storage_type gives it no one history or folder; point -b at a checkout of the model"
        );
        Ok(())
    }

    /// A warning if the older side is meant for another engine, by its pin or by being Kapitan's.
    fn other_engine(&self, older: &Self) -> Option<Diagnostic> {
        let (wanted, host) = &self.search;
        let ours = self.reclass()?.profile;
        let theirs = Search::new(wanted, host)
            .engine_of(&self.root, &*older.tree, &older.root)
            .ok()?;
        let reason =
            format!("the older side is meant for {theirs}, but both are read under {ours}");
        let warning = Gap::NotCompared {
            reason,
            places: Vec::new(),
        }
        .diagnostic()
        .hint("`diff --to-engine` shows what a change of engine does");
        (theirs != ours).then_some(warning)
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
                let reason = format!(
                    "both sides read the {kind} folder {name}, so a change there does not show"
                );
                warnings.push(
                    Gap::NotCompared {
                        reason,
                        places: Vec::new(),
                    }
                    .diagnostic(),
                );
            }
        }
        warnings
    }
}

/// What the listed files of the older side show to be wrong with a comparison.
fn caveats_of_files(model: &Snapshot, older: &Snapshot) -> Vec<Diagnostic> {
    let warnings = [
        not_compared(
            "empty or out of reach on the older side, so nodes may only seem added or repaired",
            missing_on_older_side(model, older),
        ),
        not_compared(
            "a link of the older side that leads into this checkout, so a change there does not show",
            links_into(model, older),
        ),
    ];
    warnings
        .into_iter()
        .flatten()
        .map(Gap::diagnostic)
        .collect()
}

/// `None` without `places`.
pub(super) fn not_compared(reason: &str, mut places: Vec<Name>) -> Option<Gap> {
    places.sort();
    places.dedup();
    let reason = reason.into();
    (!places.is_empty()).then_some(Gap::NotCompared { reason, places })
}

/// Where a link of both checkouts ends in one place, as those to the formulas do.
fn shared_targets(model: &Snapshot, older: &Snapshot) -> Vec<PathBuf> {
    let shared = older.listing.links.iter().filter_map(|link| {
        let target = link.canonicalize().ok()?;
        (model.config.real_path(older.config.path_in_model(link)) == target).then_some(target)
    });
    shared.collect()
}

/// The links that lead nowhere and the folders that give nothing in `older` alone, such as the submodules of
/// a fresh clone. The nodes that need them fail there, and would pass for repaired.
fn missing_on_older_side(model: &Snapshot, older: &Snapshot) -> Vec<Name> {
    let has_content = |side: &Snapshot, path: &Path| {
        let tree = &side.config.tree;
        tree.is_file(path) || tree.entries(path).is_ok_and(|inside| !inside.is_empty())
    };
    let places = older.listing.links.iter().chain(&older.listing.folders);
    places
        .filter(|path| !has_content(older, path))
        .map(|path| older.config.path_in_model(path))
        .filter(|name| has_content(model, &model.config.path_on_disk(*name)))
        .collect()
}

/// The links of another checkout that end in the folder of `model`, as absolute ones do.
fn links_into(model: &Snapshot, older: &Snapshot) -> Vec<Name> {
    let [Some(ours), Some(theirs)] = [model, older].map(|side| OnDisk.real_path(&side.config.root))
    else {
        return Vec::new();
    };
    // One checkout can lie inside the other.
    let is_ours = |target: PathBuf| {
        target.starts_with(&ours) && !(theirs.starts_with(&ours) && target.starts_with(&theirs))
    };
    let links = older.listing.links.iter();
    links
        .filter(|link| older.config.tree.real_path(link).is_some_and(is_ours))
        .map(|link| older.config.path_in_model(link))
        .collect()
}
