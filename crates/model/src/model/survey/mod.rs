//! The health and role of every node. It keeps no pillar, only a digest of each.

mod status;

use std::sync::{Arc, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};

pub use status::{SaltRole, SharedFaults, Status, errors_digest, is_own_address};

use super::index::Changed;
use super::{Cancelled, File, Progress, Snapshot};
use crate::settings::Kind;
use engine::bulk::Sort;
use engine::pillar::{ClassList, Depth};
use engine::source::Name;

/// The health and role of all or some nodes of one snapshot. It keeps no pillars, only a digest of each.
pub struct Survey {
    pub snapshot: Arc<Snapshot>,
    /// One for each surveyed node, sorted by name.
    pub statuses: Vec<Arc<Status>>,
    /// Each class list with its nodes. A large fleet has few.
    by_class_list: OnceLock<Vec<(Arc<ClassList>, Vec<Name>)>>,
}

impl Survey {
    /// Surveys all nodes of `snapshot`. Given `earlier`, a survey of the same depth, it renders only the nodes that can
    /// differ from that one, and reuses the other statuses.
    pub fn take(
        snapshot: &Arc<Snapshot>,
        depth: Depth,
        earlier: Option<&Self>,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        Self::of_nodes(snapshot, snapshot.nodes(), depth, earlier, progress)
    }

    /// Surveys only `nodes`. Given `earlier`, a survey of the same depth, it renders only the nodes that can differ
    /// from that one, and reuses the other statuses.
    pub fn of_nodes(
        snapshot: &Arc<Snapshot>,
        nodes: &[Name],
        depth: Depth,
        earlier: Option<&Self>,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let changed = earlier.and_then(|it| snapshot.changed_since(&it.snapshot));
        Self::sharing(earlier.zip(changed), snapshot, nodes, depth, progress)
    }

    /// Surveys the health of `nodes` in `snapshot`, one side of a comparison. It reuses the statuses of `other`, the
    /// other side's survey, for the nodes that no differing file affects. The digests of the result must not be
    /// compared.
    pub fn beside(
        other: &Self,
        snapshot: &Arc<Snapshot>,
        nodes: &[Name],
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let changed = snapshot.differences_from(&other.snapshot);
        Self::sharing(
            Some(other).zip(changed),
            snapshot,
            nodes,
            Depth::Health,
            progress,
        )
    }

    /// Surveys `nodes`, and reuses the statuses of `known` for those that none of the changed files affects.
    fn sharing(
        known: Option<(&Self, Changed)>,
        snapshot: &Arc<Snapshot>,
        nodes: &[Name],
        depth: Depth,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let unaffected = |name: Name| {
            let (known, changed) = known.as_ref()?;
            let status = known.status(name)?;
            (!changed.reaches(name, &status.uses)).then(|| status.clone())
        };
        let (mut statuses, mut affected) = (Vec::new(), Vec::new());
        for &name in nodes {
            match unaffected(name) {
                Some(status) => statuses.push(status),
                None => affected.push(name),
            }
        }
        // A status keeps only the digest of a pillar.
        let (faults, depth) = (SharedFaults::default(), depth.min(Depth::Digest));
        statuses.extend(
            snapshot.render_each(&affected, depth, &[snapshot], progress, |node| {
                Arc::new(Status::of(snapshot, node, depth == Depth::Digest, &faults))
            })?,
        );
        statuses.sort_on(|status| status.name);
        Ok(Self {
            snapshot: snapshot.clone(),
            statuses,
            by_class_list: OnceLock::new(),
        })
    }

    /// The sorted names of the nodes that can render differently in `later`, a snapshot derived from this survey's.
    /// Surveyed nodes that `later` lacks are included, and so are the nodes of `later` that this survey lacks.
    pub fn reached_by(&self, later: &Snapshot) -> Vec<Name> {
        let changed = later.changed_since(&self.snapshot);
        let is_reached = |status: &&Arc<Status>| {
            changed
                .as_ref()
                .is_none_or(|changed| changed.reaches(status.name, &status.uses))
        };
        let mut reached: Vec<Name> = self
            .statuses
            .iter()
            .filter(is_reached)
            .map(|status| status.name)
            .collect();
        reached.extend(
            later
                .nodes()
                .iter()
                .filter(|name| self.status(**name).is_none()),
        );
        reached.sort_unstable();
        reached
    }

    /// The names of the surveyed nodes, sorted.
    pub fn names(&self) -> Vec<Name> {
        self.statuses.iter().map(|status| status.name).collect()
    }

