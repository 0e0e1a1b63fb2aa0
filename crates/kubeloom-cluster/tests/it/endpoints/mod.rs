//! EndpointSlices and Endpoints at sizes, and under interference, that the recorded scenario does not reach.

mod batching;
mod exposure;

use kubeloom_api::json::ValueExt;
use serde_json::{Value, json};

use crate::harness::Harness;

const SERVICES: &str = "/api/v1/namespaces/default/services";
const ENDPOINTS: &str = "/api/v1/namespaces/default/endpoints";
const SLICES: &str = "/apis/discovery.k8s.io/v1/namespaces/default/endpointslices";

async fn serve(replicas: usize) -> Harness {
    let cluster = Harness::with_manual_clock().await;
    cluster.deploy("web", replicas).await;
    let spec = json!({"selector": {"app": "web"}, "ports": [{"port": 80}]});
    cluster.post(SERVICES, json!({"metadata": {"name": "web"}, "spec": spec})).await.ok();
    cluster.settle().await;
    cluster
}

async fn slices(cluster: &Harness) -> Vec<Value> {
    cluster.settle().await;
    cluster.list(&format!("{SLICES}?labelSelector=kubernetes.io/service-name=web")).await
}

fn sizes(slices: &[Value]) -> Vec<usize> {
    let mut sizes: Vec<_> = slices.iter().map(|slice| slice["endpoints"].items().len()).collect();
    sizes.sort_unstable();
    sizes
}

#[tokio::test]
async fn slices_hold_a_hundred_and_endpoints_a_thousand() {
    let cluster = serve(1001).await;
    let before = slices(&cluster).await;
    assert_eq!(sizes(&before), [1, 100, 100, 100, 100, 100, 100, 100, 100, 100, 100]);
    let endpoints = cluster.get(&format!("{ENDPOINTS}/web")).await.ok();
    assert_eq!(endpoints["subsets"][0]["addresses"].items().len(), 1000);
    assert_eq!(endpoints["metadata"]["annotations"]["endpoints.kubernetes.io/over-capacity"], "truncated");

    let scale = "/apis/apps/v1/namespaces/default/deployments/web/scale";
    cluster.patch(scale, json!({"spec": {"replicas": 1000}})).await.ok();
    let after = slices(&cluster).await;
    assert_eq!(before.iter().filter(|slice| !after.contains(slice)).count(), 1, "one pod is in one slice");
    let endpoints = cluster.get(&format!("{ENDPOINTS}/web")).await.ok();
    assert!(endpoints["metadata"]["annotations"]["endpoints.kubernetes.io/over-capacity"].is_null());
}

#[tokio::test]
async fn what_others_delete_or_edit_is_restored() {
    let cluster = serve(2).await;
    let path = |slices: Vec<Value>| format!("{SLICES}/{}", slices[0]["metadata"]["name"].text());
    cluster.patch(&path(slices(&cluster).await), json!({"endpoints": []})).await.ok();
    assert_eq!(sizes(&slices(&cluster).await), [2]);
    cluster.delete(&path(slices(&cluster).await)).await.ok();
    cluster.delete(&format!("{ENDPOINTS}/web")).await.ok();
    assert_eq!(sizes(&slices(&cluster).await), [2]);
    assert_eq!(cluster.get(&format!("{ENDPOINTS}/web")).await.ok()["subsets"][0]["addresses"].items().len(), 2);

    cluster.patch(&format!("{SERVICES}/web"), json!({"spec": {"selector": {"app": "other"}}})).await.ok();
    assert_eq!(sizes(&slices(&cluster).await), [0]);
}

#[tokio::test]
async fn an_endpoint_follows_its_node() {
    let cluster = serve(1).await;
    let zone = json!({"metadata": {"labels": {"topology.kubernetes.io/zone": "north"}}});
    cluster.patch("/api/v1/nodes/node-1", zone).await.ok();
    cluster.cluster.set_node_ready("node-1", false).await.unwrap();
    let endpoint = &slices(&cluster).await[0]["endpoints"][0];
    assert_eq!(endpoint["zone"], "north");
    assert_eq!(endpoint["conditions"], json!({"ready": false, "serving": false, "terminating": false}));
}

#[tokio::test]
async fn each_subset_and_family_is_mirrored_into_a_slice() {
    let cluster = Harness::start().await;
    cluster.post(SERVICES, json!({"metadata": {"name": "web"}, "spec": {"ports": [{"port": 80}]}})).await.ok();
    let subsets = json!([
        {"addresses": [{"ip": "192.0.2.1"}, {"ip": "192.0.2.2"}, {"ip": "2001:db8::1"}], "ports": [{"port": 80}]},
        {"addresses": [{"ip": "192.0.2.1"}, {"ip": "192.0.2.2"}], "ports": [{"port": 81}]},
    ]);
    cluster.post(ENDPOINTS, json!({"metadata": {"name": "web"}, "subsets": subsets})).await.ok();
    assert_eq!(sizes(&slices(&cluster).await), [1, 2, 2]);
    let skip = json!({"metadata": {"labels": {"endpointslice.kubernetes.io/skip-mirror": "true"}}});
    cluster.patch(&format!("{ENDPOINTS}/web"), skip).await.ok();
    assert!(slices(&cluster).await.is_empty());
}

#[tokio::test]
async fn the_api_server_has_its_own() {
    let cluster = Harness::start().await;
    let (slices, endpoints) = (cluster.list(SLICES).await, cluster.list(ENDPOINTS).await);
    assert_eq!([slices.len(), endpoints.len()], [1, 1]);
    assert_eq!(slices[0]["endpoints"][0]["addresses"][0], endpoints[0]["subsets"][0]["addresses"][0]["ip"]);
    assert_eq!(slices[0]["ports"][0]["port"], 6443);
}
