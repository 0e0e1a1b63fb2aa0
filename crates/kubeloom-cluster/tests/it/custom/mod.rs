//! CustomResourceDefinitions, and the life of their objects.

mod depth;
mod recorded;
mod rules;
mod versions;

use kubeloom_api::json::ValueExt;
use kubeloom_api::patch;
use serde_json::{Value, json};

use crate::harness::{Harness, STRATEGIC};

const APPLY: &str = "application/apply-patch+yaml";
const TABLE: &str = "application/json;as=Table;v=v1;g=meta.k8s.io";
const DEFINITIONS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const OWN: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/probes.a.test";
pub const PROBES: &str = "/apis/a.test/v1/namespaces/default/probes";

fn definition(group: &str, version: Value) -> Value {
    let names = json!({"plural": "probes", "kind": "Probe"});
    json!({
        "metadata": {"name": format!("probes.{group}")},
        "spec": {"group": group, "scope": "Namespaced", "names": names, "versions": [version]},
    })
}

/// A version with both subresources, whose objects' `spec` has this schema.
pub fn version(spec: Value) -> Value {
    let status = json!({"type": "object", "properties": {"replicas": {"type": "integer"}}});
    let scale = json!({"specReplicasPath": ".spec.replicas", "statusReplicasPath": ".status.replicas"});
    json!({
        "name": "v1", "served": true, "storage": true, "subresources": {"status": {}, "scale": scale},
        "schema": {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec, "status": status}}},
    })
}

pub fn sized() -> Value {
    version(json!({"type": "object", "properties": {"size": {"type": "integer"}}}))
}

pub fn probe(spec: Value) -> Value {
    json!({"apiVersion": "a.test/v1", "kind": "Probe", "metadata": {"name": "a"}, "spec": spec})
}

pub async fn cluster_with(version: Value) -> Harness {
    let api = Harness::start().await;
    api.post(DEFINITIONS, definition("a.test", version)).await.ok();
    api.settle().await;
    api
}

#[tokio::test]
async fn a_definition_is_served_at_once_with_its_columns_scale_and_fields() {
    let mut own = sized();
    own.field("subresources").field("scale").set("specReplicasPath", ".spec.size");
    own.set("selectableFields", json!([{"jsonPath": ".spec.size"}]));
    own.set("additionalPrinterColumns", json!([{"name": "Size", "type": "integer", "jsonPath": ".spec.size"}]));
    let api = cluster_with(own).await;
    api.post(PROBES, probe(json!({"size": 1}))).await.ok();
    api.patch(&format!("{PROBES}/a/scale"), json!({"spec": {"replicas": 4}})).await.ok();

    assert_eq!(api.list(&format!("{PROBES}?fieldSelector=spec.size=4")).await[0]["kind"], "Probe");
    assert!(api.list(&format!("{PROBES}?fieldSelector=spec.size=1")).await.is_empty());
    let table = api.send("GET", PROBES, &[("accept", TABLE)], "").await.ok();
    assert_eq!(table["rows"][0]["cells"], json!(["a", 4]));
    api.patch_as(STRATEGIC, &format!("{PROBES}/a"), json!({})).await.refused(415);
    assert!(api.get("/openapi/v3/apis/a.test/v1").await.ok()["components"]["schemas"]["test.a.v1.Probe"].is_object());
}

#[tokio::test]
async fn versions_share_objects_and_the_best_is_preferred() {
    let (api, mut next, mut first) = (cluster_with(sized()).await, version(json!({"type": "object"})), sized());
    api.post(PROBES, probe(json!({"size": 1}))).await.ok();
    patch::merge(&mut next, &json!({"name": "v2", "storage": false}));
    first.set("deprecated", true);
    api.patch(OWN, json!({"spec": {"versions": [first, next]}})).await.ok();

    assert_eq!(api.get("/apis/a.test").await.ok()["preferredVersion"]["version"], "v2");
    let seen = api.get("/apis/a.test/v2/namespaces/default/probes/a").await.ok();
    assert_eq!((seen["apiVersion"].text(), &seen["spec"]), ("a.test/v2", &json!({})));
    assert_eq!(api.get(PROBES).await.warnings(), ["a.test/v1 Probe is deprecated; use a.test/v2 Probe"]);
}

#[tokio::test]
async fn a_taken_name_is_given_once_it_is_free() {
    let (api, mut rival) = (cluster_with(sized()).await, definition("a.test", sized()));
    patch::merge(&mut rival, &json!({"metadata": {"name": "rivals.a.test"}, "spec": {"names": {"plural": "rivals"}}}));
    api.post(DEFINITIONS, rival).await.ok();
    api.settle().await;
    let status = &api.get(&format!("{DEFINITIONS}/rivals.a.test")).await.ok()["status"];
    assert_eq!(status["conditions"][0]["reason"], "ListKindConflict");
    api.get("/apis/a.test/v1/rivals").await.refused(404);

    api.delete(OWN).await.ok();
    api.settle().await;
    api.get("/apis/a.test/v1/rivals").await.ok();
}

