//! Simulated provisioning, and pods that wait for it. Binding itself is compared with upstream in the `claim-binding` scenario.

use kubeloom_api::json::ValueExt;
use kubeloom_cluster::SimulatedNode;
use serde_json::{Value, json};

use crate::harness::Harness;

const CLAIMS: &str = "/api/v1/namespaces/default/persistentvolumeclaims";
const PODS: &str = "/api/v1/namespaces/default/pods";
const VOLUMES: &str = "/api/v1/persistentvolumes";

async fn add_class(cluster: &Harness, name: &str, mut class: Value) {
    class.field("metadata").set("name", name);
    class.set_default("provisioner", "example.com/disk");
    cluster.post("/apis/storage.k8s.io/v1/storageclasses", class).await.ok();
}

async fn add_claim(cluster: &Harness, name: &str, class: Option<&str>) -> Value {
    let size = json!({"requests": {"storage": "1Gi"}});
    let spec = json!({"storageClassName": class, "accessModes": ["ReadWriteOnce"], "resources": size});
    cluster.post(CLAIMS, json!({"metadata": {"name": name}, "spec": spec})).await.ok();
    status(cluster, name).await
}

/// Makes a pod that uses the claim of the same name.
async fn add_pod(cluster: &Harness, name: &str) {
    let volume = json!({"name": "data", "persistentVolumeClaim": {"claimName": name}});
    let spec = json!({"containers": [{"name": "main", "image": "db"}], "volumes": [volume]});
    cluster.post(PODS, json!({"metadata": {"name": name}, "spec": spec})).await.ok();
}

/// A pod's phase or, if it cannot be scheduled, why not.
async fn fate(cluster: &Harness, name: &str) -> String {
    cluster.settle().await;
    let status = &cluster.get(&format!("{PODS}/{name}")).await.ok()["status"];
    let why = status["conditions"][0]["message"].text().strip_prefix("0/1 nodes are available: ");
    why.and_then(|why| why.split(". ").next()).unwrap_or(status["phase"].text()).to_owned()
}

async fn status(cluster: &Harness, name: &str) -> Value {
    cluster.settle().await;
    cluster.get(&format!("{CLAIMS}/{name}")).await.ok()["status"].clone()
}

#[tokio::test]
async fn only_a_claim_that_a_provisioner_would_take_is_provisioned() {
    let cluster = Harness::with_nodes(1).await;
    add_class(&cluster, "fast", json!({})).await;
    add_class(&cluster, "local", json!({"provisioner": "kubernetes.io/no-provisioner"})).await;
    let cases = [
        (None, "Bound"),
        (Some("fast"), "Bound"),
        (Some(""), "Pending"),
        (Some("local"), "Pending"),
        (Some("typo"), "Pending"),
    ];
    for (index, (class, phase)) in cases.into_iter().enumerate() {
        assert_eq!(add_claim(&cluster, &format!("claim-{index}"), class).await["phase"], phase, "{class:?}");
    }
    assert_eq!(cluster.list(VOLUMES).await.len(), 2);
}

#[tokio::test]
async fn a_copy_waits_for_its_source() {
    let cluster = Harness::with_nodes(1).await;
    for (name, group, kind) in
        [("clone", None, "PersistentVolumeClaim"), ("restored", Some("snapshot.storage.k8s.io"), "VolumeSnapshot")]
    {
        let (size, source) = (json!({"storage": "1Gi"}), json!({"apiGroup": group, "kind": kind, "name": "origin"}));
        let spec = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": size}, "dataSource": source});
        cluster.post(CLAIMS, json!({"metadata": {"name": name}, "spec": spec})).await.ok();
        assert_eq!(status(&cluster, name).await["phase"], "Pending");
    }
    add_claim(&cluster, "origin", None).await;
    assert_eq!(status(&cluster, "clone").await["phase"], "Bound");
    assert_eq!(status(&cluster, "restored").await["phase"], "Pending");

    let version =
        json!({"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object"}}});
    let definition = json!({
        "metadata": {
            "name": "volumesnapshots.snapshot.storage.k8s.io",
            "annotations": {"api-approved.kubernetes.io": "unapproved"},
        },
        "spec": {
            "group": "snapshot.storage.k8s.io", "scope": "Namespaced", "versions": [version],
            "names": {"plural": "volumesnapshots", "kind": "VolumeSnapshot"},
        },
    });
    cluster.post("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", definition).await.ok();
    cluster.settle().await;
    let snapshot =
        json!({"apiVersion": "snapshot.storage.k8s.io/v1", "kind": "VolumeSnapshot", "metadata": {"name": "origin"}});
    cluster.post("/apis/snapshot.storage.k8s.io/v1/namespaces/default/volumesnapshots", snapshot).await.ok();
    assert_eq!(status(&cluster, "restored").await["phase"], "Bound");
}

#[tokio::test]
async fn a_volume_grows_and_is_reclaimed_as_its_class_says() {
    let cluster = Harness::with_nodes(1).await;
    add_class(&cluster, "kept", json!({"reclaimPolicy": "Retain", "allowVolumeExpansion": true})).await;
    add_claim(&cluster, "kept", Some("kept")).await;
    add_claim(&cluster, "scratch", None).await;
    let larger = json!({"spec": {"resources": {"requests": {"storage": "2Gi"}}}});
    cluster.patch(&format!("{CLAIMS}/kept"), larger).await.ok();
    assert_eq!(status(&cluster, "kept").await["capacity"]["storage"], "2Gi");
    cluster.delete(CLAIMS).await.ok();
    cluster.settle().await;
    let volumes = cluster.list(VOLUMES).await;
    let left: Vec<_> = volumes.iter().map(|it| [it.at("spec.claimRef.name"), it.at("status.phase")]).collect();
    assert_eq!(left, [["kept", "Released"]]);
}

