//! The `diff` command.

use anyhow::{Result, bail};

use super::args::{Diff, Format};
use super::invocation::Invocation;
use super::node;
use super::output::with_progress;
use crate::engine::pillar::Subject;
use crate::report::documents::changes::{Change, FleetDiff, NodeDiff};
use crate::report::{changes, markdown};
use crate::workspace::Baseline;

pub fn nodes(call: &Invocation, args: &Diff) -> Result<()> {
    let [first, second] = &args.nodes[..] else {
        return super::map::odd_one_out(call, &args.nodes, args.exit_code);
    };
    let [Some(before), Some(after)] =
        [first, second].map(|name| node::render(call, Subject::Node(name.as_str().into()), None))
    else {
        return Ok(());
    };
    let found = call.workspace.diff_nodes(&before, &after);
    call.output.fail_if(args.exit_code && !found.is_empty());
    let data = |_: &_| NodeDiff {
        before: before.subject.name(),
        after: after.subject.name(),
        changes: found.iter().map(Change::new).collect(),
    };
    call.output.report(
        || changes::pair_rows(before.subject, after.subject, &found),
        data,
    )
}

pub fn fleet(call: &Invocation, args: &Diff) -> Result<()> {
    if let Some(version) = args.to_engine {
        return super::upgrade::diff(call, args, version);
    }
    let output = call.output;
    let baseline = match (&args.rev, &args.against) {
        (Some(revision), _) => Baseline::Revision(revision.clone()),
        (_, Some(folder)) => Baseline::Folder(folder.clone()),
        _ if call.common.after.is_some() || call.common.patch.is_some() => Baseline::Disk,
        _ => bail!(
            "diff needs two or more nodes, --against DIR, --rev REV, --after FILE or --patch FILE"
        ),
    };
    let mut found = with_progress(|progress| call.workspace.diff_with(&baseline, progress))?;
    found.caveats.retain(|caveat| output.admit(caveat));
    output.fail_if(found.impact.is_harmful() || args.exit_code && !found.impact.nodes.is_empty());
    if output.format == Format::Markdown {
        return output.write(&markdown::fleet_comment(&found, &output.secrets()));
    }
    output.report(
        || changes::fleet_page(&found),
        |secrets| FleetDiff::new(&found, secrets),
    )
}
