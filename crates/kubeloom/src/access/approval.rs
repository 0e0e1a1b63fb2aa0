//! Approves or denies a CertificateSigningRequest.

use futures_util::future::BoxFuture;
use k8s_openapi::api::certificates::v1::CertificateSigningRequest;
use kubeloom_api::json::ValueExt;
use kubeloom_api::time::stamp;
use serde_json::json;

use crate::request::retry_on_conflict;
use crate::{Error, ErrorKind, Named, Object, Result};

impl Named<CertificateSigningRequest> {
    /// Lets its signer issue the certificate. It is an error if the request was denied, and nothing is written if it
    /// was approved before.
    ///
    /// ```no_run
    /// # use kubeloom::k8s_openapi::api::certificates::v1::CertificateSigningRequest;
    /// # async fn example(client: kubeloom::Client) -> kubeloom::Result<()> {
    /// let request = client.resources::<CertificateSigningRequest>().named("ann");
    /// request.approve().because("Onboarded", "Ann joined the platform team").await?;
    /// # Ok(()) }
    /// ```
    pub fn approve(&self) -> Decision {
        Decision::new(self.untyped(), "Approved", "Denied")
    }

    /// Keeps its signer from ever issuing the certificate. It is an error if the request was approved, and nothing is
    /// written if it was denied before.
    pub fn deny(&self) -> Decision {
        Decision::new(self.untyped(), "Denied", "Approved")
    }
}

/// An approval or denial that has yet to be sent.
#[derive(Debug)]
#[must_use = "a decision is sent when it is awaited"]
pub struct Decision {
    request: Named<Object>,
    condition: &'static str,
    opposite: &'static str,
    reason: String,
    message: String,
    manager: Option<String>,
    always_writes: bool,
}

impl Decision {
    fn new(request: Named<Object>, condition: &'static str, opposite: &'static str) -> Self {
        let (reason, message, manager, always_writes) = Default::default();
        Self { request, condition, opposite, reason, message, manager, always_writes }
    }

    /// Records why: a word in CamelCase, and a sentence.
    pub fn because(self, reason: impl Into<String>, message: impl Into<String>) -> Self {
        Self { reason: reason.into(), message: message.into(), ..self }
    }

    /// Names the owner of the condition; `kubeloom` by default.
    pub fn field_manager(self, name: impl Into<String>) -> Self {
        Self { manager: Some(name.into()), ..self }
    }

    /// Sends the update even if the request has this decision already. That keeps its first reason.
    pub fn force(self) -> Self {
        Self { always_writes: true, ..self }
    }

    async fn run(self) -> Result<()> {
        retry_on_conflict(|| self.attempt()).await
    }

    async fn attempt(&self) -> Result<()> {
        let mut request = self.request.require().await?;
        let has = |condition: &str| request.at("status.conditions").items().iter().any(|it| it["type"] == condition);
        if has(self.opposite) {
            let problem = format!("the certificate signing request {:?} is already {}", request.name(), self.opposite);
            return Err(Error::new(ErrorKind::Invalid, problem).with_hint("that is final; make a new request"));
        }
        if !has(self.condition) {
            request.field("status").field("conditions").push(json!({
                "type": self.condition,
                "status": "True",
                "reason": self.reason,
                "message": self.message,
                "lastUpdateTime": stamp(self.request.address.client.now()),
            }));
        } else if !self.always_writes {
            return Ok(());
        }
        // Not a patch: an approver's role grants `update`.
        let write = self.request.subresource::<Object>("approval").replace(&request);
        self.manager.iter().fold(write, |write, name| write.field_manager(name)).await.map(drop)
    }
}

impl IntoFuture for Decision {
    type Output = Result<()>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(self.run())
    }
}
