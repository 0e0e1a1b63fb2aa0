//! Nobody hands out a permission that they do not hold, unless they may `escalate` or `bind`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use async_trait::async_trait;
use kubeloom_api::json::ValueExt;
use kubeloom_api::rbac::{Grant, MOST_GRANTS};
use kubeloom_api::status::{Qualified, Status};
use kubeloom_api::user::MASTERS;
use kubeloom_api::value::Value;
use kubeloom_kinds::resources::{CLUSTER_ROLE_BINDINGS, CLUSTER_ROLES, ROLE_BINDINGS, ROLES};
use serde::Deserialize;

use super::{Attributes, Plugin};
use crate::auth::rbac::{Access, Binding, GROUP, Held, Role, Rule, decide, held};
use crate::auth::token::quoted;

/// Refuses a role or binding that would grant more than its writer holds.
pub struct RbacEscalation;

#[async_trait]
impl Plugin for RbacEscalation {
    fn handles(&self, attributes: &Attributes<'_>) -> bool {
        [ROLES, CLUSTER_ROLES, ROLE_BINDINGS, CLUSTER_ROLE_BINDINGS].iter().any(|resource| attributes.writes(resource))
    }

    async fn check(&self, object: &Value, attributes: &Attributes<'_>) -> Result<(), Status> {
        let check =
            if matches!(&*attributes.resource.stored_as, ROLES | CLUSTER_ROLES) { check_role } else { check_binding };
        let is_privileged = attributes.user.is_in(MASTERS);
        if (is_privileged && attributes.rights.is_none())
            || attributes.old.is_some_and(|old| only_ownership_differs(old, object))
        {
            return Ok(());
        }
        note_needs(object, attributes);
        if is_privileged { Ok(()) } else { check(object, attributes) }
    }
}

/// The least that lets a role or binding through is to hold what it grants. Failing that it is `escalate` or `bind`.
fn note_needs(object: &Value, attributes: &Attributes<'_>) {
    let here = Access { group: GROUP, namespace: attributes.namespace, ..Access::default() };
    let reference = Binding::deserialize(object).unwrap_or_default().role_ref;
    let (role, waiver) = if matches!(&*attributes.resource.stored_as, ROLES | CLUSTER_ROLES) {
        let role =
            Role::deserialize(object).ok().filter(|_| !aggregates(object) && !attributes.old.is_some_and(aggregates));
        (role.map(Arc::new), Access { verb: "escalate", resource: &attributes.resource.info.plural, ..here })
    } else {
        let resource = if reference.kind == "Role" { "roles" } else { "clusterroles" };
        let role = reference.resolve(attributes.store, attributes.namespace);
        (role, Access { verb: "bind", resource, name: &reference.name, ..here })
    };
    match role.filter(|role| !Rule::are_vast(&role.rules)) {
        Some(role) => {
            role.rules.iter().for_each(|rule| rule.for_each_access(attributes.namespace, |it| attributes.needs(it)))
        }
        None => attributes.needs(&waiver),
    }
}

fn aggregates(role: &Value) -> bool {
    !role["aggregationRule"]["clusterRoleSelectors"].is_blank()
}

/// A garbage collector has to be able to release a role without holding its permissions.
fn only_ownership_differs(old: &Value, new: &Value) -> bool {
    let rest = |object: &Value| {
        let mut object = object.clone();
        for field in ["ownerReferences", "finalizers", "managedFields"] {
            object.field("metadata").unset(field);
        }
        object
    };
    rest(old) == rest(new)
}

fn may(attributes: &Attributes<'_>, verb: &str, resource: &str, name: &str) -> bool {
    let access = Access { verb, group: GROUP, resource, namespace: attributes.namespace, name, ..Access::default() };
    decide(attributes.store, attributes.user, &access).is_allowed()
}

