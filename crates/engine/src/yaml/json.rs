//! Reads JSON, and writes values as JSON that Python reads back as it would read reclass's own.

use std::collections::hash_map::Entry;
use std::io::{self, Write};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Serialize, Serializer};
use serde_json::ser::{CompactFormatter, Formatter, PrettyFormatter};

use serde_json::value::RawValue;

use super::{Data, Value};
use crate::source::words::is_unprintable;
use crate::source::{Name, Span, without_bom};

/// Reads a sequence of JSON objects and arrays, as in JSON Lines. Spans are coarse: every value has the line on which
/// its top-level object, or its item of a top-level array, starts. `None` if the text is anything else.
pub fn read_all(file: Name, text: &str) -> Option<Vec<Value>> {
    let (text, mut line, mut counted) = (without_bom(text), 1, 0);
    let mut read = |raw: &RawValue| {
        let start = raw.get().as_ptr().addr() - text.as_ptr().addr();
        line += text[counted..start].matches('\n').count();
        counted = start;
        let value = super::to_value(&serde_json::from_str::<serde_json::Value>(raw.get()).ok()?);
        Some(placed(&value, Some(Span::new(file, line, 1, 0))))
    };
    let mut document = |raw: &RawValue| match raw.get().as_bytes()[0] {
        b'[' => serde_json::from_str::<Vec<&RawValue>>(raw.get())
            .ok()?
            .into_iter()
            .map(&mut read)
            .collect::<Option<Vec<_>>>()
            .map(Value::list),
        b'{' => read(raw),
        _ => None,
    };
    serde_json::Deserializer::from_str(text)
        .into_iter::<&RawValue>()
        .map(|raw| document(raw.ok()?))
        .collect()
}

/// The place and the message of the first syntax error in `text`, read as JSON or JSON Lines. `None` if it is valid.
pub fn fault(file: Name, text: &str) -> Option<(Span, String)> {
    let text = without_bom(text).trim_end();
    let documents = serde_json::Deserializer::from_str(text).into_iter::<serde_json::Value>();
    let error = documents.filter_map(Result::err).next()?;
    let message = error.to_string();
    let cause = match error.is_eof() {
        true => "the file ends in the middle of a value",
        false => message.split(" at line ").next()?,
    };
    let place = Span::new(file, error.line(), error.column().max(1), 0);
    Some((place, format!("invalid JSON: {cause}")))
}

fn placed(value: &Value, span: Option<Span>) -> Value {
    match &value.data {
        Data::List(items) => Value::list(items.iter().map(|item| placed(item, span))),
        Data::Map(mapping) => mapping.map(|item| placed(item, span)).into(),
        _ => value.clone(),
    }
    .at(span)
}

/// Writes `value` as JSON on one line, without spaces.
pub fn compact(value: &Value) -> String {
    let mut out = Vec::new();
    write_compact(value, &mut out);
    String::from_utf8(out).expect("JSON is UTF-8")
}

/// Writes many values as compact JSON. A mapping that several of them share is serialized once, and its text is then
/// copied.
#[derive(Default)]
pub struct SharingWriter {
    /// By address. The mapping is kept so that its address stays unique.
    spelled: FxHashMap<usize, (Value, Box<[u8]>)>,
    bytes: usize,
}

impl SharingWriter {
    /// Bounds memory on a fleet that shares little.
    const MOST_BYTES: usize = 2 << 20;

    /// Writes `value` as JSON on one line, and reuses the text of any shared mapping that this writer has met before.
    pub fn compact(&mut self, value: &Value) -> String {
        if self.bytes > Self::MOST_BYTES {
            *self = Self::default();
        }
        let mut out = Vec::with_capacity(1 << 16);
        self.write(value, &mut out);
        String::from_utf8(out).expect("JSON is UTF-8")
    }

    fn write(&mut self, value: &Value, out: &mut Vec<u8>) {
        match &value.data {
            Data::Map(mapping) if Arc::strong_count(mapping) > 1 => {
                match self.spelled.entry(Arc::as_ptr(mapping).addr()) {
                    Entry::Occupied(known) => out.extend_from_slice(&known.get().1),
                    Entry::Vacant(place) => {
                        let start = out.len();
                        write_compact(value, out);
                        self.bytes += out.len() - start;
                        place.insert((value.clone(), out[start..].into()));
                    }
                }
            }
            _ => write_members(value, out, |member, out| self.write(member, out)),
        }
    }
}

