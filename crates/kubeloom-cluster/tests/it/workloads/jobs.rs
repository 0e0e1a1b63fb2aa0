use super::*;

const JOBS: &str = "/apis/batch/v1/namespaces/default/jobs";
const ETL: &str = "/apis/batch/v1/namespaces/default/jobs/etl";
const COMPLETE: [&str; 2] = ["SuccessCriteriaMet=True CompletionsReached", "Complete=True CompletionsReached"];
const FAILED: [&str; 2] = ["FailureTarget=True BackoffLimitExceeded", "Failed=True BackoffLimitExceeded"];

fn succeeded() -> Value {
    json!({"phase": "Succeeded"})
}

/// A failure whose backoff has run out.
fn failed_long_ago() -> Value {
    json!({"phase": "Failed", "conditions": [{"type": "Ready", "status": "False", "lastTransitionTime": LONG_AGO}]})
}

impl Stage {
    async fn with_job(mut spec: Value) -> Self {
        let pod = spec.field("template").field("spec");
        pod.set_default("restartPolicy", "Never");
        pod.copy_field("containers", &pod_spec());
        let stage = Self::start().await;
        stage.create(JOBS, json!({"metadata": {"name": "etl"}, "spec": spec})).await;
        stage
    }

    async fn end_a_pod(&self, status: Value) {
        self.report(&self.pending_pods().await[0], status).await;
    }

    async fn active_succeeded_failed(&self) -> [i64; 3] {
        let job = self.get(ETL).await;
        ["active", "succeeded", "failed"].map(|count| job["status"][count].int())
    }
}

#[tokio::test]
async fn finished_pods_stay_counted_when_they_are_deleted() {
    let stage = Stage::with_job(json!({"completions": 3, "parallelism": 2})).await;
    for counts in [[2, 1, 0], [1, 2, 0], [0, 3, 0]] {
        let pod = stage.pending_pods().await.remove(0);
        stage.report(&pod, succeeded()).await;
        stage.delete(&path_of(&pod)).await;
        assert_eq!(stage.active_succeeded_failed().await, counts);
    }
    assert_eq!(conditions(&stage.get(ETL).await), COMPLETE);
    assert_eq!((stage.pods().await, stage.events("Completed").await), (vec![], vec!["Job completed".into()]));
}

#[tokio::test]
async fn without_completions_the_first_success_ends_replacement() {
    let stage = Stage::with_job(json!({"parallelism": 2})).await;
    stage.end_a_pod(succeeded()).await;
    assert_eq!(stage.active_succeeded_failed().await, [1, 1, 0]);
    stage.end_a_pod(failed_long_ago()).await;
    assert_eq!(conditions(&stage.get(ETL).await), COMPLETE);
}

#[tokio::test]
async fn a_failure_is_retried_only_after_its_delay() {
    let stage = Stage::with_job(json!({})).await;
    stage.end_a_pod(failed_long_ago()).await;
    assert_eq!(stage.active_succeeded_failed().await, [1, 0, 1]);
    let mut recent = failed_long_ago();
    recent["conditions"][0]["lastTransitionTime"] = json!("2999-01-01T00:00:00Z");
    stage.end_a_pod(recent).await;
    assert_eq!(stage.active_succeeded_failed().await, [0, 0, 2]);
}

#[tokio::test]
async fn a_failing_job_ends_when_its_other_pods_have() {
    let stage = Stage::with_job(json!({"parallelism": 2, "backoffLimit": 0})).await;
    let pods = stage.pods().await;
    stage.bind(&pods[1], "n").await;
    stage.report(&pods[0], failed_long_ago()).await;
    let job = stage.get(ETL).await;
    assert_eq!((conditions(&job), job["status"]["terminating"].int()), (vec![FAILED[0].into()], 1));
    stage.report(&pods[1], failed_long_ago()).await;
    assert_eq!(conditions(&stage.get(ETL).await), FAILED);
    assert_eq!(stage.active_succeeded_failed().await, [0, 0, 2]);
}

