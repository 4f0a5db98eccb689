//! What a survey keeps of one node.

use std::hash::BuildHasher;
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::model::Snapshot;
use crate::model::formula_keys::KEYS;
use engine::pillar::{Rendered, Uses};
use engine::source::{Diagnostic, Name, Sources, Stage};
use engine::yaml::{Key, KeyPath, Value, python};

/// One node's health, and enough of its pillar to say what it is.
pub struct Status {
    pub name: Name,
    pub role: SaltRole,
    pub identity: Identity,
    pub applications: Vec<Name>,
    pub environment: Value,
    /// The node's errors and warnings. They lack the node's name, hints and include chains, so that nodes with the same
    /// faults share one list.
    pub diagnostics: Arc<[Diagnostic]>,
    /// The classes that the node's render looked up, and whether it queried other nodes. They tell which changes can
    /// affect it.
    pub uses: Uses,
    /// A hash of the node's parameters, classes, applications, environment and errors. Only comparable between surveys
    /// at `Depth::Values` or deeper; a survey of health alone leaves it 0.
    pub digest: u64,
}

/// Whether a node is a Salt master or a syndic, and whether a master generated its file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SaltRole {
    /// The node's pillar has the key `salt:master`.
    pub master: bool,
    /// A master's classify rules, from `reclass:storage:class_mapping`. `None` if it has none, or the node is no
    /// master.
    pub rules: Option<Value>,
    /// The hosts of the masters that a syndic reports to. `None` if the node's pillar has no `salt:syndic`.
    pub upstream: Option<Vec<String>>,
    /// The node's file lies in the `_generated` folder, into which a master writes node files.
    pub generated: bool,
}

/// A node's cluster, host name, domain and IP addresses, as its pillar gives them.
#[derive(Clone, Debug, Default)]
pub struct Identity {
    /// `_param:cluster_name`
    pub cluster: Option<Name>,
    /// `linux:system:name`
    pub host: Option<Value>,
    /// `linux:system:domain`, or else the node's name after its first dot.
    pub domain: Option<Name>,
    /// The addresses of the machine itself, each with the name of its `_param`: `single_address`, and the address
    /// parameters that the node's own file sets.
    pub addresses: Vec<(Name, Value)>,
    /// The addresses in `linux:network:interface` that are not in `addresses`, each with the name of its interface.
    pub interfaces: Vec<(Name, Value)>,
    /// The addresses that keepalived moves between this node and others, each with the whole path of its key.
    pub virtual_addresses: Box<[(Name, Value)]>,
}

/// Interns lists of diagnostics, so that nodes with the same faults share one list.
#[derive(Default)]
pub struct SharedFaults(Mutex<FxHashSet<Arc<[Diagnostic]>>>);

impl SharedFaults {
    /// Returns the shared list that equals `diagnostics`, and stores it first if it is new.
    pub fn share(&self, diagnostics: Vec<Diagnostic>) -> Arc<[Diagnostic]> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        known.get(&diagnostics[..]).cloned().unwrap_or_else(|| {
            let shared = Arc::<[Diagnostic]>::from(diagnostics);
            known.insert(shared.clone());
            shared
        })
    }
}

impl Status {
    pub(super) fn of(
        model: &Snapshot,
        node: Rendered,
        with_digest: bool,
        faults: &SharedFaults,
    ) -> Self {
        let digest = || {
            let pillar = (
                node.digest(),
                &node.classes,
                &node.applications,
                node.environment.digest(),
            );
            FxBuildHasher.hash_one((pillar, errors_digest(model, &node)))
        };
        Self {
            name: node.subject.name(),
            role: SaltRole::of(model, &node),
            identity: Identity::of(model, &node),
            digest: if with_digest { digest() } else { 0 },
            applications: node.applications,
            environment: node.environment,
            uses: node.uses,
            diagnostics: faults.share(node.diagnostics),
        }
    }

    /// How many of the node's diagnostics are errors.
    pub fn errors(&self) -> usize {
        self.diagnostics
            .iter()
            .filter(|diagnostic| diagnostic.is_error())
            .count()
    }

    /// Whether an error keeps a class, or a part of one, out of the node's merge, as a missing class or a YAML syntax
    /// error does.
    pub fn lacks_files(&self) -> bool {
        self.diagnostics
            .iter()
            .any(|fault| fault.is_error() && fault.code.loses_parameters())
    }

    /// Whether the node has an error. Warnings do not count.
    pub fn fails(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }
}

/// A hash of the errors of `node`, which stays equal while the node fails in the same way, on whichever lines. For a
/// file that does not load, its text is hashed too, as an edit to it shows in no value.
pub fn errors_digest(model: &Snapshot, node: &Rendered) -> u64 {
    let digest = |error: &Diagnostic| {
        let unloadable = error.span.filter(|_| error.code.stage() == Stage::Loading);
        FxBuildHasher.hash_one((
            error.identity(),
            unloadable.map(|span| model.text(span.file)),
        ))
    };
    node.errors().map(digest).fold(0, u64::wrapping_add)
}

