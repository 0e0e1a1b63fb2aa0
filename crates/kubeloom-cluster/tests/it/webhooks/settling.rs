//! `settle` waits for a write that a webhook has heard of.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::Barrier;
use tokio::time::timeout;

use super::conversion::{V1, V2, with_ropes};
use super::{SECRETS, gate, register, route};
use crate::harness::Harness;

/// Posts `object`, whose review is answered only after a `settle` has had time to return.
async fn settle_while_reviewing(api: &Harness, path: &'static str, object: Value, respond: fn(Value) -> Value) {
    let meeting = Arc::new(Barrier::new(2));
    let (webhooks_side, client) = (Arc::clone(&meeting), (*api).clone());
    api.cluster.add_route(route(move |request| {
        let meeting = Arc::clone(&webhooks_side);
        async move {
            // The rope's way back, for the answer, is not held up.
            if request["desiredAPIVersion"] != "a.test/v2" {
                meeting.wait().await;
                meeting.wait().await;
            }
            respond(request)
        }
    }));
    tokio::spawn(async move { client.post(path, object).await.ok() });
    meeting.wait().await;
    assert!(timeout(Duration::from_millis(100), api.settle()).await.is_err());
    meeting.wait().await;
    api.settle().await;
}

#[tokio::test]
async fn for_admission() {
    let api = Harness::start().await;
    register(&api, "secrets", gate(), json!({"timeoutSeconds": 30})).await;
    settle_while_reviewing(&api, SECRETS, json!({"metadata": {"name": "a"}}), |_| json!({"allowed": true})).await;
    assert_eq!(api.list(SECRETS).await.len(), 1);
}

#[tokio::test]
async fn for_conversion() {
    let api = with_ropes(0).await;
    let rope = json!({"apiVersion": "a.test/v2", "kind": "Rope", "metadata": {"name": "a"}});
    settle_while_reviewing(&api, V2, rope, |mut request| {
        request["objects"][0]["apiVersion"] = request["desiredAPIVersion"].take();
        json!({"result": {"status": "Success"}, "convertedObjects": request["objects"]})
    })
    .await;
    assert_eq!(api.list(V1).await.len(), 1);
}
