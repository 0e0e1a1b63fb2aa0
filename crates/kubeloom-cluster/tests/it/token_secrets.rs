//! The tokens in Secrets against the cluster's clock and its restarts, which no recording from upstream can show.

use base64::prelude::{BASE64_STANDARD, Engine};
use kubeloom_api::json::ValueExt;
use serde_json::json;

use crate::harness::{Answer, Harness};

const ACCOUNTS: &str = "/api/v1/namespaces/default/serviceaccounts";
const SECRETS: &str = "/api/v1/namespaces/default/secrets";
const SECRET: &str = "/api/v1/namespaces/default/secrets/key";

/// Makes the account `robot` and its Secret `key`, and gives the token.
async fn obtain(api: &Harness) -> String {
    api.post(ACCOUNTS, json!({"metadata": {"name": "robot"}})).await.ok();
    let metadata = json!({"name": "key", "annotations": {"kubernetes.io/service-account.name": "robot"}});
    let created = api.post(SECRETS, json!({"metadata": metadata, "type": "kubernetes.io/service-account-token"})).await;
    assert!(created.warnings().is_empty());
    api.settle().await;
    String::from_utf8(BASE64_STANDARD.decode(api.get(SECRET).await.ok()["data"]["token"].text()).unwrap()).unwrap()
}

async fn get_with(api: &Harness, token: &str, path: &str) -> Answer {
    api.send("GET", path, &[("authorization", &format!("Bearer {token}"))], "").await
}

#[tokio::test]
async fn a_token_never_expires_and_dates_its_secret_once_a_day() {
    let api = Harness::with_manual_clock().await;
    let token = obtain(&api).await;
    let use_after = async |seconds| {
        api.advance(seconds).await;
        get_with(&api, &token, "/api").await.ok();
        api.get(SECRET).await.ok()
    };
    let [first, same_day, later] = [use_after(0).await, use_after(3600).await, use_after(730 * 24 * 3600).await];
    assert_eq!(first["metadata"]["labels"], json!({"kubernetes.io/legacy-token-last-used": "2030-01-01"}));
    assert_eq!(same_day, first);
    assert_eq!(later["metadata"]["labels"], json!({"kubernetes.io/legacy-token-last-used": "2032-01-01"}));
}

#[tokio::test]
async fn the_bearer_of_a_listed_secrets_token_is_warned_with_a_refusal_too() {
    let api = Harness::start().await;
    let token = obtain(&api).await;
    assert!(get_with(&api, &token, "/api").await.warnings().is_empty());
    api.patch(&format!("{ACCOUNTS}/robot"), json!({"secrets": [{"name": "key"}]})).await.ok();
    let answer = get_with(&api, &token, SECRETS).await;
    assert!(answer.warnings().concat().starts_with("Use tokens from the TokenRequest API"));
    assert!(answer.refused(403).contains("system:serviceaccount:default:robot"));
}

#[tokio::test]
async fn a_token_is_not_good_for_a_new_account_of_the_same_name() {
    let api = Harness::start().await;
    let old = obtain(&api).await;
    api.delete(&format!("{ACCOUNTS}/robot")).await.ok();
    api.settle().await;
    api.get(SECRET).await.refused(404);
    let new = obtain(&api).await;
    get_with(&api, &new, "/api").await.ok();
    api.patch(SECRET, json!({"stringData": {"token": old}})).await.ok();
    for token in [old, new] {
        get_with(&api, &token, "/api").await.refused(401);
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_restart_leaves_a_secret_as_it_is_and_its_token_good() {
    let folder = tempfile::tempdir().unwrap();
    let start =
        async || Harness::of(kubeloom_cluster::Cluster::builder().data_dir(folder.path()).start().await.unwrap());
    let api = start().await;
    let (token, secret) = (obtain(&api).await, api.get(SECRET).await.ok());
    drop(api);

    let api = start().await;
    api.settle().await;
    assert_eq!(api.get(SECRET).await.ok(), secret);
    get_with(&api, &token, "/api").await.ok();
}
