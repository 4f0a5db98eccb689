//! The one table of keys. Dispatch, the footer, the help page and `docs/keys.md` all follow it.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::layout::Position;

/// A way to move a cursor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    Down,
    Up,
    Top,
    Bottom,
    HalfDown,
    HalfUp,
    PageDown,
    PageUp,
    To(usize),
}

/// Where a key applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Anywhere,
    /// Panes and pages, where letters are not text.
    Browsing,
    Panes,
    Page,
    Overview,
    /// The picture of the layers.
    Layers,
    /// What a search of every node has found.
    Results,
    Trials,
    /// Salt's answer.
    Minions,
    /// The events on the master's bus.
    Bus,
    Form,
    Prompt,
    Quitting,
    Confirming,
}

/// What a key asks for. The part in front hears it first, and passes on what is not its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    Move(Motion),
    Scroll(Motion),
    /// The mouse, for a part that has panels of its own.
    Click(Position),
    Wheel(Position, Motion),
    Fold,
    Unfold,
    ToggleFold,
    FoldAll,
    UnfoldAll,
    Enter,
    Escape,
    NextPane,
    PreviousPane,
    Pane(usize),
    Zoom,
    Search,
    /// What `Search` means in the list of nodes.
    Filter,
    NextMatch,
    PreviousMatch,
    GoTo,
    Back,
    Forward,
    Overview,
    FlatList,
    CompareRole,
    AllClasses,
    StepBack,
    StepForward,
    MergeOrder,
    Layers,
    Why,
    UsedBy,
    FullValue,
    AcrossFleet,
    Find,
    DiffNode,
    DiffModel,
    Problems,
    Changes,
    States,
    StateChanges,
    AskSalt,
    Compute,
    Minions,
    CopyRefresh,
    Bus,
    /// What `Bus` means on its own page.
    ToggleFollowing,
    RecordEvent,
    Copy,
    CopyPath,
    CopyReference,
    CopyTarget,
    Edit,
    Reveal,
    Reload,
    Try,
    EditCopy,
    Trials,
    TakeBack,
    CopyPatch,
    /// What `SaveEvents` means among the trials.
    SavePatch,
    Classify,
    Events,
    Undo,
    SaveEvents,
    LoadEvents,
    Suggest,
    AcceptProposals,
    ToggleTag,
    NextView,
    Help,
    Suspend,
    Quit,
}

pub struct Binding {
    pub keys: &'static [&'static str],
    pub command: Command,
    pub help: &'static str,
}

pub struct Section {
    pub title: &'static str,
    pub scope: Scope,
    pub bindings: &'static [Binding],
}

macro_rules! section {
    ($title:literal, $scope:ident: $($($key:literal)+ => $command:expr, $help:literal;)*) => {
        Section { title: $title, scope: Scope::$scope, bindings: &[$(Binding { keys: &[$($key),+], command: $command, help: $help }),*] }
    };
}

use Command::*;

