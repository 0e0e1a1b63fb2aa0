//! Which pods a drain evicts, by kubectl's rules. It does no I/O.

use std::fmt;

use kubeloom_api::json::ValueExt;
use kubeloom_api::readiness::is_ended_pod;
use serde_json::Value;

const MIRROR: &str = "kubernetes.io/config.mirror";

/// Why a drain does not begin unless it is told what to do about a pod.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Hazard {
    /// Its DaemonSet would put it straight back, so it would still run on the drained node.
    DaemonSet,
    /// It has no controller to replace it.
    Unmanaged,
    /// The data in its `emptyDir` volume would be lost.
    EmptyDir,
}

impl fmt::Display for Hazard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::DaemonSet => "belongs to a DaemonSet; `ignore_daemon_sets` leaves it running",
            Self::Unmanaged => "has no controller to replace it; `evict_unmanaged` evicts it all the same",
            Self::EmptyDir => "has an emptyDir volume; `delete_empty_dir_data` evicts it all the same",
        })
    }
}

/// Whether it only stands for a static pod, which the kubelet runs whatever the API says.
pub(super) fn is_mirror(pod: &Value) -> bool {
    pod.at("metadata.annotations").get(MIRROR).is_some()
}

/// The name of the DaemonSet that it says it belongs to.
pub(super) fn daemon_set_of(pod: &Value) -> Option<&str> {
    controller(pod).filter(|owner| owner["kind"] == "DaemonSet" && owner["apiVersion"] == "apps/v1")?["name"].as_str()
}

/// A pod that has ended has none. `has_daemon_set` tells whether the one that it names exists.
pub(super) fn hazards(pod: &Value, has_daemon_set: bool) -> Vec<Hazard> {
    if is_ended_pod(pod) {
        return vec![];
    }
    if has_daemon_set {
        return vec![Hazard::DaemonSet];
    }
    let is_unmanaged = controller(pod).is_none() || daemon_set_of(pod).is_some();
    let has_empty_dir = pod.at("spec.volumes").items().iter().any(|volume| !volume["emptyDir"].is_null());
    is_unmanaged.then_some(Hazard::Unmanaged).into_iter().chain(has_empty_dir.then_some(Hazard::EmptyDir)).collect()
}

fn controller(pod: &Value) -> Option<&Value> {
    pod.at("metadata.ownerReferences").items().iter().find(|owner| owner["controller"].flag())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_pod_of_a_daemon_set_that_is_gone_is_unmanaged() {
        let owner = json!({"apiVersion": "apps/v1", "kind": "DaemonSet", "name": "agent", "controller": true});
        let pod = json!({"metadata": {"ownerReferences": [owner]}, "spec": {"volumes": [{"emptyDir": {}}]}});
        assert_eq!(hazards(&pod, true), [Hazard::DaemonSet]);
        assert_eq!(hazards(&pod, false), [Hazard::Unmanaged, Hazard::EmptyDir]);
    }
}
