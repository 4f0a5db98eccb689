//! Each cluster's subnets: who holds which address, and which are free.

mod mentions;

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;
use std::sync::Arc;

use ipnet::IpNet;

use self::mentions::{Mention, Mentions};
use super::addresses::address_of;
use crate::classify::Regenerated;
use crate::engine::pillar::{Depth, Subject};
use crate::engine::source::{Gap, Hidden, Name, Span};
use crate::engine::yaml::Value;
use crate::model::company::usual_subnet;
use crate::model::{Cancelled, Progress, Status, Survey};

pub struct AddressPlan {
    /// By cluster, and then by address.
    pub subnets: Vec<Subnet>,
    /// They may hold addresses that are listed as free.
    failing: Vec<Name>,
}

/// A network in which some node of the cluster has an address.
pub struct Subnet {
    pub cluster: Name,
    pub network: IpNet,
    /// No netmask or network in the pillars gives its size.
    pub is_assumed: bool,
    pub entries: Vec<Entry>,
    /// The first and the last of each run of addresses that no pillar of the cluster names.
    pub free: Vec<[IpAddr; 2]>,
}

#[derive(Clone)]
pub struct Entry {
    /// The first and the last. They differ only for a pool.
    pub range: [IpAddr; 2],
    pub usage: Usage,
    pub owners: Vec<Owner>,
}

/// The strongest claim comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Usage {
    /// Several machines have it as their own.
    Clash,
    /// On purpose: keepalived moves it, or one class gives it to a local interface of each node.
    Shared,
    Own,
    /// A pillar names it, and no node of the model has it.
    Reserved,
}

#[derive(Clone)]
pub struct Owner {
    pub node: Name,
    pub key: Name,
    pub span: Option<Span>,
    pub after_regeneration: bool,
}

impl Usage {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Clash => "clash",
            Self::Shared => "shared",
            Self::Own => "own",
            Self::Reserved => "reserved",
        }
    }
}

/// One node in one of the two states of the model.
struct Holder<'a> {
    status: &'a Status,
    after_regeneration: bool,
    mentions: Mentions,
    /// A master's `reclass:storage:node`.
    definitions: Option<Value>,
}

fn site_of(status: &Status) -> Option<Name> {
    status.identity.site()
}

impl AddressPlan {
    /// The whole of each cluster that has one of `nodes`. `sides` are the surveys of the files as they are and
    /// after `regenerated`, as an address is free only if it is so in both.
    pub fn of<'a>(
        sides: [&'a Survey; 2],
        regenerated: &Regenerated,
        nodes: &[Name],
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let [now, later] = sides;
        let known = nodes
            .iter()
            .filter_map(|node| now.status(*node).or(later.status(*node)));
        let sites: BTreeSet<_> = known.map(|status| site_of(status)).collect();
        let written = regenerated
            .nodes
            .iter()
            .filter_map(|node| later.status(*node));
        let all = now
            .statuses
            .iter()
            .map(|it| (it, false))
            .chain(written.map(|it| (it, true)));
        let mut asked = Vec::from_iter(all.filter(|(status, _)| sites.contains(&site_of(status))));

        // Nodes that are alike come together, so that each is searched only where it differs from the one before.
        const BATCH: usize = 64;
        asked.sort_by_key(|(status, is_later)| {
            (*is_later, site_of(status), status.applications.clone())
        });
        let of_sites = asked.chunk_by(|a, b| site_of(a.0) == site_of(b.0));
        let batches = Vec::from_iter(of_sites.flat_map(|nodes| nodes.chunks(BATCH)));
        let holders = progress.map(&batches, |batch| {
            let mut known = Value::NULL;
            let holder = |&(status, after_regeneration): &(&'a Arc<Status>, bool)| {
                let model = &sides[usize::from(after_regeneration)].snapshot;
                let pillar = model
                    .render(Subject::Node(status.name), Depth::Values)
                    .parameters;
                let definitions = pillar.dig(&["reclass", "storage", "node"]).cloned();
                let mentions = Mentions::of(status, &pillar, &known);
                known = pillar;
                Holder {
                    status,
                    after_regeneration,
                    mentions,
                    definitions,
                }
            };
            Vec::from_iter(batch.iter().map(holder))
        })?;
        let holders = Vec::from_iter(holders.into_iter().flatten());
        let mut by_site = BTreeMap::<_, Vec<&Holder>>::new();
        for holder in &holders {
            by_site
                .entry(site_of(holder.status))
                .or_default()
                .push(holder);
        }
        let of_site = |holders: Vec<&Holder>| subnets_of(&holders, regenerated);
        let mut subnets = Vec::from_iter(by_site.into_values().flat_map(of_site));
        subnets.sort_by_key(|subnet| (subnet.cluster, subnet.network));

        let failing = holders.iter().filter(|holder| holder.status.fails());
        let failing = BTreeSet::from_iter(failing.map(|holder| holder.status.name));
        Ok(Self {
            subnets,
            failing: Vec::from_iter(failing),
        })
    }

