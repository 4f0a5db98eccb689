//! A model that has loaded, kept in step with the buffers.

use std::sync::Arc;

use anyhow::Result;
use lsp_types::{Location, Uri};
use rustc_hash::FxHashMap;

use super::documents::Documents;
use super::faults::{self, Finders, Found};
use super::positions::range_of_span;
use super::served::Teller;
use analysis::query::cursor::NodesOfFile;
use analysis::workspace::EditorState;
use engine::secrets::Secrets;
use engine::source::{Diagnostic, Name, Sources, Span, without_bom};

#[derive(Clone)]
pub(crate) struct Session {
    pub(crate) editing: EditorState,
    /// What was last published for each file.
    pub(crate) faults: FxHashMap<Name, Vec<Diagnostic>>,
    /// The last that were rendered. Completion takes them as they are, as it cannot wait for a fleet.
    pub(crate) users: FxHashMap<Name, Arc<NodesOfFile>>,
    /// Files have changed on disk, and `editing` is the state before that until they have been read.
    pub(crate) is_outdated: bool,
    finders: Finders,
}

impl Session {
    pub(super) fn new(editing: EditorState, tell: &Teller) -> Result<Self> {
        Ok(Self {
            editing,
            faults: FxHashMap::default(),
            users: FxHashMap::default(),
            is_outdated: false,
            finders: Finders::start(tell)?,
        })
    }

    pub(super) fn with_state(self, editing: EditorState, documents: &mut Documents) -> Self {
        let buffers = documents.buffers(editing.disk());
        let editing = editing.with_buffers(buffers).with_renders_of(&self.editing);
        Self { editing, ..self }
    }

    /// Takes in the buffers, and looks for their faults; first for those of the one that was `edited`.
    pub(crate) fn catch_up(&mut self, documents: &mut Documents, edited: Option<&Uri>) {
        self.editing = self
            .editing
            .with_buffers(documents.buffers(self.editing.disk()));
        let open = Vec::from_iter(documents.0.values().filter_map(|it| it.file));
        self.users.retain(|file, _| open.contains(file));
        self.faults.retain(|file, _| open.contains(file));
        let edited = edited.and_then(|uri| documents.0.get(uri)?.file);
        self.finders.look(&self.editing, edited, open);
        // Each half-typed password would be remembered.
        if let Some(store) = self
            .editing
            .disk()
            .secret_store()
            .filter(|it| it.is_worth_pruning())
        {
            store.forget_dropped_files();
        }
    }

    pub(crate) fn publish(&mut self, found: Found, documents: &Documents) -> Result<()> {
        self.users.extend(found.users.clone());
        if !self.finders.accepts(&found) {
            return Ok(());
        }
        for (file, faults) in found.faults {
            for (uri, document) in documents.0.iter().filter(|(_, it)| it.file == Some(file)) {
                // The other faults are those of an earlier text, and their places are no longer true.
                let shown = document
                    .error
                    .as_ref()
                    .map_or(&faults[..], std::slice::from_ref);
                faults::publish(uri, document, shown, self, documents)?;
            }
            self.faults.insert(file, faults);
        }
        Ok(())
    }

    pub(crate) fn secrets(&self) -> Arc<Secrets> {
        let store = self.editing.disk().secret_store();
        store.map_or_else(Secrets::none, |store| store.secrets())
    }

    pub(crate) fn text(&self, file: Name) -> String {
        without_bom(&self.editing.model().text(file).unwrap_or_default()).into()
    }

    pub(crate) fn location(&self, span: Span, documents: &Documents) -> Option<Location> {
        let span = self.editing.openable(span);
        let uri = documents.uri_of(self.editing.model(), span.file)?;
        Some(Location::new(
            uri,
            documents.outward(span.file, range_of_span(&self.text(span.file), span)),
        ))
    }
}
