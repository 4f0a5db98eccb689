//! Says when something in a model may have changed. A reload then finds out what.

#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

use notify::{EventKindMask, RecommendedWatcher, RecursiveMode};
use notify_debouncer_mini::{
    DebounceEventResult, DebouncedEventBatch, Debouncer, new_debouncer_opt,
};

use crate::model::Snapshot;

/// Long enough for an editor's write-and-rename to arrive as one change.
const DEBOUNCE: Duration = Duration::from_millis(60);
const POLL_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Clone, Debug, PartialEq)]
pub enum Notice {
    Changed,
    /// The kernel dropped events.
    Overflowed,
    /// inotify is not to be had, for this reason. `Changed` now comes at intervals.
    Polling(String),
}

enum Order {
    Follow(Arc<Snapshot>),
    Heard(DebounceEventResult),
    Stop,
}

pub struct Watcher(Sender<Order>);

impl Watcher {
    /// `poll` is for file systems that send no events, such as NFS.
    pub fn start(model: Arc<Snapshot>, poll: bool, tell: impl Fn(Notice) + Send + 'static) -> Self {
        Self::start_with::<RecommendedWatcher>(model, poll, tell)
    }

    /// `Kernel` is the source of events.
    fn start_with<Kernel: notify::Watcher>(
        model: Arc<Snapshot>,
        poll: bool,
        tell: impl Fn(Notice) + Send + 'static,
    ) -> Self {
        let (orders, inbox) = mpsc::channel();
        let heard = orders.clone();
        std::thread::spawn(move || {
            // Without the mask, our own reads would count as events.
            let events = notify::Config::default().with_event_kinds(EventKindMask::CORE);
            let config = notify_debouncer_mini::Config::default()
                .with_timeout(DEBOUNCE)
                .with_notify_config(events);
            let started =
                new_debouncer_opt(config, move |result| _ = heard.send(Order::Heard(result)));
            let debouncer = started
                .map_err(|error| error.to_string())
                .and_then(|debouncer| {
                    if poll {
                        Err("as asked".into())
                    } else {
                        Ok(debouncer)
                    }
                });
            let debouncer = debouncer
                .map_err(|reason| tell(Notice::Polling(reason)))
                .ok();
            let mut watches = Watches::<Kernel> {
                debouncer,
                model,
                folders: BTreeSet::new(),
                relevant: Vec::new(),
            };
            watches.renew(&tell);
            loop {
                let patience = if watches.debouncer.is_some() {
                    Duration::MAX
                } else {
                    POLL_INTERVAL
                };
                match inbox.recv_timeout(patience) {
                    Ok(Order::Follow(model)) => {
                        watches.model = model;
                        watches.renew(&tell);
                    }
                    Ok(Order::Heard(Ok(DebouncedEventBatch::Events(events)))) => {
                        if events.iter().any(|event| watches.concerns(&event.path)) {
                            tell(Notice::Changed);
                        }
                    }
                    Ok(Order::Heard(_)) => tell(Notice::Overflowed),
                    Err(RecvTimeoutError::Timeout) => tell(Notice::Changed),
                    Ok(Order::Stop) | Err(RecvTimeoutError::Disconnected) => break,
                }
            }
        });
        Self(orders)
    }

    /// Call after every reload, also a failed one: folders and links may have come, gone or been replaced.
    pub fn follow(&self, model: Arc<Snapshot>) {
        let _ = self.0.send(Order::Follow(model));
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        let _ = self.0.send(Order::Stop);
    }
}

/// A folder's real path and identity. A replaced folder has the same path, and needs a new watch.
type Folder = (PathBuf, u64, Option<std::time::SystemTime>);

/// The folders that the kernel reports on. Without a debouncer there are none, and the watcher polls.
struct Watches<Kernel: notify::Watcher> {
    debouncer: Option<Debouncer<Kernel>>,
    model: Arc<Snapshot>,
    folders: BTreeSet<Folder>,
    /// Events in the folders around these matter only if they touch them.
    relevant: Vec<PathBuf>,
}

impl<Kernel: notify::Watcher> Watches<Kernel> {
    fn concerns(&self, path: &Path) -> bool {
        self.relevant
            .iter()
            .any(|relevant| path.starts_with(relevant) || relevant.starts_with(path))
    }

    /// Each folder gets a watch of its own, as a recursive watch misses new links and a replaced root.
    fn renew(&mut self, tell: &impl Fn(Notice)) {
        let Some(debouncer) = &mut self.debouncer else {
            return;
        };
        let (config, listing) = (&self.model.config, &self.model.listing);
        let starts = listing
            .watched
            .iter()
            .cloned()
            .chain(config.setting_files.iter().cloned())
            .chain(listing.links.iter().cloned());
        self.relevant = starts
            .flat_map(|start| spellings(&start))
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect();
        let around: BTreeSet<&Path> = self
            .relevant
            .iter()
            .flat_map(|path| path.ancestors())
            .collect();
        let identify = |path: &Path| {
            let meta = path.metadata().ok().filter(|meta| meta.is_dir())?;
            Some((path.canonicalize().ok()?, meta.ino(), meta.created().ok()))
        };
        let wanted: BTreeSet<Folder> = listing
            .folders
            .iter()
            .map(PathBuf::as_path)
            .chain(around)
            .filter_map(identify)
            .collect();
        for (gone, ..) in self.folders.difference(&wanted) {
            let _ = debouncer.watcher().unwatch(gone);
        }
        let mut fresh = wanted.difference(&self.folders).peekable();
        let has_fresh = fresh.peek().is_some();
        // Other errors mean a folder that just went or that we may not read, which a reload reports.
        let mut errors = fresh.filter_map(|(path, ..)| {
            debouncer
                .watcher()
                .watch(path, RecursiveMode::NonRecursive)
                .err()
        });
        if errors.any(|error| matches!(error.kind, notify::ErrorKind::MaxFilesWatch)) {
            self.debouncer = None;
            tell(Notice::Polling(
                "fs.inotify.max_user_watches is used up".into(),
            ));
        }
        self.folders = wanted;
        // Something may have been written into a folder before its watch began.
        if has_fresh {
            tell(Notice::Changed);
        }
    }
}

/// The places that `path` passes through as its links are resolved one by one, the last perhaps missing.
fn spellings(path: &Path) -> Vec<PathBuf> {
    const MOST_LINKS: usize = 40;
    let through_first_link = |path: &PathBuf| {
        let link = path
            .ancestors()
            .filter(|ancestor| ancestor.is_symlink())
            .last()?;
        Some(path_clean::clean(
            link.parent()?
                .join(link.read_link().ok()?)
                .join(path.strip_prefix(link).ok()?),
        ))
    };
    std::iter::successors(Some(path.to_path_buf()), through_first_link)
        .take(MOST_LINKS)
        .collect()
}
