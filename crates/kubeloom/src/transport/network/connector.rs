//! Makes one connection: TCP, then through the proxy, then TLS.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use http::Uri;
use hyper::rt::{Read, ReadBufCursor, Write};
use hyper_rustls::{FixedServerNameResolver, HttpsConnector, HttpsConnectorBuilder, MaybeHttpsStream};
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::client::legacy::connect::{Connected, Connection, HttpConnector};
use hyper_util::rt::TokioIo;
use rustls::ClientConfig;
use tokio::net::TcpStream;
use tower::timeout::Timeout;
use tower::util::BoxCloneSyncService;
use tower::{BoxError, ServiceExt};

use super::{Proxy, Route, Url};
use crate::error::root_cause;
use crate::transport::KeepAlive;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
/// Linux takes whole seconds within these bounds.
const TCP_PROBES: (Duration, Duration) = (Duration::from_secs(1), Duration::from_secs(32_767));

pub(super) type Connector = BoxCloneSyncService<Uri, MaybeHttpsStream<Link>, BoxError>;

/// A connection that leads to the server, before TLS with the server begins.
pub(super) struct Link {
    stream: MaybeHttpsStream<TokioIo<TcpStream>>,
    /// Whether a proxy reads the requests, and so needs their whole URLs.
    is_forwarded: bool,
}

pub(super) fn connector(route: &Arc<Route>, tls: ClientConfig, keep_alive: KeepAlive, offers_http2: bool) -> Connector {
    let secured = || {
        let builder = HttpsConnectorBuilder::new().with_tls_config(tls.clone()).https_or_http();
        match route.server_name.clone() {
            Some(name) => builder.with_server_name_resolver(FixedServerNameResolver::new(name)).enable_http1(),
            None => builder.enable_http1(),
        }
    };
    // As in kubectl, an HTTPS proxy is held to the cluster's own TLS settings.
    let (first_hop, route) = (secured().wrap_connector(tcp(keep_alive)), route.clone());
    let links =
        BoxCloneSyncService::new(tower::service_fn(move |server| link(route.clone(), first_hop.clone(), server)));
    let connector = match offers_http2 {
        true => secured().enable_http2().wrap_connector(links),
        false => secured().wrap_connector(links),
    };
    BoxCloneSyncService::new(Timeout::new(connector, CONNECT_TIMEOUT))
}

fn tcp(keep_alive: KeepAlive) -> HttpConnector {
    let interval = keep_alive.interval.clamp(TCP_PROBES.0, TCP_PROBES.1);
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    // It shares this among the addresses of a name.
    tcp.set_connect_timeout(Some(CONNECT_TIMEOUT));
    tcp.set_keepalive(Some(interval));
    tcp.set_keepalive_interval(Some(interval));
    tcp.set_keepalive_retries(Some(KeepAlive::PROBES));
    tcp
}

async fn link(route: Arc<Route>, first_hop: HttpsConnector<HttpConnector>, server: Uri) -> Result<Link, BoxError> {
    let Some(proxy @ Proxy(url)) = &route.proxy else {
        return Ok(Link { stream: first_hop.oneshot(socket(&route.server, false)?).await?, is_forwarded: false });
    };
    let (address, is_forwarded) = (socket(url, url.is_https())?, proxy.forwards_to(&route.server));
    let stream = if is_forwarded {
        first_hop.oneshot(address).await
    } else if proxy.is_socks() {
        let mut socks = SocksV5::new(address, first_hop);
        if let Some((user, password)) = url.login.clone() {
            socks = socks.with_auth(user, password);
        }
        socks.oneshot(server).await.map_err(BoxError::from)
    } else {
        let mut tunnel = Tunnel::new(address, first_hop);
        if let Some(login) = url.basic_authorization() {
            tunnel = tunnel.with_auth(login);
        }
        tunnel.oneshot(server).await.map_err(BoxError::from)
    };
    let stream = stream.map_err(|error| format!("at the proxy {}: {}", url.authority, root_cause(&*error)))?;
    Ok(Link { stream, is_forwarded })
}

/// What tells the first hop to connect to this host and port, with TLS or without.
fn socket(url: &Url, has_tls: bool) -> Result<Uri, http::uri::InvalidUri> {
    format!("{}://{}:{}", if has_tls { "https" } else { "http" }, url.authority.host(), url.port()).try_into()
}

impl Connection for Link {
    fn connected(&self) -> Connected {
        Connected::new().proxy(self.is_forwarded)
    }
}

impl Read for Link {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buffer: ReadBufCursor<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(cx, buffer)
    }
}

impl Write for Link {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(cx, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}
