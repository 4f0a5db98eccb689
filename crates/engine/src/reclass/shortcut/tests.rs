//! The short way gives what the full resolver gives.

use proptest::prelude::*;

use super::{agrees_with, is_identical};
use crate::fixture::seeded;
use crate::pillar::{Depth, RenderRequest, Subject};
use crate::reclass::test_model::TestModel;
use crate::reclass::{Library, Profile};
use crate::source::Name;

const KEYS: &[&str] = &["a", "b", "c", "d", "~a", "=b", "_param", "80"];
/// `OWN` stands for a text that differs from node to node.
const SCALARS: &[&str] = &[
    "1",
    "text",
    "b",
    "null",
    "OWN",
    "OWN",
    "'${a}'",
    "'${b}'",
    "'${c}'",
    "'${d}'",
    "'${a:b}'",
    "'${_param:a}'",
    "'${_param:c}'",
    "'x${_param:a}'",
    "'${c}-${d}'",
    "'${_param}'",
    "'${${d}}'",
    "'${a:0:b}'",
    "'${gone}'",
    "'${_reclass_:name:short}'",
];

fn any_mapping(depth: u32) -> BoxedStrategy<String> {
    let scalar = || prop::sample::select(SCALARS).prop_map(String::from);
    let value = match depth {
        0 => scalar().boxed(),
        _ => prop_oneof![
            5 => scalar(),
            2 => any_mapping(depth - 1),
            1 => prop::collection::vec(prop_oneof![scalar(), any_mapping(0)], 0..3).prop_map(|items| format!("[{}]", items.join(", "))),
        ]
        .boxed(),
    };
    let entries = prop::collection::btree_map(prop::sample::select(KEYS), value, 0..4);
    let spell = |entries: std::collections::BTreeMap<_, _>| {
        Vec::from_iter(entries.iter().map(|(key, value)| format!("{key}: {value}"))).join(", ")
    };
    entries
        .prop_map(move |entries| format!("{{{}}}", spell(entries)))
        .boxed()
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn nodes_that_are_alike_render_as_each_does_alone(
        [lower, upper, edited, own] in prop::array::uniform4(any_mapping(2)),
        exports in any_mapping(0),
        texts in prop::collection::vec(prop::sample::select(&["a", "b", "c", "10.0.0.1", "é", "7", "null", "[x]", "a+b=c", "a;#%&", "~a", "a|<b>"][..]), 2),
        siblings in prop::sample::select(&[0, 100][..]),
    ) {
        const SOUND: &str = "parameters: {a: null, b: null, c: 3, d: a, e: '${c}', _param: {a: 5, c: '${_param:a}'}, linux: {system: {name: 'n${_param:c}'}}}";
        let class = |values: &str| format!("parameters: {}", values.replace("OWN", "shared"));
        let fixture = TestModel::new(&format!("--- classes/sound.yml\n{SOUND}\n--- classes/lower.yml\n{}\n--- classes/upper.yml\n{}", class(&lower), class(&upper)));
        for (number, text) in ["c", "d", "c", "b", "a"].iter().chain(&texts).enumerate() {
            let file = format!("classes: [sound, lower, upper]\nparameters: {own}\nexports: {exports}");
            fixture.write(&format!("nodes/n{number}.yml"), file.replace("OWN", text));
        }
        for profile in Profile::all() {
            fixture.write("classes/upper.yml", class(&upper));
            let stored = fixture.load_for(profile);
            // The engine that has rendered the stored files goes on with the edited ones.
            stored.node_names().iter().for_each(|name| _ = stored.render_node(name, Depth::Values));
            fixture.write("classes/upper.yml", class(&edited));
            let mut later = fixture.load_for(profile);
            later.engine = stored.engine.after(&[Name::new("upper")].into_iter().collect());
            for model in [stored, later] {
                for depth in [Depth::Health, Depth::Digest, Depth::Values] {
                    let render = |name: &Name| model.render_node(name, depth);
                    let among_others = |name: &Name| {
                        let request = RenderRequest { siblings, ..RenderRequest::new(Subject::Node(*name), depth) };
                        model.engine.render(&model, model.node(*name).unwrap(), request)
                    };
                    model.engine.forget();
                    let together = Vec::from_iter(model.node_names().iter().map(among_others));
                    for (name, short) in model.node_names().iter().zip(together) {
                        model.engine.forget();
                        let full = render(name);
                        let is_same = match depth {
                            Depth::Digest => agrees_with(&short, &full) && short.digest() == full.parameters.digest(),
                            _ => is_identical(&short, &full),
                        };
                        prop_assert!(is_same, "{name} under {profile}: {:?} {:?}", short.parameters, full.parameters);
                    }
                }
            }
        }
    }
}

#[test]
fn a_shortcut_resolves_only_what_its_depth_needs() {
    let class = "parameters: {_param: {site: lab, host: none}, motd: 'on ${_param:host}', fixed: '${_param:site}', linux: {system: {name: '${_param:host}'}}}";
    let fixture = TestModel::new(&format!("--- classes/base.yml\n{class}"));
    for number in 0..6 {
        fixture.write(
            &format!("nodes/n{number}.yml"),
            format!("classes: [base]\nparameters: {{_param: {{host: h{number}}}}}"),
        );
    }
    let model = fixture.load();
    let engine = &model.engine;
    let stand_in = |depth| {
        let last = std::cell::RefCell::new(None);
        for node in model.node_names() {
            let own = model.node(node).unwrap();
            let request = RenderRequest::new(Subject::Node(node), depth);
            engine.resolve(&model, own, request, &|lineage, base| {
                last.replace(engine.shortcut(&model, [base, own], lineage, request));
                None
            });
        }
        last.take().unwrap().parameters.written()
    };
    let values = stand_in(Depth::Values);
    assert_eq!(
        ["fixed", "motd"].map(|key| values.get(key).unwrap().as_text()),
        [Some("lab"), Some("on ${_param:host}")]
    );
    let digest = stand_in(Depth::Digest);
    assert!(digest.get("fixed").is_none() && digest.get("motd").is_some());
    let health = stand_in(Depth::Health);
    assert!(health.get("motd").is_none() && health.dig(&["linux", "system", "name"]).is_some());
}
