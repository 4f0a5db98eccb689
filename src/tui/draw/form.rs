//! The classify screen: the form, the verdict, and the preview.

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::widgets::{Clear, Widget};
use tui_input::Input;

use super::lines::Painter;
use super::{Area, TWO_COLUMNS};
use crate::report::{Row, Tone};
use crate::secrets::{MASK, Secrets};
use crate::tui::app::App;
use crate::tui::form::{Form, Slot, VIEWS};

pub fn draw(app: &mut App, painter: &mut Painter, body: Rect) {
    let (form, secrets) = (&mut app.form, painter.secrets);
    let slots = form.slots();
    let [fields_area, preview_area] = if body.width >= TWO_COLUMNS {
        Layout::horizontal([Length((body.width * 2 / 5).min(60)), Fill(1)]).areas(body)
    } else {
        Layout::vertical([
            Length((slots.len() as u16 + 2).min(body.height * 2 / 5 + 1)),
            Fill(1),
        ])
        .areas(body)
    };
    let title = format!(
        "{}: nothing is written or sent",
        if form.declassifies {
            "Declassify"
        } else {
            "Classify"
        }
    );
    let mut cursor = form.cursor;
    cursor.index = cursor.index.min(slots.len() - 1);
    let inner = painter.frame(
        fields_area,
        &title,
        &format!("{}/{}", cursor.index + 1, slots.len()),
        true,
    );
    let label_width = slots
        .iter()
        .map(|slot| slot.label().chars().count())
        .max()
        .unwrap_or(0)
        .min(usize::from(inner.width) / 2)
        + 2;
    let shown = painter.outline(inner, &mut cursor, slots.len(), false, |index, _| {
        field_row(form, slots[index], label_width, secrets)
    });
    form.cursor = cursor;
    if let Some(line) = inner
        .rows()
        .nth(cursor.index - cursor.offset.min(cursor.index))
    {
        let [_, place] = Layout::horizontal([Length(label_width as u16 + 1), Fill(1)]).areas(line);
        let (slot, input) = (slots[cursor.index], form.input(slots[cursor.index]));
        let hidden =
            Input::new("*".repeat(input.value().chars().count())).with_cursor(input.cursor());
        if !input.value().is_empty() {
            Clear.render(place, painter.buffer);
            painter
                .buffer
                .set_style(place, painter.theme.style(Tone::Plain));
        }
        painter.input(
            place,
            if masked_text(form, slot, secrets) != input.value() {
                &hidden
            } else {
                &input
            },
        );
    }
    app.screen.areas.push((Area::Form, fields_area, shown));

    let tabs: Vec<String> = VIEWS
        .iter()
        .enumerate()
        .map(|(index, name)| {
            if index == form.view {
                format!("[{name}]")
            } else {
                (*name).into()
            }
        })
        .collect();
    let view = &mut form.views[form.view];
    let inner = painter.frame(
        preview_area,
        &tabs.join(" "),
        &format!("{}/{}", view.cursor.offset + 1, view.rows.len()),
        false,
    );
    let verdict = painter.wrap(&form.verdict.clone().indent(1), inner.width.max(1).into());
    let [top, rest] = Layout::vertical([Length(verdict.len() as u16), Fill(1)]).areas(inner);
    verdict
        .iter()
        .zip(top.rows())
        .for_each(|(line, area)| line.render(area, painter.buffer));
    app.screen
        .areas
        .push((Area::Preview, preview_area, painter.rows(rest, view, false)));
}

fn masked_text(form: &Form, slot: Slot, secrets: &Secrets) -> String {
    match (slot, form.text(slot)) {
        (Slot::Payload(key), text) if secrets.is_secret_key(&key) && !text.is_empty() => {
            MASK.into()
        }
        (Slot::More, text) => secrets.typed(&text).into(),
        (_, text) => text,
    }
}

fn field_row(form: &Form, slot: Slot, label_width: usize, secrets: &Secrets) -> Row {
    let (row, text) = (
        Row::new(
            Tone::Key,
            format!(" {:1$.1$}", slot.label(), label_width - 1),
        ),
        form.text(slot),
    );
    let placeholder = match (slot, form.master) {
        _ if !text.is_empty() => {
            return row.then(Tone::Plain, masked_text(form, slot, secrets));
        }
        (Slot::Master, Some(master)) => format!("({})", master.name),
        (Slot::More, _) => "(KEY=VALUE, JSON or YAML)".into(),
        _ => Some(form.suggestions(slot))
            .filter(|all| !all.is_empty())
            .map(|all| format!("(e.g. {})", all[..all.len().min(3)].join(", ")))
            .unwrap_or_default(),
    };
    row.then(Tone::Dim, placeholder)
}
