//! Jobs: pods run until enough have succeeded or too many have failed.

mod backoff;
mod indexes;
mod migration;
mod plan;
mod pods;
mod policy;
mod streak;
mod tally;
mod ttl;
mod view;

use std::collections::hash_map::Entry;
use std::sync::Arc;

use async_trait::async_trait;
use foldhash::HashMap;
use jiff::Timestamp;
use kubeloom_api::status::Status;
use kubeloom_api::view::Unfit;
use kubeloom_apiserver::{Client, Reader};
use kubeloom_kinds::resources::{JOBS, PODS};
use kubeloom_store::{Change, Key, Object, Term};

pub use migration::release_counted_pods;
use plan::{Plan, SUSPENDED, Step, plan};
use pods::{JobPods, new_pod};
use streak::Streak;
use tally::Tally;
pub use ttl::TtlAfterFinished;
use view::JobStatus;
pub use view::JobView;

use crate::controller::{Controller, Next, Wake};
use crate::events::Recorder;
use crate::metadata::lift_finalizer;
use crate::workload::{ControllerRefManager, OwnerKind, PodWriter, Rosters, label_selector, write_status};

/// Holds a pod until its Job has counted it.
const TRACKING: &str = "batch.kubernetes.io/job-tracking";

const JOB: OwnerKind = OwnerKind {
    resource: JOBS,
    api_version: "batch/v1",
    kind: "Job",
    selector: |job| {
        let spec = &job.view::<JobView>()?.spec;
        if spec.is_managed_elsewhere() { Ok(None) } else { label_selector(&spec.selector) }
    },
    dependents: PODS,
    is_claimable: |_| Ok(true),
    finalizer: Some(TRACKING),
};

#[derive(Clone)]
pub struct JobController {
    events: Recorder,
    refs: ControllerRefManager,
    rosters: Rosters<JobPods>,
    /// Of the Jobs that are counting.
    streaks: HashMap<Key, Streak>,
}

/// Whether a Job will still count the pods that finish.
fn is_counting(job: &Object) -> Result<bool, Unfit> {
    Ok(job.deleting.is_none() && job.view::<JobView>()?.status.finish().is_none())
}

/// Whether a pod is held for a count that no Job is going to make.
fn is_abandoned(reader: &Reader, pod: &Object) -> Result<bool, Unfit> {
    if !pod.has_finalizer(TRACKING) {
        return Ok(false);
    }
    let job = JOB
        .controller_of(pod)
        .and_then(|owner| reader.get(JOBS, &Key::new(pod.namespace(), &owner.name)).filter(|job| job.uid == owner.uid));
    job.map_or(Ok(true), |job| Ok(!is_counting(&job)? && !job.view::<JobView>()?.spec.is_managed_elsewhere()))
}

#[async_trait(?Send)]
impl Controller for JobController {
    fn observe(&mut self, reader: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        let object = change.latest();
        self.refs.observe(reader, change, wake);
        self.rosters.observe(change)?;
        // One that cannot be read may be counting.
        let may_count = |version: Option<&Arc<Object>>| version.is_some_and(|it| !matches!(is_counting(it), Ok(false)));
        match &*object.resource {
            PODS if is_abandoned(reader, object)? => wake.object(object),
            JOBS if may_count(change.old()) && !may_count(change.current()) => {
                self.streaks.remove(&object.key);
                let pods = reader.find(PODS, "", Term::Owner(&object.uid));
                pods.iter().filter(|pod| pod.has_finalizer(TRACKING)).for_each(|pod| wake.object(pod));
            }
            _ => {}
        }
        Ok(())
    }

    async fn reconcile(&mut self, client: &Client, resource: &str, key: &Key, now: Timestamp) -> Result<Next, Status> {
        match client.get(resource, key) {
            Some(pod) if resource == PODS && is_abandoned(client, &pod)? => {
                lift_finalizer(client, &pod, TRACKING).await.map(|()| Next::OnChange)
            }
            Some(job) if resource == JOBS && job.deleting.is_none() => match self.refs.settle(client, key).await? {
                Some(job) if is_counting(&job)? => self.run(client, &job, now).await,
                _ => Ok(Next::OnChange),
            },
            _ => Ok(Next::OnChange),
        }
    }
}

impl JobController {
    pub fn new() -> Self {
        let (refs, rosters) = (ControllerRefManager::new(&JOB), Rosters::new(&JOB));
        Self { events: Recorder::new("job-controller"), refs, rosters, streaks: HashMap::default() }
    }

    async fn run(&mut self, client: &Client, job: &Arc<Object>, now: Timestamp) -> Result<Next, Status> {
        let (view, pods) = (job.view::<JobView>()?, self.rosters.of(job)?);
        let streak = match self.streaks.entry(job.key.clone()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => unknown.insert(Streak::recalled(client, job)?),
        };
        let finished = pods.finished(&view.spec);
        streak.note(&finished);
        let Plan { tally, step, again } =
            plan(&view.spec, pods, Tally::of(&view, pods, finished)?, streak.backoff, now);
        let (status, released) = tally.close();
        // The status comes first: if writing it fails, nothing has been done on the strength of it.
        write_status(client, job, &view.status, &status).await?;
        self.announce(client, job, &view.status, &status).await;
        for pod in released {
            lift_finalizer(client, &pod, TRACKING).await?;
        }

        let mut writer = PodWriter { client, events: &mut self.events, owner: job };
        match step {
            Step::Rest => {}
            Step::Create(slots) => {
                writer.create(slots.into_iter().map(|slot| new_pod(&view.spec.template.whole, job, slot))).await?;
            }
            Step::Abort(pods) => writer.delete_all(&pods).await?,
            Step::Dismiss(pods) => {
                for pod in pods {
                    lift_finalizer(client, &pod, TRACKING).await?;
                    writer.delete(&pod).await?;
                }
            }
        }
        Ok(again.map_or(Next::OnChange, Next::At))
    }

    async fn announce(&mut self, client: &Client, job: &Object, old: &JobStatus, new: &JobStatus) {
        match (old.holding(SUSPENDED), new.holding(SUSPENDED)) {
            (None, Some(_)) => self.events.normal(client, job, "Suspended", "Job suspended").await,
            (Some(_), None) => self.events.normal(client, job, "Resumed", "Job resumed").await,
            _ => {}
        }
        if let Some(failure) = new.holding("Failed") {
            self.events.warning(client, job, &failure.reason, &failure.message).await;
        } else if new.finish().is_some() {
            self.events.normal(client, job, "Completed", "Job completed").await;
        }
    }
}
