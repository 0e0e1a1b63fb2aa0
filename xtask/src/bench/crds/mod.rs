//! The memory of a `kubeloom serve` with 300 different CRDs of 100 KiB, each established and used once.

mod generate;

use std::fmt::{self, Display};
use std::path::Path;
use std::process::Command;
use std::thread::sleep;
use std::time::Duration;
use std::{fs, io};

use anyhow::{Result, ensure};
use kubeloom_api::json::ValueExt;
use serde_json::{Value, json};

use super::measure::Measure;
use super::process::{cpu_seconds, peak_kib, resident_kib};
use super::{Bench, Table, builds};
use crate::api::{Api, CRDS};
use crate::reference::installed;
use crate::server::Server;
use crate::shell::output;

const COUNT: usize = 300;
const AGGREGATED: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";
const MEASURES: [Measure; 5] = [
    Measure::new("Resident, established and used", "used_kib", " MiB", 1.0 / 1024.0),
    Measure::new("After discovery and all of OpenAPI v3", "published_kib", " MiB", 1.0 / 1024.0),
    Measure::new("Peak until then", "peak_kib", " MiB", 1.0 / 1024.0),
    Measure::new("CPU time until then", "cpu_s", " s", 1.0),
    Measure::new("After OpenAPI v2 too", "v2_kib", " MiB", 1.0 / 1024.0),
];

/// How the CRDs arrive.
enum Way {
    Post,
    /// It stores each a second time, in an annotation.
    Apply,
    ServerSideApply,
}

impl Display for Way {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Post => "`POST`",
            Self::Apply => "`kubectl apply`",
            Self::ServerSideApply => "`kubectl apply --server-side`",
        })
    }
}

pub(super) fn run(bench: &Bench) -> Result<Table> {
    let crds: Vec<_> = (0..COUNT).map(generate::crd).collect();
    let ways = [Way::Post, Way::Apply, Way::ServerSideApply];
    builds::compare(bench, &ways, &MEASURES, |program, way| measure(program, way, &crds))
}

fn measure(program: &Path, way: &Way, crds: &[Value]) -> Result<Value> {
    let server = Server::serve(program, &[])?;
    let (api, pid) = (Api::connect(&server.kubeconfig())?, server.pid());
    match way {
        Way::Post => crds.iter().try_for_each(|crd| api.create(CRDS, crd).map(drop))?,
        Way::Apply => apply(&server, crds, &[])?,
        Way::ServerSideApply => apply(&server, crds, &["--server-side"])?,
    }
    api.settle()?;
    crds.iter().try_for_each(|crd| use_once(&api, crd))?;
    let used = at_rest(&api, pid)?;

    ensure!(api.accepting(AGGREGATED, "GET", "/apis", &Value::Null)?.status() == 200, "discovery failed");
    for (_, document) in api.get("/openapi/v3")?["paths"].entries() {
        download(&api, document["serverRelativeURL"].text())?;
    }
    let (published, peak, cpu) = (at_rest(&api, pid)?, peak_kib(pid)?, cpu_seconds(pid)?);

    download(&api, "/openapi/v2")?;
    let v2 = at_rest(&api, pid)?;
    Ok(json!({"used_kib": used, "published_kib": published, "peak_kib": peak, "cpu_s": cpu, "v2_kib": v2}))
}

fn apply(server: &Server, crds: &[Value], flags: &[&str]) -> Result<()> {
    let kubeconfig = server.kubeconfig();
    let manifest = kubeconfig.with_file_name("crds.json");
    fs::write(&manifest, crds.iter().map(|crd| format!("{crd}\n")).collect::<String>())?;
    let mut kubectl = Command::new(installed(&[])?.join("kubectl"));
    kubectl.arg("--kubeconfig").arg(&kubeconfig).arg("--cache-dir").arg(kubeconfig.with_file_name("cache"));
    output(kubectl.env("KUBERC", "off").args(["apply", "--filename"]).arg(manifest).args(flags)).map(drop)
}

fn use_once(api: &Api, crd: &Value) -> Result<()> {
    let name = crd["metadata"]["name"].text();
    let stored = api.get(&format!("{CRDS}/{name}"))?;
    let is_established = |it: &Value| it["type"] == "Established" && it["status"] == "True";
    ensure!(stored["status"]["conditions"].items().iter().any(is_established), "{name} is not established");
    let (path, object) = generate::object(crd);
    api.create(&path, &object).map(drop)
}

fn download(api: &Api, path: &str) -> Result<()> {
    io::copy(&mut api.stream(path)?, &mut io::sink())?;
    Ok(())
}

/// The resident size after two seconds of light use, since the allocator returns freed pages late, and only when called.
fn at_rest(api: &Api, pid: u32) -> Result<f64> {
    for _ in 0..20 {
        sleep(Duration::from_millis(100));
        api.get("/api/v1/nodes")?;
    }
    resident_kib(pid)
}
