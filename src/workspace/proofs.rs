//! Renames and removals, each rendered on the whole fleet before it is offered.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Result, ensure};
use rustc_hash::FxHashSet;

use super::Workspace;
use crate::check::unused;
use crate::compare::proof::{Meant, first_difference};
use crate::edit::rename::{Rename, Replacements, refusal};
use crate::edit::{self, Change, Edit, FileChange};
use crate::engine::pillar::Depth;
use crate::engine::source::{
    Code, Diagnostic, Gap, Hidden, Name, Sources, Span, Stage, without_bom, words,
};
use crate::model::formula_keys::is_of_the_generator;
use crate::model::mentions::{Mention, Named};
use crate::model::{Aliases, Progress, Snapshot, Survey};
use crate::salt::formulas;
use crate::settings::Kind;

/// A change after which every node is as before, apart from what it renames or removes.
pub struct Proven {
    pub change: Change,
    /// How many nodes it reaches, counting those that only regeneration brings.
    pub nodes: usize,
    /// What the proof could not see.
    pub remarks: Vec<Diagnostic>,
}

fn refuse<T>(reason: Diagnostic) -> Result<T> {
    Err(Box::new(reason).into())
}

impl Workspace {
    /// A refusal is a [`Diagnostic`] that says where the reason lies.
    pub fn rename(&self, rename: &Rename, progress: &Progress) -> Result<(Proven, Replacements)> {
        let (base, model) = (self.as_if_saved(), &**self.tried());
        let settings = model.config.reclass();
        ensure!(settings.is_some(), "`rename` works on a reclass model");
        let delimiter = settings.map_or(":", |it| &it.delimiter);
        let concerns = |it: &Named| {
            [&rename.old, &rename.new].contains(&it) || it.may_be(&rename.old, delimiter)
        };
        let mentions = model.mentions(concerns, progress)?;
        refuse_unseen(model, rename, &mentions)?;

        let [now, later] = base.both_surveys(progress)?;
        match &rename.old {
            Named::Parameter(path) if is_of_the_generator(path, !now.masters().is_empty()) => {
                return refuse(refusal(format!(
                    "the reclass formula knows {} by that name",
                    rename.old
                )));
            }
            Named::Class(class) if &**class == "cluster.overrides" && !now.masters().is_empty() => {
                return refuse(refusal(format!(
                    "classify events write to {class} by that name"
                )));
            }
            _ => {}
        }
        let idle = unused::unreached(&now, &Aliases::of(model), progress)?;
        let idle = FxHashSet::from_iter(idle.into_iter().map(|class| class.file));
        // Until a master writes its files anew, they must follow.
        let is_foreign = |file: Name| {
            model.is_theirs(file) && !model.is_generated(file)
                || model
                    .config
                    .reads_only_from_disk(&model.config.real_path(file))
        };
        let edits = rename.replacements(&now, &mentions, |file| {
            is_foreign(file) && idle.contains(&file)
        })?;
        let mut touched = edits
            .files
            .keys()
            .copied()
            .chain(edits.moved.map(|[_, new]| new));
        if let Some(file) = touched.find(|file| is_foreign(*file)) {
            let place = mentions
                .iter()
                .find(|it| it.file == file && it.named == rename.old);
            let reason = refusal(format!("{file} would have to change, and is not yours"));
            return refuse(
                reason
                    .at(place.map(|it| it.span(model)))
                    .hint("if it is, list its folder under `mine` in .reclass-explorer.yml"),
            );
        }

        let pairs = edits.files.iter().flat_map(|(file, edits)| {
            let text = model.text(*file).unwrap_or_default();
            edits.values().map(move |(range, new)| {
                [without_bom(&text)[range.clone()].to_string(), new.clone()]
            })
        });
        let pairs = Vec::from_iter(FxHashSet::from_iter(pairs));
        let change = edits.change(model, rename.title());
        // A rule may give these to the next machine.
        let in_use = later.classes_in_use();
        let offered = model.files().filter(|it| {
            it.kind == Kind::Class && !in_use.contains(&it.name) && !idle.contains(&it.path)
        });
        let on_offer = Vec::from_iter(
            offered
                .map(|it| it.name)
                .filter(|it| Named::Class(*it) != rename.old),
        );
        let mut proven =
            match base.prove(change, &on_offer, &Meant::Renamed(rename, pairs), progress)? {
                Ok(proven) => proven,
                Err((node, reason)) => {
                    let files = unused::files_of(
                        &later.snapshot,
                        node.and_then(|it| later.status(it))
                            .map(Arc::as_ref)
                            .into_iter(),
                    );
                    let mut assembled = mentions
                        .iter()
                        .filter(|it| it.named != rename.old && files.contains(&it.file));
                    let is_there = |it: &&Mention| {
                        reason.span.is_some_and(|span| {
                            (span.file, span.line) == (it.file, it.span(model).line)
                        })
                    };
                    let is_elsewhere =
                        |_: &&Mention| reason.span.is_none_or(|span| model.is_generated(span.file));
                    return refuse(
                        match assembled
                            .clone()
                            .find(is_there)
                            .or(assembled.find(is_elsewhere))
                        {
                            Some(mention) => rename
                                .assembled(model, mention)
                                .hint(&reason.message)
                                .quoting_as(&reason),
                            None => reason,
                        },
                    );
                }
            };

        let merged = [&now, &later]
            .map(|it| unused::files_of(&it.snapshot, it.statuses.iter().map(Arc::as_ref)));
        let is_unreached = |it: &&Mention| {
            model.file(it.file).is_some() && merged.iter().all(|files| !files.contains(&it.file))
        };
        let (changed, left): (Vec<&Mention>, Vec<_>) = mentions
            .iter()
            .filter(is_unreached)
            .partition(|it| it.named == rename.old && !is_foreign(it.file));
        let spans =
            |mentions: Vec<&Mention>| Vec::from_iter(mentions.iter().map(|it| it.span(model)));
        proven.remarks.extend(note(
            "these are renamed, but no node reaches them",
            spans(changed),
        ));
        proven.remarks.extend(note("these may mean it and are left: no node reaches them, and they are not yours or are assembled", spans(left)));
        if let Named::Parameter(path) = &rename.old {
            proven.remarks.extend(note(
                "these spell it out in a text, as for a template or a target, and are left",
                in_texts(model, path, &mentions),
            ));
            proven
                .remarks
                .extend(match formulas::lines_with(self.disk(), path, progress)? {
                    Some(lines) => note("formulas may read it here, and are left", lines),
                    None => Some(
                        Diagnostic::new(
                            Code::FormulaUnread,
                            "a formula may read this key, and none is at hand",
                        )
                        .hint("name their folder with --file-root DIR"),
                    ),
                });
        }
        Ok((proven, edits))
    }

