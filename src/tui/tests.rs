//! Drives the app without a terminal, with every job run at once.

use crossterm::event::{
    Event, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use proptest::prelude::*;
use ratatui::Terminal;
use ratatui::backend::TestBackend;

use super::app::{App, Request};
use super::keymap::KEYMAP;
use super::*;
use crate::model::fixture::{Fixture, seeded};
use crate::system::salt::SaltOptions;

struct Explorer {
    fixture: Fixture,
    app: App,
    size: (u16, u16),
}

fn key_event(name: &str) -> Option<Event> {
    let (modifiers, name) = name
        .strip_prefix("Ctrl-")
        .map_or((KeyModifiers::NONE, name), |name| {
            (KeyModifiers::CONTROL, name)
        });
    use KeyCode::*;
    let named = [
        Enter, Esc, Tab, Backspace, Up, Down, Left, Right, Home, End, PageUp, PageDown,
    ]
    .into_iter()
    .find(|code| format!("{code:?}") == name);
    let special = [("Space", Char(' ')), ("Shift-Tab", BackTab), ("F1", F(1))]
        .into_iter()
        .find(|(known, _)| *known == name)
        .map(|(_, code)| code);
    Some(Event::Key(KeyEvent::new(
        named.or(special).or(name.parse().ok().map(Char))?,
        modifiers,
    )))
}

impl Explorer {
    fn open(fixture: Fixture, node: Option<&str>) -> Self {
        let (model, theme) = (
            fixture.load(),
            Theme::load(Some("terminal"), false).unwrap(),
        );
        let subject = node.map(|name| model.subject(name).unwrap());
        let app = App::new(Start {
            secrets: crate::workspace::Workspace::open(
                model.config.as_ref().clone(),
                Default::default(),
            )
            .secrets(),
            model,
            subject,
            master: None,
            events: Vec::new(),
            salt: SaltOptions::default(),
            theme,
        });
        let mut explorer = Self {
            fixture,
            app,
            size: (80, 24),
        };
        explorer.settle();
        explorer
    }

    fn lab(node: &str) -> Self {
        Self::open(Fixture::sample("openstack-lab"), Some(node))
    }

    fn settle(&mut self) {
        while !self.app.jobs.queued.is_empty() {
            if let Some(finished) = self.app.jobs.queued.remove(0).run() {
                finished.apply(&mut self.app);
            }
        }
    }

    /// Words that name a key are that key, and others are typed letter by letter.
    fn keys(&mut self, keys: &str) -> String {
        for word in keys.split_whitespace() {
            for event in key_event(word).map_or_else(
                || {
                    word.chars()
                        .filter_map(|c| key_event(&c.to_string()))
                        .collect()
                },
                |event| vec![event],
            ) {
                self.app.handle(&event);
                self.settle();
            }
        }
        self.screen()
    }

    fn reload(&mut self) -> String {
        self.app.reload();
        self.settle();
        self.screen()
    }

    fn screen(&mut self) -> String {
        let mut terminal = Terminal::new(TestBackend::new(self.size.0, self.size.1)).unwrap();
        let buffer = terminal
            .draw(|frame| draw::draw(&mut self.app, frame))
            .unwrap()
            .buffer;
        let lines = buffer
            .content
            .chunks(usize::from(self.size.0).max(1))
            .map(|cells| cells.iter().map(|cell| cell.symbol()).collect::<String>());
        let root = self.fixture.root.display().to_string();
        lines
            .map(|line| {
                line.replace(&root, &format!("{:1$}", "MODEL", root.len()))
                    .trim_end()
                    .to_string()
                    + "\n"
            })
            .collect()
    }

    fn copied(&mut self) -> String {
        self.app
            .requests
            .drain(..)
            .filter_map(|request| {
                if let Request::Copy(text) = request {
                    Some(text)
                } else {
                    None
                }
            })
            .next_back()
            .unwrap()
    }
}

#[track_caller]
fn shows(screen: &str, wanted: &[&str]) {
    wanted
        .iter()
        .for_each(|text| assert!(screen.contains(text), "no {text:?} in\n{screen}"));
}

const TO_HOST: &str = "@ nova:compute:database:host Enter";

#[test]
fn screens() {
    let mut explorer = Explorer::lab("cmp01.lab.local");
    insta::assert_snapshot!("pillar_80x24", explorer.keys(TO_HOST));
    explorer.size = (110, 30);
    insta::assert_snapshot!("classes_110x30", explorer.keys("2 j j"));
    explorer.size = (160, 45);
    insta::assert_snapshot!("pillar_160x45", explorer.keys("3"));
    insta::assert_snapshot!("classify_160x45", explorer.keys("c cmp03.lab.local"));
    insta::assert_snapshot!(
        "problems_80x24",
        Explorer::open(Fixture::sample("mistakes"), None).keys("p")
    );
}

#[test]
fn enter_follows_a_reference_and_back_returns() {
    let mut explorer = Explorer::lab("cmp01.lab.local");
    shows(
        &explorer.keys(&format!("{TO_HOST} Enter")),
        &["3 _param:nova_database_host"],
    );
    shows(
        &explorer.keys("u"),
        &["is used by", "nova:compute:database:host"],
    );
    shows(&explorer.keys("Esc ["), &["3 nova:compute:database:host"]);
    for (key, text) in [
        ("y", "10.0.0.50"),
        ("Y", "nova:compute:database:host"),
        ("$", "${nova:compute:database:host}"),
    ] {
        explorer.keys(key);
        assert_eq!(explorer.copied(), text);
    }
}

#[test]
fn an_edit_keeps_the_cursor_and_a_broken_save_recovers() {
    let mut explorer = Explorer::open(
        Fixture::new(
            "--- classes/c.yml\nparameters:\n  a: {b: {c: 1}}\n--- nodes/n.yml\nclasses: [c]\n--- nodes/o.yml",
        ),
        Some("n"),
    );
    explorer.keys("@ a:b:c Enter");
    explorer
        .fixture
        .replace("classes/c.yml", "c: 1", "a: 0, c: 2");
    shows(
        &explorer.reload(),
        &["3 a:b:c", ">*      c: 2", "1 node changed"],
    );
    explorer.fixture.replace("classes/c.yml", "}}", "}");
    shows(
        &explorer.reload(),
        &["PARTIAL", "1 node broken", "classes/c.yml:3:1"],
    );
    explorer.fixture.replace("classes/c.yml", "2}", "3}}");
    shows(&explorer.reload(), &["3 a:b:c", "c: 3", "1 node repaired"]);
    shows(
        &explorer.keys("i G Enter"),
        &["a:b:c: 1 -> 3", "classes/c.yml:2"],
    );
}

#[test]
fn events_stack_replay_and_undo() {
    let mut explorer = Explorer::lab("cfg01.lab.local");
    explorer.keys("c");
    let line = r#"salt-call event.send 'reclass/minion/classify' '{"node_hostname":"cmp03","node_cluster":"lab","node_control_ip":"10.0.0.77","node_os":"xenial","node_tenant_ip":"10.1.0.7"}'"#;
    explorer.keys("cmp03.lab.local");
    explorer.app.handle(&Event::Paste(line.into()));
    shows(&explorer.keys("Ctrl-y"), &["Fine: 1 node added"]);
    assert_eq!(
        crate::classify::payload::parse(&explorer.copied())
            .unwrap()
            .data,
        crate::classify::payload::parse(line).unwrap().data
    );
    shows(
        &explorer.keys("Enter @ _param:single_address Enter"),
        &[
            " cmp03.lab.local ",
            "SIMULATED: 1 event",
            "rule common",
            "node_control_ip",
        ],
    );
    explorer.fixture.replace(
        "classes/cluster/lab/infra/rules.yml",
        "single_address:",
        "first_address: {value: x}\n            single_address:",
    );
    explorer.reload();
    shows(
        &explorer.keys("@ _param:first_address Enter"),
        &["first_address: x"],
    );
    let [inside, outside] = [&explorer.fixture.root, explorer.fixture.outside()]
        .map(|folder| folder.join("e.yml").display().to_string());
    shows(
        &explorer.keys(&format!("W {inside} Enter")),
        &["inside the model"],
    );
    assert!(
        !explorer
            .keys(&format!("W {outside} Enter U"))
            .contains("SIMULATED")
    );
    shows(
        &explorer.keys(&format!("O {outside} Enter E")),
        &["SIMULATED: 1 event", "Fine: 1 node added"],
    );
    assert!(
        !explorer
            .fixture
            .root
            .join("nodes/_generated/cmp03.lab.local.yml")
            .exists()
    );
}

#[test]
fn stepping_builds_the_pillar_up() {
    let mut explorer = Explorer::open(
        Fixture::new(
            "--- classes/a.yml\nparameters: {x: 1}\n--- classes/b.yml\nparameters: {x: 2}\n--- nodes/n.yml\nclasses: [a, b]",
        ),
        Some("n"),
    );
    shows(&explorer.keys(">"), &["step 1 of 3", "x: 1"]);
    shows(&explorer.keys(">"), &["step 2 of 3", "x: 2"]);
    assert!(!explorer.keys("Esc").contains(" of 3"));
}

#[test]
fn a_checkout_without_nodes_opens_on_its_classes() {
    shows(
        &Explorer::open(
            Fixture::new("--- classes/web.yml\nparameters: {port: 80}"),
            None,
        )
        .keys("3"),
        &["class web", "port: 80"],
    );
}

#[test]
fn secrets_and_control_characters_stay_off_every_screen() {
    let files = "--- classes/c.yml\nparameters:\n  a_password: hunter1\n  raw: hunter2\n  odd: \"\\e[2J\"\n\
        --- nodes/n.yml\nclasses: [c]\nparameters:\n  a_password: ${raw}\n  url: x:${a_password}@h\n--- nodes/o.yml\nclasses: [c]\nparameters: {a_password: hunter3, raw: null}";
    let mut explorer = Explorer::open(Fixture::new(files), Some("n"));
    explorer.size = (160, 45);
    explorer
        .fixture
        .replace("classes/c.yml", "hunter2", "hunter4");
    explorer.reload();
    for key in ["a_password", "raw", "url", "odd"] {
        for keys in [
            "",
            "4 j",
            "4 G",
            "w",
            "v",
            "u",
            "=",
            "i Enter",
            "2 j",
            "d o Enter",
            "f a_pass Enter",
        ] {
            let screen = explorer.keys(&format!("@ {key} Enter {keys}"));
            assert!(
                !screen.contains("hunter") && !screen.contains('\x1b'),
                "{key} {keys}\n{screen}"
            );
        }
    }
    shows(
        &explorer.keys("@ url Enter x"),
        &["x:hunter4@h", "SECRETS SHOWN"],
    );
}

#[test]
fn the_mouse_selects_and_folds() {
    let mut explorer = Explorer::open(
        Fixture::new("--- nodes/n.yml\nparameters: {m: {inner: 1}}"),
        Some("n"),
    );
    for _ in 0..2 {
        explorer.screen();
        explorer.app.handle(&Event::Mouse(MouseEvent {
            kind: MouseEventKind::Down(MouseButton::Left),
            column: 5,
            row: 3,
            modifiers: KeyModifiers::NONE,
        }));
    }
    shows(&explorer.screen(), &["> ▾ m", "inner: 1"]);
}

#[test]
fn themes() {
    let fixture = Fixture::new("--- theme.yml\nkey: {fg: 33}\nerror: {fg: purplish}");
    let error = Theme::load(fixture.root.join("theme.yml").to_str(), false)
        .unwrap_err()
        .to_string();
    assert!(error.contains("theme.yml:2:"), "{error}");
    for name in ["dark", "light", "high-contrast", "none"] {
        assert_eq!(
            Theme::load(Some(name), false)
                .unwrap()
                .style(crate::report::Tone::Error)
                .fg
                .is_none(),
            name == "none"
        );
    }
    let mut explorer = Explorer::lab("cmp01.lab.local");
    explorer.app.theme.ascii = true;
    assert!(
        [TO_HOST, "2", "? G", "Esc c"]
            .iter()
            .all(|keys| explorer.keys(keys).is_ascii())
    );
}

#[test]
fn the_manual_lists_the_keymap() {
    let manual = include_str!("../../docs/keys.md");
    let table = |section: &keymap::Section| {
        let rows = section
            .bindings
            .iter()
            .map(|binding| format!("| `{}` | {} |\n", binding.keys.join("` `"), binding.help));
        format!(
            "## {}\n\n| Key | Action |\n|---|---|\n{}\n",
            section.title,
            rows.collect::<String>()
        )
    };
    let tables: String = KEYMAP.iter().map(table).collect();
    assert!(
        manual.contains(&tables),
        "docs/keys.md should hold:\n{tables}"
    );
}

fn any_input() -> impl Strategy<Value = Event> {
    // States would start Salt, and saving would write into the current folder.
    let keys = KEYMAP
        .iter()
        .flat_map(|section| section.bindings)
        .flat_map(|binding| binding.keys)
        .filter(|key| !["s", "S", "W"].contains(key));
    let mouse = prop::sample::select(vec![
        MouseEventKind::Down(MouseButton::Left),
        MouseEventKind::ScrollDown,
        MouseEventKind::ScrollUp,
    ]);
    prop_oneof![
        20 => prop::sample::select(keys.map(|key| key_event(key).unwrap()).collect::<Vec<_>>()),
        2 => (prop_oneof![0..12u16, 60..180u16], prop_oneof![0..8u16, 10..50u16]).prop_map(|(width, height)| Event::Resize(width, height)),
        2 => (mouse, 0..160u16, 0..45u16).prop_map(|(kind, column, row)| Event::Mouse(MouseEvent { kind, column, row, modifiers: KeyModifiers::NONE })),
        1 => prop::sample::select(vec!["cmp9.os-ha-ovs.local", "欢迎\x1b", "{a: [", "node_ip=1"]).prop_map(|text| Event::Paste(text.into())),
    ]
}

proptest! {
    #![proptest_config(seeded(30))]

    #[test]
    fn any_keys_at_any_size_draw_only_text(inputs in prop::collection::vec((any_input(), any::<bool>()), 60), sample in prop::sample::select(&["mistakes", "hierarchy"][..])) {
        let mut explorer = Explorer::open(Fixture::sample(sample), None);
        for (input, waits) in inputs {
            if let Event::Resize(width, height) = input {
                explorer.size = (width, height);
            }
            explorer.app.handle(&input);
            if waits {
                explorer.settle();
            }
            prop_assert!(!explorer.screen().contains(|c: char| c.is_control() && c != '\n'));
        }
    }
}