pub const KEYMAP: &[Section] = &[
    section! {"The value under the cursor", Panes:
        "w" => Why, "why it is what it is, in full";
        "u" => UsedBy, "the keys that use it";
        "v" => FullValue, "read it in full";
        "=" => AcrossFleet, "compare it across the fleet";
        "-" => Try, "try another value, in memory; on a class or node, try adding, dropping, removing or renaming a class";
        "Y" => CopyPath, "copy its path";
        "$" => CopyReference, "copy a ${reference} to it";
    },
    section! {"Finding and editing", Browsing:
        "/" => Search, "filter the nodes by words or by a target; elsewhere search, with /text/ as a regular expression";
        "n" => NextMatch, "next match";
        "N" => PreviousMatch, "previous match";
        "@" => GoTo, "go to a node, class or key, by fuzzy name; to a key also with *";
        "f" => Find, "find in every node: text, =whole value, a subnet, or a key with *";
        "Enter" => Enter, "open the row or the list that it shortens, or follow its reference";
        "[" "Backspace" => Back, "back";
        "]" => Forward, "forward";
        "Esc" => Escape, "close, clear or go back; never quits";
        "e" => Edit, "edit the line in $VISUAL or $EDITOR; for a value, where its references end";
        "y" => Copy, "copy the value, name, row or whole list; nodes as a target for salt -C";
        "T" => CopyTarget, "copy the listed nodes as a target for salt -C";
        "x" => Reveal, "reveal or mask secrets";
    },
    section! {"The model", Browsing:
        "m" "0" => Overview, "overview: the clusters, what runs where, and why nodes fail";
        "C" => CompareRole, "the odd one out: the keys on which the nodes of this role differ";
        "P" => Layers, "picture of the layers of this node or class";
        "p" => Problems, "problems, grouped by cause";
        "i" => Changes, "impact: which nodes each edit since the start has changed";
        "d" => DiffNode, "diff this node with another";
        "D" => DiffModel, "diff the fleet with a git revision or a folder";
        "s" => States, "render this node's Salt states (runs salt-call)";
        "S" => StateChanges, "how its states differ from before the events or the last edit (runs salt-call)";
        "r" => Reload, "reload now";
    },
    section! {"Dry runs", Browsing:
        "c" => Classify, "try a classify or declassify event";
        "E" => Events, "the simulated events and their effect";
        "Ctrl-e" => EditCopy, "edit a private copy of the file, and try the result";
        "R" => Trials, "the trials and their effect";
        "U" => Undo, "undo the last trial or event";
        "W" => SaveEvents, "write the events to a file; among the trials, or without events, write the patch";
        "O" => LoadEvents, "open an events file, and add its events";
    },
    section! {"The running master", Browsing:
        "A" => AskSalt, "ask Salt what the minions have; again, or Esc, cancels";
        "K" => Compute, "also ask what the master computes for this node";
        "M" => Minions, "the minions: Salt's whole answer";
        "B" => Bus, "follow the events on the master's bus";
    },
    section! {"Classes", Panes:
        "a" => AllClasses, "list all classes in place of the nodes, each previewed as a node";
        "<" => StepBack, "step back through the merge";
        ">" => StepForward, "step on through the merge, starting from its first class";
        "o" => MergeOrder, "list the merge order";
    },
    section! {"Panes and folds", Panes:
        "Tab" => NextPane, "next pane";
        "Shift-Tab" => PreviousPane, "previous pane";
        "1" => Pane(0), "nodes";
        "2" => Pane(1), "classes";
        "3" => Pane(2), "pillar";
        "4" => Pane(3), "why";
        "+" => Zoom, "zoom the pane";
        "F" => FlatList, "list the nodes flat, or in groups";
        "h" "Left" => Fold, "fold, or go to the parent";
        "l" "Right" => Unfold, "unfold";
        "Space" => ToggleFold, "fold or unfold";
        "H" => FoldAll, "fold all below";
        "L" => UnfoldAll, "unfold all below";
    },
    section! {"Moving", Browsing:
        "j" "Down" => Move(Motion::Down), "down";
        "k" "Up" => Move(Motion::Up), "up";
        "g" "Home" => Move(Motion::Top), "top";
        "G" "End" => Move(Motion::Bottom), "bottom";
        "Ctrl-d" => Move(Motion::HalfDown), "half a page down";
        "Ctrl-u" => Move(Motion::HalfUp), "half a page up";
        "PageDown" => Move(Motion::PageDown), "a page down";
        "PageUp" => Move(Motion::PageUp), "a page up";
        "?" => Help, "this help";
        "q" => Quit, "quit";
    },
    section! {"In the overview", Overview:
        "Tab" => NextPane, "next panel";
        "Shift-Tab" => PreviousPane, "previous panel";
        "+" => Zoom, "zoom the panel";
        "h" "Left" => Fold, "fold; in the table, the role to the left";
        "l" "Right" => Unfold, "unfold; in the table, the role to the right";
        "Space" => ToggleFold, "fold or unfold";
        "H" => FoldAll, "fold all below";
        "L" => UnfoldAll, "unfold all below";
        "1" => Pane(0), "leave for the nodes";
        "2" => Pane(1), "leave for the classes";
        "3" => Pane(2), "leave for the pillar";
    },
    section! {"In the picture of the layers", Layers:
        "h" "Left" => Fold, "the layer to the left, along the lit path";
        "l" "Right" => Unfold, "the layer to the right, along the lit path";
        "Space" => ToggleFold, "open or close the group";
        "H" => FoldAll, "close all groups";
        "L" => UnfoldAll, "open all groups";
        "<" => StepBack, "step back through the merge";
        ">" => StepForward, "step on through the merge";
        "u" => UsedBy, "upwards: who includes the class, and which nodes it reaches";
        "Tab" => NextView, "switch between the node and its cluster";
    },
    section! {"In what a search of every node has found", Results:
        "Tab" => NextView, "list by key or by node";
    },
    section! {"Among the trials", Trials:
        "-" => TakeBack, "take back the trial under the cursor";
        "Y" => CopyPatch, "copy the patch";
    },
    section! {"Among the minions", Minions:
        "Y" => CopyRefresh, "copy the line that refreshes the stale minions";
    },
    section! {"Among the events on the bus", Bus:
        "B" => Bus, "stop following, or start again";
        "c" => Classify, "open the event in the classify form";
        "w" => RecordEvent, "record the event as an events file";
        "W" => SaveEvents, "record all of them";
    },
    section! {"In the classify form", Form:
        "Tab" "Down" => Move(Motion::Down), "next field";
        "Shift-Tab" "Up" => Move(Motion::Up), "previous field";
        "Ctrl-n" => Suggest, "take the next suggestion";
        "Ctrl-g" => AcceptProposals, "fill the empty fields with what is proposed";
        "Ctrl-l" => AskSalt, "fill in from the minion's cached grains; without an id, offer those whose keys wait";
        "Ctrl-r" => FullValue, "read the result as a page, whose rows can be opened and copied";
        "Ctrl-t" => ToggleTag, "switch between classify and declassify";
        "Ctrl-o" => NextView, "show the effect, the node's classes or its pillar";
        "PageDown" => Scroll(Motion::PageDown), "scroll down";
        "PageUp" => Scroll(Motion::PageUp), "scroll up";
        "Ctrl-y" => Copy, "copy the salt-call line";
        "Ctrl-x" => Reveal, "reveal or mask secrets";
        "Enter" => Enter, "add the event to the simulation, and browse the result";
        "Esc" => Escape, "leave the form; it keeps what was typed";
    },
    section! {"In a prompt", Prompt:
        "Down" "Ctrl-n" => Move(Motion::Down), "next choice";
        "Up" "Ctrl-p" => Move(Motion::Up), "previous choice";
        "Tab" => Suggest, "in a trial, fill in the present value or name";
        "Enter" => Enter, "accept";
        "Esc" => Escape, "cancel";
    },
    section! {"When asked about unsaved trials or events", Quitting:
        "y" "q" => Quit, "quit without them";
        "W" => SaveEvents, "write them to a file";
        "n" "Esc" => Escape, "stay";
    },
    section! {"When asked to replace a file, or to restore unsaved work", Confirming:
        "y" => Enter, "do it";
        "n" "Esc" => Escape, "leave it as it is";
        "D" => TakeBack, "discard the unsaved work";
    },
    section! {"Anywhere", Anywhere:
        "F1" => Help, "this help";
        "Ctrl-z" => Suspend, "suspend";
        "Ctrl-c" => Quit, "quit";
    },
];

