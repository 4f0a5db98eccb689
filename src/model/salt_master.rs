//! The parts of a Salt master's configuration that matter here.

use std::path::{Path, PathBuf};

use super::read_text;
use crate::source::{Code, Diagnostic, Fallible, Name, Severity};
use crate::yaml::{self, Shape, Value};

#[derive(Default)]
pub struct MasterConfig {
    pub options: Value,
    /// Files that could not be read. Salt goes on without them, too.
    pub warnings: Vec<Diagnostic>,
}

impl MasterConfig {
    pub fn read(folder: &Path) -> Self {
        let entries = std::fs::read_dir(folder.join("master.d"))
            .into_iter()
            .flatten()
            .flatten();
        let mut included: Vec<PathBuf> = entries
            .map(|entry| entry.path())
            .filter(|path| path.extension() == Some("conf".as_ref()))
            .collect();
        included.sort();
        let mut config = Self::default();
        for path in std::iter::once(folder.join("master")).chain(included) {
            match read_options(&path) {
                Ok(options) => {
                    for (key, value) in options.iter().flat_map(Value::entries) {
                        config.options = config.options.with(key, value);
                    }
                }
                Err(error) => config.warnings.push(error.with_severity(Severity::Warning)),
            }
        }
        config
    }

    /// The options of one `ext_pillar` entry.
    pub fn ext_pillar(&self, name: &str) -> Option<&Value> {
        self.options
            .get("ext_pillar")?
            .items()
            .iter()
            .find_map(|entry| entry.get(name))
    }
}

/// The mapping in a configuration file; `None` if there is no such file.
pub fn read_options(path: &Path) -> Fallible<Option<Value>> {
    if !path.exists() {
        return Ok(None);
    }
    let file = Name::new(&path.to_string_lossy());
    let options = yaml::load(file, &read_text(path, file)?)?.root;
    match options.shape() {
        Shape::Map | Shape::Null => Ok(Some(options)),
        shape => Diagnostic::new(
            Code::BadConfig,
            format!("settings must be a mapping, not {}", shape.noun()),
        )
        .at(options.span)
        .fail(),
    }
}
