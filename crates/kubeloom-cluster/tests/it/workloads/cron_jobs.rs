use super::*;
use crate::harness::names;

const CRON_JOBS: &str = "/apis/batch/v1/namespaces/default/cronjobs";
const TICK: &str = "/apis/batch/v1/namespaces/default/cronjobs/tick";
const JOBS: &str = "/apis/batch/v1/namespaces/default/jobs";
const HOUR: u64 = 3600;
const DAY: u64 = 24 * HOUR;

/// A Job with no pods never ends.
fn endless(mut spec: Value) -> Value {
    spec.field("jobTemplate").field("spec").set("parallelism", 0);
    spec
}

impl Stage {
    /// By default it is hourly, and all its Jobs succeed and are kept.
    async fn with_cron_job(mut spec: Value) -> Self {
        spec.set_default("schedule", "@hourly");
        spec.set_default("successfulJobsHistoryLimit", 1000);
        let pod = spec.field("jobTemplate").field("spec").field("template").field("spec");
        *pod = pod_spec();
        pod.set("restartPolicy", "Never");
        let stage = Self(Harness::with_manual_clock().await);
        stage.create(CRON_JOBS, json!({"metadata": {"name": "tick"}, "spec": spec})).await;
        stage
    }

    /// The times that its Jobs were scheduled for, without the year.
    async fn runs(&self) -> Vec<String> {
        let time = |job: &Value| {
            job["metadata"]["annotations"]["batch.kubernetes.io/cronjob-scheduled-timestamp"].text()[5..].to_owned()
        };
        self.0.list(JOBS).await.iter().map(time).collect()
    }
}

#[tokio::test]
async fn a_day_of_an_hourly_cron_job_has_24_runs() {
    let stage = Stage::with_cron_job(json!({})).await;
    stage.0.advance(DAY + 60).await;
    let jobs = stage.0.list(JOBS).await;
    let minutes = (1..=24).map(|hour| format!("tick-{}", 31_557_600 + 60 * hour));
    assert_eq!(names(&jobs), minutes.collect::<Vec<_>>());
    assert!(jobs.iter().all(|job| job["status"]["succeeded"] == 1));
    let status =
        json!({"lastScheduleTime": "2030-01-02T00:00:00Z", "lastSuccessfulTime": jobs[23]["status"]["completionTime"]});
    assert_eq!(stage.get(TICK).await["status"], status);
}

#[tokio::test]
async fn successes_and_failures_have_a_history_each() {
    let stage = Stage::with_cron_job(json!({"successfulJobsHistoryLimit": 2})).await;
    stage.0.advance(4 * HOUR + 60).await;
    stage.patch(TICK, json!({"spec": {"jobTemplate": {"spec": {"parallelism": 0, "activeDeadlineSeconds": 5}}}})).await;
    stage.0.advance(3 * HOUR).await;
    assert_eq!(stage.runs().await, ["01-01T03:00:00Z", "01-01T04:00:00Z", "01-01T07:00:00Z"]);
    assert_eq!(stage.pods().await.len(), 2);
}

#[tokio::test]
async fn the_concurrency_policy_decides_about_overlapping_runs() {
    let (first, second) = ("01-01T01:00:00Z", "01-01T02:00:00Z");
    for (policy, runs) in [("Allow", &[first, second][..]), ("Forbid", &[first]), ("Replace", &[second])] {
        let stage = Stage::with_cron_job(endless(json!({"concurrencyPolicy": policy}))).await;
        stage.0.advance(2 * HOUR).await;
        assert_eq!(stage.runs().await, runs, "{policy}");
        assert_eq!(stage.get(TICK).await["status"]["active"].items().len(), runs.len(), "{policy}");
    }
}

#[tokio::test]
async fn a_forbidden_run_starts_late_unless_its_deadline_has_passed() {
    for (deadline, runs) in [(601, &["01-01T02:00:00Z"][..]), (599, &[])] {
        let spec = json!({"concurrencyPolicy": "Forbid", "startingDeadlineSeconds": deadline});
        let stage = Stage::with_cron_job(endless(spec)).await;
        stage.0.advance(2 * HOUR + 600).await;
        stage.delete(&format!("{JOBS}/tick-31557660")).await;
        assert_eq!(stage.runs().await, runs);
        assert_eq!(stage.events("MissingJob").await, ["Active job went missing: tick-31557660"]);
    }
}

#[tokio::test]
async fn after_centuries_of_suspension_only_the_latest_run_is_made_up_for() {
    for schedule in ["* * * * *", "@every 1m"] {
        let stage = Stage::with_cron_job(json!({"schedule": schedule, "suspend": true})).await;
        stage.0.advance(146_097 * DAY + 150).await;
        stage.patch(TICK, json!({"spec": {"suspend": false}})).await;
        assert_eq!(stage.runs().await, ["01-01T00:02:00Z"]);
        assert_eq!(stage.events("TooManyMissedTimes").await.len(), 1);
    }
}

#[tokio::test]
async fn a_skipped_local_time_has_no_run_and_a_repeated_one_has_two() {
    let spec = json!({"schedule": "30 2 30,31 3 *", "timeZone": "Europe/Paris"});
    let stage = Stage::with_cron_job(spec).await;
    stage.0.advance(100 * DAY).await;
    stage.patch(TICK, json!({"spec": {"schedule": "30 2 27 10 *"}})).await;
    stage.0.advance(250 * DAY).await;
    assert_eq!(stage.runs().await, ["03-30T02:30:00+01:00", "10-27T02:30:00+02:00", "10-27T02:30:00+01:00"]);
}

#[tokio::test]
async fn a_date_that_never_comes_is_warned_of_until_it_is_mended() {
    let stage = Stage::with_cron_job(json!({"schedule": "0 6 30 2 *"})).await;
    let warning = "invalid schedule: 0 6 30 2 * : time difference between two schedules is less than 1 second";
    assert_eq!(stage.events("InvalidSchedule").await, [warning]);
    stage.patch(TICK, json!({"spec": {"schedule": "0 6 29 2 *"}})).await;
    assert_eq!(stage.events("InvalidSchedule").await, [warning], "a leap day comes");
    stage.0.advance(3 * 365 * DAY).await;
    assert_eq!(stage.runs().await, ["02-29T06:00:00Z"]);
}
