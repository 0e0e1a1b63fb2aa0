//! What cannot be read any more is reported, and the stream goes on.

use super::kubelet::{Kubelet, Node, Stage, pass};
use super::rest;

const LOST: &str = "Expired: in the log of default/web/app:";

/// What a stream gives after the line `first`, if this happens during an outage.
async fn after_outage(happen: impl FnOnce(&mut Node)) -> Vec<String> {
    let kubelet = Kubelet::new();
    kubelet.act(|node| node.print(0, "first\n"));
    let reading = tokio::spawn(rest(kubelet.logs().follow().lines()));
    pass(5).await;
    kubelet.act(|node| node.is_down = true);
    pass(5).await;
    kubelet.act(|node| {
        happen(node);
        node.is_down = false;
    });
    let mut read = reading.await.unwrap();
    assert_eq!(read.remove(0), "0 first");
    read
}

fn restart_and_finish(node: &mut Node, runs: i64) {
    for run in 1..=runs {
        node.restart();
        node.print(run, "started\n");
    }
    node.stage = Stage::Succeeded;
}

#[tokio::test(start_paused = true)]
async fn the_last_two_runs_are_read_though_unseen_and_older_ones_are_reported() {
    assert_eq!(after_outage(|node| restart_and_finish(node, 1)).await, ["1 started"]);
    let expected = [
        &format!("{LOST} run #0 could not be read to its end: its log is no longer kept"),
        &format!("{LOST} runs #1 to #2 were gone before they could be read"),
        "3 started",
        "4 started",
    ];
    assert_eq!(after_outage(|node| restart_and_finish(node, 4)).await, expected);
}

#[tokio::test(start_paused = true)]
async fn a_rotation_is_reported() {
    let read = after_outage(|node| {
        node.runs[0].clear();
        node.print(9000, "later\n");
        node.stage = Stage::Succeeded;
    });
    let loss = format!("{LOST} run #0 was rotated, and may lack lines before 2030-03-17T17:46:49Z");
    assert_eq!(read.await, [&loss, "0 later"]);

    let read = after_outage(|node| (node.runs, node.stage) = (vec![vec![]], Stage::Succeeded));
    assert_eq!(read.await, [format!("{LOST} run #0 could not be read to its end: its log was rotated")]);
}

#[tokio::test(start_paused = true)]
async fn a_pod_that_went_unseen_is_reported_and_its_namesake_is_not_read() {
    let loss = [format!("{LOST} run #0 could not be read to its end: the pod is gone")];
    assert_eq!(after_outage(|node| node.stage = Stage::Deleted).await, loss);
    let namesake = |node: &mut Node| {
        node.uid = 1;
        node.print(1, "another\n");
    };
    assert_eq!(after_outage(namesake).await, loss);
}

#[tokio::test(start_paused = true)]
async fn a_kubelets_complaint_is_no_line() {
    for answer in [(200, "unable to retrieve container logs"), (400, "BadRequest")] {
        let read = after_outage(|node| (node.answer, node.stage) = (Some(answer), Stage::Succeeded)).await;
        assert!(matches!(&read[..], [loss] if loss.starts_with(LOST) && loss.contains(answer.1)), "{read:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn without_following_a_dead_node_is_given_up() {
    let kubelet = Kubelet::new();
    kubelet.act(|node| node.answer = Some((500, "InternalError")));
    let loss = format!("{LOST} run #0 could not be read to its end: InternalError");
    assert_eq!(rest(kubelet.logs().lines()).await, [loss]);
}

#[tokio::test(start_paused = true)]
async fn runs_that_were_gone_at_the_start_are_no_loss() {
    let kubelet = Kubelet::new();
    kubelet.act(|node| restart_and_finish(node, 5));
    assert_eq!(rest(kubelet.logs().follow().lines()).await, ["4 started", "5 started"]);
    assert_eq!(rest(kubelet.logs().tail(9).lines()).await, ["5 started"]);
    assert_eq!(rest(kubelet.logs().previous().lines()).await, ["4 started"]);
}
