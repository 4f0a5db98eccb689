//! Holds what an event writes against what the other nodes of its cluster have.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::Arc;

use ipnet::IpNet;
use rustc_hash::FxHashMap;

use crate::classify::{Assignment, Event, Outcome, host_and_domain};
use crate::query::addresses::{Site, address_of};
use engine::pillar::{Depth, Subject};
use engine::source::typos::is_one_typo_from;
use engine::source::{Code, Diagnostic, Name, Severity, words};
use engine::yaml::Value;
use model::{Status, Survey, is_own_address};

/// The nodes of one domain, as they were before the events.
pub(crate) struct Cluster {
    domain: Option<Name>,
    nodes: Vec<Arc<Status>>,
    /// The `_param`s of a few nodes of each class list.
    samples: Vec<(Name, Value)>,
    /// The parameters of the master that handles the event.
    pub(crate) master: Value,
    /// The nodes by their host names, which are in lower case.
    pub(crate) by_host_name: FxHashMap<String, Name>,
    pub(crate) site: Site,
}

/// Works each cluster out once, as a rack of events shares one.
pub(crate) struct Clusters<'a> {
    before: &'a Survey,
    known: FxHashMap<(Name, Name), Cluster>,
}

impl<'a> Clusters<'a> {
    pub(crate) fn new(before: &'a Survey) -> Self {
        Self {
            before,
            known: FxHashMap::default(),
        }
    }

    /// The cluster that `minion` joins: the nodes in its domain or, if there are none, those in its master's domain.
    pub(crate) fn of(&mut self, minion: Name, master: Name) -> &Cluster {
        let (before, domain) = (self.before, Name::new(host_and_domain(&minion).1));
        self.known.entry((domain, master)).or_insert_with(|| {
            let is_known = before
                .statuses
                .iter()
                .any(|status| status.identity.domain == Some(domain));
            let domain = if is_known {
                Some(domain)
            } else {
                before
                    .status(master)
                    .and_then(|master| master.identity.domain)
            };
            Cluster::new(before, domain, master)
        })
    }
}

impl Cluster {
    fn new(before: &Survey, domain: Option<Name>, master: Name) -> Self {
        const SAMPLES_OF_A_KIND: usize = 8;
        const MOST_SAMPLES: usize = 120;
        let nodes: Vec<_> = before
            .statuses
            .iter()
            .filter(|status| status.identity.domain == domain)
            .cloned()
            .collect();
        let parameters = |name| {
            before
                .snapshot
                .render(Subject::Node(name), Depth::Values)
                .parameters
        };
        let mut seen = FxHashMap::<_, usize>::default();
        let sampled = nodes.iter().filter(|status| {
            let count = seen.entry(status.uses.classes.id()).or_default();
            *count += 1;
            *count <= SAMPLES_OF_A_KIND
        });
        let samples = sampled
            .take(MOST_SAMPLES)
            .filter_map(|status| {
                Some((status.name, parameters(status.name).get("_param")?.clone()))
            })
            .collect();
        let host = |it: &Arc<Status>| (host_and_domain(&it.name).0.to_lowercase(), it.name);
        Self {
            domain,
            master: parameters(master),
            samples,
            by_host_name: nodes.iter().map(host).collect(),
            site: domain.or(before.status(master).and_then(|it| it.identity.site())),
            nodes,
        }
    }

    /// Warns about each value from the payload that is unlike those of the other nodes.
    pub(crate) fn oddities(&self, event: &Event, outcome: &Outcome) -> Vec<Diagnostic> {
        let (mut warnings, mut blamed) = (Vec::from_iter(self.odd_domain(event)), Vec::new());
        // What the machine says of itself counts even where the master drops it.
        for given in outcome
            .node_file
            .iter()
            .chain(&outcome.overrides)
            .chain(&outcome.replaced)
        {
            // A key that is missing or empty has a warning of its own, and one warning for a key is enough.
            let is_empty = |key: &Name| event.data.get(key).is_some_and(Value::is_null);
            let is_whole = given.filled.missing.is_empty()
                && !given.filled.text.is_empty()
                && !given.filled.used.iter().any(is_empty);
            if given.filled.used.is_empty() || !is_whole || blamed.contains(&&given.filled.used) {
                continue;
            }
            let warning = if given.is_class() {
                self.odd_class(event, given)
            } else {
                self.odd_value(event, given)
            };
            if let Some(warning) = warning {
                blamed.push(&given.filled.used);
                warnings.push(
                    warning
                        .at(given.value.span)
                        .quoting(&given.filled.text, given.value.span),
                );
            }
        }
        warnings
    }