    /// The names of the nodes that are in this survey or in `other`, sorted.
    pub fn names_here_or_in(&self, other: &Self) -> Vec<Name> {
        let mut names = [self.names(), other.names()].concat();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// The sorted names of the nodes that can differ between `earlier` and this survey: those that only one of them
    /// has, and those that use a file whose text differs. All nodes, if the settings differ.
    pub fn reached_since(&self, earlier: &Self) -> Vec<Name> {
        let changed = self.snapshot.differences_from(&earlier.snapshot);
        let mut names = self.names_here_or_in(earlier);
        names.retain(
            |name| match (&changed, self.status(*name), earlier.status(*name)) {
                (Some(changed), Some(status), Some(_)) => changed.reaches(*name, &status.uses),
                _ => true,
            },
        );
        names
    }

    /// The status of the node `name`. `None` if it was not surveyed.
    pub fn status(&self, name: Name) -> Option<&Arc<Status>> {
        let index = self
            .statuses
            .binary_search_by_key(&name, |status| status.name)
            .ok()?;
        Some(&self.statuses[index])
    }

    /// This survey, widened by the other nodes whose names end in the same domains, as only those can hold the same
    /// address. The added nodes are surveyed for health only. `None` if there are none to add.
    pub fn with_same_domains(&self, progress: &Progress) -> Result<Option<Self>, Cancelled> {
        let domain = |node: Name| Some(node.as_str().split_once('.')?.1);
        let domains: FxHashSet<&str> = self
            .statuses
            .iter()
            .filter_map(|it| domain(it.name))
            .collect();
        let mut nodes = self.snapshot.nodes().to_vec();
        nodes.retain(|node| {
            self.status(*node).is_some() || domain(*node).is_some_and(|it| domains.contains(it))
        });
        let wider = || Self::of_nodes(&self.snapshot, &nodes, Depth::Health, Some(self), progress);
        (nodes.len() > self.statuses.len()).then(wider).transpose()
    }

    /// Whether the survey has every node of its snapshot. False if it has only some, such as those that a target
    /// selects.
    pub fn is_whole(&self) -> bool {
        self.statuses.len() == self.snapshot.nodes().len()
    }

    /// Every class that a surveyed node looks up, whether or not it exists. In a hierarchy_pillar tree, a node's own
    /// file counts as a class.
    pub fn classes_in_use(&self) -> FxHashSet<Name> {
        let distinct = self.class_lists().iter().map(|(classes, _)| classes);
        let own = self
            .statuses
            .iter()
            .map(|status| status.name)
            .filter(|_| self.snapshot.config.reclass().is_none());
        distinct
            .flat_map(|classes| classes.iter().copied())
            .chain(own)
            .collect()
    }

    /// The surveyed nodes that include `class`, however indirectly, sorted by name.
    pub fn nodes_with(&self, class: Name) -> Vec<Name> {
        let mut nodes: Vec<Name> = self.groups_with(class).flatten().copied().collect();
        nodes.sort_unstable();
        nodes
    }

    /// The surveyed nodes whose pillar `file` is merged into, sorted by name: those that include a class, or a node
    /// file's own node.
    pub fn nodes_of(&self, file: &File) -> Vec<Name> {
        match file.kind {
            Kind::Class => self.nodes_with(file.name),
            Kind::Node => Vec::from_iter(self.status(file.name).map(|_| file.name)),
        }
    }

    /// How many surveyed nodes include the class in `file`, however indirectly. Always 1 for a node's file.
    pub fn reach_of(&self, file: &File) -> usize {
        match file.kind {
            Kind::Class => self.groups_with(file.name).map(Vec::len).sum(),
            Kind::Node => 1,
        }
    }

    fn groups_with(&self, class: Name) -> impl Iterator<Item = &Vec<Name>> {
        let lists = self.class_lists().iter();
        lists.filter_map(move |(classes, nodes)| classes.contains(&class).then_some(nodes))
    }

    fn class_lists(&self) -> &[(Arc<ClassList>, Vec<Name>)] {
        self.by_class_list.get_or_init(|| {
            let mut lists = FxHashMap::default();
            for status in &self.statuses {
                let classes = &status.uses.classes;
                let (_, nodes) = lists
                    .entry(classes.id())
                    .or_insert_with(|| (classes.clone(), Vec::new()));
                nodes.push(status.name);
            }
            lists.into_values().collect()
        })
    }

    /// How many of the surveyed nodes have an error.
    pub fn failing(&self) -> usize {
        self.statuses.iter().filter(|status| status.fails()).count()
    }

    /// The surveyed nodes that are Salt masters, sorted by name.
    pub fn masters(&self) -> Vec<Name> {
        let masters = self.statuses.iter().filter(|status| status.role.master);
        masters.map(|status| status.name).collect()
    }
}
