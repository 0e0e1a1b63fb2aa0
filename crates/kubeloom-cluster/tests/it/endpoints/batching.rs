//! How many writes stand for the changes to a Service's pods.

use std::collections::BTreeSet;

use kubeloom_api::json::ValueExt;
use serde_json::{Value, json};

use super::{ENDPOINTS, serve, slices};
use crate::harness::{Harness, Watch, names};

const PODS: &str = "/api/v1/namespaces/default/pods";

/// The changes to the Endpoints from now on.
async fn watch(cluster: &Harness) -> Watch {
    let since = &cluster.get(ENDPOINTS).await.ok()["metadata"]["resourceVersion"];
    cluster.watch(&format!("{ENDPOINTS}?watch=true&resourceVersion={}", since.text())).await
}

fn pods_in<'a>(entries: impl IntoIterator<Item = &'a Value>) -> BTreeSet<&'a str> {
    entries.into_iter().map(|entry| entry["targetRef"]["name"].text()).collect()
}

/// Replaces the pods one by one, and gives the number of writes that the Endpoints took.
async fn writes_in_a_rollout(replicas: usize, min_ready_seconds: u64) -> usize {
    let cluster = serve(replicas).await;
    let mut watch = watch(&cluster).await;
    let spec = json!({
        "minReadySeconds": min_ready_seconds,
        "strategy": {"rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}},
        "template": {"metadata": {"annotations": {"round": "2"}}},
    });
    cluster.patch("/apis/apps/v1/namespaces/default/deployments/web", json!({"spec": spec})).await.ok();
    cluster.advance(min_ready_seconds * (replicas as u64 + 2)).await;

    let (pods, endpoints) = (cluster.list(PODS).await, cluster.get(&format!("{ENDPOINTS}/web")).await.ok());
    assert!(pods.iter().all(|pod| pod["metadata"]["annotations"]["round"] == "2"));
    let pods = BTreeSet::from_iter(names(&pods));
    assert_eq!(pods_in(endpoints["subsets"][0]["addresses"].items()), pods);
    assert_eq!(pods_in(slices(&cluster).await.iter().flat_map(|slice| slice["endpoints"].items())), pods);
    let mut writes = 1;
    while watch.next().await.unwrap()["object"]["metadata"] != endpoints["metadata"] {
        writes += 1;
    }
    writes
}

#[tokio::test]
async fn a_small_service_shows_every_pod_come_and_go() {
    assert!(writes_in_a_rollout(5, 0).await >= 10);
}

#[tokio::test]
async fn a_large_service_is_written_seldom_but_does_not_wait_for_the_end() {
    for min_ready_seconds in [0, 5] {
        let writes = writes_in_a_rollout(60, min_ready_seconds).await;
        assert!((2..20).contains(&writes), "{writes} writes, with minReadySeconds {min_ready_seconds}");
    }
}

#[tokio::test]
async fn a_large_service_catches_up_with_no_settling_on_a_clock_that_stands_still() {
    let cluster = serve(30).await;
    let (pods, mut watch) = (cluster.list(PODS).await, watch(&cluster).await);
    let name = names(&pods)[0];
    cluster.delete(&format!("{PODS}/{name}")).await.ok();
    let endpoints = &watch.next().await.unwrap()["object"];
    assert!(!pods_in(endpoints["subsets"][0]["addresses"].items()).contains(name));
}
