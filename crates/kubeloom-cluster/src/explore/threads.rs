//! A thread and a runtime for each run, so that its time can be paused, and its end is that of every task it has spawned.

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use tokio::runtime::{Builder, Runtime};
use tokio::sync::oneshot;

use super::error::Error;
use super::run::Run;
use super::trace::Trace;
use crate::error::Error as ClusterError;

/// How long the runs that are called off have to end. A closure that blocks its thread never will.
const GRACE: Duration = Duration::from_secs(5);

/// Dropping it waits until they have ended, and so their processes too.
#[derive(Default)]
pub struct Threads(Arc<Count>);

#[derive(Default)]
struct Count {
    live: Mutex<usize>,
    ended: Condvar,
}

struct Live(Arc<Count>);

impl Threads {
    /// Dropping the future calls the run off.
    pub async fn make(&self, run: Run) -> Result<Trace, Error> {
        let (mut done, outcome) = oneshot::channel();
        *self.0.live.lock() += 1;
        let live = Live(Arc::clone(&self.0));
        let work = move || {
            let (_live, runtime) = (live, runtime(run.patience.is_paused));
            let traced = runtime.and_then(|runtime| {
                let traced = runtime.block_on(async {
                    tokio::select! {
                        biased;
                        () = done.closed() => Err(ClusterError::Stopped.into()),
                        traced = run.make() => traced,
                    }
                });
                runtime.shutdown_background();
                traced
            });
            done.send(traced).ok();
        };
        thread::Builder::new().name("kubeloom-run".into()).spawn(work).map_err(ClusterError::Thread)?;
        outcome.await.map_err(|_| ClusterError::Stopped)?
    }
}

pub fn runtime(is_paused: bool) -> Result<Runtime, Error> {
    Ok(Builder::new_current_thread().enable_all().start_paused(is_paused).build().map_err(ClusterError::Thread)?)
}

impl Drop for Threads {
    fn drop(&mut self) {
        self.0.ended.wait_while_for(&mut self.0.live.lock(), |live| *live > 0, GRACE);
    }
}

impl Drop for Live {
    fn drop(&mut self) {
        *self.0.live.lock() -= 1;
        self.0.ended.notify_all();
    }
}
