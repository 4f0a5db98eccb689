//! What `explain` says of YAML's merge key, and of an empty query.

use crate::support::Scratch;

#[test]
fn an_anchor_is_named_with_the_keys_that_its_merge_loses() {
    let scratch = Scratch::new();
    scratch.write("classes/a.yml", "parameters:\n  base: &small\n    limits: {cpu: 1}\n    tries: 3\n  app:\n    <<: *small\n    limits: {memory: 4}\n    own: 1");
    scratch.write("nodes/n.yml", "classes: [a]");
    for (key, says) in [
        ("app:tries", "comes through << from the anchor &small"),
        (
            "app:limits",
            "replaces the one in the anchor &small, and loses cpu",
        ),
        ("app", "loses limits:cpu"),
        ("app:limits:cpu", "the anchor &small has this key"),
    ] {
        let run = scratch.run(&format!("explain n {key}"));
        assert!(
            (run.out.clone() + &run.err).contains(says),
            "{key}: {}{}",
            run.out,
            run.err
        );
    }
    for key in ["app:own", "base:tries", "app:limits:memory"] {
        assert!(
            !scratch
                .run(&format!("explain n {key}"))
                .out
                .contains("anchor"),
            "{key}"
        );
    }
}

#[test]
fn an_empty_query_names_the_nodes_of_other_environments() {
    let scratch = Scratch::new();
    scratch.write("classes/db.yml", "exports: {role: db}");
    scratch.write("nodes/db1.yml", "classes: [db]\nenvironment: prod");
    scratch.write(
        "nodes/n.yml",
        "parameters: {none: '$[ if exports:role == x ]', dbs: '$[ if exports:role == db ]'}",
    );
    assert!(
        scratch
            .run("explain n dbs")
            .out
            .contains("with +AllEnvs it would find db1 (prod)")
    );
    assert!(!scratch.run("explain n none").out.contains("AllEnvs"));
}
