//! Gives each approved request to a built-in signer its certificate, or fails it.

use std::ops::RangeInclusive;
use std::sync::Arc;

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_api::time::after;
use kubeloom_api::value::Value;
use kubeloom_apiserver::auth::Keys;
use kubeloom_apiserver::{Client, Reader};
use kubeloom_kinds::resources::SIGNING_REQUESTS;
use kubeloom_store::{Change, Key};

use super::policy::Signer;
use super::{CsrView, add_verdict, wake_request};
use crate::controller::{Controller, Next, Wake, unless_gone};

/// In seconds: how long a certificate lasts unless it is asked to last less.
const LONGEST: i64 = 365 * 24 * 3600;
/// It is valid from this long ago, for the sake of clocks that lag.
const BACKDATING: i64 = 5 * 60;
/// One that lasts less than this does not have the backdating taken out of its time.
const SHORT: i64 = 8 * 3600;

#[derive(Clone)]
pub struct CsrSigner {
    keys: Arc<Keys>,
}

impl CsrSigner {
    pub fn new(keys: Arc<Keys>) -> Self {
        Self { keys }
    }
}

#[async_trait(?Send)]
impl Controller for CsrSigner {
    fn observe(&mut self, _: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        wake_request(change, wake);
        Ok(())
    }

    async fn reconcile(&mut self, client: &Client, _: &str, key: &Key, now: Timestamp) -> Result<Next, Status> {
        let Some(csr) = client.get(SIGNING_REQUESTS, key) else { return Ok(Next::OnChange) };
        let CsrView { spec, status } = csr.parse()?;
        let is_due = status.is("Approved") && !status.is("Failed") && !status.is_issued();
        let Some(signer) = Signer::named(&spec.signer_name).filter(|_| is_due) else { return Ok(Next::OnChange) };
        let request = spec.request()?;
        let written = match signer.check(&request, &spec.usages) {
            Ok(()) => {
                let certificate = self.keys.certify(&request, &spec.usages, validity(spec.expiration_seconds, now));
                let certificate = BASE64_STANDARD.encode(certificate.map_err(Status::internal)?);
                client.edit_status(&csr, |status| status.set("certificate", &*certificate)).await
            }
            Err(fault) => {
                let fail = |status: &mut Value| add_verdict(status, "Failed", "SignerValidationFailure", &fault, now);
                client.edit_status(&csr, fail).await
            }
        };
        unless_gone(written).map(|()| Next::OnChange)
    }
}

fn validity(asked_seconds: Option<i64>, now: Timestamp) -> RangeInclusive<Timestamp> {
    let (start, seconds) = (after(now, -BACKDATING), asked_seconds.unwrap_or(LONGEST).min(LONGEST));
    start..=after(if seconds < SHORT { now } else { start }, seconds)
}
