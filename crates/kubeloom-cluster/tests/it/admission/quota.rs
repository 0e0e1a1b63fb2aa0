//! Quotas under races, dry runs, controllers and the passing of time.

use jiff::Timestamp;
use kubeloom_cluster::Cluster;
use serde_json::{Value, json};
use tokio::task::JoinSet;

use crate::harness::{EPOCH, Harness};

const PODS: &str = "/api/v1/namespaces/default/pods";
const QUOTAS: &str = "/api/v1/namespaces/default/resourcequotas";

async fn limit_pods(api: &Harness, pods: usize) {
    api.post(QUOTAS, json!({"metadata": {"name": "q"}, "spec": {"hard": {"pods": pods}}})).await.ok();
}

async fn used_pods(api: &Harness) -> Value {
    api.get(&format!("{QUOTAS}/q")).await.ok()["status"]["used"]["pods"].take()
}

fn pod() -> Value {
    json!({"metadata": {"generateName": "p-", "labels": {"a": "b"}}, "spec": {"containers": [{"name": "a", "image": "i"}]}})
}

#[tokio::test(flavor = "multi_thread", worker_threads = 8)]
async fn racing_creates_fill_a_quota_exactly() {
    let api = Harness::start().await;
    limit_pods(&api, 25).await;
    let create = |_| {
        let api = (*api).clone();
        async move { api.post(PODS, pod()).await.code }
    };
    let mut codes = (0..100).map(create).collect::<JoinSet<_>>().join_all().await;
    codes.sort_unstable();
    assert_eq!(codes, [vec![201; 25], vec![403; 75]].concat());
    api.settle().await;
    assert_eq!(used_pods(&api).await, "25");
}

#[tokio::test]
async fn a_dry_run_is_checked_but_not_charged() {
    let api = Harness::start().await;
    limit_pods(&api, 1).await;
    let dry_run = format!("{PODS}?dryRun=All");
    api.post(&dry_run, pod()).await.ok();
    api.post(PODS, pod()).await.ok();
    assert_eq!(used_pods(&api).await, "1");
    api.post(&dry_run, pod()).await.refused(403);
}

#[tokio::test]
async fn a_new_quota_counts_what_came_while_there_was_none() {
    let api = Harness::start().await;
    limit_pods(&api, 1).await;
    api.post(PODS, pod()).await.ok();
    api.delete(&format!("{QUOTAS}/q")).await.ok();
    api.settle().await;
    api.post(PODS, pod()).await.ok();
    limit_pods(&api, 2).await;
    assert!(api.post(PODS, pod()).await.refused(403).ends_with("requested: pods=1, used: pods=2, limited: pods=2"));
}

#[tokio::test]
async fn a_huge_amount_leaves_nothing_behind() {
    let api = Harness::start().await;
    limit_pods(&api, 2).await;
    for (name, memory) in [("small", "1Gi"), ("huge", "1e60")] {
        let container = json!({"name": "a", "image": "i", "resources": {"limits": {"memory": memory}}});
        let spec = json!({"schedulerName": "none", "containers": [container]});
        api.post(PODS, json!({"metadata": {"name": name}, "spec": spec})).await.ok();
    }
    api.delete(&format!("{PODS}/huge")).await.ok();
    api.post(QUOTAS, json!({"metadata": {"name": "memory"}, "spec": {"hard": {"limits.memory": "2Gi"}}})).await.ok();
    api.settle().await;
    assert_eq!(api.get(&format!("{QUOTAS}/memory")).await.ok()["status"]["used"]["limits.memory"], "1Gi");
}

#[tokio::test]
async fn a_replica_set_stops_at_the_quota_and_goes_on_when_it_is_raised() {
    let api = Harness::with_manual_clock().await;
    limit_pods(&api, 2).await;
    let spec = json!({"replicas": 3, "selector": {"matchLabels": {"a": "b"}}, "template": pod()});
    api.post("/apis/apps/v1/namespaces/default/replicasets", json!({"metadata": {"name": "r"}, "spec": spec}))
        .await
        .ok();
    api.settle().await;
    assert_eq!(api.list(PODS).await.len(), 2);
    api.patch(&format!("{QUOTAS}/q"), json!({"spec": {"hard": {"pods": 3}}})).await.ok();
    api.advance(10).await;
    assert_eq!(api.list(PODS).await.len(), 3);
}

#[tokio::test]
async fn a_deleted_pod_that_will_not_go_stops_counting() {
    let epoch: Timestamp = EPOCH.parse().unwrap();
    let api = Harness::of(Cluster::builder().nodes(0).manual_clock_at(epoch).start().await.unwrap());
    limit_pods(&api, 1).await;
    let mut stuck = pod();
    stuck["metadata"]["name"] = "stuck".into();
    stuck["spec"]["nodeName"] = "lost".into();
    api.post(PODS, stuck).await.ok();
    api.delete(&format!("{PODS}/stuck?gracePeriodSeconds=5")).await.ok();
    api.advance(9).await;
    assert_eq!(used_pods(&api).await, "1");
    api.advance(2).await;
    api.get(&format!("{PODS}/stuck")).await.ok();
    assert_eq!(used_pods(&api).await, "0");
}

#[tokio::test]
async fn each_quota_hears_of_the_deletion_of_what_it_alone_counts() {
    let (cluster, core) = (Harness::start().await, "/api/v1/namespaces/default");
    let pvc =
        json!({"storageClassName": "a", "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": 1}}});
    let pod = json!({"containers": [{"name": "a", "image": "a", "resources": {"limits": {"cpu": 1}}}]});
    let cases = [
        ("secrets", "secrets", json!(null)),
        ("count/secrets", "secrets", json!(null)),
        ("services.nodeports", "services", json!({"type": "NodePort", "ports": [{"port": 80}]})),
        ("requests.storage", "persistentvolumeclaims", pvc.clone()),
        ("a.storageclass.storage.k8s.io/persistentvolumeclaims", "persistentvolumeclaims", pvc),
        ("limits.cpu", "pods", pod),
    ];
    for (index, (name, plural, spec)) in cases.into_iter().enumerate() {
        let quota = json!({"metadata": {"name": format!("q{index}")}, "spec": {"hard": {name: 5}}});
        cluster.post(&format!("{core}/resourcequotas"), quota).await.ok();
        let used = async || {
            cluster.settle().await;
            cluster.get(&format!("{core}/resourcequotas/q{index}")).await.ok()["status"]["used"][name].clone()
        };
        cluster.post(&format!("{core}/{plural}"), json!({"metadata": {"name": "one"}, "spec": spec})).await.ok();
        assert_eq!(used().await, "1", "{name}");
        cluster.delete(&format!("{core}/{plural}/one")).await.ok();
        assert_eq!(used().await, "0", "{name}");
    }
}
