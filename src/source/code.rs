//! The stable diagnostic codes. `docs/diagnostics.md` explains each one, and a test holds it to this list.

use std::fmt;
use std::str::FromStr;

use super::words;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Severity {
    Error,
    Warning,
    Note,
}

impl Severity {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Note => "note",
        }
    }
}

macro_rules! codes {
    ($($variant:ident $name:literal $severity:ident,)*) => {
        /// Declared in the order in which causes are best worked through.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Code { $($variant,)* }

        impl Code {
            pub const ALL: &[Code] = &[$(Code::$variant,)*];

            pub fn as_str(self) -> &'static str {
                match self { $(Code::$variant => $name,)* }
            }

            pub fn severity(self) -> Severity {
                match self { $(Code::$variant => Severity::$severity,)* }
            }
        }
    };
}

codes! {
    BadConfig "bad-config" Error,
    DuplicateName "duplicate-name" Error,
    Unreadable "unreadable" Error,
    NotUtf8 "not-utf8" Error,
    ConflictMarker "conflict-marker" Error,
    YamlSyntax "yaml-syntax" Error,
    YamlStructure "yaml-structure" Error,
    BadSection "bad-section" Error,
    EmptyKey "empty-key" Error,
    BadReference "bad-reference" Error,
    BadQuery "bad-query" Error,
    LimitExceeded "limit-exceeded" Error,
    NodeNotFound "node-not-found" Error,
    ClassNotFound "class-not-found" Error,
    ClassNameUnresolved "class-name-unresolved" Error,
    ClassLoop "class-loop" Error,
    TypeClash "type-clash" Error,
    ConstantChanged "constant-changed" Error,
    ReferenceLoop "reference-loop" Error,
    UndefinedReference "undefined-reference" Error,
    QueryFailed "query-failed" Error,
    KeyNotFound "key-not-found" Error,
    BadEvent "bad-event" Error,
    MasterBroken "master-broken" Error,
    MalformedExpression "malformed-expression" Error,
    MalformedRule "malformed-rule" Error,
    GeneratedFolderAbsent "generated-folder-absent" Error,
    MappingValue "mapping-value" Error,
    NodeListFails "node-list-fails" Error,
    OverridesMalformed "overrides-malformed" Error,
    RegenerationFails "regeneration-fails" Error,
    StateError "state-error" Error,
    ConfigMismatch "config-mismatch" Warning,
    SymlinkLoop "symlink-loop" Warning,
    DanglingLink "dangling-link" Warning,
    UnusedBrokenFile "unused-broken-file" Warning,
    ClassIgnored "class-ignored" Warning,
    OverwrittenReference "overwritten-missing-reference" Warning,
    ReferenceLeak "reference-leak" Warning,
    MergeLeak "merge-leak" Warning,
    DuplicateKey "duplicate-key" Warning,
    UnknownSection "unknown-section" Warning,
    SectionAsString "section-as-string" Warning,
    SurprisingNumber "surprising-number" Warning,
    UnusedClass "unused-class" Warning,
    UnusedParam "unused-param" Warning,
    DuplicateFile "duplicate-file" Warning,
    ReplaceLeft "replace-left" Warning,
    EventFails "event-fails" Warning,
    UnfilledPlaceholder "unfilled-placeholder" Warning,
    NearMiss "near-miss" Warning,
    UnknownOperator "unknown-operator" Warning,
    RuleClassMissing "rule-class-missing" Warning,
    NoExpression "no-expression" Warning,
    EmptyValue "empty-value" Warning,
    ValueDropped "value-dropped" Warning,
    OrderDependent "order-dependent" Warning,
    NodeExists "node-exists" Warning,
    OverrideLost "override-lost" Warning,
    OverrideNoEffect "override-no-effect" Warning,
    OverrideLeft "override-left" Warning,
    NodeOverwritten "node-overwritten" Warning,
    GeneratedDrift "generated-drift" Warning,
    ValueRetyped "value-retyped" Warning,
    NoReactor "no-reactor" Warning,
    StorageDisabled "storage-disabled" Warning,
    ShellVariable "shell-variable" Warning,
    NoClasses "no-classes" Note,
    NodeReturns "node-returns" Note,
    UnknownNode "unknown-node" Note,
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl FromStr for Code {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::ALL
            .iter()
            .copied()
            .find(|code| code.as_str() == text)
            .ok_or_else(
                || match words::near(text, Self::ALL.iter().map(|code| code.as_str())) {
                    Some(near) => format!("no such code; did you mean {near}?"),
                    None => "no such code; a diagnostic shows its code in square brackets".into(),
                },
            )
    }
}
