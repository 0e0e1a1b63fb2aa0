//! Finds what a strategic merge patch lost. It addresses a list's items by one key, so it confuses items that share
//! it: a variable that is set twice, or one port number on TCP and UDP.

use std::collections::HashMap;
use std::fmt;

use kubeloom_api::json::ValueExt;
use kubeloom_api::patch::ThreeWay;
use kubeloom_api::schema::{Identity, Type};
use serde_json::Value;

/// An item of a list that is in the manifest, but not as such in the stored object.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Loss {
    /// The item's path in the manifest, such as `spec.ports[1]`.
    pub path: String,
    /// The fields that identify it, such as `port=53, protocol="TCP"`. The others may be secret.
    pub item: String,
    /// The field by which it was taken for another item.
    pub merge_key: String,
    /// Whether server-side apply tells the two apart.
    pub server_side_helps: bool,
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { path, item, merge_key, server_side_helps } = self;
        write!(f, "{path} ({item}) was lost, because client-side apply confuses items with the same {merge_key}; ")?;
        match server_side_helps {
            true => f.write_str("use server-side apply, which tells them apart"),
            false => write!(f, "write each {merge_key} only once, and apply again"),
        }
    }
}

/// The items of the manifest that have or had a twin, and that `stored` lacks.
pub(super) fn find(versions: ThreeWay<'_, Value>, stored: &Value, ty: &Type) -> Vec<Loss> {
    in_object("", versions.wanted, versions.live, stored, ty)
}

fn in_object(prefix: &str, wanted: &Value, live: &Value, stored: &Value, ty: &Type) -> Vec<Loss> {
    let in_field = |(name, wanted): (&str, &Value)| {
        let (live, stored, child) = (&live[name], &stored[name], ty.child(name));
        match ty.field(name).and_then(|field| field.strategy.merge_key.as_deref()) {
            Some(key) => in_list(&format!("{prefix}{name}"), key, wanted, live, stored, child),
            None => in_object(&format!("{prefix}{name}."), wanted, live, stored, child),
        }
    };
    wanted.entries().filter(|(_, value)| value.is_object() || value.is_array()).flat_map(in_field).collect()
}

fn in_list(path: &str, key: &str, wanted: &Value, live: &Value, stored: &Value, ty: &Type) -> Vec<Loss> {
    let [wanted_by_key, live_by_key, stored_by_key] = [wanted, live, stored].map(|list| by_key(list, key));
    let in_item = |(index, item): (usize, &Value)| {
        let sharing = [&wanted_by_key, &live_by_key, &stored_by_key].map(|groups| groups.get(&item[key]));
        match sharing.map(|group| group.map_or(&[][..], Vec::as_slice)) {
            [[_], [live], [stored]] => in_object(&format!("{path}[{index}]."), item, live, stored, ty.item()),
            [[_], [] | [_], _] => vec![],
            [_, _, stored] if stored.iter().any(|stored| holds(stored, item)) => vec![],
            _ => vec![loss(format!("{path}[{index}]"), key, item, ty)],
        }
    };
    wanted.items().iter().enumerate().flat_map(in_item).collect()
}

fn by_key<'a>(list: &'a Value, key: &str) -> HashMap<&'a Value, Vec<&'a Value>> {
    let mut groups = HashMap::<_, Vec<_>>::new();
    for item in list.items() {
        groups.entry(&item[key]).or_default().push(item);
    }
    groups
}

/// Whether `stored` has the values that `wanted` sets. The server adds defaults, and leaves out zero values.
fn holds(stored: &Value, wanted: &Value) -> bool {
    match wanted {
        Value::Object(_) => wanted.entries().all(|(name, value)| holds(&stored[name], value)),
        _ => stored == wanted || wanted.is_blank() || *wanted == 0 || *wanted == false,
    }
}

fn loss(path: String, merge_key: &str, item: &Value, list: &Type) -> Loss {
    let keys = match list {
        Type::List(list) if let Identity::Keys(keys) = &list.identity => keys.iter().map(String::as_str).collect(),
        _ => vec![merge_key],
    };
    let fields: Vec<_> = keys.iter().filter_map(|key| Some(format!("{key}={}", item.get(key)?))).collect();
    Loss { path, item: fields.join(", "), merge_key: merge_key.to_owned(), server_side_helps: keys.len() > 1 }
}
