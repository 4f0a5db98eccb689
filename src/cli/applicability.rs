//! Which commands take which of the common options. One that would do nothing is refused, as its
//! absence from the answer could pass for its effect.

use anyhow::{Result, bail};
use clap::ArgMatches;
use clap::parser::ValueSource;

use super::args::{Args, Command, Demo, Format};

pub(crate) fn refuse_idle_options(
    program: &clap::Command,
    args: &Args,
    matches: &ArgMatches,
) -> Result<()> {
    let name = matches.subcommand_name().unwrap_or("the explorer");
    for option in program.get_arguments() {
        let id = option.get_id().as_str();
        if option.is_global_set()
            && matches.value_source(id) == Some(ValueSource::CommandLine)
            && let Some(reason) = refusal(args, id)
        {
            let long = option.get_long().unwrap_or(id);
            bail!("--{long} does not apply to this use of {name}: {reason}");
        }
    }
    Ok(())
}

/// Why the option of this id would do nothing. `None` if it applies.
fn refusal(args: &Args, id: &str) -> Option<&'static str> {
    let command = args.command.as_ref();
    let unless = |applies: bool, reason| (!applies).then_some(reason);
    let names_a_model = ["base", "nodes_folder", "classes_folder", "hierarchy"].contains(&id);
    let is_explorer = match command {
        Some(Command::Completions { .. }) => return Some("it opens no model"),
        // These are told the model, so that they write nothing into it.
        Some(Command::Man { .. } | Command::Demo(Demo { copy: Some(_), .. })) => {
            return unless(names_a_model, "it only writes files");
        }
        Some(Command::Demo(_)) if names_a_model => return Some("it opens a sample"),
        None | Some(Command::Demo(_)) => true,
        Some(_) => false,
    };
    let is = |test: fn(&Command) -> bool| is_explorer || command.is_some_and(test);
    match id {
        "all" | "strict" | "allow" | "deny" => unless(
            !is_explorer && !matches!(command, Some(Command::Lsp { .. })),
            "it prints no report",
        ),
        "output" => command.map_or(Some("it prints no report"), |command| {
            format_refusal(command, args.common.output)
        }),
        "after" if matches!(command, Some(Command::Config)) => Some("no event changes a setting"),
        "regenerate" if matches!(command, Some(Command::Config)) => {
            Some("regeneration changes no setting")
        }
        "regenerate" if matches!(command, Some(Command::Generate { .. })) => {
            Some("it would find nothing left to write")
        }
        "at" if matches!(command, Some(Command::Check(check)) if check.staged) => {
            Some("--staged says what to check")
        }
        "at" | "submodule" if matches!(command, Some(Command::Demo(_))) => {
            Some("a sample has no history")
        }
        "after" | "at" | "submodule" if command.is_some_and(Command::prints_a_patch) => {
            Some("its patch must fit the files as they are")
        }
        "regenerate"
            if matches!(
                command,
                Some(Command::Rename { .. } | Command::Unused { as_patch: true })
            ) =>
        {
            Some("it looks at both states")
        }
        "after" | "at" | "patch" | "regenerate" | "submodule" => unless(
            !matches!(command, Some(Command::Follow(_) | Command::Lsp { .. })),
            "it works on the files as they are saved",
        ),
        "target" => unless(
            is(takes_a_target),
            "it is about the nodes that it names, or must look at all of them",
        ),
        "master" => unless(
            args.common.after.is_some() || is(handles_events),
            "no event is simulated",
        ),
        "file_root" => unless(
            is(|command| match command {
                Command::Diff(diff) => diff.is_of_fleet(),
                other => matches!(
                    other,
                    Command::Check(_)
                        | Command::States { .. }
                        | Command::Plan(_)
                        | Command::Unused { .. }
                        | Command::Rename { .. }
                        | Command::Lsp { .. }
                ),
            }),
            "it reads no formula",
        ),
        "grains" | "state_timeout" => unless(
            is(|command| {
                matches!(
                    command,
                    Command::States { .. }
                        | Command::Plan(_)
                        | Command::Rename { .. }
                        | Command::Unused { as_patch: true }
                )
            }),
            "it renders no states",
        ),
        _ => None,
    }
}

fn format_refusal(command: &Command, format: Format) -> Option<&'static str> {
    match (command, format) {
        (Command::Demo(_) | Command::Lsp { .. } | Command::Site { .. }, _) => {
            Some("it prints no report")
        }
        (_, Format::Text)
        | (Command::Check(_), Format::Sarif)
        | (Command::Plan(_), Format::Markdown) => None,
        (Command::Diff(diff), Format::Markdown)
            if diff.is_of_fleet() && diff.to_engine.is_none() =>
        {
            None
        }
        (_, Format::Sarif) => Some("only `check` prints SARIF"),
        (_, Format::Markdown) => Some("only `plan` and a `diff` of the fleet print Markdown"),
        _ if command.prints_a_patch() => Some("it prints a patch"),
        (Command::Class { needs: true, .. }, _) => Some("--needs sets the format"),
        (Command::Tree { graph: Some(_), .. }, _) => Some("--graph sets the format"),
        (Command::Map(map), _) if map.graph.is_some() => Some("--graph sets the format"),
        (Command::Table(table), _) if table.csv => Some("--csv sets the format"),
        _ => None,
    }
}

fn takes_a_target(command: &Command) -> bool {
    match command {
        Command::Check(check) => !check.unused,
        Command::Class { name, .. } => name.is_some(),
        Command::Diff(diff) => diff.is_of_fleet(),
        Command::Log(log) => log.node.is_none(),
        Command::Live(live) => live.nodes.is_empty(),
        Command::Search(search) => search.node.is_none(),
        Command::Nodes { .. }
        | Command::Map(_)
        | Command::Addresses
        | Command::Plan(_)
        | Command::Inventory
        | Command::Site { .. }
        | Command::Table(_) => true,
        _ => false,
    }
}

fn handles_events(command: &Command) -> bool {
    matches!(
        command,
        Command::Classify(_)
            | Command::Declassify { .. }
            | Command::Generate { .. }
            | Command::Follow(_)
    )
}
