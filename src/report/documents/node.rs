//! The documents about one node: `nodeinfo`, `tree`, `explain` and `class`.

use serde::Serialize;

use super::{Place, Remark, place};
use analysis::query::class_use;
use analysis::query::explain;
use analysis::query::needs;
use analysis::query::{remarks, uses};
use engine::pillar::{self, IncludeTree, Mode, Rendered};
use engine::source::Name;
use engine::yaml::Value;
use model::Snapshot;

/// reclass's `--nodeinfo` document.
#[derive(Serialize)]
pub(crate) struct NodeInfo<'a> {
    #[serde(rename = "__reclass__")]
    about: About<'a>,
    applications: &'a [Name],
    classes: Value,
    environment: &'a Value,
    exports: &'a Value,
    parameters: &'a Value,
    /// Present, and true, if the node fails.
    #[serde(skip_serializing_if = "Option::is_none")]
    partial: Option<bool>,
}

#[derive(Serialize)]
struct About<'a> {
    environment: &'a Value,
    name: Name,
    node: Name,
    timestamp: &'a str,
    uri: Option<String>,
}

impl<'a> NodeInfo<'a> {
    pub(crate) fn new(model: &Snapshot, node: &'a Rendered, timestamp: &'a str) -> Self {
        let uri = |path| Some(model.file(path)?.uri(&model.config));
        let (name, environment) = (node.subject.name(), &node.environment);
        Self {
            about: About {
                environment,
                name,
                node: name,
                timestamp,
                uri: node.file.and_then(uri),
            },
            applications: &node.applications,
            classes: Value::list(&node.classes),
            environment,
            exports: &node.exports,
            parameters: &node.parameters,
            partial: node.fails().then_some(true),
        }
    }
}

#[derive(Serialize)]
pub(crate) struct Tree {
    tree: Option<Include>,
    merge_order: Vec<Name>,
}

#[derive(Serialize)]
struct Include {
    name: Name,
    state: &'static str,
    order: Option<usize>,
    file: Option<Name>,
    included_at: Option<Place>,
    classes: Vec<Include>,
}

impl Tree {
    pub(crate) fn new(tree: &IncludeTree) -> Self {
        Self {
            tree: Include::new(&tree.0),
            merge_order: tree
                .merge_order()
                .iter()
                .map(|include| include.name)
                .collect(),
        }
    }
}

impl Include {
    /// `includes` is one include and all that lies below it.
    fn new(includes: &[pillar::Include]) -> Option<Self> {
        let (own, below) = includes.split_first()?;
        let branches = below.chunk_by(|_, next| next.depth > own.depth + 1);
        Some(Self {
            name: own.name,
            state: own.state.as_str(),
            order: own.state.order(),
            file: own.file,
            included_at: place(own.span),
            classes: branches.filter_map(Self::new).collect(),
        })
    }
}

#[derive(Serialize)]
pub(crate) struct Explanation<'a> {
    node: Name,
    #[serde(flatten)]
    own: Explained<'a>,
    /// For a list or a mapping, what lies directly inside.
    items: Vec<Explained<'a>>,
    /// What another source of pillar may do to the value.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    remarks: Vec<Remark>,
}

#[derive(Serialize)]
struct Explained<'a> {
    key: String,
    value: &'a Value,
    /// The weakest first.
    sources: Vec<Source<'a>>,
}

/// One file's say about a key.
#[derive(Serialize)]
struct Source<'a> {
    /// `wins`, `leads`, `merged`, `lost` or `clash`.
    fate: &'static str,
    written: &'a Value,
    mode: &'static str,
    class: Option<&'a Name>,
    chain: &'a [Name],
    references: Vec<Reference<'a>>,
    /// The event that wrote it.
    simulated: Option<Remark>,
    /// For a generated file, the definition or rule behind the value. The last reference leads there.
    #[serde(skip_serializing_if = "Option::is_none")]
    generated: Option<String>,
    /// About an anchor, or an empty query.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    remarks: Vec<Remark>,
    #[serde(flatten)]
    place: Option<Place>,
}

#[derive(Serialize)]
struct Reference<'a> {
    node: Name,
    key: &'a str,
    defined: bool,
    value: Option<&'a Value>,
    sources: Vec<Source<'a>>,
}