#[tokio::test]
async fn restarts_count_against_the_limit_of_an_on_failure_job() {
    let stage = Stage::with_job(json!({"backoffLimit": 2, "template": {"spec": {"restartPolicy": "OnFailure"}}})).await;
    let pod = stage.pods().await.remove(0);
    for (restarts, expected) in [(1, &[][..]), (2, &FAILED)] {
        stage.report(&pod, json!({"containerStatuses": [{"name": "main", "restartCount": restarts}]})).await;
        assert_eq!(conditions(&stage.get(ETL).await), expected);
    }
}

#[tokio::test]
async fn each_index_runs_until_it_succeeds() {
    let stage = Stage::with_job(json!({"completionMode": "Indexed", "completions": 4, "parallelism": 2})).await;
    let steps = [(failed_long_ago(), ["etl-0", "etl-1"], ""), (succeeded(), ["etl-1", "etl-2"], "0")];
    for (end, hosts, completed) in steps.into_iter().chain([(succeeded(), ["etl-2", "etl-3"], "0,1")]) {
        stage.end_a_pod(end).await;
        let pods = stage.pending_pods().await;
        assert_eq!(pods.iter().map(|pod| pod["spec"]["hostname"].text()).collect::<Vec<_>>(), hosts);
        assert_eq!(stage.get(ETL).await["status"]["completedIndexes"].text(), completed);
    }
}

#[tokio::test]
async fn suspension_removes_pods_without_counting_them() {
    let stage = Stage::with_job(json!({"backoffLimit": 0})).await;
    for (suspend, condition, pods) in
        [(true, "Suspended=True JobSuspended", 0), (false, "Suspended=False JobResumed", 1)]
    {
        stage.patch(ETL, json!({"spec": {"suspend": suspend}})).await;
        assert_eq!((conditions(&stage.get(ETL).await), stage.pods().await.len()), (vec![condition.into()], pods));
    }
}

#[tokio::test]
async fn a_job_fails_at_its_deadline_and_goes_after_its_time_to_live() {
    let stage = Stage::with_job(json!({})).await;
    stage.patch(ETL, json!({"spec": {"activeDeadlineSeconds": 0, "ttlSecondsAfterFinished": 3600}})).await;
    assert_eq!(
        conditions(&stage.get(ETL).await),
        ["FailureTarget=True DeadlineExceeded", "Failed=True DeadlineExceeded"]
    );
    stage.patch(ETL, json!({"spec": {"ttlSecondsAfterFinished": 0}})).await;
    assert_eq!(stage.0.get(ETL).await.code, 404);
}

#[tokio::test]
async fn the_pods_of_a_deleted_job_lose_their_finalizer() {
    for (policy, left) in [("Background", 0), ("Foreground", 0), ("Orphan", 1)] {
        let stage = Stage::with_job(json!({})).await;
        stage.delete(&format!("{ETL}?propagationPolicy={policy}")).await;
        let pods = stage.pods().await;
        assert_eq!((stage.0.get(ETL).await.code, pods.len()), (404, left), "{policy}");
        assert!(pods.iter().all(|pod| pod["metadata"]["finalizers"].is_null()), "{policy}");
    }
}

fn exited(code: i64) -> Value {
    json!({"phase": "Failed", "containerStatuses": [{"name": "main", "state": {"terminated": {"exitCode": code}}}]})
}

fn on_exit(code: i64, action: &str) -> Value {
    json!({"action": action, "onExitCodes": {"operator": "In", "values": [code]}})
}

#[tokio::test]
async fn an_ignored_failure_is_not_counted_but_still_delays_the_retry() {
    let policy = json!({"rules": [on_exit(3, "Ignore"), on_exit(42, "FailJob")]});
    let stage = Stage::with_job(json!({"backoffLimit": 0, "podFailurePolicy": policy})).await;
    stage.end_a_pod(exited(3)).await;
    assert_eq!(stage.active_succeeded_failed().await, [0, 0, 0]);
    stage.0.advance(10).await;
    let pod = stage.pending_pods().await.remove(0);
    stage.report(&pod, exited(42)).await;
    let name = pod["metadata"]["name"].text();
    let why =
        format!("Container main for pod default/{name} failed with exit code 42 matching FailJob rule at index 1");
    assert_eq!(stage.events("PodFailurePolicy").await, [why]);
}

