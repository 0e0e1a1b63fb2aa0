use std::sync::Arc;

use http::Request;
use jiff::Timestamp;
use kubeloom_store::{Change, Event, Record};
use serde_json::{Value, json};
use tower_service::Service;

use super::data::{Page, Role, Row, Run};
use super::tape::{Happening, Tape, Write};
use super::{Explored, Note, Recording, Shown};
use crate::Cluster;

/// Plays a program: "kill", "job X", or "count N", which writes that number to one ConfigMap.
async fn play(script: &[&str], settles: bool) -> Recording {
    let cluster = Cluster::builder().manual_clock().start().await.unwrap();
    cluster.settle().await;
    let recorder = cluster.record();
    recorder.mark("started");
    for line in script {
        let (path, object) = match line.split_once(' ') {
            Some(("job", image)) => {
                let pod = json!({"spec": {"restartPolicy": "Never", "containers": [{"name": "main", "image": image}]}});
                let job = json!({"metadata": {"generateName": "task-"}, "spec": {"template": pod}});
                ("/apis/batch/v1/namespaces/default/jobs", job)
            }
            Some((_, count)) => {
                ("/api/v1/namespaces/default/configmaps", json!({"metadata": {"name": "n"}, "data": {"count": count}}))
            }
            None => {
                recorder.note(Note::Disturbance("killed".into()));
                recorder.mark("started");
                continue;
            }
        };
        let request = Request::post(path).body(object.to_string()).unwrap();
        assert_eq!(cluster.service().call(request).await.unwrap().status(), 201);
        if settles {
            cluster.settle().await;
        }
    }
    cluster.settle().await;
    recorder.mark("finished");
    recorder.recording()
}

async fn compare(good: &[&str], bad: &[&str]) -> Page {
    let (good, bad) = (play(good, true).await, play(bad, false).await);
    let (cause, effect, differences, token) = Default::default();
    let findings = vec![Shown { cause, effect, differences, token, output: "", bad: Some(&bad) }];
    Explored { title: "", summary: Vec::new(), good: &good, findings }.page()
}

/// The rows of the program and the faults, marked as in a diff.
fn story(page: &Page) -> Vec<String> {
    let (bad, alignment) = (page.findings[0].run.as_ref().unwrap(), page.findings[0].alignment.as_ref().unwrap());
    let line = |(number, row): (usize, &Row)| {
        let (sign, run, place): (_, &Run, _) = match *row {
            Row(Some(place), None, _) => ("-", &page.run, place),
            Row(None, Some(place), _) => ("+", bad, place),
            Row(_, place, differs) => (if differs { "~" } else { "=" }, bad, place.unwrap()),
        };
        let (step, mark) = (&run.steps[place], if alignment.parting == Some(number) { "> " } else { "" });
        let words = format!("{mark}{sign}{}{}", page.texts[step.kind.0], page.texts[step.brief.0]);
        (run.actors[step.actor].role != Role::Controller).then_some(words)
    };
    alignment.rows.iter().enumerate().filter_map(line).collect()
}

#[tokio::test]
async fn the_write_that_is_repeated_stands_alone_with_the_work_that_it_caused() {
    let page = compare(&["job a", "job b"], &["job a", "kill", "job a", "job b"]).await;
    assert_eq!(story(&page), ["=started", "=Job", "> +killed", "+started", "+Job", "=Job", "=finished"]);

    let (bad, rows) = (page.findings[0].run.as_ref().unwrap(), &page.findings[0].alignment.as_ref().unwrap().rows);
    let alone = rows.iter().filter(|row| row.0.is_none()).map(|row| &bad.steps[row.1.unwrap()]);
    let added: Vec<_> = alone.filter(|step| page.texts[step.verb.0] == "create").map(|it| it.object.unwrap()).collect();
    let [job, pod] = added[..] else { panic!("{added:?}") };
    assert_eq!(bad.objects[pod].owners, [job]);
}

#[tokio::test]
async fn a_write_that_is_lost_or_has_other_content_is_marked() {
    let page = compare(&["job a", "job b", "count 2"], &["job a", "kill", "count 1"]).await;
    assert_eq!(story(&page), ["=started", "=Job", "> +killed", "+started", "-Job", "~ConfigMap", "=finished"]);
}

#[tokio::test]
async fn runs_that_do_the_same_do_not_part() {
    let page = compare(&["job a", "count 1"], &["job a", "count 1"]).await;
    assert_eq!(story(&page), ["=started", "=Job", "=ConfigMap", "=finished"]);
}

#[tokio::test]
async fn a_finding_quotes_no_secret_that_is_cut_short_printed_or_of_an_unknown_run() {
    let mut run = play(&[], true).await;
    let secret = json!({"metadata": {"name": "s"}, "stringData": {"a": "CANARY and the rest"}});
    run.secrets.push(Record::new("secrets".into(), &secret.into()).into());
    let shown = |output, bad| {
        let (cause, effect, token) = Default::default();
        Shown { cause, effect, differences: vec![r#"a: "CANARY and t…, not 1"#.into()], token, output, bad }
    };
    let printed = "data:\n  pin: Q0FO\n\n  b: Q0FO\nkind: Secret\nit failed";
    let findings = vec![shown(printed, Some(&run)), shown("CANARY of that run", None)];
    let page = Explored { title: "", summary: Vec::new(), good: &run, findings }.page();
    let [known, unknown] = &page.findings[..] else { panic!() };
    let lines: Vec<_> = known.differences.iter().chain(&known.output).map(|line| &page.texts[line.0]).collect();
    assert_eq!(lines, [r#"a: "<masked>…, not 1"#, "data:<masked>", "kind: Secret", "it failed"]);
    assert!(unknown.output.is_empty() && !page.texts.concat().contains("CANARY"));
}

fn write_of(resource: &str, value: Value) -> impl Fn() -> Happening {
    let record = Arc::new(Record::new(resource.into(), &json!({"metadata": {"name": "a"}, "data": value}).into()));
    move || {
        let change = Change { revision: 1, event: Event::Added(Arc::clone(&record)) };
        Happening::Write(Write { change, user: "".into(), manager: "".into(), request: None })
    }
}

#[test]
fn a_secret_is_remembered_after_its_change_has_been_dropped() {
    let (mut tape, flood) = (Tape::new(), write_of("configmaps", "x".repeat(1 << 20).into()));
    tape.push(Timestamp::UNIX_EPOCH, write_of("secrets", json!({}))());
    (0..300).for_each(|_| tape.push(Timestamp::UNIX_EPOCH, flood()));
    assert!(tape.changes.horizon() > 0);
    assert_eq!(tape.secrets().iter().map(|secret| &*secret.resource).collect::<Vec<_>>(), ["secrets"]);
}

#[test]
fn a_flood_pushes_out_only_the_oldest_of_its_own_sort() {
    for (write, pushed, kept) in [
        (write_of("configmaps", json!(0)), 50_010, 50_000),
        (write_of("configmaps", "x".repeat(1 << 20).into()), 300, 255),
    ] {
        let mut tape = Tape::new();
        tape.push(Timestamp::UNIX_EPOCH, Happening::Note(Note::Disturbance("killed".into())));
        (0..pushed).for_each(|_| tape.push(Timestamp::UNIX_EPOCH, write()));
        let numbers: Vec<_> = tape.entries().iter().map(|entry| entry.number).collect();
        assert_eq!(numbers, [0].into_iter().chain(pushed - kept + 1..=pushed).collect::<Vec<_>>());
        assert_eq!(
            tape.losses(),
            [format!("The oldest {} changes were dropped, and the latest {kept} kept.", pushed - kept)]
        );
    }
}
