//! The questions that need no second state of the model.

use anyhow::Result;

use super::Workspace;
use crate::check::lint::{self, Checked};
use crate::check::unused::{Unused, unused};
use crate::compare::diff::{self, Change};
use crate::engine::pillar::{Depth, RenderRequest, Rendered, Subject};
use crate::engine::source::{Code, Diagnostic};
use crate::model::{Cancelled, Progress, Survey};
use crate::query::search::table::{Table, table};
use crate::query::search::{self, Found, Needle};
use crate::salt::formulas;

impl Workspace {
    /// A node or class in full, or as it stands after the first `steps` files of its merge.
    pub fn render(&self, subject: Subject, steps: Option<usize>) -> Rendered {
        self.model().read_ahead(subject);
        self.model().answer(RenderRequest {
            steps,
            ..RenderRequest::new(subject, Depth::Everything)
        })
    }

    /// Every error and warning, grouped by cause.
    pub fn check(&self, with_unused: bool, progress: &Progress) -> Result<Checked> {
        let mut gaps = self.gaps_of_verdict(None, progress)?;
        let survey = self.scoped_survey(progress)?;
        let unused = with_unused.then(|| self.unused(progress)).transpose()?;
        // Failing nodes are among the findings already.
        let of_unused = unused.iter().flat_map(|unused| &unused.gaps);
        gaps.extend(
            of_unused
                .filter(|gap| gap.code != Code::FailingNodes)
                .cloned(),
        );
        Ok(Checked {
            causes: lint::check(&survey, unused.as_ref(), progress)?,
            survey,
            since: None,
            gaps,
        })
    }

    /// What can be deleted. That depends on every node, so the target plays no part.
    pub fn unused(&self, progress: &Progress) -> Result<Unused> {
        self.unused_in(&*self.survey(Depth::Verdict, progress)?, progress)
    }

    pub(super) fn unused_in(&self, survey: &Survey, progress: &Progress) -> Result<Unused> {
        self.refuse_patched_formulas()?;
        let formulas = formulas::read(self.disk(), &self.options.salt.file_roots, progress)?;
        Ok(unused(survey, &formulas, progress)?)
    }

    /// The keys and values that match, in one node or else in those of the target.
    pub fn search(
        &self,
        needle: &Needle,
        only: Option<Subject>,
        progress: &Progress,
    ) -> Result<Found, Cancelled> {
        let found = search::find(
            self.model(),
            &self.subjects(only, progress)?,
            needle,
            progress,
        )?;
        self.with_undecided(found, progress)
    }

    /// The values that one key has, in one node or else in those of the target.
    pub fn values_of(
        &self,
        key: &str,
        only: Option<Subject>,
        progress: &Progress,
    ) -> Result<Found, Cancelled> {
        let found = search::across(self.model(), &self.subjects(only, progress)?, key, progress)?;
        self.with_undecided(found, progress)
    }

    /// A failing node that the target may have meant was not searched either.
    fn with_undecided(&self, mut found: Found, progress: &Progress) -> Result<Found, Cancelled> {
        found.failing.extend(&self.selection(progress)?.undecided);
        found.failing.sort_unstable();
        found.failing.dedup();
        Ok(found)
    }

    /// The error for a key that no node has, with a suggestion.
    pub fn no_such_key(
        &self,
        key: &str,
        only: Option<Subject>,
        progress: &Progress,
    ) -> Result<Diagnostic, Cancelled> {
        search::no_such_key(self.model(), &self.subjects(only, progress)?, key, progress)
    }

    /// Several keys across the nodes of the target.
    pub fn table(&self, keys: &[String], progress: &Progress) -> Result<Table, Cancelled> {
        table(self.model(), &self.nodes(progress)?, keys, progress)
    }

    pub fn diff_nodes(&self, before: &Rendered, after: &Rendered) -> Vec<Change> {
        diff::between_nodes(self.model(), before, after)
    }

    fn subjects(
        &self,
        only: Option<Subject>,
        progress: &Progress,
    ) -> Result<Vec<Subject>, Cancelled> {
        Ok(match only {
            Some(subject) => vec![subject],
            None => self
                .nodes(progress)?
                .iter()
                .copied()
                .map(Subject::Node)
                .collect(),
        })
    }
}
