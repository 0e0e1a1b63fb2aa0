//! Builders of `k8s-openapi`'s workloads, Services, ConfigMaps and Secrets. Nothing here is sent to a cluster.
//!
//! ```
//! use kubeloom::build;
//!
//! let job = build::job("nightly")
//!     .container("main", "etl:1", |c| c.command(["etl", "run"]).env("DAY", "monday").cpu("500m"))
//!     .build();
//! assert_eq!(job.metadata.name.as_deref(), Some("nightly"));
//! ```
//!
//! One [`Builder`] serves every kind, and the traits say which steps a kind has. A field with no step of its own is
//! reached by a closure: [`with`](Builder::with), [`with_spec`](Builder::with_spec), [`with_pod`](Builder::with_pod)
//! or [`Container::with`]. Values are not checked here, since the server does that and names the field.

mod batch;
mod builder;
mod container;
mod data;
mod fields;
mod kinds;
mod pod;
mod probe;
mod replicated;
mod service;

pub use batch::{ConcurrencyPolicy, cron_job, job};
pub use builder::Builder;
pub use container::{Container, PullPolicy};
pub use data::{config_map, secret};
pub use fields::Port;
pub use kinds::{Batch, Buildable, HasSpec, Replicated, Workload};
pub use pod::{RestartPolicy, pod, pod_template};
pub use probe::Probe;
pub use replicated::{deployment, replica_set, replication_controller, stateful_set};
pub use service::service;
