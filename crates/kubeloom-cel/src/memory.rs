//! A bound on the memory that a run builds, which its cost does not give: thirty doublings cost next to nothing.
//!
//! The interpreter has no hook for this, so what can make a value larger than its inputs is wrapped in a call that
//! pays for the bytes. What can more than double them pays beforehand.

use std::mem::take;

use kube_cel::cel::common::ast::operators::ADD;
use kube_cel::cel::common::ast::{CallExpr, EntryExpr, Expr, LiteralValue};
use kube_cel::cel::extractors::Arguments;
use kube_cel::cel::objects::{Key, OptionalValue};
use kube_cel::cel::{Context, ExecutionError, FunctionContext, IdedExpr, ResolveResult, Value as Cel};

use crate::meter::pay_bytes;
use crate::tree::{call, call_method, text};

/// What any value takes, apart from its contents.
const SLOT: usize = 32;
/// A literal up to this long is left to the cost of the loop that repeats it.
const SHORT_LITERAL: usize = 256;
/// No function takes more, but those that take any number.
const FEW_ARGUMENTS: usize = 3;

const PAY_FOR_VALUE: &str = "@value";
const PAY_FOR_METHOD: &str = "@method";

pub fn add_functions(context: &mut Context<'_>) {
    context.add_function(PAY_FOR_VALUE, pay_for_value);
    context.add_function(PAY_FOR_METHOD, pay_for_method);
}

/// Makes `node` pay for what it builds. Its operands already do.
pub fn meter(node: &mut IdedExpr) {
    match &mut node.expr {
        Expr::List(list) => list.elements.iter_mut().for_each(meter_value),
        Expr::Map(map) => {
            for entry in &mut map.entries {
                if let EntryExpr::MapEntry(entry) = &mut entry.expr {
                    [&mut entry.key, &mut entry.value].into_iter().for_each(meter_value);
                }
            }
        }
        Expr::Call(CallExpr { args, .. }) if args.len() > FEW_ARGUMENTS => args.iter_mut().for_each(meter_value),
        Expr::Call(CallExpr { func_name, target, args }) => match (func_name.as_str(), target) {
            // A macro's result grows by items that have been paid for.
            (ADD, _) if args.first().is_some_and(is_accumulator) => {}
            (ADD | "encode" | "quote", _) => meter_value(node),
            (name @ ("findAll" | "format" | "join" | "replace" | "split"), target) => {
                let subject = target.as_deref_mut().map(take);
                *node = call(PAY_FOR_METHOD, [text(name)].into_iter().chain(subject).chain(take(args)).collect());
            }
            _ => {}
        },
        _ => {}
    }
}

fn is_accumulator(node: &IdedExpr) -> bool {
    matches!(&node.expr, Expr::Ident(name) if name.starts_with('@'))
}

fn meter_value(node: &mut IdedExpr) {
    let is_small = match &node.expr {
        Expr::Literal(LiteralValue::String(literal)) => literal.inner().len() <= SHORT_LITERAL,
        Expr::Literal(literal) => !matches!(literal, LiteralValue::Bytes(_)),
        _ => false,
    };
    if !is_small {
        *node = call(PAY_FOR_VALUE, vec![take(node)]);
    }
}

fn pay(context: &FunctionContext<'_, '_>, bytes: usize) -> Result<(), ExecutionError> {
    match context.ptx.resolve(&pay_bytes(bytes))? {
        Cel::Bool(true) => Ok(()),
        _ => Err(context.error("out of memory")),
    }
}

fn pay_for_value(context: &FunctionContext<'_, '_>, value: Cel) -> ResolveResult {
    pay(context, weight(&value)).map(|()| value)
}

/// Takes a method's name, its subject and its arguments, and calls it once its result is paid for.
fn pay_for_method(context: &FunctionContext<'_, '_>, Arguments(all): Arguments) -> ResolveResult {
    let [Cel::String(name), values @ ..] = all.as_slice() else { return Err(ExecutionError::NoSuchOverload) };
    pay(context, growth(name, values).saturating_add(values.iter().map(weight).sum()))?;
    call_method(context.ptx, name, values)
}

/// By how much a method's result can be larger than its operands.
fn growth(method: &str, operands: &[Cel]) -> usize {
    use Cel::{List, String as Text};
    match (method, operands) {
        ("findAll", [Text(subject), ..]) => subject.len().saturating_mul(SLOT),
        ("format", [Text(template), ..]) => template.split("%.").skip(1).map(precision).fold(0, usize::saturating_add),
        ("join", [List(items), Text(separator)]) => items.len().saturating_mul(separator.len()),
        ("replace", [Text(subject), Text(old), Text(new), ..]) => {
            subject.matches(old.as_str()).count().saturating_mul(new.len())
        }
        ("split", [Text(subject), Text(separator), ..]) => {
            subject.matches(separator.as_str()).count().saturating_mul(SLOT)
        }
        _ => 0,
    }
}

/// The number that `clause` starts with.
fn precision(clause: &str) -> usize {
    clause.split(|c: char| !c.is_ascii_digit()).next().and_then(|digits| digits.parse().ok()).unwrap_or_default()
}

fn weight(value: &Cel) -> usize {
    let key_weight = |key: &Key| if let Key::String(text) = key { SLOT + text.len() } else { SLOT };
    SLOT + match value {
        Cel::String(text) => text.len(),
        Cel::Bytes(bytes) => bytes.len(),
        Cel::List(items) => items.iter().map(weight).sum(),
        Cel::Map(entries) => entries.map.iter().map(|(key, value)| key_weight(key) + weight(value)).sum(),
        Cel::Opaque(opaque) => opaque.downcast_ref().and_then(OptionalValue::value).map_or(0, weight),
        _ => 0,
    }
}
