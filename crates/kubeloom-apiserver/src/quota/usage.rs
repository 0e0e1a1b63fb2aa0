//! What one object costs, by the names that a quota uses.

use std::collections::BTreeMap;

use compact_str::CompactString;
use jiff::{SignedDuration, Timestamp};
use kubeloom_api::json::ValueExt;
use kubeloom_api::pod::{has_ended, limits, requests};
use kubeloom_api::quantity::Quantity;
use kubeloom_api::time::time_in;
use kubeloom_api::value::Value;
use kubeloom_kinds::resources::{EVENTS, PODS, PVCS, SERVICES};
use kubeloom_kinds::{is_extended, is_huge_pages, storage_class_of};
use kubeloom_store::{Change, Record};

use super::scope::Profile;
use crate::catalog::Catalog;

pub type Usage = BTreeMap<String, Quantity>;

const DEVICE_CLAIMS: &str = "resourceclaims.resource.k8s.io";
/// The resources that a quota can count without `count/`.
const COUNTED: [&str; 7] = ["configmaps", PVCS, PODS, "replicationcontrollers", "resourcequotas", "secrets", SERVICES];
/// The resources whose objects use more than their number.
const MEASURED: [&str; 4] = [PODS, PVCS, SERVICES, DEVICE_CLAIMS];
/// The resources of a pod whose limits a quota can cap, and not only their requests.
const NATIVE: [&str; 3] = ["cpu", "memory", "ephemeral-storage"];
const OF_STORAGE_CLASS: &str = ".storageclass.storage.k8s.io/";
const OF_DEVICE_CLASS: &str = ".deviceclass.resource.k8s.io/devices";
/// The most devices that one ResourceClaim can be given.
const ALL_DEVICES: i64 = 32;

/// What an object uses, and what decides which quotas pay for it.
#[derive(PartialEq)]
pub struct Charge {
    pub profile: Profile,
    /// When a deleted pod that will not go stops using anything but its place in `count/pods`.
    pub lapses: Option<Timestamp>,
    pub usage: Usage,
}

/// What an object costs on either side of a write.
pub struct UsageDelta {
    pub uid: CompactString,
    /// The revision of the version that the write replaces, or 0.
    pub base: u64,
    pub before: Option<Charge>,
    pub after: Charge,
}

impl UsageDelta {
    pub fn between(resource: &str, old: Option<&Value>, new: &Value) -> Self {
        Self {
            uid: new["metadata"]["uid"].text().into(),
            base: old.and_then(|old| old["metadata"]["resourceVersion"].text().parse().ok()).unwrap_or(0),
            before: old.map(|old| Charge::of(resource, old)),
            after: Charge::of(resource, new),
        }
    }

    /// What it adds to the use of the quota with this `spec`, by name.
    pub fn increases<'a>(&'a self, spec: &Value) -> impl Iterator<Item = (&'a str, Quantity)> + use<'a> {
        let paid = self.before.as_ref().filter(|before| before.profile.is_covered_by(spec));
        let due = self.after.profile.is_covered_by(spec).then_some(&self.after.usage).into_iter().flatten();
        due.map(move |(name, amount)| {
            (name.as_str(), *amount - paid.and_then(|paid| paid.usage.get(name)).copied().unwrap_or_default())
        })
        .filter(|(_, more)| *more > Quantity::default())
    }
}

impl Charge {
    /// An object that is only counted is not parsed.
    pub fn of_stored(object: &Record) -> Self {
        let is_measured = MEASURED.contains(&&*object.resource);
        Self::of(&object.resource, &if is_measured { object.to_value() } else { Value::Null })
    }

    fn of(resource: &str, object: &Value) -> Self {
        let mut charge = Self { profile: Profile::Other, lapses: None, usage: Usage::new() };
        if resource != "events" {
            charge.count(format!("count/{resource}"), 1);
        }
        if COUNTED.contains(&resource) {
            charge.count(resource, 1);
        }
        match resource {
            PODS => charge.add_pod(object),
            PVCS => charge.add_claim(object),
            SERVICES => charge.add_service(&object["spec"]),
            DEVICE_CLAIMS => charge.add_devices(object.at("spec.devices.requests")),
            _ => {}
        }
        charge
    }

