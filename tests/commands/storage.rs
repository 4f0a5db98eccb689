//! Models that are kept in git branches, and what Salt hands to reclass with a request.

use serde_json::{Value, json};

use crate::support::Scratch;

const COMMIT: &str = "git add -A && git -c user.name=a -c user.email=a@b commit -qm change";
const NODES: &str = "nodes_uri: {repo: 'file://@/repo', root: nodes}";
const CLASSES: &str = "classes_uri: {repo: 'file://@/repo', root: classes}";

/// A repository whose branches `master` and `dev` differ in the class `c`, and only `dev` has `new`.
fn repository() -> Scratch {
    let scratch = Scratch::new();
    let git = |line: &str| assert_eq!(scratch.shell(&format!("cd repo && {line}")).status, 0);
    scratch.write(
        "repo/classes/c.yml",
        "parameters: {from: master}\nexports: {from: '${from}'}",
    );
    scratch.write("repo/nodes/m.yml", "environment: master\nclasses: [c]");
    scratch.write("repo/nodes/d.yml", "environment: dev\nclasses: [c]");
    scratch.write("repo/nodes/lost.yml", "environment: gone\nclasses: [c]");
    scratch.write(
        "repo/nodes/early.yml",
        "environment: master\nclasses: [new]",
    );
    git(&format!(
        "git init -q -b master && {COMMIT} && git checkout -qb dev"
    ));
    scratch.write("repo/classes/c.yml", "parameters: {from: dev}");
    scratch.write("repo/classes/new.yml", "");
    git(COMMIT);
    scratch.write("repo/classes/c.yml", "parameters: {from: not committed}");
    scratch
}

/// Gives the master a reclass entry with these lines, in which `@/` is the scratch folder.
fn configure(scratch: &Scratch, lines: &[&str]) {
    let entry = format!("ext_pillar:\n- reclass:\n    {}", lines.join("\n    "));
    let top = scratch.path("").display().to_string();
    scratch.write("salt/master", &entry.replace("@/", &top));
}

fn value(scratch: &Scratch, arguments: &str) -> Value {
    scratch.run(&format!("pillar {arguments} -o json")).json()
}

#[track_caller]
fn says(scratch: &Scratch, arguments: &str, status: i32, message: &str) {
    let run = scratch.run(arguments);
    let printed = run.out + &run.err;
    assert!(
        run.status == status && printed.contains(message),
        "{printed}"
    );
}

#[test]
fn each_environment_reads_its_own_branch() {
    let scratch = repository();
    configure(&scratch, &["storage_type: yaml_git", NODES, CLASSES]);
    let nodes = &scratch.run("inventory -o json").json()["nodes"];
    assert_eq!(nodes["m"]["parameters"]["from"], "master");
    assert_eq!(nodes["d"]["parameters"]["from"], "dev");
    let uri = format!(
        "git_fs://file://{} master nodes/d.yml",
        scratch.path("repo").display()
    );
    assert_eq!(nodes["d"]["__reclass__"]["uri"], uri);
    says(&scratch, "explain d from", 0, "repo@dev/classes/c.yml:1");
    says(&scratch, "pillar lost", 1, "has no branch gone");
    says(
        &scratch,
        "pillar early",
        1,
        "there is repo@dev/classes/new.yml",
    );
    says(&scratch, "diff --rev HEAD", 0, "at the commit's date");
    says(
        &scratch,
        "pillar m --engine 1.4.1",
        1,
        "no storage_type but yaml_fs",
    );
}

#[test]
fn mixed_storage_joins_folders_and_branches() {
    let scratch = repository();
    scratch.write("hosts/m.yml", "environment: master\nclasses: [c]");
    scratch.write("hosts/l.yml", "environment: local\nclasses: [c]");
    let lines = [
        "storage_type: mixed",
        "nodes_uri: {storage_type: yaml_fs, uri: @/hosts}",
        "classes_uri: {storage_type: yaml_git, repo: 'file://@/repo', root: classes,",
        "  env_overrides: [local: {storage_type: yaml_fs, uri: @/repo/classes}]}",
    ];
    configure(&scratch, &lines);
    assert_eq!(value(&scratch, "m from"), "master");
    assert_eq!(value(&scratch, "l from"), "not committed");
}

#[test]
fn a_query_reads_other_nodes_with_the_first_branch_that_was_needed() {
    let scratch = repository();
    for (node, environment) in [("a", "dev"), ("b", "master"), ("c", "other")] {
        let values = "exports: {from: '${from}'}\nparameters: {all: '$[ +AllEnvs exports:from ]'}";
        let text = format!("environment: {environment}\nclasses: [c]\n{values}");
        scratch.write(&format!("hosts/{node}.yml"), &text);
    }
    let lines = [
        "storage_type: mixed",
        "nodes_uri: {storage_type: yaml_fs, uri: @/hosts}",
        "classes_uri: {storage_type: yaml_git, repo: 'file://@/repo', root: classes,",
        "  env_overrides: [other: {branch: master}]}",
    ];
    configure(&scratch, &lines);
    assert_eq!(
        value(&scratch, "b all"),
        json!({"a": "master", "b": "master", "c": "master"})
    );
    assert_eq!(
        value(&scratch, "c all"),
        json!({"a": "dev", "b": "dev", "c": "master"})
    );
}

