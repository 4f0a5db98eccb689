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
    fn start(program: &Path) -> Self {
        let scratch = Scratch::with_samples();
        let salt = Running::start(
            Command::new(program)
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
            .shell(&format!("SALT_CONFIG_DIR=lab/master {line}"));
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
    let usual = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/bin/salt-lab");
    let program = std::env::var_os("SALT_LAB").map_or(usual, PathBuf::from);
    assert!(
        program.exists(),
        "there is no {}; SALT_LAB names another",
        program.display()
    );
    let mut lab = Lab::start(&program);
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
