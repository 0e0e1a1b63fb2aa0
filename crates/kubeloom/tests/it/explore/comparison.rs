//! What counts as the same end state.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use kubeloom::cluster::explore::{Error, Outcome};
use kubeloom::cluster::{self, Cluster, PodRule};
use kubeloom::{Client, Manifests, build};

use super::{assert_clean, assert_found, explore, put, tokens};

const WORKLOADS: &str = "
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: web}]}}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {type: LoadBalancer, selector: {app: web}, ports: [{port: 80}]}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: tick}
spec:
  schedule: '*/5 * * * *'
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: tick}]}}}}
";

#[tokio::test]
async fn what_controllers_make_on_the_way_is_no_difference() {
    assert_clean(
        &explore(async |client| {
            client.apply(Manifests::parse("web.yaml", WORKLOADS)?).wait().await?;
            client.pods().labelled("app", "web").delete().await?;
            Ok(())
        })
        .await,
    );
}

#[tokio::test]
async fn chance_and_the_time_are_learnt() {
    let exploration = explore(async |client| {
        put(&client, "password", fastrand::u64(..)).await?;
        put(&client, "minute", client.now().as_second() / 60).await?;
        put(&client, "time", client.now()).await?;
        let version = client.config_maps().named("time").require().await?.metadata.resource_version;
        put(&client, "version", version.unwrap_or_default()).await
    })
    .await;
    assert_clean(&exploration);
    assert!(exploration.to_string().contains("varies anyway: data.value of 3 configmaps"));
}

#[tokio::test]
async fn a_name_that_the_program_draws_is_a_generated_one() {
    let exploration =
        explore(async |client| put(&client, &format!("batch-{}", fastrand::u32(1000..)), "x").await).await;
    assert_found(&exploration, "kill:patch:configmaps::1", "extra    configmaps default/batch-*****");
}

#[tokio::test]
async fn a_program_that_does_not_repeat_itself_is_an_error() {
    static RUNS: AtomicU32 = AtomicU32::new(0);
    let cluster = Cluster::start().await.unwrap();
    let program =
        async |client: Client| put(&client, &format!("run-{}", RUNS.fetch_add(1, Ordering::Relaxed)), "x").await;
    let error = kubeloom::explore(&cluster, program).await.unwrap_err();
    assert!(
        matches!(error, Error::Unrepeatable(_)) && error.to_string().contains("missing  configmaps default/run-0"),
        "{error}"
    );
}

async fn count_starts(client: Client) -> Outcome {
    let secret = client.secrets().named("starts");
    let starts = secret.get().await?.and_then(|it| it.data?.remove("count")).map_or(0, |count| count.0.len());
    secret.apply(&build::secret("starts").data("count", "q".repeat(starts + 9)).build()).await?;
    Ok(())
}

#[tokio::test]
async fn a_secret_is_masked_and_a_field_can_be_ignored() {
    let cluster = Cluster::start().await.unwrap();
    let exploration = kubeloom::explore(&cluster, count_starts).await.unwrap();
    assert_found(&exploration, "kill:patch:secrets:default/starts:1", "data.count is <masked>, and should be <masked>");
    assert!(!exploration.html().contains("cXFxcXFx") && exploration.html().contains("kill:patch:secrets"));
    for (ignored, is_clean) in
        [("secrets:data.count", true), ("*/start*", true), ("secrets/other", false), ("secrets:data.c", false)]
    {
        let exploration = kubeloom::explore(&cluster, count_starts).ignore(ignored.parse().unwrap()).await.unwrap();
        assert_eq!(exploration.is_clean(), is_clean, "{ignored}: {exploration}");
    }
}

