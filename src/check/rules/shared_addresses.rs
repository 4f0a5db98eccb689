//! Nodes that hold the same address or host name.

use super::Findings;
use crate::model::problems::Cause;
use crate::model::{Progress, Survey};
use crate::query::addresses;

pub fn check(survey: &Survey, _: &Progress) -> Findings {
    let collisions = addresses::collisions(survey).into_iter();
    Ok(collisions
        .map(|found| Cause::of_nodes(found.diagnostic, found.nodes))
        .collect())
}
