//! The values that meet at one key, and what they amount to without references.

use std::num::NonZeroU64;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::{Memo, Term};
use crate::pillar::Mode;
use crate::reclass::fold::{Fold, Meeting};
use crate::reclass::legacy::early_merge;
use crate::reclass::{Behaviour, Settings};

/// The values that meet at one key, weakest first. A lone layer is a value with a `~` or `=` prefix, or with an escape.
#[derive(Clone, Debug)]
pub(crate) struct Layers {
    pub(crate) layers: Vec<Layer>,
    pub(crate) collapsed: Memo<Option<Term>>,
}

/// One of the values that meet at a key, with the prefix of its key.
#[derive(Clone, Debug)]
pub(crate) struct Layer {
    pub(crate) term: Term,
    pub(crate) mode: Mode,
    /// Replaced already. Only an engine that merges before it resolves references knows that.
    pub(crate) is_lost: bool,
    /// A text with an escape. reclass merges it with a plain scalar as late as it does a reference.
    pub(crate) is_composite: bool,
    /// Only for a list.
    pub(crate) list_id: Option<ListId>,
}

/// Stays with a list from the moment at which it is stacked. reclass then wraps it, and may change it later.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ListId(NonZeroU64);

impl Layer {
    pub(crate) fn plain(term: Term) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self {
            list_id: match term {
                Term::List(_) => NonZeroU64::new(NEXT.fetch_add(1, Relaxed)).map(ListId),
                _ => None,
            },
            term,
            mode: Mode::Merge,
            is_lost: false,
            is_composite: false,
        }
    }
}

impl Layers {
    /// What the layers amount to, if reclass settles that before it resolves any reference.
    pub(crate) fn collapsed(&self, settings: &Settings) -> Option<&Term> {
        self.collapsed
            .0
            .get_or_init(|| self.collapse(settings))
            .as_ref()
    }

    pub(crate) fn ends_in_scalar(&self) -> bool {
        matches!(
            self.layers.last(),
            Some(Layer {
                term: Term::Scalar(_),
                ..
            })
        )
    }

    /// What each layer does, for layers without references.
    pub(crate) fn meetings(&self, settings: &Settings) -> Vec<Meeting> {
        if !settings.has(Behaviour::LateMerge) {
            return early_merge::meetings(&self.layers);
        }
        let mut fold = Fold::new(settings);
        let layers = self.layers.iter();
        layers
            .map(|layer| fold.take(layer.term.shape(), layer.mode))
            .collect()
    }

    /// reclass merges at once a lone value, and scalars or lists that have no prefix.
    fn settles_early(&self) -> bool {
        let all_are = |is_kind: fn(&Term) -> bool| {
            self.layers
                .iter()
                .all(|layer| layer.mode == Mode::Merge && is_kind(&layer.term))
        };
        matches!(&self.layers[..], [only] if only.term.shape().is_some())
            || all_are(|term| matches!(term, Term::Scalar(_)))
                && self
                    .layers
                    .windows(2)
                    .all(|pair| pair[0].is_composite == pair[1].is_composite)
            || all_are(|term| matches!(term, Term::List(_)))
    }

    fn collapse(&self, settings: &Settings) -> Option<Term> {
        if !settings.has(Behaviour::LateMerge) {
            return early_merge::result(&self.layers);
        }
        if !self.settles_early() {
            return None;
        }
        let mut first_kept = 0;
        for (index, meeting) in self.meetings(settings).into_iter().enumerate() {
            match meeting {
                Meeting::Replace => first_kept = index,
                Meeting::Append => {}
                // The resolver reports it.
                _ => return None,
            }
        }
        match &self.layers[first_kept..] {
            [only] => Some(only.term.clone()),
            kept => {
                let items = kept.iter().flat_map(|layer| layer.term.as_items());
                Some(Term::list(
                    items.cloned().collect(),
                    kept.last()?.term.span(),
                ))
            }
        }
    }
}
