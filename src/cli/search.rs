//! The commands that look for keys and values: `search` and `table`.

use anyhow::Result;
use clap::ArgGroup;
use ipnet::IpNet;

use super::invocation::Invocation;
use super::output::with_progress;
use crate::engine::pillar::{Depth, Rendered, Subject};
use crate::engine::source::{Gap, Hidden, words};
use crate::query::fuzzy;
use crate::query::search::Needle;
use crate::report::documents::fleet::{self, FuzzyHit, Hit, HitsByNode};
use crate::report::{self, search};

#[derive(clap::Args)]
#[command(group(ArgGroup::new("mode")))]
pub struct Search {
    /// What to find; letter case counts only if it has a capital
    text: String,
    /// Search this node, not the fleet
    #[arg(long)]
    pub node: Option<String>,
    /// TEXT is a regular expression
    #[arg(short = 'e', long, group = "mode")]
    regex: bool,
    /// TEXT is a whole value, or whole words in one
    #[arg(long, group = "mode")]
    exact: bool,
    /// TEXT is a network such as 10.0.0.0/24: find the addresses in it
    #[arg(long, group = "mode")]
    subnet: bool,
    /// TEXT is a key's path, in which * stands for any key: group the nodes by its value
    #[arg(long, group = "mode")]
    key: bool,
    /// Match TEXT loosely against the names of nodes and classes, and the keys of --node
    #[arg(long, group = "mode")]
    fuzzy: bool,
    /// List each node with its hits, not each hit with its nodes
    #[arg(long, conflicts_with = "fuzzy")]
    by_node: bool,
}

#[derive(clap::Args)]
pub struct Table {
    /// Paths such as a:b:c, in which * stands for any key
    #[arg(required = true)]
    keys: Vec<String>,
    /// Print CSV for a spreadsheet
    #[arg(long)]
    pub csv: bool,
}

pub fn search(call: &Invocation, args: &Search) -> Result<()> {
    let (workspace, output) = (&*call.workspace, call.output);
    let only = match args
        .node
        .as_deref()
        .map(|name| call.existing(Subject::Node(name.into())))
    {
        Some(None) => return Ok(()),
        named => named.flatten(),
    };
    if args.fuzzy {
        return fuzzy_search(call, &args.text, only);
    }
    let sees_secrets = output.secret_store.is_none();
    let found = with_progress(|progress| -> Result<_> {
        let needle = match args {
            Search { key: true, .. } => return Ok(workspace.values_of(&args.text, only, progress)?),
            Search { exact: true, .. } => Needle::exact(&args.text, sees_secrets)?,
            Search { subnet: true, .. } => Needle::subnet(&args.text, sees_secrets)?,
            _ => Needle::new(&args.text, args.regex, sees_secrets)?,
        };
        Ok(workspace.search(&needle, only, progress)?)
    })?;
    // The process is about to end, and freeing a wide search would take a tenth of its run.
    let found = std::mem::ManuallyDrop::new(found);
    let hits = &found.hits[..];
    output.diagnose(&found.gap(), &**call.model());
    if args.key && found.is_empty() {
        report_unknown_key(call, &args.text, only)?;
    } else if found.is_empty() && !sees_secrets {
        output.remark("secrets were not searched; --reveal searches them too");
    }
    if !(args.key || args.regex || args.exact || args.subnet) {
        if args.text.parse::<IpNet>().is_ok() {
            output.remark("this looks for the text; --subnet finds the addresses in that network");
        } else if hits.is_empty() && args.text.contains('*') {
            output.remark("a * is plain text here; --key takes it for any key, and -e takes a regular expression");
        }
    }
    match (args.by_node, args.key) {
        (true, _) => output.report(|| search::rows_by_node(hits), |_| HitsByNode::new(hits)),
        (_, true) => output.report(
            || search::across_rows(&args.text, hits),
            |_| Hit::list(hits),
        ),
        _ => output.report(|| search::rows(hits), |_| Hit::list(hits)),
    }
}

fn fuzzy_search(call: &Invocation, text: &str, only: Option<Subject>) -> Result<()> {
    const MOST_LISTED: usize = 30;
    let (model, nodes) = (
        call.model(),
        with_progress(|progress| call.workspace.nodes(progress))?,
    );
    let node = only.map(|node| model.render(node, Depth::Values));
    let mut all = fuzzy::destinations(model, node.as_ref());
    all.retain(|found| !matches!(found, fuzzy::Destination::Subject(Subject::Node(name)) if nodes.binary_search(name).is_err()));
    let found = fuzzy::rank(text, all, fuzzy::Destination::label);
    if let Some(node) = node.filter(Rendered::fails) {
        let gap = Gap::FailingNodes(vec![node.subject.name()], Hidden::Values);
        call.output
            .diagnose([&gap.of_list(found.is_empty())], &**model);
    }
    let best = &found[..if call.common.all {
        found.len()
    } else {
        found.len().min(MOST_LISTED)
    }];
    let rows = || {
        report::shortened(&found, MOST_LISTED, "name", |found| {
            vec![search::destination_row(found)]
        })
    };
    call.output.report(rows, |_| FuzzyHit::list(best))
}

fn report_unknown_key(call: &Invocation, key: &str, only: Option<Subject>) -> Result<()> {
    let error = with_progress(|progress| call.workspace.no_such_key(key, only, progress))?;
    call.output.diagnose([&error], &**call.model());
    Ok(())
}

pub fn table(call: &Invocation, args: &Table) -> Result<()> {
    let table = with_progress(|progress| call.workspace.table(&args.keys, progress))?;
    table
        .unknown
        .iter()
        .try_for_each(|key| report_unknown_key(call, key, None))?;
    if args.csv {
        call.output
            .write(&search::table_csv(&table, &call.output.secrets())?)?;
    } else {
        call.output
            .report(|| search::table_rows(&table), |_| fleet::Table::new(&table))?;
    }
    let failing = table.rows.iter().filter(|row| row.fails).count();
    if failing > 0 {
        call.output.fail_if(true);
        call.output.remark(&format!(
            "the values of {} are partial; `check` says why",
            words::count(failing, "failing node")
        ));
    }
    Ok(())
}
