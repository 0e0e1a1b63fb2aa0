//! The `rbac.authorization.k8s.io` group. A namespaced kind and its cluster-wide twin share a strategy.

mod binding;
mod role;

pub use binding::Binding;
pub use role::Role;

use kubeloom_api::names::path_segment;

use super::Traits;

const TRAITS: Traits = Traits { is_costly: true, name: path_segment, create_on_update: true, ..Traits::BUILT_IN };
