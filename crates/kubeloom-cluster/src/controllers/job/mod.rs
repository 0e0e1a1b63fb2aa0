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

use jiff::Timestamp;
use kubeloom_api::selector::LabelSelector;
use kubeloom_api::status::Status;

use plan::{Plan, SUSPENDED, Step, plan};
use pods::{JobPods, new_pod};
use tally::Ledger;
pub use ttl::TtlAfterFinished;
use view::JobStatus;
pub use view::JobView;

use super::events::Recorder;
use super::metadata::lift_finalizer;
use super::workload::{BATCH, Claims, OwnerKind, PodWriter, Rosters, write_status};
use super::{Controller, Next, Wake};
use crate::registry::Agent;
use crate::resources::{JOBS, PODS};
use crate::store::{Change, Key, Object, Term};

/// Holds a pod until its Job has counted it.
const TRACKING: &str = "batch.kubernetes.io/job-tracking";

const JOB: OwnerKind = OwnerKind {
    resource: JOBS,
    api_version: "batch/v1",
    kind: "Job",
    selector: |job| {
        let spec = &job.view::<JobView>().spec;
        LabelSelector::from_object(&spec.selector).ok().filter(|_| !spec.is_managed_elsewhere())
    },
    dependents: PODS,
    claims: |_| true,
    finalizer: Some(TRACKING),
};

pub struct JobController {
    agent: Agent,
    events: Recorder,
    claims: Claims,
    rosters: Rosters<JobPods>,
    ledgers: HashMap<Key, Ledger>,
    /// What was written up to this revision is from before the controller started.
    started_at: u64,
}

/// Whether a Job will still count the pods that finish.
fn is_counting(job: &Object) -> bool {
    job.deleting.is_none() && job.view::<JobView>().status.finish().is_none()
}

impl Controller for JobController {
    fn observe(&mut self, change: &Change, wake: &mut Wake<'_>) {
        let (store, object) = (&self.agent.registry.store, change.latest());
        self.claims.observe(store, change, wake);
        self.rosters.observe(change);
        let counts = |version: Option<&Arc<Object>>| version.is_some_and(|job| is_counting(job));
        match &*object.resource {
            PODS if self.is_abandoned(object) => wake.object(object),
            JOBS if counts(change.old()) && !counts(change.current()) => {
                self.ledgers.remove(&object.key);
                let pods = store.find(PODS, &Term::Owner(object.uid.clone()));
                pods.iter().filter(|pod| pod.has_finalizer(TRACKING)).for_each(|pod| wake.object(pod));
            }
            _ => {}
        }
    }

    fn reconcile(&mut self, resource: &str, key: &Key, now: Timestamp) -> Result<Next, Status> {
        match self.agent.registry.store.get(resource, key) {
            Some(pod) if resource == PODS && self.is_abandoned(&pod) => {
                lift_finalizer(&self.agent, &pod, TRACKING).map(|()| Next::OnChange)
            }
            Some(job) if resource == JOBS && job.deleting.is_none() => match self.claims.settle(&self.agent, key)? {
                Some(job) if is_counting(&job) => self.run(&job, now),
                _ => Ok(Next::OnChange),
            },
            _ => Ok(Next::OnChange),
        }
    }
}

impl JobController {
    pub fn new(agent: Agent) -> Self {
        let (claims, rosters) = (Claims::new(&JOB), Rosters::new(&JOB));
        let started_at = agent.registry.store.revision();
        Self { agent, events: Recorder::new("job-controller"), claims, rosters, ledgers: HashMap::new(), started_at }
    }

    /// Whether a pod is held for a count that no Job is going to make.
    fn is_abandoned(&self, pod: &Object) -> bool {
        let job = || {
            let owner = JOB.controller_of(pod)?;
            let job = self.agent.registry.store.get(JOBS, &Key::new(pod.namespace(), &owner.name));
            job.filter(|job| job.uid == owner.uid)
        };
        let is_needed = |job: Arc<Object>| is_counting(&job) || job.view::<JobView>().spec.is_managed_elsewhere();
        pod.has_finalizer(TRACKING) && !job().is_some_and(is_needed)
    }

