//! Finds the one replacement of text, such as a `sed` makes, that explains many changed values.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use crate::classify::host_and_domain;
use crate::compare::diff::Change;
use engine::pillar::{Depth, Subject};
use engine::secrets::Secrets;
use engine::source::{Name, Span};
use engine::yaml::Value;
use model::{Cancelled, Progress, Snapshot};

/// With fewer edited lines, the changes are read most easily under the line that causes them.
const LEAST_LINES: usize = 4;

/// A text that became another text on many lines of the model.
#[derive(Clone)]
pub struct Substitution {
    pub old: String,
    pub new: String,
    /// The lines that still have the old text. The files of all nodes in the changed nodes' domains are searched.
    pub kept: Vec<Kept>,
    secrets: Arc<Secrets>,
}

/// A line that the substitution has passed over, which is often a mistake.
#[derive(Clone)]
pub struct Kept {
    pub span: Span,
    /// The line without its indent, and with any secret in it masked.
    pub text: String,
}

impl Substitution {
    /// The substitution that explains the most of `changes`, if it was made on several lines.
    pub(super) fn among(
        changes: &[(Change, Vec<Name>)],
        after: &Snapshot,
        progress: &Progress,
    ) -> Result<Option<Self>, Cancelled> {
        let lines = FxHashSet::from_iter(changes.iter().map(|(change, _)| change.root()));
        if lines.len() < LEAST_LINES {
            return Ok(None);
        }
        let secrets = after
            .secret_store()
            .map_or_else(Secrets::none, |store| store.secrets());
        // Each line has one vote, however many values refer to it. Its shortest value is the nearest to what it writes.
        let mut by_line = BTreeMap::<_, [&str; 2]>::new();
        for (change, _) in changes {
            if let Some(texts) = open_texts(change, &secrets) {
                let known = by_line.entry(change.root()).or_insert(texts);
                *known = std::cmp::min_by_key(*known, texts, |it| it[0].len());
            }
        }
        let texts = by_line.into_values();
        let Some([old, new]) = commonest_replacement(texts) else {
            return Ok(None);
        };
        let mut found = Self {
            old,
            new,
            kept: Vec::new(),
            secrets,
        };
        let (mut lines, mut domains) = (FxHashSet::default(), FxHashSet::default());
        for (change, holders) in changes.iter().filter(|(it, _)| found.explains(it)) {
            lines.insert(change.root());
            domains.extend(holders.iter().map(domain_of));
        }
        if lines.len() < LEAST_LINES {
            return Ok(None);
        }
        let mut nodes = after.nodes().to_vec();
        nodes.retain(|node| domains.contains(domain_of(node)));
        found.kept = found.passed_over(&nodes, after, progress)?;
        Ok(Some(found))
    }

    /// Whether the substitution alone makes this change.
    pub fn explains(&self, change: &Change) -> bool {
        open_texts(change, &self.secrets)
            .is_some_and(|[before, after]| self.applied_to(before) == after)
    }

    /// Where the old text stands in `text` as whole words, so that `10.0.` is not found in `110.0.0.1`.
    fn places_in<'a>(&'a self, text: &'a str) -> impl Iterator<Item = usize> {
        let splits_a_word = move |at: usize| {
            let is_inside =
                |kind: fn(char) -> bool| text[..at].ends_with(kind) && text[at..].starts_with(kind);
            is_inside(char::is_numeric) || is_inside(char::is_alphabetic)
        };
        let starts = text.match_indices(&self.old).map(|(start, _)| start);
        starts.filter(move |start| !splits_a_word(*start) && !splits_a_word(start + self.old.len()))
    }

    fn applied_to(&self, text: &str) -> String {
        let (mut result, mut done) = (String::new(), 0);
        for start in self.places_in(text) {
            result.extend([&text[done..start], &self.new]);
            done = start + self.old.len();
        }
        result + &text[done..]
    }

    fn passed_over(
        &self,
        nodes: &[Name],
        after: &Snapshot,
        progress: &Progress,
    ) -> Result<Vec<Kept>, Cancelled> {
        // The new text may contain the old one, as when `lab` becomes `lab-east`.
        let has_old = |line: &str| {
            let is_comment = line.trim_start().starts_with('#');
            !is_comment && self.places_in(&line.replace(&self.new, "\n")).count() > 0
        };
        let uses = after.render_each(nodes, Depth::Health, &[after], progress, |it| it.uses)?;
        let mut class_lists = FxHashSet::default();
        let distinct = uses.iter().filter(|it| class_lists.insert(it.classes.id()));
        let classes = distinct.flat_map(|it| it.classes.iter().copied().map(Subject::Class));
        let subjects = classes.chain(nodes.iter().copied().map(Subject::Node));
        let files = BTreeSet::from_iter(subjects.filter_map(|it| Some(after.file_of(it)?.path)));
        let mut kept = Vec::new();
        for file in files {
            let Some(text) = after
                .text_in_model(file)
                .filter(|it| it.contains(&self.old))
            else {
                continue;
            };
            // A line whose secret holds the old text is not named, as that would tell a part of the secret.
            let lines = self.secrets.lines(file, &text);
            // A connection string or a script is masked whole, yet the host in it is no secret.
            let is_host = |line: &str| self.old.contains('.') && has_old(&self.secrets.text(line));
            let numbered = (1..).zip(lines.iter().zip(text.lines()));
            let found = numbered.filter(|(_, (shown, written))| has_old(shown) || is_host(written));
            kept.extend(found.map(|(line, (text, _))| Kept {
                span: Span {
                    line,
                    ..Span::start_of(file)
                },
                text: text.trim().into(),
            }));
        }
        Ok(kept)
    }
}

