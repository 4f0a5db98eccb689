//! The language server, through its protocol and in real editors.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::Scratch;
use crate::support::client::{Client, uri};

const DB: &str = "classes:\r\n- base\r\nparameters:\r\n  _param:\r\n    host: one\r\n  db:\r\n    note: é🙂 ${_param:host}\r\n    password: ${_param:db_password}\r\n";

struct Editor {
    client: Client,
    /// `classes/db.yml`, through a link outside the model.
    path: PathBuf,
    scratch: Scratch,
}

impl Editor {
    fn new() -> Self {
        let scratch = Scratch::new();
        scratch.write("my model/classes/db.yml", DB);
        scratch.write(
            "my model/classes/base.yml",
            "parameters:\n  _param: {host: none, db_password: hunter2hunter2}\n",
        );
        scratch.write(
            "my model/classes/web.yml",
            "parameters:\n  web: ${_param:web_name}\n",
        );
        for node in ["a", "b"] {
            scratch.write(&format!("my model/nodes/{node}.yml"), "classes: [db]\n");
        }
        scratch.write(
            "my model/nodes/c.yml",
            "classes: [db]\nparameters: {_param: {host: two}}\n",
        );
        scratch.shell("ln -s 'my model/classes/db.yml' link.yml");
        let (mut client, path) = (
            Client::initialized(&scratch.path("")),
            scratch.path("link.yml"),
        );
        client.open(&path, DB);
        Self {
            client,
            path,
            scratch,
        }
    }

    fn ask(&mut self, method: &str, place: [usize; 2]) -> Value {
        let more = json!({"context": {"includeDeclaration": true, "triggerKind": 1}});
        self.client.ask(method, &self.path, place, more)["result"].take()
    }

    /// The first that are published for this text.
    fn faults_after(&mut self, text: &str) -> Value {
        let version = self.client.change(&self.path, text);
        self.client
            .wait_for(|it| it["params"]["version"] == version)["params"]["diagnostics"]
            .take()
    }
}

/// "db.yml 4:4-8"
fn place(uri: &Value, range: &Value) -> String {
    let file = uri.as_str().unwrap_or_default().rsplit('/').next().unwrap();
    format!(
        "{file} {}:{}-{}",
        range["start"]["line"], range["start"]["character"], range["end"]["character"]
    )
}

fn places(locations: &Value) -> Vec<String> {
    locations
        .as_array()
        .unwrap()
        .iter()
        .map(|it| place(&it["uri"], &it["range"]))
        .collect()
}

#[test]
fn hover_groups_the_values_and_masks_secrets() {
    let mut editor = Editor::new();
    assert_eq!(
        editor.ask("hover", [4, 5])["contents"]["value"],
        "_param:host, on the 3 nodes that use this file\n  one  on 2 nodes: a, b\n  two  on 1 node: c\n\
         This line wins on 2 nodes: a, b\nThis line loses on 1 node: c\nnodes/c.yml:2 sets it on 1 node: c"
    );
    let on_reference = editor.ask("hover", [6, 14]);
    assert_eq!(place(&Value::Null, &on_reference["range"]), " 6:23-27");
    for line in [7, 5] {
        let shown = editor
            .ask("hover", [line, if line == 7 { 25 } else { 2 }])
            .to_string();
        assert!(
            shown.contains("********") && !shown.contains("hunter2"),
            "{shown}"
        );
    }
}

#[test]
fn definitions_come_winner_first_and_references_are_exact() {
    let mut editor = Editor::new();
    assert_eq!(
        places(&editor.ask("definition", [6, 24])),
        ["link.yml 4:10-13", "c.yml 1:28-31", "base.yml 1:17-21"]
    );
    assert_eq!(
        places(&editor.ask("definition", [1, 3])),
        ["base.yml 0:0-0"]
    );
    assert_eq!(
        places(&editor.ask("references", [4, 4])),
        [
            "base.yml 1:11-15",
            "link.yml 4:4-8",
            "link.yml 6:23-27",
            "c.yml 1:22-26"
        ]
    );
}

#[test]
fn a_fault_has_its_exact_range_and_its_quick_fix() {
    let mut editor = Editor::new();
    let faults = editor.faults_after(&DB.replace("_param:host}", "_param:hots}"));
    assert_eq!(places(&faults), [" 6:14-28"]);
    let params = json!({"textDocument": {"uri": uri(&editor.path)}, "range": faults[0]["range"], "context": {"diagnostics": []}});
    let fixes = editor.client.request("textDocument/codeAction", params);
    let edit = &fixes["result"][0]["edit"]["changes"][uri(&editor.path)][0];
    assert_eq!(
        (place(&Value::Null, &edit["range"]), &edit["newText"]),
        (" 6:25-27".into(), &json!("st"))
    );

    let faults = editor.faults_after(&format!("{DB}    address: 10.0.0.2544\r\n"));
    assert_eq!(
        (places(&faults), &faults[0]["severity"]),
        (vec![" 8:13-24".to_string()], &json!(1))
    );
    assert_eq!(editor.faults_after(DB), json!([]));
}

