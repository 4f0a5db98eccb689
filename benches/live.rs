//! Times `live` on a recorded answer for a whole fleet, beside `inventory`. `docs/contributing/performance.md` has the method.
//!
//! usage: cargo bench --bench live -- FLEET
//!
//! The recording goes to a temporary folder, and is a few times the size of the inventory.

mod cost;

use std::fs::File;
use std::io::{BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Stdio};

use serde::de::{DeserializeSeed, IgnoredAny, MapAccess, Visitor};
use serde::{Deserializer, Serialize};
use serde_json::{Value, json};

const MOST_ADDED_MEGABYTES: u64 = 300;
const MOST_ADDED_INVENTORIES: f64 = 2.0;

fn explorer(fleet: &str, folder: &Path, command: &str) -> Command {
    let mut explorer = Command::new(env!("CARGO_BIN_EXE_reclass-explorer"));
    let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
    explorer
        .args(["-b", fleet, command, "-o", "json"])
        .env("PATH", path)
        .env("SALT_CONFIG_DIR", folder);
    explorer
}

/// Hands over the nodes of an inventory one at a time, as the whole would not fit in memory.
struct EachNode<'a> {
    take: &'a mut dyn FnMut(String, Value),
    is_inside: bool,
}

impl<'de> DeserializeSeed<'de> for EachNode<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        input.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for EachNode<'_> {
    type Value = ();

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("an inventory")
    }

    fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<(), M::Error> {
        while let Some(key) = map.next_key::<String>()? {
            if self.is_inside {
                (self.take)(key, map.next_value()?);
            } else if key == "nodes" {
                map.next_value_seed(EachNode {
                    take: self.take,
                    is_inside: true,
                })?;
            } else {
                map.next_value::<IgnoredAny>()?;
            }
        }
        Ok(())
    }
}

/// Writes what Salt would print, indented as Salt does, and the two commands that print it.
/// One minion in `stale_every` has an older value at `key`. Returns how many minions there are.
fn record(fleet: &str, folder: &Path, stale_every: usize, key: &str) -> usize {
    let mut inventory = explorer(fleet, folder, "inventory")
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut out = BufWriter::new(File::create(folder.join("salt-run.json")).unwrap());
    let mut ids = Vec::new();
    let mut take = |id: String, mut node: Value| {
        let mut pillar = node["parameters"].take();
        pillar["__reclass__"] = json!({"nodename": id, "applications": node["applications"], "classes": node["classes"], "environment": node["environment"]});
        if ids.len() % stale_every == 0 {
            pillar["linux"]["system"][key] = "older".into();
        }
        let (mut text, layout) = (
            Vec::new(),
            serde_json::ser::PrettyFormatter::with_indent(b"    "),
        );
        let entry = std::collections::BTreeMap::from([(&id, pillar)]);
        entry
            .serialize(&mut serde_json::Serializer::with_formatter(
                &mut text, layout,
            ))
            .unwrap();
        text[0] = if ids.is_empty() { b'{' } else { b',' };
        out.write_all(&text[..text.len() - 2]).unwrap();
        ids.push(id);
    };
    let input = std::io::BufReader::new(inventory.stdout.take().unwrap());
    EachNode {
        take: &mut take,
        is_inside: false,
    }
    .deserialize(&mut serde_json::Deserializer::from_reader(input))
    .unwrap();
    inventory.wait().unwrap();
    out.write_all(b"\n}\n").unwrap();
    out.flush().unwrap();
    std::fs::write(
        folder.join("salt-key.json"),
        json!({"minions": ids}).to_string(),
    )
    .unwrap();
    for name in ["salt-key", "salt-run"] {
        // It has no jobs, and no minion with a `pillarenv`.
        let script = r#"#!/bin/sh
case "$*" in
*cache.list*) echo '[]' ;;
*jobs.list_jobs*) echo '{}' ;;
*) exec cat "$0.json" ;;
esac"#;
        std::fs::write(folder.join(name), script).unwrap();
        std::fs::set_permissions(folder.join(name), PermissionsExt::from_mode(0o755)).unwrap();
    }
    ids.len()
}

fn main() {
    let Some(fleet) = std::env::args().skip(1).find(|word| word != "--bench") else {
        return eprintln!("usage: cargo bench --bench live -- FLEET");
    };
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path();
    let base = cost::measure(&mut explorer(&fleet, folder, "inventory"));
    println!("inventory: {base}");
    let mut is_within = true;
    // A class sets `enabled`. Each node's own file sets `name`, so no two nodes share its cause.
    for (stale_every, key) in [(100, "name"), (1, "enabled"), (1, "name")] {
        let minions = record(&fleet, folder, stale_every, key);
        let found: Value =
            serde_json::from_slice(&explorer(&fleet, folder, "live").output().unwrap().stdout)
                .unwrap();
        let count = |state: &str| {
            found["nodes"]
                .as_object()
                .unwrap()
                .values()
                .filter(|node| node["minion"] == state)
                .count()
        };
        let stale = minions.div_ceil(stale_every);
        assert_eq!((count("stale"), count("current")), (stale, minions - stale));
        let cost = cost::measure(&mut explorer(&fleet, folder, "live"));
        let (added_time, added_memory) = (
            cost.seconds / base.seconds - 1.0,
            cost.megabytes.saturating_sub(base.megabytes),
        );
        println!(
            "live, {stale} of {minions} stale in {key}, {} MB of JSON: {cost}; \
             adds {added_time:.2} inventories (at most {MOST_ADDED_INVENTORIES}) and {added_memory} MB (at most {MOST_ADDED_MEGABYTES})",
            folder.join("salt-run.json").metadata().unwrap().len() >> 20
        );
        is_within &= added_time <= MOST_ADDED_INVENTORIES && added_memory <= MOST_ADDED_MEGABYTES;
    }
    assert!(is_within, "a target is missed");
}
