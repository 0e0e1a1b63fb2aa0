//! Approves the request for a kubelet's client certificate, if RBAC lets its requester have one.

use std::collections::BTreeSet;

use async_trait::async_trait;
use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_api::user::User;
use kubeloom_api::value::Value;
use kubeloom_apiserver::auth::Access;
use kubeloom_apiserver::{Client, Reader};
use kubeloom_kinds::resources::{CLUSTER_ROLE_BINDINGS, CLUSTER_ROLES, SIGNING_REQUESTS};
use kubeloom_store::{Change, Key};

use super::policy::Signer;
use super::{CsrView, add_verdict, wake_request};
use crate::controller::{Controller, Next, Wake, unless_gone};

#[derive(Clone, Default)]
pub struct CsrApprover {
    /// The requests that lack nothing but their requester's right, which may yet be granted.
    waiting: BTreeSet<Key>,
}

#[async_trait(?Send)]
impl Controller for CsrApprover {
    fn observe(&mut self, _: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        wake_request(change, wake);
        if matches!(&*change.latest().resource, CLUSTER_ROLES | CLUSTER_ROLE_BINDINGS) {
            self.waiting.iter().for_each(|key| wake.key(SIGNING_REQUESTS, key.clone()));
        }
        Ok(())
    }

    async fn reconcile(&mut self, client: &Client, _: &str, key: &Key, now: Timestamp) -> Result<Next, Status> {
        self.waiting.remove(key);
        let Some(csr) = client.get(SIGNING_REQUESTS, key) else { return Ok(Next::OnChange) };
        let CsrView { spec, status } = csr.parse()?;
        let is_decided = status.is("Approved") || status.is("Denied") || status.is_issued();
        if is_decided || Signer::named(&spec.signer_name) != Some(Signer::KubeletClient) {
            return Ok(Next::OnChange);
        }
        let request = spec.request()?;
        if Signer::KubeletClient.check(&request, &spec.usages).is_err() {
            return Ok(Next::OnChange);
        }
        let Some(message) = Self::grounds(client, &spec.requester, request.common_name()) else {
            self.waiting.insert(key.clone());
            return Ok(Next::OnChange);
        };
        let approve = |csr: &mut Value| add_verdict(csr.field("status"), "Approved", "AutoApproved", message, now);
        unless_gone(client.edit_through("approval", &csr, &approve).await).map(|()| Next::OnChange)
    }
}

impl CsrApprover {
    /// The message of the approval, if `requester` may have a certificate as `node`. To renew one's own is a right apart.
    fn grounds(reader: &Reader, requester: &User, node: &str) -> Option<&'static str> {
        let (group, resource) = ("certificates.k8s.io", "certificatesigningrequests");
        let access = Access { verb: "create", group, resource, ..Access::default() };
        let may = |subresource| reader.allows(requester, &Access { subresource, ..access });
        if requester.name == node && may("selfnodeclient") {
            Some("Auto approving self kubelet client certificate after SubjectAccessReview.")
        } else {
            may("nodeclient").then_some("Auto approving kubelet client certificate after SubjectAccessReview.")
        }
    }
}
