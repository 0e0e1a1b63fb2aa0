//! Waits, scaling and logs.

use std::time::Duration;

use futures_util::TryStreamExt;
use kubeloom::{Client, ErrorKind};
use serde_json::json;
use tokio::sync::Notify;

use crate::harness::{Fixture, deployment, typed};
use crate::kubelet::set_phase;
use crate::scripted::{Scripted, ok, status, text};

#[tokio::test]
async fn a_deployment_just_scaled_from_zero_is_not_ready() {
    let Fixture { client, .. } = &Fixture::new().await;
    client.deployments().create(&deployment("web")).await.unwrap();
    let web = client.deployments().named("web");
    web.wait_ready().await.unwrap();

    let error = web.scale(3).wait().timeout(Duration::ZERO).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Timeout);
    for wait in [web.wait_ready(), web.wait_condition("Available", "True"), web.rollout().wait()] {
        assert_eq!(wait.timeout(Duration::ZERO).await.unwrap_err().kind(), ErrorKind::Timeout);
    }

    let pods = client.pods().labelled("app", "web");
    let (scaled, ready, ()) = tokio::join!(
        web.scale(3).wait(),
        pods.wait_ready().at_least(3),
        set_phase(client, ("app", "web"), 3, "Running")
    );
    scaled.unwrap();
    assert_eq!(ready.unwrap().len(), 3);
}

#[tokio::test]
async fn scaling_honours_its_precondition_and_dry_run() {
    let Fixture { client, .. } = &Fixture::new().await;
    client.deployments().create(&deployment("web")).await.unwrap();
    let web = client.dynamic("deploy").await.unwrap().named("web");
    assert_eq!(web.scale(4).dry_run().await.unwrap().spec.unwrap().replicas, Some(4));
    web.scale(4).dry_run().wait().await.unwrap();
    let error = web.scale(2).if_replicas(4).await.unwrap_err();
    assert_eq!((error.kind(), error.message()), (ErrorKind::Conflict, "Expected replicas to be 4, was 0"));
    web.scale(2).if_replicas(0).await.unwrap();
    assert_eq!(web.require().await.unwrap()["spec"]["replicas"], 2);
    assert_eq!(web.scale(-1).await.unwrap_err().kind(), ErrorKind::Invalid);
}

#[tokio::test]
async fn an_account_that_may_only_get_polls() {
    let fixture = Fixture::new().await;
    let admin = &fixture.client;
    let rule = json!({"apiGroups": [""], "resources": ["configmaps"], "verbs": ["get"]});
    admin.roles().create(&typed(json!({"metadata": {"name": "get"}, "rules": [rule]}))).await.unwrap();
    let binding = json!({"metadata": {"name": "get"}, "subjects": [{"kind": "User", "name": "reader"}],
        "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": "get"}});
    admin.role_bindings().create(&typed(binding)).await.unwrap();
    fixture.config_map("flag", json!({})).await;
    let flag = fixture.connect(Client::builder().impersonate("reader")).await.config_maps().named("flag").untyped();
    while flag.get().await.is_err_and(|error| error.is_forbidden()) {}

    let begun = Notify::new();
    let wait = flag.wait_until(|map| map["metadata"]["labels"]["go"] == "yes").on_progress(|_, _| begun.notify_one());
    let (seen, _) = tokio::join!(wait, async {
        begun.notified().await;
        admin.config_maps().named("flag").label("go", "yes").await.unwrap()
    });
    assert_eq!(seen.unwrap().name(), "flag");
}

#[tokio::test]
async fn a_deletion_ends_one_wait_and_fails_another() {
    let fixture = Fixture::new().await;
    fixture.config_map("a", json!({"set": "x"})).await;
    let (one, set) = (fixture.client.config_maps().named("a"), fixture.client.config_maps().labelled("set", "x"));
    let (first, second) = (Notify::new(), Notify::new());
    let (never, gone, ()) = tokio::join!(
        one.wait_until(|_| false).on_progress(|_, _| first.notify_one()),
        set.wait_deleted().on_progress(|_, _| second.notify_one()),
        async {
            tokio::join!(first.notified(), second.notified());
            one.delete().await.unwrap();
        }
    );
    assert_eq!(never.unwrap_err().kind(), ErrorKind::Unattainable);
    gone.unwrap();

    one.wait_deleted().await.unwrap();
    assert!(one.wait_ready().await.unwrap_err().is_not_found());
    assert!(set.wait_ready().await.unwrap_err().is_not_found());
    assert_eq!(one.wait_created().timeout(Duration::ZERO).await.unwrap_err().kind(), ErrorKind::Timeout);
}

