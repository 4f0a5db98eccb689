//! The nodes that questions about the fleet are narrowed to.

use std::sync::{Arc, OnceLock};

use super::Workspace;
use crate::model::{Cancelled, Progress, Survey};
use crate::pillar::Depth;
use crate::source::{Diagnostic, Fallible, Name};
use crate::target::Target;

#[derive(Clone, Default)]
pub struct Scope {
    target: Option<Arc<Target>>,
    /// What the target selects in one state of the model.
    nodes: Arc<OnceLock<Arc<[Name]>>>,
    survey: Arc<OnceLock<Arc<Survey>>>,
}

impl Workspace {
    /// The same model, with searches, checks and comparisons narrowed. A reload or an event keeps the target.
    /// Dry runs always look at the whole fleet, as harm outside the target is still harm.
    pub fn with_target(&self, target: Option<Arc<Target>>) -> Self {
        Self {
            scope: Scope {
                target,
                ..Scope::default()
            },
            ..self.clone()
        }
    }

    pub fn target(&self) -> Option<&Arc<Target>> {
        self.scope.target.as_ref()
    }

    /// The nodes that the target selects, or all. Sorted.
    pub fn nodes(&self, progress: &Progress) -> Result<Arc<[Name]>, Cancelled> {
        if let Some(nodes) = self.scope.nodes.get() {
            return Ok(nodes.clone());
        }
        let nodes = match self.target() {
            Some(target) => target
                .select(self.model(), self.surveys.latest().as_deref(), progress)?
                .into(),
            None => self.model().nodes().into(),
        };
        Ok(self.scope.nodes.get_or_init(|| nodes).clone())
    }

    /// The health of those nodes. It renders no others.
    pub fn scoped_survey(&self, progress: &Progress) -> Result<Arc<Survey>, Cancelled> {
        if self.target().is_none() {
            return self.survey(Depth::Verdict, progress);
        }
        if let Some(survey) = self.scope.survey.get() {
            return Ok(survey.clone());
        }
        let survey = Survey::of_nodes(
            self.model(),
            &self.nodes(progress)?,
            Depth::Values,
            self.surveys.latest().as_deref(),
            progress,
        )?;
        Ok(self.scope.survey.get_or_init(|| Arc::new(survey)).clone())
    }

    /// The error for a target that selects nothing, with a suggestion.
    pub fn idle_target(&self, progress: &Progress) -> Result<Option<Diagnostic>, Cancelled> {
        match self.target() {
            Some(target) if self.nodes(progress)?.is_empty() => Ok(Some(
                target.matches_nothing(&*self.survey(Depth::Verdict, progress)?),
            )),
            _ => Ok(None),
        }
    }

    /// The node of this name, or the only one whose name starts with these dotted parts.
    pub fn find_node(&self, name: &str) -> Fallible<Name> {
        self.model().find_node(name)
    }
}
