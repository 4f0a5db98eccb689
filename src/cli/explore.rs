//! Starts the explorer, on a model or on a sample.

use std::io::IsTerminal;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::CommandFactory;

use super::args::{Args, Common, Demo, ExplorerArgs};
use super::invocation::{open_workspace, read_events};
use super::output::Output;
use crate::classify::Master;
use crate::pillar::Subject;
use crate::source::words;
use crate::system::cluster::RECORDING_FILE;
use crate::system::{samples, scratch_folder};
use crate::tui::{self, SaltAccess, Start, Theme, Tour};

fn require_terminal() -> Result<()> {
    let commands: Vec<String> = Args::command()
        .get_subcommands()
        .map(|command| command.get_name().into())
        .filter(|name| name != "demo")
        .collect();
    ensure!(
        std::io::stdout().is_terminal() && std::io::stdin().is_terminal(),
        "the explorer needs a terminal (over SSH, use ssh -t). These commands work without one:\n  {}",
        commands.join(", ")
    );
    Ok(())
}

pub fn model(common: &Common, args: ExplorerArgs) -> Result<()> {
    open(common, args, true, None)
}

/// A tour is offered if there is a `scratch_copy` for it to edit. A sample has no master, unless it is a recorded one.
fn open(
    common: &Common,
    args: ExplorerArgs,
    has_master: bool,
    scratch_copy: Option<PathBuf>,
) -> Result<()> {
    let theme = Theme::load(args.theme.as_deref(), args.ascii)?;
    require_terminal()?;
    let workspace = open_workspace(common)?;
    let model = workspace.tried().clone();
    // An event may be about to create the node.
    let subject = |name: String| {
        model.subject(&name).or_else(|error| {
            common
                .after
                .as_ref()
                .map(|_| Subject::Node(name.as_str().into()))
                .ok_or(error)
        })
    };
    // A wrong --master is refused before the screen is taken.
    if let Some(name) = workspace.options().master {
        Master::named(&model, name)?;
    }
    let events = common.after.as_deref().map(read_events).transpose()?;
    let can_ask = has_master && model.config.involves_salt();
    let salt = SaltAccess {
        cluster: can_ask.then(|| args.cluster.open(&model)).transpose()?,
        is_recording: args.cluster.recorded,
        asks_at_start: args.live,
    };
    let start = Start {
        salt,
        subject: args.node.map(subject).transpose()?,
        events: events.unwrap_or_default(),
        workspace,
        theme,
    };
    match scratch_copy {
        Some(folder) => {
            let tour = Tour::offered(folder, start.theme.clone());
            tui::run_with_tour(start, tour, !args.no_mouse, args.poll)
        }
        None => tui::run(start, !args.no_mouse, args.poll),
    }
}

pub fn demo(mut common: Common, mut demo: Demo, output: &Output) -> Result<()> {
    if let Some(parent) = &demo.copy {
        let folder = samples::unpack(&demo.name, parent)?;
        return output.write(&format!(
            "{}\n",
            words::printable(&folder.to_string_lossy())
        ));
    }
    let scratch = scratch_folder()?;
    let folder = samples::unpack(&demo.name, scratch.path())?;
    common
        .file_root
        .extend(Some(folder.join("formulas")).filter(|formulas| formulas.is_dir()));
    // The tour is written for the first sample as it comes.
    let has_tour =
        demo.name == samples::NAMES[0] && demo.explorer.node.is_none() && common.after.is_none();
    let has_recording = folder.join(RECORDING_FILE).is_file();
    demo.explorer.cluster.recorded = has_recording;
    let wanted = samples::wanted(folder.clone());
    open(
        &Common {
            base: wanted.base,
            hierarchy: wanted.hierarchy,
            nodes_folder: None,
            classes_folder: None,
            ..common
        },
        demo.explorer,
        has_recording,
        has_tour.then_some(folder),
    )
}
