//! Workloads that lose each pod as soon as they make it. Upstream plays that without end, and the cluster must settle.

use super::admission::{NODE, on_port, setting};
use super::*;

impl Harness {
    async fn add_workload(&self, resource: &str, spec: Value) {
        let labels = json!({"app": resource});
        let template = json!({"metadata": {"labels": labels}, "spec": spec});
        let spec = json!({"selector": {"matchLabels": labels}, "template": template});
        let path = format!("/apis/apps/v1/namespaces/default/{resource}");
        self.post(&path, json!({"metadata": {"name": resource}, "spec": spec})).await.ok();
        self.settle().await;
    }

    async fn count_pods(&self, phase: &str) -> usize {
        self.list(&format!("{PODS}?fieldSelector=status.phase={phase}")).await.len()
    }

    async fn count_events(&self, reason: &str) -> usize {
        self.list(&format!("/api/v1/events?fieldSelector=reason={reason}")).await.len()
    }

    async fn taint(&self, taints: Value) {
        self.patch(NODE, json!({"spec": {"taints": taints}})).await.ok();
        self.settle().await;
    }
}

fn no_execute() -> Value {
    json!([{"key": "a", "effect": "NoExecute"}])
}

#[tokio::test]
async fn rejections_slow_down_after_ten() {
    let cluster = Harness::with_nodes(1).await;
    cluster.add_workload("replicasets", spec(setting("kernel.sem"), json!({}))).await;
    for (seconds, failed) in [(0, 10), (10, 11), (19, 11), (1, 12)] {
        cluster.advance(seconds).await;
        assert_eq!(cluster.count_pods("Failed").await, failed);
    }
}

#[tokio::test]
async fn a_pod_whose_rejection_is_put_off_shows_it_and_starts_once_it_is_mended() {
    let cluster = Harness::with_nodes(1).await;
    cluster.run_pod("holder", spec(json!({}), on_port("", "TCP"))).await;
    cluster.add_workload("statefulsets", spec(setting("kernel.sem"), on_port("", "TCP"))).await;
    assert!(cluster.verdict("statefulsets-0").await.starts_with("Pending: SysctlForbidden: Pod was rejected"));
    let annotations = json!({"kubeloom.dev/allowed-unsafe-sysctls": "kernel.sem"});
    cluster.patch(NODE, json!({"metadata": {"annotations": annotations}})).await.ok();
    assert!(cluster.verdict("statefulsets-0").await.starts_with("Pending: NodePorts"));
    cluster.delete(&format!("{PODS}/holder")).await.ok();
    assert_eq!(cluster.verdict("statefulsets-0").await, "Running");
}

#[tokio::test]
async fn no_pod_runs_on_a_node_that_evicts_it_at_once() {
    let briefly = json!([{"key": "a", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 0}]);
    for fields in [json!({}), json!({"nodeName": null, "tolerations": briefly})] {
        let cluster = Harness::with_nodes(1).await;
        cluster.taint(no_execute()).await;
        cluster.add_workload("replicasets", spec(fields, json!({}))).await;
        assert_eq!((cluster.count_events("TaintManagerEviction").await, cluster.count_pods("Running").await), (10, 0));
        let waiting = cluster.list(&format!("{PODS}?fieldSelector=status.phase=Pending")).await;
        assert_eq!(waiting[0]["status"]["reason"], "TaintToleration");
        cluster.advance(3600).await;
        cluster.taint(Value::Null).await;
        assert_eq!(cluster.count_pods("Running").await, 1);
    }
}

#[tokio::test]
async fn the_pods_that_were_there_before_a_taint_all_go_at_once() {
    let cluster = Harness::with_nodes(1).await;
    cluster.add_workload("replicasets", spec(json!({"nodeName": null}), json!({}))).await;
    let scale = "/apis/apps/v1/namespaces/default/replicasets/replicasets/scale";
    cluster.patch(scale, json!({"spec": {"replicas": 30}})).await.ok();
    cluster.settle().await;
    cluster.taint(no_execute()).await;
    assert_eq!((cluster.count_events("TaintManagerEviction").await, cluster.count_pods("Running").await), (30, 0));
}

#[tokio::test]
async fn preemption_slows_down_when_each_replacement_names_the_node() {
    let cluster = Harness::with_nodes(1).await;
    cluster.add_workload("replicasets", spec(json!({}), on_port("", "TCP"))).await;
    let urgent = json!({"nodeName": null, "priorityClassName": "system-node-critical"});
    cluster.add_workload("daemonsets", spec(urgent, on_port("", "TCP"))).await;
    for (seconds, preempted) in [(0, 10), (10, 11), (19, 11), (1, 12)] {
        cluster.advance(seconds).await;
        assert_eq!(cluster.count_events("Preempted").await, preempted);
    }
    cluster.delete("/apis/apps/v1/namespaces/default/replicasets/replicasets").await.ok();
    cluster.settle().await;
    assert_eq!(cluster.list(PODS).await[0]["status"]["phase"], "Running");
}
