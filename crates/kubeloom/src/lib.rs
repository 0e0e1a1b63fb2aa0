//! A Kubernetes client that reads like a sentence and never guesses.
//!
//! A call names its scope first and its verb last. Options are steps before `.await`.
//!
//! ```no_run
//! # async fn example() -> kubeloom::Result<()> {
//! let client = kubeloom::Client::connect().await?;
//!
//! let nightly = client.jobs().within("etl").named("nightly").get().await?;
//! let pods = client.pods().everywhere().labelled("app", "web").list().await?;
//! client.replication_controllers().named("web").delete().orphan().await?;
//! client.dynamic("deploy").await?.named("web").label("tier", "front").dry_run().await?;
//! # Ok(()) }
//! ```
//!
//! It keeps five promises:
//!
//! 1. **A request goes where it was addressed.** It is never tried again in another group or version.
//! 2. **`None` means that the server said this object does not exist.** An unserved resource, a refusal or a proxy's
//!    404 page is an [`Error`] whose [kind](ErrorKind) says which.
//! 3. **A kind may live in many groups.** A type goes to its own `apiVersion`. A bare name has a list of
//!    [candidates](Discovery::candidates), the standard Kubernetes group first.
//! 4. **Nothing is dropped.** Fields that a type does not know survive an [edit](Named::edit), and fields that the
//!    server does not know are [refused](FieldValidation). An edit that the server would ignore is an error.
//! 5. **Unknown is not yes, and not no.** An object with no status is not [ready](readiness::Readiness), and an outage
//!    is not a failure. A [wait](readiness::Wait) ends early only when success has become impossible, and says why.
//!
//! The built-in types are those of [`k8s_openapi`]. A program chooses their Kubernetes version by depending on that
//! crate with one version feature, such as `latest`. The feature `cluster` adds an embedded cluster for tests, as
//! `kubeloom::cluster`.

#![warn(missing_debug_implementations)]

pub mod access;
pub mod apply;
pub mod build;
pub mod cache;
mod client;
mod config;
mod containers;
mod debug;
mod delete;
mod discovery;
mod download;
mod error;
mod exec;
#[cfg(feature = "cluster")]
mod explore;
pub mod generate;
mod go_json;
mod handles;
mod jobs;
pub mod kubeconfig;
pub mod leader;
mod logs;
pub mod manifests;
pub mod metrics;
pub mod nodes;
mod object;
pub mod openapi;
pub mod operator;
pub mod ownership;
mod patch;
pub mod readiness;
mod request;
pub mod rollout;
mod scale;
pub mod set;
pub mod streams;
mod token;
mod transport;

pub use cache::Cache;
pub use client::{Client, ClientBuilder};
pub use config::Overrides;
pub use delete::Delete;
pub use discovery::{Discovery, Scope};
pub use download::Download;
pub use error::{Denial, Error, ErrorKind, Misfit, Result};
pub use exec::{Exec, ExecEvent, ExecOutput};
#[cfg(feature = "cluster")]
pub use explore::explore;
pub use handles::{
    Column, Event, FieldValidation, List, Named, Resources, Row, Selection, ServerSide, Snapshot, Subresource, Table,
    Watch, Write,
};
pub use http::Method;
pub use jobs::{JobState, Submission};
pub use kubeconfig::Kubeconfig;
pub use kubeloom_api::jsonpath;
pub use kubeloom_api::schema::{ResourceInfo, SubresourceInfo};
pub use kubeloom_api::selector::{FieldSelector, FieldTerm, LabelSelector, SelectorError};
pub use kubeloom_api::status::{Cause, Details, Reason, Status};
#[cfg(feature = "cluster")]
pub use kubeloom_cluster as cluster;
pub use logs::{LogLine, LogLines, Logs, ManyPods, OnePod};
pub use manifests::{Manifest, Manifests};
pub use object::{Kind, Namespaced, Object};
pub use patch::Patch;
pub use request::Request;
pub use scale::Scaling;
pub use {http, jiff, k8s_openapi, kube};

#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/client.md")]
struct Recipes;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/waiting.md")]
struct Waiting;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/testing.md")]
struct Testing;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/time.md")]
struct Time;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/steering.md")]
struct Steering;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/exploring.md")]
struct Exploring;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/forks.md")]
struct Forks;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/report.md")]
struct Report;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/webhooks.md")]
struct Webhooks;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/caches.md")]
struct Caches;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/leader-election.md")]
struct LeaderElection;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/builders.md")]
struct Builders;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/operators.md")]
struct Operators;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/logs.md")]
struct Logging;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/deploying.md")]
struct Deploying;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/draining.md")]
struct Draining;

#[cfg(all(doctest, unix))]
#[doc = include_str!("../../../docs/streams.md")]
struct Streams;