#[test]
fn what_an_include_lacks_shows_on_its_line_and_is_offered() {
    let mut editor = Editor::new();
    let text = DB.replace("- base\r\n", "- base\r\n- we");
    editor
        .client
        .change(&editor.path, &text.replace("- we", "- we\r\n"));
    assert_eq!(editor.ask("completion", [2, 4])["items"][0]["label"], "web");
    let text = text.replace("- we", "- web\r\n");
    let faults = editor.faults_after(&text);
    assert_eq!(places(&faults), [" 2:2-5"]);
    assert!(
        faults[0]["message"]
            .as_str()
            .unwrap()
            .contains("${_param:web_name} is not defined")
    );
    editor
        .client
        .change(&editor.path, &text.replace("    host", "    w\r\n    host"));
    assert_eq!(
        editor.ask("completion", [5, 5])["items"][0]["label"],
        "web_name"
    );
}

#[test]
fn a_half_typed_file_keeps_the_rest_working() {
    let mut editor = Editor::new();
    let faults = editor.faults_after(&DB.replace("  db:", "  x: \"${_param:db_\r\n  db:"));
    assert_eq!(faults[0]["code"], "yaml-syntax");
    let offer = &editor.ask("completion", [5, 18])["items"][0];
    assert_eq!(
        (&offer["label"], &offer["detail"]),
        (&json!("db_password"), &json!("********"))
    );
    assert!(
        editor
            .ask("hover", [7, 24])
            .to_string()
            .contains("one  on 2 nodes")
    );
}

#[test]
fn a_rename_covers_the_buffers_and_a_refusal_says_why() {
    let mut editor = Editor::new();
    editor
        .client
        .change(&editor.path, &format!("# unsaved\r\n{DB}"));
    let mut rename = |place, name: &str| {
        editor
            .client
            .ask("rename", &editor.path, place, json!({"newName": name}))
    };
    let (key, taken, class) = (
        rename([5, 5], "server"),
        rename([5, 5], "db_password"),
        rename([2, 3], "common"),
    );
    let changes = key["result"]["changes"].as_object().unwrap();
    assert_eq!(
        (changes.len(), places(&changes[&uri(&editor.path)])),
        (3, vec![" 5:4-8".to_string(), " 7:23-27".into()])
    );
    assert!(
        taken["error"]["message"]
            .as_str()
            .unwrap()
            .contains("is taken")
    );
    assert_eq!(
        class["result"]["documentChanges"][1]["newUri"],
        uri(&editor.scratch.path("my model/classes/common.yml"))
    );
}

#[test]
fn a_rename_is_answered_before_a_shutdown_that_follows_at_once() {
    let mut editor = Editor::new();
    let params = json!({"textDocument": {"uri": uri(&editor.path)}, "position": {"line": 4, "character": 5}, "newName": "server"});
    for (method, params) in [("textDocument/rename", params), ("shutdown", json!(null))] {
        let request = json!({"jsonrpc": "2.0", "id": method, "method": method, "params": params});
        editor.client.send(&request.to_string());
    }
    let first = editor.client.wait_for(|it| it["id"].is_string());
    assert_eq!(first["result"]["changes"].as_object().unwrap().len(), 3);
    editor.client.wait_for(|it| it["id"] == "shutdown");
}

#[test]
fn a_rename_is_right_after_a_byte_order_mark_and_a_fresh_write() {
    let mut editor = Editor::new();
    editor
        .client
        .change(&editor.path, "\u{feff}parameters: {_param: {host: 1}}");
    editor.ask("hover", [0, 23]);
    editor.scratch.write(
        "my model/nodes/c.yml",
        "\n\nparameters: {_param: {host: two}}\n",
    );
    let edit = editor.client.ask(
        "rename",
        &editor.path,
        [0, 23],
        json!({"newName": "server"}),
    );
    let of = |path: &std::path::Path| places(&edit["result"]["changes"][uri(path)]);
    assert_eq!(
        [
            of(&editor.path),
            of(&editor.scratch.path("my model/nodes/c.yml"))
        ],
        [[" 0:23-27"], [" 2:22-26"]]
    );
}

#[test]
fn a_change_on_disk_is_followed() {
    let mut editor = Editor::new();
    assert_eq!(editor.faults_after(DB), json!([]));
    editor.scratch.write("my model/classes/base.yml", "");
    editor
        .client
        .wait_for(|it| it["params"]["diagnostics"][0]["code"] == "undefined-reference");
}

