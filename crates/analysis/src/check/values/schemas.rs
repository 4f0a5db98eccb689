//! Holds pillars against JSON Schemas: those that formulas ship, and a team's own.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use indexmap::IndexMap;
use jsonschema::error::ValidationErrorKind;
use jsonschema::{ReferencingError, Validator};
use rustc_hash::FxHashMap;

use engine::bulk::Sort;
use engine::pillar::Depth;
use engine::source::{Code, Diagnostic, Fallible, Name, Severity, Span, limits};
use engine::yaml::{self, Data, KeyPath, Step, Value, json};
use model::key_stats::PathPattern;
use model::problems::{self, Cause};
use model::{Cancelled, Progress, SchemaFile, Snapshot};

struct Schema<'a> {
    source: &'a SchemaFile,
    validator: Validator,
    /// For a draft in which `format` only describes a value: the same schema under a draft in which it is a rule.
    of_formats: Option<Validator>,
    /// Whether it refers to itself inside one of several alternatives, which can double the work with each level.
    branches_recursively: bool,
    /// The schema's document, if it marks anything as `deprecated`.
    retires_keys: Option<serde_json::Value>,
    /// By the digest of a part of a pillar, as most nodes have the same.
    known: Mutex<FxHashMap<u64, Arc<[Violation]>>>,
}

struct Violation {
    code: Code,
    /// From the schema's key down.
    path: Vec<String>,
    message: String,
}

/// What `nodes` violate, each finding once with all that have it. Nodes that fail are passed over.
pub(crate) fn check(
    model: &Snapshot,
    nodes: &[Name],
    progress: &Progress,
) -> Result<Vec<Cause>, Cancelled> {
    let (mut schemas, mut causes) = (Vec::new(), Vec::new());
    for source in model.schema_files() {
        match compile(model, source) {
            Ok(schema) => schemas.push(schema),
            Err(error) => causes.push(Cause::of_file(unusable(source, &error))),
        }
    }
    if schemas.is_empty() {
        return Ok(causes);
    }

    let found = Mutex::new(IndexMap::<Diagnostic, Vec<Name>>::new());
    model.render_each(nodes, Depth::Values, &[model], progress, |node| {
        let usable = schemas.iter().filter(|_| !node.fails());
        let own = Vec::from_iter(usable.flat_map(|schema| schema.findings(&node.parameters)));
        let mut found = found.lock().unwrap_or_else(PoisonError::into_inner);
        own.into_iter()
            .for_each(|finding| found.entry(finding).or_default().push(node.subject.name()));
    })?;
    let mut found = Vec::from_iter(found.into_inner().unwrap_or_else(PoisonError::into_inner));
    found.sort_with(|(a, _), (b, _)| (a.span, &a.message).cmp(&(b.span, &b.message)));
    causes.extend(
        found
            .into_iter()
            .map(|(finding, nodes)| Cause::of_nodes(finding, nodes)),
    );
    let is_idle = |schema: &&Schema| {
        let pattern = schema
            .source
            .key
            .iter()
            .fold(PathPattern::default(), |it, step| it.then(*step));
        let is_unmet = schema
            .known
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .is_empty();
        schema.source.is_own
            && is_unmet
            && nodes.len() == model.nodes().len()
            && model.key_stats().at(pattern).all() == 0
    };
    causes.extend(schemas.iter().filter(is_idle).map(|schema| {
        let error = Diagnostic::new(Code::BadSchema, "no file and no pillar has that key");
        Cause::of_file(
            unusable(schema.source, &error)
                .hint("correct the key under schemas in .reclass-explorer.yml"),
        )
    }));
    Ok(causes)
}

/// What the nodes of the second side violate, and did not on the first.
pub(crate) fn since(
    sides: [(&Snapshot, &[Name]); 2],
    progress: &Progress,
) -> Result<Vec<Cause>, Cancelled> {
    let [old, new] = sides.map(|(model, nodes)| check(model, nodes, progress));
    Ok(problems::only_in(&new?, &old?))
}

fn severity(source: &SchemaFile) -> Severity {
    if source.is_own {
        Severity::Error
    } else {
        Severity::Warning
    }
}

fn unusable(source: &SchemaFile, error: &Diagnostic) -> Diagnostic {
    let message = format!(
        "{} is not checked, as its schema cannot be used: {}",
        source.key, error.message
    );
    let place = error.span.or(Some(Span::start_of(source.file)));
    Diagnostic::new(Code::BadSchema, message)
        .at(place)
        .with_severity(severity(source))
}

