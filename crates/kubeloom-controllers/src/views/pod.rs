//! What the controllers read of a pod.
//!
//! An object keeps one parsed view, and there are more pods than anything else, so every controller shares this
//! one and it holds conclusions rather than the fields that they were drawn from.

use compact_str::CompactString;
use jiff::Timestamp;
use kubeloom_api::time::{self, after};
use kubeloom_store::Term;
use serde::Deserialize;
use serde::de::IgnoredAny;

/// `status.phase`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub enum Phase {
    #[default]
    Pending,
    Running,
    Succeeded,
    Failed,
    #[serde(other)]
    Unknown,
}

/// The one cached view of a pod: `pod.view::<PodView>()?`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "Pod")]
pub struct PodView {
    /// Empty until the pod is bound.
    pub node: CompactString,
    /// Whether it has a `nominatedNodeName`.
    pub is_nominated: bool,
    pub has_ephemeral_volume: bool,
    pub phase: Phase,
    /// Whether it has a `startTime`, which a kubelet gives it on admission.
    pub has_started: bool,
    /// Whether its `Ready` condition is true.
    pub ready: bool,
    /// Since when, if it is ready and the condition says.
    pub ready_since: Option<Timestamp>,
    pub restarts: Restarts,
    /// The `pod-deletion-cost` annotation.
    pub deletion_cost: i32,
    /// When its last container ended or, failing that, when it stopped being ready.
    pub finished_at: Option<Timestamp>,
    /// How long before its `deletionTimestamp` the deletion was asked for, in seconds.
    pub deletion_grace: i64,
}

/// How often a pod's containers were restarted.
#[derive(Clone, Copy, Debug, Default)]
pub struct Restarts {
    /// Of the container that was restarted most.
    pub most: i32,
    /// Of all containers together, init containers too.
    pub total: i32,
}

impl PodView {
    /// When it will have been ready for `seconds`, if it is ready. One that does not say since when never will.
    pub fn available_at(&self, seconds: i64) -> Option<Timestamp> {
        let since = self.ready_since.unwrap_or(Timestamp::MAX);
        self.ready.then(|| if seconds == 0 { Timestamp::MIN } else { after(since, seconds) })
    }

    /// Whether it has succeeded or failed, and so will never run again.
    pub fn has_ended(&self) -> bool {
        matches!(self.phase, Phase::Succeeded | Phase::Failed)
    }
}

impl From<Pod> for PodView {
    fn from(Pod { metadata, spec, status }: Pod) -> Self {
        let readiness = status.conditions.iter().find(|condition| condition.r#type == "Ready");
        let since = |state: &str| readiness.filter(|ready| ready.status == state)?.last_transition_time;
        let ended = |container: &Container| container.state.terminated.as_ref()?.finished_at;
        let all_ended = status.container_statuses.iter().map(ended).collect::<Option<Vec<_>>>();
        let sidecars_ended = status.init_container_statuses.iter().filter_map(ended);
        let last_ended =
            all_ended.filter(|times| !times.is_empty()).and_then(|times| sidecars_ended.chain(times).max());
        let containers = status.container_statuses.iter().chain(&status.init_container_statuses);
        Self {
            node: spec.node_name,
            is_nominated: !status.nominated_node_name.is_empty(),
            has_ephemeral_volume: spec.volumes.iter().any(|volume| volume.ephemeral.is_some()),
            phase: status.phase,
            has_started: status.start_time.is_some(),
            ready: readiness.is_some_and(|ready| ready.status == "True"),
            ready_since: since("True"),
            restarts: Restarts {
                most: status.container_statuses.iter().map(|container| container.restart_count).max().unwrap_or(0),
                total: containers.fold(0, |sum, container| sum.saturating_add(container.restart_count)),
            },
            deletion_cost: metadata.annotations.deletion_cost.parse().unwrap_or(0),
            finished_at: last_ended.or_else(|| since("False")),
            deletion_grace: metadata.deletion_grace_period_seconds,
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Pod {
    metadata: Metadata,
    spec: Spec,
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata {
    annotations: Annotations,
    deletion_grace_period_seconds: i64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Annotations {
    #[serde(rename = "controller.kubernetes.io/pod-deletion-cost")]
    deletion_cost: CompactString,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    node_name: CompactString,
    volumes: Vec<Volume>,
}

#[derive(Deserialize)]
struct Volume {
    ephemeral: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    nominated_node_name: CompactString,
    phase: Phase,
    start_time: Option<IgnoredAny>,
    conditions: Vec<Condition>,
    container_statuses: Vec<Container>,
    init_container_statuses: Vec<Container>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Condition {
    r#type: CompactString,
    status: CompactString,
    #[serde(deserialize_with = "time::optional")]
    last_transition_time: Option<Timestamp>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Container {
    restart_count: i32,
    state: ContainerState,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ContainerState {
    terminated: Option<Terminated>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Terminated {
    #[serde(deserialize_with = "time::optional")]
    finished_at: Option<Timestamp>,
}

/// The pods that are bound to `node`; those that are not bound yet, if the name is empty.
pub fn on_node(node: &str) -> Term<'_> {
    Term::Field("spec.nodeName", node)
}
