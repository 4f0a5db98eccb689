//! The files that the editor has open, and their addresses.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lsp_types::{
    DidChangeTextDocumentParams, DidCloseTextDocumentParams, DidOpenTextDocumentParams, Position,
    Range, Uri,
};
use percent_encoding::{percent_decode_str, percent_encode};

use super::positions::offset;
use super::spellings::UNSAFE;
use analysis::edit::Files;
use engine::source::{Diagnostic, Name, without_bom};
use engine::yaml;
use model::Snapshot;

#[derive(Clone)]
pub(crate) struct Document {
    pub(crate) version: i32,
    /// Without a byte-order mark.
    pub(crate) text: Arc<str>,
    /// 1 if the editor keeps such a mark as the first character, and else 0.
    mark: u32,
    /// Its path in the model. `None` for any other file.
    pub(crate) file: Option<Name>,
    /// Why `text` does not load.
    pub(crate) error: Option<Diagnostic>,
    /// The last text that did. The model goes on with it, so that a half-typed line breaks no node.
    loaded: Option<Arc<str>>,
    /// `text` is newer than the three fields above.
    is_fresh: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Documents(pub BTreeMap<Uri, Document>);

impl Document {
    /// The editor's position as one of `text`.
    pub(crate) fn inward(&self, mut position: Position) -> Position {
        position.character =
            position
                .character
                .saturating_sub(if position.line == 0 { self.mark } else { 0 });
        position
    }
}

impl Documents {
    /// A range of the model's text of `file` as the editor counts it.
    pub(crate) fn outward(&self, file: Name, mut range: Range) -> Range {
        let open = self.0.values().find(|document| document.file == Some(file));
        for position in [&mut range.start, &mut range.end]
            .into_iter()
            .filter(|it| it.line == 0)
        {
            position.character += open.map_or(0, |document| document.mark);
        }
        range
    }

    pub(crate) fn open(&mut self, params: DidOpenTextDocumentParams) -> Uri {
        let given = params.text_document;
        let document = Document {
            version: given.version,
            text: without_bom(&given.text).into(),
            mark: given.text.starts_with('\u{feff}').into(),
            file: None,
            error: None,
            loaded: None,
            is_fresh: true,
        };
        self.0.insert(given.uri.clone(), document);
        given.uri
    }

    pub(crate) fn change(&mut self, params: DidChangeTextDocumentParams) -> Uri {
        if let Some(document) = self.0.get_mut(&params.text_document.uri) {
            for change in params.content_changes {
                let old = &[
                    "\u{feff}".repeat(document.mark as usize),
                    document.text.to_string(),
                ]
                .concat();
                let [start, end] = change.range.map_or([0, old.len()], |it| {
                    [it.start, it.end].map(|at| offset(old, at))
                });
                let new = [&old[..start], &change.text, &old[end.max(start)..]].concat();
                (document.text, document.mark) =
                    (without_bom(&new).into(), new.starts_with('\u{feff}').into());
            }
            (document.version, document.is_fresh) = (params.text_document.version, true);
        }
        params.text_document.uri
    }

    pub(crate) fn close(&mut self, params: DidCloseTextDocumentParams) -> Uri {
        self.0.remove(&params.text_document.uri);
        params.text_document.uri
    }

    /// The texts to lay over `disk`.
    pub(crate) fn buffers(&mut self, disk: &Snapshot) -> Files {
        for (uri, document) in &mut self.0 {
            document.file = document.file.or_else(|| file_in(disk, &path_of(uri)?));
            if let Some(file) = document.file
                && std::mem::take(&mut document.is_fresh)
            {
                document.error = yaml::load(file, &document.text)
                    .err()
                    .map(|error| *Box::<Diagnostic>::from(error));
                if document.error.is_none() {
                    document.loaded = Some(document.text.clone());
                }
            }
        }
        let texts = self
            .0
            .values()
            .filter_map(|it| Some((it.file?, Some(it.loaded.clone()?))));
        texts.collect()
    }

    /// The address under which the editor has `file` open, which may lead through a link. Or else its own.
    pub(crate) fn uri_of(&self, model: &Snapshot, file: Name) -> Option<Uri> {
        let open = self
            .0
            .iter()
            .find(|(_, document)| document.file == Some(file));
        open.map(|(uri, _)| uri.clone()).or_else(|| {
            let path = model.config.path_on_disk(file);
            format!(
                "file://{}",
                percent_encode(path.as_os_str().as_bytes(), UNSAFE)
            )
            .parse()
            .ok()
        })
    }
}

pub(crate) fn path_of(uri: &Uri) -> Option<PathBuf> {
    let path = uri
        .as_str()
        .starts_with("file:")
        .then(|| uri.path().as_str())?;
    Some(OsString::from_vec(percent_decode_str(path).collect()).into())
}

/// The node or class at `path`, which need not be saved yet, and may lead through links.
pub(crate) fn file_in(model: &Snapshot, path: &Path) -> Option<Name> {
    let config = &model.config;
    let real = config.tree.real_place(path);
    let below = real
        .strip_prefix(config.real_path("".into()))
        .ok()
        .map(Name::of_path);
    let names = || std::iter::once(config.path_in_model(path)).chain(below);
    let linked = || {
        model
            .files()
            .map(|file| file.path)
            .filter(|it| config.real_path(*it) == real)
            .min()
    };
    let is_new = |name: &Name| model.new_file(*name).is_some();
    names()
        .find(|name| model.file(*name).is_some())
        .or_else(|| names().find(is_new))
        .or_else(|| {
            config
                .has_model_ending(&path.to_string_lossy())
                .then(linked)?
        })
}
