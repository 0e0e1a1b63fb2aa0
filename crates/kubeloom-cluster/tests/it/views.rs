//! The controllers can read the oddest objects that the API server accepts.

use kubeloom_api::json::ValueExt;
use serde_json::json;

use crate::harness::Harness;

const CORE: &str = "/api/v1/namespaces/default";
const FIRST: &str = "0000-01-01T00:00:00Z";
const LAST: &str = "9999-12-31T23:59:59Z";

#[tokio::test]
async fn a_pdb_with_evictions_at_the_ends_of_the_calendar() {
    let (cluster, pdbs) =
        (Harness::with_manual_clock().await, "/apis/policy/v1/namespaces/default/poddisruptionbudgets");
    cluster.deploy("web", 4).await;
    let spec = json!({"selector": {"matchExpressions": null}, "minAvailable": "25%"});
    cluster.post(pdbs, json!({"metadata": {"name": "web"}, "spec": spec})).await.ok();
    cluster.settle().await;
    let (pods, path) = (cluster.list(&format!("{CORE}/pods")).await, format!("{pdbs}/web/status"));
    let mut pdb = cluster.get(&path).await.ok();
    for (pod, time) in pods.iter().zip([json!(FIRST), json!(LAST), json!(null)]) {
        pdb.field("status").field("disruptedPods").set(pod["metadata"]["name"].text(), time);
    }
    cluster.put(&path, pdb).await.ok();
    cluster.settle().await;
    let status = &cluster.get(&path).await.ok()["status"];
    assert_eq!(status["disruptedPods"].entries().count(), 1);
    assert_eq!(status["disruptionsAllowed"], 2);
}

#[tokio::test]
async fn a_service_with_nulls_and_every_form_of_port() {
    let cluster = Harness::with_manual_clock().await;
    cluster.deploy("web", 1).await;
    let ports = json!([
        {"name": "a", "port": 1, "targetPort": null, "appProtocol": null},
        {"name": "b", "port": 2, "targetPort": "absent"},
        {"name": "c", "port": 3, "targetPort": 30, "appProtocol": "http"},
    ]);
    let spec = json!({"type": "LoadBalancer", "selector": {"app": "web"}, "ports": ports, "externalIPs": null});
    cluster.post(&format!("{CORE}/services"), json!({"metadata": {"name": "web"}, "spec": spec})).await.ok();
    let spec = json!({"clusterIP": "None", "selector": {"app": "web"}, "ports": null});
    cluster.post(&format!("{CORE}/services"), json!({"metadata": {"name": "bare"}, "spec": spec})).await.ok();
    cluster.settle().await;
    let served = json!([{"name": "a", "port": 1, "protocol": "TCP"}, {"name": "c", "port": 30, "protocol": "TCP", "appProtocol": "http"}]);
    assert_eq!(cluster.get(&format!("{CORE}/endpoints/web")).await.ok()["subsets"][0]["ports"], served);
    assert!(cluster.get(&format!("{CORE}/endpoints/bare")).await.ok()["subsets"][0]["addresses"].is_array());
    assert!(cluster.get(&format!("{CORE}/services/web")).await.ok().at("status.loadBalancer.ingress").is_array());
}

#[tokio::test]
async fn a_pvc_and_a_pv_with_nulls_and_unknown_phases() {
    let cluster = Harness::start().await;
    let (pvs, pvcs) = ("/api/v1/persistentvolumes", format!("{CORE}/persistentvolumeclaims"));
    let spec = json!({
        "capacity": {"storage": 1e30}, "accessModes": ["ReadWriteOnce"], "hostPath": {"path": "/data"},
        "mountOptions": null, "claimRef": null,
    });
    cluster.post(pvs, json!({"metadata": {"name": "disk"}, "spec": spec})).await.ok();
    let status = json!({"phase": "Odd", "lastPhaseTransitionTime": LAST});
    cluster.patch(&format!("{pvs}/disk/status"), json!({"status": status})).await.ok();
    let mut spec = json!({
        "resources": {"requests": {"storage": 1000}}, "accessModes": ["ReadWriteOnce"],
        "selector": {"matchExpressions": [{"key": "a", "operator": "NotIn", "values": ["not a value"]}]},
        "dataSource": {"apiGroup": null, "kind": "PersistentVolumeClaim", "name": "absent"},
    });
    cluster.post(&pvcs, json!({"metadata": {"name": "data"}, "spec": spec})).await.refused(422);
    spec.set("selector", json!({"matchLabels": null}));
    cluster.post(&pvcs, json!({"metadata": {"name": "data"}, "spec": spec})).await.ok();
    cluster.settle().await;
    let status = json!({"phase": "Odd", "conditions": [{"type": "Old", "status": "True", "lastProbeTime": FIRST}]});
    cluster.patch(&format!("{pvcs}/data/status"), json!({"status": status})).await.ok();
    cluster.settle().await;
    assert_eq!(cluster.get(&format!("{pvcs}/data")).await.ok()["status"]["phase"], "Bound");
}
