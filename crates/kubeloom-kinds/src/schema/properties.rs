//! The fields that a schema declares.

use std::sync::Arc;

use compact_str::CompactString;

use super::Schema;

/// Schemas by name, in the order of their names. Cheap to clone.
///
/// Most objects have a few fields, and a tree's smallest node has room for eleven.
#[derive(Clone)]
pub struct Properties(Arc<[(CompactString, Arc<Schema>)]>);

impl Properties {
    pub fn get(&self, name: &str) -> Option<&Schema> {
        let position = self.0.binary_search_by(|(own, _)| own.as_str().cmp(name)).ok()?;
        self.0.get(position).map(|(_, schema)| &**schema)
    }

    pub fn contains_key(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Arc<Schema>)> + Clone {
        self.0.iter().map(|(name, schema)| (name.as_str(), schema))
    }
}

impl<'a> FromIterator<(&'a str, Arc<Schema>)> for Properties {
    fn from_iter<I: IntoIterator<Item = (&'a str, Arc<Schema>)>>(properties: I) -> Self {
        let mut properties: Vec<_> =
            properties.into_iter().map(|(name, schema)| (CompactString::from(name), schema)).collect();
        properties.sort_by(|(a, _), (b, _)| a.cmp(b));
        Self(if properties.is_empty() { Arc::default() } else { properties.into() })
    }
}
