//! Whatever is stored can be read back by a client with serde_json's limit on nesting.

use http_body_util::BodyExt;
use kubeloom_api::json::ValueExt;
use kubeloom_cluster::Cluster;
use serde_json::{Value, json};

use super::{APPLY, DEFINITIONS, PROBES, TABLE, cluster_with, definition, probe, version};
use crate::harness::{Harness, JSON_PATCH};

/// Of objects in `spec`. The root and `managedFields` add six levels.
const DEEPEST: usize = 117;

fn free_form() -> Value {
    version(json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true}))
}

fn nested(key: &str, levels: usize, core: Value) -> Value {
    (0..levels).fold(core, |inner, _| json!({key: inner}))
}

fn spec(levels: usize) -> Value {
    nested("a", levels, json!(1))
}

#[tokio::test]
async fn the_deepest_object_can_be_listed_and_watched_as_a_table() {
    let api = cluster_with(free_form()).await;
    api.post(PROBES, probe(spec(DEEPEST))).await.ok();
    assert_eq!(api.list(PROBES).await[0]["spec"], spec(DEEPEST));
    let path = format!("{PROBES}?watch=true&includeObject=Object");
    let frame = api.open("GET", &path, &[("accept", TABLE)], String::new()).await.into_body().frame().await;
    let event: Value = serde_json::from_slice(&frame.unwrap().unwrap().into_data().unwrap()).unwrap();
    assert_eq!(event["object"]["rows"][0]["object"]["spec"], spec(DEEPEST));
}

#[tokio::test]
async fn a_deeper_one_is_refused_by_every_verb() {
    let (api, a, deep) = (cluster_with(free_form()).await, format!("{PROBES}/a"), probe(spec(DEEPEST + 1)));
    let mut refusals = vec![api.post(&format!("{PROBES}?dryRun=All"), deep.clone()).await];
    let mut replacement = api.post(PROBES, probe(json!({}))).await.ok();
    replacement.copy_field("spec", &deep);
    // Lists have no depth in `managedFields`, which a client can also send by themselves.
    let lists = (0..122).fold(json!(1), |inner, _| json!([inner]));
    let entry = json!({
        "manager": "a", "operation": "Update", "apiVersion": "v1", "fieldsType": "FieldsV1",
        "fieldsV1": nested("f:a", 120, json!({})),
    });
    refusals.extend([
        api.put(&a, replacement).await,
        api.patch(&a, deep.clone()).await,
        api.patch(&a, json!({"spec": {"a": lists}})).await,
        api.patch_as(JSON_PATCH, &a, json!([{"op": "add", "path": "/spec", "value": deep["spec"]}])).await,
        api.patch_as(APPLY, &format!("{a}?fieldManager=test"), deep).await,
        api.post("/api/v1/namespaces", json!({"metadata": {"name": "a", "managedFields": [entry]}})).await,
    ]);
    for message in refusals.into_iter().map(|answer| answer.refused(400)) {
        assert!(message.starts_with("the object is nested too deeply to be read back"), "{message}");
    }
}

#[tokio::test]
async fn a_data_folder_that_holds_a_deeper_one_opens_and_lets_it_be_mended() {
    let (folder, a) = (tempfile::tempdir().unwrap(), format!("{PROBES}/a"));
    let open = async || Harness::of(Cluster::builder().nodes(0).data_dir(folder.path()).start().await.unwrap());
    open().await.post(DEFINITIONS, definition("a.test", free_form())).await.ok();
    let entry = json!({
        "manager": "a", "operation": "Update", "apiVersion": "a.test/v1", "fieldsType": "FieldsV1",
        "fieldsV1": {"f:spec": nested("f:a", 125, json!({}))},
    });
    let metadata =
        json!({"name": "a", "namespace": "default", "uid": "a", "resourceVersion": "1", "managedFields": [entry]});
    let row = json!({"metadata": metadata, "spec": spec(125)}).to_string();
    {
        let database = redb::Database::open(folder.path().join("cluster.redb")).unwrap();
        let (transaction, table) =
            (database.begin_write().unwrap(), redb::TableDefinition::<&str, &[u8]>::new("objects"));
        transaction.open_table(table).unwrap().insert("probes.a.test/default/a", row.as_bytes()).unwrap();
        transaction.commit().unwrap();
    }

    let api = open().await;
    assert!(api.get(&a).await.ok().text().contains(&spec(125).to_string()));
    api.patch(&a, json!({"metadata": {"labels": {"a": "b"}}})).await.ok();
    api.patch(&a, json!({"spec": spec(126)})).await.refused(400);
    assert_eq!(api.patch(&a, json!({"spec": {"a": 1}})).await.ok()["spec"], json!({"a": 1}));
}

#[tokio::test]
async fn a_scale_path_deeper_than_any_object_is_refused() {
    let mut version = free_form();
    version["subresources"]["scale"]["specReplicasPath"] = format!(".spec{}", ".a".repeat(200_000)).into();
    Harness::start().await.post(DEFINITIONS, definition("a.test", version)).await.refused(422);
}
