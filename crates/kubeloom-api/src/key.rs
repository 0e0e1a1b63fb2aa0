//! What tells an object from the others of its resource.

use std::borrow::Borrow;
use std::fmt;
use std::sync::Arc;

/// An object's namespace and name. Keys sort as upstream's lists do, by the bytes of `namespace/name`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key(Arc<str>);

impl Key {
    /// `namespace` is empty for a cluster-scoped object.
    pub fn new(namespace: &str, name: &str) -> Self {
        let mut text = String::with_capacity(namespace.len() + 1 + name.len());
        text.extend([namespace, "/", name]);
        Self(text.into())
    }

    /// Empty for a cluster-scoped object.
    pub fn namespace(&self) -> &str {
        self.slash().map_or("", |slash| &self.0[..slash])
    }

    /// The name within that namespace.
    pub fn name(&self) -> &str {
        self.slash().map_or("", |slash| &self.0[slash + 1..])
    }

    /// `namespace/name`, with the slash even where there is no namespace.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// For texts this short, `split_once` costs more to set up than to run.
    fn slash(&self) -> Option<usize> {
        self.0.bytes().position(|byte| byte == b'/')
    }
}

impl Borrow<str> for Key {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.trim_start_matches('/'))
    }
}
