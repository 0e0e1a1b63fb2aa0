use std::path::Path;

use kubeloom_api::json::ValueExt;
use kubeloom_kinds::resources::{JOBS, PODS};

use super::*;
use crate::Cluster;

/// Stops a cluster between a pod's end and its release. The Job has counted it, or has been written for another reason.
async fn stop_in_mid_count(path: &Path, was_counted: bool) {
    let cluster = Cluster::builder().nodes(0).data_dir(path).start().await.unwrap();
    let client = Client::new(Arc::clone(&cluster.plane.api.registry), User::admin(), "test");
    let pod = json!({"restartPolicy": "Never", "containers": [{"name": "main", "image": "work"}]});
    let spec = json!({"completions": 3, "template": {"spec": pod}});
    client
        .create(JOBS, json!({"metadata": {"namespace": "default", "name": "etl"}, "spec": spec}).into())
        .await
        .unwrap();
    cluster.settle().await;
    cluster.shutdown().await;

    let first = |resource| client.list(resource, "").remove(0);
    let pod = client.edit_status(&first(PODS), |status| status.set("phase", "Succeeded")).await.unwrap();
    let (count, value) = if was_counted { ("succeeded", 1) } else { ("active", 0) };
    let job = client.edit_status(&first(JOBS), |status| status.set(count, value)).await.unwrap();
    let facts = [("revision", json!(job.revision)), ("lists_uncounted_pods", json!(!was_counted))];
    let batch = Batch { changes: vec![Change::adding(&pod), Change::adding(&job)], facts: facts.into() };
    Opened::at(path).unwrap().0.database.unwrap().write(&batch).unwrap();
}

#[tokio::test]
async fn a_pod_counts_once_whichever_release_wrote_its_job() {
    for was_counted in [true, false] {
        let parent = tempfile::tempdir().unwrap();
        let path = parent.path().join("data");
        stop_in_mid_count(&path, was_counted).await;
        let cluster = Cluster::builder().data_dir(&path).start().await.unwrap();
        assert_eq!(cluster.plane.store.list(JOBS, "")[0].at("status.succeeded"), 1, "{was_counted}");
        cluster.shutdown().await;
        assert!(Opened::at(&path).unwrap().0.lists_uncounted_pods);
    }
}
