//! The life of a CertificateSigningRequest: its approval if it is a kubelet's, its certificate, and its removal.

mod approver;
mod cleaner;
mod policy;
mod signer;

use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_api::time::stamp;
use kubeloom_api::user::User;
use kubeloom_api::value::{Value, json};
use kubeloom_kinds::CertificateRequest;
use kubeloom_kinds::resources::SIGNING_REQUESTS;
use kubeloom_store::Change;
use serde::Deserialize;

pub use approver::CsrApprover;
pub use cleaner::CsrCleaner;
pub use signer::CsrSigner;

use crate::condition::Condition;
use crate::controller::Wake;

#[derive(Default, Deserialize)]
#[serde(default)]
struct CsrView {
    spec: CsrSpec,
    status: CsrStatus,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct CsrSpec {
    request: String,
    signer_name: String,
    usages: Vec<String>,
    expiration_seconds: Option<i64>,
    #[serde(flatten)]
    requester: User,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct CsrStatus {
    conditions: Vec<Condition>,
    certificate: String,
}

impl CsrSpec {
    fn request(&self) -> Result<CertificateRequest, Status> {
        CertificateRequest::parse(&self.request).ok_or_else(|| Status::internal("spec.request cannot be read"))
    }
}

impl CsrStatus {
    /// Validation lets `Approved`, `Denied` and `Failed` be nothing but true.
    fn is(&self, verdict: &str) -> bool {
        Condition::find(&self.conditions, verdict).is_some()
    }

    fn is_issued(&self) -> bool {
        !self.certificate.is_empty()
    }
}

fn add_verdict(status: &mut Value, verdict: &str, reason: &str, message: &str, now: Timestamp) {
    let condition =
        json!({"type": verdict, "status": "True", "reason": reason, "message": message, "lastUpdateTime": stamp(now)});
    status.field("conditions").push(condition);
}

fn wake_request(change: &Change, wake: &mut Wake<'_>) {
    if &*change.latest().resource == SIGNING_REQUESTS {
        wake.object(change.latest());
    }
}
