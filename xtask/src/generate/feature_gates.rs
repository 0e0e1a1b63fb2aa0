//! Upstream's feature gates with their defaults. Its help leaves out those that are locked, and its metrics do not.

use std::process::Command;

use anyhow::Result;

use crate::reference::Reference;
use crate::shell::output;

/// `Name=true` or `Name=false` on each line.
pub fn table(reference: &Reference) -> Result<String> {
    let mut kubectl = Command::new(reference.program("kubectl"));
    let metrics = output(kubectl.arg("--kubeconfig").arg(reference.kubeconfig()).args(["get", "--raw", "/metrics"]))?;
    let row = |line: &str| {
        let (name, rest) = line.strip_prefix(r#"kubernetes_feature_enabled{name=""#)?.split_once('"')?;
        Some(format!("{name}={}\n", rest.ends_with(" 1")))
    };
    Ok(metrics.lines().filter_map(row).collect())
}
