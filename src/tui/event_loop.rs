//! One channel brings keys, finished jobs, file changes and signals. A frame is drawn only after one of them.

use std::sync::mpsc::{self, Sender};
use std::time::Duration;

use anyhow::{Result, bail};
use crossterm::clipboard::CopyToClipboard;
use crossterm::event::{self, Event};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGTSTP};
use signal_hook::iterator::Signals;

use super::app::{App, Request, Start};
use super::jobs::{Finished, Workers};
use super::terminal::Terminal;
use crate::report::Tone;
use crate::system::editor;
use crate::system::watcher::{Notice, Watcher};

/// How often a progress count is redrawn.
const TICK: Duration = Duration::from_millis(100);

enum Message {
    Input(std::io::Result<Event>),
    Finished(Finished),
    Notice(Notice),
    Signal(i32),
    Panic,
}

pub fn run(start: Start, mouse: bool, poll: bool) -> Result<()> {
    let (sender, inbox) = mpsc::channel();
    let [jobs, notices, signalled, panicked] = std::array::from_fn(|_| sender.clone());
    let mut signals = Signals::new([SIGTERM, SIGHUP, SIGINT])?;
    std::thread::spawn(move || {
        signals
            .forever()
            .try_for_each(|signal| signalled.send(Message::Signal(signal)))
            .is_ok()
    });
    let mut session = Session {
        terminal: Terminal::take(mouse, move || _ = panicked.send(Message::Panic))?,
        watcher: Watcher::start(start.model.clone(), poll, move |notice| {
            _ = notices.send(Message::Notice(notice))
        }),
        workers: Workers::new(move |finished| _ = jobs.send(Message::Finished(finished))),
        app: App::new(start),
        has_quit: false,
        has_lent_terminal: false,
    };
    let read_next = read_input(sender);
    while !session.has_quit {
        session.serve()?;
        session
            .terminal
            .screen
            .draw(|frame| super::draw::draw(&mut session.app, frame))?;
        let first = inbox.recv_timeout(if session.app.jobs.is_idle() {
            Duration::MAX
        } else {
            TICK
        });
        for message in first.into_iter().chain(inbox.try_iter()) {
            match message {
                Message::Input(event) => {
                    session.app.handle(&event?);
                    session.serve()?;
                    read_next.send(())?;
                }
                Message::Finished(finished) => finished.apply(&mut session.app),
                Message::Notice(notice) => session.app.notice(notice),
                // Ctrl-c in an editor reaches us too.
                Message::Signal(SIGINT) if session.has_lent_terminal => {}
                Message::Signal(_) => session.has_quit = true,
                Message::Panic => {
                    bail!("the explorer stopped on an internal error; the model is untouched")
                }
            }
        }
        session.has_lent_terminal = false;
    }
    Ok(())
}

/// The reader waits for leave after each event, so that it takes no keys from an editor that the event starts.
fn read_input(messages: Sender<Message>) -> Sender<()> {
    let (read_next, leave) = mpsc::channel();
    std::thread::spawn(move || {
        while messages.send(Message::Input(event::read())).is_ok() && leave.recv().is_ok() {}
    });
    read_next
}

struct Session {
    app: App,
    terminal: Terminal,
    watcher: Watcher,
    workers: Workers,
    has_quit: bool,
    has_lent_terminal: bool,
}

impl Session {
    /// Does what the app has asked for.
    fn serve(&mut self) -> Result<()> {
        for request in std::mem::take(&mut self.app.requests) {
            match request {
                Request::Quit => self.has_quit = true,
                Request::Watch(model) => self.watcher.follow(model),
                Request::Copy(text) => crossterm::execute!(
                    std::io::stdout(),
                    CopyToClipboard::to_clipboard_from(text)
                )?,
                Request::Suspend => self
                    .terminal
                    .lend(|| signal_hook::low_level::raise(SIGTSTP))??,
                Request::Edit(path, line) => {
                    self.has_lent_terminal = true;
                    if let Err(error) = self.terminal.lend(|| editor::open(&path, line))? {
                        self.app.say(Tone::Error, format!("{error:#}"));
                    }
                    self.app.reload();
                }
            }
        }
        Ok(self
            .app
            .jobs
            .queued
            .drain(..)
            .try_for_each(|job| self.workers.submit(job))?)
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.app.jobs.cancel_all();
    }
}
