//! Where a model lies and the settings in force for it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Host, Kind, Wanted};
use crate::source::{Diagnostic, Name, Span};
use crate::yaml::Value;
use crate::{hierarchy, reclass};

#[derive(Clone)]
pub enum Dialect {
    Reclass(Arc<reclass::Settings>),
    Hierarchy(hierarchy::Settings),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    File(Span),
    /// A flag, the current folder, or a default.
    Other(&'static str),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    pub name: Name,
    pub value: Value,
    pub origin: Origin,
}

#[derive(Clone)]
pub struct Config {
    /// Absolute, as are the two folders.
    pub root: PathBuf,
    pub nodes: PathBuf,
    pub classes: PathBuf,
    pub dialect: Dialect,
    pub settings: Vec<Setting>,
    pub warnings: Vec<Diagnostic>,
    /// The Salt master's `file_roots`, by environment.
    pub file_roots: Value,
    /// What found this model, kept to find it again after a change on disk.
    pub(super) search: (Wanted, Host),
}

impl Origin {
    pub fn describe(&self) -> String {
        match self {
            Self::File(span) => span.to_string(),
            Self::Other(text) => (*text).into(),
        }
    }
}

impl Config {
    pub fn reclass(&self) -> Option<&reclass::Settings> {
        if let Dialect::Reclass(settings) = &self.dialect {
            Some(settings)
        } else {
            None
        }
    }

    pub fn folder(&self, kind: Kind) -> &Path {
        match kind {
            Kind::Node => &self.nodes,
            Kind::Class => &self.classes,
        }
    }

    /// A path as diagnostics name it: from the model's root, if it lies below.
    pub fn path_in_model(&self, path: &Path) -> Name {
        Name::new(
            &path
                .strip_prefix(&self.root)
                .unwrap_or(path)
                .to_string_lossy(),
        )
    }

    pub fn path_on_disk(&self, path: Name) -> PathBuf {
        self.root.join(&*path)
    }

    /// The files outside the model's folders that its settings come from.
    pub fn setting_files(&self) -> Vec<PathBuf> {
        let file = |setting: &Setting| {
            if let Origin::File(span) = setting.origin {
                Some(PathBuf::from(&*span.file))
            } else {
                None
            }
        };
        self.settings
            .iter()
            .filter_map(file)
            .chain([self.root.join(super::discovery::CONFIG_FILE)])
            .collect()
    }

    /// The same model, with its root at another place: another checkout, or an older revision.
    pub fn moved_to(&self, root: &Path) -> anyhow::Result<Self> {
        let (wanted, host) = &self.search;
        if wanted.hierarchy.is_none()
            && self.reclass().is_some()
            && root.join(super::discovery::CONFIG_FILE).exists()
        {
            return Self::find(
                Wanted {
                    base: Some(root.into()),
                    ..wanted.clone()
                },
                host.clone(),
            );
        }
        let root = std::path::absolute(root)?;
        let moved = |folder: &Path| root.join(folder.strip_prefix(&self.root).unwrap_or(folder));
        let config = Self {
            nodes: moved(&self.nodes),
            classes: moved(&self.classes),
            root,
            ..self.clone()
        };
        config.require_folders()?;
        Ok(config)
    }

    pub(super) fn require_folders(&self) -> anyhow::Result<()> {
        use anyhow::Context;
        std::fs::read_dir(&self.root)
            .with_context(|| format!("cannot read the model folder {}", self.root.display()))?;
        anyhow::ensure!(
            self.classes.is_dir() || self.nodes.is_dir(),
            "{} is no reclass model: it has neither {} nor {}",
            self.root.display(),
            self.path_in_model(&self.classes),
            self.path_in_model(&self.nodes),
        );
        Ok(())
    }
}
