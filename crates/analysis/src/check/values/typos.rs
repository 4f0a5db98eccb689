//! A rare word beside a common one: in a key, a path, a host or an image name, anywhere in the model.

use super::WrittenKey;
use engine::source::typos::is_one_typo_from;
use engine::source::{Code, Diagnostic};
use engine::yaml::python;
use model::key_stats::{Dictionary, Line, Reference, ValueKind, short_text, words_in};
use model::vocabulary::WELL_KNOWN;

/// A word that no other file has between these neighbours.
struct Suspect<'a> {
    case: &'a WrittenKey<'a>,
    word: &'a str,
    before: &'a str,
    after: Option<&'a str>,
    /// Whether no other file has the word at all.
    is_unknown: bool,
    /// The word that stood in its place before the change, if that is all that changed.
    replaces: Option<&'a str>,
}

pub(crate) fn in_key(case: &WrittenKey) -> Option<Diagnostic> {
    // Whether anything reads a parameter is known, and says more.
    let key = case.written.own_key().filter(|_| !case.is_parameter())?;
    if case.key_stats.at(case.written.pattern()).all() > case.own {
        return None;
    }
    let (line, old) = (Line::of(case.written), case.old_key());
    let changed = old.and_then(|old| only_changed_word(old.as_str(), key.as_str()));
    let (word, meant, evidence) = line
        .of_key
        .clone()
        .find_map(|at| typo(case, &line, at, changed))?;
    let meant = key.replacen(word, meant, 1);
    // Both spellings side by side are two things.
    case.written.parent.get(&meant).is_none().then(|| {
        let finding = case.about_key(Code::MisspeltKey, &format!("is one typo away from {meant}"));
        finding.hint(evidence).fix(&key, &meant)
    })
}

pub(crate) fn in_value(case: &WrittenKey) -> Option<Diagnostic> {
    if let Some(finding) = swapped_digits(case) {
        return Some(finding);
    }
    let text = short_text(case.written.value)?;
    let (line, old) = (
        Line::of(case.written),
        case.old_value().and_then(short_text),
    );
    let changed = old.and_then(|old| only_changed_word(old, text));
    let mut found =
        (line.of_key.end..line.words.len()).filter_map(|at| typo(case, &line, at, changed));
    // A typo in a reference fails the node, with a better message.
    let is_in_a_reference = |word: &str| {
        let mut references = case
            .settings()
            .into_iter()
            .flat_map(|it| Reference::all_in(text, it));
        references.any(|it| words_in(it.name).any(|inner| inner == word))
    };
    let (word, meant, evidence) = found.find(|(word, ..)| !is_in_a_reference(word))?;
    let span = case.written.value.span;
    let finding = case.about_key(
        Code::MisspeltValue,
        &format!("has {word}, one typo away from {meant}"),
    );
    Some(
        finding
            .hint(evidence)
            .quoting(word, span)
            .quoting(meant, span)
            .fix(word, meant),
    )
}

/// A change that only swaps two digits of a long number, as from 8078 to 8087.
fn swapped_digits(case: &WrittenKey) -> Option<Diagnostic> {
    let [old, new] = [case.old_value()?, case.written.value].map(|it| python::str(&it.data));
    case.written
        .value
        .as_int()
        .filter(|number| *number > 1000 && number % 10 != 0)?;
    (is_anagram(&old, &new) && is_one_typo_from(&old, &new)).then(|| {
        let finding = case.about_value(
            Code::MisspeltValue,
            "which is its old value with two digits swapped",
        );
        finding.fix(&new, &old)
    })
}

/// The old and the new word, if two texts differ in just one.
fn only_changed_word<'a>(old: &'a str, new: &'a str) -> Option<[&'a str; 2]> {
    let mut differing = words_in(old).zip(words_in(new)).filter(|(a, b)| a != b);
    let (was, is) = differing.next()?;
    let is_all = differing.next().is_none() && words_in(old).count() == words_in(new).count();
    is_all.then_some([was, is])
}

/// The word of `line` at `index`, the word that it probably misspells, and the evidence.
fn typo<'a>(
    case: &'a WrittenKey,
    line: &Line<'a>,
    index: usize,
    changed: Option<[&'a str; 2]>,
) -> Option<(&'a str, &'a str, String)> {
    let (words, word) = (&case.key_stats.words, line.words[index]);
    let (before, after) = (line.words[index - 1], line.words.get(index + 1).copied());
    // The statistics have counted a key whose value alone is new.
    let is_rare = |first, second| words.files_with_pair(first, second) <= case.own;
    if !is_rare(before, word)
        || after.is_some_and(|it| !is_rare(word, it))
        || WELL_KNOWN.contains(&word)
    {
        return None;
    }
    let suspect = Suspect {
        case,
        word,
        before,
        after,
        is_unknown: words.files_with(word) <= case.own,
        replaces: changed.filter(|it| it[1] == word).map(|it| it[0]),
    };
    let is_near = |other: &&str| {
        other.len().abs_diff(word.len()) <= 1
            && (word.len() > 5 && is_anagram(other, word) || is_one_typo_from(other, word))
    };
    let others = suspect.replaces.into_iter();
    let others = others.chain(WELL_KNOWN.iter().copied().filter(|_| suspect.is_unknown));
    let mut candidates = others.filter(is_near).chain(words.near(word));
    candidates.find_map(|meant| Some((word, meant, suspect.evidence_for(meant)?)))
}

