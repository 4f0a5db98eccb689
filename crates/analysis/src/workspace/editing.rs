//! The model as an editor has it: the saved files, the nodes that are only defined, and the unsaved buffers.

use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Workspace;
use crate::check::in_file::in_file;
use crate::check::lint::CheckResult;
use crate::check::values;
use crate::classify::Regenerated;
use crate::edit::Files;
use crate::query::cursor::NodesOfFile;
use crate::query::needs::missing_key;
use engine::bulk::Sort;
use engine::pillar::{Depth, Subject};
use engine::source::{Diagnostic, Name, Severity, Span};
use model::problems::{self, Cause};
use model::settings::Kind;
use model::{Cancelled, File, LinkedPaths, Progress, Snapshot, Survey};

/// The model as the language server sees it: the saved files, the nodes that masters only define, and an editor's
/// unsaved buffers. It never changes, and is cheap to clone.
#[derive(Clone)]
pub struct EditorState {
    saved: Workspace,
    regenerated: Arc<Regenerated>,
    /// The saved model, with the defined nodes taken for files, so that a keystroke need not wait for their masters.
    whole: Workspace,
    /// The survey of `whole`.
    survey: Arc<Survey>,
    buffers: Files,
    /// `whole` with the buffers.
    edited: Workspace,
    users: Arc<Mutex<FxHashMap<Name, Arc<NodesOfFile>>>>,
}

impl EditorState {
    /// Starts from the workspace `saved`, without buffers. It renders the whole fleet first, so that later edits are
    /// quick.
    pub fn new(saved: Workspace) -> Result<Self, Cancelled> {
        let progress = &Progress::default();
        let saved = saved.with_fleet();
        let regenerated = saved.regeneration(progress)?;
        // Later surveys build only on one of values.
        saved.survey(Depth::Values, progress)?;
        let whole = Workspace::on(saved.options.clone(), saved.surveys.as_files());
        whole.disk().key_stats();
        Ok(Self {
            survey: whole.survey(Depth::Values, progress)?,
            edited: whole.clone(),
            saved,
            regenerated,
            whole,
            buffers: Files::new(),
            users: Arc::default(),
        })
    }

    /// The state for the files as they are on disk now, without any buffers. `None` if no file has changed on disk.
    /// `on_change` is called as soon as a change is found, as rendering the fleet again may take seconds.
    pub fn reloaded(&self, on_change: &dyn Fn()) -> Result<Option<Self>> {
        let fresh = self.saved.reloaded()?.inspect(|_| on_change());
        Ok(fresh.map(Self::new).transpose()?)
    }

    /// This state with `buffers` as the unsaved texts, in place of any earlier ones. A buffer that equals its file on
    /// disk is ignored.
    pub fn with_buffers(&self, mut buffers: Files) -> Self {
        buffers.retain(|file, text| *text != self.disk().text_in_model(*file));
        if buffers == self.buffers {
            return self.clone();
        }
        Self {
            edited: self.whole.with_texts(buffers.clone()),
            buffers,
            users: Arc::default(),
            ..self.clone()
        }
    }

    /// This state with the nodes that `earlier` has rendered, if they still hold. They do after most saves, which only
    /// move a text from a buffer to the disk.
    pub fn with_renders_of(self, earlier: &Self) -> Self {
        // It is locked while nodes are rendered, and waiting for that would save nothing.
        let known = earlier.users.try_lock().map(|it| it.clone());
        let (ours, theirs) = (self.model(), earlier.model());
        let changed =
            Arc::ptr_eq(&ours.config, &theirs.config).then(|| ours.differences_from(theirs));
        if changed
            .flatten()
            .is_some_and(|it| it.nodes.is_empty() && it.classes.is_empty())
        {
            let mut known = known.unwrap_or_default();
            known.retain(|path, _| {
                let [ours, theirs] =
                    [&self, earlier].map(|it| Some(it.candidates(it.model().file(*path)?)));
                ours == theirs
            });
            let mut own = self.users.lock().unwrap_or_else(PoisonError::into_inner);
            own.extend(known);
        }
        self
    }

    /// The saved files, without the buffers and without the nodes that are only defined.
    pub fn disk(&self) -> &Arc<Snapshot> {
        self.saved.disk()
    }

    /// The model with the buffers, and with a file in memory for each node that is only defined.
    pub fn model(&self) -> &Arc<Snapshot> {
        self.edited.model()
    }

