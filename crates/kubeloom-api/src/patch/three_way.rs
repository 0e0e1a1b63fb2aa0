//! The patch that client-side apply sends. It is empty exactly when kubectl's is, so both say "unchanged" alike.

use std::collections::{HashMap, HashSet};

use super::PatchError;
use super::list::Items;
use super::strategic::{DELETE_VALUES, DIRECTIVE, RETAIN_KEYS, SET_ORDER};
use crate::json::ValueExt;
use crate::schema::{Strategy, Type};
use crate::value::{Map, Value, json};

/// Three versions of one value. A version that lacks the value holds null.
#[derive(Debug)]
pub struct ThreeWay<'a, V = Value> {
    /// What was applied before. Only what it holds can be removed.
    pub last: &'a V,
    /// What is applied now.
    pub wanted: &'a V,
    /// What the server holds, with its defaults and other writers' fields.
    pub live: &'a V,
}

impl<V> Clone for ThreeWay<'_, V> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<V> Copy for ThreeWay<'_, V> {}

impl<V: ValueExt> ThreeWay<'_, V> {
    /// A strategic merge patch that sets what is wanted, removes what no longer is, and leaves the rest alone.
    ///
    /// ```
    /// use kubeloom_api::{patch::ThreeWay, schema::Type};
    /// use serde_json::json;
    ///
    /// let versions = ThreeWay {
    ///     last: &json!({"data": {"old": "1"}}),
    ///     wanted: &json!({"data": {"new": "2"}}),
    ///     live: &json!({"data": {"old": "1", "theirs": "3"}}),
    /// };
    /// let patch = versions.strategic(&Type::of_kind("v1", "ConfigMap").unwrap())?;
    /// assert_eq!(patch, json!({"data": {"old": null, "new": "2"}}));
    /// # Ok::<(), kubeloom_api::patch::PatchError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// When an item of a merged list lacks its merge key.
    pub fn strategic(self, ty: &Type) -> Result<V, PatchError> {
        self.shared(|versions| versions.fields(ty, false)).map(|patch| V::from_shared(patch.into()))
    }

    /// The same as a JSON Merge Patch, for kinds that take no strategic one. Lists are replaced whole.
    pub fn merge(self) -> V {
        V::from_shared(self.shared(|versions| versions.merge_patch()))
    }

    fn shared<T>(self, compare: impl FnOnce(ThreeWay<'_>) -> T) -> T {
        compare(ThreeWay { last: &self.last.shared(), wanted: &self.wanted.shared(), live: &self.live.shared() })
    }
}

impl<'a> ThreeWay<'a> {
    fn merge_patch(self) -> Value {
        let mut patch = self.removals();
        for (key, wanted) in self.wanted.entries() {
            let inner = self.child(key);
            let change = match (wanted, inner.live) {
                (Value::Null, _) => (self.last.get(key) != Some(wanted)).then_some(Value::Null),
                (Value::Object(_), Value::Object(_)) => Some(inner.merge_patch()).filter(|change| !change.is_blank()),
                (_, live) => (wanted != live).then(|| wanted.clone()),
            };
            patch.extend(change.map(|change| (key, change)));
        }
        patch.into()
    }

    fn child(self, key: &str) -> Self {
        Self { last: &self.last[key], wanted: &self.wanted[key], live: &self.live[key] }
    }

    fn removals(self) -> Map {
        let dropped = self.last.entries().filter(|(key, _)| self.wanted.get(key).is_none());
        dropped.map(|(key, _)| (key, Value::Null)).collect()
    }

