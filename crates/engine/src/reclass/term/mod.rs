//! Parameters before their references are known.

mod layers;

use std::sync::{Arc, OnceLock};

pub(crate) use layers::{Layer, Layers, ListId};

use super::template::{Parsed, Template};
use super::{Behaviour, Settings};
use crate::pillar::Mode;
use crate::source::{Diagnostic, Span};
use crate::yaml::{Data, Key, Mapping, Shape, Step, Value};

/// A value as the files give it: references are parsed, and values that meet at one key are all kept.
#[derive(Clone, Debug)]
pub(crate) enum Term {
    /// In a shortcut, also a finished list or mapping into which nothing is merged.
    Scalar(Value),
    Template(Arc<Template>),
    List(Arc<List>),
    Map(Arc<Map>),
    Layers(Arc<Layers>),
}

/// A result that is worked out once and shared by every node. A copy is about to change, so it starts empty.
#[derive(Debug)]
pub(crate) struct Memo<T>(OnceLock<T>);

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self(OnceLock::new())
    }
}

impl<T> Clone for Memo<T> {
    fn clone(&self) -> Self {
        Self::default()
    }
}

/// A list of terms.
#[derive(Debug)]
pub(crate) struct List {
    pub(crate) items: Vec<Term>,
    pub(crate) span: Option<Span>,
    settled: Memo<Option<Box<Value>>>,
}

/// A mapping of terms, into which several files may be merged.
#[derive(Clone, Debug, Default)]
pub(crate) struct Map {
    pub(crate) entries: Mapping<Term>,
    /// The last place that added to it.
    pub(crate) span: Option<Span>,
    pub(crate) earlier_spans: Vec<Span>,
    /// A merge would change none of its keys, however deep, so it can be shared as it is.
    pub(crate) normal: bool,
    /// Made by Python's `dict.copy`, which matters for its hash order.
    pub(crate) is_copy: bool,
    pub(crate) settled: Memo<Option<Box<Value>>>,
}

impl Default for Term {
    fn default() -> Self {
        Self::Map(Arc::new(Map {
            normal: true,
            ..Map::default()
        }))
    }
}

impl Term {
    /// Reads the references in `value`. A string that does not parse becomes a hole and an error.
    pub(crate) fn compile(
        value: &Value,
        settings: &Settings,
        errors: &mut Vec<Diagnostic>,
    ) -> Self {
        Self::build(
            value,
            settings,
            &mut |scalar| match Template::parse(scalar, settings) {
                Ok(Parsed::Literal(value)) => Self::Scalar(value),
                Ok(Parsed::Composite(value)) => Self::layers(vec![Layer {
                    is_composite: true,
                    ..Layer::plain(Self::Scalar(value))
                }]),
                Ok(Parsed::Template(template)) => Self::Template(Arc::new(template)),
                Err(error) => {
                    errors.push(*error);
                    let text = scalar.as_text().unwrap_or_default();
                    Self::Scalar(Value::new(Data::Hole(text.into()), scalar.span))
                }
            },
        )
    }

    /// For a value that is already rendered: its strings are only text.
    pub(crate) fn literal(value: &Value, settings: &Settings) -> Self {
        Self::build(value, settings, &mut |scalar| Self::Scalar(scalar.clone()))
    }

    fn build(value: &Value, settings: &Settings, scalar: &mut dyn FnMut(&Value) -> Self) -> Self {
        match &value.data {
            Data::List(items) => Self::list(
                items
                    .iter()
                    .map(|item| Self::build(item, settings, scalar))
                    .collect(),
                value.span,
            ),
            Data::Map(mapping) => {
                let mut entries = mapping.map(|item| Self::build(item, settings, scalar));
                if !settings.has(Behaviour::LowerCaseKeys)
                    && entries.keys().iter().any(|key| !key.is_text)
                {
                    let spelled = entries
                        .iter()
                        .map(|(key, item)| (key.with_capital(), item.clone()));
                    entries = spelled.collect();
                }
                Self::map(entries, value.span, settings)
            }
            _ => scalar(value),
        }
    }

    pub(crate) fn list(items: Vec<Term>, span: Option<Span>) -> Self {
        Self::List(Arc::new(List {
            items,
            span,
            settled: Memo::default(),
        }))
    }

    pub(crate) fn map(entries: Mapping<Term>, span: Option<Span>, settings: &Settings) -> Self {
        let normal = entries
            .iter()
            .all(|(key, term)| is_normal_entry(key, term, settings));
        Self::Map(Arc::new(Map {
            entries,
            span,
            normal,
            ..Map::default()
        }))
    }

    pub(crate) fn layers(layers: Vec<Layer>) -> Self {
        Self::Layers(Arc::new(Layers {
            layers,
            collapsed: Memo::default(),
        }))
    }

    pub(crate) fn get(&self, key: Key) -> Option<&Term> {
        if let Self::Map(map) = self {
            map.entries.get(key)
        } else {
            None
        }
    }

    pub(crate) fn child(&self, step: Step) -> Option<&Term> {
        match (self, step) {
            (Self::List(list), Step::Index(index)) => list.items.get(index),
            (_, Step::Key(key)) => self.get(key),
            _ => None,
        }
    }

    /// What stacked values amount to, if that is known without references. Otherwise itself.
    pub(crate) fn outcome(&self, settings: &Settings) -> &Term {
        match self {
            Self::Layers(layers) => layers.collapsed(settings).unwrap_or(self),
            _ => self,
        }
    }

    /// What it adds when lists are joined: its items, or else itself.
    pub(crate) fn as_items(&self) -> &[Term] {
        match self {
            Self::List(list) => &list.items,
            _ => std::slice::from_ref(self),
        }
    }

