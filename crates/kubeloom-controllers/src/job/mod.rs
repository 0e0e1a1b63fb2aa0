//! Jobs: pods run until enough have succeeded or too many have failed.

mod backoff;
mod indexes;
mod plan;
mod pods;
mod policy;
mod tally;
mod ttl;
mod view;

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use jiff::Timestamp;
use kubeloom_api::selector::LabelSelector;
use kubeloom_api::status::Status;
use kubeloom_apiserver::{Client, Reader};
use kubeloom_kinds::resources::{JOBS, PODS};
use kubeloom_store::{Change, Key, Object, Term};

use plan::{Plan, SUSPENDED, Step, plan};
use pods::{JobPods, new_pod};
use tally::Ledger;
pub use ttl::TtlAfterFinished;
use view::JobStatus;
pub use view::JobView;

use crate::controller::{Controller, Next, Wake};
use crate::events::Recorder;
use crate::metadata::lift_finalizer;
use crate::workload::{BATCH, Claims, OwnerKind, PodWriter, Rosters, write_status};

/// Holds a pod until its Job has counted it.
const TRACKING: &str = "batch.kubernetes.io/job-tracking";

const JOB: OwnerKind = OwnerKind {
    resource: JOBS,
    api_version: "batch/v1",
    kind: "Job",
    selector: |job| {
        let spec = &job.view_or_default::<JobView>().spec;
        LabelSelector::from_object(&spec.selector).ok().filter(|_| !spec.is_managed_elsewhere())
    },
    dependents: PODS,
    claims: |_| true,
    finalizer: Some(TRACKING),
};

pub struct JobController {
    events: Recorder,
    claims: Claims,
    rosters: Rosters<JobPods>,
    ledgers: HashMap<Key, Ledger>,
    /// What was written up to this revision is from before the controller started.
    started_at: u64,
}

/// Whether a Job will still count the pods that finish.
fn is_counting(job: &Object) -> bool {
    job.deleting.is_none() && job.view_or_default::<JobView>().status.finish().is_none()
}

#[async_trait(?Send)]
impl Controller for JobController {
    fn observe(&mut self, reader: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        let (reader, object) = (reader, change.latest());
        self.claims.observe(reader, change, wake);
        self.rosters.observe(change);
        let counts = |version: Option<&Arc<Object>>| version.is_some_and(|job| is_counting(job));
        match &*object.resource {
            PODS if self.is_abandoned(reader, object) => wake.object(object),
            JOBS if counts(change.old()) && !counts(change.current()) => {
                self.ledgers.remove(&object.key);
                let pods = reader.find(PODS, "", Term::Owner(&object.uid));
                pods.iter().filter(|pod| pod.has_finalizer(TRACKING)).for_each(|pod| wake.object(pod));
            }
            _ => {}
        }
        Ok(())
    }

    async fn reconcile(&mut self, client: &Client, resource: &str, key: &Key, now: Timestamp) -> Result<Next, Status> {
        match client.get(resource, key) {
            Some(pod) if resource == PODS && self.is_abandoned(client, &pod) => {
                lift_finalizer(client, &pod, TRACKING).await.map(|()| Next::OnChange)
            }
            Some(job) if resource == JOBS && job.deleting.is_none() => match self.claims.settle(client, key).await? {
                Some(job) if is_counting(&job) => self.run(client, &job, now).await,
                _ => Ok(Next::OnChange),
            },
            _ => Ok(Next::OnChange),
        }
    }
}

impl JobController {
    pub fn new(reader: &Reader) -> Self {
        let (claims, rosters) = (Claims::new(&JOB), Rosters::new(&JOB));
        let started_at = reader.revision();
        Self { events: Recorder::new("job-controller"), claims, rosters, ledgers: HashMap::new(), started_at }
    }

    /// Whether a pod is held for a count that no Job is going to make.
    fn is_abandoned(&self, reader: &Reader, pod: &Object) -> bool {
        let job = || {
            let owner = JOB.controller_of(pod)?;
            let job = reader.get(JOBS, &Key::new(pod.namespace(), &owner.name));
            job.filter(|job| job.uid == owner.uid)
        };
        let is_needed =
            |job: Arc<Object>| is_counting(&job) || job.view_or_default::<JobView>().spec.is_managed_elsewhere();
        pod.has_finalizer(TRACKING) && !job().is_some_and(is_needed)
    }

