//! A policy's messages can quote its parameters, so whoever names those has to be allowed to read them.

use async_trait::async_trait;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::{FieldError, Problem, Status};
use kubeloom_api::user::User;
use kubeloom_api::value::Value;
use kubeloom_kinds::resources::{POLICIES, POLICY_BINDINGS};

use super::{configuration, params};
use crate::admission::{Attributes, Plugin};
use crate::auth::{Access, rbac};

pub struct ParamAccess;

#[async_trait]
impl Plugin for ParamAccess {
    fn handles(&self, attributes: &Attributes<'_>) -> bool {
        attributes.subresource.is_empty() && (attributes.writes(POLICIES) || attributes.writes(POLICY_BINDINGS))
    }

    async fn check(&self, object: &Value, attributes: &Attributes<'_>) -> Result<(), Status> {
        let (path, objection) = if attributes.writes(POLICIES) {
            ("spec.paramKind", objection_to_policy(object, attributes))
        } else {
            ("spec.paramRef", objection_to_binding(object, attributes)?)
        };
        let Some(why) = objection else { return Ok(()) };
        let fault = FieldError::new(path, Problem::Forbidden, why);
        Err(Status::invalid(attributes.resource.qualified_kind(), object["metadata"]["name"].text(), &[fault]))
    }
}

fn objection_to_policy(policy: &Value, attributes: &Attributes<'_>) -> Option<String> {
    let kind = policy["spec"].get("paramKind")?;
    let is_unchanged = attributes.old.is_some_and(|old| old["spec"]["paramKind"] == *kind);
    if is_unchanged || may_read(Some(kind), Access { verb: "get", name: "*", ..Access::default() }, attributes) {
        return None;
    }
    Some(format!(
        "user {} must have \"get\" permission on all objects of the referenced paramKind (kind={}, apiVersion={})",
        spell(attributes.user),
        kind["kind"].text(),
        kind["apiVersion"].text()
    ))
}

/// Unlike a policy, a binding is checked on every update.
fn objection_to_binding(binding: &Value, attributes: &Attributes<'_>) -> Result<Option<String>, Status> {
    let Some(reference) = binding["spec"].get("paramRef") else { return Ok(None) };
    let policy_name = binding["spec"]["policyName"].text();
    let policy = configuration::policy(attributes.store, policy_name)?;
    let kind = policy.as_ref().and_then(|policy| policy.spec.source.get("paramKind"));
    let (name, namespace) = (reference["name"].text(), reference["namespace"].text());
    let verb = if name.is_empty() { "list" } else { "get" };
    if may_read(kind, Access { verb, name, namespace, ..Access::default() }, attributes) {
        return Ok(None);
    }
    let lacks = format!("user {} does not have {verb:?} permission", spell(attributes.user));
    let unable = match kind {
        None if policy.is_none() => format!("get policy {policy_name}"),
        Some(kind) if params::resolve(kind, attributes).is_none() => {
            format!("resolve paramKind &{{{} {}}}", kind["apiVersion"].text(), kind["kind"].text())
        }
        _ => return Ok(Some(format!("{lacks} on the object referenced by paramRef"))),
    };
    Ok(Some(format!(
        "unable to {unable} to determine minimum required permissions and {lacks} for all groups, versions and resources"
    )))
}

/// Whether the caller has `access` to the objects of `kind`. What is not known of that yet could be anything.
fn may_read(kind: Option<&Value>, access: Access<'_>, attributes: &Attributes<'_>) -> bool {
    let group = kind.map_or("*", |kind| kind["apiVersion"].text().split_once('/').map_or("", |(group, _)| group));
    let served = kind.and_then(|kind| params::resolve(kind, attributes));
    let access = Access { group, resource: served.as_ref().map_or("*", |served| &served.info.plural), ..access };
    attributes.needs(&access);
    rbac::decide(attributes.store, attributes.user, &access).is_allowed()
}

/// As Go prints a pointer to it.
fn spell(user: &User) -> String {
    let extra = Vec::from_iter(user.extra.iter().map(|(key, values)| format!("{key}:[{}]", values.join(" "))));
    format!("&{{{} {} [{}] map[{}]}}", user.name, user.uid, user.groups.join(" "), extra.join(" "))
}