    pub(crate) fn span(&self) -> Option<Span> {
        match self {
            Self::Scalar(value) => value.span,
            Self::Template(template) => template.written.span,
            Self::List(list) => list.span,
            Self::Map(map) => map.span,
            Self::Layers(layers) => layers.layers.last()?.term.span(),
        }
    }

    /// `None` if references decide it.
    pub(crate) fn shape(&self) -> Option<Shape> {
        match self {
            Self::Scalar(value) => Some(value.shape()),
            Self::List(_) => Some(Shape::List),
            Self::Map(_) => Some(Shape::Map),
            Self::Template(_) | Self::Layers(_) => None,
        }
    }

    /// The value, if it needs no reference and so is the same for every node.
    pub(crate) fn settled(&self, settings: &Settings) -> Option<&Value> {
        let settle = |terms: &[Term]| {
            let all_settled = terms.iter().all(|term| term.settled(settings).is_some());
            all_settled.then(|| {
                let value = |term: &Term| term.settled(settings).cloned().unwrap_or_default();
                Vec::from_iter(terms.iter().map(value))
            })
        };
        match self {
            Self::Scalar(value) => Some(value),
            Self::Template(_) => None,
            Self::Layers(layers) => layers.collapsed(settings)?.settled(settings),
            Self::List(list) => list
                .settled
                .0
                .get_or_init(|| Some(Value::list(settle(&list.items)?).at(list.span).into()))
                .as_deref(),
            Self::Map(map) => {
                let value = |values| {
                    Value::from(Mapping::from_parts(map.entries.keys().clone(), values))
                        .at(map.span)
                };
                map.settled
                    .0
                    .get_or_init(|| settle(map.entries.values()).map(value).map(Box::new))
                    .as_deref()
            }
        }
    }

    /// As it stands in the files, references unresolved. Of several layers, the strongest.
    pub(crate) fn written(&self) -> Value {
        match self {
            Self::Scalar(value) => value.clone(),
            Self::Template(template) => template.written.clone(),
            Self::List(list) => Value::list(list.items.iter().map(Self::written)).at(list.span),
            Self::Map(map) => Value::from(map.entries.map(Self::written)).at(map.span),
            Self::Layers(layers) => layers
                .layers
                .last()
                .map_or(Value::NULL, |layer| layer.term.written()),
        }
    }

    /// The template, if there is no other layer.
    pub(crate) fn lone_template(&self) -> Option<&Template> {
        match self {
            Self::Template(template) => Some(template),
            Self::Layers(layers) if layers.layers.len() == 1 => {
                layers.layers[0].term.lone_template()
            }
            _ => None,
        }
    }

    /// The first text with a query in it and no reference, as in `x$[ exports:a ]`, at a key that has no other kind
    /// of value. reclass takes such a key for plain, and renders it before it has an inventory.
    pub(crate) fn query_in_plain_text(&self) -> Option<&Template> {
        match self {
            Self::Scalar(_) => None,
            Self::Template(template) => {
                let is_plain = template.parts.len() > 1
                    && template
                        .parts
                        .iter()
                        .all(|part| !matches!(part, super::template::Part::Reference(_)));
                is_plain.then_some(template)
            }
            Self::List(list) => list.items.iter().find_map(Self::query_in_plain_text),
            Self::Map(map) => map
                .entries
                .values()
                .iter()
                .find_map(Self::query_in_plain_text),
            Self::Layers(stack) => {
                let mut texts = stack
                    .layers
                    .iter()
                    .map(|layer| match (&layer.term, layer.mode) {
                        (Self::Template(_), Mode::Merge) => layer.term.query_in_plain_text(),
                        _ => None,
                    });
                texts.try_fold(None, |_, text| text.map(Some))?
            }
        }
    }

    /// The templates that are rendered to give this very key.
    pub(crate) fn own_templates(&self) -> impl Iterator<Item = &Template> {
        let layers = if let Self::Layers(layers) = self {
            &layers.layers[..]
        } else {
            &[]
        };
        let terms = std::iter::once(self).chain(layers.iter().map(|layer| &layer.term));
        terms.filter_map(|term| {
            if let Self::Template(template) = term {
                Some(&**template)
            } else {
                None
            }
        })
    }

    pub(crate) fn for_each_template<'a>(&'a self, visit: &mut dyn FnMut(&'a Template)) {
        match self {
            Self::Scalar(_) => {}
            Self::Template(template) => visit(template),
            Self::List(list) => list
                .items
                .iter()
                .for_each(|item| item.for_each_template(visit)),
            Self::Map(map) => map
                .entries
                .values()
                .iter()
                .for_each(|item| item.for_each_template(visit)),
            Self::Layers(layers) => layers
                .layers
                .iter()
                .for_each(|layer| layer.term.for_each_template(visit)),
        }
    }

    pub(crate) fn holds_template(&self) -> bool {
        let mut found = false;
        self.for_each_template(&mut |_| found = true);
        found
    }

    /// Tells shared templates and layers apart from equal ones.
    pub(crate) fn identity(&self) -> Option<usize> {
        match self {
            Self::Template(template) => Some(Arc::as_ptr(template).addr()),
            Self::Layers(layers) => Some(Arc::as_ptr(layers).addr()),
            _ => None,
        }
    }
}

pub(crate) fn is_normal_entry(key: Key, term: &Term, settings: &Settings) -> bool {
    let is_sound_text = || {
        key.is_text
            && !key.name.is_empty()
            && (settings.has(Behaviour::UnicodeText) || key.name.is_ascii())
    };
    (!settings.has(Behaviour::TextKeys) || is_sound_text())
        && settings.split_prefix(&key.name).0 == Mode::Merge
        && !matches!(term, Term::Map(map) if !map.normal)
}
