//! The `_param`s that templates read straight from the pillar, which no reference shows.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashSet;

use crate::engine::reclass::Pattern;
use crate::engine::source::Name;
use crate::model::Survey;

/// What the formulas on this machine may read.
#[derive(Default)]
pub struct Formulas {
    /// The names by which applications refer to them.
    pub names: FxHashSet<Name>,
    /// A template can keep `pillar._param` in a variable, so any word may be a parameter.
    pub(super) words: FxHashSet<String>,
    pub(super) patterns: FxHashSet<Pattern>,
}

impl Formulas {
    pub fn add_text(&mut self, text: &str) {
        for word in text.split(|c: char| !c.is_alphanumeric() && c != '_') {
            if !self.words.contains(word) {
                self.words.insert(word.into());
            }
        }
        // Formulas are written for the usual marks.
        self.patterns.extend(mentions(text, Some("${")));
    }

    /// The applications of the nodes whose formulas were not read. Sorted.
    pub(super) fn missing(&self, survey: &Survey) -> Vec<Name> {
        let applications = survey.statuses.iter().flat_map(|it| &it.applications);
        let distinct: FxHashSet<Name> = applications.copied().collect();
        let formula = |name: Name| Name::new(name.split('.').next().unwrap_or_default());
        let mut missing = Vec::from_iter(distinct.into_iter().map(formula));
        missing.retain(|name| !self.names.contains(name));
        missing.sort_unstable();
        missing.dedup();
        missing
    }
}

/// The names that `text` reads as Jinja, a Salt target or `contents_pillar` would: `pillar._param.x`, `_param:x`.
/// A name that is put together, or a loop over all, gives an open pattern. `unless_after` is the mark of a reference
/// that the parser has read already.
pub(super) fn mentions(text: &str, unless_after: Option<&str>) -> Vec<Pattern> {
    static MENTION: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = concat!(
            r#"\A['"\])]*(?:(?<all>\.(?:iter)?(?:items|keys|values)\(|\[[a-z]| *\| *(?:json|yaml|tojson))"#,
            r#"|(?:\.get\(['"]|\[['"]|[.:])(?<name>[\w-]*)(?<open>\$?\{|%s|['"] *[~+])?)"#,
        );
        Regex::new(pattern).expect("a valid pattern")
    });
    let read_at = |(index, word): (usize, &str)| {
        let before = &text[..index];
        let is_word = !before.ends_with(char::is_alphanumeric);
        if !is_word || unless_after.is_some_and(|mark| before.ends_with(mark)) {
            return None;
        }
        let found = MENTION.captures(&text[index + word.len()..])?;
        let name = found.name("name").map_or("", |name| name.as_str());
        match found.name("all").or(found.name("open")) {
            Some(_) => Some(Pattern(vec![name.into(), String::new()])),
            None => Some(Pattern(vec![name.into()])),
        }
    };
    text.match_indices("_param").filter_map(read_at).collect()
}
