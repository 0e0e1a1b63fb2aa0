//! What a user leaves out of the comparison.

use std::str::FromStr;

use kubeloom_api::value::{Map, Value};
use kubeloom_store::Object;

use crate::traffic::Pattern;

/// Objects or a field that may rightly differ after a disturbance, such as a count of attempts.
///
/// It is parsed from `RESOURCE[/NAME][:FIELD]`, as in `secrets`, `configmaps/audit-*` or `sites.example.com:status.attempts`.
/// The resource may be `*`, and the name may end in one. A field is spelt as in a [`Difference`](super::Difference).
#[derive(Clone, Debug)]
pub struct Ignored {
    resource: String,
    name: String,
    field: Option<String>,
}

/// Text that does not say what is to be [`Ignored`].
#[derive(Debug, thiserror::Error)]
#[error("{0:?} is not RESOURCE[/NAME][:FIELD] with a plural, such as configmaps/audit or sites:status.attempts")]
pub struct IgnoredError(String);

impl Ignored {
    /// None if it is the whole `object` that is ignored.
    pub(super) fn remove_from(&self, object: &Object, content: &mut Value) -> Option<()> {
        let plural = object.resource.split('.').next().unwrap_or_default();
        let has_name =
            self.name.strip_suffix('*').map_or(self.name == object.name(), |it| object.name().starts_with(it));
        if has_name && ["*", plural, &object.resource].contains(&&*self.resource) {
            remove(content, self.field.as_deref()?);
        }
        Some(())
    }
}

/// A key may have dots of its own, so it is the keys that split the `path`.
fn remove(value: &mut Value, path: &str) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| remove(item, path)),
        Value::Object(entries) => entries.retain(|key, value| {
            let rest = path.strip_prefix(key.as_str());
            rest.and_then(|rest| rest.strip_prefix('.')).into_iter().for_each(|rest| remove(value, rest));
            // A map that had only the ignored field is no different from none.
            rest != Some("") && !(rest.is_some() && value.as_object().is_some_and(Map::is_empty))
        }),
        _ => {}
    }
}

impl FromStr for Ignored {
    type Err = IgnoredError;

    fn from_str(text: &str) -> Result<Self, IgnoredError> {
        let (objects, field) = text.split_once(':').map_or((text, None), |(objects, field)| (objects, Some(field)));
        let (resource, name) = objects.split_once('/').unwrap_or((objects, "*"));
        let plural = Pattern {
            resource: resource.split('.').next().filter(|it| *it != "*").map(Into::into),
            ..Pattern::default()
        };
        if resource.is_empty() || plural.check().is_err() || name.is_empty() || field == Some("") {
            return Err(IgnoredError(text.into()));
        }
        Ok(Self { resource: resource.into(), name: name.into(), field: field.map(|field| field.replace("[]", "")) })
    }
}
