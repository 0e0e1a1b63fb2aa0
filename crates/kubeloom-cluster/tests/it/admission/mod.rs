//! LimitRanges, ResourceQuotas and the admission of storage.
//!
//! A recording lists requests, each with a body or, for a GET, a JSON pointer. Indented below is what Kubernetes
//! 1.34.3 answered: a refusal, or the value at the pointer. A write with nothing below it was accepted.

mod pod_security;
mod policies;
mod quota;
mod storage;

use serde_json::json;

use crate::harness::{Harness, STRATEGIC};

#[tokio::test]
async fn limit_ranges_default_and_refuse_as_upstream() {
    replay(include_str!("limit_ranges.txt")).await;
}

#[tokio::test]
async fn quotas_count_and_refuse_as_upstream() {
    replay(include_str!("quotas.txt")).await;
}

#[tokio::test]
async fn scopes_select_as_upstream() {
    replay(include_str!("scopes.txt")).await;
}

#[tokio::test]
async fn a_pod_adds_up_as_upstream() {
    replay(include_str!("totals.txt")).await;
}

async fn replay(recording: &str) {
    let api = Harness::start().await;
    api.post("/api/v1/namespaces", json!({"metadata": {"name": "recorded-admission"}})).await.ok();
    let (mut lines, mut differences) = (recording.lines().peekable(), Vec::new());
    while let Some(request) = lines.next() {
        api.settle().await;
        let (method, rest) = request.split_once(' ').unwrap();
        let (path, body) = rest.split_once(' ').unwrap_or((rest, ""));
        let base = if path.starts_with('/') { "" } else { "/api/v1/namespaces/recorded-admission/" };
        let headers = [("content-type", if method == "PATCH" { STRATEGIC } else { "application/json" })];
        let answer =
            api.send(method, &format!("{base}{path}"), &headers, if method == "GET" { "" } else { body }).await;
        let ours = match answer.code {
            code @ 300.. => Some(format!("{code} {}", answer.refused(code))),
            _ if method == "GET" => answer.body.pointer(body).map(ToString::to_string),
            _ => None,
        };
        let theirs = lines.next_if(|line| line.starts_with(' ')).map(str::trim_start);
        if ours.as_deref() != theirs {
            differences.push(format!("{request}\n  upstream: {theirs:?}\n  kubeloom: {ours:?}"));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[tokio::test]
async fn an_empty_overhead_needs_a_runtime_class_that_fills_it() {
    const PODS: &str = "/api/v1/namespaces/default/pods";
    let api = Harness::start().await;
    let mut pod =
        json!({"metadata": {"name": "web"}, "spec": {"overhead": {}, "containers": [{"name": "a", "image": "a"}]}});
    let why = "pod rejected: Pod Overhead set without corresponding RuntimeClass defined Overhead";
    assert_eq!(api.post(PODS, pod.clone()).await.refused(403), format!("pods \"web\" is forbidden: {why}"));
    let class = json!({"metadata": {"name": "vm"}, "handler": "vm", "overhead": {"podFixed": {"cpu": "1"}}});
    api.post("/apis/node.k8s.io/v1/runtimeclasses", class).await.ok();
    pod["spec"]["runtimeClassName"] = "vm".into();
    assert_eq!(api.post(PODS, pod).await.ok()["spec"]["overhead"], json!({"cpu": "1"}));
}
