//! Times the questions about a whole fleet, beside `check`. `docs/contributing/performance.md` has the method.
//!
//! usage: cargo bench --bench fleet -- FLEET CLASS_FILE
//!
//! `CLASS_FILE` is the path inside `FLEET` of a class that all nodes include. Changed models are copies.

mod cost;

use std::fs::{create_dir_all, read_to_string, write};
use std::path::{Path, PathBuf};
use std::process::Command;

use cost::Cost;

/// Work that grows linearly may take this much more than its share, for caches and noise.
const LINEAR: f64 = 1.5;

fn explorer(model: &Path, arguments: &[&str]) -> Command {
    let mut explorer = Command::new(env!("CARGO_BIN_EXE_reclass-explorer"));
    explorer.arg("-b").arg(model).args(arguments);
    explorer
}

fn measure(model: &Path, arguments: &[&str]) -> Cost {
    cost::measure(&mut explorer(model, arguments))
}

/// Prints each row, and remembers whether one missed its target.
#[derive(Default)]
struct Rows {
    has_miss: bool,
}

impl Rows {
    fn add(&mut self, work: &str, cost: Cost, base_cpu_seconds: f64, most: f64) {
        let times = cost.cpu_seconds / base_cpu_seconds;
        let verdict = if times <= most { "met" } else { "MISSED" };
        println!(
            "{work}: {cost}; {times:.2} times {base_cpu_seconds:.2} s, at most {most}: {verdict}"
        );
        self.has_miss |= times > most;
    }
}

fn copy(model: &Path, to: PathBuf) -> PathBuf {
    let status = Command::new("cp").arg("-r").arg(model).arg(&to).status();
    assert!(status.unwrap().success());
    to
}

fn replace(file: &Path, old: &str, new: &str) {
    let text = read_to_string(file).unwrap();
    assert!(text.contains(old), "{} lacks {old}", file.display());
    write(file, text.replacen(old, new, 1)).unwrap();
}

fn small_model(folder: PathBuf, class: &str, nodes: usize) -> PathBuf {
    create_dir_all(folder.join("classes")).unwrap();
    create_dir_all(folder.join("nodes")).unwrap();
    write(folder.join("classes/common.yml"), class).unwrap();
    for number in 0..nodes {
        let (rack, high, low) = (number / 10, number >> 8, number & 255);
        let text =
            format!("classes: [common]\nparameters: {{rack: {rack}, ip: 10.0.{high}.{low}}}\n");
        write(folder.join(format!("nodes/n{number}.yml")), text).unwrap();
    }
    folder
}

fn beside_check(fleet: &Path, class_file: &str, scratch: &Path, rows: &mut Rows) {
    let check = measure(fleet, &["check"]);
    println!("check: {check}");
    let mut row = |model: &Path, arguments: &[&str], work: &str, most| {
        let cost = measure(model, arguments);
        rows.add(work, cost, check.cpu_seconds, most);
    };
    for (line, most) in [
        ("search 10.0.0.5", 1.5),
        ("search --key _param:single_address", 1.5),
        ("search e", 4.0),
        ("map", 1.0),
        ("check --target n0000?", 0.1),
    ] {
        row(fleet, &Vec::from_iter(line.split(' ')), line, most);
    }

    let changed = copy(fleet, scratch.join("changed"));
    replace(
        &changed.join(class_file),
        "parameters:\n",
        "parameters:\n  added: 1\n",
    );
    let against = ["diff", "--against", fleet.to_str().unwrap()];
    row(
        &changed,
        &against,
        "diff --against, one key added for all",
        3.0,
    );

    for (number, node) in changed.join("nodes").read_dir().unwrap().enumerate() {
        let with_missing = format!("classes:\n- missing.class{number}\n");
        replace(&node.unwrap().path(), "classes:\n", &with_missing);
    }
    row(
        &changed,
        &["check"],
        "check, each node lacks a class of its own",
        1.5,
    );
}

fn growth(scratch: &Path, rows: &mut Rows) {
    let undefined = |count: usize| {
        let keys: String = (0..count)
            .map(|n| format!("  key{n}: ${{undefined{n}}}\n"))
            .collect();
        let folder = scratch.join(format!("undefined{count}"));
        measure(
            &small_model(folder, &format!("parameters:\n{keys}"), 1),
            &["check"],
        )
    };
    let work = "check, 50,000 undefined references beside 5,000";
    rows.add(
        work,
        undefined(50_000),
        undefined(5_000).cpu_seconds,
        10.0 * LINEAR,
    );

    for query in ["exports:ip if exports:rack == self:rack", "exports:ip"] {
        let class = format!(
            "exports:\n  ip: ${{ip}}\n  rack: ${{rack}}\nparameters:\n  peers: $[ {query} ]\n"
        );
        let with = |nodes: usize| {
            let folder = scratch.join(format!("query{}-{nodes}", query.len()));
            measure(&small_model(folder, &class, nodes), &["check"])
        };
        let work = format!("check, $[ {query} ] on 10,000 nodes beside 2,000");
        rows.add(&work, with(10_000), with(2_000).cpu_seconds, 5.0 * LINEAR);
    }
}

