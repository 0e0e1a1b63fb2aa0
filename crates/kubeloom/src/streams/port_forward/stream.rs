//! A forwarded connection, as the caller has it.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use futures_util::FutureExt;
use tokio::io::{AsyncRead, AsyncWrite, DuplexStream, ReadBuf};
use tokio::sync::watch;

use super::spdy::Tunnel;
use crate::debug::debug_by;
use crate::{Error, ErrorKind, Result};

/// How many bytes may be on their way in each direction.
const BUFFER: usize = 64 << 10;
/// How long what was written may take to leave, once its stream is dropped.
const LINGER: Duration = Duration::from_secs(10);

/// A TCP connection to a pod.
///
/// Reading comes to an end only if the pod closed the connection. Any other end is an I/O error that wraps an
/// [`Error`], and so is a port on which nothing listens, since Kubernetes confirms no connection.
///
/// `shutdown` tells the pod that no more will come. A flush does not wait for the pod: to know that all has arrived,
/// read its answer.
pub struct PortStream {
    pipe: DuplexStream,
    /// Set before the pipe closes, unless the runtime shuts down.
    outcome: watch::Receiver<Option<Result<()>>>,
}

debug_by!(PortStream {});

impl PortStream {
    pub(super) fn through(tunnel: Tunnel) -> Self {
        let ((pipe, mut far), (report, outcome)) = (tokio::io::duplex(BUFFER), watch::channel(None));
        tokio::spawn(async move {
            let abandoned = report.closed().then(|()| tokio::time::sleep(LINGER));
            tokio::select! {
                outcome = tunnel.carry(&mut far) => drop(report.send(Some(outcome))),
                () = abandoned => {}
            }
        });
        Self { pipe, outcome }
    }

    /// How the connection ended, once the pipe has.
    fn outcome(&self) -> io::Result<()> {
        let unknown = || Err(Error::new(ErrorKind::Connection, "the runtime of the connection has shut down"));
        let outcome = self.outcome.borrow().clone().unwrap_or_else(unknown);
        outcome.map_err(|error| io::Error::new(io::ErrorKind::ConnectionAborted, error))
    }
}

impl AsyncRead for PortStream {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let room = buffer.remaining();
        ready!(Pin::new(&mut self.pipe).poll_read(context, buffer))?;
        Poll::Ready(if room > 0 && buffer.remaining() == room { self.outcome() } else { Ok(()) })
    }
}

impl AsyncWrite for PortStream {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let written = ready!(Pin::new(&mut self.pipe).poll_write(context, bytes));
        Poll::Ready(written.or_else(|closed| self.outcome().and(Err(closed))))
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.pipe).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.pipe).poll_shutdown(context)
    }
}