fn check_role(role: &Value, attributes: &Attributes<'_>) -> Result<(), Status> {
    let name = role["metadata"]["name"].text();
    // The URL of a create names no object, so a rule with `resourceNames` does not reach it.
    if may(attributes, "escalate", &attributes.resource.info.plural, attributes.old.map_or("", |_| name)) {
        return Ok(());
    }
    let held = held(attributes.store, attributes.user, attributes.namespace);
    confirm_held(attributes, name, &held, &Role::deserialize(role).map_err(Status::internal)?.rules)?;
    if (aggregates(role) || attributes.old.is_some_and(aggregates)) && !holds_everything(&held) {
        let why = "must have cluster-admin privileges to use the aggregationRule";
        return Err(Status::forbidden(attributes.resource.qualified(), name, why));
    }
    Ok(())
}

fn check_binding(binding: &Value, attributes: &Attributes<'_>) -> Result<(), Status> {
    let store = attributes.store;
    let reference = Binding::deserialize(binding).map_err(Status::internal)?.role_ref;
    if may(attributes, "bind", if reference.kind == "Role" { "roles" } else { "clusterroles" }, &reference.name) {
        return Ok(());
    }
    let absent =
        || Status::not_found(Qualified { name: &attributes.resource.info.plural, group: GROUP }, &reference.name);
    let role = reference.resolve(store, attributes.namespace).ok_or_else(absent)?;
    confirm_held(
        attributes,
        binding["metadata"]["name"].text(),
        &held(store, attributes.user, attributes.namespace),
        &role.rules,
    )
}

fn holds_everything(held: &Held) -> bool {
    let resources = Grant::Resource { verb: "*", group: "*", resource: "*", name: None };
    [resources, Grant::Path { verb: "*", path: "*" }].into_iter().all(|grant| held.rules().any(|own| own.covers(grant)))
}

fn confirm_held(attributes: &Attributes<'_>, name: &str, held: &Held, granted: &[Rule]) -> Result<(), Status> {
    let forbidden = |why: String| Err(Status::forbidden(attributes.resource.qualified(), name, why));
    if Rule::are_vast(granted) {
        return forbidden(format!(
            "its rules combine to more than {MOST_GRANTS} permissions; split it, or ask for the escalate or bind verb"
        ));
    }
    let lacking = lacking(held, granted);
    if lacking.is_empty() {
        return Ok(());
    }
    let mut why = format!(
        "user {:?} (groups={}) is attempting to grant RBAC permissions not currently held:\n{}",
        attributes.user.name,
        quoted(&attributes.user.groups),
        Vec::from_iter(lacking).join("\n")
    );
    if !held.missing.is_empty() {
        let faults = held.missing.iter().map(|role| format!("{} {:?} not found", role.locate("").0, role.name));
        why += &format!("; resolution errors: [{}]", faults.collect::<Vec<_>>().join(", "));
    }
    forbidden(why)
}

/// What `granted` has beyond `held`: a line for each resource or object with its verbs, and for each path and verb.
fn lacking(held: &Held, granted: &[Rule]) -> BTreeSet<String> {
    let mut verbs_by_target = BTreeMap::<_, Vec<_>>::new();
    let mut lines = BTreeSet::new();
    for grant in granted.iter().flat_map(Rule::grants).filter(|grant| !held.rules().any(|own| own.covers(*grant))) {
        match grant {
            Grant::Resource { verb, group, resource, name } => {
                verbs_by_target.entry((group, resource, name)).or_default().push(verb);
            }
            Grant::Path { verb, path } => {
                lines.insert(format!("{{NonResourceURLs:[{path:?}], Verbs:[{verb:?}]}}"));
            }
        }
    }
    lines.extend(verbs_by_target.into_iter().map(|((group, resource, name), verbs)| {
        let names = name.map(|name| format!(" ResourceNames:[{name:?}],")).unwrap_or_default();
        format!("{{APIGroups:[{group:?}], Resources:[{resource:?}],{names} Verbs:{}}}", quoted(&verbs))
    }));
    lines
}
