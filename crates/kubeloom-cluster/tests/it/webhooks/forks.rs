//! The webhooks of a fork.

use std::thread;

use kubeloom_cluster::Cluster;
use tokio::runtime::Builder;

use super::*;

#[test]
fn a_fork_has_its_parents_routes_and_calls_them_on_its_own_runtime() {
    let runtime = || Builder::new_current_thread().enable_all().build().unwrap();
    let load = async {
        let api = Harness::of(Cluster::start().await.unwrap());
        api.cluster.add_route(route(
            async |_| json!({"allowed": false, "status": {"message": format!("{:?}", thread::current().id())}}),
        ));
        register(&api, "secrets", gate(), json!({})).await;
        api.cluster.snapshot().await.unwrap()
    };
    let snapshot = thread::scope(|scope| scope.spawn(|| runtime().block_on(load)).join().unwrap());
    runtime().block_on(async {
        let [fork, other] = [snapshot.fork().await, snapshot.fork().await].map(|it| Harness::of(it.unwrap()));
        other.cluster.clear_routes();
        create_secret(&other).await.refused(500);
        let message = create_secret(&fork).await.refused(400);
        assert!(message.ends_with(&format!("{:?}", thread::current().id())), "{message}");
    });
}

#[tokio::test(start_paused = true)]
async fn a_snapshot_waits_for_a_controller_that_waits_for_a_webhook() {
    let api = Harness::with_nodes(1).await;
    let client = (*api).clone();
    // So many writes that the snapshot stops waiting for the cluster to settle.
    api.cluster.add_route(route(move |_| {
        let client = client.clone();
        async move {
            for _ in 0..110 {
                client.post(SECRETS, json!({"metadata": {"generateName": "key-"}})).await.ok();
            }
            json!({"allowed": true})
        }
    }));
    register(&api, "pods", gate(), json!({})).await;
    let pod = json!({"metadata": {"labels": {"a": "b"}}, "spec": {"containers": [{"name": "main", "image": "web"}]}});
    let controller = json!({"metadata": {"name": "web"}, "spec": {"template": pod}});
    api.post("/api/v1/namespaces/default/replicationcontrollers", controller).await.ok();
    let fork = Harness::of(api.cluster.fork().await.unwrap());
    let pods = fork.list("/api/v1/namespaces/default/pods").await;
    assert_eq!(Vec::from_iter(pods.iter().map(|pod| pod["status"]["phase"].text())), ["Running"]);
    assert_eq!(fork.list(SECRETS).await.len(), 110);
}
