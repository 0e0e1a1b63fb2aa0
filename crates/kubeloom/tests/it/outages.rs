//! An outage is not an outcome: every wait lasts until its own timeout.

use std::time::Duration;

use futures_util::future::BoxFuture;
use futures_util::{FutureExt, TryFutureExt};
use kubeloom::cluster::{Cluster, Fault};
use kubeloom::readiness::Readiness;
use kubeloom::{Client, ErrorKind, JobState, Manifest, Patch, Result};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use crate::harness::{deployment, typed};
use crate::jobs::job;
use crate::kubelet::set_phase;
use crate::scripted::{Scripted, ok, text};

const MINUTE: Duration = Duration::from_secs(60);
const HOURS: Duration = Duration::from_secs(7200);

/// A cluster on paused time, the client under test, and one that no fault hits.
async fn start() -> (Cluster, Client, Client) {
    let cluster = Cluster::builder().nodes(0).start().await.unwrap();
    let spared = Client::embedded_as(&cluster, kubeloom::cluster::User::new("kubelet", ["system:masters"]));
    let client = Client::embedded(&cluster);
    (cluster, client, spared)
}

fn web() -> Value {
    let mut web: Value = deployment("web");
    web["spec"]["replicas"] = json!(1);
    // The cluster's time passes too, and the default deadline would fall within an outage.
    web["spec"]["progressDeadlineSeconds"] = json!(HOURS.as_secs() * 2);
    web
}

/// Has `fault` hit the reads of the client under test, and break its watches.
fn disturb(cluster: &Cluster, fault: &Fault) {
    cluster.inject(Fault::dropped_watch().user("admin").times(50)).unwrap().clear();
    for verb in ["get", "list", "watch"] {
        cluster.inject(fault.clone().user("admin").verb(verb)).unwrap();
    }
}

#[tokio::test(start_paused = true)]
async fn every_wait_outlasts_every_kind_of_outage() {
    let faults = [500, 503, 429, 408].map(Fault::status).into_iter().chain([Fault::lost_reply(), Fault::delay(HOURS)]);
    let from_the_start = faults.clone().map(|fault| (fault, Duration::ZERO, 10 * MINUTE));
    let midway = faults.map(|fault| (fault, MINUTE, 10 * MINUTE));
    let renewals = [(Duration::ZERO, MINUTE / 12), (MINUTE, MINUTE)].map(|(at, span)| (Fault::status(401), at, span));
    for (fault, delay, span) in from_the_start.chain(midway).chain(renewals) {
        let (cluster, client, spared) = start().await;
        let report = client.apply(Manifest::of(&web()).unwrap()).await.unwrap();
        client.jobs().submit(&job("task")).await.unwrap();
        let held = json!({"metadata": {"name": "held", "finalizers": ["example.test/hold"]}});
        client.config_maps().create(&typed(held)).await.unwrap();
        let web = client.deployments().named("web");
        let waits: [BoxFuture<'_, Result<()>>; 9] = [
            report.wait(HOURS).map_ok(drop).err_into().boxed(),
            web.wait_ready().timeout(HOURS).into_future().map_ok(drop).boxed(),
            web.wait_condition("Available", "True").timeout(HOURS).into_future().map_ok(drop).boxed(),
            web.rollout().wait().timeout(HOURS).into_future().map_ok(drop).boxed(),
            web.scale(1).wait().timeout(HOURS).into_future(),
            web.scale(1).wait_counted().timeout(HOURS).into_future(),
            client
                .pods()
                .labelled("app", "web")
                .wait_ready()
                .at_least(1)
                .timeout(HOURS)
                .into_future()
                .map_ok(drop)
                .boxed(),
            client.jobs().named("task").wait().timeout(HOURS).into_future().map_ok(drop).boxed(),
            client.config_maps().named("held").delete().wait().timeout(HOURS).into_future(),
        ];
        let weather = async {
            if !delay.is_zero() {
                sleep(delay).await;
            }
            disturb(&cluster, &fault);
            sleep(span).await;
            set_phase(&spared, ("app", "web"), 1, "Running").await;
            set_phase(&spared, ("job-name", "task"), 1, "Succeeded").await;
            let release = Patch::merge(json!({"metadata": {"finalizers": null}}));
            spared.config_maps().named("held").patch(release).await.unwrap();
            cluster.clear_faults();
        };
        let ((), outcomes) = futures_util::future::join(weather, futures_util::future::join_all(waits)).await;
        assert!(outcomes.iter().all(Result::is_ok), "{fault:?} after {delay:?}: {outcomes:#?}");
    }
}

#[tokio::test(start_paused = true)]
async fn an_outage_that_lasts_is_a_timeout_that_names_it_and_no_failure() {
    let (cluster, client, _) = start().await;
    let report = client.apply(Manifest::of(&web()).unwrap()).await.unwrap();
    disturb(&cluster, &Fault::status(503));
    let (web, began, mut outages) = (client.deployments().named("web"), Instant::now(), 0);
    let error = web.wait_ready().timeout(10 * MINUTE).on_outage(|_| outages += 1).await.unwrap_err();
    assert_eq!((error.kind(), began.elapsed().as_secs(), outages), (ErrorKind::Timeout, 600, 1));
    assert!(error.message().contains("the last request failed: cannot list"), "{error}");
    assert_eq!(web.wait_deleted().timeout(MINUTE).await.unwrap_err().kind(), ErrorKind::Timeout);
    assert_eq!(web.wait_ready().timeout(Duration::ZERO).await.unwrap_err().kind(), ErrorKind::Unavailable);

    let error = report.wait(MINUTE).await.unwrap_err();
    let applied = &error.report.applied[0];
    assert!(matches!(applied.readiness, Readiness::InProgress(_)), "{applied:?}");
    assert_eq!(applied.error.as_ref().unwrap().kind(), ErrorKind::Unavailable);
    assert_eq!(kubeloom::Error::from(error).kind(), ErrorKind::Timeout);
}

