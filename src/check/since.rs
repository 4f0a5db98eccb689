//! Which of `check`'s findings are new since an older state of the model.

use crate::check::lint;
use crate::check::unused::Unused;
use crate::engine::source::{Diagnostic, Name};
use crate::model::problems::{self, Cause, surplus};
use crate::model::{Cancelled, Progress, Survey};

pub struct Since {
    /// Each with only the nodes for which it is new.
    pub new: Vec<Cause>,
    /// As the older model had them.
    pub fixed: Vec<Cause>,
}

/// `sides` are the older and the newer. A fault that `cannot_date` is new, as nothing shows it to be old.
pub fn since(
    sides: [(&Survey, Option<&Unused>); 2],
    cannot_date: &dyn Fn(&Diagnostic) -> bool,
    progress: &Progress,
) -> Result<Since, Cancelled> {
    let [of_before, of_after] =
        sides.map(|(survey, unused)| lint::beside_rendering(survey, unused, progress));
    let ([(before, _), (after, _)], of_before, of_after) = (sides, of_before?, of_after?);
    Ok(Since {
        new: only_in(after, &of_after, before, &of_before, cannot_date),
        fixed: only_in(before, &of_before, after, &of_after, &|_| false),
    })
}

fn only_in(
    survey: &Survey,
    beside: &[Cause],
    other: &Survey,
    others_beside: &[Cause],
    is_void: &dyn Fn(&Diagnostic) -> bool,
) -> Vec<Cause> {
    let file = |fault: &Diagnostic| fault.span.map(|span| span.file);
    let mut causes = problems::causes_only_in(survey, other, is_void);

    // A fault of a rule or an address counts for each of its nodes, so that a wider reach is new.
    fn by_node(causes: &[Cause]) -> Vec<(usize, &Diagnostic, Option<Name>)> {
        let each = causes.iter().enumerate().flat_map(|(index, cause)| {
            let nodes = cause
                .nodes
                .iter()
                .copied()
                .map(Some)
                .chain(cause.nodes.is_empty().then_some(None));
            nodes.map(move |node| (index, &cause.diagnostic, node))
        });
        each.collect()
    }
    let (ours, theirs) = (by_node(beside), by_node(others_beside));

    for new in surplus(
        &ours,
        &theirs,
        |(_, fault, node)| (fault.identity(), *node),
        |(_, fault, _)| file(fault),
    )
    .chunk_by(|a, b| a.0 == b.0)
    {
        causes.push(Cause {
            nodes: new.iter().filter_map(|(_, _, node)| *node).collect(),
            ..beside[new[0].0].clone()
        });
    }
    problems::sort(&mut causes);
    causes
}
