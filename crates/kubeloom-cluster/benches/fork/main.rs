//! Loads a large cluster and forks it, and explores a program on it and on an empty one, and prints the figures as JSON.
//! `cargo xtask bench fork` runs it.

#[path = "../common/mod.rs"]
mod common;
mod objects;

use std::time::{Duration, Instant};

use http::{Request, StatusCode};
use http_body_util::BodyExt;
use kubeloom_api::json::ValueExt;
use kubeloom_cluster::Cluster;
use kubeloom_cluster::explore::{Explore, Outcome};
use serde_json::{Value, json};
use tower_service::Service as _;

use common::{Result, resident_kib};
use objects::Create;

const FORKS: u32 = 50;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let (all, further) = (objects::all(), objects::further());
    let began = Instant::now();
    let parent = Cluster::builder().nodes(objects::NODES).manual_clock().start().await?;
    create(&parent, &all).await?;
    let load = began.elapsed();
    expect_running(&parent, objects::PODS).await?;

    let began = Instant::now();
    let snapshot = parent.snapshot().await?;
    let snapshot_time = began.elapsed();

    // As in a suite, each fork ends before the next begins.
    let [mut forking, mut writing, mut dropping] = [Duration::ZERO; 3];
    for _ in 0..FORKS {
        let began = Instant::now();
        let fork = snapshot.fork().await?;
        let forked = Instant::now();
        create(&fork, &further).await?;
        let written = Instant::now();
        drop(fork);
        forking += forked - began;
        writing += written - forked;
        dropping += written.elapsed();
    }

    let (before, mut forks) = (resident_kib()?, Vec::new());
    for _ in 0..FORKS {
        forks.push(snapshot.fork().await?);
    }
    let fork_kib = (resident_kib()? - before) / f64::from(FORKS);
    let fork = snapshot.fork().await?;
    create(&fork, &further).await?;
    expect_running(&fork, objects::PODS + 1).await?;

    let figures = json!({
        "load_seconds": load.as_secs_f64(),
        "snapshot_seconds": snapshot_time.as_secs_f64(),
        "fork_seconds": (forking / FORKS).as_secs_f64(),
        "first_writes_seconds": (writing / FORKS).as_secs_f64(),
        "drop_seconds": (dropping / FORKS).as_secs_f64(),
        "load_over_fork_and_first_writes": load.div_duration_f64((forking + writing) / FORKS),
        "fork_kib": fork_kib,
        "runs_a_second": [runs_a_second(&Cluster::start().await?).await?, runs_a_second(&parent).await?],
    });
    println!("{figures}");
    Ok(())
}

async fn runs_a_second(cluster: &Cluster) -> Result<f64> {
    let began = Instant::now();
    let exploration = Explore::closure(cluster, submit_jobs).await?;
    let rate = exploration.runs() as f64 / began.elapsed().as_secs_f64();
    if exploration.is_clean() { Ok(rate) } else { Err(exploration.to_string().into()) }
}

/// A scheduler of ten Jobs, which can be run again.
async fn submit_jobs(mut service: kubeloom_cluster::Service) -> Outcome {
    let pod = json!({"spec": {"restartPolicy": "Never", "containers": [{"name": "main", "image": "etl"}]}});
    for index in 0..10 {
        let job = json!({"metadata": {"name": format!("task-{index}")}, "spec": {"template": pod}});
        let request = Request::post("/apis/batch/v1/namespaces/default/jobs").body(job.to_string())?;
        let status = service.call(request).await?.status();
        if !status.is_success() && status != StatusCode::CONFLICT {
            return Err(format!("a create got {status}").into());
        }
    }
    Ok(())
}

/// Returns once the controllers have acted on them.
async fn create(cluster: &Cluster, objects: &[Create]) -> Result<()> {
    for (path, json) in objects {
        send(cluster, Request::post(path).body(json.clone())?).await?;
    }
    cluster.settle().await;
    Ok(())
}

async fn expect_running(cluster: &Cluster, expected: usize) -> Result<()> {
    let request = Request::get("/api/v1/pods?fieldSelector=status.phase%3DRunning").body(String::new())?;
    let running = serde_json::from_slice::<Value>(&send(cluster, request).await?)?["items"].items().len();
    if running == expected { Ok(()) } else { Err(format!("{running} pods run, and not {expected}").into()) }
}

async fn send(cluster: &Cluster, request: Request<String>) -> Result<bytes::Bytes> {
    let (head, body) = cluster.service().call(request).await?.into_parts();
    let body = body.collect().await?.to_bytes();
    if head.status.is_success() { Ok(body) } else { Err(String::from_utf8_lossy(&body).into()) }
}
