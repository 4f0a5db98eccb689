//! One class or node file, read into its sections.

use std::sync::OnceLock;

use rustc_hash::FxHashSet;

use super::applications::Applications;
use super::legacy::{hash_order, not_ascii, zoned_times};
use super::merge::Merger;
use super::template::Pattern;
use super::term::Term;
use super::{Behaviour, Settings, no_effect, pending, reclass_rs};
use crate::source::{Code, Diagnostic, Name, Span, limits, words};
use crate::yaml::{Document, Key, Shape, SyntaxError, Value, python};

const SECTIONS: [&str; 5] = [
    "classes",
    "applications",
    "parameters",
    "exports",
    "environment",
];

/// One entry of a `classes` list.
#[derive(Clone, Copy, Debug)]
pub struct ClassName {
    /// The class name. A relative name is made absolute, but any references are still in it.
    pub name: Name,
    pub span: Option<Span>,
}

/// One parsed class or node file. A file with errors still holds all that could be read of it.
#[derive(Debug, Default)]
pub struct Entity {
    /// The file's path. `None` for an entity that the engine makes up, such as the one with the automatic parameters.
    pub file: Option<Name>,
    /// The classes that the file itself lists, in order and without repeats.
    pub classes: Vec<ClassName>,
    pub(super) applications: Applications,
    pub(super) parameters: Term,
    pub(super) exports: Term,
    /// The parameters and exports as PyYAML gives them, kept for an engine with an order of its own.
    loaded: [Option<Box<Value>>; 2],
    in_hash_order: OnceLock<Box<[Term; 2]>>,
    /// A reference stands below a key that the engine notes under another name.
    pub(super) displaces_references: bool,
    pub(super) environment: Option<Value>,
    pub(super) has_query: bool,
    pub(super) failed_in_scanner: bool,
    /// The place of a `parameters:` key without a value, if the file has one. reclass accepts that, but the Salt
    /// formula does not.
    pub null_parameters: Option<Span>,
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
}

impl Entity {
    /// Reads the sections of `file` from the result of loading it. Faults go into `errors` and `warnings`. `name` is
    /// the class or node name, from which relative class names start.
    pub fn read(
        name: Name,
        file: Name,
        document: Result<Document, SyntaxError>,
        settings: &Settings,
    ) -> Self {
        let mut entity = Self {
            file: Some(file),
            ..Self::default()
        };
        match document {
            Ok(document) => {
                entity.warnings = document.warnings;
                if let Some(tab) = document
                    .loose_tab
                    .filter(|_| !settings.has(Behaviour::Libyaml))
                {
                    let error = Diagnostic::new(
                        Code::YamlSyntax,
                        "this version of reclass cannot read a tab here",
                    );
                    entity
                        .errors
                        .push(error.at(tab).hint("replace it with a space"));
                }
                entity.read_sections(name, &document.root, settings);
            }
            Err(error) => {
                entity.failed_in_scanner = error.in_scanner;
                entity.errors.push(*error.diagnostic);
            }
        }
        entity
    }

    /// The file's own parameters, references unresolved.
    pub fn written_parameters(&self) -> Value {
        self.parameters.written()
    }

    /// The part of `written_parameters` at one top-level key.
    pub fn written_parameter(&self, key: Key) -> Option<Value> {
        self.parameters.get(key).map(Term::written)
    }

    /// Its parameters and its exports, to be merged.
    pub(super) fn values(&self, settings: &Settings) -> [&Term; 2] {
        if !settings.follows_hash_order {
            return [&self.parameters, &self.exports];
        }
        // The errors are known from the first reading.
        let read = |loaded: &Option<Box<Value>>, term: &Term| {
            let Some(section) = loaded else {
                return term.clone();
            };
            let first =
                hash_order::loaded(&Term::compile(section, settings, &mut Vec::new()), settings);
            if settings.has(Behaviour::LateMerge) || settings.has(Behaviour::TextKeys) {
                Merger::new(settings, &mut Vec::new()).normalize(&first)
            } else {
                first
            }
        };
        let both = || {
            Box::new([
                read(&self.loaded[0], &self.parameters),
                read(&self.loaded[1], &self.exports),
            ])
        };
        self.in_hash_order.get_or_init(both).each_ref()
    }

