//! The commands that review a model: `check` and `unused`.

use std::sync::Arc;

use anyhow::{Result, ensure};

use super::args::Format;
use super::invocation::Invocation;
use super::output::with_progress;
use crate::report::documents::{fleet, sarif};
use crate::report::{self, Row, Tone, problems};
use crate::yaml;

#[derive(clap::Args)]
pub struct Check {
    /// Also list classes and _params that nothing uses
    #[arg(long)]
    unused: bool,
    /// Report, and fail on, only what is new since this git revision
    #[arg(long, value_name = "REV")]
    pub since: Option<String>,
}

pub fn check(call: &Invocation, args: &Check) -> Result<()> {
    const WARNINGS_OF_A_KIND: usize = 5;
    let (workspace, output) = (&*call.workspace, call.output);
    ensure!(
        !args.unused || call.common.target.is_none(),
        "what is unused depends on every node, so --unused takes no --target"
    );
    let (survey, mut causes, fixed) = with_progress(|progress| -> Result<_> {
        Ok(match &args.since {
            Some(revision) => {
                let (found, survey) = workspace.check_since(revision, args.unused, progress)?;
                (Arc::new(survey), found.new, Some(found.fixed))
            }
            None => (
                workspace.scoped_survey(progress)?,
                workspace.check(args.unused, progress)?,
                None,
            ),
        })
    })?;
    causes.retain(|cause| output.admit(&cause.diagnostic));
    if output.format == Format::Sarif {
        let log = sarif::Log::new(&causes, &workspace.place_in_repository(), &output.secrets());
        return output.data(&yaml::to_value(&log));
    }
    let rows = || {
        let most_warnings = if args.unused {
            usize::MAX
        } else {
            WARNINGS_OF_A_KIND
        };
        let mut rows = problems::rows(&causes, Some(&**call.model()), most_warnings);
        rows.extend(
            call.workspace
                .failed_events()
                .map(|note| Row::new(Tone::Warning, note.message)),
        );
        rows.push(match args.since.as_deref().zip(fixed.as_deref()) {
            Some((revision, fixed)) => {
                problems::summary_since(revision, &causes, fixed, survey.failing())
            }
            None => problems::summary(&survey, &causes),
        });
        rows
    };
    output.report(rows, |secrets| {
        fleet::Check::new(&survey, &causes, fixed.as_deref(), secrets)
    })
}

pub fn unused(call: &Invocation) -> Result<()> {
    ensure!(
        call.model().config.reclass().is_some(),
        "`unused` works on a reclass model: in a hierarchy_pillar tree, a file that nothing merges is a node"
    );
    ensure!(
        !call.model().nodes().is_empty(),
        "the model has no nodes, so everything would look unused; let events create some with --after"
    );
    let found = with_progress(|progress| call.workspace.unused(progress))?;
    call.output.report(
        || report::unused::rows(call.model(), &found),
        |_| fleet::Unused::new(&found),
    )
}