    /// Deletes all that `unused` lists in the user's own files.
    pub fn remove_unused(&self, progress: &Progress) -> Result<Proven> {
        let (base, model) = (self.as_if_saved(), &**self.tried());
        let all = base.unused(progress)?;
        let (found, aliases) = (
            all.within(|file| !model.is_theirs(file)),
            Aliases::of(model),
        );
        let mut texts: BTreeMap<Name, Option<Arc<str>>> = BTreeMap::new();
        let mut done = FxHashSet::default();
        for key in found.parameters.iter().chain(&found.overrides) {
            let file = aliases.of_file(key.span.file)[0];
            if let (Some(text), true) = (
                texts.entry(file).or_insert_with(|| model.text(file)),
                done.insert((file, &key.key)),
            ) {
                *text = edit::remove_from_text(file, text, &key.key)?.into();
            }
        }
        // A patch that deletes a file cannot take the links to it along.
        let linked = |file: Name| {
            model
                .config
                .tree
                .link_target(&model.config.path_on_disk(file))
                .is_some()
        };
        let classes = found
            .classes
            .iter()
            .map(|class| aliases.of_file(class.file));
        texts.extend(
            classes
                .filter(|names| !names.iter().copied().any(linked))
                .map(|names| (names[0], None)),
        );
        if texts.is_empty() {
            let reason =
                refusal("nothing in your files can be shown to be unused, links aside".into());
            return refuse(reason.maybe_hint(all.gaps.first().map(|gap| gap.message.clone())));
        }
        let file = |(path, after)| FileChange {
            path,
            before: model.text(path),
            after,
        };
        let change = Change {
            title: "remove what is unused".into(),
            files: texts.into_iter().map(file).collect(),
            moved: None,
        };
        let params = found
            .parameters
            .iter()
            .filter_map(|it| Some(it.key.last_key()?.name));
        let mut proven = base
            .prove(change, &[], &Meant::Removed(params.collect()), progress)?
            .or_else(|(_, reason)| refuse(reason))?;
        proven.remarks.extend(
            all.gaps
                .into_iter()
                .filter(|gap| gap.code != Code::FailingNodes),
        );
        Ok(proven)
    }

    /// Of the files as they are, and after regeneration.
    fn both_surveys(&self, progress: &Progress) -> Result<[Arc<Survey>; 2]> {
        let later = self.surveys.regenerated(progress)?.1;
        Ok([
            self.survey(Depth::Health, progress)?,
            later.take(Depth::Health, progress)?,
        ])
    }