#[tokio::test]
async fn each_index_has_its_own_delay_and_limit() {
    let spec = json!({"completionMode": "Indexed", "completions": 3, "parallelism": 2, "backoffLimitPerIndex": 1});
    let stage = Stage::with_job(spec).await;
    stage.end_a_pod(exited(1)).await;
    stage.0.advance(9).await;
    stage.end_a_pod(succeeded()).await;
    assert_eq!(stage.pending_pods().await.iter().map(|pod| &pod["spec"]["hostname"]).collect::<Vec<_>>(), ["etl-2"]);
    assert_eq!(stage.active_succeeded_failed().await, [1, 1, 0], "a failure is counted when its pod is replaced");
    stage.0.advance(1).await;
    assert_eq!(stage.active_succeeded_failed().await, [2, 1, 1]);
    let retry = stage.pending_pods().await.remove(0);
    assert_eq!(retry["metadata"]["annotations"]["batch.kubernetes.io/job-index-failure-count"], "1");
    stage.report(&retry, exited(1)).await;
    stage.end_a_pod(succeeded()).await;
    let job = stage.get(ETL).await;
    assert_eq!([&job["status"]["failedIndexes"], &job["status"]["completedIndexes"]], ["0", "1,2"]);
    assert_eq!(conditions(&job), ["FailureTarget=True FailedIndexes", "Failed=True FailedIndexes"]);
}

#[tokio::test]
async fn failures_that_await_a_retry_count_against_the_limit_of_the_whole_job() {
    let mut spec = json!({"completionMode": "Indexed", "completions": 2, "parallelism": 2, "backoffLimitPerIndex": 5});
    spec.set("backoffLimit", 1);
    let stage = Stage::with_job(spec).await;
    stage.end_a_pod(exited(1)).await;
    stage.end_a_pod(exited(1)).await;
    assert_eq!(conditions(&stage.get(ETL).await), FAILED);
    assert_eq!(stage.active_succeeded_failed().await, [0, 0, 2]);
    assert!(stage.pods().await.iter().all(|pod| pod["metadata"]["finalizers"].is_null()));
}

#[tokio::test]
async fn a_success_policy_stops_the_other_pods_without_counting_them() {
    let policy = json!({"rules": [{"succeededIndexes": "0"}]});
    let spec = json!({"completionMode": "Indexed", "completions": 3, "parallelism": 3, "successPolicy": policy});
    let stage = Stage::with_job(spec).await;
    stage.end_a_pod(succeeded()).await;
    assert_eq!(stage.active_succeeded_failed().await, [0, 1, 0]);
    assert_eq!(
        conditions(&stage.get(ETL).await),
        ["SuccessCriteriaMet=True SuccessPolicy", "Complete=True SuccessPolicy"]
    );
}

#[tokio::test]
async fn the_replacement_policy_says_whether_a_terminating_pod_keeps_its_place() {
    for (policy, counts) in [("TerminatingOrFailed", [1, 0, 1]), ("Failed", [0, 0, 0])] {
        let stage = Stage::with_job(json!({"podReplacementPolicy": policy})).await;
        let pod = stage.pods().await.remove(0);
        stage.bind(&pod, "n").await;
        stage.delete(&path_of(&pod)).await;
        stage.0.advance(10).await;
        assert_eq!(stage.active_succeeded_failed().await, counts, "{policy}");
    }
}

#[tokio::test]
async fn a_job_with_another_manager_is_left_alone() {
    let stage = Stage::with_job(json!({"managedBy": "example.test/queue"})).await;
    assert_eq!((stage.pods().await, &stage.get(ETL).await["status"]), (vec![], &json!({})));
}

#[tokio::test]
async fn a_job_with_nothing_to_do_completes_even_if_suspended() {
    let stage = Stage::with_job(json!({"completions": 0, "suspend": true})).await;
    assert_eq!(conditions(&stage.get(ETL).await), COMPLETE);
}

#[tokio::test]
async fn the_deadline_counts_from_the_last_resumption() {
    let stage = Stage::with_job(json!({"activeDeadlineSeconds": 60})).await;
    for suspend in [true, false] {
        stage.patch(ETL, json!({"spec": {"suspend": suspend}})).await;
        stage.0.advance(if suspend { 3600 } else { 58 }).await;
    }
    assert_eq!(stage.active_succeeded_failed().await, [1, 0, 0]);
    stage.0.advance(2).await;
    assert_eq!(stage.events("DeadlineExceeded").await.len(), 1);
}
