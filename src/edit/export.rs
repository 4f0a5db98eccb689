//! Writes trials as a patch.

use std::path::{Path, PathBuf};

use super::Checkout;
use crate::engine::source::Name;
use crate::model::Snapshot;

/// The patch that `git apply` takes to bring the files at `paths` from `before` to `after`.
pub fn write_patch(
    before: &Snapshot,
    after: &Snapshot,
    paths: impl Iterator<Item = Name>,
    checkout: &Checkout,
) -> String {
    let text = Snapshot::text_in_model;
    // git refuses a path that leads through a link, and has the file under its real one.
    let real = |path: Name| {
        let through = checkout
            .links
            .iter()
            .find_map(|(link, place)| Some(place.join(Path::new(&*path).strip_prefix(link).ok()?)));
        checkout
            .prefix
            .join(through.unwrap_or_else(|| PathBuf::from(&*path)))
            .components()
            .collect::<PathBuf>()
    };
    let by_real_path: std::collections::BTreeMap<PathBuf, Name> =
        paths.map(|path| (real(path), path)).collect();
    let mut patch = String::new();
    for (real, path) in by_real_path {
        let (old, new) = (text(before, path), text(after, path));
        if old == new {
            continue;
        }
        let [a, b] = ["a", "b"].map(|side| quoted(&format!("{side}/{}", real.display())));
        patch += &format!("diff --git {a} {b}\n");
        let (a, b, mode) = match (&old, &new) {
            (None, _) => ("/dev/null", &*b, "new file mode 100644\n"),
            (_, None) => (&*a, "/dev/null", "deleted file mode 100644\n"),
            _ => (&*a, &*b, ""),
        };
        let diff = diffy::create_patch(
            old.as_deref().unwrap_or_default(),
            new.as_deref().unwrap_or_default(),
        )
        .to_string();
        // The library starts with two lines of its own names for the sides.
        let hunks = diff.splitn(3, '\n').nth(2).unwrap_or_default();
        patch += mode;
        if !hunks.is_empty() {
            patch += &format!("--- {a}\n+++ {b}\n{hunks}");
        }
    }
    patch
}

/// A path as git quotes one with unusual characters.
fn quoted(path: &str) -> String {
    let is_unusual = |byte: u8| !byte.is_ascii_graphic() || b"\"\\".contains(&byte);
    if !path.bytes().any(is_unusual) {
        return path.into();
    }
    let spell = |byte: u8| {
        if is_unusual(byte) && byte != b' ' {
            format!("\\{byte:03o}")
        } else {
            char::from(byte).to_string()
        }
    };
    format!("\"{}\"", path.bytes().map(spell).collect::<String>())
}