#[test]
fn bad_messages_get_the_errors_of_the_protocol() {
    let scratch = Scratch::new();
    let mut client = Client::start(&scratch.path(""));
    let code = |client: &mut Client, method: &str| {
        client.request(method, json!({}))["error"]["code"].take()
    };
    assert_eq!(code(&mut client, "textDocument/hover"), -32002);
    assert_eq!(code(&mut client, "initialize"), Value::Null);
    assert_eq!(code(&mut client, "textDocument/hover"), -32602);
    assert_eq!(code(&mut client, "no/such"), -32601);
    client.send("{nonsense");
    client.wait_for(|it| it["error"]["code"] == -32700);
    client.notify("textDocument/didOpen", json!(7));
    client.open(&scratch.path("other.yml"), "a: [");
    assert_eq!(
        client.ask("hover", &scratch.path("other.yml"), [0, 0], json!({})),
        json!({"jsonrpc": "2.0", "id": 6, "result": null})
    );
    assert_eq!(code(&mut client, "shutdown"), Value::Null);
    assert_eq!(code(&mut client, "textDocument/hover"), -32600);
    client.notify("exit", Value::Null);
    assert!(client.server.wait().unwrap().success());
}

#[test]
fn each_model_is_served_and_a_file_that_is_not_says_so() {
    let mut editor = Editor::new();
    let text = "classes: [gone]\n";
    editor.scratch.write("other/nodes/n.yml", text);
    editor.scratch.write("other/classes/a.yml", "");
    editor.scratch.write("broken/classes/a.yml", "");
    editor.scratch.write("broken/reclass-config.yml", "a: [");
    for (file, wanted) in [
        ("other/nodes/n.yml", "class gone is not found"),
        ("broken/classes/a.yml", "its model cannot be read"),
    ] {
        let path = editor.scratch.path(file);
        editor.client.open(&path, text);
        let told = editor.client.wait_for(|it| {
            it["params"]["uri"] == uri(&path) && it["params"]["diagnostics"][0].is_object()
        });
        assert!(told.to_string().contains(wanted), "{told}");
    }
    assert_eq!(
        places(&editor.ask("definition", [1, 3])),
        ["base.yml 0:0-0"]
    );
}

#[test]
fn an_editor_may_ask_for_other_actions_and_write_a_raw_address() {
    let mut editor = Editor::new();
    let faults = editor.faults_after(&DB.replace("_param:host}", "_param:hots}"));
    for (only, count) in [("quickfix", 1), ("source.organizeImports", 0)] {
        let params = json!({"textDocument": {"uri": uri(&editor.path)}, "range": faults[0]["range"], "context": {"diagnostics": [], "only": [only]}});
        let fixes = editor.client.request("textDocument/codeAction", params);
        assert_eq!(fixes["result"].as_array().map_or(0, Vec::len), count);
    }

    let raw = format!(
        "file://{}",
        editor.scratch.path("my model/nodes/a.yml").display()
    );
    // YAML takes U+2028 for the end of a line, and the protocol does not.
    let text = "parameters: {a: \"x\u{2028}y\"}\nclasses: [gone]\n";
    let document = json!({"uri": raw, "languageId": "yaml", "version": 1, "text": text});
    editor
        .client
        .notify("textDocument/didOpen", json!({"textDocument": document}));
    let told = editor
        .client
        .wait_for(|it| it["params"]["uri"] == raw && it["params"]["diagnostics"][0].is_object());
    assert_eq!(places(&told["params"]["diagnostics"]), [" 1:10-14"]);
}

/// Runs `script` after the manual's set-up in `language`, on the sample.
fn in_editor(language: &str, script: &str, command: &str) {
    let manual = include_str!("../docs/editor.md");
    let setup = manual
        .split(&format!("```{language}\n"))
        .nth(1)
        .unwrap()
        .split("```")
        .next()
        .unwrap();
    let scratch = Scratch::with_samples();
    scratch.write(&format!("init.{language}"), setup);
    scratch.write(&format!("script.{language}"), script);
    let run = scratch.shell(&format!(
        "cd openstack-lab; timeout 120 {command} 2>&1 < /dev/null"
    ));
    assert!(
        run.status == 0 && run.out.contains("all is well"),
        "{}",
        run.out
    );
}

#[test]
#[ignore = "needs Neovim"]
fn neovim_adds_a_class_by_completion_and_diagnostics() {
    in_editor(
        "lua",
        include_str!("editor/neovim.lua"),
        "nvim --headless -i NONE -u ../init.lua -c 'luafile ../script.lua' -c cquit",
    );
}

#[test]
#[ignore = "needs Emacs with Eglot"]
fn emacs_goes_to_a_definition() {
    in_editor(
        "elisp",
        include_str!("editor/emacs.el"),
        "emacs --batch -f package-initialize -l ../init.elisp -l ../script.elisp",
    );
}
