//! What the controllers of workloads share: adopting dependents, keeping count of pods, making and removing them,
//! keeping their history, and writing status.

mod history;
mod pods;
mod ref_manager;
mod roster;
mod strategy;
mod view;

use std::sync::Arc;

use kubeloom_api::json::ValueExt;
use kubeloom_api::selector::LabelSelector;
use kubeloom_api::status::Status;
use kubeloom_api::value::Value;
use kubeloom_api::view::Unfit;
use kubeloom_apiserver::Client;
use kubeloom_store::{Object, Owner};
use serde::Serialize;

pub use history::{History, REVISION_LABEL, Revision, template_hash};
pub use pods::{Age, PodWriter, Standing, ends_with_namespace, pod_from};
pub use ref_manager::ControllerRefManager;
pub use roster::{Census, Rosters};
pub use strategy::Strategy;
pub use view::{Pod, Template};

use crate::metadata::{controller_reference, disown};
pub use crate::views::Viewed;

/// The most dependents that one look writes, so that a huge workload takes turns with the others.
pub const BATCH: usize = 128;

/// A kind whose objects control the dependents that their selector matches.
pub struct OwnerKind {
    pub resource: &'static str,
    pub api_version: &'static str,
    pub kind: &'static str,
    /// None for an object that is not to be acted on.
    pub selector: fn(&Object) -> Result<Option<LabelSelector>, Status>,
    /// The resource of its dependents.
    pub dependents: &'static str,
    /// Whether a dependent is worth adopting or releasing.
    pub is_claimable: fn(&Object) -> Result<bool, Unfit>,
    /// What it puts on the dependents that it makes or adopts.
    pub finalizer: Option<&'static str>,
}

impl OwnerKind {
    /// The reference to `dependent`'s controller, if that is of this kind.
    pub fn controller_of<'a>(&self, dependent: &'a Object) -> Option<&'a Owner> {
        dependent.controller().filter(|owner| owner.kind == self.kind && owner.api_version == self.api_version)
    }

    /// Makes `owner` the controller in a dependent's `metadata`.
    pub fn mark(&self, metadata: &mut Value, owner: &Object) {
        disown(metadata, owner);
        metadata.field("ownerReferences").push(controller_reference(self.api_version, self.kind, owner));
        if let Some(finalizer) = self.finalizer
            && !metadata["finalizers"].items().iter().any(|name| name == finalizer)
        {
            metadata.field("finalizers").push(finalizer);
        }
    }
}

/// Reads a `spec.selector`, for [`OwnerKind::selector`].
pub fn label_selector(selector: &Value) -> Result<Option<LabelSelector>, Status> {
    LabelSelector::from_object(selector).map(Some).map_err(Status::internal)
}

/// Replaces `owner`'s status, `old`, unless `new` is the same. Gives the owner as it then is.
pub async fn write_status<S: Serialize + PartialEq>(
    client: &Client,
    owner: &Arc<Object>,
    old: &S,
    new: &S,
) -> Result<Arc<Object>, Status> {
    if new == old {
        return Ok(Arc::clone(owner));
    }
    let new = Value::serialized(new);
    client.edit_status(owner, |status| status.clone_from(&new)).await
}

/// How many of `wanted` writes fit in this look; none if it is negative.
pub fn batch_of(wanted: i64) -> usize {
    wanted.clamp(0, BATCH as i64) as usize
}
