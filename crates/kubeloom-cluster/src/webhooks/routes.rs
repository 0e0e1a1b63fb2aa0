//! A cluster's routes, which come before the endpoints of a Service.

use kubeloom_apiserver::webhook::{Backend, ServiceReference, ServiceResolver};
use kubeloom_controllers::EndpointResolver;
use parking_lot::RwLock;

use super::route::{Route, Target};

/// Where the Services lie that stand for a builder's closures. No real namespace has a dot in its name.
pub(super) const CLOSURES: &str = "closures.kubeloom";

pub struct Routes {
    all: RwLock<Vec<Route>>,
    pub(super) endpoints: EndpointResolver,
}

impl Routes {
    pub(super) fn new(endpoints: EndpointResolver) -> Self {
        Self { all: RwLock::default(), endpoints }
    }

    /// It replaces any other for its Service.
    pub fn add(&self, route: Route) {
        let mut all = self.all.write();
        all.retain(|other| (&other.namespace, &other.name) != (&route.namespace, &route.name));
        all.push(route);
    }

    pub fn clear(&self) {
        self.all.write().retain(|route| route.namespace == CLOSURES);
    }

    pub fn with_closures(&self) -> Vec<Route> {
        self.all.read().clone()
    }

    pub fn list(&self) -> Vec<Route> {
        self.all.read().iter().filter(|route| route.namespace != CLOSURES).cloned().collect()
    }
}

impl ServiceResolver for Routes {
    fn resolve(&self, service: &ServiceReference) -> Result<Backend, String> {
        let is_for_it = |route: &&Route| route.namespace == service.namespace && route.name == service.name;
        let target = self.all.read().iter().find(is_for_it).map(|route| route.target.clone());
        match target {
            Some(Target::Port(port)) => Ok(Backend::Server { host: "localhost".into(), port }),
            Some(Target::Handler(handler)) => Ok(Backend::InProcess(handler)),
            None => self.endpoints.resolve(service),
        }
    }
}
