//! A scheduler that keeps no state of its own. It runs each task as a Job, under an account that may touch nothing
//! else, and after a restart asks the cluster what became of each task and submits only what is missing.
//!
//! ```sh
//! cargo run -p kubeloom --example job_scheduler               # on an embedded cluster
//! cargo run -p kubeloom --example job_scheduler -- KUBECONFIG # on yours, in a namespace that it creates and deletes
//! ```

use std::error::Error;

use futures_util::TryStreamExt;
use kubeloom::k8s_openapi::api::batch::v1::Job;
use kubeloom::{Client, Event, JobState, Resources, build};
use serde_json::{from_value, json};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The user that the scheduler acts as.
pub const ACCOUNT: &str = "job-scheduler";

/// Runs tasks as Jobs in its client's namespace.
pub struct Scheduler {
    jobs: Resources<Job>,
}

impl Scheduler {
    /// Starts with no knowledge of earlier runs.
    pub fn new(client: &Client) -> Self {
        Self { jobs: client.jobs() }
    }

    /// Where a task stands. A refusal or an outage is an error, and is never taken for absence.
    pub async fn recover(&self, task: &str) -> Result<JobState> {
        Ok(self.jobs.named(task).state().await?)
    }

    /// Submits the tasks that are absent, and gives the state in which it found each.
    pub async fn schedule(&self, tasks: &[&str]) -> Result<Vec<JobState>> {
        let mut found = Vec::new();
        for task in tasks {
            let state = self.recover(task).await?;
            if state == JobState::Absent {
                self.jobs.submit(&job_for(task)).await?;
            }
            found.push(state);
        }
        Ok(found)
    }

    /// Waits until a task has succeeded, has failed or is gone. `Named::wait` would poll if it may not watch; a scheduler
    /// with many tasks should rather hear that its Role is too small.
    pub async fn outcome(&self, task: &str) -> Result<JobState> {
        let mut changes = self.jobs.named(task).watch();
        while let Some(change) = changes.try_next().await? {
            let state = match change {
                Event::Listed(jobs) => jobs.first().map_or(JobState::Absent, JobState::of),
                Event::Added(job) | Event::Modified(job) => JobState::of(&job),
                Event::Deleted(_) => JobState::Absent,
            };
            if state.is_finished() || state == JobState::Absent {
                return Ok(state);
            }
        }
        Err(format!("the watch of {task} has ended").into())
    }
}

fn job_for(task: &str) -> Job {
    build::job(task).container("task", "busybox:1.37", |c| c.command(["echo", task])).backoff_limit(0).build()
}

/// Lets [`ACCOUNT`] read and create Jobs in the administrator's namespace, and nothing more.
pub async fn grant_jobs(admin: &Client) -> Result<()> {
    let rule = json!({"apiGroups": ["batch"], "resources": ["jobs"], "verbs": ["get", "list", "watch", "create"]});
    admin.roles().create(&from_value(json!({"metadata": {"name": ACCOUNT}, "rules": [rule]}))?).await?;
    let binding = json!({
        "metadata": {"name": ACCOUNT},
        "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": ACCOUNT},
        "subjects": [{"kind": "User", "name": ACCOUNT}],
    });
    admin.role_bindings().create(&from_value(binding)?).await?;
    Ok(())
}

/// Runs a scheduler that stops half way, and then its successor.
pub async fn demonstrate(client: &Client) -> Result<()> {
    let tasks = ["extract", "transform", "load"];
    let first = Scheduler::new(client);
    first.schedule(&["extract"]).await?;
    first.outcome("extract").await?;
    first.schedule(&["transform"]).await?;
    drop(first);

    let second = Scheduler::new(client);
    for (task, state) in tasks.iter().zip(second.schedule(&tasks).await?) {
        println!("after the restart, {task}: {state}");
    }
    for task in tasks {
        println!("in the end, {task}: {}", second.outcome(task).await?);
    }
    Ok(())
}

#[cfg(not(test))]
#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let namespace = "job-scheduler-example";
    let admin = Client::builder().namespace(namespace);
    let limited = Client::builder().namespace(namespace).impersonate(ACCOUNT);
    let cluster;
    let (admin, limited) = match std::env::args_os().nth(1) {
        Some(path) => (admin.kubeconfig(&path).connect().await?, limited.kubeconfig(&path).connect().await?),
        None => {
            cluster = kubeloom::cluster::Cluster::start().await?;
            (admin.embedded(&cluster), limited.embedded(&cluster))
        }
    };
    admin.namespaces().create(&from_value(json!({"metadata": {"name": namespace}}))?).await?;
    grant_jobs(&admin).await?;
    let outcome = demonstrate(&limited).await;
    admin.namespaces().named(namespace).delete().await?;
    outcome
}
