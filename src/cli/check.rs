//! The commands that review a model: `check` and `unused`.

use anyhow::{Result, ensure};

use super::args::{Common, Format};
use super::invocation::{Invocation, find_config};
use super::output::{Output, with_progress};
use crate::report::documents::{fleet, sarif};
use crate::report::{self, problems};
use engine::yaml;
use model::problems::Cause;

#[derive(clap::Args)]
pub(crate) struct Check {
    /// Also list classes and _params that nothing uses
    #[arg(long)]
    pub(crate) unused: bool,
    /// Report, and fail on, only what is new since this branch left that git revision
    #[arg(long, value_name = "REV")]
    since: Option<String>,
    /// Check what `git commit` would record, and not the working tree
    #[arg(long)]
    pub(crate) staged: bool,
}

pub(crate) fn check(common: &Common, output: &Output, args: &Check) -> Result<()> {
    const WARNINGS_OF_A_KIND: usize = 5;
    // Huge pages make a short run quicker. They save a check little time, and their empty parts would add 20 MB to it.
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::disable_transparent_huge_pages(true);
    let mut config = find_config(common)?;
    if args.staged {
        config = config.as_staged()?;
    }
    if args.since.is_none() {
        // They are among the findings.
        config.deviations_from_salt.clear();
    }
    let call = Invocation::open_on(config, common, output)?.with_fleet();
    let workspace = &*call.workspace;
    let mut found = with_progress(|progress| match &args.since {
        Some(revision) => workspace.check_since(revision, args.unused, progress),
        None => workspace.check(args.unused, progress),
    })?;
    found
        .causes
        .retain_mut(|cause| output.admit(&mut cause.diagnostic));
    found.gaps.retain_mut(|gap| output.admit(gap));
    if output.format == Format::Sarif {
        found
            .causes
            .extend(found.gaps.into_iter().map(Cause::of_file));
        let log = sarif::Log::new(&found.causes, call.model(), &output.secrets());
        return output.data(&yaml::to_value(&log));
    }
    let rows = || {
        let most_warnings = if args.unused {
            usize::MAX
        } else {
            WARNINGS_OF_A_KIND
        };
        // What fails the run must be on its screen.
        let mut rows =
            problems::findings(&found, Some(&**call.model()), most_warnings, common.strict);
        rows.extend(problems::gap_rows(&found.gaps));
        rows.push(problems::summary(&found));
        rows
    };
    output.report(rows, |secrets| fleet::Check::new(&found, secrets))
}

pub(crate) fn unused(call: &Invocation, as_patch: bool) -> Result<()> {
    ensure!(
        call.model().config.reclass().is_some(),
        "`unused` works on a reclass model: in a hierarchy_pillar tree, a file that nothing merges is a node"
    );
    ensure!(
        !call.model().nodes().is_empty(),
        "the model has no nodes, so everything would look unused; let events create some with --after"
    );
    if as_patch {
        return super::proposals::print_proven(call, |progress| {
            call.workspace.remove_unused(progress)
        });
    }
    let mut found = with_progress(|progress| call.workspace.unused(progress))?;
    found.gaps.retain_mut(|gap| call.output.admit(gap));
    call.output.report(
        || report::unused::rows(call.model(), &found),
        |secrets| fleet::Unused::new(call.model(), &found, secrets),
    )
}
