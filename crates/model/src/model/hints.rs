//! Hints that need the files themselves: why a class is missing, and where in a long text a reference stands.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Snapshot;
use super::formula_keys::CONVENTIONS;
use crate::settings::Config;
use engine::pillar::{Conventions, Rendered};
use engine::reclass::{Behaviour, Catalog};
use engine::source::typos::is_one_typo_from;
use engine::source::{Code, Diagnostic, Name, Sources, Span, words};
use engine::yaml::KeyPath;

impl Catalog for Snapshot {
    fn all_classes(&self) -> &[Name] {
        self.class_names()
    }

    fn conventions(&self) -> &'static Conventions {
        &CONVENTIONS
    }
}

/// Something that a checkout lacks, and that explains why a class is missing. Paths are relative to the model's root
/// where they lie below it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum MissingFromCheckout {
    /// A folder on the way to the class is a symbolic link whose target does not exist.
    DanglingLink {
        /// The path of the link.
        link: Name,
        /// The path that the link points to.
        target: Name,
    },
    /// This folder on the way to the class is empty, as a submodule is that is not checked out.
    EmptyFolder(Name),
    /// The class's file has not been made yet from a template that lies beside it.
    NotMadeFromTemplate {
        /// The path that the class's file would have.
        file: Name,
        /// The path of the template, such as `secrets.yml.example`.
        template: Name,
    },
    /// The formula that supplies the class is not linked. Holds its name: `nova` for `service.nova.compute`.
    Formula(Name),
}

pub(super) const TEMPLATE_ENDINGS: [&str; 7] =
    ["example", "sample", "dist", "j2", "jinja", "template", "in"];

/// The existing files beside `file` from which it could be made, such as `a.yml.example` or `a.j2` for `a.yml`.
pub fn templates_of(config: &Config, file: &Path) -> Vec<PathBuf> {
    let ending = file.extension().unwrap_or_default().to_string_lossy();
    let kinds = TEMPLATE_ENDINGS.into_iter();
    let names = kinds.flat_map(|kind| [format!("{ending}.{kind}"), kind.into()]);
    let paths = names.map(|name| file.with_extension(name));
    paths.filter(|path| config.tree.is_file(path)).collect()
}

/// What the checkout lacks that would explain why `class` is missing. `None` if nothing does, as for a misspelt name,
/// and in a hierarchy_pillar tree.
pub fn missing_from_checkout(snapshot: &Snapshot, class: Name) -> Option<MissingFromCheckout> {
    let (config, tree) = (&snapshot.config, &snapshot.config.tree);
    config.reclass()?;
    let parts: Vec<&str> = class.split('.').collect();
    let mut folder = config.classes.clone();
    for part in &parts {
        folder.push(part);
        let shown = config.path_in_model(&folder);
        if let (Some(target), false) = (tree.link_target(&folder), tree.exists(&folder)) {
            return Some(MissingFromCheckout::DanglingLink {
                link: shown,
                target: config.path_in_model(&target),
            });
        }
        let is_empty = tree
            .entries(&folder)
            .is_ok_and(|entries| entries.is_empty());
        if is_empty && folder != config.classes.join("service") {
            return Some(MissingFromCheckout::EmptyFolder(shown));
        }
    }
    for file in config.paths_of_class(&class) {
        if let Some(template) = templates_of(config, &file).first() {
            let [file, template] = [&file, template].map(|path| config.path_in_model(path));
            return Some(MissingFromCheckout::NotMadeFromTemplate { file, template });
        }
    }
    let ["service", formula, ..] = parts[..] else {
        return None;
    };
    let is_at_hand = tree.exists(&config.classes.join("service").join(formula))
        || config.formulas.contains_key(&Name::new(formula));
    // Different formulas have classes with similar names. So only a typo of one letter is more likely than a missing
    // link.
    let is_slip = || near_class(snapshot, class).is_some_and(|near| is_one_typo_from(near, &class));
    (!is_at_hand && !is_slip()).then(|| MissingFromCheckout::Formula(formula.into()))
}

