//! Nodes that look alike, and must not share a result.

use super::is_identical;
use crate::fixture::{codes, value};
use crate::pillar::{Depth, RenderRequest, Rendered, Subject};
use crate::reclass::test_model::TestModel;
use crate::reclass::{Library, Version};
use crate::source::Name;

/// One node for each of `values`, which it has as `own`. They include `class` and are rendered in order.
fn render_all(version: Version, depth: Depth, class: &str, values: &[&str]) -> Vec<Rendered> {
    let fixture = TestModel::new(&format!("--- classes/c.yml\n{class}"));
    for (number, own) in values.iter().enumerate() {
        let file = format!("classes: [c]\nparameters: {{own: {own}}}");
        fixture.write(&format!("nodes/n{number}.yml"), file);
    }
    let model = fixture.load_for(version.into());
    let render = |name: Name| {
        let request = RenderRequest {
            siblings: 100,
            ..RenderRequest::new(Subject::Node(name), depth)
        };
        model
            .engine
            .render(&model, model.node(name).unwrap(), request)
    };
    model.node_names().into_iter().map(render).collect()
}

#[test]
fn a_digest_follows_a_reference_below_a_key_that_is_a_number() {
    let class = "parameters: {ports: {80: 'on ${own}'}, same: 1}";
    let [short, whole] = [Depth::Digest, Depth::Values]
        .map(|depth| render_all(Version::V1_4_1, depth, class, &["a", "b"]).remove(1));
    assert!(short.parameters.get("same").is_none());
    assert_eq!(short.digest(), whole.parameters.digest());
}

#[test]
fn a_query_is_answered_for_each_node() {
    let class = "exports: {e: '${own}'}\nparameters: {same: '$[ if exports:e == self:own ]'}";
    let nodes = render_all(
        Version::V1_7_0,
        Depth::Values,
        class,
        &["a", "a", "a", "a", "b"],
    );
    assert_eq!(nodes[4].parameters.get("same"), Some(&value("[n4]")));
}

#[test]
fn a_health_check_finds_the_one_node_whose_text_is_not_ascii() {
    let class = "parameters: {motd: 'on ${own}'}";
    let nodes = render_all(
        Version::V1_5_6,
        Depth::Health,
        class,
        &["a", "b", "c", "d", "é"],
    );
    assert!(!nodes[3].fails());
    assert_eq!(codes(nodes[4].errors()), ["not-ascii classes/c.yml:1"]);
}

#[test]
fn results_are_identical_only_in_parameters_exports_and_diagnostics_together() {
    let render = |class| render_all(Version::V1_7_0, Depth::Values, class, &["a"]).remove(0);
    let (sound, failed) = (
        render("parameters: {}"),
        render("parameters: {a: '${gone}'}"),
    );
    assert!(is_identical(&sound, &sound.clone()));
    for other in [
        Rendered {
            parameters: failed.parameters,
            ..sound.clone()
        },
        Rendered {
            exports: value("{e: 1}"),
            ..sound.clone()
        },
        Rendered {
            diagnostics: failed.diagnostics,
            ..sound.clone()
        },
    ] {
        assert!(!is_identical(&sound, &other));
    }
}
