//! What the masters' `reclass:storage:node` entries say about the nodes.

use rustc_hash::FxHashSet;

use super::clusters::Grouped;
use super::{Clues, Definition, Origin, domain_in};
use crate::classify::{DefinedId, defined_ids};
use crate::engine::pillar::{Depth, Subject};
use crate::engine::source::Name;
use crate::model::{Cancelled, Progress, SaltRole, Snapshot};

/// The answer of each master that was asked.
pub struct Definitions(Vec<Answer>);

struct Answer {
    cluster: Name,
    master: Name,
    has_rules: bool,
    /// `None` if the master or its definitions fail.
    nodes: Option<Vec<DefinedId>>,
}

impl Definitions {
    pub fn of(
        model: &Snapshot,
        clusters: &Grouped,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let asked: Vec<(Name, Name)> = clusters
            .iter()
            .flat_map(|(cluster, nodes)| {
                whom_to_ask(model, nodes)
                    .into_iter()
                    .map(|node| (*cluster, node))
            })
            .collect();
        let answers = progress.map(&asked, |&(cluster, master)| {
            let node = model.render(Subject::Node(master), Depth::Values);
            let role = SaltRole::of(model, &node);
            role.master.then(|| Answer {
                cluster,
                master,
                has_rules: role.rules.is_some(),
                nodes: defined_ids(&node).ok().filter(|_| !node.fails()),
            })
        })?;
        Ok(Self(answers.into_iter().flatten().collect()))
    }

    /// Marks the nodes that rules wrote, and adds those that have no file yet to their master's cluster.
    pub fn apply(self, model: &Snapshot, clusters: &mut Grouped) {
        let all = self
            .0
            .iter()
            .flat_map(|answer| answer.nodes.iter().flatten());
        let defined: FxHashSet<Name> = all.map(|node| node.id).collect();
        let mut added = FxHashSet::default();
        for answers in self.0.chunk_by(|a, b| a.cluster == b.cluster) {
            let Some(nodes) = clusters.get_mut(&answers[0].cluster) else {
                continue;
            };
            let is_certain = answers.iter().all(|answer| answer.nodes.is_some());
            if is_certain && answers.iter().any(|answer| answer.has_rules) {
                for node in nodes.iter_mut() {
                    if node.origin == Origin::Generated && !defined.contains(&node.name) {
                        node.origin = Origin::Classified;
                    }
                }
            }
            for answer in answers {
                let lacks_file =
                    |node: &&DefinedId| model.file_of(Subject::Node(node.id)).is_none();
                let missing = answer.nodes.iter().flatten().filter(lacks_file);
                nodes.extend(
                    missing
                        .filter(|node| added.insert(node.id))
                        .map(|node| Clues {
                            name: node.id,
                            domain: domain_in(node.id).map(Name::new),
                            folder: "",
                            classes: node.classes.clone(),
                            origin: Origin::Defined(Definition {
                                master: answer.master,
                                entry: node.entry,
                                span: node.span,
                            }),
                            status: None,
                        }),
                );
            }
        }
    }
}

/// One of each kind of master in a cluster. Where a target leaves the masters out of the survey, a few of
/// the hand-written nodes are tried.
fn whom_to_ask(model: &Snapshot, nodes: &[Clues]) -> Vec<Name> {
    const MOST_TRIED: usize = 4;
    let mut kinds = FxHashSet::default();
    let mut is_new_kind = |node: &Clues| {
        let written = model
            .file_of(Subject::Node(node.name))
            .map(|file| file.written(&model.config));
        let own_entries = written.and_then(|written| Some(written.get("reclass")?.digest()));
        kinds.insert((node.classes.clone(), own_entries))
    };
    let masters: Vec<Name> = nodes
        .iter()
        .filter(|node| node.is_master() && is_new_kind(node))
        .map(|node| node.name)
        .collect();
    let needs_master = nodes
        .iter()
        .any(|node| node.origin == Origin::Generated && node.status.is_some());
    if !masters.is_empty() || !needs_master {
        return masters;
    }
    nodes
        .iter()
        .filter(|node| node.origin == Origin::Static && node.status.is_none() && is_new_kind(node))
        .map(|node| node.name)
        .take(MOST_TRIED)
        .collect()
}
