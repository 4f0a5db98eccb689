//! The explorer in a real pseudo-terminal.

use portable_pty::CommandBuilder;

use crate::support::pty::Pty;
use crate::support::{BINARY, Scratch};

fn open(options: &[&str]) -> (Scratch, Pty) {
    let scratch = Scratch::new();
    scratch.write("model/classes/c.yml", "parameters:\n  word: first\n");
    scratch.write("model/nodes/n.yml", "classes: [c]");
    scratch.write(
        "editor",
        "echo \"editing at $1\"; read word; sed -i \"s/first/$word/\" \"$2\"",
    );
    let mut command = CommandBuilder::new(BINARY);
    command.args([&["-b", "model", "--node", "n"], options].concat());
    command.cwd(scratch.path(""));
    command.env("VISUAL", "sh editor");
    let pty = Pty::start(command, 100, 30);
    pty.wait_for("word: first");
    (scratch, pty)
}

fn ends_restored(mut pty: Pty) {
    pty.wait_until(|screen| {
        !screen.alternate_screen()
            && !screen.hide_cursor()
            && screen.mouse_protocol_mode() == vt100::MouseProtocolMode::None
    });
    assert!(pty.child.wait().unwrap().success());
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
    let (scratch, pty) = open(&[]);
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
    pty.wait_for("1/2001");
}

#[test]
fn polling_says_so_and_sees_changes() {
    let (scratch, pty) = open(&["--poll"]);
    pty.wait_for("polling");
    scratch.write("model/classes/c.yml", "parameters: {word: second}");
    pty.wait_for("word: second");
}
