//! The objects that kubectl's `create`, `run`, `expose` and `autoscale` make from a few words. Nothing here is sent to a
//! cluster. For any other shape, and for typed values, use [`build`](crate::build).
//!
//! ```
//! use kubeloom::generate::{self, Data};
//!
//! let settings = Data::default().literal("mode", "fast")?.config_map("settings");
//! assert_eq!(settings["data"]["mode"], "fast");
//!
//! let job = generate::job("nightly", "etl:1", &["run".into()]);
//! assert_eq!(job["spec"]["template"]["spec"]["restartPolicy"], "Never");
//! # Ok::<(), kubeloom::Error>(())
//! ```

mod autoscaler;
mod data;
mod exposure;
mod ingress;
mod policies;
mod rbac;
mod secrets;
mod services;
mod workloads;

use std::collections::HashSet;
use std::hash::Hash;

use kubeloom_api::decode::decode;
use kubeloom_api::json::ValueExt;
use kubeloom_api::schema::{Type, in_field_order};
use serde::Serialize;
use serde_json::{Value, json};

pub use autoscaler::{Autoscaler, Target};
pub use data::{Data, append_hash};
pub use exposure::Exposure;
pub use ingress::Ingress;
pub use policies::{Budget, PriorityClass, pod_disruption_budget, resource_quota};
pub use rbac::{Role, Rules, Subject, aggregated_cluster_role, cluster_role_binding, role_binding};
pub use secrets::{RegistryLogin, registry_secret, tls_secret};
pub use services::{ServiceType, service};
pub(crate) use workloads::check_image;
pub use workloads::{Pod, check_variable_name, cron_job, deployment, job, job_from, service_for};

use crate::apply::LAST_APPLIED;
use crate::build::{Buildable, Builder};
use crate::patch::built_in_type;
use crate::{Error, ErrorKind, Object, Result, go_json};

/// A Namespace.
pub fn namespace(name: &str) -> Object {
    object("v1", "Namespace", name, json!({}))
}

/// A ServiceAccount.
pub fn service_account(name: &str) -> Object {
    object("v1", "ServiceAccount", name, json!({}))
}

/// Stores a copy of a generated object in its annotation, so that a later apply can remove its fields.
pub fn save_config(object: &mut Object) -> Result<()> {
    let copy = go_json::to_string(&in_field_order(&**object, &built_in_type(object).unwrap_or(Type::Any)))?;
    object.field("metadata").field("annotations").set(LAST_APPLIED, copy + "\n");
    Ok(())
}

/// Gives a built-in object the form that upstream's own types write: zero values come and go, and unknown fields go.
/// It returns the paths of those.
pub fn normalize(object: &mut Object) -> Result<Vec<String>> {
    let ty = built_in_type(object).unwrap_or(Type::Any);
    decode(&mut **object, &ty).map_err(invalid)
}

fn object(api_version: &str, kind: &str, name: &str, mut fields: Value) -> Object {
    fields.set("apiVersion", api_version);
    fields.set("kind", kind);
    fields.field("metadata").set("name", name);
    normalized(fields.into())
}

fn built(builder: Builder<impl Buildable + Serialize>) -> Object {
    normalized(json!(builder.build()).into())
}

fn normalized(mut object: Object) -> Object {
    // A value that does not fit its type is the server's to refuse.
    normalize(&mut object).ok();
    object
}

/// Upstream's `IntOrString`.
fn number_or_name(text: &str) -> Value {
    text.parse::<i32>().map_or_else(|_| text.into(), Value::from)
}

fn distinct<T: Copy + Eq + Hash>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = HashSet::new();
    items.into_iter().filter(|item| seen.insert(*item)).collect()
}

fn invalid(message: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Invalid, message)
}
