//! Finds the model and its settings, as a Salt master and reclass would.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};

use super::config::{Origin, Setting};
use super::salt_master::{MasterConfig, read_options};
use super::{Config, Dialect};
use crate::source::{Code, Diagnostic, Name};
use crate::yaml::{self, Value, record};
use crate::{hierarchy, reclass};

pub const CONFIG_FILE: &str = "reclass-config.yml";
const BASE: &str = "inventory_base_uri";

/// What the user asked for.
#[derive(Clone, Debug, Default)]
pub struct Wanted {
    pub base: Option<PathBuf>,
    pub nodes: Option<PathBuf>,
    pub classes: Option<PathBuf>,
    pub hierarchy: Option<PathBuf>,
}

/// The places on this machine that are searched.
#[derive(Clone, Debug)]
pub struct Host {
    pub current: PathBuf,
    pub home: Option<PathBuf>,
    pub salt_config: PathBuf,
    pub reclass_config: PathBuf,
    pub usual_model: PathBuf,
}

impl Host {
    pub fn this_one() -> Result<Self> {
        Ok(Self {
            current: std::env::current_dir().context("cannot read the current folder")?,
            home: std::env::home_dir(),
            salt_config: std::env::var_os("SALT_CONFIG_DIR")
                .map_or_else(|| "/etc/salt".into(), PathBuf::from),
            reclass_config: "/etc/reclass".into(),
            usual_model: "/srv/salt/reclass".into(),
        })
    }

    /// Absolute and without `.` or `..`, as Python's `abspath` and `expanduser` give it.
    fn resolve(&self, base: &Path, path: impl AsRef<Path>) -> PathBuf {
        let joined = match (path.as_ref().strip_prefix("~"), &self.home) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => self.current.join(base).join(path),
        };
        path_clean::clean(joined)
    }

    /// The first `reclass-config.yml` outside a model.
    fn reclass_options(&self) -> Result<Option<Value>> {
        let folders = self.home.iter().chain([&self.reclass_config]);
        Ok(folders
            .map(|folder| read_options(&folder.join(CONFIG_FILE)))
            .find_map(Result::transpose)
            .transpose()?)
    }

    /// The model folder that a set of options names.
    fn named_by(&self, options: &Value) -> (PathBuf, Origin) {
        let named = options.get(BASE);
        let folder = named.and_then(Value::as_text).map_or_else(
            || self.reclass_config.clone(),
            |path| self.resolve(&self.current, path),
        );
        (folder, origin_of(named))
    }
}

fn origin_of(value: Option<&Value>) -> Origin {
    value
        .and_then(|value| value.span)
        .map_or(Origin::Other("default"), Origin::File)
}

fn same_folder(a: &Path, b: &Path) -> bool {
    a == b
        || a.canonicalize()
            .is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}

fn folder_setting(name: &str, folder: &Path, origin: Origin) -> Setting {
    Setting {
        name: Name::new(name),
        value: folder.to_string_lossy().as_ref().into(),
        origin,
    }
}

fn in_force(defaults: &Value, options: &Value) -> Vec<Setting> {
    let setting = |(key, default): (yaml::Key, &Value)| {
        let given = options.get(&key.name);
        Setting {
            name: key.name,
            value: given.unwrap_or(default).clone(),
            origin: origin_of(given),
        }
    };
    defaults.entries().map(setting).collect()
}

impl Config {
    pub fn find(wanted: Wanted, host: Host) -> Result<Self> {
        let master = MasterConfig::read(&host.salt_config);
        let in_current = ["classes", "nodes", CONFIG_FILE]
            .iter()
            .any(|name| host.current.join(name).exists());
        let only_hierarchy = master.ext_pillar("reclass").is_none()
            && master.ext_pillar("hierarchy_pillar").is_some();
        let given = wanted.base.is_some() || wanted.nodes.is_some() || wanted.classes.is_some();
        let mut config = if wanted.hierarchy.is_some() || only_hierarchy && !given && !in_current {
            Self::find_hierarchy(wanted, host, &master)?
        } else {
            Self::find_reclass(wanted, host, &master, in_current)?
        };
        config.require_folders()?;
        config.file_roots = master
            .options
            .get("file_roots")
            .cloned()
            .unwrap_or_default();
        config.warnings.extend(master.warnings);
        Ok(config)
    }

