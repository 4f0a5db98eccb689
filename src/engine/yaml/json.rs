//! Writes values as JSON that Python reads back as it would read reclass's own.

use std::io::{self, Write};

use serde::{Serialize, Serializer};
use serde_json::ser::{CompactFormatter, Formatter, PrettyFormatter};

use super::{Data, Value};
use crate::engine::source::words::is_unprintable;

pub fn compact(value: &Value) -> String {
    write(value, CompactFormatter)
}

pub fn pretty(value: &Value) -> String {
    write(value, PrettyFormatter::new())
}

fn write(value: &Value, layout: impl Formatter) -> String {
    let mut out = Vec::new();
    let mut serializer = serde_json::Serializer::with_formatter(&mut out, PythonFormatter(layout));
    Json(value)
        .serialize(&mut serializer)
        .expect("text keys, written to memory");
    String::from_utf8(out).expect("JSON is UTF-8")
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
            Data::Hole(written) => out.collect_map([("!unresolved", written.as_str())]),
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
