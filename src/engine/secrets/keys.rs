//! Which keys hold secrets, and which only describe one.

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
    /// It only wraps the value of the key above it: `content`, `value`.
    pub wraps: bool,
}

const SECRET_ANYWHERE: &[&str] = &[
    "passw",
    "passphrase",
    "secret",
    "token",
    "credential",
    "private_key",
    "privatekey",
    "privkey",
    "api_key",
    "webhook_url",
    "apikey",
    "keyring",
];
/// Words that only start like one of those.
const LOOKALIKES: &[&str] = &["keystone", "keyboard", "secretar", "tokeniz"];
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
    "webhook",
    "bearer",
    "authorization",
];
/// Before `key` or `keys`, these say that it is no secret.
const PUBLIC_WORDS: &[&str] = &["public", "pub", "gpg", "authorized"];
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
    "region",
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
    "version",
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
        let key = snake_case(key);
        let mut words = key.rsplit('_');
        let (last_word, before) = (words.next().unwrap_or_default(), words.next());
        let is_public =
            last_word.starts_with("key") && before.is_some_and(|word| PUBLIC_WORDS.contains(&word));
        // `fernet_keys` holds secrets, while `keys` lists names and `max_active_keys` counts.
        let holds_keys = last_word == "keys" && before.is_some() && !key.contains("max_");
        let ends_secret = SECRET_LAST_WORDS.contains(&last_word) || holds_keys;
        let named = LOOKALIKES
            .iter()
            .fold(key.clone(), |key, word| key.replace(word, ""));
        let is_named = SECRET_ANYWHERE.iter().any(|word| named.contains(word))
            || key.split('_').any(misspells_password);
        let may_name_a_service =
            key.ends_with("_private") || ["webhook", "authorization"].contains(&last_word);
        KeyKind {
            spares_mappings: !is_named && may_name_a_service,
            secret: is_named || ends_secret && !is_public,
            // `webhook_url` is the secret itself, while a `url` below a secret key says where.
            descriptive: DESCRIPTIVE_LAST_WORDS.contains(&last_word)
                || !is_named && ["url", "uri", "endpoint"].contains(&last_word),
            wraps: ["content", "contents", "value"].contains(&&*key),
        }
    }
}

/// `adminPass` and `admin-pass` are `admin_pass`.
fn snake_case(key: &str) -> String {
    let (mut words, mut follows_small_letter) = (String::new(), false);
    for letter in key.chars() {
        if letter.is_ascii_uppercase() && follows_small_letter {
            words.push('_');
        }
        follows_small_letter = letter.is_ascii_lowercase() || letter.is_ascii_digit();
        words.push(match letter {
            '-' | '.' | ' ' => '_',
            _ => letter.to_ascii_lowercase(),
        });
    }
    words
}

/// A slip in a key's name is just when a report shows its line.
fn misspells_password(word: &str) -> bool {
    (7..=9).contains(&word.len()) && strsim::osa_distance(word, "password") == 1
}
