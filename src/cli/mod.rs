//! Arguments and printing. Knows nothing of how values merge.

mod addresses;
mod applicability;
mod args;
mod check;
mod compare;
mod events;
mod explore;
mod fleet;
mod help;
mod inventory;
mod invocation;
mod live;
mod log;
mod lsp;
mod manual;
mod map;
mod node;
mod output;
mod proposals;
mod search;
mod site;
mod states;
mod upgrade;

use std::process::ExitCode;

use anyhow::{Error, Result, bail, ensure};
use clap::error::ErrorKind;
use clap::{CommandFactory, FromArgMatches};

use self::args::{Args, Command, Demo, Diff, ExplorerArgs, OlderSide};
use self::invocation::{About, Invocation};
use self::output::Output;
use engine::pillar::Subject;
use engine::source::Diagnostic;
use model::files::Disk;
use model::settings::BadSetting;

/// Runs the program on the process's arguments.
pub(crate) fn run() -> ExitCode {
    let mut program = Args::command();
    let matches = match program.try_get_matches_from_mut(std::env::args_os()) {
        Ok(matches) if matches.get_flag("help_all") => return help::print_all(),
        Ok(matches) => matches,
        Err(error) if error.kind() == ErrorKind::DisplayHelp => return help::print(),
        Err(error) => error.exit(),
    };
    let args = Args::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let output = Output::new(&args);
    let done = applicability::refuse_idle_options(&program, &args, &matches)
        .and_then(|()| dispatch(args, &output));
    let Err(error) = done else {
        return output.finish();
    };
    let of_pipe = error.downcast_ref::<std::io::Error>();
    if of_pipe.is_some_and(|error| error.kind() == std::io::ErrorKind::BrokenPipe) {
        return output.exit_code();
    }
    print_error(&error, &output);
    let diagnostic = error.downcast_ref::<Box<Diagnostic>>();
    ExitCode::from(if diagnostic.is_some_and(|it| it.is_gap) {
        1
    } else {
        2
    })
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
        mut common,
        explorer,
        mut command,
        ..
    }: Args,
    output: &Output,
) -> Result<()> {
    ensure!(
        !(common.mask && common.reveal),
        "--mask and --reveal ask for opposite things"
    );
    if let Some(Command::Diff(Diff { rev, .. }) | Command::Plan(OlderSide { rev, .. })) =
        &mut command
    {
        compare::take_range(rev, &mut common)?;
    }
    // A verdict on the fleet lists the gaps of its model itself. Any other command says them first.
    let open_for_verdict = || Ok::<_, Error>(Invocation::open(&common, output)?.with_fleet());
    let open = || open_for_verdict()?.with_gaps_told(About::Fleet);
    let open_on = |subjects: &[Subject]| {
        let call = Invocation::open(&common, output)?.about(subjects);
        call.with_gaps_told(About::NamedNodes)
    };
    let node = |name: &str| Subject::Node(name.into());
    // These answer for reclass and one model, and not for the master.
    let alone = || Invocation::open_on(invocation::find_config(&common)?.alone(), &common, output);
    let open_alone = || alone()?.with_fleet().with_gaps_told(About::Change);
    let open_salt = || {
        open_for_verdict()?
            .with_gaps_told(About::Change)?
            .about_salt()
    };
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
        Some(Command::Nodes { as_target }) => fleet::nodes(&open()?, as_target),
        Some(Command::Map(args)) => map::map(&open()?, &args),
        Some(Command::Nodeinfo(which)) => {
            node::nodeinfo(&alone()?.with_gaps_told(About::NamedNodes)?, &which)
        }
        Some(Command::Pillar { which, key }) => {
            node::pillar(&open_on(&[which.subject()])?, &which, key.as_deref())
        }
        Some(Command::Inventory) => inventory::inventory(&alone()?.with_gaps_told(About::Fleet)?),
        Some(Command::Tree { which, graph }) => {
            node::tree(&open_on(&[which.subject()])?, &which, graph)
        }
        Some(Command::Explain {
            which,
            key,
            used_by,
        }) => node::explain(&open_on(&[which.subject()])?, &which, &key, used_by),
        Some(Command::Class {
            name: Some(name),
            needs: true,
            ..
        }) => fleet::needs(&open()?, &name),
        Some(Command::Class { name: None, .. }) => fleet::class(&open_on(&[])?, None, None),
        Some(Command::Class { name, node, .. }) => {
            fleet::class(&open()?, name.as_deref(), node.as_deref())
        }
        Some(Command::Search(args)) => match &args.node {
            Some(name) => search::search(&open_on(&[node(name)])?, &args),
            None => search::search(&open()?, &args),
        },
        Some(Command::Table(args)) => search::table(&open()?, &args),
        Some(Command::Diff(diff)) if diff.is_of_fleet() => {
            compare::fleet(&open_for_verdict()?, &diff)
        }
        Some(Command::Diff(diff)) => {
            let nodes = Vec::from_iter(diff.nodes.iter().map(|name| node(name)));
            compare::nodes(&open_on(&nodes)?, &diff)
        }
        Some(Command::Log(args)) => match &args.node {
            Some(name) => log::log(
                &Invocation::open(&common, output)?.about(&[node(name)]),
                &args,
            ),
            None => log::log(&open_for_verdict()?, &args),
        },
        Some(Command::Check(args)) => check::check(&common, output, &args),
        Some(Command::Unused { as_patch }) => check::unused(&open_alone()?, as_patch),
        Some(Command::Addresses) => addresses::addresses(&open()?),
        Some(Command::AddNode { name, like }) => proposals::add_node(
            &open_for_verdict()?.with_gaps_told(About::Change)?,
            &name,
            &like,
        ),
        Some(Command::Rename { old, new, class }) => {
            proposals::rename(&open_alone()?, &old, &new, class)
        }
        Some(Command::Site { folder }) => site::site(&open()?, &folder),
        Some(Command::Lsp { .. }) => lsp::serve(&common, output),
        Some(Command::Config) => fleet::config(&invocation::patched_config(&common)?, output),
        Some(Command::Classify(classify)) => events::classify(&open_salt()?, &classify),
        Some(Command::Declassify { id }) => events::declassify(&open_salt()?, &id),
        Some(Command::Generate { exit_code }) => events::generate(&open_salt()?, exit_code),
        Some(Command::States {
            node: name,
            sls,
            files,
        }) => states::states(&open_on(&[node(&name)])?.about_salt()?, &name, &sls, files),
        Some(Command::Plan(older)) => states::plan(&open_for_verdict()?.about_salt()?, &older),
        Some(Command::Live(args)) => live::live(&open_salt()?, &args),
        Some(Command::Follow(args)) => live::follow(&open_salt()?.reloading(), &args),
        Some(Command::Completions { shell }) => manual::completions(shell, output),
        Some(Command::Man { folder }) => manual::man_pages(&common, &folder),
    }
}
