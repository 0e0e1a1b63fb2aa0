//! Keeps a quiet WebSocket open, and notices when its peer is gone.

use std::pin::pin;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures_util::StreamExt;
use futures_util::stream::{self, BoxStream};
use tokio_tungstenite::tungstenite::Message;

use crate::transport::KeepAlive;
use crate::{Error, ErrorKind, Result};

/// A server takes this much input whether or not the command reads it. More can hold up the pings behind it, and then
/// silence proves nothing.
const SURELY_TAKEN: usize = 32 << 10;

pub(crate) struct Pulse {
    keep_alive: Option<KeepAlive>,
    bytes_sent: AtomicUsize,
}

impl Pulse {
    pub fn new(keep_alive: Option<KeepAlive>) -> Self {
        Self { keep_alive, bytes_sent: AtomicUsize::new(0) }
    }

    /// `messages`, with pings among and after them.
    pub fn among<'a>(&'a self, messages: BoxStream<'a, Message>) -> BoxStream<'a, Message> {
        let pings = stream::iter(self.keep_alive).flat_map(stream::repeat).then(|keep_alive| async move {
            tokio::time::sleep(keep_alive.interval).await;
            Message::Ping(Default::default())
        });
        let counted = messages.inspect(|message| {
            self.bytes_sent.fetch_add(message.len(), Ordering::Relaxed);
        });
        stream::select(counted, pings).boxed()
    }

    /// Awaits the peer's next message, which is a pong if it has nothing else to say.
    pub async fn listen<T>(&self, message: impl Future<Output = T>) -> Result<T> {
        let Some(keep_alive) = self.keep_alive else { return Ok(message.await) };
        let mut message = pin!(message);
        // Intervals are counted, since no ping goes out in the time for which the process is stopped.
        for _ in 0..=KeepAlive::PROBES {
            if let Ok(message) = tokio::time::timeout(keep_alive.interval, &mut message).await {
                return Ok(message);
            }
        }
        if self.bytes_sent.load(Ordering::Relaxed) > SURELY_TAKEN {
            return Ok(message.await);
        }
        let silence = keep_alive.interval.saturating_add(keep_alive.patience());
        Err(Error::new(ErrorKind::Connection, format!("the server has answered no ping for {silence:?}")))
    }
}

#[cfg(test)]
mod tests {
    use std::future::pending;
    use std::time::Duration;

    use futures_util::FutureExt;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn time_in_which_the_process_was_stopped_is_no_silence() {
        let pulse = Pulse::new(Some(KeepAlive::default()));
        let mut listening = pin!(pulse.listen(pending::<()>()));
        assert!(listening.as_mut().now_or_never().is_none());
        tokio::time::advance(Duration::from_secs(3600)).await;
        assert!(listening.as_mut().now_or_never().is_none());
        assert_eq!(listening.await.unwrap_err().kind(), ErrorKind::Connection);
    }
}
