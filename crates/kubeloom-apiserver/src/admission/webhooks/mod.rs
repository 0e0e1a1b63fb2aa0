//! Mutating and validating admission webhooks.

mod configuration;
mod mutation;
mod review;

use std::sync::Arc;

use async_trait::async_trait;
use futures_util::future::join_all;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_api::value::Value;
use kubeloom_kinds::resources::{MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS};

pub(super) use configuration::any_conditions;
use configuration::{Hook, Registered};
pub(super) use mutation::Reinvocation;
use review::Stage;

use super::evaluation::Input;
use super::matching::{Version, is_exempt};
use super::{Attributes, Plugin};
use crate::webhook::Webhooks;

pub struct MutatingAdmissionWebhook {
    client: Arc<Webhooks>,
    hooks: Registered,
}

impl MutatingAdmissionWebhook {
    pub fn new(client: Arc<Webhooks>) -> Self {
        Self { hooks: Registered::new(MUTATING_WEBHOOKS, &client.presets.mutating), client }
    }
}

#[async_trait]
impl Plugin for MutatingAdmissionWebhook {
    fn handles(&self, attributes: &Attributes<'_>) -> bool {
        self.hooks.any(attributes.store) && !is_exempt(attributes)
    }

    fn may_wait(&self) -> bool {
        true
    }

    async fn mutate(&self, object: &mut Value, attributes: &Attributes<'_>) -> Result<(), Status> {
        mutation::run(&self.client, &self.hooks.in_order(attributes.store)?, object, attributes).await
    }
}

pub struct ValidatingAdmissionWebhook {
    client: Arc<Webhooks>,
    hooks: Registered,
}

impl ValidatingAdmissionWebhook {
    pub fn new(client: Arc<Webhooks>) -> Self {
        Self { hooks: Registered::new(VALIDATING_WEBHOOKS, &client.presets.validating), client }
    }
}

#[async_trait]
impl Plugin for ValidatingAdmissionWebhook {
    fn handles(&self, attributes: &Attributes<'_>) -> bool {
        self.hooks.any(attributes.store) && !is_exempt(attributes)
    }

    fn may_wait(&self) -> bool {
        true
    }

    /// All are called at once, and all are heard out, for their warnings.
    async fn check(&self, object: &Value, attributes: &Attributes<'_>) -> Result<(), Status> {
        let (hooks, mut calls) = (self.hooks.in_order(attributes.store)?, Vec::new());
        for hook in &hooks {
            if let Some((_, request)) = hook.request_for(object, attributes).await? {
                calls.push(review::call(&self.client, hook, Stage::Validating, request, attributes));
            }
        }
        join_all(calls).await.into_iter().try_for_each(|verdict| verdict.map(drop))
    }
}

impl Hook {
    /// What it is to be sent, if it concerns the call.
    async fn request_for(
        &self,
        object: &Value,
        attributes: &Attributes<'_>,
    ) -> Result<Option<(Version, Value)>, Status> {
        let Some(version) = self.matcher.matches(object, attributes)? else { return Ok(None) };
        let request = attributes.request(object, &version).await.map_err(Status::internal)?;
        Ok(self.is_met_by(&request, attributes)?.then_some((version, request)))
    }

    /// An error in a condition refuses the call or skips the webhook, as its failure policy says.
    fn is_met_by(&self, request: &Value, attributes: &Attributes<'_>) -> Result<bool, Status> {
        if self.conditions().is_empty() {
            return Ok(true);
        }
        Input::new(request, attributes).meets(self.conditions(), &Value::Null).or_else(|why| {
            let refusal = Status::forbidden(attributes.resource.qualified(), request["name"].text(), why);
            self.failure_policy.heed(refusal).map_or(Ok(false), Err)
        })
    }
}
