//! An embedded Kubernetes control plane that starts in milliseconds and answers as upstream does.
//!
//! ```
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! use tower_service::Service;
//!
//! let cluster = kubeloom_cluster::Cluster::start().await?;
//!
//! // In process, with no socket...
//! let request = http::Request::get("/api/v1/nodes").body(String::new())?;
//! assert_eq!(cluster.service().call(request).await?.status(), 200);
//!
//! // ...or on loopback, for kubectl and any other client.
//! let endpoint = cluster.listen(0).await?;
//! assert!(endpoint.kubeconfig().contains(&endpoint.url()));
//! # Ok(())
//! # }
//! ```
//!
//! Its nodes and pods are simulated, unless it is asked to [run commands](Builder::run_commands). A test can
//! [move its clock](Cluster::advance), [decide what containers do](PodRule), [take a node away](Cluster::remove_node),
//! [route a webhook](Route), [inject faults](Fault) and [read the requests](Cluster::requests) that it was sent.
//!
//! This crate is the handle that wires the layers up. It holds what none of them may know: the listener, the data
//! folder, real processes, the way out to webhooks, and the ways in which a test steers a cluster.

mod body;
mod bootstrap;
mod cluster;
mod control_plane;
mod disk;
mod dispatch;
mod dump;
mod error;
pub mod explore;
mod host;
mod listener;
mod processes;
mod report;
mod service;
mod steering;
#[cfg(test)]
mod tests;
mod traffic;
mod webhooks;

pub use body::Body;
pub use cluster::{Builder, Cluster, Snapshot};
pub use dump::Dump;
pub use error::{DataError, Error};
pub use kubeloom_api::selector::LabelSelector;
pub use kubeloom_api::status::{Reason, Status};
pub use kubeloom_api::taint::TaintEffect;
pub use kubeloom_api::user::User;
pub use kubeloom_apiserver::admission::PluginError;
pub use kubeloom_apiserver::{ApiServerOptions, KUBERNETES_VERSION};
pub use kubeloom_controllers::outcomes::{NotationError, Outcome, PodRule};
pub use kubeloom_controllers::{Controller, MAX_NODES, SimulatedNode, UnknownController};
pub use kubeloom_kinds::{RangeError, ServiceRanges};
pub use listener::Endpoint;
pub use report::{Recorder, Recording};
pub use service::Service;
pub use traffic::{Fault, InjectedFault, LoggedRequest, RbacReport, RequestLog};
#[cfg(feature = "kube")]
pub use webhooks::Review;
pub use webhooks::{Route, RouteError, SimulatedWebhook, Unreachable};

/// The format of the data folders that this release writes, and the latest that it reads.
const DATA_FORMAT: u64 = 1;
