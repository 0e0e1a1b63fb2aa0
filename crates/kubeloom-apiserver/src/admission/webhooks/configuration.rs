//! The webhooks that are registered.

use std::sync::{Arc, OnceLock};

use kubeloom_api::status::Status;
use kubeloom_api::value::Value;
use kubeloom_kinds::expression::Expression;
use kubeloom_kinds::resources::{MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS};
use kubeloom_store::Store;
use serde::Deserialize;

use crate::admission::evaluation::FailurePolicy;
use crate::admission::matching::Matcher;
use crate::webhook::ClientConfig;

/// One entry of a configuration's `webhooks`, with its defaults.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Hook {
    pub name: String,
    pub client_config: ClientConfig,
    #[serde(flatten)]
    pub matcher: Matcher,
    pub failure_policy: FailurePolicy,
    pub timeout_seconds: u64,
    #[serde(default)]
    pub reinvocation_policy: ReinvocationPolicy,
    pub admission_review_versions: Vec<String>,
    #[serde(default)]
    match_conditions: Value,
    #[serde(skip)]
    conditions: OnceLock<Vec<Expression>>,
}

impl Hook {
    /// Compiled for the first call that its rules match.
    pub fn conditions(&self) -> &[Expression] {
        self.conditions.get_or_init(|| Expression::conditions(&self.match_conditions))
    }
}

#[derive(Default, PartialEq, Deserialize)]
pub enum ReinvocationPolicy {
    #[default]
    Never,
    IfNeeded,
}

#[derive(Deserialize)]
struct Configuration {
    #[serde(default)]
    webhooks: Vec<Arc<Hook>>,
}

/// The mutating or the validating ones.
pub struct Registered {
    resource: &'static str,
    presets: Result<Vec<Arc<Hook>>, Status>,
}

impl Registered {
    pub fn new(resource: &'static str, presets: &[Value]) -> Self {
        let presets = presets.iter().map(|hook| Arc::deserialize(hook).map_err(Status::internal));
        Self { resource, presets: presets.collect() }
    }

    pub fn any(&self, store: &Store) -> bool {
        !self.presets.as_ref().is_ok_and(Vec::is_empty) || store.count(self.resource) > 0
    }

    /// By the names of their configurations. Each of those is parsed once, and holds from the moment that it is stored.
    pub fn in_order(&self, store: &Store) -> Result<Vec<Arc<Hook>>, Status> {
        let mut hooks = Vec::new();
        for stored in store.list(self.resource, "") {
            hooks.extend_from_slice(&stored.view::<Configuration>()?.webhooks);
        }
        hooks.extend(self.presets.clone()?);
        Ok(hooks)
    }
}

/// Whether a stored webhook has `matchConditions`.
pub fn any_conditions(store: &Store) -> bool {
    let stored = [MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS].into_iter().flat_map(|resource| store.list(resource, ""));
    let mut configurations = stored.filter_map(|stored| stored.view::<Configuration>().ok());
    configurations.any(|it| it.webhooks.iter().any(|hook| !hook.match_conditions.is_null()))
}
