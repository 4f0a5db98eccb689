//! Times the explorer from outside, through a pseudo-terminal. `docs/contributing/performance.md` has the method.
//!
//! usage: cargo bench --bench explorer -- FLEET MASTER [RELOADS]
//!
//! FLEET is a scratch model, which gets a class for every node and a node with 30,000 keys.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/support/pty.rs"]
mod pty;

use std::path::Path;
use std::time::{Duration, Instant};

use portable_pty::CommandBuilder;
use pty::Pty;

fn time(label: &str, runs: usize, mut run: impl FnMut(usize) -> Duration) {
    let mut times: Vec<f64> = (0..runs)
        .map(|index| run(index).as_secs_f64() * 1e3)
        .collect();
    times.sort_by(f64::total_cmp);
    println!(
        "{label}: median {:.1} ms, worst {:.1} ms, of {runs}",
        times[runs / 2],
        times[runs - 1]
    );
}

fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

fn process_file(pty: &Pty, name: &str) -> String {
    std::fs::read_to_string(format!("/proc/{}/{name}", pty.child.process_id().unwrap())).unwrap()
}

fn megabytes(pty: &Pty, field: &str) -> u64 {
    let status = process_file(pty, "status");
    status
        .lines()
        .find_map(|line| {
            line.strip_prefix(field)?
                .split_whitespace()
                .nth(1)?
                .parse::<u64>()
                .ok()
        })
        .unwrap()
        / 1024
}

fn cpu_ticks(pty: &Pty) -> u64 {
    process_file(pty, "stat")
        .split(' ')
        .skip(13)
        .take(2)
        .map(|ticks| ticks.parse::<u64>().unwrap())
        .sum()
}

fn wait_until_idle(pty: &Pty) {
    let mut before = u64::MAX;
    while std::mem::replace(&mut before, cpu_ticks(pty)) != before {
        std::thread::sleep(Duration::from_millis(300));
    }
}

fn open_overview(fleet: &str) -> Pty {
    let mut command = CommandBuilder::new(env!("CARGO_BIN_EXE_reclass-explorer"));
    command.args(["-b", fleet]);
    let pty = Pty::start(command, 160, 45);
    pty.wait_for("Clusters");
    pty
}

/// Times Enter on a new value for the key under the cursor, whose class a tenth of the fleet includes.
fn time_trials(pty: &mut Pty) {
    let mut try_value = |value: String, awaited: &str| {
        pty.send(&format!("-{value}"));
        pty.wait_for(&format!("YAML: {value}"));
        wait_until_idle(pty);
        let taken = timed(|| {
            pty.send("\r");
            pty.wait_for(awaited);
        });
        wait_until_idle(pty);
        pty.send("U");
        pty.wait_for("undo of set");
        taken
    };
    time("trial, to the visible node", 9, |index| {
        try_value(format!("v{index}"), &format!("_0_tenth: v{index}"))
    });
    time("trial on a tenth, to the fleet's impact", 9, |index| {
        try_value(format!("f{index}"), "nodes changed. R shows")
    });
}

/// A search that matches nearly everything, in a process that has done nothing else.
fn time_wide_search(mut pty: Pty) {
    wait_until_idle(&pty);
    for (keys, view) in [("fe\r", "[by key]"), ("\t", "[by node]")] {
        let before = cpu_ticks(&pty);
        pty.send(keys);
        pty.wait_for(view);
        wait_until_idle(&pty);
        let (ticks, peak) = (cpu_ticks(&pty) - before, megabytes(&pty, "VmHWM"));
        println!("search e {view}: {ticks} ticks of CPU, peak memory {peak} MB");
    }
}

