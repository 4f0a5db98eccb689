//! The language server. Only this folder knows the protocol; it asks an `EditorState` and translates the answers.
//!
//! One loop owns all state. It hears the client, the watchers, and the threads that load models and look for faults.
//! It never renders a fleet itself.

mod documents;
mod faults;
mod positions;
mod requests;
mod served;
mod session;
mod spellings;
mod wire;

use std::collections::VecDeque;
use std::path::Path;
use std::sync::mpsc::{self, Sender};
use std::thread::JoinHandle;

use anyhow::Result;
use lsp_server::{ErrorCode, Message, Notification, Request, RequestId, Response};
use lsp_types::notification::{self as news, Notification as _};
use lsp_types::{MessageType, ShowMessageParams, Uri};
use serde_json::Value as Json;

use self::served::{ModelEvent, Served};
use analysis::workspace::Workspace;
use engine::source::limits;

const RENAME: &str = "textDocument/rename";

/// Opens the model that the options name, or else the one in this folder.
pub(crate) type Opener<'a> = &'a dyn Fn(Option<&Path>) -> Result<Workspace>;

enum Event {
    Message(Message),
    /// The client has sent something that is no message.
    Garbled,
    InputEnded,
    /// With the index of the model.
    OfModel(usize, ModelEvent),
}

#[derive(PartialEq)]
enum Phase {
    Starting,
    Serving,
    ShutDown,
}

struct Server<'a> {
    open: Opener<'a>,
    events: Sender<Event>,
    phase: Phase,
    /// Whether the client can rename a file as part of an edit.
    moves_files: bool,
    /// The models of the files that have been opened.
    models: Vec<Served>,
    /// The messages that have not been dealt with. The first waits for its model to load, and the others keep their order.
    waiting: VecDeque<Message>,
    /// The threads that prove and answer renames.
    renames: Vec<JoinHandle<Result<()>>>,
}

/// Serves until the client says so. False if it has left without a `shutdown`.
pub(crate) fn serve(open: Opener) -> Result<bool> {
    let (events, inbox) = mpsc::channel();
    wire::listen(events.clone());
    let mut server = Server {
        open,
        events,
        phase: Phase::Starting,
        moves_files: false,
        models: Vec::new(),
        waiting: VecDeque::new(),
        renames: Vec::new(),
    };
    let mut has_input_ended = false;
    for event in inbox {
        match event {
            Event::InputEnded => has_input_ended = true,
            Event::Garbled => wire::send_parse_error()?,
            Event::Message(message) => {
                // Edits are made by position, so they cannot wait for the watcher.
                if is_rename(&message) {
                    server.models.iter_mut().for_each(Served::reload);
                }
                server.waiting.push_back(message)
            }
            Event::OfModel(index, event) => {
                if let Some(model) = server.models.get_mut(index) {
                    model.hear(event)?;
                }
            }
        }
        while let Some(message) = server.next_message() {
            match message {
                Message::Notification(told) if told.method == news::Exit::METHOD => {
                    server.finish_renames()?;
                    return Ok(server.phase == Phase::ShutDown);
                }
                Message::Request(request) => server.answer(request)?,
                Message::Notification(told) if server.phase == Phase::Serving => {
                    server.hear(told)?
                }
                _ => {}
            }
        }
        if has_input_ended && server.waiting.is_empty() {
            break;
        }
    }
    server.finish_renames()?;
    Ok(server.phase == Phase::ShutDown)
}

fn respond(id: RequestId, outcome: requests::Outcome) -> Result<()> {
    wire::send(match outcome {
        Ok(result) => Response::new_ok(id, result),
        Err((code, message)) => Response::new_err(id, code as i32, message),
    })
}

fn is_rename(message: &Message) -> bool {
    matches!(message, Message::Request(request) if request.method == RENAME)
}

fn uri_in(params: &Json) -> Option<Uri> {
    params.pointer("/textDocument/uri")?.as_str()?.parse().ok()
}

