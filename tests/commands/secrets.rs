//! The promise of `--mask`: a unique word is planted in every secret of a model, and no command prints one.

use crate::support::Scratch;

/// Ways to write a secret. `@` becomes a word of its own each time, and `#` the number of the form.
const FORMS: &[&str] = &[
    "db#_password: @",
    "raw#: @\n  via#_password: ${raw#}",
    "pool#: [@, {inner: @}]\n  api#_tokens: ${pool#}",
    "url#_password: @\n  url#: mysql://u:${url#_password}@@h",
    "half#: @\n  joined#_secret: x${half#}y@",
    "tls#_private_key: |\n    -----BEGIN\n    @\n\n    @: x",
    "folded#_secret: >\n    @ and\n    @",
    "escaped#_token: \"@\\t'\\\"\\x41@\"",
    "twice#_password: @\n  twice#_password: @",
    "credentials#: {deep: [{user: @, pin: @}]}",
    "anchored#: &a# @\n  aliased#_password: *a#",
    "crypto#_kek: @ #! was @",
    "selector#_password: @\n  by_name#: {}",
    "own#_pin: @",
];

/// Each fails the node, with a message that is made from a secret.
const FAULTS: &str = "parameters:\n  a_password: @\n  lookup: ${by_name:${a_password}}\n  open_secret: @${\n  gone_token: @ ${gone}\n";

const MASTER: &str = "classes: [low, high]
parameters:
  salt: {master: {reactor: {'reclass/minion/*': []}}}
  stored_password: '@ #!'
  reclass:
    storage:
      enabled: true
      node: {d: {name: d, domain: lab, classes: [low], params: {innocent: '${stored_password}', pasted_password: @}}}
      class_mapping:
        near: {expression: <<node_token>>__equals__x}
        all:
          expression: all
          node_class: {value: [low]}
          node_param: {url: {value_template: 'x:<<node_token>>'}, new_password: {value_template: <<plain>>}}
          cluster_param: {shared: {value_template: <<node_token>>}}
";

struct Planter(usize);

impl Planter {
    fn plant(&mut self, text: &str) -> String {
        let mut planted = String::new();
        for (index, piece) in text.replace("@@", "\0").split('@').enumerate() {
            if index > 0 {
                self.0 += 1;
                planted += &format!("planted{}z", self.0);
            }
            planted += piece;
        }
        planted.replace('\0', "@").replace("#!", "#")
    }

    fn class(&mut self) -> String {
        let numbered = |(number, form): (usize, &&str)| {
            format!(
                "  {}\n",
                form.replace("#!", "\u{1}")
                    .replace('#', &number.to_string())
                    .replace('\u{1}', "#")
            )
        };
        self.plant(&format!(
            "parameters:\n{}",
            FORMS.iter().enumerate().map(numbered).collect::<String>()
        ))
    }

    /// The class `high` overrides every scalar of `low`.
    fn model(&mut self, scratch: &Scratch, folder: &str) {
        let mut write = |path: &str, text: Option<&str>| {
            let text = match text {
                Some(text) => self.plant(text),
                None => self.class(),
            };
            scratch.write(&format!("{folder}/{path}"), &text);
        };
        write("classes/low.yml", None);
        write("classes/high.yml", None);
        write("classes/faults.yml", Some(FAULTS));
        write(
            "classes/broken.yml",
            Some("parameters:\n  raw: @\n  a_password: [@\n  b: @"),
        );
        write(
            "classes/unused.yml",
            Some("parameters: {x_password: @, x_password: @}"),
        );
        write("classes/cluster/overrides.yml", Some(""));
        write("nodes/_generated/README", Some(""));
        write("nodes/m.lab.yml", Some(MASTER));
        write(
            "nodes/n.lab.yml",
            Some("classes: [low, high, cluster.overrides]\nexports: {e_password: @}"),
        );
        write("nodes/f.lab.yml", Some("classes: [low, faults, broken]"));
    }
}

#[test]
fn no_command_prints_a_planted_secret() {
    let (scratch, mut planter) = (Scratch::new(), Planter(0));
    planter.model(&scratch, "new");
    planter.model(&scratch, "old");
    let events = "- {tag: reclass/minion/classify, id: x.lab, data: {node_token: @-X, plain: @}}";
    scratch.write("events.yml", &planter.plant(events));
    let mut commands: Vec<String> = [
        "inventory",
        "check --all --unused",
        "generate",
        "classify --events events.yml",
        "declassify n.lab",
        "diff m.lab f.lab",
        "diff --against old",
        "diff --after events.yml",
        "inventory --after events.yml",
        "search e",
        "search 1",
        "search --key raw1",
        "search --key pool2",
        "class low --node n.lab",
        "class high",
        "nodeinfo f.lab",
        "nodeinfo n.lab --step 1",
        "pillar n.lab",
        "pillar --class low",
        "pillar n.lab raw1",
        "pillar n.lab url3",
        "explain f.lab lookup",
        "explain n.lab raw1 --used-by",
        "explain x.lab _param --after events.yml",
        "explain d.lab _param:innocent --after events.yml",
    ]
    .map(String::from)
    .into();
    for key in [
        "raw1",
        "via1_password",
        "pool2",
        "url3",
        "joined4_secret",
        "tls5_private_key",
        "credentials9:deep",
        "anchored10",
    ] {
        commands.push(format!("explain n.lab {key}"));
    }
    for command in commands {
        let printed = |options: &str| {
            let run = scratch.run(&format!("-b new {command} --secret-key '_pin$' {options}"));
            assert!(run.status < 2, "{command}: {}", run.err);
            run.out + &run.err
        };
        for format in ["text", "json"] {
            let masked = printed(&format!("--mask -o {format}"));
            let leak = masked.lines().find(|line| line.contains("planted"));
            assert_eq!(leak, None, "`{command} -o {format}` leaks");
        }
        let shows_no_value = command.starts_with("declassify") || command.ends_with("--used-by");
        assert!(
            shows_no_value || printed("").contains("planted"),
            "`{command}` would show nothing anyway"
        );
    }
}

#[test]
fn a_search_does_not_match_what_is_masked() {
    let scratch = Scratch::new();
    scratch.write("classes/c.yml", "");
    scratch.write(
        "nodes/n.yml",
        "parameters: {raw: hunter2, password: '${raw}'}",
    );
    let hits = |options: &str| {
        scratch
            .run(&format!("search hunt -o json {options}"))
            .json()
            .as_array()
            .unwrap()
            .len()
    };
    assert_eq!((hits(""), hits("--mask")), (2, 0));
}
