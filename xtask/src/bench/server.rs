//! Puts the load of `tools/bench-server` on a new upstream cluster and on a new `kubeloom serve`, with and without a
//! data folder, in turns. Another build of `kubeloom` can take upstream's place.

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use kubeloom_api::json::ValueExt;
use serde_json::Value;
use tempfile::TempDir;

use super::{Bench, Table, resident_kib, spread};
use crate::reference::Reference;
use crate::server::Server;
use crate::shell::{output, root};

/// Each row's title, its key among the figures, and its unit with the factor that leads to it.
const MEASURES: [(&str, &str, &str, f64); 7] = [
    ("Process start until usable", "start_s", " ms", 1e3),
    ("Idle memory", "idle_kib", " MiB", 1.0 / 1024.0),
    ("Get a pod", "get_per_s", "/s", 1.0),
    ("List 2,000 pods", "list_s", " ms", 1e3),
    ("Create a pod", "create_per_s", "/s", 1.0),
    ("Strategic patch", "patch_per_s", "/s", 1.0),
    ("ReplicaSet from 0 to 2,000", "scale_up_s", " ms", 1e3),
];

pub(super) fn run(bench: &Bench) -> Result<Table> {
    match &bench.beside {
        Some(other) => beside_build(&bench.program()?, &other.canonicalize()?, bench.runs),
        None => beside_upstream(&bench.program()?, bench.runs),
    }
}

fn beside_upstream(program: &Path, runs: u16) -> Result<Table> {
    let round = |_| Ok([upstream()?, in_memory(program)?, durable(program)?]);
    let rounds = (0..runs).map(round).collect::<Result<Vec<_>>>()?;
    let row = |(title, key, unit, factor): (&str, &str, &str, f64)| {
        let [theirs, in_memory, durable] = medians(&rounds, key).map(|median| median * factor);
        let ratio = |ours| format!("{:.1}x", advantage(ours, theirs, unit));
        let shown = |figure| shown(figure, unit);
        vec![title.into(), shown(theirs), shown(in_memory), ratio(in_memory), shown(durable), ratio(durable)]
    };
    let headings = &["Measure", "Upstream 1.34.3", "kubeloom", "Ratio", "With `--data-dir`", "Ratio"];
    Ok(Table { headings, rows: MEASURES.map(row).into() })
}

fn beside_build(program: &Path, other: &Path, runs: u16) -> Result<Table> {
    let round = |number: u16| {
        // The builds take turns to go first, so that a machine that speeds up or slows down favours neither.
        let pair = |measure: fn(&Path) -> Result<Value>| match number % 2 {
            0 => anyhow::Ok((measure(other)?, measure(program)?)),
            _ => Ok((measure(program)?, measure(other)?)).map(|(ours, theirs)| (theirs, ours)),
        };
        let (in_memory, durable) = (pair(in_memory)?, pair(durable)?);
        Ok([in_memory.0, in_memory.1, durable.0, durable.1])
    };
    let rounds = (0..runs).map(round).collect::<Result<Vec<_>>>()?;
    let row = |(title, key, unit, factor): (&str, &str, &str, f64)| {
        let medians = medians(&rounds, key).map(|median| median * factor);
        let cells = medians.as_chunks().0.iter().flat_map(|&[theirs, ours]| {
            [shown(theirs, unit), shown(ours, unit), format!("{:.2}x", advantage(ours, theirs, unit))]
        });
        [title.into()].into_iter().chain(cells).collect()
    };
    let headings = &["Measure", "Other", "This", "Ratio", "Other with `--data-dir`", "This with `--data-dir`", "Ratio"];
    Ok(Table { headings, rows: MEASURES.map(row).into() })
}

fn medians<const SIDES: usize>(rounds: &[[Value; SIDES]], key: &str) -> [f64; SIDES] {
    std::array::from_fn(|side| spread(rounds.iter().filter_map(|round| round[side][key].as_f64()))[1])
}

/// Above 1 where ours is the better figure.
fn advantage(ours: f64, theirs: f64, unit: &str) -> f64 {
    if unit == "/s" { ours / theirs } else { theirs / ours }
}

fn shown(figure: f64, unit: &str) -> String {
    format!("{figure:.*}{unit}", usize::from(figure < 100.0))
}

fn upstream() -> Result<Value> {
    let reference = Reference::start()?;
    let started = reference.started()?;
    figures(&reference.kubeconfig(), started.seconds, &Vec::from_iter(started.pids.into_values()))
}

fn in_memory(program: &Path) -> Result<Value> {
    ours(&Server::run(program)?)
}

fn durable(program: &Path) -> Result<Value> {
    let folder = TempDir::with_prefix("kubeloom-data-")?;
    let server =
        Server::serve(program, &["--nodes", "0", "--data-dir", &folder.path().join("data").to_string_lossy()])?;
    ours(&server)
}

fn ours(server: &Server) -> Result<Value> {
    figures(&server.kubeconfig(), server.start_time.as_secs_f64(), &[server.pid()])
}

fn figures(kubeconfig: &Path, start_seconds: f64, pids: &[u32]) -> Result<Value> {
    let idle = pids.iter().map(|pid| resident_kib(*pid)).sum::<Result<f64>>()?;
    let mut figures: Value =
        serde_json::from_str(&output(Command::new(root().join("tools/bench-server")).arg(kubeconfig))?)?;
    figures.set("start_s", start_seconds);
    figures.set("idle_kib", idle);
    Ok(figures)
}
