//! What is wrong in a cluster, for a test that has failed to print.

use std::collections::{BTreeSet, HashMap};
use std::fmt;

use kubeloom_api::json::ValueExt;
use kubeloom_api::readiness::{Readiness, condition, explanation, is_being_deleted};
use kubeloom_api::text::printable;
use kubeloom_apiserver::Reader;
use kubeloom_kinds::resources::EVENTS;
use serde_json::Value;

use crate::control_plane::ControlPlane;
use crate::traffic::{LoggedRequest, Pattern};

/// How many lines of each part are displayed.
const SHOWN: usize = 50;

/// What was wrong at the moment of [`Cluster::dump`](crate::Cluster::dump). `Display` and `Debug` both give it as text,
/// with the last 50 lines of each part.
#[derive(Clone)]
#[non_exhaustive]
pub struct Dump {
    /// Each object that is not ready, has failed or is being deleted, and why.
    pub unready: Vec<String>,
    /// Each Event of the type `Warning`, oldest first.
    pub warnings: Vec<String>,
    /// Each request in the log that failed or got no reply, oldest first. Those that found nothing to get are left out.
    pub refusals: Vec<String>,
}

impl Dump {
    pub(crate) fn of(plane: &ControlPlane) -> Self {
        let (reader, log) = (Reader::new(plane.api.registry.clone()), plane.traffic.log.read(&Pattern::default()));
        let mut events = reader.list(EVENTS, "");
        events.retain(|event| event.field("type") == "Warning");
        events.sort_by_key(|event| event.revision);
        let refusals = counted(log.iter().filter(|request| request.is_refused()));
        Self {
            unready: unready(&reader),
            warnings: events.iter().map(|event| warning(&event.to_value().into())).collect(),
            refusals: refusals.into_iter().map(|(request, count)| refusal(request, count)).collect(),
        }
    }
}

fn unready(reader: &Reader) -> Vec<String> {
    let (catalog, mut seen, mut lines) = (reader.catalog(), BTreeSet::new(), Vec::new());
    // A resource is served in each of its versions.
    for resource in catalog.resources().iter().filter(|resource| seen.insert(&resource.stored_as)) {
        for stored in reader.list(&resource.stored_as, "") {
            let mut object = Value::from(stored.to_value());
            object.set("apiVersion", resource.api_version.as_str());
            object.set("kind", resource.info.kind.as_str());
            let subject = || subject(&resource.info.kind, stored.namespace(), stored.name());
            lines.extend(cause(&object).map(|cause| format!("{}: {cause}", subject())));
        }
    }
    lines
}

fn cause(object: &Value) -> Option<String> {
    let readiness = Readiness::of(object);
    let finalizers = object.at("metadata.finalizers");
    match condition(object, "ReplicaFailure", "True") {
        _ if is_being_deleted(object) && !finalizers.is_blank() => {
            Some(format!("it is being deleted, and has the finalizers {finalizers}"))
        }
        _ if readiness.is_success() => None,
        Some(refusal) => Some(format!("{readiness}; {}", explanation(refusal))),
        None => Some(readiness.to_string()),
    }
}

fn warning(event: &Value) -> String {
    let [kind, namespace, name] = ["kind", "namespace", "name"].map(|field| event["involvedObject"][field].text());
    let count = event["count"].int().max(event.at("series.count").int());
    format!("{}: {}{}", subject(kind, namespace, name), explanation(event), times(count))
}

/// The first of each set of like requests, with the size of the set.
fn counted<'a>(requests: impl Iterator<Item = &'a LoggedRequest>) -> Vec<(&'a LoggedRequest, i64)> {
    let (mut places, mut sets) = (HashMap::new(), Vec::new());
    for request in requests {
        let place = *places.entry((request.likeness(), request.message())).or_insert(sets.len());
        match sets.get_mut(place) {
            Some((_, count)) => *count += 1,
            None => sets.push((request, 1)),
        }
    }
    sets
}

fn refusal(request: &LoggedRequest, count: i64) -> String {
    let line = format!("{}: {request} {}", request.user(), request.message());
    line.trim_end().to_owned() + &times(count)
}

fn subject(kind: &str, namespace: &str, name: &str) -> String {
    if namespace.is_empty() { format!("{kind} {name}") } else { format!("{kind} {namespace}/{name}") }
}

fn times(count: i64) -> String {
    if count > 1 { format!(" ({count} times)") } else { String::new() }
}

impl fmt::Display for Dump {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts =
            [("Not ready", &self.unready), ("Warning Events", &self.warnings), ("Refused requests", &self.refusals)];
        for (title, lines) in parts {
            let hidden = lines.len().saturating_sub(SHOWN);
            match (lines.len(), hidden) {
                (0, _) => writeln!(f, "{title}: none")?,
                (_, 0) => writeln!(f, "{title}:")?,
                (all, _) => writeln!(f, "{title}, {SHOWN} of {all}:")?,
            }
            lines.iter().skip(hidden).try_for_each(|line| writeln!(f, "  {}", printable(line)))?;
        }
        Ok(())
    }
}

impl fmt::Debug for Dump {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
