//! How the classes of some nodes are layered, and how far a class reaches.

use std::sync::Arc;

use indexmap::IndexMap;

use super::Workspace;
use crate::analysis::layers::{Build, Layers};
use crate::model::{Cancelled, Progress, Status};
use crate::pillar::{Depth, Subject};
use crate::source::Name;

impl Workspace {
    /// The layers of these nodes, or of a class as if it were one. Of nodes that are alike, one is rendered.
    pub fn layers(&self, subjects: &[Subject], progress: &Progress) -> Result<Layers, Cancelled> {
        let model = self.model();
        let survey = match subjects {
            [_] => None,
            _ => Some(self.survey(Depth::Verdict, progress)?),
        };
        let mut alike = IndexMap::<_, Vec<Subject>>::new();
        for subject in subjects {
            let Some(file) = model.file_of(*subject) else {
                continue;
            };
            let status = survey
                .as_ref()
                .and_then(|survey| survey.status(subject.name()));
            let classes = status.map(|status| Arc::as_ptr(&status.uses.classes));
            let likeness = (file.includes(&model.config), classes);
            alike.entry(likeness).or_default().push(*subject);
        }
        let mut builds = Vec::new();
        for nodes in alike.into_values() {
            progress.check()?;
            let tree = model.render(nodes[0], Depth::Everything).tree;
            builds.push(Build::new(nodes, tree));
        }
        Ok(Layers::new(builds))
    }

    /// The nodes with the cluster name and the domain of `node`, and what to call them.
    pub fn cluster_around(
        &self,
        node: Name,
        progress: &Progress,
    ) -> Result<(String, Vec<Name>), Cancelled> {
        let survey = self.survey(Depth::Verdict, progress)?;
        let home = |status: &Status| (status.identity.cluster, status.identity.domain);
        let (cluster, domain) = survey.status(node).map(|own| home(own)).unwrap_or_default();
        let members = survey
            .statuses
            .iter()
            .filter(|other| home(other) == (cluster, domain));
        let name = match cluster.or(domain) {
            Some(name) => name.to_string(),
            None => "the nodes without a domain".into(),
        };
        Ok((name, members.map(|status| status.name).collect()))
    }

    /// The nodes that include `class`, however indirectly.
    pub fn reach_of(&self, class: Name, progress: &Progress) -> Result<Vec<Name>, Cancelled> {
        let survey = self.survey(Depth::Verdict, progress)?;
        let reached = survey
            .statuses
            .iter()
            .filter(|status| status.uses.classes.contains(&class));
        Ok(reached.map(|status| status.name).collect())
    }
}
