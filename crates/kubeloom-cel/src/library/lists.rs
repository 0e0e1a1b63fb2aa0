//! Kubernetes' functions of lists, and lists as sets.

use std::cmp::Ordering;

use super::operators::add;
use super::{A, Arguments, BOOL, BYTES, DOUBLE, DURATION, INT, Library, Price, Run, STRING, TIMESTAMP, UINT};
use crate::meter::Failure;
use crate::types::Type;
use crate::value::{Outcome, Value};

pub fn declare(library: &mut Library) {
    let mut method = |name, parameters: &[Type], result, run: Run| {
        library.method(name, parameters, result, run).priced(Price::Traverse);
    };
    for ty in [INT, UINT, DOUBLE, BOOL, DURATION, TIMESTAMP, STRING, BYTES] {
        let list = [Type::list(ty.clone())];
        method("isSorted", &list, BOOL, is_sorted);
        method("min", &list, ty.clone(), |call| extreme(call, "min", Ordering::Greater));
        method("max", &list, ty, |call| extreme(call, "max", Ordering::Less));
    }
    method("sum", &[Type::list(INT)], INT, |call| sum(call, Value::Int(0)));
    method("sum", &[Type::list(UINT)], UINT, |call| sum(call, Value::Uint(0)));
    method("sum", &[Type::list(DOUBLE)], DOUBLE, |call| sum(call, Value::Double(0.0)));
    method("sum", &[Type::list(DURATION)], DURATION, |call| sum(call, Value::Duration(0)));
    method("indexOf", &[Type::list(A), A], INT, |call| position(call, 0..call.list(0)?.len()));
    method("lastIndexOf", &[Type::list(A), A], INT, |call| position(call, (0..call.list(0)?.len()).rev()));

    let sets: [(_, _, Run); 3] = [
        ("sets.contains", 1, |call| covers(call, 0, 1).map(Value::Bool)),
        ("sets.equivalent", 2, |call| Ok(Value::Bool(covers(call, 0, 1)? && covers(call, 1, 0)?))),
        ("sets.intersects", 1, intersects),
    ];
    for (name, passes, run) in sets {
        library.function(name, [Type::list(A), Type::list(A)], BOOL, run).priced(Price::Sets(passes));
    }
}

fn ordered(item: Outcome<'_>) -> Outcome<'_> {
    item.and_then(|item| if item.is_ordered() { Ok(item) } else { Err(Failure::no_overload()) })
}

fn is_sorted<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    let mut previous = Value::Null;
    for item in call.list(0)?.iter().map(ordered) {
        let item = item?;
        if previous.order(&item) == Some(Ordering::Greater) {
            return Ok(Value::Bool(false));
        }
        previous = item;
    }
    Ok(Value::Bool(true))
}

fn extreme<'a>(call: &Arguments<'_, 'a>, name: &str, loses: Ordering) -> Outcome<'a> {
    let mut items = call.list(0)?.iter().map(ordered);
    let first = items.next().ok_or_else(|| Failure::Error(format!("{name} called on empty list")))??;
    items.try_fold(first, |best, item| item.map(|item| if best.order(&item) == Some(loses) { item } else { best }))
}

fn sum<'a>(call: &Arguments<'_, 'a>, zero: Value<'a>) -> Outcome<'a> {
    call.list(0)?.iter().try_fold(zero, |total, item| add(&total, &item?, call.meter))
}

fn position<'a>(call: &Arguments<'_, 'a>, indices: impl Iterator<Item = usize>) -> Outcome<'a> {
    for index in indices {
        if let Some(Ok(item)) = call.list(0)?.get(index)
            && item.matches(call.value(1)?, call.meter)?
        {
            return Ok(Value::Int(index as i64));
        }
    }
    Ok(Value::Int(-1))
}

/// Whether the list at `whole` has every item of that at `part`.
fn covers(call: &Arguments<'_, '_>, whole: usize, part: usize) -> Result<bool, Failure> {
    for item in call.list(part)?.iter() {
        if !call.list(whole)?.contains(&item?, call.meter)? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn intersects<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    call.meter.step(call.list(0)?.len())?;
    for item in call.list(0)?.iter() {
        match call.list(1)?.contains(&item?, call.meter) {
            Ok(true) => return Ok(Value::Bool(true)),
            Err(failure) if failure.is_fatal() => return Err(failure),
            _ => {}
        }
    }
    Ok(Value::Bool(false))
}
