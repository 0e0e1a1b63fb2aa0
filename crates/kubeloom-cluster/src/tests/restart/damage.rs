//! Damage that aliases could hide. Each test does it by hand, and the comparison has to tell.

use kubeloom_api::json::ValueExt;
use kubeloom_api::value::{Value, json};

use super::manifests::*;
use super::step::{create, delete};
use super::{Folder, State};
use crate::Cluster;
use crate::disk::row_key;

/// Two Services over two replicas.
async fn served() -> Cluster {
    let cluster = Folder::of_new_cluster(1).await.without_bystanders().start([]).await;
    create(DEPLOYMENTS, workload(json!({"replicas": 2}))).take(&cluster).await;
    for name in ["web", "www"] {
        create(SERVICES, named(name, json!({"selector": {"app": "web"}, "ports": [{"port": 80}]})))
            .take(&cluster)
            .await;
    }
    cluster
}

/// Compares a cluster with itself after an `edit` to the objects under `prefix`, which no controller gets to mend.
async fn compare_after(prefix: &str, edit: impl Fn(&mut Value)) {
    let cluster = served().await;
    let folder = Folder::of(&cluster, 1);
    let mut objects = State::objects_of(&cluster);
    objects.iter_mut().filter(|(it, _)| row_key(it).starts_with(prefix)).for_each(|(_, it)| edit(it));
    State::from_objects(objects).assert_same(&State::of(&cluster), &folder.uids, "after the edit");
}

#[tokio::test]
#[should_panic(expected = "was replaced")]
async fn a_replaced_pod_is_caught() {
    let cluster = served().await;
    let (folder, expected) = (Folder::of(&cluster, 1), State::of(&cluster));
    delete(PODS, cluster.plane.store.list("pods", "")[0].name()).take(&cluster).await;
    State::of(&cluster).assert_same(&expected, &folder.uids, "after a deletion");
}

#[tokio::test]
#[should_panic(expected = "share 10.128.0.9")]
async fn a_pod_ip_given_twice_is_caught() {
    compare_after("pods/", |pod| pod["status"]["podIPs"].items_mut()[0]["ip"] = "10.128.0.9".into()).await;
}

#[tokio::test]
#[should_panic(expected = "share 10.96.0.9")]
async fn a_cluster_ip_given_twice_is_caught() {
    compare_after("services/default/w", |service| service["spec"]["clusterIPs"].items_mut()[0] = "10.96.0.9".into())
        .await;
}

#[tokio::test]
#[should_panic(expected = r#"ip is "10.128.0.9""#)]
async fn a_stale_endpoint_is_caught() {
    compare_after("endpoints/default/web", |it| {
        it["subsets"].items_mut()[0]["addresses"].items_mut()[0]["ip"] = "10.128.0.9".into()
    })
    .await;
}

#[tokio::test]
#[should_panic(expected = "misdirected")]
async fn an_endpoint_with_a_siblings_address_is_caught() {
    let copy = |addresses: &mut Value| addresses.items_mut()[0]["ip"] = addresses[1]["ip"].clone();
    compare_after("endpoints/default/web", |it| copy(&mut it["subsets"].items_mut()[0]["addresses"])).await;
}
