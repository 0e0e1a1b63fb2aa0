//! A CRD's upgrade: new, removed and webhook-converted versions, and what they do to objects and their managers.
//!
//! The answers are those of Kubernetes 1.34.3, with a conversion webhook that cannot be reached.

use kubeloom_api::json::ValueExt;
use kubeloom_cluster::Cluster;
use serde_json::{Value, json};

use super::{APPLY, DEFINITIONS, OWN, definition, version};
use crate::harness::{Answer, Harness, names};

const NO_WEBHOOK: &str = r#"service "a" not found"#;

/// A version whose `spec` has the count `replicas` and these `fields`.
fn named(name: &str, storage: bool, mut fields: Value) -> Value {
    fields.set("replicas", json!({"type": "integer"}));
    let mut own = version(json!({"type": "object", "properties": fields}));
    own.set("name", name);
    own.set("storage", storage);
    own
}

fn plain(name: &str, storage: bool) -> Value {
    named(name, storage, json!({}))
}

fn path(version: &str, rest: &str) -> String {
    format!("/apis/a.test/{version}/namespaces/default/probes{rest}")
}

/// Each entry of `managedFields`, as `manager version`.
fn managers(object: &Value) -> Vec<String> {
    let spell =
        |entry: &Value| format!("{} {}", entry["manager"].text(), entry["apiVersion"].text().replace("a.test/", ""));
    object["metadata"]["managedFields"].items().iter().map(spell).collect()
}

async fn start(versions: &[Value]) -> Harness {
    let api = Harness::start().await;
    define(&api, versions).await;
    api
}

async fn define(api: &Harness, versions: &[Value]) {
    let mut own = definition("a.test", Value::Null);
    own.field("spec").set("versions", versions);
    api.post(DEFINITIONS, own).await.ok();
    api.settle().await;
}

async fn redefine(api: &Harness, versions: &[Value]) {
    api.patch(OWN, json!({"spec": {"versions": versions}})).await.ok();
    api.settle().await;
}

/// Leaves only `v2`, whether or not the objects have been migrated.
async fn remove_v1(api: &Harness) {
    api.patch(&format!("{OWN}/status"), json!({"status": {"storedVersions": ["v2"]}})).await.ok();
    redefine(api, &[plain("v2", true)]).await;
}

async fn add_webhook(api: &Harness) {
    let webhook =
        json!({"conversionReviewVersions": ["v1"], "clientConfig": {"service": {"namespace": "a", "name": "a"}}});
    api.patch(OWN, json!({"spec": {"conversion": {"strategy": "Webhook", "webhook": webhook}}})).await.ok();
}

async fn apply(api: &Harness, version: &str, name: &str, manager: &str, spec: Value) -> Answer {
    let object =
        json!({"apiVersion": format!("a.test/{version}"), "kind": "Probe", "metadata": {"name": name}, "spec": spec});
    api.patch_as(APPLY, &path(version, &format!("/{name}?fieldManager={manager}")), object).await
}

/// Writes an object back as it was read, and says whether that changed its `resourceVersion`.
async fn write_back(api: &Harness, path: &str) -> bool {
    let read = api.get(path).await.ok();
    api.put(path, read.clone()).await.ok()["metadata"]["resourceVersion"] != read["metadata"]["resourceVersion"]
}

#[tokio::test]
async fn an_object_stays_in_its_version_until_it_is_written() {
    let (api, a) = (start(&[plain("v1", true)]).await, path("v2", "/a"));
    apply(&api, "v1", "a", "sync", json!({"replicas": 1})).await.ok();
    redefine(&api, &[plain("v1", false), named("v2", true, json!({"mode": {"type": "string", "default": "shut"}}))])
        .await;
    assert_eq!(api.get(&a).await.ok()["spec"], json!({"replicas": 1}));

    assert!(write_back(&api, &path("v1", "/a")).await);
    assert_eq!(api.get(&a).await.ok()["spec"], json!({"replicas": 1, "mode": "shut"}));
    assert!(!write_back(&api, &path("v1", "/a")).await);
}

#[tokio::test]
async fn an_object_that_is_left_in_a_removed_version_cannot_be_read_even_after_a_restart() {
    let folder = tempfile::tempdir().unwrap();
    let open = async || Harness::of(Cluster::builder().nodes(0).data_dir(folder.path()).start().await.unwrap());
    let api = open().await;
    define(&api, &[plain("v1", true)]).await;
    for name in ["early", "left"] {
        apply(&api, "v1", name, "sync", json!({"replicas": 1})).await.ok();
    }
    redefine(&api, &[plain("v1", false), plain("v2", true)]).await;
    assert!(write_back(&api, &path("v2", "/early")).await);
    remove_v1(&api).await;
    drop(api);

    let api = open().await;
    let refusals = [
        api.get(&path("v2", "/left")).await,
        api.get(&path("v2", "/left/scale")).await,
        api.get(&path("v2", "")).await,
        api.get(&path("v2", "?labelSelector=a=b")).await,
        api.get(&path("v2", "?watch=true")).await,
        api.patch(&path("v2", "/left"), json!({})).await,
        api.delete(&path("v2", "/left")).await,
        api.delete(&path("v2", "")).await,
    ];
    for answer in refusals {
        assert_eq!(answer.refused(500), "request to convert CR from an invalid group/version: a.test/v1");
    }
    for query in ["?limit=1", "?fieldSelector=metadata.name=early"] {
        assert_eq!(names(&api.list(&path("v2", query)).await), ["early"]);
    }
    redefine(&api, &[plain("v1", false), plain("v2", true)]).await;
    assert_eq!(api.list(&path("v2", "")).await.len(), 2);
}

