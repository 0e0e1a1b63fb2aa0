//! The port or the socket on which the proxy serves.

use std::convert::Infallible;
use std::fs::{self, Permissions};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::sync::Arc;
use std::{fmt, io};

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, UnixListener, UnixSocket, lookup_host};

use super::router::Router;
use crate::commands::port_forward::ACCEPT_PAUSE;
use crate::error::{Error, Result};
use crate::print;

const BACKLOG: u32 = 1024;

pub enum Listener {
    Tcp(TcpListener, SocketAddr),
    Unix(UnixListener, String),
}

impl Listener {
    pub async fn tcp(host: &str, port: u16) -> Result<Self> {
        if host.contains(':') && !host.starts_with('[') {
            return Err(Error::usage(format!("--address takes no port, and an IPv6 address in brackets: {host:?}")));
        }
        let place = format!("{host}:{port}");
        let bind = async {
            let address = lookup_host(&place).await?.min_by_key(SocketAddr::is_ipv6).ok_or(io::ErrorKind::NotFound)?;
            // In kubectl, either wildcard stands for the addresses of both families.
            let wildcards = [IpAddr::from(Ipv6Addr::UNSPECIFIED), Ipv4Addr::UNSPECIFIED.into()];
            let listener = match address.ip().is_unspecified() {
                true => TcpListener::bind(wildcards.map(|ip| SocketAddr::new(ip, port)).as_slice()).await?,
                false => TcpListener::bind(address).await?,
            };
            listener.local_addr().map(|address| Self::Tcp(listener, address))
        };
        bind.await.map_err(Error::io(format!("listen on {place}")))
    }

    /// It takes the place of a socket that is left over, and of nothing else.
    pub fn unix(path: &str) -> Result<Self> {
        let bind = || {
            let is_refused = |cause: io::Error| cause.kind() == io::ErrorKind::ConnectionRefused;
            let is_socket = fs::symlink_metadata(path).is_ok_and(|found| found.file_type().is_socket());
            if is_socket && std::os::unix::net::UnixStream::connect(path).is_err_and(is_refused) {
                fs::remove_file(path)?;
            }
            let socket = UnixSocket::new_stream()?;
            socket.bind(path)?;
            // Nobody can connect before it listens.
            fs::set_permissions(path, Permissions::from_mode(0o700))?;
            socket.listen(BACKLOG)
        };
        Ok(Self::Unix(bind().map_err(Error::io(format!("listen on {path}")))?, path.into()))
    }

    pub async fn serve(self, router: Router) -> Infallible {
        let router = Arc::new(router);
        loop {
            let accepted = match &self {
                Self::Tcp(listener, _) => listener.accept().await.and_then(|(socket, peer)| {
                    socket.set_nodelay(true).map(|()| attend(socket, Some(peer.ip()), router.clone()))
                }),
                Self::Unix(listener, _) => {
                    listener.accept().await.map(|(socket, _)| attend(socket, None, router.clone()))
                }
            };
            if let Err(cause) = accepted {
                print::warning(format_args!("cannot accept a connection: {cause}"));
                tokio::time::sleep(ACCEPT_PAUSE).await;
            }
        }
    }
}

fn attend(socket: impl AsyncRead + AsyncWrite + Send + Unpin + 'static, peer: Option<IpAddr>, router: Arc<Router>) {
    let service = service_fn(move |request| {
        let router = router.clone();
        async move { Ok::<_, Infallible>(router.answer(request, peer).await) }
    });
    let connection = http1::Builder::new().title_case_headers(true).serve_connection(TokioIo::new(socket), service);
    tokio::spawn(connection.with_upgrades());
}

impl fmt::Display for Listener {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tcp(_, address) => address.fmt(f),
            Self::Unix(_, path) => path.fmt(f),
        }
    }
}
