//! Maps between file paths and the model: which files are nodes or classes, what they are named, and which are
//! generated.

use std::path::{Path, PathBuf};

use super::{File, Snapshot};
use crate::settings::{Config, Kind};
use engine::reclass::Behaviour;
use engine::source::{Name, path_to_text};

impl Config {
    /// The endings of the files that the engine reads, the usual one first.
    pub(super) fn endings(&self) -> &'static [&'static str] {
        match self.reclass() {
            Some(settings) if settings.has(Behaviour::YamlExtension) => &[".yml", ".yaml"],
            Some(_) => &[".yml"],
            None => &[".yaml"],
        }
    }

    /// Whether the file name `name` has an ending that the engine reads: `.yml`, `.yaml` or both, depending on the
    /// engine.
    pub fn has_model_ending(&self, name: &str) -> bool {
        self.endings().iter().any(|ending| name.ends_with(ending))
    }

    /// Each path at which reclass would find the class `name`, whether or not a file is there. For `a.b`, these include
    /// `a/b.yml` and `a/b/init.yml` in the classes folder.
    pub fn paths_of_class(&self, name: &str) -> Vec<PathBuf> {
        let below = name.replace('.', "/");
        let with = |ending| [format!("{below}{ending}"), format!("{below}/init{ending}")];
        self.endings()
            .iter()
            .flat_map(with)
            .map(|path| self.classes.join(path))
            .collect()
    }
}

/// The name of the node or class whose file lies at `below`, a path from the nodes or classes folder.
pub(super) fn name_of(config: &Config, kind: Kind, below: &str) -> Name {
    let (folder, file_name) = below.rsplit_once('/').unwrap_or(("", below));
    let stem = file_name
        .rsplit_once('.')
        .map(|(stem, _)| stem)
        .filter(|stem| stem.contains(|c| c != '.'))
        .unwrap_or(file_name);
    let uses_folder = config.reclass().is_some_and(|settings| {
        kind == Kind::Class || settings.compose_node_name && !folder.starts_with('_')
    });
    match stem {
        _ if folder.is_empty() || !uses_folder => Name::new(stem),
        "init" if kind == Kind::Class => Name::new(&folder.replace('/', ".")),
        _ => Name::new(&below[..folder.len() + 1 + stem.len()].replace('/', ".")),
    }
}

/// Whether the engine enters a folder of this name.
pub(super) fn is_entered(config: &Config, name: &str, is_link: bool) -> bool {
    match config.reclass() {
        Some(_) => !name.starts_with('.') && name != "CVS" && name != "SCCS",
        None => name != ".git" && !is_link,
    }
}

impl Snapshot {
    /// The path in the model of the folder into which a Salt master writes node files, usually `nodes/_generated`.
    pub fn generated_folder(&self) -> Name {
        *self
            .generated_folder
            .get_or_init(|| self.config.path_in_model(&self.config.generated_folder()))
    }

    /// Whether the path `file` lies in the `_generated` folder, into which a Salt master writes node files. Always
    /// false in a hierarchy_pillar tree.
    pub fn is_generated(&self, file: Name) -> bool {
        let below = file.strip_prefix(&*self.generated_folder());
        self.config.reclass().is_some() && below.is_some_and(|below| below.starts_with('/'))
    }

    /// Whether the generated node files can be taken to be present: the checkout is the Salt master's own, or it holds
    /// a file that a master has written. Files that exist only in memory do not count.
    pub fn holds_generated(&self) -> bool {
        let mut generated = self.files().filter(|file| self.is_generated(file.path));
        self.config.is_of_master()
            || generated.any(|file| {
                self.config
                    .tree
                    .is_file(&self.config.path_on_disk(file.path))
            })
    }

    /// Whether this model is read at a commit that holds none of the node files which a master has generated. False for
    /// a model that is not read at a commit.
    pub fn lacks_history_of_generated(&self) -> bool {
        let mut generated = self.files().filter(|file| self.is_generated(file.path));
        let at = self.config.at.as_ref();
        at.is_some_and(|at| generated.all(|file| at.lacks(&self.config.real_path(file.path))))
    }

    /// The path of the class `cluster.overrides`, into which a master writes the parameters of its cluster. The file
    /// need not exist.
    pub fn overrides_file(&self) -> Name {
        self.config
            .path_in_model(&self.config.classes.join("cluster/overrides.yml"))
    }

    /// The node or class that a new file at `path` would be. Nothing is created. `None` if the engine would not read a
    /// file there, because of its folder or its ending.
    pub fn new_file(&self, path: Name) -> Option<File> {
        let config = &self.config;
        let on_disk = config.path_on_disk(path);
        let inside = |kind, folder: &Path| {
            let below = on_disk.strip_prefix(folder).ok()?;
            let mut folders = below.parent()?.iter();
            let is_read = folders.all(|name| is_entered(config, &name.to_string_lossy(), false));
            (is_read && config.has_model_ending(&path))
                .then(|| File::new(config, kind, path, &path_to_text(below)))
        };
        let in_set = |set: Name| {
            let mut file = inside(Kind::Class, &config.path_on_disk(set))?;
            file.class_set = config.has_class_sets().then_some(set);
            Some(file)
        };
        let mut sets = self
            .class_sets()
            .chain([config.path_in_model(&config.classes)]);
        let as_node = config
            .reclass()
            .and_then(|_| inside(Kind::Node, &config.nodes));
        as_node.or_else(|| sets.find_map(in_set))
    }
}

/// Finds all the paths under which symbolic links show one file of a model. To delete or edit the file under one path
/// is to do so under all.
pub struct LinkedPaths<'a> {
    model: &'a Snapshot,
    /// The model's two folders and its links, each with the place where it ends.
    starts: Vec<(&'a PathBuf, PathBuf)>,
}

impl<'a> LinkedPaths<'a> {
    pub fn of(model: &'a Snapshot) -> Self {
        let (config, links) = (&model.config, &model.listing.links);
        let starts = links
            .iter()
            .chain([&config.nodes, &config.classes])
            .filter(|_| !links.is_empty());
        let starts = starts
            .map(|start| (start, config.tree.real_place(start)))
            .collect();
        Self { model, starts }
    }

    /// All paths in the model that lead to the same file as `file`, sorted. `file` is among them, and need not exist
    /// yet.
    pub fn of_file(&self, file: Name) -> Vec<Name> {
        let (model, mut names) = (self.model, vec![file]);
        if !self.starts.is_empty() {
            let real = model.config.real_path(file);
            let through = |(start, end): &(&PathBuf, PathBuf)| {
                let path =
                    PathBuf::from_iter(start.join(real.strip_prefix(end).ok()?).components());
                Some(model.config.path_in_model(&path))
            };
            let is_read =
                |name: &Name| model.file(*name).is_some() || model.new_file(*name).is_some();
            names.extend(self.starts.iter().filter_map(through).filter(is_read));
        }
        names.sort_unstable();
        names.dedup();
        names
    }
}
