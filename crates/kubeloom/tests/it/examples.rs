//! The examples of a scheduler and an operator, each through some hours of its life, and explored.

#[path = "../../examples/replicated_scheduler.rs"]
mod replicated_scheduler;
#[path = "../../examples/site_operator.rs"]
mod site_operator;

use std::future::pending;
use std::time::Duration;

use kube::ResourceExt;
use kubeloom::cluster::{Cluster, Fault, Outcome, PodRule, Route, User};
use kubeloom::readiness::Readiness;
use kubeloom::{Client, JobState, Manifests};
use site_operator::{Site, SiteSpec};

use crate::jobs::job_scheduler;

const MINUTE: Duration = Duration::from_secs(60);

#[tokio::test(start_paused = true)]
async fn two_replicas_of_the_scheduler_run_each_task_once_through_a_partition_and_a_shutdown() {
    let cluster = Cluster::builder().pod_rule(PodRule::new(Outcome::new().run_for(10 * MINUTE))).start().await.unwrap();
    let client = Client::embedded(&cluster);
    let replica = |name| Client::embedded_as(&cluster, User::new(name, ["system:masters"]));
    let jobs = async || {
        let line = |job: &_| format!("{} {}", JobState::of(job), job.labels()["scheduled-by"]);
        Vec::from_iter(client.jobs().list().await.unwrap().iter().map(line))
    };
    for day in 1..=5 {
        client.config_maps().create(&replicated_scheduler::task(&format!("load-{day}"), "monday")).await.unwrap();
    }
    tokio::spawn(replicated_scheduler::run(replica("a"), "a", pending::<()>()));
    cluster.quiesce().await.unwrap();
    let (shutdown, is_shut_down) = tokio::sync::oneshot::channel::<()>();
    let b = tokio::spawn(replicated_scheduler::run(replica("b"), "b", is_shut_down));
    cluster.advance(MINUTE).await;
    assert_eq!(jobs().await, ["running a", "running a"], "{}", cluster.dump());

    let partition = cluster.inject(Fault::outage().user("a")).unwrap();
    cluster.advance(10 * MINUTE).await;
    assert_eq!(jobs().await, ["succeeded a", "succeeded a", "running b", "running b"]);

    partition.clear();
    drop(shutdown);
    b.await.unwrap().unwrap();
    cluster.advance(20 * MINUTE).await;
    assert_eq!(jobs().await, ["succeeded a", "succeeded a", "succeeded b", "succeeded b", "succeeded a"]);
    assert_eq!(cluster.requests().iter().filter(|it| it.verb() == "create" && it.resource() == "jobs").count(), 5);
}

#[tokio::test(start_paused = true)]
async fn the_operator_keeps_a_site_from_its_admission_to_its_deletion() {
    let webhook = Route::to_handler("operators", "sites", tower::service_fn(site_operator::admit));
    let unpullable = PodRule::new(Outcome::new().pull_error()).image("shop:3");
    let cluster = Cluster::builder().route(webhook).pod_rule(unpullable).start().await.unwrap();
    let client = Client::embedded(&cluster);
    client.apply(Manifests::parse("operator.yaml", site_operator::MANIFESTS).unwrap()).wait().await.unwrap();
    tokio::spawn(site_operator::run(client.clone()));
    let (sites, directory) = (client.resources::<Site>(), client.config_maps().named("directory"));
    let shop = |image: &str| Site::new("shop", SiteSpec { image: image.into(), replicas: 2 });
    let readiness = async || Readiness::of(&sites.named("shop").untyped().require().await.unwrap());

    assert!(sites.create(&shop("shop:latest")).await.unwrap_err().message().contains("pin the image's tag"));
    sites.create(&shop("shop:2")).await.unwrap();
    cluster.quiesce().await.unwrap();
    assert_eq!(readiness().await, Readiness::Ready, "{}", cluster.dump());
    assert_eq!(client.pods().labelled("app", "shop").list().await.unwrap().len(), 2);

    directory.delete().await.unwrap();
    cluster.advance(5 * MINUTE).await;
    assert_eq!(directory.require().await.unwrap().data.unwrap()["shop"], "http://shop");

    sites.named("shop").edit(|site| site.spec.image = "shop:3".into()).await.unwrap();
    cluster.advance(11 * MINUTE).await;
    assert!(readiness().await.to_string().starts_with("RolloutFailed"), "{}", cluster.dump());
    assert!(cluster.dump().warnings.iter().any(|line| line.starts_with("Site default/shop: RolloutFailed")));

    sites.named("shop").delete().await.unwrap();
    cluster.quiesce().await.unwrap();
    assert!(sites.list().await.unwrap().is_empty() && client.pods().list().await.unwrap().is_empty());
    assert_eq!(directory.require().await.unwrap().data, None);
}

#[tokio::test]
async fn the_replicated_scheduler_is_explored_with_no_finding() {
    let cluster = Cluster::builder().pod_rule(PodRule::new(Outcome::new().run_for(MINUTE))).start().await.unwrap();
    for day in 1..=3 {
        let task = replicated_scheduler::task(&format!("load-{day}"), "monday");
        Client::embedded(&cluster).config_maps().create(&task).await.unwrap();
    }
    let replica = async |client| Ok(replicated_scheduler::run(client, "a", pending::<()>()).await?);
    let exploration = kubeloom::explore(&cluster, replica).quiet_for(2 * MINUTE).await.unwrap();
    assert!(exploration.is_clean() && exploration.runs() > 3 * 6, "{exploration}");
}

#[tokio::test]
async fn the_job_scheduler_is_explored_with_no_finding() {
    let cluster = Cluster::builder().pod_rule(PodRule::new(Outcome::new().run_for(MINUTE))).start().await.unwrap();
    job_scheduler::grant_jobs(&Client::embedded(&cluster)).await.unwrap();
    let exploration = kubeloom::explore(&cluster, async |client| job_scheduler::demonstrate(&client).await);
    let exploration = exploration.user(User::named(job_scheduler::ACCOUNT)).await.unwrap();
    assert!(exploration.is_clean() && exploration.runs() > 3 * 6, "{exploration}");
}

#[tokio::test]
async fn the_operator_is_explored_with_no_finding() {
    let webhook = Route::to_handler("operators", "sites", tower::service_fn(site_operator::admit));
    let cluster = Cluster::builder().route(webhook).start().await.unwrap();
    let client = Client::embedded(&cluster);
    client.apply(Manifests::parse("operator.yaml", site_operator::MANIFESTS).unwrap()).wait().await.unwrap();
    client
        .resources::<Site>()
        .create(&Site::new("shop", SiteSpec { image: "shop:2".into(), replicas: 2 }))
        .await
        .unwrap();
    let exploration = kubeloom::explore(&cluster, async |client| {
        site_operator::run(client).await;
        Ok(())
    })
    .then(async |client| Ok(client.resources::<Site>().named("shop").delete().await.map(drop)?))
    .await
    .unwrap();
    assert!(exploration.is_clean() && exploration.runs() > 7 * 6, "{exploration}");
}
