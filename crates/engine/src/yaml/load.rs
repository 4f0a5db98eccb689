//! Builds positioned values from libyaml's events, accepting and refusing what PyYAML's safe loader does.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::causes::{conflict_marker, usual_cause};
use super::events::{Event, Kind, Location, Mark, Parser, Problem, Properties};
use super::mapping::Entries;
use super::scalar::{self, Type};
use super::value::Object;
use super::{Data, Key, LINE_ENDS, Mapping, Shape, Value, python};
use crate::source::{Code, Diagnostic, Name, Span, limits, without_bom};

/// A YAML file that has loaded.
#[derive(Debug)]
pub struct Document {
    /// The file's top value. Null for an empty file.
    pub root: Value,
    /// Warnings about what PyYAML accepts silently though the author hardly meant it, such as a duplicate key.
    pub warnings: Vec<Diagnostic>,
    /// The first tab that PyYAML refuses where it does not use libyaml.
    pub(crate) loose_tab: Option<Span>,
}

/// The reason why a YAML text does not load. It converts into a boxed `Diagnostic`.
#[derive(Debug)]
pub struct SyntaxError {
    pub(crate) diagnostic: Box<Diagnostic>,
    /// PyYAML's `ScannerError`, the only kind that `inventory_ignore_failed_node` forgives.
    pub(crate) in_scanner: bool,
}

impl From<Diagnostic> for SyntaxError {
    fn from(diagnostic: Diagnostic) -> Self {
        Self {
            diagnostic: Box::new(diagnostic),
            in_scanner: false,
        }
    }
}

impl From<SyntaxError> for Box<Diagnostic> {
    fn from(error: SyntaxError) -> Self {
        error.diagnostic
    }
}

type Loaded<T> = Result<T, SyntaxError>;

/// Parses `text` as PyYAML's safe loader does, which reads YAML 1.1. `file` is only the name for spans, and is not
/// read.
pub fn load(file: Name, text: &str) -> Loaded<Document> {
    load_as(file, text, false)
}

/// Parses `text` as PyYAML does or, with `is_yaml_1_2`, as serde_yaml does for reclass-rs. `file` is only the name for
/// spans, and is not read.
pub fn load_as(file: Name, text: &str, is_yaml_1_2: bool) -> Loaded<Document> {
    match super::simple::load(file, text, is_yaml_1_2) {
        Some(root) => Ok(Document {
            root,
            warnings: Vec::new(),
            loose_tab: None,
        }),
        None => load_with_parser(file, text, is_yaml_1_2),
    }
}

pub(super) fn load_with_parser(file: Name, text: &str, is_yaml_1_2: bool) -> Loaded<Document> {
    let mut loader = Loader {
        is_yaml_1_2,
        ..Loader::new(file, text)
    };
    let root = loader.document()?;
    Ok(Document {
        root,
        warnings: loader.warnings,
        loose_tab: super::tabs::first_loose(file, text),
    })
}

/// One scalar with the whole stretch of text that spells it.
pub(crate) struct WrittenScalar {
    pub(crate) value: Value,
    /// The keys above it, outermost first.
    pub(crate) keys: Vec<Name>,
    pub(crate) start: Mark,
    pub(crate) end: Mark,
}

/// Every scalar that is a value, also those that a duplicate key replaces. `None` if the text does not load.
pub(crate) fn written_scalars(file: Name, text: &str) -> Option<Vec<WrittenScalar>> {
    let mut loader = Loader::new(file, text);
    loader.scalars = Some(Vec::new());
    loader.document().ok()?;
    loader.scalars
}

/// One mapping that a YAML merge key, `<<`, brings into another mapping.
pub struct MergeKey {
    /// The path of keys to the mapping that holds the `<<`, outermost first.
    pub keys: Vec<Name>,
    /// Where the `<<` is written.
    pub span: Span,
    /// The name of the anchor of the mapping that is brought in. `None` if it has no anchor.
    pub anchor: Option<SmolStr>,
    /// The mapping that is brought in.
    pub source: Value,
    /// The entries that are written beside the `<<`, as a mapping. They win over those of `source`.
    pub own: Value,
}

