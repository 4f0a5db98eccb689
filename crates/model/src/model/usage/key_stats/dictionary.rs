//! The words of a model's keys and values. A model is its own best dictionary: it knows `nproc` and `keepalived`.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smol_str::SmolStr;

use super::Written;
use engine::source::Name;
use engine::source::typos::TypoIndex;
use engine::yaml::{Data, Value};

/// How many files have each word, and each pair of adjacent words. A slip that one file repeats counts once.
#[derive(Default)]
pub struct Dictionary {
    words: FxHashMap<SmolStr, Files>,
    pairs: FxHashMap<u64, Files>,
    /// The words that more than one file has.
    common: TypoIndex,
}

#[derive(Default)]
struct Files {
    count: u32,
    /// The number of the last file that was counted, from 1.
    last: u32,
}

/// The words of one line, in their order: the last of the key above, those of its own key, and those of its value.
pub struct Line<'a> {
    pub words: Vec<&'a str>,
    /// Where the words of the line's own key start and end. A list item has none.
    pub of_key: std::ops::Range<usize>,
}

/// The runs of letters and the runs of digits in `text`: `node01_ip` has `node`, `01` and `ip`.
pub fn words_in(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = &rest[rest.bytes().position(|it| it.is_ascii_alphanumeric())?..];
        let length = match rest.as_bytes()[0].is_ascii_digit() {
            true => rest.bytes().take_while(u8::is_ascii_digit).count(),
            false => rest.bytes().take_while(u8::is_ascii_alphabetic).count(),
        };
        let (word, after) = rest.split_at(length);
        rest = after;
        Some(word)
    })
}

/// The text of `value` if it is short enough to be a name, a path or a command, and no prose or key material.
pub fn short_text(value: &Value) -> Option<&str> {
    const LONGEST: usize = 240;
    const MOST_BLANKS: usize = 7;
    let Data::Text(text) = &value.data else {
        return None;
    };
    let count = |byte| text.bytes().filter(|it| *it == byte).count();
    (text.len() <= LONGEST && count(b' ') <= MOST_BLANKS && count(b'\n') == 0).then_some(text)
}

impl<'a> Line<'a> {
    /// Numbers are left out, so that `node01_ip` and `node02_ip` have the same words.
    pub fn of(written: &Written<'a>) -> Self {
        let letters = |text| words_in(text).filter(|it| !it.as_bytes()[0].is_ascii_digit());
        let (mut keys, mut words) = (written.keys().map(Name::as_str), Vec::with_capacity(16));
        let own = written.own_key().and_then(|_| keys.next());
        words.push(
            keys.next()
                .and_then(|it| letters(it).last())
                .unwrap_or_default(),
        );
        words.extend(letters(own.unwrap_or_default()));
        let of_key = 1..words.len();
        words.extend(letters(short_text(written.value).unwrap_or_default()));
        Self { words, of_key }
    }
}

impl Files {
    fn add(&mut self, file: u32) {
        self.count += u32::from(std::mem::replace(&mut self.last, file) != file);
    }
}

impl Dictionary {
    /// Counts the words of `written`. `file` is the number of its file, from 1, and all lines of a file come together.
    pub(super) fn add(&mut self, written: &Written, file: u32) {
        for pair in Line::of(written).words.windows(2) {
            let digest = FxBuildHasher.hash_one((pair[0], pair[1]));
            let of_pair = self.pairs.entry(digest).or_default();
            // A file that has had the pair has had its second word too.
            if of_pair.last == file {
                continue;
            }
            of_pair.add(file);
            match self.words.get_mut(pair[1]) {
                Some(files) => files.add(file),
                None => self.words.entry(pair[1].into()).or_default().add(file),
            }
        }
    }

    pub(super) fn finish(&mut self) {
        let common = self.words.iter().filter(|(_, files)| files.count > 1);
        self.common = TypoIndex::of(common.map(|(word, _)| Name::new(word).as_str()));
    }

    /// How many files have `word`.
    pub fn files_with(&self, word: &str) -> u32 {
        self.words.get(word).map_or(0, |files| files.count)
    }

    /// How many files have `second` right after `first`.
    pub fn files_with_pair(&self, first: &str, second: &str) -> u32 {
        let files = self.pairs.get(&FxBuildHasher.hash_one((first, second)));
        files.map_or(0, |files| files.count)
    }

    /// The words that several files have, and that are one typo away from `word`.
    pub fn near(&self, word: &str) -> Vec<&'static str> {
        self.common.near(word)
    }
}
