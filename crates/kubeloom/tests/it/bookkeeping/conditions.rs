use futures_util::future::try_join_all;
use kubeloom::cluster::Cluster;
use kubeloom::{Client, ErrorKind, Object, Patch, build};
use serde_json::{Value, json};

use super::{group, site, sites, sites_of};
use crate::harness::Fixture;

const LONG_AGO: &str = "2020-01-01T00:00:00Z";

fn conditions(object: &Object) -> &Value {
    &object["status"]["conditions"]
}

#[tokio::test]
async fn the_transition_time_moves_only_with_the_status_and_the_rest_is_untouched() {
    let fixture = Fixture::new().await;
    let shop = sites(&fixture, |_| {}).await.named("shop");
    let other = json!({"type": "Other", "status": "True", "extra": 1});
    let ready = json!({"type": "Ready", "status": "False", "lastTransitionTime": LONG_AGO, "severity": "Info"});
    shop.status().patch(Patch::merge(json!({"status": {"url": "a", "conditions": [ready, other]}}))).await.unwrap();

    let stored = shop.set_condition("Ready", false, "Starting").message("0 of 2").await.unwrap();
    let mut expected = ready;
    (expected["reason"], expected["message"]) = (json!("Starting"), json!("0 of 2"));
    assert_eq!(stored["status"], json!({"url": "a", "conditions": [expected, other]}));

    let stored = shop.set_condition("Ready", None, "Unreachable").await.unwrap();
    assert_eq!([&conditions(&stored)[0]["status"], &conditions(&stored)[0]["message"]], ["Unknown", ""]);
    assert_ne!(conditions(&stored)[0]["lastTransitionTime"], LONG_AGO);
}

#[tokio::test]
async fn the_generation_is_the_one_that_was_reconciled_and_a_namesake_is_left_alone() {
    let fixture = Fixture::new().await;
    let sites = sites(&fixture, |_| {}).await;
    let seen = sites.object(&sites.named("shop").require().await.unwrap());
    let newer = seen.patch(Patch::merge(json!({"spec": {"replicas": 2}}))).await.unwrap();

    let stored = seen.set_condition("Ready", true, "Up").await.unwrap();
    assert_eq!([&stored["metadata"]["generation"], &conditions(&stored)[0]["observedGeneration"]], [2, 1]);
    let stored = sites.object(&newer).set_condition("Ready", true, "Up").await.unwrap();
    assert_eq!(conditions(&stored)[0]["observedGeneration"], 2);

    seen.delete().await.unwrap();
    sites.create(&site(&fixture, "shop")).await.unwrap();
    assert!(seen.set_condition("Ready", true, "Up").await.unwrap_err().is_not_found());
    assert_eq!(seen.require().await.unwrap()["status"], Value::Null);
}

#[tokio::test]
async fn a_reconciler_comes_to_rest_on_a_kind_with_no_subresource() {
    let fixture = Fixture::new().await;
    let sites = sites(&fixture, |version| version["subresources"] = json!({})).await;
    let reconcile = async || {
        let shop = sites.object(&sites.named("shop").require().await.unwrap());
        shop.set_condition("Built", true, "Done").await.unwrap();
        shop.set_condition("Ready", true, "Up").await.unwrap()
    };
    let first = reconcile().await;
    assert_eq!(conditions(&first).as_array().unwrap().len(), 2);
    assert_eq!(reconcile().await, first);
}

#[tokio::test]
async fn a_built_in_kind_takes_one_and_a_repeat_sends_no_write() {
    let cluster = Cluster::builder().nodes(0).start().await.unwrap();
    let client = Client::embedded(&cluster);
    let web = build::deployment("web").container("app", "web:1", |c| c).build();
    let web = client.object(&client.deployments().create(&web).await.unwrap());
    cluster.settle().await;
    for _ in 0..2 {
        web.set_condition("Published", true, "Done").await.unwrap();
    }
    let log = cluster.requests();
    assert_eq!(log.iter().filter(|request| request.to_string().starts_with("patch")).count(), 1);
}

#[tokio::test]
async fn concurrent_writers_all_keep_their_conditions() {
    let fixture = Fixture::new().await;
    let shop = sites(&fixture, |_| {}).await.named("shop");
    try_join_all((0..8).map(|n| shop.set_condition(&format!("C{n}"), true, "Up").into_future())).await.unwrap();
    assert_eq!(conditions(&shop.require().await.unwrap()).as_array().unwrap().len(), 8);
}

#[tokio::test]
async fn a_condition_that_cannot_be_stored_is_an_error() {
    let fixture = Fixture::new().await;
    let schema = json!({"type": "object", "properties": {"status": {"type": "object"}}});
    let sites = sites(&fixture, |version| version["schema"]["openAPIV3Schema"] = schema).await;
    let error = sites.named("shop").set_condition("Ready", true, "Up").await.unwrap_err();
    assert!(error.kind() == ErrorKind::Invalid && error.to_string().contains("status.conditions"), "{error}");

    let map = fixture.client.object(&fixture.config_map("settings", json!({})).await);
    assert_eq!(map.set_condition("Ready", true, "Up").await.unwrap_err().kind(), ErrorKind::Invalid);
}

#[tokio::test]
async fn conditions_of_another_shape_are_not_overwritten() {
    let fixture = Fixture::new().await;
    let shop = sites(&fixture, |_| {}).await.named("shop");
    shop.status().patch(Patch::merge(json!({"status": {"conditions": {"Ready": true}}}))).await.unwrap();
    assert_eq!(shop.set_condition("Ready", true, "Up").await.unwrap_err().kind(), ErrorKind::Invalid);
}

#[tokio::test]
async fn a_kind_may_gain_its_subresource_while_the_operator_runs() {
    let fixture = Fixture::new().await;
    let shop = sites(&fixture, |version| version["subresources"] = json!({})).await.named("shop");
    shop.set_condition("Ready", false, "Starting").await.unwrap();

    let definition = fixture.client.custom_resource_definitions().named(format!("sites.{}", group(&fixture)));
    let gain = json!([{"op": "add", "path": "/spec/versions/0/subresources/status", "value": {}}]);
    definition.patch(Patch::json(gain)).await.unwrap();
    // Upstream changes its handlers and its discovery a moment later.
    while shop.status().require().await.is_err()
        || sites_of(&fixture.connect(Client::builder()).await, &fixture).await.resource().subresources.is_empty()
    {}
    assert_eq!(conditions(&shop.set_condition("Ready", true, "Up").await.unwrap())[0]["status"], "True");
}

#[tokio::test]
async fn a_verdict_on_an_old_generation_does_not_replace_one_on_a_newer() {
    let fixture = Fixture::new().await;
    let sites = sites(&fixture, |_| {}).await;
    let old = sites.object(&sites.named("shop").require().await.unwrap());
    let new = sites.object(&old.patch(Patch::merge(json!({"spec": {"replicas": 2}}))).await.unwrap());
    let judged = new.set_condition("Ready", false, "Scaling").await.unwrap();
    assert_eq!(old.set_condition("Ready", true, "Up").await.unwrap(), judged);
}
