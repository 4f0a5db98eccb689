//! Merges the values that are stacked at one key, now that their references are known.

use super::cells::{Cell, Miss, Trail};
use super::references::Failure;
use super::{Piece, Resolver};
use crate::pillar::Mode;
use crate::reclass::merge::{Meeting, Merger, meet};
use crate::reclass::term::{Layer, Layers, Term};
use crate::yaml::Shape;

impl Piece<'_> {
    fn shape(self) -> Shape {
        match self {
            Self::Cell(cell) => cell.shape(),
            Self::Term(term) => term.shape().unwrap_or(Shape::Scalar),
        }
    }

    fn is_hole(self) -> bool {
        match self {
            Self::Cell(cell) => cell.is_hole(),
            Self::Term(term) => matches!(term, Term::Scalar(value) if value.is_hole()),
        }
    }
}

impl<'a> Resolver<'a> {
    /// After an error it goes on with what it has, so that one run finds every error.
    pub(super) fn fold(&mut self, layers: &'a Layers, trail: &'a Trail<'a>) -> Option<Piece<'a>> {
        let mut output = Piece::Cell(Cell::NULL);
        let (mut below, mut constant): (Option<&Layer>, Option<&Layer>) = (None, None);
        let mut forgiven = Vec::new();
        for (index, layer) in layers.layers.iter().enumerate() {
            let may_forgive = self.settings.ignore_overwritten_missing_references
                && !output.shape().is_collection()
                && index + 1 < layers.layers.len();
            let piece = match &layer.term {
                Term::Template(template) => Piece::Cell(match self.render(template, trail) {
                    Ok(cell) => cell,
                    Err(Failure::Undefined(template, undefined))
                        if may_forgive && undefined[0].miss != Miss::BadIndex =>
                    {
                        forgiven.push((template, undefined));
                        Cell::NULL
                    }
                    Err(failure) => {
                        self.report_failure(failure, trail);
                        if self.purpose == super::Purpose::Inventory {
                            return None;
                        }
                        self.hole(&layer.term)
                    }
                }),
                written => Piece::Term(written),
            };
            if let Some(constant) = constant {
                if self.settings.strict_constant_parameters {
                    self.report_constant(constant, layer, trail);
                }
                continue;
            }
            constant = (layer.mode == Mode::Constant).then_some(layer);
            if piece.is_hole() && output.shape().is_collection() && layer.mode != Mode::Override {
                continue;
            }
            let lower = if output.is_hole() {
                Shape::Null
            } else {
                output.shape()
            };
            output = match meet(lower, piece.shape(), layer.mode, self.settings) {
                Meeting::Replace => piece,
                Meeting::MergeMaps => self.merge_maps(output, piece, trail),
                Meeting::Append => self.append(output, piece),
                Meeting::Clash => {
                    self.report_clash((below, lower), (layer, piece.shape()), trail);
                    continue;
                }
            };
            below = Some(layer);
        }
        let is_collection = output.shape().is_collection();
        let fails = is_collection && !forgiven.is_empty();
        for (template, undefined) in forgiven {
            if is_collection {
                self.report_failure(Failure::Undefined(template, undefined), trail);
            } else {
                self.report_overwritten(template, &undefined, below, trail);
            }
        }
        (!fails || self.purpose != super::Purpose::Inventory).then_some(output)
    }

    fn term_of_piece(&self, piece: Piece<'a>) -> Term {
        match piece {
            Piece::Cell(cell) => self.term_of(cell),
            Piece::Term(term) => term.clone(),
        }
    }

    fn merge_maps(&mut self, below: Piece<'a>, above: Piece<'a>, trail: &Trail) -> Piece<'a> {
        let (below, above) = (self.term_of_piece(below), self.term_of_piece(above));
        let mut errors = Vec::new();
        let mut merger = Merger {
            settings: self.settings,
            errors: &mut errors,
            growth: Some(&mut self.growth),
        };
        let (mut merged, above) = (merger.normalize(&below), merger.normalize(&above));
        merger.merge(&mut merged, &above);
        errors
            .into_iter()
            .for_each(|error| self.report_error(error, trail));
        Piece::Term(self.arenas.terms.alloc(merged))
    }

    fn append(&mut self, below: Piece<'a>, above: Piece<'a>) -> Piece<'a> {
        let items = |term: Term| {
            if let Term::List(list) = term {
                list.items.clone()
            } else {
                vec![term]
            }
        };
        let above = self.term_of_piece(above);
        let span = above.span();
        let joined = [items(self.term_of_piece(below)), items(above)].concat();
        Piece::Term(self.arenas.terms.alloc(Term::list(joined, span)))
    }
}
