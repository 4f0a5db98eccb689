//! Writes changed files as a patch.

use std::path::Path;

use crate::files::Entry;

/// The part of a patch for `git apply` that brings one path from `before` to `after`. Empty for a file that is no text.
pub fn write_change(path: &Path, before: Option<&Entry>, after: Option<&Entry>) -> String {
    if before == after {
        return String::new();
    }
    if let (Some(old), Some(new)) = (before, after)
        && mode(old) != mode(new)
    {
        return write_change(path, before, None) + &write_change(path, None, after);
    }
    let [Some(old), Some(new)] = [before, after].map(|entry| match entry {
        None => Some(""),
        Some(Entry::File(bytes)) => std::str::from_utf8(bytes).ok(),
        Some(Entry::Link(target)) => target.to_str(),
    }) else {
        return String::new();
    };
    let [a, b] = ["a", "b"].map(|side| quoted(&format!("{side}/{}", path.display())));
    let mut patch = format!("diff --git {a} {b}\n");
    let (a, b) = match (before, after) {
        (None, Some(entry)) => {
            patch += &format!("new file mode {}\n", mode(entry));
            ("/dev/null", &*b)
        }
        (Some(entry), None) => {
            patch += &format!("deleted file mode {}\n", mode(entry));
            (&*a, "/dev/null")
        }
        _ => (&*a, &*b),
    };
    let diff = diffy::create_patch(old, new).to_string();
    // The library starts with two lines of its own names for the sides.
    match diff.splitn(3, '\n').nth(2).unwrap_or_default() {
        // git's id of an empty file tells this from a patch that was cut off.
        "" if before.is_none() => patch + "index 0000000..e69de29\n",
        "" => patch + "index e69de29..0000000\n",
        hunks => format!("{patch}--- {a}\n+++ {b}\n{hunks}"),
    }
}

fn mode(entry: &Entry) -> &'static str {
    match entry {
        Entry::File(_) => "100644",
        Entry::Link(_) => "120000",
    }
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
