//! Carries requests to a server: its address, the proxy before it, TLS and pooled connections.

mod connector;
mod pool;
mod proxy;
mod redirect;
mod tls;
mod url;

use std::sync::Arc;

use http::header;
use kubeloom_api::tls::Trust;
use tower::{ServiceBuilder, ServiceExt};

use pool::Pool;
pub(crate) use proxy::Proxy;
pub(crate) use redirect::{MAX_REDIRECTS, absolute, location};
pub(crate) use tls::{Identity, Pem, trust_in};
pub(crate) use url::{Url, basic_authorization};

use super::{AtRoot, KeepAlive, Relayed, Request, Transport, layer};
use crate::Result;

/// How a server is reached.
pub(crate) struct Route {
    pub server: Url,
    pub proxy: Option<Proxy>,
    pub trust: Arc<Trust>,
    /// The name that the server's certificate must have, if not its host.
    pub server_name: Option<rustls::pki_types::ServerName<'static>>,
    pub allows_http2: bool,
}

/// Sends each request to its path on the server, as the [`Identity`] among its extensions.
pub(crate) fn carrier(route: Route, keep_alive: KeepAlive) -> Transport {
    let server = route.server.clone();
    let addressing = layer(move |request, next| {
        let request = address(request, &server);
        async { next.oneshot(request?).await }
    });
    ServiceBuilder::new().layer(addressing).layer(layer(redirect::follow)).service(connections(route, keep_alive))
}

/// Sends each request to its own URI, which must be on the server, and follows no redirect.
pub(crate) fn connections(route: Route, keep_alive: KeepAlive) -> Transport {
    let pool = Arc::new(Pool::new(route, keep_alive));
    Transport::new(tower::service_fn(move |request| pool.clone().send(request)))
}

fn address(mut request: Request, server: &Url) -> Result<Request> {
    let root = request.extensions().get::<AtRoot>().map(|_| Url { path: String::new(), ..server.clone() });
    let server = root.as_ref().unwrap_or(server);
    *request.uri_mut() = server.join(request.uri().path_and_query().map_or("/", |path| path.as_str()))?;
    // It would take the place of the caller's own.
    if let Some(login) = server.basic_authorization().filter(|_| request.extensions().get::<Relayed>().is_none()) {
        request.headers_mut().insert(header::AUTHORIZATION, login);
    }
    Ok(request)
}
