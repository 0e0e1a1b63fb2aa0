//! Four bugs that no undisturbed run shows, each beside its mended form.

use std::time::Duration;

use futures_util::StreamExt;
use kube::ResourceExt;
use kubeloom::cluster::Cluster;
use kubeloom::cluster::explore::{Exploration, Outcome};
use kubeloom::k8s_openapi::api::batch::v1::Job;
use kubeloom::{Client, build};

use super::{assert_clean, assert_found, explore, put, tokens};

fn job(name: &str) -> Job {
    build::job(name).container("main", "etl:1", |c| c).build()
}

fn job_with_generated_name() -> Job {
    let mut job = job("task");
    (job.metadata.name, job.metadata.generate_name) = (None, Some("task-".into()));
    job
}

#[tokio::test]
async fn a_generate_name_create_that_is_retried() {
    let exploration = explore(async |client| {
        while client.jobs().create(&job_with_generated_name()).await.is_err() {}
        Ok(())
    })
    .await;
    assert_eq!(tokens(&exploration), ["kill:create:jobs.batch:default/:1", "lost:create:jobs.batch:default/:1"]);
    assert_found(&exploration, "lost:create:jobs.batch:default/:1", "extra    jobs.batch default/task-*****");
}

#[tokio::test]
async fn mended_by_a_name_of_its_own() {
    assert_clean(
        &explore(async |client| {
            while client.jobs().submit(&job("task")).await.is_err() {}
            Ok(())
        })
        .await,
    );
}

async fn mark_and_work(client: Client, marks_first: bool) -> Outcome {
    if client.config_maps().named("submitted").exists().await? {
        return Ok(());
    }
    if marks_first {
        put(&client, "submitted", "yes").await?;
    }
    client.jobs().submit(&job("task")).await?;
    put(&client, "submitted", "yes").await
}

#[tokio::test]
async fn a_marker_written_apart_from_its_work() {
    let exploration = explore(async |client| mark_and_work(client, true).await).await;
    assert_found(&exploration, "kill:patch:configmaps:default/submitted:1", "missing  jobs.batch default/task");
    assert_found(&exploration, "lost:patch:configmaps:default/submitted:1", "missing  jobs.batch default/task");
}

#[tokio::test]
async fn mended_by_marking_after_work_that_can_be_repeated() {
    assert_clean(&explore(async |client| mark_and_work(client, false).await).await);
}

/// Keeps a ConfigMap for each Secret that is a database. The step deletes the only one.
async fn explore_finalizer(releases_first: bool) -> Exploration {
    const FINALIZER: &str = "example.com/volume";
    let cluster = Cluster::start().await.unwrap();
    Client::embedded(&cluster).secrets().create(&build::secret("db").build()).await.unwrap();
    let operator = async move |client: Client| {
        let databases = client.secrets().cache().await?;
        let mut changes = databases.changes();
        while changes.next().await.is_some() {
            for database in databases.list() {
                let (this, volume) = (client.object(&*database), client.config_maps().named("volume"));
                if database.metadata.deletion_timestamp.is_none() {
                    this.add_finalizer(FINALIZER).await?;
                    put(&client, "volume", database.name_any()).await?;
                    continue;
                }
                if releases_first {
                    this.remove_finalizer(FINALIZER).await?;
                }
                if volume.exists().await? {
                    volume.delete().await?;
                }
                this.remove_finalizer(FINALIZER).await?;
            }
        }
        Ok(())
    };
    let delete = async |client: Client| Ok(client.secrets().named("db").delete().await.map(drop)?);
    kubeloom::explore(&cluster, operator).then(delete).await.unwrap()
}

#[tokio::test]
async fn a_finalizer_removed_before_the_clean_up() {
    let exploration = explore_finalizer(true).await;
    assert_found(&exploration, "500:delete:configmaps:default/volume:1", "the state after step 1 differs");
    assert_found(&exploration, "kill:patch:secrets:default/db:2", "extra    configmaps default/volume");
}

#[tokio::test]
async fn mended_by_removing_it_last() {
    assert_clean(&explore_finalizer(false).await);
}

/// Keeps two Jobs.
async fn count_and_create(client: Client, awaits_its_writes: bool) -> Outcome {
    let jobs = client.jobs().cache().await?;
    loop {
        if jobs.list().len() < 2 {
            let created = client.jobs().create(&job_with_generated_name()).await?;
            if awaits_its_writes {
                jobs.wait_for(&created).await?;
            }
        }
        tokio::time::sleep(Duration::from_secs(10)).await;
    }
}

#[tokio::test]
async fn a_count_taken_from_a_stale_cache() {
    let exploration = explore(async |client| count_and_create(client, false).await).await;
    assert_found(&exploration, "held:create:jobs.batch:default/:1", "extra    jobs.batch default/task-*****");
    assert!(
        tokens(&exploration).iter().all(|token| token.starts_with("held") || token.starts_with("expired")),
        "{exploration}"
    );
}

#[tokio::test]
async fn mended_by_waiting_for_the_cache() {
    assert_clean(&explore(async |client| count_and_create(client, true).await).await);
}