fn write_compact(value: &Value, out: &mut Vec<u8>) {
    write_members(value, out, write_compact);
}

/// Writes `value` on one line, with `write` for each value inside it.
fn write_members(value: &Value, out: &mut Vec<u8>, mut write: impl FnMut(&Value, &mut Vec<u8>)) {
    match &value.data {
        Data::Text(text) => write_text(text, out),
        Data::List(items) => {
            out.push(b'[');
            for (index, item) in items.iter().enumerate() {
                out.extend((index > 0).then_some(b','));
                write(item, out);
            }
            out.push(b']');
        }
        Data::Map(mapping) => {
            out.push(b'{');
            for (index, (key, item)) in mapping.iter().enumerate() {
                out.extend((index > 0).then_some(b','));
                write_text(key.spelling(), out);
                out.push(b':');
                write(item, out);
            }
            out.push(b'}');
        }
        _ => write_to(out, &Json(value), CompactFormatter),
    }
}

/// Nearly every text needs no escape, and is simply copied.
fn write_text(text: &str, out: &mut Vec<u8>) {
    // No early exit, so that it compiles to vector instructions.
    let needs_escape = |it: u8| !(b' '..=b'~').contains(&it) | (it == b'"') | (it == b'\\');
    if !text.bytes().fold(false, |any, it| any | needs_escape(it)) {
        out.push(b'"');
        out.extend_from_slice(text.as_bytes());
        out.push(b'"');
    } else {
        write_to(out, &text, CompactFormatter);
    }
}

/// Writes `value` as indented JSON.
pub fn pretty(value: &Value) -> String {
    let mut out = Vec::new();
    write_to(&mut out, &Json(value), PrettyFormatter::new());
    String::from_utf8(out).expect("JSON is UTF-8")
}

fn write_to(out: &mut Vec<u8>, value: &impl Serialize, layout: impl Formatter) {
    let mut serializer = serde_json::Serializer::with_formatter(out, PythonFormatter(layout));
    value
        .serialize(&mut serializer)
        .expect("text keys, written to memory");
}

struct Json<'a>(&'a Value);

impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match &self.0.data {
            Data::Null => out.serialize_unit(),
            Data::Bool(flag) => out.serialize_bool(*flag),
            Data::Int(number) => out.serialize_i64(*number),
            Data::Float(number) if number.is_finite() => out.serialize_f64(*number),
            Data::Text(text) => out.serialize_str(text),
            Data::Object(object) => out.serialize_str(&object.str),
            Data::Hole(written) => out.collect_map([("!unresolved", &**written)]),
            Data::List(items) => out.collect_seq(items.iter().map(Json)),
            Data::Map(mapping) => out.collect_map(
                mapping
                    .iter()
                    .map(|(key, item)| (key.spelling(), Json(item))),
            ),
            // serde has no type for these numbers. They travel as bytes, which the formatter writes bare.
            Data::BigInt(digits) => out.serialize_bytes(digits.as_bytes()),
            Data::Float(number) if number.is_nan() => out.serialize_bytes(b"NaN"),
            Data::Float(number) => out.serialize_bytes(if *number > 0.0 {
                b"Infinity"
            } else {
                b"-Infinity"
            }),
        }
    }
}

struct PythonFormatter<F>(F);

macro_rules! keep_layout {
    ($($method:ident($($argument:ident)?))*) => {$(
        fn $method<W: ?Sized + Write>(&mut self, out: &mut W $(, $argument: bool)?) -> io::Result<()> {
            self.0.$method(out $(, $argument)?)
        }
    )*};
}

impl<F: Formatter> Formatter for PythonFormatter<F> {
    keep_layout! {
        begin_array() end_array() begin_array_value(first) end_array_value()
        begin_object() end_object() begin_object_key(first) begin_object_value() end_object_value()
    }

    fn write_byte_array<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        number: &[u8],
    ) -> io::Result<()> {
        out.write_all(number)
    }

    /// JSON lets DEL and the C1 controls through, and terminals obey them.
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        // No early exit, so that it compiles to vector instructions.
        if text.bytes().fold(0, u8::max) < 0x7f {
            return out.write_all(text.as_bytes());
        }
        text.chars().try_for_each(|c| {
            if is_unprintable(c) {
                write!(out, "\\u{:04x}", u32::from(c))
            } else {
                write!(out, "{c}")
            }
        })
    }
}
