//! The flags. Help, man pages and completions all come from here.

use std::path::PathBuf;

use clap::{ArgGroup, Parser, Subcommand, ValueEnum};

use analysis::system::samples;
use engine::reclass::{Python, Version};
use engine::source::Code;

macro_rules! example {
    ($($line:literal),+) => { concat!("Example:", $("\n  reclass-explorer ", $line),+) };
}

/// Explore a Salt reclass model: class trees, pillars, origins and classify dry runs.
///
/// Without a command it opens the explorer. The model is never written to, and no event is ever sent.
///
/// Exit status: 0 all was looked at, and no error found; 1 errors, harm, or something left out; 2 a wrong call or bad input.
#[derive(Parser)]
#[command(name = "reclass-explorer", version, max_term_width = 110, after_help = example!("demo", "-b /srv/salt/reclass --node ctl01.lab.local"))]
pub(crate) struct Args {
    #[command(flatten)]
    pub(crate) explorer: ExplorerArgs,
    #[command(flatten)]
    pub(crate) common: Common,
    /// Print every option
    #[arg(long, help_heading = None::<&str>)]
    help_all: bool,
    #[command(subcommand)]
    pub(crate) command: Option<Command>,
}

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Options for every command")]
pub(crate) struct Common {
    /// The model folder [default: the current folder, the Salt master's, reclass's, or /srv/salt/reclass]
    #[arg(
        short = 'b',
        long = "inventory-base-uri",
        value_name = "DIR",
        global = true
    )]
    pub(crate) base: Option<PathBuf>,
    /// The nodes folder, from the model folder
    #[arg(short = 'u', long = "nodes-uri", value_name = "DIR", global = true)]
    pub(crate) nodes_folder: Option<PathBuf>,
    /// The classes folder, from the model folder
    #[arg(short = 'c', long = "classes-uri", value_name = "DIR", global = true)]
    pub(crate) classes_folder: Option<PathBuf>,
    /// Read a hierarchy_pillar tree instead of a reclass model
    #[arg(long, value_name = "DIR", global = true, conflicts_with_all = ["base", "nodes_folder", "classes_folder"])]
    pub(crate) hierarchy: Option<PathBuf>,
    /// The reclass to agree with [default: the one that the model pins, Kapitan's, the Salt master's, or 1.7.0]
    #[arg(long, value_name = "NAME", global = true)]
    pub(crate) engine: Option<Version>,
    /// The Python that runs reclass [default: 2 for 1.4.1 and 1.5.6, else 3]
    #[arg(long, value_name = "N", global = true)]
    pub(crate) python: Option<Python>,
    /// What Salt's earlier pillars hand to reclass under propagate_pillar_data_to_reclass, as YAML or JSON
    #[arg(long, value_name = "FILE", global = true)]
    pub(crate) earlier_pillar: Option<PathBuf>,
    /// The environment that the minion asks for under allow_adapter_env_override
    #[arg(long, value_name = "ENV", global = true)]
    pub(crate) pillarenv: Option<String>,
    /// Work on the model as it was at this git revision; a patch and events come after it
    #[arg(long, value_name = "REV", global = true)]
    pub(crate) at: Option<String>,
    /// Try a submodule at another revision, without checking it out; repeatable
    #[arg(long, value_name = "DIR=REV", global = true)]
    pub(crate) submodule: Vec<String>,
    /// Work on the model as it would be after these events (- for stdin)
    #[arg(long, value_name = "FILE", global = true)]
    pub(crate) after: Option<PathBuf>,
    /// Work on the model as it would be after this unified diff (- for stdin); events come after it
    #[arg(long, value_name = "FILE", global = true)]
    pub(crate) patch: Option<PathBuf>,
    /// Work on the model as it would be once each master has written its node definitions
    #[arg(long, global = true)]
    pub(crate) regenerate: bool,
    /// Take missing service.NAME classes from the formulas below this folder; repeatable
    #[arg(long, value_name = "DIR", global = true)]
    pub(crate) formulas: Vec<PathBuf>,
    /// Only these nodes: a glob, E@regex, L@a,b, I@key:glob, class@glob, app@glob or is@failing, with and, or, not and ( )
    #[arg(short, long, value_name = "EXPR", global = true)]
    pub(crate) target: Option<String>,
    /// The master that handles events, where the model has several
    #[arg(long, value_name = "NODE", global = true)]
    pub(crate) master: Option<String>,
    /// Output format; data goes to stdout, diagnostics to stderr
    #[arg(
        short,
        long,
        value_name = "FORMAT",
        default_value = "text",
        global = true
    )]
    pub(crate) output: Format,
    /// Show secrets in reports, in messages and in the explorer
    #[arg(long, global = true)]
    pub(crate) reveal: bool,
    /// Hide secrets in pillar, nodeinfo, inventory and table too
    #[arg(long, global = true)]
    pub(crate) mask: bool,
    /// Also take the keys that match this regular expression for secrets; repeatable
    #[arg(long, value_name = "REGEX", global = true)]
    pub(crate) secret_key: Vec<regex::Regex>,
    /// Shorten no list
    #[arg(long, global = true)]
    pub(crate) all: bool,
    /// Exit with 1 on warnings too
    #[arg(long, global = true)]
    pub(crate) strict: bool,
    /// Accept the warnings, gaps and findings about values with these codes
    #[arg(long, value_name = "CODE", value_delimiter = ',', global = true)]
    pub(crate) allow: Vec<Code>,
    /// Make errors of the warnings with these codes
    #[arg(long, value_name = "CODE", value_delimiter = ',', global = true)]
    pub(crate) deny: Vec<Code>,
    /// A folder of formulas, for states, schemas and unused; repeatable [default: the Salt master's file_roots]
    #[arg(long, value_name = "DIR", global = true)]
    pub(crate) file_root: Vec<PathBuf>,
    /// Grains for states, as YAML or JSON, for all nodes or by minion id
    #[arg(long, value_name = "FILE", global = true)]
    pub(crate) grains: Option<PathBuf>,
    /// How long salt-call may take to render one node
    #[arg(long, value_name = "SECONDS", default_value_t = 60, global = true)]
    pub(crate) state_timeout: u64,
}

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "Options for the explorer")]
pub(crate) struct ExplorerArgs {
    /// Open on this node or class
    #[arg(long, value_name = "NAME")]
    pub(crate) node: Option<String>,
    /// terminal, dark, light, high-contrast, none, or a theme file [default: terminal; none under NO_COLOR]
    #[arg(long, value_name = "THEME")]
    pub(crate) theme: Option<String>,
    /// Draw with ASCII only
    #[arg(long)]
    pub(crate) ascii: bool,
    /// Leave the mouse to the terminal, for selecting text
    #[arg(long)]
    pub(crate) no_mouse: bool,
    /// Look for changes every second, for file systems such as NFS that announce none
    #[arg(long)]
    pub(crate) poll: bool,
    /// Ask Salt at the start what the minions have
    #[arg(long)]
    pub(crate) live: bool,
    #[command(flatten)]
    pub(crate) cluster: super::live::ClusterArgs,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    Text,
    Yaml,
    Json,
    /// For `check`
    Sarif,
    /// For `plan`, and `diff` of the fleet
    Markdown,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Graph {
    Dot,
    Mermaid,
}

#[derive(clap::Args)]
pub(crate) struct Which {
    /// The node's name
    pub(crate) node: String,
    /// Take NODE for a class, and preview it as if it were a node
    #[arg(long)]
    pub(crate) class: bool,
    /// Stop after the first N files of the merge order
    #[arg(long, value_name = "N")]
    pub(crate) step: Option<usize>,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Open the explorer on a scratch copy of a built-in sample
    #[command(after_help = example!("demo", "demo mistakes --copy ."))]
    Demo(Demo),
    /// List the nodes with their roles and health
    #[command(after_help = example!("nodes", "nodes -t 'app@nova and not is@failing' --as-target"))]
    Nodes {
        /// Print them as one target for `salt -C`
        #[arg(long)]
        as_target: bool,
    },
    /// Print reclass's --nodeinfo document
    #[command(after_help = example!("nodeinfo cmp01.lab.local -o json"))]
    Nodeinfo(Which),
    /// Print the pillar as Salt gets it, or one part of it
    #[command(after_help = example!("pillar cmp01.lab.local nova:compute:database"))]
    Pillar {
        #[command(flatten)]
        which: Which,
        /// A path such as a:b:c, in which * stands for any key
        key: Option<String>,
    },
    /// Print reclass's --inventory document, and the errors of the nodes that fail
    #[command(after_help = example!("inventory -o json"))]
    Inventory,
    /// Print a node's class tree with the merge order
    #[command(after_help = example!("tree cmp01.lab.local", "tree cmp01.lab.local --graph dot"))]
    Tree {
        #[command(flatten)]
        which: Which,
        /// Print a graph for Graphviz or Mermaid
        #[arg(long, value_name = "LANGUAGE")]
        graph: Option<Graph>,
    },
    /// Say where a value comes from, and what it overrides
    #[command(after_help = example!("explain cmp01.lab.local nova:compute:database:host"))]
    Explain {
        #[command(flatten)]
        which: Which,
        /// A path such as a:b:c
        key: String,
        /// List the keys that use this one instead
        #[arg(long)]
        used_by: bool,
    },
    /// Say what a class sets and needs and who includes it, or list all classes
    #[command(after_help = example!("class cluster.lab --node cmp01.lab.local"))]
    Class {
        /// The class; without it, all are listed
        name: Option<String>,
        /// Show what survives in this node
        #[arg(long, requires = "name")]
        node: Option<String>,
        /// Print only the parameters that it reads and does not set, as YAML to fill in
        #[arg(long, requires = "name", conflicts_with = "node")]
        needs: bool,
    },
    /// Find keys and values, or compare one key across the fleet
    #[command(after_help = example!("search 10.0.0.50", "search --subnet 10.0.0.0/28 --by-node", "search --key linux:system:domain"))]
    Search(super::search::Search),
    /// Print several keys for each node of the target, as a table
    #[command(after_help = example!("table linux:system:name 'linux:network:interface:*:address' -t 'cmp*' --csv"))]
    Table(super::search::Table),
    /// Compare two nodes, or the fleet with another folder, a git revision or itself before --after
    #[command(after_help = example!("diff ctl01.lab.local ctl02.lab.local", "diff --rev origin/master --exit-code"))]
    Diff(Diff),
    /// List the commits at which a value, a node's pillar or the fleet changed, and the line behind each
    #[command(after_help = example!("log cmp01.lab.local nova:compute:database:host", "log -t 'ctl*' -n 20"))]
    Log(super::log::Log),
    /// Group the nodes by cluster and role, with their health and what they run
    #[command(after_help = example!("map", "map -t '*.lab.local' --graph dot | dot -Tsvg > map.svg"))]
    Map(super::map::MapArgs),
    /// Render every node, and warn about what reclass accepts silently
    #[command(after_help = example!("check --strict --allow surprising-number", "check --since origin/master -o sarif"))]
    Check(super::check::Check),
    /// List the classes, parameters and overrides that can be deleted without changing a pillar
    #[command(after_help = example!("unused --all", "unused --as-patch | git apply"))]
    Unused {
        /// Print a patch that deletes those in your own files; it is tried on the fleet first
        #[arg(long)]
        as_patch: bool,
    },
    /// Print a patch that renames a key or a class, once the whole fleet has rendered alike with it
    #[command(after_help = example!("rename _param:openstack_version release | git apply", "rename --class cluster.lab.infra.config cluster.lab.infra.master"))]
    Rename {
        /// A path such as _param:name or exports:name, or with --class a class
        old: String,
        /// The new name
        new: String,
        /// Rename a class
        #[arg(long)]
        class: bool,
    },
    /// Write a handbook of the model: static pages that open from a file or any web server
    #[command(after_help = example!("site /tmp/handbook", "site /tmp/lab -t '*.lab.local'"))]
    Site {
        /// A new or empty folder outside the model, or one with an earlier handbook
        folder: PathBuf,
    },
    /// Serve an editor as its language server, on stdin and stdout
    #[command(after_help = example!("lsp"))]
    Lsp {
        /// Editors pass this, and it is the only way that there is
        #[arg(long, hide = true)]
        stdio: bool,
        /// Editors pass this. The server ends when its input does
        #[arg(long = "clientProcessId", value_name = "ID", hide = true)]
        client_process_id: Option<u32>,
    },
    /// Print each cluster's subnets: who holds each address and on which line, and what is free
    #[command(after_help = example!("addresses", "addresses -t '*.lab.local' --all"))]
    Addresses,
    /// Print a patch that adds a node like another, with the next free addresses; it is tried on the fleet first
    #[command(after_help = example!("add-node ctl04 --like ctl03 | git apply"))]
    AddNode {
        /// The new node's host name, or its whole name
        name: String,
        /// The node to take after
        #[arg(long, value_name = "NODE")]
        like: String,
    },
    /// Print each setting in force and where it comes from
    #[command(after_help = example!("config"))]
    Config,
    /// Dry-run reclass/minion/classify events
    #[command(after_help = example!("classify cmp03.lab.local node_hostname=cmp03 node_cluster=lab", "classify --events events.yml", "classify --table rack.csv"))]
    Classify(Classify),
    /// Dry-run a reclass/minion/declassify event
    #[command(after_help = example!("declassify cmp02.lab.local"))]
    Declassify {
        /// The node, or a unique short name of it
        id: String,
    },
    /// Show what regenerating reclass:storage:node would write, and so which files have drifted
    #[command(after_help = example!("generate --exit-code", "generate --master cfg01.lab.local"))]
    Generate {
        /// Exit with 1 if any file would change
        #[arg(long)]
        exit_code: bool,
    },
    /// List the Salt states that a node's pillar produces; with --after, how they change
    ///
    /// This runs salt-call --local, whose templates may only read. Unknown grains and refused calls are named.
    #[command(after_help = example!("states ctl01.lab.local keystone --file-root formulas"))]
    States {
        /// The node's name
        node: String,
        /// What to render [default: the node's applications]
        sls: Vec<String>,
        /// Print the files that the states would write
        #[arg(long)]
        files: bool,
    },
    /// Show what a change does to the machines: which files change, what restarts, and what fails
    ///
    /// This runs salt-call --local, whose templates may only read. Nothing is applied. It exits with 1 if a state newly
    /// fails, or if something could not be rendered.
    #[command(after_help = example!("plan --rev origin/master --file-root formulas", "plan --patch change.patch -o markdown"))]
    Plan(OlderSide),
    /// Compare the running master's keys and the minions' pillars with the model
    ///
    /// This runs salt-key and salt-run, and only reads. It exits with 1 if a minion is stale or unknown or has no
    /// node, or if the master computes another pillar or none; with 2 if Salt cannot be asked.
    #[command(after_help = example!("live", "live cmp01.lab.local --compute"))]
    Live(super::live::Live),
    /// Dry-run each classify and declassify event as it arrives, and check what the master then writes
    #[command(after_help = example!("follow", "follow --count 1 --record events.yml"))]
    Follow(super::live::Follow),
    /// Print the completion script for a shell
    #[command(after_help = example!("completions bash > /etc/bash_completion.d/reclass-explorer"))]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Write the man pages into a folder
    #[command(after_help = example!("man /usr/local/share/man/man1"))]
    Man {
        /// An existing folder
        folder: PathBuf,
    },
}

impl Command {
    pub(crate) fn prints_a_patch(&self) -> bool {
        matches!(
            self,
            Self::AddNode { .. } | Self::Rename { .. } | Self::Unused { as_patch: true }
        )
    }

