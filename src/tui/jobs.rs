//! Work that happens off the drawing thread. Each lane runs one job, and a newer job supersedes it.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::thread::JoinHandle;

use super::app::App;
use crate::model::{Cancelled, Progress};
use crate::source::limits;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Lane {
    Page,
    Effect,
    Fleet,
    Model,
    Node,
    Detail,
    Filter,
    Choices,
    Preview,
}

type Update = Box<dyn FnOnce(&mut App) + Send>;
type Work = Box<dyn FnOnce(&Progress) -> Result<Update, Cancelled> + Send>;

pub struct Job {
    lane: Lane,
    progress: Arc<Progress>,
    work: Work,
}

pub struct Finished {
    lane: Lane,
    progress: Arc<Progress>,
    update: Update,
}

/// The jobs that the app has asked for.
#[derive(Default)]
pub struct Jobs {
    pub queued: Vec<Job>,
    current: HashMap<Lane, Arc<Progress>>,
}

impl Jobs {
    /// `work` runs on the lane's thread, and what it returns then runs on the app.
    pub fn start<U>(
        &mut self,
        lane: Lane,
        work: impl FnOnce(&Progress) -> Result<U, Cancelled> + Send + 'static,
    ) where
        U: FnOnce(&mut App) + Send + 'static,
    {
        self.cancel(lane);
        let progress = self.current.entry(lane).or_default().clone();
        self.queued.push(Job {
            lane,
            progress,
            work: Box::new(|progress| Ok(Box::new(work(progress)?))),
        });
    }

    pub fn cancel(&mut self, lane: Lane) {
        self.current
            .remove(&lane)
            .inspect(|progress| progress.cancel());
    }

    pub fn cancel_all(&mut self) {
        self.current
            .drain()
            .for_each(|(_, progress)| progress.cancel());
    }

    pub fn is_running(&self, lane: Lane) -> bool {
        self.current.contains_key(&lane)
    }

    pub fn is_idle(&self) -> bool {
        self.current.is_empty()
    }

    /// Done and total, of the long job that the user is most likely waiting for.
    pub fn position(&self) -> Option<(usize, usize)> {
        let counted = self
            .current
            .iter()
            .map(|(lane, progress)| (*lane, progress.position()))
            .filter(|(_, (_, total))| *total > 0);
        counted.min().map(|(_, position)| position)
    }
}

impl Job {
    pub fn run(self) -> Option<Finished> {
        let update = self
            .progress
            .check()
            .and_then(|()| (self.work)(&self.progress))
            .ok()?;
        Some(Finished {
            lane: self.lane,
            progress: self.progress,
            update,
        })
    }
}

impl Finished {
    pub fn apply(self, app: &mut App) {
        if self.progress.check().is_ok() {
            app.jobs.current.remove(&self.lane);
            (self.update)(app);
        }
    }
}

/// One thread for each lane that has been used.
pub struct Workers {
    lanes: HashMap<Lane, (Sender<Job>, JoinHandle<()>)>,
    deliver: Arc<dyn Fn(Finished) + Send + Sync>,
}

impl Workers {
    pub fn new(deliver: impl Fn(Finished) + Send + Sync + 'static) -> Self {
        Self {
            lanes: HashMap::new(),
            deliver: Arc::new(deliver),
        }
    }

    pub fn submit(&mut self, job: Job) -> std::io::Result<()> {
        let lane = job.lane;
        if !self.lanes.contains_key(&lane) {
            let ((sender, jobs), deliver) = (mpsc::channel::<Job>(), self.deliver.clone());
            let serve = move || {
                jobs.into_iter()
                    .filter_map(Job::run)
                    .for_each(|finished| deliver(finished))
            };
            self.lanes.insert(
                lane,
                (
                    sender,
                    std::thread::Builder::new()
                        .stack_size(limits::STACK_BYTES)
                        .spawn(serve)?,
                ),
            );
        }
        self.lanes[&lane]
            .0
            .send(job)
            .map_err(|_| std::io::Error::other("a background thread has ended"))
    }
}

impl Drop for Workers {
    /// Page jobs own temporary folders and child processes, and must get to clean up.
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.lanes.remove(&Lane::Page) {
            drop(sender);
            let _ = thread.join();
        }
    }
}
