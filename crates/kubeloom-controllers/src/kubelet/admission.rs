//! Whether a node takes a pod that is bound to it. The scheduler has asked most of the same, but a pod that names its
//! own node has not been past it.

use std::sync::Arc;

use compact_str::CompactString;
use foldhash::HashMap;
use kubeloom_api::status::Status;
use kubeloom_api::value::Value;
use kubeloom_kinds::is_extended;
use kubeloom_store::{Change, Key, Object};

use super::sysctls;
use crate::holds::{Hold, Holds};
use crate::views::{NodeView, PodSpec, PodView, Resources};

const OS_LABEL: &str = "kubernetes.io/os";
/// A kubelet makes room for a pod of this priority.
const CRITICAL_PRIORITY: i64 = 2_000_000_000;
/// The order in which a kubelet looks for shortages. Any other resource comes after these.
const RESOURCE_ORDER: [&str; 4] = ["pods", "cpu", "memory", "ephemeral-storage"];

/// Why a node fails a pod, as a kubelet words it.
pub struct Rejection {
    pub reason: String,
    pub message: String,
}

/// What the pods that have been admitted hold of their nodes.
#[derive(Clone, Default)]
pub struct Admission {
    nodes: HashMap<CompactString, Usage>,
    pods: HashMap<Key, Admitted>,
    /// Pods that are admitted in a row mostly ask for the same, and then share this copy.
    latest: Arc<Footprint>,
}

#[derive(Clone)]
struct Admitted {
    footprint: Arc<Footprint>,
    /// The pod's generation when that was read.
    generation: i64,
}

#[derive(Default, PartialEq)]
struct Footprint {
    requests: Resources,
    ports: Vec<Hold>,
}

#[derive(Clone, Default)]
struct Usage {
    requests: Resources,
    ports: Holds,
}

impl Admission {
    /// Hears of a change to a pod, and says whether that has given up its room.
    pub fn observe(&mut self, change: &Change, view: &PodView) -> Result<bool, Status> {
        let pod = change.latest();
        if change.current().is_none() || view.has_ended() {
            return Ok(self.release(pod, &view.node));
        }
        if change.old().is_none() && !view.node.is_empty() && view.has_started {
            // It was admitted before a restart, and so comes before any that still waits.
            self.hold(pod, &view.node, PodSpec::of(pod)?);
        }
        Ok(false)
    }

    /// Takes `pod`, or says why it does not fit `node`. One that has started stays, whatever changes. `value` is the
    /// pod too.
    pub fn admit(&mut self, pod: &Object, value: &Value, node: &Object) -> Result<Option<Rejection>, Status> {
        if pod.deleting.is_some() || self.pods.get(&pod.key).is_some_and(|held| held.generation == pod.generation) {
            return Ok(None);
        }
        let spec = PodSpec::read(pod, &value["spec"])?;
        if value["status"]["startTime"].is_null() {
            self.release(pod, node.name());
            let view = node.view()?;
            if let Err(rejection) = check_platform(pod, &spec, node).and_then(|()| self.check_fit(&spec, node, &view)) {
                return Ok(Some(rejection));
            }
        }
        self.hold(pod, node.name(), spec);
        Ok(None)
    }

    fn check_fit(&self, spec: &PodSpec, node: &Object, view: &NodeView) -> Result<(), Rejection> {
        let empty = Usage::default();
        let used = self.nodes.get(node.name()).unwrap_or(&empty);
        if spec.priority < CRITICAL_PRIORITY {
            check_room(&spec.requests, &used.requests, view)?;
        }
        let (predicate, why) = if !spec.node_affinity().selects(node) {
            ("NodeAffinity", "node(s) didn't match Pod's node affinity/selector")
        } else if Hold::ports(spec).any(|port| used.ports.clashes(&port) > 0) {
            ("NodePorts", "node(s) didn't have free ports for the requested pod ports")
        } else if view.toleration_seconds(&spec.tolerations).is_some_and(|seconds| seconds <= 0) {
            ("TaintToleration", "node(s) had taints that the pod didn't tolerate")
        } else {
            return Ok(());
        };
        reject(predicate, format!("Predicate {predicate} failed: {why}"))
    }

    fn hold(&mut self, pod: &Object, node: &str, spec: PodSpec) {
        self.release(pod, node);
        let footprint = Footprint { ports: Hold::ports(&spec).collect(), requests: spec.requests };
        if footprint != *self.latest {
            self.latest = Arc::new(footprint);
        }
        let used = self.nodes.entry(node.into()).or_default();
        used.requests.add(&self.latest.requests);
        self.latest.ports.iter().for_each(|port| used.ports.shift(port, 1));
        self.pods.insert(pod.key.clone(), Admitted { footprint: Arc::clone(&self.latest), generation: pod.generation });
    }

    /// Says whether it held anything.
    fn release(&mut self, pod: &Object, node: &str) -> bool {
        let Some(Admitted { footprint, .. }) = self.pods.remove(&pod.key) else { return false };
        let Some(used) = self.nodes.get_mut(node) else { return false };
        used.requests.subtract(&footprint.requests);
        footprint.ports.iter().for_each(|port| used.ports.shift(port, -1));
        if used.requests.get("pods") == 0 {
            self.nodes.remove(node);
        }
        true
    }
}

/// What does not depend on the node's other pods. A node's label says which system it runs.
fn check_platform(pod: &Object, spec: &PodSpec, node: &Object) -> Result<(), Rejection> {
    let os = node.label(OS_LABEL).unwrap_or("linux");
    if let Some(name) = sysctls::forbidden(spec, node) {
        reject("SysctlForbidden", format!("forbidden sysctl: {name:?} not allowlisted"))
    } else if pod.label(OS_LABEL).is_some_and(|own| own != os) {
        let message = format!("Failed to admit pod as the `{OS_LABEL}` label doesn't match node label");
        reject("PodOSSelectorNodeLabelDoesNotMatch", message)
    } else if spec.os.as_ref().is_some_and(|own| own.name != os) {
        reject("PodOSNotSupported", "Failed to admit pod as the OS field doesn't match node OS".into())
    } else {
        Ok(())
    }
}

/// As upstream, an extended resource that the node lacks is left to whoever manages it. A hand-made node need not list
/// any other either.
fn check_room(requests: &Resources, used: &Resources, node: &NodeView) -> Result<(), Rejection> {
    let is_short = |&(name, wanted): &(&str, i128)| match node.allocatable.get(name) {
        0 => node.simulated && !is_extended(name),
        capacity => wanted > capacity - used.get(name),
    };
    let rank = |(name, _): &(&str, i128)| RESOURCE_ORDER.iter().take_while(|earlier| *earlier != name).count();
    let Some((name, wanted)) = requests.iter().filter(is_short).min_by_key(rank) else { return Ok(()) };
    let (used, capacity) = (used.get(name), node.allocatable.get(name));
    reject(
        &format!("OutOf{name}"),
        format!("Node didn't have enough resource: {name}, requested: {wanted}, used: {used}, capacity: {capacity}"),
    )
}

fn reject(reason: &str, message: String) -> Result<(), Rejection> {
    Err(Rejection { reason: reason.into(), message })
}
