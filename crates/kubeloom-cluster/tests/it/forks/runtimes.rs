//! Forks on other runtimes than their parent's, and the clocks that they get there.

use std::thread;
use std::time::{Duration, SystemTime};

use kubeloom_cluster::{Builder, Snapshot};

use super::*;

const HOUR: Duration = Duration::from_secs(3600);

/// Runs `work` on a runtime that ends with it.
fn run<T>(is_paused: bool, work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().start_paused(is_paused).build().unwrap().block_on(work)
}

/// An hour after its start, with a pod that has another half to run. Its time comes with it.
fn snapshot(builder: Builder, is_paused: bool) -> (Snapshot, SystemTime) {
    run(is_paused, async {
        let api = Harness::of(builder.pod_rule("run=90m".parse().unwrap()).start().await.unwrap());
        api.post(PODS, pod("slow", "Never")).await.ok();
        api.cluster.advance(HOUR).await;
        let time = api.cluster.now();
        (api.cluster.snapshot().await.unwrap(), time)
    })
}

async fn phase(api: &Harness) -> Value {
    api.get(&format!("{PODS}/slow")).await.ok()["status"]["phase"].take()
}

#[test]
fn many_threads_fork_one_snapshot_whatever_its_clock() {
    for (is_manual, was_paused) in [(false, false), (true, false), (false, true), (true, true)] {
        let builder = if is_manual { Cluster::builder().manual_clock() } else { Cluster::builder() };
        let began = SystemTime::now();
        let (snapshot, time) = &snapshot(builder, was_paused);
        let test = async |is_paused: bool| {
            let fork = Harness::of(snapshot.fork().await.unwrap());
            let start = fork.cluster.now();
            assert!(if is_manual { start == *time } else { start >= *time && start < began + HOUR + HOUR / 4 });
            assert_eq!(fork.get("/kubeloom/v1/clock").await.ok()["manual"], is_manual && !is_paused);
            assert_eq!(phase(&fork).await, "Running");
            if is_paused {
                tokio::time::sleep(HOUR).await;
                assert_eq!(fork.cluster.now(), start + HOUR);
            } else {
                fork.cluster.advance(HOUR).await;
            }
            assert_eq!(phase(&fork).await, "Succeeded");
        };
        thread::scope(|scope| {
            for is_paused in [false, true, false, true] {
                scope.spawn(move || run(is_paused, test(is_paused)));
            }
        });
    }
}

#[tokio::test]
async fn a_running_clock_keeps_up_with_its_parents() {
    let parent = Cluster::start().await.unwrap();
    parent.advance(HOUR).await;
    let snapshot = parent.snapshot().await.unwrap();
    tokio::time::sleep(Duration::from_millis(50)).await;
    let fork = snapshot.fork().await.unwrap();
    assert!([parent.now(), fork.now(), parent.now()].is_sorted());
}
