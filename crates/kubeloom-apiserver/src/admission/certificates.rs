//! Who may ask for, approve and sign a certificate.

use async_trait::async_trait;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_api::value::Value;
use kubeloom_kinds::asks_for_masters;
use kubeloom_kinds::resources::SIGNING_REQUESTS;

use super::{Attributes, Plugin};
use crate::auth::{self, Access};

const CLIENT_SIGNER: &str = "kubernetes.io/kube-apiserver-client";

#[derive(Clone, Copy)]
pub enum Certificates {
    SubjectRestriction,
    Approval,
    Signing,
}

#[async_trait]
impl Plugin for Certificates {
    fn handles(&self, attributes: &Attributes<'_>) -> bool {
        attributes.writes(SIGNING_REQUESTS)
    }

    async fn check(&self, request: &Value, attributes: &Attributes<'_>) -> Result<(), Status> {
        objection(*self, request, attributes).map_or(Ok(()), |why| Err(attributes.forbidden(request, why)))
    }
}

fn objection(rule: Certificates, request: &Value, attributes: &Attributes<'_>) -> Option<String> {
    let signer = request["spec"]["signerName"].text();
    let verb = match (rule, attributes.old, attributes.subresource) {
        (Certificates::SubjectRestriction, None, _)
            if signer == CLIENT_SIGNER && asks_for_masters(&request["spec"]["request"]) =>
        {
            return Some(format!("use of {signer} signer with system:masters group is not allowed"));
        }
        (Certificates::Approval, Some(_), "approval") => "approve",
        (Certificates::Signing, Some(old), "status") if old["status"] != request["status"] => "sign",
        _ => return None,
    };
    let access = Access { verb, group: "certificates.k8s.io", resource: "signers", name: signer, ..Access::default() };
    attributes.needs(&access);
    let may = |name: &str| auth::authorize(attributes.store, attributes.user, &Access { name, ..access }).is_ok();
    let domain = signer.split('/').next().unwrap_or_default();
    let is_permitted = may(signer) || may(&format!("{domain}/*"));
    (!is_permitted).then(|| format!("user not permitted to {verb} requests with signerName {signer:?}"))
}
