//! The types that YAML 1.1 gives to scalars, as PyYAML's safe loader assigns them.

use std::sync::Arc;

use base64::Engine;
use num_bigint::BigInt;
use smol_str::SmolStr;

use super::value::Object;
use super::{Data, python};
use crate::source::limits;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Type {
    Null,
    Bool,
    Int,
    Float,
    Timestamp,
    Binary,
    Text,
    /// `<<`, which is only valid as a key.
    Merge,
    /// `=`, which is only valid as a key.
    Equals,
}

impl Type {
    pub(crate) fn of_tag(tag: &str) -> Option<Self> {
        Some(match tag.strip_prefix("tag:yaml.org,2002:")? {
            "null" => Self::Null,
            "bool" => Self::Bool,
            "int" => Self::Int,
            "float" => Self::Float,
            "timestamp" => Self::Timestamp,
            "binary" => Self::Binary,
            "str" => Self::Text,
            "merge" => Self::Merge,
            _ => return None,
        })
    }

    /// The type of an unquoted scalar.
    pub(crate) fn of_plain(text: &str) -> Self {
        match text {
            "" | "~" | "null" | "Null" | "NULL" => Self::Null,
            "yes" | "Yes" | "YES" | "no" | "No" | "NO" | "true" | "True" | "TRUE" | "false"
            | "False" | "FALSE" => Self::Bool,
            "on" | "On" | "ON" | "off" | "Off" | "OFF" => Self::Bool,
            "<<" => Self::Merge,
            "=" => Self::Equals,
            _ if !text.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c)) => Self::Text,
            _ if is_float(text) => Self::Float,
            _ if is_int(text) => Self::Int,
            _ if Timestamp::parse(text)
                .is_some_and(|stamp| stamp.time.is_some() || text.len() == 10) =>
            {
                Self::Timestamp
            }
            _ => Self::Text,
        }
    }

    /// `None` where the text is not of this type after all, as with `0x_` or month 13.
    pub(crate) fn construct(self, text: &SmolStr) -> Option<Data> {
        match self {
            Self::Null => Some(Data::Null),
            Self::Text => Some(Data::Text(text.clone())),
            Self::Bool => match text.to_lowercase().as_str() {
                "yes" | "true" | "on" => Some(Data::Bool(true)),
                "no" | "false" | "off" => Some(Data::Bool(false)),
                _ => None,
            },
            Self::Int => int(&text.replace('_', "")),
            Self::Float => float(&text.replace('_', "").to_lowercase()).map(Data::Float),
            Self::Timestamp => Timestamp::parse(text)?
                .object()
                .map(|object| Data::Object(Arc::new(object))),
            Self::Binary => {
                let packed: String = text.split_whitespace().collect();
                let repr = python::bytes(&base64::prelude::BASE64_STANDARD.decode(&packed).ok()?);
                Some(Data::Object(Arc::new(Object {
                    str: repr.clone(),
                    repr,
                    yaml: format!("!!binary '{packed}'"),
                })))
            }
            Self::Merge | Self::Equals => None,
        }
    }
}

fn split_sign(text: &str) -> (bool, &str) {
    (
        text.starts_with('-'),
        text.strip_prefix(['-', '+']).unwrap_or(text),
    )
}

fn digits_only(text: &str, radix: u32) -> bool {
    text.chars().all(|c| c == '_' || c.is_digit(radix))
}

fn is_decimal(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit()) && digits_only(text, 10)
}

/// Decimal digits, then any number of `:MM` groups below 60.
fn is_base60(text: &str) -> bool {
    let mut groups = text.split(':');
    groups.next().is_some_and(is_decimal)
        && groups
            .all(|group| matches!(group.as_bytes(), [b'0'..=b'9'] | [b'0'..=b'5', b'0'..=b'9']))
}

fn is_int(text: &str) -> bool {
    match split_sign(text).1 {
        digits if digits.starts_with("0b") => digits.len() > 2 && digits_only(&digits[2..], 2),
        digits if digits.starts_with("0x") => digits.len() > 2 && digits_only(&digits[2..], 16),
        digits if digits.starts_with('0') => digits_only(digits, 8),
        digits => is_base60(digits),
    }
}