    pub fn gap(&self) -> Option<Gap> {
        Gap::of_failing(self.failing.iter().copied(), Hidden::Addresses)
    }

    /// The first free address after `address` in its subnet that is not `taken`, or else the first before it.
    pub fn next_free(&self, address: IpAddr, taken: &[IpAddr]) -> Option<IpAddr> {
        let around = self
            .subnets
            .iter()
            .filter(|it| it.network.contains(&address));
        let subnet = around.max_by_key(|it| it.network.prefix_len())?;
        let (lower, higher) = subnet
            .free
            .split_at(subnet.free.partition_point(|run| run[0] < address));
        // Going down, the nearest comes first, as routers have the lowest addresses.
        let upwards = higher
            .iter()
            .flat_map(|run| number(run[0])..=number(run[1]));
        let downwards = lower
            .iter()
            .rev()
            .flat_map(|run| (number(run[0])..=number(run[1])).rev());
        upwards
            .chain(downwards)
            .map(|it| like(address, it))
            .find(|free| !taken.contains(free))
    }
}

impl Subnet {
    pub fn free_count(&self) -> u128 {
        self.free
            .iter()
            .map(|[first, last]| number(*last) - number(*first) + 1)
            .sum()
    }
}

fn subnets_of(holders: &[&Holder], regenerated: &Regenerated) -> Vec<Subnet> {
    let mut by_range = BTreeMap::<[IpAddr; 2], Vec<(&Holder, &Mention)>>::new();
    for holder in holders {
        for mention in &holder.mentions.addresses {
            by_range
                .entry(mention.range)
                .or_default()
                .push((holder, mention));
        }
    }
    let entries = by_range
        .into_iter()
        .map(|(range, claims)| entry(range, &claims, regenerated));
    let entries = Vec::from_iter(entries);

    let all = |list: fn(&Mentions) -> &Vec<IpNet>| -> BTreeSet<IpNet> {
        holders
            .iter()
            .flat_map(|it| list(&it.mentions))
            .copied()
            .collect()
    };
    let (of_interfaces, mut named) = (all(|it| &it.of_interfaces), all(|it| &it.networks));
    // A wider one is a rule about who may connect.
    named.retain(|it| it.prefix_len() >= if it.addr().is_ipv4() { 16 } else { 48 });
    let mut networks = BTreeMap::new();
    for entry in entries
        .iter()
        .filter(|entry| entry.usage != Usage::Reserved)
    {
        let address = entry.range[0];
        let narrowest = |networks: &BTreeSet<IpNet>| {
            let lengths = (0..usual_subnet(address).max_prefix_len()).rev();
            let mut around = lengths.map(|length| IpNet::new_assert(address, length).trunc());
            around.find(|network| networks.contains(network))
        };
        let stated = narrowest(&of_interfaces).or_else(|| narrowest(&named));
        if !address.is_loopback() && !address.is_unspecified() {
            networks.insert(stated.unwrap_or(usual_subnet(address)), stated.is_none());
        }
    }

    let identity = &holders[0].status.identity;
    let cluster = identity
        .cluster
        .or(identity.domain)
        .unwrap_or("all nodes".into());
    let pools = Vec::from_iter(entries.iter().filter(|it| it.range[0] != it.range[1]));
    let subnet = |(network, is_assumed): (IpNet, bool)| {
        let [start, end] = [network.network(), network.broadcast()];
        let from_before = pools
            .iter()
            .filter(|it| it.range[0] < start && it.range[1] >= start);
        let rest = entries[entries.partition_point(|it| it.range[0] < start)..].iter();
        let inside = from_before
            .copied()
            .chain(rest.take_while(|it| it.range[0] <= end));
        let is_network_itself =
            |it: &&Entry| it.usage == Usage::Reserved && [[start; 2], [end; 2]].contains(&it.range);
        let mut entries = Vec::from_iter(inside.filter(|it| !is_network_itself(it)).cloned());
        // The range of a `repeat` says nothing more once each of its addresses has its node.
        let singles = BTreeSet::from_iter(
            entries
                .iter()
                .filter(|it| it.range[0] == it.range[1])
                .map(|it| it.range[0]),
        );
        entries.retain(
            |Entry {
                 range: [first, last],
                 ..
             }| {
                first == last
                    || singles.range(first..=last).count() as u128 <= number(*last) - number(*first)
            },
        );
        Subnet {
            cluster,
            network,
            is_assumed,
            free: free_in(network, &entries),
            entries,
        }
    };
    networks.into_iter().map(subnet).collect()
}