impl Server<'_> {
    /// The index of the model that has the document open which `params` name.
    fn model_of(&self, params: &Json) -> Option<usize> {
        let uri = uri_in(params)?;
        self.models
            .iter()
            .position(|it| it.documents.0.contains_key(&uri))
    }

    /// The first waiting message, unless it is a request that its model is not ready for.
    fn next_message(&mut self) -> Option<Message> {
        let next = self.waiting.front()?;
        if let Message::Request(request) = next
            && let Some(model) = self.model_of(&request.params).map(|it| &self.models[it])
            && model.is_loading
            && (model.session.is_none() || is_rename(next))
        {
            return None;
        }
        self.waiting.pop_front()
    }

    fn answer(&mut self, Request { id, method, params }: Request) -> Result<()> {
        let outcome = match (&self.phase, method.as_str()) {
            (Phase::Starting, "initialize") => {
                let operations =
                    params.pointer("/capabilities/workspace/workspaceEdit/resourceOperations");
                self.moves_files = operations
                    .and_then(Json::as_array)
                    .is_some_and(|it| it.contains(&"rename".into()));
                self.phase = Phase::Serving;
                Ok(requests::capabilities())
            }
            (Phase::Starting, _) => Err((
                ErrorCode::ServerNotInitialized,
                "`initialize` comes first".into(),
            )),
            (Phase::Serving, "shutdown") => {
                self.finish_renames()?;
                (self.phase, self.models) = (Phase::ShutDown, Vec::new());
                Ok(Json::Null)
            }
            (Phase::ShutDown, _) | (_, "initialize") => Err((
                ErrorCode::InvalidRequest,
                format!("it is too late for {method}"),
            )),
            _ => {
                let state = self
                    .model_of(&params)
                    .and_then(|it| self.models[it].state());
                let moves_files = self.moves_files;
                // Its proof renders every node that it reaches, and the editor must be answered meanwhile.
                if let Some((session, documents)) = state.filter(|_| method == RENAME) {
                    let (session, documents) = (session.clone(), documents.clone());
                    let thread = std::thread::Builder::new().stack_size(limits::STACK_BYTES);
                    self.renames.push(thread.spawn(move || {
                        let state = Some((&session, &documents));
                        respond(id, requests::answer(&method, params, state, moves_files))
                    })?);
                    return Ok(());
                }
                requests::answer(&method, params, state, moves_files)
            }
        };
        respond(id, outcome)
    }

    /// Waits until every rename has been answered.
    fn finish_renames(&mut self) -> Result<()> {
        let mut ends = self.renames.drain(..).map(JoinHandle::join);
        ends.try_for_each(|end| end.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    }

    /// The protocol has no answer to a notification, so a malformed one is only logged.
    fn hear(&mut self, Notification { method, params }: Notification) -> Result<()> {
        use serde_json::from_value as read;
        let index = match method.as_str() {
            news::DidOpenTextDocument::METHOD => self.model_for(&params)?,
            _ => self.model_of(&params),
        };
        if let (news::DidCloseTextDocument::METHOD, Some(uri)) = (method.as_str(), uri_in(&params))
        {
            faults::clear(&uri)?;
        }
        let Some(model) = index.map(|it| &mut self.models[it]) else {
            return Ok(());
        };
        let changed = match method.as_str() {
            news::DidOpenTextDocument::METHOD => read(params).map(|it| model.documents.open(it)),
            news::DidChangeTextDocument::METHOD => {
                read(params).map(|it| model.documents.change(it))
            }
            news::DidCloseTextDocument::METHOD => read(params).map(|it| model.documents.close(it)),
            news::DidSaveTextDocument::METHOD => {
                model.reload();
                return Ok(());
            }
            _ => return Ok(()),
        };
        match changed {
            Ok(uri) => model.catch_up(uri),
            Err(error) => wire::log(format!("{method} is malformed: {error}"))?,
        }
        Ok(())
    }

    /// The index of the model for a document that is being opened. The model is loaded if this is its first file.
    fn model_for(&mut self, params: &Json) -> Result<Option<usize>> {
        let Some((uri, path)) =
            uri_in(params).and_then(|uri| Some((uri.clone(), documents::path_of(&uri)?)))
        else {
            return Ok(None);
        };
        if let Some(known) = self.models.iter().position(|it| it.has(&path)) {
            return Ok(Some(known));
        }
        let index = self.models.len();
        match served::model_around(&path, self.open) {
            Ok(Some(workspace)) => {
                self.models
                    .push(Served::start(workspace, index, &self.events));
                return Ok(Some(index));
            }
            Ok(None) if served::lies_in_a_model(&path) => faults::say_unserved(
                &uri,
                "it is no node or class of a model that this server reads; do its options, such as -b, name another?",
            )?,
            Ok(None) => {}
            Err(error) => {
                faults::say_unserved(&uri, &format!("its model cannot be read: {error:#}"))?;
                warn(&error)?
            }
        }
        Ok(None)
    }
}

fn warn(error: &anyhow::Error) -> Result<()> {
    let message = format!("reclass-explorer cannot read the model: {error:#}");
    wire::notify::<news::ShowMessage>(ShowMessageParams {
        typ: MessageType::ERROR,
        message,
    })
}
