//! Running the controllers as a task of the host's runtime, though they stay on their own thread.
//!
//! A runtime whose time is paused jumps to its next timer whenever its tasks are idle. So it has to count the
//! controllers' work as its own, and their timers too.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::task::{Context, Poll, Waker};

use tokio::runtime::Handle;

/// Ends the thread when it is dropped, which needs nothing of the runtime.
pub struct Leader(Sender<Option<Waker>>);

/// The thread's side.
pub struct Follower {
    runtime: Handle,
    turns: Receiver<Option<Waker>>,
    outcomes: Sender<Poll<()>>,
}

/// Starts a task on `runtime`, each poll of which is one of the follower's work.
pub fn with(runtime: &Handle) -> (Leader, Follower) {
    let ((give_turn, turns), (outcomes, outcome)) = (channel(), channel());
    let leader = Leader(give_turn.clone());
    runtime.spawn(poll_fn(move |context| {
        give_turn.send(Some(context.waker().clone())).ok();
        outcome.recv().unwrap_or(Poll::Ready(()))
    }));
    (leader, Follower { runtime: runtime.clone(), turns, outcomes })
}

impl Follower {
    pub fn block_on(self, work: impl Future<Output = ()>) {
        let (_entered, mut work) = (self.runtime.enter(), pin!(work));
        while let Ok(Some(waker)) = self.turns.recv()
            && work.as_mut().poll(&mut Context::from_waker(&waker)).is_pending()
        {
            self.outcomes.send(Poll::Pending).ok();
        }
    }
}

impl Drop for Leader {
    fn drop(&mut self) {
        self.0.send(None).ok();
    }
}