#[tokio::test]
async fn a_delayed_claim_waits_for_its_pod() {
    let cluster = Harness::with_nodes(1).await;
    add_class(&cluster, "late", json!({"volumeBindingMode": "WaitForFirstConsumer"})).await;
    assert_eq!(add_claim(&cluster, "data", Some("late")).await["phase"], "Pending");
    add_pod(&cluster, "data").await;
    assert_eq!(status(&cluster, "data").await["phase"], "Bound");
}

#[tokio::test]
async fn nothing_is_provisioned_until_there_is_a_simulated_node() {
    let cluster = Harness::start().await;
    assert_eq!(add_claim(&cluster, "data", None).await["phase"], "Pending");
    let default = json!({"metadata": {"annotations": {"storageclass.kubernetes.io/is-default-class": "true"}}});
    add_class(&cluster, "standard", default).await;
    assert_eq!(status(&cluster, "data").await["phase"], "Pending");
    cluster.cluster.add_node(SimulatedNode::named("first")).await.unwrap();
    assert_eq!(status(&cluster, "data").await["phase"], "Bound");
    assert_eq!(cluster.list(VOLUMES).await[0]["spec"]["storageClassName"], "standard");
}

#[tokio::test]
async fn a_pod_waits_until_its_claim_exists_and_is_bound() {
    let cluster = Harness::with_nodes(1).await;
    add_pod(&cluster, "data").await;
    assert_eq!(fate(&cluster, "data").await, r#"persistentvolumeclaim "data" not found"#);
    assert_eq!(
        cluster.list("/api/v1/events?fieldSelector=reason=FailedScheduling").await[0]["message"],
        "0/1 nodes are available: persistentvolumeclaim \"data\" not found. not found"
    );
    add_claim(&cluster, "data", Some("")).await;
    assert_eq!(fate(&cluster, "data").await, "pod has unbound immediate PersistentVolumeClaims");
    let spec = json!({"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "hostPath": {"path": "/v"}});
    cluster.post(VOLUMES, json!({"metadata": {"name": "disk"}, "spec": spec})).await.ok();
    assert_eq!(fate(&cluster, "data").await, "Running");
}

#[tokio::test]
async fn a_pod_waits_until_its_claims_class_exists() {
    for mode in ["Immediate", "WaitForFirstConsumer"] {
        let cluster = Harness::with_nodes(1).await;
        add_claim(&cluster, "data", Some("gp3")).await;
        add_pod(&cluster, "data").await;
        assert_eq!(fate(&cluster, "data").await, "pod has unbound immediate PersistentVolumeClaims");
        add_class(&cluster, "gp3", json!({"volumeBindingMode": mode})).await;
        assert_eq!(fate(&cluster, "data").await, "Running", "{mode}");
    }
}

#[tokio::test]
async fn a_claim_that_is_going_or_lost_takes_no_new_pod() {
    let cluster = Harness::with_nodes(1).await;
    add_claim(&cluster, "lost", None).await;
    let volume = cluster.delete(VOLUMES).await.ok()["items"][0]["metadata"]["name"].take();
    cluster.patch(&format!("{VOLUMES}/{}", volume.text()), json!({"metadata": {"finalizers": null}})).await.ok();
    add_claim(&cluster, "going", None).await;
    cluster.patch(&format!("{CLAIMS}/going"), json!({"metadata": {"finalizers": ["example.com/hold"]}})).await.ok();
    cluster.delete(&format!("{CLAIMS}/going")).await.ok();
    let lost = format!("bound to non-existent persistentvolume {volume}");
    for (name, why) in [("going", "is being deleted"), ("lost", &lost)] {
        add_pod(&cluster, name).await;
        assert_eq!(fate(&cluster, name).await, format!("persistentvolumeclaim {name:?} {why}"));
    }
}

#[tokio::test]
async fn a_stateful_set_becomes_ready_with_no_failed_scheduling() {
    let cluster = Harness::with_nodes(1).await;
    add_class(&cluster, "fast", json!({})).await;
    add_class(&cluster, "late", json!({"volumeBindingMode": "WaitForFirstConsumer"})).await;
    let sets = "/apis/apps/v1/namespaces/default/statefulsets";
    for class in [None, Some("fast"), Some("late")] {
        let (name, size) = (class.unwrap_or("plain"), json!({"requests": {"storage": "1Gi"}}));
        let claim = json!({"storageClassName": class, "accessModes": ["ReadWriteOnce"], "resources": size});
        let spec = json!({
            "replicas": 2,
            "selector": {"matchLabels": {"app": name}},
            "template": {"metadata": {"labels": {"app": name}}, "spec": {"containers": [{"name": "db", "image": "db"}]}},
            "volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": claim}],
        });
        cluster.post(sets, json!({"metadata": {"name": name}, "spec": spec})).await.ok();
        cluster.settle().await;
        assert_eq!(cluster.get(&format!("{sets}/{name}")).await.ok()["status"]["readyReplicas"], 2, "{name}");
    }
    assert!(cluster.list("/api/v1/events?fieldSelector=reason=FailedScheduling").await.is_empty());
}
