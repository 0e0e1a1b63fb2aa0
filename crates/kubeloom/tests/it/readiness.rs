//! What `wait_ready` and the wait of an apply take for ready.

use std::time::Duration;

use kubeloom::cluster::Cluster;
use kubeloom::readiness::Readiness;
use kubeloom::{Client, ErrorKind, Patch};
use serde_json::{Value, json};

use crate::custom::{definition, manifests};
use crate::harness::Fixture;

fn cake(name: &str) -> Value {
    json!({"apiVersion": "bakery.example.com/v1", "kind": "Cake", "metadata": {"name": name}})
}

fn having(condition: &str) -> Patch {
    Patch::merge(json!({"status": {"conditions": [{"type": condition, "status": "True", "reason": "Oven"}]}}))
}

#[tokio::test]
async fn a_custom_object_is_ready_only_once_its_controller_says_so() {
    let Fixture { client, .. } = &Fixture::new().await;
    let all = manifests(&[definition("bakery.example.com", "Cake", "Namespaced"), cake("a")]);
    let report = client.apply(all).wait().await.unwrap();
    let states: Vec<_> = report.not_judged().map(|applied| applied.readiness.to_string()).collect();
    assert_eq!((states, report.unready().count()), (vec!["not judged: it has no status".to_owned()], 0));

    let cake = client.dynamic_kind("bakery.example.com/v1", "Cake").await.unwrap().named("a");
    let look = async || cake.wait_ready().timeout(Duration::ZERO).await.map(drop).map_err(|error| error.kind());
    assert_eq!(look().await, Err(ErrorKind::Timeout));
    for (condition, expected) in
        [("Reconciling", Err(ErrorKind::Timeout)), ("Ready", Ok(())), ("Stalled", Err(ErrorKind::Unattainable))]
    {
        cake.status().patch(having(condition)).await.unwrap();
        assert_eq!(look().await, expected, "{condition}");
    }
    let error = report.wait(Duration::from_secs(60)).await.unwrap_err();
    assert_eq!(error.report.applied[1].readiness, Readiness::Failed("Oven".into()));
}

#[tokio::test]
async fn a_claim_a_load_balancer_and_a_node_that_nothing_has_provided_for_are_not_ready() {
    let Fixture { client, namespace, .. } = &Fixture::new().await;
    let object = |kind, spec| json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": namespace}, "spec": spec});
    let storage = json!({"requests": {"storage": "1Gi"}});
    let all = [
        object(
            "PersistentVolumeClaim",
            json!({"accessModes": ["ReadWriteOnce"], "resources": storage, "storageClassName": "none"}),
        ),
        object("Service", json!({"type": "LoadBalancer", "ports": [{"port": 80}]})),
        object("Node", json!({"unschedulable": true})),
    ];
    let error = client.apply(manifests(&all)).wait().timeout(Duration::ZERO).await.unwrap_err();
    assert_eq!(error.report.unready().count(), 3, "{error}");
    for kind in ["pvc", "service", "node"] {
        let wait = client.dynamic(kind).await.unwrap().named(namespace).wait_ready();
        assert_eq!(wait.timeout(Duration::ZERO).await.unwrap_err().kind(), ErrorKind::Timeout, "{kind}");
    }
    client.nodes().named(namespace).delete().await.unwrap();
}

#[tokio::test]
async fn a_volume_and_a_budget_are_ready_once_their_controllers_have_seen_them() {
    let Fixture { client, namespace, .. } = &Fixture::new().await;
    let volume = json!({"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "hostPath": {"path": "/data"},
        "storageClassName": namespace});
    let budget = json!({"minAvailable": 1, "selector": {"matchLabels": {"app": "web"}}});
    let all = [
        json!({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": namespace}, "spec": volume}),
        json!({"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": "web"}, "spec": budget}),
    ];
    let applied = client.apply(manifests(&all)).wait().await.unwrap().applied;
    assert_eq!(applied[0].object["status"]["phase"], "Available");
    assert_eq!(applied[1].object["status"]["observedGeneration"], 1);
    client.persistent_volumes().named(namespace).delete().await.unwrap();
}

#[tokio::test]
async fn objects_that_went_with_their_crd_are_gone() {
    let cluster = Cluster::builder().start().await.unwrap();
    let client = Client::embedded(&cluster);
    client.apply(manifests(&[definition("bakery.example.com", "Cake", "Namespaced"), cake("held")])).await.unwrap();
    let held = client.dynamic("cakes").await.unwrap().named("held");
    let end = held.delete().foreground().begin().await.unwrap().unwrap();
    let definitions = client.dynamic("customresourcedefinitions").await.unwrap();
    definitions.all().delete().wait().await.unwrap();
    end.await.unwrap();
    // Of an object that was never seen, the path may simply be wrong.
    assert_eq!(held.wait_deleted().await.unwrap_err().kind(), ErrorKind::Unserved);
}
