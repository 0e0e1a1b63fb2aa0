//! Sending the calls for a webhook's Service to a server or a handler of the test's.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use bytes::Bytes;
use http::{Request, Response};
use http_body_util::{BodyExt, Full};
use kubeloom_api::names::{dns_1035_label, dns_label};
use kubeloom_apiserver::webhook::{BoxError, Handler};
use parking_lot::Mutex;
use tower::{Service, ServiceExt};

/// Where the cluster calls the webhooks that name one Service, whatever the port that they name, and whether or not
/// that Service exists.
///
/// ```
/// # use kubeloom_cluster::Route;
/// let route: Route = "operators/webhook=9443".parse()?;
/// assert_eq!(route.to_string(), Route::to_port("operators", "webhook", 9443).to_string());
/// # Ok::<(), kubeloom_cluster::RouteError>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Route {
    pub(super) namespace: String,
    pub(super) name: String,
    pub(super) target: Target,
}

#[derive(Clone)]
pub(super) enum Target {
    Port(u16),
    Handler(Handler),
}

/// Why a text is not a [`Route`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot read the route {0:?}: expected NAMESPACE/NAME=PORT, with a Service's name and a port from 1 to 65535")]
pub struct RouteError(String);

impl Route {
    /// To a server on this port of loopback. Its certificate has to be for `NAME.NAMESPACE.svc`, and the webhook's
    /// `caBundle` has to vouch for it.
    pub fn to_port(namespace: impl Into<String>, name: impl Into<String>, port: u16) -> Self {
        Self { namespace: namespace.into(), name: name.into(), target: Target::Port(port) }
    }

    /// To a tower service, such as an operator's own router. It is called in process, with no socket or certificate.
    pub fn to_handler<S, B>(namespace: impl Into<String>, name: impl Into<String>, handler: S) -> Self
    where
        S: Service<Request<Full<Bytes>>, Response = Response<B>, Error: Into<BoxError>, Future: Send>,
        S: Clone + Send + 'static,
        B: http_body::Body<Data = Bytes, Error: Into<BoxError>> + Send + 'static,
    {
        // The lock spares the service from having to be `Sync`.
        let handler = Mutex::new(handler);
        let handler: Handler = Arc::new(move |request| {
            let called = handler.lock().clone().map_err(Into::into).oneshot(request.map(Full::new));
            Box::pin(async move { Ok(called.await?.map(|body| body.map_err(Into::into).boxed_unsync())) })
        });
        Self { namespace: namespace.into(), name: name.into(), target: Target::Handler(handler) }
    }
}

impl FromStr for Route {
    type Err = RouteError;

    fn from_str(text: &str) -> Result<Self, RouteError> {
        let read = || {
            let (service, port) = text.trim().split_once('=')?;
            let (namespace, name) = service.split_once('/')?;
            let port = port.parse().ok().filter(|port| *port > 0)?;
            (dns_label(namespace).is_empty() && dns_1035_label(name).is_empty())
                .then(|| Self::to_port(namespace, name, port))
        };
        read().ok_or_else(|| RouteError(text.into()))
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.target {
            Target::Port(port) => write!(f, "{}/{}={port}", self.namespace, self.name),
            Target::Handler(_) => write!(f, "{}/{}=handler", self.namespace, self.name),
        }
    }
}

impl fmt::Debug for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Route({self})")
    }
}
