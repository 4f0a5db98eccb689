//! Works out, for one key, which written values made it and which lost.

use std::sync::Arc;

use super::Settings;
use super::merge::{Meeting, layers_of, meet};
use super::resolve::python_index;
use super::template::{Part, Template};
use super::term::Term;
use crate::pillar::{Contribution, Fate, Link, Mode, Origins};
use crate::source::Span;
use crate::yaml::{Key, KeyPath, Shape, Step, Value, python};

pub struct TermOrigins {
    pub root: Term,
    pub settings: Arc<Settings>,
}

/// One written value, followed down the path.
#[derive(Clone)]
struct Strand {
    term: Term,
    /// For a template: the steps taken inside what it gives.
    inside: Vec<Step>,
    mode: Mode,
    fate: Fate,
    replaced_at: Option<Span>,
}

struct Inquiry<'a> {
    parameters: &'a Value,
    settings: &'a Settings,
}

impl Origins for TermOrigins {
    fn contributions(&self, parameters: &Value, path: &[Step]) -> Vec<Contribution> {
        let inquiry = Inquiry {
            parameters,
            settings: &self.settings,
        };
        let mut strands = vec![Strand {
            term: self.root.clone(),
            inside: Vec::new(),
            mode: Mode::Merge,
            fate: Fate::Merged,
            replaced_at: None,
        }];
        for (depth, step) in path.iter().enumerate() {
            strands = match *step {
                Step::Key(key) => strands
                    .iter()
                    .flat_map(|strand| {
                        inquiry.entry(strand, key, parameters.descend(&path[..depth]))
                    })
                    .collect(),
                Step::Index(index) => inquiry.item(&strands, index),
            };
            inquiry.judge(&mut strands, depth + 1 < path.len());
        }
        let mut found: Vec<Contribution> = strands
            .iter()
            .flat_map(|strand| inquiry.describe(strand))
            .collect();
        if let [only] = &mut found
            .iter_mut()
            .filter(|item| item.fate == Fate::Merged)
            .collect::<Vec<_>>()[..]
        {
            only.fate = Fate::Wins;
        }
        found
    }
}

impl Strand {
    fn down_to(&self, term: &Term, prefix: Mode) -> Vec<Self> {
        let strand = |(index, layer): (usize, super::term::Layer)| {
            let mode = if index == 0 && prefix != Mode::Merge {
                prefix
            } else {
                layer.mode
            };
            Self {
                term: layer.term,
                mode,
                ..self.clone()
            }
        };
        layers_of(term)
            .into_iter()
            .enumerate()
            .map(strand)
            .collect()
    }

    fn further_inside(&self, step: Step) -> Vec<Self> {
        vec![Self {
            inside: [&self.inside[..], &[step]].concat(),
            mode: Mode::Merge,
            ..self.clone()
        }]
    }
}

