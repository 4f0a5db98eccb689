//! What only reclass-rs needs: how it writes values into strings, and the refusal of what is not followed here.

use rustc_hash::FxHashSet;

use super::template::{Part, Template};
use super::term::Term;
use crate::pillar::Mode;
use crate::source::{Code, Diagnostic, Fallible, Name, Span};
use crate::yaml::{self, Data, Key, Value, python};

/// Fails a target rather than show a value that reclass-rs would not give. `what` names the cause.
pub(crate) fn not_followed(what: &str, span: Option<Span>) -> Diagnostic {
    let message = format!("reclass-rs has its own way with {what}, which is not followed here");
    Diagnostic::new(Code::NotFollowed, message)
        .at(span)
        .hint("`kapitan inventory -t TARGET` shows this target")
}

/// Where reclass's own quirks have made a value, reclass-rs has another. Leaves only the refusals, if there are any.
pub(crate) fn refuses(diagnostics: &mut Vec<Diagnostic>) -> bool {
    for diagnostic in diagnostics.iter_mut() {
        let what = match diagnostic.code {
            Code::MergeLeak => "a merge over a referenced mapping",
            Code::ReferenceLeak => "a value that is read before it is resolved",
            Code::ClassNameUnresolved
                if diagnostic.missing.is_some_and(|path| path.contains("::")) =>
            {
                "a default value in a class name"
            }
            _ => continue,
        };
        *diagnostic = Diagnostic {
            key: diagnostic.key.take(),
            ..not_followed(what, diagnostic.span)
        };
    }
    let is_refused = diagnostics.iter().any(|it| it.code == Code::NotFollowed);
    diagnostics.retain(|it| !is_refused || it.code == Code::NotFollowed);
    is_refused
}

/// The value that the `text` after `::` in a reference stands for.
pub(crate) fn default_value(text: &str) -> Fallible<Value> {
    /// The positions count from the start of `text`, and so are in no file.
    fn unplaced(value: &Value) -> Value {
        match &value.data {
            Data::List(items) => Value::list(items.iter().map(unplaced)),
            Data::Map(mapping) => mapping
                .iter()
                .map(|(key, it)| (key, unplaced(it)))
                .collect(),
            data => data.clone().into(),
        }
    }
    match yaml::load_as(Name::new(""), text, true) {
        Ok(document) => Ok(unplaced(&document.root)),
        Err(_) => Diagnostic::new(
            Code::BadReference,
            "the default value after :: is not valid YAML",
        )
        .fail(),
    }
}

/// reclass-rs takes `~` and `=` off the keys inside lists too, where they mean nothing.
pub(crate) fn without_prefixes_in_lists(
    value: &Value,
    is_in_list: bool,
    errors: &mut Vec<Diagnostic>,
) -> Value {
    match &value.data {
        Data::List(items) => Value::list(
            items
                .iter()
                .map(|item| without_prefixes_in_lists(item, true, errors)),
        ),
        Data::Map(mapping) => {
            let entry = |(key, item): (Key, &Value)| {
                let bare = key
                    .name
                    .strip_prefix(['~', '='])
                    .filter(|_| is_in_list && key.is_text);
                (
                    bare.map_or(key, Key::from),
                    without_prefixes_in_lists(item, is_in_list, errors),
                )
            };
            let bare = Value::from_iter(mapping.iter().map(entry));
            if bare.members().len() < mapping.len() {
                errors.push(not_followed(
                    "a key that stands with and without a prefix",
                    value.span,
                ));
            }
            bare
        }
        _ => return value.clone(),
    }
    .at(value.span)
}

/// `value` inside a string. `None` where JSON has no spelling for it.
pub(crate) fn spelled(value: &Value) -> Option<String> {
    Some(match &value.data {
        Data::Float(number) => serde_yaml::Number::from(*number).to_string(),
        Data::List(_) | Data::Map(_) => as_json(value)?,
        data => python::str(data).into(),
    })
}

