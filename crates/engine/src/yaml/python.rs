//! Values as Python 3 prints and compares them, which is how they end up inside strings.

use std::borrow::Cow;
use std::fmt::Write;

use super::{Data, Key, Value};
use crate::source::words::is_unprintable;

/// What Python 3's `str` gives for the value: a string as it is, `True`, `None`, or `['a', 1]` for a list.
pub fn str(data: &Data) -> Cow<'_, str> {
    match data {
        Data::Text(text) => text.as_str().into(),
        Data::Hole(text) | Data::BigInt(text) => (**text).into(),
        Data::Object(object) => object.str.as_str().into(),
        _ => repr(data).into(),
    }
}

pub(crate) fn repr(data: &Data) -> String {
    match data {
        Data::Null => "None".into(),
        Data::Bool(flag) => if *flag { "True" } else { "False" }.into(),
        Data::Int(number) => number.to_string(),
        Data::BigInt(digits) => digits.to_string(),
        Data::Float(number) => float(*number),
        Data::Text(text) => quote(text),
        Data::Hole(text) => quote(text),
        Data::Object(object) => object.repr.clone(),
        Data::List(items) => list(items.iter().map(|item| repr(&item.data))),
        Data::Map(mapping) => dict(mapping.iter().map(|(key, item)| (key, repr(&item.data)))),
    }
}

pub(crate) fn list(items: impl Iterator<Item = String>) -> String {
    format!("[{}]", items.collect::<Vec<_>>().join(", "))
}

pub(crate) fn dict(entries: impl Iterator<Item = (Key, String)>) -> String {
    dict_with(entries, quote)
}

/// `quote` prints the keys that are text.
pub(crate) fn dict_with(
    entries: impl Iterator<Item = (Key, String)>,
    quote: impl Fn(&str) -> String,
) -> String {
    let entry = |(key, item): (Key, String)| {
        if key.is_text {
            format!("{}: {item}", quote(&key.name))
        } else {
            format!("{}: {item}", key.name)
        }
    };
    format!("{{{}}}", entries.map(entry).collect::<Vec<_>>().join(", "))
}

pub(crate) fn quote(text: &str) -> String {
    escape(text.chars(), |c| {
        is_unprintable(c)
            || c != ' ' && c.is_whitespace()
            || matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}')
    })
}

pub(crate) fn bytes(bytes: &[u8]) -> String {
    format!(
        "b{}",
        escape(bytes.iter().map(|&byte| char::from(byte)), |c| !(' '..='~')
            .contains(&c))
    )
}

pub(super) fn escape(
    characters: impl Iterator<Item = char> + Clone,
    is_hidden: impl Fn(char) -> bool,
) -> String {
    let holds = |wanted| characters.clone().any(|c| c == wanted);
    let mark = if holds('\'') && !holds('"') {
        '"'
    } else {
        '\''
    };
    let mut out = String::from(mark);
    for c in characters {
        let _ = match c {
            '\n' => write!(out, "\\n"),
            '\r' => write!(out, "\\r"),
            '\t' => write!(out, "\\t"),
            _ if c == mark || c == '\\' => write!(out, "\\{c}"),
            _ if !is_hidden(c) => write!(out, "{c}"),
            ..='\u{ff}' => write!(out, "\\x{:02x}", u32::from(c)),
            '\u{100}'..='\u{ffff}' => write!(out, "\\u{:04x}", u32::from(c)),
            _ => write!(out, "\\U{:08x}", u32::from(c)),
        };
    }
    out.push(mark);
    out
}

pub(crate) fn float(number: f64) -> String {
    if !number.is_finite() {
        return number.to_string().to_lowercase();
    }
    let scientific = format!("{number:e}");
    match scientific
        .split_once('e')
        .and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?)))
    {
        Some((digits, exponent)) if !(-4..16).contains(&exponent) => {
            format!("{digits}e{exponent:+03}")
        }
        _ if number.fract() == 0.0 => format!("{number}.0"),
        _ => number.to_string(),
    }
}

/// Whether Python takes the value for true. Null, false, zero, and an empty string, list or mapping are false.
pub fn is_truthy(value: &Value) -> bool {
    match &value.data {
        Data::Null => false,
        Data::Text(text) => !text.is_empty(),
        Data::List(_) | Data::Map(_) => !value.members().is_empty(),
        data => number(data) != Some(0.0),
    }
}

pub(crate) fn number(data: &Data) -> Option<f64> {
    match *data {
        Data::Bool(flag) => Some(f64::from(flag)),
        Data::Int(number) => Some(number as f64),
        Data::Float(number) => Some(number),
        _ => None,
    }
}

/// Python's `==`, under which `1`, `1.0` and `True` are one value.
pub fn equal(a: &Value, b: &Value) -> bool {
    match (&a.data, &b.data) {
        (Data::Int(a), Data::Int(b)) => a == b,
        (Data::List(a), Data::List(b)) => {
            a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| equal(a, b))
        }
        (Data::Map(a), Data::Map(b)) => {
            a.len() == b.len()
                && a.iter()
                    .all(|(key, a)| b.get(key).is_some_and(|b| equal(a, b)))
        }
        (left, right) => number(left)
            .zip(number(right))
            .map_or_else(|| a == b, |(a, b)| a == b),
    }
}

/// What a Python `for` loop over the value gives: a list's items, a mapping's keys, or a string's letters. A key that
/// is no string comes as null. `None` for any other value, on which Python would raise an error.
pub fn iterate(value: &Value) -> Option<Vec<Value>> {
    match &value.data {
        Data::List(items) => Some(items.to_vec()),
        Data::Text(text) => Some(
            text.chars()
                .map(|c| Value::from(c.to_string()).at(value.span))
                .collect(),
        ),
        Data::Map(mapping) => {
            let key = |key: Key| {
                if key.is_text {
                    Value::from(key.name)
                } else {
                    Value::NULL
                }
            };
            Some(
                mapping
                    .iter()
                    .map(|(name, item)| key(name).at(item.span))
                    .collect(),
            )
        }
        _ => None,
    }
}