    fn odd_domain(&self, event: &Event) -> Option<Diagnostic> {
        let (host, domain) = host_and_domain(&event.id);
        let usual = self.domain?.as_str();
        let message = if domain.is_empty() && self.nodes.iter().all(|node| node.name.contains('.'))
        {
            format!("the id {host} has no domain, while those of the other nodes do")
        } else {
            words::near(domain, [usual])?;
            format!("no other node is in the domain {domain}")
        };
        Some(
            Diagnostic::new(Code::UnlikeSiblings, message)
                .hint(format!("did you mean {host}.{usual}?")),
        )
    }

    /// The warning for a class of another cluster than the domain's other nodes have. Only a class below `cluster.`
    /// says which cluster a node belongs to.
    fn odd_class(&self, event: &Event, given: &Assignment) -> Option<Diagnostic> {
        let cluster_of = |class: &str| {
            Some(Name::new(
                class
                    .strip_prefix("cluster.")?
                    .split_once('.')
                    .map_or(&class["cluster.".len()..], |(cluster, _)| cluster),
            ))
        };
        let named = cluster_of(&given.filled.text)?;
        let mut usual = BTreeMap::<Name, usize>::new();
        let mut class_lists = rustc_hash::FxHashSet::default();
        for node in self
            .nodes
            .iter()
            .filter(|node| node.name != event.id && class_lists.insert(node.uses.classes.id()))
        {
            node.uses
                .classes
                .iter()
                .filter_map(|class| cluster_of(class))
                .for_each(|cluster| *usual.entry(cluster).or_default() += 1);
        }
        let (commonest, _) = usual
            .iter()
            .max_by_key(|(_, count)| **count)
            .filter(|_| !usual.contains_key(&named))?;
        let message = format!(
            "{} gets the class {}, while the other nodes of its domain are of cluster.{commonest}",
            event.id, given.filled.text
        );
        Some(Diagnostic::new(Code::UnlikeSiblings, message).hint(check_the_payload(given)))
    }

    fn odd_value(&self, event: &Event, given: &Assignment) -> Option<Diagnostic> {
        let (param, text) = (given.name, given.filled.text.as_str());
        let values_of = |is_asked: &dyn Fn(Name) -> bool| -> Vec<&Value> {
            let samples = self.samples.iter().filter(|(node, _)| is_asked(*node));
            samples
                .filter_map(|(_, params)| params.get(&param))
                .filter(|it| it.as_text().is_some())
                .collect()
        };
        let usual = values_of(&|_| true);
        let unlike = |message: String| {
            Diagnostic::new(Code::UnlikeSiblings, message).hint(check_the_payload(given))
        };
        // Only the master may reach itself by a loopback address, so its values are no evidence for a minion.
        let is_minion = |node: Name| {
            self.nodes
                .iter()
                .any(|it| it.name == node && !it.role.master)
        };
        let of_minions = values_of(&is_minion);
        let is_known = |values: &[&Value]| values.iter().any(|value| value.as_text() == Some(text));
        if text
            .parse::<IpAddr>()
            .is_ok_and(|it| it.is_loopback() || it.is_unspecified())
            && !is_known(&of_minions)
        {
            return Some(unlike(format!(
                "{param} becomes {text}, which leads to no other machine"
            )));
        }
        let role = |node: Name| {
            host_and_domain(node.as_str())
                .0
                .trim_end_matches(|c: char| c.is_ascii_digit())
        };
        let of_role = values_of(&|node| node != event.id && role(node) == role(event.id));
        let siblings = if of_role.is_empty() {
            &of_minions
        } else {
            &of_role
        };
        let is_own = is_own_address(&param)
            || given
                .filled
                .used
                .iter()
                .any(|key| is_own_address(key) || key.contains("hostname"));
        // One sibling shows nothing, unless all the others agree with it.
        let is_shared = |first: &&&Value| {
            let agree =
                |values: &[&Value]| values.len() > 1 && values.iter().all(|it| it == *first);
            agree(siblings) || agree(&of_minions)
        };
        if let Some(shared) = siblings
            .first()
            .filter(is_shared)
            .filter(|it| address_of(it).is_none())
            && !is_own
            && !is_known(siblings)
        {
            let meant = shared.as_text()?;
            let warning = unlike(format!(
                "{param} becomes {text}, while the other nodes of the cluster have {meant}"
            ));
            return Some(
                warning
                    .quoting(meant, shared.span)
                    .also(shared.span, "as here"),
            );
        }
        if is_known(&usual) {
            return None;
        }
        let is_address = |text: &str| text.parse::<IpAddr>().is_ok();
        let wants_address = match &usual[..] {
            [] => {
                given.filled.used.iter().all(|key| key.ends_with("_ip"))
                    && event
                        .data
                        .entries()
                        .any(|(_, sent)| sent.as_text() == Some(text))
            }
            _ => usual
                .iter()
                .all(|value| value.as_text().is_some_and(is_address)),
        };
        // A host name may well stand where others have an address, if the key is not for addresses alone.
        let could_be_host = text.starts_with(char::is_alphabetic)
            && !text.contains([':', ' '])
            && !is_own_address(&param);
        if wants_address && !is_address(text) {
            let message = format!("{param} becomes {text:?}, which is no address");
            let warning = if could_be_host {
                unlike(message)
            } else {
                Diagnostic::new(Code::BadAddress, message)
                    .with_severity(Severity::Warning)
                    .hint(check_the_payload(given))
            };
            return Some(warning.also(
                usual.first().and_then(|value| value.span),
                "the other nodes have one",
            ));
        }
        if let (Some(subnet), Ok(address)) = (self.subnet_of(param, &usual), text.parse::<IpAddr>())
        {
            if !subnet.contains(&address) {
                return Some(unlike(format!(
                    "{param} becomes {text}, while the other nodes of the cluster have theirs in {subnet}"
                )));
            }
            if [subnet.network(), subnet.broadcast()].contains(&address) {
                return Some(unlike(format!(
                    "{param} becomes {text}, which no machine can have if the network is {subnet}"
                )));
            }
        }
        let meant = shared_value_near(text, &usual).filter(|_| !is_own)?;
        let meant_text = meant.as_text()?;
        let warning = unlike(format!(
            "{param} becomes {text}, while the other nodes of the cluster have {meant_text}"
        ));
        Some(
            warning
                .quoting(meant_text, meant.span)
                .also(meant.span, "as here"),
        )
    }

