//! What either engine hands over for one node, so that every view serves both. Knows no merge rule.

mod includes;
mod origin;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::Deref;
use std::sync::Arc;

use rustc_hash::FxHashSet;

pub use includes::{Include, IncludeState, IncludeTree};
pub use origin::{Contribution, Fate, Link, Mode, Origins, winner};

use crate::source::{Diagnostic, Name};
use crate::yaml::{Step, Value};

/// What to render.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Subject {
    Node(Name),
    /// A class, as if it were a node.
    Class(Name),
}

impl Subject {
    pub fn name(self) -> Name {
        let (Self::Node(name) | Self::Class(name)) = self;
        name
    }
}

/// How much of a render the caller needs. Each level includes the ones before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Depth {
    /// Enough to tell whether the node renders: the diagnostics, and only those parameters that `Conventions` names.
    Health,
    /// Enough to tell whether the pillar has changed, by `Rendered::digest`. Other parameters than those of `Health` may
    /// be left out.
    Digest,
    /// The diagnostics and the whole pillar.
    Values,
    /// The diagnostics, the whole pillar, and where each value comes from.
    Origins,
    /// The pillar with its origins and its include tree, and diagnostics with their hints and include chains.
    Everything,
}

/// The pillar keys that have a special meaning to the Salt formulas. The caller gives them, as no engine knows any.
pub struct Conventions {
    /// The top-level mapping whose values references usually name, such as `_param`. The entries that a node's own file
    /// has in it say what the node is.
    pub variables: Name,
    /// The paths of the values that say what a node is, such as its host name, cluster and address.
    pub identifying: Vec<Vec<Name>>,
    /// The path of the key that only a Salt master has, such as `salt:master`.
    pub master: Vec<Name>,
    /// The path of a master's classify rules for new minions, such as `reclass:storage:class_mapping`.
    pub rules: Vec<Name>,
    /// The prefix of the placeholders in classify rules, such as `node_`.
    pub placeholder_start: &'static str,
}

/// Which node or class to render, and how much of it.
#[derive(Clone, Copy, Debug)]
pub struct RenderRequest {
    pub subject: Subject,
    pub depth: Depth,
    /// Stops the merge after this many files of the merge order. `None` merges all files.
    pub steps: Option<usize>,
    /// How many other nodes with the same classes the caller expects to render. It changes only the speed.
    pub siblings: usize,
}

impl RenderRequest {
    /// A request that merges all the files of `subject`.
    pub fn new(subject: Subject, depth: Depth) -> Self {
        Self {
            subject,
            depth,
            steps: None,
            siblings: 0,
        }
    }
}

/// The classes that were looked up for a node, found or not.
#[derive(Clone, Default)]
pub struct ClassList {
    names: FxHashSet<Name>,
    id: ClassListId,
}

/// A hash of a `ClassList`. It is equal for the nodes of one model that merge the same classes in the same order.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct ClassListId(u64);

impl ClassList {
    /// `set` tells apart the classes of environments that have their own.
    pub(crate) fn in_set(set: Option<Name>) -> Self {
        let mut list = Self::default();
        list.stir(set);
        list
    }

    pub(crate) fn insert(&mut self, name: Name) {
        self.stir(Some(name));
        self.names.insert(name);
    }

    /// A hash of the classes and of their order, by which nodes with the same list can be grouped.
    pub fn id(&self) -> ClassListId {
        self.id
    }

    fn stir(&mut self, name: Option<Name>) {
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        self.id = ClassListId(hasher.hash_one((self.id, name)));
    }
}

impl Deref for ClassList {
    type Target = FxHashSet<Name>;

    fn deref(&self) -> &Self::Target {
        &self.names
    }
}

/// What a render depended on besides the node's own file, to tell which changes can affect it.
#[derive(Clone, Default)]
pub struct Uses {
    /// The classes that were looked up, found or not. Unless `fleet` is set, a change to another class has no effect.
    pub classes: Arc<ClassList>,
    /// Whether a change to any file may affect the render: an inventory query reads every node, and a wildcard in a
    /// class name can match any class.
    pub fleet: bool,
}

/// The result of rendering a node or a class, as far as it can be computed. With errors, `parameters` is partial and
/// may hold holes.
#[derive(Clone)]
pub struct Rendered {
    pub subject: Subject,
    /// The subject's own file. `None` if it has none.
    pub file: Option<Name>,
    /// The reclass environment that the node was rendered in. Null in a hierarchy pillar.
    pub environment: Value,
    /// The node's classes, direct and indirect, in the order in which reclass lists them. The reclass engine leaves
    /// this empty at `Depth::Health`.
    pub classes: Vec<Name>,
    pub applications: Vec<Name>,
    /// The pillar: the merged parameters, with their references resolved.
    pub parameters: Value,
    /// Only at `Depth::Digest`: the whole pillar of a node that is alike, which has all that `parameters` leaves out.
    pub rest: Option<Value>,
    /// The node's resolved `exports`, which the inventory queries of other nodes read.
    pub exports: Value,
    pub tree: IncludeTree,
    pub diagnostics: Vec<Diagnostic>,
    pub uses: Uses,
    /// Tells where each value comes from. It may be `None` below `Depth::Origins`, or if nothing could be rendered.
    pub origins: Option<Arc<dyn Origins>>,
    /// Whether Salt merges another source of pillar over this result, one that is not read here.
    pub may_be_overridden: bool,
}

impl Rendered {
    /// A result for `subject` without a file, values or diagnostics.
    pub fn empty(subject: Subject) -> Self {
        Self {
            subject,
            file: None,
            environment: Value::NULL,
            classes: Vec::new(),
            applications: Vec::new(),
            parameters: Value::empty_map(),
            rest: None,
            exports: Value::empty_map(),
            tree: IncludeTree::default(),
            diagnostics: Vec::new(),
            uses: Uses::default(),
            origins: None,
            may_be_overridden: false,
        }
    }

    /// The `Value::digest` of the whole pillar. It means nothing at `Depth::Health`.
    pub fn digest(&self) -> u64 {
        match &self.rest {
            Some(rest) => rest.digest_under(&self.parameters),
            None => self.parameters.digest(),
        }
    }

    /// The diagnostics that are errors.
    pub fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics
            .iter()
            .filter(|diagnostic| diagnostic.is_error())
    }

    /// Whether any of the diagnostics is an error.
    pub fn fails(&self) -> bool {
        self.errors().next().is_some()
    }

    /// Everything that was written for `path`, weakest first. Empty if the render has no origins.
    pub fn contributions(&self, path: &[Step]) -> Vec<Contribution> {
        let origins = self.origins.as_ref();
        self.with_doubt(
            origins.map_or_else(Vec::new, |it| it.contributions(&self.parameters, path)),
        )
    }

    /// The contributions to every value inside the parameters, in the order of `Value::walk`, and each list weakest
    /// first. Empty if the render has no origins.
    pub fn all_contributions(&self) -> Vec<Vec<Contribution>> {
        let mut found = Vec::new();
        if let Some(origins) = &self.origins {
            origins.of_each_value(&self.parameters, &mut |all| {
                found.push(self.with_doubt(all))
            });
        }
        found
    }

    fn with_doubt(&self, mut all: Vec<Contribution>) -> Vec<Contribution> {
        for contribution in &mut all {
            if self.may_be_overridden && contribution.fate == Fate::Wins {
                contribution.fate = Fate::Leads;
            }
        }
        all
    }
}
