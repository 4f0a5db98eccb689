//! A real master with two minions on loopback, which the conformance suite's `salt-lab` starts.

use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use super::{CMP03, Running, explorer, wait_until};
use crate::support::Scratch;

const COMPUTE: &str = "cmp01.lab.local";
const CONTROL: &str = "ctl01.lab.local";

struct Lab {
    salt: Running,
    scratch: Scratch,
}

impl Lab {
    /// What lies in the scratch folder's `extra/master` or `extra/MINION` is added to that one's configuration.
    fn start(scratch: Scratch) -> Self {
        let usual = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/bin/salt-lab");
        let program = std::env::var_os("SALT_LAB").map_or(usual, PathBuf::from);
        assert!(
            program.exists(),
            "there is no {}; SALT_LAB names another",
            program.display()
        );
        let start = r#"cp -r "$(dirname "$0")/../extra/${2##*/}/." "$2"; PATH=${PATH#*:} exec "${0##*/}" "$@""#;
        scratch.write("start", &format!("#!/bin/sh\n{start}\n"));
        scratch.shell("install -D start bin/salt-master; install start bin/salt-minion");
        let path = format!(
            "{}:{}",
            scratch.path("bin").display(),
            std::env::var("PATH").unwrap()
        );
        let salt = Running::start(
            Command::new(program)
                .env("PATH", path)
                .args([scratch.path("lab"), scratch.path("openstack-lab")])
                .args([COMPUTE, CONTROL]),
        );
        let lab = Self { salt, scratch };
        assert_eq!(lab.salt.next_line(), "ready");
        lab
    }

    fn explorer(&self, arguments: &str) -> Command {
        let mut command = explorer(&self.scratch, arguments);
        command.env("SALT_CONFIG_DIR", self.scratch.path("lab/master"));
        command
    }

    fn live(&self, arguments: &str) -> (i32, Value) {
        let run = self
            .explorer(&format!("live -o json {arguments}"))
            .output()
            .unwrap();
        let document = serde_json::from_slice(&run.stdout).unwrap_or_else(|_| panic!("{run:?}"));
        (run.status.code().unwrap(), document)
    }

    /// The exit status, and the state of the two minions.
    fn minions(&self) -> Value {
        let (status, found) = self.live(&format!("{COMPUTE} {CONTROL}"));
        json!([
            status,
            found["nodes"][COMPUTE]["minion"],
            found["nodes"][CONTROL]["minion"]
        ])
    }

    fn shell(&self, line: &str) {
        let run = self
            .scratch
            .shell(&format!("export SALT_CONFIG_DIR=lab/master; {line}"));
        assert_eq!(run.status, 0, "{line}: {}{}", run.out, run.err);
    }

    fn stop(&mut self) {
        // It stops the master and the minions on SIGTERM only.
        if self.salt.child.try_wait().unwrap().is_none() {
            kill_process(Pid::from_child(&self.salt.child), Signal::TERM).unwrap();
            self.salt.child.wait().unwrap();
        }
    }
}

impl Drop for Lab {
    fn drop(&mut self) {
        self.stop();
    }
}

#[test]
#[ignore = "needs Salt"]
fn a_real_master_is_seen_through_an_edit_a_refresh_and_an_event() {
    let mut lab = Lab::start(Scratch::with_samples());
    assert_eq!(lab.minions(), json!([0, "current", "current"]));

    let class = "classes/service/nova/compute.yml";
    lab.shell(&format!(
        "sed -i 's/^  nova:$/&\\n    since: 2020-01-02/' openstack-lab/{class}"
    ));
    assert_eq!(lab.minions(), json!([1, "stale", "current"]));
    lab.scratch.write("openstack-lab/nodes/-odd #1.yml", "{}");
    lab.scratch
        .write("openstack-lab/nodes/broken.yml", "classes: [gone]");
    let run = lab
        .explorer(&format!("live -o json --compute -- {COMPUTE} broken"))
        .args(["-odd #1"])
        .output()
        .unwrap();
    let found: Value = serde_json::from_slice(&run.stdout).unwrap();
    let masters = [COMPUTE, "-odd #1", "broken"].map(|name| &found["nodes"][name]["master"]);
    assert_eq!(masters, ["same", "same", "fails"]);
    assert_eq!(
        found["nodes"][COMPUTE]["changes"][0]["cause"]["file"],
        class
    );

    lab.shell(found["refresh"].as_str().unwrap());
    wait_until("the minion has refreshed", || {
        lab.minions() == json!([0, "current", "current"])
    });

    let follow = Running::start(&mut lab.explorer("follow --wait 1 -o json"));
    follow.wait_for_remark("listening");
    lab.shell(&format!(
        "salt-call -c lab/minions/{CONTROL} event.send reclass/minion/classify '{}'",
        CMP03.replace("cmp03", "ctl01")
    ));
    let event = follow.next_document();
    assert_eq!(
        [&event["events"][0]["id"], &event["outcome"]],
        [CONTROL, "nothing-written"]
    );
    assert!(
        event["files"]["classes/cluster/overrides.yml"]
            .as_str()
            .unwrap()
            .contains("10.0.0.103")
    );

    lab.stop();
    follow.wait_for_remark("warning[master-down]");
    assert_eq!(lab.live(COMPUTE).1["diagnostics"][0]["code"], "master-down");
}

