//! An edit as YAML, for a draft that outlives the program.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::Edit;
use crate::engine::source::Name;
use crate::engine::yaml::{Key, KeyPath, Step, Value, record};

impl Edit {
    pub fn to_stored(&self) -> Value {
        match self {
            Self::Set { file, key, value } => {
                let key = Value::list(key.iter().map(stored_step));
                record! {"edit" => "set", "file" => file, "key" => key, "value" => value}
            }
            Self::AddClass { file, class } => {
                record! {"edit" => "add-class", "file" => file, "class" => class}
            }
            Self::DropClass { file, class } => {
                record! {"edit" => "drop-class", "file" => file, "class" => class}
            }
            Self::RemoveClassFile { class } => record! {"edit" => "remove-class", "class" => class},
            Self::RenameClassFile { class, new_name } => {
                record! {"edit" => "rename-class", "class" => class, "to" => new_name}
            }
            Self::Rewrite {
                file,
                before,
                after,
            } => {
                record! {"edit" => "rewrite", "file" => file, "before" => &**before, "after" => &**after}
            }
            Self::Patch { name, bytes } => {
                record! {"edit" => "patch", "file" => name, "base64" => STANDARD.encode(bytes)}
            }
        }
    }

    /// `None` if [`Self::to_stored`] did not write it.
    pub fn from_stored(stored: &Value) -> Option<Self> {
        let text = |key| stored.get(key)?.as_text();
        let [file, class] = ["file", "class"].map(|key| text(key).map(Name::new));
        Some(match text("edit")? {
            "set" => {
                let steps = stored.get("key")?.items().iter().map(step_of);
                Self::Set {
                    file: file?,
                    key: KeyPath(steps.collect::<Option<_>>()?),
                    value: stored.get("value")?.clone(),
                }
            }
            "add-class" => Self::AddClass {
                file: file?,
                class: class?,
            },
            "drop-class" => Self::DropClass {
                file: file?,
                class: class?,
            },
            "remove-class" => Self::RemoveClassFile { class: class? },
            "rename-class" => Self::RenameClassFile {
                class: class?,
                new_name: text("to")?.into(),
            },
            "rewrite" => Self::Rewrite {
                file: file?,
                before: text("before")?.into(),
                after: text("after")?.into(),
            },
            "patch" => Self::Patch {
                name: file?,
                bytes: STANDARD.decode(text("base64")?).ok()?.into(),
            },
            _ => return None,
        })
    }
}

/// An index is a number, and a key is text. A key that is no text, such as `80`, stands in a list.
fn stored_step(step: &Step) -> Value {
    match step {
        Step::Index(index) => index.into(),
        Step::Key(key) if key.is_text => key.name.into(),
        Step::Key(key) => Value::list([key.name]),
    }
}

fn step_of(stored: &Value) -> Option<Step> {
    Some(match (stored.as_int(), stored.items()) {
        (Some(index), _) => Step::Index(index.try_into().ok()?),
        (_, [name]) => Step::Key(Key::new(name.as_text()?.into(), false)),
        _ => Step::Key(stored.as_text()?.into()),
    })
}
