//! The cluster's side of calling webhooks: where a Service is routed, and the way out to it.

#[cfg(feature = "kube")]
mod closures;
mod outbound;
mod probe;
mod route;
mod routes;
mod simulated;

use std::sync::Arc;

use kubeloom_apiserver::webhook::{Outbound, Presets, Webhooks};
use kubeloom_controllers::EndpointResolver;

#[cfg(feature = "kube")]
pub use closures::Review;
pub use probe::Unreachable;
pub use route::{Route, RouteError};
pub use routes::Routes;
pub use simulated::SimulatedWebhook;

/// What a builder has been told of webhooks.
#[derive(Clone, Default)]
pub struct Settings {
    pub routes: Vec<Route>,
    pub presets: Presets,
    #[cfg(feature = "kube")]
    converters: closures::Converters,
    /// Stands in for the way out.
    pub outbound: Option<Arc<dyn Outbound>>,
}

impl Settings {
    /// Calls will run on the runtime that this is called in.
    pub fn wire(self, endpoints: EndpointResolver) -> (Arc<Routes>, Arc<Webhooks>) {
        let routes = Arc::new(Routes::new(endpoints));
        self.routes.into_iter().for_each(|route| routes.add(route));
        let outbound = self.outbound.unwrap_or_else(|| Arc::new(outbound::Caller::new()));
        (Arc::clone(&routes), Arc::new(Webhooks { resolver: routes, outbound, presets: self.presets }))
    }
}
