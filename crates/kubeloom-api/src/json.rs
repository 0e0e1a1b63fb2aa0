//! Reading and writing untyped objects without ceremony.
//!
//! Kubernetes treats an absent field as its zero value, and so do these accessors. None of them panics, unlike
//! `serde_json`'s `value[key] = ...`, which does when `value` is not an object.

use std::borrow::Cow;
use std::ops::{Index, IndexMut};

use serde::Deserialize;

use crate::value::{Map, Value};

/// Zero-value accessors, for the cluster's shared [`Value`] and for the [`serde_json::Value`] that users know.
///
/// ```
/// use kubeloom_api::json::ValueExt;
///
/// let mut pod = serde_json::json!({"metadata": {"name": "web"}});
/// pod.field("spec").set_default("restartPolicy", "Always");
/// assert_eq!(pod["spec"]["restartPolicy"].text(), "Always");
/// assert!(pod["spec"]["containers"].items().is_empty());
/// ```
pub trait ValueExt: Clone + for<'k> Index<&'k str, Output = Self> {
    /// The string, or `""`.
    fn text(&self) -> &str;
    /// The integer, or 0.
    fn int(&self) -> i64;
    /// Whether this is `true`.
    fn flag(&self) -> bool;
    /// The list's items, or none.
    fn items(&self) -> &[Self];
    /// The list's items for changing, or none.
    fn items_mut(&mut self) -> &mut [Self];
    /// The object's entries, or none.
    fn entries(&self) -> impl Iterator<Item = (&str, &Self)>;
    /// The field `key`, if it is present.
    fn lookup(&self, key: &str) -> Option<&Self>;
    /// Whether this is null, `""`, `[]` or `{}`.
    fn is_blank(&self) -> bool;
    /// Whether this is a list or an object.
    fn is_collection(&self) -> bool;
    /// The field `key` for writing; an absent one is added as null. Anything but an object becomes one first.
    fn field(&mut self, key: &str) -> &mut Self;
    /// Sets the field `key` if it is absent, null or `""`.
    fn set_default(&mut self, key: &str, value: impl Into<Self>);
    /// Sets the field `key` if it is absent or null, for a field in which `""` is a value.
    fn set_if_null(&mut self, key: &str, value: impl Into<Self>);
    /// Removes the field `key` and returns what it held.
    fn unset(&mut self, key: &str) -> Option<Self>;
    /// Gives the field `key` the value that it has in `source`, or removes it if it has none there.
    fn copy_field(&mut self, key: &str, source: &Self);
    /// Appends to the list. Anything but a list becomes one first.
    fn push(&mut self, item: impl Into<Self>);
    /// It as a shared value, on which the API's rules are written.
    fn shared(&self) -> Cow<'_, Value>;
    /// The way back from [`Self::shared`].
    fn from_shared(value: Value) -> Self;
    /// Changes it as a shared value.
    fn edit_shared<T>(&mut self, edit: impl FnOnce(&mut Value) -> T) -> T;

    /// The value at a dotted path such as `spec.template`, or null.
    #[inline(always)]
    fn at(&self, path: &str) -> &Self {
        // Validation's hottest call. Its paths are literals, so once this is inlined the search for a dot is gone.
        match path.bytes().position(|byte| byte == b'.') {
            Some(dot) => descend(&self[&path[..dot]], &path[dot + 1..]),
            None => &self[path],
        }
    }

    /// Sets the field `key`.
    fn set(&mut self, key: &str, value: impl Into<Self>) {
        *self.field(key) = value.into();
    }
}

/// The value without its null fields, at any depth.
pub fn without_nulls(value: serde_json::Value) -> serde_json::Value {
    match value {
        serde_json::Value::Object(fields) => {
            fields.into_iter().filter(|(_, it)| !it.is_null()).map(|(name, it)| (name, without_nulls(it))).collect()
        }
        serde_json::Value::Array(items) => items.into_iter().map(without_nulls).collect(),
        scalar => scalar,
    }
}

/// A path may come from a request and have a million steps, so this must not recurse.
#[inline(never)]
fn descend<'a, V: ValueExt>(mut value: &'a V, mut path: &str) -> &'a V {
    while let Some(dot) = path.bytes().position(|byte| byte == b'.') {
        (value, path) = (&value[&path[..dot]], &path[dot + 1..]);
    }
    &value[path]
}

