//! The commands `addresses` and `add-node`.

use anyhow::Result;

use super::invocation::Invocation;
use super::output::with_progress;
use crate::engine::source::{Code, Diagnostic, Gap};
use crate::report::addresses;
use crate::report::documents::addresses::Addresses;

pub fn addresses(call: &Invocation) -> Result<()> {
    let plan = with_progress(|progress| call.workspace.address_plan(progress))?;
    let gap = plan
        .gap()
        .or(call.model().nodes().is_empty().then_some(Gap::NoNodes));
    let gap = gap.map(|gap| gap.of_list(plan.subnets.is_empty()));
    call.output.diagnose(&gap, &**call.model());
    call.output
        .report(|| addresses::rows(&plan), |_| Addresses::new(&plan))
}

/// Only a patch that does no harm is printed, as it may go straight into `git apply`.
pub fn add_node(call: &Invocation, name: &str, like: &str) -> Result<()> {
    let (output, model) = (call.output, &**call.model());
    let proposal = match with_progress(|progress| call.workspace.propose_node(name, like, progress))
    {
        Ok(proposal) => proposal,
        Err(error) => {
            output.diagnose([&*error.downcast::<Box<Diagnostic>>()?], model);
            return Ok(());
        }
    };
    output.write_to_stderr(addresses::verdict_rows(&proposal));
    proposal.gap.iter().for_each(|gap| _ = output.admit(gap));

    let refuse = |reason| {
        Diagnostic::new(
            Code::NotProposed,
            format!("no patch is printed, as {reason}"),
        )
    };
    if proposal.effect.is_harmful() {
        output.diagnose([&refuse("it would do harm")], model);
    } else if addresses::shows_a_secret(&proposal.change, &output.secrets()) {
        output.diagnose(
            [&refuse("its lines hold a secret").hint("--reveal prints it")],
            model,
        );
    } else if !output.has_failed() {
        output.write(&proposal.patch)?;
    }
    Ok(())
}
