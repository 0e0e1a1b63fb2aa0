//! The pods that a node rejects.

use kubeloom_cluster::SimulatedNode;

use super::*;

pub const NODE: &str = "/api/v1/nodes/node-1";

fn requesting(resource: &str, amount: &str) -> Value {
    json!({"resources": {"limits": {resource: amount}}})
}

pub fn on_port(address: &str, protocol: &str) -> Value {
    json!({"ports": [{"containerPort": 80, "hostPort": 80, "hostIP": address, "protocol": protocol}]})
}

pub fn setting(sysctl: &str) -> Value {
    json!({"securityContext": {"sysctls": [{"name": sysctl, "value": "1"}]}})
}

#[tokio::test]
async fn a_node_rejects_a_pod_that_does_not_fit_it() {
    let cluster = Harness::start().await;
    cluster.cluster.add_node(SimulatedNode::named("node-1").capacity("cpu", "2")).await.unwrap();
    let none = || json!({});
    let cases = [
        (none(), requesting("cpu", "1500m"), None),
        (
            none(),
            requesting("cpu", "1"),
            Some(("OutOfcpu", "Node didn't have enough resource: cpu, requested: 1000, used: 1500, capacity: 2000")),
        ),
        (none(), requesting("cpu", "500m"), None),
        (json!({"priorityClassName": "system-node-critical"}), requesting("cpu", "1"), None),
        (none(), requesting("example.com/gpu", "1"), None),
        (
            json!({"nodeSelector": {"disk": "ssd"}}),
            none(),
            Some(("NodeAffinity", "Predicate NodeAffinity failed: node(s) didn't match Pod's node affinity/selector")),
        ),
        (none(), on_port("10.0.0.1", "TCP"), None),
        (none(), on_port("10.0.0.2", "TCP"), None),
        (none(), on_port("", "UDP"), None),
        (
            none(),
            on_port("", "TCP"),
            Some((
                "NodePorts",
                "Predicate NodePorts failed: node(s) didn't have free ports for the requested pod ports",
            )),
        ),
        (
            json!({"os": {"name": "windows"}}),
            none(),
            Some(("PodOSNotSupported", "Failed to admit pod as the OS field doesn't match node OS")),
        ),
        (setting("net/ipv4/tcp_syncookies"), none(), None),
        (
            setting("net.core.somaxconn"),
            none(),
            Some(("SysctlForbidden", r#"forbidden sysctl: "net.core.somaxconn" not allowlisted"#)),
        ),
    ];
    for (index, (fields, container, rejection)) in cases.into_iter().enumerate() {
        let name = format!("pod-{index}");
        let verdict = rejection.map(|(reason, why)| format!("Failed: {reason}: Pod was rejected: {why}"));
        assert_eq!(cluster.run_pod(&name, spec(fields, container)).await, verdict.as_deref().unwrap_or("Running"));
        let warning = rejection.map(|(reason, why)| format!("{reason}: {why}"));
        assert_eq!(cluster.warnings_about(&name).await, warning.as_slice());
    }
}

#[tokio::test]
async fn a_node_can_allow_unsafe_sysctls_and_run_windows() {
    let cluster = Harness::with_nodes(1).await;
    let annotations = json!({"kubeloom.dev/allowed-unsafe-sysctls": "kernel.msg*, net.core.somaxconn"});
    cluster.patch(NODE, json!({"metadata": {"annotations": annotations}})).await.ok();
    for (name, phase) in [("kernel.msgmax", "Running"), ("net.core.somaxconn", "Running"), ("kernel.sem", "Failed")] {
        assert!(cluster.run_pod(name, spec(setting(name), json!({}))).await.starts_with(phase), "{name}");
    }
    cluster.patch(NODE, json!({"metadata": {"labels": {"kubernetes.io/os": "windows"}}})).await.ok();
    assert_eq!(cluster.run_pod("iis", spec(json!({"os": {"name": "windows"}}), json!({}))).await, "Running");
    let metadata = json!({"name": "labelled", "labels": {"kubernetes.io/os": "linux"}});
    cluster.post(PODS, json!({"metadata": metadata, "spec": spec(json!({}), json!({}))})).await.ok();
    assert!(cluster.verdict("labelled").await.starts_with("Failed: PodOSSelectorNodeLabelDoesNotMatch"));
}

#[cfg(unix)]
#[tokio::test]
async fn a_pod_holds_its_port_across_a_restart_and_until_it_is_gone() {
    let (folder, spec) = (tempfile::tempdir().unwrap(), spec(json!({}), on_port("", "TCP")));
    let builder = Cluster::builder().nodes(1).manual_clock().data_dir(folder.path());
    assert_eq!(Harness::of(builder.clone().start().await.unwrap()).run_pod("first", spec.clone()).await, "Running");
    let cluster = Harness::of(builder.start().await.unwrap());
    assert!(cluster.run_pod("second", spec.clone()).await.starts_with("Failed: NodePorts"));
    cluster.delete(&format!("{PODS}/first")).await.ok();
    cluster.settle().await;
    assert_eq!(cluster.run_pod("third", spec).await, "Running");
}
