//! What is secret, and text without it. Knows no merge rule.
//!
//! While secrets are to be hidden, each render teaches a [`SecretStore`] the secrets of that node. All
//! other code carries values as they are, and [`Secrets`] redacts them where text leaves the program.

#[cfg(test)]
mod corner_tests;
mod files;
mod finder;
mod keys;
mod references;
mod shapes;
mod store;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use aho_corasick::AhoCorasick;
use rustc_hash::FxHashMap;

pub use finder::{ClassSecrets, FileSecrets, NodeValues};
pub use keys::KeyRules;
pub use references::{Piece, References, Syntax, Target};
pub use shapes::names_a_secret;
pub use shapes::{PGP_MESSAGE, is_encrypted};
pub use store::{Lesson, SecretStore};

use self::store::Findings;
use crate::engine::source::{Name, Quote};
use crate::engine::yaml::{Data, Value, json, python};

/// Of fixed length, so that it tells nothing about what it hides.
pub const MASK: &str = "********";

/// The secrets to hide from one output.
#[derive(Default)]
pub struct Secrets(Option<Known>);

struct Known {
    edition: u64,
    rules: KeyRules,
    syntax: Option<Arc<dyn Syntax>>,
    findings: Findings,
    /// Finds the secrets that are unlike any other text, in each way in which they get printed.
    copies: AhoCorasick,
    quoted: Mutex<FxHashMap<Name, files::Quoted>>,
}

/// Of `texts`, those that are unusual enough that any copy of one is the secret, and no coincidence.
fn distinctive(mut texts: Vec<String>, findings: &Findings) -> Vec<String> {
    texts.retain(|text| {
        let is_number = text.bytes().all(|byte| byte.is_ascii_digit());
        text.len() >= if is_number { 6 } else { 5 } && text.contains(char::is_alphanumeric)
    });
    // A mask inside a name would damage it, and spell the secret out to anyone who knows the name.
    let (matcher, mut in_a_name) = (matcher_of(&texts), vec![false; texts.len()]);
    for name in &findings.names {
        for found in matcher.find_overlapping_iter(name.as_str()) {
            in_a_name[found.pattern()] = true;
        }
    }
    let kept = texts.into_iter().zip(in_a_name);
    kept.filter_map(|(text, in_a_name)| (!in_a_name).then_some(text))
        .collect()
}

/// The word of `{word}`, which YAML reads as a mapping, though a password may be meant.
fn word_in_braces(value: &Value) -> Option<Name> {
    let mut entries = value.entries();
    let (key, item) = entries.next()?;
    (item.is_null() && entries.next().is_none()).then_some(key.name)
}

fn matcher_of(texts: &[String]) -> AhoCorasick {
    AhoCorasick::new(texts).expect("a model's limits keep its secrets far below the matcher's")
}

