//! Jobs and CronJobs. The server gives a Job its selector.

use std::time::Duration;

use k8s_openapi::api::batch::v1::{CronJob, CronJobSpec, Job, JobSpec};
use kube::core::ObjectMeta;

use super::fields::{choice, insert, seconds};
use super::kinds::{label_with_pods, parts};
use super::{Batch, Buildable, Builder, HasSpec};

/// A Job. By default a pod that fails is replaced, and not restarted.
pub fn job(name: impl Into<String>) -> Builder<Job> {
    Builder::named(name)
}

/// A CronJob with a schedule such as `0 3 * * *`. It has the steps of a [`job`], which describe each of its Jobs.
pub fn cron_job(name: impl Into<String>, schedule: impl Into<String>) -> Builder<CronJob> {
    Builder::<CronJob>::named(name).with_spec(|spec| spec.schedule = schedule.into())
}

choice! {
    /// What a CronJob does when a Job is due and the last one has not ended.
    ConcurrencyPolicy {
        /// It runs both. This is the default.
        Allow,
        /// It holds the new one back.
        Forbid,
        /// It deletes the old one.
        Replace,
    }
}

impl<K: Batch> Builder<K> {
    /// Sets how many pods must succeed.
    pub fn completions(self, pods: i32) -> Self {
        self.with_job(|job| job.completions = Some(pods))
    }

    /// Sets how many pods must succeed, and gives each its number in `JOB_COMPLETION_INDEX`.
    pub fn indexed(self, pods: i32) -> Self {
        self.completions(pods).with_job(|job| job.completion_mode = Some("Indexed".into()))
    }

    /// Sets how many pods may run at once.
    pub fn parallelism(self, pods: i32) -> Self {
        self.with_job(|job| job.parallelism = Some(pods))
    }

    /// Sets how many failures are retried before the Job fails.
    pub fn backoff_limit(self, retries: i32) -> Self {
        self.with_job(|job| job.backoff_limit = Some(retries))
    }

    /// Fails the Job once it has been active this long.
    pub fn active_deadline(self, deadline: Duration) -> Self {
        self.with_job(|job| job.active_deadline_seconds = seconds(deadline))
    }

    /// Has the Job deleted this long after it ends.
    pub fn ttl_after_finished(self, ttl: Duration) -> Self {
        self.with_job(|job| job.ttl_seconds_after_finished = seconds(ttl))
    }

    /// Changes any field of the Job's `spec`.
    pub fn with_job(self, change: impl FnOnce(&mut JobSpec)) -> Self {
        self.with(|it| change(it.job_spec()))
    }
}

impl Builder<Job> {
    /// Says whether it is kept from starting pods.
    pub fn suspend(self, suspend: bool) -> Self {
        self.with_spec(|spec| spec.suspend = Some(suspend))
    }
}

impl Builder<CronJob> {
    /// Says whether it is kept from starting Jobs.
    pub fn suspend(self, suspend: bool) -> Self {
        self.with_spec(|spec| spec.suspend = Some(suspend))
    }

    /// Reads the schedule in a zone such as `Europe/Oslo`.
    pub fn time_zone(self, zone: impl Into<String>) -> Self {
        self.with_spec(|spec| spec.time_zone = Some(zone.into()))
    }

    /// Says whether its Jobs may overlap.
    pub fn concurrency_policy(self, policy: ConcurrencyPolicy) -> Self {
        self.with_spec(|spec| spec.concurrency_policy = policy.field())
    }

    /// Skips a Job that would start later than this.
    pub fn starting_deadline(self, deadline: Duration) -> Self {
        self.with_spec(|spec| spec.starting_deadline_seconds = seconds(deadline))
    }

    /// Sets how many Jobs that succeeded are kept.
    pub fn successful_jobs_history_limit(self, jobs: i32) -> Self {
        self.with_spec(|spec| spec.successful_jobs_history_limit = Some(jobs))
    }

    /// Sets how many Jobs that failed are kept.
    pub fn failed_jobs_history_limit(self, jobs: i32) -> Self {
        self.with_spec(|spec| spec.failed_jobs_history_limit = Some(jobs))
    }
}

/// The server's default is `Always`, which it then refuses for a Job.
fn default_restart_policy(batch: &mut impl Batch) {
    batch.pod_spec().restart_policy.get_or_insert_with(|| "Never".into());
}

parts!(Job, JobSpec, |spec| spec.template);
parts!(CronJob, CronJobSpec, |spec| spec.job_template.spec.get_or_insert_default().template);

impl Buildable for Job {
    fn own_metadata(&mut self) -> &mut ObjectMeta {
        &mut self.metadata
    }

    fn label_all(&mut self, key: &str, value: &str) {
        label_with_pods(self, key, value);
    }

    fn finish(&mut self) {
        default_restart_policy(self);
    }
}

impl Buildable for CronJob {
    fn own_metadata(&mut self) -> &mut ObjectMeta {
        &mut self.metadata
    }

    fn label_all(&mut self, key: &str, value: &str) {
        label_with_pods(self, key, value);
        insert(&mut self.own_spec().job_template.metadata.get_or_insert_default().labels, key, value.into());
    }

    fn finish(&mut self) {
        default_restart_policy(self);
    }
}

impl Batch for Job {
    fn job_spec(&mut self) -> &mut JobSpec {
        self.own_spec()
    }
}

impl Batch for CronJob {
    fn job_spec(&mut self) -> &mut JobSpec {
        self.own_spec().job_template.spec.get_or_insert_default()
    }
}
