//! The answer to each request about a place in a file.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use lsp_server::ErrorCode;
use lsp_types::request::{self as asked, Request};
use lsp_types::*;
use serde_json::{Value as Json, json};

use super::documents::{Document, Documents};
use super::positions::{offset, range, range_of_span};
use super::session::Session;
use super::{faults, uri_in};
use crate::report::{Row, Tone, hover};
use analysis::check::advice::edits_for;
use analysis::edit::rename::Rename;
use analysis::query::completion::{Offer, complete};
use analysis::query::needs::needs;
use engine::bulk::Sort;
use engine::pillar::Subject;
use engine::source::{Diagnostic as Fault, without_bom, words};
use model::mentions::{Mention, Named};
use model::{File, Progress, Snapshot};

pub(super) type Outcome = Result<Json, (ErrorCode, String)>;

pub(crate) fn capabilities() -> Json {
    json!({
        "serverInfo": {"name": "reclass-explorer", "version": env!("CARGO_PKG_VERSION")},
        "capabilities": {
            "textDocumentSync": {"openClose": true, "change": TextDocumentSyncKind::INCREMENTAL, "save": true},
            "hoverProvider": true,
            "definitionProvider": true,
            "referencesProvider": true,
            "renameProvider": {"prepareProvider": true},
            "completionProvider": {"triggerCharacters": ["{", ":", "."]},
            "codeActionProvider": {"codeActionKinds": [CodeActionKind::QUICKFIX]},
        },
    })
}

pub(super) fn answer(
    method: &str,
    params: Json,
    served: Option<(&Session, &Documents)>,
    moves_files: bool,
) -> Outcome {
    match method {
        asked::HoverRequest::METHOD => ask::<asked::HoverRequest>(params, served, |it, params| {
            it.hover(params.text_document_position_params.position)
        }),
        asked::GotoDefinition::METHOD => {
            ask::<asked::GotoDefinition>(params, served, |it, params| {
                it.definition(params.text_document_position_params.position)
            })
        }
        asked::References::METHOD => {
            ask::<asked::References>(params, served, |it, params| it.references(&params))
        }
        asked::Completion::METHOD => ask::<asked::Completion>(params, served, |it, params| {
            Ok(it.completion(params.text_document_position.position))
        }),
        asked::PrepareRenameRequest::METHOD => {
            ask::<asked::PrepareRenameRequest>(params, served, |it, params| {
                Ok(it.prepare_rename(params.position))
            })
        }
        asked::Rename::METHOD => ask::<asked::Rename>(params, served, |it, params| {
            it.rename(&params, moves_files).map(Some)
        }),
        asked::CodeActionRequest::METHOD => {
            ask::<asked::CodeActionRequest>(params, served, |it, params| {
                Ok(Some(it.quick_fixes(&params)))
            })
        }
        _ => Err((ErrorCode::MethodNotFound, format!("there is no {method}"))),
    }
}

/// The answer about a file that is no open node or class is null.
fn ask<R: Request>(
    params: Json,
    served: Option<(&Session, &Documents)>,
    answer: impl FnOnce(&OpenFile, R::Params) -> Result<R::Result>,
) -> Outcome {
    let uri = uri_in(&params);
    let params = serde_json::from_value(params)
        .map_err(|error| (ErrorCode::InvalidParams, error.to_string()))?;
    let open_file = || {
        let (session, documents) = served?;
        let document = documents.0.get(uri.as_ref()?)?;
        let model = session.editing.model();
        Some(OpenFile {
            session,
            documents,
            document,
            model,
            file: model.file(document.file?)?,
        })
    };
    let Some(open_file) = open_file() else {
        return Ok(Json::Null);
    };
    answer(&open_file, params)
        .map(|result| json!(result))
        .map_err(|error| {
            let quotes = error
                .downcast_ref::<Box<Fault>>()
                .map_or(&[][..], |it| &it.quotes);
            (
                ErrorCode::RequestFailed,
                open_file
                    .session
                    .secrets()
                    .message(&format!("{error:#}"), quotes)
                    .into(),
            )
        })
}

struct OpenFile<'a> {
    session: &'a Session,
    documents: &'a Documents,
    document: &'a Document,
    model: &'a Snapshot,
    file: &'a File,
}

