use futures_util::future::try_join_all;
use kube::ResourceExt;
use kubeloom::ErrorKind;
use serde_json::json;

use crate::harness::Fixture;

const HOLD: &str = "example.com/hold";

#[tokio::test]
async fn concurrent_writers_neither_lose_nor_repeat_one() {
    let fixture = Fixture::new().await;
    let map = fixture.client.object(&fixture.config_map("settings", json!({})).await);
    let names: Vec<_> = (0..6).map(|n| format!("example.com/f{n}")).collect();
    try_join_all(names.iter().chain(&names).map(|name| map.add_finalizer(name))).await.unwrap();
    try_join_all(names[2..].iter().map(|name| map.remove_finalizer(name))).await.unwrap();

    let mut left = map.require().await.unwrap().finalizers().to_vec();
    left.sort();
    assert_eq!(left, names[..2]);
}

#[tokio::test]
async fn the_last_one_lets_the_object_go_and_may_be_removed_again() {
    let fixture = Fixture::new().await;
    fixture.config_map("settings", json!({})).await;
    let map = fixture.client.config_maps().named("settings");
    map.add_finalizer(HOLD).await.unwrap();
    map.delete().await.unwrap();

    assert_eq!(map.add_finalizer(HOLD).await.unwrap().finalizers(), [HOLD]);
    assert_eq!(map.add_finalizer("example.com/late").await.unwrap_err().kind(), ErrorKind::Invalid);
    map.remove_finalizer(HOLD).await.unwrap();
    map.remove_finalizer(HOLD).await.unwrap();
    assert!(map.add_finalizer(HOLD).await.unwrap_err().is_not_found());
}

#[tokio::test]
async fn a_namesake_is_left_alone_and_the_objects_namespace_is_used() {
    let fixture = Fixture::new().await;
    let client = &fixture.client;
    let old = client.config_maps().within("default").object(&fixture.config_map("settings", json!({})).await);
    old.delete().await.unwrap();
    let new = client.object(&fixture.config_map("settings", json!({})).await);
    new.add_finalizer(HOLD).await.unwrap();

    old.remove_finalizer(HOLD).await.unwrap();
    assert!(old.add_finalizer("example.com/other").await.unwrap_err().is_not_found());
    assert_eq!(new.require().await.unwrap().finalizers(), [HOLD]);
}
