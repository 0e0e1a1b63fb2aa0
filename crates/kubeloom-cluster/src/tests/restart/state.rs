//! A cluster's objects, less what is free to differ between two runs of the same work.
//!
//! That is Events, revisions, and whatever is drawn at random or handed out in turn. A generated name keeps its prefix,
//! a uid becomes the name of its object and an address that of its holder, so a reference still shows where it leads
//! and whether it dangles. Times are kept.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::value::Value;
use kubeloom_kinds::claims_of;
use kubeloom_kinds::resources::{EVENTS, PODS, QUOTAS, SECRETS, SERVICES, SIGNING_REQUESTS};
use kubeloom_store::Object;

use crate::Cluster;
use crate::disk::{encode, row_key};

const UID_LENGTH: usize = 36;
const SUFFIX_LENGTH: usize = 5;
/// How the generated name of a pod's service account volume begins.
const TOKEN_VOLUME: &str = "kube-api-access-";
/// The lists whose order follows from generated names or addresses.
const UNORDERED: [&str; 3] = ["addresses", "notReadyAddresses", "endpoints"];

#[derive(Debug)]
pub struct State {
    /// Each object under `resource/namespace/name`, in order.
    entries: Vec<(String, Value)>,
    /// The real uids, each with its object's real key. By its alias, a replacement looks like the original.
    uids: HashMap<String, String>,
    /// The addresses that two living holders share.
    clashes: Vec<String>,
}

impl State {
    pub fn of(cluster: &Cluster) -> Self {
        Self::from_objects(Self::objects_of(cluster))
    }

    /// Each object, and what a data folder would hold of it.
    pub fn objects_of(cluster: &Cluster) -> Vec<(Arc<Object>, Value)> {
        let objects = cluster.plane.store.contents("").into_iter().filter(|object| &*object.resource != EVENTS);
        objects.map(|it| (Arc::clone(&it), serde_json::from_slice(&encode(&it)).unwrap())).collect()
    }

    pub fn from_objects(objects: Vec<(Arc<Object>, Value)>) -> Self {
        let mut aliases = Aliases::default();
        objects.iter().for_each(|(object, value)| aliases.learn(object, value));
        let uids = objects.iter().map(|(object, _)| (object.uid.to_string(), row_key(object))).collect();
        let entry = |(object, mut value): (Arc<Object>, Value)| {
            drop_chance_managers(&object, &mut value);
            blank_credentials(&object, &mut value);
            aliases.apply(&mut value);
            (format!("{}/{}/{}", object.resource, object.namespace(), value["metadata"]["name"].text()), value)
        };
        let mut entries: Vec<_> = objects.into_iter().map(entry).collect();
        entries.sort_by(|(a, left), (b, right)| a.cmp(b).then_with(|| left.to_string().cmp(&right.to_string())));
        Self { entries, uids, clashes: aliases.clashes }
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
        let mut entries = self.entries.clone();
        entries.iter_mut().for_each(|(_, object)| blank(object));
        Self { entries, uids: self.uids.clone(), clashes: self.clashes.clone() }
    }

    /// The objects whose keys begin with `prefix`, such as `pods/`.
    pub fn all(&self, prefix: &str) -> Vec<&Value> {
        self.entries.iter().filter(|(key, _)| key.starts_with(prefix)).map(|(_, object)| object).collect()
    }

    /// The value at a dotted path in each of them. A number in the path is an index.
    pub fn each(&self, prefix: &str, path: &str) -> Value {
        let pointer = format!("/{}", path.replace('.', "/"));
        self.all(prefix)
            .into_iter()
            .map(|object| serde_json::Value::from(object).pointer(&pointer).map(Value::from).unwrap_or_default())
            .collect()
    }

    /// The conditions that are true of them, each as `Type Reason`.
    pub fn conditions(&self, prefix: &str) -> Vec<String> {
        let all = self.all(prefix).into_iter().flat_map(|object| object["status"]["conditions"].items());
        all.filter(|it| it["status"] == "True")
            .map(|it| format!("{} {}", it["type"].text(), it["reason"].text()))
            .collect()
    }

    /// Those of the uids `stored` before the restart that survive in `expected` have to survive here.
    #[track_caller]
    pub fn assert_same(&self, expected: &Self, stored: &HashSet<String>, when: &str) {
        assert!(expected.clashes.is_empty(), "with no restart, {}", expected.clashes.join(", "));
        assert!(self.clashes.is_empty(), "{} {when}", self.clashes.join(", "));
        let [found_keys, keys] = [self, expected].map(|state| Vec::from_iter(state.entries.iter().map(|(key, _)| key)));
        assert_eq!(found_keys, keys, "other objects exist {when}");
        let lost = expected.uids.iter().filter(|(uid, _)| stored.contains(*uid) && !self.uids.contains_key(*uid));
        let mut lines = Vec::from_iter(lost.map(|(_, key)| format!("{key} was replaced")));
        lines.sort();
        for ((key, found), (_, expected)) in self.entries.iter().zip(&expected.entries) {
            differences(key, found, expected, &mut lines);
        }
        assert!(lines.is_empty(), "the state differs {when}:\n{}", lines.join("\n"));
    }
}

