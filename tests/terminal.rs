//! The explorer in a real pseudo-terminal.

use portable_pty::CommandBuilder;

use crate::support::pty::{Pty, is_plain};
use crate::support::{BINARY, Scratch};

fn open(options: &[&str]) -> (Scratch, Pty) {
    start(&[&[BINARY, "-b", "model", "--node", "n"], options].concat())
}

/// Runs a shell script in which `explore` starts the explorer.
fn open_from_shell(script: &str) -> (Scratch, Pty) {
    let script = script.replace("explore", "\"$0\" -b model --node n");
    start(&["sh", "-c", &script, BINARY])
}

fn start(words: &[&str]) -> (Scratch, Pty) {
    let scratch = Scratch::new();
    scratch.write("model/classes/c.yml", "parameters:\n  word: first\n");
    scratch.write("model/nodes/n.yml", "classes: [c]");
    scratch.write(
        "editor",
        "echo \"editing at $1\"; read word; sed -i \"s/first/$word/\" \"$2\"",
    );
    let mut command = CommandBuilder::new(words[0]);
    command.args(&words[1..]);
    command.cwd(scratch.path(""));
    command.env("XDG_STATE_HOME", scratch.path("state"));
    command.env("VISUAL", "sh editor");
    let pty = Pty::start(command, 100, 30);
    pty.wait_for("word: first");
    (scratch, pty)
}

fn ends_restored(mut pty: Pty) {
    pty.wait_until(is_plain);
    assert!(pty.wait_for_exit().success());
    assert!(pty.is_restored());
}

#[test]
fn quitting_and_sigterm_restore_the_terminal() {
    let (_scratch, mut pty) = open(&[]);
    pty.send("q");
    ends_restored(pty);
    let (scratch, pty) = open(&[]);
    scratch.shell(&format!("kill {}", pty.child.process_id().unwrap()));
    ends_restored(pty);
}

#[test]
fn ctrl_z_gives_the_terminal_back_and_fg_redraws() {
    let (_scratch, mut pty) = open_from_shell("set -m; explore; echo suspended; read line; fg");
    assert!(!pty.is_restored());
    pty.send("\x1a");
    pty.wait_for("suspended");
    assert!(pty.is_restored());
    pty.send("\r");
    pty.wait_for("word: first");
    assert!(!pty.is_restored());
    pty.send("q");
    ends_restored(pty);
}

#[test]
fn it_ends_when_the_terminal_goes_away_without_a_signal() {
    // Only the shell is sent SIGHUP, and it neither ends nor passes the signal on.
    let (scratch, mut pty) = open_from_shell("trap '' HUP; explore; echo $? > status");
    pty.hang_up();
    pty.wait_for_exit();
    let status = std::fs::read_to_string(scratch.path("status")).unwrap();
    assert_ne!(status.trim(), "101", "it panicked");
}

#[test]
fn control_characters_in_a_model_reach_the_terminal_spelled_out() {
    let (scratch, mut pty) = open(&[]);
    // The flat list has room for a whole name.
    pty.send("1F3");
    let text = r#"parameters: {"z\e]0;key\a": "\e]0;value\a \x9b31m \u202e"}"#;
    scratch.write("model/classes/c.yml", text);
    scratch.write("model/nodes/o\x1b]0;node\x07.yml", "");
    pty.wait_for(r"o\u{1b}]0;node\u{7}");
    pty.wait_for(r"z\u{1b}]0;key\u{7}: ");
    pty.send("Gv");
    pty.wait_for(r"┏ z\u{1b}]0;key\u{7} ━");
    pty.wait_for("]0;value");
    let written = pty.raw_output();
    for control in ["\x1b]", "\x07", "\u{9b}", "\u{202e}"] {
        assert!(!written.contains(control), "{control:?} was written");
    }
}

#[test]
fn the_editor_gets_the_line_and_the_keyboard() {
    let (_scratch, mut pty) = open(&[]);
    pty.send("G");
    pty.wait_for("wins   first");
    pty.send("e");
    pty.wait_for("editing at +2");
    pty.send("typed\r");
    pty.wait_for("word: typed");
    pty.wait_for("1 Nodes");
}

#[test]
fn watching_survives_what_happens_on_a_master() {
    let (scratch, mut pty) = open(&[]);
    for (word, line) in [
        ("saved", "put model/classes/c.yml"),
        (
            "renamed",
            "put model/classes/.tmp; mv model/classes/.tmp model/classes/c.yml",
        ),
        (
            "folder",
            "rm model/classes/c.yml; put model/classes/c/init.yml",
        ),
        ("inside", "put model/classes/c/init.yml"),
        (
            "linked",
            "put one/init.yml; rm -r model/classes/c; ln -s ../../one model/classes/c",
        ),
        ("behind", "put one/init.yml"),
        (
            "retargeted",
            "put two/init.yml; ln -sfn ../../two model/classes/c",
        ),
        (
            "replaced",
            "put new/classes/c.yml; cp -r model/nodes new; mv model old; mv new model",
        ),
        ("afterwards", "put model/classes/c.yml"),
        (
            "many",
            "mkdir model/nodes/x; (cd model/nodes/x; seq 2000 | sed 's/.*/z&.yml/' | xargs touch); put model/classes/c.yml",
        ),
    ] {
        let run = scratch.shell(&format!(
            "set -e; put() {{ mkdir -p $(dirname $1); echo 'parameters: {{word: {word}}}' > $1; }}; {line}"
        ));
        assert_eq!(run.status, 0, "{}", run.err);
        pty.wait_for(&format!("word: {word}"));
    }
    pty.send("1F");
    pty.wait_for("1/2001");
}

#[test]
fn polling_says_so_and_sees_changes() {
    let (scratch, pty) = open(&["--poll"]);
    pty.wait_for("polling");
    scratch.write("model/classes/c.yml", "parameters: {word: second}");
    pty.wait_for("word: second");
}
