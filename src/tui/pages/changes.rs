//! Each change since the start, and the diff behind it.

use std::sync::Arc;

use super::row_page::RowPage;
use crate::analysis::fleet_diff::FleetDiff;
use crate::model::Survey;
use crate::report::{Row, Tone, changes};
use crate::tui::context::Context;
use crate::tui::part::Action;

pub fn open() -> Action {
    RowPage::following_history("Changes since the start", rows, open_row).open()
}

fn rows(context: &Context) -> Vec<Row> {
    let revisions = &context.history.revisions;
    if revisions.is_empty() {
        return vec![Row::new(
            Tone::Plain,
            "Nothing has changed yet. Each saved file is listed here, with the nodes that it changes.",
        )];
    }
    revisions
        .iter()
        .map(|revision| revision.summary.clone().aside(&revision.time))
        .chain([Row::heading(title_of_sum(context))])
        .collect()
}

fn title_of_sum(context: &Context) -> &'static str {
    match context.simulated_events() {
        0 => "All changes since the start",
        _ => "All changes since the start, the simulated ones included",
    }
}

fn open_row(index: usize, context: &Context) -> Action {
    let Some(revision) = context.history.revisions.get(index) else {
        let surveys = context.history.first_survey.clone().zip(context.survey());
        return open_diff(title_of_sum(context), surveys.map(Into::into), context);
    };
    let kind = if revision.is_simulated {
        "Simulated changes"
    } else {
        "Changes"
    };
    let title = format!("{kind} at {}", revision.time);
    open_diff(&title, revision.surveys.clone(), context)
}

fn open_diff(title: &str, surveys: Option<[Arc<Survey>; 2]>, context: &Context) -> Action {
    let Some([before, after]) = surveys else {
        return Action::say(
            Tone::Plain,
            "Only the latest changes are kept one by one; the last row has them all.",
        );
    };
    let page = RowPage::once(title, context, move |_, progress| {
        let diff = FleetDiff::between(&before, &after, progress)?;
        Ok(changes::fleet_page(&diff))
    });
    page.open()
}