/// Every mapping that a `<<` in `text` brings in. Empty if the text does not load.
pub fn merge_keys(file: Name, text: &str) -> Vec<MergeKey> {
    let mut loader = Loader::new(file, text);
    loader.merges = Some(Vec::new());
    loader
        .document()
        .ok()
        .and(loader.merges)
        .unwrap_or_default()
}

struct Loader<'text> {
    file: Name,
    text: &'text str,
    parser: Parser<'text>,
    is_yaml_1_2: bool,
    /// The line and column, as editors count them, at which each of libyaml's lines starts. Empty if the two agree.
    line_starts: Vec<(usize, usize)>,
    /// `None` while the anchored collection is still being read.
    anchors: FxHashMap<SmolStr, Option<Value>>,
    size: usize,
    warnings: Vec<Diagnostic>,
    /// The keys above the value that is being read.
    keys: Vec<Name>,
    /// The emptied lists of the mappings that have been read, for those that follow.
    spare_entries: Vec<Entries>,
    /// Kept only when asked for.
    scalars: Option<Vec<WrittenScalar>>,
    merges: Option<Vec<MergeKey>>,
}

fn refuse<T>(span: impl Into<Option<Span>>, message: impl Into<String>) -> Loaded<T> {
    Err(Diagnostic::new(Code::YamlStructure, message)
        .at(span)
        .into())
}

/// libyaml also ends a line at U+2028 and its like, which editors and git take for ordinary characters.
fn line_starts(text: &str) -> Vec<(usize, usize)> {
    const ODD_ENDS: [char; 3] = ['\u{85}', '\u{2028}', '\u{2029}'];
    if text.is_ascii() || !text.contains(ODD_ENDS) {
        return Vec::new();
    }
    let mut starts = Vec::new();
    for (line, whole) in without_bom(text).split('\n').enumerate() {
        let ends = whole
            .trim_end_matches('\r')
            .chars()
            .zip(1..)
            .filter(|(c, _)| LINE_ENDS.contains(c));
        starts.extend(
            [0].into_iter()
                .chain(ends.map(|it| it.1))
                .map(|column| (line, column)),
        );
    }
    starts
}

impl<'text> Loader<'text> {
    fn new(file: Name, text: &'text str) -> Self {
        Self {
            file,
            text,
            parser: Parser::new(text),
            is_yaml_1_2: false,
            line_starts: line_starts(text),
            anchors: FxHashMap::default(),
            size: 0,
            warnings: Vec::new(),
            keys: Vec::new(),
            spare_entries: Vec::new(),
            scalars: None,
            merges: None,
        }
    }

    fn document(&mut self) -> Loaded<Value> {
        let mut root = None;
        loop {
            let event = self.next()?;
            match event.kind {
                Kind::StreamEnd => return Ok(root.unwrap_or_default()),
                Kind::DocumentStart if root.is_some() => {
                    return refuse(
                        self.span(&event),
                        "a second YAML document starts here, and a file may hold only one",
                    );
                }
                Kind::StreamStart | Kind::DocumentStart | Kind::DocumentEnd => {}
                _ => root = Some(self.value(event, 0)?),
            }
        }
    }

    fn next(&mut self) -> Loaded<Event> {
        self.parser
            .next()
            .map_err(|problem| self.syntax_error(problem))
    }

    fn span(&self, event: &Event) -> Span {
        let width = if event.end.line == event.start.line {
            event.end.column.saturating_sub(event.start.column)
        } else {
            1
        };
        self.span_at(event.start, width)
    }

    fn span_at(&self, mark: Mark, width: usize) -> Span {
        let start = self.line_starts.get(mark.line).copied();
        let (line, column) = start.unwrap_or((mark.line, 0));
        Span::new(self.file, line + 1, column + mark.column + 1, width)
    }