#[tokio::test(start_paused = true)]
async fn a_silent_server_does_not_prolong_a_wait() {
    let (cluster, client, _) = start().await;
    disturb(&cluster, &Fault::delay(HOURS));
    let began = Instant::now();
    let error = client.pods().named("web").wait_ready().timeout(MINUTE / 6).await.unwrap_err();
    assert_eq!((error.kind(), began.elapsed().as_secs()), (ErrorKind::Timeout, 10));
}

#[tokio::test(start_paused = true)]
async fn a_refusal_ends_a_wait_and_is_no_verdict_on_the_object() {
    for (code, kind) in [(401, ErrorKind::Unauthorized), (403, ErrorKind::Forbidden), (400, ErrorKind::Invalid)] {
        let (cluster, client, _) = start().await;
        let report = client.apply(Manifest::of(&web()).unwrap()).await.unwrap();
        disturb(&cluster, &Fault::status(code));
        assert_eq!(client.deployments().named("web").wait_deleted().await.unwrap_err().kind(), kind);
        let error = report.wait(HOURS).await.unwrap_err();
        assert!(matches!(error.report.applied[0].readiness, Readiness::InProgress(_)));
        assert_eq!(kubeloom::Error::from(error).kind(), kind);
    }
}

#[tokio::test(start_paused = true)]
async fn a_wait_reads_when_no_watch_works() {
    for fault in [Fault::dropped_watch(), Fault::expired_revision(), Fault::status(502).verb("watch")] {
        let (cluster, client, spared) = start().await;
        client.apply(Manifest::of(&web()).unwrap()).await.unwrap();
        cluster.settle().await;
        cluster.inject(fault.user("admin")).unwrap();
        let (ready, ()) = tokio::join!(client.deployments().named("web").wait_ready(), async {
            sleep(MINUTE).await;
            set_phase(&spared, ("app", "web"), 1, "Running").await
        });
        assert_eq!(ready.unwrap().status.unwrap().ready_replicas, Some(1));
        assert!(cluster.requests().len() < 200, "it backs off");
    }
}

#[tokio::test(start_paused = true)]
async fn a_job_that_ends_and_goes_during_an_outage_keeps_its_outcome() {
    let (cluster, client, spared) = start().await;
    let mut brief = job("brief");
    brief.spec.as_mut().unwrap().ttl_seconds_after_finished = Some(0);
    client.jobs().submit(&brief).await.unwrap();
    let (outcome, ()) = tokio::join!(client.jobs().named("brief").wait(), async {
        sleep(MINUTE).await;
        disturb(&cluster, &Fault::status(503));
        sleep(MINUTE).await;
        set_phase(&spared, ("job-name", "brief"), 1, "Succeeded").await;
        cluster.settle().await;
        assert!(!spared.jobs().named("brief").exists().await.unwrap());
        cluster.clear_faults();
    });
    assert_eq!(outcome.unwrap(), JobState::Succeeded);
}

#[tokio::test(start_paused = true)]
async fn a_proxys_page_says_nothing_of_the_object() {
    let pages = [200, 403, 404].map(|code| text(code, "<html>no backend</html>"));
    let list = ok(json!({"apiVersion": "v1", "kind": "ConfigMapList", "items": [{"metadata": {"name": "a"}}]}));
    let server = Scripted::replying(pages.into_iter().chain([list]));
    assert_eq!(server.client().config_maps().named("a").untyped().wait_ready().await.unwrap().name(), "a");
}

#[tokio::test(start_paused = true)]
async fn where_only_lists_work_a_wait_warns_once_and_sees_a_deletion() {
    let (cluster, client, spared) = start().await;
    let mut task = job("task");
    task.spec.as_mut().unwrap().ttl_seconds_after_finished = Some(86_400);
    client.jobs().submit(&task).await.unwrap();
    cluster.inject(Fault::status(502).user("admin").verb("watch")).unwrap();
    let mut warnings = 0;
    let wait = client.jobs().named("task").wait().timeout(HOURS).on_outage(|_| warnings += 1);
    let (outcome, ()) = tokio::join!(wait, async {
        sleep(10 * MINUTE).await;
        spared.jobs().named("task").delete().await.unwrap();
    });
    let error = outcome.unwrap_err();
    assert!(error.kind() == ErrorKind::Unattainable && error.last_seen().is_some(), "{error}");
    assert!(warnings <= 2, "{warnings}");
}

#[tokio::test(start_paused = true)]
async fn a_refusal_with_no_outage_before_it_is_believed_at_once() {
    let (cluster, client, _) = start().await;
    disturb(&cluster, &Fault::status(403));
    let wait = client.jobs().named("task").wait_deleted().timeout(Duration::from_secs(1));
    assert!(wait.await.unwrap_err().is_forbidden());
}