/// A secret as it is, line by line, and inside the quotes of JSON, Python, YAML and a shell.
fn spellings(secret: &str) -> Vec<String> {
    let inside_quotes = |quoted: String| quoted[1..quoted.len() - 1].to_string();
    let mut all = vec![
        secret.into(),
        inside_quotes(json::compact(&secret.into())),
        inside_quotes(python::quote(secret)),
        inside_quotes(format!("{secret:?}")),
        secret.replace('\'', "''"),
        secret.replace('\'', r"'\''"),
        secret.replace('\'', r#"'"'"'"#),
    ];
    all.extend(secret.lines().map(|line| line.trim().into()));
    // Regeneration pastes it without quotes, and then the rest is a comment.
    all.extend(secret.split_once(" #").map(|(kept, _)| kept.into()));
    all.sort();
    all.dedup();
    all
}

impl Secrets {
    /// Hides nothing.
    pub fn none() -> Arc<Self> {
        Arc::default()
    }

    fn new(
        edition: u64,
        rules: KeyRules,
        syntax: Option<Arc<dyn Syntax>>,
        findings: Findings,
    ) -> Self {
        let patterns = findings.texts.iter().flat_map(|text| spellings(text));
        let copies = matcher_of(&distinctive(patterns.collect(), &findings));
        Self(Some(Known {
            edition,
            rules,
            syntax,
            findings,
            copies,
            quoted: Mutex::default(),
        }))
    }

    /// Differs between any two sets of secrets from one store, for those who remember what they redacted.
    pub fn edition(&self) -> u64 {
        self.0.as_ref().map_or(0, |known| known.edition)
    }

    pub fn is_secret_key(&self, key: &str) -> bool {
        self.0
            .as_ref()
            .is_some_and(|known| known.rules.kind(key).secret)
    }

    /// Whether `value` is or holds a secret.
    pub fn hides(&self, value: &Value) -> bool {
        self.0.is_some() && value.any(&|inner| self.hides_scalar(inner))
    }

    fn hides_scalar(&self, value: &Value) -> bool {
        let Some(known) = &self.0 else { return false };
        match value.data {
            Data::Map(_) => word_in_braces(value).is_some_and(|word| known.copies.is_match(&*word)),
            Data::Null | Data::Bool(_) | Data::List(_) => false,
            Data::Text(ref text) if names_a_secret(text) => known.copies.is_match(&**text),
            _ => {
                known.findings.holds(value) || !self.copies_in(&python::str(&value.data)).is_empty()
            }
        }
    }

    /// What a search may match of a scalar: all that is no secret itself, such as the host in a connection string.
    pub fn searchable<'v>(&self, value: &'v Value) -> Option<Cow<'v, str>> {
        let (Some(known), Some(text)) = (&self.0, value.as_text()) else {
            return None;
        };
        let parts = [self.copies_in(text), shapes::in_value(text)].concat();
        // A text that is built from a short secret has it in an unknown place.
        (!parts.is_empty() && !known.findings.texts.contains(text)).then(|| masked(text, parts))
    }

    /// A copy with the mask in place of each secret. A value of the model that holds one is masked whole.
    /// Text without a place, such as a message, keeps its other words.
    pub fn redact(&self, value: &Value) -> Value {
        self.redact_with(value, MASK)
    }

    pub fn redact_with(&self, value: &Value, mask: &str) -> Value {
        if self.0.is_none() {
            return value.clone();
        }
        let redacted = match &value.data {
            Data::Map(_) if self.hides_scalar(value) => mask.into(),
            Data::Map(mapping) => mapping.map(|item| self.redact_with(item, mask)).into(),
            Data::List(items) => Value::list(items.iter().map(|item| self.redact_with(item, mask))),
            Data::Text(text) if value.span.is_none() => self.text(text).as_ref().into(),
            _ if self.hides_scalar(value) => mask.into(),
            _ => value.clone(),
        };
        redacted.at(value.span)
    }

    /// Any text, without the secrets that were copied into it.
    pub fn text<'t>(&self, text: &'t str) -> Cow<'t, str> {
        masked(text, self.copies_in(text))
    }

    /// A message, without its secrets. `quotes` are the values that it spells out.
    pub fn message<'t>(&self, text: &'t str, quotes: &[Quote]) -> Cow<'t, str> {
        let mut ranges = self.copies_in(text);
        for quote in quotes.iter().filter(|quote| self.hides_place(quote)) {
            ranges.extend(
                text.match_indices(&quote.text)
                    .map(|(start, found)| start..start + found.len()),
            );
        }
        masked(text, ranges)
    }

    fn hides_place(&self, quote: &Quote) -> bool {
        let (Some(known), Some(span)) = (&self.0, quote.span) else {
            return false;
        };
        !quote.text.is_empty()
            && (known
                .findings
                .places
                .iter()
                .any(|(place, _)| *place == span)
                || known.findings.templates.contains_key(&span))
    }

    fn copies_in(&self, text: &str) -> Vec<Range<usize>> {
        let Some(known) = &self.0 else {
            return Vec::new();
        };
        let mut ranges = shapes::in_text(text);
        ranges.extend(
            known
                .copies
                .find_overlapping_iter(text)
                .map(|found| found.range()),
        );
        ranges
    }
}

/// `text` with one mask for each run of `ranges`, which may overlap.
fn masked(text: &str, mut ranges: Vec<Range<usize>>) -> Cow<'_, str> {
    if ranges.is_empty() {
        return text.into();
    }
    ranges.sort_by_key(|range| range.start);
    let (mut shown, mut end) = (String::new(), 0);
    for (index, range) in ranges.into_iter().enumerate() {
        if range.start > end || index == 0 {
            shown += &text[end..range.start];
            shown += MASK;
        }
        end = end.max(range.end);
    }
    (shown + &text[end..]).into()
}
