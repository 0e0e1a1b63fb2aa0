//! Serving a cluster over TLS on loopback.

mod stall;
mod streams;
#[cfg(test)]
mod tests;

use std::fmt;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::{http1, http2};
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use kubeloom_api::user::User;
use kubeloom_apiserver::auth::{Keys, Peer};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{JoinHandle, JoinSet};
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;

use stall::{Impatient, STALL_TIMEOUT};
use streams::{Streams, Timed};

use crate::control_plane::ControlPlane;
use crate::dispatch::handle;
use crate::error::Error;

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
/// Longer than Go and Rust clients keep an idle connection, so that they are the ones to close it.
const IDLE_TIMEOUT: Duration = Duration::from_secs(120);
/// Upstream's limit. Hyper's own 16 KiB is too little for a long selector.
const MAX_HEADER_BYTES: u32 = 1 << 20;
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

/// Where a cluster listens, and how to reach it there. It stays open for as long as the cluster lives.
#[derive(Clone)]
pub struct Endpoint {
    address: SocketAddr,
    keys: Arc<Keys>,
}

/// A port that is taken but not yet served.
pub(crate) struct Socket {
    listener: TcpListener,
    address: SocketAddr,
}

impl Socket {
    pub async fn bind(port: u16) -> Result<Self, Error> {
        Self::bind_to((Ipv4Addr::LOCALHOST, port).into()).await
    }

    pub async fn bind_to(address: SocketAddr) -> Result<Self, Error> {
        if !address.ip().is_loopback() {
            return Err(Error::NotLoopback(address.ip()));
        }
        let refused = |source| Error::Listen { port: address.port(), source };
        let listener = TcpListener::bind(address).await.map_err(refused)?;
        Ok(Self { address: listener.local_addr().map_err(refused)?, listener })
    }

    pub fn port(&self) -> u16 {
        self.address.port()
    }

    pub fn url(&self) -> String {
        format!("https://{}", self.address)
    }

    /// The task ends with the cluster, once its port and its connections are closed.
    pub fn serve(self, plane: &Arc<ControlPlane>) -> Result<(Endpoint, JoinHandle<()>), Error> {
        let tls = TlsAcceptor::from(plane.api.keys.tls().map_err(Error::keys)?);
        let task = tokio::spawn(accept(self.listener, tls, Arc::clone(plane)));
        Ok((Endpoint { address: self.address, keys: Arc::clone(&plane.api.keys) }, task))
    }
}

impl Endpoint {
    /// The socket's address, which is on loopback.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The server's URL, such as `https://127.0.0.1:6443`.
    pub fn url(&self) -> String {
        format!("https://{}", self.address)
    }

    /// The text of a kubeconfig with every right in the cluster.
    pub fn kubeconfig(&self) -> String {
        self.keys.admin_kubeconfig(&self.url())
    }

    /// The text of a kubeconfig with a client certificate for `user`.
    ///
    /// # Errors
    ///
    /// When the certificate cannot be signed.
    pub fn kubeconfig_for(&self, user: &User) -> Result<String, Error> {
        self.keys.kubeconfig_for(&self.url(), user).map_err(Error::keys)
    }
}

impl fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Endpoint").field("address", &self.address).finish_non_exhaustive()
    }
}

/// Owns the connections, which end with it when the cluster is dropped.
async fn accept(listener: TcpListener, tls: TlsAcceptor, plane: Arc<ControlPlane>) {
    let (mut alive, mut connections) = (plane.api.alive.clone(), JoinSet::new());
    loop {
        tokio::select! {
            _ = alive.changed() => return connections.shutdown().await,
            Some(_) = connections.join_next() => {}
            accepted = listener.accept() => match accepted {
                Ok((socket, _)) => drop(connections.spawn(serve(socket, tls.clone(), Arc::clone(&plane)))),
                // Out of file descriptors, most likely, until a connection ends.
                Err(_) => sleep(ACCEPT_PAUSE).await,
            },
        }
    }
}

async fn serve(
    socket: TcpStream,
    tls: TlsAcceptor,
    plane: Arc<ControlPlane>,
) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    socket.set_nodelay(true)?;
    let stream = timeout(HANDSHAKE_TIMEOUT, tls.accept(socket)).await??;
    let session = stream.get_ref().1;
    let (peer, is_http2) = (plane.api.keys.peer(session.peer_certificates()), session.alpn_protocol() == Some(b"h2"));
    Ok(converse(stream, is_http2, plane, peer).await?)
}

/// Answers the requests of one connection, until its client leaves or goes quiet.
async fn converse<S>(stream: S, is_http2: bool, plane: Arc<ControlPlane>, peer: Peer) -> hyper::Result<()>
where
    S: AsyncRead + AsyncWrite + Unpin + Send + 'static,
{
    let (stream, connection) = (TokioIo::new(Impatient::new(stream)), Arc::new((plane, peer)));
    let service = service_fn(move |request| {
        let connection = Arc::clone(&connection);
        async move { handle(&connection.0, &connection.1, request).await.map(|reply| reply.map(Timed)) }
    });
    if is_http2 {
        let streams = Streams::new();
        let mut builder = http2::Builder::new(streams.clone());
        builder.max_concurrent_streams(None).max_header_list_size(MAX_HEADER_BYTES);
        // A client that is frozen, or stuck in the middle of its headers, cannot answer a ping.
        builder.timer(TokioTimer::new()).keep_alive_interval(STALL_TIMEOUT).keep_alive_timeout(STALL_TIMEOUT);
        tokio::select! {
            outcome = builder.serve_connection(stream, service) => outcome,
            () = streams.idle_for(IDLE_TIMEOUT) => Ok(()),
        }
    } else {
        let mut builder = http1::Builder::new();
        builder.timer(TokioTimer::new()).header_read_timeout(IDLE_TIMEOUT);
        builder.serve_connection(stream, service).with_upgrades().await
    }
}