    fn find_hierarchy(wanted: Wanted, host: Host, master: &MasterConfig) -> Result<Self> {
        // The module reads its options from the top level; its manual puts them in the entry.
        let entry = master
            .ext_pillar("hierarchy_pillar")
            .into_iter()
            .flat_map(Value::entries);
        let options: Value = entry
            .chain(master.options.entries())
            .map(|(key, value)| (key, value.clone()))
            .collect();
        let mut settings = in_force(&hierarchy::Settings::defaults(), &options);
        if let Some(folder) = &wanted.hierarchy {
            settings[0] = folder_setting(
                hierarchy::Settings::FOLDER,
                &host.resolve(&host.current, folder),
                Origin::Other("--hierarchy"),
            );
        }
        let root = host.resolve(
            &host.current,
            settings[0].value.as_text().unwrap_or_default(),
        );
        Ok(Self {
            nodes: root.clone(),
            classes: root.clone(),
            root,
            dialect: Dialect::Hierarchy(hierarchy::Settings::read(&options)?),
            settings,
            warnings: Vec::new(),
            file_roots: Value::NULL,
            search: (wanted, host),
        })
    }

    fn find_reclass(
        wanted: Wanted,
        host: Host,
        master: &MasterConfig,
        in_current: bool,
    ) -> Result<Self> {
        let (salt, elsewhere) = (master.ext_pillar("reclass"), host.reclass_options());
        let both_folders = wanted.nodes.is_some() && wanted.classes.is_some();
        let (root, origin, options) = match (&wanted.base, salt) {
            (Some(base), _) => (host.resolve(&host.current, base), Origin::Other("-b"), None),
            (None, _) if in_current || both_folders => (
                host.current.clone(),
                Origin::Other("the current folder"),
                None,
            ),
            (None, Some(options)) => {
                let (root, origin) = host.named_by(options);
                (root, origin, Some(options.clone()))
            }
            (None, None) => match host.reclass_options()? {
                Some(options) => {
                    let (root, origin) = host.named_by(&options);
                    (root, origin, Some(options))
                }
                None if host.usual_model.is_dir() => {
                    (host.usual_model.clone(), Origin::Other("default"), None)
                }
                None => bail!(
                    "found no model in the current folder, in the Salt master's or reclass's configuration, or at {}; \
                     name one with -b DIR, or try `reclass-explorer demo`",
                    host.usual_model.display()
                ),
            },
        };
        let elsewhere = elsewhere.ok().flatten();
        let names_root = |options: &&Value| same_folder(&host.named_by(options).0, &root);
        let own = read_options(&root.join(CONFIG_FILE))?;
        let mut warnings = Vec::new();
        if let Some(salt) = salt.filter(names_root) {
            warnings.extend(own.iter().flat_map(|own| disagreements(salt, own)));
            warnings.extend(
                elsewhere
                    .iter()
                    .flat_map(|other| disagreements(salt, other)),
            );
            if let Some(other) = elsewhere.as_ref().filter(|other| !names_root(other)) {
                warnings.push(disagreement(BASE, salt.get(BASE), other.get(BASE)));
            }
        }
        let options = options
            .or(own)
            .or_else(|| salt.into_iter().chain(&elsewhere).find(names_root).cloned())
            .unwrap_or_default();
        // A checkout of a git-backed model is read as plain files, whatever its settings say.
        if wanted.base.is_none() && !in_current || !root.join("classes").is_dir() {
            refuse_other_storage(&options)?;
        }

        // A checkout's own file may name the master's absolute folders, which are not this checkout's.
        let named_root = host.named_by(&options).0;
        let folder = |name: &str, flag: &'static str, given: &Option<PathBuf>, default: &str| {
            let configured = options
                .get(name)
                .filter(|_| options.get("storage_type").is_none_or(is_yaml_fs));
            let path = Path::new(configured.and_then(Value::as_text).unwrap_or(default));
            let folder = host.resolve(
                &root,
                given
                    .as_deref()
                    .unwrap_or(path.strip_prefix(&named_root).unwrap_or(path)),
            );
            (
                folder_setting(
                    name,
                    &folder,
                    if given.is_some() {
                        Origin::Other(flag)
                    } else {
                        origin_of(configured)
                    },
                ),
                folder,
            )
        };
        let (nodes_setting, nodes) = folder("nodes_uri", "-u", &wanted.nodes, "nodes");
        let (classes_setting, classes) = folder("classes_uri", "-c", &wanted.classes, "classes");
        if nodes.starts_with(&classes) || classes.starts_with(&nodes) {
            bail!(
                "the nodes folder {} and the classes folder {} overlap",
                nodes.display(),
                classes.display()
            );
        }
        let mut settings = vec![
            folder_setting(BASE, &root, origin),
            nodes_setting,
            classes_setting,
        ];
        settings.extend(in_force(&reclass::Settings::defaults(), &options));
        let dialect = Dialect::Reclass(Arc::new(reclass::Settings::read(&options)?));
        Ok(Self {
            root,
            nodes,
            classes,
            dialect,
            settings,
            warnings,
            file_roots: Value::NULL,
            search: (wanted, host),
        })
    }
}