#[tokio::test]
async fn deleting_a_definition_deletes_its_objects_and_their_dependents_and_ends_watches() {
    const OWNED: &str = "/api/v1/namespaces/default/configmaps";
    let api = cluster_with(sized()).await;
    let uid = api.post(PROBES, probe(json!({}))).await.ok()["metadata"]["uid"].clone();
    let owner = json!({"apiVersion": "a.test/v1", "kind": "Probe", "name": "a", "uid": uid});
    api.post(OWNED, json!({"metadata": {"name": "owned", "ownerReferences": [owner]}})).await.ok();
    let mut watch = api.watch(&format!("{PROBES}?watch=true")).await;
    api.delete(OWN).await.ok();
    api.settle().await;

    assert_eq!([watch.summary().await, watch.summary().await], ["ADDED a", "DELETED a"]);
    assert_eq!(watch.next().await, None);
    for path in [OWN, PROBES, &format!("{OWNED}/owned")] {
        api.get(path).await.refused(404);
    }
}

#[tokio::test]
async fn a_dependent_that_cannot_be_deleted_does_not_keep_its_owners_crd() {
    let (api, mut crd) = (Harness::start().await, definition("a.test", sized()));
    crd["spec"]["scope"] = "Cluster".into();
    api.post(DEFINITIONS, crd).await.ok();
    let uid = api.post("/apis/a.test/v1/probes", probe(json!({}))).await.ok()["metadata"]["uid"].clone();
    let owner = json!({"apiVersion": "a.test/v1", "kind": "Probe", "name": "a", "uid": uid});
    api.patch("/api/v1/namespaces/default", json!({"metadata": {"ownerReferences": [owner]}})).await.ok();
    api.delete(OWN).await.ok();
    api.settle().await;
    api.get(OWN).await.refused(404);
}

#[tokio::test]
async fn objects_that_outlast_their_crd_do_not_keep_their_namespace() {
    const SHOP: &str = "/api/v1/namespaces/shop";
    let (api, mut held) = (cluster_with(sized()).await, probe(json!({})));
    held["metadata"]["finalizers"] = json!(["a.test/hold"]);
    api.post("/api/v1/namespaces", json!({"metadata": {"name": "shop"}})).await.ok();
    api.post("/apis/a.test/v1/namespaces/shop/probes", held).await.ok();
    for path in [SHOP, OWN] {
        api.delete(path).await.ok();
        api.settle().await;
        api.get(path).await.ok();
    }
    api.patch(OWN, json!({"metadata": {"finalizers": null}})).await.ok();
    api.settle().await;
    api.get(SHOP).await.refused(404);
}

