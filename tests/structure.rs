//! The rules of `docs/contributing/architecture.md`.

use std::path::Path;

use regex::Regex;

/// A folder may import only those before it.
const LAYERS: [&str; 22] = [
    "engine::source",
    "engine::yaml",
    "engine::secrets",
    "engine::pillar",
    "engine::reclass",
    "engine::hierarchy",
    "files",
    "settings",
    "model",
    "targeting",
    "edit",
    "classify",
    "query",
    "compare",
    "check",
    "salt",
    "system",
    "workspace",
    "report",
    "site",
    "lsp",
    "tui",
];

/// Each file's path and text, without the tests.
fn product_files(layer: &str) -> Vec<(String, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("src")
        .join(layer.replace("::", "/"));
    let paths = walkdir::WalkDir::new(folder)
        .into_iter()
        .map(|entry| entry.unwrap().into_path());
    let names = paths.map(|path| path.display().to_string());
    let is_test = |name: &String| {
        ["tests.rs", "/tests/", "fixture.rs"]
            .iter()
            .any(|sign| name.contains(sign))
    };
    let read = |name: String| {
        let text = std::fs::read_to_string(&name).unwrap();
        let product = text
            .split("#[cfg(test)]\nmod tests {")
            .next()
            .unwrap()
            .to_string();
        (name, product)
    };
    names
        .filter(|name| name.ends_with(".rs") && !is_test(name))
        .map(read)
        .collect()
}

/// No file of `layers` holds `pattern`.
#[track_caller]
fn forbid(layers: &[&str], pattern: &str) {
    let pattern = Regex::new(pattern).unwrap();
    let files = layers.iter().flat_map(|layer| product_files(layer));
    let found: Vec<String> = files
        .filter_map(|(name, text)| Some(format!("{name}: {}", pattern.find(&text)?.as_str())))
        .collect();
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn every_folder_has_its_place() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for entry in source.read_dir().unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        let is_placed = ["engine", "cli"]
            .iter()
            .chain(&LAYERS)
            .any(|layer| *layer == name);
        assert!(is_placed || !entry.path().is_dir(), "{name}");
    }
}

#[test]
fn imports_point_only_up() {
    for (index, layer) in LAYERS.iter().enumerate() {
        let later = [&LAYERS[index + 1..], &["cli"]].concat().join("|");
        forbid(
            &[layer],
            &format!(r"crate::(engine::)?\{{|crate::({later})\b"),
        );
    }
    forbid(&["engine::hierarchy", "files"], "crate::engine::reclass");
}

#[test]
fn the_engine_knows_no_key_of_a_formula() {
    forbid(
        &["engine"],
        r#""(_param|linux|salt|reclass):[a-z]|"_param"|"node_""#,
    );
}

#[test]
fn the_command_line_builds_no_row() {
    forbid(&["cli"], r"Row::(new|heading)\(");
}

#[test]
fn only_the_faces_know_the_terminal() {
    forbid(
        &LAYERS[..LAYERS.len() - 2],
        r"ratatui|crossterm|e?println!|io::std(out|err)",
    );
}

#[test]
fn the_core_knows_no_disk() {
    let core = [
        "engine",
        "targeting",
        "edit",
        "classify",
        "query",
        "compare",
        "check",
        "report",
    ];
    let of_a_path = "try_exists|is_dir|is_file|is_symlink|metadata|read_dir|read_link|canonicalize";
    forbid(
        &core,
        &format!(r"std::(fs|process|env|net::Tcp)|OnDisk|read_text|\.({of_a_path})\(\)"),
    );
}
