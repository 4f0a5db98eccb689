//! Finds the names that are one typo away from another, in time that does not grow with their number.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

/// An index of names, for finding those that are one typo away from a given name. It uses the fact that two such names
/// become equal once each loses at most one letter.
#[derive(Default)]
pub struct TypoIndex {
    names: Vec<&'static str>,
    /// Each shortening's digest in the upper half, and the index of its name in the lower. Sorted.
    shortenings: Vec<u64>,
}

/// How many typos lie between `a` and `b`. A typo adds, drops or changes one letter, or swaps two adjacent ones.
pub fn distance(a: &str, b: &str) -> usize {
    // The work grows with the product of the lengths, and the names of a model share long starts and ends.
    let is_shared = |(ours, theirs): &(char, char)| ours == theirs;
    let length = |(letter, _): (char, char)| letter.len_utf8();
    let start: usize = a
        .chars()
        .zip(b.chars())
        .take_while(is_shared)
        .map(length)
        .sum();
    let (a, b) = (&a[start..], &b[start..]);
    let end: usize = a
        .chars()
        .rev()
        .zip(b.chars().rev())
        .take_while(is_shared)
        .map(length)
        .sum();
    strsim::osa_distance(&a[..a.len() - end], &b[..b.len() - end])
}

/// Whether the `distance` of `a` and `b` is 1.
pub fn is_one_typo_from(a: &str, b: &str) -> bool {
    // A typo leaves an end of a word as it was, unless the word is tiny. That rules out most pairs at once.
    let ends = |word: &str| [word.chars().next(), word.chars().next_back()];
    let [ours, theirs] = [a, b].map(ends);
    (ours[0] == theirs[0] || ours[1] == theirs[1] || a.chars().count() <= 2) && distance(a, b) == 1
}

/// Digests of `name`, and of it without each of its letters.
fn shortenings(name: &str) -> impl Iterator<Item = u64> {
    const LONGEST: usize = 80;
    let bytes = if name.len() <= LONGEST {
        name.as_bytes()
    } else {
        &[]
    };
    (0..=bytes.len()).map(move |index| {
        let (mut rest, after) = ([0; LONGEST], bytes.get(index + 1..).unwrap_or_default());
        rest[..index].copy_from_slice(&bytes[..index]);
        rest[index..index + after.len()].copy_from_slice(after);
        FxBuildHasher.hash_one(&rest[..index + after.len()]) << 32
    })
}

impl TypoIndex {
    /// Builds the index of `names`.
    pub fn of(names: impl Iterator<Item = &'static str>) -> Self {
        let (names, mut all) = (Vec::from_iter(names), Vec::new());
        for (name, index) in names.iter().zip(0..) {
            all.extend(shortenings(name).map(|digest| digest | index));
        }
        all.sort_unstable();
        Self {
            names,
            shortenings: all,
        }
    }

    /// The indexed names that are one typo away from `name`, sorted. A typo adds, drops or changes one letter, or swaps
    /// two adjacent ones. Names that differ only in digits, as `node01` and `node02`, do so on purpose and are left
    /// out.
    pub fn near(&self, name: &str) -> Vec<&'static str> {
        let letters = |name: &str| name.replace(|c: char| c.is_ascii_digit(), "");
        let with_digest = |digest: u64| {
            let from = &self.shortenings[self.shortenings.partition_point(|it| *it < digest)..];
            from.iter().take_while(move |it| **it >> 32 == digest >> 32)
        };
        let alike = shortenings(name)
            .flat_map(with_digest)
            .map(|it| self.names[*it as u32 as usize]);
        let mut found = Vec::from_iter(alike.filter(|other| *other != name));
        found.sort_unstable();
        found.dedup();
        found.retain(|other| is_one_typo_from(name, other) && letters(other) != letters(name));
        found
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::{distance, is_one_typo_from};
    use crate::fixture::seeded;

    proptest! {
        #![proptest_config(seeded(2000))]

        #[test]
        fn the_short_ways_give_the_distance_of_the_whole_words(a in "[abé]{0,5}", b in "[abé]{0,5}") {
            let wanted = strsim::osa_distance(&a, &b);
            prop_assert_eq!((distance(&a, &b), is_one_typo_from(&a, &b)), (wanted, wanted == 1));
        }
    }
}