    /// A data dump's stdout holds the values that were asked for. All else is a report, and hides secrets.
    pub(crate) fn is_dump(&self) -> bool {
        matches!(
            self,
            Self::Pillar { .. } | Self::Nodeinfo(_) | Self::Inventory | Self::Table(_)
        )
    }
}

#[derive(clap::Args)]
pub(crate) struct Demo {
    /// The sample
    #[arg(default_value = samples::NAMES[0], value_parser = samples::NAMES)]
    pub(crate) name: String,
    /// Write the sample to DIR/NAME, to try commands on it, and do not open it
    #[arg(long, value_name = "DIR")]
    pub(crate) copy: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) explorer: ExplorerArgs,
}

#[derive(clap::Args)]
#[command(group(ArgGroup::new("other")))]
pub(crate) struct Diff {
    /// Two nodes to compare; with three or more, a table that marks the odd one out
    #[arg(num_args = 2.., value_names = ["NODE", "NODE"], group = "other")]
    pub(crate) nodes: Vec<String>,
    /// Compare the fleet with the model in this folder, taken as the older one
    #[arg(long, value_name = "DIR", group = "other")]
    pub(crate) against: Option<PathBuf>,
    /// Compare the fleet with this git revision of it, or two revisions as A..B
    #[arg(long, group = "other")]
    pub(crate) rev: Option<String>,
    /// Compare the fleet with itself under this engine, grouped by the behaviour responsible
    #[arg(long, value_name = "NAME", group = "other")]
    pub(crate) to_engine: Option<Version>,
    /// The Python under that engine
    #[arg(long, value_name = "VERSION", requires = "to_engine")]
    pub(crate) to_python: Option<Python>,
    /// Leave out the keys that match, such as 'linux:network:host:*'; repeatable
    #[arg(long, value_name = "GLOB", conflicts_with = "to_engine")]
    pub(crate) ignore: Vec<String>,
    /// Of two nodes, leave out what differs only in their own host names, domains and clusters
    #[arg(long, requires = "nodes")]
    pub(crate) ignore_names: bool,
    /// Exit with 1 if anything differs
    #[arg(long)]
    pub(crate) exit_code: bool,
}

