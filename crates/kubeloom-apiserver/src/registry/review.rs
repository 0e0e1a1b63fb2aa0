//! The kinds that ask a question and are never stored.

use kubeloom_api::json::ValueExt;
use kubeloom_api::status::{FieldError, Problem, Qualified, Reason, Status};
use kubeloom_api::time::stamp;
use kubeloom_api::user::User;
use kubeloom_api::value::{Value, json};

use super::Call;
use crate::auth::rbac;
use crate::auth::{Access, Keys, token};

/// Fills in the status of a decoded review.
pub fn review(call: &Call<'_>, keys: &Keys, mut object: Value) -> Result<Value, Status> {
    let status = match call.resource.info.kind.as_str() {
        "SelfSubjectReview" => {
            object.set("metadata", json!({"creationTimestamp": stamp(call.registry.clock.now())}));
            json!({"userInfo": Value::serialized(call.user)})
        }
        "TokenReview" => review_token(call, keys, &object["spec"])?,
        "SelfSubjectAccessReview" => review_access(call, &object, call.user)?,
        "SubjectAccessReview" => review_access(call, &object, &subject(&object["spec"]))?,
        "LocalSubjectAccessReview" => {
            call.place(&mut object)?;
            review_access(call, &object, &subject(&object["spec"]))?
        }
        "SelfSubjectRulesReview" => {
            let status = review_rules(call, object["spec"]["namespace"].text())?;
            object.set("spec", json!({}));
            status
        }
        kind => return Err(Status::new(Reason::MethodNotAllowed, format!("{kind} is not a review"))),
    };
    object.set("status", status);
    Ok(object)
}

fn strings(list: &Value) -> Vec<String> {
    list.items().iter().map(|item| item.text().into()).collect()
}

/// The user that a review asks about, in exactly the groups that it lists.
fn subject(spec: &Value) -> User {
    let mut user = User::default();
    (user.name, user.groups) = (spec["user"].text().into(), strings(&spec["groups"]));
    user
}

fn review_token(call: &Call<'_>, keys: &Keys, spec: &Value) -> Result<Value, Status> {
    if spec["token"].is_blank() {
        return Err(Status::bad_request("token is required for TokenReview in authentication"));
    }
    Ok(
        match token::verify(
            &call.registry.store,
            &call.registry.clock,
            keys,
            spec["token"].text().as_bytes(),
            &strings(&spec["audiences"]),
        ) {
            Ok(bearer) => {
                json!({"authenticated": true, "user": Value::serialized(&bearer.user), "audiences": bearer.audiences})
            }
            Err(refusal) => json!({"user": {}, "error": refusal.to_string()}),
        },
    )
}

fn review_access(call: &Call<'_>, review: &Value, user: &User) -> Result<Value, Status> {
    let errors = validate_access(call, review, user);
    if !errors.is_empty() {
        return Err(Status::invalid(Qualified { name: "", ..call.resource.qualified() }, "", &errors));
    }
    let (resource, other) = (&review["spec"]["resourceAttributes"], &review["spec"]["nonResourceAttributes"]);
    let access = match resource {
        Value::Null => Access { verb: other["verb"].text(), path: other["path"].text(), ..Access::default() },
        _ => {
            let [verb, group, version, resource, subresource, namespace, name] =
                ["verb", "group", "version", "resource", "subresource", "namespace", "name"]
                    .map(|field| resource[field].text());
            Access { verb, group, version, resource, subresource, namespace, name, path: "" }
        }
    };
    let decision = rbac::decide(&call.registry.store, user, &access);
    let mut status = json!({"allowed": decision.is_allowed()});
    if let Some(reason) = decision.reason(user) {
        status.set("reason", reason);
    }
    Ok(status)
}

fn validate_access(call: &Call<'_>, review: &Value, user: &User) -> Vec<FieldError> {
    const NON_RESOURCE: &str = "spec.nonResourceAttributes";
    let (resource, other) = (&review["spec"]["resourceAttributes"], &review["spec"]["nonResourceAttributes"]);
    let other_shown = || json!({"Path": other["path"].text(), "Verb": other["verb"].text()});
    let local = call.resource.info.namespaced;
    let mut errors = Vec::new();
    let mut invalid = |path: &str, value: Value, why: &str| {
        errors.push(FieldError::new(path, Problem::Invalid(value.to_string()), why));
    };
    if !resource.is_null() && !other.is_null() {
        invalid(NON_RESOURCE, other_shown(), "cannot be specified in combination with resourceAttributes");
    }
    if resource.is_null() && other.is_null() {
        let why = "exactly one of nonResourceAttributes or resourceAttributes must be specified";
        invalid("spec.resourceAttributes", Value::Null, why);
    }
    if user.name.is_empty() && user.groups.is_empty() {
        invalid("spec.user", "".into(), "at least one of user or group must be specified");
    }
    let tolerated = |field| matches!(field, "managedFields" | "namespace");
    if review["metadata"].entries().any(|(field, value)| !value.is_blank() && !tolerated(field)) {
        let why = if local { "must be empty except for namespace" } else { "must be empty" };
        invalid("metadata", review["metadata"].clone(), why);
    }
    if local && !resource.is_null() && resource["namespace"].text() != call.namespace {
        let namespace = resource["namespace"].text().into();
        invalid("spec.resourceAttributes.namespace", namespace, "must match metadata.namespace");
    }
    if local && !other.is_null() {
        invalid(NON_RESOURCE, other_shown(), "disallowed on this kind of request");
    }
    errors
}

fn review_rules(call: &Call<'_>, namespace: &str) -> Result<Value, Status> {
    if namespace.is_empty() {
        return Err(Status::bad_request("no namespace on request"));
    }
    let held = rbac::held(&call.registry.store, call.user, namespace);
    let for_resources = held.rules().filter(|rule| !rule.resources.is_empty());
    let for_paths = held.rules().filter(|rule| !rule.paths.is_empty());
    let mut status = json!({
        "resourceRules": for_resources.map(Value::serialized).collect::<Value>(),
        "nonResourceRules": for_paths.map(Value::serialized).collect::<Value>(),
        "incomplete": false,
    });
    if let Some(missing) = rbac::describe_missing(&held.missing) {
        status.set("evaluationError", missing);
    }
    Ok(status)
}
