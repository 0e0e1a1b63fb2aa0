//! Jobs, and the scheduler of the examples.

#[path = "../../examples/job_scheduler.rs"]
pub mod job_scheduler;

use std::sync::Arc;
use std::time::Duration;

use job_scheduler::{ACCOUNT, Scheduler};
use kubeloom::k8s_openapi::api::batch::v1::Job;
use kubeloom::readiness::Readiness;
use kubeloom::{Client, ErrorKind, JobState, Manifest, Patch, Submission, kube};
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::harness::{Fixture, typed};
use crate::kubelet::set_phase;
use crate::scripted::{Reply, Scripted, absent, ok, status};

pub fn job(name: &str) -> Job {
    let template = json!({"spec": {"restartPolicy": "Never", "containers": [{"name": "main", "image": "app:1"}]}});
    typed(json!({"metadata": {"name": name}, "spec": {"backoffLimit": 0, "template": template}}))
}

/// The scheduler's account, and the requests that it makes from now on.
async fn limited(fixture: &Fixture) -> (Client, Arc<Mutex<Vec<String>>>) {
    job_scheduler::grant_jobs(&fixture.client).await.unwrap();
    let client = fixture.connect(Client::builder().impersonate(ACCOUNT)).await;
    // The authorizer learns of a binding a moment after it is stored.
    while client.jobs().list().await.is_err_and(|error| error.is_forbidden()) {}
    let (transport, requests) = (kube::Client::from(client), Arc::<Mutex<Vec<_>>>::default());
    let log = requests.clone();
    let recorder = tower::service_fn(move |request: http::Request<kube::client::Body>| {
        log.lock().push(format!("{} {}", request.method(), request.uri().path()));
        let transport = transport.clone();
        async move { transport.send(request).await }
    });
    (kube::Client::new(recorder, &fixture.namespace).into(), requests)
}

#[tokio::test]
async fn an_absent_job_costs_one_request_to_batch() {
    let fixture = Fixture::new().await;
    let (client, requests) = limited(&fixture).await;
    assert_eq!(Scheduler::new(&client).recover("nightly").await.unwrap(), JobState::Absent);
    assert_eq!(*requests.lock(), [format!("GET /apis/batch/v1/namespaces/{}/jobs/nightly", fixture.namespace)]);
    assert!(client.pods().list().await.unwrap_err().is_forbidden());
}

#[tokio::test]
async fn a_restarted_scheduler_submits_only_what_is_missing() {
    let fixture = Fixture::new().await;
    let (client, requests) = limited(&fixture).await;
    let first = Scheduler::new(&client);
    first.schedule(&["done", "busy"]).await.unwrap();
    set_phase(&fixture.client, ("job-name", "done"), 1, "Succeeded").await;
    set_phase(&fixture.client, ("job-name", "busy"), 1, "Running").await;
    assert_eq!(first.outcome("done").await.unwrap(), JobState::Succeeded);
    client.jobs().named("busy").wait_until(|job| JobState::of(job) == JobState::Running).await.unwrap();

    requests.lock().clear();
    let found = Scheduler::new(&client).schedule(&["done", "busy", "new"]).await.unwrap();
    assert_eq!(found, [JobState::Succeeded, JobState::Running, JobState::Absent]);
    assert_eq!(requests.lock().iter().filter(|line| line.starts_with("POST")).count(), 1);

    let states = client.jobs().states(["busy", "new", "other"]).await.unwrap();
    assert_eq!(Vec::from_iter(states.into_values()), [JobState::Running, JobState::Pending, JobState::Absent]);
}

#[tokio::test]
async fn the_example_runs_to_its_end() {
    let fixture = Fixture::new().await;
    let (client, _) = limited(&fixture).await;
    let kubelet = async {
        for task in ["extract", "transform", "load"] {
            set_phase(&fixture.client, ("job-name", task), 1, "Succeeded").await;
        }
    };
    tokio::join!(job_scheduler::demonstrate(&client), kubelet).0.unwrap();
}