/// The existing class that `name` probably misspells. Only the classes in the deepest existing folder of `name` are
/// candidates. `None` if none is close enough.
pub fn near_class(snapshot: &Snapshot, name: Name) -> Option<&str> {
    let candidates = neighbours(snapshot.class_names(), name);
    words::near(&name, candidates.iter().map(|name| name.as_str()))
}

/// A hint that says why the class `name` may be missing, or which class may have been intended.
pub(crate) fn missing_class(snapshot: &Snapshot, name: Name) -> Option<String> {
    let (config, tree) = (&snapshot.config, &snapshot.config.tree);
    let files = config.paths_of_class(&name);
    if let Some(file) = files.iter().find(|file| tree.is_untracked(file)) {
        let file = config.path_in_model(file);
        return Some(format!(
            "{file} is in the working tree only; `git add` it, with -f if git ignores it"
        ));
    }
    if let Some(missing_from_checkout) = missing_from_checkout(snapshot, name) {
        return Some(match missing_from_checkout {
            MissingFromCheckout::DanglingLink { link, target } => {
                format!("{link} links to {target}, which does not exist; is the formula installed?")
            }
            MissingFromCheckout::EmptyFolder(folder) => format!(
                "{folder} is empty; if it is a git submodule, run `git submodule update --init`"
            ),
            MissingFromCheckout::NotMadeFromTemplate { file, template } => {
                format!("make {file} from {template}")
            }
            MissingFromCheckout::Formula(formula) => format!(
                "the {formula} formula is not linked: {}/service/{formula} should point to its metadata/service folder; or pass --formulas DIR",
                config.path_in_model(&config.classes)
            ),
        });
    }
    if let Some(hint) = files
        .iter()
        .find_map(|file| under_another_ending(config, file))
    {
        return Some(hint);
    }
    let inside = classes_below(snapshot.class_names(), &name);
    if !inside.is_empty() && config.reclass().is_some() {
        return Some(format!(
            "the folder {} has no init.yml; add one, or include a class in it: {}{}",
            config.path_in_model(&config.classes.join(name.replace('.', "/"))),
            words::some_of(&inside[..inside.len().min(3)], 3),
            if inside.len() > 3 { " or another" } else { "" }
        ));
    }
    match near_class(snapshot, name) {
        _ if name.contains(['*', '?'])
            && config.reclass().is_some_and(|it| !it.class_wildcards) =>
        {
            Some(
                match config
                    .reclass()
                    .is_some_and(|it| it.has(Behaviour::ClassWildcards))
                {
                    true => {
                        "wildcards in class names need `enable-class-wildcards` in .kapitan".into()
                    }
                    false => format!(
                        "{} has no wildcards in class names; list each class",
                        config.engine_label()
                    ),
                },
            )
        }
        Some(near) => Some(words::did_you_mean(&name, near)),
        None => name
            .strip_suffix(".yml")
            .or(name.strip_suffix(".yaml"))
            .or(name.strip_suffix(".init"))
            .map(|bare| format!("write it as {bare}")),
    }
}

/// A hint that names a file with another ending than `file`, the path that a node or class would have.
pub(crate) fn under_another_ending(config: &Config, file: &Path) -> Option<String> {
    let (folder, stem) = (file.parent()?, file.file_stem()?.to_string_lossy());
    let paths = config
        .tree
        .entries(folder)
        .ok()?
        .into_iter()
        .map(|(name, _)| folder.join(name));
    let is_near = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let ending = name.strip_prefix(&*stem).map(str::to_lowercase);
        let endings = ["", ".yml", ".yaml", ".yml.txt", ".yml.yml", ".sls", ".json"];
        ending.is_some_and(|it| endings.contains(&&*it))
            && path != file
            && config.tree.is_file(path)
    };
    let near = config.path_in_model(&paths.filter(is_near).min()?);
    Some(format!(
        "{near} has an ending that {} does not read; rename it to {stem}.yml",
        config.engine_label()
    ))
}

