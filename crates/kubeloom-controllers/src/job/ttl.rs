//! Deletes a finished Job when its time to live is up, whoever manages it.

use async_trait::async_trait;
use jiff::Timestamp;
use kubeloom_api::status::Status;
use kubeloom_api::time::after;
use kubeloom_apiserver::{Client, DeleteOptions, Reader};
use kubeloom_kinds::Propagation;
use kubeloom_kinds::resources::JOBS;
use kubeloom_store::{Change, Key};

use super::JobView;
use crate::controller::{Controller, Next, Wake, unless_gone};

#[derive(Clone)]
pub struct TtlAfterFinished;

#[async_trait(?Send)]
impl Controller for TtlAfterFinished {
    fn observe(&mut self, _: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        let Some(job) = change.current().filter(|it| &*it.resource == JOBS) else { return Ok(()) };
        if expiry(&*job.view()?).is_none() {
            return Ok(());
        }
        match change.old() {
            // A simulated Job takes no time. Deleted at once, it would be gone before its creator began to watch it.
            Some(old) if old.view::<JobView>().is_ok_and(|old| old.status.finish().is_none()) => wake.after_pause(job),
            _ => wake.object(job),
        }
        Ok(())
    }

    async fn reconcile(&mut self, client: &Client, _: &str, key: &Key, now: Timestamp) -> Result<Next, Status> {
        let Some(job) = client.get(JOBS, key).filter(|job| job.deleting.is_none()) else {
            return Ok(Next::OnChange);
        };
        match expiry(&*job.view()?) {
            Some(expiry) if expiry <= now => {
                let options = DeleteOptions { propagation: Some(Propagation::Foreground), ..DeleteOptions::default() };
                unless_gone(client.delete(&job, options).await).map(|()| Next::OnChange)
            }
            later => Ok(later.map_or(Next::OnChange, Next::At)),
        }
    }
}

fn expiry(job: &JobView) -> Option<Timestamp> {
    Some(after(job.status.finish()?.last_transition_time?, job.spec.ttl_seconds_after_finished?))
}
