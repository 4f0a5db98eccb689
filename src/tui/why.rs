//! What the fourth pane says about the cursor, and the line that this leads to.

use super::app::{App, Pane};
use super::jobs::Lane;
use super::list::{Cursor, RowList};
use crate::analysis::{class_use, explain};
use crate::pillar::Subject;
use crate::report::{self, Room, Row, diagnostics};
use crate::source::Span;

pub struct Why {
    topic: String,
    pub rows: Vec<Row>,
    origin: Option<Span>,
}

impl App {
    pub fn refresh_why(&mut self) {
        let Some(report) = self.why_report(self.leader, Room::Pane) else {
            self.jobs.cancel(Lane::Detail);
            self.why = RowList::default();
            return;
        };
        self.jobs.start(Lane::Detail, move |_| {
            let Why {
                topic,
                rows,
                origin,
            } = report();
            Ok(move |app: &mut App| {
                if topic != app.view.topic {
                    app.why.cursor = Cursor::default();
                }
                (app.view.topic, app.view.origin) = (topic, origin);
                app.why.replace(rows);
            })
        });
    }

    /// The work that tells about the cursor of `pane`.
    pub fn why_report(
        &self,
        pane: Pane,
        room: Room,
    ) -> Option<impl FnOnce() -> Why + Send + use<>> {
        let (model, node, survey) = (
            self.model().clone(),
            self.view.node.clone()?,
            self.live.survey.clone(),
        );
        let (key, class) = (
            self.view.pillar.current_path(),
            self.view.classes.current().copied(),
        );
        Some(move || match (pane, key, class) {
            (Pane::Pillar, Some(key), _) => {
                let explanation = explain::explain(&model, &node, &key);
                Why {
                    topic: key.to_string(),
                    rows: report::explain::rows(&explanation, room),
                    origin: explanation.origin(),
                }
            }
            (Pane::Classes, _, Some(class)) => {
                let subject = if class.depth == 0 {
                    node.subject
                } else {
                    Subject::Class(class.name)
                };
                let is_about = |span: Span| {
                    class.state.is_fault()
                        && (Some(span) == class.span || Some(span.file) == class.file)
                };
                let faults = node
                    .diagnostics
                    .iter()
                    .filter(|fault| fault.span.is_some_and(is_about))
                    .flat_map(diagnostics::brief);
                let uses = report::classes::use_rows(
                    &class_use::class_use(&model, survey.as_deref(), &node, subject),
                    node.subject,
                    room,
                );
                Why {
                    topic: class.name.to_string(),
                    rows: faults.chain(uses).collect(),
                    origin: None,
                }
            }
            _ => Why {
                topic: node.subject.name().to_string(),
                rows: report::node::rows(&model, &node, room),
                origin: None,
            },
        })
    }

    /// What the Source pane shows and `e` opens.
    pub fn place(&self) -> Option<Span> {
        match self.pages.last() {
            Some(page) => page.list.current()?.place,
            None if self.focus == Pane::Pillar && self.view.origin.is_some() => self.view.origin,
            None => self
                .why
                .rows
                .iter()
                .skip(if self.focus == Pane::Why {
                    self.why.cursor.index
                } else {
                    0
                })
                .find_map(|row| row.place),
        }
    }
}
