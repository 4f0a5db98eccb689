//! `follow`, with the test in the master's place.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixListener;

use serde_json::Value;

use super::{CMP03, FakeSalt};

/// A line as `state.event` prints it.
fn line(verb: &str, id: &str, data: &str) -> String {
    format!(
        "reclass/minion/{verb}\t{{\"id\": \"{id}\", \"data\": {data}, \"cmd\": \"_minion_event\"}}\n"
    )
}

/// `before` runs once `follow` has read the model, and before it gets the events.
fn bus(before: &str, events: &str) -> FakeSalt {
    let salt = FakeSalt::new("", &format!("{before}\ncat events; exec sleep 1000"));
    salt.0.write("events", events);
    salt
}

fn documents(text: &str) -> Vec<Value> {
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

#[test]
fn an_event_is_judged_on_the_model_from_before_the_masters_write() {
    let event = line("declassify", "cmp02.lab.local", r#"{"__pub_pid": 1}"#);
    let delete = |node| format!("rm openstack-lab/nodes/_generated/{node}.lab.local.yml");
    for (write, wait, outcome, status) in [
        (delete("cmp02"), 200, "as-predicted", 0),
        (delete("cmp01"), 0, "differs", 1),
        (String::new(), 0, "nothing-written", 1),
    ] {
        let salt = bus(&write, &event);
        let run = salt.run(&format!("follow --count 1 --wait {wait} -o json"));
        let found = run.json();
        assert_eq!(
            (&found["outcome"], run.status),
            (&outcome.into(), status),
            "{}",
            run.out
        );
        assert_eq!(found["nodes"]["cmp02.lab.local"]["status"], "removed");
        assert_eq!(run.err, "listening\n");
        assert_eq!(salt.read("calls"), "salt-run <state.event><reclass/*>\n");
    }
}

#[test]
fn an_unanswered_event_says_what_to_look_at_and_can_be_replayed() {
    let data = CMP03.replacen(
        '{',
        r#"{"__pub_fun": "event.send", "password": "zq1", "note": "\u001b[2J", "#,
        1,
    );
    let salt = bus(
        "",
        &(line("classify", "cmp03.lab.local", &data)
            + &line("declassify", "cmp02.lab.local", "{}")),
    );
    let run = salt.run("follow --count 2 --wait 0 --record kept.yml");
    for expected in [
        "1 node added",
        "nothing was written",
        "reactor entry",
        "syndic",
    ] {
        assert!(run.out.contains(expected), "{}", run.out);
    }
    assert_eq!(
        salt.0
            .path("kept.yml")
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o600
    );
    assert!(!salt.read("kept.yml").contains("__pub") && !salt.read("kept.yml").contains('\x1b'));
    assert_eq!(
        salt.run("classify --events kept.yml -o json").json()["events"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
    let [open, masked] = ["--reveal", ""].map(|mask| {
        salt.run(&format!("follow --count 1 --wait 0 -o json {mask}"))
            .out
    });
    assert!(open.contains("zq1") && !masked.contains("zq1"), "{masked}");
    assert_eq!(salt.run("follow --record openstack-lab/kept.yml").status, 2);
}

#[test]
fn bad_events_are_reported_and_the_next_one_is_followed() {
    let events = [
        "reclass/other\t{}\n".into(),
        line(
            "classify",
            "big",
            &format!(r#"{{"a": "{}"}}"#, "x".repeat(10 << 20)),
        ),
        line("classify", r"../\u001b[2J", "{}"),
        line("classify", "list", "[1]"),
        line("classify", "broken", "{"),
        line(
            "classify",
            "-rf *",
            r#"{"node_hostname": "\u001b]0;x\u0007"}"#,
        ),
        line("classify", "cmp03.lab.local", CMP03),
    ];
    let salt = bus("", &events.concat());
    let found = documents(&salt.run("follow --count 6 --wait 0 -o json").out);
    assert!(
        found[..4]
            .iter()
            .all(|event| event["outcome"].is_null()
                && event["diagnostics"][0]["code"] == "bad-event")
    );
    assert_eq!(found[4]["events"][0]["id"], "-rf *");
    assert_eq!(found[5]["nodes"]["cmp03.lab.local"]["status"], "added");
    let text = salt.run("follow --count 6 --wait 0").out;
    assert!(text.len() < 100_000 && !text.contains(['\x1b', '\x07']));
}

#[test]
fn a_burst_loses_no_event() {
    let ids: Vec<String> = (0..1000).map(|index| format!("gone{index}")).collect();
    let salt = bus(
        "",
        &ids.iter()
            .map(|id| line("declassify", id, "{}"))
            .collect::<String>(),
    );
    let found = documents(
        &salt
            .run("follow --count 1000 --wait 0 -o json --record kept.yml")
            .out,
    );
    assert_eq!(
        Vec::from_iter(
            found
                .iter()
                .map(|event| event["events"][0]["id"].as_str().unwrap())
        ),
        ids
    );
    assert_eq!(salt.read("kept.yml").matches("id: gone").count(), 1000);
}

#[test]
fn following_needs_a_master_and_survives_its_restart() {
    let salt = bus("", "");
    salt.0.write(
        "salt/master",
        &format!("sock_dir: {}", salt.0.path("").display()),
    );
    let down = salt.run("follow --salt-timeout 1");
    assert!(
        down.status == 2 && down.err.contains("master-down") && !down.err.contains("listening"),
        "{}",
        down.err
    );

    let socket = salt.0.path("master_event_pub.ipc");
    salt.0.write("events", &line("declassify", "first", "{}"));
    let master = UnixListener::bind(&socket).unwrap();
    let running = salt.start("follow --wait 0 -o json");
    assert_eq!(running.next_document()["events"][0]["id"], "first");
    drop(master);
    running.wait_for_remark("warning[master-down]");
    salt.0.write("events", &line("declassify", "second", "{}"));
    std::fs::remove_file(&socket).unwrap();
    let _master = UnixListener::bind(&socket).unwrap();
    running.wait_for_remark("listening");
    assert_eq!(running.next_document()["events"][0]["id"], "second");
}

#[test]
fn a_listener_that_ends_says_why_after_its_last_event() {
    let salt = FakeSalt::new(
        "",
        "cat events; echo 'UnicodeDecodeError: byte 0xff' >&2; exit 1",
    );
    salt.0.write("events", &line("declassify", "last", "{}"));
    let run = salt.run("follow --wait 0.2 -o json");
    assert_eq!((run.status, documents(&run.out).len()), (2, 1));
    assert!(run.err.contains("UnicodeDecodeError"), "{}", run.err);

    // While the master runs, it is started again.
    salt.0.write(
        "salt/master",
        &format!("sock_dir: {}", salt.0.path("").display()),
    );
    let _master = UnixListener::bind(salt.0.path("master_event_pub.ipc")).unwrap();
    let run = salt.run("follow --count 2 --wait 0 -o json");
    assert_eq!(documents(&run.out).len(), 2);
    assert!(run.err.contains("events are missed"), "{}", run.err);
}
