//! ValidatingAdmissionPolicies and their bindings.

mod configuration;
mod param_access;
mod params;
mod review;
mod verdict;

use async_trait::async_trait;
use kubeloom_api::status::Status;
use kubeloom_api::value::Value;
use kubeloom_kinds::resources::{POLICIES, POLICY_BINDINGS};
use kubeloom_store::Store;

pub use param_access::ParamAccess;
use review::Review;

use super::{Attributes, Plugin};

pub struct ValidatingAdmissionPolicy;

#[async_trait]
impl Plugin for ValidatingAdmissionPolicy {
    fn handles(&self, attributes: &Attributes<'_>) -> bool {
        any(attributes.store) && !is_exempt(attributes)
    }

    /// The first denial is the answer, but every policy is heard, for its warnings.
    async fn check(&self, object: &Value, attributes: &Attributes<'_>) -> Result<(), Status> {
        let mut review = Review::new(object, attributes);
        for bound in configuration::in_force(attributes.store)? {
            review.hear(&bound).await;
        }
        review.conclude()
    }
}

/// Whether a policy may be in force.
pub fn any(store: &Store) -> bool {
    store.count(POLICY_BINDINGS) > 0
}

/// A broken policy must not keep itself from being removed, nor anyone from asking who may do what. Webhook
/// configurations are not exempt.
fn is_exempt(attributes: &Attributes<'_>) -> bool {
    matches!(&*attributes.resource.stored_as, POLICIES | POLICY_BINDINGS)
        || matches!(attributes.resource.info.group.as_str(), "authentication.k8s.io" | "authorization.k8s.io")
}
