//! Reads the resolver's record to say, for one key, which written values made it and which lost.
//!
//! No merge rule is known here. The record says what each value did. This follows the written values
//! down a path, to add the reference through which each came, and those that lost with an enclosing key.

mod links;
mod record;
#[cfg(test)]
mod tests;
mod writer;

use std::sync::Arc;

pub use record::{Record, Resolution, Taken};

use self::links::Linker;
use self::writer::{Writer, same_route};
use super::Settings;
use super::fold::Meeting;
use super::term::Term;
use crate::engine::pillar::{Contribution, Fate, Origins};
use crate::engine::yaml::{Step, Value};

/// One node's merged parameters, and the record of how they were resolved.
pub struct RecordedOrigins {
    pub root: Term,
    pub record: Record,
    pub settings: Arc<Settings>,
}

impl Origins for RecordedOrigins {
    fn contributions(&self, parameters: &Value, path: &[Step]) -> Vec<Contribution> {
        let linker = Linker {
            parameters,
            settings: &self.settings,
        };
        let mut writers = vec![Writer::new(self.root.clone())];
        // What the resolver had at the part of the path that is behind us.
        let mut merged = Some(self.root.clone());
        for (depth, step) in path.iter().enumerate() {
            writers = match *step {
                Step::Key(key) => writers
                    .iter()
                    .flat_map(|writer| writer.at_key(key, merged.as_ref(), &linker))
                    .collect(),
                Step::Index(index) => writer::at_index(&writers, index),
            };
            let resolution = merged
                .as_ref()
                .and_then(|term| term.child(*step))
                .map(|term| {
                    self.record
                        .resolution(&path[..=depth], term, &self.settings)
                });
            let taken = resolution.as_ref().map_or(&[][..], |found| &found.taken);
            writers = with_fates(writers, taken, depth + 1 < path.len());
            merged = resolution.map(|found| found.result.clone());
        }
        describe(&writers, parameters.descend(path), &linker)
    }
}

/// Pairs the writers that are still in play with the values that the resolver took, which keep their order.
fn with_fates(writers: Vec<Writer>, taken: &[Taken], is_enclosing: bool) -> Vec<Writer> {
    let last_replacement = taken
        .iter()
        .rposition(|item| item.meeting == Meeting::Replace);
    let judge = |mut writer: Writer, index: usize| {
        let Taken {
            layer,
            gave,
            meeting,
        } = &taken[index];
        if matches!(writer.term, Term::Template(_)) {
            writer.gave = Some(gave.clone());
        }
        writer.mode = layer.mode;
        writer.fate = match meeting {
            Meeting::ChangesConstant { is_error: false } | Meeting::Lost => Fate::Lost,
            Meeting::ChangesConstant { .. } | Meeting::Clash { .. } | Meeting::Failed => {
                Fate::Clashes
            }
            _ if Some(index) < last_replacement => {
                let next = taken[index + 1..]
                    .iter()
                    .find(|item| item.meeting == Meeting::Replace);
                writer.replaced_at = next
                    .and_then(|item| item.layer.term.span())
                    .filter(|_| is_enclosing);
                Fate::Lost
            }
            _ => Fate::Merged,
        };
        writer
    };
    // A merge over a reference can add values to its source, for which no file wrote them.
    let leaked = |index: usize| judge(Writer::new(taken[index].layer.term.clone()), index);

    let (mut judged, mut next) = (Vec::with_capacity(writers.len()), 0_usize);
    for mut writer in writers {
        if !writer.fate.survives() {
            judged.push(writer);
            continue;
        }
        let is_at = |index: &usize| writer.is_part_of(&taken[*index].layer.term);
        // Mappings that meet directly are merged at once, so several writers can make one value.
        let same_mapping = next
            .checked_sub(1)
            .filter(|_| matches!(writer.term, Term::Map(_)));
        let found = (next..taken.len()).find(is_at);
        match (found, same_mapping.filter(is_at)) {
            (Some(index), _) => {
                judged.extend((next..index).map(leaked));
                judged.push(judge(writer, index));
                next = index + 1;
            }
            (None, Some(index)) => judged.push(judge(writer, index)),
            (None, None) => {
                writer.fate = Fate::Lost;
                judged.push(writer);
            }
        }
    }
    judged.extend((next..taken.len()).map(leaked));
    judged
}

/// `value` is what the key rendered to.
fn describe(writers: &[Writer], value: Option<&Value>, linker: &Linker) -> Vec<Contribution> {
    let mut found = Vec::new();
    // All that one reference brought along counts as one contribution.
    for group in writers.chunk_by(same_route) {
        let survivor = group.iter().rev().find(|writer| writer.fate.survives());
        found.extend(survivor.unwrap_or(&group[0]).describe(value, linker));
    }
    let mut survivors = found.iter_mut().filter(|item| item.fate.survives());
    if let (Some(only), None) = (survivors.next(), survivors.next()) {
        only.fate = Fate::Wins;
    }
    found
}
