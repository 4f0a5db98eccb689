//! Merges the pillars of a master's several `reclass` entries, as Salt does.

use std::sync::Arc;

use super::Snapshot;
use crate::engine::pillar::{Contribution, Fate, Origins, RenderRequest, Rendered, Subject};
use crate::engine::source::{Code, Diagnostic};
use crate::engine::yaml::{Step, Value};
use crate::settings::PillarSources;

/// The entries' own results, in Salt's order.
struct MergedOrigins {
    entries: Vec<Rendered>,
    sources: PillarSources,
}

impl Snapshot {
    /// In the order of `Config::other_entries`.
    pub fn other_entries(&self) -> &[Arc<Self>] {
        self.other_entries.get_or_init(|| {
            let configs = self.config.other_entries.iter();
            configs
                .map(|(config, _)| self.load_beside(config.clone()))
                .collect()
        })
    }

    /// `own` is what this model alone gives.
    pub(super) fn with_other_sources(&self, mut own: Rendered, request: RenderRequest) -> Rendered {
        let sources = &self.config.master.sources;
        if request.steps.is_some() || matches!(request.subject, Subject::Class(_)) {
            return own;
        }
        own.may_be_overridden = sources.may_override();
        if self.config.other_entries.is_empty() {
            return own;
        }

        let (mut entries, mut later) = (Vec::new(), Vec::new());
        for (model, (_, is_later)) in self.other_entries().iter().zip(&self.config.other_entries) {
            let mut node = model.answer(request);
            own.diagnostics
                .extend(match model.file_of(request.subject) {
                    Some(_) => node.errors().cloned().collect(),
                    None => vec![model.lacks_node()],
                });
            node.parameters = model.pillar(&node);
            if *is_later { &mut later } else { &mut entries }.push(node);
        }
        entries.push(Rendered {
            parameters: self.pillar_of_reclass(&own),
            ..own.clone()
        });
        entries.append(&mut later);
        own.parameters = entries.iter().fold(Value::empty_map(), |merged, entry| {
            sources.merge(&merged, &entry.parameters)
        });
        let sources = sources.clone();
        own.origins = own
            .origins
            .map(|_| Arc::new(MergedOrigins { entries, sources }) as _);
        own
    }

    fn lacks_node(&self) -> Diagnostic {
        let message = format!(
            "Salt also asks reclass in {} for this node, and it has no file there",
            self.config.nodes.display()
        );
        let entry = self.config.origin_of_base();
        Diagnostic::new(Code::NodeNotFound, message)
            .at(entry)
            .hint("an empty file will do")
    }
}

impl Origins for MergedOrigins {
    fn contributions(&self, _: &Value, path: &[Step]) -> Vec<Contribution> {
        let mut all: Vec<Contribution> = Vec::new();
        let mut merged = Value::empty_map();
        for entry in &self.entries {
            let next = self.sources.merge(&merged, &entry.parameters);
            let mut new = entry.contributions(&self.path_in(entry, &next, path));
            let own = entry.parameters.descend(path);
            let is_joined = match (merged.descend(path), own) {
                _ if self.sources.replaces_top_keys => false,
                (Some(old), Some(own)) if old.shape() == own.shape() => {
                    own.as_map().is_some() || own.as_list().is_some() && self.sources.joins_lists
                }
                _ => false,
            };
            let is_joined_item =
                self.sources.joins_lists && path.iter().any(|step| matches!(step, Step::Index(_)));
            let survivors = all.iter_mut().filter(|it| it.fate.survives());
            if is_joined_item {
                new.retain(|_| merged.descend(path).is_none());
            } else if is_joined {
                let of_entry = new.iter_mut().filter(|it| it.fate.survives());
                survivors
                    .chain(of_entry)
                    .for_each(|it| it.fate = Fate::Merged);
            } else if own.is_some() || next.descend(path).is_none() {
                survivors.for_each(|it| it.fate = Fate::Lost);
            }
            all.append(&mut new);
            merged = next;
        }
        all
    }
}

impl MergedOrigins {
    /// Where `entry` has the value that stands at `path` in `merged`. Joined lists move their items.
    fn path_in(&self, entry: &Rendered, merged: &Value, path: &[Step]) -> Vec<Step> {
        let mut own = path.to_vec();
        if let Some(at) = path.iter().position(|step| matches!(step, Step::Index(_)))
            && let Some(list) = entry.parameters.descend(&path[..at])
            && self.sources.joins_lists
        {
            let item = merged.descend(&path[..=at]);
            let index = list.items().iter().position(|it| Some(it) == item);
            own[at] = Step::Index(index.unwrap_or(list.items().len()));
        }
        own
    }
}
