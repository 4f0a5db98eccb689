//! Finds the nodes that the filter keeps, after each change to it or to the model.

use std::sync::Arc;

use crate::tui::context::Context;
use crate::tui::filter::Selection;
use crate::tui::jobs::{Inputs, Task};

pub struct Selector {
    task: Task<Selection>,
    inputs: Inputs<u64>,
}

impl Selector {
    pub fn new() -> Self {
        Self {
            task: Task::in_lane("filter"),
            inputs: Inputs::default(),
        }
    }

    pub fn update(&mut self, context: &mut Context) {
        if self.inputs.change_to(context.versions.workspace) {
            let filter = context.filter.clone();
            if filter.is_empty() {
                self.task.cancel();
                if context.selection.is_some() {
                    context.set_selection(None);
                }
            } else {
                context.start_unfiltered(&mut self.task, move |workspace, progress| {
                    filter.select(workspace, progress)
                });
            }
        }
        if let Some(selection) = self.task.take() {
            context.set_selection(Some(Arc::new(selection)));
        }
        context.awaits_selection = self.task.is_running();
    }
}