#[tokio::test]
async fn a_manager_in_a_removed_version_fails_an_apply_and_is_cleared_by_any_other_write() {
    let api = start(&[plain("v1", false), plain("v2", true)]).await;
    for name in ["a", "b", "moved"] {
        apply(&api, "v1", name, "sync", json!({"replicas": 1})).await.ok();
    }
    apply(&api, "v2", "moved", "sync", json!({"replicas": 1})).await.ok();
    remove_v1(&api).await;

    apply(&api, "v2", "moved", "sync", json!({"replicas": 2})).await.ok();
    for manager in ["sync", "other"] {
        let message = apply(&api, "v2", "a", manager, json!({"replicas": 1})).await.refused(500);
        assert_eq!(message, "request to convert CR to an invalid group/version: a.test/v1");
    }
    api.patch(&path("v2", "/a/status"), json!({"status": {"replicas": 1}})).await.ok();
    api.patch(&path("v2", "/b/scale"), json!({"spec": {"replicas": 2}})).await.ok();
    for name in ["/a", "/b"] {
        assert_eq!(managers(&api.get(&path("v2", name)).await.ok()), [""; 0]);
    }
    let applied = apply(&api, "v2", "a", "sync", json!({"replicas": 1})).await.ok();
    assert_eq!(managers(&applied), ["sync v2", "before-first-apply v2"]);
}

#[tokio::test]
async fn an_apply_must_fit_the_version_of_every_manager() {
    let api = start(&[plain("v1", false), named("v2", true, json!({"mode": {"type": "string"}}))]).await;
    apply(&api, "v1", "a", "sync", json!({"replicas": 1})).await.ok();
    apply(&api, "v2", "a", "second", json!({"replicas": 1})).await.ok();
    let cases = [
        ("third", "failed to convert new object"),
        ("sync", "failed to prune fields: failed to convert merged object to last applied version"),
        (
            "second",
            "failed to prune fields: failed add back owned items: failed to convert merged object at version a.test/v1",
        ),
    ];
    for (manager, step) in cases {
        let message = apply(&api, "v2", "a", manager, json!({"mode": "open"})).await.refused(500);
        assert_eq!(message, format!("{step}: .spec.mode: field not declared in schema"));
    }
    let patched = api.patch(&path("v2", "/a"), json!({"spec": {"mode": "open"}})).await.ok();
    assert_eq!(managers(&patched), [""; 0]);
}

#[tokio::test]
async fn a_new_default_fails_an_apply_while_a_manager_is_in_the_older_version() {
    let api =
        start(&[plain("v1", false), named("v2", true, json!({"mode": {"type": "string", "default": "shut"}}))]).await;
    apply(&api, "v1", "a", "sync", json!({"replicas": 1})).await.ok();
    let message = apply(&api, "v2", "a", "sync", json!({"replicas": 2})).await.refused(500);
    assert_eq!(message, ".spec.mode: field not declared in schema");
    apply(&api, "v1", "a", "sync", json!({"replicas": 2})).await.ok();
}

#[tokio::test]
async fn a_changed_schema_changes_what_can_be_applied() {
    let with = |size: &str, map_type: &str| {
        let tags =
            json!({"type": "object", "additionalProperties": {"type": "string"}, "x-kubernetes-map-type": map_type});
        [named("v1", true, json!({"size": {"type": size}, "tags": tags}))]
    };
    let api = start(&with("string", "granular")).await;
    apply(&api, "v1", "sized", "sync", json!({"size": "1"})).await.ok();
    apply(&api, "v1", "tagged", "sync", json!({"tags": {"a": "1"}})).await.ok();
    redefine(&api, &with("integer", "atomic")).await;

    assert_eq!(
        apply(&api, "v1", "sized", "sync", json!({"size": 1})).await.refused(500),
        "failed to create typed live object (default/sized; a.test/v1, Kind=Probe): \
         .spec.size: expected numeric (int or float), got string"
    );
    assert_eq!(
        apply(&api, "v1", "tagged", "other", json!({"tags": {"b": "1"}})).await.refused(409),
        r#"Apply failed with 1 conflict: conflict with "sync": .spec.tags"#
    );
}