    async fn run(&mut self, client: &Client, job: &Arc<Object>, now: Timestamp) -> Result<Next, Status> {
        let view = job.view_or_default::<JobView>();
        let pods = self.rosters.of(job);
        let open = || if job.revision <= self.started_at { Ledger::recovered(job, pods) } else { Ledger::default() };
        let ledger = self.ledgers.entry(job.key.clone()).or_insert_with(open);
        let Plan { tally, step, again } = plan(&view, pods, ledger, now);
        // The counts come first: if writing them fails, nothing has been done on the strength of them.
        write_status(client, job, &view.status, &tally.status).await?;
        ledger.backoff = tally.backoff;
        ledger.counted.extend(tally.newly_counted.iter().map(|pod| (pod.key.clone(), pod.uid.clone())));
        self.announce(client, job, &view.status, &tally.status).await;
        let has_more = self.release_counted(client, &job.key).await?;

        let mut writer = PodWriter { client, events: &mut self.events, owner: job };
        match step {
            Step::Rest => {}
            Step::Create(pods) => {
                writer.create(pods.into_iter().map(|slot| new_pod(&view.spec.template, job, slot))).await?
            }
            Step::Abort(pods) => writer.delete_all(&pods).await?,
            Step::Dismiss(pods) => {
                for pod in pods {
                    lift_finalizer(writer.client, &pod, TRACKING).await?;
                    writer.delete(&pod).await?;
                }
            }
        }
        Ok(if has_more { Next::At(now) } else { again.map_or(Next::OnChange, Next::At) })
    }

    /// Lets go of a batch of counted pods, and says whether more are left.
    async fn release_counted(&mut self, client: &Client, job: &Key) -> Result<bool, Status> {
        let Some(Ledger { counted, .. }) = self.ledgers.get_mut(job) else { return Ok(false) };
        for _ in 0..BATCH {
            let Some(entry) = counted.first_entry() else { break };
            if let Some(pod) = client.get(PODS, entry.key()).filter(|pod| pod.uid == *entry.get()) {
                lift_finalizer(client, &pod, TRACKING).await?;
            }
            entry.remove();
        }
        Ok(!counted.is_empty())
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

#[cfg(test)]
mod tests {
    use kubeloom_api::json::ValueExt;
    use kubeloom_api::user::User;
    use kubeloom_apiserver::Registry;
    use kubeloom_apiserver::admission::Chain;
    use kubeloom_store::Store;
    use serde_json::json;

    use super::*;
    use crate::controller::CONTROLLER_MANAGER;
    use crate::runner::{Idle, Registration};

    #[tokio::test]
    async fn a_pod_is_counted_once_whichever_side_of_the_count_a_restart_falls() {
        for was_counted in [false, true] {
            let store = Store::default();
            let registry = Registry::new(store.clone(), Arc::default(), Arc::default(), Chain::default());
            let client = Client::new(Arc::new(registry), User::admin(), CONTROLLER_MANAGER);
            let live = async || {
                let job = Registration { controller: Box::new(JobController::new(&client)), client: client.clone() };
                let idle = Idle::default();
                let handle = idle.handle();
                let _runner = idle.start(&store, Arc::default(), vec![job]).unwrap();
                handle.settle().await;
            };
            let first = |resource| store.list(resource, "").remove(0);
            let pod = json!({"restartPolicy": "Never", "containers": [{"name": "main", "image": "work"}]});
            let spec = json!({"completions": 3, "template": {"spec": pod}});
            client
                .create(JOBS, json!({"metadata": {"namespace": "default", "name": "etl"}, "spec": spec}))
                .await
                .unwrap();
            live().await;
            let done = client.edit_status(&first(PODS), |status| status.set("phase", "Succeeded")).await.unwrap();
            if was_counted {
                client.edit_status(&first(JOBS), |status| status.set("succeeded", 1)).await.unwrap();
            }
            live().await;
            assert_eq!(first(JOBS).at("status.succeeded"), 1, "{was_counted}");
            assert!(store.get(PODS, &done.key).unwrap().finalizers.is_empty());
        }
    }
}
