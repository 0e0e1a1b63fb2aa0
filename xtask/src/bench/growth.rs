//! Scales one Deployment to many running pods on a new `kubeloom serve`, deletes it, and does so again.

use std::fmt::{self, Display};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use kubeloom_api::json::ValueExt;
use serde_json::{Value, json};

use super::measure::Measure;
use super::process::{cpu_seconds, peak_kib, resident_kib};
use super::{Bench, Table, builds};
use crate::api::Api;
use crate::server::Server;

const DEPLOYMENTS: &str = "/apis/apps/v1/namespaces/default/deployments";
const PROBE_INTERVAL: Duration = Duration::from_millis(5);
const MEASURES: [Measure; 8] = [
    Measure::new("Time", "time_s", " s", 1.0),
    Measure::new("CPU time per pod", "pod_cpu_s", " µs", 1e6),
    Measure::new("Peak resident memory", "peak_kib", " MiB", 1.0 / 1024.0),
    Measure::new("Memory per pod", "pod_kib", " KiB", 1.0),
    Measure::new("A get meanwhile: median", "get_median_s", " ms", 1e3),
    Measure::new("A get meanwhile: 99%", "get_99_s", " ms", 1e3),
    Measure::new("A get meanwhile: worst", "get_worst_s", " ms", 1e3),
    Measure::new("Memory per pod after deleting all and scaling up again", "again_pod_kib", " KiB", 1.0),
];

#[derive(Default, PartialEq, clap::Args)]
pub(super) struct Options {
    /// For `growth`: the numbers of pods, each on a new server [default: 10000,100000]
    #[arg(long, value_name = "N,...", value_delimiter = ',', value_parser = clap::value_parser!(u32).range(1..))]
    pods: Vec<u32>,
    /// For `growth`: the number of nodes [default: 1000]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    nodes: Option<u32>,
    /// For `growth`: do not delete the pods and scale up again
    #[arg(long)]
    once: bool,
}

struct Size {
    pods: u32,
    nodes: u32,
}

impl Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} pods on {} nodes", self.pods, self.nodes)
    }
}

pub(super) fn run(bench: &Bench) -> Result<Table> {
    let Options { pods, nodes, once } = &bench.growth;
    let pods = if pods.is_empty() { &[10_000, 100_000] } else { &pods[..] };
    let sizes: Vec<_> = pods.iter().map(|&pods| Size { pods, nodes: nodes.unwrap_or(1000) }).collect();
    builds::compare(bench, &sizes, &MEASURES, |program, size| measure(program, size, *once))
}

fn measure(program: &Path, &Size { pods, nodes }: &Size, once: bool) -> Result<Value> {
    let server = Server::serve(program, &["--nodes", &nodes.to_string(), "--max-pods", &pods.to_string()])?;
    // One request waits for all the pods.
    let (api, pid) = (Api::with_timeout(&server.kubeconfig(), None)?, server.pid());
    settle(&api)?;
    let (idle_kib, idle_cpu) = (resident_kib(pid)?, cpu_seconds(pid)?);
    let pod_kib = || anyhow::Ok((resident_kib(pid)? - idle_kib) / f64::from(pods));

    let (time, gets) = while_probing(&api, || scale_up(&api, pods))?;
    let percentile = |share: usize| gets.get(gets.len().saturating_sub(1) * share / 100).map(Duration::as_secs_f64);
    let mut figures = json!({
        "time_s": time.as_secs_f64(),
        "pod_cpu_s": (cpu_seconds(pid)? - idle_cpu) / f64::from(pods),
        "peak_kib": peak_kib(pid)?,
        "pod_kib": pod_kib()?,
        "get_median_s": percentile(50),
        "get_99_s": percentile(99),
        "get_worst_s": percentile(100),
    });
    if !once {
        api.must("DELETE", &format!("{DEPLOYMENTS}/web"), &json!({}))?;
        settle(&api)?;
        ensure!(api.get("/api/v1/pods?limit=1")?["items"] == json!([]), "pods outlived their Deployment");
        scale_up(&api, pods)?;
        figures.set("again_pod_kib", pod_kib()?);
    }
    Ok(figures)
}

fn scale_up(api: &Api, pods: u32) -> Result<Duration> {
    let began = Instant::now();
    api.create(DEPLOYMENTS, &deployment(pods))?;
    settle(api)?;
    let ready = &api.get(&format!("{DEPLOYMENTS}/web"))?["status"]["readyReplicas"];
    ensure!(*ready == pods, "{ready} of {pods} pods are ready");
    Ok(began.elapsed())
}

fn settle(api: &Api) -> Result<()> {
    api.send("POST", "/kubeloom/v1/settle", "application/json", &json!({})).map(drop)
}

/// The outcome of `work`, and how long each get took that was sent during it, the quickest first.
fn while_probing<T>(api: &Api, work: impl FnOnce() -> Result<T>) -> Result<(T, Vec<Duration>)> {
    let done = AtomicBool::new(false);
    let probe = || {
        let mut times = Vec::new();
        while !done.load(Ordering::Relaxed) {
            let began = Instant::now();
            api.get("/api/v1/nodes/node-1")?;
            times.push(began.elapsed());
            sleep(PROBE_INTERVAL);
        }
        times.sort();
        anyhow::Ok(times)
    };
    thread::scope(|scope| {
        let prober = scope.spawn(probe);
        let outcome = work();
        done.store(true, Ordering::Relaxed);
        Ok((outcome?, prober.join().map_err(|_| anyhow!("the prober panicked"))??))
    })
}

/// Its pods are those of `tools/bench-server`.
fn deployment(replicas: u32) -> Value {
    let labels = json!({"app": "web"});
    let env: Vec<_> = (0..8).map(|index| json!({"name": format!("VAR_{index}"), "value": "x".repeat(20)})).collect();
    let container = json!({
        "name": "main",
        "image": "example.test/web:1",
        "env": env,
        "ports": [{"containerPort": 8080}],
        "resources": {"requests": {"cpu": "100m", "memory": "64Mi"}},
    });
    let template = json!({"metadata": {"labels": labels}, "spec": {"containers": [container]}});
    json!({"metadata": {"name": "web"}, "spec": {"replicas": replicas, "selector": {"matchLabels": labels}, "template": template}})
}
