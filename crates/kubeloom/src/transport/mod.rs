//! The way from a request to its answer, as a stack of tower layers. `kube::Client::from` hands over the whole stack.
//!
//! ```text
//! credentials > impersonation > timeout > retry > warnings > whole bodies > the network, or another client
//! ```
//!
//! Credentials come first, so that a user who is slow to log in does not use up a request's time.

mod body;
pub(crate) mod credentials;
pub(crate) mod impersonation;
mod interop;
pub(crate) mod network;
pub(crate) mod retry;
mod settings;
mod timeout;
mod warning;

use bytes::Bytes;
use http_body_util::combinators::UnsyncBoxBody;
use tower::util::BoxCloneSyncService;
use tower::{Layer, ServiceBuilder};

pub(crate) use body::{Streaming, whole};
use impersonation::Impersonation;
pub(crate) use interop::{from_kube, to_kube};
pub(crate) use settings::{KeepAlive, Settings};

use crate::{Error, Result};

/// Its body is at hand, so that it can be sent again. Its [`Settings`] are among its extensions.
pub(crate) type Request = http::Request<Bytes>;
pub(crate) type Response = http::Response<UnsyncBoxBody<Bytes, Error>>;
pub(crate) type Transport = BoxCloneSyncService<Request, Response, Error>;

/// Marks a request that is made for someone else, who gets the answer as it comes, even a refusal or a redirect.
#[derive(Clone, Copy)]
pub(crate) struct Relayed;

/// Marks a request whose path takes the place of that in the server's URL.
#[derive(Clone, Copy)]
pub(crate) struct AtRoot;

pub(crate) const USER_AGENT: &str = concat!("kubeloom/", env!("CARGO_PKG_VERSION"));

/// The layers that every client has, whatever carries its requests.
pub(crate) fn stack(carrier: Transport, impersonation: Impersonation) -> Transport {
    ServiceBuilder::new()
        .layer(impersonation.layer())
        .layer(layer(timeout::bound))
        .layer(layer(retry::repeat))
        .layer(layer(warning::report))
        .layer(layer(body::read))
        .service(carrier)
}

/// A layer from a function of the request and of what lies beneath.
fn layer<F>(
    step: impl Fn(Request, Transport) -> F + Clone + Send + Sync + 'static,
) -> impl Layer<Transport, Service = Transport>
where
    F: Future<Output = Result<Response>> + Send + 'static,
{
    tower::layer::layer_fn(move |next: Transport| {
        let step = step.clone();
        Transport::new(tower::service_fn(move |request| step(request, next.clone())))
    })
}
