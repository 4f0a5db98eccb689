//! Events in the forms in which programs write them, and input past the limits.

use crate::support::Scratch;

#[test]
fn json_and_json_lines_are_events() {
    let scratch = Scratch::with_samples();
    let event = |id: &str| {
        format!(
            r#"{{"tag": "reclass/minion/classify", "id": "{id}.lab.local", "data": {{"note": "\ud83d\ude80"}}}}"#
        )
    };
    let [a, b] = ["a", "b"].map(event);
    for text in [
        format!("[{a},\n{b}]"),
        format!("{a}\n{b}\n"),
        format!("\u{feff}{a}\r\n{b}\r\n"),
    ] {
        scratch.write("events.json", &text);
        let events = scratch
            .run("-b openstack-lab classify --events events.json -o json")
            .json()["events"]
            .clone();
        assert_eq!(events[1]["id"], "b.lab.local");
        scratch.write("events.json", &text.replace(r#""id": "b."#, r#""di": "b."#));
        assert!(
            scratch
                .run("-b openstack-lab classify --events events.json")
                .err
                .contains("events.json:2")
        );
    }
    scratch.write("rack.csv", "id,node_hostname,node_cluster,node_os,node_control_ip,node_tenant_ip\ncmp03.lab.local,cmp03,lab,xenial,10.0.0.103,10.1.0.103\n");
    assert_eq!(
        scratch
            .run("-b openstack-lab --after rack.csv pillar cmp03 _param:single_address")
            .out,
        "10.0.0.103\n"
    );
}

#[test]
fn input_past_a_limit_is_refused_with_its_cause() {
    let scratch = Scratch::with_samples();
    let many =
        |separator| Vec::from_iter((0..3000).map(|number| format!("a{number}"))).join(separator);
    scratch.write("wide.csv", &format!("id,{}\n", many(",")));
    scratch.write("rack.xlsx", "PK\x03\x04");
    scratch.write(
        "many/nodes/n.yml",
        &format!("applications: [{}]", many(", ")),
    );
    for (line, status, words) in [
        (
            "yes | reclass-explorer -b openstack-lab diff --patch -",
            2,
            "stdin is larger than 64 MiB",
        ),
        (
            "yes | reclass-explorer -b openstack-lab classify --events -",
            2,
            "stdin is larger than 8 MiB",
        ),
        (
            "reclass-explorer -b openstack-lab classify --table wide.csv",
            2,
            "more than 2000 columns",
        ),
        (
            "reclass-explorer -b openstack-lab classify --table rack.xlsx",
            2,
            "is a workbook",
        ),
        (
            "reclass-explorer -b many pillar n",
            1,
            "more than 2000 applications",
        ),
    ] {
        let run = scratch.shell(line);
        assert!(
            run.status == status && run.err.contains(words),
            "{line}: {}",
            run.err
        );
    }
}

#[test]
fn broken_json_is_blamed_at_its_own_fault() {
    let scratch = Scratch::with_samples();
    let event = r#"{"tag": "reclass/minion/classify", "id": "a", "data": {"a": "\ud83d\ude80"}}"#;
    for (text, cause) in [
        (format!("{event}\n{event}\n{{\"tag\":\n"), "the file ends"),
        (format!("[{event},\n{event},\n]"), "trailing comma"),
    ] {
        scratch.write("events.json", &text);
        let run = scratch.run("-b openstack-lab classify --events events.json");
        assert_ne!(run.status, 0);
        let is_named = run.err.contains(&format!("invalid JSON: {cause}"));
        assert!(is_named && run.err.contains("json:3:"), "{}", run.err);
    }
}
