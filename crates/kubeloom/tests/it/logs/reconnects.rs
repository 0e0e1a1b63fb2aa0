//! No line is lost or repeated, whatever becomes of the connections.

use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt};
use kubeloom::ErrorKind;

use super::kubelet::{Kubelet, Stage, at, pass};
use super::network::flaky;
use super::{next, rest};

/// Prints lines that are identical, share a time or are out of order, over three runs, and gives what it printed.
async fn live(kubelet: &Kubelet, mut chance: fastrand::Rng) -> Vec<String> {
    let (mut printed, mut clock) = (Vec::new(), 0);
    for run in 0..3 {
        for _ in 0..chance.u8(..12) {
            clock += chance.choice([0, 0, 1, 400, 3000]).unwrap();
            let text = chance.choice(["same", "same", "", "grüß 日本", "2030-01-01T00:00:00Z x"]).unwrap();
            kubelet.act(|node| node.print(clock - chance.choice([0, 0, 0, 900]).unwrap(), &format!("{text}\n")));
            printed.push(format!("{run} {text}"));
            match chance.u8(..8) {
                0 => kubelet.act(|node| node.hang_ups += 1),
                1 => kubelet.act(|node| node.is_down = true),
                2..5 => kubelet.act(|node| node.is_down = false),
                _ => {}
            }
            pass(chance.u64(..3)).await;
        }
        if chance.bool() {
            kubelet.act(|node| node.print(clock, "no end"));
            printed.push(format!("{run} no end"));
        }
        kubelet.act(|node| node.is_down = false);
        // The kubelet keeps a run's log until the next but one.
        pass(120).await;
        if run < 2 {
            kubelet.act(|node| node.stage = Stage::BackingOff);
            pass(chance.choice([0, 60]).unwrap()).await;
            kubelet.act(|node| node.restart());
            pass(120).await;
        }
    }
    kubelet.act(|node| node.stage = Stage::Succeeded);
    printed
}

