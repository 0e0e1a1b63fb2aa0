//! Cordons, taints, evictions and drains, on a Node that no kubelet serves.

mod drain;
mod evict;

use kubeloom::k8s_openapi::api::core::v1::Node;
use kubeloom::nodes::TaintEffect::{NoSchedule, PreferNoSchedule};
use kubeloom::{Named, Patch};
use serde_json::{Value, json};

use crate::harness::{Fixture, typed};
use crate::kubelet::set_phase;

/// A node with the name of the test's namespace.
async fn node(Fixture { client, namespace, .. }: &Fixture) -> Named<Node> {
    client.nodes().create(&typed(json!({"metadata": {"name": namespace}}))).await.unwrap();
    client.service_accounts().named("default").wait_created().await.unwrap();
    client.nodes().named(namespace)
}

/// A pod on that node, which has a controller and goes at once, unless `changes` say otherwise.
async fn pod(fixture: &Fixture, name: &str, changes: Value) {
    let uid = fixture.client.namespaces().named(&fixture.namespace).require().await.unwrap().metadata.uid;
    let owner =
        json!({"apiVersion": "v1", "kind": "Namespace", "name": fixture.namespace, "uid": uid, "controller": true});
    let containers = json!([{"name": "app", "image": "app:1"}]);
    let pod = json!({
        "metadata": {"name": name, "labels": {"app": name}, "ownerReferences": [owner]},
        "spec": {"nodeName": fixture.namespace, "terminationGracePeriodSeconds": 0, "containers": containers},
    });
    fixture.client.pods().create(&typed(Patch::merge(changes).applied_to(pod).unwrap())).await.unwrap();
}

/// A running pod, and a budget named `guard` that cannot spare it.
async fn guarded_pod(fixture: &Fixture, name: &str) {
    pod(fixture, name, json!({})).await;
    set_phase(&fixture.client, ("app", name), 1, "Running").await;
    let spec = json!({"minAvailable": 1, "selector": {"matchLabels": {"app": name}}});
    let budgets = fixture.client.pod_disruption_budgets();
    budgets.create(&typed(json!({"metadata": {"name": "guard"}, "spec": spec}))).await.unwrap();
}

#[tokio::test]
async fn a_cordon_comes_and_goes() {
    let fixture = Fixture::new().await;
    let node = node(&fixture).await;
    assert_eq!(node.cordon().await.unwrap().spec.unwrap().unschedulable, Some(true));
    assert_eq!(node.uncordon().await.unwrap().spec.unwrap().unschedulable, None);
}

#[tokio::test]
async fn a_taint_is_known_by_its_key_and_effect() {
    let fixture = Fixture::new().await;
    let node = node(&fixture).await;
    let ours = |node: Node| {
        let taints = node.spec.unwrap().taints.unwrap_or_default().into_iter().filter(|taint| taint.key == "gpu");
        Vec::from_iter(taints.map(|taint| format!("{}:{}", taint.value.unwrap_or_default(), taint.effect)))
    };
    node.taint("gpu", "old", NoSchedule).await.unwrap();
    tokio::try_join!(node.taint("gpu", "new", NoSchedule), node.taint("gpu", "", PreferNoSchedule)).unwrap();
    assert_eq!(ours(node.require().await.unwrap()), ["new:NoSchedule", ":PreferNoSchedule"]);
    assert_eq!(ours(node.untaint("gpu", NoSchedule).await.unwrap()), [":PreferNoSchedule"]);
    for _ in 0..2 {
        assert_eq!(ours(node.untaint("gpu", PreferNoSchedule).await.unwrap()), [""; 0]);
    }
    assert!(node.taint("no key", "", NoSchedule).await.is_err());
}
