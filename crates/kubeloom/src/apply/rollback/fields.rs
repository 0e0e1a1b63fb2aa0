//! Takes one write out of an object's content, and keeps those that came after it. Null stands for an absent value.

use std::collections::{BTreeSet, HashMap, HashSet};

use kubeloom_api::json::ValueExt;
use kubeloom_api::schema::{Identity, Type};
use serde_json::Value;

/// `current` without the change from `before` to `written`, or else the paths that both it and a later write changed.
pub(super) fn revert(before: &Value, written: &Value, current: &Value, ty: &Type) -> Result<Value, Vec<String>> {
    let mut clashes = Vec::new();
    let reverted = Versions([before, written, current]).revert("", ty, &mut clashes);
    if clashes.is_empty() { Ok(reverted) } else { Err(clashes) }
}

/// The paths of the values in `written` that `current` has no more. What it has besides does not count.
pub(super) fn overwritten(written: &Value, current: &Value) -> Vec<String> {
    let in_field = |(name, value): (&str, &Value)| match value {
        Value::Object(_) => overwritten(value, &current[name]).iter().map(|path| child(name, path)).collect(),
        _ => Vec::from_iter((!value.is_blank() && *value != current[name]).then(|| name.to_owned())),
    };
    written.entries().flat_map(in_field).collect()
}

/// One value before the write, after it, and now.
#[derive(Clone, Copy)]
struct Versions<'a>([&'a Value; 3]);

impl Versions<'_> {
    fn revert(self, path: &str, ty: &Type, clashes: &mut Vec<String>) -> Value {
        let [before, written, current] = self.0;
        if before == written || before == current {
            return current.clone();
        }
        if written == current {
            return before.clone();
        }
        let merged = match current {
            Value::Object(_) => self.revert_fields(path, ty, clashes),
            Value::Array(_) => self.revert_items(path, ty, clashes),
            _ => None,
        };
        merged.unwrap_or_else(|| {
            clashes.push(path.to_owned());
            current.clone()
        })
    }

    fn revert_fields(self, path: &str, ty: &Type, clashes: &mut Vec<String>) -> Option<Value> {
        let [before, written, current] = self.0;
        if !self.0.iter().all(|version| version.is_object() || version.is_null()) {
            return None;
        }
        let mut reverted = current.clone();
        let names: BTreeSet<_> = before.entries().chain(written.entries()).map(|(name, _)| name).collect();
        for name in names.into_iter().filter(|name| before[name] != written[name]) {
            match Versions(self.0.map(|version| &version[name])).revert(&child(path, name), ty.child(name), clashes) {
                Value::Null => drop(reverted.unset(name)),
                value => reverted.set(name, value),
            }
        }
        Some(reverted)
    }

    /// `None` unless keys tell the items apart. They get their old order, and those of later writes follow.
    fn revert_items(self, path: &str, ty: &Type, clashes: &mut Vec<String>) -> Option<Value> {
        let Type::List(list) = ty else { return None };
        let Identity::Keys(keys) = &list.identity else { return None };
        let key_of = |item: &Value| Vec::from_iter(keys.iter().map(|key| item[key].to_string())).join(",");
        let by_key = self.0.map(|list| list.items().iter().map(|item| (key_of(item), item)).collect::<HashMap<_, _>>());
        if by_key.iter().zip(self.0).any(|(items, list)| items.len() < list.items().len()) {
            return None;
        }
        let ([before, _, current], mut seen) = (self.0, HashSet::new());
        let order = before.items().iter().chain(current.items()).map(key_of).filter(|key| seen.insert(key.clone()));
        let reverted = order.map(|key| {
            let item = Versions(by_key.each_ref().map(|items| items.get(&key).copied().unwrap_or(&Value::Null)));
            let path = format!("{path}[{key}]");
            match item.0 {
                // Part of an item is no item, so one that came or went is not taken apart.
                [before, written, current] if before.is_null() != written.is_null() => {
                    clashes.extend((current != written && current != before).then_some(path));
                    before.clone()
                }
                _ => item.revert(&path, ty.item(), clashes),
            }
        });
        Some(reverted.filter(|item| !item.is_null()).collect())
    }
}

fn child(path: &str, name: &str) -> String {
    if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn reverted(versions: [&[(&str, &str)]; 3]) -> Result<Value, Vec<String>> {
        let [before, written, current] = versions.map(pod);
        revert(&before, &written, &current, &Type::of_kind("v1", "Pod").unwrap())
    }

    fn pod(containers: &[(&str, &str)]) -> Value {
        let containers: Value = containers.iter().map(|(name, image)| json!({"name": name, "image": image})).collect();
        json!({"spec": {"containers": containers}})
    }

    #[test]
    fn items_are_reverted_by_key() {
        let (before, written) = ([("old", "1"), ("app", "1")], [("app", "2"), ("new", "1")]);
        let current = [("theirs", "1"), ("app", "2"), ("new", "1")];
        assert_eq!(reverted([&before, &written, &current]), Ok(pod(&[("old", "1"), ("app", "1"), ("theirs", "1")])));
    }

    #[test]
    fn what_two_writes_changed_is_a_clash() {
        let clashes = reverted([&[("app", "1")], &[("app", "2"), ("new", "1")], &[("app", "3"), ("new", "2")]]);
        assert_eq!(clashes.unwrap_err(), [r#"spec.containers["app"].image"#, r#"spec.containers["new"]"#]);
    }

    #[test]
    fn items_that_share_a_key_are_never_confused() {
        let (before, written) = ([("a", "1"), ("a", "2")], [("a", "1"), ("a", "3")]);
        assert_eq!(reverted([&before, &written, &written]), Ok(pod(&before)));
        assert_eq!(reverted([&before, &written, &[("a", "3")]]).unwrap_err(), ["spec.containers"]);
    }
}