/// Points an undefined reference at the line that sets a key with a near name, if nothing reads that key. The typo is
/// then likely to be there, and certainly so if several lines agree on the other spelling.
pub(crate) fn add_spoilt_definition(
    model: &Snapshot,
    node: &Rendered,
    error: &mut Diagnostic,
) -> Option<()> {
    let (config, settings) = (&model.config, model.config.reclass()?);
    let [_, near] = error
        .fix
        .filter(|_| error.code == Code::UndefinedReference)?;
    let opened = near.strip_suffix(&settings.reference.close)?;
    let path = KeyPath::of(&settings.split_path(opened.strip_prefix(&settings.reference.open)?));
    let mut files = node
        .tree
        .merge_order()
        .into_iter()
        .rev()
        .filter_map(|it| model.file(it.file?));
    let place = files.find_map(|file| file.written(config).descend(&path)?.span)?;
    let below = format!("{opened}{}", settings.delimiter);
    let reads_it = |text: Arc<str>| text.contains(&*near) || text.contains(&below);
    if model
        .files()
        .any(|file| file.text(config).is_some_and(reads_it))
    {
        return None;
    }
    error
        .related
        .push((place, format!("{path} is set here, and nothing reads it")));
    if !error.more_places.is_empty() {
        error.fix = None;
        error.hint = Some(format!("is {path} misspelt where it is set?"));
    }
    Some(())
}

/// Of the sorted `classes`, those whose names start with `folder` and a dot.
fn classes_below<'a>(classes: &'a [Name], folder: &str) -> &'a [Name] {
    let prefix = format!("{folder}.");
    let rest = &classes[classes.partition_point(|class| class.as_str() < prefix.as_str())..];
    &rest[..rest.partition_point(|class| class.starts_with(&prefix))]
}

/// The classes that `name` may misspell: those in the deepest of its folders that exists. So a class of
/// another cluster is not offered for one that this cluster lacks.
fn neighbours(classes: &[Name], name: Name) -> &[Name] {
    // Comparing names is slow, and `check` asks for many missing classes.
    const MOST_ON_EACH_SIDE: usize = 1500;
    let mut folders = name
        .rmatch_indices('.')
        .map(|(at, _)| classes_below(classes, &name[..at]));
    let near = folders.find(|inside| !inside.is_empty()).unwrap_or(classes);
    let place = near.partition_point(|class| *class < name);
    &near[place.saturating_sub(MOST_ON_EACH_SIDE)..near.len().min(place + MOST_ON_EACH_SIDE)]
}

/// The position of the undefined reference of `error` inside a text of many lines. The error itself points at the
/// text's key, which can be far from the reference.
pub(crate) fn line_of_reference(snapshot: &Snapshot, error: &Diagnostic) -> Option<Span> {
    let span = error
        .span
        .filter(|_| error.code == Code::UndefinedReference)?;
    let (reference, text) = (error.missing?.as_str(), snapshot.text(span.file)?);
    let settings = snapshot.config.reclass()?;
    let path = settings
        .references_in(reference)
        .into_iter()
        .next()?
        .path
        .0
        .concat();
    let place_in = |line: &str| {
        let mut found = settings.references_in(line).into_iter();
        found
            .find(|found| found.path.matches(&path))
            .map(|found| found.place)
    };
    let mut lines = text.lines().enumerate().skip(span.line as usize - 1);
    let (_, first) = lines
        .next()
        .filter(|(_, first)| place_in(first).is_none())?;
    let indent = |line: &str| line.len() - line.trim_start().len();
    lines
        .take_while(|(_, line)| line.trim().is_empty() || indent(line) > indent(first))
        .find_map(|(index, line)| {
            let place = place_in(line)?;
            let column = line[..place.start].chars().count() + 1;
            Some(Span::new(
                span.file,
                index + 1,
                column,
                line[place].chars().count(),
            ))
        })
}