/// Makes a model of some size in an empty folder, and returns the arguments to run in that folder.
type Shape = fn(&Path, usize) -> &'static str;

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|number| line(number) + "\n").collect()
}

fn commit(model: &Path) {
    let script = "git init -q; git add -A; git -c maintenance.auto=false -c user.name=a -c user.email=a commit -qm first";
    assert!(
        Command::new("sh")
            .args(["-ec", script])
            .current_dir(model)
            .status()
            .unwrap()
            .success()
    );
}

fn lab(folder: &Path, definitions: usize) {
    let sample = Path::new(env!("CARGO_MANIFEST_DIR")).join("sample-models/openstack-lab/.");
    let file = copy(&sample, folder.into()).join("classes/cluster/lab/infra/nodes.yml");
    replace(&file, "count: 3", &format!("count: {definitions}"));
    replace(
        &file,
        "control: ${_param:openstack_database_node01_address}-",
        "control: 10.9.0.1-10.9.99.1 #",
    );
}

/// Each has two sizes that both grow tenfold, so work that grows with their product takes a hundred times as long.
const SHAPES: &[(&str, Shape)] = &[
    (
        "each class has a _param that nothing reads",
        |folder, scale| {
            small_model(folder.into(), "", 1);
            for n in 0..500 * scale {
                let class = format!(
                    "parameters:\n  _param: {{unread_{n:x}_name: 1, read_{n:x}_name: 2}}\n  key: ${{_param:read_{n:x}_name}}\n"
                );
                write(folder.join(format!("classes/c{n}.yml")), class).unwrap();
            }
            "check"
        },
    ),
    ("nodes and class_mappings", |folder, scale| {
        small_model(folder.into(), "", 1000 * scale);
        let mapping = |n| {
            if n % 2 == 0 {
                format!("- n{n}? common")
            } else {
                format!("- /^rack{n}-/ common")
            }
        };
        write(
            folder.join("reclass-config.yml"),
            format!("class_mappings:\n{}", lines(100 * scale, mapping)),
        )
        .unwrap();
        "check"
    }),
    ("every node fails for its own cause", |folder, scale| {
        commit(&small_model(folder.into(), "", 1000 * scale));
        for n in 0..1000 * scale {
            replace(
                &folder.join(format!("nodes/n{n}.yml")),
                "ip:",
                &format!("own: '${{gone{n}}}', ip:"),
            );
        }
        "check --since HEAD"
    }),
    (
        "one address changes under a query of all nodes",
        |folder, scale| {
            commit(&small_model(
                folder.into(),
                "exports:\n  ip: ${ip}\nparameters:\n  peers: $[ exports:ip ]\n",
                500 * scale,
            ));
            replace(&folder.join("nodes/n0.yml"), "10.0.0.0", "10.9.9.9");
            "diff --rev HEAD"
        },
    ),
    (
        "events that set a cluster_param, and definitions",
        |folder, scale| {
            lab(folder, 1000 * scale);
            let event = read_to_string(folder.join("events/move-controller.yml")).unwrap();
            write(
                folder.join("many.yml"),
                lines(50 * scale, |n| {
                    event.replace("10.0.0.21", &format!("10.8.{}.{}", n >> 7, 1 + (n & 127)))
                }),
            )
            .unwrap();
            "classify --events many.yml"
        },
    ),
    ("rows of a table, and rules", |folder, scale| {
        lab(folder, 3);
        let rule = |n| {
            format!(
                "        rule{n}: {{expression: <<node_hostname>>__equals__h{n}, node_class: {{value_template: [system.linux.base]}}}}"
            )
        };
        write(
            folder.join("classes/rules.yml"),
            format!(
                "parameters:\n  reclass:\n    storage:\n      class_mapping:\n{}",
                lines(50 * scale, rule)
            ),
        )
        .unwrap();
        replace(
            &folder.join("nodes/cfg01.lab.local.yml"),
            "classes:\n",
            "classes:\n- rules\n",
        );
        let row = |n: usize| {
            format!(
                "cmp{n}x.lab.local,cmp{n}x,lab,xenial,10.0.{0}.{1},10.1.{0}.{1}",
                16 + (n >> 7),
                1 + (n & 127)
            )
        };
        write(
            folder.join("rack.csv"),
            format!(
                "id,node_hostname,node_cluster,node_os,node_control_ip,node_tenant_ip\n{}",
                lines(50 * scale, row)
            ),
        )
        .unwrap();
        "classify --table rack.csv"
    }),
    ("nodes", |folder, scale| {
        small_model(
            folder.into(),
            "parameters:\n  motd: rack ${rack} at ${ip}\n",
            10_000 * scale,
        );
        "check"
    }),
];

