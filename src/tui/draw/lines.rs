//! Report rows as lines of cells: wrapped or clipped, in frames, with a cursor.

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, StatefulWidget, Widget};
use tui_tree_widget::{Tree, TreeItem, TreeState};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::analysis::search::Needle;
use crate::report::Row;
use crate::report::Tone;
use crate::source::words;
use crate::tui::Theme;
use crate::tui::list::{Cursor, RowList};

/// The cursor is always a character too, as a theme may show no highlight.
const CURSOR: &str = ">";

type Glyph = (char, Style);

pub struct Painter<'a> {
    pub buffer: &'a mut Buffer,
    pub theme: &'a Theme,
    pub secrets: &'a crate::secrets::Secrets,
    pub needle: Option<&'a Needle>,
    /// Where text is being typed.
    pub caret: Option<Position>,
}

fn width_of(glyphs: &[Glyph]) -> usize {
    glyphs.iter().map(|(c, _)| c.width().unwrap_or(0)).sum()
}

/// How many of `glyphs` fit into `width` cells.
fn fitting<'g>(glyphs: impl Iterator<Item = &'g Glyph>, width: usize) -> usize {
    let mut used = 0;
    glyphs
        .take_while(|(c, _)| {
            used += c.width().unwrap_or(0);
            used <= width
        })
        .count()
}

fn line(indent: usize, glyphs: &[Glyph]) -> Line<'static> {
    let spans = glyphs
        .chunk_by(|a, b| a.1 == b.1)
        .map(|run| Span::styled(run.iter().map(|(c, _)| c).collect::<String>(), run[0].1));
    Line::from_iter(std::iter::once(Span::raw(" ".repeat(indent))).chain(spans))
}

/// Keeps the end of `text`, which tells most about a path or a class.
pub fn clip_start(text: &str, width: usize) -> String {
    let glyphs: Vec<Glyph> = text.chars().map(|c| (c, Style::new())).collect();
    if width_of(&glyphs) <= width {
        return text.into();
    }
    let kept = fitting(glyphs.iter().rev(), width.saturating_sub(1));
    std::iter::once('…')
        .chain(glyphs[glyphs.len() - kept..].iter().map(|(c, _)| *c))
        .take(width)
        .collect()
}

