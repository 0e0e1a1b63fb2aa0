//! What a debugger is allowed.

use kubeloom_api::json::ValueExt;
use serde_json::{Value, json};

const HOST_VOLUME: &str = "host-root";

/// What a [`Debugger`](super::Debugger) may do. The default asks for no privilege.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Profile {
    /// On a node, the host's namespaces, and its files at `/host`. A copy loses its labels and nothing else, whatever
    /// [`Keep`](super::Keep) says.
    Legacy,
    /// In a pod, the tracing of processes. On a node, the host's namespaces and files.
    General,
    /// No privilege, as the Pod Security Standard `baseline` demands.
    #[default]
    Baseline,
    /// What the standard `restricted` demands, for which the image must not run as root.
    Restricted,
    /// The administration of the network. On a node, the host's namespaces.
    Netadmin,
    /// Every privilege. On a node, the host's namespaces and files.
    Sysadmin,
}

#[derive(Clone, Copy)]
pub(super) enum Place {
    Pod,
    Node,
}

impl Profile {
    pub(super) fn grant(self, container: &mut Value, place: Place) {
        match (self, place) {
            (Self::Legacy, _) | (Self::General, Place::Node) => {}
            (Self::General, Place::Pod) => add_capabilities(container, &["SYS_PTRACE"]),
            (Self::Netadmin, _) => add_capabilities(container, &["NET_ADMIN", "NET_RAW"]),
            (Self::Sysadmin, _) => container.field("securityContext").set("privileged", true),
            (Self::Baseline, _) => drop(container.unset("securityContext")),
            (Self::Restricted, _) => {
                let context = json!({
                    "runAsNonRoot": true,
                    "allowPrivilegeEscalation": false,
                    "capabilities": {"drop": ["ALL"]},
                    "seccompProfile": {"type": "RuntimeDefault"},
                });
                container.set("securityContext", context);
            }
        }
    }

    /// Lets a pod on a node out of its isolation.
    pub(super) fn open_host(self, spec: &mut Value, container: &mut Value) {
        if !matches!(self, Self::Baseline | Self::Restricted) {
            ["hostNetwork", "hostPID", "hostIPC"].into_iter().for_each(|namespace| spec.set(namespace, true));
        }
        if matches!(self, Self::Legacy | Self::General | Self::Sysadmin) {
            spec.field("volumes").push(json!({"name": HOST_VOLUME, "hostPath": {"path": "/"}}));
            container.field("volumeMounts").push(json!({"name": HOST_VOLUME, "mountPath": "/host"}));
        }
    }
}

fn add_capabilities(container: &mut Value, names: &[&str]) {
    let added = container.field("securityContext").field("capabilities").field("add");
    names.iter().for_each(|&name| added.push(name));
}