fn entry(range: [IpAddr; 2], claims: &[(&Holder, &Mention)], regenerated: &Regenerated) -> Entry {
    let model = &regenerated.model;
    let with = |usage| {
        claims
            .iter()
            .filter(move |(_, mention)| mention.usage == usage)
    };
    let is_editable = |span: Option<Span>| span.is_some_and(|span| !model.is_generated(span.file));
    let best_mention =
        with(Usage::Reserved).min_by_key(|(_, it)| (!is_editable(it.span), it.key.len()));
    let owners = |chosen: &mut dyn Iterator<Item = &(&Holder, &Mention)>| {
        let mut owners = BTreeMap::new();
        for (holder, mention) in chosen {
            let node = holder.status.name;
            let definition = regenerated
                .definitions
                .get(&node)
                .filter(|_| !is_editable(mention.span));
            let source = definition.and_then(|definition| {
                let (master, _) = claims
                    .iter()
                    .find(|(it, _)| it.status.name == definition.master)?;
                let entry = master.definitions.as_ref()?.get(&definition.entry)?;
                let params = entry.get("params").map_or(&[][..], Value::members);
                let written = params
                    .iter()
                    .find(|value| address_of(value) == Some(range[0]));
                written.or(entry.get("repeat"))?.span
            });
            let source = source.or(definition.and_then(|it| it.span));
            owners.entry(node).or_insert(Owner {
                node,
                key: mention.key,
                span: source.or(mention.span),
                after_regeneration: holder.after_regeneration,
            });
        }
        Vec::from_iter(owners.into_values())
    };

    let (own, sharing) = (
        owners(&mut with(Usage::Own)),
        owners(&mut with(Usage::Shared)),
    );
    let is_from_one_class =
        with(Usage::Own).all(|(_, it)| !it.is_identity && it.span == own[0].span);
    let (usage, owners) = match (own.len(), sharing.len()) {
        (0, 0) => (Usage::Reserved, owners(&mut best_mention.into_iter())),
        (0, _) => (Usage::Shared, sharing),
        // A lone node may use its own address as the virtual one.
        (1, 0 | 1) => (Usage::Own, own),
        _ if is_from_one_class => (
            Usage::Shared,
            owners(&mut with(Usage::Own).chain(with(Usage::Shared))),
        ),
        _ => (
            Usage::Clash,
            owners(&mut with(Usage::Own).chain(with(Usage::Shared))),
        ),
    };
    Entry {
        range,
        usage,
        owners,
    }
}

/// `entries` are sorted by their first address.
fn free_in(network: IpNet, entries: &[Entry]) -> Vec<[IpAddr; 2]> {
    let address = network.addr();
    // The first address names the network, and in IPv4 the last is for broadcasts.
    let is_roomy = network.max_prefix_len() - network.prefix_len() > 1;
    let mut next = number(network.network()) + u128::from(is_roomy);
    let last = number(network.broadcast()) - u128::from(is_roomy && address.is_ipv4());
    let mut runs = Vec::new();
    for [first, end] in entries.iter().map(|entry| entry.range.map(number)) {
        runs.extend((next < first && next <= last).then(|| [next, last.min(first - 1)]));
        next = next.max(end.saturating_add(1));
    }
    runs.extend((next <= last).then_some([next, last]));
    runs.into_iter()
        .map(|run| run.map(|it| like(address, it)))
        .collect()
}

fn number(address: IpAddr) -> u128 {
    match address {
        IpAddr::V4(address) => address.to_bits().into(),
        IpAddr::V6(address) => address.to_bits(),
    }
}

/// The address of this `number`, in the family of `other`.
fn like(other: IpAddr, number: u128) -> IpAddr {
    match other {
        IpAddr::V4(_) => IpAddr::V4((number as u32).into()),
        IpAddr::V6(_) => IpAddr::V6(number.into()),
    }
}
