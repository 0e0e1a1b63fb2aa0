//! Lists, their pages and forms, and watches.

use kubeloom_api::json::ValueExt;
use serde_json::{Value, json};

use crate::harness::{Harness, names};

const SECRETS: &str = "/api/v1/namespaces/default/secrets";

async fn with_secrets(names: &[&str]) -> Harness {
    let api = Harness::start().await;
    for name in names {
        api.post(SECRETS, json!({"metadata": {"name": name, "labels": {"name": name}}})).await.ok();
    }
    api
}

fn revision(object: &Value) -> &str {
    object["metadata"]["resourceVersion"].text()
}

#[tokio::test]
async fn pages_show_one_snapshot() {
    let api = with_secrets(&["a", "b", "c", "d"]).await;
    let first = api.get(&format!("{SECRETS}?limit=2")).await.ok();
    assert_eq!(names(first["items"].items()), ["a", "b"]);
    assert_eq!(first["metadata"]["remainingItemCount"], 2);

    api.delete(&format!("{SECRETS}/c")).await.ok();
    api.patch(&format!("{SECRETS}/d"), json!({"metadata": {"labels": {"name": "changed"}}})).await.ok();
    api.post(SECRETS, json!({"metadata": {"name": "e"}})).await.ok();

    let second = api.get(&format!("{SECRETS}?limit=2&continue={}", first["metadata"]["continue"].text())).await.ok();
    assert_eq!(names(second["items"].items()), ["c", "d"]);
    assert_eq!(second["items"][1]["metadata"]["labels"]["name"], "d");
    assert_eq!(second["metadata"], json!({"resourceVersion": revision(&first)}));
}

#[tokio::test]
async fn selectors_narrow_a_list() {
    let api = with_secrets(&["a", "b", "c"]).await;
    api.post(SECRETS, json!({"metadata": {"name": "t"}, "type": "example.com/t"})).await.ok();
    for (query, expected) in [
        ("labelSelector=name+in+(a,c)", &["a", "c"][..]),
        ("labelSelector=!name", &["t"]),
        ("fieldSelector=metadata.name!=a,type=Opaque", &["b", "c"]),
        ("fieldSelector=type=Opaque&labelSelector=name!=a&limit=1", &["b"]),
    ] {
        assert_eq!(names(&api.list(&format!("{SECRETS}?{query}")).await), expected, "{query}");
    }
}

