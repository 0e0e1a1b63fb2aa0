//! The API server of an embedded cluster: who may ask, what each verb does, and how that looks in HTTP.
//!
//! A request is [authenticated](ApiServer::authenticate), [authorized](ApiServer::authorize) and
//! [served](ApiServer::serve) by a verb of the [`Registry`]. Every write, a controller's too, takes one way:
//!
//! ```text
//! decode > default > mutate (await) > prepare > validate > check (await) > commit
//! ```
//!
//! It must not know the controllers, or how a test steers a cluster. What it needs from above comes in through small
//! traits: [`admission::Plugin`], [`auth::RightsRecorder`], [`exec::Executor`], [`webhook::Outbound`],
//! [`webhook::ServiceResolver`] and [`Durability`].

pub mod admission;
pub mod auth;
mod catalog;
mod clock;
pub mod exec;
pub mod logs;
mod options;
pub mod quota;
mod random;
mod registry;
pub mod server;
pub mod webhook;

pub use catalog::{Catalog, CatalogSnapshot, Group, Resource, naming};
pub use clock::Clock;
pub use options::ApiServerOptions;
pub use random::Random;
pub use registry::{API_SERVER, Client, Defaulted, DeleteOptions, Deleted, Preconditions, Reader, Registry, pod_token};
pub use server::{ApiServer, Durability};

/// The release of Kubernetes whose answers the cluster gives.
pub const KUBERNETES_VERSION: &str = "v1.34.3";
