//! A scheduler that runs as several replicas, of which one leads. Each ConfigMap in its queue is a task. The leader runs
//! them as Jobs in the order of their names, two at a time, and keeps no state that its successor would miss.
//!
//! ```sh
//! cargo run -p kubeloom --example replicated_scheduler   # two replicas on an embedded cluster
//! ```

use std::time::Duration;

use futures_util::{StreamExt, stream};
use kubeloom::k8s_openapi::api::batch::v1::Job;
use kubeloom::k8s_openapi::api::core::v1::ConfigMap;
use kubeloom::kube::ResourceExt;
use kubeloom::{Cache, Client, JobState, Result, build};

const SLOTS: usize = 2;
/// How soon it looks again if nothing changes, as after a write that failed.
const RESYNC: Duration = Duration::from_secs(30);

/// A task for the queue.
pub fn task(name: &str, day: &str) -> ConfigMap {
    build::config_map(name).label("queue", "etl").data("DAY", day).build()
}

/// Runs one replica until `shutdown` is ready.
pub async fn run(client: Client, identity: &str, shutdown: impl Future) -> Result<()> {
    let progress = |job: &Job| [if JobState::of(job).is_finished() { "finished" } else { "active" }];
    let scheduler = Scheduler {
        // A follower keeps these warm, so that it can take over at once.
        tasks: client.config_maps().labelled("queue", "etl").cache().await?,
        jobs: client.jobs().labelled("queue", "etl").cache().index("progress", progress).await?,
        client: &client,
        identity,
    };
    let election = client.leases().named("scheduler").lead(identity, |_| scheduler.lead());
    election.until(shutdown).await?.unwrap_or(Ok(()))
}

struct Scheduler<'a> {
    client: &'a Client,
    identity: &'a str,
    tasks: Cache<ConfigMap>,
    jobs: Cache<Job>,
}

impl Scheduler<'_> {
    async fn lead(&self) -> Result<()> {
        // The last leader's last Job takes a slot too.
        self.jobs.refresh().await?;
        let mut changes = stream::select(self.tasks.changes().map(drop), self.jobs.changes().map(drop));
        loop {
            for task in self.tasks.list() {
                if self.jobs.indexed("progress", "active")?.len() < SLOTS
                    && self.jobs.get(&task.name_any())?.is_none()
                    && let Err(error) = self.submit(&task).await
                {
                    eprintln!("{}: {error}", task.name_any());
                }
            }
            tokio::time::timeout(RESYNC, changes.next()).await.ok();
        }
    }

    async fn submit(&self, task: &ConfigMap) -> Result<()> {
        let submitted = self.client.jobs().submit(&self.job_for(task)?).await?;
        // Or the next task would find its slot still free.
        self.jobs.wait_for(submitted.job()).await
    }

    fn job_for(&self, task: &ConfigMap) -> Result<Job> {
        build::job(task.name_any())
            .labels([("queue", "etl"), ("scheduled-by", self.identity)])
            .container("main", "etl:1", |c| c.command(["etl"]).all_env_from_config_map(task.name_any()).cpu("500m"))
            .build_controlled_by(task)
    }
}

#[cfg(not(test))]
#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let cluster = kubeloom::cluster::Cluster::start().await?;
    let client = Client::embedded(&cluster);
    for day in ["mon", "tue", "wed", "thu"] {
        client.config_maps().create(&task(&format!("load-{day}"), day)).await?;
    }
    let (all, done) = (client.jobs().labelled("queue", "etl"), tokio::sync::SetOnce::new());
    let report = async {
        for job in all.wait_ready().at_least(4).await? {
            println!("{} was run by {}", job.name_any(), job.labels()["scheduled-by"]);
        }
        Ok(done.set(()).is_ok())
    };
    tokio::try_join!(run(client.clone(), "a", done.wait()), run(client.clone(), "b", done.wait()), report)?;
    Ok(())
}
