//! A port on loopback whose connections are forwarded.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use futures_util::TryFutureExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;

use super::PortForward;
use crate::debug::debug_by;
use crate::{Error, ErrorKind, Result};

/// Accepting fails at once for as long as the process is out of files.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// A port of 127.0.0.1 that leads to a pod, from [`PortForward::listen`].
///
/// A connection that fails is reset, and the others go on. Dropping this closes the port and resets them all.
#[must_use = "the port closes when the listener is dropped"]
pub struct Listener {
    address: SocketAddr,
    _serving: JoinSet<()>,
}

debug_by!(Listener { address });

impl Listener {
    pub(super) async fn bind(port: u16, forward: PortForward) -> Result<Self> {
        let refused = |cause: io::Error| {
            Error::new(ErrorKind::Io, format!("cannot listen on 127.0.0.1:{port}: {cause}"))
                .with_hint("the port 0 chooses a free one")
                .with_source(cause)
        };
        let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(refused)?;
        let (address, mut serving) = (socket.local_addr().map_err(refused)?, JoinSet::new());
        serving.spawn(serve(socket, forward));
        Ok(Self { address, _serving: serving })
    }

    /// Where it listens.
    pub fn local_addr(&self) -> SocketAddr {
        self.address
    }
}

async fn serve(socket: TcpListener, forward: PortForward) {
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            accepted = socket.accept() => match accepted {
                Ok((socket, _)) => {
                    let on_error = forward.on_error.clone();
                    connections.spawn(relay(socket, forward.clone()).unwrap_or_else(move |error| on_error(&error)));
                }
                Err(cause) => {
                    (forward.on_error)(&failure(cause));
                    tokio::time::sleep(ACCEPT_PAUSE).await;
                }
            },
            Some(_) = connections.join_next() => {}
        }
    }
}

pub(super) async fn relay(socket: TcpStream, forward: PortForward) -> Result<()> {
    let mut local = Local { socket, has_ended: false };
    local.socket.set_nodelay(true).map_err(failure)?;
    tokio::io::copy_bidirectional(&mut local.socket, &mut forward.await?).await.map_err(failure)?;
    local.has_ended = true;
    Ok(())
}

/// An accepted connection. Unless it has come to a clean end it is reset, so that its client can tell.
struct Local {
    socket: TcpStream,
    has_ended: bool,
}

impl Drop for Local {
    fn drop(&mut self) {
        if !self.has_ended {
            let _ = self.socket.set_zero_linger();
        }
    }
}

fn failure(cause: io::Error) -> Error {
    cause.downcast().unwrap_or_else(|cause| {
        Error::new(ErrorKind::Io, format!("the local connection failed: {cause}")).with_source(cause)
    })
}