    /// The paths of the parameters that the file's values and class names refer to, by references or by `self:` in a
    /// query. Each is a pattern, as a nested reference leaves a part of its path open.
    pub fn references(&self, settings: &Settings) -> Vec<Pattern> {
        let names = Term::compile(
            &Value::list(self.classes.iter().map(|class| class.name)),
            settings,
            &mut Vec::new(),
        );
        let mut patterns = Vec::new();
        for term in [&self.parameters, &self.exports, &names] {
            term.for_each_template(&mut |template| patterns.extend(template.patterns(settings)));
        }
        patterns
    }

    fn read_sections(&mut self, name: Name, root: &Value, settings: &Settings) {
        if !matches!(root.shape(), Shape::Map | Shape::Null) {
            let message = format!(
                "the file holds {}, where a mapping with classes and parameters belongs",
                root.shape().noun()
            );
            return self.refuse(root.span, message);
        }
        for (key, section) in root.entries() {
            match key.name.as_str() {
                "parameters" if section.is_null() => self.null_parameters = section.span,
                "environment" if section.is_null() && !settings.has(Behaviour::Settings) => {
                    self.environment = Some(Value::from("").at(section.span));
                }
                known if section.is_null() && SECTIONS.contains(&known) => {}
                "classes" => {
                    let listed = self.names("classes", section, settings);
                    let mut known = FxHashSet::default();
                    self.classes.reserve_exact(listed.len());
                    for class in listed {
                        let name = settings.class_named(name, class.name);
                        if known.contains(&name) && section.as_list().is_some() {
                            self.warnings
                                .push(no_effect::class_listed_again(name, class.span));
                        }
                        self.add_class(ClassName { name, ..class }, &mut known);
                    }
                }
                "applications" if section.members().len() > limits::NAMES => {
                    let message =
                        format!("the file lists more than {} applications", limits::NAMES);
                    self.errors
                        .push(Diagnostic::new(Code::LimitExceeded, message).at(section.span));
                }
                "applications" => {
                    for ClassName { name, span } in self.names("applications", section, settings) {
                        self.warnings.extend(no_effect::unresolved(
                            "application",
                            &name,
                            span,
                            settings,
                        ));
                        self.applications.add(name, span, settings);
                    }
                }
                "parameters" => {
                    (self.parameters, self.loaded[0]) = self.terms("parameters", section, settings)
                }
                "exports" if !settings.has(Behaviour::Exports) => {
                    self.warnings.push(no_effect::exports_ignored(section.span));
                }
                "exports" => {
                    (self.exports, self.loaded[1]) = self.terms("exports", section, settings)
                }
                "environment" => {
                    let text = section.as_text().unwrap_or_default();
                    self.warnings.extend(no_effect::unresolved(
                        "environment",
                        text,
                        section.span,
                        settings,
                    ));
                    self.environment = Some(section.clone());
                }
                unknown => {
                    let hint = match words::near(unknown, SECTIONS) {
                        Some(near) => words::did_you_mean(unknown, near),
                        None => "indent it under parameters, or delete it".into(),
                    };
                    let warning = Diagnostic::new(
                        Code::UnknownSection,
                        format!("reclass ignores the top-level key {unknown}"),
                    );
                    self.warnings.push(warning.at(section.span).hint(hint));
                }
            }
        }
    }

    fn refuse(&mut self, span: Option<Span>, message: String) {
        self.errors
            .push(Diagnostic::new(Code::BadSection, message).at(span));
    }

    /// Lists `class`, unless it is among `known`, the names that are listed already.
    pub(super) fn add_class(&mut self, class: ClassName, known: &mut FxHashSet<Name>) {
        if class.name.is_empty() || class.name.contains([' ', '/']) {
            let message = format!(
                "{:?} is no class name: a name is not empty, and holds neither space nor slash",
                class.name
            );
            self.refuse(class.span, message);
        } else if known.insert(class.name) {
            self.classes.push(class);
        }
    }

