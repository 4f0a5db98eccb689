//! Holds the reading of a master's configuration to Salt's own, on generated folders.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use crate::support::Scratch;

const FOLDERS: usize = 300;

const FILES: &[&str] = &[
    "master",
    "master.d/a.conf",
    "master.d/a-b.conf",
    "master.d/B.conf",
    "master.d/z.conf",
    "master.d/.hidden.conf",
    "master.d/old.conf.bak",
    "master.d/more/n.conf",
    "extra/1.conf",
    "extra/2.conf",
];

/// `@` is the scratch folder, and `%` a model that differs from file to file.
const PILLARS: &[&str] = &[
    "",
    "ext_pillar: [cmd_yaml: x]",
    "ext_pillar: [reclass: {inventory_base_uri: @/%}]",
    "ext_pillar: [reclass: {inventory_base_uri: @/m0, default_environment: e0}]",
    "ext_pillar: [reclass: {default_environment: e0, inventory_base_uri: @/m0}]",
    "ext_pillar: [cmd_yaml: x, reclass: {default_environment: %}]",
    "ext_pillar:",
];
const ROOTS: &[&str] = &[
    "",
    "file_roots: {base: [@/%]}",
    "file_roots: {base: [@/m0, @/%]}",
    "file_roots: {base: ['@/m[1]'], dev: [@/%]}",
    "file_roots: {dev: [@/%]}",
];
const OTHERS: &[&str] = &[
    "",
    "",
    "",
    "include: extra/*.conf",
    "include: [extra/2.conf, extra/1.conf, missing]",
    "include: more/*",
    "default_include: extra/*",
    "user: a\nuser: b",
    "broken: [",
];

/// Prints the first reclass entry of each folder as reclass gets it, or null, and the number of entries.
const ASK_SALT: &str = "
import json, logging, sys
import salt.config, salt.utils.reclass
logging.disable()
answers = []
for number in range(int(sys.argv[1])):
    options = salt.config.master_config(f'{sys.argv[2]}/{number}/master')
    entries = [dict(e['reclass']) for e in options['ext_pillar'] or [] if 'reclass' in e]
    for entry in entries:
        salt.utils.reclass.set_inventory_base_uri_default(options, entry)
    answers.append(entries)
print(json.dumps(answers))
";

fn write_folders(scratch: &Scratch) {
    let top = scratch.path("").display().to_string();
    let file = prop::option::of((select(PILLARS), select(ROOTS), select(OTHERS)));
    let folder = prop::collection::vec(file, FILES.len());
    let mut runner = TestRunner::deterministic();
    for number in 0..FOLDERS {
        let files = folder.new_tree(&mut runner).unwrap().current();
        for (index, (name, lines)) in FILES.iter().zip(files).enumerate() {
            scratch.write(&format!("m{index}/classes/c.yml"), "");
            let Some((pillars, roots, mut other)) = lines else {
                continue;
            };
            // With a broken main file Salt does not start, and there is nothing to compare.
            if *name == "master" && !other.contains("include") {
                other = "";
            }
            let text = [pillars, roots, other].join("\n");
            let text = text.replace('%', &format!("m{index}")).replace("@/", &top);
            scratch.write(&format!("{number}/{name}"), &text);
        }
    }
}

#[test]
#[ignore = "needs Salt"]
fn the_master_is_read_as_salt_reads_it() {
    let scratch = Scratch::new();
    write_folders(&scratch);
    scratch.write("ask.py", ASK_SALT);
    let python = "$(dirname \"$(command -v salt-call)\")/python3";
    let answers = scratch
        .shell(&format!("{python} ask.py {FOLDERS} $PWD"))
        .json();
    let mut opened = 0;
    for (number, entries) in answers.as_array().unwrap().iter().enumerate() {
        let run = scratch.shell(&format!(
            "SALT_CONFIG_DIR={number} reclass-explorer config -o json"
        ));
        let files = || scratch.shell(&format!("grep -r '' {number}")).out;
        let base = &entries[0]["inventory_base_uri"];
        // The other answers are folders of this machine, such as /srv/salt.
        let is_ours = |base: &str| std::path::Path::new(base).starts_with(scratch.path(""));
        if !base.as_str().is_some_and(is_ours) {
            let top = scratch.path("m").display().to_string();
            assert!(!run.out.contains(&top), "{}", files());
            continue;
        }
        let found = run.json();
        let setting = |name: &str| &found["settings"][name]["value"];
        let sources = found["other_sources"].as_array().unwrap().iter();
        let other_entries = sources.filter(|source| source["rendered"] == true);
        let environment: Option<&Value> = entries[0].get("default_environment");
        assert_eq!(
            json!([
                setting("inventory_base_uri"),
                setting("default_environment"),
                other_entries.count() + 1
            ]),
            json!([
                base,
                environment.unwrap_or(&json!("base")),
                entries.as_array().unwrap().len()
            ]),
            "{}",
            files()
        );
        opened += 1;
    }
    assert!(opened > FOLDERS / 3, "only {opened} folders name a model");
}
