//! Finds text in keys and values, and compares one key across the fleet.

use std::sync::{Mutex, PoisonError};

use regex::{Regex, RegexBuilder};
use rustc_hash::FxHashMap;

use crate::model::{Cancelled, Progress, Snapshot};
use crate::pillar::{Depth, Subject};
use crate::source::Name;
use crate::yaml::{self, KeyPath, Step, Value, python};

#[derive(Clone)]
pub struct Needle {
    pattern: Regex,
    /// Matching a masked value would give it away, letter by letter.
    sees_secrets: bool,
    /// A colon in the text asks for whole paths.
    spans_keys: bool,
}

/// One value at one key, and the nodes that have it.
pub struct Hit {
    pub path: KeyPath,
    /// `None` for the nodes that lack the key.
    pub value: Option<Value>,
    pub nodes: Vec<Subject>,
    /// The nodes get the value from more places than the one that it carries.
    pub several_places: bool,
}

impl Needle {
    /// Letter case counts only if `text` has a capital.
    pub fn new(text: &str, is_regex: bool, sees_secrets: bool) -> Result<Self, regex::Error> {
        let pattern = if is_regex {
            text.into()
        } else {
            regex::escape(text)
        };
        let pattern = RegexBuilder::new(&pattern)
            .case_insensitive(!text.contains(char::is_uppercase))
            .build()?;
        Ok(Self {
            pattern,
            sees_secrets,
            spans_keys: text.contains(':'),
        })
    }

    pub fn matches(&self, text: &str) -> bool {
        self.pattern.is_match(text)
    }

    pub fn find_in(&self, text: &str) -> Vec<std::ops::Range<usize>> {
        self.pattern
            .find_iter(text)
            .map(|found| found.range())
            .collect()
    }

    fn matches_key(&self, path: &[Step]) -> bool {
        match path.last() {
            // A match must reach the last key, or all that lies below a match would match too.
            Some(last) if self.spans_keys => {
                let whole = KeyPath::from(path).to_string();
                self.pattern
                    .find_iter(&whole)
                    .any(|found| found.end() > whole.len() - last.to_string().len())
            }
            Some(Step::Key(key)) => self.matches(&key.name),
            _ => false,
        }
    }

    pub fn matches_entry(&self, path: &[Step], value: &Value) -> bool {
        let spelled = || {
            if value.as_text().is_some() || value.is_hole() {
                python::str(&value.data)
            } else {
                yaml::inline(value).into()
            }
        };
        self.matches_key(path) || !value.shape().is_collection() && self.matches(&spelled())
    }
}

pub fn find(
    model: &Snapshot,
    nodes: &[Subject],
    needle: &Needle,
    progress: &Progress,
) -> Result<Vec<Hit>, Cancelled> {
    let mut hits = gather(model, nodes, progress, |parameters| {
        let mut hits = Vec::new();
        parameters.walk(&mut |path, value| {
            if needle.matches_entry(path, value) {
                // Nodes share a hit on a collection's key, whatever it holds.
                hits.push((
                    path.into(),
                    Some(if value.members().is_empty() {
                        value.clone()
                    } else {
                        Value::from(value.shape().noun()).at(value.span)
                    }),
                ));
            }
        });
        hits
    })?;
    if let Some(secrets) = model
        .secret_store()
        .filter(|_| !needle.sees_secrets)
        .map(|store| store.secrets())
    {
        hits.retain(|hit| {
            needle.matches_key(&hit.path)
                || !hit.value.as_ref().is_some_and(|value| secrets.hides(value))
        });
    }
    Ok(hits)
}

/// The commonest value first, so that the odd nodes stand at the end.
pub fn across(
    model: &Snapshot,
    nodes: &[Subject],
    key: &str,
    progress: &Progress,
) -> Result<Vec<Hit>, Cancelled> {
    let written = KeyPath::split(key);
    gather(model, nodes, progress, |parameters| {
        let path = parameters
            .descend(&written)
            .map(|_| written.clone())
            .or_else(|| KeyPath::find(parameters, key).ok());
        vec![path.map_or((written.clone(), None), |path| {
            (path.clone(), parameters.descend(&path).cloned())
        })]
    })
}

fn gather(
    model: &Snapshot,
    nodes: &[Subject],
    progress: &Progress,
    pick: impl Fn(&Value) -> Vec<(KeyPath, Option<Value>)> + Sync,
) -> Result<Vec<Hit>, Cancelled> {
    let groups: Mutex<FxHashMap<(KeyPath, Option<u64>), Hit>> = Mutex::default();
    progress.map(nodes, |&subject| {
        let found = pick(&model.render(subject, Depth::Values).parameters);
        let mut groups = groups.lock().unwrap_or_else(PoisonError::into_inner);
        for (path, value) in found {
            let hit = groups
                .entry((path.clone(), value.as_ref().map(Value::digest)))
                .or_insert(Hit {
                    path,
                    value: None,
                    nodes: Vec::new(),
                    several_places: false,
                });
            hit.several_places |= hit
                .value
                .as_ref()
                .zip(value.as_ref())
                .is_some_and(|(known, new)| known.span != new.span);
            // Threads finish in any order, so the place to show is chosen by a rule.
            let rank = |value: &Value| value.span;
            hit.value = hit.value.take().into_iter().chain(value).min_by_key(rank);
            hit.nodes.push(subject);
        }
    })?;
    let mut hits: Vec<Hit> = groups
        .into_inner()
        .unwrap_or_else(PoisonError::into_inner)
        .into_values()
        .collect();
    hits.iter_mut().for_each(|hit| hit.nodes.sort_unstable());
    hits.sort_by_cached_key(|hit| {
        (
            hit.value.is_none(),
            hit.path.clone(),
            std::cmp::Reverse(hit.nodes.len()),
            hit.nodes[0],
        )
    });
    Ok(hits)
}

pub fn all_nodes(model: &Snapshot) -> Vec<Subject> {
    model
        .nodes()
        .iter()
        .map(|name: &Name| Subject::Node(*name))
        .collect()
}
