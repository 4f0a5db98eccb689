//! `live` and `follow`: against stand-ins for Salt's commands, and against a real master.

mod asking;
mod following;
mod real_master;

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::support::{BINARY, Run, Scratch};

/// Only a test that fails waits this long.
const PATIENCE: Duration = Duration::from_secs(240);

const CMP03: &str = r#"{"node_hostname": "cmp03", "node_cluster": "lab", "node_control_ip": "10.0.0.103", "node_tenant_ip": "10.1.0.103", "node_os": "xenial"}"#;

/// The samples, with scripts in place of `salt-key` and `salt-run`. Each logs its arguments in `calls`.
struct FakeSalt(Scratch);

impl FakeSalt {
    fn new(salt_key: &str, salt_run: &str) -> Self {
        let scratch = Scratch::with_samples();
        for (name, script) in [("salt-key", salt_key), ("salt-run", salt_run)] {
            let log = format!(r#"printf '%s\n' "{name} $(printf '<%s>' "$@")" >> calls"#);
            scratch.write(
                &format!("{name}.txt"),
                &format!("#!/bin/sh\n{log}\n{script}\n"),
            );
        }
        // Another process writes the programs: one that this process had open could be busy when it is run.
        assert_eq!(
            scratch
                .shell("for name in salt-key salt-run; do install -D $name.txt bin/$name; done")
                .status,
            0
        );
        Self(scratch)
    }

    fn run(&self, arguments: &str) -> Run {
        self.0.shell(&format!(
            "PATH=$PWD/bin:$PATH reclass-explorer -b openstack-lab {arguments}"
        ))
    }

    fn start(&self, arguments: &str) -> Running {
        let path = format!(
            "{}:{}",
            self.0.path("bin").display(),
            std::env::var("PATH").unwrap()
        );
        Running::start(
            explorer(&self.0, arguments)
                .env("PATH", path)
                .env("SALT_CONFIG_DIR", self.0.path("salt")),
        )
    }

    fn read(&self, file: &str) -> String {
        std::fs::read_to_string(self.0.path(file)).unwrap_or_default()
    }
}

fn explorer(scratch: &Scratch, arguments: &str) -> Command {
    let mut command = Command::new(BINARY);
    command
        .current_dir(scratch.path(""))
        .env("HOME", scratch.path(""));
    command
        .args(["-b", "openstack-lab"])
        .args(arguments.split(' '));
    command
}

/// A program whose lines are read as they come. It is killed when dropped.
struct Running {
    child: Child,
    out: Receiver<String>,
    err: Receiver<String>,
}

fn lines_of(pipe: impl Read + Send + 'static) -> Receiver<String> {
    let (sender, lines) = mpsc::channel();
    std::thread::spawn(move || {
        BufReader::new(pipe)
            .lines()
            .map_while(Result::ok)
            .try_for_each(|line| sender.send(line))
    });
    lines
}

impl Running {
    fn start(command: &mut Command) -> Self {
        let mut child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        Self {
            out: lines_of(child.stdout.take().unwrap()),
            err: lines_of(child.stderr.take().unwrap()),
            child,
        }
    }

    fn wait_for_remark(&self, start: &str) {
        let mut seen = Vec::new();
        while let Ok(line) = self.err.recv_timeout(PATIENCE) {
            if line.starts_with(start) {
                return;
            }
            seen.push(line);
        }
        panic!("no {start:?} in {seen:#?}");
    }

    fn next_line(&self) -> String {
        self.out
            .recv_timeout(PATIENCE)
            .unwrap_or_else(|_| panic!("{:#?}", Vec::from_iter(self.err.try_iter())))
    }

    fn next_document(&self) -> Value {
        serde_json::from_str(&self.next_line()).unwrap()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn wait_until(what: &str, holds: impl Fn() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < PATIENCE, "waited in vain until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}