fn is_yaml_fs(storage: &Value) -> bool {
    storage.as_text() == Some("yaml_fs")
}

fn refuse_other_storage(options: &Value) -> Result<()> {
    let Some(storage) = options
        .get("storage_type")
        .filter(|storage| !is_yaml_fs(storage))
    else {
        return Ok(());
    };
    let error = Diagnostic::new(
        Code::BadConfig,
        format!(
            "storage_type {} is not supported, only yaml_fs",
            yaml::inline(storage)
        ),
    );
    Err(Box::new(
        error
            .at(storage.span)
            .hint("point -b at a checkout of the model"),
    )
    .into())
}

fn disagreements(salt: &Value, reclass: &Value) -> Vec<Diagnostic> {
    let folders =
        record! {"storage_type" => "yaml_fs", "nodes_uri" => "nodes", "classes_uri" => "classes"};
    let defaults = reclass::Settings::defaults();
    let differs = |(key, default): (yaml::Key, &Value)| {
        let (ours, theirs) = (salt.get(&key.name), reclass.get(&key.name));
        let whole_path = |options: &Value, value: &Value| {
            Some(Path::new(options.get(BASE)?.as_text()?).join(value.as_text()?))
        };
        let (a, b) = (ours.unwrap_or(default), theirs.unwrap_or(default));
        let same_path = key.name.ends_with("_uri")
            && whole_path(salt, a).is_some_and(|path| Some(path) == whole_path(salt, b));
        (a != b && !same_path).then(|| disagreement(&key.name, ours, theirs))
    };
    folders
        .entries()
        .chain(defaults.entries())
        .filter_map(differs)
        .collect()
}

fn disagreement(name: &str, salt: Option<&Value>, reclass: Option<&Value>) -> Diagnostic {
    let show = |value: Option<&Value>| value.map_or_else(|| "the default".into(), yaml::inline);
    let message = format!(
        "{name} is {} for the Salt master, but {} in {CONFIG_FILE}",
        show(salt),
        show(reclass)
    );
    let mut spans = [salt, reclass]
        .into_iter()
        .flatten()
        .filter_map(|value| value.span);
    Diagnostic::new(Code::ConfigMismatch, message)
        .at(spans.next())
        .also(spans.next(), "reclass's own setting")
        .hint("pillars follow the master's setting; the reclass command and classify events follow the other")
}
