//! Reading and writing untyped objects without ceremony.
//!
//! Kubernetes treats an absent field as its zero value, and so do these accessors. None of them panics, unlike
//! `value[key] = ...`, which does when `value` is not an object.

use serde_json::{Map, Value};

/// Zero-value accessors for [`Value`].
///
/// ```
/// use kubeloom_api::json::ValueExt;
///
/// let mut pod = serde_json::json!({"metadata": {"name": "web"}});
/// pod.field("spec").set_default("restartPolicy", "Always");
/// assert_eq!(pod["spec"]["restartPolicy"].text(), "Always");
/// assert!(pod["spec"]["containers"].items().is_empty());
/// ```
pub trait ValueExt {
    /// The string, or `""`.
    fn text(&self) -> &str;
    /// The integer, or 0.
    fn int(&self) -> i64;
    /// Whether this is `true`.
    fn flag(&self) -> bool;
    /// The list's items, or none.
    fn items(&self) -> &[Value];
    /// The list's items for changing, or none.
    fn items_mut(&mut self) -> &mut [Value];
    /// The object's entries, or none.
    fn entries(&self) -> impl Iterator<Item = (&str, &Value)>;
    /// The value at a dotted path such as `spec.template`, or null.
    fn at(&self, path: &str) -> &Value;
    /// Whether this is null, `""`, `[]` or `{}`.
    fn is_blank(&self) -> bool;
    /// The field `key` for writing; an absent one is added as null. Anything but an object becomes one first.
    fn field(&mut self, key: &str) -> &mut Value;
    /// Sets the field `key`.
    fn set(&mut self, key: &str, value: impl Into<Value>);
    /// Sets the field `key` if it is absent, null or `""`.
    fn set_default(&mut self, key: &str, value: impl Into<Value>);
    /// Sets the field `key` if it is absent or null, for a field in which `""` is a value.
    fn set_if_null(&mut self, key: &str, value: impl Into<Value>);
    /// Removes the field `key` and returns what it held.
    fn unset(&mut self, key: &str) -> Option<Value>;
    /// Gives the field `key` the value that it has in `source`, or removes it if it has none there.
    fn copy_field(&mut self, key: &str, source: &Value);
    /// Appends to the list. Anything but a list becomes one first.
    fn push(&mut self, item: impl Into<Value>);
}

impl ValueExt for Value {
    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn int(&self) -> i64 {
        self.as_i64().unwrap_or_default()
    }

    fn flag(&self) -> bool {
        self.as_bool().unwrap_or_default()
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn items_mut(&mut self) -> &mut [Value] {
        self.as_array_mut().map_or(&mut [], Vec::as_mut_slice)
    }

    fn entries(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value))
    }

    fn at(&self, path: &str) -> &Value {
        let (mut value, mut rest) = (self, path);
        // Validation's hottest loop. For keys this short, `str::split` costs as much as the look-up.
        while let Some(dot) = rest.bytes().position(|byte| byte == b'.') {
            (value, rest) = (&value[&rest[..dot]], &rest[dot + 1..]);
        }
        &value[rest]
    }

    fn is_blank(&self) -> bool {
        match self {
            Value::Null => true,
            Value::String(text) => text.is_empty(),
            Value::Array(items) => items.is_empty(),
            Value::Object(entries) => entries.is_empty(),
            Value::Bool(_) | Value::Number(_) => false,
        }
    }

    fn field(&mut self, key: &str) -> &mut Value {
        if !self.is_object() {
            *self = Value::Object(Map::new());
        }
        &mut self[key]
    }

    fn set(&mut self, key: &str, value: impl Into<Value>) {
        *self.field(key) = value.into();
    }

    fn set_default(&mut self, key: &str, value: impl Into<Value>) {
        if self[key].is_null() || self[key] == "" {
            self.set(key, value);
        }
    }

    fn set_if_null(&mut self, key: &str, value: impl Into<Value>) {
        if self[key].is_null() {
            self.set(key, value);
        }
    }

    fn unset(&mut self, key: &str) -> Option<Value> {
        self.as_object_mut()?.remove(key)
    }

    fn copy_field(&mut self, key: &str, source: &Value) {
        match source.get(key) {
            Some(value) => self.set(key, value.clone()),
            None => drop(self.unset(key)),
        }
    }

    fn push(&mut self, item: impl Into<Value>) {
        match self {
            Value::Array(items) => items.push(item.into()),
            other => *other = Value::Array(vec![item.into()]),
        }
    }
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
