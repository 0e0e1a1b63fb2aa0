//! Arithmetic, comparison, `in` and `size`.

use std::cmp::Ordering;

use super::arguments::argument;
use super::{
    A, Arguments, B, BOOL, BYTES, DOUBLE, DURATION, INT, Library, Price, Run, STRING, TIMESTAMP, UINT, built_in,
};
use crate::meter::{Failure, Meter};
use crate::types::{Kind, Type};
use crate::value::{Instant, Outcome, Value};

pub fn declare(library: &mut Library) {
    let (list, map) = (Type::list(A), Type::map(A, B));
    library.function("_?_:_", [BOOL, A, A], A, built_in);
    library.function("_[_]", [list.clone(), INT], A, built_in);
    library.function("_[_]", [map.clone(), A], B, built_in);
    library.function("cel.@mapInsert", [map.clone(), map.clone()], map.clone(), built_in);
    library.function("!_", [BOOL], BOOL, |call| argument!(call, 0, Value::Bool(flag) => Value::Bool(!flag))).shared();
    library
        .function("_==_", [A, A], BOOL, |call| call.value(0)?.equals(call.value(1)?, call.meter).map(Value::Bool))
        .priced(Price::Equal);
    library
        .function("_!=_", [A, A], BOOL, |call| Ok(Value::Bool(!call.value(0)?.matches(call.value(1)?, call.meter)?)))
        .priced(Price::Compare);
    library.function("@in", [A, list.clone()], BOOL, contains).shared().priced(Price::Member);
    library.function("@in", [A, map.clone()], BOOL, contains).shared();
    for ty in [BYTES, list, map, STRING] {
        library.function("size", [ty.clone()], INT, size).shared();
        library.method("size", [ty], INT, size).shared();
    }
    declare_arithmetic(library);
    declare_comparisons(library);
}

fn declare_arithmetic(library: &mut Library) {
    let plus: Run = |call| add(call.value(0)?, call.value(1)?, call.meter);
    let closed: [(_, _, &[Type]); 5] = [
        ("_+_", plus, &[BYTES, DOUBLE, DURATION, INT, Type::list(A), STRING, UINT]),
        ("_-_", subtract, &[DOUBLE, DURATION, INT, UINT]),
        ("_*_", |call| arithmetic("_*_", call.value(0)?, call.value(1)?), &[DOUBLE, INT, UINT]),
        ("_/_", |call| arithmetic("_/_", call.value(0)?, call.value(1)?), &[DOUBLE, INT, UINT]),
        ("_%_", |call| arithmetic("_%_", call.value(0)?, call.value(1)?), &[INT, UINT]),
    ];
    for (name, run, types) in closed {
        for ty in types {
            library.function(name, [ty.clone(), ty.clone()], ty.clone(), run).shared().priced(match ty.kind {
                Kind::String | Kind::Bytes => Price::Concat,
                Kind::List => Price::Append,
                _ => Price::Flat(1),
            });
        }
    }
    library.function("_+_", [DURATION, TIMESTAMP], TIMESTAMP, plus).shared();
    library.function("_+_", [TIMESTAMP, DURATION], TIMESTAMP, plus).shared();
    library.function("_-_", [TIMESTAMP, DURATION], TIMESTAMP, subtract).shared();
    library.function("_-_", [TIMESTAMP, TIMESTAMP], DURATION, subtract).shared();
    library.function("-_", [DOUBLE], DOUBLE, negate).shared();
    library.function("-_", [INT], INT, negate).shared();
}

fn declare_comparisons(library: &mut Library) {
    let comparisons: [(_, Run); 4] = [
        ("_<_", |call| compare("_<_", call, Ordering::is_lt)),
        ("_<=_", |call| compare("_<=_", call, Ordering::is_le)),
        ("_>_", |call| compare("_>_", call, Ordering::is_gt)),
        ("_>=_", |call| compare("_>=_", call, Ordering::is_ge)),
    ];
    for (name, run) in comparisons {
        let numbers = [INT, UINT, DOUBLE].map(|left| [INT, UINT, DOUBLE].map(|right| [left.clone(), right]));
        let others = [STRING, BYTES, TIMESTAMP, DURATION].map(|ty| [ty.clone(), ty]);
        for pair in [[BOOL, BOOL]].into_iter().chain(numbers.into_iter().flatten()).chain(others) {
            let price =
                if matches!(pair[0].kind, Kind::String | Kind::Bytes) { Price::Compare } else { Price::Flat(1) };
            library.function(name, pair, BOOL, run).shared().priced(price);
        }
    }
}

/// The error of an operator that its first operand does not have at all. For some types upstream does not name it.
pub(super) fn lacks(operand: &Value<'_>, name: &str) -> Failure {
    match operand {
        Value::String(_) | Value::Duration(_) | Value::Timestamp(_) => Failure::no_overload(),
        _ => Failure::Error(format!("no such overload: {name}")),
    }
}

