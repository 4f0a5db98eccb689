//! `live`, and what becomes of Salt's commands when they do not answer.

use serde_json::json;

use super::{FakeSalt, wait_until};

const KEYS: &str = r#"echo '{"minions": ["cmp01.lab.local"], "minions_pre": [], "minions_rejected": [], "minions_denied": []}'"#;
const ANSWERS: &str = r#"echo 'DeprecationWarning: old' >&2
case $1 in cache.pillar) echo '{"cmp01.lab.local":'; cat held.json; echo '}';; *) cat held.json;; esac"#;

/// `cmp01` holds the pillar that the model gives now.
fn current() -> FakeSalt {
    let salt = FakeSalt::new(KEYS, ANSWERS);
    assert_eq!(
        salt.run("pillar cmp01.lab.local -o json > held.json")
            .status,
        0
    );
    salt
}

#[test]
fn a_fleet_takes_four_commands_and_compute_one_more_for_each_node() {
    let salt = current();
    let run = salt.run("live -o json");
    let expected = json!({
        "in_model": true, "key": "accepted", "minion": "current", "master": "not-asked",
        "changes": [], "differences": [], "from_elsewhere": [],
    });
    assert_eq!(
        (run.status, &run.json()["nodes"]["cmp01.lab.local"]),
        (0, &expected)
    );
    assert_eq!(run.json()["nodes"]["cmp02.lab.local"]["key"], "none");
    // Some run side by side.
    let calls = || {
        let calls = salt.read("calls");
        let mut names = Vec::from_iter(
            calls
                .lines()
                .map(|it| it.split(['<', '>']).nth(1).unwrap().to_string()),
        );
        salt.0.write("calls", "");
        names.sort();
        names.join(" ")
    };
    let four = "-L cache.list cache.pillar jobs.list_jobs";
    assert_eq!(calls(), four);

    let run = salt.run("live cmp01 --compute -o json");
    assert_eq!(run.json()["nodes"]["cmp01.lab.local"]["master"], "same");
    assert_eq!(calls(), format!("{four} pillar.show_pillar"));
    let unknown = salt.run("live nobody");
    assert!(
        unknown.status != 0 && unknown.err.contains("node-not-found"),
        "{}",
        unknown.err
    );
}

#[test]
fn a_report_hides_a_password_that_only_the_minion_still_has() {
    let salt = current();
    salt.0.write(
        "held.json",
        &salt
            .read("held.json")
            .replace("fake-nova-password", "zq1")
            .replacen(
                "\"nova\": {",
                "\"nova\": {\"gone\": {\"token\": \"zq2\"},",
                1,
            ),
    );
    for format in ["text", "json", "yaml"] {
        let [open, masked] =
            ["--reveal", ""].map(|mask| salt.run(&format!("live -o {format} {mask}")));
        assert!(
            open.out.contains("zq1") && open.out.contains("zq2"),
            "{}",
            open.out
        );
        assert!(
            masked.status == 1 && !masked.out.contains("zq"),
            "{}",
            masked.out
        );
    }
}

#[test]
fn an_answer_without_a_minion_to_compare_does_not_pass() {
    let no_keys = r#"echo '{"minions": []}'"#;
    for (keys, says) in [
        (KEYS, "no pillar cached for 1 minion"),
        (no_keys, "accepted no key"),
    ] {
        let salt = FakeSalt::new(keys, "echo {}");
        let run = salt.run("live");
        assert!(run.status == 1 && run.out.contains(says), "{}", run.out);
        assert_eq!(salt.run("live --allow live-unknown").status, 0);
    }
    let run = current().run("live ctl02");
    assert!(
        run.status == 1 && run.out.contains("nothing was compared"),
        "{}",
        run.out
    );
}