    fn fields(self, ty: &Type, retain_keys: bool) -> Result<Map, PatchError> {
        let plain = Strategy::default();
        let mut patch = self.removals();
        for (key, wanted) in self.wanted.entries() {
            let (inner, strategy) = (self.child(key), ty.field(key).map_or(&plain, |field| &field.strategy));
            match (wanted, self.live.get(key)) {
                (Value::Object(_), _) if strategy.replace => patch.insert(key, wanted.clone()),
                (Value::Object(_), Some(Value::Object(_))) => {
                    let change = inner.fields(ty.child(key), strategy.retain_keys)?;
                    patch.extend((!change.is_empty()).then(|| (key, change.into())));
                }
                (Value::Array(_), Some(Value::Array(_))) if strategy.merge => {
                    let changes = match &strategy.merge_key {
                        Some(merge_key) => inner.keyed_list(ty, key, merge_key, strategy.retain_keys)?,
                        None => inner.scalar_list(),
                    };
                    changes.write(key, &mut patch);
                }
                (_, live) if live == Some(wanted) => {}
                _ => patch.insert(key, wanted.clone()),
            }
        }
        if retain_keys {
            let retained: Vec<_> = set_keys(self.wanted).collect();
            let has_strays = set_keys(self.live).any(|key| self.wanted.get(key).is_none());
            if !retained.is_empty() && (has_strays || !patch.is_empty()) {
                patch.insert(RETAIN_KEYS, retained.into());
            }
        }
        Ok(patch)
    }

    fn scalar_list(self) -> ListChanges {
        let lacking = |items: &Value, other: &Value| {
            let other: HashSet<_> = other.items().iter().collect();
            items.items().iter().filter(|item| !other.contains(item)).cloned().collect::<Vec<_>>()
        };
        let deleted_values = lacking(self.last, self.wanted);
        let reorders = !deleted_values.is_empty() || self.live != self.wanted;
        let order = if reorders { self.wanted.items().to_vec() } else { Vec::new() };
        ListChanges { items: lacking(self.wanted, self.live), deleted_values, order }
    }

    /// Items that share a key are paired from the end, and dropping one of them deletes all, as with kubectl.
    fn keyed_list(self, parent: &Type, field: &str, key: &str, retain_keys: bool) -> Result<ListChanges, PatchError> {
        let rules = Items::of(parent, field);
        let identities = |list: &'a Value| -> Result<Vec<&'a Value>, PatchError> {
            list.items().iter().map(|item| rules.identity(item)).collect()
        };
        let (last_keys, wanted_keys, live_keys) =
            (identities(self.last)?, identities(self.wanted)?, identities(self.live)?);
        let (mut last, mut live) = (by_key(&last_keys, self.last), by_key(&live_keys, self.live));
        let mut wanted = by_key(&wanted_keys, self.wanted);

        let mut items = Vec::new();
        for identity in &wanted_keys {
            for twin in wanted.remove(identity).into_iter().flatten().rev() {
                let last = last.get_mut(identity).and_then(Vec::pop).unwrap_or(&Value::Null);
                let Some(live) = live.get_mut(identity).and_then(Vec::pop) else {
                    items.push(twin.clone());
                    continue;
                };
                let mut change = Self { last, wanted: twin, live }.fields(parent.child(field).item(), retain_keys)?;
                if !change.is_empty() {
                    change.insert(key, (*identity).clone());
                    items.push(change.into());
                }
            }
        }
        last.retain(|_, unpaired| !unpaired.is_empty());
        items.retain(|item| !last.contains_key(&item[key]));
        let dropped = last_keys.iter().filter(|identity| last.remove(*identity).is_some());
        items.extend(dropped.map(|identity| json!({DIRECTIVE: "delete", key: identity})));

        let reorders = !items.is_empty() || live_keys != wanted_keys;
        let order = wanted_keys.iter().filter(|_| reorders).map(|identity| json!({key: identity})).collect();
        Ok(ListChanges { items, deleted_values: Vec::new(), order })
    }
}

struct ListChanges {
    items: Vec<Value>,
    deleted_values: Vec<Value>,
    order: Vec<Value>,
}

impl ListChanges {
    fn write(self, field: &str, patch: &mut Map) {
        let entries = [
            (field.to_owned(), self.items),
            (format!("{DELETE_VALUES}/{field}"), self.deleted_values),
            (format!("{SET_ORDER}/{field}"), self.order),
        ];
        patch.extend(entries.into_iter().filter(|(_, list)| !list.is_empty()).map(|(key, list)| (key, list.into())));
    }
}

fn set_keys(object: &Value) -> impl Iterator<Item = &str> {
    object.entries().filter(|(_, value)| !value.is_null()).map(|(key, _)| key)
}

