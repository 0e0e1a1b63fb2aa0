//! Waits for more objects than can have a watch each.

use std::time::Duration;

use futures_util::StreamExt;
use kubeloom::cluster::{Cluster, Fault};
use kubeloom::readiness::{Readiness, together};
use kubeloom::{Client, ErrorKind};
use serde_json::{Value, json};

use crate::custom::manifests;
use crate::harness::deployment;
use crate::jobs::job;
use crate::kubelet::set_phase;

const JOBS: usize = 80;

/// Jobs that stay pending, spread over some namespaces. The last is `default/last`.
fn jobs(namespaces: usize) -> Vec<Value> {
    let namespace = |n| json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": format!("n{n}")}});
    let spread = (1..JOBS).map(|n| {
        let mut job = json!(job(&format!("j{n}")));
        job["metadata"]["namespace"] = json!(format!("n{}", n % namespaces));
        job
    });
    (0..namespaces).map(namespace).chain(spread).chain([json!(job("last"))]).collect()
}

#[tokio::test]
async fn the_failure_of_the_last_of_many_ends_the_wait_of_an_apply() {
    for (namespaces, may_list, watches) in [(1, true, 2), (40, true, 1), (1, false, 0)] {
        let cluster = Cluster::builder().nodes(0).start().await.unwrap();
        let client = Client::embedded(&cluster);
        let report = client.apply(manifests(&jobs(namespaces))).await.unwrap();
        if !may_list {
            cluster.inject(Fault::status(403).verb("list").resource("jobs")).unwrap();
        }
        let (outcome, ()) =
            tokio::join!(report.wait(Duration::MAX), set_phase(&client, ("job-name", "last"), 1, "Failed"));
        let error = outcome.unwrap_err();
        let failed = error.report.unready().filter(|applied| matches!(applied.readiness, Readiness::Failed(_)));
        assert_eq!(Vec::from_iter(failed.map(|applied| applied.object.name())), ["last"]);
        let log = cluster.requests();
        assert!(log.iter().filter(|request| request.to_string().starts_with("watch jobs")).count() <= watches);

        let again = kubeloom::Error::from(error.report.wait(Duration::MAX).await.unwrap_err());
        assert_eq!(again.kind(), ErrorKind::Unattainable);
    }
}

#[tokio::test]
async fn outcomes_come_in_order_and_a_failure_calls_off_the_rest() {
    let cluster = Cluster::builder().nodes(0).start().await.unwrap();
    let client = Client::embedded(&cluster);
    let names = ["slow", "doomed", "done"];
    client.apply(manifests(&names.map(|name| json!(job(name))))).await.unwrap();
    set_phase(&client, ("job-name", "done"), 1, "Succeeded").await;
    client.jobs().named("done").wait().await.unwrap();
    let outcomes = together(names.map(|name| client.jobs().named(name).wait_ready().timeout(Duration::MAX)));
    let outcomes = outcomes.map(|outcome| Some(outcome?.map(drop).map_err(|error| error.kind())));
    let (outcomes, ()) =
        tokio::join!(outcomes.collect::<Vec<_>>(), set_phase(&client, ("job-name", "doomed"), 1, "Failed"));
    assert_eq!(outcomes, [None, Some(Err(ErrorKind::Unattainable)), Some(Ok(()))]);
}

#[tokio::test]
async fn rollouts_share_a_watch_and_a_failed_write_ends_the_others() {
    let cluster = Cluster::builder().nodes(0).start().await.unwrap();
    let client = Client::embedded(&cluster);
    let names: Vec<_> = (0..40).map(|n| format!("d{n}")).collect();
    client.apply(manifests(&Vec::from_iter(names.iter().map(|name| deployment(name))))).await.unwrap();
    tokio::time::pause();
    let stuck = names.iter().map(|name| client.deployments().named(name).scale(1));
    for scaling in stuck {
        scaling.await.unwrap();
    }
    cluster.clear_requests();
    together(names.iter().map(|name| client.deployments().named(name).rollout().wait())).count().await;
    let watches = cluster.requests().into_iter().filter(|it| it.to_string().starts_with("watch")).count();
    assert!(watches < 10, "{watches}");

    let waits = ["d0", "missing"].map(|name| client.deployments().named(name).scale(2).wait());
    let kinds: Vec<_> = together(waits).map(|outcome| outcome.map(|it| it.unwrap_err().kind())).collect().await;
    assert_eq!(kinds, [None, Some(ErrorKind::NotFound)]);
}

#[tokio::test]
async fn one_limit_bounds_all_the_searches_for_causes() {
    let cluster = Cluster::builder().nodes(0).manual_clock().start().await.unwrap();
    let client = Client::embedded(&cluster);
    let report = client.apply(manifests(&jobs(1))).await.unwrap();
    tokio::time::pause();
    cluster.inject(Fault::delay(Duration::from_secs(50)).verb("list").resource("pods")).unwrap();
    let (started, second) = (tokio::time::Instant::now(), Duration::from_secs(1));
    let waits = (1..JOBS).map(|n| client.jobs().within("n0").named(format!("j{n}")).wait_ready().timeout(second));
    let (_, outcome) = tokio::join!(together(waits).count(), report.wait(second));
    // The clock is the test's own, so this is exact.
    assert!(outcome.is_err() && started.elapsed() < 10 * second, "{:?}", started.elapsed());
}
