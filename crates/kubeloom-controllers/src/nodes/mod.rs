//! The Node objects: how simulated ones come and go, and the controllers that act on a node's state.

mod admission;
mod confined;
mod fleet;
mod lifecycle;
mod pod_gc;
mod registrar;
mod simulated;
mod taint_eviction;

pub use admission::ReadyNodes;
pub use confined::Confined;
pub use fleet::{Fleet, MAX_NODES, NodeDescription, SimulatedNode};
pub use lifecycle::NodeLifecycleController;
pub use pod_gc::PodGcController;
pub use registrar::NodeController;
pub use taint_eviction::TaintEvictionController;
