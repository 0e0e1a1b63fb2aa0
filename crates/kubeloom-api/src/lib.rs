//! The rules of the Kubernetes API, with no I/O and no async, so that kubeloom's client and its embedded cluster
//! share one copy. Objects are [`serde_json::Value`]s.
//!
//! Depend on `kubeloom` or `kubeloom-cluster`, which re-export what they need from here. The hidden modules are their
//! shared workings: only the types that they re-export from those follow semantic versioning.

#[doc(hidden)]
pub mod age;
#[doc(hidden)]
pub mod decode;
mod extent;
#[doc(hidden)]
pub mod go;
#[doc(hidden)]
pub mod json;
pub mod jsonpath;
pub mod key;
#[doc(hidden)]
pub mod names;
#[doc(hidden)]
pub mod openapi;
#[doc(hidden)]
pub mod ownership;
#[doc(hidden)]
pub mod patch;
#[doc(hidden)]
pub mod protobuf;
#[doc(hidden)]
pub mod quantity;
#[doc(hidden)]
pub mod schedule;
#[doc(hidden)]
pub mod schema;
pub mod selector;
pub mod status;
pub mod time;
pub mod user;
pub mod view;
#[doc(hidden)]
pub mod yaml;
