//! Empties a deleted namespace, reports what is left in its conditions, and lets it go once nothing is.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use async_trait::async_trait;
use compact_str::CompactString;
use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_apiserver::{Client, DeleteOptions, Reader};
use kubeloom_kinds::Propagation;
use kubeloom_kinds::conditions::set_condition;
use kubeloom_kinds::resources::{NAMESPACES, PODS};
use kubeloom_store::{Change, Key, Object};
use serde_json::{Value, json};

use crate::controller::{Controller, Next, Wake, unless_gone};
use crate::metadata::retain;

/// This controller's entry in a namespace's `spec.finalizers`.
const FINALIZER: &str = "kubernetes";

pub struct NamespaceController {
    terminating: HashSet<CompactString>,
}

#[async_trait(?Send)]
impl Controller for NamespaceController {
    fn observe(&mut self, _: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        let object = change.latest();
        if &*object.resource != NAMESPACES {
            if self.terminating.contains(object.namespace()) {
                wake.key(NAMESPACES, Key::new("", object.namespace()));
            }
        } else if change.current().is_none() {
            self.terminating.remove(object.name());
        } else if object.deleting.is_some() {
            self.terminating.insert(object.name().into());
            wake.object(object);
        }
        Ok(())
    }

    async fn reconcile(&mut self, client: &Client, _: &str, key: &Key, now: Timestamp) -> Result<Next, Status> {
        let is_due = |namespace: &Arc<Object>| {
            namespace.deleting.is_some() && namespace.at("spec.finalizers").items().iter().any(|name| name == FINALIZER)
        };
        let Some(namespace) = client.get(NAMESPACES, key).filter(is_due) else { return Ok(Next::OnChange) };

        // Pods go first, so that none runs on without the policies and secrets that it was started under.
        let mut failure = self.delete_all(client, &client.list(PODS, key.name())).await.err();
        if client.list(PODS, key.name()).is_empty() {
            failure = self.delete_all(client, &client.contents(key.name())).await.err();
        }
        let remaining = client.contents(key.name());
        let conditions = conditions(&remaining, failure.as_ref());
        let namespace = client
            .edit_status(&namespace, |status| {
                conditions.iter().for_each(|condition| set_condition(status, condition.clone(), now));
            })
            .await?;
        if remaining.is_empty() {
            client
                .edit_through("finalize", &namespace, &|namespace| {
                    retain(namespace.field("spec"), "finalizers", |name| name != FINALIZER);
                })
                .await?;
        }
        failure.map_or(Ok(Next::OnChange), Err)
    }
}

impl NamespaceController {
    pub fn new() -> Self {
        Self { terminating: HashSet::new() }
    }

    /// Tries every object, and gives the first failure.
    async fn delete_all(&self, client: &Client, objects: &[Arc<Object>]) -> Result<(), Status> {
        let options = DeleteOptions { propagation: Some(Propagation::Background), ..DeleteOptions::default() };
        let mut outcome = Ok(());
        for object in objects.iter().filter(|object| object.deleting.is_none()) {
            outcome = outcome.and(unless_gone(client.delete(object, options.clone()).await));
        }
        outcome
    }
}

/// A terminating namespace's conditions, in upstream's order. The first two name faults that cannot occur here.
fn conditions(remaining: &[Arc<Object>], failure: Option<&Status>) -> [Value; 5] {
    let condition = |kind: &str, (reason, message): (&str, &str), fault: Option<(&str, String)>| match fault {
        Some((reason, message)) => json!({"type": kind, "status": "True", "reason": reason, "message": message}),
        None => json!({"type": kind, "status": "False", "reason": reason, "message": message}),
    };
    let resources = tally(remaining.iter().map(|object| &*object.resource), |resource| {
        let (plural, group) = resource.split_once('.').unwrap_or((resource, ""));
        format!("{plural}.{group} has")
    });
    let finalizers = remaining.iter().flat_map(|object| &object.finalizers).map(CompactString::as_str);
    let finalizers = tally(finalizers, |finalizer| format!("{finalizer} in"));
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
            failure.map(|status| {
                (
                    "ContentDeletionFailed",
                    format!("Failed to delete all resource types, 1 remaining: {}", status.message),
                )
            }),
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
fn tally<'a>(names: impl Iterator<Item = &'a str>, introduce: impl Fn(&str) -> String) -> Option<String> {
    let mut counts = BTreeMap::<_, usize>::new();
    names.for_each(|name| *counts.entry(name).or_default() += 1);
    let phrases = counts.iter().map(|(name, count)| format!("{} {count} resource instances", introduce(name)));
    (!counts.is_empty()).then(|| phrases.collect::<Vec<_>>().join(", "))
}