#[test]
fn the_master_tells_a_deleted_key_from_one_of_another_source() {
    let answers = r#"case $1 in cache.pillar) echo '{"cmp01.lab.local":'; cat held.json; echo '}';; *) cat computed.json;; esac"#;
    let salt = FakeSalt::new(KEYS, answers);
    let of_model = salt.run("pillar cmp01 -o json").out;
    let with_extra = of_model.replacen('{', r#"{"extra": 1,"#, 1);
    salt.0.write("held.json", &with_extra);
    let state = |computed: &str| {
        salt.0.write("computed.json", computed);
        let run = salt.run("live -o json");
        let node = &run.json()["nodes"]["cmp01.lab.local"];
        json!([run.status, node["minion"], node["from_elsewhere"]])
    };
    assert_eq!(state(&with_extra), json!([0, "current", ["extra"]]));
    assert_eq!(state(&of_model), json!([1, "stale", []]));
    assert_eq!(state(r#"{"_errors": ["down"]}"#), json!([1, "unknown", []]));
    // A master that reads another checkout knows nothing of a deletion in this one.
    salt.0.write(
        "salt/master",
        "ext_pillar: [reclass: {inventory_base_uri: /srv/other}]",
    );
    assert_eq!(state(&with_extra), json!([1, "unknown", []]));
}

#[test]
fn odd_ids_stay_text() {
    let salt = FakeSalt::new(
        r#"printf '%s' '{"minions": ["\u001b[2J\u009b", "--async", "$(touch owned)"]}'"#,
        "echo {}",
    );
    for name in ["--async", "a=b"] {
        salt.0
            .write(&format!("openstack-lab/nodes/{name}.yml"), "{}");
    }
    for format in ["text", "json", "yaml"] {
        let run = salt.run(&format!("live -o {format}"));
        assert!(
            run.status == 1 && run.out.contains("[2J") && !run.out.contains(['\x1b', '\u{9b}']),
            "{}",
            run.out
        );
    }
    let run = salt.run("live --compute -o json -- --async a=b");
    assert_eq!(run.json()["nodes"]["a=b"]["master"], "not-asked");
    assert!(run.out.contains("a=b cannot be passed to Salt"));
    let calls = salt.read("calls");
    let computed: Vec<&str> = calls
        .lines()
        .filter(|call| call.contains("show_pillar"))
        .collect();
    assert_eq!(
        computed,
        [r#"salt-run <pillar.show_pillar><"--async"><--out=json>"#]
    );
    assert!(!salt.0.path("owned").exists());
}

#[test]
fn each_failure_has_its_own_message() {
    let cases = [
        (
            "echo \"PermissionError: [Errno 13] Permission denied: '/var/cache/salt'\" >&2; exit 1",
            "use sudo",
        ),
        (
            r#"printf '%s\n' '"Exception occurred in runner cache.pillar: Traceback\nKeyError: redis"'"#,
            "gave no answer: KeyError: redis",
        ),
        (
            r#"echo '{"cmp01.lab.local": {"a": '"#,
            "its JSON breaks off",
        ),
        (
            r#"echo '{"error": "Unable to serialize output to json"}'"#,
            "not the JSON that was expected",
        ),
        ("exit 0", "it printed nothing"),
    ];
    for (script, expected) in cases {
        let run = FakeSalt::new(KEYS, script).run("live");
        assert!(
            run.status == 2 && run.out.is_empty() && run.err.contains(expected),
            "{}",
            run.err
        );
    }
}

const HANGS: &str = "sleep 1000 & echo $$ $! > pids.new; mv pids.new pids; wait";

fn all_have_ended(salt: &FakeSalt) -> bool {
    let (pids, is_running) = (salt.read("pids"), |pid| {
        std::fs::read_to_string(format!("/proc/{pid}/stat"))
            .is_ok_and(|stat| !stat.contains(") Z "))
    });
    !pids.is_empty() && !pids.split_whitespace().any(is_running)
}

#[test]
fn a_command_that_hangs_is_ended_with_its_children() {
    let salt = FakeSalt::new(HANGS, "");
    let run = salt.run("live --salt-timeout 2");
    assert!(
        run.status == 2 && run.err.contains("did not answer within 2 seconds"),
        "{}",
        run.err
    );
    wait_until("the children have ended", || all_have_ended(&salt));
}

#[test]
fn no_child_outlives_a_sigkill() {
    for command in [
        "live",
        "follow",
        "states cmp01.lab.local --file-root openstack-lab/formulas",
    ] {
        let salt = FakeSalt::new(KEYS, &format!("cd \"$HOME\"; {HANGS}"));
        salt.0.shell("cp bin/salt-run bin/salt-call");
        let mut running = salt.start(command);
        wait_until("Salt runs", || !salt.read("pids").is_empty());
        assert!(!all_have_ended(&salt));
        running.child.kill().unwrap();
        wait_until("the children have ended", || all_have_ended(&salt));
    }
}

#[test]
fn a_command_that_fails_gives_no_secret_away_and_one_node_spoils_no_other() {
    let failing = "echo 'KeyError: fake-nova-password' >&2; exit 1";
    let run = FakeSalt::new(KEYS, failing).run("live");
    assert!(run.err.contains("KeyError: ********"), "{}", run.err);

    let only_compute = format!(
        "case $1 in cache.pillar) echo '{{\"cmp01.lab.local\": {{\"a\": 1}}}}';; *) {failing};; esac"
    );
    let run = FakeSalt::new(KEYS, &only_compute).run("live cmp01 --compute");
    assert!(
        run.out.contains("1 stale") && run.out.contains("for cmp01.lab.local, salt-run"),
        "{}",
        run.out
    );
    assert!(
        run.status == 1 && !run.out.contains("fake-nova-password"),
        "{}",
        run.out
    );
}
