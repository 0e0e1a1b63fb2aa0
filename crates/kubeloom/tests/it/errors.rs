//! `None` means absent, and every other outcome says what it is.

use kubeloom::{Client, ErrorKind, Patch, Scope};
use serde_json::json;

use crate::harness::{Fixture, deployment, typed};
use crate::scripted::{Scripted, absent, ok, status, text};

#[tokio::test]
async fn an_object_is_not_absent_because_it_was_sought_in_the_wrong_place() {
    let it = Fixture::new().await;
    it.client.deployments().create(&deployment("web")).await.unwrap();
    for (api_version, plural, scope) in [
        ("extensions/v1beta1", "deployments", Scope::Namespaced),
        ("apps/v2", "deployments", Scope::Namespaced),
        ("apps/v1", "deploymentz", Scope::Namespaced),
        ("apps/v1", "deployments", Scope::Cluster),
    ] {
        let error = it.client.dynamic_at(api_version, plural, scope).named("web").get().await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unserved, "{error}");
    }
    assert!(it.client.dynamic_at("apps/v1", "deployments", Scope::Namespaced).named("web").exists().await.unwrap());
}

#[tokio::test]
async fn an_absent_job_costs_one_request() {
    let server = Scripted::replying([absent("nightly")]);
    assert_eq!(server.client().jobs().within("etl").named("nightly").get().await.unwrap(), None);
    assert_eq!(server.lines(), ["GET /apis/batch/v1/namespaces/etl/jobs/nightly"]);
}

#[tokio::test]
async fn what_a_proxy_says_is_not_taken_for_the_servers_word() {
    for (reply, kind) in [
        (text(404, "<html>Not Found</html>"), ErrorKind::UnexpectedResponse),
        (text(404, json!({"code": 404, "message": "no route"})), ErrorKind::UnexpectedResponse),
        (text(404, ""), ErrorKind::UnexpectedResponse),
        (text(403, "blocked"), ErrorKind::UnexpectedResponse),
        (text(302, ""), ErrorKind::UnexpectedResponse),
        (text(200, "<html>Sign in</html>"), ErrorKind::UnexpectedResponse),
        (absent("another"), ErrorKind::Unserved),
    ] {
        let error = Scripted::replying([reply]).client().jobs().named("nightly").get().await.unwrap_err();
        assert_eq!(error.kind(), kind, "{error}");
    }
}

#[tokio::test]
async fn other_json_is_not_an_empty_list() {
    let error = Scripted::replying([ok(json!({"ok": true}))]).client().pods().list().await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::UnexpectedResponse);
}

#[tokio::test]
async fn a_missing_namespace_is_told_from_a_missing_object() {
    let it = Fixture::new().await;
    let nowhere = it.client.config_maps().within(format!("{}-not", it.namespace));
    let error = nowhere.create(&typed(json!({"metadata": {"name": "a"}}))).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::NamespaceNotFound);
}

