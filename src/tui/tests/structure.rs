//! The parts know neither the shell nor each other's insides.

use std::path::Path;

use regex::Regex;

/// A module may import only those before it.
const ORDER: &[&str] = &[
    "theme",
    "keymap",
    "widgets",
    "jobs",
    "filter",
    "history",
    "topic",
    "salt",
    "context",
    "part",
    "node_tree",
    "panes",
    "pages",
    "form",
    "dialogs",
    "shell",
    "tour",
    "terminal",
    "event_loop",
];

#[test]
fn no_part_imports_the_shell_and_imports_make_no_circle() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/tui");
    let import = Regex::new(r"\b(tui|super)::(\w+|\{)").unwrap();
    for entry in walkdir::WalkDir::new(&root) {
        let path = entry.unwrap().into_path();
        let inside = path.strip_prefix(&root).unwrap().with_extension("");
        let steps: Vec<&str> = inside.iter().map(|step| step.to_str().unwrap()).collect();
        if !path.is_file() || ["mod", "tests"].contains(&steps[0]) {
            continue;
        }
        let place = ORDER.iter().position(|module| *module == steps[0]);
        let allowed = &ORDER[..=place.unwrap_or_else(|| panic!("{} is not in ORDER", steps[0]))];
        let super_is_tui = matches!(steps[..], [_] | [_, "mod"]);
        for found in import.captures_iter(&std::fs::read_to_string(&path).unwrap()) {
            let leaves_folder = &found[1] == "tui" || super_is_tui || &found[2] == "super";
            assert!(
                !leaves_folder || allowed.contains(&&found[2]),
                "{} imports {}",
                path.display(),
                &found[0]
            );
        }
    }
}
