//! Binding PVCs, and letting go of their PVs.

use kubeloom_api::value::{Value, json};

use super::manifests::*;
use super::step::{create, delete};
use super::{State, play};

const CLASSES: &str = "/apis/storage.k8s.io/v1/storageclasses";
const PVS: &str = "/api/v1/persistentvolumes";

/// Of the PVCs, and of the PVs.
fn phases(state: &State) -> Value {
    json!([state.each("persistentvolumeclaims/", "status.phase"), state.each("persistentvolumes/", "status.phase")])
}

fn pv(class: &str) -> Value {
    let spec = json!({
        "storageClassName": class, "accessModes": ["ReadWriteOnce"], "capacity": {"storage": "2Gi"},
        "hostPath": {"path": "/data"},
    });
    named("disk", spec)
}

fn late_class(provisioner: &str) -> Value {
    json!({"metadata": {"name": "late"}, "provisioner": provisioner, "volumeBindingMode": "WaitForFirstConsumer"})
}

fn consumer() -> Value {
    let mut spec = pod_spec("db");
    spec["volumes"] = json!([{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]);
    named("db", spec)
}

#[tokio::test]
async fn a_pv_is_provisioned_and_deleted() {
    let [bound, end] = play(&[], [create(PVCS, pvc(None)), delete(PVCS, "data")]).await;
    assert_eq!((phases(&bound), phases(&end)), (json!([["Bound"], ["Bound"]]), json!([[], []])));
}

#[tokio::test]
async fn a_pre_made_pv_is_bound_and_released() {
    let [_, bound, end] = play(&[], [create(PVS, pv("")), create(PVCS, pvc(Some(""))), delete(PVCS, "data")]).await;
    assert_eq!((phases(&bound), phases(&end)), (json!([["Bound"], ["Bound"]]), json!([[], ["Released"]])));
}

#[tokio::test]
async fn a_pv_is_provisioned_for_the_first_consumer_and_outlasts_it() {
    let set_up = [create(CLASSES, late_class("example.com/disk")), create(PVCS, pvc(Some("late")))];
    let steps = [create(PODS, consumer()), delete(PVCS, "data"), delete(PODS, "db")];
    let [running, protected, end] = play(&set_up, steps).await;
    assert_eq!(running.each("pods/", "status.phase"), json!(["Running"]));
    assert_eq!((phases(&protected), phases(&end)), (json!([["Bound"], ["Bound"]]), json!([[], []])));
}

#[tokio::test]
async fn a_pre_made_pv_is_bound_for_the_first_consumer() {
    let class = late_class("kubernetes.io/no-provisioner");
    let set_up = [create(CLASSES, class), create(PVS, pv("late")), create(PVCS, pvc(Some("late")))];
    let [end] = play(&set_up, [create(PODS, consumer())]).await;
    assert_eq!(end.each("pods/", "status.phase"), json!(["Running"]));
    assert_eq!(end.each("persistentvolumeclaims/", "spec.volumeName"), json!(["disk"]));
}

#[tokio::test]
async fn a_stateful_set_gets_its_pvcs_and_takes_them_along() {
    let retention = json!({"whenDeleted": "Delete"});
    let set = workload(json!({"volumeClaimTemplates": [pvc(None)], "persistentVolumeClaimRetentionPolicy": retention}));
    let [running, end] = play(&[], [create(STATEFUL_SETS, set), delete(STATEFUL_SETS, "web")]).await;
    assert_eq!(running.each("pods/", "status.phase"), json!(["Running"]));
    assert_eq!((phases(&running), phases(&end)), (json!([["Bound"], ["Bound"]]), json!([[], []])));
}

#[tokio::test]
async fn an_ephemeral_volume_comes_and_goes_with_its_pod() {
    let mut spec = pod_spec("db");
    spec["volumes"] = json!([{"name": "data", "ephemeral": {"volumeClaimTemplate": {"spec": pvc(None)["spec"]}}}]);
    let [running, end] = play(&[], [create(PODS, named("db", spec)), delete(PODS, "db")]).await;
    assert_eq!(running.each("pods/", "status.phase"), json!(["Running"]));
    assert_eq!(running.each("persistentvolumeclaims/", "metadata.ownerReferences.0.uid"), json!(["<pods db>"]));
    assert_eq!((phases(&running), phases(&end)), (json!([["Bound"], ["Bound"]]), json!([[], []])));
}
