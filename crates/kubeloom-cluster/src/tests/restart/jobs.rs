//! Jobs and CronJobs.

use kubeloom_api::value::{Value, json};

use super::manifests::*;
use super::step::{Step, advance, create, delete, patch, rule};
use super::{Folder, State, play};

/// How many pods succeeded and how many failed.
fn counts(state: &State) -> [Value; 2] {
    ["status.succeeded", "status.failed"].map(|path| state.each("jobs.", path)[0].clone())
}

#[tokio::test]
async fn a_job_succeeds() {
    let [end] = play(&[], [create(JOBS, job(json!({"completions": 3, "parallelism": 2})))]).await;
    assert_eq!(counts(&end), [json!(3), Value::Null]);
    assert_eq!(end.conditions("jobs."), ["SuccessCriteriaMet CompletionsReached", "Complete CompletionsReached"]);
    assert_eq!(end.each("pods/", "metadata.finalizers"), json!([null, null, null]));
}

#[tokio::test]
async fn a_job_backs_off_and_reaches_its_limit() {
    let steps = [create(JOBS, job(json!({"backoffLimit": 2}))), advance(29), advance(1)];
    let [_, waiting, end] = play(&[rule("exit=1")], steps).await;
    assert_eq!((counts(&waiting), counts(&end)), ([Value::Null, json!(2)], [Value::Null, json!(3)]));
    assert_eq!(end.conditions("jobs."), ["FailureTarget BackoffLimitExceeded", "Failed BackoffLimitExceeded"]);
}

#[tokio::test]
async fn a_job_succeeds_after_a_failure() {
    let [.., end] = play(&[rule("exit=1")], [create(JOBS, job(json!({}))), Step::ClearRules, advance(10)]).await;
    assert_eq!(counts(&end), [1, 1]);
}

#[tokio::test]
async fn a_failure_policy_fails_a_job() {
    let rules = json!([{"action": "FailJob", "onExitCodes": {"operator": "In", "values": [3]}}]);
    let [end] = play(&[rule("exit=3")], [create(JOBS, job(json!({"podFailurePolicy": {"rules": rules}})))]).await;
    assert_eq!(counts(&end), [Value::Null, json!(1)]);
    assert_eq!(end.conditions("jobs."), ["FailureTarget PodFailurePolicy", "Failed PodFailurePolicy"]);
}

/// A client's write makes the Job newer than a pod that it has yet to count.
#[tokio::test]
async fn more_pods_than_one_status_lists_are_counted_once_whoever_wrote_to_their_job_last() {
    let cluster = Folder::of_new_cluster(0).await.without_bystanders().start([]).await;
    create(JOBS, job(json!({"completions": 510, "parallelism": 510}))).take(&cluster).await;
    patch(JOBS, "etl", json!({"metadata": {"labels": {"seen": "yes"}}})).take(&cluster).await;
    let mut folder = Folder::of(&cluster, 0);
    for (_, row) in folder.rows.iter_mut().filter(|(key, _)| key.starts_with("pods/")) {
        let mut pod: Value = serde_json::from_slice(row).unwrap();
        pod["status"]["phase"] = "Succeeded".into();
        *row = pod.to_string().into();
    }
    let store = folder.start([]).await.plane.store.clone();
    assert_eq!(store.list("jobs.batch", "")[0].at("status.succeeded"), 510);
    assert_eq!((store.count("pods"), store.list("pods", "").iter().flat_map(|pod| &pod.finalizers).count()), (510, 0));
}

/// The pod is counted as it is marked, and is written to again before it is let go.
#[tokio::test]
async fn a_deleted_pod_is_counted_once() {
    let mut pod = named("stray", job(json!({}))["spec"]["template"]["spec"].clone());
    pod["metadata"]["labels"] = json!({"app": "etl"});
    let selector = json!({"matchLabels": {"app": "etl"}});
    let template = json!({"metadata": {"labels": {"app": "etl"}}});
    let job = job(json!({"backoffLimit": 0, "manualSelector": true, "selector": selector, "template": template}));
    let [end] = play(&[rule("run=forever"), create(PODS, pod), create(JOBS, job)], [delete(PODS, "stray")]).await;
    assert_eq!((counts(&end), end.all("pods/").len()), ([Value::Null, json!(1)], 0));
}

