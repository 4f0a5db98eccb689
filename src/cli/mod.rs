//! Arguments and printing. Knows nothing of how values merge.

mod args;
mod check;
mod compare;
mod events;
mod explore;
mod fleet;
mod inventory;
mod invocation;
mod live;
mod manual;
mod map;
mod node;
mod output;
mod search;
mod states;
mod upgrade;

use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use clap::Parser;

use self::args::{Args, Command, Demo, ExplorerArgs, Format};
use self::invocation::Invocation;
use self::output::Output;
use crate::model::{BadSetting, Disk};
use crate::source::Diagnostic;

/// Runs the program on the process's arguments.
pub fn run() -> ExitCode {
    let args = Args::parse();
    let output = Output::new(&args.common);
    match dispatch(args, &output) {
        Ok(()) => output.exit_code(),
        Err(error)
            if error
                .downcast_ref::<std::io::Error>()
                .is_some_and(|error| error.kind() == std::io::ErrorKind::BrokenPipe) =>
        {
            output.exit_code()
        }
        Err(error) => {
            print_error(&error, &output);
            ExitCode::from(2)
        }
    }
}

fn print_error(error: &anyhow::Error, output: &Output) {
    if let Some(bad) = error.downcast_ref::<BadSetting>() {
        output.diagnose([&*bad.diagnostic], bad);
    } else if let Some(diagnostic) = error.downcast_ref::<Box<Diagnostic>>() {
        output.diagnose([&**diagnostic], &Disk);
    } else {
        format!("error: {error:#}")
            .lines()
            .for_each(|line| output.remark(line));
    }
}

fn dispatch(
    Args {
        common,
        explorer,
        command,
    }: Args,
    output: &Output,
) -> Result<()> {
    match (common.output, &command) {
        (Format::Sarif, Some(Command::Check(_))) => {}
        (Format::Markdown, Some(Command::Diff(diff))) if diff.nodes.is_empty() => {}
        (Format::Sarif, _) => bail!("only `check` prints SARIF"),
        (Format::Markdown, _) => bail!("only a `diff` of the fleet prints Markdown"),
        _ => {}
    }
    let open = || {
        ensure!(
            common.target.is_none(),
            "--target cannot narrow this command: it is about one node, or must look at all of them"
        );
        Invocation::open(&common, output)
    };
    let open_salt = || open()?.about_salt();
    let open_fleet = || Invocation::open(&common, output)?.with_some_node();
    match command {
        None => explore::model(&common, explorer),
        Some(Command::Demo(demo)) if explorer == ExplorerArgs::default() => {
            explore::demo(common, demo, output)
        }
        Some(Command::Demo(demo)) if demo.explorer == ExplorerArgs::default() => {
            explore::demo(common, Demo { explorer, ..demo }, output)
        }
        Some(Command::Demo(_)) => bail!("give the explorer's options either before or after demo"),
        Some(_) if explorer != ExplorerArgs::default() => bail!(
            "before a command, --node, --theme, --ascii, --no-mouse, --poll and --live mean nothing: they are the explorer's; \
             --recorded and --salt-timeout go after live or follow"
        ),
        Some(Command::Nodes { as_target }) => fleet::nodes(&open_fleet()?, as_target),
        Some(Command::Map(args)) => map::map(&open_fleet()?, &args),
        Some(Command::Nodeinfo(which)) => node::nodeinfo(&open()?, &which),
        Some(Command::Pillar { which, key }) => node::pillar(&open()?, &which, key.as_deref()),
        Some(Command::Inventory) => inventory::inventory(&open_fleet()?),
        Some(Command::Tree { which, graph }) => node::tree(&open()?, &which, graph),
        Some(Command::Explain {
            which,
            key,
            used_by,
        }) => node::explain(&open()?, &which, &key, used_by),
        Some(Command::Class { name, node }) => {
            fleet::class(&open_fleet()?, name.as_deref(), node.as_deref())
        }
        Some(Command::Search(args)) => search::search(&open_fleet()?, &args),
        Some(Command::Table(args)) => search::table(&open_fleet()?, &args),
        Some(Command::Diff(diff)) => compare::diff(&Invocation::open(&common, output)?, &diff),
        // The target may select nodes only on the older side.
        Some(Command::Check(args)) if args.since.is_some() => check::check(
            &Invocation::open(&common, output)?.with_target_reviewed(),
            &args,
        ),
        Some(Command::Check(args)) => check::check(&open_fleet()?, &args),
        Some(Command::Unused) => check::unused(&open()?),
        Some(Command::Config) => fleet::config(&invocation::find_config(&common)?, output),
        Some(Command::Classify(classify)) => events::classify(&open_salt()?, &classify),
        Some(Command::Declassify { id }) => events::declassify(&open_salt()?, &id),
        Some(Command::Generate { exit_code }) => events::generate(&open_salt()?, exit_code),
        Some(Command::States { node, sls }) => states::states(&open_salt()?, &node, &sls),
        Some(Command::Live(args)) => live::live(&open_fleet()?.about_salt()?, &args),
        Some(Command::Follow(args)) => live::follow(&open_salt()?, &args),
        Some(Command::Completions { shell }) => manual::completions(shell, output),
        Some(Command::Man { folder }) => manual::man_pages(&folder),
    }
}
