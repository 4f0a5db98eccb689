//! Interned names of keys, classes, nodes and files.

use std::borrow::Cow;
use std::cell::Cell;
use std::cmp::Ordering;
use std::ffi::OsString;
use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Deref;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

/// An interned string: the name of a key, class, node or file. It is copied, compared and hashed as one pointer, sorts
/// as its text does, and is never freed.
#[derive(Clone, Copy, Eq)]
pub struct Name(&'static &'static str);

/// Every name with the hash of its text. There are many tables, so that threads seldom wait for one another.
static ALL: [Mutex<HashTable<(u64, Name)>>; 64] = [const { Mutex::new(HashTable::new()) }; _];

thread_local! {
    /// The names that this thread has asked for lately, by their hashes. Most are asked for again, and then need no lock.
    static RECENT: [Cell<Option<Name>>; 2048] = const { [const { Cell::new(None) }; _] };
}

impl Name {
    pub fn new(text: &str) -> Self {
        let hash = FxBuildHasher.hash_one(text);
        RECENT.with(|recent| {
            let place = &recent[hash as usize % recent.len()];
            let known = place.get().filter(|name| name.as_str() == text);
            let name = known.unwrap_or_else(|| Self::intern(text, hash));
            place.set(Some(name));
            name
        })
    }

    fn intern(text: &str, hash: u64) -> Self {
        // A table itself goes by the lowest and the highest bits.
        let table = &ALL[(hash >> 32) as usize % ALL.len()];
        let mut table = table.lock().unwrap_or_else(PoisonError::into_inner);
        let entry = table.entry(hash, |(_, name)| name.as_str() == text, |it| it.0);
        let new = || (hash, Self(Box::leak(Box::new(&*String::from(text).leak()))));
        entry.or_insert_with(new).get().1
    }

    /// Interns `path` without loss, even if it is not UTF-8. `to_path` gives the path back.
    pub fn of_path(path: &Path) -> Self {
        Self::new(&path_to_text(path))
    }

    /// The name as a path. This undoes `of_path`, also for a path that is not UTF-8.
    pub fn to_path(self) -> PathBuf {
        if self.is_ascii() {
            return self.as_str().into();
        }
        let mut bytes = Vec::with_capacity(self.len());
        for character in self.chars() {
            match u32::from(character).checked_sub(STRAY_BYTES) {
                Some(byte) => bytes.push(byte as u8),
                None => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
            }
        }
        OsString::from_vec(bytes).into()
    }

    #[inline]
    pub fn as_str(self) -> &'static str {
        self.0
    }
}

/// Unicode's last 256 code points are private. Each stands for a byte of a path that is not UTF-8.
const STRAY_BYTES: u32 = 0x10FF00;

/// `path` as text, without loss: each byte that is not UTF-8 becomes one of Unicode's last 256 private code points.
pub fn path_to_text(path: &Path) -> Cow<'_, str> {
    if let Some(text) = path.to_str() {
        return text.into();
    }
    let mut text = String::new();
    for chunk in path.as_os_str().as_bytes().utf8_chunks() {
        text += chunk.valid();
        text.extend(
            chunk
                .invalid()
                .iter()
                .filter_map(|byte| char::from_u32(STRAY_BYTES + u32::from(*byte))),
        );
    }
    text.into()
}

impl Deref for Name {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl From<&str> for Name {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}

impl PartialEq for Name {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Hash for Name {
    #[inline]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        std::ptr::hash(self.0, hasher);
    }
}

impl Ord for Name {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        match self == other {
            true => Ordering::Equal,
            false => self.as_str().cmp(other.as_str()),
        }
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

#[cfg(test)]
mod tests {
    use super::Name;

    #[test]
    fn threads_get_one_name_for_one_text() {
        let all = || Vec::from_iter((0..10_000).map(|number| Name::new(&format!("name {number}"))));
        let [ours, theirs] = [all; 2]
            .map(std::thread::spawn)
            .map(|it| it.join().unwrap());
        assert_eq!(ours, theirs);
        assert!((0..10_000).all(|number| *ours[number] == format!("name {number}")));
    }
}
