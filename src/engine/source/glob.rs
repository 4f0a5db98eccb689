//! Shell patterns, as Salt and reclass match them.

/// Python's `fnmatch`, in which `*` crosses slashes and braces mean nothing.
pub fn to_regex(glob: &str) -> String {
    let mut regex = String::from("(?s)^");
    let mut rest = glob;
    while let Some(c) = rest.chars().next() {
        rest = &rest[c.len_utf8()..];
        let members = rest.strip_prefix('!').unwrap_or(rest);
        let set_end = members
            .char_indices()
            .skip(1)
            .find(|(_, c)| *c == ']')
            .map(|(index, _)| index);
        match (c, set_end) {
            ('*', _) => regex.push_str(".*"),
            ('?', _) => regex.push('.'),
            ('[', Some(end)) => {
                let negation = if rest.starts_with('!') { "^" } else { "" };
                regex += &format!(
                    "[{negation}{}]",
                    regex::escape(&members[..end]).replace("\\-", "-")
                );
                rest = &members[end + 1..];
            }
            _ => regex += &regex::escape(&c.to_string()),
        }
    }
    regex + "$"
}
