//! The addresses and networks that one node's pillar names.

use std::net::IpAddr;

use ipnet::IpNet;
use rustc_hash::FxHashMap;

use super::Usage;
use crate::engine::source::{Name, Span};
use crate::engine::yaml::{Key, KeyPath, Step, Value};
use crate::model::Status;
use crate::query::addresses::address_of;

/// One address, or a range of them.
pub struct Mention {
    pub range: [IpAddr; 2],
    pub usage: Usage,
    pub key: Name,
    pub span: Option<Span>,
    /// The node is known by it, as by its `single_address`.
    pub is_identity: bool,
}

#[derive(Default)]
pub struct Mentions {
    pub addresses: Vec<Mention>,
    /// From an address beside its `netmask`.
    pub of_interfaces: Vec<IpNet>,
    /// Written as `10.0.0.0/24`.
    pub networks: Vec<IpNet>,
}

/// A range, at the key that says best what it is for.
type Best<'a> = FxHashMap<[IpAddr; 2], (Usage, Vec<Step>, &'a Value)>;

impl Mentions {
    /// `known` is the pillar of another node of the cluster. What that one has reserved is not found again.
    pub fn of(status: &Status, parameters: &Value, known: &Value) -> Self {
        let (mut found, mut best) = (Self::default(), Best::default());
        walk_unlike(
            parameters,
            Some(known),
            &mut Vec::new(),
            &mut |path, value| {
                let mut note = |range, usage, path: &[Step], value| {
                    let known = best.get(&range);
                    if known.is_none_or(|(was, known, old)| {
                        rank(usage, path, value) < rank(*was, known, old)
                    }) {
                        best.insert(range, (usage, path.into(), value));
                    }
                };
                for range in value
                    .as_text()
                    .map(|text| found.read(text))
                    .unwrap_or_default()
                {
                    note(range, usage_at(path), path, value);
                }
                for (range, key, start) in found.read_mapping(value) {
                    note(
                        range,
                        Usage::Reserved,
                        &[path, &[Step::Key(key)]].concat(),
                        start,
                    );
                }
            },
        );

        for (param, value) in &status.identity.addresses {
            let Some(address) = address_of(value) else {
                continue;
            };
            let range = [address; 2];
            if !found.addresses.iter().any(|known| known.range == range) {
                best.retain(|known, (usage, ..)| *known != range || *usage != Usage::Own);
                let (key, span) = (Name::new(&format!("_param:{param}")), value.span);
                found.addresses.push(Mention {
                    range,
                    usage: Usage::Own,
                    key,
                    span,
                    is_identity: true,
                });
            }
        }
        found.addresses.extend(
            best.into_iter()
                .map(|(range, (usage, path, value))| Mention {
                    range,
                    usage,
                    key: Name::new(&KeyPath(path).to_string()),
                    span: value.span,
                    is_identity: false,
                }),
        );
        found
    }

    /// Also the addresses inside a longer text, such as a URL, as none of them is free.
    fn read(&mut self, text: &str) -> Vec<[IpAddr; 2]> {
        let mut ranges = Vec::new();
        if text.bytes().filter(|byte| b".:".contains(byte)).count() < 2 {
            return ranges;
        }
        let is_separator = |c: char| !(c.is_ascii_alphanumeric() || ".:/-".contains(c));
        for word in text.split(is_separator) {
            let bounds = word
                .split_once('-')
                .and_then(|(a, b)| a.parse().ok().zip(b.parse().ok()));
            if let Ok(address) = word.parse::<IpAddr>() {
                ranges.push([address; 2]);
            } else if let Ok(network) = word.parse::<IpNet>() {
                self.networks.push(network.trunc());
                let is_host =
                    network != network.trunc() || network.prefix_len() == network.max_prefix_len();
                ranges.extend(is_host.then_some([network.addr(); 2]));
            } else if let Some((first, last)) = bounds {
                ranges.extend(range(first, last));
            } else {
                let parts = word.split([':', '/', '-']);
                ranges.extend(
                    parts
                        .filter_map(|part| part.parse().ok())
                        .map(|address| [address; 2]),
                );
            }
        }
        ranges
    }

    /// A pool is given by two keys, such as `dhcp_start` and `dhcp_end`.
    fn read_mapping<'a>(&mut self, mapping: &'a Value) -> Vec<([IpAddr; 2], Key, &'a Value)> {
        let mut ranges = Vec::new();
        for (key, value) in mapping.entries() {
            if &*key.name == "netmask" {
                self.of_interfaces
                    .extend(network_of(mapping.get("address"), value));
            } else if key.name.contains("start")
                && let Some(first) = address_of(value)
            {
                let mut ends = ["end", "stop"]
                    .into_iter()
                    .filter_map(|end| mapping.get(&key.name.replace("start", end)));
                ranges.extend(
                    ends.find_map(address_of)
                        .and_then(|last| Some((range(first, last)?, key, value))),
                );
            }
        }
        ranges
    }
}

/// Visits all of `value` that it does not share with `known`, and always the keys that give a node its addresses.
fn walk_unlike<'a>(
    value: &'a Value,
    known: Option<&Value>,
    path: &mut Vec<Step>,
    visit: &mut dyn FnMut(&[Step], &'a Value),
) {
    let leads_to_own = |start: &[&str]| {
        path.iter()
            .zip(start)
            .all(|(step, name)| matches!(step, Step::Key(key) if &*key.name == *name))
    };
    let is_shared = known.is_some_and(|known| known.is_identical(value));
    if is_shared
        && !leads_to_own(&["linux", "network", "interface"])
        && !leads_to_own(&["keepalived"])
    {
        return;
    }
    visit(path, value);
    for (step, member) in value.children() {
        path.push(step);
        walk_unlike(
            member,
            known.and_then(|known| known.child(step)),
            path,
            visit,
        );
        path.pop();
    }
}

fn range(first: IpAddr, last: IpAddr) -> Option<[IpAddr; 2]> {
    (first <= last && first.is_ipv4() == last.is_ipv4()).then_some([first, last])
}

fn network_of(address: Option<&Value>, netmask: &Value) -> Option<IpNet> {
    let address = address_of(address?)?;
    let network = match netmask.as_text().and_then(|text| text.parse().ok()) {
        Some(mask) if IpAddr::is_ipv4(&mask) != address.is_ipv4() => return None,
        Some(mask) => IpNet::with_netmask(address, mask),
        None => {
            let length = netmask
                .as_int()
                .or(netmask.as_text().and_then(|text| text.parse().ok()))?;
            IpNet::new(address, length.try_into().ok()?)
        }
    };
    Some(network.ok()?.trunc())
}

/// What the `linux` and `keepalived` formulas do with an address at `path`.
fn usage_at(path: &[Step]) -> Usage {
    let name = |index: usize| match path.get(index) {
        Some(Step::Key(key)) => key.name.as_str(),
        _ => "",
    };
    match [name(0), name(1), name(2), name(4)] {
        ["linux", "network", "interface", "address"] => Usage::Own,
        ["keepalived", "cluster", "instance", "address" | "addresses"] => Usage::Shared,
        _ => Usage::Reserved,
    }
}

/// The lowest is best. A bare address is better than one in a URL, and a parameter better than its uses.
fn rank(usage: Usage, path: &[Step], value: &Value) -> impl Ord {
    let length = |step: &Step| {
        if let Step::Key(key) = step {
            key.name.len()
        } else {
            0
        }
    };
    (
        usage,
        address_of(value).is_none(),
        path.len(),
        path.iter().map(length).sum::<usize>(),
    )
}
