//! Our own models, held to what real reclass made of them. `docs/contributing/testing.md` says how they are recorded.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use crate::support::Scratch;

/// In place of a node's name, this stands for every node.
const WHOLE_MODEL: &str = "*";

/// One model of a recording.
struct Case<'a> {
    title: &'a str,
    /// Each file's path and text.
    files: Vec<(&'a str, String)>,
    results: Vec<(&'a str, Recorded<'a>)>,
}

/// What reclass made of one node.
enum Recorded<'a> {
    Renders(Value),
    /// reclass stops at its first error, so one of these codes must be among ours.
    Fails(Vec<&'a str>),
}

impl<'a> Recorded<'a> {
    fn parse(text: &'a str) -> Self {
        match text.strip_prefix("fails with ") {
            Some(failure) => {
                let (_exception, codes) = failure.split_once(": ").unwrap();
                Self::Fails(codes.split(" or ").collect())
            }
            None => Self::Renders(serde_json::from_str(text).unwrap()),
        }
    }

    /// How `node` in our `inventory` differs from this.
    fn difference(&self, inventory: &Value, node: &str) -> Option<String> {
        let errors = inventory["errors"][node].as_array().into_iter().flatten();
        let codes: Vec<&str> = errors
            .filter(|error| error["severity"] == "error")
            .map(|error| error["code"].as_str().unwrap())
            .collect();
        match self {
            Self::Fails(wanted) if wanted.iter().any(|code| codes.contains(code)) => None,
            Self::Fails(wanted) => {
                Some(format!("reclass fails with {wanted:?}, we with {codes:?}"))
            }
            Self::Renders(_) if !codes.is_empty() => Some(format!("only we fail, with {codes:?}")),
            Self::Renders(fields) => {
                let ours = &inventory["nodes"][node];
                let mut fields = fields.as_object().unwrap().iter();
                let (field, wanted) = fields.find(|(field, wanted)| ours[field] != **wanted)?;
                Some(format!(
                    "{field}\n  reclass {wanted}\n  ours    {}",
                    ours[field]
                ))
            }
        }
    }
}

impl<'a> Case<'a> {
    fn parse(section: &'a str) -> Self {
        let mut lines = section.lines();
        let title = lines.next().unwrap();
        let mut files: Vec<(&str, String)> = Vec::new();
        let mut results = Vec::new();
        for line in lines {
            if let Some(path) = line.strip_prefix("--- ") {
                files.push((path, String::new()));
            } else if let Some(result) = line.strip_prefix(">>> ") {
                let (node, result) = result.split_once(' ').unwrap();
                results.push((node, Recorded::parse(result)));
            } else {
                let (_, text) = files.last_mut().unwrap();
                text.extend([line, "\n"]);
            }
        }
        assert!(!results.is_empty(), "{title} is not recorded yet");
        Self {
            title,
            files,
            results,
        }
    }

    fn differences(&self, flags: &str) -> Vec<String> {
        let scratch = Scratch::new();
        for folder in ["model/nodes", "model/classes"] {
            std::fs::create_dir_all(scratch.path(folder)).unwrap();
        }
        for (path, text) in &self.files {
            scratch.write(&format!("model/{path}"), text);
        }
        let inventory = scratch
            .run(&format!("{flags} -b model inventory -o json"))
            .json();
        let listed: BTreeSet<&str> = ["nodes", "errors"]
            .iter()
            .flat_map(|part| inventory[part].as_object().unwrap().keys())
            .map(String::as_str)
            .collect();
        let expected: Vec<(&str, &Recorded)> = match self.results.as_slice() {
            [(WHOLE_MODEL, failure)] => listed.iter().map(|node| (*node, failure)).collect(),
            results => results
                .iter()
                .map(|(node, result)| (*node, result))
                .collect(),
        };
        if listed.is_empty() || listed != expected.iter().map(|(node, _)| *node).collect() {
            return vec![format!("{}: we list the nodes {listed:?}", self.title)];
        }
        let describe = |(node, recorded): (&str, &Recorded)| {
            let difference = recorded.difference(&inventory, node)?;
            Some(format!("{}: {node}: {difference}", self.title))
        };
        expected.into_iter().filter_map(describe).collect()
    }
}

#[test]
fn every_recorded_model_renders_as_in_reclass() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/recorded");
    let mut replayed = 0;
    let mut differences = Vec::new();
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let text = std::fs::read_to_string(&path).unwrap();
        let mut sections = text.split("\n=== ");
        let (_, flags) = sections.next().unwrap().split_once("flags:").unwrap();
        for section in sections {
            replayed += 1;
            for difference in Case::parse(section).differences(flags.trim()) {
                differences.push(format!("{}: {difference}", path.display()));
            }
        }
    }
    assert!(replayed > 0);
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}
