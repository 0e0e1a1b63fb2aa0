//! Lists pods from upstream with kubeloom and with plain `kube`. Each run is a new process, so its peak memory is its own.

use std::process::Command;
use std::thread;

use anyhow::{Result, anyhow, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Bench, Table, spread};
use crate::api::Api;
use crate::reference::Reference;
use crate::shell::{build, output};

const PODS: usize = 5000;
const WRITERS: usize = 8;
/// The arguments of `crates/kubeloom/benches/list_pods.rs`, and what they do.
const WAYS: [(&str, &str); 5] = [
    ("kube-paged", "`kube`, pages of 500"),
    ("paged", "kubeloom `list()`, pages of 500"),
    ("kube-whole", "`kube`, one request"),
    ("whole", "kubeloom `list().page_size(0)`, one request"),
    ("stream", "kubeloom `list().stream()`"),
];

#[derive(Deserialize)]
struct Sample {
    pods: usize,
    milliseconds: f64,
    peak_megabytes: f64,
}

pub(super) fn run(bench: &Bench) -> Result<Table> {
    let program = build(&["--bench", "list_pods", "--profile", &bench.profile])?;
    let reference = Reference::start()?;
    fill(&Api::connect(&reference.kubeconfig())?)?;

    // The ways take turns, so that a change in the machine's load falls on all. The first round warms the server.
    let mut samples = WAYS.map(|_| Vec::new());
    for round in 0..=bench.runs {
        for ((way, _), samples) in WAYS.iter().zip(&mut samples) {
            let sample: Sample =
                serde_json::from_str(&output(Command::new(&program).arg(way).arg(reference.kubeconfig()))?)?;
            ensure!(sample.pods == PODS, "{way} listed {} pods of {PODS}", sample.pods);
            samples.extend((round > 0).then_some(sample));
        }
    }
    let [_, baseline, _] = spread(samples[0].iter().map(|sample| sample.milliseconds));
    let row = |((_, title), samples): ((_, &str), Vec<Sample>)| {
        let [least, median, most] = spread(samples.iter().map(|sample| sample.milliseconds));
        let [.., peak] = spread(samples.iter().map(|sample| sample.peak_megabytes));
        vec![
            title.to_owned(),
            format!("{median:.0} ms"),
            format!("{:.2}x", baseline / median),
            format!("{least:.0} to {most:.0} ms"),
            format!("{peak:.0} MB"),
        ]
    };
    let rows = WAYS.into_iter().zip(samples).map(row).collect();
    Ok(Table { headings: &["Listing 5,000 pods", "Median", "Ratio to the first", "Range", "Peak memory"], rows })
}

fn fill(api: &Api) -> Result<()> {
    let write = |first| {
        (first..PODS)
            .step_by(WRITERS)
            .try_for_each(|it| api.create("/api/v1/namespaces/default/pods", &pod(it)).map(drop))
    };
    thread::scope(|scope| {
        let writers: Vec<_> = (0..WRITERS).map(|first| scope.spawn(move || write(first))).collect();
        writers.into_iter().try_for_each(|writer| writer.join().map_err(|_| anyhow!("a writer panicked"))?)
    })
}

fn pod(index: usize) -> Value {
    let container = json!({
        "name": "web",
        "image": "example.com/web:1",
        "ports": [{"containerPort": 8080}],
        "env": [{"name": "SHARD", "value": index.to_string()}],
        "resources": {"requests": {"cpu": "100m", "memory": "64Mi"}},
    });
    json!({"metadata": {"name": format!("web-{index}"), "labels": {"app": "web"}}, "spec": {"containers": [container]}})
}
