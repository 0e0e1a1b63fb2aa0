//! Simulated nodes. No image is pulled: a container follows its outcome, or runs as a local process.

mod admission;
mod config;
mod confined;
mod container;
mod evictor;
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
pub use evictor::Evictor;
pub use kubelet::Kubelet;
pub use memory::backoff_seconds;
pub use node::{NodeView, named_node, node, node_address};
pub use registrar::Registrar;
pub use taints::{Taint, Tainter, Toleration, UNSCHEDULABLE_TAINT};
