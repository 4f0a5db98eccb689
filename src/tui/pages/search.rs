//! The keys and values of all nodes that match a text.

use super::row_page::RowPage;
use crate::analysis::search::Needle;
use crate::report::search;
use crate::tui::context::Context;
use crate::tui::part::Action;

pub fn open(text: &str, needle: Needle, context: &Context) -> Action {
    let title = format!("{text} in every node");
    let page = RowPage::once(title, context, move |workspace, progress| {
        Ok(search::rows(&workspace.search(&needle, None, progress)?))
    });
    page.open()
}