#[tokio::test(start_paused = true)]
async fn a_stale_condition_does_not_count_and_a_timeout_says_so() {
    let server = Scripted::routing(|path| match path.ends_with("/web") {
        true => ok(json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web", "generation": 2},
            "status": {"observedGeneration": 1, "conditions": [{"type": "Available", "status": "True"}]}})),
        false => status(403, "Forbidden"),
    });
    let (web, mut heard) = (server.client().deployments().named("web"), Vec::new());
    let wait = web.wait_condition("Available", "True").on_progress(|_, state| heard.push(state.to_string()));
    let error = wait.await.unwrap_err();
    assert_eq!(heard, ["its controller has not seen generation 2 yet"]);
    assert_eq!(error.message(), format!("Deployment \"web\" does not have Available=True after 300s: {}", heard[0]));
    assert_eq!(web.wait_until(|_| true).await.unwrap_err().kind(), ErrorKind::Timeout);
}

#[tokio::test(start_paused = true)]
async fn a_custom_resource_is_scaled_when_its_scale_says_so() {
    let scale = |asked, running| ok(json!({"spec": {"replicas": asked}, "status": {"replicas": running}}));
    for (last, expected) in [(scale(2, 2), Ok(())), (scale(5, 1), Err(ErrorKind::Unattainable))] {
        let server = Scripted::replying([scale(2, 0), scale(2, 1), last]);
        let pools = server.client().dynamic_at("example.com/v1", "pools", kubeloom::Scope::Namespaced);
        assert_eq!(pools.named("a").scale(2).wait().await.map_err(|error| error.kind()), expected);
        assert!(server.lines().iter().all(|line| line.contains("/pools/a/scale")));
    }
}

#[tokio::test]
async fn logs_are_read_whole_or_streamed() {
    let server = Scripted::routing(|_| text(200, "one\ntwo"));
    let pod = server.client().pods().named("web");
    let logs = pod.logs().container("a&b").previous().tail(2).since(Duration::from_millis(1500)).timestamps();
    assert_eq!(logs.await.unwrap(), "one\ntwo");
    let live = pod.logs().follow().stream().await.unwrap();
    assert_eq!(live.map_ok(Vec::from).try_concat().await.unwrap(), b"one\ntwo");
    let queries = ["container=a%26b&previous=true&sinceSeconds=2&tailLines=2&timestamps=true", "follow=true"];
    assert_eq!(server.lines(), queries.map(|query| format!("GET /api/v1/namespaces/default/pods/web/log?{query}")));
}

#[tokio::test]
async fn a_pod_without_a_node_has_an_empty_log() {
    let Fixture { client, .. } = &Fixture::new().await;
    client.jobs().submit(&crate::jobs::job("quiet")).await.unwrap();
    let pods = client.pods().all().untyped().wait_created().await.unwrap();
    assert_eq!(client.pods().named(pods[0].name()).logs().tail(1).await.unwrap(), "");
    assert!(client.pods().named("other").logs().await.unwrap_err().is_not_found());
}

#[tokio::test]
async fn a_wait_across_replacements_takes_the_successor() {
    let fixture = Fixture::new().await;
    fixture.config_map("gate", json!({"set": "x"})).await;
    let maps = fixture.client.config_maps().untyped();
    let (one, set, first) =
        (maps.named("gate"), maps.labelled("set", "x"), maps.named("gate").require().await.unwrap());
    let is_open = |map: &kubeloom::Object| map["metadata"]["labels"]["open"] == "yes";
    let begun = [Notify::new(), Notify::new()];
    let (by_name, by_label, _) = tokio::join!(
        one.wait_until(is_open).across_replacements().on_progress(|_, _| begun[0].notify_one()),
        set.wait_until(is_open).across_replacements().on_progress(|_, _| begun[1].notify_one()),
        async {
            tokio::join!(begun[0].notified(), begun[1].notified());
            one.delete().await.unwrap();
            fixture.config_map("gate", json!({"set": "x", "open": "yes"})).await
        }
    );
    assert_eq!(by_label.unwrap(), [by_name.unwrap()]);
    one.wait_deleted().starting_from(first).timeout(Duration::ZERO).await.unwrap();
}

#[tokio::test]
async fn a_timeout_says_what_was_last_seen_and_shows_no_secret() {
    let fixture = Fixture::new().await;
    let client = &fixture.client;
    fixture.config_map("a", json!({})).await;
    client.deployments().create(&deployment("a")).await.unwrap();
    client.deployments().named("a").wait_ready().await.unwrap();
    client.secrets().create(&typed(json!({"metadata": {"name": "a"}, "data": {"key": "aHVzaA=="}}))).await.unwrap();
    for (resource, seen) in
        [("cm", r#"the data {mode: "slow"}"#), ("deploy", "observedGeneration: 1"), ("secret", "no status")]
    {
        let handle = client.dynamic(resource).await.unwrap().named("a");
        let error = handle.wait_until(|_| false).timeout(Duration::ZERO).await.unwrap_err();
        assert!(error.message().contains(seen) && !error.message().contains("it is ready"), "{error}");
        assert!(error.last_seen().unwrap().name() == "a" && !format!("{error:?}").contains("aHVzaA"));
    }
}
