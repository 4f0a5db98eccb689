//! Writes changed files as a patch.

use std::path::Path;

use similar::TextDiff;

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
    let [a, b] =
        ["a", "b"].map(|side| quoted(Path::new(side).join(path).as_os_str().as_encoded_bytes()));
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
    // To git, a lone carriage return ends no line.
    let [old, new] = [old, new].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    let diff = TextDiff::configure()
        .newline_terminated(true)
        .diff_slices(&old, &new);
    match &*diff.unified_diff().to_string() {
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
fn quoted(path: &[u8]) -> String {
    let is_unusual = |byte: u8| !byte.is_ascii_graphic() || b"\"\\".contains(&byte);

    let spell = |byte: u8| {
        if is_unusual(byte) && byte != b' ' {
            format!("\\{byte:03o}")
        } else {
            char::from(byte).to_string()
        }
    };
    let quote = if path.iter().copied().any(is_unusual) {
        "\""
    } else {
        ""
    };
    format!(
        "{quote}{}{quote}",
        path.iter().copied().map(spell).collect::<String>()
    )
}
