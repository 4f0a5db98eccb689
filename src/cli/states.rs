//! The `states` command.

use anyhow::Result;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use super::invocation::Invocation;
use super::node;
use crate::model::Progress;
use crate::pillar::Subject;
use crate::report::documents::states::States;
use crate::report::{Row, Tone, states};

pub fn states(call: &Invocation, name: &str, sls: &[String]) -> Result<()> {
    let Some(node) =
        node::render(call, Subject::Node(name.into()), None).filter(|node| !node.fails())
    else {
        return Ok(());
    };
    let (options, output) = (&call.workspace.options().salt, call.output);
    // A signal only cancels, so that the temporary files with the pillar's secrets are still removed.
    let (progress, mut signals) = (
        std::sync::Arc::new(Progress::default()),
        Signals::new([SIGINT, SIGTERM, SIGHUP])?,
    );
    let watched = progress.clone();
    std::thread::spawn(move || signals.forever().for_each(|_| watched.cancel()));

    let earlier = call
        .workspace
        .is_hypothetical()
        .then(|| &**call.workspace.disk());
    let preview = match call
        .workspace
        .states(node.subject, sls, earlier, &progress)?
    {
        Ok(preview) => preview,
        Err(errors) => {
            output.diagnose(&errors, &**call.model());
            return Ok(());
        }
    };
    let rows = || {
        let listed = preview
            .changes
            .as_deref()
            .map_or_else(|| states::rows(&preview.states), states::change_rows);
        [
            listed,
            vec![Row::default(), Row::new(Tone::Dim, options.footnote())],
        ]
        .concat()
    };
    output.report(rows, |_| {
        States::new(node.subject.name(), options.grains.as_deref(), &preview)
    })
}