    /// The inner error is a refusal, with the node that shows it.
    fn prove(
        &self,
        change: Change,
        on_offer: &[Name],
        meant: &Meant,
        progress: &Progress,
    ) -> Result<Result<Proven, (Option<Name>, Diagnostic)>> {
        let [now, later] = self.both_surveys(progress)?;
        let tried = self.with_trial(Edit::Proposed(change.clone()))?;
        if let Some((node, reason)) =
            first_difference(&now, tried.model(), on_offer, meant, progress)?
        {
            return Ok(Err((Some(node.name()), reason)));
        }
        let (was, is) = (self.regeneration(progress)?, tried.regeneration(progress)?);
        if is.model.nodes() != was.model.nodes() || is.gaps().len() > was.gaps().len() {
            return Ok(Err((
                None,
                refusal("the masters would generate other nodes".into()),
            )));
        }
        if !(was.nodes.is_empty() && is.nodes.is_empty())
            && let Some((node, mut reason)) =
                first_difference(&later, &is.model, &[], meant, progress)?
        {
            reason.message = format!("after regeneration, {}", reason.message);
            return Ok(Err((Some(node.name()), reason)));
        }
        let files = change
            .files
            .iter()
            .filter_map(|file| self.model().file(file.path));
        let mut reached = Vec::from_iter(
            files.flat_map(|file| [now.nodes_of(file), later.nodes_of(file)].concat()),
        );
        reached.sort_unstable();
        reached.dedup();
        // A class that is missing or broken may hold the old name, where a mere error hides no name.
        let failing = reached
            .iter()
            .filter_map(|node| later.status(*node))
            .filter(|it| it.fails());
        let (lacking, whole): (Vec<_>, Vec<_>) = failing.partition(|it| it.lacks_files());
        let gap = Gap::of_failing(lacking.iter().map(|it| it.name), Hidden::Includes)
            .map(Gap::diagnostic);
        let warning =
            Gap::of_failing(whole.iter().map(|it| it.name), Hidden::Values).map(Gap::warning);
        let no_nodes = later.statuses.is_empty().then(|| Gap::NoNodes.diagnostic());
        Ok(Ok(Proven {
            change,
            nodes: reached.len(),
            remarks: [gap, warning, no_nodes].into_iter().flatten().collect(),
        }))
    }
}

/// Refuses a key that nothing names, and a name that stands in a file which cannot be read.
fn refuse_unseen(model: &Snapshot, rename: &Rename, mentions: &[Mention]) -> Result<()> {
    let [old, _] = rename.words();
    let last_part = old.rsplit('.').next().unwrap_or(&old);
    // A class is named in full, by a relative include, or with a reference or a template in its name.
    let may_be_class = |word: &str| {
        let word = word.trim_end_matches('}');
        let ends_alike = word.rsplit('.').next() == Some(last_part);
        word == old.as_str()
            || ends_alike && (word.starts_with('.') || word.contains(['$', '<', '\\']))
    };
    let may_name = |text: &str| match rename.old {
        Named::Class(_) => text
            .split(|c: char| c.is_whitespace() || ",[]'\"".contains(c))
            .any(may_be_class),
        _ => text.contains(last_part),
    };
    let mut broken = Vec::from_iter(model.files().filter_map(|file| {
        let error = file
            .faults(&model.config)
            .0
            .iter()
            .find(|it| it.code.stage() == Stage::Loading)?;
        let may_name_it = file.text(&model.config).is_none_or(|text| may_name(&text));
        may_name_it.then_some((file.path, error.span))
    }));
    broken.sort_unstable();
    if let Some((file, place)) = broken.first() {
        return refuse(
            refusal(format!("{file} does not load, and may name {}", rename.old))
                .at(*place)
                .hint("mend that file first, or delete it"),
        );
    }
    if matches!(rename.old, Named::Class(_)) || mentions.iter().any(|it| it.named == rename.old) {
        return Ok(());
    }
    let near =
        words::near(&old, model.params().read()).or(model.params().read().find(|it| **it == *old));
    let error = Diagnostic::new(
        Code::KeyNotFound,
        format!("no file sets or reads {}", rename.old),
    );
    refuse(error.maybe_hint(near.map(|name| format!("did you mean _param:{name}?"))))
}

/// Where files spell a path of several keys outside a reference, as in `contents_pillar` or `pillar._param.x`.
fn in_texts(model: &Snapshot, path: &[Name], mentions: &[Mention]) -> Vec<Span> {
    let keys = Vec::from_iter(path.iter().map(|key| key.as_str()));
    let known = FxHashSet::from_iter(mentions.iter().map(|it| (it.file, it.range.end)));
    let spellings = [":", "."].map(|joint| keys.join(joint));
    let mut found = Vec::new();
    for file in model.files().filter(|_| keys.len() > 1) {
        let text = file.text(&model.config).unwrap_or_default();
        let text = without_bom(&text);
        let is_letter = |c: char| c.is_alphanumeric() || c == '_';
        for (start, spelled) in spellings
            .iter()
            .flat_map(|it| text.match_indices(it.as_str()))
        {
            let (before, end) = (&text[..start], start + spelled.len());
            let is_pillar = spelled.contains(':') || before.ends_with("pillar.");
            if is_pillar
                && !before.ends_with(is_letter)
                && !text[end..].starts_with(is_letter)
                && !known.contains(&(file.path, end))
            {
                found.push(Span::after(file.path, before));
            }
        }
    }
    found
}

fn note(message: &str, mut places: Vec<Span>) -> Option<Diagnostic> {
    places.sort_unstable();
    places.dedup_by_key(|span| (span.file, span.line));
    let (first, rest) = places.split_first()?;
    Some(Diagnostic {
        more_places: rest.into(),
        ..Diagnostic::new(Code::Unproven, message).at(*first)
    })
}
