//! What a process is told by its surroundings: variables and, in a pod, its service account.

use std::collections::HashMap;
use std::path::PathBuf;

use serde_json::json;

use super::Entry;
use crate::Kubeconfig;

#[derive(Clone)]
pub(crate) struct Environment {
    pub(super) variables: HashMap<String, String>,
    pub(super) kubeconfigs: Vec<PathBuf>,
    /// Where a kubelet mounts the service account.
    pub(super) account: PathBuf,
}

impl Environment {
    pub fn of_process() -> Self {
        let as_text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        };
        Self {
            variables: std::env::vars_os().filter_map(as_text).collect(),
            kubeconfigs: Kubeconfig::default_paths(),
            account: "/var/run/secrets/kubernetes.io/serviceaccount".into(),
        }
    }

    /// An empty variable is not set.
    pub(super) fn variable(&self, name: &str) -> Option<String> {
        self.variables.get(name).filter(|value| !value.is_empty()).cloned()
    }

    /// In a pod, its cluster and its service account.
    pub(super) fn pod(&self) -> Option<(Entry, Entry)> {
        let (host, port) = (self.variable("KUBERNETES_SERVICE_HOST")?, self.variable("KUBERNETES_SERVICE_PORT")?);
        let host = if host.contains(':') { format!("[{host}]") } else { host };
        let file = |name| Some(self.account.join(name)).filter(|path| path.is_file());
        let cluster = json!({"server": format!("https://{host}:{port}"), "certificate-authority": file("ca.crt")});
        let user = json!({"tokenFile": file("token")?});
        Some((Entry::new("pod's cluster", "", cluster), Entry::new("pod's service account", "", user)))
    }

    pub(super) fn pod_namespace(&self) -> Option<String> {
        self.pod()?;
        let mounted = || Some(std::fs::read_to_string(self.account.join("namespace")).ok()?.trim().to_owned());
        self.variable("POD_NAMESPACE").or_else(mounted).filter(|name| !name.is_empty())
    }
}