impl<'a> Explanation<'a> {
    pub(crate) fn new(explanation: &'a explain::Explanation) -> Self {
        let explained = |key, value, sources| Explained {
            key,
            value,
            sources: Source::list(sources),
        };
        let items = explanation.items.iter();
        Self {
            node: explanation.subject.name(),
            remarks: remarks(&explanation.remarks),
            own: explained(
                explanation.path.to_string(),
                &explanation.value,
                &explanation.sources,
            ),
            items: items
                .map(|(step, value, sources)| explained(step.to_string(), value, sources))
                .collect(),
        }
    }
}

fn remarks(all: &[remarks::Remark]) -> Vec<Remark> {
    let remark = |it: &remarks::Remark| Remark {
        message: it.text.clone(),
        place: place(it.span),
    };
    all.iter().map(remark).collect()
}

impl<'a> Source<'a> {
    fn list(sources: &'a [explain::Source]) -> Vec<Self> {
        sources.iter().map(Self::new).collect()
    }

    fn new(source: &'a explain::Source) -> Self {
        let contribution = &source.contribution;
        let reference = |hop: &'a explain::Hop| Reference {
            node: hop.subject.name(),
            key: &hop.link.name,
            defined: hop.value.is_some(),
            value: hop.value.as_ref(),
            sources: Self::list(&hop.sources),
        };
        Self {
            fate: contribution.fate.as_str(),
            written: &contribution.written,
            mode: match contribution.mode {
                Mode::Merge => "merge",
                Mode::Override => "override",
                Mode::Constant => "constant",
            },
            class: source.chain.last(),
            chain: &source.chain,
            remarks: remarks(&source.remarks),
            references: source.hops.iter().map(reference).collect(),
            generated: source
                .author
                .as_ref()
                .filter(|author| !author.is_simulated)
                .map(|author| author.description.clone()),
            simulated: source
                .author
                .as_ref()
                .filter(|author| author.is_simulated)
                .map(|author| Remark {
                    message: author.description.clone(),
                    place: place(author.span),
                }),
            place: place(contribution.written.span),
        }
    }
}

/// An entry of `explain --used-by`.
#[derive(Serialize)]
pub(crate) struct ReferringKey<'a> {
    #[serde(flatten)]
    source: Source<'a>,
    key: String,
    /// The keys that use this one in turn. Each stands once in the whole answer.
    used_by: Vec<ReferringKey<'a>>,
}

impl<'a> ReferringKey<'a> {
    pub(crate) fn list(users: &'a [uses::ReferringKey]) -> Vec<Self> {
        let entry = |user: &'a uses::ReferringKey| Self {
            source: Source::new(&user.source),
            key: user.key.to_string(),
            used_by: Self::list(&user.users),
        };
        users.iter().map(entry).collect()
    }
}

#[derive(Serialize)]
pub(crate) struct Class<'a> {
    class: Name,
    file: Option<Name>,
    sets: Vec<Setting<'a>>,
    needs: Vec<RequiredKey<'a>>,
    included_by: &'a [Name],
    nodes: &'a [Name],
}

#[derive(Serialize)]
struct RequiredKey<'a> {
    key: String,
    read_at: Vec<Option<Place>>,
    given: Vec<Given<'a>>,
}

#[derive(Serialize)]
struct Given<'a> {
    value: &'a Value,
    nodes: &'a [Name],
}

#[derive(Serialize)]
struct Setting<'a> {
    key: String,
    written: &'a Value,
    fate: &'static str,
    lost_to: Option<Place>,
    #[serde(flatten)]
    place: Option<Place>,
}

impl<'a> Class<'a> {
    pub(crate) fn new(class: &'a class_use::ClassUse, needs: &'a [needs::RequiredKey]) -> Self {
        let need = |need: &'a needs::RequiredKey| RequiredKey {
            key: need.key.to_string(),
            read_at: need.read_at.iter().map(|span| place(Some(*span))).collect(),
            given: need
                .given
                .iter()
                .map(|(value, nodes)| Given { value, nodes })
                .collect(),
        };
        let setting = |setting: &'a class_use::Setting| Setting {
            key: setting.path.to_string(),
            written: &setting.written,
            fate: setting.fate.as_str(),
            lost_to: place(setting.lost_to),
            place: place(setting.written.span),
        };
        Self {
            class: class.class,
            file: class.file,
            sets: class.settings.iter().map(setting).collect(),
            needs: needs.iter().map(need).collect(),
            included_by: &class.included_by,
            nodes: class.nodes.as_deref().unwrap_or_default(),
        }
    }
}
