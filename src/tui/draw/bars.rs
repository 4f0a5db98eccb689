//! The header with the model's state, and the footer with keys or a prompt.

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use super::lines::Painter;
use super::{THREE_COLUMNS, TWO_COLUMNS};
use crate::pillar::Subject;
use crate::report::{Row, Tone};
use crate::source::words;
use crate::tui::app::{App, Pane};

pub fn header(app: &App, painter: &mut Painter, area: Rect) {
    let live = &app.live;
    let failing = live.survey.as_ref().map_or(0, |survey| survey.failing());
    let activity = match app.jobs.position() {
        Some((done, total)) => format!("{done}/{total}"),
        None if live.is_polling => "polling".into(),
        // The names of the panes are worth more than the usual state.
        None if area.width < TWO_COLUMNS && (failing > 0 || !live.events.is_empty()) => {
            String::new()
        }
        None => "watching".into(),
    };
    let parts = [
        (!live.events.is_empty()).then(|| {
            (
                Tone::Badge,
                format!(" SIMULATED: {} ", words::count(live.events.len(), "event")),
            )
        }),
        (!app.masked).then(|| (Tone::Badge, " SECRETS SHOWN ".into())),
        Some(if live.stale.is_some() {
            (Tone::Error, "STALE".into())
        } else {
            (Tone::Dim, activity)
        }),
        (failing > 0).then(|| (Tone::Error, format!("{failing} failing"))),
    ];
    let state: Line = parts
        .into_iter()
        .flatten()
        .filter(|(_, text)| !text.is_empty())
        .flat_map(|(role, text)| {
            [
                Span::raw(" "),
                Span::styled(text, painter.theme.style(role)),
                Span::raw(" "),
            ]
        })
        .collect();
    let [left, right] = Layout::horizontal([Fill(1), Length(state.width() as u16)]).areas(area);
    state.render(right, painter.buffer);

    let name = match app.view.node.as_ref().map(|node| node.subject) {
        Some(Subject::Class(name)) => format!(" class {name}  "),
        Some(Subject::Node(name)) => format!(" {name}  "),
        None => " reclass-explorer  ".into(),
    };
    let mut row = Row::heading(&name);
    let tabs = Pane::ALL.map(|pane| (pane, format!("{} {pane:?}", pane as usize + 1)));
    let tabs_fit = name.len() + tabs.iter().map(|(_, label)| label.len() + 2).sum::<usize>()
        <= left.width.into();
    if area.width >= THREE_COLUMNS {
        row = row.then(Tone::Dim, app.model().config.root.to_string_lossy());
    } else if area.width < TWO_COLUMNS && app.pages.is_empty() && !app.form.is_open {
        for (pane, label) in tabs {
            let label = if tabs_fit { &label } else { &label[..1] };
            row = if pane == app.focus {
                row.then(Tone::Key, format!("[{label}]"))
            } else {
                row.then(Tone::Dim, format!(" {label} "))
            };
        }
    }
    painter
        .clip(&row, left.width.into())
        .render(left, painter.buffer);
}

pub fn footer(app: &App, painter: &mut Painter, area: Rect) {
    let (scope, theme) = (app.scope(), painter.theme);
    let mut hints = scope.footer().to_vec();
    let line = |hints: &[_]| -> Line {
        let spans = hints.iter().map(|(action, label)| {
            [
                Span::styled(format!(" {}", scope.key(*action)), theme.style(Tone::Key)),
                Span::styled(format!(" {label} "), theme.style(Tone::Dim)),
            ]
        });
        spans.flatten().collect()
    };
    let Some(prompt) = &app.prompt else {
        while hints.len() > 2 && line(&hints).width() > area.width.into() {
            hints.remove(hints.len() - 3);
        }
        return line(&hints).render(area, painter.buffer);
    };
    let (label, keys) = (
        Line::styled(
            format!(" {}: ", prompt.question.label()),
            theme.style(Tone::Focus),
        ),
        line(&hints),
    );
    let room_for_keys =
        if prompt.input.value().len() + label.width() + keys.width() < area.width.into() {
            keys.width()
        } else {
            0
        };
    let [left, middle, right] = Layout::horizontal([
        Length(label.width() as u16),
        Fill(1),
        Length(room_for_keys as u16),
    ])
    .areas(area);
    label.render(left, painter.buffer);
    keys.render(right, painter.buffer);
    painter.input(middle, &prompt.input);
}
