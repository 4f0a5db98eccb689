//! `log` names the line that a commit changed, and `--at` gives what a checkout would.

use serde_json::{Value, json};

use crate::revisions::{model, says, sh};
use crate::support::Scratch;

/// The newest entry of `log`.
fn newest(scratch: &Scratch, arguments: &str) -> Value {
    scratch.run(&format!("-b m log {arguments} -o json")).json()["commits"][0].clone()
}

fn cause(entry: &Value) -> String {
    format!(
        "{}:{}",
        entry["cause"]["file"].as_str().unwrap(),
        entry["cause"]["line"]
    )
}

#[test]
fn the_cause_is_a_line_that_the_commit_changed() {
    for (change, key, after, line) in [
        (
            "sed -i s/1/5/ classes/c.yml",
            "y",
            json!(5),
            "classes/c.yml:3",
        ),
        (
            "printf 'classes:\\n- b\\n- lib.a\\n- c\\n' > classes/role.yml",
            "x",
            json!(1),
            "classes/role.yml:",
        ),
        (
            "sed -i s/7/8/ nodes/other.yml",
            "peers",
            json!({"other": 8}),
            "nodes/other.yml:2",
        ),
        (
            "ln -sfn ../two classes/linked",
            "z",
            json!(2),
            "classes/linked:1",
        ),
        ("git rm -q classes/c.yml", "x", json!(2), "classes/c.yml:1"),
    ] {
        let scratch = model("");
        for (file, text) in [
            (
                "nodes/n.yml",
                "classes: [role, linked.d]\nparameters: {y: '${v}', peers: '$[ exports:e ]'}",
            ),
            ("nodes/other.yml", "exports:\n  e: 7\n"),
            ("classes/role.yml", "classes:\n- lib.a\n- b\n- c\n"),
            ("classes/b.yml", "parameters: {x: 2}\n"),
            ("classes/c.yml", "parameters:\n  u: 0\n  v: 1\n"),
            ("one/d.yml", "parameters: {z: 1}"),
            ("two/d.yml", "parameters: {z: 2}"),
        ] {
            scratch.write(&format!("m/{file}"), text);
        }
        // The commit also changes files that have nothing to do with the value.
        let besides =
            "echo '# a remark' >> classes/b.yml; echo 'parameters: {}' > classes/unused.yml";
        sh(
            &scratch,
            &format!("cd m; ln -s ../one classes/linked; save .; {change}; {besides}; save ."),
        );
        let entry = newest(&scratch, &format!("n {key}"));
        assert!(
            entry["after"] == after && cause(&entry).starts_with(line),
            "{change}: {entry}"
        );
    }
}

const THREE_INSIDE: &str = "save m/classes/lib; save m; cd m/classes/lib
    echo 'parameters: {x: 2}' > a.yml; git commit -qam 'Raise x'; echo '# remark' >> a.yml; git commit -qam Remark; cd ../../..";

#[test]
fn a_bump_names_the_commit_inside_and_a_missing_one_ends_the_list() {
    let scratch = model(&format!("{THREE_INSIDE}; save m"));
    let entry = newest(&scratch, "n x");
    assert_eq!(
        [&entry["submodule"]["path"], &entry["submodule"]["subject"]],
        ["classes/lib", "Raise x"]
    );
    assert_eq!(scratch.run("-b m --at HEAD^ pillar n x").out, "1\n");

    sh(
        &scratch,
        "git clone -q --depth 1 file://$PWD/m/classes/lib lib; rm -rf m/classes/lib; mv lib m/classes",
    );
    says(
        scratch.run("-b m log n x"),
        1,
        "the submodule classes/lib moved from commit",
    );
    sh(
        &scratch,
        "git clone -q --depth 1 file://$PWD/m shallow; cp -r m/classes/lib shallow/classes",
    );
    let cut = scratch.run("-b shallow log n x -o json");
    assert!(
        cut.status == 1 && cut.json()["ended"].as_str().unwrap().contains("shallow"),
        "{}",
        cut.out
    );
}

#[test]
fn a_submodule_is_tried_without_a_checkout() {
    let scratch = model(&format!(
        "{THREE_INSIDE}; git -C m/classes/lib tag next; git -C m/classes/lib checkout -q HEAD~2"
    ));
    says(
        scratch.run("-b m diff --submodule classes/lib=next"),
        0,
        "x: 1 -> 2",
    );
    assert_eq!(scratch.run("-b m pillar n x").out, "1\n");
    says(
        scratch.run("-b m diff --submodule classes/lib=nothing"),
        2,
        "has no revision nothing",
    );
}

#[test]
fn a_revision_has_its_own_settings_and_takes_a_patch() {
    let scratch = model(
        "cd m; echo 'classes: [lib.a, gone]' > nodes/n.yml; echo 'ignore_class_notfound: true' > reclass-config.yml; save .
        git rm -q reclass-config.yml; save .; sed -i s/1/3/ classes/lib/a.yml; git diff > ../patch; save .",
    );
    assert_eq!(
        [2, 1].map(|back| scratch
            .run(&format!("-b m --at HEAD~{back} pillar n x"))
            .status),
        [0, 1]
    );
    assert_eq!(
        scratch.run("-b m --at HEAD~2 --patch patch pillar n x").out,
        "3\n"
    );
    says(
        scratch.run("-b m diff --rev HEAD~2..HEAD^"),
        1,
        "1 node broken",
    );
    says(
        scratch.run("-b m diff --rev HEAD...HEAD^"),
        0,
        "no pillar changes",
    );
    let commits = &scratch.run("-b m log n x -o json").json()["commits"];
    assert_eq!(
        (&commits[1]["status"], cause(&commits[1])),
        (&json!("broken"), "reclass-config.yml:1".into())
    );
    says(scratch.run("-b m log n y"), 1, "in any commit");
    says(scratch.run("-b m log nobody"), 1, "there is no node nobody");
}

