//! The commands that look across nodes: `search` and `diff`.

use anyhow::{Result, bail};

use super::args::{Diff, Search};
use super::node;
use super::output::with_progress;
use super::session::Session;
use crate::analysis::fleet_diff::FleetDiff;
use crate::analysis::search::{self, Needle};
use crate::analysis::{diff, fuzzy};
use crate::model::{Snapshot, Survey};
use crate::pillar::{Depth, Subject};
use crate::report::{self, changes};
use crate::system::git;
use crate::yaml::{Value, record};

pub fn search(session: &Session, args: &Search) -> Result<()> {
    const MOST_FUZZY: usize = 30;
    let (model, output) = (session.model(), session.output);
    let only = args.node.as_deref().map(|name| Subject::Node(name.into()));
    if only.is_some_and(|node| session.existing(node).is_none()) {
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
        let data = || {
            Value::list(
                found
                    .iter()
                    .map(|found| record! {"kind" => found.kind(), "name" => found.label()}),
            )
        };
        return output.report(
            || found.iter().map(report::search::destination_row).collect(),
            data,
        );
    }
    let nodes = only.map_or_else(|| search::all_nodes(model), |node| vec![node]);
    if args.key {
        let hits = with_progress(|progress| search::across(model, &nodes, &args.text, progress))?;
        return output.report(
            || report::search::across_rows(&args.text, &hits),
            || report::search::data(&hits),
        );
    }
    let needle = Needle::new(&args.text, args.regex, !output.masked)?;
    let hits = with_progress(|progress| search::find(model, &nodes, &needle, progress))?;
    output.report(
        || report::search::rows(&hits),
        || report::search::data(&hits),
    )
}

pub fn diff(session: &Session, args: &Diff) -> Result<()> {
    let (model, output) = (session.model(), session.output);
    if let [first, second] = &args.nodes[..] {
        let [Some(before), Some(after)] = [first, second]
            .map(|name| node::render(session, Subject::Node(name.as_str().into()), None))
        else {
            return Ok(());
        };
        let found = diff::between_nodes(model, &before, &after);
        output.fail_if(args.exit_code && !found.is_empty());
        let data = || record! {"before" => first, "after" => second, "changes" => Value::list(found.iter().map(changes::data))};
        return output.report(
            || changes::pair_rows(before.subject, after.subject, &found),
            data,
        );
    }
    let revision = args
        .rev
        .as_deref()
        .map(|revision| git::check_out(&model.config.root, revision))
        .transpose()?;
    let older = match revision
        .as_ref()
        .map(|revision| &revision.root)
        .or(args.against.as_ref())
    {
        Some(root) => Snapshot::load(model.config.moved_to(root)?),
        None if session.common.after.is_some() => session.simulation.base.clone(),
        None => bail!("diff needs two nodes, --against DIR, --rev REV or --after FILE"),
    };
    let found = with_progress(|progress| {
        let before = Survey::take(&older, Depth::Values, None, progress)?;
        FleetDiff::between(
            &before,
            &Survey::take(model, Depth::Values, Some(&before), progress)?,
            progress,
        )
    })?;
    output.fail_if(found.impact.is_harmful() || args.exit_code && !found.impact.nodes.is_empty());
    output.report(
        || changes::fleet_page(&found),
        || changes::fleet_data(&found),
    )
}
