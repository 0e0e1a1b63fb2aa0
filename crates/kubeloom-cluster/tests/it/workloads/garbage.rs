use super::*;

async fn counts(stage: &Stage) -> [usize; 3] {
    [stage.0.list(DEPLOYMENTS).await.len(), stage.0.list(SETS).await.len(), stage.pods().await.len()]
}

/// Deletes a Deployment of two pods, one of which a finalizer holds, and gives that pod's path.
async fn delete_with(policy: &str) -> (Stage, String) {
    let stage = Stage::start().await;
    stage.create(DEPLOYMENTS, web(2)).await;
    let held = path_of(&stage.pods().await[0]);
    stage.patch(&held, json!({"metadata": {"finalizers": ["example.test/hold"]}})).await;
    stage.delete(&format!("{DEPLOYMENTS}/web?propagationPolicy={policy}")).await;
    (stage, held)
}

#[tokio::test]
async fn only_a_foreground_delete_keeps_the_owners_until_their_dependents_are_gone() {
    for (policy, while_held) in [("Background", [0, 0, 1]), ("Foreground", [1, 1, 1])] {
        let (stage, held) = delete_with(policy).await;
        assert_eq!(counts(&stage).await, while_held, "{policy}");
        stage.patch(&held, json!({"metadata": {"finalizers": null}})).await;
        assert_eq!(counts(&stage).await, [0, 0, 0], "{policy}");
    }
}

#[tokio::test]
async fn orphans_stay_for_the_next_owner() {
    let (stage, _) = delete_with("Orphan").await;
    assert_eq!(counts(&stage).await, [0, 1, 2]);
    assert!(stage.0.list(SETS).await[0]["metadata"]["ownerReferences"].is_null());
    let pods = stage.pods().await;
    stage.create(DEPLOYMENTS, web(2)).await;
    assert_eq!(stage.0.list(SETS).await[0]["metadata"]["ownerReferences"][0]["name"], "web");
    assert_eq!(stage.pods().await, pods);
}

#[tokio::test]
async fn an_owner_in_another_namespace_draws_a_warning() {
    let stage = Stage::start().await;
    let (maps, roles) = ("/api/v1/namespaces/default/configmaps", "/apis/rbac.authorization.k8s.io/v1/clusterroles");
    let boss =
        stage.0.post("/api/v1/namespaces/kube-public/configmaps", json!({"metadata": {"name": "boss"}})).await.ok();
    let uid = boss["metadata"]["uid"].text();
    let owned = |name, uid| {
        let owner = json!({"apiVersion": "v1", "kind": "ConfigMap", "name": "boss", "uid": uid});
        json!({"metadata": {"name": name, "ownerReferences": [owner]}})
    };
    stage.create(maps, owned("far", uid)).await;
    stage.create(maps, owned("orphan", "of-an-owner-that-is-nowhere")).await;
    stage.create(roles, owned("wide", uid)).await;
    let warning = |namespace| {
        let owner = format!("[v1/ConfigMap, namespace: {namespace}, name: boss, uid: {uid}]");
        format!("ownerRef {owner} does not exist in namespace \"{namespace}\"")
    };
    assert_eq!(stage.events("OwnerRefInvalidNamespace").await, [warning("default"), warning("")]);
    stage.0.get(&format!("{maps}/far")).await.refused(404);
    stage.get(&format!("{roles}/wide")).await;
}