    /// The smallest network that holds every node's address for `param`, and is at least a /24, or a /64.
    fn subnet_of(&self, param: Name, usual: &[&Value]) -> Option<IpNet> {
        let held = self.nodes.iter().flat_map(|it| &it.identity.addresses);
        let of_all_nodes = held.filter(|(key, _)| *key == param).map(|(_, it)| it);
        let mut addresses = usual
            .iter()
            .copied()
            .chain(of_all_nodes)
            .filter_map(address_of);
        let first = addresses.next()?;
        let smallest = IpNet::new(first, if first.is_ipv4() { 24 } else { 64 })
            .ok()?
            .trunc();
        addresses.try_fold(smallest, |subnet, address| {
            std::iter::successors(Some(subnet), IpNet::supernet)
                .find(|wider| wider.contains(&address))
        })
    }
}

/// A value that is a typo away from `text`, and that several nodes share or that is the only one.
/// Values that differ in their digits alone, such as `rack1` and `rack2`, must be the same on all nodes.
/// An address that all nodes share counts however far it is from `text`.
fn shared_value_near<'v>(text: &str, usual: &[&'v Value]) -> Option<&'v Value> {
    let letters = |text: &str| {
        text.replace(|c: char| c.is_ascii_digit(), "")
            .to_lowercase()
    };
    usual.iter().copied().find(|value| {
        let other = value.as_text().unwrap_or_default();
        let holders = usual
            .iter()
            .filter(|known| known.as_text() == Some(other))
            .count();
        let is_counted = letters(other) == letters(text) && !other.eq_ignore_ascii_case(text);
        let is_shared = if is_counted {
            holders > 1 && (holders == usual.len() || address_of(value).is_some())
        } else {
            holders > 1 || holders == usual.len()
        };
        let is_the_one_address =
            holders > 1 && holders == usual.len() && address_of(value).is_some();
        is_the_one_address
            || is_shared
                && (other.eq_ignore_ascii_case(text)
                    || words::near(text, [other]).is_some()
                        && (!is_counted || is_one_typo_from(text, other)))
    })
}

fn check_the_payload(given: &Assignment) -> String {
    format!(
        "check the payload's {}",
        words::some_of(&given.filled.used, 4)
    )
}