impl SaltRole {
    /// Reads the role from the parameters of `node`, and from where its file lies.
    pub fn of(model: &Snapshot, node: &Rendered) -> Self {
        let upstream = node.parameters.descend(&KEYS.syndic).map(|syndic| {
            let masters = syndic
                .get("masters")
                .map_or(&[][..], Value::items)
                .iter()
                .chain(syndic.get("master"));
            masters
                .map(|master| python::str(&master.get("host").unwrap_or(master).data).into())
                .collect()
        });
        let master = node.parameters.descend(&KEYS.master).is_some();
        Self {
            master,
            rules: node
                .parameters
                .descend(&KEYS.rules)
                .filter(|_| master)
                .cloned(),
            upstream,
            generated: node.file.is_some_and(|file| model.is_generated(file)),
        }
    }

    /// Those of the words "master", "syndic" and "generated" that apply to the node, in this order.
    pub fn words(&self) -> Vec<&'static str> {
        let roles = [
            (self.master, "master"),
            (self.upstream.is_some(), "syndic"),
            (self.generated, "generated"),
        ];
        roles
            .into_iter()
            .filter_map(|(applies, word)| applies.then_some(word))
            .collect()
    }

    /// The role in words, such as "master, syndic of 10.0.0.1". Empty for a plain minion.
    pub fn describe(&self) -> String {
        let upstream = self.upstream.as_ref().filter(|hosts| !hosts.is_empty());
        let describe = |word: &str| match upstream {
            Some(hosts) if word == "syndic" => format!("syndic of {}", hosts.join(" and ")),
            _ => word.into(),
        };
        self.words()
            .into_iter()
            .filter(|word| *word != "generated")
            .map(describe)
            .collect::<Vec<_>>()
            .join(", ")
    }
}

impl Identity {
    /// The node's domain, or else its cluster. Addresses are compared only within one site, as separate sites and labs
    /// use the same private ranges.
    pub fn site(&self) -> Option<Name> {
        self.domain.or(self.cluster)
    }

    fn of(model: &Snapshot, node: &Rendered) -> Self {
        let text = |path: &KeyPath| {
            node.parameters
                .descend(path)
                .filter(|value| value.as_text().is_some())
        };
        let name = |path: &KeyPath| {
            let whole = text(path)?
                .as_text()
                .filter(|text| !model.has_reference(text));
            whole.map(Name::new)
        };
        let own_file = model.file_of(node.subject);
        let own_params =
            own_file.and_then(|file| file.written_at(&model.config, KEYS.params.last_key()?));
        let own_params = own_params
            .iter()
            .flat_map(Value::entries)
            .map(|(key, _)| key);
        let mut keys: Vec<_> = own_params
            .filter(|key| is_own_address(&key.name))
            .chain(KEYS.address.last_key())
            .collect();
        keys.sort();
        keys.dedup();
        let params = node
            .parameters
            .descend(&KEYS.params)
            .and_then(Value::as_map);
        let addresses = keys
            .into_iter()
            .filter_map(|key| Some((key.name, params?.get(key)?.clone())));
        let addresses: Vec<(Name, Value)> = addresses.collect();
        let interfaces = node
            .parameters
            .descend(&KEYS.interfaces)
            .into_iter()
            .flat_map(Value::entries);
        let interfaces = interfaces
            .filter_map(|(key, interface)| Some((key.name, interface.get("address")?.clone())));
        Self {
            interfaces: interfaces
                .filter(|(_, it)| addresses.iter().all(|(_, known)| known != it))
                .collect(),
            cluster: name(&KEYS.cluster),
            host: text(&KEYS.host).cloned(),
            domain: name(&KEYS.domain)
                .or_else(|| Some(node.subject.name().split_once('.')?.1.into())),
            addresses,
            virtual_addresses: virtual_addresses(node).into(),
        }
    }
}

/// The addresses of the node's keepalived instances. Without the keepalived formula's classes there are no instances,
/// and `_param:keepalived_vip_address` stands for them.
fn virtual_addresses(node: &Rendered) -> Vec<(Name, Value)> {
    let (mut found, instances) = (Vec::new(), &KEYS.keepalived_instances);
    let of_node = node.parameters.descend(instances).into_iter();
    for (Key { name, .. }, instance) in of_node.flat_map(Value::entries) {
        let single = instance.get("address").map(|it| ("address", it));
        let listed = instance.get("addresses").map_or(&[][..], Value::items);
        for (key, address) in listed.iter().map(|it| ("addresses", it)).chain(single) {
            let key = Name::new(&format!("{instances}:{name}:{key}"));
            found.push((key, address.clone()));
        }
    }
    if found.is_empty() && node.applications.iter().any(|it| &**it == "keepalived") {
        let key = &KEYS.virtual_address;
        let address = node.parameters.descend(key);
        found.extend(address.map(|it| (Name::new(&key.to_string()), it.clone())));
    }
    found
}

/// Guesses from its name whether a `_param` in a node's file is an address of that machine, and not of one that it
/// uses. True for `deploy_address`, and false for `dns_address` or `cluster_vip_address`.
pub fn is_own_address(param: &str) -> bool {
    const OF_OTHERS: [&str; 13] = [
        "master", "vip", "virtual", "gateway", "gw", "dns", "ntp", "server", "proxy", "cluster",
        "network", "peer", "docker",
    ];
    let is_address = param.ends_with("address") || param.ends_with("_ip") || param == "ip";
    is_address && !param.split('_').any(|word| OF_OTHERS.contains(&word))
}