#[tokio::test]
async fn a_failed_job_ends_every_wait() {
    let Fixture { client, .. } = &Fixture::new().await;
    assert!(matches!(client.jobs().submit(&job("doomed")).await.unwrap(), Submission::Created(_)));
    assert!(matches!(client.jobs().submit(&job("doomed")).await.unwrap(), Submission::Existing(_)));
    let doomed = client.jobs().named("doomed");
    let (outcome, complete, ()) = tokio::join!(
        doomed.wait(),
        doomed.wait_condition("complete", "true"),
        set_phase(client, ("job-name", "doomed"), 1, "Failed"),
    );
    assert!(matches!(outcome.unwrap(), JobState::Failed { reason, .. } if reason == "BackoffLimitExceeded"));
    assert_eq!(complete.unwrap_err().kind(), ErrorKind::Unattainable);
    doomed.wait_condition("Failed", "True").await.unwrap();
}

#[tokio::test]
async fn a_job_that_its_time_to_live_has_removed_has_succeeded() {
    let Fixture { client, .. } = &Fixture::new().await;
    let mut brief = job("brief");
    brief.spec.as_mut().unwrap().ttl_seconds_after_finished = Some(0);
    brief.metadata.finalizers = Some(vec!["example.test/hold".into()]);
    let report = client.apply(Manifest::of(&brief).unwrap()).await.unwrap();
    set_phase(client, ("job-name", "brief"), 1, "Succeeded").await;

    let brief = client.jobs().named("brief");
    let is_held =
        |job: &Job| job.metadata.deletion_timestamp.is_some() && job.metadata.finalizers.iter().flatten().count() == 1;
    brief.wait_until(is_held).await.unwrap();
    brief.wait_ready().await.unwrap();
    assert_eq!(brief.wait().await.unwrap(), JobState::Succeeded);
    assert_eq!(client.jobs().all().wait_ready().await.unwrap().len(), 1);

    brief.patch(Patch::merge(json!({"metadata": {"finalizers": null}}))).await.unwrap();
    brief.wait_deleted().await.unwrap();
    assert_eq!(report.wait(Duration::from_secs(60)).await.unwrap().applied[0].readiness, Readiness::Finished);
}

#[tokio::test]
async fn a_job_that_was_deleted_before_it_ended_has_not_succeeded() {
    let Fixture { client, .. } = &Fixture::new().await;
    let mut brief = job("brief");
    brief.spec.as_mut().unwrap().ttl_seconds_after_finished = Some(0);
    let report = client.apply(Manifest::of(&brief).unwrap()).await.unwrap();
    client.jobs().named("brief").delete().wait().await.unwrap();
    assert!(report.wait(Duration::from_secs(60)).await.unwrap_err().to_string().contains("deleted"));
}

#[tokio::test(start_paused = true)]
async fn a_lost_reply_is_settled_by_looking() {
    let stored = || ok(json!({"metadata": {"name": "a"}}));
    let leaving = ok(json!({"metadata": {"name": "a", "deletionTimestamp": "2025-01-01T00:00:00Z"}}));
    let job_a = || typed(json!({"metadata": {"name": "a"}}));
    let cases = [
        (vec![Reply::Reset, stored()], Ok(Submission::Existing(job_a()))),
        (vec![Reply::Silence, stored()], Ok(Submission::Existing(job_a()))),
        (vec![Reply::Reset, absent("a"), stored()], Ok(Submission::Created(job_a()))),
        (vec![status(409, "AlreadyExists"), leaving], Err(ErrorKind::Conflict)),
        (vec![status(403, "Forbidden")], Err(ErrorKind::Forbidden)),
    ];
    for (replies, expected) in cases {
        let requests = replies.len();
        let server = Scripted::replying(replies);
        assert_eq!(server.client().jobs().submit(&job("a")).await.map_err(|error| error.kind()), expected);
        assert_eq!(server.lines().len(), requests);
    }
    assert_eq!(Scripted::replying([]).client().jobs().submit(&job("")).await.unwrap_err().kind(), ErrorKind::Invalid);
}

#[test]
fn a_state_follows_from_the_job() {
    let complete = json!({"conditions": [{"type": "Complete", "status": "True"}]});
    let cases: [(Value, _); 5] = [
        (json!({"status": {"active": 1, "ready": 0}}), JobState::Pending),
        (json!({"status": {"active": 1}}), JobState::Running),
        (json!({"spec": {"suspend": true, "template": {}}}), JobState::Suspended),
        (json!({"spec": {"suspend": true, "template": {}}, "status": complete}), JobState::Succeeded),
        (json!({"metadata": {"deletionTimestamp": "2025-01-01T00:00:00Z"}, "status": complete}), JobState::Deleting),
    ];
    for (job, expected) in cases {
        assert_eq!(JobState::of(&typed(job)), expected);
    }
}
