//! Which keys hold secrets, and how source text looks without them.

use std::sync::LazyLock;

use regex::Regex;

/// Of fixed length, so that it tells nothing about what it hides.
pub const MASK: &str = "********";

pub fn is_secret_key(key: &str) -> bool {
    const ANYWHERE: [&str; 9] = [
        "passw",
        "passphrase",
        "secret",
        "token",
        "credential",
        "private_key",
        "privatekey",
        "apikey",
        "keyring",
    ];
    const LAST_WORD: [&str; 6] = ["pass", "pwd", "pw", "psk", "key", "cookie"];
    const PUBLIC: [&str; 3] = ["public_key", "pub_key", "gpg_key"];

    let unusual = key
        .bytes()
        .any(|byte| byte.is_ascii_uppercase() || matches!(byte, b'-' | b'.' | b' '));
    if unusual {
        return is_secret_key(&key.to_ascii_lowercase().replace(['-', '.', ' '], "_"));
    }
    let last_word = key
        .rsplit('_')
        .next()
        .unwrap_or(key)
        .trim_start_matches(['~', '=']);
    ANYWHERE.iter().any(|word| key.contains(word))
        || LAST_WORD.contains(&last_word) && !PUBLIC.iter().any(|public| key.ends_with(public))
}

/// The lines of a file with secret values masked. It goes by indentation and not by parsing, because
/// excerpts matter most for files that do not parse. `also` names further secret lines, from 1.
pub fn mask_lines(text: &str, also: &dyn Fn(usize) -> bool) -> Vec<String> {
    static KEY: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"([\w.~=-]+)["']?\s*(?::(?:\s+|$|["'])|=\s*)"#).expect("a valid pattern")
    });
    // The indentation of the secret key that the current line lies under, and whether it began a text.
    let mut under: Option<(usize, bool)> = None;
    let mut masked = Vec::new();
    for (index, line) in text.lines().enumerate() {
        let content = line.trim_start();
        let indent = line.len() - content.len();
        let start = line.len() - content.trim_start_matches(['-', ' ']).len();
        if content.is_empty() {
            masked.push(String::new());
            continue;
        }
        under = under
            .filter(|&(depth, _)| indent > depth || indent == depth && content.starts_with('-'));
        let own_key = KEY
            .find(line)
            .filter(|key| key.start() <= start + 1 && key.as_str().contains(':'));
        let after_own_key = own_key.map_or(start, |key| key.end());
        let value_start = match under {
            Some((_, true)) => Some(indent),
            Some((_, false)) => Some(after_own_key),
            None if also(index + 1) => Some(after_own_key),
            None => KEY
                .captures_iter(line)
                .find(|key| is_secret_key(&key[1]))
                .map(|key| key.get_match().end()),
        };
        let Some(value_start) = value_start else {
            masked.push(line.to_string());
            continue;
        };
        let (kept, value) = line.split_at(value_start);
        let in_text = under.is_some_and(|(_, in_text)| in_text);
        let harmless = !in_text && is_harmless(value.trim());
        masked.push(if harmless {
            line.to_string()
        } else {
            format!("{kept}{MASK}")
        });
        let opens_text = value.starts_with(['|', '>', '"', '\'']);
        under = match under {
            None => Some((if own_key.is_some() { start } else { indent }, opens_text)),
            Some((depth, in_text)) => Some((depth, in_text || opens_text && value.len() <= 3)),
        };
    }
    masked
}

/// The line at `index` of [`mask_lines`]. Only the lines that enclose it matter, so only they are read.
pub fn mask_line(text: &str, index: usize) -> Option<String> {
    let lines: Vec<&str> = text.lines().take(index + 1).collect();
    // A list item may stand at the indentation of its key.
    let depth = |line: &str| {
        2 * (line.len() - line.trim_start().len()) + usize::from(line.trim_start().starts_with('-'))
    };
    let mut enclosing = vec![*lines.get(index)?];
    for line in lines[..index]
        .iter()
        .rev()
        .filter(|line| !line.trim().is_empty())
    {
        if depth(line) < depth(enclosing[enclosing.len() - 1])
            && !line.trim_start().starts_with('#')
        {
            enclosing.push(line);
        }
    }
    enclosing.reverse();
    mask_lines(&(enclosing.join("\n") + "\n"), &|_| false).pop()
}

/// A lone reference only names a secret, and showing it is how one finds the source.
pub fn is_harmless(value: &str) -> bool {
    let bare = value.trim_matches(['"', '\'']);
    let lone_reference = bare.starts_with("${") && bare.find('}') == Some(bare.len() - 1);
    lone_reference
        || matches!(
            value,
            "" | "|" | "|-" | "|+" | ">" | ">-" | "true" | "false" | "True" | "False"
        )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys() {
        for key in [
            "password",
            "db_PASSWORD_hash",
            "admin-token",
            "private_key",
            "key",
            "bind_pw",
            "~secret",
        ] {
            assert!(is_secret_key(key), "{key}");
        }
        for key in ["host", "public_key", "keystone", "bypass", "keys"] {
            assert!(!is_secret_key(key), "{key}");
        }
    }

    #[test]
    fn source_text() {
        let text = "db:\n  password: hunter2 # old\n  user: nova\n  token: ${_param:t}\n  private_key: |\n    AAA: b\n\n    BBB\n  \
                    x: {a: 1, secret: s}\n  tokens:\n  - t1\n  - name: t2\n  port: 1\n  plain: p";
        let want = "db:\n  password: ********\n  user: nova\n  token: ${_param:t}\n  private_key: |\n    ********\n\n    ********\n  \
                    x: {a: 1, secret: ********\n  tokens:\n  - ********\n  - name: ********\n  port: 1\n  plain: ********";
        assert_eq!(mask_lines(text, &|line| line == 14).join("\n"), want);
        for (index, line) in mask_lines(text, &|_| false).into_iter().enumerate() {
            assert_eq!(mask_line(text, index), Some(line));
        }
    }
}