impl OpenFile<'_> {
    fn range(&self, bytes: &std::ops::Range<usize>) -> Range {
        self.documents
            .outward(self.file.path, range(&self.document.text, bytes))
    }

    /// The innermost first. While the file does not load, the cursor's line is looked up in the text that last did.
    fn mentions_at(&self, position: Position) -> Vec<Mention> {
        let mut position = self.document.inward(position);
        let text = self.session.text(self.file.path);
        if self.document.error.is_some() {
            let line = self.document.text.lines().nth(position.line as usize);
            let same = (0u32..)
                .zip(text.lines())
                .filter(|(_, old)| Some(*old) == line);
            let Some((index, _)) = same.min_by_key(|(index, _)| index.abs_diff(position.line))
            else {
                return Vec::new();
            };
            position.line = index;
        }
        let (cursor, mut found) = (offset(&text, position), self.model.mentions_in(self.file));
        // On the marks of a reference, the cursor means its whole path.
        let references = self.model.config.reclass().map(|settings| {
            let start = text[..cursor].rfind('\n').map_or(0, |it| it + 1);
            let found = settings.references_in(text[start..].lines().next().unwrap_or_default());
            Vec::from_iter(
                found
                    .into_iter()
                    .map(|it| start + it.place.start..start + it.place.end),
            )
        });
        let around = references
            .into_iter()
            .flatten()
            .rfind(|place| place.contains(&cursor));
        let last = around.and_then(|place| {
            found
                .iter()
                .rfind(|it| place.contains(&it.range.start))
                .cloned()
        });
        found.retain(|it| (it.range.start..=it.range.end).contains(&cursor));
        found.sort_on(|it| it.range.len());
        if found.is_empty() {
            Vec::from_iter(last)
        } else {
            found
        }
    }

    /// For a key of a node definition, the parameter that it gives the node.
    fn meaning_at(&self, position: Position) -> Option<Mention> {
        let found = self.mentions_at(position);
        found.iter().rfind(|it| it.range == found[0].range).cloned()
    }

    fn hover(&self, position: Position) -> Result<Option<Hover>> {
        let Some(mention) = self.mentions_at(position).into_iter().next() else {
            return Ok(None);
        };
        let progress = &Progress::default();
        let users = self.session.editing.users(self.file, progress)?;
        let mut rows = match (&mention.named, users.key_on_nodes(&mention)) {
            (_, Some(key_on_nodes)) => hover::key_rows(&mention, &users, &key_on_nodes),
            (Named::Class(class), _)
                if let Some(file) = self.model.file_of(Subject::Class(*class)) =>
            {
                hover::class_rows(
                    *class,
                    file.path,
                    &needs(self.model, *class, &[], progress)?,
                )
            }
            _ => return Ok(None),
        };
        if self.session.is_outdated {
            let caveat =
                "Files have changed on disk, and this answer may not have their changes yet.";
            rows.push(Row::new(Tone::Warning, caveat));
        }
        let secrets = self.session.secrets();
        let line = |row: &Row| " ".repeat(row.indent) + &row.text(&secrets);
        Ok(Some(Hover {
            // Markdown would let a value draw links and images.
            contents: HoverContents::Markup(MarkupContent {
                kind: MarkupKind::PlainText,
                value: Vec::from_iter(rows.iter().map(line)).join("\n"),
            }),
            range: self
                .document
                .error
                .is_none()
                .then(|| self.range(&mention.range)),
        }))
    }

    fn definition(&self, position: Position) -> Result<Option<GotoDefinitionResponse>> {
        let Some(mention) = self.mentions_at(position).into_iter().next() else {
            return Ok(None);
        };
        let progress = &Progress::default();
        let mut spans = self
            .session
            .editing
            .users(self.file, progress)?
            .definitions(self.model, &mention);
        if spans.is_empty() {
            let all = self.model.mentions(|it| *it == mention.named, progress)?;
            spans.extend(
                all.iter()
                    .filter(|it| it.sets)
                    .map(|it| it.span(self.model)),
            );
        }
        let mut locations = Vec::from_iter(
            spans
                .into_iter()
                .filter_map(|span| self.session.location(span, self.documents)),
        );
        locations.dedup();
        Ok(Some(locations.into()))
    }

    fn references(&self, params: &ReferenceParams) -> Result<Option<Vec<Location>>> {
        let Some(mention) = self.meaning_at(params.text_document_position.position) else {
            return Ok(None);
        };
        let workspace = self.session.editing.workspace();
        let mut all = workspace
            .model()
            .mentions(|it| *it == mention.named, &Progress::default())?;
        all.retain(|it| params.context.include_declaration || !it.sets);
        Ok(Some(
            all.iter()
                .filter_map(|it| self.session.location(it.span(self.model), self.documents))
                .collect(),
        ))
    }

    fn completion(&self, position: Position) -> Option<CompletionResponse> {
        let (text, mut nodes) = (&self.document.text, 0);
        let cursor = offset(text, self.document.inward(position));
        let found = complete(self.model, self.file, &text[..cursor], || {
            let known = self.session.users.get(&self.file.path).cloned();
            let users = known.or_else(|| {
                self.session
                    .editing
                    .users(self.file, &Progress::default())
                    .ok()
            });
            users.inspect(|users| nodes = users.nodes.len())
        })?;
        let (secrets, typed) = (
            self.session.secrets(),
            self.range(&(cursor - found.typed..cursor)),
        );
        let item = |(index, offer): (usize, &Offer)| {
            let (kind, detail) = match offer {
                Offer::Class(_) => (CompletionItemKind::CLASS, None),
                Offer::Missing(_) => (
                    CompletionItemKind::VARIABLE,
                    Some("missing: nodes read it".into()),
                ),
                Offer::Key(_, value, count) => {
                    let value = Row::default().then_value(value).text(&secrets);
                    let share = if *count < nodes {
                        format!("  (only on {count} of {})", words::count(nodes, "node"))
                    } else {
                        String::new()
                    };
                    (CompletionItemKind::FIELD, Some(value + &share))
                }
            };
            CompletionItem {
                label: offer.text().into(),
                kind: Some(kind),
                detail,
                sort_text: Some(format!("{index:04}")),
                text_edit: Some(TextEdit::new(typed, offer.text().into()).into()),
                ..Default::default()
            }
        };
        let items = found.offers.iter().enumerate().map(item).collect();
        Some(
            CompletionList {
                is_incomplete: found.is_cut,
                items,
            }
            .into(),
        )
    }

    fn prepare_rename(&self, position: Position) -> Option<PrepareRenameResponse> {
        let mention = self
            .meaning_at(position)
            .filter(|_| self.document.error.is_none())?;
        let placeholder = match &mention.named {
            Named::Class(class) => class.to_string(),
            Named::Parameter(path) | Named::Export(path) => path.last()?.to_string(),
            Named::SomeKey(_) | Named::SomeClass(_) => return None,
        };
        Some(PrepareRenameResponse::RangeWithPlaceholder {
            range: self.range(&mention.range),
            placeholder,
        })
    }

    fn rename(&self, params: &RenameParams, moves_files: bool) -> Result<WorkspaceEdit> {
        if let Some(error) = self.documents.0.values().find_map(|it| it.error.as_ref()) {
            bail!("an open file does not load: {error}");
        }
        let mention = self
            .meaning_at(params.text_document_position.position)
            .context("there is no key or class here")?;
        let rename = Rename::of(mention.named, &params.new_name)?;
        let (proven, edits) = self
            .session
            .editing
            .workspace()
            .rename(&rename, &Progress::default())?;
        if let Some(gap) = proven.remarks.iter().find(|it| it.is_gap) {
            bail!("the rename cannot be proven: {gap}");
        }
        ensure!(
            edits.moved.is_none() || moves_files,
            "this editor cannot rename a file; use `reclass-explorer rename --class`"
        );
        // Some editors make the edits, and then fail to move a file into a folder that does not exist.
        if let Some((folder, _)) = edits
            .moved
            .and_then(|[_, new]| new.as_str().rsplit_once('/'))
        {
            let config = &self.model.config;
            ensure!(
                config.tree.exists(&config.path_on_disk(folder.into())),
                "make the folder {folder} first"
            );
        }
        for remark in &proven.remarks {
            let more = match remark.more_places.len() {
                0 => String::new(),
                more => format!("; and {}", words::count(more, "more place")),
            };
            let message = self
                .session
                .secrets()
                .text(&format!("{remark}{more}"))
                .into();
            super::wire::notify::<notification::ShowMessage>(ShowMessageParams {
                typ: MessageType::WARNING,
                message,
            })?;
        }
        let uri = |file| {
            self.documents
                .uri_of(self.model, file)
                .with_context(|| format!("{file} has no address"))
        };
        let mut changes = Vec::new();
        for (file, replacements) in edits.files.iter().filter(|(_, it)| !it.is_empty()) {
            let text = self.session.text(*file);
            let edits = replacements.values().map(|(bytes, new)| {
                TextEdit::new(
                    self.documents.outward(*file, range(&text, bytes)),
                    new.clone(),
                )
            });
            changes.push((uri(*file)?, Vec::from_iter(edits)));
        }
        let Some([old, new]) = edits.moved else {
            return Ok(WorkspaceEdit::new(changes.into_iter().collect()));
        };
        let edit = |(uri, edits): (Uri, Vec<TextEdit>)| {
            let version = self.documents.0.get(&uri).map(|it| it.version);
            let (text_document, edits) = (
                OptionalVersionedTextDocumentIdentifier { uri, version },
                edits.into_iter().map(OneOf::Left).collect(),
            );
            DocumentChangeOperation::Edit(TextDocumentEdit {
                text_document,
                edits,
            })
        };
        let moved = ResourceOp::Rename(RenameFile {
            old_uri: uri(old)?,
            new_uri: uri(new)?,
            options: None,
            annotation_id: None,
        });
        let operations = changes
            .into_iter()
            .map(edit)
            .chain([DocumentChangeOperation::Op(moved)]);
        Ok(WorkspaceEdit {
            document_changes: Some(DocumentChanges::Operations(operations.collect())),
            ..Default::default()
        })
    }

    fn quick_fixes(&self, params: &CodeActionParams) -> Vec<CodeActionOrCommand> {
        let (text, mut actions) = (&self.document.text, Vec::new());
        let takes_fixes = |kind: &CodeActionKind| {
            [CodeActionKind::EMPTY, CodeActionKind::QUICKFIX].contains(kind)
        };
        if params
            .context
            .only
            .as_ref()
            .is_some_and(|kinds| !kinds.iter().any(takes_fixes))
        {
            return actions;
        }
        let lines = params.range.start.line..=params.range.end.line;
        let published = self
            .session
            .faults
            .get(&self.file.path)
            .into_iter()
            .flatten();
        for fault in published.filter(|it| {
            it.span
                .is_some_and(|span| lines.contains(&range_of_span(text, span).start.line))
        }) {
            for (advice, cure) in edits_for(self.model, fault) {
                if cure.file != self.file.path || without_bom(&cure.before) != &**text {
                    continue;
                }
                let (bytes, new) = difference(text, without_bom(&cure.after));
                let edit = TextEdit::new(self.range(&bytes), new.into());
                actions.push(CodeActionOrCommand::CodeAction(CodeAction {
                    title: self
                        .session
                        .secrets()
                        .message(&advice, &fault.quotes)
                        .into(),
                    kind: Some(CodeActionKind::QUICKFIX),
                    diagnostics: Some(vec![faults::translated(
                        fault,
                        text,
                        self.session,
                        self.documents,
                    )]),
                    edit: Some(WorkspaceEdit::new(HashMap::from([(
                        params.text_document.uri.clone(),
                        vec![edit],
                    )]))),
                    ..Default::default()
                }));
            }
        }
        actions
    }
}

/// One edit from `old` to `new`, without what they share at either end.
fn difference<'t>(old: &str, new: &'t str) -> (std::ops::Range<usize>, &'t str) {
    let shared = |pairs: &mut dyn Iterator<Item = (char, char)>| -> usize {
        pairs
            .take_while(|(a, b)| a == b)
            .map(|(a, _)| a.len_utf8())
            .sum()
    };
    let start = shared(&mut old.chars().zip(new.chars()));
    let end = shared(&mut old[start..].chars().rev().zip(new[start..].chars().rev()));
    // No position lies between the two characters that end a line.
    let end = end
        - usize::from(
            old[..old.len() - end].ends_with('\r') && old[old.len() - end..].starts_with('\n'),
        );
    (start..old.len() - end, &new[start..new.len() - end])
}
