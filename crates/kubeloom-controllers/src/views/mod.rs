//! Typed views of the objects, and the parts of objects, that several controllers read.

mod node_selector;
mod pod;
mod volume;

pub use node_selector::{NodeAffinity, NodeSelector, Requirement};
pub use pod::{Phase, PodView, on_node};
pub use volume::VolumeView;