    fn value(&mut self, event: Event, depth: usize) -> Loaded<Value> {
        let span = self.span(&event);
        let inner = depth + 1;
        let (anchor, data) = match event.kind {
            Kind::Alias(name) => return self.alias(&name, span, depth),
            Kind::Scalar {
                text,
                implicit,
                properties,
            } => {
                self.grow(1 + text.len() / limits::BYTES_PER_VALUE, depth, span)?;
                self.open(&properties, span)?;
                (
                    properties.anchor,
                    self.scalar(&text, implicit, properties.tag.as_deref(), span)?,
                )
            }
            Kind::ListStart(properties) => {
                self.grow(1, inner, span)?;
                self.open(&properties, span)?;
                (
                    properties.anchor,
                    retag(self.list(inner)?, properties.tag.as_deref(), span)?,
                )
            }
            Kind::MapStart(properties) => {
                self.grow(1, inner, span)?;
                self.open(&properties, span)?;
                (
                    properties.anchor,
                    retag(self.mapping(inner)?, properties.tag.as_deref(), span)?,
                )
            }
            _ => return refuse(span, "a value is missing here"),
        };
        let value = Value::new(data, Some(span));
        if let Some(anchor) = anchor {
            self.anchors.insert(anchor, Some(value.clone()));
        }
        Ok(value)
    }

    /// An item of a list, or the value of the key at `key_span`.
    fn member(&mut self, event: Event, depth: usize, key_span: Option<Span>) -> Loaded<Value> {
        let (start, end) = (event.start, event.end);
        let is_spelled_here = matches!(event.kind, Kind::Scalar { .. });
        let mut value = self.value(event, depth)?;
        // People look for a value on the line of its key.
        if let Some(key_span) = key_span
            && (value.shape() != Shape::Scalar
                || value.span.is_some_and(|span| span.line != key_span.line))
        {
            value.span = Some(key_span);
        }
        if let Some(scalars) = self.scalars.as_mut().filter(|_| is_spelled_here) {
            scalars.push(WrittenScalar {
                value: value.clone(),
                keys: self.keys.clone(),
                start,
                end,
            });
        }
        Ok(value)
    }

    fn grow(&mut self, size: usize, depth: usize, span: Span) -> Loaded<()> {
        self.size += size;
        let message = if depth > limits::NESTING {
            format!("values nest more than {} deep", limits::NESTING)
        } else if self.size > limits::VALUES {
            format!(
                "the file holds more than {} values, counting what its aliases repeat",
                limits::VALUES
            )
        } else {
            return Ok(());
        };
        Err(Diagnostic::new(Code::LimitExceeded, message)
            .at(span)
            .into())
    }

    fn open(&mut self, properties: &Properties, span: Span) -> Loaded<()> {
        match &properties.anchor {
            Some(anchor)
                if self.anchors.insert(anchor.clone(), None).is_some() && !self.is_yaml_1_2 =>
            {
                refuse(span, format!("the anchor &{anchor} is defined twice"))
            }
            _ => Ok(()),
        }
    }

    fn alias(&mut self, name: &str, span: Span, depth: usize) -> Loaded<Value> {
        let value = match self.anchors.get(name) {
            Some(Some(value)) => value.clone(),
            Some(None) => {
                return refuse(
                    span,
                    format!(
                        "the alias *{name} lies inside its own anchor, so the value contains itself"
                    ),
                );
            }
            None => {
                return refuse(
                    span,
                    "this alias has no anchor before it in the file; quote a value that starts with *",
                );
            }
        };
        let (size, own_depth) = value.extent();
        self.grow(size, depth + own_depth, span)?;
        Ok(value.at(Some(span)))
    }