    fn add(&mut self, name: impl Into<String>, amount: Quantity) {
        *self.usage.entry(name.into()).or_default() += amount;
    }

    fn count(&mut self, name: impl Into<String>, count: i64) {
        self.add(name, Quantity::from_int(count));
    }

    fn add_pod(&mut self, pod: &Value) {
        let (metadata, spec) = (&pod["metadata"], &pod["spec"]);
        self.profile = Profile::of_pod(spec);
        if has_ended(pod) {
            self.usage.remove(PODS);
            return;
        }
        let grace = SignedDuration::from_secs(metadata["deletionGracePeriodSeconds"].int());
        self.lapses = time_in(&metadata["deletionTimestamp"]).and_then(|deadline| deadline.checked_add(grace).ok());
        for (name, amount) in requests(spec) {
            self.add(format!("requests.{name}"), amount);
            if NATIVE.contains(&name) || is_huge_pages(name) {
                self.add(name, amount);
            }
        }
        for (name, amount) in limits(spec).into_iter().filter(|(name, _)| NATIVE.contains(name)) {
            self.add(format!("limits.{name}"), amount);
        }
    }

    fn add_claim(&mut self, claim: &Value) {
        self.profile = Profile::of_claim(claim);
        let asked = Quantity::of(claim.at("spec.resources.requests.storage"));
        let size = Quantity::of(claim.at("status.allocatedResources.storage")).max(asked);
        let size = if size.millis() % 1000 == 0 { size } else { Quantity::from_int(size.units()) };
        self.add("requests.storage", size);
        if let Some(class) = storage_class_of(claim).filter(|class| !class.is_empty()) {
            self.count(format!("{class}{OF_STORAGE_CLASS}{PVCS}"), 1);
            self.add(format!("{class}{OF_STORAGE_CLASS}requests.storage"), size);
        }
    }

    fn add_service(&mut self, spec: &Value) {
        if spec["type"] == "LoadBalancer" {
            self.count("services.loadbalancers", 1);
        }
        for _ in spec["ports"].items().iter().filter(|port| port["nodePort"].int() != 0) {
            self.count("services.nodeports", 1);
        }
    }

    /// Of a request's alternatives, the dearest in each class counts.
    fn add_devices(&mut self, requests: &Value) {
        for request in requests.items() {
            let mut most = BTreeMap::new();
            for choice in request.get("exactly").into_iter().chain(request["firstAvailable"].items()) {
                let count = if choice["allocationMode"] == "All" { ALL_DEVICES } else { choice["count"].int() };
                let known = most.entry(choice["deviceClassName"].text()).or_insert(count);
                *known = count.max(*known);
            }
            most.into_iter().for_each(|(class, count)| self.count(format!("{class}{OF_DEVICE_CLASS}"), count));
        }
    }
}

/// Whether `change` can make a difference to any quota.
pub fn changes_usage(change: &Change) -> bool {
    let resource = &*change.latest().resource;
    resource != EVENTS && (change.old().is_none() || change.current().is_none() || MEASURED.contains(&resource))
}

/// The one resource whose objects can use the entry `name` of a quota's `spec.hard`.
pub fn resource_counted_by(name: &str) -> &str {
    match name.strip_prefix("count/") {
        Some(resource) => resource,
        None if COUNTED.contains(&name) => name,
        None if matches!(name, "services.loadbalancers" | "services.nodeports") => SERVICES,
        None if name == "requests.storage" || name.contains(OF_STORAGE_CLASS) => PVCS,
        None if name.ends_with(OF_DEVICE_CLASS) => DEVICE_CLAIMS,
        None => PODS,
    }
}

/// Whether any object could use `name`. A quota may limit other names, but reports no use of them.
pub fn is_measured(name: &str, catalog: &Catalog) -> bool {
    if let Some(resource) = name.strip_prefix("count/") {
        return resource != "events" && catalog.stored_as(resource).is_some_and(|served| served.info.namespaced);
    }
    !name.contains('/')
        || name.strip_prefix("requests.").is_some_and(is_extended)
        || name.split_once(OF_STORAGE_CLASS).is_some_and(|(_, what)| matches!(what, PVCS | "requests.storage"))
        || name.ends_with(OF_DEVICE_CLASS)
}
