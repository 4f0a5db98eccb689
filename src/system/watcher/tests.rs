use std::sync::mpsc::Receiver;

use notify::event::Flag;
use notify::{Error, ErrorKind, Event, EventHandler, EventKind, WatcherKind};

use super::*;
use crate::model::fixture::Fixture;

const NO_INSTANCES: u8 = 0;
const NO_WATCHES: u8 = 1;
const DROPS_EVENTS: u8 = 2;

/// A kernel that has one fault, and never reports a change.
struct Faulty<const FAULT: u8>(Box<dyn EventHandler>);

impl<const FAULT: u8> notify::Watcher for Faulty<FAULT> {
    fn new<F: EventHandler>(handler: F, _: notify::Config) -> notify::Result<Self> {
        match FAULT {
            NO_INSTANCES => Err(Error::generic("too many open files")),
            _ => Ok(Self(Box::new(handler))),
        }
    }

    fn watch(&mut self, _: &Path, _: RecursiveMode) -> notify::Result<()> {
        if FAULT == NO_WATCHES {
            return Err(Error::new(ErrorKind::MaxFilesWatch));
        }
        let overflow = Event::new(EventKind::Other).set_flag(Flag::Rescan);
        self.0.handle_event(Ok(overflow));
        Ok(())
    }

    fn unwatch(&mut self, _: &Path) -> notify::Result<()> {
        Ok(())
    }

    fn kind() -> WatcherKind {
        WatcherKind::NullWatcher
    }
}

/// A running watcher and what it tells.
struct Listener {
    notices: Receiver<Notice>,
    fixture: Fixture,
    _watcher: Watcher,
}

impl Listener {
    fn start<Kernel: notify::Watcher>(poll: bool) -> Self {
        let fixture = Fixture::new("--- nodes/n.yml\n--- ../salt/master.d/a.conf");
        let (tell, notices) = mpsc::channel();
        let tell = move |notice| _ = tell.send(notice);
        Self {
            _watcher: Watcher::start_with::<Kernel>(fixture.load(), poll, tell),
            notices,
            fixture,
        }
    }

    /// Only a failing test waits until the time is up.
    #[track_caller]
    fn hears(&self, notice: Notice) {
        let heard = self.notices.recv_timeout(Duration::from_secs(20));
        assert_eq!(heard, Ok(notice));
    }

    /// The first `Changed` may come from the start; the second can only come from polling.
    #[track_caller]
    fn polls_because(&self, reason: &str) {
        self.hears(Notice::Polling(reason.into()));
        self.hears(Notice::Changed);
        self.hears(Notice::Changed);
    }
}

#[test]
fn it_polls_when_asked() {
    Listener::start::<RecommendedWatcher>(true).polls_because("as asked");
}

#[test]
fn it_polls_when_inotify_does_not_start() {
    Listener::start::<Faulty<NO_INSTANCES>>(false).polls_because("too many open files");
}

#[test]
fn it_polls_when_the_watches_are_used_up() {
    Listener::start::<Faulty<NO_WATCHES>>(false)
        .polls_because("fs.inotify.max_user_watches is used up");
}

#[test]
fn dropped_events_are_told() {
    let listener = Listener::start::<Faulty<DROPS_EVENTS>>(false);
    listener.hears(Notice::Changed);
    listener.hears(Notice::Overflowed);
}

#[test]
fn a_new_file_of_the_master_is_a_change() {
    let listener = Listener::start::<RecommendedWatcher>(false);
    listener.hears(Notice::Changed);
    listener.fixture.add("--- ../salt/master.d/b.conf");
    listener.hears(Notice::Changed);
}
