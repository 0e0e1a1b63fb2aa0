//! What a client does to a cluster. Each step ends when the cluster has settled.

use std::ops::Range;
use std::time::Duration;

use http::{Method, Request};
use http_body_util::BodyExt;
use kubeloom_api::json::ValueExt;
use kubeloom_api::value::{Value, json};
use kubeloom_store::Change;
use tower_service::Service;

use super::manifests::PODS;
use crate::{Cluster, PodRule};

pub enum Step {
    Request {
        method: Method,
        path: String,
        body: Value,
        codes: Range<u16>,
    },
    /// Of the pod with this name. Unlike the other requests, it takes several commits.
    Evict(&'static str),
    Advance(Duration),
    AddRule(PodRule),
    ClearRules,
    RemoveNode(&'static str),
}

/// An owner reference in `object` gets the uid of the one object that has its name.
pub fn create(collection: &str, object: Value) -> Step {
    Step::Request { method: Method::POST, path: collection.into(), body: object, codes: 200..300 }
}

/// A create that has to be forbidden.
pub fn refused(collection: &str, object: Value) -> Step {
    Step::Request { method: Method::POST, path: collection.into(), body: object, codes: 403..404 }
}

/// A request to evict `pod`, which has to get this answer.
pub fn eviction(pod: &str, code: u16) -> Step {
    let body = json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod}});
    Step::Request { method: Method::POST, path: format!("{PODS}/{pod}/eviction"), body, codes: code..code + 1 }
}

/// A merge patch.
pub fn patch(collection: &str, name: &str, patch: Value) -> Step {
    Step::Request { method: Method::PATCH, path: format!("{collection}/{name}"), body: patch, codes: 200..300 }
}

/// `name` may have a query after it.
pub fn delete(collection: &str, name: &str) -> Step {
    Step::Request { method: Method::DELETE, path: format!("{collection}/{name}"), body: Value::Null, codes: 200..300 }
}

pub fn advance(seconds: u64) -> Step {
    Step::Advance(Duration::from_secs(seconds))
}

pub fn rule(notation: &str) -> Step {
    Step::AddRule(notation.parse().unwrap())
}

pub fn rules_after<'a>(steps: impl IntoIterator<Item = &'a Step>) -> Vec<PodRule> {
    let mut rules = Vec::new();
    for step in steps {
        match step {
            Step::AddRule(rule) => rules.push(rule.clone()),
            Step::ClearRules => rules.clear(),
            _ => {}
        }
    }
    rules
}

impl Step {
    /// Whether its client's part is done with `change`, which is one of its commits, if not with an earlier one.
    pub fn is_done_with(&self, change: &Change) -> bool {
        !matches!(self, Self::Evict(_)) || change.latest().deleting.is_some()
    }

    pub async fn take(&self, cluster: &Cluster) {
        match self {
            Self::Request { method, path, body, codes } => {
                let content_type =
                    if method == Method::PATCH { "application/merge-patch+json" } else { "application/json" };
                let request = Request::builder().method(method).uri(path).header("content-type", content_type);
                let body =
                    if body.is_null() { String::new() } else { with_owner_uids(body.clone(), cluster).to_string() };
                let (head, answer) = cluster.service().call(request.body(body).unwrap()).await.unwrap().into_parts();
                let answer = answer.collect().await.unwrap().to_bytes();
                assert!(codes.contains(&head.status.as_u16()), "{method} {path}: {answer:?}");
                cluster.settle().await;
            }
            Self::Evict(pod) => Box::pin(eviction(pod, 201).take(cluster)).await,
            Self::Advance(time) => cluster.advance(*time).await,
            Self::AddRule(rule) => cluster.add_pod_rule(rule.clone()).await,
            Self::ClearRules => cluster.clear_pod_rules().await,
            Self::RemoveNode(name) => cluster.remove_node(name).await.unwrap(),
        }
    }
}

fn with_owner_uids(mut object: Value, cluster: &Cluster) -> Value {
    for reference in object.at_mut("metadata.ownerReferences").into_iter().flat_map(ValueExt::items_mut) {
        let owner = cluster.plane.store.contents("").into_iter().find(|it| reference["name"] == it.name()).unwrap();
        reference.set("uid", owner.uid.as_str());
    }
    object
}
