//! Finds the nodes that claim one address or one host name.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;

use ipnet::IpNet;

use crate::engine::source::{Code, Diagnostic, Name, Severity, words};
use crate::engine::yaml::Value;
use crate::model::problems::Cause;
use crate::model::{Status, Survey};

/// What only one machine can have.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Claim {
    Address(IpAddr),
    HostName(String),
}

pub struct Collision {
    pub claim: Claim,
    pub nodes: Vec<Name>,
    pub diagnostic: Diagnostic,
}

/// An address that can be a machine's own, also with the length of its prefix.
pub fn address_of(value: &Value) -> Option<IpAddr> {
    let text = value.as_text()?;
    let in_network = || {
        Some(
            text.parse::<IpNet>()
                .ok()
                .filter(|it| *it != it.trunc() || it.prefix_len() == it.max_prefix_len())?
                .addr(),
        )
    };
    let address: IpAddr = text.parse().ok().or_else(in_network)?;
    (!address.is_loopback() && !address.is_unspecified() && !address.is_multicast())
        .then_some(address)
}

/// One node's hold on a claim, and the value that gives it.
struct Holder<'a> {
    node: Name,
    key: &'a str,
    value: &'a Value,
}

#[derive(Default)]
struct Holders<'a> {
    own: Vec<Holder<'a>>,
    /// The nodes between which keepalived moves the address.
    sharing: Vec<Holder<'a>>,
    /// Some node is known by it, and has it not merely on an interface.
    is_identity: bool,
}

pub fn collisions(survey: &Survey) -> Vec<Collision> {
    let mut claims = BTreeMap::<(Option<Name>, Claim), Holders>::new();
    for status in &survey.statuses {
        let Status {
            name: node,
            identity,
            ..
        } = &**status;
        let network = identity.site();
        let holder = |key, value| Holder {
            node: *node,
            key,
            value,
        };
        for (index, (key, value)) in identity
            .addresses
            .iter()
            .chain(&identity.interfaces)
            .enumerate()
        {
            let Some(address) = address_of(value) else {
                continue;
            };
            let holders = claims
                .entry((network, Claim::Address(address)))
                .or_default();
            holders.is_identity |= index < identity.addresses.len();
            let own = &mut holders.own;
            if own.last().is_none_or(|last| last.node != *node) {
                own.push(holder(key.as_str(), value));
            }
        }
        if let Some((host, value)) = identity
            .host
            .as_ref()
            .and_then(|value| Some((value.as_text()?, value)))
        {
            let claim = Claim::HostName(host.to_lowercase());
            claims
                .entry((network, claim))
                .or_default()
                .own
                .push(holder("linux:system:name", value));
        }
        let runs_keepalived = status
            .applications
            .iter()
            .any(|name| &**name == "keepalived");
        if let Some((address, value)) = identity
            .virtual_address
            .as_ref()
            .filter(|_| runs_keepalived)
            .and_then(|value| Some((address_of(value)?, value)))
        {
            let sharing = &mut claims
                .entry((network, Claim::Address(address)))
                .or_default()
                .sharing;
            sharing.push(holder("keepalived_vip_address", value));
        }
    }
    claims
        .into_iter()
        .filter_map(|((_, claim), holders)| collision(claim, &holders))
        .collect()
}

/// The collisions that are there only in `after`. A node that leaves a collision makes no new one.
pub fn new_collisions(before: &Survey, after: &Survey) -> Vec<Collision> {
    let known = collisions(before).into_iter();
    let known: BTreeSet<(Claim, Vec<Name>)> = known.map(|it| (it.claim, it.nodes)).collect();
    let mut found = collisions(after);
    found.retain(|collision| {
        let mut same_claim = known
            .range((collision.claim.clone(), Vec::new())..)
            .take_while(|(claim, _)| *claim == collision.claim);
        !same_claim.any(|(_, nodes)| collision.nodes.iter().all(|node| nodes.contains(node)))
    });
    found
}

impl Collision {
    /// For one that regeneration brings about. Nobody looks at the file before the machine has the address.
    pub fn into_error(self) -> Cause {
        Cause::of_nodes(self.diagnostic.with_severity(Severity::Error), self.nodes)
    }
}

fn collision(
    claim: Claim,
    Holders {
        own,
        sharing,
        is_identity,
    }: &Holders,
) -> Option<Collision> {
    const MOST_PLACES: usize = 4;
    let (last, others) = own.split_last()?;
    // One line that gives an interface of several nodes one address does so on purpose.
    let is_from_one_line = others.iter().all(|it| it.value.span == last.value.span);
    // But keepalived's address belongs on no interface except the loopback, where direct routing wants it.
    let fights_keepalived = sharing.len() > 1 && !others.is_empty() && !last.key.starts_with("lo");
    if matches!(claim, Claim::Address(_)) && !is_identity && is_from_one_line && !fights_keepalived
    {
        return None;
    }
    let names = |holders: &[Holder]| holders.iter().map(|holder| holder.node).collect::<Vec<_>>();
    let (text, noun) = match &claim {
        Claim::Address(address) => (address.to_string(), "address"),
        Claim::HostName(host) => (host.clone(), "host name"),
    };
    // A lone node may use its own address as the virtual one.
    let (message, others) = match (others, sharing.len()) {
        ([], 0 | 1) => return None,
        ([], _) => (
            format!(
                "{} has the address {text}, which is the virtual address of {}",
                last.node,
                words::some_of(&names(sharing), 3)
            ),
            &sharing[..1],
        ),
        _ => (
            format!(
                "{} have the same {noun}, {text}",
                words::some_of(&names(own), 3)
            ),
            others,
        ),
    };
    let mut diagnostic = Diagnostic::new(Code::AddressCollision, message)
        .at(last.value.span)
        .quoting(text, last.value.span)
        .hint(format!("give each machine its own {noun}"));
    for other in others.iter().take(MOST_PLACES) {
        diagnostic = diagnostic.also(other.value.span, format!("{} of {}", other.key, other.node));
    }
    Some(Collision {
        claim,
        nodes: names(own),
        diagnostic,
    })
}
