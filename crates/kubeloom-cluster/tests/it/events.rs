//! How long Events last.

use kubeloom_cluster::Cluster;
use serde_json::json;

use crate::harness::{Harness, names};

const EVENTS: &str = "/api/v1/namespaces/default/events";

async fn record(cluster: &Harness, name: &str) {
    let about = json!({"kind": "Pod", "namespace": "default", "name": "web"});
    cluster.post(EVENTS, json!({"metadata": {"name": name}, "involvedObject": about})).await.ok();
}

#[tokio::test]
async fn an_event_goes_an_hour_after_its_last_write() {
    let cluster = Harness::start().await;
    for name in ["held", "old", "renewed"] {
        record(&cluster, name).await;
    }
    cluster.patch(&format!("{EVENTS}/held"), json!({"metadata": {"finalizers": ["example.test/hold"]}})).await.ok();
    cluster.advance(3599).await;
    cluster.patch(&format!("{EVENTS}/renewed"), json!({"count": 2})).await.ok();
    assert_eq!(cluster.list(EVENTS).await.len(), 3);

    let mut watch = cluster.watch(&format!("{EVENTS}?watch=true&fieldSelector=metadata.name=old")).await;
    assert_eq!(watch.summary().await, "ADDED old");
    cluster.advance(1).await;
    assert_eq!(watch.summary().await, "DELETED old");
    cluster.advance(3598).await;
    assert_eq!(names(&cluster.list(EVENTS).await), ["renewed"]);
    cluster.advance(1).await;
    assert!(cluster.list(EVENTS).await.is_empty());
}

#[tokio::test]
async fn the_clusters_own_events_and_those_of_the_newer_api_go_too() {
    let cluster = Harness::with_nodes(1).await;
    cluster.deploy("web", 1).await;
    let event = json!({
        "metadata": {"name": "newer"},
        "regarding": {"kind": "Pod", "namespace": "default", "name": "web"},
        "eventTime": "2001-01-01T00:00:00.000000Z",
        "type": "Normal", "reason": "Seen", "action": "Look", "reportingController": "a.test/b", "reportingInstance": "c",
    });
    cluster.post("/apis/events.k8s.io/v1/namespaces/default/events", event).await.ok();
    cluster.advance(3599).await;
    assert_eq!(cluster.list(EVENTS).await.len(), 7);
    cluster.advance(1).await;
    assert!(cluster.list(EVENTS).await.is_empty());
}

#[cfg(unix)]
#[tokio::test]
async fn a_restart_gives_an_event_no_more_time() {
    let folder = tempfile::tempdir().unwrap();
    let builder = Cluster::builder().manual_clock().data_dir(folder.path());
    let cluster = Harness::of(builder.clone().start().await.unwrap());
    record(&cluster, "old").await;
    record(&cluster, "renewed").await;
    cluster.advance(3000).await;
    cluster.patch(&format!("{EVENTS}/renewed"), json!({"count": 2})).await.ok();
    drop(cluster);

    let cluster = Harness::of(builder.start().await.unwrap());
    for (seconds, left) in [(599, &["old", "renewed"][..]), (1, &["renewed"]), (2999, &["renewed"]), (1, &[])] {
        cluster.advance(seconds).await;
        assert_eq!(names(&cluster.list(EVENTS).await), left);
    }
}
