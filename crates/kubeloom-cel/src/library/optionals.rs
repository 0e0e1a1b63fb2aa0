//! Values that may be absent.

use super::arguments::argument;
use super::{A, Arguments, B, BOOL, INT, Library, built_in};
use crate::meter::Failure;
use crate::types::Type;
use crate::value::{Instant, List, Outcome, Value};

pub fn declare(library: &mut Library) {
    let (maybe, list) = (|| Type::optional(A), || Type::list(A));
    for (container, key) in [(list(), INT), (Type::map(B, A), B)] {
        library.function("_[?_]", [container.clone(), key.clone()], maybe(), built_in);
        for name in ["_[?_]", "_[_]"] {
            library.function(name, [Type::optional(container.clone()), key.clone()], maybe(), built_in);
        }
    }
    library.method("or", [maybe(), maybe()], maybe(), built_in);
    library.method("orValue", [maybe(), A], A, built_in);
    library.function("optional.none", [], maybe(), |_| Value::optional(None));
    library.function("optional.of", [A], maybe(), |call| Value::optional(Some(call.value(0)?.clone())));
    library.function("optional.ofNonZeroValue", [A], maybe(), |call| {
        Value::optional(Some(call.value(0)?).filter(|value| !is_zero(value)).cloned())
    });
    library.method(
        "hasValue",
        [maybe()],
        BOOL,
        |call| argument!(call, 0, Value::Optional(held) => Value::Bool(held.is_some())),
    );
    library.method("value", [maybe()], A, |call| {
        argument!(call, 0, Value::Optional(held) => held.as_deref().cloned())?
            .ok_or_else(|| Failure::new("optional.none() dereference"))
    });
    library.method("first", [list()], maybe(), |call| Value::optional(call.list(0)?.iter().next().transpose()?));
    library.method("last", [list()], maybe(), |call| Value::optional(call.list(0)?.iter().next_back().transpose()?));
    library.function("optional.unwrap", [Type::list(maybe())], list(), unwrap);
    library.method("unwrapOpt", [Type::list(maybe())], list(), unwrap);
}

/// A declared list or map never is, even when it is empty.
fn is_zero(value: &Value<'_>) -> bool {
    match value {
        Value::Null | Value::Bool(false) | Value::Duration(0) => true,
        Value::String(text) => text.is_empty(),
        Value::Bytes(bytes) => bytes.is_empty(),
        Value::Timestamp(instant) => instant.in_utc() == Instant::FIRST,
        Value::List(list) => list.ty.is_none() && list.len() == 0,
        Value::Map(map) => map.ty.is_none() && map.len() == 0,
        other => other.as_double() == Some(0.0),
    }
}

fn unwrap<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    call.meter.step(call.list(0)?.len())?;
    let held = call.list(0)?.iter().filter_map(|item| match item {
        Ok(Value::Optional(held)) => held.as_deref().cloned().map(Ok),
        other => Some(other.and_then(|other| Err(Failure::Error(format!("value {other} is not optional"))))),
    });
    List::collect(held, call.meter)
}
