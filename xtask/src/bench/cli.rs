//! Times whole commands of kubeloom and of kubectl against upstream, each with its discovery cache warm.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::Result;
use serde_json::json;
use tempfile::TempDir;

use super::{Bench, Table, spread};
use crate::reference::Reference;
use crate::shell::output;

pub(super) fn run(bench: &Bench) -> Result<Table> {
    let (ours, reference, scratch) = (bench.program()?, Reference::start()?, TempDir::new()?);
    let config_map = |index| {
        let metadata = json!({"name": format!("settings-{index}")});
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"key": "value"}}).to_string()
    };
    fs::write(scratch.path().join("maps.yaml"), (0..200).map(config_map).collect::<Vec<_>>().join("\n---\n"))?;
    let milliseconds = |program: &Path, arguments: &[&str]| -> Result<f64> {
        let mut command = Command::new(program);
        command.current_dir(&scratch).env("KUBECONFIG", reference.kubeconfig()).env("KUBECACHEDIR", scratch.path());
        command.env("KUBERC", "off");
        let began = Instant::now();
        output(command.args(arguments))?;
        Ok(began.elapsed().as_secs_f64() * 1e3)
    };

    let mut rows = Vec::new();
    for (title, arguments) in [
        ("`get namespaces`", &["get", "namespaces"][..]),
        ("Unchanged `apply` of 200 ConfigMaps", &["apply", "-f", "maps.yaml"]),
    ] {
        // The two take turns. The first round fills the caches and creates the objects.
        let round = |_| Ok([milliseconds(&reference.program("kubectl"), arguments)?, milliseconds(&ours, arguments)?]);
        let rounds = (0..=bench.runs).map(round).collect::<Result<Vec<_>>>()?;
        let [theirs, ours] = [0, 1].map(|side| spread(rounds.iter().skip(1).map(|round| round[side]))[1]);
        rows.push(vec![
            title.into(),
            format!("{theirs:.0} ms"),
            format!("{ours:.1} ms"),
            format!("{:.1}x", theirs / ours),
        ]);
    }
    Ok(Table { headings: &["Command", "kubectl", "kubeloom", "Ratio"], rows })
}
