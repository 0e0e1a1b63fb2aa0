use k8s_openapi::api::core::v1::{ConfigMap, Namespace};
use kube::ResourceExt;
use kubeloom::operator::{set_controller, set_owner};
use kubeloom::{ErrorKind, build};
use serde_json::json;

use super::sites;
use crate::harness::Fixture;

#[tokio::test]
async fn an_object_has_many_owners_and_one_controller() {
    let fixture = Fixture::new().await;
    let shop = sites(&fixture, |_| {}).await.named("shop").require().await.unwrap();
    let other = fixture.config_map("other", json!({})).await;
    let child = fixture.client.object(&fixture.config_map("child", json!({})).await);

    child.set_owner(&shop).await.unwrap();
    child.set_controller(&shop).await.unwrap();
    let error = child.set_controller(&other).await.unwrap_err();
    assert!(error.kind() == ErrorKind::Invalid && error.message().contains("Site \"shop\""), "{error}");
    let stored = child.set_owner(&other).await.unwrap();
    let owners: Vec<_> = stored.owner_references().iter().map(|it| (it.kind.as_str(), it.controller)).collect();
    assert_eq!(owners, [("Site", Some(true)), ("ConfigMap", None)]);
    assert_eq!(child.set_owner(&shop).await.unwrap(), stored);
}

#[tokio::test]
async fn the_garbage_collector_honours_the_reference() {
    let fixture = Fixture::new().await;
    let owner = fixture.config_map("owner", json!({})).await;
    fixture.config_map("child", json!({})).await;
    let child = fixture.client.config_maps().named("child");
    child.set_controller(&owner).await.unwrap();
    fixture.client.object(&owner).delete().await.unwrap();
    child.wait_deleted().await.unwrap();
}

#[tokio::test]
async fn references_that_the_garbage_collector_would_punish_are_refused() {
    let fixture = Fixture::new().await;
    let (client, owner) = (&fixture.client, fixture.config_map("owner", json!({})).await);
    let namespace = client.namespaces().named(&fixture.namespace);
    let mut elsewhere = build::config_map("child").namespace("default").build();
    let refusals = [
        (set_owner(&mut ConfigMap::default(), &build::config_map("unsent").build()), "metadata.uid"),
        (set_owner(&mut elsewhere, &owner), "\"default\""),
        (set_controller(&mut Namespace::default(), &owner), "in none"),
        (namespace.set_owner(&owner).await.map(drop), "in none"),
        (client.object(&owner).set_owner(&owner).await.map(drop), "one object"),
    ];
    for (outcome, cause) in refusals {
        let error = outcome.unwrap_err();
        assert!(error.kind() == ErrorKind::Invalid && error.message().contains(cause), "{error}");
    }
    assert!(elsewhere.owner_references().is_empty());

    set_owner(&mut elsewhere, &namespace.require().await.unwrap()).unwrap();
    assert_eq!(elsewhere.owner_references()[0].kind, "Namespace");
}