/// The accessors that read the same for both trees.
macro_rules! accessors {
    () => {
        #[inline]
        fn text(&self) -> &str {
            self.as_str().unwrap_or_default()
        }

        #[inline]
        fn int(&self) -> i64 {
            self.as_i64().unwrap_or_default()
        }

        #[inline]
        fn flag(&self) -> bool {
            self.as_bool().unwrap_or_default()
        }

        #[inline]
        fn items(&self) -> &[Self] {
            self.as_array().map_or(&[], Vec::as_slice)
        }

        fn items_mut(&mut self) -> &mut [Self] {
            self.as_array_mut().map_or(&mut [], Vec::as_mut_slice)
        }

        #[inline]
        fn entries(&self) -> impl Iterator<Item = (&str, &Self)> {
            self.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value))
        }

        #[inline]
        fn lookup(&self, key: &str) -> Option<&Self> {
            self.get(key)
        }

        #[inline]
        fn is_blank(&self) -> bool {
            match self {
                Self::Null => true,
                Self::String(text) => text.is_empty(),
                Self::Array(items) => items.is_empty(),
                Self::Object(entries) => entries.is_empty(),
                Self::Bool(_) | Self::Number(_) => false,
            }
        }

        fn is_collection(&self) -> bool {
            self.is_array() || self.is_object()
        }

        fn set_default(&mut self, key: &str, value: impl Into<Self>) {
            if self[key].is_null() || self[key] == "" {
                self.set(key, value);
            }
        }

        fn set_if_null(&mut self, key: &str, value: impl Into<Self>) {
            if self[key].is_null() {
                self.set(key, value);
            }
        }

        fn unset(&mut self, key: &str) -> Option<Self> {
            self.as_object_mut()?.remove(key)
        }

        fn copy_field(&mut self, key: &str, source: &Self) {
            match source.get(key) {
                Some(value) if self.get(key) == Some(value) => {}
                Some(value) => self.set(key, value.clone()),
                None => drop(self.unset(key)),
            }
        }

        fn push(&mut self, item: impl Into<Self>) {
            match self {
                Self::Array(items) => items.push(item.into()),
                other => *other = Self::from(vec![item.into()]),
            }
        }
    };
}

impl ValueExt for Value {
    accessors!();

    fn field(&mut self, key: &str) -> &mut Self {
        match self {
            Self::Object(entries) => entries.entry(key),
            other => {
                *other = Map::new().into();
                other.field(key)
            }
        }
    }

    fn shared(&self) -> Cow<'_, Value> {
        Cow::Borrowed(self)
    }

    fn from_shared(value: Value) -> Self {
        value
    }

    fn edit_shared<T>(&mut self, edit: impl FnOnce(&mut Value) -> T) -> T {
        edit(self)
    }
}

/// As [`ValueExt::field`].
impl IndexMut<&str> for Value {
    fn index_mut(&mut self, key: &str) -> &mut Self {
        self.field(key)
    }
}

impl ValueExt for serde_json::Value {
    accessors!();

    fn field(&mut self, key: &str) -> &mut Self {
        if !self.is_object() {
            *self = serde_json::Map::new().into();
        }
        &mut self[key]
    }

    fn shared(&self) -> Cow<'_, Value> {
        Cow::Owned(self.into())
    }

    fn from_shared(value: Value) -> Self {
        value.into()
    }

    fn edit_shared<T>(&mut self, edit: impl FnOnce(&mut Value) -> T) -> T {
        let mut value = Value::from(&*self);
        let outcome = edit(&mut value);
        *self = value.into();
        outcome
    }
}

/// The `json` as `T`. Checking all of it for UTF-8 at once is quicker than checking each string.
pub fn parse<'a, T: Deserialize<'a>>(json: &'a [u8]) -> serde_json::Result<T> {
    serde_json::from_str(str::from_utf8(json).map_err(serde::de::Error::custom)?)
}

/// How many levels of lists and objects the text `json` has, if that is more than `limit`.
///
/// ```
/// use kubeloom_api::json::depth_beyond;
///
/// assert_eq!(depth_beyond(br#"[[], {"a": ["\"[["]}]"#, 2), Some(3));
/// assert_eq!(depth_beyond(br#"[[], {"a": ["\"[["]}]"#, 3), None);
/// ```
pub fn depth_beyond(json: &[u8], limit: usize) -> Option<usize> {
    // Most texts have too few brackets to need reading, and counts of one byte's width are made many at a time.
    let brackets = |chunk: &[u8]| chunk.iter().map(|byte| u8::from(matches!(byte, b'[' | b'{'))).sum::<u8>();
    if json.chunks(128).map(brackets).map(usize::from).sum::<usize>() <= limit {
        return None;
    }
    let (mut bytes, mut in_string, mut depth, mut deepest) = (json.iter(), false, 0_usize, 0);
    while let Some(byte) = bytes.next() {
        match (byte, in_string) {
            (b'"', _) => in_string = !in_string,
            (b'\\', true) => drop(bytes.next()),
            (b'[' | b'{', false) => (depth, deepest) = (depth + 1, deepest.max(depth + 1)),
            (b']' | b'}', false) => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    (deepest > limit).then_some(deepest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_of_any_length_is_followed() {
        let value = crate::value::json!({"a": {"a": {"a": {"a": 1}}}});
        assert_eq!(value.at("a.a.a.a").int(), 1);
        assert!(value.at(&"a.".repeat(1 << 20)).is_null());
    }
}
