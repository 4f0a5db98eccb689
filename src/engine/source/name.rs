//! Interned names of keys, classes, nodes and files.

use std::cmp::Ordering;
use std::fmt;
use std::ops::Deref;

use internment::Intern;

/// Copied, compared and hashed as one pointer. Sorts as its text does.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Name(Intern<Box<str>>);

impl Name {
    pub fn new(text: &str) -> Self {
        Self(Intern::from_ref(text))
    }

    pub fn as_str(self) -> &'static str {
        self.0.as_ref()
    }
}

impl Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl From<&str> for Name {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}

impl Ord for Name {
    fn cmp(&self, other: &Self) -> Ordering {
        self.as_str().cmp(other.as_str())
    }
}

impl PartialOrd for Name {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

impl serde::Serialize for Name {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(self)
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.as_str().fmt(f)
    }
}
