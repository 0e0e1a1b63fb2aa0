//! How large a value is, for the limits on what YAML aliases and JSON patches may build out of a small input.

use crate::json::ValueExt;

/// The deepest nesting that they may build. It leaves room under serde_json's 128 for a list or an event around it.
pub(crate) const MAX_DEPTH: usize = 120;

pub(crate) struct Extent {
    /// Roughly the length of its JSON.
    pub(crate) bytes: usize,
    /// The levels of lists and objects; 0 for a scalar.
    pub(crate) depth: usize,
}

impl Extent {
    /// What a value costs apart from its text.
    const OVERHEAD: usize = 8;

    pub(crate) fn of(value: &impl ValueExt) -> Self {
        let own = Self { bytes: Self::OVERHEAD + value.text().len(), depth: value.is_collection().into() };
        let parts = value.items().iter().map(|item| ("", item)).chain(value.entries());
        parts.fold(own, |extent, (key, part)| extent.holding(key, part))
    }

    fn holding(self, key: &str, value: &impl ValueExt) -> Self {
        let inner = Self::of(value);
        Self { bytes: self.bytes + key.len() + inner.bytes, depth: self.depth.max(inner.depth + 1) }
    }
}
