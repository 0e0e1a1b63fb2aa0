//! Scaling down and rolling out.

use kubeloom_api::json::ValueExt;
use kubeloom_api::value::json;

use super::manifests::*;
use super::step::{advance, create, patch, rule};
use super::{Folder, play, play_on};

#[tokio::test]
async fn a_deployment_scales_down() {
    let set_up = [create(DEPLOYMENTS, workload(json!({"replicas": 3})))];
    let [end] = play(&set_up, [patch(DEPLOYMENTS, "web", json!({"spec": {"replicas": 1}}))]).await;
    assert_eq!(end.each("pods/", "status.phase"), json!(["Running"]));
    assert_eq!(end.each("deployments.", "status.replicas"), json!([1]));
}

#[tokio::test]
async fn a_stateful_set_scales_down_and_its_pvcs_follow() {
    let retention = json!({"whenScaled": "Delete"});
    let spec =
        json!({"replicas": 3, "volumeClaimTemplates": [pvc(None)], "persistentVolumeClaimRetentionPolicy": retention});
    let set_up = [create(STATEFUL_SETS, workload(spec))];
    let [end] = play(&set_up, [patch(STATEFUL_SETS, "web", json!({"spec": {"replicas": 1}}))]).await;
    assert_eq!(end.each("pods/", "metadata.name"), json!(["web-0"]));
    assert_eq!(end.each("persistentvolumeclaims/", "metadata.name"), json!(["data-web-0"]));
    assert_eq!(end.each("persistentvolumes/", "status.phase"), json!(["Bound"]));
}

#[tokio::test]
async fn a_deployment_rolls_and_prunes_its_history() {
    let spec = json!({"replicas": 2, "minReadySeconds": 5, "revisionHistoryLimit": 0});
    let set_up = [create(DEPLOYMENTS, workload(spec)), advance(10)];
    let [begun, end] = play(&set_up, [patch(DEPLOYMENTS, "web", new_image()), advance(60)]).await;
    assert_eq!(begun.all("pods/").len(), 3);
    assert_eq!(end.each("pods/", IMAGE), json!(["web:2", "web:2"]));
    assert_eq!(end.each("replicasets.", "status.availableReplicas"), json!([2]));
    assert!(end.conditions("deployments.").contains(&"Progressing NewReplicaSetAvailable".into()));
}

#[tokio::test]
async fn a_deployment_recreates() {
    let set_up = [create(DEPLOYMENTS, workload(json!({"replicas": 2, "strategy": {"type": "Recreate"}})))];
    let [end] = play(&set_up, [patch(DEPLOYMENTS, "web", new_image())]).await;
    assert_eq!(end.each("pods/", IMAGE), json!(["web:2", "web:2"]));
    assert_eq!(end.each("deployments.", "status.availableReplicas"), json!([2]));
}

#[tokio::test]
async fn a_deployment_rolls_back() {
    let set_up = [create(DEPLOYMENTS, workload(json!({"replicas": 1}))), patch(DEPLOYMENTS, "web", new_image())];
    let [end] = play(&set_up, [patch(DEPLOYMENTS, "web", workload(json!({})))]).await;
    assert_eq!(end.each("pods/", IMAGE), json!(["web:1"]));
    assert_eq!(end.all("deployments.")[0]["metadata"]["annotations"]["deployment.kubernetes.io/revision"], "3");
}

#[tokio::test]
async fn a_broken_rollout_times_out() {
    let spec = json!({"replicas": 1, "progressDeadlineSeconds": 30});
    let set_up = [rule("image=web:2 never-ready"), create(DEPLOYMENTS, workload(spec))];
    let [_, end] = play(&set_up, [patch(DEPLOYMENTS, "web", new_image()), advance(60)]).await;
    let conditions = end.each("deployments.", "status.conditions");
    assert!(conditions[0].items().iter().any(|condition| condition["reason"] == "ProgressDeadlineExceeded"));
    assert_eq!(end.all("pods/").len(), 2);
}

#[tokio::test]
async fn a_stateful_set_rolls() {
    let set_up = [create(STATEFUL_SETS, workload(json!({"replicas": 2})))];
    let [end] = play(&set_up, [patch(STATEFUL_SETS, "web", new_image())]).await;
    assert_eq!(end.each("pods/", IMAGE), json!(["web:2", "web:2"]));
    assert_eq!(end.each("statefulsets.", "status.currentRevision"), end.each("statefulsets.", "status.updateRevision"));
}

#[tokio::test]
async fn a_daemon_set_rolls() {
    let (origin, set_up) = (Folder::of_new_cluster(2).await, [create(DAEMON_SETS, workload(json!({})))]);
    let [end] = play_on(origin.without_bystanders(), &set_up, [patch(DAEMON_SETS, "web", new_image())]).await;
    assert_eq!(end.each("pods/", IMAGE), json!(["web:2", "web:2"]));
    assert_eq!(end.each("daemonsets.", "status.updatedNumberScheduled"), json!([2]));
}