fn is_float(text: &str) -> bool {
    let unsigned = split_sign(text).1;
    if matches!(unsigned, ".inf" | ".Inf" | ".INF") || matches!(text, ".nan" | ".NaN" | ".NAN") {
        return true;
    }
    let Some((whole, rest)) = unsigned.split_once('.') else {
        return false;
    };
    if whole.contains(':') {
        return is_base60(whole) && digits_only(rest, 10);
    }
    let (fraction, exponent) = rest.split_once(['e', 'E']).unwrap_or((rest, "+0"));
    let exponent_fits = exponent
        .strip_prefix(['+', '-'])
        .is_some_and(|digits| is_decimal(digits) && !digits.contains('_'));
    exponent_fits
        && if whole.is_empty() {
            unsigned == text && is_decimal(fraction)
        } else {
            is_decimal(whole) && digits_only(fraction, 10)
        }
}

fn int(text: &str) -> Option<Data> {
    let (negative, digits) = split_sign(text);
    if let Some(number) = text.parse().ok().filter(|_| !digits.starts_with('0')) {
        return Some(Data::Int(number));
    }
    if digits.len() > limits::INTEGER_DIGITS {
        return None;
    }
    let parse = |digits: &str, radix| BigInt::parse_bytes(digits.as_bytes(), radix);
    let magnitude = match digits {
        _ if digits.starts_with("0b") => parse(&digits[2..], 2)?,
        _ if digits.starts_with("0x") => parse(&digits[2..], 16)?,
        _ if digits.starts_with('0') => parse(digits, 8)?,
        _ => digits.split(':').try_fold(BigInt::ZERO, |total, group| {
            Some(total * 60 + parse(group, 10)?)
        })?,
    };
    let number = if negative { -magnitude } else { magnitude };
    Some(i64::try_from(&number).map_or_else(|_| Data::BigInt(number.to_string().into()), Data::Int))
}

fn float(text: &str) -> Option<f64> {
    let (negative, digits) = split_sign(text);
    let magnitude = match digits {
        ".inf" => f64::INFINITY,
        ".nan" => f64::NAN,
        _ => {
            // Summed from the right, as PyYAML does, so that rounding agrees.
            let add = |(total, base): (f64, f64), group: &str| {
                Some((total + group.parse::<f64>().ok()? * base, base * 60.0))
            };
            digits.rsplit(':').try_fold((0.0, 1.0), add)?.0
        }
    };
    Some(if negative { -magnitude } else { magnitude })
}

struct Timestamp {
    date: [u32; 3],
    /// Hour, minute, second and microsecond.
    time: Option<[u32; 4]>,
    offset_minutes: Option<i64>,
}

impl Timestamp {
    fn parse(mut text: &str) -> Option<Self> {
        fn number(
            text: &mut &str,
            prefix: &str,
            widths: std::ops::RangeInclusive<usize>,
        ) -> Option<u32> {
            let rest = text.strip_prefix(prefix)?;
            let (digits, rest) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
            *text = rest;
            digits
                .parse()
                .ok()
                .filter(|_| widths.contains(&digits.len()))
        }
        let text = &mut text;
        let date = [
            number(text, "", 4..=4)?,
            number(text, "-", 1..=2)?,
            number(text, "-", 1..=2)?,
        ];
        if text.is_empty() {
            return Some(Self {
                date,
                time: None,
                offset_minutes: None,
            });
        }
        *text = text.strip_prefix(['T', 't']).or_else(|| {
            Some(
                text.strip_prefix([' ', '\t'])?
                    .trim_start_matches([' ', '\t']),
            )
        })?;
        let mut time = [
            number(text, "", 1..=2)?,
            number(text, ":", 2..=2)?,
            number(text, ":", 2..=2)?,
            0,
        ];
        if let Some(rest) = text.strip_prefix('.') {
            let (fraction, rest) =
                rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
            time[3] = format!("{fraction:0<6.6}").parse().ok()?;
            *text = rest;
        }
        let offset_minutes = match text.trim_start_matches([' ', '\t']) {
            _ if text.is_empty() => None,
            "Z" => Some(0),
            zone => {
                let mut rest = zone.strip_prefix(['+', '-'])?;
                let hours = number(&mut rest, "", 1..=2)?;
                let minutes = if rest.is_empty() {
                    0
                } else {
                    number(&mut rest, ":", 2..=2)?
                };
                let sign = if zone.starts_with('-') { -1 } else { 1 };
                Some(
                    rest.is_empty()
                        .then_some(sign * i64::from(hours * 60 + minutes))?,
                )
            }
        };
        Some(Self {
            date,
            time: Some(time),
            offset_minutes,
        })
    }

