//! An object's fields, as text that it shares with its siblings and, for a while, as a tree.

use std::collections::BTreeMap;

use compact_str::CompactString;
use kubeloom_api::delta::Delta;
use kubeloom_api::json::{self, ValueExt};
use kubeloom_api::value::{Value, write_string};
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

const OPENING: &[u8] = br#"{"metadata":{"#;

/// It leaves out `apiVersion`, `kind` and `metadata.resourceVersion`.
pub(crate) struct Body {
    /// What stands between the braces of `metadata`.
    pub metadata: Delta,
    /// What follows them, to the end of the object.
    pub rest: Delta,
    /// The same fields, or null.
    tree: Mutex<Value>,
}

impl Body {
    pub fn new(value: &Value) -> Self {
        let mut text = Vec::with_capacity(4096);
        write_fields(&mut text, &value["metadata"], |key| key != "resourceVersion");
        let metadata = Delta::new(text.strip_prefix(b",").unwrap_or_default());
        text.clear();
        write_fields(&mut text, value, |key| !matches!(key, "apiVersion" | "kind" | "metadata"));
        text.push(b'}');
        Self { metadata, rest: Delta::new(&text), tree: Mutex::default() }
    }

    pub fn keeping(self, value: &Value) -> Self {
        let mut tree = value.clone();
        tree.unset("apiVersion");
        tree.unset("kind");
        if tree["metadata"].get("resourceVersion").is_some() {
            tree.field("metadata").unset("resourceVersion");
        }
        Self { tree: tree.into(), ..self }
    }

    pub fn with_field(self, name: &str, json: &str) -> Self {
        let rest = self.rest.bytes();
        let fields = rest.strip_suffix(b"}").unwrap_or_default();
        let rest = Delta::new(&[fields, b",\"", name.as_bytes(), b"\":", json.as_bytes(), b"}"].concat());
        Self { metadata: self.metadata, rest, tree: Mutex::default() }
    }

    pub fn tree(&self) -> Option<Value> {
        Some(self.tree.lock().clone()).filter(Value::is_object)
    }

    pub fn drop_tree(&self) {
        *self.tree.lock() = Value::Null;
    }

    /// Says whether it was like `model`.
    pub fn share_with(&mut self, model: &Self) -> bool {
        let share = |own: &mut Delta, model| own.against(model).map(|shared| *own = shared).is_some();
        // Metadata that is little more than a name and a uid has nothing to share.
        share(&mut self.metadata, &model.metadata);
        share(&mut self.rest, &model.rest)
    }

    pub fn to_value(&self) -> Value {
        self.tree().unwrap_or_else(|| json::parse(&self.text()).unwrap_or_default())
    }

    /// What the tree cannot give is asked of the text, so that the answer is the same with a tree and without.
    pub fn read<V: DeserializeOwned>(&self) -> serde_json::Result<V> {
        self.tree().and_then(|tree| V::deserialize(&tree).ok()).map_or_else(|| json::parse(&self.text()), Ok)
    }

    pub fn at(&self, path: &str) -> Value {
        fn child<'a>(json: &'a [u8], key: &str) -> Option<&'a [u8]> {
            let fields: BTreeMap<CompactString, &RawValue> = json::parse(json).ok()?;
            Some(fields.get(key)?.get().as_bytes())
        }
        if let Some(tree) = self.tree() {
            return tree.at(path).clone();
        }
        let text = self.text();
        path.split('.').try_fold(&*text, child).and_then(|json| json::parse(json).ok()).unwrap_or_default()
    }

    pub fn size(&self) -> usize {
        OPENING.len() + self.metadata.size() + 1 + self.rest.size()
    }

    pub fn depth_beyond(&self, limit: usize) -> Option<usize> {
        let depth =
            |part: &Delta, around| Some(json::depth_beyond(&part.bytes(), limit.saturating_sub(around))? + around);
        depth(&self.metadata, 2).max(depth(&self.rest, 1))
    }

    fn text(&self) -> Vec<u8> {
        let mut text = Vec::with_capacity(self.size());
        text.extend_from_slice(OPENING);
        self.metadata.append_to(&mut text);
        text.push(b'}');
        self.rest.append_to(&mut text);
        text
    }
}

/// The copy has no tree, since nobody would let go of it.
impl Clone for Body {
    fn clone(&self) -> Self {
        Self { metadata: self.metadata.clone(), rest: self.rest.clone(), tree: Mutex::default() }
    }
}

impl PartialEq for Body {
    fn eq(&self, other: &Self) -> bool {
        self.metadata == other.metadata && self.rest == other.rest
    }
}

/// Appends a comma before each.
fn write_fields(out: &mut Vec<u8>, object: &Value, is_kept: impl Fn(&str) -> bool) {
    for (key, field) in object.entries().filter(|(key, _)| is_kept(key)) {
        out.push(b',');
        write_string(out, key);
        out.push(b':');
        field.write_json(out);
    }
}

#[cfg(test)]
mod tests {
    use kubeloom_api::value::json;

    use super::*;

    #[test]
    fn a_view_is_the_same_with_a_tree_and_without() {
        for port in [json!(1), json!("unfit")] {
            let value = json!({"metadata": {}, "ports": {"80": port}});
            let read = |body: Body| body.read::<BTreeMap<String, BTreeMap<u16, u8>>>().map_err(|why| why.to_string());
            assert_eq!(read(Body::new(&value).keeping(&value)), read(Body::new(&value)));
        }
    }
}
