use std::time::Duration;

use kubeloom::ErrorKind;
use serde_json::json;

use super::{guarded_pod, node, pod};
use crate::harness::{Fixture, typed};
use crate::scripted::{Reply, Scripted, ok, status, text};

#[tokio::test]
async fn an_eviction_heeds_its_options() {
    let fixture = Fixture::new().await;
    let _node = node(&fixture).await;
    pod(&fixture, "slow", json!({"spec": {"terminationGracePeriodSeconds": 30}})).await;
    let slow = fixture.client.pods().named("slow");

    slow.evict().dry_run().wait().await.unwrap();
    assert!(slow.evict().if_uid("another").await.unwrap_err().is_conflict());
    assert!(slow.evict().if_uid("another").wait().await.unwrap_err().is_conflict());
    assert_eq!(slow.require().await.unwrap().metadata.deletion_timestamp, None);
    slow.evict().grace_period(Duration::ZERO).wait().await.unwrap();
    assert!(slow.evict().await.unwrap_err().is_not_found());
}

#[tokio::test]
async fn a_budget_refuses_by_name_and_is_no_outage() {
    let fixture = Fixture::new().await;
    let _node = node(&fixture).await;
    guarded_pod(&fixture, "db").await;
    let error = fixture.client.pods().named("db").evict().await.unwrap_err();
    assert_eq!((error.kind(), error.is_outage()), (ErrorKind::DisruptionBudget, false));
    assert!(error.to_string().contains("The disruption budget guard"), "{error}");
}

#[tokio::test]
async fn a_pod_with_two_budgets_is_not_waited_for() {
    let fixture = Fixture::new().await;
    let _node = node(&fixture).await;
    guarded_pod(&fixture, "db").await;
    let second = json!({"metadata": {"name": "second"}, "spec": {"minAvailable": 0, "selector": {}}});
    fixture.client.pod_disruption_budgets().create(&typed(second)).await.unwrap();
    let error = fixture.client.pods().named("db").evict().wait().await.unwrap_err();
    assert!(error.message().starts_with("This pod has more than one") && !error.is_outage(), "{error}");
}

fn budget() -> Reply {
    let details = json!({"causes": [{"reason": "DisruptionBudget", "message": "guard is spent"}]});
    text(429, json!({"kind": "Status", "reason": "TooManyRequests", "details": details}))
        .with_header("retry-after", "10")
}

fn found(uid: &str) -> Reply {
    ok(json!({"metadata": {"name": "db", "uid": uid}}))
}

#[tokio::test(start_paused = true)]
async fn the_client_repeats_a_throttled_eviction_but_not_a_refused_one() {
    let server = Scripted::replying([budget(), status(429, "TooManyRequests"), ok(json!({}))]);
    let db = server.client().pods().named("db");
    assert_eq!(db.evict().await.unwrap_err().kind(), ErrorKind::DisruptionBudget);
    db.evict().await.unwrap();
    assert_eq!(server.lines().len(), 3);
}

#[tokio::test(start_paused = true)]
async fn a_wait_outlasts_refusals_and_outages_and_leaves_a_successor_alone() {
    let successor = json!({"items": [{"metadata": {"name": "db", "uid": "new"}}]});
    let attempts = [budget(), found("old"), Reply::Reset, found("old"), budget(), found("new")];
    let server = Scripted::replying([found("old")].into_iter().chain(attempts).chain([ok(successor)]));
    server.client().pods().named("db").evict().wait().await.unwrap();
    assert_eq!(
        [1, 3, 5].map(|request| server.body(request)["deleteOptions"]["preconditions"]["uid"].take()),
        ["old"; 3]
    );
}

#[tokio::test(start_paused = true)]
async fn a_wait_names_the_budget_when_time_is_up() {
    let server = Scripted::routing(|path| if path.ends_with("eviction") { budget() } else { found("old") });
    let error = server.client().pods().named("db").evict().wait().await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Timeout);
    assert_eq!(error.message(), "the pod \"db\" was not evicted in 300s: guard is spent");
}