#[test]
fn a_remote_repository_is_read_from_the_cache_of_reclass_or_not_at_all() {
    let scratch = repository();
    let remote = "classes_uri: {repo: 'git+ssh://git@example.invalid:a/b.git', root: classes, password: hunter22}";
    configure(&scratch, &["storage_type: yaml_git", NODES, remote]);
    says(&scratch, "nodes", 2, "reclass has left no copy of it");
    scratch.shell("git clone -q --bare repo .reclass/cache/git/git@example.invalid:a_b.git");
    assert_eq!(value(&scratch, "d from"), "dev");
    let config = scratch.run("config -o json").out;
    assert!(config.contains("as reclass last fetched") && !config.contains("hunter22"));
}

#[test]
fn what_git_storage_does_not_do_is_said() {
    let scratch = repository();
    let overrides = "classes_uri: {repo: 'file://@/repo', env_overrides: [dev: {branch: master}]}";
    let no_branch = "nodes_uri: {repo: 'file://@/repo', branch: main}";
    for (lines, status, message) in [
        ([NODES, overrides, ""], 1, "crashes on env_overrides"),
        (
            [NODES, CLASSES, "ignore_class_notfound: true"],
            1,
            "no effect in reclass on classes from git",
        ),
        (
            [NODES, "classes_uri: {repo: 'file://@/repo', brunch: a}", ""],
            1,
            "did you mean branch?",
        ),
        ([no_branch, CLASSES, ""], 1, "there is no such branch"),
        ([NODES, "classes_uri: classes", ""], 2, "must be a mapping"),
        (
            [NODES, "classes_uri: {repo: 'file://@/salt'}", ""],
            2,
            "is no git repository",
        ),
    ] {
        configure(
            &scratch,
            &[&["storage_type: yaml_git"], &lines[..]].concat(),
        );
        says(&scratch, "check", status, message);
    }
}

#[test]
fn a_minion_chooses_its_environment_only_where_that_is_allowed() {
    let scratch = repository();
    configure(&scratch, &["storage_type: yaml_git", NODES, CLASSES]);
    says(
        &scratch,
        "pillar m --pillarenv dev",
        2,
        "allow_adapter_env_override",
    );
    let allowed = "allow_adapter_env_override: true";
    configure(
        &scratch,
        &["storage_type: yaml_git", NODES, CLASSES, allowed],
    );
    assert_eq!(value(&scratch, "m from"), "master");
    let pillar = value(&scratch, "m --pillarenv dev");
    assert_eq!(
        [&pillar["from"], &pillar["_reclass_"]["environment"]],
        ["dev"; 2]
    );
    says(&scratch, "config", 0, "develop branch");
}

#[test]
fn only_the_oldest_engine_takes_an_earlier_pillar() {
    let scratch = Scratch::new();
    scratch.write(
        "reclass-config.yml",
        "propagate_pillar_data_to_reclass: true\nclass_mappings: ['* mapped']",
    );
    scratch.write("classes/mapped.yml", "parameters: {list: [mapped]}");
    scratch.write("nodes/n.yml", "parameters: {list: [node], copy: '${site}'}");
    scratch.write("earlier.yml", "{site: ams, list: [earlier]}");
    let pillar = value(&scratch, "n --engine 1.4.1 --earlier-pillar earlier.yml");
    assert_eq!(pillar["list"], json!(["mapped", "earlier", "node"]));
    assert_eq!(pillar["copy"], "ams");
    for engine in ["1.5.6", "1.7.0", "kapitan"] {
        let arguments = format!("pillar n --engine {engine} --earlier-pillar earlier.yml");
        says(&scratch, &arguments, 1, "crashes on any earlier pillar");
    }
    says(&scratch, "check --engine 1.4.1", 1, "--earlier-pillar FILE");
}

#[test]
fn a_model_names_its_own_secret_keys() {
    let scratch = Scratch::new();
    scratch.write("nodes/n.yml", "parameters: {licence: ABCD-1234}");
    scratch.write("classes/c.yml", "");
    assert_eq!(value(&scratch, "n licence --mask"), "ABCD-1234");
    scratch.write(
        ".reclass-explorer.yml",
        "version: 1\nsecret_keys: ['^licen']",
    );
    assert_eq!(value(&scratch, "n licence --mask"), "********");
}

#[test]
fn only_a_checkout_that_is_pointed_at_is_read_and_every_answer_says_so() {
    let scratch = repository();
    let settings = format!("storage_type: yaml_git\n{NODES}\n{CLASSES}");
    let top = scratch.path("").display().to_string();
    scratch.write("repo/reclass-config.yml", &settings.replace("@/", &top));
    let inside = scratch.shell("cd repo && reclass-explorer pillar m from");
    assert_eq!((&*inside.out, &*inside.err), ("master\n", ""));
    assert_eq!(scratch.run("-b repo pillar m from").out, "not committed\n");
    for command in [
        "pillar m from",
        "search from",
        "check --since HEAD",
        "check",
    ] {
        says(
            &scratch,
            &format!("-b repo {command}"),
            0,
            "the files of this checkout are read",
        );
    }
}
