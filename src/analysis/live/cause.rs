//! The line of the model behind a value that Salt does not have.

use crate::analysis::diff::{Blame, Change};
use crate::pillar::{Rendered, winner};
use crate::source::limits;
use crate::yaml::{KeyPath, Value};

/// Follows references as long as they lead to a value that differs from Salt's too. Salt keeps no
/// places, so a value that the model no longer has is without a line.
pub fn of(change: &Change, theirs: &Value, node: &Rendered) -> Option<Blame> {
    change.after.as_ref()?;
    if change.path.starts_with(&KeyPath::of(&["__reclass__"])) {
        let added = Change {
            before: None,
            ..change.clone()
        };
        return added.find_cause(node, node);
    }
    let (mut path, mut span) = (change.path.clone(), None);
    for _ in 0..limits::REFERENCE_DEPTH {
        let contributions = node.contributions(&path);
        let Some(winner) = winner(&contributions) else {
            break;
        };
        span = winner.written.span.or(span);
        let mut targets = winner
            .links
            .iter()
            .rev()
            .filter_map(|link| link.target.as_ref());
        match targets.find(|target| theirs.descend(target) != node.parameters.descend(target)) {
            Some(target) => path = target.clone(),
            None => break,
        }
    }
    Some(Blame {
        span: span?,
        removed: false,
    })
}
