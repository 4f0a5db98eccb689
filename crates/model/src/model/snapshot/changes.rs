//! Makes the next snapshot: from the disk as it is now, or with edits laid over it in memory.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::Result;
use rayon::prelude::*;

use super::{Snapshot, sorted};
use crate::model::index::{Changed, Index};
use crate::model::{File, Listing, listing};
use crate::settings::{Config, Kind};
use engine::bulk::map_on_all_cores;
use engine::reclass::{Engine, Profile};
use engine::source::{Fallible, Gap, Name, Span};
use engine::yaml::KeyPath;

/// The node definition or classify rule that put a parameter into a file that a Salt master generates.
#[derive(Clone, Debug)]
pub struct Author {
    /// Names the definition or rule for the user.
    pub description: String,
    /// Where the rule writes the value, if that is known directly. Otherwise `copied_from` leads to the place.
    pub span: Option<Span>,
    /// The master node, and the key in its pillar, that the value was copied from.
    pub copied_from: Option<(Name, KeyPath)>,
    /// True if the parameter was written in memory by a simulated event or regeneration, and false if it was traced
    /// back from a file that a master has really written.
    pub is_simulated: bool,
}

/// Changes to lay over a snapshot, in memory.
#[derive(Default)]
pub struct Edits {
    /// The new text of each file, by its path in the model. `None` deletes the file.
    pub files: BTreeMap<Name, Option<Arc<str>>>,
    /// What wrote each generated parameter, by the file's path and the name of the `_param`.
    pub authors: Vec<((Name, Name), Author)>,
}

impl Snapshot {
    /// The model as it is on disk now. Returns this very snapshot if nothing has changed, or if it is read at a commit.
    ///
    /// Every file that was read is compared, so no list of changes is needed, and a lost file-system event does no
    /// harm.
    pub fn reload(self: &Arc<Self>) -> Result<Arc<Self>> {
        if self.config.at.is_some() {
            return Ok(self.clone());
        }
        let (wanted, host) = self.config.search.clone();
        let config = Config::find(wanted, host)?;
        let mut others = self.other_entries.get().into_iter().flatten();
        if !config.is_same_as(&self.config)
            || others.any(|it| !Arc::ptr_eq(&it.relisted(&it.config), it))
        {
            return Ok(Self::load_with_secrets(config, self.secrets.clone()));
        }
        Ok(self.relisted(&config))
    }

    fn relisted(self: &Arc<Self>, config: &Config) -> Arc<Self> {
        let (found, listing) = listing::scan(config);
        let mut changed =
            found.len() != self.index.by_path.keys().count() || listing != *self.listing;
        let mut files = Vec::with_capacity(found.len());
        let are_current = map_on_all_cores(&found, |file| {
            self.file(file.path)
                .map_or(Some(false), |known| known.is_current(file, config))
        });
        for (file, current) in found.into_iter().zip(are_current) {
            let known = self.index.by_path.get(&file.path);
            changed |= current == Some(false);
            files.push(
                known
                    .filter(|_| current == Some(true))
                    .cloned()
                    .unwrap_or(file),
            );
        }
        if !changed {
            return self.clone();
        }
        let index = Index::new(&self.config, files.clone());
        let next = self.successor(Arc::new(listing), index);
        let is_new = |file: &Arc<File>| {
            !self
                .file(file.path)
                .is_some_and(|it| std::ptr::eq(it, &**file))
        };
        next.add_secrets_of(files.into_iter().filter(is_new));
        Arc::new(next)
    }

    /// The gap that lists the files which this snapshot has read and which were written on disk after `start`. Files
    /// are read when they are first needed, so such a file may not fit the others. `None` if there are none.
    pub fn written_since(&self, start: SystemTime) -> Option<Gap> {
        let period = start..SystemTime::now();
        let written = self
            .files()
            .filter(|file| self.config.at.is_none() && file.was_written_in(&period, &self.config));
        let written = sorted(written.map(|file| &file.path));
        (!written.is_empty()).then_some(Gap::WrittenMeanwhile(written))
    }

