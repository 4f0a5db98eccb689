//! The rows of the four panes.

use ratatui::layout::Rect;

use super::lines::{Painter, clip_start};
use crate::analysis::fleet_diff::Shift;
use crate::pillar::Subject;
use crate::report::{Row, Tone, changes, classes};
use crate::tui::app::{App, Pane};
use crate::tui::browse::View;
use crate::tui::list::Cursor;
use crate::tui::live::Live;
use crate::tui::outline::Outline;
use crate::yaml::{Data, Step, Value};

/// Returns the row on each line.
pub fn draw(app: &mut App, painter: &mut Painter, pane: Pane, area: Rect) -> Vec<usize> {
    let focused = app.focus == pane;
    let position =
        |cursor: &Cursor, length: usize| format!("{}/{length}", (cursor.index + 1).min(length));
    let App {
        nodes,
        view,
        live,
        why,
        ..
    } = app;
    match pane {
        Pane::Nodes => {
            let title = format!(
                "1 {}{}{}",
                if nodes.shows_classes {
                    "All classes"
                } else {
                    "Nodes"
                },
                if nodes.filter.is_empty() { "" } else { " /" },
                nodes.filter
            );
            let inner = painter.frame(
                area,
                &title,
                &position(&nodes.cursor, nodes.shown.len()),
                focused,
            );
            painter.outline(
                inner,
                &mut nodes.cursor,
                nodes.shown.len(),
                focused,
                |index, width| node_row(live, nodes.shown[index], width),
            )
        }
        Pane::Classes => {
            let (mut cursor, length) = (view.classes.cursor, view.classes.visible.len());
            let inner = painter.frame(area, "2 Classes", &position(&cursor, length), focused);
            let rows = painter.outline(inner, &mut cursor, length, focused, |index, width| {
                class_row(view, view.classes.visible[index], width)
            });
            view.classes.cursor = cursor;
            rows
        }
        Pane::Pillar => {
            let (mut cursor, length) = (view.pillar.cursor, view.pillar.visible.len());
            let state = match (
                view.steps,
                view.node.as_ref().is_some_and(|node| node.fails()),
            ) {
                (Some(steps), _) => {
                    format!(
                        "step {steps} of {}  ",
                        view.node.as_ref().map_or(0, |node| node.tree.steps())
                    )
                }
                (None, true) => "PARTIAL  ".into(),
                (None, false) => String::new(),
            };
            let key = view.pillar.current_path().filter(|key| key.len() > 1);
            let title = key.map_or("3 Pillar".into(), |key| format!("3 {key}"));
            let inner = painter.frame(
                area,
                &title,
                &format!("{state}{}", position(&cursor, length)),
                focused,
            );
            let rows = painter.outline(inner, &mut cursor, length, focused, |index, _| {
                pillar_row(view, view.pillar.visible[index])
            });
            view.pillar.cursor = cursor;
            rows
        }
        Pane::Why => {
            let title = match app.leader {
                Pane::Nodes => "4 Node",
                Pane::Classes => "4 Class",
                _ => "4 Why",
            };
            let title = format!(
                "{title}{}",
                if view.steps.is_some() { ", so far" } else { "" }
            );
            let inner = painter.frame(
                area,
                &title,
                &position(&why.cursor, why.rows.len()),
                focused,
            );
            painter.rows(inner, why, focused)
        }
    }
}

fn node_row(live: &Live, subject: Subject, width: usize) -> Row {
    let name = subject.name();
    let Subject::Node(_) = subject else {
        return Row::new(Tone::Plain, clip_start(&name, width.saturating_sub(1))).indent(1);
    };
    let status = live.survey.as_ref().and_then(|survey| survey.status(name));
    let (tone, mark) = match live.impact.of(name) {
        _ if status.is_some_and(|status| status.fails()) => (Tone::Error, "✗"),
        Some(shift @ Shift::Added) => (changes::shift_tone(shift), "+"),
        Some(shift) => (changes::shift_tone(shift), "*"),
        None => (Tone::Plain, " "),
    };
    let role = status.map(|status| {
        if width < 60 {
            status.role.words().join(" ").replace("generated", "gen")
        } else {
            status.role.describe()
        }
    });
    Row::new(tone, format!("{mark} {name}")).aside(role.unwrap_or_default())
}

fn fold_mark<T>(outline: &Outline<T>, index: usize) -> &'static str {
    match (outline.has_children(index), outline.items[index].open) {
        (false, _) => "  ",
        (true, true) => "▾ ",
        (true, false) => "▸ ",
    }
}

fn class_row(view: &View, index: usize, width: usize) -> Row {
    let include = view.classes.items[index].data;
    let whole = classes::include_row(&include);
    let indent = (include.depth * if width < 60 { 1 } else { 2 }).min(width / 3);
    let name = clip_start(
        &include.name,
        width.saturating_sub(indent + whole.aside.len() + 3),
    );
    let tone = whole
        .pieces(&crate::secrets::Secrets::none())
        .into_iter()
        .next()
        .map_or(Tone::Plain, |(tone, _)| tone);
    Row::new(Tone::Dim, fold_mark(&view.classes, index))
        .then(tone, name)
        .indent(indent)
        .aside(&whole.aside)
}

fn pillar_row(view: &View, index: usize) -> Row {
    let item = &view.pillar.items[index];
    let ((step, value), path) = (&item.data, view.pillar.path(index));
    let has_changed = view.changed.contains(&path);
    let row = Row::new(Tone::Warning, if has_changed { "*" } else { " " }).then(
        Tone::Dim,
        format!(
            "{}{}",
            "  ".repeat(item.depth),
            fold_mark(&view.pillar, index)
        ),
    );
    let row = row.then(
        if matches!(step, Step::Index(_)) {
            Tone::Dim
        } else {
            Tone::Key
        },
        step.to_string(),
    );
    if view.pillar.has_children(index) {
        let size = if value.as_map().is_some() {
            format!("  {{{}}}", value.members().len())
        } else {
            format!("  [{}]", value.members().len())
        };
        let has_hole = !item.open
            && view.steps.is_none()
            && view.node.as_ref().is_some_and(|node| node.fails())
            && value.any(&Value::is_hole);
        return if item.open {
            row
        } else {
            row.then(Tone::Dim, size)
                .then(Tone::Error, if has_hole { " ✗" } else { "" })
        };
    }
    if let (Data::Hole(written), Some(_)) = (&value.data, view.steps) {
        return row
            .then(Tone::Dim, ": ")
            .then(Tone::Reference, written)
            .aside("not yet");
    }
    let written = view
        .node
        .as_ref()
        .map_or_else(Vec::new, |node| node.contributions(&path));
    let is_reference = written
        .iter()
        .any(|item| item.fate.survives() && !item.links.is_empty());
    let marks = [
        is_reference.then(|| "$".into()),
        (written.len() > 1).then(|| format!("×{}", written.len())),
    ];
    row.then(Tone::Dim, ": ").then_value(value).aside(
        marks
            .into_iter()
            .flatten()
            .collect::<Vec<String>>()
            .join(" "),
    )
}
