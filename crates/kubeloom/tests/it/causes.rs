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

#[tokio::test]
async fn a_timeout_names_the_crash_that_is_being_retried() {
    for restart in ["Never", "OnFailure"] {
        let (cluster, client) = start("run=1s exit=3 log=boom").await;
        let mut task = json!(job("task"));
        task["spec"]["backoffLimit"] = json!(6);
        task["spec"]["template"]["spec"]["restartPolicy"] = json!(restart);
        let report = client.apply(Manifest::of(&task).unwrap()).await.unwrap();
        cluster.advance(Duration::from_secs(20)).await;
        let by_apply = report.wait(Duration::ZERO).await.unwrap_err().into();
        for error in [client.jobs().named("task").wait().timeout(Duration::ZERO).await.unwrap_err(), by_apply] {
            let text = error.message();
            assert!(error.kind() == ErrorKind::Timeout, "{error}");
            assert!(text.contains("exited with code 3") && text.contains("boom"), "{restart}: {text}");
        }
    }
}

#[tokio::test]
async fn the_deadline_of_one_rollout_does_not_fail_the_next() {
    let (cluster, client) = start("image=bad pull-error").await;
    let apply = async |image: &str| {
        let mut web: Value = deployment("web");
        web["spec"]["replicas"] = json!(1);
        web["spec"]["template"]["spec"]["containers"][0]["image"] = json!(image);
        client.apply(Manifest::of(&web).unwrap()).await.unwrap()
    };
    let minute = Duration::from_secs(60);
    apply("good").await.wait(minute).await.unwrap();
    let stuck = apply("bad").await;
    cluster.advance(Duration::from_secs(700)).await;
    assert!(stuck.wait(minute).await.unwrap_err().to_string().contains("ProgressDeadlineExceeded"));
    let web = client.deployments().named("web");
    let mut passing = json!(web.require().await.unwrap());
    let restored = apply("good").await;
    restored.wait(minute).await.unwrap();
    // The state that the controller passes through, which a wait may or may not happen to see.
    passing["metadata"]["generation"] = json!(3);
    passing["status"]["observedGeneration"] = json!(3);
    passing["spec"]["template"]["spec"]["containers"][0]["image"] = json!("good");
    web.wait_ready().starting_from(passing.clone().into()).await.unwrap();
    web.rollout().wait().starting_from(passing.into()).await.unwrap();
}

#[tokio::test]
async fn a_pod_is_not_ready_on_the_status_of_its_last_image() {
    let (_cluster, client) = start("image=bad pull-error").await;
    let wait = async |image: &str, timeout| {
        let spec = json!({"containers": [{"name": "app", "image": image}]});
        let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web"}, "spec": spec});
        client.apply(Manifest::of(&pod).unwrap()).await.unwrap().wait(timeout).await
    };
    wait("good", Duration::from_secs(60)).await.unwrap();
    wait("bad", Duration::from_millis(200)).await.unwrap_err();
    wait("better", Duration::from_secs(60)).await.unwrap();
}
