//! The values that the key under the cursor has on all nodes.

use super::row_page::RowPage;
use crate::report::search;
use crate::tui::context::Context;
use crate::tui::part::Action;

pub fn open(context: &Context) -> Option<Action> {
    let key = context.key.as_ref()?.to_string();
    let page = RowPage::once("Across the fleet", context, move |workspace, progress| {
        let hits = workspace.values_of(&key, None, progress)?;
        Ok(search::across_rows(&key, &hits))
    });
    Some(page.open())
}
