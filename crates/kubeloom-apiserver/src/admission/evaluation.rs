//! Running CEL over a call: what policies and the match conditions of webhooks share.

use std::collections::HashSet;

use kubeloom_api::go::aggregate;
use kubeloom_api::json::ValueExt;
use kubeloom_api::user::User;
use kubeloom_api::value::Value;
use kubeloom_cel::{Authorizer, Check, Decision, Failure, Output, Scope};
use kubeloom_kinds::expression::{Expression, NAMESPACE_OBJECT, OBJECT, OLD_OBJECT, PARAMS, REQUEST};
use serde::Deserialize;

use super::Attributes;
use crate::auth::{Access, rbac};

/// What the match conditions of one webhook or binding may cost together.
const CONDITIONS_BUDGET: u64 = 2_500_000;

/// Whether an error refuses the call.
#[derive(Clone, Copy, PartialEq, Deserialize)]
pub enum FailurePolicy {
    Fail,
    Ignore,
}

impl FailurePolicy {
    /// `error`, unless it is to be ignored.
    pub fn heed<E>(self, error: E) -> Option<E> {
        (self == Self::Fail).then_some(error)
    }
}

/// A call in one version, as expressions see it.
pub struct Input<'a> {
    attributes: &'a Attributes<'a>,
    /// The AdmissionRequest, with its objects.
    whole: &'a Value,
    /// The variable `request`.
    request: Value,
}

/// The result of an expression, or its error as a client is told of it.
pub type Outcome<'a> = Result<Output<'a>, String>;

impl<'a> Input<'a> {
    pub fn new(whole: &'a Value, attributes: &'a Attributes<'a>) -> Self {
        let mut request = Value::from_iter(whole.entries().map(|(field, value)| match field {
            OBJECT | OLD_OBJECT => (field, Value::Null),
            _ => (field, value.clone()),
        }));
        request.set("uid", "");
        Self { attributes, whole, request }
    }

    /// All that an expression reads, but for `authorizer` and a policy's `variables`.
    pub fn scope<'s>(&'s self, params: &'s Value, namespace: &'s Value) -> Scope<'s> {
        let mut scope = Scope::default();
        scope.bind(OBJECT, &self.whole[OBJECT]);
        scope.bind(OLD_OBJECT, &self.whole[OLD_OBJECT]);
        scope.bind(REQUEST, &self.request);
        scope.bind(PARAMS, params);
        scope.bind(NAMESPACE_OBJECT, namespace);
        scope
    }

    /// `scope` with `authorizer`.
    pub fn authorizing<'s>(&'s self, mut scope: Scope<'s>) -> Scope<'s> {
        let request_resource = Check {
            group: self.attributes.resource.info.group.clone(),
            resource: self.attributes.resource.info.plural.clone(),
            subresource: self.attributes.subresource.into(),
            namespace: self.request["namespace"].text().into(),
            name: self.request["name"].text().into(),
            ..Check::default()
        };
        scope.authorize(self, request_resource);
        scope
    }

    /// Whether all of `conditions` hold. One that is false outweighs the errors of the others.
    pub fn meets(&self, conditions: &[Expression], params: &Value) -> Result<bool, String> {
        if conditions.is_empty() {
            return Ok(true);
        }
        // Upstream shows conditions no namespace, and the resource that was asked for in place of the matched one.
        let mut request = self.request.clone();
        request.set("resource", self.request["requestResource"].clone());
        let mut scope = self.authorizing(self.scope(params, &Value::Null));
        scope.bind(REQUEST, &request);
        let outcomes = run_all(&scope, conditions, &mut { CONDITIONS_BUDGET })?;
        if outcomes.iter().flatten().any(|output| output.as_bool() == Some(false)) {
            return Ok(false);
        }
        let mut seen = HashSet::new();
        let errors = outcomes.into_iter().filter_map(Result::err).filter(|error| seen.insert(error.clone()));
        match Vec::from_iter(errors).as_slice() {
            [] => Ok(true),
            errors => Err(aggregate(errors)),
        }
    }
}

impl Authorizer for Input<'_> {
    fn authorize(&self, check: &Check) -> Decision {
        let account = check.service_account.as_ref().map(|(namespace, name)| {
            // Nobody has authenticated as it, so it is in the groups of service accounts only.
            let mut account = User::service_account(namespace, name);
            account.groups.retain(|group| group.starts_with("system:serviceaccounts"));
            account
        });
        let user = account.as_ref().unwrap_or(self.attributes.user);
        let Check { verb, path, group, resource, subresource, namespace, name, .. } = check;
        let access = Access { verb, group, version: "*", resource, subresource, namespace, name, path };
        let decision = rbac::decide(self.attributes.store, user, &access);
        Decision { allowed: decision.is_allowed(), reason: decision.reason(user).unwrap_or_default(), error: None }
    }
}

/// The outcome of each of `expressions`. If they overdraw `budget`, none has one.
pub fn run_all<'e, 'a>(
    scope: &Scope<'a>,
    expressions: impl IntoIterator<Item = &'e Expression>,
    budget: &mut u64,
) -> Result<Vec<Outcome<'a>>, String> {
    let run = |expression: &Expression| match expression.program().map(|program| scope.run(program, budget)) {
        Ok(Ok(output)) => Ok(Ok(output)),
        Ok(Err(overdrawn @ Failure::OutOfBudget)) => Err(overdrawn.to_string()),
        Ok(Err(why)) => Ok(Err(format!("expression '{}' resulted in error: {why}", expression.source))),
        Err(why) => Ok(Err(format!("compilation error: {why}"))),
    };
    expressions.into_iter().map(run).collect()
}
