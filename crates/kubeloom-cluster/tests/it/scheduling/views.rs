//! Every pod and node that the API server accepts fits the views of the scheduler and the kubelet.

use super::*;

const TIMES: [&str; 2] = ["0000-01-01T00:00:00Z", "9999-12-31T23:59:59Z"];

#[tokio::test]
async fn null_in_a_spec_is_absence() {
    let cluster = Harness::with_nodes(1).await;
    let selector =
        json!({"matchLabels": null, "matchExpressions": [{"key": "a", "operator": "Exists", "values": null}]});
    let term = json!({"topologyKey": HOST, "labelSelector": selector, "namespaces": null, "namespaceSelector": null});
    let of_nodes = json!({"matchFields": null, "matchExpressions": [{"key": HOST, "operator": "Exists"}]});
    let spec = json!({
        "containers": [{"name": "main", "image": "app", "ports": null, "resources": {"requests": {"cpu": null}}}],
        "initContainers": null,
        "nodeSelector": null,
        "tolerations": [{"key": null, "operator": "Exists", "tolerationSeconds": null}],
        "volumes": [{"name": "scratch", "ephemeral": null, "rbd": null}],
        "securityContext": {"sysctls": null},
        "os": null,
        "topologySpreadConstraints": [
            {"topologyKey": HOST, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule", "minDomains": null},
        ],
        "affinity": {
            "nodeAffinity": {REQUIRED: {"nodeSelectorTerms": [of_nodes]}},
            "podAffinity": {REQUIRED: null},
            "podAntiAffinity": {REQUIRED: [term]},
        },
    });
    cluster.post(PODS, json!({"metadata": {"name": "web"}, "spec": spec})).await.ok();
    cluster.settle().await;
    assert_eq!(cluster.get(&format!("{PODS}/web")).await.ok()["status"]["phase"], "Running");
}

#[tokio::test]
async fn a_pod_with_any_time_in_its_status_is_still_run_and_ended() {
    for time in TIMES {
        let cluster = Harness::with_nodes(1).await;
        run(&cluster, "web", &[tenths(6)]).await;
        let ended = json!({"terminated": {"exitCode": 1, "startedAt": time, "finishedAt": time}});
        let status = json!({
            "startTime": time,
            "conditions": [{"type": "Ready", "status": "True", "lastTransitionTime": time}],
            "containerStatuses": [{"name": "main", "image": "app", "state": ended, "lastState": ended}],
            "initContainerStatuses": null,
        });
        cluster.patch(&format!("{PODS}/web/status"), json!({"status": status})).await.ok();
        assert_eq!(run(&cluster, "db", &[tenths(6)]).await, "1 Insufficient cpu");
        remove(&cluster, "web").await;
        assert_eq!(fate(&cluster, "db").await, "node-1", "{time}");
    }
}

#[tokio::test]
async fn a_node_with_any_time_and_null_lists_still_runs_pods() {
    for time in TIMES {
        let cluster = Harness::with_nodes(1).await;
        let taint = json!({"key": "a", "value": null, "effect": "PreferNoSchedule", "timeAdded": time});
        cluster.patch("/api/v1/nodes/node-1", json!({"spec": {"taints": [taint]}})).await.ok();
        let ready = json!({"type": "Ready", "status": "True", "lastHeartbeatTime": time, "lastTransitionTime": time});
        let status = json!({"conditions": [ready], "addresses": null, "nodeInfo": null, "images": [{"names": null}]});
        cluster.patch("/api/v1/nodes/node-1/status", json!({"status": status})).await.ok();
        run(&cluster, "web", &[]).await;
        assert_eq!(cluster.get(&format!("{PODS}/web")).await.ok()["status"]["phase"], "Running", "{time}");
    }
}