fn main() {
    let arguments: Vec<String> = std::env::args()
        .skip(1)
        .filter(|word| word != "--bench")
        .collect();
    let [fleet, master, rest @ ..] = &arguments[..] else {
        return eprintln!("usage: cargo bench --bench explorer -- FLEET MASTER [RELOADS]");
    };
    let write = |path: &str, text: &str| std::fs::write(Path::new(fleet).join(path), text).unwrap();
    let keys: String = (0..30_000)
        .map(|key| format!("    key{key:05}: {key}\n"))
        .collect();
    let own_file = |mark: &str| {
        write(
            "nodes/own.yml",
            &format!("classes: [system.linux.system.single]\nparameters: {{_0: {mark}}}"),
        )
    };
    std::fs::create_dir_all(Path::new(fleet).join("nodes/_generated")).unwrap();
    write("reclass-config.yml", "class_mappings: ['* everyone']");
    write("classes/everyone.yml", "parameters: {_0: start}");
    write("nodes/large.yml", &format!("parameters:\n  many:\n{keys}"));
    own_file("start");
    let open = |node: &str| {
        let mut command = CommandBuilder::new(env!("CARGO_BIN_EXE_reclass-explorer"));
        command.args(["-b", fleet, "--master", master, "--node", node]);
        let pty = Pty::start(command, 160, 45);
        pty.wait_for("_0: start");
        pty
    };

    time("first usable screen", 7, |_| {
        let mut opened = None;
        timed(|| opened = Some(open(master)))
    });

    time("overview, to its first frame", 7, |_| {
        let mut opened = None;
        timed(|| opened = Some(open_overview(fleet)))
    });
    let mut pty = open_overview(fleet);
    wait_until_idle(&pty);
    pty.send("L");
    time("key to frame, in the overview", 20, |index| {
        std::thread::sleep(Duration::from_millis(10));
        timed(|| {
            pty.send("j");
            pty.wait_for(&format!("━ {}/", index + 2));
        })
    });

    time_wide_search(open(master));

    pty = open("large");
    wait_until_idle(&pty);
    pty.send("GL");
    pty.wait_for("3/30003");
    time("key to frame, 30,000 rows", 300, |index| {
        std::thread::sleep(Duration::from_millis(10));
        timed(|| {
            pty.send("j");
            pty.wait_for(&format!(" {}/30003", index + 4));
        })
    });

    pty = open(master);
    time(
        "class that every node includes, to the visible node",
        5,
        |index| {
            wait_until_idle(&pty);
            timed(|| {
                write(
                    "classes/everyone.yml",
                    &format!("parameters: {{_0: visible{index}}}"),
                );
                pty.wait_for(&format!("_0: visible{index}"));
            })
        },
    );
    time(
        "class that every node includes, to the fleet's impact",
        5,
        |index| {
            wait_until_idle(&pty);
            pty.send("g");
            pty.wait_until(|screen| !screen.contents().contains("nodes changed"));
            timed(|| {
                write(
                    "classes/everyone.yml",
                    &format!("parameters: {{_0: fleet{index}}}"),
                );
                pty.wait_for("nodes changed");
            })
        },
    );

    let mut id = String::from("cmp");
    pty.send(&format!("c{id}"));
    time("classify keystroke to preview", 15, |_| {
        wait_until_idle(&pty);
        id.push('1');
        timed(|| {
            pty.send("1");
            pty.wait_for(&format!("classify {id} on"));
        })
    });
    wait_until_idle(&pty);
    let before = cpu_ticks(&pty);
    std::thread::sleep(Duration::from_secs(30));
    println!("CPU in 30 idle seconds: {} ticks", cpu_ticks(&pty) - before);
    println!("peak memory: {} MB", megabytes(&pty, "VmHWM"));

    write("classes/tenth.yml", "parameters: {_0_tenth: start}");
    write("classes/everyone.yml", "parameters: {_0: start}");
    write(
        "reclass-config.yml",
        "class_mappings: ['* everyone', '*0 tenth']",
    );
    pty = open("n00000");
    wait_until_idle(&pty);
    pty.send("@_0_tenth\r");
    wait_until_idle(&pty);
    time_trials(&mut pty);
    write("reclass-config.yml", "class_mappings: ['* everyone']");

    let own_file = |save: usize| {
        let passwords = (0..1000).map(|index| format!(", password{index}: s{save}-{index}-Xq7"));
        own_file(&format!("saved{save}x{}", String::from_iter(passwords)));
    };
    pty = open("own");
    wait_until_idle(&pty);
    let reloads = rest.first().map_or(1000, |count| count.parse().unwrap());
    time(
        "node file with 1,000 new passwords, to the visible node",
        reloads,
        |index| {
            if (index + 1) % (reloads / 5).max(1) == 0 {
                println!(
                    "memory at reload {}: {} MB",
                    index + 1,
                    megabytes(&pty, "VmRSS")
                );
            }
            timed(|| {
                own_file(index);
                pty.wait_for(&format!("_0: saved{index}x"));
            })
        },
    );
}