    fn names(
        &mut self,
        section_name: &str,
        section: &Value,
        settings: &Settings,
    ) -> Vec<ClassName> {
        if section.as_text().is_some_and(|text| !text.is_empty()) {
            let message =
                format!("{section_name} is a string, so reclass takes each letter for a name");
            self.warnings.push(
                Diagnostic::new(Code::SectionAsString, message)
                    .at(section.span)
                    .hint("write a list: `- name`"),
            );
        }
        let Some(items) = python::iterate(section)
            .filter(|_| section.as_list().is_some() || !settings.has(Behaviour::Yaml12))
        else {
            self.refuse(
                section.span,
                format!("{section_name} must be a list of names"),
            );
            return Vec::new();
        };
        let mut names = Vec::new();
        for item in items {
            match item.as_text() {
                Some(text) => names.push(ClassName {
                    name: Name::new(text),
                    span: item.span,
                }),
                None if settings.has(Behaviour::Yaml12) => {
                    self.errors.push(reclass_rs::not_followed(
                        "a name that is no string",
                        item.span,
                    ));
                }
                None => self.refuse(
                    item.span,
                    format!("this entry of {section_name} is not a string"),
                ),
            }
        }
        names
    }

    fn terms(
        &mut self,
        section_name: &str,
        section: &Value,
        settings: &Settings,
    ) -> (Term, Option<Box<Value>>) {
        if section.shape() != Shape::Map {
            self.refuse(
                section.span,
                format!(
                    "{section_name} must be a mapping, not {}",
                    section.shape().noun()
                ),
            );
            return (Term::default(), None);
        }
        no_effect::in_keys(section, false, settings, &mut self.warnings);
        let section = &match settings.has(Behaviour::AllPrefixes) {
            true => reclass_rs::without_prefixes_in_lists(section, false, &mut self.errors),
            false => section.clone(),
        };
        let term = Term::compile(section, settings, &mut self.errors);
        term.for_each_template(&mut |template| self.has_query |= template.lone_query().is_some());
        let normal = Merger::new(settings, &mut self.errors).normalize(&term);
        if !settings.has_own_order() {
            return (normal, None);
        }
        self.check_paths(&normal, settings);
        zoned_times::warn(section, settings, &mut self.warnings);
        (normal, Some(section.clone().into()))
    }

    /// reclass files each reference under its path as text, which some keys upset.
    fn check_paths(&mut self, term: &Term, settings: &Settings) {
        let is_unprintable =
            |key: Key| !settings.has(Behaviour::UnicodeText) && !key.name.is_ascii();
        let is_renamed = |key: Key| {
            !settings.has(Behaviour::LateMerge) && pending::escaped(key, settings) != key
        };
        match term.outcome(settings) {
            Term::List(list) => list
                .items
                .iter()
                .for_each(|item| self.check_paths(item, settings)),
            Term::Map(map) => {
                for (key, item) in map.entries.iter() {
                    if is_unprintable(key) && item.holds_template() {
                        self.errors.push(not_ascii::in_key().at(item.span()));
                    }
                    self.displaces_references |= is_renamed(key) && item.holds_template();
                    self.check_paths(item, settings);
                }
            }
            _ => {}
        }
    }
}

impl Settings {
    /// The full name of the class that the class or node `includer` lists as `written`. In an engine with relative
    /// names, `.b` in `a.x` means `a.b`. Any other name is returned as it is.
    pub fn class_named(&self, includer: Name, written: Name) -> Name {
        match !self.has(Behaviour::RelativeClasses) || self.is_wildcard(&written) {
            true => written,
            false => absolute_name(includer, written),
        }
    }
}

/// Each leading dot drops one part of the including name. `init.yml` gets no special treatment.
fn absolute_name(includer: Name, class: Name) -> Name {
    let bare = class.trim_start_matches('.');
    let parts: Vec<&str> = includer.split('.').collect();
    match parts[..parts.len().saturating_sub(class.len() - bare.len())].join(".") {
        _ if bare.len() == class.len() => class,
        parent if parent.is_empty() => Name::new(bare),
        parent => Name::new(&format!("{parent}.{bare}")),
    }
}
