//! Lays the screen out for its size.

mod bars;
mod form;
mod lines;
mod panes;
mod source;

use ratatui::Frame;
use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length, Percentage};
use ratatui::layout::{Layout, Position, Rect};
use ratatui::widgets::{Clear, Widget};

use self::lines::Painter;
use super::app::{App, Pane};
use crate::report::Tone;

const THREE_COLUMNS: u16 = 140;
const TWO_COLUMNS: u16 = 100;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Area {
    Pane(Pane),
    Page,
    Form,
    Preview,
}

/// What the last frame showed where.
#[derive(Default)]
pub struct Screen {
    pub width: usize,
    /// Each area, with the row on each of its lines below the border.
    areas: Vec<(Area, Rect, Vec<usize>)>,
    excerpt: source::Excerpt,
}

impl Screen {
    pub fn hit(&self, column: u16, row: u16) -> Option<(Area, Option<usize>)> {
        let (area, rect, rows) = self
            .areas
            .iter()
            .find(|(_, rect, _)| rect.contains(Position::new(column, row)))?;
        Some((
            *area,
            (row - rect.y)
                .checked_sub(1)
                .and_then(|line| rows.get(usize::from(line)))
                .copied(),
        ))
    }
}

pub fn draw(app: &mut App, frame: &mut Frame) {
    let whole = frame.area();
    app.screen.width = whole.width.into();
    app.screen.areas.clear();
    let (theme, needle) = (app.theme.clone(), app.needle.clone());
    let secrets = app.hidden();
    let mut painter = Painter {
        buffer: frame.buffer_mut(),
        theme: &theme,
        secrets: &secrets,
        needle: needle.as_ref(),
        caret: None,
    };
    painter.buffer.set_style(whole, theme.style(Tone::Plain));
    let message = app.message.as_ref().map_or_else(Vec::new, |message| {
        painter.wrap(message, whole.width.into())
    });
    let [header, body, notice, footer] = Layout::vertical([
        Length(1),
        Fill(1),
        Length(message.len().min(3) as u16),
        Length(1),
    ])
    .areas(whole);

    if let Some(page) = app.pages.last_mut() {
        let position = format!(
            "{}/{}",
            (page.list.cursor.index + 1).min(page.list.rows.len()),
            page.list.rows.len()
        );
        let inner = painter.frame(body, &page.title, &position, true);
        app.screen
            .areas
            .push((Area::Page, body, painter.rows(inner, &mut page.list, true)));
    } else if app.form.is_open {
        form::draw(app, &mut painter, body);
    } else {
        draw_panes(app, &mut painter, body);
    }
    if let Some(prompt) = app
        .prompt
        .as_mut()
        .filter(|prompt| prompt.question.has_choices())
    {
        let [_, area] = Layout::vertical([Fill(1), Percentage(60)]).areas(body);
        Clear.render(area, painter.buffer);
        painter.buffer.set_style(area, theme.style(Tone::Plain));
        let inner = painter.frame(area, "Best matches", "", true);
        painter.rows(inner, &mut prompt.choices, true);
    }
    bars::header(app, &mut painter, header);
    message
        .iter()
        .zip(notice.rows())
        .for_each(|(line, area)| line.render(area, painter.buffer));
    bars::footer(app, &mut painter, footer);

    let caret = painter.caret;
    if theme.ascii {
        to_ascii(frame.buffer_mut());
    }
    caret
        .filter(|caret| whole.contains(*caret))
        .inspect(|caret| frame.set_cursor_position(*caret));
}

fn draw_panes(app: &mut App, painter: &mut Painter, body: Rect) {
    let stack = |area, upper| Layout::vertical([Percentage(upper), Fill(1)]).areas::<2>(area);
    let (mut placed, mut excerpt) = (Vec::new(), None);
    if app.zoomed {
        placed.push((app.focus, body));
    } else if body.width >= THREE_COLUMNS {
        let [left, middle, right] =
            Layout::horizontal([Percentage(28), Fill(1), Percentage(38)]).areas(body);
        let ([nodes, classes], [why, source]) = (stack(left, 40), stack(right, 55));
        (placed, excerpt) = (
            Pane::ALL
                .into_iter()
                .zip([nodes, classes, middle, why])
                .collect(),
            Some(source),
        );
    } else if body.width >= TWO_COLUMNS {
        let [left, right] = Layout::horizontal([Percentage(36), Fill(1)]).areas(body);
        let ([nodes, classes], [upper, lower]) = (stack(left, 40), stack(right, 62));
        placed = vec![(Pane::Nodes, nodes), (Pane::Classes, classes)];
        place_pair(
            app.focus,
            Pane::Pillar,
            [upper, lower],
            &mut placed,
            &mut excerpt,
        );
    } else if app.view.steps.is_some() && matches!(app.focus, Pane::Classes | Pane::Pillar) {
        placed.extend(
            [Pane::Classes, Pane::Pillar]
                .into_iter()
                .zip(stack(body, 32)),
        );
    } else {
        place_pair(
            app.focus,
            app.leader,
            stack(body, 60),
            &mut placed,
            &mut excerpt,
        );
    }
    for (pane, area) in placed {
        let rows = panes::draw(app, painter, pane, area);
        app.screen.areas.push((Area::Pane(pane), area, rows));
    }
    excerpt.inspect(|area| source::draw(app, painter, *area));
}

/// Where there is room for two: a pane over Why, or Why over the source while it has the focus.
fn place_pair(
    focus: Pane,
    main: Pane,
    [upper, lower]: [Rect; 2],
    placed: &mut Vec<(Pane, Rect)>,
    excerpt: &mut Option<Rect>,
) {
    if focus == Pane::Why {
        placed.push((Pane::Why, upper));
        *excerpt = Some(lower);
    } else {
        placed.extend([(main, upper), (Pane::Why, lower)]);
    }
}

/// Swaps our own glyphs. The model's text is left as it is.
fn to_ascii(buffer: &mut Buffer) {
    for cell in &mut buffer.content {
        let plain = match cell.symbol() {
            "─" => "-",
            "━" => "=",
            "│" | "┃" => "|",
            "┌" | "┐" | "└" | "┘" => "+",
            "┏" | "┓" | "┗" | "┛" => "#",
            "▸" => "+",
            "▾" => "-",
            "×" => "x",
            "✗" => "!",
            "…" => "~",
            _ => continue,
        };
        cell.set_symbol(plain);
    }
}
