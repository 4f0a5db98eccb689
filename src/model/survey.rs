//! The health and role of every node. It keeps no pillar, only a digest of each.

use std::hash::BuildHasher;
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::{Cancelled, Progress, Snapshot};
use crate::pillar::{Depth, Rendered, Subject, Uses};
use crate::source::{Diagnostic, Name};
use crate::yaml::{Value, python};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct SaltRole {
    pub master: bool,
    /// For a syndic, the hosts that it reports to.
    pub upstream: Option<Vec<String>>,
    pub generated: bool,
}

pub struct Status {
    pub name: Name,
    pub role: SaltRole,
    /// Without node name, hints or include chains, so that nodes with the same faults share them.
    pub diagnostics: Arc<[Diagnostic]>,
    pub uses: Uses,
    /// Of the pillar. Only comparable between surveys of [`Depth::Values`].
    pub digest: u64,
}

pub struct Survey {
    pub snapshot: Arc<Snapshot>,
    /// Sorted by name.
    pub statuses: Vec<Arc<Status>>,
}

impl SaltRole {
    pub fn of(snapshot: &Snapshot, node: &Rendered) -> Self {
        let upstream = node.parameters.dig(&["salt", "syndic"]).map(|syndic| {
            let masters = syndic
                .get("masters")
                .map_or(&[][..], Value::items)
                .iter()
                .chain(syndic.get("master"));
            masters
                .map(|master| python::str(&master.get("host").unwrap_or(master).data).into())
                .collect()
        });
        let generated = node.file.is_some_and(|file| file.contains("_generated/"))
            && snapshot.config.reclass().is_some();
        Self {
            master: node.parameters.dig(&["salt", "master"]).is_some(),
            upstream,
            generated,
        }
    }

    pub fn words(&self) -> Vec<&'static str> {
        let roles = [
            (self.master, "master"),
            (self.upstream.is_some(), "syndic"),
            (self.generated, "generated"),
        ];
        roles
            .into_iter()
            .filter_map(|(applies, word)| applies.then_some(word))
            .collect()
    }

    /// "master, syndic of 10.0.0.1"
    pub fn describe(&self) -> String {
        let upstream = self.upstream.as_ref().filter(|hosts| !hosts.is_empty());
        let describe = |word: &str| match upstream {
            Some(hosts) if word == "syndic" => format!("syndic of {}", hosts.join(" and ")),
            _ => word.into(),
        };
        self.words()
            .into_iter()
            .map(describe)
            .collect::<Vec<_>>()
            .join(", ")
    }
}

impl Status {
    pub fn errors(&self) -> usize {
        self.diagnostics
            .iter()
            .filter(|diagnostic| diagnostic.is_error())
            .count()
    }

    pub fn fails(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }
}

impl Survey {
    /// Renders only the nodes that can differ from `earlier`, a survey of the same depth.
    pub fn take(
        snapshot: &Arc<Snapshot>,
        depth: Depth,
        earlier: Option<&Self>,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let changed = earlier.and_then(|earlier| snapshot.changed_since(&earlier.snapshot));
        let unaffected = |name: Name| {
            let (changed, status) = (changed.as_ref()?, earlier?.status(name)?);
            let fleet_changed = !changed.nodes.is_empty() || !changed.classes.is_empty();
            let affected = changed.nodes.contains(&name)
                || snapshot.config.reclass().is_none() && changed.classes.contains(&name)
                || !status.uses.classes.is_disjoint(&changed.classes)
                || status.uses.fleet && fleet_changed;
            (!affected).then(|| status.clone())
        };
        let known_faults: Mutex<FxHashSet<Arc<[Diagnostic]>>> = Mutex::default();
        let share = |diagnostics: Vec<Diagnostic>| {
            let mut known = known_faults.lock().unwrap_or_else(PoisonError::into_inner);
            known.get(&diagnostics[..]).cloned().unwrap_or_else(|| {
                let shared = Arc::<[Diagnostic]>::from(diagnostics);
                known.insert(shared.clone());
                shared
            })
        };
        let mut statuses = progress.map(
            &snapshot.in_render_order(snapshot.nodes(), progress)?,
            |&name| {
                unaffected(name).unwrap_or_else(|| {
                    let node = snapshot.render(Subject::Node(name), depth);
                    let digest = FxBuildHasher.hash_one((
                        node.parameters.digest(),
                        &node.classes,
                        &node.applications,
                        node.environment.digest(),
                    ));
                    Arc::new(Status {
                        name,
                        role: SaltRole::of(snapshot, &node),
                        digest,
                        uses: node.uses,
                        diagnostics: share(node.diagnostics),
                    })
                })
            },
        )?;
        statuses.sort_unstable_by_key(|status| status.name);
        Ok(Self {
            snapshot: snapshot.clone(),
            statuses,
        })
    }

    pub fn status(&self, name: Name) -> Option<&Arc<Status>> {
        self.statuses
            .binary_search_by_key(&name, |status| status.name)
            .ok()
            .map(|index| &self.statuses[index])
    }

    pub fn failing(&self) -> usize {
        self.statuses.iter().filter(|status| status.fails()).count()
    }

    pub fn masters(&self) -> Vec<Name> {
        self.statuses
            .iter()
            .filter(|status| status.role.master)
            .map(|status| status.name)
            .collect()
    }
}
