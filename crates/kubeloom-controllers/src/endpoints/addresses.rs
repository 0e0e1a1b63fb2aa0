//! A Service's Endpoints object, which holds at most a thousand of its pods.

use std::collections::BTreeMap;

use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_api::time::stamp;
use kubeloom_api::value::{Value, json};
use kubeloom_apiserver::Client;
use kubeloom_kinds::resources::ENDPOINTS;
use kubeloom_store::Key;

use super::TRIGGER_ANNOTATION;
use super::target::Entry;

pub const CAPACITY: usize = 1000;
const OVERFLOW_ANNOTATION: &str = "endpoints.kubernetes.io/over-capacity";

/// Ready pods sort first, so that they are the last to be cut off.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum List {
    Ready,
    NotReady,
}

#[derive(Clone, Default)]
pub struct Addresses {
    entries: BTreeMap<(List, Key), Entry>,
    /// The revision of the Endpoints that show the entries as they are, if any do.
    written: Option<u64>,
}

impl Addresses {
    pub fn set(&mut self, pod: &Key, entry: Option<(Entry, bool)>) {
        let new = entry.map(|(entry, ready)| ((if ready { List::Ready } else { List::NotReady }, pod.clone()), entry));
        let mut lists = [List::Ready, List::NotReady].into_iter();
        if lists.find_map(|list| self.entries.remove_entry(&(list, pod.clone()))) != new {
            self.written = None;
        }
        self.entries.extend(new);
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub async fn write(&mut self, client: &Client, key: &Key, labels: &Value, now: Timestamp) -> Result<(), Status> {
        let fill = |endpoints: &mut Value| {
            endpoints.set("subsets", self.subsets());
            let metadata = endpoints.field("metadata");
            metadata.set("labels", labels.clone());
            metadata.field("labels").set(super::MANAGER_LABEL, super::MANAGER);
            let annotations = metadata.field("annotations");
            annotations.set(TRIGGER_ANNOTATION, stamp(now));
            annotations.unset(OVERFLOW_ANNOTATION);
            if self.entries.len() > CAPACITY {
                annotations.set(OVERFLOW_ANNOTATION, "truncated");
            }
        };
        let written = match client.get(ENDPOINTS, key) {
            Some(endpoints) if Some(endpoints.revision) == self.written => endpoints,
            Some(endpoints) => client.edit(&endpoints, fill).await?,
            None => {
                let mut endpoints = json!({"metadata": {"namespace": key.namespace(), "name": key.name()}});
                fill(&mut endpoints);
                client.create(ENDPOINTS, endpoints).await?
            }
        };
        self.written = Some(written.revision);
        Ok(())
    }

    /// One subset for each list of ports.
    fn subsets(&self) -> Vec<Value> {
        let mut shown: Vec<_> = self.entries.iter().take(CAPACITY).collect();
        shown.sort_by_cached_key(|&(_, entry)| entry.body["ip"].text());
        let (mut subsets, mut places) = (Vec::new(), BTreeMap::new());
        for ((list, _), Entry { ports, body }) in shown {
            let place = *places.entry(ports).or_insert_with(|| {
                subsets.push(json!({"ports": Value::serialized(&ports)}));
                subsets.len() - 1
            });
            let field = if *list == List::Ready { "addresses" } else { "notReadyAddresses" };
            subsets[place].field(field).push(body.clone());
        }
        subsets
    }
}
