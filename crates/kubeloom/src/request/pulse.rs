//! Keeps a quiet WebSocket open, and notices when its peer is gone.

use std::pin::pin;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures_util::StreamExt;
use futures_util::stream::{self, BoxStream};
use tokio::sync::Notify;
use tokio_tungstenite::tungstenite::Message;

use crate::transport::KeepAlive;
use crate::{Error, ErrorKind, Result};

/// A server takes this much input whether or not the command reads it. More can hold up the pings behind it, and then
/// silence proves nothing.
const SURELY_TAKEN: usize = 32 << 10;

pub(crate) struct Pulse {
    keep_alive: Option<KeepAlive>,
    bytes_sent: AtomicUsize,
    silence: Notify,
}

impl Pulse {
    pub fn new(keep_alive: Option<KeepAlive>) -> Self {
        Self { keep_alive, bytes_sent: AtomicUsize::new(0), silence: Notify::new() }
    }

    /// `messages`, with a ping among or after them whenever [`listen`](Self::listen) has heard nothing for a while.
    ///
    /// None goes out while output flows: one that reaches a node which has hung up resets what is still on its way.
    pub fn among<'a>(&'a self, messages: BoxStream<'a, Message>) -> BoxStream<'a, Message> {
        let pings =
            stream::repeat(self).then(|pulse| pulse.silence.notified()).map(|()| Message::Ping(Default::default()));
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
        let mut silences = 0_u32;
        while silences <= KeepAlive::PROBES || self.bytes_sent.load(Ordering::Relaxed) > SURELY_TAKEN {
            if let Ok(message) = tokio::time::timeout(keep_alive.interval, &mut message).await {
                return Ok(message);
            }
            self.silence.notify_one();
            silences = silences.saturating_add(1);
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