#[derive(clap::Args)]
pub(crate) struct OlderSide {
    /// Plan the change from the model in this folder
    #[arg(long, value_name = "DIR", conflicts_with = "rev")]
    pub(crate) against: Option<PathBuf>,
    /// Plan the change since this git revision, or between two as A..B
    #[arg(long)]
    pub(crate) rev: Option<String>,
}

impl Diff {
    pub(crate) fn is_of_fleet(&self) -> bool {
        self.nodes.is_empty()
    }
}

#[derive(clap::Args)]
pub(crate) struct Classify {
    /// The minion id
    #[arg(required_unless_present_any = ["events", "table"])]
    pub(crate) id: Option<String>,
    /// The payload, with every value taken as text
    #[arg(value_name = "KEY=VALUE")]
    pub(crate) pairs: Vec<String>,
    /// The payload as JSON, as YAML, or as a whole `salt-call event.send` line
    #[arg(long, value_name = "TEXT")]
    pub(crate) data: Option<String>,
    /// Several events, each run on the result of the one before (- for stdin)
    #[arg(long, value_name = "FILE", conflicts_with_all = ["id", "pairs", "data"])]
    pub(crate) events: Option<PathBuf>,
    /// One event for each row of a CSV file: its `id` column, and the others as the payload (- for stdin)
    #[arg(long, value_name = "FILE", conflicts_with_all = ["id", "pairs", "data", "events"])]
    pub(crate) table: Option<PathBuf>,
}