impl Painter<'_> {
    fn glyphs(&self, row: &Row) -> Vec<Glyph> {
        // More than any screen holds of one row; a value's own page shows the rest.
        const MOST: usize = 2000;
        let styled = row
            .pieces(self.secrets)
            .into_iter()
            .flat_map(|(tone, text)| {
                text.chars()
                    .map(move |c| (c, self.theme.style(tone)))
                    .collect::<Vec<_>>()
            });
        let mut glyphs: Vec<Glyph> = styled.take(MOST).collect();
        let text: String = glyphs.iter().map(|(c, _)| c).collect();
        for found in self.needle.iter().flat_map(|needle| needle.find_in(&text)) {
            let matched = glyphs
                .iter_mut()
                .skip(text[..found.start].chars().count())
                .take(text[found].chars().count());
            matched.for_each(|(_, style)| *style = style.patch(self.theme.style(Tone::Match)));
        }
        glyphs
    }

    fn with_aside(&self, mut line: Line<'static>, aside: &str, width: usize) -> Line<'static> {
        line.push_span(" ".repeat(width.saturating_sub(line.width() + aside.width())));
        line.push_span(Span::styled(aside.to_string(), self.theme.style(Tone::Dim)));
        line
    }

    /// One line. The aside is kept, and the text gives way.
    pub fn clip(&self, row: &Row, width: usize) -> Line<'static> {
        let aside = clip_start(&row.aside, width / 2);
        let indent = row.indent.min(width / 2);
        let room = width.saturating_sub(
            indent
                + if aside.is_empty() {
                    0
                } else {
                    aside.width() + 1
                },
        );
        let mut glyphs = self.glyphs(row);
        if width_of(&glyphs) > room {
            glyphs.truncate(fitting(glyphs.iter(), room.saturating_sub(1)));
            glyphs.push(('…', self.theme.style(Tone::Dim)));
        }
        self.with_aside(line(indent, &glyphs), &aside, width)
    }

    /// As many lines as it takes, broken at blanks where there are any.
    pub fn wrap(&self, row: &Row, width: usize) -> Vec<Line<'static>> {
        let glyphs = self.glyphs(row);
        let (mut rest, mut lines) = (&glyphs[..], Vec::new());
        while lines.is_empty() || !rest.is_empty() {
            let indent = (row.indent + if lines.is_empty() { 0 } else { 2 }).min(width / 2);
            let most = fitting(rest.iter(), width - indent).max(1).min(rest.len());
            let blank = rest[..most]
                .iter()
                .rposition(|(c, _)| *c == ' ')
                .filter(|blank| most < rest.len() && *blank > most / 3);
            let (taken, left) = rest.split_at(blank.map_or(most, |blank| blank + 1));
            lines.push(line(indent, taken));
            rest = left;
        }
        if !row.aside.is_empty() {
            let last = lines
                .pop_if(|last| last.width() + 2 + row.aside.width() <= width)
                .unwrap_or_default();
            lines.push(self.with_aside(last, &clip_start(&row.aside, width), width));
        }
        lines
    }

    /// Draws a border with two titles, and returns the room inside. Focus shows in the line's weight too.
    pub fn frame(&mut self, area: Rect, title: &str, corner: &str, focused: bool) -> Rect {
        let padded = |text: &str| {
            if text.is_empty() {
                String::new()
            } else {
                format!(" {text} ")
            }
        };
        let title = clip_start(
            &words::printable(title),
            usize::from(area.width).saturating_sub(corner.width() + 7),
        );
        let block = Block::bordered()
            .border_type(if focused {
                BorderType::Thick
            } else {
                BorderType::Plain
            })
            .border_style(
                self.theme
                    .style(if focused { Tone::Focus } else { Tone::Border }),
            )
            .title(Line::styled(
                padded(&title),
                self.theme
                    .style(if focused { Tone::Focus } else { Tone::Heading })
                    .not_dim(),
            ))
            .title(Line::styled(padded(corner), self.theme.style(Tone::Dim)).right_aligned());
        let inner = block.inner(area);
        block.render(area, self.buffer);
        inner
    }

    /// A list with one line for each row. Only the rows on screen are made, and handed to the widget.
    pub fn outline(
        &mut self,
        area: Rect,
        cursor: &mut Cursor,
        length: usize,
        focused: bool,
        row: impl Fn(usize, usize) -> Row,
    ) -> Vec<usize> {
        let (window, width) = (
            cursor.window(length, area.height.into()),
            usize::from(area.width).saturating_sub(CURSOR.len() + 1),
        );
        let items: Vec<_> = window
            .clone()
            .map(|index| TreeItem::new_leaf(index, self.clip(&row(index, width), width)))
            .collect();
        let mut state = TreeState::default();
        state.select(vec![cursor.index]);
        if let Ok(tree) = Tree::new(&items) {
            let highlight = self
                .theme
                .style(if focused { Tone::Cursor } else { Tone::Heading });
            StatefulWidget::render(
                tree.highlight_symbol(CURSOR)
                    .highlight_style(highlight)
                    .node_no_children_symbol(""),
                area,
                self.buffer,
                &mut state,
            );
        }
        window.collect()
    }

    /// A list of wrapped rows. Returns the row on each line.
    pub fn rows(&mut self, area: Rect, list: &mut RowList, with_cursor: bool) -> Vec<usize> {
        let (width, height) = (
            usize::from(area.width).saturating_sub(CURSOR.len() + 1),
            usize::from(area.height),
        );
        if width == 0 || list.rows.is_empty() {
            return Vec::new();
        }
        let cursor = &mut list.cursor;
        let mut used = 0;
        let above = (0..=cursor.index).rev().take_while(|index| {
            used += self.wrap(&list.rows[*index], width).len();
            used <= height
        });
        cursor.offset = cursor
            .offset
            .clamp(above.last().unwrap_or(cursor.index), cursor.index);
        let lines = (cursor.offset..list.rows.len()).flat_map(|index| {
            self.wrap(&list.rows[index], width)
                .into_iter()
                .map(move |line| (index, line))
        });
        let lines: Vec<_> = lines.take(height).collect();
        for (number, ((index, line), place)) in lines.iter().zip(area.rows()).enumerate() {
            line.render(
                Rect {
                    x: place.x + 1,
                    width: place.width - 1,
                    ..place
                },
                self.buffer,
            );
            if with_cursor && *index == cursor.index {
                self.buffer.set_string(
                    place.x,
                    place.y,
                    if number > 0 && lines[number - 1].0 == *index {
                        " "
                    } else {
                        CURSOR
                    },
                    Style::new(),
                );
                self.buffer.set_style(place, self.theme.style(Tone::Cursor));
            }
        }
        cursor.height = lines.last().map_or(0, |(last, _)| last - cursor.offset);
        lines.into_iter().map(|(index, _)| index).collect()
    }

    /// A line that is being typed, scrolled to its caret.
    pub fn input(&mut self, area: Rect, input: &tui_input::Input) {
        let scroll = input.visual_scroll(usize::from(area.width).saturating_sub(1));
        let text = input.value().replace(words::is_unprintable, "\u{fffd}");
        ratatui::widgets::Paragraph::new(text)
            .scroll((0, scroll.try_into().unwrap_or(u16::MAX)))
            .render(area, self.buffer);
        self.caret = Some(Position::new(
            area.x
                .saturating_add(input.visual_cursor().saturating_sub(scroll) as u16),
            area.y,
        ));
    }
}
