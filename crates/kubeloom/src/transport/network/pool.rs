//! The open connections to a server.
//!
//! A stream goes over HTTP/2 if the server has it, since only HTTP/2 can ping: that keeps a quiet stream open behind a
//! load balancer, and finds a dead peer. Other requests have HTTP/1.1, where a timeout drops the connection with them.

use std::sync::Arc;

use bytes::Bytes;
use http::header;
use http_body_util::{BodyExt, Full};
use hyper_util::rt::{TokioExecutor, TokioTimer};
use parking_lot::Mutex;

use super::connector::{Connector, connector};
use super::{Identity, Route, tls};
use crate::transport::{KeepAlive, Request, Response, Streaming};
use crate::{Error, Result};

/// hyper holds back a stream past the server's limit, which is 100 or more, where it could open another connection.
const STREAMS_PER_CONNECTION: usize = 80;
/// So that the streams which nobody reads at present cannot fill the connection's window, and stall the others.
const STREAM_WINDOW: u32 = 2 << 20;
const CONNECTION_WINDOW: u32 = 1 << 30;

type Http = hyper_util::client::legacy::Client<Connector, Full<Bytes>>;

pub(super) struct Pool {
    route: Arc<Route>,
    keep_alive: KeepAlive,
    clients: Mutex<Clients>,
}

/// A connection shows its certificate once, so another identity needs other connections.
#[derive(Default)]
struct Clients {
    identity: Option<Identity>,
    for_requests: Vec<Arc<Http>>,
    /// Each open stream holds one reference.
    for_streams: Vec<Arc<Http>>,
}

impl Pool {
    pub fn new(route: Route, keep_alive: KeepAlive) -> Self {
        Self { route: Arc::new(route), keep_alive, clients: Mutex::default() }
    }

    pub async fn send(self: Arc<Self>, mut request: Request) -> Result<Response> {
        let forwarder = self.route.proxy.as_ref().filter(|proxy| proxy.forwards_to(&self.route.server));
        if let Some(login) = forwarder.and_then(|proxy| proxy.0.basic_authorization()) {
            request.headers_mut().insert(header::PROXY_AUTHORIZATION, login);
        }
        let client = self.client_for(&request)?;
        let response = client.request(request.map(Full::new)).await.map_err(Error::disconnected)?;
        let holding_client = move |cause| {
            let _held_until_the_body_is_dropped = &client;
            Error::disconnected(cause)
        };
        Ok(response.map(|body| body.map_err(holding_client).boxed_unsync()))
    }

    fn client_for(&self, request: &Request) -> Result<Arc<Http>> {
        let identity = request.extensions().get::<Identity>();
        let wants_http2 = self.route.allows_http2
            && request.extensions().get::<Streaming>().is_some()
            && request.method().is_safe()
            && !request.headers().contains_key(header::UPGRADE);
        let mut clients = self.clients.lock();
        if clients.identity.as_ref() != identity {
            *clients = Clients { identity: identity.cloned(), ..Clients::default() };
        }
        let (clients, limit) = match wants_http2 {
            true => (&mut clients.for_streams, STREAMS_PER_CONNECTION),
            false => (&mut clients.for_requests, usize::MAX),
        };
        if let Some(client) = clients.iter().find(|client| Arc::strong_count(client) <= limit) {
            return Ok(client.clone());
        }
        let client = Arc::new(self.client(identity, wants_http2)?);
        clients.push(client.clone());
        Ok(client)
    }

    fn client(&self, identity: Option<&Identity>, offers_http2: bool) -> Result<Http> {
        let tls = tls::config(self.route.trust.clone(), identity)?;
        Ok(hyper_util::client::legacy::Client::builder(TokioExecutor::new())
            .timer(TokioTimer::new())
            .pool_timer(TokioTimer::new())
            .http2_initial_stream_window_size(STREAM_WINDOW)
            .http2_initial_connection_window_size(CONNECTION_WINDOW)
            .http2_keep_alive_interval(self.keep_alive.interval)
            .http2_keep_alive_timeout(self.keep_alive.patience())
            .http2_keep_alive_while_idle(true)
            .build(connector(&self.route, tls, self.keep_alive, offers_http2)))
    }
}