    fn run(&mut self, job: &Arc<Object>, now: Timestamp) -> Result<Next, Status> {
        let view = job.view::<JobView>();
        let pods = self.rosters.of(job);
        let open = || if job.revision <= self.started_at { Ledger::recovered(job, pods) } else { Ledger::default() };
        let ledger = self.ledgers.entry(job.key.clone()).or_insert_with(open);
        let Plan { tally, step, again } = plan(&view, pods, ledger, now);
        // The counts come first: if writing them fails, nothing has been done on the strength of them.
        write_status(&self.agent, job, &view.status, &tally.status)?;
        ledger.backoff = tally.backoff;
        ledger.counted.extend(tally.newly_counted.iter().map(|pod| (pod.key.clone(), pod.uid.clone())));
        self.announce(job, &view.status, &tally.status);
        let has_more = self.release_counted(&job.key)?;

        let mut writer = PodWriter { agent: &self.agent, events: &mut self.events, owner: job };
        match step {
            Step::Rest => {}
            Step::Create(pods) => {
                writer.create(pods.into_iter().map(|slot| new_pod(&view.spec.template, job, slot)))?
            }
            Step::Abort(pods) => pods.iter().try_for_each(|pod| writer.delete(pod))?,
            Step::Dismiss(pods) => {
                for pod in pods {
                    lift_finalizer(writer.agent, &pod, TRACKING)?;
                    writer.delete(&pod)?;
                }
            }
        }
        Ok(if has_more { Next::At(now) } else { again.map_or(Next::OnChange, Next::At) })
    }

    /// Lets go of a batch of counted pods, and says whether more are left.
    fn release_counted(&mut self, job: &Key) -> Result<bool, Status> {
        let Some(Ledger { counted, .. }) = self.ledgers.get_mut(job) else { return Ok(false) };
        for _ in 0..BATCH {
            let Some(entry) = counted.first_entry() else { break };
            if let Some(pod) = self.agent.registry.store.get(PODS, entry.key()).filter(|pod| pod.uid == *entry.get()) {
                lift_finalizer(&self.agent, &pod, TRACKING)?;
            }
            entry.remove();
        }
        Ok(!counted.is_empty())
    }

    fn announce(&mut self, job: &Object, old: &JobStatus, new: &JobStatus) {
        match (old.holding(SUSPENDED), new.holding(SUSPENDED)) {
            (None, Some(_)) => self.events.normal(&self.agent, job, "Suspended", "Job suspended"),
            (Some(_), None) => self.events.normal(&self.agent, job, "Resumed", "Job resumed"),
            _ => {}
        }
        if let Some(failure) = new.holding("Failed") {
            self.events.warning(&self.agent, job, &failure.reason, &failure.message);
        } else if new.finish().is_some() {
            self.events.normal(&self.agent, job, "Completed", "Job completed");
        }
    }
}

#[cfg(test)]
mod tests {
    use kubeloom_api::json::ValueExt;
    use serde_json::json;

    use super::*;
    use crate::clock::Clock;
    use crate::controllers::{CONTROLLER_MANAGER, Runner};
    use crate::registry::Registry;

    #[tokio::test]
    async fn a_pod_is_counted_once_whichever_side_of_the_count_a_restart_falls() {
        for was_counted in [false, true] {
            let registry = Arc::new(Registry::new(Clock::default()));
            crate::bootstrap::populate(&registry, 0).unwrap();
            let agent = || Agent::new(Arc::clone(&registry), CONTROLLER_MANAGER);
            let live = async || {
                let runner = Runner::start(Arc::clone(&registry), vec![Box::new(JobController::new(agent()))]).unwrap();
                runner.pace.settle().await;
            };
            let first = |resource| registry.store.list(resource, "").remove(0);
            let pod = json!({"restartPolicy": "Never", "containers": [{"name": "main", "image": "work"}]});
            let spec = json!({"completions": 3, "template": {"spec": pod}});
            agent().create(JOBS, json!({"metadata": {"namespace": "default", "name": "etl"}, "spec": spec})).unwrap();
            live().await;
            let done = agent().edit_status(&first(PODS), |status| status.set("phase", "Succeeded")).unwrap();
            if was_counted {
                agent().edit_status(&first(JOBS), |status| status.set("succeeded", 1)).unwrap();
            }
            live().await;
            assert_eq!(first(JOBS).at("status.succeeded"), 1, "{was_counted}");
            assert!(registry.store.get(PODS, &done.key).unwrap().finalizers.is_empty());
        }
    }
}
