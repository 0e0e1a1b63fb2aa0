//! Running a compiled rule: its functions, its variables and its cost.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kube_cel::KubeCelExt;
use kube_cel::cel::common::ast::{CallExpr, Expr, LiteralValue};
use kube_cel::cel::context::VariableResolver;
use kube_cel::cel::objects::OptionalValue;
use kube_cel::cel::{Context, ExecutionError, IdedExpr, ResolveResult, Value as Cel};
use serde_json::Value;

use super::{Program, library, macros, memory};
use crate::custom::place::Place;
use crate::custom::{Schema, formats};

/// What one rule may cost.
const RULE_BUDGET: u64 = 1_000_000;
/// The interpreter recurses, and unoptimised it takes about 70 KiB for a level with the calls that meter it.
const STACK_PER_LEVEL: usize = 128 << 10;
/// Reading a variable of this name and a number pays that much, and says whether it could be paid.
pub const METER: &str = "@cost";
/// The interpreter has no type values, so these stand for their own names, as what `type` gives does.
pub const TYPE_NAMES: [&str; 9] = ["bool", "bytes", "double", "int", "list", "map", "null_type", "string", "uint"];

static FUNCTIONS: LazyLock<Context<'static>> = LazyLock::new(|| {
    let mut context = Context::default().with_all();
    library::add_functions(&mut context);
    macros::add_functions(&mut context);
    memory::add_functions(&mut context);
    context
});

pub enum Failure {
    Error(String),
    TooCostly,
}

/// The variables of the rules at one place.
pub struct Scope(Context<'static>);

impl Scope {
    pub fn new(place: &Place<'_>) -> Self {
        let mut context = FUNCTIONS.new_inner_scope();
        context.add_variable_from_value("self", convert(place.value, Some(place.schema)));
        Self(context)
    }

    /// Sets `oldSelf`, and says whether a rule that reads it can run.
    pub fn bind_old(&mut self, place: &Place<'_>, optional: bool) -> bool {
        let old = place.old.filter(|old| !old.is_null()).map(|old| convert(old, Some(place.schema)));
        let old = match optional {
            true => Some(Cel::Opaque(Arc::new(old.map_or_else(OptionalValue::none, OptionalValue::of)))),
            false => old,
        };
        old.map(|old| self.0.add_variable_from_value("oldSelf", old)).is_some()
    }

    /// Evaluates `program`, and takes its cost from `budget`.
    pub fn run(&self, program: &Program, budget: &mut u64) -> Result<Cel, Failure> {
        let meter = Meter { spent: AtomicU64::new(1), built: AtomicU64::new(0), limit: RULE_BUDGET.min(*budget) };
        let mut context = self.0.new_inner_scope();
        context.set_variable_resolver(&meter);
        let stack = (program.depth + 2) * STACK_PER_LEVEL;
        let outcome = stacker::maybe_grow(stack, stack, || context.resolve(&program.expression));
        let spent = meter.spent.load(Relaxed);
        *budget = budget.saturating_sub(spent);
        match outcome {
            _ if spent >= meter.limit => Err(Failure::TooCostly),
            Ok(value) => Ok(value),
            Err(ExecutionError::NoSuchKey(key)) => Err(Failure::Error(format!("no such key: {key}"))),
            Err(error) => Err(Failure::Error(error.to_string())),
        }
    }
}

struct Meter {
    spent: AtomicU64,
    limit: u64,
    /// In bytes.
    built: AtomicU64,
}

impl VariableResolver for Meter {
    fn resolve(&self, variable: &str) -> Option<Cel> {
        if let Some(bytes) = variable.strip_prefix(memory::METER) {
            let bytes = bytes.parse::<u64>().ok()?.min(memory::BUDGET + 1);
            let fits = self.built.fetch_add(bytes, Relaxed) + bytes <= memory::BUDGET;
            if !fits {
                self.spent.fetch_max(self.limit, Relaxed);
            }
            return Some(Cel::Bool(fits));
        }
        let cost = variable.strip_prefix(METER)?.parse().ok()?;
        Some(Cel::Bool(self.spent.fetch_add(cost, Relaxed) < self.limit))
    }
}

/// `value` with the CEL types that its schema gives it.
fn convert(value: &Value, schema: Option<&Schema>) -> Cel {
    match value {
        Value::Null => Cel::Null,
        Value::Bool(flag) => Cel::Bool(*flag),
        Value::Number(number) => match number.as_i64().filter(|_| schema.is_none_or(|own| own.ty != "number")) {
            Some(whole) => Cel::Int(whole),
            None => Cel::Float(number.as_f64().unwrap_or_default()),
        },
        Value::String(text) => {
            schema.and_then(|own| formatted(text, &own.limits.format)).unwrap_or_else(|| text.as_str().into())
        }
        Value::Array(items) => {
            let schema = schema.and_then(|own| own.items.as_deref());
            Cel::List(Arc::new(items.iter().map(|item| convert(item, schema)).collect()))
        }
        Value::Object(entries) => {
            let entry =
                |(key, value): (&String, _)| (key.clone(), convert(value, schema.and_then(|own| own.child(key))));
            // A field that is null counts as absent, but a map's entry does not.
            let is_present = |(key, value): &(&String, &Value)| {
                !value.is_null() || schema.is_none_or(|own| !own.properties.contains_key(*key))
            };
            entries.iter().filter(is_present).map(entry).collect::<HashMap<_, _>>().into()
        }
    }
}

fn formatted(source: &str, format: &str) -> Option<Cel> {
    let (function, argument) = match format {
        "byte" => return STANDARD.decode(source).ok().map(Cel::from),
        "date" => ("timestamp", format!("{source}T00:00:00Z")),
        "date-time" => ("timestamp", source.to_owned()),
        "duration" => ("duration", format!("{}ns", formats::duration(source)?.as_nanos())),
        _ => return None,
    };
    FUNCTIONS.resolve(&call(function, vec![text(&argument)])).ok()
}

/// The interpreter does not list its functions, but says so when it is asked to call one that it lacks.
pub fn has_function(name: &str) -> bool {
    let outcome = FUNCTIONS.resolve(&call(name, vec![text(""); 3]));
    !matches!(outcome, Err(ExecutionError::UndeclaredReference(_)))
}

pub fn call(function: &str, args: Vec<IdedExpr>) -> IdedExpr {
    IdedExpr { id: 0, expr: Expr::Call(CallExpr { func_name: function.to_owned(), target: None, args }) }
}

pub fn variable(name: String) -> IdedExpr {
    IdedExpr { id: 0, expr: Expr::Ident(name) }
}

pub fn text(literal: &str) -> IdedExpr {
    IdedExpr { id: 0, expr: Expr::Literal(LiteralValue::String(literal.into())) }
}

/// Calls a function of `context` as a method of the first of `values`.
pub fn call_method(context: &Context<'_>, name: &str, values: &[Cel]) -> ResolveResult {
    let mut scope = context.new_inner_scope();
    let mut operands = values.iter().enumerate().map(|(index, value)| {
        scope.add_variable_from_value(format!("@{index}"), value.clone());
        variable(format!("@{index}"))
    });
    let method =
        CallExpr { func_name: name.to_owned(), target: operands.next().map(Box::new), args: operands.collect() };
    scope.resolve(&IdedExpr { id: 0, expr: Expr::Call(method) })
}
