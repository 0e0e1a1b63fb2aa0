//! Pod Security: what the comparisons with upstream cannot reach, such as nodes, the clock and thousands of pods.

use serde_json::{Value, json};

use crate::harness::{Answer, Harness, STRATEGIC};

const NAMESPACE: &str = "/api/v1/namespaces/default";
const PODS: &str = "/api/v1/namespaces/default/pods";

async fn enforce(api: &Harness, level: Option<&str>) -> Answer {
    api.patch(NAMESPACE, json!({"metadata": {"labels": {"pod-security.kubernetes.io/enforce": level}}})).await
}

fn sharing(name: &str, host_namespace: &str) -> Value {
    json!({"metadata": {"name": name}, "spec": {host_namespace: true, "containers": [{"name": "a", "image": "a"}]}})
}

#[tokio::test]
async fn a_pod_from_before_the_label_runs_but_takes_no_new_image() {
    let api = Harness::start().await;
    api.post(PODS, sharing("old", "hostPID")).await.ok();
    enforce(&api, Some("baseline")).await.ok();
    api.post("/api/v1/nodes", json!({"metadata": {"name": "late"}})).await.ok();
    let path = format!("{PODS}/old");
    let binding = json!({"metadata": {"name": "old"}, "target": {"name": "late"}});
    api.post(&format!("{path}/binding"), binding).await.ok();
    api.patch(&path, json!({"metadata": {"labels": {"a": "b"}}})).await.ok();
    let image = json!({"spec": {"containers": [{"name": "a", "image": "b"}]}});
    assert_eq!(
        api.patch_as(STRATEGIC, &path, image).await.refused(403),
        r#"pods "old" is forbidden: violates PodSecurity "baseline:latest": host namespaces (hostPID=true)"#
    );
    api.post(
        &format!("{path}/eviction"),
        json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": "old"}}),
    )
    .await
    .ok();
}

#[tokio::test]
async fn a_deployment_gets_its_pods_once_the_label_goes() {
    let api = Harness::with_manual_clock().await;
    enforce(&api, Some("restricted")).await.ok();
    api.deploy("web", 2).await;
    api.settle().await;
    let failure = async || {
        let deployment = api.get("/apis/apps/v1/namespaces/default/deployments/web").await.ok();
        deployment["status"]["conditions"].as_array().unwrap().iter().find(|it| it["type"] == "ReplicaFailure").cloned()
    };
    let condition = failure().await.unwrap();
    assert!(condition["message"].as_str().unwrap().contains(r#"violates PodSecurity "restricted:latest""#));
    assert!(api.list(PODS).await.is_empty());

    enforce(&api, None).await.ok();
    api.advance(60).await;
    assert_eq!(api.list(PODS).await.len(), 2);
    assert_eq!(failure().await, None);
}

#[tokio::test]
async fn a_new_level_is_tried_on_3000_pods_with_replicas_last() {
    let api = Harness::start().await;
    let owner = api.post(&format!("{NAMESPACE}/configmaps"), json!({"metadata": {"name": "owner"}})).await.ok();
    let uid = &owner["metadata"]["uid"];
    let owners = json!([{"apiVersion": "v1", "kind": "ConfigMap", "name": "owner", "uid": uid, "controller": true}]);
    for number in 0..3001 {
        let mut pod = sharing(&format!("replica-{number:04}"), "hostPID");
        pod["metadata"]["ownerReferences"] = owners.clone();
        pod["spec"]["schedulerName"] = "none".into();
        api.post(PODS, pod).await.ok();
    }
    let mut single = sharing("single", "hostIPC");
    single["spec"]["containers"][0]["securityContext"] = json!({"privileged": true});
    api.post(PODS, single).await.ok();
    assert_eq!(
        enforce(&api, Some("baseline")).await.warnings(),
        [
            "new PodSecurity enforce level only checked against the first 3000 of 3002 existing pods",
            r#"existing pods in namespace "default" violate the new PodSecurity enforce level "baseline:latest""#,
            "replica-0000 (and 2998 other pods): host namespaces",
            "single: host namespaces, privileged",
        ]
    );
}

#[tokio::test]
async fn a_warning_too_long_for_the_headers_is_cut() {
    let api = Harness::start().await;
    api.patch(NAMESPACE, json!({"metadata": {"labels": {"pod-security.kubernetes.io/warn": "restricted"}}})).await.ok();
    let containers: Value = (0..20).map(|number| json!({"name": format!("{number:060}"), "image": "a"})).collect();
    let warnings =
        api.post(PODS, json!({"metadata": {"name": "a"}, "spec": {"containers": containers}})).await.warnings();
    assert_eq!(warnings.iter().map(String::len).collect::<Vec<_>>(), [256]);
}
