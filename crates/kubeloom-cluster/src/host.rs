//! The runtime of the program that embeds the cluster: whether its time is paused, and when its tasks are idle.

use std::sync::mpsc;
use std::time::Duration;
use std::{hint, thread};

use tokio::runtime::Handle;
use tokio::sync::oneshot;
use tokio::task::spawn_blocking;
use tokio::time::{Instant, sleep};

/// A webhook's default timeout. What takes longer may itself be waiting for the paused clock.
const LONGEST_STANDSTILL: Duration = Duration::from_secs(10);
const GLANCE: Duration = Duration::from_micros(200);

/// The current runtime, if its time is paused. Tokio does not tell, but its clock then stands while the machine's ticks.
pub fn paused_runtime() -> Option<Handle> {
    let (before, machine) = (Instant::now(), std::time::Instant::now());
    while machine.elapsed().is_zero() {
        hint::spin_loop();
    }
    Handle::try_current().ok().filter(|_| Instant::now() == before)
}

/// Keeps paused time from jumping while `work` waits for another thread or program.
pub async fn in_no_time<T>(work: impl Future<Output = T>) -> T {
    // Paused time stands for as long as a blocking task runs.
    let _standstill = paused_runtime().map(|runtime| {
        let (standstill, end) = mpsc::channel::<()>();
        runtime.spawn_blocking(move || end.recv_timeout(LONGEST_STANDSTILL));
        standstill
    });
    work.await
}

/// Returns when the tasks that are ready, and those whose timers come `within` this time, have run as far as they can.
pub async fn lull(within: Duration) {
    if paused_runtime().is_some() {
        return sleep(within).await;
    }
    parked().await;
    // As a task, so that it takes its turn after those whose timers came first.
    tokio::spawn(sleep(within)).await.ok();
    parked().await;
}

/// Returns once all of the runtime's workers have been out of work together.
async fn parked() {
    let (metrics, (done, is_done)) = (Handle::current().metrics(), oneshot::channel());
    spawn_blocking(move || {
        let counts = || Vec::from_iter((0..metrics.num_workers()).map(|it| metrics.worker_park_unpark_count(it)));
        while !done.is_closed() {
            let before = counts();
            thread::sleep(GLANCE);
            // A count is odd while its worker is parked.
            if before.iter().all(|count| count % 2 == 1) && metrics.global_queue_depth() == 0 && counts() == before {
                break;
            }
        }
        done.send(()).ok();
    });
    is_done.await.ok();
}
