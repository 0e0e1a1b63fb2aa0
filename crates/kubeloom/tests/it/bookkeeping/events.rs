use futures_util::future::try_join_all;
use k8s_openapi::api::core::v1::Event;
use kube::ResourceExt;
use kubeloom::cluster::{Cluster, User};
use kubeloom::generate::{self, Role, Rules, Subject};
use kubeloom::{Client, build};
use serde_json::json;

use crate::harness::{Fixture, typed};

/// Those that `kubectl describe` would show.
async fn events_of(client: &Client, kind: &str, object: &impl ResourceExt) -> Vec<Event> {
    let events = client.events().everywhere().with_field("involvedObject.kind", kind);
    let events = events.with_field("involvedObject.name", &object.name_any());
    let events = events.with_field("involvedObject.namespace", &object.namespace().unwrap_or_default());
    events.with_field("involvedObject.uid", &object.uid().unwrap()).list().await.unwrap()
}

#[tokio::test]
async fn repeats_are_counted_in_one_event_whoever_records_them() {
    let fixture = Fixture::new().await;
    let (client, map) = (&fixture.client, fixture.config_map("settings", json!({})).await);
    try_join_all((0..5).map(|_| client.object(&map).record_warning("Stale", "too old").into_future())).await.unwrap();
    let replica = fixture.connect(Client::builder()).await;
    replica.config_maps().named("settings").record_warning("Stale", "too old").await.unwrap();
    client.object(&map).record_event("Read", "all is well").reported_by("reader").await.unwrap();

    let events = events_of(client, "ConfigMap", &map).await.into_iter();
    let mut seen: Vec<_> = events.map(|it| json!([it.type_, it.reason, it.message, it.count, it.source])).collect();
    seen.sort_by_key(ToString::to_string);
    let read = json!(["Normal", "Read", "all is well", 1, {"component": "reader"}]);
    assert_eq!(seen, [read, json!(["Warning", "Stale", "too old", 6, {"component": "kubeloom"}])]);
}

#[tokio::test]
async fn any_name_and_any_message_will_do_with_or_without_a_namespace() {
    let Fixture { client, namespace, .. } = &Fixture::new().await;
    let name = format!(":Ü.{namespace}:{}", "x".repeat(240));
    let role = client.cluster_roles().create(&typed(json!({"metadata": {"name": name}}))).await.unwrap();
    client.object(&role).record_event("Checked", "é".repeat(5000)).await.unwrap();

    let [event] = &events_of(client, "ClusterRole", &role).await[..] else { panic!("not one Event") };
    assert_eq!(event.namespace().unwrap(), "default");
    assert_eq!(event.message, Some("é".repeat(510) + "..."));
}

#[tokio::test]
async fn a_namespace_that_is_being_deleted_does_not_stop_the_cleanup() {
    let fixture = Fixture::new().await;
    let map = fixture.client.object(&fixture.config_map("settings", json!({})).await);
    map.add_finalizer("example.com/hold").await.unwrap();
    fixture.client.namespaces().named(&fixture.namespace).delete().await.unwrap();
    map.wait_until(|map| map.metadata.deletion_timestamp.is_some()).await.unwrap();

    map.record_event("CleanedUp", "").await.unwrap();
    map.remove_finalizer("example.com/hold").await.unwrap();
    assert!(!map.exists().await.unwrap());
}

#[tokio::test]
async fn the_rights_to_create_and_patch_events_are_enough() {
    let cluster = Cluster::start().await.unwrap();
    let admin = Client::embedded(&cluster);
    let role = Rules::new(["create", "patch"], ["events"]).role(&admin, "recorder").await.unwrap();
    admin.roles().untyped().create(&role).await.unwrap();
    let binding = generate::role_binding("recorder", Role::Namespaced("recorder"), &[Subject::User("ann")]);
    admin.role_bindings().untyped().create(&binding).await.unwrap();
    let map = admin.config_maps().create(&build::config_map("settings").build()).await.unwrap();

    let ann = Client::embedded_as(&cluster, User::new("ann", ["operators"]));
    for _ in 0..2 {
        ann.object(&map).record_event("Read", "again").await.unwrap();
    }
    assert_eq!(events_of(&admin, "ConfigMap", &map).await[0].count, Some(2));
}
