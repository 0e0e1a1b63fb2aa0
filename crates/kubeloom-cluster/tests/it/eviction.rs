//! Evictions under disruption budgets, with pods that run on simulated nodes.

use kubeloom_api::json::ValueExt;
use serde_json::{Value, json};

use crate::harness::{Answer, Api, Harness, names};

const PODS: &str = "/api/v1/namespaces/default/pods";
const BUDGETS: &str = "/apis/policy/v1/namespaces/default/poddisruptionbudgets";

/// The pods of a Deployment under a budget. The nodes are cordoned, so that no replacement turns healthy.
async fn guarded(replicas: usize, mut spec: Value) -> (Harness, Vec<Value>) {
    let cluster = Harness::with_manual_clock().await;
    spec.set("selector", json!({"matchLabels": {"app": "web"}}));
    cluster.post(BUDGETS, json!({"metadata": {"name": "web"}, "spec": spec})).await.ok();
    cluster.deploy("web", replicas).await;
    cordon(&cluster, true).await;
    let pods = cluster.list(PODS).await;
    (cluster, pods)
}

async fn cordon(cluster: &Harness, on: bool) {
    for node in 1..=3 {
        cluster.patch(&format!("/api/v1/nodes/node-{node}"), json!({"spec": {"unschedulable": on}})).await.ok();
    }
    cluster.settle().await;
}

async fn evict(api: &Api, name: &str, options: Value) -> Answer {
    let eviction =
        json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}, "deleteOptions": options});
    api.post(&format!("{PODS}/{name}/eviction"), eviction).await
}

async fn status(cluster: &Harness) -> Value {
    cluster.settle().await;
    cluster.get(&format!("{BUDGETS}/web")).await.ok()["status"].clone()
}

#[tokio::test]
async fn a_spent_budget_refuses_until_the_replacement_is_ready() {
    let (cluster, pods) = guarded(3, json!({"maxUnavailable": 1})).await;
    let pods = names(&pods);
    evict(&cluster, pods[0], json!({})).await.ok();
    cluster.settle().await;
    let refusal = evict(&cluster, pods[1], json!({})).await;
    let why = "The disruption budget web needs 2 healthy pods and has 2 currently";
    assert_eq!(refusal.code, 429);
    assert_eq!(refusal.body["details"], json!({"causes": [{"reason": "DisruptionBudget", "message": why}]}));
    cordon(&cluster, false).await;
    evict(&cluster, pods[1], json!({})).await.ok();
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn racing_evictions_never_overshoot() {
    let (cluster, pods) = guarded(40, json!({"maxUnavailable": "24%"})).await;
    let race = |name: &str| {
        let (api, name) = (Api::clone(&cluster), name.to_owned());
        tokio::spawn(async move { evict(&api, &name, json!({})).await.code })
    };
    let mut codes = futures_util::future::try_join_all(names(&pods).into_iter().map(race)).await.unwrap();
    codes.sort_unstable();
    assert_eq!(codes, [vec![201; 10], vec![429; 30]].concat());
    assert_eq!(status(&cluster).await["currentHealthy"], 30);
}

#[tokio::test]
async fn an_eviction_that_does_not_happen_costs_nothing() {
    let (cluster, pods) = guarded(2, json!({"minAvailable": 1})).await;
    let before = status(&cluster).await;
    evict(&cluster, names(&pods)[0], json!({"dryRun": ["All"]})).await.ok();
    evict(&cluster, names(&pods)[0], json!({"preconditions": {"uid": "another"}})).await.refused(409);
    assert_eq!(status(&cluster).await, before);
    assert_eq!(cluster.list(PODS).await, pods);
}

#[tokio::test]
async fn a_grant_that_is_not_used_lapses() {
    let (cluster, pods) = guarded(2, json!({"minAvailable": 1})).await;
    let grant = json!({"status": {"disruptedPods": {names(&pods)[0]: crate::harness::EPOCH}}});
    cluster.patch(&format!("{BUDGETS}/web/status"), grant).await.ok();
    cluster.advance(119).await;
    assert_eq!(status(&cluster).await["disruptionsAllowed"], 0);
    cluster.advance(1).await;
    assert_eq!(status(&cluster).await["disruptionsAllowed"], 1);
}

#[tokio::test]
async fn the_old_version_of_an_eviction_is_still_taken() {
    let (cluster, pods) = guarded(3, json!({"maxUnavailable": 1})).await;
    for (name, (version, code)) in names(&pods).into_iter().zip([("v2", 400), ("v1beta1", 201), ("v1beta1", 429)]) {
        let eviction =
            json!({"apiVersion": format!("policy/{version}"), "kind": "Eviction", "metadata": {"name": name}});
        assert_eq!(cluster.post(&format!("{PODS}/{name}/eviction"), eviction).await.code, code);
        cluster.settle().await;
    }
}
