//! Pods that do not fit their view. No request can store one, so these tests plant them in a data folder.

use kubeloom_api::json::ValueExt;
use kubeloom_api::value::{Value, json};

use super::manifests::*;
use super::step::{advance, create, rule};
use super::{Folder, State};

#[tokio::test]
async fn an_owner_waits_while_one_of_its_pods_cannot_be_read() {
    let owners = [
        (DEPLOYMENTS, workload(json!({}))),
        (STATEFUL_SETS, workload(json!({}))),
        (DAEMON_SETS, workload(json!({}))),
        (JOBS, job(json!({}))),
    ];
    let (origin, running) = (Folder::of_new_cluster(1).await.without_bystanders(), rule("run=forever"));
    for (collection, owner) in owners {
        let cluster = origin.start([&running]).await;
        create(collection, owner).take(&cluster).await;
        let mut folder = Folder::of(&cluster, 1);
        let (_, row) = folder.rows.iter_mut().find(|(key, _)| key.starts_with("pods/")).unwrap();
        let mut pod: Value = serde_json::from_slice(row).unwrap();
        pod["status"].set("conditions", "none");
        *row = pod.to_string().into();

        let cluster = folder.start([&running]).await;
        advance(10).take(&cluster).await;
        let store = &cluster.plane.store;
        assert_eq!(store.revision(), folder.revision, "nothing is counted or replaced in {collection}");
        store.remove(&store.list("pods", "")[0], Default::default()).unwrap();
        cluster.settle().await;
        assert_eq!(State::of(&cluster).each("pods/", "status.phase"), json!(["Running"]), "{collection}");
    }
}
