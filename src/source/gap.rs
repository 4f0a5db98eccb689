//! What an answer could not see. An answer carries its gaps, and this file alone gives them words and a status.

use super::{Code, Diagnostic, Name, words};

/// Something that was asked about and not looked at.
#[derive(Clone, Debug)]
pub enum Gap {
    /// A formula's templates read these grains, which neither the model nor Salt gave.
    UnknownGrains(Vec<Name>),
    /// A formula's templates called these functions, which were not run.
    RefusedCalls(Vec<Name>),
}

impl Gap {
    /// A warning that makes the exit status 1, unless `--allow` names its code.
    pub fn diagnostic(self) -> Diagnostic {
        let warning = match self {
            Self::UnknownGrains(grains) => Diagnostic::new(
                Code::GrainUnknown,
                format!(
                    "the templates read grains that are not known here: {}",
                    words::some_of(&grains, usize::MAX)
                ),
            )
            .hint("give them with --grains FILE; `salt-call grains.items --out=yaml` on the minion writes one"),
            Self::RefusedCalls(functions) => Diagnostic::new(
                Code::CallRefused,
                format!(
                    "the templates call what may change or ask a machine, and it was not run: {}",
                    words::some_of(&functions, usize::MAX)
                ),
            )
            .hint("the minion may get other states than these"),
        };
        Diagnostic {
            is_gap: true,
            ..warning
        }
    }
}