    /// A workspace of the saved files with the buffers laid over them. Unlike `model`, it does not take the defined
    /// nodes for files, so its masters define them anew.
    pub fn workspace(&self) -> Workspace {
        self.saved.with_texts(self.buffers.clone())
    }

    /// A place for `span` that an editor can open. For a span in a node that has no file, that is a line of the node's
    /// definition; any other span is returned as it is.
    pub fn openable(&self, mut span: Span) -> Span {
        if self.disk().file(span.file).is_none() && !self.buffers.contains_key(&span.file) {
            self.regenerated.to_definitions(std::iter::once(&mut span));
        }
        span
    }

    /// The nodes that may merge `file`: those that did when it was saved, and those that another buffer can
    /// bring it to. One of each class list comes first.
    fn candidates(&self, file: &File) -> Vec<Name> {
        if file.kind == Kind::Node {
            return vec![file.name];
        }
        let aliases = LinkedPaths::of(self.model()).of_file(file.path).into_iter();
        let mut nodes = Vec::from_iter(
            aliases
                .filter_map(|it| self.model().file(it))
                .flat_map(|it| self.survey.nodes_of(it)),
        );
        nodes.extend(self.model().nodes().iter().filter(|it| **it == file.name));
        if nodes.is_empty() {
            nodes = self.survey.reached_by(self.model());
        }
        for buffered in self.buffers.keys().filter_map(|it| self.model().file(*it)) {
            let saved = self.whole.model().file(buffered.path);
            let includes = |file: &File| file.includes(&self.model().config);
            match buffered.kind {
                _ if saved.map(includes) == Some(includes(buffered)) => {}
                Kind::Node => nodes.push(buffered.name),
                Kind::Class => nodes.extend(self.survey.nodes_of(buffered)),
            }
        }
        nodes.sort_unstable();
        nodes.dedup();
        let mut lists = FxHashSet::default();
        let (first, rest): (Vec<Name>, Vec<Name>) = nodes.into_iter().partition(|node| {
            lists.insert(self.survey.status(*node).map(|it| it.uses.classes.id()))
        });
        [first, rest].concat()
    }

    /// The nodes that merge `file`, rendered with the origins of their values, once for this state of the buffers. At
    /// most 300 are rendered. For a class that no node merges, the class itself is rendered as if it were a node.
    pub fn users(&self, file: &File, progress: &Progress) -> Result<Arc<NodesOfFile>, Cancelled> {
        /// The most nodes that are rendered, as each keeps its pillar and its origins in memory.
        const MOST: usize = 300;
        let mut known = self.users.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(users) = known.get(&file.path) {
            return Ok(users.clone());
        }
        let candidates = self.candidates(file);
        let (taken, left_out) = candidates.split_at(candidates.len().min(MOST));
        let mut nodes = progress.map(taken, |name| {
            self.model().render(Subject::Node(*name), Depth::Origins)
        })?;
        let files = LinkedPaths::of(self.model()).of_file(file.path);
        let classes = Vec::from_iter(
            files
                .iter()
                .filter_map(|it| Some(self.model().file(*it)?.name)),
        );
        nodes.retain(|node| {
            node.file == Some(file.path) || classes.iter().any(|it| node.uses.classes.contains(it))
        });
        nodes.sort_on(|node| node.subject);
        if nodes.is_empty() {
            nodes.push(
                self.model()
                    .render(Subject::Class(file.name), Depth::Origins),
            );
        }
        let users = Arc::new(NodesOfFile {
            nodes,
            files,
            left_out: left_out.len(),
        });
        Ok(known.entry(file.path).or_insert(users).clone())
    }

    /// The diagnostics for `file` that are quick enough for every keystroke: the file's own faults, and the errors of a
    /// few nodes that merge it.
    pub fn first_faults(
        &self,
        file: &File,
        progress: &Progress,
    ) -> Result<Vec<Diagnostic>, Cancelled> {
        const MOST_NODES: usize = 6;
        let (model, mut sample) = (self.model(), self.candidates(file));
        // A node that failed anyway would hide what the edit does.
        sample.sort_on(|node| self.survey.status(*node).is_some_and(|it| it.fails()));
        sample.truncate(MOST_NODES);
        let survey = Survey::of_nodes(model, &sample, Depth::Health, None, progress)?;
        let faults = survey.statuses.iter().map(|it| (it.name, &it.diagnostics));
        let mut causes = problems::causes(model, faults);
        causes.extend(
            values::of_edited(self.whole.disk(), model, file)
                .into_iter()
                .map(Cause::of_file),
        );
        Ok(self.placed(file, causes, &survey))
    }

