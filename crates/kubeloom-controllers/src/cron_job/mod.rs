//! CronJobs: a Job for each time that a schedule names, and a short history of the finished ones.

mod plan;
mod timetable;
mod view;

use std::sync::Arc;

use async_trait::async_trait;
use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::{Reason, Status};
use kubeloom_api::value::{Value, json};
use kubeloom_apiserver::{Client, DeleteOptions, Reader};
use kubeloom_kinds::Propagation;
use kubeloom_kinds::resources::{CRON_JOBS, JOBS};
use kubeloom_store::{Change, Key, Object};

use plan::{CronJob, Job, Notice, Plan, Run, plan};
use view::{CronJobStatus, JobReference};

use crate::controller::{Controller, Next, Wake, unless_gone};
use crate::events::Recorder;
use crate::job::JobView;
use crate::metadata::{controlled_by, controls};
use crate::workload::{OwnerKind, ends_with_namespace, write_status};

const SCHEDULED_FOR: &str = "batch.kubernetes.io/cronjob-scheduled-timestamp";

/// It has no selector, and so adopts nothing.
const CRON_JOB: OwnerKind = OwnerKind {
    resource: CRON_JOBS,
    api_version: "batch/v1",
    kind: "CronJob",
    selector: |_| Ok(None),
    dependents: JOBS,
    is_claimable: |_| Ok(false),
    finalizer: None,
};

#[derive(Clone)]
pub struct CronJobController {
    events: Recorder,
}

#[async_trait(?Send)]
impl Controller for CronJobController {
    fn observe(&mut self, _: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        match &*change.latest().resource {
            CRON_JOBS => wake.object(change.latest()),
            JOBS => {
                // A Job's progress is of no interest: only whose it is, and whether it is over or cannot be read.
                let [before, after] = [change.old(), change.current()].map(|version| {
                    let job = version?;
                    let owner = Key::new(job.namespace(), &CRON_JOB.controller_of(job)?.name);
                    Some((owner, job.view::<JobView>().ok().map(|job| job.status.finish().is_some())))
                });
                if before != after {
                    before.into_iter().chain(after).for_each(|(owner, _)| wake.key(CRON_JOBS, owner));
                }
            }
            _ => {}
        }
        Ok(())
    }

    async fn reconcile(&mut self, client: &Client, _: &str, key: &Key, now: Timestamp) -> Result<Next, Status> {
        let Some(cron) = client.get(CRON_JOBS, key) else { return Ok(Next::OnChange) };
        let (cron, jobs) = (CronJob::of(&cron)?, Job::all(&controlled_by(client, &cron, JOBS))?);
        let Plan { mut status, run, expired, notices, again } = plan(&cron, &jobs, now);

        let cron = CronJob::of(&write_status(client, &cron.object, &cron.view.status, &status).await?)?;
        for notice in notices {
            match notice {
                Notice::Normal(reason, message) => self.events.normal(client, &cron, reason, message).await,
                Notice::Warning(reason, message) => self.events.warning(client, &cron, reason, message).await,
            }
        }
        for job in &expired {
            self.delete(client, &cron, job).await?;
        }
        if let Some(run) = run {
            self.start(client, &cron, &run, &mut status).await?;
            write_status(client, &cron.object, &cron.view.status, &status).await?;
        }
        Ok(again.map_or(Next::OnChange, Next::At))
    }
}

impl CronJobController {
    pub fn new() -> Self {
        Self { events: Recorder::new("cronjob-controller") }
    }

    /// Carries out `run`, and notes it in `status`.
    async fn start(
        &mut self,
        client: &Client,
        cron: &CronJob,
        run: &Run,
        status: &mut CronJobStatus,
    ) -> Result<(), Status> {
        for job in &run.replaces {
            self.delete(client, cron, job).await?;
            status.active.retain(|active| active.uid != job.uid);
        }
        let job = match client.get(JOBS, &Key::new(cron.namespace(), &run.name)) {
            // An earlier look made it, but did not get to write the status.
            Some(job) if controls(cron, &job) => Some(job),
            Some(_) => None,
            None => self.create(client, cron, run).await?,
        };
        if let Some(job) = job {
            status.active.push(JobReference::to(&job));
            status.last_schedule_time = Some(run.time.timestamp());
        }
        Ok(())
    }

    /// None if the namespace is going, or the name has just been taken.
    async fn create(&mut self, client: &Client, cron: &CronJob, run: &Run) -> Result<Option<Arc<Object>>, Status> {
        match client.create(JOBS, new_job(cron, run)).await {
            Ok(job) => {
                self.events.normal(client, cron, "SuccessfulCreate", format_args!("Created job {}", run.name)).await;
                Ok(Some(job))
            }
            Err(status) if status.reason == Reason::AlreadyExists || ends_with_namespace(&status) => Ok(None),
            Err(status) => {
                let message = format_args!("Error creating job: {}", status.message);
                self.events.warning(client, cron, "FailedCreate", message).await;
                Err(status)
            }
        }
    }

    async fn delete(&mut self, client: &Client, cron: &Object, job: &Object) -> Result<(), Status> {
        let options = DeleteOptions { propagation: Some(Propagation::Background), ..DeleteOptions::default() };
        unless_gone(client.delete(job, options).await)?;
        self.events.normal(client, cron, "SuccessfulDelete", format_args!("Deleted job {}", job.name())).await;
        Ok(())
    }
}

fn new_job(cron: &CronJob, Run { name, time, .. }: &Run) -> Value {
    let template = &cron.view.spec.job_template;
    let mut metadata = json!({"namespace": cron.namespace(), "name": name});
    for field in ["labels", "annotations"] {
        metadata.copy_field(field, &template["metadata"]);
    }
    let stamp = match time.offset() {
        offset if offset.is_zero() => time.timestamp().to_string(),
        offset => time.timestamp().display_with_offset(offset).to_string(),
    };
    metadata.field("annotations").set(SCHEDULED_FOR, stamp);
    CRON_JOB.mark(&mut metadata, cron);
    json!({"metadata": metadata, "spec": template["spec"]})
}
