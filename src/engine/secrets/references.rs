//! The references in a written value, as the model's own engine reads them.

use std::borrow::Cow;

use crate::engine::yaml::{Data, KeyPath, Value, python};

/// An engine's reader of references.
pub trait Syntax: Send + Sync {
    /// `None` if `text` holds no reference.
    fn references(&self, text: &str) -> Option<References>;
}

pub struct References {
    /// The text is one reference and nothing else.
    pub is_lone: bool,
    /// Of each reference that lies inside no other.
    pub targets: Vec<Target>,
}

/// The key that a reference names.
pub enum Target {
    Fixed(KeyPath),
    /// Inner references make it differ from node to node.
    Varying {
        pieces: Vec<Piece>,
        delimiter: String,
    },
}

pub enum Piece {
    Text(String),
    Inner(Target),
}

impl References {
    pub(super) fn of(written: &Value, syntax: Option<&dyn Syntax>) -> Option<Self> {
        match &written.data {
            Data::Text(text) | Data::Hole(text) => syntax?.references(text),
            _ => None,
        }
    }

    pub(super) fn vary(&self) -> bool {
        self.targets
            .iter()
            .any(|target| matches!(target, Target::Varying { .. }))
    }

    /// The keys that they name in the node that has `parameters`.
    pub(super) fn keys<'a>(
        &'a self,
        parameters: &'a Value,
    ) -> impl Iterator<Item = Cow<'a, KeyPath>> {
        self.targets.iter().map(|target| target.key(parameters))
    }
}

impl Target {
    fn key(&self, parameters: &Value) -> Cow<'_, KeyPath> {
        let (pieces, delimiter) = match self {
            Self::Fixed(key) => return Cow::Borrowed(key),
            Self::Varying { pieces, delimiter } => (pieces, delimiter),
        };
        let spelt = |piece: &Piece| match piece {
            Piece::Text(text) => text.clone(),
            Piece::Inner(inner) => {
                let value = parameters.descend(&inner.key(parameters));
                value.map_or_else(String::new, |value| python::str(&value.data).into())
            }
        };
        let path: String = pieces.iter().map(spelt).collect();
        Cow::Owned(KeyPath::of(&Vec::from_iter(path.split(delimiter.as_str()))))
    }
}
