//! Finds the changes that a parser of unified diffs would pass over as if they were comments.

use std::sync::LazyLock;

use regex::Regex;

/// The index of the first such line, and what is wrong there.
pub fn unread_line(patch: &str) -> Option<(usize, &'static str)> {
    static HEADER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@").expect("a valid pattern")
    });
    // How many lines of each side the hunk's header has yet to account for.
    let mut open: Option<(usize, usize)> = None;
    for (index, line) in patch.lines().enumerate() {
        match (open, line.chars().next()) {
            (Some(_), Some('\\')) => {}
            // `--- ` starts the next file, and `-- ` the signature of a mail.
            (Some((0, 0)), Some(' ' | '+' | '-'))
                if !line.starts_with("--- ") && line.trim_end() != "--" =>
            {
                return Some((index, "this hunk has more lines than its header counts"));
            }
            (None | Some((0, 0)), _) if line.starts_with("***************") => {
                return Some((index, "this is a context diff, and no unified one"));
            }
            (None | Some((0, 0)), _) => {
                open = HEADER.captures(line).map(|header| {
                    let count = |side| {
                        header
                            .get(side)
                            .and_then(|count| count.as_str().parse().ok())
                    };
                    (count(1).unwrap_or(1), count(2).unwrap_or(1))
                });
            }
            (Some((old, new)), sign) => {
                let old = old.saturating_sub(usize::from(sign != Some('+')));
                open = Some((old, new.saturating_sub(usize::from(sign != Some('-')))));
            }
        }
    }
    None
}