fn by_key<'a>(keys: &[&'a Value], list: &'a Value) -> HashMap<&'a Value, Vec<&'a Value>> {
    let mut groups = HashMap::<_, Vec<_>>::new();
    for (&key, item) in keys.iter().zip(list.items()) {
        groups.entry(key).or_default().push(item);
    }
    groups
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::parse;

    fn patch_of(ty: Option<&str>, versions: [&str; 3]) -> serde_json::Value {
        let [last, wanted, live] = versions.map(|text| parse(text).unwrap());
        let versions = ThreeWay { last: &last, wanted: &wanted, live: &live };
        match ty {
            Some(name) => versions.strategic(&Type::named(&format!("io.k8s.{name}")).unwrap()).unwrap(),
            None => versions.merge(),
        }
    }

    #[test]
    fn strategic_patches_touch_only_what_the_manifest_owns() {
        for (ty, versions, expected) in [
            ("api.core.v1.Container", ["{image: a}", "{image: a}", "{image: a, tty: true}"], "{}"),
            ("api.core.v1.Container", ["{image: a}", "{image: a}", "{image: drifted}"], "{image: a}"),
            ("api.core.v1.Container", ["{tty: true}", "{args: [b]}", "{args: [a, b]}"], "{args: [b], tty: null}"),
            (
                "api.core.v1.Container",
                [
                    "{env: [{name: A, value: x}, {name: B}]}",
                    "{env: [{name: C}, {name: A}]}",
                    "{env: [{name: A, value: x}, {name: B}, {name: THEIRS}]}",
                ],
                "{$setElementOrder/env: [{name: C}, {name: A}],
                  env: [{name: C}, {name: A, value: null}, {name: B, $patch: delete}]}",
            ),
            (
                "api.core.v1.Container",
                ["{env: [{name: A}, {name: A, value: x}]}", "{env: [{name: A}]}", "{env: [{name: A}, {name: A}]}"],
                "{$setElementOrder/env: [{name: A}], env: [{name: A, $patch: delete}]}",
            ),
            (
                "api.apps.v1.DeploymentSpec",
                ["{}", "{strategy: {type: Recreate}}", "{strategy: {type: RollingUpdate, rollingUpdate: {}}}"],
                "{strategy: {$retainKeys: [type], type: Recreate}}",
            ),
            ("api.policy.v1.PodDisruptionBudgetSpec", ["{selector: {}}"; 3], "{selector: {}}"),
            (
                "apimachinery.pkg.apis.meta.v1.ObjectMeta",
                ["{finalizers: [a, b]}", "{finalizers: [c, a]}", "{finalizers: [a, b, theirs]}"],
                "{$setElementOrder/finalizers: [c, a], $deleteFromPrimitiveList/finalizers: [b], finalizers: [c]}",
            ),
        ] {
            assert_eq!(patch_of(Some(ty), versions), parse(expected).unwrap(), "{versions:?}");
        }
    }

    #[test]
    fn merge_patches_replace_lists_and_send_a_null_once() {
        for (versions, expected) in [
            (["{a: {b: 1}}", "{a: {c: [1]}}", "{a: {b: 1, c: [1, 2], d: 3}}"], "{a: {b: null, c: [1]}}"),
            (["{}", "{a: null}", "{a: 1}"], "{a: null}"),
            (["{a: null, b: {}}", "{a: null, b: {}}", "{b: {c: 1}}"], "{}"),
        ] {
            assert_eq!(patch_of(None, versions), parse(expected).unwrap(), "{versions:?}");
        }
    }

    #[test]
    fn an_item_without_its_key_is_refused() {
        let (live, wanted) = (json!({"env": [{"name": "A"}]}), json!({"env": [{"value": "x"}]}));
        let versions = ThreeWay { last: &Value::Null, wanted: &wanted, live: &live };
        let error = versions.strategic(&Type::named("io.k8s.api.core.v1.Container").unwrap()).unwrap_err();
        assert!(matches!(error, PatchError::NoMergeKey { .. }));
    }
}
