//! Running a program over the values of its variables.

use std::sync::Arc;

use kube_cel::cel::objects::OptionalValue;
use kube_cel::cel::{Context, ExecutionError, Value as Cel};
use serde_json::Value;

use crate::convert::convert;
use crate::functions::FUNCTIONS;
use crate::meter::Meter;
use crate::program::Program;
use crate::types::Variable;

/// What one run may cost.
const RUN_BUDGET: u64 = 1_000_000;
/// The interpreter recurses, and unoptimised it takes about 70 KiB for a level with the calls that meter it.
const STACK_PER_LEVEL: usize = 128 << 10;

/// The values of variables, converted once for any number of programs.
pub struct Scope(Context<'static>);

impl Default for Scope {
    fn default() -> Self {
        Self(FUNCTIONS.new_inner_scope())
    }
}

impl Scope {
    /// Gives `variable` a value, in place of any that it had.
    pub fn bind(&mut self, variable: Variable<'_>, value: &Value) {
        let value = match convert(value, variable.ty) {
            plain if !variable.is_optional => plain,
            Cel::Null => Cel::Opaque(Arc::new(OptionalValue::none())),
            present => Cel::Opaque(Arc::new(OptionalValue::of(present))),
        };
        self.0.add_variable_from_value(variable.name, value);
    }

    /// Evaluates `program`, and takes its cost from `budget` whether or not it fails.
    pub fn run(&self, program: &Program, budget: &mut u64) -> Result<Output, Failure> {
        let meter = Meter::new(RUN_BUDGET.min(*budget));
        let mut context = self.0.new_inner_scope();
        context.set_variable_resolver(&meter);
        let stack = (program.depth + 2) * STACK_PER_LEVEL;
        let outcome = stacker::maybe_grow(stack, stack, || context.resolve(&program.expression));
        *budget = budget.saturating_sub(meter.spent());
        match outcome {
            _ if meter.has_run_out() => Err(Failure::TooCostly),
            Ok(value) => Ok(Output(value)),
            Err(ExecutionError::NoSuchKey(key)) => Err(Failure::Error(format!("no such key: {key}"))),
            Err(error) => Err(Failure::Error(error.to_string())),
        }
    }
}

/// What a program gave.
#[derive(Debug)]
pub struct Output(Cel);

impl Output {
    /// Its value, if it is a `bool`.
    pub fn as_bool(&self) -> Option<bool> {
        if let Cel::Bool(flag) = self.0 { Some(flag) } else { None }
    }

    /// Its value, if it is a `string`.
    pub fn as_str(&self) -> Option<&str> {
        if let Cel::String(text) = &self.0 { Some(text) } else { None }
    }
}

/// Why a program gave nothing.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// It met an error, such as an absent field.
    #[error("{0}")]
    Error(String),
    /// It used up the caller's budget, or what one run may take: a cost of 1,000,000, or 64 MiB.
    #[error("actual cost limit exceeded")]
    TooCostly,
}
