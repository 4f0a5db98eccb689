//! Prints reports and diagnostics, and keeps count for the exit status.

use std::cell::Cell;
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use super::args::{Common, Format};
use crate::model::Progress;
use crate::report::{Row, Tone, diagnostics};
use crate::secrets::{SecretStore, Secrets};
use crate::source::{Code, Diagnostic, Severity, Sources, words};
use crate::yaml::{self, Value, json};

pub struct Output {
    pub format: Format,
    /// `None` without `--mask`.
    pub secret_store: Option<Arc<SecretStore>>,
    strict: bool,
    /// With `--all`, no list is shortened.
    in_full: bool,
    allowed: Vec<Code>,
    failed: Cell<bool>,
}

impl Output {
    pub fn new(common: &Common) -> Self {
        Self {
            format: common.output,
            secret_store: (common.mask || common.output == Format::Markdown)
                .then(|| common.secret_store()),
            strict: common.strict,
            in_full: common.all,
            allowed: common.allow.clone(),
            failed: Cell::new(false),
        }
    }

    pub fn exit_code(&self) -> ExitCode {
        ExitCode::from(u8::from(self.failed.get()))
    }

    pub fn fail_if(&self, failed: bool) {
        self.failed.set(self.failed.get() || failed);
    }

    /// Counts a diagnostic towards the exit status. False if `--allow` leaves it out.
    pub fn admit(&self, diagnostic: &Diagnostic) -> bool {
        let shown = diagnostic.is_error() || !self.allowed.contains(&diagnostic.code);
        self.fail_if(
            diagnostic.is_error()
                || shown
                    && (diagnostic.is_gap
                        || self.strict && diagnostic.severity == Severity::Warning),
        );
        shown
    }

    pub fn diagnose<'a>(
        &self,
        all: impl IntoIterator<Item = &'a Diagnostic>,
        sources: &dyn Sources,
    ) {
        let shown = all.into_iter().filter(|diagnostic| self.admit(diagnostic));
        // An excerpt reads its file from the top, which thousands of errors would do thousands of times.
        const MOST_EXCERPTS: usize = 100;
        let show = |(index, diagnostic)| {
            if index < MOST_EXCERPTS {
                diagnostics::rows(diagnostic, sources)
            } else {
                diagnostics::brief(diagnostic)
            }
        };
        let rows: Vec<Row> = shown
            .enumerate()
            .flat_map(|entry| show(entry).into_iter().chain([Row::default()]))
            .collect();
        let _ = io::stderr().write_all(self.lay_out(rows, io::stderr().is_terminal()).as_bytes());
    }

    pub fn remark(&self, line: &str) {
        let _ = writeln!(
            io::stderr(),
            "{}",
            words::printable(&self.secrets().text(line))
        );
    }

    pub fn write(&self, text: &str) -> Result<()> {
        Ok(io::stdout().write_all(text.as_bytes())?)
    }

    /// Prints an answer as rows or as a document, whichever was asked for.
    pub fn report<D: Serialize>(
        &self,
        rows: impl FnOnce() -> Vec<Row>,
        document: impl FnOnce(&Secrets) -> D,
    ) -> Result<()> {
        if self.format == Format::Text {
            self.write(&self.lay_out(rows(), io::stdout().is_terminal()))
        } else {
            self.data(&yaml::to_value(&document(&self.secrets())))
        }
    }

    /// As JSON, or else as YAML.
    pub fn data(&self, value: &Value) -> Result<()> {
        let value = self.secrets().redact(value);
        self.write(&if matches!(self.format, Format::Json | Format::Sarif) {
            json::pretty(&value) + "\n"
        } else {
            yaml::dump(&value)
        })
    }

    /// Ask after the work is done, as each node that is rendered adds its own.
    pub fn secrets(&self) -> Arc<Secrets> {
        self.secret_store
            .as_ref()
            .map_or_else(Secrets::none, |store| store.secrets())
    }

    fn lay_out(&self, rows: Vec<Row>, on_terminal: bool) -> String {
        const FURTHEST_ASIDE: usize = 64;
        let rows = &if self.in_full {
            rows.into_iter().flat_map(Row::in_full).collect()
        } else {
            rows
        };
        let secrets = self.secrets();
        let coloured =
            on_terminal && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        let paint = |tone, text: &str| {
            if coloured {
                format!("{0}{text}{0:#}", style(tone))
            } else {
                text.into()
            }
        };
        let width = |row: &Row| row.indent + row.text(&secrets).width();
        let column = rows
            .iter()
            .filter(|row| !row.aside.is_empty())
            .map(width)
            .filter(|width| *width <= FURTHEST_ASIDE)
            .max()
            .unwrap_or(0);
        let mut out = String::new();
        for row in rows {
            out += &" ".repeat(row.indent);
            out.extend(
                row.pieces(&secrets)
                    .into_iter()
                    .map(|(tone, text)| paint(tone, &text)),
            );
            if row.is_stand_in() {
                out += &paint(Tone::Dim, " (--all lists them)");
            }
            if !row.aside.is_empty() {
                out += &(" ".repeat(column.saturating_sub(width(row)) + 2)
                    + &paint(Tone::Dim, &secrets.text(&row.aside)));
            }
            out.push('\n');
        }
        out
    }
}

fn style(tone: Tone) -> Style {
    match tone {
        Tone::Plain | Tone::Text => Style::new(),
        Tone::Dim | Tone::Border => Style::new().dimmed(),
        Tone::Heading | Tone::Focus | Tone::Cursor | Tone::Match | Tone::Badge => {
            Style::new().bold()
        }
        Tone::Key => AnsiColor::Cyan.on_default(),
        Tone::Number | Tone::Reference => AnsiColor::Magenta.on_default(),
        Tone::Good | Tone::Added => AnsiColor::Green.on_default(),
        Tone::Warning => AnsiColor::Yellow.on_default(),
        Tone::Error => AnsiColor::Red.on_default().bold(),
        Tone::Removed => AnsiColor::Red.on_default(),
    }
}

/// Shows a bar on a terminal once `work` has run long enough to wonder about.
pub fn with_progress<T>(work: impl FnOnce(&Progress) -> T) -> T {
    let progress = Progress::default();
    if !io::stderr().is_terminal() {
        return work(&progress);
    }
    let (running, finished) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        let progress = &progress;
        scope.spawn(move || {
            let look = ProgressStyle::with_template("{bar:40} {pos}/{len}")
                .unwrap_or_else(|_| ProgressStyle::default_bar());
            let mut bar = None;
            while finished.recv_timeout(Duration::from_millis(if bar.is_some() { 80 } else { 400 }))
                == Err(mpsc::RecvTimeoutError::Timeout)
            {
                let (bar, (done, total)) = (
                    bar.get_or_insert_with(|| ProgressBar::new(0).with_style(look.clone())),
                    progress.position(),
                );
                bar.set_length(total as u64);
                bar.set_position(done as u64);
            }
            bar.inspect(ProgressBar::finish_and_clear);
        });
        let _running = running;
        work(progress)
    })
}