/// JSON has no infinity, so the largest number stands in for it.
fn as_json(value: &Value) -> serde_json::Value {
    match &value.data {
        Data::Text(text) => text.as_str().into(),
        Data::Float(number) if !number.is_finite() => f64::MAX.copysign(*number).into(),
        Data::List(items) => items.iter().map(as_json).collect(),
        Data::Map(_) => {
            let entries = value
                .entries()
                .map(|(key, it)| (key.name.to_string(), as_json(it)));
            serde_json::Value::Object(entries.collect())
        }
        _ => serde_json::from_str(&json::compact(value)).unwrap_or_default(),
    }
}

fn read(model: &Snapshot, source: &SchemaFile) -> Fallible<serde_json::Value> {
    let text = model.text_of_schema(source)?;
    if !source.file.ends_with(".json") {
        return Ok(as_json(&yaml::load(source.file, &text)?.root));
    }
    serde_json::from_str(text.trim_start_matches('\u{feff}')).or_else(|error| {
        let place = Span::new(source.file, error.line().max(1), error.column().max(1), 1);
        Diagnostic::new(Code::BadSchema, format!("invalid JSON: {error}"))
            .at(place)
            .fail()
    })
}

/// Formats count in a team's own schema, and not in a formula's. The library's builder has an option for that, but it
/// is generic, and would have the whole library compiled again in this crate.
fn compile<'a>(model: &Snapshot, source: &'a SchemaFile) -> Fallible<Schema<'a>> {
    let mut schema = read(model, source)?;
    if !source.is_own {
        drop_formats(&mut schema);
    }
    let draft = schema.get("$schema");
    let validator = match draft {
        Some(_) => jsonschema::validator_for(&schema),
        None => jsonschema::draft6::new(&schema),
    };
    let validator = validator.or_else(|error| {
        let reason = match error.kind() {
            ValidationErrorKind::Referencing(ReferencingError::Unretrievable { uri, .. }) => {
                format!("it refers to {uri}, and no other file or URL is ever read")
            }
            _ => error.to_string(),
        };
        Diagnostic::new(Code::BadSchema, reason).fail()
    })?;
    let is_after_draft_7 = draft
        .and_then(|it| it.as_str())
        .is_some_and(|it| it.contains("/draft/"));
    let of_formats =
        (source.is_own && is_after_draft_7).then(|| jsonschema::draft7::new(&schema).ok());
    Ok(Schema {
        source,
        validator,
        of_formats: of_formats.flatten(),
        branches_recursively: branches_recursively(&schema),
        retires_keys: schema
            .to_string()
            .contains(r#""deprecated":true"#)
            .then_some(schema),
        known: Mutex::default(),
    })
}

fn branches_recursively(schema: &serde_json::Value) -> bool {
    /// Adds each `$ref` as the pointer at which it stands, and the one that it names.
    fn add_refs(part: &serde_json::Value, at: &str, refs: &mut Vec<[String; 2]>) {
        let items = part.as_array().into_iter().flatten();
        items
            .enumerate()
            .for_each(|(index, it)| add_refs(it, &format!("{at}{index}/"), refs));
        for (key, inner) in part.as_object().into_iter().flatten() {
            match inner
                .as_str()
                .filter(|_| key.ends_with("ef") && key.starts_with('$'))
            {
                // A reference by a name, and not by a pointer, may lead anywhere.
                Some(target) => refs.push([
                    at.into(),
                    target
                        .strip_prefix("#/")
                        .map_or("/".into(), |it| format!("/{it}/")),
                ]),
                None => add_refs(inner, &format!("{at}{key}/"), refs),
            }
        }
    }
    let mut refs = Vec::new();
    add_refs(schema, "/", &mut refs);
    // What is left once all references that lead to no other are gone lies on a circle, or leads to one.
    loop {
        let (count, places) = (
            refs.len(),
            BTreeSet::from_iter(refs.iter().map(|it| it[0].clone())),
        );
        refs.retain(|[_, target]| {
            places
                .range(target.clone()..)
                .next()
                .is_some_and(|it| it.starts_with(target))
        });
        if refs.len() == count {
            return refs.iter().any(|[at, _]| at.contains("Of/"));
        }
    }
}

fn drop_formats(schema: &mut serde_json::Value) {
    match schema {
        serde_json::Value::Array(items) => items.iter_mut().for_each(drop_formats),
        serde_json::Value::Object(keywords) => {
            keywords.retain(|keyword, value| keyword != "format" || !value.is_string());
            let inner = keywords
                .iter_mut()
                .filter(|(keyword, _)| !["enum", "const"].contains(&keyword.as_str()));
            inner.for_each(|(_, value)| drop_formats(value));
        }
        _ => {}
    }
}

