//! Splits a YAML text into its keys, list items and scalars, line by line.
//!
//! Nearly every file of a model has one key or item on each line. Splitting those is many times faster than the parser.

use std::ops::Range;

use crate::source::{limits, without_bom};

/// The characters that libyaml counts as the end of a line.
pub(crate) const LINE_ENDS: [char; 5] = ['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}'];

/// A key or a list item. Entries are numbered in reading order, and number 0 is the root.
#[derive(Default)]
pub(super) struct Entry {
    pub(super) parent: u32,
    pub(super) line: u32,
    pub(super) key: Word,
    pub(super) scalar: Word,
}

/// The key or the scalar of an entry: a range of bytes in the text, without quotes, or the number of a value from the parser.
#[derive(Default)]
pub(super) enum Word {
    #[default]
    None,
    Plain(Range<u32>),
    Quoted(Range<u32>),
    /// `[]` or `{}`.
    Empty(Range<u32>),
    Loaded(u32),
}

/// The entries that the lines give, and whether the parser reads them in the same way if it accepts the text.
pub(super) fn split_lines(text: &str) -> (Vec<Entry>, bool) {
    let range = |part: &str| {
        let start = part.as_ptr().addr() - text.as_ptr().addr();
        start as u32..(start + part.len()) as u32
    };
    let mut is_simple = true;
    let has_odd_blanks = !text.is_ascii() || text.contains('\t') || text.contains('\r');
    // The entries around the line that is being read, each with its column.
    let (mut entries, mut open) = (Vec::new(), Vec::<(usize, usize)>::with_capacity(16));
    // Most lines give one entry.
    entries.reserve_exact(text.bytes().filter(|it| *it == b'\n').count() + 1);
    entries.push(Entry::default());
    for (whole, line) in without_bom(text).lines().zip(1..) {
        let (whole, mut rest) = (whole.trim_ascii_end(), whole.trim_ascii());
        is_simple &=
            !(has_odd_blanks && (whole.contains(LINE_ENDS) || whole.contains(['\t', '\u{feff}'])));
        let on_earlier_lines = entries.len();
        while !rest.is_empty() && !rest.starts_with('#') && whole != "---" {
            let (column, is_item) = (
                whole.len() - rest.len(),
                rest == "-" || rest.starts_with("- "),
            );
            let (word, is_quoted, after) = first_word(if is_item { &rest[..1] } else { rest });
            let key = after.strip_prefix(':');
            let spelled = if is_quoted { Word::Quoted } else { Word::Plain };
            let last = entries.len() - 1;
            let is_value = last >= on_earlier_lines && !matches!(entries[last].key, Word::None);
            is_simple &= is_quoted
                || !word.starts_with(['[', '{', '|', '>', '&', '*', '!', '?', '\'', '"'])
                    && word != "<<"
                || word == "[]"
                || word == "{}";
            if is_value || !is_item && key.is_none() {
                // A scalar on a line of its own may continue an earlier scalar, which only the parser can tell.
                is_simple &= last >= on_earlier_lines && key.is_none();
                if last < on_earlier_lines {
                    let Some((_, parent)) = open.iter().rfind(|(at, _)| *at < column) else {
                        break;
                    };
                    entries.push(Entry {
                        parent: *parent as u32,
                        line,
                        ..Entry::default()
                    });
                }
                if let Some(entry) = entries.last_mut() {
                    entry.scalar = match word {
                        "[]" | "{}" if !is_quoted => Word::Empty(range(word)),
                        _ => spelled(range(word)),
                    };
                }
                break;
            }
            // The dashes of a list may stand in the column of its key.
            let holds = |(at, entry): &(usize, usize)| {
                *at < column
                    || *at == column && is_item && !matches!(entries[*entry].key, Word::None)
            };
            open.truncate(open.iter().rposition(holds).map_or(0, |index| index + 1));
            let parent = open.last().map_or(0, |(_, entry)| *entry);
            is_simple &= matches!(entries[parent].scalar, Word::None);
            if open.len() < limits::NESTING {
                open.push((column, entries.len()));
            }
            rest = key.unwrap_or_else(|| &rest[1..]).trim_ascii_start();
            let key = key.map_or(Word::None, |_| spelled(range(word)));
            entries.push(Entry {
                parent: parent as u32,
                line,
                key,
                scalar: Word::None,
            });
        }
    }
    entries.shrink_to_fit();
    (entries, is_simple)
}

/// The key or scalar at the start of `text`, whether it is in quotes that escape nothing, and what follows it.
fn first_word(text: &str) -> (&str, bool, &str) {
    if let Some(quote) = text.chars().next().filter(|c| matches!(c, '"' | '\''))
        && let Some((inside, after)) = text[1..].split_once(quote)
        && !after.starts_with(quote)
        && !(quote == '"' && inside.contains('\\'))
    {
        return (inside, true, after.trim_ascii_start());
    }
    let bytes = text.as_bytes();
    let ends_word = |at: &usize| match bytes[*at] {
        b':' => bytes.get(at + 1).is_none_or(u8::is_ascii_whitespace),
        b' ' => bytes.get(at + 1) == Some(&b'#'),
        _ => false,
    };
    let (word, after) = text.split_at((0..bytes.len()).find(ends_word).unwrap_or(bytes.len()));
    (word.trim_ascii_end(), false, after)
}