#[tokio::test(start_paused = true)]
async fn seeded_schedules_give_each_line_once() {
    for seed in 0..30 {
        let kubelet = Kubelet::new();
        let lines = flaky(kubelet.client(), seed, 300).pods().named("web").logs().follow().lines();
        let reading = rest(lines.report_after(Duration::MAX));
        let (read, printed) = tokio::join!(reading, live(&kubelet, fastrand::Rng::with_seed(seed)));
        assert_eq!(read, printed, "seed {seed}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_quiet_day_costs_one_connection_and_its_end_one_more() {
    let kubelet = Kubelet::new();
    kubelet.act(|node| node.print(0, "up\n"));
    let reading = tokio::spawn(rest(kubelet.logs().follow().lines()));
    pass(24 * 3600).await;
    assert_eq!(kubelet.reads(), 1);
    kubelet.act(|node| node.stage = Stage::Succeeded);
    assert_eq!((reading.await.unwrap(), kubelet.reads()), (vec!["0 up".into()], 2));
}

#[tokio::test(start_paused = true)]
async fn a_finished_log_is_whole_without_following() {
    let kubelet = Kubelet::new();
    kubelet.act(|node| (0..20).for_each(|n| node.print(n / 5 * 700, &format!("{n}\n"))));
    kubelet.act(|node| node.stage = Stage::Succeeded);
    for seed in 0..20 {
        let lines = flaky(kubelet.client(), seed, 700).pods().all().logs().lines().report_after(Duration::MAX);
        assert_eq!(rest(lines).await, Vec::from_iter((0..20).map(|n| format!("0 {n}"))), "seed {seed}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_tail_stays_where_it_began_among_lines_of_one_time() {
    for (tail, expected) in [(0, &["0 e"][..]), (2, &["0 c", "0 d", "0 e"])] {
        let kubelet = Kubelet::new();
        kubelet.act(|node| ["a\n", "b\n", "c\n", "d\n"].into_iter().for_each(|text| node.print(5, text)));
        let reading = tokio::spawn(rest(kubelet.logs().tail(tail).follow().lines()));
        pass(5).await;
        kubelet.act(|node| node.is_down = true);
        kubelet.act(|node| node.print(5, "e\n"));
        pass(5).await;
        kubelet.act(|node| (node.is_down, node.stage) = (false, Stage::Succeeded));
        assert_eq!(reading.await.unwrap(), expected);
    }
}

#[tokio::test(start_paused = true)]
async fn a_start_within_a_second_is_exact() {
    let kubelet = Kubelet::new();
    kubelet.act(|node| [100, 500, 900].into_iter().for_each(|time| node.print(time, &format!("{time}\n"))));
    assert_eq!(rest(kubelet.logs().since_time(at(500)).lines()).await, ["0 500", "0 900"]);
    assert_eq!(rest(kubelet.logs().since_time(at(500)).tail(3).lines()).await, ["0 500", "0 900"]);
}

#[tokio::test(start_paused = true)]
async fn a_restart_that_the_status_has_yet_to_show_is_not_taken_for_the_same_run() {
    let kubelet = Kubelet::new();
    kubelet.act(|node| node.print(0, "old\n"));
    let reading = tokio::spawn(rest(kubelet.logs().follow().lines()));
    pass(5).await;
    kubelet.act(|node| {
        node.stale = Some(node.pod());
        node.restart();
        node.print(1, "new\n");
    });
    pass(1).await;
    kubelet.act(|node| (node.stale, node.stage) = (None, Stage::Succeeded));
    assert_eq!(reading.await.unwrap(), ["0 old", "1 new"]);
}

#[tokio::test(start_paused = true)]
async fn a_long_outage_is_reported_and_ridden_out_and_a_refusal_is_the_end() {
    let kubelet = Kubelet::new();
    kubelet.act(|node| node.print(0, "before\n"));
    let mut lines = kubelet.logs().follow().lines();
    assert_eq!(next(&mut lines, 1).await, ["0 before"]);

    kubelet.act(|node| (node.hang_ups, node.answer) = (1, Some((500, "InternalError"))));
    assert!(lines.try_next().await.unwrap_err().is_outage() && !lines.has_ended());
    kubelet.act(|node| node.answer = None);
    kubelet.act(|node| node.print(1, "after\n"));
    assert_eq!(next(&mut lines, 1).await, ["0 after"]);

    kubelet.act(|node| (node.hang_ups, node.answer) = (2, Some((403, "Forbidden"))));
    assert_eq!(lines.try_next().await.unwrap_err().kind(), ErrorKind::Forbidden);
    assert!(lines.has_ended() && lines.next().await.is_none());
}

#[tokio::test(start_paused = true)]
async fn a_long_line_comes_in_parts_that_keep_their_characters() {
    let (kubelet, long) = (Kubelet::new(), "日".repeat(500_000));
    kubelet.act(|node| node.print(0, &format!("{long}\r\n")));
    let mut lines = kubelet.logs().follow().lines();
    let first = lines.try_next().await.unwrap().unwrap();
    kubelet.act(|node| (node.hang_ups, node.stage) = (1, Stage::Succeeded));
    let [last] = &lines.try_collect::<Vec<_>>().await.unwrap()[..] else { panic!("not two parts") };
    assert!(first.is_continued && first.text.len() <= 1 << 20 && !last.is_continued);
    assert!(first.text + &last.text == long);
}

#[tokio::test(start_paused = true)]
async fn a_line_names_its_source_and_cannot_steer_a_terminal() {
    let kubelet = Kubelet::new();
    kubelet.act(|node| node.print(0, "a\tb\x1b[2J\r\u{202e}\n"));
    let line = kubelet.logs().lines().try_next().await.unwrap().unwrap();
    assert_eq!(line.text, "a\tb\x1b[2J\r\u{202e}");
    assert_eq!(line.to_string(), "[web/app] a\tb\\u{1b}[2J\\r\\u{202e}");
    assert!(format!("{line:#}").starts_with("2030-03-17T17:46:40.000000000Z [default/web/app#0] a"));
}
