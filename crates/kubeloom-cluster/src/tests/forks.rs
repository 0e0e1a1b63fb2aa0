//! What a fork shares with its parent, and what it lets go of.

use std::any::Any;
use std::sync::{Arc, Weak};

use futures_util::FutureExt;
use kubeloom_api::value::json;
use kubeloom_apiserver::admission::Chain;
use kubeloom_apiserver::{Client, Registry};
use kubeloom_controllers::{Host, RunnerBuilder};
use kubeloom_kinds::resources::{CRDS, NAMESPACES, NODES, SERVICE_ACCOUNTS};

use crate::{Cluster, User};

/// Whatever leads to a cluster's store, threads or runtime.
fn parts(cluster: &Cluster) -> [Weak<dyn Any>; 5] {
    let plane = &cluster.plane;
    [
        Arc::downgrade(plane) as _,
        Arc::downgrade(&plane.api.registry) as _,
        Arc::downgrade(&plane.api.logs) as _,
        Arc::downgrade(&plane.clock) as _,
        Arc::downgrade(&plane.ledger) as _,
    ]
}

#[tokio::test(start_paused = true)]
async fn a_snapshot_keeps_neither_its_parent_nor_a_fork_alive() {
    let parent = Cluster::start().await.unwrap();
    let snapshot = parent.snapshot().await.unwrap();
    let fork = snapshot.fork().await.unwrap();
    let [own, shared] = [&parent, &fork].map(|cluster| cluster.plane.store.list(NODES, "").remove(0));
    assert!(Arc::ptr_eq(&own, &shared));
    for cluster in [parent, fork] {
        let parts = parts(&cluster);
        drop(cluster);
        assert_eq!(parts.map(|part| part.strong_count()), [0; 5]);
    }
    assert_eq!(snapshot.fork().await.unwrap().plane.store.count(NODES), 3);
}

#[tokio::test]
async fn a_fork_takes_in_the_writes_that_came_just_before_its_store_was_copied() {
    let parent = Cluster::builder().nodes(0).start().await.unwrap();
    let plane = Arc::clone(&parent.plane);
    let copy = parent.plane.controllers.snapshot(move || {
        let client = Client::new(Arc::clone(&plane.api.registry), User::admin(), "test");
        let create = |resource, object| client.create(resource, object).now_or_never().unwrap().unwrap();
        let catalog = plane.api.registry.snapshot_catalog();
        let schema = json!({"openAPIV3Schema": {"type": "object"}});
        let versions = json!([{"name": "v1", "served": true, "storage": true, "schema": schema}]);
        let names = json!({"plural": "probes", "kind": "Probe"});
        let spec = json!({"group": "a.test", "scope": "Cluster", "names": names, "versions": versions});
        create(CRDS, json!({"metadata": {"name": "probes.a.test"}, "spec": spec}));
        create(NAMESPACES, json!({"metadata": {"name": "early"}}));
        let store = plane.store.fork();
        create(NAMESPACES, json!({"metadata": {"name": "late"}}));
        (store.revision(), (catalog, store))
    });
    let (controllers, (catalog, store)) = copy.await.unwrap();

    let registry =
        Arc::new(Registry::new(store.clone(), Arc::default(), Arc::default(), Chain::default(), Arc::default()));
    registry.resume_catalog(&catalog);
    assert!(registry.catalog().route("a.test", "v1", "probes").is_some());
    let (ledger, logs) = (Arc::new(parent.plane.ledger.fork(store.clone())), Arc::clone(&parent.plane.api.logs));
    let host = Host { ledger, logs, pod_rules: Arc::default(), runtime: None };
    let runner = RunnerBuilder::default().resume(&controllers, &store, Arc::default(), &registry, &host).unwrap();
    runner.handle().settle().await;
    assert_eq!(["early", "late"].map(|namespace| store.list(SERVICE_ACCOUNTS, namespace).len()), [1, 0]);
}

#[tokio::test]
async fn a_pod_rule_does_not_come_into_force_in_the_middle_of_a_snapshot() {
    let parent = Cluster::builder().nodes(0).start().await.unwrap();
    let plane = Arc::clone(&parent.plane);
    let copy = parent.plane.controllers.snapshot(move || {
        let revision = plane.store.revision();
        assert!(plane.add_pod_rule("exit=1".parse().unwrap()).now_or_never().is_none());
        (revision, plane.pod_rules.fork())
    });
    assert_eq!(copy.await.unwrap().1.list(), []);
    parent.settle().await;
    assert_eq!(parent.plane.pod_rules.list().len(), 1);
}
