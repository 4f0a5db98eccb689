//! Says when something in a model may have changed. A reload then finds out what.

#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use notify::{EventKindMask, RecommendedWatcher, RecursiveMode};
use notify_debouncer_mini::{
    DebounceEventResult, DebouncedEventBatch, Debouncer, new_debouncer_opt,
};

use model::Snapshot;

/// Long enough for an editor's write-and-rename to arrive as one change.
const DEBOUNCE: Duration = Duration::from_millis(30);
const POLL_INTERVAL: Duration = Duration::from_secs(1);
/// A watch can die unnoticed, so the files are compared this often even while inotify is silent.
const COMPARISON_INTERVAL: Duration = Duration::from_secs(15);

/// What a watcher reports about a model's files.
#[derive(Clone, Debug, PartialEq)]
pub enum Notice {
    /// A file may have changed, so the model should be reloaded. It also comes at intervals, in case a watch has died.
    Changed,
    /// The kernel dropped events, so any file may have changed.
    Overflowed,
    /// inotify is not used, for the reason given. `Changed` now comes every second.
    Polling(String),
}

enum Order {
    Follow(Arc<Snapshot>),
    Heard(DebounceEventResult),
    Stop,
}

/// Watches a model's files and settings on a background thread, until it is dropped.
pub struct Watcher(Sender<Order>);

impl Watcher {
    /// Starts to watch `model`, and calls `tell` on the watcher's thread with each notice. With `poll` it does not use
    /// inotify and reports `Changed` every second, which is for file systems that send no events, such as NFS.
    pub fn start(model: Arc<Snapshot>, poll: bool, tell: impl Fn(Notice) + Send + 'static) -> Self {
        Self::start_with::<RecommendedWatcher>(model, poll, COMPARISON_INTERVAL, tell)
    }

    /// `Kernel` is the source of events.
    fn start_with<Kernel: notify::Watcher>(
        model: Arc<Snapshot>,
        poll: bool,
        comparison_interval: Duration,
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
            let mut compared = Instant::now();
            loop {
                let interval = match watches.debouncer {
                    Some(_) => comparison_interval,
                    None => POLL_INTERVAL,
                };
                match inbox.recv_timeout(interval.saturating_sub(compared.elapsed())) {
                    Ok(Order::Follow(model)) => {
                        (watches.model, compared) = (model, Instant::now());
                        watches.renew(&tell);
                    }
                    Ok(Order::Heard(Ok(DebouncedEventBatch::Events(events)))) => {
                        events
                            .iter()
                            .for_each(|event| watches.give_up_below(&event.path));
                        if events.iter().any(|event| watches.concerns(&event.path)) {
                            tell(Notice::Changed);
                        }
                    }
                    Ok(Order::Heard(_)) => {
                        watches.give_up_below(Path::new("/"));
                        tell(Notice::Overflowed);
                    }
                    Err(RecvTimeoutError::Timeout) => {
                        compared = Instant::now();
                        tell(Notice::Changed);
                    }
                    Ok(Order::Stop) | Err(RecvTimeoutError::Disconnected) => break,
                }
            }
        });
        Self(orders)
    }

    /// Renews the watches for the folders of `model`. Call it after every reload, also a failed one: folders and links
    /// may have come, gone or been replaced.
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

    /// The watches of a folder that was moved, removed or locked are gone, even if it is back at its place by now.
    fn give_up_below(&mut self, path: &Path) {
        let Some(debouncer) = &mut self.debouncer else {
            return;
        };
        let from_there = self.folders.range((path.to_path_buf(), 0, None)..);
        let below = from_there.take_while(|(folder, ..)| folder.starts_with(path));
        for folder in below.cloned().collect::<Vec<_>>() {
            let _ = debouncer.watcher().unwatch(&folder.0);
            self.folders.remove(&folder);
        }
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
        let others = self.model.other_entries().iter();
        let wanted: BTreeSet<Folder> = listing
            .folders
            .iter()
            .chain(others.flat_map(|other| &other.listing.folders))
            .map(PathBuf::as_path)
            .chain(around)
            .filter_map(identify)
            .collect();
        for (gone, ..) in self
            .folders
            .extract_if(.., |folder| !wanted.contains(folder))
        {
            let _ = debouncer.watcher().unwatch(&gone);
        }
        let mut has_fresh = false;
        for folder in wanted {
            if self.folders.contains(&folder) {
                continue;
            }
            match debouncer
                .watcher()
                .watch(&folder.0, RecursiveMode::NonRecursive)
            {
                Ok(()) => has_fresh |= self.folders.insert(folder),
                Err(error) if matches!(error.kind, notify::ErrorKind::MaxFilesWatch) => {
                    self.debouncer = None;
                    return tell(Notice::Polling(
                        "fs.inotify.max_user_watches is used up".into(),
                    ));
                }
                // It has just gone, or we may not read it. A reload says so, and the next one tries again.
                Err(_) => {}
            }
        }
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
