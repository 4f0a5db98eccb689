//! Sets of nodes, written as Salt's compound targets. Knows no terminal.

mod advice;
mod parse;
mod pillar_match;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use fancy_regex::Regex;
use rustc_hash::FxHashSet;

use self::pillar_match::PillarMatch;
use crate::model::{Cancelled, Progress, Snapshot, Status, Survey};
use crate::pillar::{Depth, Subject};
use crate::source::{Fallible, Name};
use crate::yaml::Value;

pub struct Target {
    text: String,
    expression: Expression,
}

enum Expression {
    Matcher(Matcher),
    Not(Box<Expression>),
    All(Vec<Expression>),
    Any(Vec<Expression>),
}

/// One word of a target.
struct Matcher {
    /// What follows the `@`, or the whole of a glob.
    pattern: String,
    kind: Kind,
}

enum Kind {
    Glob(Regex),
    Regex(Regex),
    List(FxHashSet<Name>),
    Pillar(PillarMatch),
    Class(Regex),
    Application(Regex),
    Cluster(Regex),
    State(fn(&Status) -> bool),
}

/// What is known of a node so far. Its name often settles the question, and then it is not rendered.
#[derive(Clone, Copy)]
struct Facts<'a> {
    name: Name,
    status: Option<&'a Status>,
    pillar: Option<&'a Value>,
}

impl Target {
    pub fn parse(text: &str) -> Fallible<Self> {
        Ok(Self {
            text: text.trim().into(),
            expression: parse::expression(text)?,
        })
    }

    /// Whether `text` uses any of a target's syntax, and is not just plain words.
    pub fn is_meant(text: &str) -> bool {
        text.contains(['*', '?', '[', '@', '('])
            || text
                .split_whitespace()
                .any(|word| ["and", "or", "not"].contains(&word))
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The nodes that match, sorted. `known` is a survey of `model`, or of an earlier state of it.
    pub fn select(
        &self,
        model: &Arc<Snapshot>,
        known: Option<&Survey>,
        progress: &Progress,
    ) -> Result<Vec<Name>, Cancelled> {
        let by_name = |name| Facts {
            name,
            status: None,
            pillar: None,
        };
        let (mut chosen, mut open) = (Vec::new(), model.nodes().to_vec());
        let mut settle = |names: &[Name], verdicts: Vec<Option<bool>>| -> Vec<Name> {
            let judged = || names.iter().copied().zip(&verdicts);
            chosen.extend(
                judged()
                    .filter(|(_, verdict)| **verdict == Some(true))
                    .map(|(name, _)| name),
            );
            judged()
                .filter(|(_, verdict)| verdict.is_none())
                .map(|(name, _)| name)
                .collect()
        };
        open = settle(
            &open,
            open.iter()
                .map(|name| self.expression.holds(by_name(*name)))
                .collect(),
        );
        let needs_status = self
            .expression
            .matchers()
            .iter()
            .any(|matcher| matcher.needs_status());
        let depth = if known.is_some() {
            Depth::Values
        } else {
            Depth::Verdict
        };
        let survey = Survey::of_nodes(
            model,
            if needs_status { &open } else { &[] },
            depth,
            known,
            progress,
        )?;
        let by_status = |name| Facts {
            status: survey.status(name).map(Arc::as_ref),
            ..by_name(name)
        };
        open = settle(
            &open,
            open.iter()
                .map(|name| self.expression.holds(by_status(*name)))
                .collect(),
        );
        let open = model.in_render_order(&open, progress)?;
        settle(
            &open,
            progress.map(&open, |&name| {
                let pillar = model.pillar(&model.render(Subject::Node(name), Depth::Values));
                self.expression.holds(Facts {
                    pillar: Some(&pillar),
                    ..by_status(name)
                })
            })?,
        );
        chosen.sort_unstable();
        Ok(chosen)
    }
}

impl Expression {
    /// `None` if that takes more facts.
    fn holds(&self, facts: Facts) -> Option<bool> {
        let unless_one_is = |decisive: bool, parts: &[Self]| {
            let mut verdict = Some(!decisive);
            for part in parts {
                match part.holds(facts) {
                    Some(holds) if holds == decisive => return Some(decisive),
                    Some(_) => {}
                    None => verdict = None,
                }
            }
            verdict
        };
        match self {
            Self::Matcher(matcher) => matcher.holds(facts),
            Self::Not(inner) => inner.holds(facts).map(|holds| !holds),
            Self::All(parts) => unless_one_is(false, parts),
            Self::Any(parts) => unless_one_is(true, parts),
        }
    }

    fn matchers(&self) -> Vec<&Matcher> {
        match self {
            Self::Matcher(matcher) => vec![matcher],
            Self::Not(inner) => inner.matchers(),
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::matchers).collect(),
        }
    }
}

/// Python's `re.match`, which is anchored at the start only.
fn matches(pattern: &Regex, text: &str) -> bool {
    matches!(pattern.find(text), Ok(Some(found)) if found.start() == 0)
}

impl Matcher {
    fn holds(&self, facts: Facts) -> Option<bool> {
        Some(match &self.kind {
            Kind::Glob(pattern) | Kind::Regex(pattern) => matches(pattern, &facts.name),
            Kind::List(names) => names.contains(&facts.name),
            Kind::Pillar(pattern) => pattern.holds(facts.pillar?),
            Kind::Class(pattern) => facts
                .status?
                .uses
                .classes
                .iter()
                .any(|class| matches(pattern, class)),
            Kind::Application(pattern) => facts
                .status?
                .applications
                .iter()
                .any(|name| matches(pattern, name)),
            Kind::Cluster(pattern) => facts
                .status?
                .identity
                .cluster
                .is_some_and(|name| matches(pattern, &name)),
            Kind::State(is_so) => is_so(facts.status?),
        })
    }

    fn needs_status(&self) -> bool {
        matches!(
            self.kind,
            Kind::Class(_) | Kind::Application(_) | Kind::Cluster(_) | Kind::State(_)
        )
    }
}

/// A compound target for exactly these minions. It is not quoted for a shell.
pub fn as_salt_target(nodes: &[Name]) -> String {
    // Salt splits a target at blanks and a list at commas, so such names go into a regular expression.
    let (listed, odd): (Vec<&str>, Vec<&str>) =
        nodes.iter().map(|name| name.as_str()).partition(|name| {
            !name.contains(|c: char| c == ',' || c.is_whitespace() || c.is_control())
        });
    let escaped = |name: &&str| -> String {
        let spell = |c: char| match c {
            _ if c.is_alphanumeric() => c.to_string(),
            ..='\u{ff}' => format!("\\x{:02x}", u32::from(c)),
            _ if c.is_whitespace() => format!("\\u{:04x}", u32::from(c)),
            _ => c.to_string(),
        };
        name.chars().map(spell).collect()
    };
    let list = (!listed.is_empty()).then(|| format!("L@{}", listed.join(",")));
    let rest = (!odd.is_empty()).then(|| {
        format!(
            "E@(?:{})$",
            odd.iter().map(escaped).collect::<Vec<_>>().join("|")
        )
    });
    match (list, rest) {
        (Some(list), Some(rest)) => format!("{list} or {rest}"),
        (list, rest) => list.or(rest).unwrap_or_else(|| "not *".into()),
    }
}
