//! The controllers, the scheduler and the simulated kubelet of an embedded cluster.
//!
//! Each is a task on the [`Runner`]'s thread. It hears of changes through a [`Reader`](kubeloom_apiserver::Reader) and
//! writes through a [`Client`](kubeloom_apiserver::Client), as upstream's service account for it. No cache lies between
//! them, so what a controller reads includes its own writes, and it never makes a surplus pod.
//!
//! It must not know HTTP, or the store beyond its objects and changes. Real processes are behind [`runtime::Runtime`].

mod aggregation;
mod all;
mod api_service;
mod backend;
mod binder;
mod blocked;
mod brake;
mod certificates;
mod choice;
mod condition;
mod controller;
mod counts;
mod crd;
mod cron_job;
mod daemon_set;
mod deployment;
mod disruption;
mod endpoints;
mod events;
mod garbage;
mod holds;
mod host;
mod job;
mod kubelet;
mod load_balancer;
mod metadata;
mod namespace;
mod nodes;
pub mod outcomes;
mod policy_status;
mod postings;
mod protection;
mod queue;
mod quota;
mod replicas;
mod retention;
mod runner;
pub mod runtime;
mod scheduler;
mod selections;
mod stateful_set;
mod token_secret;
mod views;
mod workload;

pub use all::{Settings, all};
pub use backend::EndpointResolver;
pub use choice::{Controller, UnknownController};
pub use host::Host;
pub use job::release_counted_pods;
pub use nodes::{Fleet, MAX_NODES, NodeDescription, ReadyNodes, SimulatedNode};
pub use runner::{Handle, Registration, Runner, RunnerBuilder, RunnerSnapshot};