fn domain_of(node: &Name) -> &'static str {
    host_and_domain(node.as_str()).1
}

/// The text before and after a change. A secret has none, as naming its substitution would show a part of it.
fn open_texts<'a>(change: &'a Change, secrets: &Secrets) -> Option<[&'a str; 2]> {
    let open = |side: &'a Option<Value>| side.as_ref().filter(|it| !secrets.hides(it))?.as_text();
    Some([open(&change.before)?, open(&change.after)?])
}

/// The words of a text, and each other character alone.
fn words_of(text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let end = rest.find(|it: char| !it.is_alphanumeric());
        let (word, tail) = rest.split_at(end.unwrap_or(rest.len()).max(first.len_utf8()));
        words.push(word);
        rest = tail;
    }
    words
}

fn shared_length<'a>(
    one: impl Iterator<Item = &'a &'a str>,
    other: impl Iterator<Item = &'a &'a str>,
) -> usize {
    one.zip(other).take_while(|(a, b)| a == b).count()
}

/// The words that differ in the most pairs, widened to the address, version or domain that they are a part of.
fn commonest_replacement<'a>(pairs: impl Iterator<Item = [&'a str; 2]>) -> Option<[String; 2]> {
    // For each pair, the words to the left of the difference and those to its right, the nearest first.
    let mut by_difference = IndexMap::<[String; 2], Vec<[Vec<&str>; 2]>>::new();
    for pair in pairs {
        let [old, new] = pair.map(words_of);
        let start = shared_length(old.iter(), new.iter());
        let end = shared_length(old[start..].iter().rev(), new[start..].iter().rev());
        let left = Vec::from_iter(old[..start].iter().rev().copied());
        let difference = [&old, &new].map(|words| words[start..words.len() - end].concat());
        let sides = [left, old[old.len() - end..].to_vec()];
        by_difference.entry(difference).or_default().push(sides);
    }
    let (difference, around) = by_difference.into_iter().max_by_key(|(_, it)| it.len())?;
    let [mut left, right] = [0, 1].map(|side| usual_start(around.iter().map(|it| &it[side][..])));
    left.pop_if(|word| *word == ".");
    left.reverse();
    let texts = difference.map(|it| [left.concat(), it, right.concat()].concat());
    Some(texts).filter(|texts| texts.iter().all(|text| !text.is_empty()))
}

/// The words and dots that three in four of `lists` start with. The rest may be an edit that reached too far, and that
/// should be seen on its own.
fn usual_start<'a, 'w>(lists: impl Iterator<Item = &'a [&'w str]>) -> Vec<&'w str>
where
    'w: 'a,
{
    let mut lists = Vec::from_iter(lists);
    let (all, mut start) = (lists.len(), Vec::new());
    loop {
        let mut counts = BTreeMap::<&str, usize>::new();
        for word in lists.iter().filter_map(|list| list.get(start.len())) {
            *counts.entry(word).or_default() += 1;
        }
        let is_usual = |(word, count): &(&str, usize)| {
            4 * count >= 3 * all && word.starts_with(|it: char| it == '.' || it.is_alphanumeric())
        };
        let Some((word, _)) = counts.into_iter().find(is_usual) else {
            return start;
        };
        lists.retain(|list| list.get(start.len()) == Some(&word));
        start.push(word);
    }
}
