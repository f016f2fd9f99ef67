//! Identifiers.

use std::fmt;
use std::sync::Arc;

/// The name of a module, type, function, test, variable, field or variant. Cheap to clone.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name(Arc<str>);

impl Name {
    /// The name as it is written.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The position in a tuple that it names, if it is a number.
    pub fn as_index(&self) -> Option<usize> {
        self.as_str().parse().ok()
    }

    /// Whether this is `_`, which binds nothing.
    pub fn is_discard(&self) -> bool {
        self.as_str() == "_"
    }
}

impl From<&str> for Name {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl From<String> for Name {
    fn from(text: String) -> Self {
        Self(text.into())
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
