//! Empties a deleted namespace, reports what is left in its conditions, and lets it go once nothing is.

use std::collections::BTreeMap;

use async_trait::async_trait;
use compact_str::CompactString;
use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_api::value::{Value, json};
use kubeloom_apiserver::{Client, DeleteOptions, Reader};
use kubeloom_kinds::Propagation;
use kubeloom_kinds::conditions::set_condition;
use kubeloom_kinds::resources::{CRDS, NAMESPACES};
use kubeloom_store::{Change, Key};
use serde::Deserialize;

use super::contents::Contents;
use crate::controller::{Controller, Next, Wake, unless_gone};
use crate::counts::Counts;
use crate::metadata::retain;

/// This controller's entry in a namespace's `spec.finalizers`.
const FINALIZER: &str = "kubernetes";

#[derive(Clone, Default)]
pub struct NamespaceController {
    /// By the name of each namespace that it is emptying.
    terminating: BTreeMap<CompactString, Contents>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Namespace {
    spec: Spec,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spec {
    finalizers: Vec<CompactString>,
}

#[async_trait(?Send)]
impl Controller for NamespaceController {
    fn observes_events(&self) -> bool {
        true
    }

    fn observe(&mut self, reader: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        let object = change.latest();
        if &*object.resource == CRDS && change.current().is_none() {
            let holders = self.terminating.iter().filter(|(_, contents)| contents.resources.get(object.name()) > 0);
            holders.for_each(|(name, _)| wake.key(NAMESPACES, Key::new("", name)));
        } else if &*object.resource != NAMESPACES {
            if let Some(contents) = self.terminating.get_mut(object.namespace()) {
                contents.refresh(reader, object);
                wake.key(NAMESPACES, Key::new("", object.namespace()));
            }
        } else if change.current().is_none() {
            self.terminating.remove(object.name());
        } else if object.deleting.is_some() {
            wake.object(object);
        }
        Ok(())
    }

    async fn reconcile(&mut self, client: &Client, _: &str, key: &Key, now: Timestamp) -> Result<Next, Status> {
        let namespace = match client.get(NAMESPACES, key).filter(|namespace| namespace.deleting.is_some()) {
            Some(namespace) if namespace.parse::<Namespace>()?.spec.finalizers.contains(&FINALIZER.into()) => namespace,
            _ => {
                self.terminating.remove(key.name());
                return Ok(Next::OnChange);
            }
        };
        let contents = self.terminating.entry(key.name().into()).or_insert_with(|| Contents::of(client, key.name()));
        drop_unserved(client, key.name(), contents);
        let mut failures = delete_due(client, contents).await;
        if failures.is_empty() {
            // The pods may have gone at once.
            failures = delete_due(client, contents).await;
        }
        let conditions = conditions(contents, &failures);
        let report = |status: &mut Value| conditions.iter().for_each(|it| set_condition(status, it.clone(), now));
        let namespace = client.edit_status(&namespace, report).await?;
        if contents.is_empty() {
            let lift = |namespace: &mut Value| retain(namespace.field("spec"), "finalizers", |name| name != FINALIZER);
            client.edit_through("finalize", &namespace, &lift).await?;
        }
        failures.into_iter().next().map_or(Ok(Next::OnChange), Err)
    }
}

/// Objects outlast a CRD whose finalizer was removed by hand. No client can reach them, and upstream does not see them.
fn drop_unserved(client: &Client, namespace: &str, contents: &mut Contents) {
    let catalog = client.catalog();
    let unserved = contents.resources.iter().filter(|(resource, _)| catalog.stored_as(resource).is_none());
    for object in unserved.flat_map(|(resource, _)| client.list(resource, namespace)).collect::<Vec<_>>() {
        client.expire(&object);
        contents.refresh(client, &object);
    }
}

/// Deletes the objects that are due. Upstream does so by collection, so a failure spares the rest of its resource.
async fn delete_due(client: &Client, contents: &mut Contents) -> Vec<Status> {
    let options = DeleteOptions { propagation: Some(Propagation::Background), ..DeleteOptions::default() };
    let mut failures = Vec::new();
    for collection in contents.due().chunk_by(|one, next| one.resource == next.resource) {
        for object in collection {
            let outcome = unless_gone(client.delete_member(object, &options).await);
            contents.refresh(client, object);
            if let Err(status) = outcome {
                failures.push(status);
                break;
            }
        }
    }
    failures
}

/// A terminating namespace's conditions, in upstream's order. The first two name faults that cannot occur here.
fn conditions(remaining: &Contents, failures: &[Status]) -> [Value; 5] {
    let condition = |kind: &str, (reason, message): (&str, &str), fault: Option<(&str, String)>| match fault {
        Some((reason, message)) => json!({"type": kind, "status": "True", "reason": reason, "message": message}),
        None => json!({"type": kind, "status": "False", "reason": reason, "message": message}),
    };
    let resources = tally(&remaining.resources, |resource| {
        let (plural, group) = resource.split_once('.').unwrap_or((resource, ""));
        format!("{plural}.{group} has")
    });
    let finalizers = tally(&remaining.finalizers, |finalizer| format!("{finalizer} in"));
    let mut causes: Vec<_> = failures.iter().map(|status| status.message.as_str()).collect();
    causes.sort_unstable();
    let failed = format!("Failed to delete all resource types, {} remaining: {}", causes.len(), causes.join(", "));
    [
        condition(
            "NamespaceDeletionDiscoveryFailure",
            ("ResourcesDiscovered", "All resources successfully discovered"),
            None,
        ),
        condition(
            "NamespaceDeletionGroupVersionParsingFailure",
            ("ParsedGroupVersions", "All legacy kube types successfully parsed"),
            None,
        ),
        condition(
            "NamespaceDeletionContentFailure",
            ("ContentDeleted", "All content successfully deleted, may be waiting on finalization"),
            (!causes.is_empty()).then_some(("ContentDeletionFailed", failed)),
        ),
        condition(
            "NamespaceContentRemaining",
            ("ContentRemoved", "All content successfully removed"),
            resources.map(|list| ("SomeResourcesRemain", format!("Some resources are remaining: {list}"))),
        ),
        condition(
            "NamespaceFinalizersRemaining",
            ("ContentHasNoFinalizers", "All content-preserving finalizers finished"),
            finalizers.map(|list| {
                ("SomeFinalizersRemain", format!("Some content in the namespace has finalizers remaining: {list}"))
            }),
        ),
    ]
}

/// How often each name occurs, in words; nothing if there are no names.
fn tally(counts: &Counts<CompactString>, introduce: impl Fn(&str) -> String) -> Option<String> {
    let phrases = counts.iter().map(|(name, count)| format!("{} {count} resource instances", introduce(name)));
    (counts.kinds() > 0).then(|| phrases.collect::<Vec<_>>().join(", "))
}
