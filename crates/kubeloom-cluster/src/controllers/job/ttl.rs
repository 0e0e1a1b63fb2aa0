//! Deletes a finished Job when its time to live is up, whoever manages it.

use jiff::Timestamp;
use kubeloom_api::status::Status;

use super::JobView;
use crate::clock::after;
use crate::controllers::{Controller, Next, Wake, unless_gone};
use crate::registry::{Agent, DeleteOptions, Propagation};
use crate::resources::JOBS;
use crate::store::{Change, Key, Object};

pub struct TtlAfterFinished(pub Agent);

impl Controller for TtlAfterFinished {
    fn observe(&mut self, change: &Change, wake: &mut Wake<'_>) {
        let Some(job) = change.current().filter(|it| &*it.resource == JOBS && expiry(it).is_some()) else { return };
        match change.old() {
            // A simulated Job takes no time. Deleted at once, it would be gone before its creator began to watch it.
            Some(old) if old.view::<JobView>().status.finish().is_none() => wake.after_pause(job),
            _ => wake.object(job),
        }
    }

    fn reconcile(&mut self, _: &str, key: &Key, now: Timestamp) -> Result<Next, Status> {
        let Some(job) = self.0.registry.store.get(JOBS, key).filter(|job| job.deleting.is_none()) else {
            return Ok(Next::OnChange);
        };
        match expiry(&job) {
            Some(expiry) if expiry <= now => {
                let options = DeleteOptions { propagation: Some(Propagation::Foreground), ..DeleteOptions::default() };
                unless_gone(self.0.delete(&job, options)).map(|()| Next::OnChange)
            }
            later => Ok(later.map_or(Next::OnChange, Next::At)),
        }
    }
}

fn expiry(job: &Object) -> Option<Timestamp> {
    let view = job.view::<JobView>();
    Some(after(view.status.finish()?.last_transition_time?, view.spec.ttl_seconds_after_finished?))
}
