//! What one policy makes of a call, with one of its parameters.

use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Reason;
use kubeloom_api::value::Value;
use kubeloom_cel::Scope;
use kubeloom_kinds::expression::{Expression, VARIABLES};
use serde::Deserialize;

use super::configuration::PolicySpec;
use crate::admission::evaluation::{Input, Outcome, run_all};

/// What the validations may cost together with their messages. The audit annotations have as much again.
const BUDGET: u64 = 10_000_000;
/// A computed message that is longer is not used.
const MAX_MESSAGE: usize = 5 << 10;

#[derive(Default)]
pub struct Verdict {
    /// The binding's actions say what comes of these.
    pub failures: Vec<Objection>,
    /// An error in an audit annotation, which denies the call whatever the actions.
    pub annotation_error: Option<Objection>,
}

#[derive(Clone)]
pub struct Objection {
    pub message: String,
    pub reason: Reason,
}

impl From<String> for Objection {
    fn from(message: String) -> Self {
        Self { message, reason: Reason::Invalid }
    }
}

pub struct Evaluation<'a> {
    pub policy: &'a PolicySpec,
    pub input: &'a Input<'a>,
    pub params: &'a Value,
    pub namespace: &'a Value,
}

impl<'a> Evaluation<'a> {
    /// An error in the conditions or an overdrawn budget takes the place of all other findings.
    pub fn verdict(&self) -> Verdict {
        let judge = || {
            if !self.input.meets(&self.policy.expressions().conditions, self.params)? {
                return Ok(Verdict::default());
            }
            Ok(Verdict { failures: self.failures()?, annotation_error: self.annotation_error()? })
        };
        judge().unwrap_or_else(|error| Verdict { failures: Vec::from_iter(self.heed(error)), annotation_error: None })
    }

    fn failures(&self) -> Result<Vec<Objection>, String> {
        let (validations, mut budget) = (&self.policy.expressions().validations, BUDGET);
        let scope = self.input.authorizing(self.scope());
        let outcomes = run_all(&scope, validations.iter().map(|it| &it.expression), &mut budget)?;
        // The messages of validations that pass are paid for too.
        let messages = run_all(&self.scope(), validations.iter().flat_map(|it| &it.message), &mut budget);
        let mut messages = messages.map(Vec::into_iter);
        let mut failures = Vec::new();
        for ((validation, outcome), source) in
            validations.iter().zip(outcomes).zip(self.policy.source["validations"].items())
        {
            let computed = messages.as_mut().map(|messages| validation.message.as_ref().and_then(|_| messages.next()));
            failures.extend(match (outcome, computed) {
                (Err(error), _) => self.heed(error),
                (_, Err(overdrawn)) => self.heed(format!("failed messageExpression: {overdrawn}")),
                (Ok(output), _) if output.as_bool() == Some(true) => None,
                (_, Ok(computed)) => Some(failure(source, computed)),
            });
        }
        Ok(failures)
    }

    /// The values go nowhere, since there is no audit log.
    fn annotation_error(&self) -> Result<Option<Objection>, String> {
        let annotations = &self.policy.expressions().annotations;
        let outcomes = run_all(&self.scope(), annotations, &mut { BUDGET })?;
        let error = |(Expression { source, .. }, outcome): (&Expression, Outcome<'_>)| match outcome {
            Ok(value) if value.is_null() || value.as_str().is_some() => None,
            Ok(value) => Some(Objection::from(format!(
                "valueExpression '{source}' resulted in unsupported return type: {}. Return type must be either string \
                 or null.",
                value.type_name()
            ))),
            Err(error) => self.heed(error),
        };
        Ok(annotations.iter().zip(outcomes).find_map(error))
    }

    /// Each list of expressions computes, and pays for, the variables anew.
    fn scope(&self) -> Scope<'a> {
        let mut scope = self.input.scope(self.params, self.namespace);
        let variables = self.policy.expressions().variables.iter();
        scope.bind_lazily(VARIABLES, variables.map(|(name, expression)| (name.as_str(), expression.compiled())));
        scope
    }

    fn heed(&self, error: String) -> Option<Objection> {
        self.policy.failure_policy.heed(error.into())
    }
}

/// For a `validation` that is false: its computed message if that is one short line, or else its plain one.
fn failure(validation: &Value, computed: Option<Outcome<'_>>) -> Objection {
    let computed = computed.and_then(Result::ok);
    let computed = computed.as_ref().and_then(|output| output.as_str()).unwrap_or_default().trim();
    let is_usable = !computed.is_empty() && computed.len() <= MAX_MESSAGE && !computed.contains('\n');
    let message = match validation["message"].text().trim() {
        _ if is_usable => computed.to_owned(),
        "" => format!("failed expression: {}", validation["expression"].text().trim()),
        plain => plain.to_owned(),
    };
    Objection { message, reason: Reason::deserialize(&validation["reason"]).unwrap_or(Reason::Invalid) }
}
