//! Puts the load of `tools/bench-server` on a new upstream cluster and on a new `kubeloom serve`, with and without a
//! data folder, in turns. Another build of `kubeloom` can take upstream's place.

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use kubeloom_api::json::ValueExt;
use serde_json::Value;
use tempfile::TempDir;

use super::measure::Measure;
use super::process::resident_kib;
use super::{Bench, Table, spread};
use crate::reference::Reference;
use crate::server::Server;
use crate::shell::{build, output, root};

const MEASURES: [Measure; 7] = [
    Measure::new("Process start until usable", "start_s", " ms", 1e3),
    Measure::new("Idle memory", "idle_kib", " MiB", 1.0 / 1024.0),
    Measure::new("Get a pod", "get_per_s", "/s", 1.0),
    Measure::new("List 2,000 pods", "list_s", " ms", 1e3),
    Measure::new("Create a pod", "create_per_s", "/s", 1.0),
    Measure::new("Strategic patch", "patch_per_s", "/s", 1.0),
    Measure::new("ReplicaSet from 0 to 2,000", "scale_up_s", " ms", 1e3),
];
const CPU_TIMES: [Measure; 4] = [
    Measure::new("CPU time for a get", "get_cpu_s", " µs", 1e6),
    Measure::new("CPU time for a list", "list_cpu_s", " ms", 1e3),
    Measure::new("CPU time for a create", "create_cpu_s", " µs", 1e6),
    Measure::new("CPU time for a patch", "patch_cpu_s", " µs", 1e6),
];

pub(super) fn run(bench: &Bench) -> Result<()> {
    match &bench.beside {
        Some(other) => print!("{}", beside_build(&bench.program()?, &other.canonicalize()?, bench.runs)?),
        None => {
            let (program, bare) = (bench.program()?, build(&["--package", "bare-server", "--release"])?);
            let round = |_| Ok([upstream()?, ours(&Server::run(&program)?, Some(&bare))?, durable(&program)?]);
            let rounds = (0..bench.runs).map(round).collect::<Result<Vec<_>>>()?;
            print!("{}\n{}", beside_upstream(&rounds), beside_limit(&rounds));
        }
    }
    Ok(())
}

fn beside_upstream(rounds: &[[Value; 3]]) -> Table {
    let row = |measure: Measure| {
        let [theirs, in_memory, durable] = medians(rounds, measure.key);
        let cells = |ours| [measure.show(ours), format!("{:.1}x", measure.advantage(ours, theirs))];
        let [_, bare, _] = medians(rounds, &format!("bare_{}", measure.key));
        let bare = if bare.is_nan() { Default::default() } else { cells(bare) };
        [[measure.title.into(), measure.show(theirs)], cells(in_memory), cells(durable), bare].concat()
    };
    let headings =
        &["Measure", "Upstream 1.34.3", "kubeloom", "Ratio", "With `--data-dir`", "Ratio", "Bare server", "Ratio"];
    Table { headings, rows: MEASURES.map(row).into() }
}

fn beside_limit(rounds: &[[Value; 3]]) -> Table {
    let row = |measure: Measure| {
        let [theirs, ours, durable] = medians(rounds, measure.key);
        let [_, bare, _] = medians(rounds, &format!("bare_{}", measure.key));
        vec![
            measure.title.into(),
            measure.show(theirs),
            measure.show(ours),
            format!("{:.1}x", measure.advantage(ours, theirs)),
            measure.show(bare),
            format!("{:.2}x", ours / bare),
            measure.show(durable),
        ]
    };
    let headings =
        &["Measure", "Upstream 1.34.3", "kubeloom", "Ratio", "Bare server", "kubeloom over bare", "With `--data-dir`"];
    Table { headings, rows: CPU_TIMES.map(row).into() }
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
    let row = |measure: Measure| {
        let medians = medians(&rounds, measure.key);
        let cells = medians.as_chunks().0.iter().flat_map(|&[theirs, ours]| measure.beside(ours, theirs));
        [measure.title.into()].into_iter().chain(cells).collect()
    };
    let headings = &["Measure", "Other", "This", "Ratio", "Other with `--data-dir`", "This with `--data-dir`", "Ratio"];
    Ok(Table { headings, rows: MEASURES.into_iter().chain(CPU_TIMES).map(row).collect() })
}

fn medians<const SIDES: usize>(rounds: &[[Value; SIDES]], key: &str) -> [f64; SIDES] {
    std::array::from_fn(|side| spread(rounds.iter().filter_map(|round| round[side][key].as_f64()))[1])
}

fn upstream() -> Result<Value> {
    let reference = Reference::start()?;
    let started = reference.started()?;
    figures(&reference.kubeconfig(), started.seconds, &Vec::from_iter(started.pids.into_values()), None)
}

fn in_memory(program: &Path) -> Result<Value> {
    ours(&Server::run(program)?, None)
}

fn durable(program: &Path) -> Result<Value> {
    let folder = TempDir::with_prefix("kubeloom-data-")?;
    let server =
        Server::serve(program, &["--nodes", "0", "--data-dir", &folder.path().join("data").to_string_lossy()])?;
    ours(&server, None)
}

fn ours(server: &Server, bare: Option<&Path>) -> Result<Value> {
    figures(&server.kubeconfig(), server.start_time.as_secs_f64(), &[server.pid()], bare)
}

fn figures(kubeconfig: &Path, start_seconds: f64, pids: &[u32], bare: Option<&Path>) -> Result<Value> {
    let idle = pids.iter().map(|pid| resident_kib(*pid)).sum::<Result<f64>>()?;
    let mut load = Command::new(root().join("tools/bench-server"));
    load.arg(kubeconfig).args(pids.iter().map(|pid| format!("--pid={pid}")));
    if let Some(bare) = bare {
        load.arg("--bare").arg(bare);
    }
    let mut figures: Value = serde_json::from_str(&output(&mut load)?)?;
    figures.set("start_s", start_seconds);
    figures.set("idle_kib", idle);
    Ok(figures)
}