impl Inquiry<'_> {
    /// What a strand that is one whole reference gives.
    fn target(&self, strand: &Strand) -> Option<&Value> {
        let Term::Template(template) = &strand.term else {
            return None;
        };
        let [Part::Reference(reference)] = &template.parts[..] else {
            return None;
        };
        let (_, path) = self.locate(&reference.parts);
        self.parameters.descend(&path?)?.descend(&strand.inside)
    }

    fn is_query(strand: &Strand) -> bool {
        strand
            .term
            .lone_template()
            .is_some_and(|template| template.lone_query().is_some())
    }

    fn shape(&self, strand: &Strand) -> Shape {
        match strand
            .term
            .lone_template()
            .map(|template| &template.parts[..])
        {
            None => strand.term.shape().unwrap_or(Shape::Null),
            Some([Part::Reference(_)]) => self
                .target(strand)
                .filter(|value| !value.is_hole())
                .map_or(Shape::Null, Value::shape),
            Some([Part::Query(query)]) if strand.inside.is_empty() => query.shape(),
            Some(_) => Shape::Scalar,
        }
    }

    fn entry(&self, strand: &Strand, key: Key, result: Option<&Value>) -> Vec<Strand> {
        match &strand.term {
            Term::Map(map) if map.normal => map
                .entries
                .get(key)
                .map_or_else(Vec::new, |term| strand.down_to(term, Mode::Merge)),
            // Its keys keep their prefixes and types unless it met another mapping.
            Term::Map(map) => {
                let matching = map.entries.iter().filter_map(|(written, term)| {
                    let kept =
                        result.is_some_and(|result| result.child(Step::Key(written)).is_some());
                    let (mode, bare) = if kept {
                        (Mode::Merge, &*written.name)
                    } else {
                        self.settings.split_prefix(&written.name)
                    };
                    if kept {
                        written == key
                    } else {
                        bare == &*key.name
                    }
                    .then(|| strand.down_to(term, mode))
                });
                matching.flatten().collect()
            }
            _ if Self::is_query(strand) => strand.further_inside(Step::Key(key)),
            _ => {
                let keys = self
                    .target(strand)
                    .into_iter()
                    .flat_map(Value::entries)
                    .map(|(written, _)| written);
                let mut matching = keys.filter(|written| {
                    written.name == key.name
                        || self.settings.split_prefix(&written.name).1 == &*key.name
                });
                matching.next().map_or_else(Vec::new, |written| {
                    strand.further_inside(Step::Key(written))
                })
            }
        }
    }

    fn item(&self, strands: &[Strand], mut index: usize) -> Vec<Strand> {
        for strand in strands.iter().filter(|strand| strand.fate.survives()) {
            let length = match &strand.term {
                Term::List(list) => list.items.len(),
                _ if Self::is_query(strand) => usize::MAX,
                _ => self
                    .target(strand)
                    .and_then(Value::as_list)
                    .map_or(1, <[Value]>::len),
            };
            match &strand.term {
                _ if index >= length => index -= length,
                Term::List(list) => return strand.down_to(&list.items[index], Mode::Merge),
                _ if self.shape(strand) == Shape::List => {
                    return strand.further_inside(Step::Index(index));
                }
                _ => return vec![strand.clone()],
            }
        }
        Vec::new()
    }

    /// Applies the merge's own rule to the strands that are still in play.
    fn judge(&self, strands: &mut [Strand], is_enclosing: bool) {
        let (mut below, mut constant) = (Shape::Null, false);
        for index in 0..strands.len() {
            let (earlier, [strand, ..]) = strands.split_at_mut(index) else {
                break;
            };
            if !strand.fate.survives() {
                continue;
            }
            if constant {
                strand.fate = if self.settings.strict_constant_parameters {
                    Fate::Clashes
                } else {
                    Fate::Lost
                };
                continue;
            }
            constant = strand.mode == Mode::Constant;
            let shape = self.shape(strand);
            match meet(below, shape, strand.mode, self.settings) {
                Meeting::Clash => strand.fate = Fate::Clashes,
                Meeting::MergeMaps | Meeting::Append => below = shape,
                Meeting::Replace => {
                    below = shape;
                    for loser in earlier.iter_mut().filter(|loser| loser.fate.survives()) {
                        loser.fate = Fate::Lost;
                        loser.replaced_at = strand.term.span().filter(|_| is_enclosing);
                    }
                }
            }
        }
    }

    fn describe(&self, strand: &Strand) -> Vec<Contribution> {
        let contribution = |written: Value, links| Contribution {
            mode: strand.mode,
            links,
            replaced_at: strand.replaced_at,
            inherited: !strand.inside.is_empty(),
            ..Contribution::new(written, strand.fate)
        };
        match &strand.term {
            Term::Map(map) => {
                let spans = map
                    .earlier_spans
                    .iter()
                    .copied()
                    .map(Some)
                    .chain([map.span]);
                spans
                    .map(|span| contribution(Value::empty_map().at(span), Vec::new()))
                    .collect()
            }
            Term::Template(template) => {
                vec![contribution(
                    template.written.clone(),
                    self.links(template, &strand.inside),
                )]
            }
            term => vec![contribution(term.written(), Vec::new())],
        }
    }

    fn links(&self, template: &Template, inside: &[Step]) -> Vec<Link> {
        let mut links = Vec::new();
        self.collect_links(&template.parts, &mut links);
        if let (
            Some(Link {
                name,
                target: Some(target),
            }),
            [Part::Reference(_)],
        ) = (links.first_mut(), &template.parts[..])
        {
            target.0.extend(inside);
            name.extend(inside.iter().map(|step| format!(":{step}")));
        }
        links
    }

    fn collect_links(&self, parts: &[Part], links: &mut Vec<Link>) {
        let add = |path: &[Part], links: &mut Vec<Link>| {
            let (name, target) = self.locate(path);
            if !links.iter().any(|link| link.name == name) {
                links.push(Link { name, target });
            }
        };
        for part in parts {
            match part {
                Part::Text(_) => {}
                Part::Query(query) => query
                    .own_paths()
                    .for_each(|path| add(&[Part::Text(path.text(self.settings).into())], links)),
                Part::Reference(reference) => {
                    add(&reference.parts, links);
                    self.collect_links(&reference.parts, links);
                }
            }
        }
    }

    /// The path that the inside of a reference spells, and where it leads.
    fn locate(&self, parts: &[Part]) -> (String, Option<KeyPath>) {
        let spell = |part: &Part| {
            let Part::Reference(inner) = part else {
                return part.python_str(self.settings);
            };
            let value = self
                .locate(&inner.parts)
                .1
                .and_then(|path| self.parameters.descend(&path));
            value.map_or_else(
                || part.python_str(self.settings),
                |value| python::str(&value.data).into(),
            )
        };
        let text: String = parts.iter().map(spell).collect();
        let keys = self.settings.split_path(&text);
        let found = keys.iter().enumerate().try_fold(
            (self.parameters, KeyPath::default()),
            |(value, path), (index, key)| {
                let step = match value.as_list() {
                    Some(items) if index + 1 < keys.len() => {
                        Step::Index(python_index(key, items.len())?)
                    }
                    _ => Step::Key((*key).into()),
                };
                Some((value.child(step)?, path.join(step)))
            },
        );
        (text, found.map(|(_, path)| path))
    }
}