    fn object(&self) -> Option<Object> {
        let [year, month, day] = self.date;
        chrono::NaiveDate::from_ymd_opt(
            year.try_into().ok().filter(|year| *year > 0)?,
            month,
            day,
        )?;
        let mut str = format!("{year:04}-{month:02}-{day:02}");
        let Some([hour, minute, second, micro]) = self.time else {
            return Some(Object {
                yaml: str.clone(),
                str,
                repr: format!("datetime.date({year}, {month}, {day})"),
            });
        };
        if hour > 23
            || minute > 59
            || second > 59
            || self
                .offset_minutes
                .is_some_and(|offset| offset.abs() >= 24 * 60)
        {
            return None;
        }
        str += &format!(" {hour:02}:{minute:02}:{second:02}");
        let mut fields = format!("{year}, {month}, {day}, {hour}, {minute}");
        if micro > 0 {
            str += &format!(".{micro:06}");
            fields += &format!(", {second}, {micro}");
        } else if second > 0 {
            fields += &format!(", {second}");
        }
        if let Some(offset) = self.offset_minutes {
            str += &format!(
                "{}{:02}:{:02}",
                if offset < 0 { '-' } else { '+' },
                offset.abs() / 60,
                offset.abs() % 60
            );
            let days = if offset < 0 { "days=-1, " } else { "" };
            fields += &match (offset * 60).rem_euclid(86_400) {
                0 => ", tzinfo=datetime.timezone.utc".into(),
                seconds => format!(
                    ", tzinfo=datetime.timezone(datetime.timedelta({days}seconds={seconds}))"
                ),
            };
        }
        Some(Object {
            yaml: str.clone(),
            str,
            repr: format!("datetime.datetime({fields})"),
        })
    }
}

/// Why the number that `text` became is probably not what its author meant.
pub(crate) fn surprise(text: &str, data: &Data) -> Option<&'static str> {
    let digits = split_sign(text).1;
    match data {
        Data::Int(_) | Data::BigInt(_) | Data::Float(_) if digits.contains(':') => {
            Some("digits with colons are a base 60 number")
        }
        Data::Int(_) | Data::BigInt(_)
            if digits.starts_with('0') && digits.len() > 1 && digits_only(digits, 8) =>
        {
            Some("a leading zero makes an octal number")
        }
        Data::Float(_)
            if digits.ends_with('0') && !digits.ends_with(".0") && !digits.contains(['e', 'E']) =>
        {
            Some("a number loses its trailing zeros")
        }
        _ => None,
    }
}

/// An unquoted scalar as serde_yaml reads it. `None` for an integer past its range.
pub(crate) fn of_yaml_1_2(text: &SmolStr) -> Option<Data> {
    use serde_yaml::Value as Read;
    // Nothing else can be a number, a boolean or null, and the rest might read as YAML's own marks.
    let is_word = text
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "+-.~".contains(c));
    if !is_word || text == "-" || text.starts_with("---") || text.starts_with("...") {
        return Some(Data::Text(text.clone()));
    }
    Some(match serde_yaml::from_str(text).ok()? {
        Read::Null => Data::Null,
        Read::Bool(flag) => Data::Bool(flag),
        Read::Number(number) if number.is_f64() => Data::Float(number.as_f64()?),
        Read::Number(number) => number
            .as_i64()
            .map_or_else(|| Data::BigInt(number.to_string().into()), Data::Int),
        _ => Data::Text(text.clone()),
    })
}
