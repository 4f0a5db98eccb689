//! One model that the server serves: its open files, and the loading of its state in the background.

use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::Sender;

use anyhow::Result;
use lsp_types::Uri;

use super::documents::{Documents, file_in};
use super::faults::Found;
use super::session::Session;
use super::{Event, Opener, warn};
use analysis::system::watcher::Watcher;
use analysis::workspace::{EditorState, Workspace};
use engine::source::limits;
use model::{Progress, Snapshot};

pub(super) enum ModelEvent {
    DiskChanged,
    /// The files differ from the state that answers, and the next state is not ready yet.
    Outdated,
    /// `None` if the files are as they were.
    Loaded(Result<Option<Box<EditorState>>>),
    Found(Found),
}

/// Sends the events of one model to the server's loop.
pub(super) type Teller = Arc<dyn Fn(ModelEvent) + Send + Sync>;

pub(super) struct Served {
    pub(super) documents: Documents,
    /// `None` until the model has loaded. While it loads again, the last state goes on answering.
    pub(super) session: Option<Session>,
    pub(super) is_loading: bool,
    /// The disk has changed since the loading began.
    must_load_again: bool,
    /// The model on disk does not open, and the user has been told.
    is_unreadable: bool,
    /// The document that was last changed.
    edited: Option<Uri>,
    disk: Arc<Snapshot>,
    watcher: Watcher,
    tell: Teller,
}

/// The model that has the file at `path`: the one that the options name, or one in a folder around it. `None` for a
/// YAML file that has nothing to do with reclass.
pub(super) fn model_around(path: &Path, open: Opener) -> Result<Option<Workspace>> {
    let real = path.canonicalize().unwrap_or_else(|_| path.into());
    let folders = path
        .ancestors()
        .chain(real.ancestors())
        .filter(|it| it.join("classes").is_dir());
    let mut trouble = None;
    for folder in std::iter::once(None).chain(folders.map(Some)) {
        match open(folder) {
            Ok(workspace) if file_in(workspace.disk(), path).is_some() => {
                return Ok(Some(workspace));
            }
            other => trouble = trouble.or(folder.and(other.err())),
        }
    }
    trouble.map_or(Ok(None), Err)
}

/// Whether the file at `path` looks like a node or a class, by the folders around it.
pub(super) fn lies_in_a_model(path: &Path) -> bool {
    let is_of_a_model = |folder: &Path| {
        ["classes", "nodes", "targets"]
            .iter()
            .any(|name| folder.ends_with(name))
            && folder.with_file_name("classes").is_dir()
    };
    path.ancestors().any(is_of_a_model)
}

impl Served {
    /// Starts to load `workspace`. `index` is the model's place among those of the server.
    pub(super) fn start(workspace: Workspace, index: usize, events: &Sender<Event>) -> Self {
        let (events, disk) = (events.clone(), workspace.disk().clone());
        let tell: Teller = Arc::new(move |event| _ = events.send(Event::OfModel(index, event)));
        let of_watcher = tell.clone();
        let mut served = Self {
            documents: Documents::default(),
            session: None,
            is_loading: false,
            must_load_again: false,
            is_unreadable: false,
            edited: None,
            watcher: Watcher::start(disk.clone(), false, move |_| {
                of_watcher(ModelEvent::DiskChanged)
            }),
            disk,
            tell,
        };
        served.load(move || Ok(Some(EditorState::new(workspace)?)));
        served
    }

    /// What an answer is made from. `None` until the model has loaded.
    pub(super) fn state(&self) -> Option<(&Session, &Documents)> {
        Some((self.session.as_ref()?, &self.documents))
    }

    pub(super) fn has(&self, path: &Path) -> bool {
        file_in(&self.disk, path).is_some()
    }

    fn load(&mut self, load: impl FnOnce() -> Result<Option<EditorState>> + Send + 'static) {
        let tell = self.tell.clone();
        let thread = std::thread::Builder::new().stack_size(limits::STACK_BYTES);
        let started =
            thread.spawn(move || tell(ModelEvent::Loaded(load().map(|it| it.map(Box::new)))));
        self.is_loading = true;
        if let Err(error) = started {
            (self.tell)(ModelEvent::Loaded(Err(error.into())));
        }
    }

    /// Compares the files with the disk, and loads the model again if they differ.
    pub(super) fn reload(&mut self) {
        self.must_load_again = self.is_loading;
        let Some(known) = self
            .session
            .as_ref()
            .filter(|_| !self.is_loading)
            .map(|it| it.editing.clone())
        else {
            return;
        };
        let buffers = self.documents.buffers(&self.disk);
        let tell = self.tell.clone();
        self.load(move || {
            let Some(fresh) = known
                .reloaded(&|| tell(ModelEvent::Outdated))?
                .map(|it| it.with_buffers(buffers.clone()).with_renders_of(&known))
            else {
                return Ok(None);
            };
            // The first hover would otherwise have to render these.
            for file in buffers.keys().filter_map(|path| fresh.model().file(*path)) {
                fresh.users(file, &Progress::default())?;
            }
            Ok(Some(fresh))
        });
    }

    fn mark_outdated(&mut self, is_outdated: bool) {
        if let Some(session) = &mut self.session {
            session.is_outdated = is_outdated;
        }
    }

    /// Takes in the buffers after the document `edited` was opened, changed or closed.
    pub(super) fn catch_up(&mut self, edited: Uri) {
        if let Some(session) = &mut self.session {
            session.catch_up(&mut self.documents, Some(&edited));
        }
        self.edited = Some(edited);
    }

    pub(super) fn hear(&mut self, event: ModelEvent) -> Result<()> {
        match (event, &mut self.session) {
            (ModelEvent::DiskChanged, _) => self.reload(),
            (ModelEvent::Outdated, _) => self.mark_outdated(true),
            (ModelEvent::Found(found), Some(session)) => session.publish(found, &self.documents)?,
            (ModelEvent::Found(_), None) => {}
            (ModelEvent::Loaded(outcome), _) => self.take(outcome)?,
        }
        Ok(())
    }

    /// An error is told only once, until the model opens again.
    fn take(&mut self, outcome: Result<Option<Box<EditorState>>>) -> Result<()> {
        self.is_loading = false;
        self.mark_outdated(outcome.is_err());
        let was_told = std::mem::replace(&mut self.is_unreadable, outcome.is_err());
        match outcome {
            Ok(Some(editing)) => {
                self.disk = editing.disk().clone();
                let edited = self.edited.as_ref().filter(|_| self.session.is_none());
                let session = match self.session.take() {
                    Some(session) => session.with_state(*editing, &mut self.documents),
                    None => Session::new(*editing, &self.tell)?,
                };
                self.session
                    .insert(session)
                    .catch_up(&mut self.documents, edited);
            }
            Err(error) if !was_told => warn(&error)?,
            _ => {}
        }
        self.watcher.follow(self.disk.clone());
        if self.must_load_again {
            self.reload();
        }
        Ok(())
    }
}
