//! The verbs on one object.

use std::time::Duration;

use kubeloom::k8s_openapi::api::autoscaling::v1::Scale;
use kubeloom::k8s_openapi::api::core::v1::ConfigMap;
use kubeloom::kube::{self, ResourceExt};
use kubeloom::{ErrorKind, FieldValidation, Patch};
use serde_json::json;

use crate::harness::{Fixture, deployment, typed};
use crate::scripted::{Scripted, absent, ok, status};

#[tokio::test]
async fn an_object_is_created_read_replaced_and_deleted() {
    let it = Fixture::new().await;
    let settings = it.client.config_maps().named("settings");
    assert_eq!(settings.get().await.unwrap(), None);
    assert!(!settings.exists().await.unwrap());
    assert!(settings.require().await.unwrap_err().is_not_found());

    let created = it.config_map("settings", json!({})).await;
    assert!(settings.exists().await.unwrap());
    assert_eq!(settings.require().await.unwrap(), created);
    let again = ConfigMap { metadata: typed(json!({"name": "settings"})), ..ConfigMap::default() };
    assert!(it.client.config_maps().create(&again).await.unwrap_err().is_already_exists());

    let emptied = ConfigMap { data: None, ..created };
    assert_eq!(settings.replace(&emptied).await.unwrap().data, None);
    assert!(settings.replace(&emptied).await.unwrap_err().is_conflict());

    assert!(settings.delete().if_uid("another").await.unwrap_err().is_conflict());
    settings.delete().wait().await.unwrap();
    assert!(settings.delete().await.unwrap_err().is_not_found());
    settings.delete().if_exists().await.unwrap();
}

#[tokio::test]
async fn the_server_patches_as_the_offline_functions_do() {
    let it = Fixture::new().await;
    let deployments = it.client.deployments().untyped();
    let proxy = json!({"spec": {"template": {"spec": {"containers": [{"name": "proxy", "image": "proxy:2"}]}}}});
    let operation = json!({"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": "app:2"});
    for (name, patch, expected) in [
        ("strategic", Patch::strategic(proxy.clone()), vec!["app:1", "proxy:2"]),
        ("merge", Patch::merge(proxy), vec!["proxy:2"]),
        ("json", Patch::json(json!([operation])), vec!["app:2", "proxy:1"]),
    ] {
        let offline = patch.applied_to(deployments.create(&deployment(name)).await.unwrap().into()).unwrap();
        for patched in [offline, deployments.named(name).patch(patch).await.unwrap().into()] {
            let containers = patched["spec"]["template"]["spec"]["containers"].as_array().unwrap();
            assert_eq!(containers.iter().map(|it| &it["image"]).collect::<Vec<_>>(), expected, "{name}");
        }
    }
}

#[tokio::test]
async fn labels_and_annotations_are_set_and_removed() {
    let it = Fixture::new().await;
    it.config_map("settings", json!({"old": "1"})).await;
    let settings = it.client.config_maps().named("settings");
    settings.label("example.com/tier", "web").await.unwrap();
    settings.annotate("note", "a \"quoted\" ~/text").await.unwrap();
    let changed = settings.unlabel("old").await.unwrap();
    assert_eq!(json!(changed.labels()), json!({"example.com/tier": "web"}));
    assert_eq!(changed.annotations()["note"], "a \"quoted\" ~/text");
    assert!(settings.unannotate("note").await.unwrap().annotations().is_empty());
}

#[tokio::test]
async fn a_dry_run_stores_nothing() {
    let it = Fixture::new().await;
    let stored = it.config_map("settings", json!({})).await;
    let maps = it.client.config_maps();
    maps.create(&typed(json!({"metadata": {"name": "other"}}))).dry_run().await.unwrap();
    assert_eq!(maps.named("settings").label("a", "b").dry_run().await.unwrap().labels()["a"], "b");
    maps.named("settings").edit(|map| map.data = None).dry_run().await.unwrap();
    maps.named("settings").delete().dry_run().wait().await.unwrap();
    assert_eq!(maps.named("settings").get().await.unwrap(), Some(stored));
    assert_eq!(maps.named("other").get().await.unwrap(), None);
}

#[tokio::test]
async fn unknown_fields_are_refused_unless_a_warning_is_asked_for() {
    let it = Fixture::new().await;
    let (sender, warnings) = std::sync::mpsc::channel();
    let builder = kubeloom::Client::builder().on_warning(move |text| sender.send(text.to_owned()).unwrap());
    let maps = it.connect(builder).await.config_maps().untyped();
    let misspelt = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "date": {}}).into();
    assert_eq!(maps.create(&misspelt).await.unwrap_err().kind(), ErrorKind::Invalid);
    maps.create(&misspelt).field_validation(FieldValidation::Warn).await.unwrap();
    assert_eq!(warnings.try_iter().collect::<Vec<_>>(), ["unknown field \"date\""]);
}

#[tokio::test]
async fn subresources_are_read_and_written() {
    let it = Fixture::new().await;
    it.client.deployments().create(&deployment("web")).await.unwrap();
    let web = it.client.deployments().named("web");
    let scale = web.subresource::<Scale>("scale");
    scale.edit(|scale| scale.spec.get_or_insert_default().replicas = Some(1)).await.unwrap();
    assert_eq!(web.require().await.unwrap().spec.unwrap().replicas, Some(1));
    let edited = web.status().edit(|web| web.status.get_or_insert_default().collision_count = Some(7)).await.unwrap();
    assert_eq!(edited.status.unwrap().collision_count, Some(7));
}