#[tokio::test]
async fn a_job_that_has_outlived_its_time_to_live_still_counts() {
    let rule = PodRule::new(cluster::Outcome::new().run_for(Duration::from_secs(60)));
    let cluster = Cluster::builder().pod_rule(rule).start().await.unwrap();
    let exploration = kubeloom::explore(&cluster, async |client| {
        let mut job = build::job("task").container("main", "etl:1", |c| c).build();
        (job.metadata.name, job.metadata.generate_name) = (None, Some("task-".into()));
        job.spec.iter_mut().for_each(|spec| spec.ttl_seconds_after_finished = Some(0));
        Ok(client.jobs().create(&job).await.map(drop)?)
    });
    assert_eq!(
        tokens(&exploration.await.unwrap()),
        ["kill:create:jobs.batch:default/:1", "lost:create:jobs.batch:default/:1"]
    );
    assert!(Client::embedded(&cluster).jobs().list().await.unwrap().is_empty());
}

#[tokio::test]
async fn what_the_cluster_had_begun_ends_alike_however_late_a_run_starts() {
    let rule = PodRule::new(cluster::Outcome::new().run_for(Duration::from_secs(30)));
    let cluster = Cluster::builder().pod_rule(rule).start().await.unwrap();
    Client::embedded(&cluster)
        .jobs()
        .create(&build::job("old").container("main", "etl:1", |c| c).build())
        .await
        .unwrap();
    let exploration = kubeloom::explore(&cluster, async |client| put(&client, "a", 1).await).await.unwrap();
    assert_clean(&exploration);
    assert!(!exploration.to_string().contains("varies"), "{exploration}");
}

#[tokio::test]
async fn a_check_sees_what_the_comparison_cannot() {
    let cluster = Cluster::start().await.unwrap();
    let program = async |client: Client| {
        let password = fastrand::u64(..);
        if !client.config_maps().named("server").exists().await? {
            put(&client, "server", password).await?;
        }
        put(&client, "client", password).await
    };
    let exploration = kubeloom::explore(&cluster, program).check(async |client| {
        let data = async |name| client.config_maps().named(name).require().await.unwrap().data;
        assert!(data("server").await == data("client").await, "the passwords differ");
        Ok(())
    });
    let words = "the check fails: it panicked: the passwords differ";
    assert_found(&exploration.await.unwrap(), "kill:patch:configmaps:default/server:1", words);
}

/// Writes `text` only when it has been restarted.
async fn recover_with(client: Client, name: &str, text: &str) -> Outcome {
    if client.config_maps().named("a").exists().await? {
        return put(&client, name, text).await;
    }
    put(&client, "a", "2991-01-01T00:00:00Z").await
}

#[tokio::test]
async fn a_difference_may_be_a_distant_date_or_have_a_new_name_each_time_and_tells_no_secret() {
    const KILL: &str = "kill:patch:configmaps:default/a:1";
    let cluster = Cluster::start().await.unwrap();
    Client::embedded(&cluster)
        .secrets()
        .create(&build::secret("db").data("password", "open-sesame").build())
        .await
        .unwrap();
    let date = kubeloom::explore(&cluster, async |client| recover_with(client, "a", "2992-01-01T00:00:00Z").await);
    assert_found(&date.await.unwrap(), KILL, "data.value is \"2992-01-01T00:00:00Z\"");
    let name = async |client| recover_with(client, &format!("retry-{}", fastrand::u32(..)), "").await;
    assert_found(&kubeloom::explore(&cluster, name).await.unwrap(), KILL, "extra    configmaps default/retry-");
    let secret = kubeloom::explore(&cluster, async |client| recover_with(client, "a", "db://me:open-sesame@db").await);
    assert_found(&secret.await.unwrap(), KILL, "data.value is \"db://me:<masked>@db\"");
}

#[tokio::test]
async fn a_service_may_be_replaced() {
    let exploration = explore(async |client| {
        let service = client.services().named("web");
        if service.exists().await? {
            service.delete().await?;
        }
        Ok(client.services().create(&build::service("web").port(80, 80).build()).await.map(drop)?)
    });
    assert_clean(&exploration.await);
}
