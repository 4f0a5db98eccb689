//! All that the rules about values know by name. Everything else they learn from the model.
//!
//! Most lists hold the last word of a key, as `port` is that of `db_port2`.

/// A key that holds one whole address or host name.
pub const HOSTS: &[&str] = &[
    "address",
    "addr",
    "addresses",
    "ip",
    "ips",
    "vip",
    "gateway",
    "host",
    "hosts",
    "nameservers",
];
/// A key that may hold only the start of an address.
pub const NETWORKS: &[&str] = &[
    "network", "networks", "subnet", "cidr", "net", "server", "servers", "dns", "master",
];
/// A key that holds the address of one machine or service.
pub const ONE_ADDRESS: &[&str] = &["address", "addr", "ip", "vip"];
/// A key whose text may name a cluster or its domain.
pub const NAMES_A_PLACE: &[&str] = &["domain", "fqdn", "host", "hostname", "url", "address"];
/// A key that tells an entry from its siblings, so that each has its own value.
pub const IDENTIFYING: &[&str] = &[
    "address",
    "addr",
    "ip",
    "host",
    "hostname",
    "name",
    "id",
    "priority",
    "expression",
];
/// A key that holds a netmask.
pub const MASKS: &[&str] = &["netmask", "mask"];
/// A key that holds a TCP or UDP port.
pub const PORTS: &[&str] = &["port", "ports"];
/// A key that holds a URL.
pub const URLS: &[&str] = &["url", "uri"];
/// A key that formulas test for true or false.
pub const SWITCHES: &[&str] = &["enabled"];
/// A key whose value may be a number or a word.
pub const VERSIONS: &[&str] = &["version", "revision", "release", "tag", "branch"];
/// A key that holds a count or a measure.
pub const NUMBERS: &[&str] = &["port", "mtu", "timeout", "workers", "size", "count"];
/// With one of these anywhere in its name, a key counts things: `quota_port` holds no port.
pub const QUANTITIES: &[&str] = &[
    "quota", "max", "min", "num", "count", "limit", "per", "total",
];

/// The words that are spelled right even in a model that has them nowhere else.
pub const WELL_KNOWN: &[&str] = &[
    "localhost",
    "dhcp",
    "static",
    "manual",
    "default",
    "enabled",
    "disabled",
    "present",
    "absent",
    "latest",
    "address",
    "password",
    "database",
    "interface",
    "protocol",
    "updates",
    "security",
    "master",
    "server",
    "client",
];

/// The top-level key below which the salt-formulas keep the values that references name.
pub const PARAMETERS: &str = "_param";
/// The top-level folder of classes in which the salt-formulas keep one folder for each cluster.
pub const CLUSTER_LAYER: &str = "cluster";
/// The keys from the top of a master's pillar to its node definitions.
pub const DEFINITIONS: [&str; 3] = ["reclass", "storage", "node"];
/// The fields of a node definition that some version of the reclass formula reads.
pub const DEFINITION_FIELDS: &[&str] = &[
    "name",
    "domain",
    "classes",
    "applications",
    "params",
    "parameters",
    "repeat",
    "kernel",
    "cluster",
    "environment",
    "enabled",
    "src",
];

/// Whether the last word of `key` is one of `words`. Digits at its end do not count.
pub fn ends_in(key: &str, words: &[&str]) -> bool {
    let key = key.as_bytes();
    let end = key
        .iter()
        .rposition(|it| !it.is_ascii_digit())
        .map_or(0, |at| at + 1);
    words.iter().any(|word| {
        let Some(start) = end.checked_sub(word.len()) else {
            return false;
        };
        matches!(key[..start].last(), None | Some(b'_' | b'-' | b'.'))
            && key[start..end].eq_ignore_ascii_case(word.as_bytes())
    })
}

/// Whether any word of `key` is one of `words`.
pub fn has_word(key: &str, words: &[&str]) -> bool {
    key.split(['_', '-', '.']).any(|word| ends_in(word, words))
}
