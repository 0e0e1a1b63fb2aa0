//! One unbroken stretch of leadership.

use std::future::poll_fn;
use std::pin::pin;
use std::task::Poll;

use tokio::sync::watch;
use tokio::time::{Instant, sleep_until};

/// When a term ends unless it is renewed. Dropping this ends it now.
pub(super) type Deadline = watch::Sender<Instant>;

/// The time for which this process leads. The work's own future needs none of this; hand a clone to the tasks and threads
/// that it starts, which are not dropped with it.
#[derive(Clone, Debug)]
pub struct Term {
    number: i64,
    deadline: watch::Receiver<Instant>,
}

impl Term {
    pub(super) fn begin(number: i64, deadline: Instant) -> (Self, Deadline) {
        let (renewals, deadline) = watch::channel(deadline);
        (Self { number, deadline }, renewals)
    }

    /// The Lease's `leaseTransitions`. It grows with each term unless the Lease is deleted, so another system can use it to
    /// refuse the late write of an old leader.
    pub fn number(&self) -> i64 {
        self.number
    }

    /// Whether it still lasts. This reads the clock, so it is right even while the runtime is blocked.
    pub fn is_held(&self) -> bool {
        self.deadline.has_changed().is_ok() && Instant::now() < *self.deadline.borrow()
    }

    /// Returns when it is over.
    pub async fn ended(&self) {
        let mut renewals = self.deadline.clone();
        while self.is_held() {
            let deadline = *renewals.borrow_and_update();
            tokio::select! {
                () = sleep_until(deadline) => {}
                _ = renewals.changed() => {}
            }
        }
    }

    /// Gives the output of `work`, or drops it and gives `None` when the term is over.
    pub async fn confine<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let (mut work, mut ended) = (pin!(work), pin!(self.ended()));
        poll_fn(|context| {
            // After a stall the work may be woken before the timer is, and must not take another step.
            if !self.is_held() || ended.as_mut().poll(context).is_ready() {
                return Poll::Ready(None);
            }
            work.as_mut().poll(context).map(Some)
        })
        .await
    }
}
