//! One call on its way past the policies.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::OnceLock;

use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_api::value::Value;
use kubeloom_kinds::resources::NAMESPACES;
use kubeloom_store::Key;

use super::configuration::{Action, Binding, Bound, Policy};
use super::params;
use super::verdict::{Evaluation, Objection, Verdict};
use crate::admission::Attributes;
use crate::admission::evaluation::Input;
use crate::admission::matching::Version;
use crate::catalog::Resource;

pub struct Review<'a> {
    object: &'a Value,
    attributes: &'a Attributes<'a>,
    /// The AdmissionRequest in each `apiVersion` that a policy has asked for.
    requests: HashMap<String, Value>,
    namespace: OnceLock<Value>,
    /// The first, which names its policy.
    denial: Option<Objection>,
}

impl<'a> Review<'a> {
    pub fn new(object: &'a Value, attributes: &'a Attributes<'a>) -> Self {
        Self { object, attributes, requests: HashMap::new(), namespace: OnceLock::new(), denial: None }
    }

    /// What is wrong with the set-up of a policy or a binding denies the call even if the binding would only warn.
    pub async fn hear(&mut self, Bound { policy, bindings }: &Bound) {
        let Some(matched) = policy.spec.match_constraints.matches(self.object, self.attributes).transpose() else {
            return;
        };
        let matched = matched.map_err(|status| status.message);
        let (version, kind) = match matched.and_then(|it| Ok((it, params::resource_of(policy, self.attributes)?))) {
            Ok(found) => found,
            Err(why) => return self.misconfigured(policy, None, &why),
        };
        for binding in bindings {
            // Only a warning could add to the answer by now.
            if self.denial.is_some() && !binding.spec.validation_actions.contains(&Action::Warn) {
                continue;
            }
            match self.verdicts(policy, binding, &version, kind.as_deref()).await {
                Ok(verdicts) => verdicts.into_iter().for_each(|verdict| self.act(policy, binding, verdict)),
                Err(why) => self.misconfigured(policy, Some(binding), &why),
            }
        }
    }

    pub fn conclude(self) -> Result<(), Status> {
        let Some(Objection { message, reason }) = self.denial else { return Ok(()) };
        let mut status = match self.attributes.name {
            "" => self.attributes.forbidden(self.object, &message),
            name => Status::forbidden(self.attributes.resource.qualified(), name, &message),
        };
        (status.reason, status.code) = (reason, reason.code());
        Err(status.caused_by("", message, ""))
    }

    /// One for each of the binding's parameters, which are of `kind`.
    async fn verdicts(
        &mut self,
        policy: &Policy,
        binding: &Binding,
        version: &Version,
        kind: Option<&Resource>,
    ) -> Result<Vec<Verdict>, String> {
        let Self { object, attributes, .. } = *self;
        if !binding.spec.match_resources.lets_through(object, attributes).map_err(|status| status.message)? {
            return Ok(Vec::new());
        }
        let all_params = match kind.zip(binding.spec.param_ref.as_ref()) {
            Some((kind, reference)) => {
                params::collect(kind, reference, attributes.namespace_of(object), attributes).await?
            }
            None => vec![Value::Null],
        };
        if all_params.is_empty() {
            return Ok(Vec::new());
        }
        let request = match self.requests.entry(version.resource(attributes).api_version.clone()) {
            Entry::Occupied(made) => made.into_mut(),
            Entry::Vacant(place) => {
                let request = attributes.request(object, version).await;
                place.insert(request.map_err(|why| format!("failed to convert object version: {why}"))?)
            }
        };
        let (input, namespace) =
            (&Input::new(request, attributes), self.namespace.get_or_init(|| namespace_object(attributes)));
        let verdict = |params| Evaluation { policy: &policy.spec, input, params, namespace }.verdict();
        Ok(all_params.iter().map(verdict).collect())
    }

    fn act(&mut self, policy: &Policy, binding: &Binding, Verdict { failures, annotation_error }: Verdict) {
        let actions = &binding.spec.validation_actions;
        if actions.contains(&Action::Warn) {
            let subject = subject(policy, Some(binding));
            // Upstream drops a warning that a header cannot hold.
            for Objection { message, .. } in failures.iter().filter(|it| !it.message.contains(char::is_control)) {
                self.attributes.warnings.add(format!("Validation failed for {subject}: {message}"));
            }
        }
        let failure = failures.into_iter().next().filter(|_| actions.contains(&Action::Deny));
        self.deny(policy, Some(binding), failure.or(annotation_error));
    }

    fn misconfigured(&mut self, policy: &Policy, binding: Option<&Binding>, why: &str) {
        let error = format!("failed to configure {}: {why}", if binding.is_some() { "binding" } else { "policy" });
        self.deny(policy, binding, policy.spec.failure_policy.heed(error.into()));
    }

    fn deny(&mut self, policy: &Policy, binding: Option<&Binding>, objection: Option<Objection>) {
        if let (None, Some(Objection { message, reason })) = (&self.denial, objection) {
            let message = format!("{} denied request: {message}", subject(policy, binding));
            self.denial = Some(Objection { message, reason });
        }
    }
}

fn subject(policy: &Policy, binding: Option<&Binding>) -> String {
    let binding = binding.map(|binding| format!(" with binding '{}'", binding.name()));
    format!("ValidatingAdmissionPolicy '{}'{}", policy.name(), binding.unwrap_or_default())
}

/// As much of the call's namespace as expressions are shown. Null for a cluster-scoped resource.
fn namespace_object(attributes: &Attributes<'_>) -> Value {
    let Some(stored) = attributes.store.get(NAMESPACES, &Key::new("", attributes.namespace)) else {
        return Value::Null;
    };
    let mut namespace = stored.to_value();
    namespace.field("metadata").unset("ownerReferences");
    namespace
}
