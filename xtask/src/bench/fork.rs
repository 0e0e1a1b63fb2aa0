//! Forks a cluster with 100 large CRDs and 10,000 objects, beside loading them, and counts explored runs a second.

use std::process::Command;

use anyhow::Result;
use serde::Deserialize;

use super::{Bench, Table, spread};
use crate::shell::{build, output};

/// What `crates/kubeloom-cluster/benches/fork` prints.
#[derive(Deserialize)]
struct Sample {
    load_seconds: f64,
    snapshot_seconds: f64,
    fork_seconds: f64,
    first_writes_seconds: f64,
    drop_seconds: f64,
    fork_kib: f64,
    /// On an empty cluster, and on the large one.
    runs_a_second: [f64; 2],
}

pub(super) fn run(bench: &Bench) -> Result<Table> {
    let program = build(&["--package", "kubeloom-cluster", "--bench", "fork", "--profile", &bench.profile])?;
    let sample = |_| Ok(serde_json::from_str(&output(&mut Command::new(&program))?)?);
    let samples = (0..bench.runs).map(sample).collect::<Result<Vec<Sample>>>()?;
    let time = |seconds: fn(&Sample) -> f64| {
        let [_, median, _] = spread(samples.iter().map(seconds));
        let [_, ratio, _] = spread(samples.iter().map(|sample| sample.load_seconds / seconds(sample)));
        format!("{:.1} ms, {ratio:.0}x", median * 1e3)
    };
    let row = vec![
        format!("{:.0} ms", spread(samples.iter().map(|it| it.load_seconds))[1] * 1e3),
        time(|it| it.fork_seconds),
        time(|it| it.fork_seconds + it.first_writes_seconds),
        time(|it| it.snapshot_seconds + it.fork_seconds + it.first_writes_seconds + it.drop_seconds),
        format!("{:.1} MiB", spread(samples.iter().map(|it| it.fork_kib))[1] / 1024.0),
        format!("{:.0}", spread(samples.iter().map(|it| it.runs_a_second[1]))[1]),
        format!("{:.0}", spread(samples.iter().map(|it| it.runs_a_second[0]))[1]),
    ];
    let headings = &[
        "Loading",
        "A fork",
        "With its first writes",
        "With the snapshot and the drop too",
        "Its memory",
        "Explored runs a second",
        "On an empty cluster",
    ];
    Ok(Table { headings, rows: vec![row] })
}