#[tokio::test]
async fn a_subresource_that_is_not_defined_is_reported_as_a_missing_object() {
    let mut own = sized();
    own.unset("subresources");
    let api = cluster_with(own).await;
    api.post(PROBES, probe(json!({}))).await.ok();
    for subresource in ["status", "scale", "other"] {
        let message = api.get(&format!("{PROBES}/a/{subresource}")).await.refused(404);
        assert_eq!(message, r#"probes.a.test "a" not found"#);
    }
}

#[tokio::test]
async fn a_definition_takes_no_prefix_for_its_name() {
    let mut own = definition("a.test", sized());
    own.field("metadata").set("generateName", "web");
    let message = Harness::start().await.post(DEFINITIONS, own).await.refused(422);
    let why = r#"metadata.generateName: Invalid value: "web": must be spec.names.plural+"."+spec.group"#;
    assert!(message.ends_with(why), "{message}");
}

#[tokio::test]
async fn a_costly_rule_is_stopped() {
    let rule = json!({"rule": "self.all(a, self.all(b, self.all(c, a + b + c + a + b + c + a + b + c >= 0)))"});
    let api = cluster_with(version(
        json!({"type": "array", "maxItems": 60, "items": {"type": "integer"}, "x-kubernetes-validations": [rule]}),
    ))
    .await;
    assert!(api.post(PROBES, probe(json!(vec![1; 60]))).await.refused(422).contains("cost limit exceeded"));
}

#[tokio::test]
async fn a_null_is_dropped_from_a_create_but_refused_in_an_apply() {
    let (api, object) = (cluster_with(sized()).await, probe(json!({"size": null})));
    let path = format!("{PROBES}/a?fieldManager=test");
    api.patch_as(APPLY, &path, object.clone()).await.refused(422);
    assert_eq!(api.post(PROBES, object).await.ok()["spec"], json!({}));
}

#[tokio::test]
async fn any_field_may_be_applied_to_an_object_that_declares_none() {
    let (bare, closed) = (json!({"type": "object"}), json!({"type": "object", "additionalProperties": false}));
    let api = cluster_with(version(json!({"type": "object", "properties": {"bare": bare, "closed": closed}}))).await;
    let path = format!("{PROBES}/a?fieldManager=test&fieldValidation=Strict");
    let applied = api.patch_as(APPLY, &path, probe(json!({"bare": {"a": 1}}))).await.ok();
    assert_eq!(applied["spec"], json!({"bare": {}}));
    assert_eq!(applied["metadata"]["managedFields"][0]["fieldsV1"], json!({"f:spec": {"f:bare": {"f:a": {}}}}));
    let again = api.patch_as(APPLY, &path, probe(json!({"bare": {"a": 1}}))).await.ok();
    assert_eq!(again["metadata"]["generation"], 2, "the field is pruned only after it has counted as a change");
    let message = api.patch_as(APPLY, &path, probe(json!({"closed": {"a": 1}}))).await.refused(500);
    assert!(message.ends_with(".spec.closed.a: field not declared in schema"), "{message}");
}

#[tokio::test]
async fn an_embedded_resource_is_decoded_and_checked_as_an_object_is() {
    let embedded = json!({
        "type": "object", "x-kubernetes-embedded-resource": true, "x-kubernetes-preserve-unknown-fields": true,
    });
    let api = cluster_with(version(json!({"type": "object", "additionalProperties": embedded}))).await;
    let cases = [
        (
            json!({"metadata": {"name": 1}}),
            400,
            r#"spec[k].metadata: Invalid value: {"name":1}: json: cannot unmarshal"#,
        ),
        (json!({"metadata": {"colour": "red"}}), 400, r#"unknown field "spec[k].metadata.colour""#),
        (json!({"kind": 1}), 400, "spec[k].kind: Invalid value: 1: must be a string"),
        (json!({"kind": ""}), 422, r#"spec[k].kind: Invalid value: "": must not be empty"#),
        (json!({"kind": null}), 422, "spec[k].kind: Required value"),
        (
            json!({"metadata": {"generateName": "a/b"}}),
            422,
            r#"generateName: Invalid value: "a/b": may not contain '/'"#,
        ),
        (json!({"metadata": {"namespace": "A b"}}), 422, "spec[k].metadata.namespace: Invalid value"),
        (json!({"metadata": {"finalizers": ["a b"]}}), 422, "spec[k].metadata.finalizers: Invalid value"),
    ];
    for (change, code, words) in cases {
        let mut inner = json!({"apiVersion": "v1", "kind": "Pod"});
        patch::merge(&mut inner, &change);
        let message =
            api.post(&format!("{PROBES}?fieldValidation=Strict"), probe(json!({"k": inner}))).await.refused(code);
        assert!(message.contains(words), "{message}");
    }
}

#[tokio::test]
async fn a_string_column_shows_its_first_match_as_go_prints_it() {
    let mut own = version(json!({"x-kubernetes-preserve-unknown-fields": true}));
    let column = |path| json!({"name": "Any", "type": "string", "jsonPath": path});
    own.set("additionalPrinterColumns", [".spec[*]", ".spec[1]", ".spec[2]", ".spec[3]"].map(column));
    let api = cluster_with(own).await;
    api.post(PROBES, probe(json!([["<a>"], 12_500_000.5, null]))).await.ok();
    let table = api.send("GET", PROBES, &[("accept", TABLE)], "").await.ok();
    assert_eq!(table["rows"][0]["cells"], json!(["a", r#"["\u003ca\u003e"]"#, "1.25000005e+07", "<no value>", null]));
}

#[tokio::test]
async fn a_negative_bound_leaves_the_others_in_force() {
    let api = cluster_with(version(json!({"type": "string", "minLength": -1, "enum": ["a"]}))).await;
    assert!(api.post(PROBES, probe(json!("b"))).await.refused(422).contains("Unsupported value"));
}

#[tokio::test]
async fn openapi_has_each_crd_of_a_group_with_its_latest_prose() {
    let described = |prose: &str| version(json!({"type": "object", "description": prose}));
    let (api, mut other) = (cluster_with(described("Old.")).await, definition("a.test", described("Other.")));
    let names = json!({"plural": "others", "kind": "Other"});
    patch::merge(&mut other, &json!({"metadata": {"name": "others.a.test"}, "spec": {"names": names}}));
    api.post(DEFINITIONS, other).await.ok();
    api.patch(OWN, json!({"spec": {"versions": [described("New.")]}})).await.ok();
    api.settle().await;

    for (path, section) in [("/openapi/v3/apis/a.test/v1", "components.schemas"), ("/openapi/v2", "definitions")] {
        let document = api.get(path).await.ok();
        for (kind, prose) in [("test.a.v1.Probe", "New."), ("test.a.v1.Other", "Other.")] {
            assert_eq!(document.at(section)[kind]["properties"]["spec"]["description"], prose, "{path}");
        }
        assert!(document["paths"]["/apis/a.test/v1/namespaces/{namespace}/others"]["post"].is_object(), "{path}");
    }
}