/// These entries tell only who came first. Admission and the controller both write a quota's status, and the scheduler
/// writes a pod's only if it looks before the pod's PVCs are bound.
fn drop_chance_managers(object: &Object, value: &mut Value) {
    let Some(Value::Array(managers)) = value.at_mut("metadata.managedFields") else { return };
    match &*object.resource {
        QUOTAS => managers.retain(|it| it["subresource"] != "status"),
        PODS if claims_of(&object.to_value()).next().is_some() => {
            managers.retain(|it| it["manager"] != "kube-scheduler")
        }
        _ => {}
    }
}

/// A certificate has a random serial number, and a token has its account's uid where no alias reaches.
fn blank_credentials(object: &Object, value: &mut Value) {
    let credential = match &*object.resource {
        SIGNING_REQUESTS => value.at_mut("status.certificate"),
        SECRETS => value.at_mut("data.token"),
        _ => None,
    };
    credential.into_iter().for_each(|credential| *credential = "<issued>".into());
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

#[derive(Default)]
struct Aliases {
    /// What stands in for each uid, generated name and held address. An address that nobody holds stays as it is.
    words: HashMap<String, String>,
    /// The uid and the key of each address's living holder.
    holders: HashMap<String, (String, String)>,
    clashes: Vec<String>,
}

impl Aliases {
    fn learn(&mut self, object: &Object, value: &Value) {
        let (mut name, prefix) = (object.name().to_owned(), value["metadata"]["generateName"].text());
        if !prefix.is_empty() && name.len() == prefix.len() + SUFFIX_LENGTH {
            self.words.insert(name, format!("{prefix}*"));
            name = format!("{prefix}*");
        }
        let name = without_uids(&name, |_| "*");
        self.words.insert(object.uid.to_string(), format!("<{} {name}>", object.resource));

        let is_living = !matches!(value["status"]["phase"].text(), "Succeeded" | "Failed");
        for address in addresses_held(object, value) {
            let holder = (object.uid.to_string(), row_key(object));
            if is_living && let Some((_, rival)) = self.holders.insert(address.into(), holder) {
                self.clashes.push(format!("{rival} and {} share {address}", row_key(object)));
            }
            // A pod that has ended still shows its address, but has no claim to it.
            if is_living || !self.holders.contains_key(address) {
                self.words.insert(address.into(), format!("<address of {} {name}>", object.resource));
            }
        }
    }

    /// Whether it is an endpoint whose address is not its target's. The alias that replicas share would hide that.
    fn is_misdirected(&self, endpoint: &Value) -> bool {
        let Some(target) = endpoint["targetRef"]["uid"].as_str() else { return false };
        let addresses = endpoint["addresses"].items().iter().chain([&endpoint["ip"]]);
        addresses.filter_map(|address| self.holders.get(address.text())).any(|(uid, _)| uid != target)
    }

    fn apply(&self, value: &mut Value) {
        if self.is_misdirected(value) {
            value.set("misdirected", true);
        }
        match value {
            Value::String(text) => *text = self.reword(text).into(),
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
                let is_entry = |name: &str| name.starts_with(r#"k:{"uid""#) || name.starts_with(r#"k:{"ip""#);
                for name in Vec::from_iter(fields.keys().filter(|name| is_entry(name)).cloned()) {
                    let entry = fields.remove(&name).unwrap();
                    fields.insert(name.split('"').map(|part| self.reword(part)).collect::<String>(), entry);
                }
            }
            _ => {}
        }
    }

    fn reword(&self, text: &str) -> String {
        match self.words.get(text) {
            Some(alias) => alias.clone(),
            // A message may name a pod.
            None if text.contains([' ', '/']) => {
                let words = text.split([' ', '/']).map(|word| self.reword(word));
                words.zip(text.matches([' ', '/']).chain([""])).map(|(word, separator)| word + separator).collect()
            }
            None if text.starts_with(TOKEN_VOLUME) => TOKEN_VOLUME.into(),
            None => without_uids(text, |uid| self.words.get(uid).map_or("<gone>", String::as_str)),
        }
    }
}

/// The addresses that were handed out to a pod or a Service. A pod on the host's network only borrows its node's.
fn addresses_held<'a>(object: &Object, value: &'a Value) -> Vec<&'a str> {
    let (spec, status) = (&value["spec"], &value["status"]);
    match &*object.resource {
        PODS if !spec["hostNetwork"].flag() => status["podIPs"].items().iter().map(|it| it["ip"].text()).collect(),
        SERVICES => spec["clusterIPs"].items().iter().map(|it| it.text()).filter(|it| *it != "None").collect(),
        _ => Vec::new(),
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
