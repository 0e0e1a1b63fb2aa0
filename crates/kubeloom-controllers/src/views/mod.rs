//! Typed views of the objects, and the parts of objects, that several controllers read.

mod int_or_string;
mod node;
mod node_selector;
mod pod;
mod pod_spec;
mod resources;
mod service;
mod taint;
mod viewed;
mod volume;

pub use int_or_string::IntOrString;
pub use node::{NodeView, SIMULATED_RUNTIME};
pub use node_selector::{NodeAffinity, NodeSelector, Requirement};
pub use pod::{Phase, PodView, on_node};
pub use pod_spec::{LabelSelector, PodAffinityTerm, PodSpec, TopologySpreadConstraint};
pub use resources::Resources;
pub use service::{ServicePort, ServiceSpec, ServiceView};
pub use taint::{NO_EXECUTE, NO_SCHEDULE, Taint, Toleration, UNSCHEDULABLE_TAINT};
pub use viewed::Viewed;
pub use volume::{PvView, PvcView, StorageClassView, Terms, VolumePhase};