fn shapes(scratch: &Path, rows: &mut Rows) {
    for (index, (name, make)) in SHAPES.iter().enumerate() {
        let [usual, large] = [1, 10].map(|scale| {
            let folder = scratch.join(format!("shape{index}-{scale}"));
            let arguments = Vec::from_iter(make(&folder, scale).split(' '));
            cost::measure(explorer(&folder, &arguments).current_dir(&folder))
        });
        rows.add(
            &format!("{name}, at ten times the size"),
            large,
            usual.cpu_seconds.max(0.02),
            10.0 * LINEAR,
        );
    }
}

/// Many events on a master with many definitions should cost the sum of the two.
fn events(scratch: &Path, rows: &mut Rows) {
    let [sample, large] = [3, 1000].map(|definitions| {
        let folder = scratch.join(format!("lab{definitions}"));
        lab(&folder, definitions);
        folder
    });
    let after = |model: &Path, count: usize| {
        let event = |n: usize| {
            let host = format!("{}.{}", 16 + (n >> 8), n & 255);
            format!(
                "- {{tag: reclass/minion/classify, id: cmp{n}.lab.local, data: {{node_hostname: cmp{n}, \
                 node_cluster: lab, node_control_ip: 10.0.{host}, node_tenant_ip: 10.1.{host}, node_os: xenial}}}}\n"
            )
        };
        let file = scratch.join("events.yml");
        write(&file, (100..100 + count).map(event).collect::<String>()).unwrap();
        measure(model, &["nodes", "--after", file.to_str().unwrap()])
    };
    let sum = after(&sample, 1000).cpu_seconds + after(&large, 1).cpu_seconds;
    let work = "1,000 events with 1,000 definitions, beside the sum of each alone";
    rows.add(work, after(&large, 1000), sum, LINEAR);
}

/// A copy of `fleet` with `commits` commits. Each edits one class, and every tenth the class of all nodes.
fn with_history(fleet: &Path, class_file: &str, folder: PathBuf, commits: usize) -> PathBuf {
    let model = copy(fleet, folder);
    let classes = walkdir::WalkDir::new(model.join("classes"))
        .sort_by_file_name()
        .into_iter()
        .map(Result::unwrap);
    let classes = Vec::from_iter(
        classes
            .filter(|it| it.file_type().is_file())
            .map(|it| it.into_path()),
    );
    let mut stream = String::new();
    for number in 0..commits {
        let file = if number % 10 == 0 {
            model.join(class_file)
        } else {
            classes[number * 7 % classes.len()].clone()
        };
        let text = read_to_string(&file).unwrap().replacen(
            "parameters:\n",
            &format!("parameters:\n  edition: {number}\n"),
            1,
        );
        let (path, from) = (
            file.strip_prefix(&model).unwrap().display(),
            if number == 0 {
                "from refs/heads/main^0\n"
            } else {
                ""
            },
        );
        stream += &format!(
            "commit refs/heads/main\ncommitter a <a> 0 +0000\ndata 0\n{from}M 644 inline {path}\ndata {}\n{text}\n",
            text.len()
        );
    }
    write(model.join("stream"), stream).unwrap();
    let script = "git init -qb main; git config maintenance.auto false; git add classes nodes; git -c user.name=a -c user.email=a commit -qm first
        git fast-import --quiet < stream; rm stream; git reset -q --hard; git gc -q";
    assert!(
        Command::new("sh")
            .args(["-ec", script])
            .current_dir(&model)
            .status()
            .unwrap()
            .success()
    );
    model
}

fn history(fleet: &Path, class_file: &str, scratch: &Path, rows: &mut Rows) {
    let log = |model: &Path, more: &[&str]| {
        measure(model, &[&["log", "n00000", "edition"], more].concat())
    };
    let short = with_history(fleet, class_file, scratch.join("history"), 1000);
    println!(
        "log NODE KEY, the first answer: {}",
        log(&short, &["-n", "1"])
    );
    let all = log(&short, &[]);
    rows.add(
        "log NODE KEY, 1,000 commits, beside nodeinfo",
        all,
        measure(&short, &["nodeinfo", "n00000"]).cpu_seconds,
        100.0,
    );
    let long = with_history(fleet, class_file, scratch.join("long-history"), 10_000);
    rows.add(
        "log NODE KEY, 10,000 commits beside 1,000",
        log(&long, &[]),
        all.cpu_seconds,
        10.0 * LINEAR,
    );
}

fn main() {
    let words = Vec::from_iter(std::env::args().skip(1).filter(|word| word != "--bench"));
    let [fleet, class_file] = &words[..] else {
        return eprintln!("usage: cargo bench --bench fleet -- FLEET CLASS_FILE");
    };
    let scratch = tempfile::tempdir().unwrap();
    let mut rows = Rows::default();
    beside_check(Path::new(fleet), class_file, scratch.path(), &mut rows);
    history(Path::new(fleet), class_file, scratch.path(), &mut rows);
    growth(scratch.path(), &mut rows);
    shapes(scratch.path(), &mut rows);
    events(scratch.path(), &mut rows);
    assert!(!rows.has_miss, "a target is missed");
}
