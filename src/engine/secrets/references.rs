//! The keys that a written value refers to. It errs towards too many, which only hides more.

use crate::engine::yaml::{Data, KeyPath, Value, python};

/// How a model writes references.
#[derive(Clone, Copy)]
pub struct Syntax<'a> {
    pub open: &'a str,
    pub close: &'a str,
    pub delimiter: &'a str,
}

fn text_of(value: &Value) -> &str {
    match &value.data {
        Data::Text(text) | Data::Hole(text) => text,
        _ => "",
    }
}

impl Syntax<'_> {
    pub const USUAL: Syntax<'static> = Syntax {
        open: "${",
        close: "}",
        delimiter: ":",
    };

    pub fn has_reference(self, written: &Value) -> bool {
        text_of(written)
            .split_once(self.open)
            .is_some_and(|(_, rest)| rest.contains(self.close))
    }

    pub fn is_lone_reference(self, written: &Value) -> bool {
        self.is_lone(text_of(written))
    }

    pub fn is_lone(self, text: &str) -> bool {
        matches!(self.outermost(text)[..], [inside] if self.open.len() + inside.len() + self.close.len() == text.len())
    }

    /// `None` if a reference holds another.
    pub fn fixed_targets(self, written: &Value) -> Option<Vec<KeyPath>> {
        let fixed = |inside: &str| (!inside.contains(self.open)).then(|| self.path(inside));
        self.outermost(text_of(written))
            .into_iter()
            .map(fixed)
            .collect()
    }

    /// Inner references are looked up in `parameters`.
    pub fn targets(self, written: &Value, parameters: &Value) -> Vec<KeyPath> {
        let target = |inside| self.path(&self.filled(inside, parameters, 0));
        self.outermost(text_of(written))
            .into_iter()
            .map(target)
            .collect()
    }

    fn filled(self, inside: &str, parameters: &Value, depth: usize) -> String {
        let mut text = inside.to_string();
        if depth < crate::engine::source::limits::REFERENCE_NESTING {
            for inner in self.outermost(inside) {
                let path = self.path(&self.filled(inner, parameters, depth + 1));
                if let Some(value) = parameters.descend(&path) {
                    text = text.replace(
                        &[self.open, inner, self.close].concat(),
                        &python::str(&value.data),
                    );
                }
            }
        }
        text
    }

    fn path(self, inside: &str) -> KeyPath {
        KeyPath::of(
            &inside
                .trim_start()
                .split(self.delimiter)
                .collect::<Vec<_>>(),
        )
    }

    /// What stands between the sentinels of each reference that lies inside no other.
    fn outermost(self, text: &str) -> Vec<&str> {
        let (mut found, mut starts) = (Vec::new(), Vec::new());
        if !text.contains(self.open) {
            return found;
        }
        for (index, _) in text.char_indices() {
            if text[index..].starts_with(self.open) {
                starts.push(index + self.open.len());
            } else if text[index..].starts_with(self.close)
                && let Some(start) = starts.pop()
                && starts.is_empty()
            {
                found.extend(text.get(start..index));
            }
        }
        found
    }
}
