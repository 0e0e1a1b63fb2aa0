//! Role-based access control.
//!
//! The store indexes bindings by subject and each role keeps its parsed rules, so a decision costs a few look-ups
//! however many roles there are, and follows a change to one at once.

mod binding;

use std::sync::Arc;

use kubeloom_api::go::aggregate;
use kubeloom_api::status::{Qualified, Status};
use kubeloom_api::user::{MASTERS, User};
use kubeloom_store::{Object, Store};

pub use binding::{Binding, Role, RoleRef};
use binding::{any_bindings_of, bindings_of};
pub use kubeloom_api::rbac::{Access, Rule};

pub const GROUP: &str = "rbac.authorization.k8s.io";

pub enum Decision {
    /// The user is in `system:masters`, to which no rule applies.
    Privileged,
    /// This binding allows it.
    Granted(Arc<Object>),
    /// Nothing allows it; these roles are bound to the user but do not exist.
    Refused(Vec<RoleRef>),
}

impl Decision {
    pub fn is_allowed(&self) -> bool {
        !matches!(self, Self::Refused(_))
    }

    pub fn reason(&self, user: &User) -> Option<String> {
        match self {
            Self::Privileged => None,
            Self::Granted(by) => Some(format!("RBAC: allowed by {}", binding::describe(by, user)?)),
            Self::Refused(missing) => describe_missing(missing).map(|missing| format!("RBAC: {missing}")),
        }
    }
}

pub fn decide(store: &Store, user: &User, access: &Access<'_>) -> Decision {
    decide_by(bindings_of(store, user, access.namespace), store, user, access)
}

fn decide_by(bindings: impl Iterator<Item = Arc<Object>>, store: &Store, user: &User, access: &Access<'_>) -> Decision {
    if user.is_in(MASTERS) {
        return Decision::Privileged;
    }
    let mut missing = Vec::new();
    for binding in bindings {
        // What cannot be read grants nothing.
        let Ok(view) = binding.view::<Binding>() else { continue };
        let reference = &view.role_ref;
        match reference.resolve(store, binding.namespace()) {
            Some(role) if role.rules.iter().any(|rule| rule.allows(access)) => return Decision::Granted(binding),
            Some(_) => {}
            None => missing.push(reference.clone()),
        }
    }
    Decision::Refused(missing)
}

/// Lets `user` go ahead, or gives the 403.
pub fn authorize(store: &Store, user: &User, access: &Access<'_>) -> Result<(), Status> {
    // The order of the bindings shows only in a refusal's words.
    if decide_by(any_bindings_of(store, user, access.namespace), store, user, access).is_allowed() {
        return Ok(());
    }
    let Access { verb, group, resource, subresource, namespace, name, path, .. } = *access;
    let whole = if subresource.is_empty() { resource.to_owned() } else { format!("{resource}/{subresource}") };
    let target = match (resource, namespace) {
        ("", _) => format!("path {path:?}"),
        (_, "") => format!("resource {whole:?} in API group {group:?} at the cluster scope"),
        _ => format!("resource {whole:?} in API group {group:?} in the namespace {namespace:?}"),
    };
    let refusal = format!("User {:?} cannot {verb} {target}", user.name);
    let refusal = refusal.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let missing = describe_missing(&held(store, user, namespace).missing);
    let reason = missing.map(|missing| format!(": RBAC: {missing}")).unwrap_or_default();
    Err(Status::forbidden(Qualified { name: resource, group }, name, refusal + &reason))
}

/// The roles that are bound to a user in some namespace.
#[derive(Default)]
pub struct Held {
    roles: Vec<Arc<Role>>,
    pub missing: Vec<RoleRef>,
}

impl Held {
    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.roles.iter().flat_map(|role| &role.rules)
    }
}

pub fn held(store: &Store, user: &User, namespace: &str) -> Held {
    let mut held = Held::default();
    for binding in bindings_of(store, user, namespace) {
        // What cannot be read grants nothing.
        let Ok(view) = binding.view::<Binding>() else { continue };
        let reference = &view.role_ref;
        match reference.resolve(store, binding.namespace()) {
            Some(role) => held.roles.push(role),
            None => held.missing.push(reference.clone()),
        }
    }
    held
}

/// Says that the roles do not exist, if there are any.
pub fn describe_missing(roles: &[RoleRef]) -> Option<String> {
    let mut faults: Vec<_> =
        roles.iter().map(|role| format!("{}.{GROUP} {:?} not found", role.kind.to_lowercase(), role.name)).collect();
    faults.dedup();
    (!faults.is_empty()).then(|| aggregate(&faults))
}