impl Scope {
    fn includes(self, other: Self) -> bool {
        match other {
            Self::Anywhere => true,
            Self::Browsing => matches!(
                self,
                Self::Panes
                    | Self::Page
                    | Self::Overview
                    | Self::Layers
                    | Self::Results
                    | Self::Trials
                    | Self::Minions
                    | Self::Bus
            ),
            _ => self == other,
        }
    }

    fn bindings(self) -> impl Iterator<Item = &'static Binding> {
        KEYMAP
            .iter()
            .filter(move |section| self.includes(section.scope))
            .flat_map(|section| section.bindings)
    }

    pub fn command(self, key: KeyEvent) -> Option<Command> {
        let name = key_name(key);
        self.bindings()
            .find(|binding| binding.keys.contains(&name.as_str()))
            .map(|binding| binding.command)
    }

    pub fn key(self, command: Command) -> &'static str {
        self.bindings()
            .find(|binding| binding.command == command)
            .map_or("", |binding| binding.keys[0])
    }
}

impl Command {
    /// Such a command is not offered for a Kapitan inventory.
    pub fn needs_salt(self) -> bool {
        matches!(
            self,
            Classify | Events | Undo | SaveEvents | LoadEvents | States | StateChanges
        ) || matches!(
            self,
            AskSalt | Compute | Minions | CopyRefresh | Bus | RecordEvent
        )
    }

    /// Its key in the panes, for a message that points to it.
    pub fn key(self) -> &'static str {
        Scope::Panes.key(self)
    }
}

fn key_name(key: KeyEvent) -> String {
    let name = match key.code {
        KeyCode::Char(' ') => "Space".into(),
        KeyCode::Char(c) => c.to_string(),
        KeyCode::BackTab => "Shift-Tab".into(),
        KeyCode::F(number) => format!("F{number}"),
        other => format!("{other:?}"),
    };
    let held = [
        (KeyModifiers::CONTROL, "Ctrl-"),
        (KeyModifiers::ALT, "Alt-"),
    ]
    .into_iter()
    .filter(|(modifier, _)| key.modifiers.contains(*modifier));
    held.map(|(_, prefix)| prefix)
        .chain([name.as_str()])
        .collect()
}
