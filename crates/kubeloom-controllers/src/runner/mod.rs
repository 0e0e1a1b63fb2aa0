//! The thread that runs the controllers. Having its own keeps a large scale-up from holding up the requests, or
//! the host program's runtime.

mod lockstep;
mod snapshot;
#[cfg(test)]
mod tests;
mod worker;

use std::io;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use jiff::Timestamp;
use kubeloom_apiserver::{Client, Clock, Registry};
use kubeloom_store::{Change, Key, Store};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::sync::oneshot;

pub use snapshot::RunnerSnapshot;
use snapshot::{News, SnapshotRequest};
use worker::{Advance, Message, Worker};

use crate::controller::Controller;
use crate::host::Host;
use crate::queue::Queue;

/// A controller, and the client that it writes through.
pub struct Registration {
    pub(crate) controller: Box<dyn Controller>,
    pub(crate) client: Client,
}

/// The owner of the controllers' thread. Dropping it ends the thread, and any write that one of them awaits.
pub struct Runner {
    handle: Handle,
    leader: Option<lockstep::Leader>,
    thread: Option<JoinHandle<()>>,
}

/// A way to wait for the controllers, and to lead them through time.
#[derive(Clone)]
pub struct Handle(UnboundedSender<Message>);

/// A runner that has yet to be given its controllers, some of which need its [`Handle`].
pub struct RunnerBuilder {
    handle: Handle,
    inbox: UnboundedReceiver<Message>,
}

impl Default for RunnerBuilder {
    fn default() -> Self {
        let (sender, inbox) = mpsc::unbounded_channel();
        Self { handle: Handle(sender), inbox }
    }
}

impl RunnerBuilder {
    /// The handle that it will have.
    pub fn handle(&self) -> Handle {
        self.handle.clone()
    }

    /// Starts `controllers`, which hear of every object in `store` and then of every change.
    pub fn start(self, store: &Store, clock: Arc<Clock>, controllers: Vec<Registration>) -> io::Result<Runner> {
        store.follow("", self.follower());
        self.spawn(clock, controllers, Queue::default())
    }

    /// Starts controllers that carry on from `snapshot`, over a fork of the store that was copied with it.
    pub fn resume(
        self,
        snapshot: &RunnerSnapshot,
        store: &Store,
        clock: Arc<Clock>,
        registry: &Arc<Registry>,
        host: &Host,
    ) -> io::Result<Runner> {
        for news in &snapshot.news {
            let _ = self.handle.0.send(Message::News(news.clone()));
        }
        store.follow_changes("", self.follower());
        let controllers = snapshot.controllers.iter().map(|saved| saved.restore(registry, host)).collect();
        self.spawn(clock, controllers, snapshot.queue.clone())
    }

    fn follower(&self) -> impl Fn(&Change) -> bool + Send + Sync + use<> {
        let handle = self.handle();
        move |change| handle.0.send(Message::News(News::Changed(change.clone()))).is_ok()
    }

    fn spawn(self, clock: Arc<Clock>, controllers: Vec<Registration>, queue: Queue) -> io::Result<Runner> {
        let Self { handle, inbox } = self;
        let (leader, follower) = clock.runtime().map(lockstep::with).unzip();
        let thread = thread::Builder::new().name("kubeloom-controllers".into()).spawn(move || {
            let work = Worker::new(clock, controllers, queue).run(inbox);
            if let Some(follower) = follower {
                return follower.block_on(work);
            }
            match tokio::runtime::Builder::new_current_thread().enable_time().build() {
                Ok(runtime) => runtime.block_on(work),
                Err(error) => tracing::error!(%error, "the controllers have no runtime"),
            }
        })?;
        Ok(Runner { handle, leader, thread: Some(thread) })
    }
}

impl Handle {
    /// Moves the clock on from one timer to the next, and returns once the controllers are idle at the end.
    pub async fn advance(&self, by: Duration) {
        let (done, idle) = oneshot::channel();
        // Either step fails only if the thread has ended, and then it is idle.
        let _ = self.0.send(Message::Advance(Advance { by, until: None, done }));
        let _ = idle.await;
    }

    /// Returns once the controllers have nothing left to do but wait for a change or a later time.
    pub async fn settle(&self) {
        self.advance(Duration::ZERO).await;
    }

    /// The time at which a controller next means to look at something.
    pub async fn next_timer(&self) -> Option<Timestamp> {
        let (answer, answered) = oneshot::channel();
        let _ = self.0.send(Message::NextTimer(answer));
        answered.await.ok().flatten()
    }

    /// Copies the controllers at the first moment when none is in the middle of a turn. None if they have ended.
    ///
    /// `copy_cluster` runs at that moment too. It forks the store, and gives the fork's revision with all that it copied.
    pub async fn snapshot<T: Send + 'static>(
        &self,
        copy_cluster: impl FnOnce() -> (u64, T) + Send + 'static,
    ) -> Option<(RunnerSnapshot, T)> {
        let ((done, snapshot), (copied, copy)) = (oneshot::channel(), oneshot::channel());
        let copy_cluster = Box::new(|| {
            let (revision, copy) = copy_cluster();
            let _ = copied.send(copy);
            revision
        });
        self.0.send(Message::Snapshot(SnapshotRequest { copy_cluster, done })).ok()?;
        snapshot.await.ok().zip(copy.await.ok())
    }

    /// Has the kubelet look at a pod for which something outside the store has changed.
    pub fn revisit(&self, pod: Key) {
        let _ = self.0.send(Message::News(News::Revisit(pod)));
    }

    /// Makes such a `change` on the controllers' thread, and [revisits](Self::revisit) the pods that it gives. A snapshot
    /// has both or neither.
    pub fn steer(&self, change: impl FnOnce() -> Vec<Key> + Send + 'static) {
        let _ = self.0.send(Message::Steer(Box::new(change)));
    }
}

impl Runner {
    /// A way to wait for its controllers.
    pub fn handle(&self) -> Handle {
        self.handle.clone()
    }
}

impl Drop for Runner {
    fn drop(&mut self) {
        let _ = self.handle.0.send(Message::Stop);
        self.leader = None;
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
