//! Turns the faults in an include tree into diagnostics.

use super::resolve::UNMERGED;
use super::{Library, Settings};
use crate::pillar::{Include, IncludeState, IncludeTree};
use crate::source::{Code, Diagnostic, limits};

/// `with_hints` asks for near names, which are too slow to find for every node of a fleet.
pub fn of_includes(
    tree: &IncludeTree,
    library: &dyn Library,
    settings: &Settings,
    with_hints: bool,
) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for (index, include) in tree.0.iter().enumerate().skip(1) {
        let Include { name, span, .. } = *include;
        let at = |code, message: String| Diagnostic::new(code, message).at(span);
        match include.state {
            IncludeState::Merged(_) | IncludeState::Again | IncludeState::Later => {}
            IncludeState::Broken(_) => {
                found.extend(library.class(name).into_iter().flat_map(|class| class.errors.clone()))
            }
            IncludeState::Ignored if !settings.ignore_class_notfound_warning => {}
            IncludeState::Ignored => {
                found.push(at(Code::ClassIgnored, format!("class {name} is not found, and is skipped")))
            }
            IncludeState::Missing => {
                let hint = (with_hints && found.len() < limits::HINTS)
                    .then(|| missing_class_hint(tree, index, library, settings))
                    .flatten();
                found.push(at(Code::ClassNotFound, format!("class {name} is not found")).missing(name).maybe_hint(hint));
            }
            IncludeState::Unresolved => found.push(
                at(Code::ClassNameUnresolved, format!("the class name {name} cannot be resolved")).hint(
                    "a class name sees only the classes listed before it, not its own file's parameters; \
                 the scalar_parameters setting lets it see a node's",
                ),
            ),
            IncludeState::TooDeep => {
                found.push(at(
                    Code::LimitExceeded,
                    format!("classes include each other more than {} deep", limits::INCLUDE_DEPTH),
                ));
            }
            IncludeState::Loop => found.push(include_loop(tree, index)),
        }
    }
    found
}

fn include_loop(tree: &IncludeTree, index: usize) -> Diagnostic {
    let closing = tree.0[index];
    let ring: Vec<&Include> = tree
        .ancestry(index)
        .into_iter()
        .skip(1)
        .skip_while(|include| include.name != closing.name)
        .collect();
    let names: Vec<&str> = ring.iter().map(|include| include.name.as_str()).collect();
    let error = Diagnostic::new(
        Code::ClassLoop,
        format!("classes include each other: {}", names.join(" > ")),
    )
    .at(closing.span);
    ring[..ring.len() - 1]
        .windows(2)
        .fold(error, |error, pair| {
            error.also(
                pair[1].span,
                format!("{} includes {}", pair[0].name, pair[1].name),
            )
        })
}

fn missing_class_hint(
    tree: &IncludeTree,
    index: usize,
    library: &dyn Library,
    settings: &Settings,
) -> Option<String> {
    let name = tree.0[index].name;
    if name.contains(UNMERGED) {
        return Some("the name refers to a parameter that is set more than once, which reclass cannot use in a class name".into());
    }
    if name.contains(&settings.reference.open) {
        return Some(
            "the name refers to a parameter that is itself a reference, which reclass does not follow here"
                .into(),
        );
    }
    let includer = *tree.ancestry(index).iter().rev().nth(1)?;
    let shared = includer
        .name
        .rsplit_once('.')
        .map_or(Some(name.as_str()), |(parent, _)| {
            name.strip_prefix(parent)?.strip_prefix('.')
        });
    let beside_init = shared
        .map(|rest| format!("{}.{rest}", includer.name))
        .filter(|meant| library.class(meant.as_str().into()).is_some());
    match beside_init {
        Some(meant) => Some(format!(
            "did you mean {meant}? In an init.yml, a relative name starts from the folder above"
        )),
        None => library.missing_class_hint(name),
    }
}
