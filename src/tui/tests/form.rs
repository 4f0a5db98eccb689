//! What the classify form proposes, and where it puts things.

use super::{Explorer, shows};

#[test]
fn the_proposals_make_a_fine_event_and_then_the_next() {
    let mut explorer = Explorer::lab("cfg01.lab.local");
    shows(&explorer.keys("c"), &["(cmp03.lab.local, next free)"]);
    shows(
        &explorer.keys("Ctrl-g"),
        &[
            "Fine: 1 node added",
            "10.0.0.103",
            "10.1.0.103",
            "xenial",
            "To send it",
        ],
    );
    shows(
        &explorer.keys("Enter c Ctrl-u Ctrl-g"),
        &["Fine: 1 node added", "cmp04.lab.local", "10.0.0.104"],
    );
}

#[test]
fn a_proposal_is_not_sent_until_it_is_taken() {
    let mut explorer = Explorer::lab("cfg01.lab.local");
    shows(
        &explorer.keys("c cmp03.lab.local Ctrl-y"),
        &[
            "(10.0.0.103, next free",
            "(xenial, as on cmp01)",
            "Ctrl-g fills 3 empty fields",
            "HARMFUL",
            "unfilled-placeholder",
        ],
    );
    assert!(!explorer.copied().unwrap().contains("10.0.0.103"));
}

#[test]
fn a_reserved_address_is_passed_over_and_a_known_node_keeps_its_own() {
    let mut explorer = Explorer::lab("cfg01.lab.local");
    explorer.fixture.write(
        "classes/cluster/overrides.yml",
        "parameters: {_param: {spare_vip_address: 10.0.0.103}}",
    );
    explorer.reload();
    shows(
        &explorer.keys("c cmp03.lab.local"),
        &["(10.0.0.104, next free"],
    );
    shows(
        &explorer.keys("Ctrl-u cmp02.lab.local"),
        &["(10.0.0.102, as on cmp02)"],
    );
}

#[test]
fn no_id_is_proposed_that_would_readdress_another_node() {
    let mut explorer = Explorer::lab("cfg01.lab.local");
    shows(&explorer.keys("c Ctrl-n Ctrl-n"), &["gtw02.lab.local"]);
    explorer.fixture.replace(
        "classes/cluster/lab/infra/rules.yml",
        "__startswith__gtw",
        "__startswith__gtw\n          cluster_param: {gtw01_address: {value_template: <<node_control_ip>>}}",
    );
    explorer.reload();
    shows(
        &explorer.keys("Ctrl-u Ctrl-n Ctrl-n"),
        &["id       cmp03.lab.local"],
    );
}

#[test]
fn the_cluster_follows_the_masters_classes_before_its_cluster_name() {
    let mut explorer = Explorer::lab("cfg01.lab.local");
    explorer.fixture.write(
        "classes/cluster/overrides.yml",
        "parameters: {_param: {cluster_name: old}}",
    );
    explorer.reload();
    shows(
        &explorer.keys("c cmp03.lab.local"),
        &["node_cluster    lab"],
    );
}

#[test]
fn fields_that_no_matching_rule_reads_come_last() {
    let screen = Explorer::lab("cfg01.lab.local").keys("c ctl01.lab.local");
    let place = |text| screen.find(text).unwrap();
    assert!(place("node_control_ip") < place("node_cluster"), "{screen}");
    shows(&screen, &["node_tenant_ip  (not needed for this minion)"]);
}

#[test]
fn the_result_opens_as_a_page_and_the_form_comes_back() {
    let mut explorer = Explorer::lab("cfg01.lab.local");
    explorer.keys("c Ctrl-g Ctrl-r / event.send Enter y");
    assert!(
        explorer
            .copied()
            .unwrap()
            .starts_with("salt-call event.send")
    );
    shows(&explorer.keys("Esc"), &["minion id", "cmp03.lab.local"]);
}