    fn scalar(
        &mut self,
        text: &SmolStr,
        implicit: bool,
        tag: Option<&str>,
        span: Span,
    ) -> Loaded<Data> {
        if self.is_yaml_1_2 {
            return match tag {
                None if implicit => scalar::of_yaml_1_2(text)
                    .map_or_else(|| refuse(span, "this number is too large; quote it"), Ok),
                None | Some("tag:yaml.org,2002:str") => Ok(Data::Text(text.clone())),
                Some(_) => Err(Diagnostic::new(
                    Code::NotFollowed,
                    "reclass-rs has its own way with YAML's tags, which is not followed here",
                )
                .at(span)
                .into()),
            };
        }
        let kind = match tag {
            _ if implicit => Type::of_plain(text),
            None => Type::Text,
            Some(tag) => Type::of_tag(tag).map_or_else(|| unknown_tag(span), Ok)?,
        };
        let Some(data) = kind.construct(text) else {
            let noun = match kind {
                Type::Timestamp => "a date",
                Type::Merge | Type::Equals => "a special key",
                Type::Bool => "a boolean",
                Type::Binary => "base64",
                _ => "a number",
            };
            return refuse(
                span,
                format!("YAML reads this as {noun}, which is not valid here; quote it"),
            );
        };
        // Kubernetes wants these permissions as a number, and its manual writes them in octal.
        let is_meant = |key: &Name| ["defaultMode", "default_mode"].contains(&key.as_str());
        if implicit
            && let Some(reason) = scalar::surprise(text, &data)
            && !self.keys.last().is_some_and(is_meant)
        {
            let number = python::str(&data);
            let message = format!("{text} is read as the number {number}");
            let hint = format!("in YAML 1.1 {reason}; quote it to keep it as written");
            self.warnings.push(
                Diagnostic::new(Code::SurprisingNumber, message)
                    .quoting(text.as_str(), Some(span))
                    .quoting(number, Some(span))
                    .at(span)
                    .hint(hint),
            );
        }
        Ok(data)
    }

    fn list(&mut self, depth: usize) -> Loaded<Data> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                Event {
                    kind: Kind::CollectionEnd,
                    ..
                } => return Ok(Data::List(items.into())),
                event => items.push(self.member(event, depth, None)?),
            }
        }
    }

    fn mapping(&mut self, depth: usize) -> Loaded<Data> {
        let (mut own, mut inherited) = (self.spare_entries.pop().unwrap_or_default(), Vec::new());
        // Python takes 1, 1.0 and true for one key.
        let mut numeric_keys = FxHashMap::default();
        loop {
            let event = self.next()?;
            let key_span = self.span(&event);
            let key = match &event.kind {
                Kind::CollectionEnd => break,
                Kind::Scalar { text, implicit, .. }
                    if text == "<<" && (*implicit || self.is_yaml_1_2) =>
                {
                    let event = self.next()?;
                    let sources = merge_sources(self.value(event, depth)?)?;
                    inherited.extend(sources.into_iter().map(|source| (key_span, source)));
                    continue;
                }
                Kind::Scalar {
                    text,
                    implicit: true,
                    ..
                } if text == "=" => Key::from("="),
                _ => {
                    let key = self.value(event, depth)?;
                    if key.shape().is_collection() {
                        return refuse(
                            key_span,
                            "a list or mapping cannot be a key; quote a value that starts with {{ or [",
                        );
                    }
                    match python::number(&key.data)
                        .filter(|number| number.abs() < 1e15 && !self.is_yaml_1_2)
                    {
                        Some(number) => *numeric_keys
                            .entry((number + 0.0).to_bits())
                            .or_insert(Key::of(&key.data)),
                        None => Key::of(&key.data),
                    }
                }
            };
            let event = self.next()?;
            self.keys.push(key.name);
            let value = self.member(event, depth, Some(key_span))?;
            self.keys.pop();
            if let Some((earlier, later)) = own.insert(key, value) {
                let warning = Diagnostic::new(
                    Code::DuplicateKey,
                    format!("the key {} is given twice in one mapping", key.name),
                );
                if self.is_yaml_1_2 {
                    return refuse(key_span, warning.message);
                }
                let warning = warning.at(key_span);
                self.warnings.push(match *later == earlier {
                    true => warning.hint("both have the same value; delete one"),
                    false => warning
                        .also(earlier.span, "this one is lost")
                        .hint("the later one replaces the earlier one whole; join them"),
                });
            }
        }
        let (mut own, emptied) = (own.take(), own);
        self.spare_entries.push(emptied);
        if !inherited.is_empty() {
            self.note_merges(&inherited, &own);
            let entries = inherited
                .iter()
                .flat_map(|(_, source)| source.entries())
                .chain(own.iter());
            own = entries.map(|(key, value)| (key, value.clone())).collect();
        }
        Ok(Data::Map(Arc::new(own)))
    }

    fn note_merges(&mut self, inherited: &[(Span, Value)], own: &Mapping<Value>) {
        let Some(merges) = &mut self.merges else {
            return;
        };
        for (span, source) in inherited {
            let is_source = |value: &Value| {
                value
                    .as_map()
                    .zip(source.as_map())
                    .is_some_and(|(a, b)| std::ptr::eq(a, b))
            };
            let mut anchors = self.anchors.iter();
            let anchor = anchors.find(|(_, value)| value.as_ref().is_some_and(is_source));
            merges.push(MergeKey {
                keys: self.keys.clone(),
                span: *span,
                anchor: anchor.map(|(name, _)| name.clone()),
                source: source.clone(),
                own: own.clone().into(),
            });
        }
    }

    fn syntax_error(&self, problem: Problem) -> SyntaxError {
        let span = match problem.location {
            Location::Mark(mark) => self.span_at(mark, 1),
            Location::Byte(offset) => Span::after(
                self.file,
                &self.text[..self.text.floor_char_boundary(offset)],
            ),
        };
        let diagnostic = conflict_marker(self.file, self.text).unwrap_or_else(|| {
            let line = self
                .text
                .lines()
                .nth(span.line as usize - 1)
                .unwrap_or_default();
            let mut error = Diagnostic::new(
                Code::YamlSyntax,
                format!("invalid YAML: {}", problem.message),
            )
            .at(span);
            if let Some((context, mark)) = problem
                .context
                .filter(|(_, mark)| mark.line + 1 != span.line as usize)
            {
                error = error.also(self.span_at(mark, 1), context);
            }
            error.maybe_hint(usual_cause(self.text, line, &problem.message).map(String::from))
        });
        SyntaxError {
            diagnostic: Box::new(diagnostic),
            in_scanner: problem.in_scanner,
        }
    }
}

