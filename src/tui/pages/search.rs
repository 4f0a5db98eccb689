//! The keys and values of all nodes that match a text, listed by key or by node.

use std::sync::OnceLock;

use anyhow::Result;

use super::row_page::RowPage;
use crate::model::Progress;
use crate::query::search::{Found, Needle};
use crate::report::{Row, diagnostics, search};
use crate::tui::context::Context;
use crate::tui::part::Action;
use crate::workspace::Workspace;

/// What was asked for.
pub enum Query {
    Text(Needle),
    /// The values of one key, or of each that a `*` finds.
    Key(String),
    /// The same, unless no node has such a key and some hold the text.
    KeyOrText(String, Needle),
}

/// The hits, and the key that they are the values of.
struct Answer {
    found: Found,
    key: Option<String>,
}

impl Query {
    fn run(&self, workspace: &Workspace, progress: &Progress) -> Result<Answer> {
        let of_text = |needle| {
            anyhow::Ok(Answer {
                found: workspace.search(needle, None, progress)?,
                key: None,
            })
        };
        let of_key = |key: &String| {
            anyhow::Ok(Answer {
                found: workspace.values_of(key, None, progress)?,
                key: Some(key.clone()),
            })
        };
        match self {
            Self::Text(needle) => of_text(needle),
            Self::Key(key) => of_key(key),
            Self::KeyOrText(key, needle) => {
                let as_key = of_key(key)?;
                if !as_key.found.is_empty() {
                    return Ok(as_key);
                }
                let as_text = of_text(needle)?;
                Ok(if as_text.found.is_empty() {
                    as_key
                } else {
                    as_text
                })
            }
        }
    }
}

impl Answer {
    fn rows(&self, by_node: bool, workspace: &Workspace, progress: &Progress) -> Result<Vec<Row>> {
        let hits = &self.found.hits;
        let mut rows = Vec::from_iter(self.found.gap().iter().flat_map(diagnostics::brief));
        rows.extend(match &self.key {
            Some(key) if self.found.is_empty() => {
                diagnostics::brief(&workspace.no_such_key(key, None, progress)?)
            }
            _ if by_node => search::rows_by_node(hits),
            Some(key) => search::across_rows(key, hits),
            None => search::rows(hits),
        });
        Ok(rows)
    }
}

pub fn open(title: &str, query: Query, context: &Context) -> Action {
    // Both lists are made from one search.
    let known = OnceLock::new();
    let page = RowPage::by_key_or_node(title, context, move |by_node, workspace, progress| {
        let found = match known.get() {
            Some(found) => found,
            None => {
                let found = query.run(workspace, progress)?;
                known.get_or_init(|| found)
            }
        };
        found.rows(by_node, workspace, progress)
    });
    page.open()
}
