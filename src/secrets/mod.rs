//! What is secret. Everything else carries values as they are, and text is redacted as it leaves.

use std::borrow::Cow;
use std::sync::Arc;

use crate::source::secret;
use crate::yaml::Value;

pub use secret::MASK;

/// The secrets to hide from one output.
#[derive(Default)]
pub struct Secrets {
    pub active: bool,
}

impl Secrets {
    /// Hides nothing.
    pub fn none() -> Arc<Self> {
        Arc::default()
    }

    /// Whether `value` is or holds a secret.
    pub fn hides(&self, value: &Value) -> bool {
        self.active && value.has_secret()
    }

    pub fn is_secret_key(&self, key: &str) -> bool {
        self.active && secret::is_secret_key(key)
    }

    /// A payload as it is being typed, without the values of its secret keys.
    pub fn typed<'t>(&self, text: &'t str) -> Cow<'t, str> {
        if self.active {
            secret::mask_lines(text, &|_| false).concat().into()
        } else {
            text.into()
        }
    }
}