fn int<'a>(number: i128, wrap: fn(i64) -> Value<'a>) -> Outcome<'a> {
    number.try_into().map(wrap).map_err(|_| Failure::new("integer overflow"))
}

fn later<'a>(instant: &Instant, nanos: i128) -> Outcome<'a> {
    instant.plus(nanos).map(Value::Timestamp).ok_or_else(|| Failure::new("timestamp overflow"))
}

pub(super) fn add<'a>(left: &Value<'a>, right: &Value<'a>, meter: &Meter) -> Outcome<'a> {
    match (left, right) {
        (Value::String(left), Value::String(right)) => {
            meter.build(left.len() + right.len()).map(|()| [&**left, right].concat().into())
        }
        (Value::Bytes(left), Value::Bytes(right)) => {
            meter.build(left.len() + right.len()).map(|()| Value::Bytes([&**left, right].concat().into()))
        }
        (Value::List(left), Value::List(right)) => left.concat(right, meter),
        (Value::Duration(left), Value::Duration(right)) => int(i128::from(*left) + i128::from(*right), Value::Duration),
        (Value::Timestamp(instant), Value::Duration(nanos)) | (Value::Duration(nanos), Value::Timestamp(instant)) => {
            later(instant, (*nanos).into())
        }
        (Value::Bytes(_) | Value::List(_), _) => Err(Failure::no_overload()),
        _ => arithmetic("_+_", left, right),
    }
}

fn subtract<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    match (call.value(0)?, call.value(1)?) {
        (Value::Duration(left), Value::Duration(right)) => int(i128::from(*left) - i128::from(*right), Value::Duration),
        (Value::Timestamp(instant), Value::Duration(nanos)) => later(instant, -i128::from(*nanos)),
        (Value::Timestamp(left), Value::Timestamp(right)) => {
            int(left.total_nanos() - right.total_nanos(), Value::Duration)
        }
        (left, right) => arithmetic("_-_", left, right),
    }
}

fn arithmetic<'a>(name: &str, left: &Value<'a>, right: &Value<'a>) -> Outcome<'a> {
    let whole = |left: i128, right: i128| match name {
        "_+_" => Ok(left + right),
        "_-_" => Ok(left - right),
        "_*_" => Ok(left.saturating_mul(right)),
        "_/_" => left.checked_div(right).ok_or_else(|| Failure::new("division by zero")),
        _ if (left, right) == (i64::MIN.into(), -1) => Err(Failure::new("integer overflow")),
        _ => left.checked_rem(right).ok_or_else(|| Failure::new("modulus by zero")),
    };
    match (left, right) {
        (Value::Int(left), Value::Int(right)) => int(whole((*left).into(), (*right).into())?, Value::Int),
        (Value::Uint(left), Value::Uint(right)) => (whole((*left).into(), (*right).into())?.try_into())
            .map(Value::Uint)
            .map_err(|_| Failure::new("unsigned integer overflow")),
        (Value::Double(_), _) if name == "_%_" => Err(lacks(left, name)),
        (Value::Double(left), Value::Double(right)) => Ok(Value::Double(match name {
            "_+_" => left + right,
            "_-_" => left - right,
            "_*_" => left * right,
            _ => left / right,
        })),
        _ if left.as_double().is_some() => Err(Failure::no_overload()),
        _ => Err(lacks(left, name)),
    }
}

fn negate<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    match call.value(0)? {
        Value::Int(number) => int(-i128::from(*number), Value::Int),
        Value::Duration(nanos) => int(-i128::from(*nanos), Value::Duration),
        Value::Double(number) => Ok(Value::Double(-number)),
        Value::Bool(_) => Err(Failure::no_overload()),
        other => Err(lacks(other, "-_")),
    }
}

fn compare<'a>(name: &str, call: &Arguments<'_, 'a>, holds: fn(Ordering) -> bool) -> Outcome<'a> {
    let (left, right) = (call.value(0)?, call.value(1)?);
    let is_nan = |value: &Value<'_>| value.as_double().is_some_and(f64::is_nan);
    match left.order(right) {
        Some(order) => Ok(Value::Bool(holds(order))),
        None if !left.is_ordered() => Err(lacks(left, name)),
        None if is_nan(left) || (left.as_double().is_some() && is_nan(right)) => {
            Err(Failure::new("NaN values cannot be ordered"))
        }
        None => Err(Failure::no_overload()),
    }
}

fn contains<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    match call.value(1)? {
        Value::List(list) => list.contains(call.value(0)?, call.meter).map(Value::Bool),
        Value::Map(map) => Ok(Value::Bool(map.get(call.value(0)?, call.meter)?.is_some())),
        _ => Err(Failure::no_overload()),
    }
}

fn size<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    match call.value(0)? {
        sized @ (Value::String(_) | Value::Bytes(_) | Value::List(_) | Value::Map(_)) => {
            Ok(Value::Int(sized.size() as i64))
        }
        other => Err(lacks(other, "size")),
    }
}