#[tokio::test]
async fn bad_list_options_are_refused() {
    let api = Harness::start().await;
    for (query, code, message) in [
        ("fieldSelector=a=b", 400, "field label not supported: a"),
        ("limit=x", 400, r#"strconv.ParseInt: parsing "x": invalid syntax"#),
        ("continue=!", 400, "invalid continue token"),
        ("resourceVersion=x", 400, "invalid resource version"),
        ("resourceVersion=99999999", 504, "Too large resource version: 99999999"),
        ("resourceVersionMatch=Exact", 422, "is forbidden unless resourceVersion is provided"),
        ("watch=1&sendInitialEvents=true", 422, "requires setting resourceVersionMatch to NotOlderThan"),
    ] {
        let refusal = api.get(&format!("{SECRETS}?{query}")).await.refused(code);
        assert!(refusal.contains(message), "{query}: {refusal}");
    }
}

#[tokio::test]
async fn a_list_comes_as_a_table_or_as_metadata() {
    let api = with_secrets(&["a"]).await;
    let accepting = async |form: &str, query: &str| {
        let accept = format!("application/json;as={form};v=v1;g=meta.k8s.io");
        api.send("GET", &format!("{SECRETS}{query}"), &[("accept", &accept)], "").await
    };
    let table = accepting("Table", "").await.ok();
    assert_eq!(table["columnDefinitions"][1]["name"], "Type");
    assert_eq!(table["rows"][0]["cells"].items()[..3], [json!("a"), json!("Opaque"), json!(0)]);
    assert_eq!(table["rows"][0]["object"]["kind"], "PartialObjectMetadata");
    assert_eq!(accepting("Table", "?includeObject=Object").await.ok()["rows"][0]["object"]["type"], "Opaque");

    let partial = &accepting("PartialObjectMetadataList", "").await.ok()["items"][0];
    assert_eq!((&partial["metadata"]["name"], &partial["type"]), (&json!("a"), &Value::Null));
    accepting("PartialObjectMetadata", "").await.refused(406);
}

#[tokio::test]
async fn a_long_list_arrives_whole() {
    let api = Harness::start().await;
    for index in 0..40 {
        api.post(SECRETS, json!({"metadata": {"name": format!("s{index}")}, "data": {"a": "AAAA".repeat(5000)}}))
            .await
            .ok();
    }
    assert_eq!(api.list(SECRETS).await.len(), 40);
}

#[tokio::test]
async fn a_watch_resumes_after_its_revision() {
    let api = with_secrets(&["a"]).await;
    let list = api.get(SECRETS).await.ok();
    api.post(SECRETS, json!({"metadata": {"name": "b"}})).await.ok();
    let mut watch = api.watch(&format!("{SECRETS}?watch=true&resourceVersion={}", revision(&list))).await;
    assert_eq!(watch.summary().await, "ADDED b");
    api.delete(&format!("{SECRETS}/a")).await.ok();
    let deleted = watch.next().await.unwrap();
    assert_eq!(deleted["type"], "DELETED");
    assert_eq!(revision(&deleted["object"]), revision(&api.get(SECRETS).await.ok()));
}

#[tokio::test]
async fn a_watch_sees_objects_enter_and_leave_its_selection() {
    let api = with_secrets(&["a", "b"]).await;
    let mut watch = api.watch(&format!("{SECRETS}?watch=true&labelSelector=name=a")).await;
    for (name, labels) in [("b", json!({"name": "a"})), ("b", json!({"more": "x"})), ("a", json!({"name": "z"}))] {
        api.patch(&format!("{SECRETS}/{name}"), json!({"metadata": {"labels": labels}})).await.ok();
    }
    for expected in ["ADDED a", "ADDED b", "MODIFIED b", "DELETED a"] {
        assert_eq!(watch.summary().await, expected);
    }
}

#[tokio::test]
async fn a_streamed_list_ends_with_a_bookmark() {
    let api = with_secrets(&["a"]).await;
    let query = "watch=true&sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true";
    let mut watch = api.watch(&format!("{SECRETS}?{query}")).await;
    assert_eq!(watch.summary().await, "ADDED a");
    let bookmark = watch.next().await.unwrap();
    assert_eq!(bookmark["object"]["metadata"]["annotations"]["k8s.io/initial-events-end"], "true");
}

#[tokio::test(start_paused = true)]
async fn a_watch_ends_at_its_timeout_with_a_bookmark() {
    let api = Harness::start().await;
    let mut watch = api.watch(&format!("{SECRETS}?watch=true&allowWatchBookmarks=true&timeoutSeconds=90")).await;
    assert_eq!([watch.summary().await, watch.summary().await], ["BOOKMARK ", "BOOKMARK "]);
    assert_eq!(watch.next().await, None);
}

pub const OVER_THE_HISTORY: usize = 20;

pub async fn write_megabytes(api: &Harness, count: usize) {
    for round in 0..count {
        let change =
            json!({"metadata": {"labels": {"round": round.to_string()}}, "data": {"a": "AAAA".repeat(250_000)}});
        api.patch(&format!("{SECRETS}/a"), change).await.ok();
    }
}

#[tokio::test(start_paused = true)]
async fn a_reader_that_is_under_way_may_fall_further_behind() {
    let api = with_secrets(&["a", "b", "c"]).await;
    let next = |page: &Value| format!("{SECRETS}?limit=1&continue={}", page["metadata"]["continue"].text());
    let first = api.get(&format!("{SECRETS}?limit=1")).await.ok();
    let second = api.get(&next(&first)).await.ok();
    let mut watch = api.watch(&format!("{SECRETS}?watch=true&resourceVersion={}", revision(&first))).await;
    write_megabytes(&api, OVER_THE_HISTORY).await;
    assert_eq!(api.get(&next(&second)).await.ok()["items"][0]["metadata"]["name"], "c");
    for round in 0..OVER_THE_HISTORY {
        assert_eq!(watch.next().await.unwrap()["object"]["metadata"]["labels"]["round"], round.to_string());
    }
}

#[tokio::test]
async fn a_revision_that_has_left_the_history_is_gone() {
    let api = with_secrets(&["a", "b"]).await;
    let page = api.get(&format!("{SECRETS}?limit=1")).await.ok();
    write_megabytes(&api, OVER_THE_HISTORY).await;
    let mut watch = api.watch(&format!("{SECRETS}?watch=true&resourceVersion={}", revision(&page))).await;
    let event = watch.next().await.unwrap();
    assert_eq!((event["type"].text(), event["object"]["code"].int()), ("ERROR", 410));
    assert_eq!(watch.next().await, None);
    api.get(&format!("{SECRETS}?limit=1&continue={}", page["metadata"]["continue"].text())).await.refused(410);
}
