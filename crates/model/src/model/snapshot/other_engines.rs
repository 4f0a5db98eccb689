//! Tries a failing node under the other engines, for a hint.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

use super::Snapshot;
use crate::model::listing;
use crate::settings::Config;
use engine::pillar::{Depth, Rendered, Subject};
use engine::reclass::{Behaviour, Profile};
use engine::source::{Code, Diagnostic, Stage};

type Models = Arc<[Arc<Snapshot>]>;

/// A snapshot's files under each other engine, listed when they are first needed.
#[derive(Default)]
pub(crate) struct OtherEngines {
    /// Without edits. Listing a fleet is slow, so all the simulations of one snapshot share these.
    /// The first have only the classes, and the second the nodes too.
    stored: Arc<[Remembered; 2]>,
    edited: [Remembered; 2],
}

#[derive(Default)]
struct Remembered(Mutex<Option<Models>>);

impl Remembered {
    fn lock(&self) -> MutexGuard<'_, Option<Models>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn or_make(&self, make: impl FnOnce() -> Models) -> Models {
        let known = self.lock().clone();
        // Made outside the lock: a thread that waits for a listing may take on another render.
        let models = known.unwrap_or_else(make);
        self.lock().get_or_insert(models).clone()
    }
}

impl OtherEngines {
    pub(crate) fn for_edited_snapshot(&self) -> Self {
        Self {
            stored: self.stored.clone(),
            edited: Default::default(),
        }
    }

    pub(crate) fn forget(&self) {
        for models in self.stored.iter().chain(&self.edited) {
            models.lock().take();
        }
    }
}

impl Snapshot {
    /// Tells the first error of a failing node of an engine under which the node renders.
    pub(super) fn hint_at_other_engine(&self, node: &mut Rendered) {
        let Some(settings) = self.config.reclass() else {
            return;
        };
        let own = settings.profile;
        // Trying an engine reads the node's files again, so faults that no engine forgives are left out.
        let is_beyond_help = |error: &Diagnostic| match error.code {
            Code::NodeNotFound | Code::NotFollowed | Code::ClassLoop | Code::LimitExceeded => true,
            Code::ClassNotFound => {
                own.has(Behaviour::RelativeClasses)
                    && !error
                        .missing
                        .is_some_and(|name| settings.has_sentinel(&name))
            }
            code => code.stage() == Stage::Loading && own.has(Behaviour::Libyaml),
        };
        // So is a node with too many errors for a difference between engines to explain.
        const MOST_ERRORS: usize = 1000;
        if !(1..=MOST_ERRORS).contains(&node.errors().count()) || node.errors().any(is_beyond_help)
        {
            return;
        }
        // Listing a fleet again for each engine is slow, so a node that stands by itself brings its own file.
        let is_alone = !node.uses.fleet
            && !settings.compose_node_name
            && self.config.stores.is_none()
            && self.errors().next().is_none();
        let own_file = node
            .file
            .filter(|_| is_alone && matches!(node.subject, Subject::Node(_)));
        let renders = |model: &&Arc<Self>| {
            let files = own_file.map(|path| (path, self.text_in_model(path)));
            let with_it = model.next_in_series(files.into_iter().collect());
            !with_it.render(node.subject, Depth::Health).fails()
        };
        let others = self.under_other_engines(own, !is_alone);
        let found = others.iter().find(renders);
        let Some(other) = found.and_then(|model| Some(model.config.reclass()?.profile)) else {
            return;
        };
        let more = format!("the node renders under {other} ({})", other.flags());
        if let Some(error) = node.diagnostics.iter_mut().find(|found| found.is_error()) {
            error.flags_that_render = Some(other.flags().as_str().into());
            error.hint = Some(match error.hint.take() {
                Some(hint) => format!("{hint}; {more}"),
                None => more,
            });
        }
    }

    fn under_other_engines(&self, own: Profile, has_nodes: bool) -> Models {
        let list = || {
            // A Kapitan inventory cannot be handed to Salt's reclass, nor a master's model to reclass-rs.
            let is_open = |profile: &Profile| match self.config.involves_salt() {
                true => !profile.has(Behaviour::Yaml12),
                false => profile.has(Behaviour::FlatMerge),
            };
            let others = Profile::all().filter(|profile| *profile != own && is_open(profile));
            let configs = others.filter_map(|profile| self.config.with_profile(profile).ok());
            // Nothing that they render is shown, so they need not look for secrets.
            let mut by_endings = FxHashMap::default();
            let load = |config: Config| {
                let scan = || listing::scan_with(&config, has_nodes);
                // Engines differ in how they name nodes. Of the classes in a folder, those with the same endings
                // list the same.
                let (files, listing) = match has_nodes || config.has_class_sets() {
                    true => scan(),
                    false => {
                        let (files, listing) =
                            by_endings.entry(config.endings()).or_insert_with(scan);
                        (
                            files.iter().map(|it| it.unread().into()).collect(),
                            listing.clone(),
                        )
                    }
                };
                Self::of_files(config, files, listing, None)
            };
            configs.map(load).collect()
        };
        self.other_engines.edited[usize::from(has_nodes)].or_make(|| {
            let stored = self.other_engines.stored[usize::from(has_nodes)].or_make(list);
            stored
                .iter()
                .map(|model| self.lay_edits_over(model))
                .collect()
        })
    }
}