/// Its keys are sorted, and every number is a float.
fn as_json(value: &Value) -> Option<String> {
    let number = |number: f64| {
        number
            .is_finite()
            .then(|| serde_yaml::Number::from(number).to_string())
    };
    let text = |text: &str| serde_json::to_string(text).ok();
    match &value.data {
        Data::Null => Some("null".into()),
        Data::Bool(flag) => Some(flag.to_string()),
        Data::Int(whole) => number(*whole as f64),
        Data::Float(float) => number(*float),
        Data::Text(inner) => text(inner),
        Data::Hole(inner) => text(inner),
        Data::List(items) => {
            let items: Option<Vec<_>> = items.iter().map(as_json).collect();
            Some(format!("[{}]", items?.join(",")))
        }
        Data::Map(mapping) => {
            let entry = |(key, item): (Key, &Value)| {
                Some(format!(
                    "{}:{}",
                    text(&key.name).filter(|_| key.is_text)?,
                    as_json(item)?
                ))
            };
            let mut entries = Vec::from_iter(mapping.iter());
            entries.sort_by_key(|(key, _)| key.name.as_str());
            let entries: Option<Vec<_>> = entries.into_iter().map(entry).collect();
            Some(format!("{{{}}}", entries?.join(",")))
        }
        Data::BigInt(_) | Data::Object(_) => None,
    }
}

/// In reclass-rs a `~` or `=` travels with a referenced mapping, and acts again where that is merged.
pub(crate) fn travelling_prefix(root: &Term) -> Option<Diagnostic> {
    fn in_merge(term: &Term, is_merged: bool, search: &mut PrefixSearch) -> Option<Option<Span>> {
        match term {
            Term::Template(template) => {
                (is_merged && search.is_reached_by(template)).then_some(template.written.span)
            }
            Term::Map(map) => map
                .entries
                .values()
                .iter()
                .find_map(|it| in_merge(it, is_merged, search)),
            Term::Layers(stack) => {
                let is_merged = is_merged || stack.layers.len() > 1;
                stack
                    .layers
                    .iter()
                    .find_map(|layer| in_merge(&layer.term, is_merged, search))
            }
            _ => None,
        }
    }
    let span = in_merge(
        root,
        false,
        &mut PrefixSearch {
            root,
            seen: FxHashSet::default(),
        },
    )?;
    Some(not_followed(
        "a merge of a referenced mapping that has a key with ~ or =",
        span,
    ))
}

struct PrefixSearch<'a> {
    root: &'a Term,
    /// The paths that lead to no prefix, or are being searched.
    seen: FxHashSet<Box<[Name]>>,
}

impl PrefixSearch<'_> {
    fn is_reached_by(&mut self, template: &Template) -> bool {
        let Some(reference) = template.lone_reference() else {
            return false;
        };
        // Of a path that is put together, only the start is known.
        let path = reference
            .fixed
            .clone()
            .unwrap_or_else(|| match &reference.parts[..] {
                [Part::Text(start), ..] => start
                    .split_inclusive(':')
                    .filter_map(|key| key.strip_suffix(':'))
                    .map(Name::new)
                    .collect(),
                _ => Box::default(),
            });
        let mut term = self.root;
        for name in &path {
            match (term, term.get(Key::text(*name))) {
                (Term::Map(_), Some(inner)) => term = inner,
                (Term::Map(_), None) => return false,
                _ => break,
            }
        }
        self.seen.insert(path) && self.is_below(term)
    }

    fn is_below(&mut self, term: &Term) -> bool {
        let has_prefix = |term: &Term| matches!(term, Term::Layers(stack) if stack.layers.iter().any(|it| it.mode != Mode::Merge));
        match term {
            Term::Template(template) => self.is_reached_by(template),
            Term::Map(map) => map
                .entries
                .values()
                .iter()
                .any(|it| has_prefix(it) || self.is_below(it)),
            Term::Layers(stack) => stack.layers.iter().any(|layer| self.is_below(&layer.term)),
            _ => false,
        }
    }
}
