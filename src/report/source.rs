//! A file of the model, line by line.

use super::{Row, Tone};
use crate::source::{Name, Sources, secret};

/// One row for each line. Empty if the file cannot be read.
pub fn rows(sources: &dyn Sources, file: Name) -> Vec<Row> {
    let text = sources.text(file).unwrap_or_default();
    let row =
        |(line, masked): (&str, String)| Row::default().then_maskable(Tone::Plain, line, &masked);
    text.lines()
        .zip(secret::mask_lines(&text, &|_| false))
        .map(row)
        .collect()
}
