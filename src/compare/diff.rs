//! The differences between two pillars, and the line behind each.

use similar::{Algorithm, DiffTag};

use crate::engine::pillar::{Contribution, Rendered, winner};
use crate::engine::source::{Span, limits};
use crate::engine::yaml::{Data, KeyPath, Step, Value};
use crate::model::Snapshot;

#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    pub path: KeyPath,
    pub before: Option<Value>,
    pub after: Option<Value>,
    pub cause: Option<Blame>,
}

/// The line that causes a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Blame {
    pub span: Span,
    /// The line is on the "before" side only.
    pub removed: bool,
}

/// Sorted by path, and without causes.
pub fn changes(before: &Value, after: &Value) -> Vec<Change> {
    let mut found = Vec::new();
    compare(Some(before), Some(after), &mut Vec::new(), &mut found);
    found.sort_by(|a, b| a.path.cmp(&b.path));
    found
}

fn compare(
    before: Option<&Value>,
    after: Option<&Value>,
    path: &mut Vec<Step>,
    found: &mut Vec<Change>,
) {
    if before == after {
        return;
    }
    let mut descend = |step, before, after| {
        path.push(step);
        compare(before, after, path, found);
        path.pop();
    };
    match (
        before.map(|value| &value.data),
        after.map(|value| &value.data),
    ) {
        (Some(Data::Map(old)), Some(Data::Map(new))) => {
            for (key, was, is) in old.beside(new) {
                descend(Step::Key(key), Some(was), is);
            }
            for (key, is, _) in new.beside(old).filter(|(.., was)| was.is_none()) {
                descend(Step::Key(key), None, Some(is));
            }
        }
        (Some(Data::List(old)), Some(Data::List(new))) => {
            let digests = |items: &[Value]| items.iter().map(Value::digest).collect::<Vec<_>>();
            for operation in
                similar::capture_diff_slices(Algorithm::Myers, &digests(old), &digests(new))
            {
                match operation.as_tag_tuple() {
                    (DiffTag::Equal, ..) => {}
                    (_, gone, come) if gone.len() == come.len() => gone
                        .zip(come)
                        .for_each(|(was, is)| descend(Step::Index(is), old.get(was), new.get(is))),
                    (_, gone, come) => {
                        gone.for_each(|index| descend(Step::Index(index), old.get(index), None));
                        come.for_each(|index| descend(Step::Index(index), None, new.get(index)));
                    }
                }
            }
        }
        _ => found.push(Change {
            path: path[..].into(),
            before: before.cloned(),
            after: after.cloned(),
            cause: None,
        }),
    }
}

impl Change {
    /// Follows references that are the same on both sides, down to the line that is not.
    pub fn find_cause(&self, before: &Rendered, after: &Rendered) -> Option<Blame> {
        if self
            .path
            .starts_with(&KeyPath::of(&["__reclass__", "classes"]))
        {
            let (side, class) = self
                .after
                .as_ref()
                .map(|class| (after, class))
                .or(self.before.as_ref().map(|class| (before, class)))?;
            let include = side
                .tree
                .0
                .iter()
                .find(|include| class.as_text() == Some(&include.name))?;
            return Some(Blame {
                span: include.span?,
                removed: self.after.is_none(),
            });
        }
        let side = |node: &Rendered, value: &Option<Value>| {
            if value.is_some() {
                node.contributions(&self.path)
            } else {
                Vec::new()
            }
        };
        let (mut old, mut new) = (side(before, &self.before), side(after, &self.after));
        for _ in 0..limits::REFERENCE_DEPTH {
            let at = |item: &Contribution, removed| {
                Some(Blame {
                    span: item.written.span?,
                    removed,
                })
            };
            let (was, is) = match (winner(&old).cloned(), winner(&new).cloned()) {
                (Some(was), Some(is)) => (was, is),
                (was, None) => {
                    return new
                        .iter()
                        .find_map(|lost| {
                            Some(Blame {
                                span: lost.replaced_at?,
                                removed: false,
                            })
                        })
                        .or_else(|| at(&was?, true));
                }
                (None, Some(is)) => return at(&is, false),
            };
            if !same_line(&was, &is) {
                let uncovered = old.iter().any(|item| same_line(item, &is))
                    && !new.iter().any(|item| same_line(item, &was));
                return if uncovered {
                    at(&was, true)
                } else {
                    at(&is, false)
                };
            }
            let mut targets = is
                .links
                .iter()
                .rev()
                .filter_map(|link| link.target.as_ref());
            let Some(target) = targets.find(|target| {
                before.parameters.descend(target) != after.parameters.descend(target)
            }) else {
                return at(&is, false);
            };
            (old, new) = (before.contributions(target), after.contributions(target));
        }
        None
    }
}

/// Line numbers shift with every edit, so a line is known by its file and content.
fn same_line(a: &Contribution, b: &Contribution) -> bool {
    a.written == b.written
        && a.mode == b.mode
        && a.written.span.map(|span| span.file) == b.written.span.map(|span| span.file)
}

/// How two nodes of one model differ.
pub fn between_nodes(model: &Snapshot, before: &Rendered, after: &Rendered) -> Vec<Change> {
    let mut found = changes(&model.pillar(before), &model.pillar(after));
    // The class lists are long, and say less than the values.
    found.sort_by_key(|change| change.path.starts_with(&KeyPath::of(&["__reclass__"])));
    found
        .into_iter()
        .map(|change| Change {
            cause: change.find_cause(before, after),
            ..change
        })
        .collect()
}
