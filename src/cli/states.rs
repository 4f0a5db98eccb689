//! The `states` command.

use anyhow::Result;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use super::node;
use super::session::{Session, salt_options};
use crate::model::Progress;
use crate::pillar::Subject;
use crate::report::{Row, Tone, states};
use crate::yaml::{Value, record};

pub fn states(session: &Session, name: &str, sls: &[String]) -> Result<()> {
    let Some(node) =
        node::render(session, Subject::Node(name.into()), None).filter(|node| !node.fails())
    else {
        return Ok(());
    };
    let (options, output) = (salt_options(session.common), session.output);
    // A signal only cancels, so that the temporary files with the pillar's secrets are still removed.
    let (progress, mut signals) = (
        std::sync::Arc::new(Progress::default()),
        Signals::new([SIGINT, SIGTERM, SIGHUP])?,
    );
    let watched = progress.clone();
    std::thread::spawn(move || signals.forever().for_each(|_| watched.cancel()));

    let earlier = session
        .common
        .after
        .as_ref()
        .map(|_| &*session.simulation.base);
    let preview = match options.preview(session.model(), earlier, &node, sls, &progress)? {
        Ok(preview) => preview,
        Err(errors) => {
            output.diagnose(&errors, &**session.model());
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
    let data = || {
        record! {
            "node" => name,
            "grains" => options.grains.as_ref().map(|file| file.display().to_string()),
            "states" => Value::list(preview.states.iter().map(states::data)),
            "changes" => preview.changes.as_ref().map(|changes| Value::list(changes.iter().map(states::change_data))),
        }
    };
    output.report(rows, data)
}
