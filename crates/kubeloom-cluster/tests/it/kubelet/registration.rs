//! Nodes that are made by hand, and so have no kubelet to report for them.

use super::*;

async fn taints(cluster: &Harness) -> Vec<String> {
    cluster.settle().await;
    let node = cluster.get("/api/v1/nodes/rack").await.ok();
    let brief = |taint: &Value| format!("{}:{}", taint["key"].text(), taint["effect"].text());
    node["spec"]["taints"].items().iter().map(|taint| brief(taint).replace("node.kubernetes.io/", "")).collect()
}

#[tokio::test]
async fn a_hand_made_node_is_announced_and_tainted_only_for_what_it_reports() {
    let cluster = Harness::start().await;
    let node = cluster.post("/api/v1/nodes", json!({"metadata": {"name": "rack"}})).await.ok();
    assert_eq!(node["spec"]["taints"][0]["key"], "node.kubernetes.io/not-ready");
    cluster.advance(600).await;
    assert!(taints(&cluster).await.is_empty());
    let status = json!({"status": {"conditions": [{"type": "Ready", "status": "False"}]}});
    cluster.patch("/api/v1/nodes/rack/status", status).await.ok();
    assert_eq!(taints(&cluster).await, ["not-ready:NoSchedule"]);

    cluster.delete("/api/v1/nodes/rack").await.ok();
    cluster.settle().await;
    let events = cluster.list("/api/v1/namespaces/default/events").await;
    assert_eq!(
        events.iter().map(|event| [event["reason"].text(), event["message"].text()]).collect::<Vec<_>>(),
        [
            ["RegisteredNode", "Node rack event: Registered Node rack in Controller"],
            ["RemovingNode", "Node rack event: Removing Node rack from Controller"],
        ]
    );
}

#[tokio::test]
async fn beside_simulated_nodes_one_that_never_reports_becomes_unreachable() {
    let cluster = Harness::with_nodes(1).await;
    cluster.post("/api/v1/nodes", json!({"metadata": {"name": "rack"}})).await.ok();
    cluster.advance(59).await;
    assert!(taints(&cluster).await.is_empty());
    cluster.advance(1).await;
    assert_eq!(taints(&cluster).await, ["unreachable:NoSchedule", "unreachable:NoExecute"]);
}
