//! The programs that envtest is given to start.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::reference::installed;

pub enum ControlPlane {
    /// The folder of upstream's etcd, kube-apiserver and kubectl.
    Upstream(PathBuf),
    /// `kubeloom envtest`, with these flags.
    Ours { kubeloom: PathBuf, flags: &'static [&'static str] },
}

impl ControlPlane {
    pub fn upstream() -> Result<Self> {
        Ok(Self::Upstream(installed(&[])?))
    }

    /// An API server alone, like upstream's.
    pub fn ours(kubeloom: PathBuf) -> Self {
        Self::Ours { kubeloom, flags: &[] }
    }

    /// A command whose envtest starts this control plane, and can find no other cluster.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command;
        match self {
            // The same variables as `kubeloom envtest` sets.
            Self::Upstream(folder) => {
                command = Command::new(program);
                command.env("KUBEBUILDER_ASSETS", folder).env("ENVTEST_USE_ENV", "true");
                command.env("TEST_ASSET_ETCD", folder.join("etcd"));
                command.env("TEST_ASSET_KUBE_APISERVER", folder.join("kube-apiserver"));
                command.env("TEST_ASSET_KUBECTL", folder.join("kubectl"));
            }
            Self::Ours { kubeloom, flags } => {
                command = Command::new(kubeloom);
                command.arg("envtest").args(*flags).arg("--").arg(program);
            }
        }
        command.env("KUBECONFIG", "/dev/null").env("USE_EXISTING_CLUSTER", "false");
        // setup-envtest fails where it would download.
        command.env("ENVTEST_INSTALLED_ONLY", "true");
        // The defaults, of 20 seconds and of 1, are too short for a busy machine. Only a failure waits this long.
        command.env("KUBEBUILDER_CONTROLPLANE_START_TIMEOUT", "2m").env("KUBEBUILDER_CONTROLPLANE_STOP_TIMEOUT", "2m");
        command.env("GOMEGA_DEFAULT_EVENTUALLY_TIMEOUT", "30s");
        command
    }
}
