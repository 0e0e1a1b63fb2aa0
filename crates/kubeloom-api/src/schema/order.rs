//! Serialising a value in upstream's order, which shows wherever a message quotes an object.

use serde::{Serialize, Serializer};

use super::Type;
use crate::json::ValueExt;

/// `value`, serialised with each struct's fields in their declared order, and all other keys sorted after them.
pub fn in_field_order<'a>(value: &'a (impl ValueExt + Serialize), ty: &'a Type) -> impl Serialize + 'a {
    Ordered { value, ty }
}

struct Ordered<'a, V> {
    value: &'a V,
    ty: &'a Type,
}

impl<V: ValueExt + Serialize> Serialize for Ordered<'_, V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { value, ty } = *self;
        if value.is_blank() || !value.is_collection() {
            return value.serialize(serializer);
        }
        if let items @ [_, ..] = value.items() {
            return serializer.collect_seq(items.iter().map(|value| Self { value, ty: ty.item() }));
        }
        let fields = if let Type::Struct(known) = ty { known.fields.as_slice() } else { &[] };
        let mut entries: Vec<_> = value.entries().collect();
        entries
            .sort_by_cached_key(|&(key, _)| (fields.iter().position(|it| it.name == key).unwrap_or(usize::MAX), key));
        serializer.collect_map(entries.into_iter().map(|(key, value)| (key, Self { value, ty: ty.child(key) })))
    }
}

#[cfg(test)]
mod tests {
    use crate::value::json;

    use super::*;

    #[test]
    fn fields_come_in_declared_order_and_keys_sorted() {
        let ty = Type::named("io.k8s.apimachinery.pkg.apis.meta.v1.LabelSelector").unwrap();
        let selector =
            json!({"a": 1, "matchExpressions": [{"operator": "In", "key": "k"}], "matchLabels": {"z": "", "b": ""}});
        assert_eq!(
            serde_json::to_string(&in_field_order(&selector, &ty)).unwrap(),
            r#"{"matchLabels":{"b":"","z":""},"matchExpressions":[{"key":"k","operator":"In"}],"a":1}"#
        );
    }
}
