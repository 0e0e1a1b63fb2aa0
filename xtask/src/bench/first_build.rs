//! A user's first `cargo test --no-run`, with the dependencies that the client's guide shows, beside `kube` alone.

use std::collections::HashSet;
use std::fs;
use std::process;

use anyhow::Result;
use serde_json::Value;
use tempfile::TempDir;

use super::Table;
use super::process::cpu_seconds;
use crate::client::documented_dependencies;
use crate::shell::{cargo, output, root};

const PACKAGE: &str = "[package]\nname = \"first\"\nedition = \"2024\"\n\n[workspace]\n\n";

const KUBELOOM_TEST: &str = r#"
#[tokio::test]
async fn lists() -> Result<(), Box<dyn std::error::Error>> {
    let cluster = kubeloom::cluster::Cluster::start().await?;
    kubeloom::Client::embedded(&cluster).pods().list().await?;
    Ok(())
}
"#;
const KUBE_DEPENDENCIES: &str = r#"[dependencies]
k8s-openapi = { version = "0.29", features = ["latest"] }
kube = "5.3"
tokio = { version = "1", features = ["macros", "rt"] }
"#;
const KUBE_TEST: &str = r#"
#[tokio::test]
async fn lists() -> Result<(), Box<dyn std::error::Error>> {
    let client = kube::Client::try_default().await?;
    kube::Api::<k8s_openapi::api::core::v1::Pod>::all(client).list(&Default::default()).await?;
    Ok(())
}
"#;

struct Cost {
    compiled: usize,
    /// With those for other platforms.
    locked: usize,
    cpu_seconds: f64,
}

pub(super) fn run() -> Result<Table> {
    let ours = measure(&documented_dependencies()?, KUBELOOM_TEST)?;
    let theirs = measure(KUBE_DEPENDENCIES, KUBE_TEST)?;
    let row = |title: &str, cost: &Cost| {
        let (seconds, ratio) = (cost.cpu_seconds, cost.cpu_seconds / theirs.cpu_seconds);
        let [compiled, locked] = [cost.compiled, cost.locked].map(|count| count.to_string());
        vec![title.into(), compiled, locked, format!("{seconds:.0} s"), format!("{ratio:.2}x")]
    };
    let rows = vec![row("`kube` alone", &theirs), row("kubeloom with `cluster`", &ours)];
    Ok(Table { headings: &["First test build", "Crates compiled", "In `Cargo.lock`", "CPU time", "Ratio"], rows })
}

fn measure(dependencies: &str, test: &str) -> Result<Cost> {
    let folder = TempDir::with_prefix("kubeloom-first-build-")?;
    let lock = folder.path().join("Cargo.lock");
    fs::create_dir(folder.path().join("src"))?;
    fs::write(folder.path().join("src/lib.rs"), test)?;
    fs::write(folder.path().join("Cargo.toml"), [PACKAGE, dependencies].concat())?;
    // It fixes the versions. Cargo drops the crates that are not needed.
    fs::copy(root().join("Cargo.lock"), &lock)?;
    let cargo = |words: &[&str]| {
        let mut cargo = cargo();
        cargo.current_dir(&folder).args(words).env("CARGO_TARGET_DIR", folder.path().join("target"));
        // The first comes from this repository's settings, and the second would be a cache.
        output(cargo.env_remove("K8S_OPENAPI_ENABLED_VERSION").env("RUSTC_WRAPPER", ""))
    };
    cargo(&["fetch", "--quiet"])?;

    let before = cpu_seconds(process::id())?;
    let messages = cargo(&["test", "--no-run", "--quiet", "--message-format", "json-render-diagnostics"])?;
    let cpu_seconds = cpu_seconds(process::id())? - before;
    let package = |line| Some(serde_json::from_str::<Value>(line).ok()?["package_id"].as_str()?.to_owned());
    // Neither count has the new crate itself.
    let compiled = messages.lines().filter_map(package).collect::<HashSet<_>>().len().saturating_sub(1);
    let locked = fs::read_to_string(lock)?.matches("[[package]]").count().saturating_sub(1);
    Ok(Cost { compiled, locked, cpu_seconds })
}
