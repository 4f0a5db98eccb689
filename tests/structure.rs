//! The rules of `docs/architecture.md`.

use std::path::Path;

/// A folder may import only those before it. The two engines do not know each other either.
const LAYERS: [&str; 16] = [
    "source",
    "yaml",
    "secrets",
    "pillar",
    "reclass",
    "hierarchy",
    "model",
    "target",
    "trial",
    "classify",
    "analysis",
    "system",
    "workspace",
    "report",
    "tui",
    "cli",
];

fn product_files(layer: &str) -> Vec<(String, String)> {
    let files = walkdir::WalkDir::new(
        Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("src")
            .join(layer),
    )
    .into_iter()
    .map(|entry| entry.unwrap().into_path());
    let files = files.filter(|path| {
        path.extension() == Some("rs".as_ref())
            && !path.to_string_lossy().ends_with("tests.rs")
            && !path.ends_with("fixture.rs")
    });
    files
        .map(|path| {
            (
                path.display().to_string(),
                std::fs::read_to_string(path).unwrap(),
            )
        })
        .collect()
}

#[test]
fn imports_point_only_up() {
    for (index, layer) in LAYERS.iter().enumerate() {
        let forbidden = LAYERS[index + 1..]
            .iter()
            .chain((*layer == "hierarchy").then_some(&"reclass"));
        for (later, (path, text)) in forbidden.flat_map(|later| {
            product_files(layer)
                .into_iter()
                .map(move |file| (later, file))
        }) {
            let grouped = text
                .lines()
                .any(|line| line.starts_with("use crate::{") && line.contains(later));
            assert!(
                !text.contains(&format!("crate::{later}")) && !grouped,
                "{path} imports {later}"
            );
        }
    }
}

#[test]
fn the_core_knows_neither_disk_nor_terminal() {
    for layer in &LAYERS[..LAYERS.len() - 2] {
        let may_read = ["model", "system"].contains(layer);
        for (path, text) in product_files(layer) {
            assert!(
                !text.contains("ratatui")
                    && !text.contains("crossterm")
                    && (may_read || !text.contains("std::fs")),
                "{path}"
            );
        }
    }
}