    /// Loads another state of this model, such as an older revision, from `config`. A file with the same text in both
    /// states is shared, and so parsed only once.
    pub fn load_sharing(&self, config: Config) -> Arc<Self> {
        let (files, listing) = listing::scan(&config);
        let parses_alike = self.config.renders_like(&config);
        let shared = |theirs: Arc<File>| {
            let is_same = |ours: &&Arc<File>| {
                parses_alike
                    && (ours.kind, ours.name) == (theirs.kind, theirs.name)
                    && ours.has_text_of(&self.config, &theirs, &config)
            };
            let ours = self
                .index
                .by_path
                .get(&theirs.path)
                .filter(is_same)
                .cloned();
            ours.unwrap_or(theirs)
        };
        let files = files.into_par_iter().map(shared).collect();
        Self::of_files(config, files, listing, self.secret_store().cloned())
    }

    /// A new snapshot with the texts of `files` laid over this one in memory; `None` deletes a file. It records no
    /// authors of generated parameters, and serves to step through a long series of states, such as a history.
    pub fn next_in_series(&self, files: BTreeMap<Name, Option<Arc<str>>>) -> Arc<Self> {
        let authors = Vec::new();
        self.edited(Edits { files, authors })
    }

    /// A new snapshot with `edits` laid over this one in memory. The disk is not touched, and unchanged files are
    /// shared.
    pub fn edited(&self, edits: Edits) -> Arc<Self> {
        let file = |path: Name, text: Option<Arc<str>>| {
            let file = match self.file(path) {
                Some(known) => known.with_text(&self.config, text?),
                None => self.new_file(path)?.with_text(&self.config, text?),
            };
            Some(Arc::new(file))
        };
        let mut overlay = self.overlay.clone();
        for (path, text) in &edits.files {
            overlay.set(*path, Some(text.clone()));
        }
        let files = edits.files.into_iter();
        let mut files: Vec<_> = files.map(|(path, text)| (path, file(path, text))).collect();
        let mut listing = self.listing.clone();
        if self.config.has_class_sets() {
            // An edit can move a node into an environment that no node was in.
            let nodes = files.par_iter().filter_map(|(_, file)| file.as_deref());
            let nodes = nodes.filter(|file| file.kind == Kind::Node);
            let (classes, more) =
                listing::class_sets(&self.config, nodes, |set| self.has_listed(set));
            files.splice(..0, classes.into_iter().map(|file| (file.path, Some(file))));
            Arc::make_mut(&mut listing).extend(more);
        }
        let new = Vec::from_iter(files.iter().filter_map(|(_, file)| file.clone()));
        let mut edited = self.successor(listing, self.index.edited(&self.config, files));
        edited.add_secrets_of(new.into_iter());
        edited.overlay = overlay;
        edited.other_engines = self.other_engines.for_edited_snapshot();
        edited.authors = self.authors.clone();
        for ((path, parameter), author) in edits.authors {
            let mut of_file = edited.authors.get(&path).cloned().unwrap_or_default();
            Arc::make_mut(&mut of_file).insert(parameter, author);
            edited.authors.set(path, Some(of_file));
        }
        Arc::new(edited)
    }

    /// This model, with its in-memory edits, under the reclass engine `profile`. The files are listed again, as engines
    /// differ in which files they read and in how they name them. Fails for a hierarchy_pillar tree.
    pub fn with_profile(&self, profile: Profile) -> Fallible<Arc<Self>> {
        let stored = self.load_beside(self.config.with_profile(profile)?);
        Ok(self.lay_edits_over(&stored))
    }

    /// A new snapshot that is `stored` with all of this snapshot's in-memory edits laid over it.
    pub fn lay_edits_over(&self, stored: &Arc<Self>) -> Arc<Self> {
        let files = self
            .overlay
            .iter()
            .map(|(path, text)| (*path, text.clone()));
        let authors = self.authors.iter().flat_map(|(path, of_file)| {
            of_file
                .iter()
                .map(|(parameter, author)| ((*path, *parameter), author.clone()))
        });
        stored.edited(Edits {
            files: files.collect(),
            authors: authors.collect(),
        })
    }