#[test]
fn nodes_that_git_does_not_hold_are_regenerated() {
    for ignore in ["echo _generated > .gitignore", "true"] {
        let scratch =
            model("rm -r m; reclass-explorer demo openstack-lab --copy .; mv openstack-lab m");
        let save = "git init -q; git add -A; git reset -q nodes/_generated; git commit -qm";
        let renumber = "sed -i 's/10.0.0.12$/10.0.0.19/' classes/cluster/lab/openstack/init.yml nodes/_generated/ctl02.lab.local.yml";
        sh(
            &scratch,
            &format!("cd m; {ignore}; {save} first; {renumber}; {save} renumber"),
        );
        let entry = newest(&scratch, "ctl02 _param:single_address");
        assert_eq!(
            [&entry["subject"], &entry["before"], &entry["after"]],
            ["renumber", "10.0.0.12", "10.0.0.19"]
        );
        assert_eq!(cause(&entry), "classes/cluster/lab/openstack/init.yml:13");
        let then = scratch.run("-b m --at HEAD^ pillar ctl02 _param:single_address");
        assert!(
            then.out == "10.0.0.12\n" && then.err.contains("regenerated"),
            "{}{}",
            then.out,
            then.err
        );
        says(
            scratch.run("-b m diff --rev HEAD^..HEAD"),
            0,
            "single_address: 10.0.0.12 -> 10.0.0.19",
        );
        assert_eq!(
            newest(&scratch, "-t 'ctl02*'")["nodes"],
            json!({"ctl02.lab.local": "changed"})
        );
    }
}

#[test]
fn what_was_ever_a_secret_stays_one() {
    let scratch = model(
        "cd m; write() { echo \"parameters: {$1}\" > classes/lib/a.yml; git init -q; git add -A; git commit -qm \"$2\"; }
        write 'x: Zebra7Quartz' one; write 'x: Zebra7Quartz, password: \"${x}\"' two; write 'x: Zebra7Quartz' three
        write 'x: plain, db_password: Otter9Basalt' 'Drop Zebra7Quartz'; write 'x: plain' 'Drop Otter9Basalt'",
    );
    for arguments in [
        "n x -o json",
        "n x",
        "n x -n 1",
        "n db_password",
        "n -n 2",
        "n",
        "-o json",
    ] {
        let run = scratch.run(&format!("-b m log {arguments}"));
        assert!(
            run.out.contains("****") && !run.out.contains("Otter9"),
            "{arguments}: {}",
            run.out
        );
        assert!(!run.out.contains("Zebra7"), "{}", run.out);
    }

    assert!(
        scratch
            .run("-b m log n db_password --reveal")
            .out
            .contains("- Otter9Basalt")
    );
}

#[test]
fn a_model_in_git_storage_has_revisions_too() {
    let scratch = model(
        "git init -qb master m; save m; sed -i s/1/2/ m/classes/lib/a.yml; save m; git clone -q --bare m m.git; rm -rf m",
    );
    let uri = |root| {
        format!(
            "{{repo: 'file://{}', branch: master, root: {root}}}",
            scratch.path("m.git").display()
        )
    };
    scratch.write(
        "m/reclass-config.yml",
        &format!(
            "storage_type: yaml_git\nnodes_uri: {}\nclasses_uri: {}\n",
            uri("nodes"),
            uri("classes")
        ),
    );
    assert_eq!(scratch.run("-b m --at HEAD^ pillar n x").out, "1\n");
    says(scratch.run("-b m diff --rev master^"), 0, "x: 1 -> 2");
    let entry = newest(&scratch, "n x");
    assert_eq!([&entry["before"], &entry["after"]], [1, 2]);
}

#[test]
fn broken_settings_a_move_and_a_deleted_node_are_told_as_they_were() {
    let scratch = model(
        "cd m; cp nodes/n.yml nodes/old.yml; save .; git rm -q nodes/old.yml; echo 'nonsense: 1' > .reclass-explorer.yml; save .
        sed -i s/1/2/ classes/lib/a.yml; save .; git rm -q .reclass-explorer.yml; echo '[' > reclass-config.yml; echo >> nodes/n.yml; save .
        git rm -q reclass-config.yml; save .",
    );
    let commits = scratch.run("-b m log n x -o json").json()["commits"].clone();
    let told = commits
        .as_array()
        .unwrap()
        .iter()
        .map(|it| format!("{} {}", it["status"].as_str().unwrap(), cause(it)));
    assert_eq!(
        Vec::from_iter(told.take(3)),
        [
            "repaired reclass-config.yml:1",
            "broken reclass-config.yml:1",
            "changed classes/lib/a.yml:1"
        ]
    );
    says(scratch.run("-b m log -t old"), 0, "1 removed");
    says(
        scratch.run("-b m log -t nobody"),
        1,
        "matches no node, in any commit",
    );
    sh(
        &scratch,
        "cd m; mkdir new; git mv classes nodes new; save .",
    );
    says(scratch.run("-b m/new log n x"), 1, "moved the model here");
}
