//! What operators do to their objects: conditions, Events, finalizers and owners.
//!
//! ```no_run
//! # use k8s_openapi::api::apps::v1::Deployment;
//! # async fn reconcile(client: kubeloom::Client, site: &Deployment) -> kubeloom::Result<()> {
//! let this = client.object(site);
//! this.add_finalizer("example.com/dns").await?;
//! this.set_condition("Published", true, "RecordCreated").message("shop.example.com").await?;
//! this.record_event("Published", "created the record").await?;
//! # Ok(()) }
//! ```
//!
//! Each is a verb of an [`Observed`] object, which is the one that a reconciler was given, and of a
//! [`Named`](crate::Named) one, which is whichever has the name now. Each is safe to repeat, and beside other writers.

mod condition;
mod event;
mod finalizer;
mod name;
mod observed;
mod owner;

pub use condition::SetCondition;
pub use event::RecordEvent;
pub(crate) use name::hashed_name;
pub use observed::Observed;
pub use owner::{set_controller, set_owner};
