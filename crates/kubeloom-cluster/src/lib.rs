//!
//! This crate is the handle that wires the layers up. It holds what none of them may know: the listener, the data
//! folder, real processes, and the ways in which a test steers a cluster.

mod body;
mod bootstrap;
mod cluster;
mod control_plane;
mod disk;
mod dispatch;
mod error;
mod listener;
mod processes;
mod service;
mod steering;
#[cfg(test)]
mod tests;
mod traffic;

pub use body::Body;
pub use cluster::{Builder, Cluster};
pub use error::{DataError, Error};
pub use kubeloom_api::selector::LabelSelector;
pub use kubeloom_api::status::{Reason, Status};
pub use kubeloom_api::user::User;
pub use kubeloom_apiserver::KUBERNETES_VERSION;
pub use kubeloom_controllers::outcomes::{NotationError, Outcome, PodRule};
pub use kubeloom_controllers::{SimulatedNode, TaintEffect};
pub use listener::Endpoint;
pub use service::Service;
pub use traffic::{Fault, InjectedFault, LoggedRequest, RbacReport, RequestLog};

/// The format of the data folders that this release writes, and the latest that it reads.
const DATA_FORMAT: u64 = 1;
