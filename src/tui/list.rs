//! A cursor in a list, and a list of report rows.

use std::sync::Arc;

use crate::report::Row;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    Down,
    Up,
    Top,
    Bottom,
    HalfDown,
    HalfUp,
    PageDown,
    PageUp,
    To(usize),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Cursor {
    pub index: usize,
    /// The first row on screen, and how many were on screen, as of the last frame.
    pub offset: usize,
    pub height: usize,
}

impl Cursor {
    pub fn go(&mut self, motion: Motion, length: usize) {
        let (page, half) = (self.height.max(1), (self.height / 2).max(1));
        let wanted = match motion {
            Motion::Down => self.index + 1,
            Motion::Up => self.index.saturating_sub(1),
            Motion::Top => 0,
            Motion::Bottom => usize::MAX,
            Motion::HalfDown => self.index + half,
            Motion::HalfUp => self.index.saturating_sub(half),
            Motion::PageDown => self.index + page,
            Motion::PageUp => self.index.saturating_sub(page),
            Motion::To(index) => index,
        };
        self.index = wanted.min(length.saturating_sub(1));
    }

    /// The rows to draw in `height` lines, scrolled just enough to show the cursor and its neighbours.
    pub fn window(&mut self, length: usize, height: usize) -> std::ops::Range<usize> {
        let margin = (height / 4).min(2);
        self.height = height;
        self.offset = self
            .offset
            .max((self.index + margin + 1).saturating_sub(height))
            .min(self.index.saturating_sub(margin));
        self.offset = self.offset.min(length.saturating_sub(height));
        self.offset..length.min(self.offset + height)
    }
}

/// The indexes of a list of `length`, once round from just after `start`, or backwards from just before it.
pub fn round_from(start: usize, length: usize, forwards: bool) -> impl Iterator<Item = usize> {
    (1..=length).map(move |step| {
        if forwards {
            (start + step) % length
        } else {
            (start + length - step) % length
        }
    })
}

#[derive(Clone, Default)]
pub struct RowList {
    pub rows: Arc<[Row]>,
    pub cursor: Cursor,
}

impl RowList {
    pub fn new(rows: Vec<Row>) -> Self {
        Self {
            rows: rows.into(),
            cursor: Cursor::default(),
        }
    }

    /// Keeps the cursor's position.
    pub fn replace(&mut self, rows: Vec<Row>) {
        self.rows = rows.into();
        self.go(Motion::To(self.cursor.index));
    }

    pub fn go(&mut self, motion: Motion) {
        self.cursor.go(motion, self.rows.len());
    }

    /// Moves the text itself, for a list that shows no cursor.
    pub fn scroll(&mut self, motion: Motion) {
        self.cursor.index = self.cursor.offset;
        self.go(motion);
        self.cursor.offset = self.cursor.index;
    }

    pub fn current(&self) -> Option<&Row> {
        self.rows.get(self.cursor.index)
    }
}
