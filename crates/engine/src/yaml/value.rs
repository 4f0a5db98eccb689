//! Values that remember where they were written.

use std::sync::Arc;

use smol_str::SmolStr;

use super::{Key, Mapping, Step};
use crate::source::{Name, Span, limits};

/// A YAML value with the place at which it is written. It is cheap to clone, as collections and long texts are shared.
/// Equality ignores `span`.
#[derive(Clone, Debug, Default)]
pub struct Value {
    pub data: Data,
    /// Where the value is written. `None` for a value that is in no file.
    pub span: Option<Span>,
}

/// The content of a `Value`, without its place. Only `Text` holds a `SmolStr`, as a second one would make every value
/// larger.
#[derive(Clone, Debug, Default)]
pub enum Data {
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    /// The decimal digits of an integer past 64 bits.
    BigInt(Arc<str>),
    Float(f64),
    Text(SmolStr),
    /// A date, a time, bytes or a set, which PyYAML loads as a Python object.
    Object(Arc<Object>),
    /// A value that could not be computed, such as an undefined reference, with the text that was written for it.
    Hole(Arc<str>),
    List(Arc<[Value]>),
    Map(Arc<Mapping<Value>>),
}

/// A Python object that reclass only passes along or prints: a date, bytes or a set.
#[derive(Debug, PartialEq)]
pub struct Object {
    /// What Python's `str` gives for the object, such as `2020-01-31`.
    pub str: String,
    /// What Python's `repr` gives for the object, such as `datetime.date(2020, 1, 31)`.
    pub repr: String,
    /// YAML that loads as this object again.
    pub(crate) yaml: String,
}

/// Whether a value is null, a scalar, a list or a mapping. This decides how two values merge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Null,
    Scalar,
    List,
    Map,
}

impl Shape {
    /// Whether the shape is a list or a mapping.
    pub fn is_collection(self) -> bool {
        matches!(self, Self::List | Self::Map)
    }

    /// The shape in words for a message: "null", "a scalar", "a list" or "a mapping".
    pub fn noun(self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Scalar => "a scalar",
            Self::List => "a list",
            Self::Map => "a mapping",
        }
    }
}

impl Value {
    pub const NULL: Self = Self {
        data: Data::Null,
        span: None,
    };

    pub(crate) fn new(data: Data, span: Option<Span>) -> Self {
        Self { data, span }
    }

    pub fn list<T: Into<Value>>(items: impl IntoIterator<Item = T>) -> Self {
        Data::List(items.into_iter().map(Into::into).collect()).into()
    }

    pub fn empty_map() -> Self {
        Mapping::default().into()
    }

    /// This value with its span replaced by `span`.
    pub fn at(self, span: Option<Span>) -> Self {
        Self { span, ..self }
    }

    /// Whether the value is null, a scalar, a list or a mapping. A value that could not be computed, which is called a
    /// hole, and a Python object count as scalars.
    pub fn shape(&self) -> Shape {
        match self.data {
            Data::Null => Shape::Null,
            Data::List(_) => Shape::List,
            Data::Map(_) => Shape::Map,
            _ => Shape::Scalar,
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.data, Data::Null)
    }

    /// Whether the value itself could not be computed. A list or mapping that only contains a hole gives false.
    pub fn is_hole(&self) -> bool {
        matches!(self.data, Data::Hole(_))
    }

    /// The string, if the value is one. A number or a boolean is not converted, and gives `None`.
    pub fn as_text(&self) -> Option<&str> {
        if let Data::Text(text) = &self.data {
            Some(text)
        } else {
            None
        }
    }

    /// The integer, if the value is one that fits in 64 bits.
    pub fn as_int(&self) -> Option<i64> {
        if let Data::Int(number) = self.data {
            Some(number)
        } else {
            None
        }
    }

    pub fn as_list(&self) -> Option<&[Value]> {
        if let Data::List(items) = &self.data {
            Some(items)
        } else {
            None
        }
    }

    pub fn as_map(&self) -> Option<&Mapping<Value>> {
        if let Data::Map(mapping) = &self.data {
            Some(mapping)
        } else {
            None
        }
    }

