//! The kinds of `admissionregistration.k8s.io`.

mod binding;
mod matching;
mod policy;
mod webhooks;

pub use binding::PolicyBinding;
pub use policy::Policy;
pub use webhooks::Webhooks;

use super::Traits;

const TRAITS: Traits = Traits { is_costly: true, generation: true, ..Traits::RECENT };
const FAILURE_POLICIES: &[&str] = &["Fail", "Ignore"];
