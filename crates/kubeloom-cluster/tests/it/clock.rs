//! The manual clock, from Rust and over HTTP.

use std::time::{Duration, SystemTime};

use kubeloom_cluster::{Cluster, User};
use serde_json::{Value, json};

use crate::harness::{EPOCH, Harness};

const JOBS: &str = "/apis/batch/v1/namespaces/default/jobs";

fn job_with_ttl(seconds: u32) -> Value {
    let pod = json!({"restartPolicy": "Never", "containers": [{"name": "main", "image": "work"}]});
    json!({"metadata": {"name": "once"}, "spec": {"ttlSecondsAfterFinished": seconds, "template": {"spec": pod}}})
}

#[tokio::test]
async fn a_timer_fires_when_the_manual_clock_reaches_it() {
    let cluster = Harness::with_manual_clock().await;
    assert_eq!(cluster.post(JOBS, job_with_ttl(3600)).await.ok()["metadata"]["creationTimestamp"], EPOCH);
    cluster.advance(3500).await;
    assert_eq!(cluster.list(JOBS).await[0]["status"]["succeeded"], 1);
    cluster.advance(200).await;
    assert_eq!(cluster.list(JOBS).await.len(), 0);
}

#[tokio::test]
async fn advances_that_are_asked_for_together_add_up() {
    let cluster = Harness::with_manual_clock().await;
    let began = cluster.cluster.now();
    tokio::join!(cluster.advance(60), cluster.advance(30), cluster.settle());
    assert_eq!(cluster.cluster.now(), began + Duration::from_secs(90));
}

#[tokio::test]
async fn a_running_clock_reaches_a_timer_by_itself() {
    let cluster = Harness::of(Cluster::start().await.unwrap());
    let mut watch = cluster.watch(&format!("{JOBS}?watch=true&timeoutSeconds=120")).await;
    cluster.post(JOBS, job_with_ttl(1)).await.ok();
    while watch.summary().await != "DELETED once" {}
    assert!(cluster.list(JOBS).await.is_empty());
}

#[tokio::test]
async fn a_job_with_no_time_to_live_goes_when_the_cluster_settles_or_by_itself() {
    let cluster = Harness::with_manual_clock().await;
    cluster.post(JOBS, job_with_ttl(0)).await.ok();
    cluster.settle().await;
    assert!(cluster.list(JOBS).await.is_empty());

    let mut watch = cluster.watch(&format!("{JOBS}?watch=true&timeoutSeconds=120")).await;
    cluster.post(JOBS, job_with_ttl(0)).await.ok();
    while watch.summary().await != "DELETED once" {}
}

#[tokio::test]
async fn a_running_clock_can_skip_ahead() {
    let cluster = Harness::of(Cluster::start().await.unwrap());
    cluster.advance(7200).await;
    assert!(cluster.cluster.now() > SystemTime::now() + Duration::from_secs(3600));
}

#[tokio::test]
async fn the_clock_stops_at_the_end_of_the_calendar() {
    let cluster = Harness::with_manual_clock().await;
    cluster.cluster.advance(Duration::MAX).await;
    cluster.post(JOBS, job_with_ttl(1)).await.ok();
    cluster.advance(1).await;
    assert!(cluster.get("/kubeloom/v1/clock").await.ok()["now"].as_str().unwrap().starts_with("9999-"));
}

#[tokio::test]
async fn an_administrator_moves_the_clock_over_http() {
    let cluster = Harness::with_manual_clock().await;
    assert_eq!(cluster.post("/kubeloom/v1/settle", json!({})).await.ok(), json!({"now": EPOCH, "manual": true}));
    assert_eq!(cluster.post("/kubeloom/v1/advance?by=24h30m", json!({})).await.ok()["now"], "2030-01-02T00:30:00Z");
    for bad in ["", "-1h", "soon"] {
        let refusal = cluster.post(&format!("/kubeloom/v1/advance?by={bad}"), json!({})).await.refused(400);
        assert!(refusal.contains("such as 90s"), "{refusal}");
    }
}

#[tokio::test]
async fn a_right_to_every_path_is_no_right_to_steer() {
    let cluster = Harness::with_manual_clock().await;
    let rbac = "/apis/rbac.authorization.k8s.io/v1";
    let role = json!({"metadata": {"name": "paths"}, "rules": [{"nonResourceURLs": ["*"], "verbs": ["*"]}]});
    cluster.post(&format!("{rbac}/clusterroles"), role).await.ok();
    for (user, role, code) in [("monitor", "paths", 403), ("editor", "admin", 403), ("root", "cluster-admin", 200)] {
        let binding = json!({
            "metadata": {"name": user},
            "roleRef": {"kind": "ClusterRole", "name": role},
            "subjects": [{"kind": "User", "name": user}],
        });
        cluster.post(&format!("{rbac}/clusterrolebindings"), binding).await.ok();
        assert_eq!(cluster.as_user(User::new(user, [""; 0])).get("/kubeloom/v1/clock").await.code, code, "{user}");
    }
}
