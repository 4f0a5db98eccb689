//! Takes the terminal over, and gives it back on every way out.

use std::io::{self, Stdout, stdout};

use crossterm::event::{
    DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture,
};
use crossterm::terminal::{
    Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen, disable_raw_mode, enable_raw_mode,
};
use crossterm::{cursor, execute};
use ratatui::backend::CrosstermBackend;

pub struct Terminal {
    pub screen: ratatui::Terminal<CrosstermBackend<Stdout>>,
    mouse: bool,
}

impl Terminal {
    /// `on_panic` runs after the terminal is restored and the message printed, whichever thread panicked.
    pub fn take(mouse: bool, on_panic: impl Fn() + Send + Sync + 'static) -> io::Result<Self> {
        let print = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            restore();
            print(panic);
            on_panic();
        }));
        let terminal = Self {
            screen: ratatui::Terminal::new(CrosstermBackend::new(stdout()))?,
            mouse,
        };
        terminal.enter()?;
        Ok(terminal)
    }

    fn enter(&self) -> io::Result<()> {
        enable_raw_mode()?;
        execute!(
            stdout(),
            EnterAlternateScreen,
            Clear(ClearType::All),
            EnableBracketedPaste
        )?;
        if self.mouse {
            execute!(stdout(), EnableMouseCapture)
        } else {
            Ok(())
        }
    }

    /// Lends the terminal to an editor or the shell.
    pub fn lend<T>(&mut self, borrower: impl FnOnce() -> T) -> io::Result<T> {
        restore();
        let result = borrower();
        self.enter()?;
        // Forgets the last frame, so that the next one is drawn whole.
        self.screen.swap_buffers();
        Ok(result)
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        restore();
    }
}

/// Errors are dropped: after a hangup there is no terminal to restore.
fn restore() {
    if crossterm::terminal::is_raw_mode_enabled().unwrap_or(true) {
        let _ = execute!(
            stdout(),
            DisableMouseCapture,
            DisableBracketedPaste,
            LeaveAlternateScreen,
            cursor::Show
        );
        let _ = disable_raw_mode();
    }
}