impl Schema<'_> {
    fn findings(&self, pillar: &Value) -> Vec<Diagnostic> {
        let key = &self.source.key;
        let Some(part) = pillar.descend(key) else {
            return Vec::new();
        };
        let lock = || self.known.lock().unwrap_or_else(PoisonError::into_inner);
        let digest = part.digest();
        let known = lock().get(&digest).cloned();
        let violations = known.unwrap_or_else(|| {
            let found = self.violations(part);
            lock().entry(digest).or_insert(found).clone()
        });

        let finding = |violation: &Violation| {
            let (mut path, mut value, mut span) = (key.clone(), part, part.span);
            for name in &violation.path {
                let step = match name.parse() {
                    Ok(index) if value.as_list().is_some() => Step::Index(index),
                    _ => Step::Key(name.as_str().into()),
                };
                // The schema has seen a key such as 80 or true as text.
                let by_its_text = || {
                    let mut entries = value.entries().map(|(key, it)| (Step::Key(key), it));
                    entries.find(|(step, _)| step.to_string() == *name)
                };
                let found = value.child(step).map(|inner| (step, inner));
                let Some((step, inner)) = found.or_else(by_its_text) else {
                    break;
                };
                (path, value, span) = (path.join(step), inner, inner.span.or(span));
            }
            Diagnostic::new(
                violation.code,
                format!("{}: {}", without_indexes(&path), violation.message),
            )
            .at(span)
            .with_severity(severity(self.source).max(violation.code.severity()))
            .hint(format!("says the schema {}", self.source.file))
        };
        violations.iter().map(finding).collect()
    }

    /// The messages leave values out, as those may be secrets.
    fn violations(&self, part: &Value) -> Arc<[Violation]> {
        if self.branches_recursively && part.extent().1 > limits::RECURSIVE_SCHEMA_DEPTH {
            let most = limits::RECURSIVE_SCHEMA_DEPTH;
            let message = format!(
                "it is not checked, as it nests more than {most} deep and its schema has recursive alternatives"
            );
            return [Violation {
                code: Code::BadSchema,
                path: Vec::new(),
                message,
            }]
            .into();
        }
        let (instance, mut found) = (as_json(part), Vec::new());
        let of_formats = self
            .of_formats
            .iter()
            .flat_map(|it| it.iter_errors(&instance));
        let of_formats =
            of_formats.filter(|it| matches!(it.kind(), ValidationErrorKind::Format { .. }));
        for error in self.validator.iter_errors(&instance).chain(of_formats) {
            let path = Vec::from_iter(error.instance_path().segments().map(|it| it.to_string()));
            match error.kind() {
                ValidationErrorKind::AdditionalProperties { unexpected } => {
                    found.extend(unexpected.iter().map(|key| Violation {
                        code: Code::SchemaViolation,
                        path: [&path[..], std::slice::from_ref(key)].concat(),
                        message: "the schema has no such key".into(),
                    }));
                }
                _ => found.push(Violation {
                    code: Code::SchemaViolation,
                    path,
                    message: error.masked_with("the value").to_string(),
                }),
            }
        }
        found.extend(self.deprecated_in(&instance));
        found.into()
    }

    fn deprecated_in(&self, instance: &serde_json::Value) -> Vec<Violation> {
        let Some(schema) = &self.retires_keys else {
            return Vec::new();
        };
        let evaluation = self.validator.evaluate(instance);
        let deprecated = evaluation.iter_annotations().filter_map(|entry| {
            let pointer = entry.schema_location.rsplit('#').next()?;
            let marked = schema.pointer(pointer.strip_suffix("/deprecated").unwrap_or(pointer))?;
            marked.get("deprecated")?.as_bool()?.then_some(())?;
            let reason = marked.get("description").and_then(|it| it.as_str());
            Some(Violation {
                code: Code::Deprecated,
                path: entry
                    .instance_location
                    .segments()
                    .map(|it| it.to_string())
                    .collect(),
                message: reason.map_or("it is deprecated".into(), |it| {
                    format!("it is deprecated: {it}")
                }),
            })
        });
        let mut found = Vec::from_iter(deprecated);
        found.dedup_by(|a, b| a.path == b.path);
        found
    }
}

/// A list's items are written in several files, so an index says little and differs from node to node.
fn without_indexes(path: &KeyPath) -> KeyPath {
    KeyPath(
        path.iter()
            .copied()
            .filter(|step| matches!(step, yaml::Step::Key(_)))
            .collect(),
    )
}
