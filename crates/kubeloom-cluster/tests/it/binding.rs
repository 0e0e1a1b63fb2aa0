//! Which free PV goes to which pending PVC, whichever comes first.

use kubeloom_api::json::ValueExt;
use serde_json::{Value, json};

use crate::harness::Harness;

const PVCS: &str = "/api/v1/namespaces/default/persistentvolumeclaims";
const PVS: &str = "/api/v1/persistentvolumes";

async fn add_pvc(cluster: &Harness, name: &str, size: &str, mut spec: Value) {
    spec.set("resources", json!({"requests": {"storage": size}}));
    spec.set_if_null("accessModes", json!(["ReadWriteOnce"]));
    cluster.post(PVCS, json!({"metadata": {"name": name}, "spec": spec})).await.ok();
}

async fn add_pv(cluster: &Harness, name: &str, size: &str, mut spec: Value) {
    spec.set("capacity", json!({"storage": size}));
    spec.set("hostPath", json!({"path": "/data"}));
    spec.set_if_null("accessModes", json!(["ReadWriteOnce"]));
    cluster.post(PVS, json!({"metadata": {"name": name, "labels": {"disk": name}}, "spec": spec})).await.ok();
}

/// The PV of each PVC, in the order of their names.
async fn bound(cluster: &Harness) -> Vec<String> {
    cluster.settle().await;
    cluster.list(PVCS).await.iter().map(|pvc| pvc["spec"]["volumeName"].text().to_owned()).collect()
}

#[tokio::test]
async fn a_pvc_gets_the_pv_that_wastes_least() {
    let cluster = Harness::start().await;
    add_pv(&cluster, "both-modes", "2Gi", json!({"accessModes": ["ReadWriteMany", "ReadWriteOnce"]})).await;
    add_pv(&cluster, "other-class", "2Gi", json!({"storageClassName": "slow"})).await;
    add_pv(&cluster, "block", "2Gi", json!({"volumeMode": "Block"})).await;
    for (name, size) in [("large", "10Gi"), ("medium", "3000M"), ("small", "1Gi")] {
        add_pv(&cluster, name, size, json!({})).await;
    }
    for name in ["a", "b", "c", "d"] {
        add_pvc(&cluster, name, "2Gi", json!({})).await;
    }
    assert_eq!(bound(&cluster).await, ["medium", "large", "both-modes", ""]);
}

#[tokio::test]
async fn a_new_pv_wakes_only_a_pvc_that_it_suits() {
    let cluster = Harness::start().await;
    add_pvc(&cluster, "a", "9Gi", json!({})).await;
    add_pvc(&cluster, "b", "1Gi", json!({"selector": {"matchLabels": {"disk": "chosen"}}})).await;
    add_pvc(&cluster, "c", "1Gi", json!({"volumeName": "named"})).await;
    add_pvc(&cluster, "d", "1Gi", json!({})).await;
    add_pvc(&cluster, "e", "2Gi", json!({})).await;
    cluster.settle().await;
    for name in ["chosen", "named", "one", "two"] {
        add_pv(&cluster, name, "2Gi", json!({})).await;
        cluster.settle().await;
    }
    assert_eq!(bound(&cluster).await, ["", "chosen", "named", "one", "two"]);
    let events = cluster.list("/api/v1/namespaces/default/events?fieldSelector=involvedObject.name=a").await;
    assert_eq!(events[0]["count"], 1, "each look would have said again that there is no PV");
}

#[tokio::test]
async fn pvs_that_come_in_a_burst_all_find_a_pvc() {
    let cluster = Harness::start().await;
    for n in 0..20 {
        add_pvc(&cluster, &format!("pvc-{n}"), &format!("{}Gi", 1 + n % 3), json!({})).await;
    }
    cluster.settle().await;
    for n in 0..20 {
        add_pv(&cluster, &format!("pv-{n}"), &format!("{}Gi", 9 - n % 5), json!({})).await;
    }
    assert!(bound(&cluster).await.iter().all(|pv| !pv.is_empty()));
}

#[tokio::test]
async fn an_attributes_class_stays_until_its_last_user_has_gone() {
    let (cluster, classes) = (Harness::start().await, "/apis/storage.k8s.io/v1/volumeattributesclasses");
    let class = json!({"metadata": {"name": "gold"}, "driverName": "example.com", "parameters": {"iops": "1"}});
    cluster.post(classes, class).await.ok();
    for name in ["a", "b"] {
        add_pvc(&cluster, name, "1Gi", json!({"volumeAttributesClassName": "gold"})).await;
    }
    for (path, left) in [(format!("{classes}/gold"), 1), (format!("{PVCS}/a"), 1), (format!("{PVCS}/b"), 0)] {
        cluster.delete(&path).await.ok();
        cluster.settle().await;
        assert_eq!(cluster.list(classes).await.len(), left, "{path}");
    }
}
