//! Which keys hold secrets, and which values only describe one.

use std::net::IpAddr;
use std::sync::LazyLock;

use regex::Regex;

/// What a key's name says about its value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct KeyKind {
    /// It holds a secret, or everything below it does: `db_password`, `tokens`.
    pub secret: bool,
    /// It says where or how, and not what: `host`, `token_ttl`, `password_file`.
    pub descriptive: bool,
    /// A mapping under it is no secret as a whole: `ssh_private` holds a key, and `api_private` a site.
    pub spares_mappings: bool,
}

const SECRET_ANYWHERE: &[&str] = &[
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
const SECRET_LAST_WORDS: &[&str] = &[
    "pass",
    "pwd",
    "pw",
    "psk",
    "key",
    "cookie",
    "kek",
    "mkek",
    "dek",
    "hmac",
    "rootpw",
    "bindpw",
    "authkey",
    "sharedkey",
    "accesskey",
    "community",
    "private",
];
const PUBLIC_ENDINGS: &[&str] = &["public_key", "pub_key", "gpg_key"];
const DESCRIPTIVE_LAST_WORDS: &[&str] = &[
    "address",
    "algorithm",
    "bricks",
    "dir",
    "domain",
    "engine",
    "expiration",
    "file",
    "group",
    "host",
    "hosts",
    "length",
    "level",
    "location",
    "name",
    "opts",
    "path",
    "policy",
    "port",
    "protocol",
    "replica",
    "server",
    "size",
    "storage",
    "tenant",
    "timeout",
    "ttl",
    "type",
    "user",
    "username",
];

/// The built-in rules, and the user's own patterns.
#[derive(Clone, Debug, Default)]
pub struct KeyRules {
    pub patterns: Vec<Regex>,
}

impl KeyRules {
    pub fn kind(&self, key: &str) -> KeyKind {
        let key = key.trim_start_matches(['~', '=']);
        if self.patterns.iter().any(|pattern| pattern.is_match(key)) {
            return KeyKind {
                secret: true,
                ..KeyKind::default()
            };
        }
        let key = key.to_ascii_lowercase().replace(['-', '.', ' '], "_");
        let last_word = key.rsplit('_').next().unwrap_or_default();
        let is_public = PUBLIC_ENDINGS.iter().any(|ending| key.ends_with(ending));
        let is_named = SECRET_ANYWHERE.iter().any(|word| key.contains(word));
        KeyKind {
            spares_mappings: !is_named && key.ends_with("_private"),
            secret: is_named || SECRET_LAST_WORDS.contains(&last_word) && !is_public,
            descriptive: DESCRIPTIVE_LAST_WORDS.contains(&last_word),
        }
    }
}

/// Kapitan's `?{gpg:path}`, which names a secret and is not one, unless the secret is embedded in it.
pub fn names_a_secret(text: &str) -> bool {
    let inside = text
        .strip_prefix("?{")
        .and_then(|rest| rest.strip_suffix('}'));
    inside.is_some_and(|inside| {
        inside.contains(':')
            && !inside.contains(['{', '}', ' ', '\n'])
            && !inside.ends_with(":embedded")
    })
}

/// An address, a file's path, a secret's name or a public key. Hiding every copy of one would hide half of a model.
pub fn is_descriptive_value(text: &str) -> bool {
    let is_path = text.starts_with('/')
        && text.matches('/').count() > 1
        && !text.contains(|c: char| c.is_uppercase() || "+= ".contains(c));
    is_path || names_a_secret(text) || text.starts_with("ssh-") || text.parse::<IpAddr>().is_ok()
}

/// The passwords that are written into a text: in a URL, or after `password=` and its like.
pub fn embedded_secrets(text: &str) -> impl Iterator<Item = &str> {
    static EMBEDDED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r#"://[^/:@\s]*:([^/@\s]+)@|(?i:password|passwd|secret|token)=["']?([^\s"'&;,]+)"#,
        )
        .expect("a valid pattern")
    });
    // Few texts have either sign, and the pattern is slow beside this.
    let found = text
        .contains(['@', '='])
        .then(|| EMBEDDED.captures_iter(text));
    let secrets = found
        .into_iter()
        .flatten()
        .filter_map(|found| Some(found.get(1).or(found.get(2))?.as_str()));
    // A reference or a template only names one.
    secrets.filter(|secret| !secret.contains(['{', '<']) && !secret.starts_with(['$', '%']))
}
