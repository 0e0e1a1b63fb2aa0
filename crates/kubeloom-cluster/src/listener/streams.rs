//! The timeouts that hyper lacks in HTTP/2: for a connection with no request, and for one stream that is not read.

use std::cell::Cell;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use bytes::Bytes;
use http_body::{Frame, SizeHint};
use parking_lot::Mutex;
use tokio::time::{Instant, sleep, sleep_until};

use super::stall::STALL_TIMEOUT;
use crate::body::Body;
use crate::error::Error;

const CHECK_INTERVAL: Duration = Duration::from_secs(15);

tokio::task_local! {
    /// When this task's stream was given a chunk that it has not asked to follow yet.
    static UNREAD_SINCE: Cell<Option<Instant>>;
}

/// Runs the streams of one connection, and resets those that stall.
#[derive(Clone)]
pub struct Streams {
    last_busy: Arc<Mutex<Instant>>,
}

impl Streams {
    pub fn new() -> Self {
        Self { last_busy: Arc::new(Mutex::new(Instant::now())) }
    }

    /// Returns once there has been no stream for about this long.
    pub async fn idle_for(&self, patience: Duration) {
        let deadline = || *self.last_busy.lock() + patience;
        while deadline() > Instant::now() {
            sleep_until(deadline()).await;
        }
    }

    /// Counts the calling task's stream as busy, until it stalls.
    async fn stalled(&self) {
        while UNREAD_SINCE.with(Cell::get).is_none_or(|since| since.elapsed() < STALL_TIMEOUT) {
            sleep(CHECK_INTERVAL).await;
            self.note_busy();
        }
    }

    fn note_busy(&self) {
        *self.last_busy.lock() = Instant::now();
    }
}

impl<F: Future<Output = ()> + Send + 'static> hyper::rt::Executor<F> for Streams {
    fn execute(&self, stream: F) {
        self.note_busy();
        let (streams, stream) = (self.clone(), Box::pin(stream));
        tokio::spawn(UNREAD_SINCE.scope(Cell::new(None), async move {
            tokio::select! {
                biased;
                () = stream => {}
                () = streams.stalled() => {}
            }
        }));
    }
}

/// A body that tells [`Streams`] how long its last chunk has waited.
pub struct Timed(pub Body);

impl http_body::Body for Timed {
    type Data = Bytes;
    type Error = Error;

    fn poll_frame(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>, Error>>> {
        let frame = Pin::new(&mut self.get_mut().0).poll_frame(context);
        // HTTP/1.1 has no task for a stream, and needs none: a stalled stream is a stalled connection.
        let _ = UNREAD_SINCE.try_with(|since| since.set(frame.is_ready().then(Instant::now)));
        frame
    }

    fn is_end_stream(&self) -> bool {
        self.0.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.0.size_hint()
    }
}
