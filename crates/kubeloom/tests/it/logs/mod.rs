//! The lines of logs: from the embedded cluster's workloads, and from a scripted kubelet over a bad network.

mod kubelet;
mod losses;
mod network;
mod reconnects;
mod workloads;

use futures_util::{StreamExt, TryStreamExt};
use kubeloom::LogLines;

/// The next lines, each as `RESTART TEXT`.
async fn next(lines: &mut LogLines, count: usize) -> Vec<String> {
    lines.take(count).map_ok(|line| format!("{} {}", line.restart, line.text)).try_collect().await.unwrap()
}

/// All up to the end: lines as `RESTART TEXT`, and errors as their kind and message.
async fn rest(lines: LogLines) -> Vec<String> {
    let told = lines.map(|line| match line {
        Ok(line) => format!("{} {}", line.restart, line.text),
        Err(error) => format!("{:?}: {}", error.kind(), error.message()),
    });
    told.collect().await
}