/// Writes the class that holds `plain` as a PGP message, beside values that Salt keeps in its own ways.
fn write_vault(scratch: &Scratch, plain: &str) {
    let encrypt = format!(
        "printf {plain} | gpg --homedir keys --trust-model always -r lab -ea | sed 's/^/      /'"
    );
    let message = scratch.shell(&encrypt).out;
    assert!(message.contains("BEGIN PGP"));
    let class = format!(
        "parameters:\n  ntp: {{server: 10.0.0.1}}\n  serial: 99999999999999999999999\n  vault:\n    login: |\n{message}"
    );
    scratch.write("openstack-lab/classes/vault.yml", &class);
}

#[test]
#[ignore = "needs Salt"]
fn other_sources_decryption_and_a_pillarenv_give_no_false_verdict_and_no_secret() {
    let scratch = Scratch::with_samples();
    let top = scratch.path("").display().to_string();
    let keys = scratch.shell("mkdir -m 700 keys && gpg --homedir keys --batch --passphrase '' --quick-gen-key lab future-default default never");
    assert_eq!(keys.status, 0, "{}", keys.err);
    write_vault(&scratch, "first-plain-text");
    scratch.shell("find openstack-lab/nodes -name 'c[mt]?01*' | xargs sed -i 's/^classes:$/&\\n- vault/; s/^  - /- /'");
    scratch.write("pillar/top.sls", "{{ saltenv }}: {'*': [clock]}");
    scratch.write("pillar/clock.sls", "ntp: {server: 10.0.9.9}\nmotd: hello");
    let roots = format!("pillar_roots: {{base: [{top}pillar], prod: [{top}pillar]}}");
    let master =
        format!("{roots}\next_pillar_first: true\ndecrypt_pillar: [vault]\ngpg_keydir: {top}keys");
    scratch.write("extra/master/master.d/more.conf", &master);
    scratch.write(
        &format!("extra/{COMPUTE}/minion.d/more.conf"),
        "pillarenv: prod",
    );
    let lab = Lab::start(scratch);
    let shown = |arguments: &str| {
        let run = lab.explorer(arguments).output().unwrap();
        let text = String::from_utf8([run.stdout, run.stderr].concat()).unwrap();
        assert!(!text.contains("plain-text"), "{text}");
        text
    };

    assert_eq!(lab.minions(), json!([0, "current", "current"]));
    let computed = shown(&format!("live --compute {COMPUTE}"));
    let cause = "another pillar source writes to the same keys: pillar_roots";
    assert!(
        computed.contains("10.0.9.9 -> 10.0.0.1") && computed.contains(cause),
        "{computed}"
    );
    assert!(
        !computed.contains("vault:") && !computed.contains("serial"),
        "{computed}"
    );

    write_vault(&lab.scratch, "second-plain-text");
    assert_eq!(lab.minions(), json!([1, "stale", "stale"]));
    assert!(shown("live -o json").contains("vault:login"));
    lab.shell(&format!(
        "salt {CONTROL} pillar.items && salt {COMPUTE} saltutil.refresh_pillar"
    ));
    wait_until("one has refreshed, and one only renewed its cache", || {
        lab.minions() == json!([1, "current", "unknown"])
    });

    lab.shell("echo '# An edit after the renewal' >> openstack-lab/classes/vault.yml");
    assert_eq!(lab.minions(), json!([1, "current", "unknown"]));

    lab.shell("sed -i '/login:/,$d' openstack-lab/classes/vault.yml; echo '    login: none' >> openstack-lab/classes/vault.yml");
    assert!(shown(&format!("live {COMPUTE}")).contains("-> none"));
    lab.shell("sed -i '/vault:/,$d' openstack-lab/classes/vault.yml");
    assert!(shown(&format!("live {COMPUTE}")).contains("- vault"));
    lab.shell("gpgconf --homedir keys --kill all");
}