impl Suspect<'_> {
    /// How many files will have something, once the change that is being judged is made.
    fn files(&self, count: impl Fn(&Dictionary) -> u32) -> u32 {
        self.case.after_the_change(|stats| count(&stats.words))
    }

    /// Why `meant` is likely what the writer had in mind. `None` if that is not likely enough.
    fn evidence_for(&self, meant: &str) -> Option<String> {
        let (word, is_unknown) = (self.word, self.is_unknown);
        let left = self.files(|it| it.files_with_pair(self.before, meant));
        let right = self
            .after
            .map(|next| self.files(|it| it.files_with_pair(meant, next)));
        let (most, least) = (
            left.max(right.unwrap_or(0)),
            left.min(right.unwrap_or(left)),
        );
        let everywhere = self.files(|it| it.files_with(meant));
        let slip = Slip::between(word, meant)?;
        // A line that has been in use for a while needs more evidence against it than a new one.
        let (is_new, text) = (self.case.is_new(), self.case.text().unwrap_or_default());
        let is_telling = slip == Slip::OfTheHand;
        let is_likely = match self.replaces == Some(meant) {
            true => is_unknown && everywhere > 0 || least > 0,
            false if is_unknown && is_telling => {
                most >= 2 && everywhere >= 3 || word.len() > 6 && everywhere >= 5
            }
            false if is_new && is_unknown => {
                least >= 3 || word.len() > 4 && slip == Slip::Letter && most >= 2
            }
            // A key in the plural holds several of what others hold one of.
            false if slip == Slip::Ending && self.case.value_kind == ValueKind::Mapping => false,
            // Prose has every word in both forms.
            false if slip == Slip::Ending && text.contains(' ') => false,
            false if is_unknown => least >= 5 && (word.len() > 3 || text == word),
            false => {
                let is_in_its_place = right.is_some() && least > 0 && most >= 4;
                is_in_its_place && word.len() > 4 && (is_new || slip != Slip::Letter && most >= 10)
            }
        };
        match most {
            _ if is_unknown && is_telling && WELL_KNOWN.contains(&meant) => {
                Some("no other file has that word".into())
            }
            _ if !is_likely => None,
            0 | 1 if self.replaces == Some(meant) => Some(format!(
                "{meant} stood here before, and other lines still have it"
            )),
            0 | 1 => Some(format!("{everywhere} files have {meant}")),
            _ => Some(format!("{most} files have {meant} in such a place")),
        }
    }
}

/// How a word differs from the one that may be meant.
#[derive(Clone, Copy, PartialEq)]
enum Slip {
    /// Letters are swapped, lost or added, which hardly ever gives another word.
    OfTheHand,
    /// One letter stands for another, or the word is short. That often gives another word: `roles` and `rules`.
    Letter,
    /// One is the other's plural or past tense.
    Ending,
}

impl Slip {
    /// `None` for a difference that is a matter of taste, such as a capital.
    fn between(word: &str, meant: &str) -> Option<Self> {
        let has_ending = |a: &str, b: &str| a.strip_suffix(['s', 'd']) == Some(b);
        let is_initials = word.len() < 4 && !word.contains(char::is_lowercase);
        if word.eq_ignore_ascii_case(meant) || is_initials || word.len() < 2 {
            return None;
        }
        let differs_at_an_edge =
            word[..1] != meant[..1] || word.starts_with(meant) && meant.len() < 7;
        Some(match word.len() {
            _ if has_ending(word, meant) || has_ending(meant, word) => Self::Ending,
            4.. if is_anagram(word, meant) => Self::OfTheHand,
            5.. if word.len() != meant.len() && !differs_at_an_edge => Self::OfTheHand,
            _ => Self::Letter,
        })
    }
}

/// Whether two words have the same letters in another order.
fn is_anagram(a: &str, b: &str) -> bool {
    let count = |word: &str, letter| word.bytes().filter(|it| *it == letter).count();
    a != b && a.len() == b.len() && a.bytes().all(|it| count(a, it) == count(b, it))
}
