//! Simulated nodes. No image is pulled: a container follows its outcome, or runs as a local process.

mod admission;
mod config;
mod confined;
mod container;
mod evictor;
mod fleet;
mod kubelet;
mod memory;
mod needs;
mod node;
mod pod;
mod registrar;
mod report;
mod start;
mod step;
mod supervise;
mod sysctls;
mod taints;

pub use confined::Confined;
pub use evictor::TaintEvictionController;
pub use fleet::{Fleet, MAX_NODES, NodeDescription, SimulatedNode, TaintEffect};
pub use kubelet::Kubelet;
pub use memory::backoff_seconds;
pub use node::NodeView;
pub use registrar::NodeController;
pub use step::Host;
pub use taints::{Taint, Tainter, Toleration, UNSCHEDULABLE_TAINT};