    /// The items of a list. Empty for any other value.
    pub fn items(&self) -> &[Value] {
        self.as_list().unwrap_or_default()
    }

    /// The entries of a mapping, in their stored order. Empty for any other value.
    pub fn entries(&self) -> impl Iterator<Item = (Key, &Value)> {
        self.as_map().into_iter().flat_map(Mapping::iter)
    }

    /// The value under the string key `key`. `None` if the key is missing, or this is no mapping.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.as_map()?.get(key.into())
    }

    /// Follows the string keys `keys` through nested mappings. `None` if one of them is missing.
    pub fn dig(&self, keys: &[&str]) -> Option<&Value> {
        keys.iter().try_fold(self, |value, key| value.get(key))
    }

    /// The value under one mapping key or list index. `None` if there is none.
    pub fn child(&self, step: Step) -> Option<&Value> {
        match step {
            Step::Key(key) => self.as_map()?.get(key),
            Step::Index(index) => self.as_list()?.get(index),
        }
    }

    /// Follows `path` through nested mappings and lists. `None` if a step leads nowhere.
    pub fn descend(&self, path: &[Step]) -> Option<&Value> {
        path.iter().try_fold(self, |value, step| value.child(*step))
    }

    /// The values directly inside, each with the step to it: a list's items in order, or a mapping's entries sorted by
    /// key, as people read them. Empty for a scalar.
    pub fn children(&self) -> Vec<(Step, &Value)> {
        match &self.data {
            Data::List(items) => items
                .iter()
                .enumerate()
                .map(|(index, item)| (Step::Index(index), item))
                .collect(),
            Data::Map(mapping) => mapping
                .sorted()
                .into_iter()
                .map(|(key, item)| (Step::Key(key), item))
                .collect(),
            _ => Vec::new(),
        }
    }

    /// A list's items, or a mapping's values in no particular order. Empty for a scalar.
    pub fn members(&self) -> &[Value] {
        self.as_map().map_or_else(|| self.items(), Mapping::values)
    }

    /// Calls `visit` with the path of every value inside this one, and that value. Parents come first, and keys are
    /// sorted. The value itself is not visited.
    pub fn walk<'a>(&'a self, visit: &mut dyn FnMut(&[Step], &'a Value)) {
        fn walk<'a>(
            value: &'a Value,
            path: &mut Vec<Step>,
            visit: &mut dyn FnMut(&[Step], &'a Value),
        ) {
            for (step, child) in value.children() {
                path.push(step);
                visit(path, child);
                walk(child, path, visit);
                path.pop();
            }
        }
        walk(self, &mut Vec::new(), visit);
    }

    /// Calls `visit` with every value inside this one, in no particular order. It is much cheaper than `walk`.
    pub fn visit_members<'a>(&'a self, visit: &mut dyn FnMut(&'a Value)) {
        for member in self.members() {
            visit(member);
            member.visit_members(visit);
        }
    }

    /// Whether `test` holds for this value, or for any value at any depth inside it.
    pub fn any(&self, test: &dyn Fn(&Value) -> bool) -> bool {
        test(self) || self.members().iter().any(|member| member.any(test))
    }

    /// A copy of this mapping with `key` set to `value`. Anything but a mapping counts as an empty one.
    pub fn with(&self, key: impl Into<Key>, value: impl Into<Value>) -> Self {
        let mut mapping = self.as_map().cloned().unwrap_or_default();
        mapping.insert(key.into(), value.into());
        Self::from(mapping).at(self.span)
    }

    /// A copy with `change` applied to every scalar.
    pub fn map_scalars(&self, change: &dyn Fn(&Value) -> Value) -> Self {
        let data = match &self.data {
            Data::List(items) => {
                Data::List(items.iter().map(|item| item.map_scalars(change)).collect())
            }
            Data::Map(mapping) => Data::Map(Arc::new(mapping.map(|item| item.map_scalars(change)))),
            _ => return change(self),
        };
        Self::new(data, self.span)
    }

    /// A copy with the keys of every mapping sorted, as PyYAML writes them.
    pub fn sorted(&self) -> Self {
        match &self.data {
            Data::List(items) => Self::list(items.iter().map(Self::sorted)).at(self.span),
            Data::Map(mapping) => Self::from_iter(
                mapping
                    .sorted()
                    .into_iter()
                    .map(|(key, item)| (key, item.sorted())),
            )
            .at(self.span),
            _ => self.clone(),
        }
    }

    /// Returns the value's size and its depth of nesting. The size is what counts towards `limits::VALUES`: one for
    /// each value, and more for a long text. A scalar has the depth 0.
    pub fn extent(&self) -> (usize, usize) {
        let bytes = match &self.data {
            Data::Text(text) => text.len(),
            Data::Hole(text) | Data::BigInt(text) => text.len(),
            _ => 0,
        };
        self.members().iter().map(Self::extent).fold(
            (1 + bytes / limits::BYTES_PER_VALUE, 0),
            |(size, depth), (inner_size, inner_depth)| {
                (size + inner_size, depth.max(inner_depth + 1))
            },
        )
    }

    /// Whether the two values are equal, and also have the same spans and the same order of keys throughout, so that
    /// one can stand in for the other.
    #[inline]
    pub fn is_identical(&self, other: &Self) -> bool {
        let members = || {
            let (ours, theirs) = (self.members(), other.members());
            ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| a.is_identical(b))
        };
        self.span == other.span
            && match (&self.data, &other.data) {
                (Data::List(a), Data::List(b)) => Arc::ptr_eq(a, b) || members(),
                (Data::Map(a), Data::Map(b)) => {
                    Arc::ptr_eq(a, b) || a.has_keys(b.keys()) && members()
                }
                (Data::Object(a), Data::Object(b)) => a == b,
                _ => self == other,
            }
    }
}

