//! Whatever the API server accepts has to fit its controller's view, or the workload would stand still.

use super::*;

const JOBS: &str = "/apis/batch/v1/namespaces/default/jobs";
const FIRST_AND_LAST: [&str; 2] = ["0000-01-01T00:00:00Z", "9999-12-31T23:59:59Z"];

fn job(spec: Value) -> Value {
    let mut job = with(json!({"metadata": {"name": "web"}, "spec": {"template": {"spec": pod_spec()}}}), spec);
    job["spec"]["template"]["spec"].set("restartPolicy", "Never");
    job
}

fn foreign_condition(time: &str) -> Value {
    let times = ["lastTransitionTime", "lastUpdateTime", "lastProbeTime"].map(|field| (field.into(), time.into()));
    let mut condition = Value::Object(times.into_iter().collect());
    condition.set("type", "Audited");
    condition.set("status", "True");
    condition
}

#[tokio::test]
async fn a_status_may_hold_any_time() {
    let stateful_sets = "/apis/apps/v1/namespaces/default/statefulsets";
    for time in FIRST_AND_LAST {
        for collection in [SETS, DEPLOYMENTS, stateful_sets] {
            let (stage, path) = (Stage::with_manual_clock(1).await, format!("{collection}/web"));
            stage.create(collection, web(1)).await;
            stage.patch(&format!("{path}/status"), json!({"status": {"conditions": [foreign_condition(time)]}})).await;
            stage.patch(&path, json!({"spec": {"replicas": 2}})).await;
            assert_eq!(counts(&stage.get(&path).await, ["readyReplicas"]), [2], "{collection} at {time}");
        }
    }
}

#[tokio::test]
async fn the_status_of_a_job_or_a_cron_job_may_hold_any_time() {
    let cron_jobs = "/apis/batch/v1/namespaces/default/cronjobs";
    for time in FIRST_AND_LAST {
        let stage = Stage::with_manual_clock(1).await;
        stage.create(JOBS, job(json!({"suspend": true}))).await;
        let status = json!({"startTime": time, "conditions": [foreign_condition(time)]});
        stage.patch(&format!("{JOBS}/web/status"), json!({"status": status})).await;
        stage.patch(&format!("{JOBS}/web"), json!({"spec": {"suspend": false}})).await;
        assert_eq!(counts(&stage.get(&format!("{JOBS}/web")).await, ["succeeded"]), [1], "{time}");

        let spec = json!({"schedule": "* * * * *", "jobTemplate": {"spec": job(json!({}))["spec"]}});
        stage.create(cron_jobs, json!({"metadata": {"name": "tick"}, "spec": spec})).await;
        stage.patch(&format!("{cron_jobs}/tick/status"), json!({"status": {"lastSuccessfulTime": time}})).await;
        stage.0.advance(60).await;
        assert_eq!(stage.0.list(JOBS).await.len(), 2, "{time}");
    }
}

#[tokio::test]
async fn a_failure_policy_may_have_no_rules() {
    for policy in [json!({}), json!({"rules": null}), json!({"rules": []})] {
        let stage = Stage::start().await;
        stage.create(JOBS, job(json!({"backoffLimit": 0, "podFailurePolicy": policy}))).await;
        stage.report(&stage.pods().await[0], json!({"phase": "Failed"})).await;
        assert_eq!(counts(&stage.get(&format!("{JOBS}/web")).await, ["failed"]), [1], "{policy}");
    }
}

#[tokio::test]
async fn a_strategy_may_hold_numbers_percentages_and_unused_nonsense() {
    let daemon_sets = "/apis/apps/v1/namespaces/default/daemonsets";
    let rolling = |surge: Value, unavailable: Value| json!({"maxSurge": surge, "maxUnavailable": unavailable});
    let cases = [
        (DEPLOYMENTS, json!({"strategy": {"rollingUpdate": rolling(json!(i32::MAX), json!("100%"))}})),
        (DEPLOYMENTS, json!({"strategy": {"rollingUpdate": rolling(json!("900%"), json!(0))}})),
        (daemon_sets, json!({"updateStrategy": {"rollingUpdate": rolling(json!("1%"), json!(0))}})),
        (daemon_sets, json!({"updateStrategy": {"type": "OnDelete", "rollingUpdate": rolling(json!("x"), json!(-1))}})),
    ];
    for (collection, spec) in cases {
        let (stage, mut workload) = (Stage::with_manual_clock(1).await, with(web(1), spec.clone()));
        workload["spec"].unset("replicas");
        stage.create(collection, workload).await;
        assert_eq!(images(&stage).await, ["web:1"], "{spec}");
    }
}
