//! Deletes the requests that are done with or forgotten, whoever their signer is. Upstream looks once an hour, and this
//! at the first moment that upstream might.

use async_trait::async_trait;
use jiff::Timestamp;
use kubeloom_api::status::Status;
use kubeloom_api::time::after;
use kubeloom_apiserver::{Client, DeleteOptions, Reader};
use kubeloom_kinds::certificate_expiry;
use kubeloom_kinds::resources::SIGNING_REQUESTS;
use kubeloom_store::{Change, Key};

use super::{CsrStatus, CsrView, wake_request};
use crate::condition::Condition;
use crate::controller::{Controller, Next, Wake, unless_gone};

/// In seconds.
const KEPT_AFTER_VERDICT: i64 = 3600;
const KEPT_PENDING: i64 = 24 * 3600;

#[derive(Clone)]
pub struct CsrCleaner;

#[async_trait(?Send)]
impl Controller for CsrCleaner {
    fn observe(&mut self, _: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        wake_request(change, wake);
        Ok(())
    }

    async fn reconcile(&mut self, client: &Client, _: &str, key: &Key, now: Timestamp) -> Result<Next, Status> {
        let Some(csr) = client.get(SIGNING_REQUESTS, key).filter(|csr| csr.deleting.is_none()) else {
            return Ok(Next::OnChange);
        };
        match deadline(&csr.parse::<CsrView>()?.status, csr.created) {
            Some(deadline) if deadline <= now => {
                unless_gone(client.delete(&csr, DeleteOptions::default()).await).map(|()| Next::OnChange)
            }
            later => Ok(later.map_or(Next::OnChange, Next::At)),
        }
    }
}

/// None for an approved request that still waits for its signer.
fn deadline(status: &CsrStatus, created: Timestamp) -> Option<Timestamp> {
    if status.conditions.is_empty() {
        return Some(after(created, KEPT_PENDING));
    }
    // kubectl dates its verdict by the machine's clock, which is far behind that of a cluster that has been advanced.
    // Upstream would keep such a request until it next looks. The transition time, which the server fills in, keeps it
    // here.
    let since = |verdict| {
        let condition = Condition::find(&status.conditions, verdict)?;
        let given = condition.last_update_time?.max(condition.last_transition_time.unwrap_or(created));
        Some(after(given.max(created), KEPT_AFTER_VERDICT))
    };
    let mut deadlines = vec![since("Denied"), since("Failed")];
    if status.is("Approved") && status.is_issued() {
        deadlines.extend([since("Approved"), certificate_expiry(&status.certificate)]);
    }
    deadlines.into_iter().flatten().min()
}
