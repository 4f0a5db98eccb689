//! The commands that look across nodes: `search` and `diff`.

use anyhow::{Result, bail};

use super::args::{Diff, Search};
use super::invocation::Invocation;
use super::node;
use super::output::with_progress;
use crate::analysis::fuzzy;
use crate::analysis::search::Needle;
use crate::pillar::{Depth, Subject};
use crate::report::documents::changes::{Change, FleetDiff, NodeDiff};
use crate::report::documents::fleet::{FuzzyHit, Hit};
use crate::report::{self, changes};
use crate::workspace::Baseline;

pub fn search(call: &Invocation, args: &Search) -> Result<()> {
    const MOST_FUZZY: usize = 30;
    let (model, output) = (call.model(), call.output);
    let only = args.node.as_deref().map(|name| Subject::Node(name.into()));
    if only.is_some_and(|node| call.existing(node).is_none()) {
        return Ok(());
    }
    if args.fuzzy {
        let node = only.map(|node| model.render(node, Depth::Values));
        let mut found = fuzzy::rank(
            &args.text,
            fuzzy::destinations(model, node.as_ref()),
            fuzzy::Destination::label,
        );
        found.truncate(MOST_FUZZY);
        let data = |_: &_| FuzzyHit::list(&found);
        return output.report(
            || found.iter().map(report::search::destination_row).collect(),
            data,
        );
    }

    if args.key {
        let hits = with_progress(|progress| call.workspace.values_of(&args.text, only, progress))?;
        return output.report(
            || report::search::across_rows(&args.text, &hits),
            |_| Hit::list(&hits),
        );
    }
    let needle = Needle::new(&args.text, args.regex, output.secret_store.is_none())?;
    let hits = with_progress(|progress| call.workspace.search(&needle, only, progress))?;
    output.report(|| report::search::rows(&hits), |_| Hit::list(&hits))
}

pub fn diff(call: &Invocation, args: &Diff) -> Result<()> {
    let output = call.output;
    if let [first, second] = &args.nodes[..] {
        let [Some(before), Some(after)] = [first, second]
            .map(|name| node::render(call, Subject::Node(name.as_str().into()), None))
        else {
            return Ok(());
        };
        let found = call.workspace.diff_nodes(&before, &after);
        output.fail_if(args.exit_code && !found.is_empty());
        let data = |_: &_| NodeDiff {
            before: before.subject.name(),
            after: after.subject.name(),
            changes: found.iter().map(Change::new).collect(),
        };
        return output.report(
            || changes::pair_rows(before.subject, after.subject, &found),
            data,
        );
    }
    let baseline = match (&args.rev, &args.against) {
        (Some(revision), _) => Baseline::Revision(revision.clone()),
        (_, Some(folder)) => Baseline::Folder(folder.clone()),
        _ if call.common.after.is_some() => Baseline::Disk,
        _ => bail!("diff needs two nodes, --against DIR, --rev REV or --after FILE"),
    };
    let mut found = with_progress(|progress| call.workspace.diff_with(&baseline, progress))?;
    found.caveats.retain(|caveat| output.admit(caveat));
    output.fail_if(found.impact.is_harmful() || args.exit_code && !found.impact.nodes.is_empty());
    output.report(
        || changes::fleet_page(&found),
        |secrets| FleetDiff::new(&found, secrets),
    )
}
