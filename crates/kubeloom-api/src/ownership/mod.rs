//! Field ownership: server-side apply, and the `managedFields` that every write keeps.
//!
//! [`Managers`] records who owns which fields of one object. It is kept beside the object, not in it, and each
//! manager's fields stay in their wire form. So a read copies bytes, and a write unpacks only the sets that it changes.
//!
//! ```
//! use kubeloom_api::ownership::{Managers, Writer};
//! use kubeloom_api::schema::Type;
//! use kubeloom_api::value::json;
//!
//! let ty = Type::of_kind("v1", "ConfigMap").unwrap();
//! let now = jiff::Timestamp::UNIX_EPOCH;
//! let writer = |manager| Writer { manager, api_version: "v1", subresource: "", ty: &ty, ignored: &[], now };
//!
//! let mut managers = Managers::default();
//! let live = managers.apply(&writer("alice"), &writer("").blank(), &json!({"data": {"a": "1"}}), false).unwrap();
//! let refusal = managers.apply(&writer("bob"), &live, &json!({"data": {"a": "2"}}), false).unwrap_err();
//! assert_eq!(refusal.message, r#"Apply failed with 1 conflict: conflict with "alice": .data.a"#);
//! ```

mod apply;
mod children;
mod compare;
mod conflict;
mod intent;
mod last_applied;
mod managers;
mod merge;
mod packed;
mod scale;
mod set;
mod shape;
mod step;
mod update;
mod versions;
mod writer;

pub use apply::Apply;
pub use intent::{IntentError, check_intent, check_live};
pub use last_applied::LAST_APPLIED;
pub use managers::Managers;
pub use writer::{Rendition, Writer};
