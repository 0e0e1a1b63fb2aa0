//! Conversion in batches, and without a webhook to call.

use std::sync::Arc;

use kubeloom_api::json::ValueExt;
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::services::create_service;
use super::{gate, route};
use crate::harness::{Harness, names};

pub const V1: &str = "/apis/a.test/v1/ropes";
pub const V2: &str = "/apis/a.test/v2/ropes";

/// Ropes are stored in `v1`, and each has its number as its length.
pub async fn with_ropes(count: usize) -> Harness {
    let api = Harness::with_nodes(1).await;
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let versions =
        ["v1", "v2"].map(|name| json!({"name": name, "served": true, "storage": name == "v1", "schema": schema}));
    let conversion =
        json!({"strategy": "Webhook", "webhook": {"conversionReviewVersions": ["v1beta1"], "clientConfig": gate()}});
    let names = json!({"kind": "Rope", "plural": "ropes"});
    let spec =
        json!({"group": "a.test", "scope": "Cluster", "names": names, "versions": versions, "conversion": conversion});
    let crd = json!({"metadata": {"name": "ropes.a.test"}, "spec": spec});
    api.post("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", crd).await.ok();
    for metres in 0..count {
        let metadata = json!({"name": format!("r{metres:04}")});
        api.post(V1, json!({"apiVersion": "a.test/v1", "kind": "Rope", "metadata": metadata, "metres": metres}))
            .await
            .ok();
    }
    api
}

/// Converts to `v2`, where every four hundredth rope is labelled. Gives the size of each review.
fn convert(api: &Harness) -> impl Fn() -> Vec<usize> {
    let sizes = Arc::new(Mutex::new(Vec::new()));
    let noted = Arc::clone(&sizes);
    api.cluster.add_route(route(move |mut request| {
        let mut ropes = request["objects"].take();
        noted.lock().push(ropes.items().len());
        for rope in ropes.items_mut() {
            let metres = rope.unset("metres").unwrap().int();
            rope.set("apiVersion", "a.test/v2");
            rope.set("centimetres", metres * 100);
            rope.field("metadata").set("labels", (metres % 400 == 0).then(|| json!({"round": "yes"})));
        }
        async move { json!({"result": {"status": "Success"}, "convertedObjects": ropes}) }
    }));
    move || std::mem::take(&mut *sizes.lock())
}

#[tokio::test]
async fn lists_and_watches_convert_in_batches() {
    let api = with_ropes(1100).await;
    let reviews = convert(&api);
    let is_converted =
        |(metres, rope): (usize, &Value)| rope["centimetres"] == metres * 100 && rope["metres"].is_null();
    let ropes = api.list(V2).await;
    assert!(ropes.iter().enumerate().all(is_converted));
    assert_eq!(reviews(), [500, 500, 100]);
    api.list(V1).await;
    assert_eq!(reviews(), [0; 0]);

    let since = ropes[899]["metadata"]["resourceVersion"].text();
    let mut watch = api.watch(&format!("{V2}?watch=true&resourceVersion={since}")).await;
    for metres in 900..1100 {
        assert!(is_converted((metres, &watch.next().await.unwrap()["object"])));
    }
    assert_eq!(reviews(), [128, 72]);
}

#[tokio::test]
async fn pages_are_filled_with_what_matches_once_it_is_converted() {
    let api = with_ropes(1100).await;
    let _reviews = convert(&api);
    let first = api.get(&format!("{V2}?labelSelector=round&limit=2")).await.ok();
    assert_eq!(names(first["items"].items()), ["r0000", "r0400"]);
    let rest = api
        .get(&format!("{V2}?labelSelector=round&limit=2&continue={}", first["metadata"]["continue"].text()))
        .await
        .ok();
    assert_eq!((names(rest["items"].items()), &rest["metadata"]["continue"]), (vec!["r0800"], &Value::Null));
}

#[tokio::test]
async fn a_simulated_pod_cannot_convert() {
    let api = with_ropes(1).await;
    create_service(&api).await;
    api.deploy("gate", 1).await;
    let refusal = api.get(V2).await.refused(500);
    assert!(refusal.starts_with("conversion webhook for a.test/v1") && refusal.ends_with("--route default/gate=PORT"));
    assert!(api.cluster.simulated_webhooks()[0].is_conversion);
    assert_eq!(api.list(V1).await.len(), 1);
}
