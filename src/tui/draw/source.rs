//! The excerpt of the file behind the cursor.

use std::sync::Arc;

use ratatui::layout::Rect;
use ratatui::widgets::Widget;

use super::lines::Painter;
use crate::report::{self, Row, Tone};
use crate::source::Sources;
use crate::tui::app::App;

/// The last file's lines, kept from frame to frame.
#[derive(Default)]
pub struct Excerpt {
    text: Arc<str>,
    lines: Vec<Row>,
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
    if !Arc::ptr_eq(&text, &app.screen.excerpt.text) {
        let lines = report::source::rows(&**app.model(), place.file);
        app.screen.excerpt = Excerpt { text, lines };
    }
    let excerpt = &app.screen.excerpt;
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
