//! Upstream Kubernetes on loopback, by way of `tools/reference-cluster`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use serde::Deserialize;
use tempfile::TempDir;

use crate::shell::{output, root};

/// A new upstream cluster with no nodes, which stops when dropped.
pub struct Reference {
    folder: TempDir,
    programs: PathBuf,
}

/// What the tool says of a cluster's start.
#[derive(Deserialize)]
pub struct Started {
    pub pids: BTreeMap<String, u32>,
    #[serde(rename = "usable_s")]
    pub seconds: f64,
}

impl Reference {
    /// Installs upstream's programs if need be, and returns once the cluster is usable.
    pub fn start() -> Result<Self> {
        Self::start_with(&[], &[])
    }

    /// The same with an API server alone, so that a stored object stays as it was written.
    pub fn start_without_controllers() -> Result<Self> {
        Self::start_with(&[], &["--no-controllers"])
    }

    /// The same with kube-scheduler too.
    pub fn start_with_scheduler() -> Result<Self> {
        Self::start_with(&[], &["--scheduler"])
    }

    /// The same for another release than the one that kubeloom follows.
    pub fn start_release(version: &str) -> Result<Self> {
        Self::start_with(&["--version", version], &[])
    }

    fn start_with(release: &[&str], options: &[&str]) -> Result<Self> {
        let programs = installed(release)?;
        let reference = Self { folder: TempDir::with_prefix("kubeloom-reference-")?, programs };
        output(tool().arg("up").arg(reference.folder.path()).args(release).args(options))?;
        Ok(reference)
    }

    /// An administrator's kubeconfig.
    pub fn kubeconfig(&self) -> PathBuf {
        self.folder.path().join("kubeconfig")
    }

    pub fn started(&self) -> Result<Started> {
        Ok(serde_json::from_slice(&std::fs::read(self.folder.path().join("started.json"))?)?)
    }

    /// One of upstream's programs, such as `kubectl`.
    pub fn program(&self, name: &str) -> PathBuf {
        self.programs.join(name)
    }
}

impl Drop for Reference {
    fn drop(&mut self) {
        if let Err(error) = output(tool().arg("down").arg(self.folder.path())) {
            eprintln!("warning: the reference cluster may still be running: {error:#}");
        }
    }
}

/// The folder of upstream's programs, which are installed if need be.
pub fn installed(options: &[&str]) -> Result<PathBuf> {
    Ok(output(tool().arg("tools").args(options))?.trim_end().into())
}

fn tool() -> Command {
    Command::new(root().join("tools/reference-cluster"))
}