/// Strict: `1`, `1.0` and `true` differ, and key order does not. See `python::equal` for Python's view.
impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (&self.data, &other.data) {
            (Data::Null, Data::Null) => true,
            (Data::Bool(a), Data::Bool(b)) => a == b,
            (Data::Int(a), Data::Int(b)) => a == b,
            (Data::Float(a), Data::Float(b)) => a.to_bits() == b.to_bits(),
            (Data::Text(a), Data::Text(b)) => a == b,
            (Data::BigInt(a), Data::BigInt(b)) | (Data::Hole(a), Data::Hole(b)) => a == b,
            (Data::Object(a), Data::Object(b)) => a.repr == b.repr,
            (Data::List(a), Data::List(b)) => Arc::ptr_eq(a, b) || a == b,
            (Data::Map(a), Data::Map(b)) => {
                Arc::ptr_eq(a, b)
                    || a.len() == b.len() && a.beside(b).all(|(_, item, other)| other == Some(item))
            }
            _ => false,
        }
    }
}

macro_rules! value_from {
    ($($name:ident: $type:ty => $data:expr,)*) => {$(
        impl From<$type> for Value {
            fn from($name: $type) -> Self {
                Self::new($data, None)
            }
        }
    )*};
}

value_from! {
    data: Data => data,
    flag: bool => Data::Bool(flag),
    number: usize => Data::Int(number.try_into().unwrap_or(i64::MAX)),
    text: &str => Data::Text(text.into()),
    text: String => Data::Text(text.into()),
    name: Name => Data::Text(SmolStr::new_static(name.as_str())),
    mapping: Mapping<Value> => Data::Map(Arc::new(mapping)),
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::NULL, Into::into)
    }
}

impl<T: Into<Value> + Clone> From<&T> for Value {
    fn from(value: &T) -> Self {
        value.clone().into()
    }
}

impl FromIterator<(Key, Value)> for Value {
    fn from_iter<I: IntoIterator<Item = (Key, Value)>>(entries: I) -> Self {
        Mapping::from_iter(entries).into()
    }
}

/// Builds a `Value` that is a mapping with string keys: `record! {"name" => name, "ok" => true}`.
#[macro_export]
macro_rules! record {
    ($($key:expr => $value:expr),* $(,)?) => {
        $crate::yaml::Value::from_iter([$(($crate::yaml::Key::from($key), $crate::yaml::Value::from($value))),*])
    };
}
