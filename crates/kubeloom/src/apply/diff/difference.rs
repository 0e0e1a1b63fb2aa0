//! What an apply would change in one object.

use std::fmt;

use kubeloom_api::json::ValueExt;
use serde_json::Value;

use super::text;
use crate::apply::{Applied, Refusal, Warning};
use crate::{Error, Manifest, Object};

/// One object as it is, and as an apply would leave it. It displays as a unified diff, with a Secret's values masked.
#[non_exhaustive]
pub struct Difference {
    /// What would be applied.
    pub manifest: Manifest,
    /// The object as it is, if it exists.
    pub live: Option<Object>,
    /// The object as the server would store it, with defaults and admission's changes.
    pub merged: Object,
    /// Why the server could not check it: its namespace or CRD has yet to be created. `merged` is then the manifest.
    pub unchecked: Option<Error>,
    /// What the apply would warn of.
    pub warnings: Vec<Warning>,
}

impl Difference {
    pub(super) fn of(Applied { manifest, before, object, warnings, .. }: Applied) -> Self {
        Self { manifest, live: before, merged: object, unchecked: None, warnings }
    }

    pub(super) fn as_written(Refusal { manifest, error, warnings, .. }: Refusal, merged: Object) -> Self {
        Self { manifest, live: None, merged, unchecked: Some(error), warnings }
    }

    /// Whether the object is a Secret.
    pub fn is_secret(&self) -> bool {
        text::is_secret(&self.merged)
    }

    /// Replaces a Secret's values, and the annotation that repeats them, with marks that tell only whether they change.
    #[must_use]
    pub fn masked(mut self) -> Self {
        text::mask(self.live.as_deref_mut().unwrap_or(&mut Value::Null), &mut self.merged);
        self
    }

    /// Whether the apply would change nothing, except perhaps who owns which field.
    pub fn is_empty(&self) -> bool {
        self.live.as_ref().is_some_and(|live| without_owners(live) == without_owners(&self.merged))
    }
}

fn without_owners(object: &Object) -> Object {
    let mut object = object.clone();
    object.field("metadata").unset("managedFields");
    object
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(error) = &self.unchecked {
            text::comment(f, &format!("{} is shown as written: {}", self.manifest, error.message()))?;
        }
        text::unified(f, &self.manifest, self.live.as_ref(), Some(&self.merged))
    }
}

/// Leaves out the objects, which may be Secrets.
impl fmt::Debug for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Difference({})", self.manifest)
    }
}
