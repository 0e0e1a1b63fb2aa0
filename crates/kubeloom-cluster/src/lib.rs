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
//! [inject faults](Fault) and [read the requests](Cluster::requests) that it was sent.

mod admission;
mod auth;
mod bootstrap;
mod clock;
mod cluster;
mod controllers;
mod disk;
mod error;
mod fleet;
mod image;
mod kinds;
mod listener;
mod logs;
mod outcomes;
mod processes;
mod quota;
mod registry;
mod resources;
mod server;
mod service;
mod store;
mod traffic;

pub use auth::User;
pub use cluster::{Builder, Cluster};
pub use disk::DataError;
pub use error::Error;
pub use fleet::{SimulatedNode, TaintEffect};
pub use kubeloom_api::selector::LabelSelector;
pub use kubeloom_api::status::{Reason, Status};
pub use listener::Endpoint;
pub use outcomes::{NotationError, Outcome, PodRule};
pub use server::Body;
pub use service::Service;
pub use traffic::{Fault, InjectedFault, LoggedRequest, RbacReport, RequestLog};

/// The release of Kubernetes whose answers the cluster gives.
pub const KUBERNETES_VERSION: &str = "v1.34.3";
