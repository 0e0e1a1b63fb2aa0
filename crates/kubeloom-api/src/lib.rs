//! The rules of the Kubernetes API, with no I/O and no async, so that kubeloom's client, command line and embedded
//! cluster share one copy. Objects are [`serde_json::Value`]s in the client, and [`value::Value`]s in the cluster.
//!
//! Most programs need only `kubeloom` or `kubeloom-cluster`, which re-export the types that their own calls take and
//! give.

pub mod age;
pub mod decode;
pub mod delta;
mod extent;
pub mod go;
pub mod ip;
pub mod json;
pub mod jsonpath;
pub mod key;
pub mod names;
pub mod openapi;
pub mod ownership;
pub mod patch;
pub mod pod;
pub mod protobuf;
pub mod quantity;
pub mod rbac;
pub mod readiness;
pub mod schedule;
pub mod schema;
pub mod selector;
pub mod status;
pub mod taint;
pub mod text;
pub mod time;
#[cfg(feature = "tls")]
pub mod tls;
pub mod token_secret;
pub mod user;
pub mod value;
pub mod view;
#[cfg(feature = "websocket")]
pub mod websocket;
pub mod yaml;
