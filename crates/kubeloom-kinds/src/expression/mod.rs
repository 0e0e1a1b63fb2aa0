//! The CEL of admission: what the expressions of policies and match conditions may read, and what they have to give.
//!
//! Validation, enforcement and a policy's status all compile through here, so they agree on what is an error.

mod policy;
mod type_check;
mod variables;

use std::collections::HashSet;

use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Problem;
use kubeloom_api::value::Value;
use kubeloom_cel::{CompileError, Environment, Program, Type};

pub use policy::{PolicyExpressions, Validation};
pub use type_check::{Subject, type_warnings};
pub use variables::{NAMESPACE_OBJECT, OBJECT, OLD_OBJECT, PARAMS, REQUEST, VARIABLES};

use crate::Field;

/// An expression that has been compiled, or has failed to. An earlier release may have stored one that fails.
pub struct Expression {
    /// As it was written.
    pub source: String,
    compiled: Result<Program, CompileError>,
    /// The types that its result may have. With none, it may have any.
    wanted: &'static [Type],
}

const BOOL: &[Type] = &[Type::BOOL];

impl Expression {
    /// The `matchConditions` of a webhook.
    pub fn conditions(conditions: &Value) -> Vec<Self> {
        Self::conditions_in(conditions, &variables::of_request(&Type::DYN, None).with_authorizer())
    }

    fn conditions_in(conditions: &Value, environment: &Environment) -> Vec<Self> {
        conditions.items().iter().map(|it| Self::trimmed(it["expression"].text(), environment, BOOL)).collect()
    }

    fn new(source: &str, environment: &Environment, wanted: &'static [Type]) -> Self {
        Self { source: source.into(), compiled: Program::compile(source, environment), wanted }
    }

    /// In some fields, upstream counts an error's column from the first character that is not white space.
    fn trimmed(source: &str, environment: &Environment, wanted: &'static [Type]) -> Self {
        Self { source: source.into(), ..Self::new(source.trim(), environment, wanted) }
    }

    /// Its program, whatever the type of the result.
    pub fn compiled(&self) -> Result<&Program, &CompileError> {
        self.compiled.as_ref()
    }

    /// Its program, or why it cannot be run. A result of type `dyn` is not taken on trust.
    pub fn program(&self) -> Result<&Program, String> {
        let program = self.compiled().map_err(ToString::to_string)?;
        let found = program.result_type();
        match self.wanted {
            wanted if wanted.is_empty() || wanted.contains(found) => Ok(program),
            [only] => Err(format!("must evaluate to {only} but got {found}")),
            several => {
                let names = Vec::from_iter(several.iter().map(Type::to_string));
                Err(format!("must evaluate to one of [{}] but got {found}", names.join(" ")))
            }
        }
    }
}

/// The expressions that did not compile before an update either. It may keep them, so that the rest can be edited.
pub(crate) struct Tolerated(HashSet<(String, String)>);

impl Tolerated {
    pub fn among<'a>(stored: impl IntoIterator<Item = &'a Expression>) -> Self {
        Self(stored.into_iter().filter_map(|it| Some((it.source.clone(), it.program().err()?))).collect())
    }

    /// Reports at `field` what is wrong with `expression`, unless that is nothing new.
    pub fn check(&self, field: Field<'_>, expression: &Expression) {
        let Err(why) = expression.program() else { return };
        match expression.compiled() {
            _ if self.0.contains(&(expression.source.clone(), why.clone())) => {}
            Err(CompileError::Unrunnable(_)) => field.report(Problem::Internal, why),
            _ => field.invalid(why),
        }
    }
}
