//! The excerpt of the file behind the cursor.

use std::sync::Arc;

use ratatui::layout::Rect;
use ratatui::widgets::Widget;

use super::lines::Painter;
use crate::pillar::Rendered;
use crate::report::{Row, Tone};
use crate::source::{Name, Sources, secret};
use crate::tui::app::App;

/// The last file's lines, kept from frame to frame.
#[derive(Default)]
pub struct Excerpt {
    text: Arc<str>,
    node: Option<Arc<Rendered>>,
    lines: Vec<Row>,
}

impl Excerpt {
    fn update(&mut self, file: Name, text: Arc<str>, node: Option<&Arc<Rendered>>) {
        if Arc::ptr_eq(&text, &self.text)
            && node.map(Arc::as_ptr) == self.node.as_ref().map(Arc::as_ptr)
        {
            return;
        }
        let plain: Vec<&str> = text.trim_start_matches('\u{feff}').lines().collect();
        let spans = node.map(|node| node.secret_spans()).unwrap_or_default();
        let secret_lines: Vec<usize> = spans
            .iter()
            .filter(|span| span.file == file)
            .map(|span| span.line as usize)
            .collect();
        // A line that only builds on a secret does not hold it.
        let holds_secret =
            |line: usize| secret_lines.contains(&line) && !plain[line - 1].contains("${");
        let row = |(line, masked): (&&str, String)| {
            let tone = if line.trim_start().starts_with('#') {
                Tone::Dim
            } else {
                Tone::Plain
            };
            Row::default().then_maskable(tone, &line.replace('\t', " "), &masked.replace('\t', " "))
        };
        self.lines = plain
            .iter()
            .zip(secret::mask_lines(&plain.join("\n"), &holds_secret))
            .map(row)
            .collect();
        (self.text, self.node) = (text.clone(), node.cloned());
    }
}

pub fn draw(app: &mut App, painter: &mut Painter, area: Rect) {
    let Some((place, text)) = app
        .place()
        .and_then(|place| Some((place, app.model().text(place.file)?)))
    else {
        painter.frame(area, "Source", "", false);
        return;
    };
    let inner = painter.frame(
        area,
        &format!("{}:{}", place.file, place.line),
        "Source",
        false,
    );
    let excerpt = &mut app.screen.excerpt;
    excerpt.update(place.file, text, app.view.node.as_ref());
    let (current, height) = (place.line as usize - 1, usize::from(inner.height));
    let first = current
        .saturating_sub(height / 2)
        .min(excerpt.lines.len().saturating_sub(height));
    let digits = (first + height).to_string().len();
    for ((index, row), place) in excerpt
        .lines
        .iter()
        .enumerate()
        .skip(first)
        .zip(inner.rows())
    {
        let gutter = format!(
            "{}{:digits$} ",
            if index == current { ">" } else { " " },
            index + 1
        );
        let mut line = painter.clip(row, usize::from(inner.width).saturating_sub(gutter.len()));
        line.spans.insert(
            0,
            ratatui::text::Span::styled(
                gutter,
                painter.theme.style(if index == current {
                    Tone::Focus
                } else {
                    Tone::Dim
                }),
            ),
        );
        line.style(painter.theme.style(if index == current {
            Tone::Heading
        } else {
            Tone::Plain
        }))
        .render(place, painter.buffer);
    }
}