#[tokio::test]
async fn only_the_requests_that_need_a_conversion_webhook_are_refused() {
    let api = start(&[plain("v1", true), plain("v2", false)]).await;
    add_webhook(&api).await;
    assert!(api.list(&path("v2", "")).await.is_empty());
    let mut watch = api.watch(&path("v2", "?watch=true")).await;
    let stored = apply(&api, "v1", "a", "sync", json!({"replicas": 1})).await;
    assert_eq!((stored.code, stored.warnings().len()), (201, 0));

    let event = watch.next().await.unwrap();
    assert_eq!((event["type"].text(), event["object"]["code"].int()), ("ERROR", 500));
    assert_eq!(watch.next().await, None);
    api.get(&path("v2", "/absent")).await.refused(404);
    let new = json!({"apiVersion": "a.test/v2", "kind": "Probe", "metadata": {"name": "b"}});
    let refusals = [
        api.get(&path("v2", "/a")).await,
        api.get(&path("v2", "")).await,
        api.get(&path("v2", "?watch=true")).await,
        api.post(&path("v2", "?dryRun=All"), new).await,
        api.patch(&path("v2", "/a"), json!({})).await,
        apply(&api, "v2", "b", "sync", json!({})).await,
        api.delete(&path("v2", "/a")).await,
        api.delete(&path("v2", "")).await,
    ];
    for message in refusals.map(|answer| answer.refused(500)) {
        assert!(message.starts_with("conversion webhook for a.test/v") && message.contains(NO_WEBHOOK), "{message}");
    }

    redefine(&api, &[plain("v1", false), plain("v2", true)]).await;
    api.get(&path("v1", "/a")).await.ok();
    api.get(&path("v2", "/a")).await.refused(500);
    api.patch(&path("v1", "/a"), json!({"spec": {"replicas": 2}})).await.refused(500);
    api.delete(&path("v1", "/a")).await.refused(500);
    apply(&api, "v2", "b", "sync", json!({})).await.ok();
}

#[tokio::test]
async fn a_manager_in_another_version_needs_the_webhook_too() {
    let api = start(&[plain("v1", true), plain("v2", false)]).await;
    apply(&api, "v2", "a", "sync", json!({"replicas": 1})).await.ok();
    add_webhook(&api).await;
    assert!(apply(&api, "v1", "a", "sync", json!({"replicas": 2})).await.refused(500).contains(NO_WEBHOOK));
    let patched = api.patch(&path("v1", "/a"), json!({"spec": {"replicas": 2}})).await;
    assert!(patched.warnings()[0].starts_with("managedFields were cleared"));
    assert_eq!(managers(&patched.ok()), [""; 0]);
}

#[tokio::test]
async fn controllers_need_no_conversion_and_lose_no_field() {
    const MAPS: &str = "/api/v1/namespaces/default/configmaps";
    let older = |storage| named("v1", storage, json!({"legacy": {"type": "string"}}));
    for is_removed in [false, true] {
        let api = start(&[older(true), plain("v2", false)]).await;
        api.post("/api/v1/namespaces", json!({"metadata": {"name": "doomed"}})).await.ok();
        for (namespace, name) in [("default", "collected"), ("default", "orphaned"), ("doomed", "emptied")] {
            let uid = api.post(MAPS, json!({"metadata": {"name": name}})).await.ok()["metadata"]["uid"].clone();
            let owners = (namespace == "default")
                .then(|| json!([{"apiVersion": "v1", "kind": "ConfigMap", "name": name, "uid": uid}]));
            let metadata = json!({"name": name, "ownerReferences": owners});
            let object =
                json!({"apiVersion": "a.test/v1", "kind": "Probe", "metadata": metadata, "spec": {"legacy": "kept"}});
            api.post(&format!("/apis/a.test/v1/namespaces/{namespace}/probes?fieldManager=maker"), object).await.ok();
        }
        redefine(&api, &[older(false), plain("v2", true)]).await;
        add_webhook(&api).await;
        if is_removed {
            remove_v1(&api).await;
        }
        for doomed in [
            &format!("{MAPS}/collected"),
            &format!("{MAPS}/orphaned?propagationPolicy=Orphan"),
            "/api/v1/namespaces/doomed",
        ] {
            api.delete(doomed).await.ok();
        }
        api.settle().await;
        api.get("/api/v1/namespaces/doomed").await.refused(404);

        redefine(&api, &[older(false), plain("v2", true)]).await;
        let left = api.list("/apis/a.test/v1/probes").await;
        assert_eq!((names(&left), managers(&left[0])), (vec!["orphaned"], vec!["maker v1".to_owned()]));
        assert_eq!(
            (&left[0]["spec"], &left[0]["metadata"]["ownerReferences"]),
            (&json!({"legacy": "kept"}), &Value::Null)
        );
        api.delete(OWN).await.ok();
        api.settle().await;
        api.get(OWN).await.refused(404);
    }
}

#[tokio::test]
async fn stored_versions_are_checked_when_the_definition_changes_and_not_in_its_status() {
    let api = start(&[plain("v1", true)]).await;
    api.patch(&format!("{OWN}/status"), json!({"status": {"storedVersions": ["v0"]}})).await.ok();
    let message = api.patch(OWN, json!({"metadata": {"labels": {"a": "b"}}})).await.refused(422);
    assert!(
        message.contains(r#"status.storedVersions[0]: Invalid value: "v0": missing from spec.versions"#),
        "{message}"
    );
}
