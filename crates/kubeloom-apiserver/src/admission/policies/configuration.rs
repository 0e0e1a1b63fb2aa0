//! The policies and bindings that are stored. Each version of one is read once, and holds from the moment of its commit.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use kubeloom_api::selector::LabelSelector;
use kubeloom_api::status::Status;
use kubeloom_api::value::Value;
use kubeloom_kinds::expression::PolicyExpressions;
use kubeloom_kinds::resources::{POLICIES, POLICY_BINDINGS};
use kubeloom_store::{Key, Store};
use serde::Deserialize;

use crate::admission::evaluation::FailurePolicy;
use crate::admission::matching::{Matcher, selector};

/// A policy or a binding.
#[derive(Deserialize)]
pub struct Named<S> {
    metadata: Metadata,
    pub spec: S,
}

#[derive(Deserialize)]
struct Metadata {
    name: String,
}

impl<S> Named<S> {
    pub fn name(&self) -> &str {
        &self.metadata.name
    }
}

pub type Policy = Named<PolicySpec>;
pub type Binding = Named<BindingSpec>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PolicySpec {
    pub match_constraints: Matcher,
    pub failure_policy: FailurePolicy,
    /// The fields that hold or declare something for CEL.
    #[serde(flatten)]
    pub source: Value,
    #[serde(skip)]
    expressions: OnceLock<PolicyExpressions>,
}

impl PolicySpec {
    /// Compiled for the first call that the policy concerns.
    pub fn expressions(&self) -> &PolicyExpressions {
        self.expressions.get_or_init(|| PolicyExpressions::of(&self.source))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BindingSpec {
    pub policy_name: String,
    pub param_ref: Option<ParamRef>,
    #[serde(default)]
    pub match_resources: Matcher,
    pub validation_actions: Vec<Action>,
}

#[derive(PartialEq, Deserialize)]
pub enum Action {
    Deny,
    Warn,
    /// There is no audit log for it to write to.
    Audit,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ParamRef {
    /// Without one, the selector counts.
    pub name: Option<String>,
    pub namespace: Option<String>,
    #[serde(default, deserialize_with = "selector")]
    pub selector: LabelSelector,
    pub parameter_not_found_action: NotFoundAction,
}

#[derive(PartialEq, Deserialize)]
pub enum NotFoundAction {
    Allow,
    Deny,
}

/// A policy with its bindings, of which it has at least one.
pub struct Bound {
    pub policy: Arc<Policy>,
    pub bindings: Vec<Arc<Binding>>,
}

pub fn policy(store: &Store, name: &str) -> Result<Option<Arc<Policy>>, Status> {
    Ok(store.get(POLICIES, &Key::new("", name)).map(|stored| stored.view()).transpose()?)
}

/// By their names. A policy without a binding does nothing, and nor does a binding without its policy.
pub fn in_force(store: &Store) -> Result<Vec<Bound>, Status> {
    let mut by_policy = BTreeMap::<_, Vec<_>>::new();
    for stored in store.list(POLICY_BINDINGS, "") {
        let binding = stored.view::<Binding>()?;
        by_policy.entry(binding.spec.policy_name.clone()).or_default().push(binding);
    }
    let bound = |(name, bindings): (String, _)| Ok(policy(store, &name)?.map(|policy| Bound { policy, bindings }));
    by_policy.into_iter().map(bound).filter_map(Result::transpose).collect()
}
