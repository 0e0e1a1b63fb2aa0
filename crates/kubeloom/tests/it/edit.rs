//! Edits lose neither concurrent writes nor unknown fields, and never store less than they say.

use futures_util::future::try_join_all;
use kubeloom::kube::ResourceExt;
use kubeloom::{ErrorKind, Object};
use serde_json::json;

use crate::custom::{definition, manifests};
use crate::harness::{Fixture, deployment, typed};
use crate::scripted::{Scripted, ok, status};

#[tokio::test]
async fn concurrent_edits_all_count() {
    let it = Fixture::new().await;
    it.config_map("counter", json!({})).await;
    let counter = it.client.config_maps().named("counter");
    let increment = |_| counter.edit(|map| map.labels_mut().entry("tally".into()).or_default().push('i')).into_future();
    try_join_all((0..5).map(increment)).await.unwrap();
    assert_eq!(counter.require().await.unwrap().labels()["tally"], "iiiii");
}

#[tokio::test]
async fn a_change_that_fails_halfway_writes_nothing() {
    let it = Fixture::new().await;
    it.config_map("settings", json!({})).await;
    let settings = it.client.config_maps().named("settings");
    for (outcome, stored) in [(Err("halfway"), None), (Ok(()), Some(true))] {
        let edit = settings.try_edit(|map| {
            map.immutable = Some(true);
            outcome
        });
        assert_eq!(edit.await.unwrap().map(drop), outcome);
        assert_eq!(settings.require().await.unwrap().immutable, stored);
    }
}

#[tokio::test]
async fn fields_that_the_type_does_not_know_survive() {
    let containers = json!([{"name": "a", "novel": 1}, {"name": "b", "novel": 2}, {"name": "c", "novel": 3}]);
    let spec = json!({"containers": containers, "hostname": "old", "novel": true});
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"resourceVersion": "7"}, "spec": spec});
    let server = Scripted::replying([ok(pod), ok(json!({"spec": {"containers": []}}))]);
    let pod = server.client().pods().named("web");
    pod.edit(|pod| {
        let spec = pod.spec.as_mut().unwrap();
        spec.hostname = None;
        spec.containers.remove(0);
        spec.containers.reverse();
        spec.containers[0].image = Some("c:2".into());
    })
    .await
    .unwrap();
    let containers = json!([{"name": "c", "image": "c:2", "novel": 3}, {"name": "b", "novel": 2}]);
    let patch = json!({"metadata": {"resourceVersion": "7"}, "spec": {"containers": containers, "hostname": null}});
    assert_eq!(server.body(1), patch);
}

#[tokio::test]
async fn an_edit_that_changes_nothing_writes_nothing() {
    let server = Scripted::replying([ok(json!({"metadata": {"name": "web"}, "novel": 1}))]);
    server.client().pods().named("web").edit(|_| {}).await.unwrap();
    assert_eq!(server.lines().len(), 1);
}

#[tokio::test(start_paused = true)]
async fn endless_conflicts_end_the_edit() {
    let rounds = (0..11).flat_map(|_| [ok(json!({"metadata": {"resourceVersion": "1"}})), status(409, "Conflict")]);
    let pod = Scripted::replying(rounds).client().pods().named("web");
    assert!(pod.edit(|pod| pod.finalizers_mut().push("a".into())).await.unwrap_err().is_conflict());
}

#[tokio::test]
async fn a_change_that_the_server_would_ignore_is_refused_and_nothing_is_written() {
    let Fixture { client, namespace, .. } = &Fixture::new().await;
    client.deployments().create(&deployment("web")).await.unwrap();
    let web = client.deployments().named("web").untyped();
    let before = web.wait_ready().await.unwrap();
    let both = |it: &mut Object| (it["spec"]["paused"], it["status"]["collisionCount"]) = (json!(true), json!(3));
    let scale = web.subresource::<Object>("scale");
    let home = client.namespaces().named(namespace).untyped();
    for (edit, part) in [
        (web.edit(|it| it["status"]["collisionCount"] = json!(3)), "status"),
        (web.edit(|it| it["status"] = json!(null)), "status"),
        (web.edit(both), "status"),
        (web.status().edit(both), "spec.paused"),
        (web.status().edit(|it| it["metadata"]["labels"] = json!({"a": "b"})), "metadata.labels"),
        (scale.edit(|it| it["status"]["replicas"] = json!(9)), "status"),
        (web.edit(|it| it["metadata"]["generation"] = json!(9)), "metadata.generation"),
        (
            web.edit(|it| it["metadata"]["creationTimestamp"] = json!("2020-01-01T00:00:00Z")),
            "metadata.creationTimestamp",
        ),
        (home.edit(|it| it["spec"]["finalizers"] = json!([])), "spec"),
    ] {
        let error = edit.await.unwrap_err();
        assert!(error.kind() == ErrorKind::Invalid && error.message().contains(&format!(" {part},")), "{error}");
    }
    let after = web.status().edit(|it| it["status"]["collisionCount"] = json!(4)).await.unwrap();
    assert_eq!((&after["spec"], &after["status"]["collisionCount"]), (&before["spec"], &json!(4)));
}

