//! Starts clusters in one process, and prints their time and memory as JSON. `cargo xtask bench start` runs it.

mod common;

use std::time::Instant;

use kubeloom_cluster::Cluster;
use serde_json::json;

use common::{Result, resident_kib};

const FURTHER: u32 = 50;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let began = Instant::now();
    let mut clusters = vec![Cluster::start().await?];
    let first = began.elapsed();

    let (before, began) = (resident_kib()?, Instant::now());
    for _ in 0..FURTHER {
        clusters.push(Cluster::start().await?);
    }
    let further = began.elapsed() / FURTHER;
    let figures = json!({
        "first_seconds": first.as_secs_f64(),
        "further_seconds": further.as_secs_f64(),
        "further_kib": (resident_kib()? - before) / f64::from(FURTHER),
    });
    println!("{figures}");
    Ok(())
}