#[tokio::test]
async fn an_indexed_job_gives_up_on_one_index() {
    let spec = json!({"completionMode": "Indexed", "completions": 2, "parallelism": 2, "backoffLimitPerIndex": 1});
    let set_up = [rule("selector=batch.kubernetes.io/job-completion-index=1 exit=1")];
    let [_, end] = play(&set_up, [create(JOBS, job(spec)), advance(60)]).await;
    assert_eq!(counts(&end), [1, 2]);
    assert_eq!(end.each("jobs.", "status.completedIndexes"), json!(["0"]));
    assert_eq!(end.each("jobs.", "status.failedIndexes"), json!(["1"]));
}

#[tokio::test]
async fn a_job_passes_its_deadline() {
    let set_up = [rule("run=forever"), create(JOBS, job(json!({"parallelism": 2, "activeDeadlineSeconds": 30})))];
    let [end] = play(&set_up, [advance(90)]).await;
    assert_eq!((counts(&end), end.all("pods/").len()), ([Value::Null, json!(2)], 0));
    assert_eq!(end.conditions("jobs."), ["FailureTarget DeadlineExceeded", "Failed DeadlineExceeded"]);
}

#[tokio::test]
async fn a_suspended_job_counts_no_failures() {
    let set_up = [rule("run=forever"), create(JOBS, job(json!({"parallelism": 2})))];
    let [end] = play(&set_up, [patch(JOBS, "etl", json!({"spec": {"suspend": true}}))]).await;
    assert_eq!((counts(&end), end.all("pods/").len()), ([Value::Null, Value::Null], 0));
    assert_eq!(end.conditions("jobs."), ["Suspended JobSuspended"]);
}

#[tokio::test]
async fn a_finished_job_outlives_its_ttl() {
    let set_up = [rule("run=10s"), create(JOBS, job(json!({"ttlSecondsAfterFinished": 20})))];
    let [finished, end] = play(&set_up, [advance(29), advance(1)]).await;
    assert_eq!(counts(&finished), [json!(1), Value::Null]);
    assert_eq!((end.all("jobs.").len(), end.all("pods/").len()), (0, 0));
}

fn cron_job(policy: &str) -> Value {
    let template = json!({"spec": job(json!({}))["spec"]});
    let spec = json!({
        "schedule": "* * * * *", "concurrencyPolicy": policy, "successfulJobsHistoryLimit": 1, "jobTemplate": template,
    });
    named("tick", spec)
}

#[tokio::test]
async fn a_cron_job_runs_and_trims_its_history() {
    let [end] = play(&[create(CRON_JOBS, cron_job("Forbid")), advance(90)], [advance(60)]).await;
    assert_eq!(end.each("jobs.", "status.completionTime"), json!(["2030-01-01T00:02:00Z"]));
    assert_eq!(end.each("cronjobs.", "status.lastSuccessfulTime"), json!(["2030-01-01T00:02:00Z"]));
    assert_eq!(end.all("pods/").len(), 1);
}

#[tokio::test]
async fn a_cron_job_replaces_its_last_run() {
    let set_up = [rule("run=forever"), create(CRON_JOBS, cron_job("Replace")), advance(90)];
    let [end] = play(&set_up, [advance(60)]).await;
    assert_eq!(end.each("jobs.", "status.startTime"), json!(["2030-01-01T00:02:00Z"]));
    assert_eq!(end.each("cronjobs.", "status.active.0.name"), end.each("jobs.", "metadata.name"));
    assert_eq!(end.all("pods/").len(), 1);
}
