//! Which keys hold secrets, and which only describe one.

use std::cell::RefCell;

use regex::Regex;
use rustc_hash::FxHashMap;

use super::findings::digest;
use crate::source::typos::is_one_typo_from;

/// What a key's name says about its value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct KeyKind {
    /// Whether the key holds a secret, or everything below it does, as with `db_password` and `tokens`.
    pub secret: bool,
    /// Whether the key holds a detail about a secret and not the secret: `host`, `token_ttl`, `password_file`.
    pub(crate) descriptive: bool,
    /// Whether the key is secret only when it holds no mapping: `ssh_private` holds a key, but the mapping under
    /// `api_private` describes a site.
    pub(crate) spares_mappings: bool,
    /// Whether the key only wraps the value of the key above it, as `content` and `value` do.
    pub(crate) wraps: bool,
    /// Whether a value such as `user:password` is a secret under this key, though one such as `basic` is not. This
    /// holds for keys that end in `auth` or `login`.
    pub(crate) takes_a_login: bool,
}

impl KeyKind {
    pub(crate) fn is_secret(self, holds_a_mapping: bool) -> bool {
        self.secret && !(self.spares_mappings && holds_a_mapping)
    }
}

#[rustfmt::skip]
const SECRET_ANYWHERE: &[&str] = &[
    "passw", "passphrase", "secret", "token", "credential", "private_key", "privatekey", "privkey", "api_key",
    "apikey", "webhook_url", "keyring",
];
/// Harmless words that start like a secret one, as `secretary` starts like `secret`.
const LOOKALIKES: &[&str] = &["keystone", "keyboard", "secretar", "tokeniz"];
/// A key that ends in one of these words holds a secret.
#[rustfmt::skip]
const SECRET_ENDS: &[&str] = &[
    "pass", "pwd", "pw", "psk", "key", "cookie", "kek", "mkek", "dek", "hmac", "creds", "community", "private",
    "webhook", "bearer", "authorization", "rootpw", "bindpw", "authkey", "sharedkey", "presharedkey", "accesskey",
    "masterkey", "dbpass", "askpass", "bindpass", "authpass", "privpass", "rootpass", "adminpass", "userpass",
    "storepass", "keypass", "requirepass", "masterauth", "rediscli_auth", "redis_auth", "google_auth", "encrypt",
    "rocommunity", "rwcommunity", "incoming_user", "outgoing_user", "ticket_salt",
];
/// Endings that look like those of a secret key, but are harmless. Those with `_pass` are nginx's directives for where
/// a request goes.
#[rustfmt::skip]
const HARMLESS_ENDS: &[&str] = &[
    "public_key", "pub_key", "gpg_key", "authorized_key", "public_keys", "pub_keys", "gpg_keys", "authorized_keys",
    "routing_key", "primary_key", "foreign_key", "sort_key", "partition_key", "cache_key",
    "fastcgi_pass", "uwsgi_pass", "scgi_pass", "grpc_pass", "memcached_pass",
];
#[rustfmt::skip]
const DESCRIPTIVE_ENDS: &[&str] = &[
    "address", "algorithm", "bricks", "dir", "domain", "engine", "expiration", "file", "group", "host", "hosts",
    "length", "level", "location", "name", "opts", "path", "policy", "port", "protocol", "region", "replica",
    "server", "size", "storage", "tenant", "timeout", "ttl", "type", "user", "username", "version",
];
const WRAPPERS: &[&str] = &["content", "contents", "value"];

/// Decides by a key's name whether it holds a secret, by the built-in rules and the user's own patterns.
#[derive(Clone, Debug, Default)]
pub struct KeyRules {
    /// The user's own patterns. A key that matches one holds a secret, whatever the built-in rules say.
    pub patterns: Vec<Regex>,
}

impl KeyRules {
    /// What the name `key` says about its value. A `~` or `=` prefix is ignored.
    pub fn kind(&self, key: &str) -> KeyKind {
        let key = key.trim_start_matches(['~', '=']);
        if self.patterns.iter().any(|pattern| pattern.is_match(key)) {
            return KeyKind {
                secret: true,
                ..KeyKind::default()
            };
        }
        // A model repeats the same few thousand keys.
        thread_local!(static KNOWN: RefCell<FxHashMap<u64, KeyKind>> = RefCell::default());
        KNOWN.with_borrow_mut(|known| {
            *known
                .entry(digest(key))
                .or_insert_with(|| Self::built_in(key))
        })
    }

    fn built_in(key: &str) -> KeyKind {
        let whole = snake_case(key);
        // `key_content` holds what `key` does.
        let wrapped = whole
            .rsplit_once('_')
            .filter(|(_, last)| ends_in(last, WRAPPERS));
        let key = wrapped.map_or(&*whole, |(key, _)| key);
        // `fernet_keys` holds secrets, while `keys` lists names and `max_active_keys` counts.
        let holds_keys = key.ends_with("_keys") && !key.contains("max_");
        let ends_secret = (holds_keys || ends_in(key, SECRET_ENDS)) && !ends_in(key, HARMLESS_ENDS);
        let has_word = |key: &str| SECRET_ANYWHERE.iter().any(|word| key.contains(word));
        let without_lookalikes = || {
            LOOKALIKES
                .iter()
                .fold(key.to_string(), |key, word| key.replace(word, ""))
        };
        let is_named = has_word(key) && has_word(&without_lookalikes())
            || key.split('_').any(misspells_password);
        let may_name_a_service =
            key.ends_with("_private") || ends_in(key, &["webhook", "authorization", "encrypt"]);
        KeyKind {
            spares_mappings: !is_named && may_name_a_service,
            secret: is_named || ends_secret,
            // `webhook_url` is the secret itself, while a `url` below a secret key says where.
            descriptive: !ends_secret
                && key == whole
                && (ends_in(key, DESCRIPTIVE_ENDS)
                    || !is_named && ends_in(key, &["url", "uri", "endpoint"])),
            wraps: !whole.contains('_') && ends_in(key, WRAPPERS),
            takes_a_login: ends_in(key, &["auth", "login"]),
        }
    }
}

/// Whether the last words of `key` are one of `ends`.
fn ends_in(key: &str, ends: &[&str]) -> bool {
    let alike = ends
        .iter()
        .filter(|end| end.as_bytes().last() == key.as_bytes().last());
    let mut starts = alike.filter_map(|end| key.strip_suffix(end));
    starts.any(|start| start.is_empty() || start.ends_with('_'))
}

/// `key` in lower case, with underscores between its words: `adminPass` and `admin-pass` become `admin_pass`.
fn snake_case(key: &str) -> String {
    let (mut words, mut follows_small_letter) = (String::with_capacity(key.len()), false);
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

/// Whether `word` is one typo away from "password". Such a key must count as secret, since a misspelt key is just what
/// makes a report show its line.
fn misspells_password(word: &str) -> bool {
    (7..=9).contains(&word.len()) && is_one_typo_from(word, "password")
}