#[tokio::test]
async fn a_custom_status_is_edited_directly_only_where_it_has_no_subresource() {
    let Fixture { client, .. } = &Fixture::new().await;
    let mut plain = definition("edit.example.com", "Plain", "Namespaced");
    plain["spec"]["versions"][0]["subresources"] = json!({});
    let object = |kind| json!({"apiVersion": "edit.example.com/v1", "kind": kind, "metadata": {"name": "a"}});
    let split = definition("edit.example.com", "Split", "Namespaced");
    client.apply(manifests(&[plain, split, object("Plain"), object("Split")])).await.unwrap();
    for (kind, expected) in [("Plain", Ok(json!({"done": false}))), ("Split", Err(ErrorKind::Invalid))] {
        let handle = client.dynamic_kind("edit.example.com/v1", kind).await.unwrap().named("a");
        let edited = handle.edit(|it| it["status"] = json!({"done": false})).await;
        assert_eq!(edited.map(|it| it["status"].clone()).map_err(|error| error.kind()), expected);
    }
}

#[tokio::test]
async fn a_value_that_the_server_stores_in_another_form_is_not_dropped() {
    let Fixture { client, .. } = &Fixture::new().await;
    client.secrets().create(&typed(json!({"metadata": {"name": "key"}}))).await.unwrap();
    let key = client.secrets().named("key").untyped();
    assert_eq!(key.edit(|it| it["stringData"] = json!({"a": "b"})).await.unwrap()["data"]["a"], "Yg==");

    client.deployments().create(&deployment("web")).await.unwrap();
    let web = client.deployments().named("web").untyped();
    let edit = web.edit(|it| {
        (it["spec"]["paused"], it["spec"]["revisionHistoryLimit"]) = (json!(false), json!(null));
        it["spec"]["template"]["spec"]["containers"][0]["resources"] = json!({"limits": {"cpu": "1000m"}});
    });
    assert_eq!(edit.await.unwrap()["spec"]["revisionHistoryLimit"], 10);
}

#[tokio::test]
async fn a_field_that_the_server_drops_is_an_error() {
    let pod = || ok(json!({"metadata": {"name": "web"}, "spec": {"containers": [{"name": "a"}]}}));
    let pod = Scripted::replying([pod(), pod()]).client().pods().named("web").untyped();
    let error = pod.edit(|it| it["spec"]["containers"][0]["gated"] = json!("on")).await.unwrap_err();
    assert_eq!(error.message(), "the server dropped spec.containers[0].gated, and took the rest of the edit");
}

#[tokio::test]
async fn an_object_with_raw_data_can_be_labelled() {
    let it = Fixture::new().await;
    let revisions = it.client.dynamic_kind("apps/v1", "ControllerRevision").await.unwrap();
    let revision = json!({"metadata": {"name": "first"}, "revision": 1, "data": {"run": "a && b <c\u{2028}"}});
    revisions.create(&typed(revision)).await.unwrap();
    let labelled = revisions.named("first").edit(|it| it["metadata"]["labels"] = json!({"a": "b"})).await.unwrap();
    assert_eq!(labelled["data"]["run"], "a && b <c\u{2028}");
}

#[tokio::test]
async fn a_value_that_only_moved_is_not_a_new_one_that_was_dropped() {
    let fixture = Fixture::new().await;
    let ports = json!([{"name": "a", "port": 80}, {"name": "b", "port": 81}]);
    let service = json!({"metadata": {"name": "web"}, "spec": {"type": "NodePort", "ports": ports}});
    fixture.client.services().create(&typed(service)).await.unwrap();
    let edit = fixture.client.services().named("web").edit(|service| {
        let spec = service.spec.as_mut().unwrap();
        spec.type_ = Some("ClusterIP".into());
        spec.ports.as_mut().unwrap().reverse();
    });
    assert_eq!(edit.await.unwrap().spec.unwrap().ports.unwrap()[0].port, 81);
}
