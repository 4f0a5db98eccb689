//! Tells the search for secrets what reclass's parser finds in a text.

use super::template::{Part, Reference};
use super::{Settings, parser};
use crate::engine::secrets::{Piece, References, Syntax, Target};
use crate::engine::yaml::KeyPath;

impl Syntax for Settings {
    fn references(&self, text: &str) -> Option<References> {
        if !text.contains(&self.reference.open) {
            return None;
        }
        // The references before a faulty one still name secrets. A few tries keep a long text cheap.
        const MOST_TRIES: usize = 8;
        let ends = text
            .rmatch_indices(&self.reference.close)
            .map(|(at, close)| at + close.len());
        let mut starts = std::iter::once(text.len()).chain(ends).take(MOST_TRIES);
        let (end, parts) =
            starts.find_map(|end| Some((end, parser::parse(&text[..end], self).ok()?)))?;
        let targets = Vec::from_iter(parts.iter().filter_map(|part| match part {
            Part::Reference(reference) => Some(target(reference, self)),
            _ => None,
        }));
        (!targets.is_empty()).then_some(References {
            is_lone: parts.len() == 1 && end == text.len(),
            targets,
        })
    }
}

fn target(reference: &Reference, settings: &Settings) -> Target {
    if let Some(names) = &reference.fixed {
        return Target::Fixed(KeyPath::of(&Vec::from_iter(
            names.iter().map(|name| name.as_str()),
        )));
    }
    let piece = |part: &Part| match part {
        Part::Reference(inner) => Piece::Inner(target(inner, settings)),
        _ => Piece::Text(part.python_str(settings)),
    };
    Target::Varying {
        pieces: reference.parts.iter().map(piece).collect(),
        delimiter: settings.delimiter.clone(),
    }
}