    /// For each of `files`, in the same order, all diagnostics that `check` and a trial of the buffers give about it.
    /// It checks the whole fleet, and so is slower than `first_faults`.
    pub fn all_faults(&self, files: &[&File], progress: &Progress) -> Result<Vec<Vec<Diagnostic>>> {
        let CheckResult { survey, causes, .. } = self.workspace().check(false, progress)?;
        Ok(files
            .iter()
            .map(|file| self.placed(file, causes.clone(), &survey))
            .collect())
    }

    fn placed(&self, file: &File, mut causes: Vec<Cause>, survey: &Survey) -> Vec<Diagnostic> {
        let (model, users) = (self.model(), survey.nodes_of(file));
        let (errors, warnings) = file.faults(&model.config);
        let mut own = [errors, warnings].concat();
        if users.is_empty() && file.kind == Kind::Class {
            let as_need = |error: &Diagnostic| match missing_key(model, error) {
                Some(_) => error
                    .clone()
                    .with_severity(Severity::Note)
                    .hint("no node uses this class yet; one that does must set it"),
                None => error.clone(),
            };
            own.extend(
                model
                    .render(Subject::Class(file.name), Depth::Everything)
                    .errors()
                    .map(as_need),
            );
        }
        let known = FxHashSet::from_iter(
            causes
                .iter()
                .map(|it| (it.diagnostic.code, it.diagnostic.span)),
        );
        own.retain(|it| !known.contains(&(it.code, it.span)));
        causes.extend(own.into_iter().map(Cause::of_file));
        causes.retain(|cause| !values::is_accepted(model, &cause.diagnostic));
        in_file(model, file, &causes, &users, &self.survey)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workspace::Options;
    use model::fixture::Fixture;
    use model::settings::Config;

    fn open(fixture: &Fixture) -> EditorState {
        let config = Config::clone(&fixture.load().config);
        EditorState::new(Workspace::open(config, Options::default())).unwrap()
    }

    fn users(state: &EditorState) -> Arc<NodesOfFile> {
        let file = state.model().file("classes/a.yml".into()).unwrap();
        state.users(file, &Progress::default()).unwrap()
    }

    #[test]
    fn rendered_nodes_outlast_only_a_save_that_changes_nothing_for_them() {
        let fixture = Fixture::new(
            "--- classes/a.yml\nparameters: {x: 1}\n--- nodes/n.yml\nclasses: [a]\n--- nodes/other.yml\nclasses: [a]",
        );
        let mut state = open(&fixture);
        let mut keeps_them = |path: &str, typed: &str, saved: &str| {
            let before = state.with_buffers([(path.into(), Some(typed.into()))].into());
            let known = users(&before);
            fixture.write(path, saved);
            state = before
                .reloaded(&|| {})
                .unwrap()
                .unwrap()
                .with_renders_of(&before);
            Arc::ptr_eq(&known, &users(&state))
        };
        assert!(keeps_them(
            "classes/a.yml",
            "parameters: {x: 2}",
            "parameters: {x: 2}"
        ));
        assert!(!keeps_them(
            "classes/a.yml",
            "parameters: {x: 3}",
            "parameters: {x: 4}"
        ));
        assert!(!keeps_them("nodes/n.yml", "classes: []", "classes: []"));
    }

    #[test]
    fn a_node_uses_a_class_as_soon_as_a_buffer_includes_that() {
        let fixture = Fixture::new(
            "--- classes/a.yml\n--- classes/b.yml\n--- nodes/old.yml\nclasses: [a]\n--- nodes/of_b.yml\nclasses: [b]\n--- nodes/broken.yml\na: [",
        );
        let buffers = ["classes/b.yml", "nodes/broken.yml", "nodes/new.yml"]
            .map(|path| (path.into(), Some("classes: [a]".into())));
        let nodes = users(&open(&fixture).with_buffers(buffers.into()));
        let names = Vec::from_iter(nodes.nodes.iter().map(|it| it.subject.name().as_str()));
        assert_eq!(names, ["broken", "new", "of_b", "old"]);
    }
}
