//! Phrases that messages share.

use std::borrow::Cow;
use std::fmt::Display;

/// `number` followed by `noun` in the singular or the plural: "1 node", "2 nodes", "3 classes".
pub fn count(number: usize, noun: &str) -> String {
    match number {
        1 => format!("1 {noun}"),
        _ if noun.ends_with('s') => format!("{number} {noun}es"),
        _ => format!("{number} {noun}s"),
    }
}

/// Joins the first `most` items with commas, and says how many are left out: "a, b and 3 more".
pub fn some_of<T: Display>(items: &[T], most: usize) -> String {
    let shown: Vec<String> = items.iter().take(most).map(T::to_string).collect();
    match items.len() - shown.len() {
        0 => shown.join(", "),
        rest => format!("{} and {rest} more", shown.join(", ")),
    }
}

/// The candidate that `wanted` most likely misspells, if any is close enough to be worth saying.
pub fn near<'a>(wanted: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const LONGEST_NAME: usize = 200;
    if wanted.len() > LONGEST_NAME {
        return None;
    }
    let allowed = (wanted.len() / 4).clamp(1, 3);
    let plain = wanted.replace(is_invisible, "");
    let (candidates, alike): (Vec<&str>, Vec<&str>) = candidates
        .into_iter()
        .filter(|it| *it != wanted)
        .partition(|it| !looks_alike(it, &plain));
    if let Some(alike) = alike.first() {
        return Some(alike);
    }
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(wanted.len()) <= allowed)
        .map(|candidate| (super::typos::distance(wanted, candidate), candidate))
        .filter(|(distance, _)| *distance <= allowed && *distance < wanted.len())
        .min()
        .map(|(_, candidate)| candidate)
}

fn is_invisible(character: char) -> bool {
    character.is_whitespace()
        || is_unprintable(character)
        || matches!(character, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}')
}

/// `plain` holds nothing invisible.
fn looks_alike(name: &str, plain: &str) -> bool {
    name.eq_ignore_ascii_case(plain) || !name.is_ascii() && name.replace(is_invisible, "") == plain
}

/// The hint "did you mean ...?" with the name `meant`. It also says how that differs from `written` where the eye would
/// miss it: by an invisible character, or by letter case alone.
pub fn did_you_mean(written: &str, meant: &str) -> String {
    let hidden = |name: &str, other: &str| {
        name.chars()
            .find(|c| is_invisible(*c) && !other.contains(*c))
            .map(u32::from)
    };
    let difference = match (hidden(written, meant), hidden(meant, written)) {
        (Some(code), _) => format!(" What is written holds the invisible character U+{code:04X}"),
        (_, Some(code)) => format!(" That name holds the invisible character U+{code:04X}"),
        _ if written.eq_ignore_ascii_case(meant) => " They differ only in letter case".into(),
        _ => String::new(),
    };
    format!("did you mean {meant}?{difference}")
}

/// Whether a terminal would obey `character` instead of showing it, or it would reorder the text around it.
pub fn is_unprintable(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// `text` with every unprintable character spelled out, so that it stays text in a terminal.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.chars().any(is_unprintable) {
        return text.into();
    }
    let spell = |c: char| {
        if is_unprintable(c) {
            c.escape_default().to_string()
        } else {
            c.to_string()
        }
    };
    text.chars().map(spell).collect::<String>().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn near_names_are_close_ones_only() {
        assert_eq!(
            near("system.nvoa", ["system.nova", "system.ntp"]),
            Some("system.nova")
        );
        assert_eq!(near("system.ceph", ["system.nova", "system.ntp"]), None);
        assert_eq!(near("a", ["b"]), None);
    }

    #[test]
    fn control_characters_are_spelled_out() {
        assert_eq!(printable("a\x1b[2J\u{9b}\n欢"), "a\\u{1b}[2J\\u{9b}\\n欢");
    }
}
