//! The webhooks of a fork.

use std::thread;
use std::time::Duration;

use kubeloom_cluster::Cluster;
use tokio::runtime::Builder;
use tokio::time::{sleep, timeout};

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

#[tokio::test(start_paused = true)]
async fn a_snapshot_ends_although_one_controller_or_another_always_waits_for_a_webhook() {
    let api = Harness::with_nodes(0).await;
    api.cluster.add_route(route(async |_| {
        sleep(Duration::from_secs(2)).await;
        json!({"allowed": true})
    }));
    register(&api, "pods", gate(), json!({})).await;
    // One begins its calls in even seconds, and the other in odd ones.
    for (path, name, selector) in [
        ("/api/v1/namespaces/default/replicationcontrollers", "even", json!({"app": "even"})),
        ("/apis/apps/v1/namespaces/default/replicasets", "odd", json!({"matchLabels": {"app": "odd"}})),
    ] {
        let spec = json!({"containers": [{"name": "main", "image": "web"}]});
        let pod = json!({"metadata": {"labels": {"app": name}}, "spec": spec});
        let spec = json!({"replicas": 3, "selector": selector, "template": pod});
        api.post(path, json!({"metadata": {"name": name}, "spec": spec})).await.ok();
        sleep(Duration::from_secs(1)).await;
    }
    let pods = "/api/v1/namespaces/default/pods";
    let undo = async {
        loop {
            for _ in 0..10 {
                api.post(SECRETS, json!({"metadata": {"generateName": "key-"}})).await.ok();
            }
            api.delete(pods).await.ok();
            sleep(Duration::from_millis(500)).await;
        }
    };
    let snapshot = tokio::select! {
        snapshot = timeout(Duration::from_secs(60), api.cluster.snapshot()) => snapshot.unwrap().unwrap(),
        () = undo => unreachable!(),
    };
    for api in [Harness::of(snapshot.fork().await.unwrap()), api] {
        api.settle().await;
        assert_eq!(api.list(pods).await.len(), 6);
    }
}
