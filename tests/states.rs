//! States, as a real Salt renders them.

use serde_json::json;

use crate::support::Scratch;

const STATES: &str = "TMPDIR=$PWD/tmp reclass-explorer -b openstack-lab --file-root openstack-lab/formulas states ctl01.lab.local";

fn lab() -> Scratch {
    let scratch = Scratch::with_samples();
    std::fs::create_dir(scratch.path("tmp")).unwrap();
    scratch
}

fn leaves_nothing(scratch: &Scratch) {
    assert_eq!(scratch.shell("ls -A tmp; find . -name __pycache__").out, "");
}

#[test]
fn without_salt_one_sentence_says_what_to_install() {
    let scratch = lab();
    let run = scratch.shell(&format!("PATH=${{PATH%%:*}} {STATES}"));
    assert_eq!(
        (
            run.status,
            run.err.lines().count(),
            run.err.contains("pip install salt")
        ),
        (2, 1, true)
    );
    leaves_nothing(&scratch);
}

#[test]
#[ignore = "needs salt-call"]
fn an_absent_service_is_a_removal_and_drops_its_endpoints() {
    let scratch = lab();
    let result = scratch
        .shell(&format!(
            "{STATES} keystone --after openstack-lab/events/retire-cinder.yml -o json"
        ))
        .json();
    let changes = result["changes"].as_array().unwrap();
    assert_eq!(
        json!([
            changes[0]["after"]["function"],
            changes[0]["removes_resource"]
        ]),
        json!(["keystone_lab.service_absent", true])
    );
    assert_eq!(
        changes[1..]
            .iter()
            .map(|change| &change["change"])
            .collect::<Vec<_>>(),
        ["removed", "removed"]
    );
    assert_eq!(
        changes[1]["before"]["requisites"]["require"][0]["keystone_lab"],
        "keystone_service_cinder"
    );
    leaves_nothing(&scratch);
}

#[test]
#[ignore = "needs salt-call"]
fn grains_and_private_files() {
    let scratch = lab();
    scratch.write("grains.yml", "local: {rack: r7}");
    scratch.write("openstack-lab/formulas/probe.sls", "{{ grains.id }} {{ grains.rack }} {{ salt['file.get_mode'](opts.pillar_roots.base[0] + '/node.sls') }}: test.nop");
    assert_eq!(
        scratch
            .shell(&format!("{STATES} probe --grains grains.yml -o json"))
            .json()["states"][0]["id"],
        "ctl01.lab.local r7 0600"
    );
}

#[test]
#[ignore = "needs salt-call"]
fn errors_have_their_line_and_a_slow_template_is_stopped() {
    let scratch = lab();
    scratch.write(
        "openstack-lab/formulas/bad.sls",
        "a: test.nop\n\nb: {{ pillar.no_such_key }}\n",
    );
    let run = scratch.shell(&format!("{STATES} bad"));
    assert!(
        run.status == 1 && run.err.contains("formulas/bad.sls:3:1"),
        "{}",
        run.err
    );
    scratch.write(
        "openstack-lab/formulas/slow.sls",
        "{{ salt['test.sleep'](600) }}",
    );
    assert!(
        scratch
            .shell(&format!("{STATES} slow --state-timeout 2"))
            .err
            .contains("longer than 2 seconds")
    );
    leaves_nothing(&scratch);
}

#[test]
#[ignore = "needs salt-call"]
fn a_node_gets_the_states_of_its_environment() {
    let scratch = Scratch::new();
    scratch.write("classes/c.yml", "applications: ['yes']");
    let top = scratch.path("").display().to_string();
    let roots = format!("file_roots: {{base: [{top}base], __env__: [{top}envs/__env__]}}");
    scratch.write("salt/master", &roots);
    scratch.write("base/common.sls", "common in {{ saltenv }}: test.nop");
    for environment in ["prd", "1.10"] {
        let node = format!("classes: [c]\nenvironment: '{environment}'");
        scratch.write("nodes/n.yml", &node);
        scratch.write(
            &format!("envs/{environment}/yes.sls"),
            "include: [base: common]\nown in {{ saltenv }}: test.nop",
        );
        let run = scratch.run("states n");
        let own = format!("own in {environment}");
        assert!(
            run.out.contains(&own) && run.out.contains("common in base"),
            "{}{}",
            run.out,
            run.err
        );
    }
}