fn unknown_tag<T>(span: Span) -> Loaded<T> {
    refuse(
        span,
        "this YAML tag is unknown or does not fit its value; quote a value that starts with !",
    )
}

/// The mappings that `<<` brings in, weakest first.
fn merge_sources(value: Value) -> Loaded<Vec<Value>> {
    let sources = value.as_list().map_or_else(
        || vec![value.clone()],
        |items| items.iter().rev().cloned().collect(),
    );
    match sources.iter().find(|source| source.shape() != Shape::Map) {
        Some(wrong) => refuse(wrong.span, "<< takes a mapping or a list of mappings"),
        None => Ok(sources),
    }
}

fn retag(data: Data, tag: Option<&str>, span: Span) -> Loaded<Data> {
    let Some(tag) = tag.filter(|tag| *tag != "!") else {
        return Ok(data);
    };
    match (tag.strip_prefix("tag:yaml.org,2002:"), &data) {
        (Some("seq"), Data::List(_)) | (Some("map"), Data::Map(_)) => Ok(data),
        (Some("omap" | "pairs"), Data::List(items))
            if items.iter().all(|item| item.entries().count() == 1) =>
        {
            let pair = |(key, item): (Key, &Value)| Value::list([key.name.into(), item.clone()]);
            Ok(Value::list(items.iter().flat_map(Value::entries).map(pair)).data)
        }
        (Some("set"), Data::Map(mapping)) => {
            let repr =
                python::dict(mapping.iter().map(|(key, _)| (key, "\0".into()))).replace(": \0", "");
            let repr = if mapping.is_empty() {
                "set()".into()
            } else {
                repr
            };
            let yaml = format!("!!set {}", super::inline(&data.into()));
            Ok(Data::Object(Arc::new(Object {
                str: repr.clone(),
                repr,
                yaml,
            })))
        }
        _ => unknown_tag(span),
    }
}