    /// The nodes and classes whose files have changed since `earlier`, a snapshot from which this one was derived by
    /// reloads or edits. `None` if the two do not share one `Config`, or the model's own errors differ, so that any
    /// node may have changed.
    pub fn changed_since(&self, earlier: &Self) -> Option<Changed> {
        let comparable =
            Arc::ptr_eq(&self.config, &earlier.config) && self.errors().eq(earlier.errors());
        // The files of defined nodes are made anew for each state of a model, mostly with the same text.
        let same = |ours: &Arc<File>, theirs: &Arc<File>| {
            let is_made = |it: &Self| it.overlay.get(&ours.path).is_some();
            Arc::ptr_eq(ours, theirs)
                || ours.path == theirs.path
                    && is_made(self)
                    && is_made(earlier)
                    && ours.has_text_of(&self.config, theirs, &earlier.config)
        };
        comparable.then(|| self.changed_by(earlier, same))
    }

    /// The nodes and classes whose files have another text in `other`, which may have been loaded on its own, as a
    /// revision is. `None` if the settings, the model's own errors or the master's other `reclass` entries differ, so
    /// that any node may.
    pub fn differences_from(&self, other: &Self) -> Option<Changed> {
        let comparable = self.config.renders_like(&other.config)
            && self.errors().eq(other.errors())
            && self.has_other_entries_of(other);
        let same = |ours: &Arc<File>, theirs: &Arc<File>| {
            Arc::ptr_eq(ours, theirs)
                || ours.path == theirs.path && ours.has_text_of(&self.config, theirs, &other.config)
        };
        comparable.then(|| self.changed_by(other, same))
    }

    fn changed_by(
        &self,
        other: &Self,
        same: impl Fn(&Arc<File>, &Arc<File>) -> bool + Sync,
    ) -> Changed {
        let mut changed = self.index.changed_since(&other.index, same);
        changed.nodes = self.go_by(changed.nodes.into_iter());
        changed
    }

    /// The sorted paths of the files that only one of this snapshot and `other` has, or whose texts differ.
    pub fn files_unlike(&self, other: &Self) -> Vec<Name> {
        let differs = |file: &&File| {
            other.file(file.path).is_none_or(|theirs| {
                !std::ptr::eq(theirs, *file)
                    && !file.has_text_of(&self.config, theirs, &other.config)
            })
        };
        let gone = other.files().filter(|file| self.file(file.path).is_none());
        sorted(
            self.files()
                .filter(differs)
                .chain(gone)
                .map(|file| &file.path),
        )
    }

    /// The sorted paths of the files that were added or removed since `earlier`, or that `earlier` has read with
    /// another text. A change to a file that `earlier` never read does not show.
    pub fn edited_since(&self, earlier: &Self) -> Vec<Name> {
        let differs = |file: &&File| match earlier.file(file.path) {
            Some(old) => {
                !std::ptr::eq(old, *file)
                    && old.is_read()
                    && old.text(&earlier.config) != file.text(&self.config)
            }
            None => true,
        };
        sorted(
            self.files()
                .filter(differs)
                .chain(earlier.files().filter(|old| self.file(old.path).is_none()))
                .map(|file| &file.path),
        )
    }

    pub(super) fn successor(&self, listing: Arc<Listing>, index: Index) -> Self {
        let engine = self
            .engine
            .as_ref()
            .map(|engine| engine.after(&index.changed_since(&self.index, Arc::ptr_eq).classes));
        Self {
            other_entries: self.other_entries.clone(),
            own_names: self.own_names.clone(),
            ..Self::new(
                self.config.clone(),
                listing,
                index,
                engine,
                self.secret_store().cloned(),
            )
        }
    }

    /// Frees the caches of a snapshot that is kept only for comparison.
    pub fn forget(&self) {
        self.engine.iter().for_each(Engine::forget);
        self.other_engines.forget();
        self.usage.forget();
    }
}

impl Config {
    /// Whether equal files give equal pillars under this configuration and `other`. Where the folders lie makes no
    /// difference.
    fn renders_like(&self, other: &Self) -> bool {
        let in_force = |config: &Self| -> Vec<_> {
            let settings = config.settings.iter().filter(|setting| {
                !setting.name.ends_with("_uri") && !setting.name.ends_with("data_path")
            });
            settings
                .map(|setting| (setting.name, setting.value.clone()))
                .collect()
        };
        let profile = |config: &Self| config.reclass().map(|settings| settings.profile);
        in_force(self) == in_force(other) && profile(self) == profile(other)
    }
}
