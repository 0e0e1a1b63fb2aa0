//! Finding the webhooks that are registered but not called.

use kubeloom_api::json::ValueExt;
use kubeloom_api::value::Value;
use kubeloom_apiserver::webhook::{Backend, ServiceReference, ServiceResolver};
use kubeloom_kinds::resources::{CRDS, MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS};
use serde::Deserialize;

use super::Routes;

/// A webhook whose Service leads to a simulated pod, for want of a [`Route`](super::Route).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SimulatedWebhook {
    /// The name of an admission webhook, or of the CRD whose objects it converts.
    pub name: String,
    /// Its Service, as `NAMESPACE/NAME`.
    pub service: String,
    /// A request that needs a conversion webhook is refused. An admission webhook admits, with a warning, unless its
    /// pod's [outcome](crate::Outcome::deny) says otherwise.
    pub is_conversion: bool,
}

impl Routes {
    /// The mutating ones, then the validating ones, then those that convert.
    pub fn simulated(&self) -> Vec<SimulatedWebhook> {
        let (store, mut found) = (&self.endpoints.store, Vec::new());
        for configuration in [MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS].iter().flat_map(|kind| store.list(kind, "")) {
            let hooks = configuration.at("webhooks");
            found.extend(hooks.items().iter().filter_map(|hook| self.if_simulated(hook["name"].text(), hook, false)));
        }
        for crd in store.list(CRDS, "") {
            found.extend(self.if_simulated(crd.name(), &crd.at("spec.conversion.webhook"), true));
        }
        found
    }

    fn if_simulated(&self, name: &str, webhook: &Value, is_conversion: bool) -> Option<SimulatedWebhook> {
        let service = ServiceReference::deserialize(&webhook["clientConfig"]["service"]).ok()?;
        let is_simulated = matches!(self.resolve(&service), Ok(Backend::Simulated { .. }));
        is_simulated.then(|| SimulatedWebhook { name: name.into(), service: service.to_string(), is_conversion })
    }
}
