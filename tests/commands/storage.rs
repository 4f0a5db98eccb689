//! Models that are kept in git branches, and what Salt hands to reclass with a request.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::revisions::one_caret;
use crate::support::Scratch;

const COMMIT: &str = "git add -A && git -c user.name=a -c user.email=a@b commit -qm change";
const NODES: &str = "nodes_uri: {repo: 'file://@/repo', root: nodes}";
const CLASSES: &str = "classes_uri: {repo: 'file://@/repo', root: classes}";

/// A repository whose branches `master` and `dev` differ in the class `c`, and only `dev` has `new`.
fn repository() -> Scratch {
    let scratch = Scratch::new();
    // At a commit, other branches are read as they were at its date, so the clock must not tick between these two.
    let start = "cd repo && export GIT_COMMITTER_DATE=2020-01-01T00:00:00Z";
    let git = |line: &str| assert_eq!(scratch.shell(&format!("{start} && {line}")).status, 0);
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
    assert_snapshot!(scratch.transcript(&[
        "rx explain d from",
        "rx pillar lost > /dev/null",
        "rx pillar early > /dev/null",
        "rx diff --rev HEAD",
        "rx pillar m from --engine 1.4.1",
    ]), @r"
    $ rx explain d from
    from = dev

    wins   dev  repo@dev/classes/c.yml:1:20
           included by d > c
    $ rx pillar lost > /dev/null
    ! error[class-not-found]: class c is not found
    !  --> repo@master/nodes/lost.yml:2:11
    ! 2 | classes: [c]
    !   |           ^
    !   = help: file://SCRATCH/repo has no branch gone, where this node's classes are looked for
    !
    ! lost has 1 error: Salt serves it no pillar, and this result is partial
    [exit 1]
    $ rx pillar early > /dev/null
    ! error[class-not-found]: class new is not found
    !  --> repo@master/nodes/early.yml:2:11
    ! 2 | classes: [new]
    !   |           ^^^
    !   = help: repo@master/classes lacks it, though there is repo@dev/classes/new.yml
    !
    ! early has 1 error: Salt serves it no pillar, and this result is partial
    [exit 1]
    $ rx diff --rev HEAD
    no pillar changes in what could be compared
    warning[not-compared]: the other branches are read as they were at the commit's date
    $ rx pillar m from --engine 1.4.1
    # partial: this node has errors
    master
    ! error[bad-config]: reclass 1.4.1 has no storage_type but yaml_fs
    !  --> SCRATCH/salt/master:3:19
    ! 3 |     storage_type: yaml_git
    !   |                   ^^^^^^^^
    !   = help: the node renders under reclass 1.5.6 (--engine 1.5.6)
    !
    ! m has 1 error: Salt serves it no pillar, and this result is partial
    [exit 1]
    ");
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
    assert_snapshot!(scratch.transcript(&["rx nodes"]), @r"
    $ rx nodes
    ! error[bad-config]: git+ssh://git@example.invalid:a/b.git is never fetched here, and reclass has left no copy of it in SCRATCH/.reclass/cache/git
    !  --> SCRATCH/salt/master:5:25
    ! 5 |     classes_uri: {repo: 'git+ssh://git@example.invalid:a/b.git', root: classes, password: ********}
    !   |                         ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
    !   = help: point -b at a checkout of the model
    !
    [exit 2]
    ");
    scratch.shell("git clone -q --bare repo .reclass/cache/git/git@example.invalid:a_b.git");
    assert_eq!(value(&scratch, "d from"), "dev");
    assert_snapshot!(scratch.transcript(&["rx config | grep ^classes_uri"]), @r"
    $ rx config | grep ^classes_uri
    classes_uri: git+ssh://git@example.invalid:a/b.git, branch __env__, root classes  SCRATCH/salt/master:5:5
    ! warning[ignored-setting]: git+ssh://git@example.invalid:a/b.git is never fetched here: its branches are read as reclass last fetched them into SCRATCH/.reclass/cache/git
    !  --> SCRATCH/salt/master:5:25
    ! 5 |     classes_uri: {repo: 'git+ssh://git@example.invalid:a/b.git', root: classes, password: ********}
    !   |                         ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
    !
    ! secrets are masked; --reveal shows them
    ");
    assert!(!scratch.run("config -o json").out.contains("hunter22"));
}

#[test]
fn what_git_storage_does_not_do_is_said() {
    let scratch = repository();
    let check = |node: &str, lines: &[&str]| {
        configure(&scratch, &[&["storage_type: yaml_git"], lines].concat());
        one_caret(&scratch.transcript(&[&format!("rx check -t {node}")]))
    };
    // A setting stands before the repository, so that its column does not depend on that path.
    let classes = |setting: &str| CLASSES.replace('{', &format!("{{{setting}, "));
    let overrides = classes("env_overrides: [dev: {branch: master}]");
    assert_snapshot!(check("m", &[NODES, &overrides]), @r"
    $ rx check -t m
    error[bad-config]: 1 node: reclass crashes on env_overrides under yaml_git, so no node renders; they work with storage_type: mixed
     --> SCRATCH/salt/master:5:19
    5 |     classes_uri: {env_overrides: [dev: {branch: master}], repo: 'file://SCRATCH/repo', root: classes}
      |                   ^
      = nodes: m

    1 of the target's 1 node failing, from 1 cause; 0 warnings; addresses were not compared with the other nodes'
    [exit 1]
    ");
    assert_snapshot!(check("early", &[NODES, CLASSES, "ignore_class_notfound: true"]), @r"
    $ rx check -t early
    error[class-not-found]: 1 node: class new is not found
     --> repo@master/nodes/early.yml:2:11
    2 | classes: [new]
      |           ^
      = help: repo@master/classes lacks it, though there is repo@dev/classes/new.yml
      = nodes: early

    warning[ignored-setting]: 1 place
      SCRATCH/salt/master:6:28 ignore_class_notfound has no effect in reclass on classes from git: a missing one fails its node

    1 of the target's 1 node failing, from 1 cause; 1 warning; addresses were not compared with the other nodes'
    [exit 1]
    ");
    assert_snapshot!(check("m", &[NODES, &classes("brunch: a")]), @r"
    $ rx check -t m
    warning[unknown-setting]: 1 place
      SCRATCH/salt/master:5:27 reclass's storage has no setting brunch, and ignores it; did you mean branch?

    the target's 1 node checked, none fails; 1 warning; addresses were not compared with the other nodes'
    ");
    assert_snapshot!(check("m", &[NODES, "classes_uri: classes"]), @r"
    $ rx check -t m
    ! error[bad-config]: with storage_type yaml_git, classes_uri must be a mapping
    !  --> SCRATCH/salt/master:5:18
    ! 5 |     classes_uri: classes
    !   |                  ^
    !
    [exit 2]
    ");
    assert_snapshot!(check("m", &[NODES, "classes_uri: {repo: 'file://@/salt'}"]), @r"
    $ rx check -t m
    ! error[bad-config]: SCRATCH/salt is no git repository that can be read
    !  --> SCRATCH/salt/master:5:25
    ! 5 |     classes_uri: {repo: 'file://SCRATCH/salt'}
    !   |                         ^
    !   = help: point -b at a checkout of the model
    !
    [exit 2]
    ");
    let no_branch = "nodes_uri: {repo: 'file://@/repo', branch: main}";
    configure(&scratch, &["storage_type: yaml_git", no_branch, CLASSES]);
    assert_snapshot!(one_caret(&scratch.transcript(&["rx check"])), @r"
    $ rx check
    error[unreadable]: cannot read file://SCRATCH/repo, branch main: there is no such branch
     --> SCRATCH/salt/master:4:23
    4 |     nodes_uri: {repo: 'file://SCRATCH/repo', branch: main}
      |                       ^

    warning[nothing-checked]: the model has no nodes, so no pillar was looked at
      help: name the nodes folder with -u; for a library of classes, pass --allow nothing-checked

    INCOMPLETE. No node was checked; the syntax and includes of 0 classes have 1 error; 0 warnings
    [exit 1]
    ");
}

#[test]
fn a_minion_chooses_its_environment_only_where_that_is_allowed() {
    let scratch = repository();
    configure(&scratch, &["storage_type: yaml_git", NODES, CLASSES]);
    assert_snapshot!(scratch.transcript(&["rx pillar m --pillarenv dev"]), @r"
    $ rx pillar m --pillarenv dev
    ! error[bad-config]: --pillarenv changes nothing: reclass is handed it only if allow_adapter_env_override is set
    !
    [exit 2]
    ");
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
    assert_snapshot!(scratch.transcript(&["rx config > /dev/null"]), @r"
    $ rx config > /dev/null
    ! warning[ignored-setting]: allow_adapter_env_override has no effect in reclass 1.7.0, only in reclass's unreleased develop branch with its own Salt adapter; --pillarenv ENV shows what that branch gives
    !  --> SCRATCH/salt/master:6:33
    ! 6 |     allow_adapter_env_override: true
    !   |                                 ^^^^
    !
    ");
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
    assert_snapshot!(scratch.transcript(&[
        "rx pillar n --engine 1.5.6 --earlier-pillar earlier.yml > /dev/null",
        "rx pillar n --engine 1.7.0 --earlier-pillar earlier.yml > /dev/null",
        "rx pillar n --engine kapitan --earlier-pillar earlier.yml > /dev/null",
    ]), @r"
    $ rx pillar n --engine 1.5.6 --earlier-pillar earlier.yml > /dev/null
    ! error[bad-config]: with propagate_pillar_data_to_reclass, reclass 1.5.6 crashes on any earlier pillar that is not empty
    !  --> reclass-config.yml:1:35
    ! 1 | propagate_pillar_data_to_reclass: true
    !   |                                   ^^^^
    !   = help: turn it off, or put reclass before all other pillars; only reclass 1.4.1 can use it; the node renders under reclass 1.4.1 (--engine 1.4.1)
    !
    ! error[undefined-reference]: ${site} is not defined
    !  --> nodes/n.yml:1:34
    ! 1 | parameters: {list: [node], copy: '${site}'}
    !   |                                  ^^^^^^^^^ in copy
    !   = help: if this is a shell or template variable, escape it: \${site}
    !
    ! n has 2 errors: Salt serves it no pillar, and this result is partial
    [exit 1]
    $ rx pillar n --engine 1.7.0 --earlier-pillar earlier.yml > /dev/null
    ! error[bad-config]: with propagate_pillar_data_to_reclass, reclass 1.7.0 crashes on any earlier pillar that is not empty
    !  --> reclass-config.yml:1:35
    ! 1 | propagate_pillar_data_to_reclass: true
    !   |                                   ^^^^
    !   = help: turn it off, or put reclass before all other pillars; only reclass 1.4.1 can use it; the node renders under reclass 1.4.1 (--engine 1.4.1)
    !
    ! error[undefined-reference]: ${site} is not defined
    !  --> nodes/n.yml:1:34
    ! 1 | parameters: {list: [node], copy: '${site}'}
    !   |                                  ^^^^^^^^^ in copy
    !   = help: if this is a shell or template variable, escape it: \${site}
    !
    ! n has 2 errors: Salt serves it no pillar, and this result is partial
    [exit 1]
    $ rx pillar n --engine kapitan --earlier-pillar earlier.yml > /dev/null
    ! error[bad-config]: with propagate_pillar_data_to_reclass, Kapitan crashes on any earlier pillar that is not empty
    !  --> reclass-config.yml:1:35
    ! 1 | propagate_pillar_data_to_reclass: true
    !   |                                   ^^^^
    !   = help: turn it off, or put reclass before all other pillars; only reclass 1.4.1 can use it; the node renders under reclass 1.4.1 (--engine 1.4.1)
    !
    ! error[undefined-reference]: ${site} is not defined
    !  --> nodes/n.yml:1:34
    ! 1 | parameters: {list: [node], copy: '${site}'}
    !   |                                  ^^^^^^^^^ in copy
    !   = help: if this is a shell or template variable, escape it: \${site}
    !
    ! n has 2 errors: Salt serves it no pillar, and this result is partial
    [exit 1]
    ");
    assert_snapshot!(scratch.transcript(&["rx check --engine 1.4.1"]), @r"
    $ rx check --engine 1.4.1
    error[undefined-reference]: 1 node: ${site} is not defined
     --> nodes/n.yml:1:34
    1 | parameters: {list: [node], copy: '${site}'}
      |                                  ^^^^^^^^^ in copy
      = nodes: n

    warning[ignored-setting]: 1 place
      reclass-config.yml:1:35 propagate_pillar_data_to_reclass hands reclass Salt's earlier pillars, so references to them fail here; give them with --earlier-pillar FILE, or check with `salt-run pillar.show_pillar`

    1 of 1 node failing, from 1 cause; 1 warning
    [exit 1]
    ");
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
    assert_snapshot!(scratch.transcript(&[
        "cd repo; rx pillar m from",
        "rx -b repo pillar m from",
        "rx -b repo search from",
        "rx -b repo check --since HEAD",
        "rx -b repo check",
    ]), @r"
    $ cd repo; rx pillar m from
    master
    $ rx -b repo pillar m from
    not committed
    ! warning[ignored-setting]: storage_type is not honoured here: the files of this checkout are read, not the branches that Salt reads
    !   reclass-config.yml:1:15
    !   help: without -b and -c, the branches are read
    $ rx -b repo search from
    classes/c.yml:1
      from: not committed  d and 2 more
    ! warning[ignored-setting]: storage_type is not honoured here: the files of this checkout are read, not the branches that Salt reads
    !   reclass-config.yml:1:15
    !   help: without -b and -c, the branches are read
    $ rx -b repo check --since HEAD
    warning[not-compared]: without history in git, so taken as it is now: reclass-config.yml
      help: a change there does not show

    Nothing is new since HEAD; fixed: 0 errors and 0 warnings
    ! warning[ignored-setting]: storage_type is not honoured here: the files of this checkout are read, not the branches that Salt reads
    !   reclass-config.yml:1:15
    !   help: without -b and -c, the branches are read
    $ rx -b repo check
    warning[ignored-setting]: 1 place
      reclass-config.yml:1:15 storage_type is not honoured here: the files of this checkout are read, not the branches that Salt reads
      = help: without -b and -c, the branches are read

    4 nodes checked, none fails; 1 warning
    ");
}
