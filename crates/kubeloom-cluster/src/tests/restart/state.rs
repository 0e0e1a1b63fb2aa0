//! A cluster's objects, less what is free to differ between two runs of the same work.
//!
//! That is Events, revisions, addresses, and whatever is drawn at random. A generated name keeps its prefix, and a uid
//! becomes the name of its object, so a reference still shows where it leads and whether it dangles. Times are kept.

use std::collections::{BTreeSet, HashMap};
use std::net::Ipv4Addr;
use std::sync::Arc;

use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_kinds::resources::EVENTS;
use kubeloom_store::Object;
use serde_json::Value;

use crate::Cluster;
use crate::disk::encode;

const UID_LENGTH: usize = 36;
const SUFFIX_LENGTH: usize = 5;
/// How the generated name of a pod's service account volume begins.
const TOKEN_VOLUME: &str = "kube-api-access-";
/// The lists whose order follows from generated names or addresses.
const UNORDERED: [&str; 3] = ["addresses", "notReadyAddresses", "endpoints"];

/// Each object under `resource/namespace/name`, in order.
#[derive(Debug)]
pub struct State(Vec<(String, Value)>);

impl State {
    pub fn of(cluster: &Cluster) -> Self {
        let mut objects = cluster.plane.store.contents("");
        objects.retain(|object| &*object.resource != EVENTS);
        let values: Vec<Value> = objects.iter().map(|it| serde_json::from_slice(&encode(it)).unwrap()).collect();
        let mut aliases = Aliases::default();
        objects.iter().zip(&values).for_each(|(object, value)| aliases.learn(object, value));
        let entry = |(object, mut value): (&Arc<Object>, Value)| {
            aliases.apply(&mut value);
            (format!("{}/{}/{}", object.resource, object.namespace(), value["metadata"]["name"].text()), value)
        };
        let mut entries: Vec<_> = objects.iter().zip(values).map(entry).collect();
        entries.sort_by(|(a, left), (b, right)| a.cmp(b).then_with(|| left.to_string().cmp(&right.to_string())));
        Self(entries)
    }

    /// For comparing with a run in which a client had to wait.
    pub fn without_times(&self) -> Self {
        fn blank(value: &mut Value) {
            match value {
                Value::String(text) if text.parse::<Timestamp>().is_ok() => text.clear(),
                Value::Array(items) => items.iter_mut().for_each(blank),
                Value::Object(fields) => fields.values_mut().for_each(blank),
                _ => {}
            }
        }
        let mut entries = self.0.clone();
        entries.iter_mut().for_each(|(_, object)| blank(object));
        Self(entries)
    }

    /// The objects whose keys begin with `prefix`, such as `pods/`.
    pub fn all(&self, prefix: &str) -> Vec<&Value> {
        self.0.iter().filter(|(key, _)| key.starts_with(prefix)).map(|(_, object)| object).collect()
    }

    /// The value at a dotted path in each of them. A number in the path is an index.
    pub fn each(&self, prefix: &str, path: &str) -> Value {
        let pointer = format!("/{}", path.replace('.', "/"));
        self.all(prefix).into_iter().map(|object| object.pointer(&pointer).cloned().unwrap_or_default()).collect()
    }

    /// The conditions that are true of them, each as `Type Reason`.
    pub fn conditions(&self, prefix: &str) -> Vec<String> {
        let all = self.all(prefix).into_iter().flat_map(|object| object["status"]["conditions"].items());
        all.filter(|it| it["status"] == "True")
            .map(|it| format!("{} {}", it["type"].text(), it["reason"].text()))
            .collect()
    }

    #[track_caller]
    pub fn assert_same(&self, expected: &Self, when: &str) {
        let [found_keys, keys] = [self, expected].map(|state| Vec::from_iter(state.0.iter().map(|(key, _)| key)));
        assert_eq!(found_keys, keys, "other objects exist {when}");
        let mut lines = Vec::new();
        for ((key, found), (_, expected)) in self.0.iter().zip(&expected.0) {
            differences(key, found, expected, &mut lines);
        }
        assert!(lines.is_empty(), "the state differs {when}:\n{}", lines.join("\n"));
    }
}

fn differences(path: &str, found: &Value, expected: &Value, lines: &mut Vec<String>) {
    match (found, expected) {
        _ if found == expected => {}
        (Value::Object(ours), Value::Object(theirs)) => {
            for key in BTreeSet::from_iter(ours.keys().chain(theirs.keys())) {
                differences(&format!("{path}.{key}"), &found[key], &expected[key], lines);
            }
        }
        (Value::Array(ours), Value::Array(theirs)) if ours.len() == theirs.len() => {
            for (index, (found, expected)) in ours.iter().zip(theirs).enumerate() {
                differences(&format!("{path}.{index}"), found, expected, lines);
            }
        }
        _ => lines.push(format!("{path} is {found}, not {expected}")),
    }
}

/// What stands in for each uid and each generated name.
#[derive(Default)]
struct Aliases(HashMap<String, String>);

impl Aliases {
    fn learn(&mut self, object: &Object, value: &Value) {
        let (mut name, prefix) = (object.name().to_owned(), value["metadata"]["generateName"].text());
        if !prefix.is_empty() && name.len() == prefix.len() + SUFFIX_LENGTH {
            self.0.insert(name, format!("{prefix}*"));
            name = format!("{prefix}*");
        }
        let name = without_uids(&name, |_| "*");
        self.0.insert(object.uid.to_string(), format!("<{} {name}>", object.resource));
    }

    fn apply(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.reword(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.apply(item)),
            Value::Object(fields) => {
                fields.remove("resourceVersion");
                fields.remove("containerID");
                for (name, field) in fields.iter_mut() {
                    self.apply(field);
                    if UNORDERED.contains(&name.as_str()) {
                        field.items_mut().sort_by_cached_key(Value::to_string);
                    }
                }
                // `managedFields` name a list's entry by its uid or its address.
                let is_entry = |name: &&String| name.starts_with(r#"k:{"uid""#) || name.starts_with(r#"k:{"ip""#);
                for name in Vec::from_iter(fields.keys().filter(is_entry).cloned()) {
                    let entry = fields.remove(&name).unwrap();
                    fields.insert(name.split('"').map(|part| self.reword(part)).collect(), entry);
                }
            }
            _ => {}
        }
    }

    fn reword(&self, text: &str) -> String {
        match self.0.get(text) {
            Some(alias) => alias.clone(),
            // A message may name a pod.
            None if text.contains([' ', '/']) => {
                let words = text.split([' ', '/']).map(|word| self.reword(word));
                words.zip(text.matches([' ', '/']).chain([""])).map(|(word, separator)| word + separator).collect()
            }
            None if text.starts_with(TOKEN_VOLUME) => TOKEN_VOLUME.into(),
            None if text.starts_with("10.") && text.parse::<Ipv4Addr>().is_ok() => "<address>".into(),
            None => without_uids(text, |uid| self.0.get(uid).map_or("<gone>", String::as_str)),
        }
    }
}

/// A uid stands alone, or ends a name such as that of a provisioned PV.
fn without_uids<'a>(text: &str, alias: impl Fn(&str) -> &'a str) -> String {
    let split = text.len().checked_sub(UID_LENGTH).and_then(|start| text.split_at_checked(start));
    match split.filter(|(_, end)| end.split('-').map(str::len).eq([8, 4, 4, 4, 12])) {
        Some((prefix, uid)) => format!("{prefix}{}", alias(uid)),
        None => text.into(),
    }
}