#[tokio::test]
async fn a_delete_that_cannot_finish_names_the_finalizer() {
    let it = Fixture::new().await;
    it.config_map("held", json!({})).await;
    let held = it.client.config_maps().named("held");
    held.edit(|map| map.finalizers_mut().push("example.com/hold".into())).await.unwrap();

    let error = held.delete().wait().timeout(Duration::ZERO).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Timeout);
    assert!(error.to_string().contains("example.com/hold"), "{error}");

    let release = held.edit(|map| map.finalizers_mut().clear());
    tokio::try_join!(held.delete().if_exists().wait().into_future(), release.into_future()).unwrap();
    assert!(!held.exists().await.unwrap());
}

#[tokio::test(start_paused = true)]
async fn a_delete_polls_if_it_may_not_watch_and_stops_at_a_successor() {
    let pod = |uid| ok(json!({"metadata": {"name": "a", "uid": uid}}));
    for last in [absent("a"), pod("new")] {
        let server = Scripted::replying([pod("old"), status(403, "Forbidden"), pod("old"), last]);
        server.client().pods().named("a").delete().wait().await.unwrap();
        assert_eq!(server.lines().len(), 4);
    }
}

#[tokio::test]
async fn a_delete_always_states_its_propagation() {
    let server = Scripted::routing(|_| ok(json!({"kind": "Status"})));
    let job = server.client().jobs().named("nightly");
    job.delete().await.unwrap();
    job.delete().orphan().await.unwrap();
    job.delete().foreground().grace_period(Duration::from_millis(1)).await.unwrap();
    assert_eq!(server.body(0), json!({"propagationPolicy": "Background"}));
    assert_eq!(server.body(1), json!({"propagationPolicy": "Orphan"}));
    assert_eq!(server.body(2), json!({"propagationPolicy": "Foreground", "gracePeriodSeconds": 1}));
}

#[tokio::test]
async fn an_apply_names_its_object_and_its_manager() {
    let server = Scripted::replying([ok(json!({}))]);
    let web = server.client().deployments().named("web");
    web.apply(&json!({"spec": {"replicas": 2}})).field_manager("a&b").force_conflicts().await.unwrap();
    let path = "/apis/apps/v1/namespaces/default/deployments/web";
    assert_eq!(server.lines(), [format!("PATCH {path}?fieldManager=a%26b&fieldValidation=Strict&force=true")]);
    assert_eq!(server.header(0, "content-type"), "application/apply-patch+yaml");
    assert_eq!(
        server.body(0),
        json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}, "spec": {"replicas": 2}})
    );
}

#[tokio::test]
async fn kube_works_on_the_same_connection() {
    let it = Fixture::new().await;
    let created = it.config_map("shared", json!({})).await;
    let api = kube::Api::<ConfigMap>::default_namespaced(it.client.clone().into());
    assert_eq!(api.get("shared").await.unwrap(), created);
}

#[tokio::test]
async fn a_job_takes_its_pods_along_and_an_orphaning_delete_leaves_them() {
    let Fixture { client, .. } = &Fixture::new().await;
    let mut controller: serde_json::Value = deployment("web");
    controller["spec"]["selector"] = json!({"app": "web"});
    let controller = typed(json!({"metadata": controller["metadata"], "spec": controller["spec"]}));
    client.replication_controllers().create(&controller).await.unwrap();
    client.replication_controllers().named("web").scale(1).await.unwrap();
    client.jobs().submit(&crate::jobs::job("nightly")).await.unwrap();
    let (kept, taken) = (client.pods().labelled("app", "web"), client.pods().labelled("job-name", "nightly"));
    kept.wait_created().await.unwrap();
    taken.wait_created().await.unwrap();

    client.replication_controllers().named("web").delete().orphan().wait().await.unwrap();
    client.jobs().named("nightly").delete().await.unwrap();
    taken.wait_deleted().await.unwrap();
    let owners: Vec<_> = kept.list().metadata().await.unwrap().into_iter().map(|pod| pod.owner_references).collect();
    assert_eq!(owners, [None]);
}

#[tokio::test]
async fn a_delete_needs_all_its_preconditions() {
    let fixture = Fixture::new().await;
    let stale = fixture.config_map("settings", json!({})).await.metadata.resource_version.unwrap();
    let settings = fixture.client.config_maps().named("settings");
    let now = settings.label("tier", "web").await.unwrap().metadata;
    let (uid, fresh) = (now.uid.unwrap(), now.resource_version.unwrap());

    for (uid, revision) in [(&*uid, &*stale), (&uid, ""), ("another", &fresh), ("", &fresh)] {
        let error = settings.delete().if_uid(uid).if_resource_version(revision).await.unwrap_err();
        assert!(error.is_conflict(), "{error}");
    }
    settings.delete().if_uid(uid).if_resource_version(fresh).await.unwrap();
    assert!(!settings.exists().await.unwrap());
}