#[tokio::test]
async fn a_refusal_says_who_lacks_which_rule() {
    let it = Fixture::new().await;
    let client = it.connect(Client::builder().impersonate("mallory")).await;
    let error = client.jobs().named("nightly").get().await.unwrap_err();
    assert!(error.is_forbidden());
    assert_eq!((error.verb(), error.resource()), (Some("get"), Some("jobs.batch")));
    assert!(error.url().unwrap().ends_with("/jobs/nightly"));
    assert_eq!(error.status().unwrap().code, 403);
    let denial = error.denial().unwrap();
    assert_eq!((denial.user.as_str(), denial.namespace.as_ref()), ("mallory", Some(&it.namespace)));
    assert_eq!(denial.rule(), r#"{apiGroups: ["batch"], resources: ["jobs"], verbs: ["get"]}"#);
    assert!(error.to_string().ends_with(&denial.rule()), "{error}");

    let denial = client.nodes().named("a").status().require().await.unwrap_err().denial().unwrap();
    assert_eq!((denial.resource.as_str(), denial.namespace), ("nodes/status", None));
}

#[tokio::test]
async fn a_refusal_by_admission_suggests_no_rule() {
    let error = Scripted::replying([status(403, "Forbidden")]).client().pods().list().await.unwrap_err();
    assert_eq!((error.denial(), error.hint()), (None, None));
}

#[tokio::test]
async fn a_strategic_patch_of_a_custom_resource_names_the_types_that_work() {
    let client = Scripted::replying([status(415, "UnsupportedMediaType")]).client();
    let widget = client.dynamic_at("example.com/v1", "widgets", Scope::Cluster).named("a");
    let patch = Patch::strategic(json!({}));
    let offline = patch.applied_to(json!({"apiVersion": "example.com/v1", "kind": "Widget"})).unwrap_err();
    for error in [offline, widget.patch(patch).await.unwrap_err()] {
        assert_eq!(error.kind(), ErrorKind::Unsupported);
        assert!(error.to_string().contains("use a merge patch, a JSON patch or server-side apply"), "{error}");
    }
}

#[tokio::test]
async fn a_patch_that_can_never_apply_is_invalid_although_its_code_is_500() {
    let it = Fixture::new().await;
    it.client.deployments().create(&deployment("web")).await.unwrap();
    for spec in [
        json!({"containers": [{"image": "nameless"}]}),
        json!({"containers": ["app"]}),
        json!({"containers": [{"name": "app", "$patch": "shuffle"}]}),
        json!({"containers": [{"name": "app"}], "$setElementOrder/containers": [{"name": "proxy"}]}),
    ] {
        let patch = Patch::strategic(json!({"spec": {"template": {"spec": spec}}}));
        let error = it.client.deployments().named("web").patch(patch).await.unwrap_err();
        assert_eq!((error.kind(), error.is_outage()), (ErrorKind::Invalid, false), "{error}");
    }
}

#[tokio::test]
async fn a_500_with_no_reason_is_told_by_its_words() {
    for (message, is_outage) in [
        ("etcdserver: request is too large", false),
        ("rpc error: code = ResourceExhausted desc = trying to send message larger than max (3 vs. 2)", false),
        (r#"strconv.ParseUint: parsing "x": invalid syntax"#, false),
        ("etcdserver: request timed out", true),
        ("failed to convert new object: conversion webhook for a.test/v1, Kind=A failed: EOF", true),
    ] {
        let server = Scripted::replying([text(500, json!({"kind": "Status", "message": message}))]);
        let error = server.client().jobs().named("a").patch(Patch::merge(json!({}))).await.unwrap_err();
        assert_eq!(error.is_outage(), is_outage, "{error}");
    }
}

#[tokio::test]
async fn an_error_about_a_secret_has_none_of_its_values() {
    let Fixture { client, .. } = &Fixture::new().await;
    client.secrets().create(&kubeloom::build::secret("keys").data("stored", "hunter2").build()).await.unwrap();
    let keys = client.secrets().named("keys");
    let typo = json!({"dta": 1, "stringData": {"sent": "a\\\": 12345"}});
    for (write, cause) in [
        (keys.patch(Patch::merge(typo.clone())).await, r#"unknown field "dta""#),
        (keys.patch(Patch::strategic(typo)).await, r#"unknown field "dta""#),
        (keys.patch(Patch::merge(json!({"data": {"sent": "12345!"}}))).await, "base64"),
        (keys.patch(Patch::strategic(json!({"data": {"$patch": "x", "sent": "12345"}}))).await, "patch type"),
        (keys.apply(&json!({"stringData": {"sent": 12345}})).await, "expected string"),
    ] {
        let error = write.unwrap_err();
        let all = format!("{} {:?}", error.message(), error.status());
        assert!(error.message().contains(cause) && !all.contains("aHVudGVyMg") && !all.contains("12345"), "{all}");
    }
}
