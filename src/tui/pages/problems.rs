//! Every error and warning of the model, grouped by cause.

use anyhow::Result;

use super::row_page::RowPage;
use crate::model::Progress;
use crate::pillar::Depth;
use crate::report::{Row, problems};
use crate::tui::part::Action;
use crate::workspace::Workspace;

pub fn open() -> Action {
    RowPage::following_workspace("Problems", rows).open()
}

fn rows(workspace: &Workspace, progress: &Progress) -> Result<Vec<Row>> {
    const MOST_CAUSES: usize = 1000;
    let survey = match workspace.target() {
        Some(_) => workspace.scoped_survey(progress)?,
        // The explorer needs a survey of values anyway, and `check` then uses it too.
        None => workspace.survey(Depth::Values, progress)?,
    };
    let causes = workspace.check(false, progress)?;
    let mut rows = vec![problems::summary(&survey, &causes), Row::default()];
    rows.extend(problems::rows(&causes, None, MOST_CAUSES));
    Ok(rows)
}
