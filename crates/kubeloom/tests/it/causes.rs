//! A failed rollout or Job keeps its cause.

use std::time::Duration;

use kubeloom::cluster::Cluster;
use kubeloom::{Client, ErrorKind, JobState, Manifest};
use serde_json::{Value, json};
use tokio::sync::Notify;

use crate::harness::deployment;
use crate::jobs::job;

async fn start(rule: &str) -> (Cluster, Client) {
    let cluster = Cluster::builder().manual_clock().pod_rule(rule.parse().unwrap()).start().await.unwrap();
    let client = Client::embedded(&cluster);
    (cluster, client)
}

#[tokio::test]
async fn a_failed_rollout_names_the_image_or_the_exit_code() {
    for (rule, cause) in
        [("container=app pull-error", "app:1"), ("container=app never-ready run=1s exit=3", "exited with code 3")]
    {
        let (cluster, client) = start(rule).await;
        let mut web: Value = deployment("web");
        web["spec"]["replicas"] = json!(1);
        let report = client.apply(Manifest::of(&web).unwrap()).await.unwrap();
        cluster.advance(Duration::from_secs(1500)).await;
        let web = client.deployments().named("web");
        let by_apply = report.wait(Duration::from_secs(60)).await.unwrap_err().into();
        for error in [web.rollout().wait().await.unwrap_err(), web.wait_ready().await.unwrap_err(), by_apply] {
            assert!(error.kind() == ErrorKind::Unattainable && error.message().contains(cause), "{error}");
        }
    }
}

#[tokio::test]
async fn a_failed_job_names_its_cause_even_if_it_has_deleted_its_pods() {
    for (rule, restart, cause) in [
        ("run=5s exit=7", "Never", "exited with code 7"),
        ("run=5s exit=7", "OnFailure", "exited with code 7"),
        ("pull-error", "Never", "app:1"),
    ] {
        let (cluster, client) = start(rule).await;
        let mut task = json!(job("task"));
        task["spec"]["activeDeadlineSeconds"] = json!(300);
        task["spec"]["template"]["spec"]["restartPolicy"] = json!(restart);
        let report = client.apply(Manifest::of(&task).unwrap()).await.unwrap();
        let (task, begun) = (client.jobs().named("task"), [Notify::new(), Notify::new(), Notify::new()]);
        let (state, ready, complete, applied, ()) = tokio::join!(
            task.wait().on_progress(|_, _| begun[0].notify_one()),
            task.wait_ready().on_progress(|_, _| begun[1].notify_one()),
            task.wait_condition("Complete", "True").on_progress(|_, _| begun[2].notify_one()),
            report.wait(Duration::from_secs(60)),
            async {
                tokio::join!(begun[0].notified(), begun[1].notified(), begun[2].notified());
                cluster.advance(Duration::from_secs(400)).await
            }
        );
        let Ok(JobState::Failed { message, .. }) = state else { panic!("{state:?}") };
        let errors = [ready.unwrap_err(), complete.unwrap_err(), applied.unwrap_err().into()];
        for text in errors.map(|error| error.to_string()).into_iter().chain([message]) {
            assert!(text.contains(cause), "{rule} {restart}: {text}");
        }
        if rule == "pull-error" {
            let late = task.wait_ready().await.unwrap_err();
            assert!(late.message().contains(cause), "{late}");
        }
    }
}
