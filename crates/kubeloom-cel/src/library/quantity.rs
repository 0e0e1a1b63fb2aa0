//! Quantities such as `1.5Gi`.

use std::sync::Arc;

use kubeloom_api::quantity::Quantity as Amount;

use super::arguments::argument;
use super::{Arguments, BOOL, DOUBLE, INT, Library, Price, STRING};
use crate::meter::Failure;
use crate::types::Type;
use crate::value::{Outcome, Quantity, Value};

const OWN: Type = Type::QUANTITY;
const NANO: i32 = -9;

pub fn declare(library: &mut Library) {
    library
        .function("quantity", [STRING], OWN, |call| Ok(Value::Quantity(Arc::new(parse(call.text(0)?)?))))
        .priced(Price::Scan);
    library
        .function("isQuantity", [STRING], BOOL, |call| Ok(Value::Bool(parse(call.text(0)?).is_ok())))
        .priced(Price::Scan);
    library
        .function("sign", [OWN], INT, |call| Ok(Value::Int(quantity(call, 0)?.amount.cmp(&Amount::default()) as i64)));
    library.method("isGreaterThan", [OWN, OWN], BOOL, |call| Ok(Value::Bool(order(call)? > 0)));
    library.method("isLessThan", [OWN, OWN], BOOL, |call| Ok(Value::Bool(order(call)? < 0)));
    library.method("compareTo", [OWN, OWN], INT, |call| order(call).map(Value::Int));
    library.method("isInteger", [OWN], BOOL, |call| Ok(Value::Bool(integer(&quantity(call, 0)?).is_some())));
    library.method("asInteger", [OWN], INT, |call| {
        integer(&quantity(call, 0)?).map(Value::Int).ok_or_else(|| Failure::new("cannot convert value to integer"))
    });
    library.method("asApproximateFloat", [OWN], DOUBLE, |call| Ok(Value::Double(approximate(&quantity(call, 0)?))));
    for other in [OWN, INT] {
        library.method("add", [OWN, other.clone()], OWN, |call| combine(call, |right| right));
        library.method("sub", [OWN, other], OWN, |call| combine(call, |right| -right));
    }
}

/// The argument at `index`, which may be an int.
fn quantity(call: &Arguments<'_, '_>, index: usize) -> Result<Quantity, Failure> {
    let whole = |units| Quantity { amount: Amount::from_int(units), scale: Some(0), is_computed: false };
    call.int(index).map(whole).or_else(|_| argument!(call, index, Value::Quantity(quantity) => **quantity))
}

fn parse(text: &str) -> Result<Quantity, Failure> {
    let amount = text.parse().map_err(Failure::new)?;
    let unsigned = text.trim_start_matches(['+', '-']).trim_start_matches('0');
    let (number, suffix) = unsigned.split_at(unsigned.find(char::is_alphabetic).unwrap_or(unsigned.len()));
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits = whole.len().max(1) + fraction.len();
    let scale = match suffix.strip_suffix('i') {
        Some(prefix) => "KMGTPE".find(prefix).filter(|power| fraction.is_empty() && digits + 3 * power < 12).map(|_| 0),
        None if digits > 18 => None,
        None => {
            let named = (NANO..)
                .step_by(3)
                .zip(["n", "u", "m", "", "k", "M", "G", "T", "P", "E"])
                .find(|(_, own)| *own == suffix);
            let power = named.map(|(power, _)| power).or_else(|| suffix[1..].parse().ok());
            power.and_then(|power| power.checked_sub(fraction.len() as i32)).filter(|scale| *scale >= NANO)
        }
    };
    Ok(Quantity { amount, scale, is_computed: false })
}

fn order(call: &Arguments<'_, '_>) -> Result<i64, Failure> {
    Ok(quantity(call, 0)?.amount.cmp(&quantity(call, 1)?.amount) as i64)
}

fn integer(quantity: &Quantity) -> Option<i64> {
    quantity.scale.filter(|scale| *scale >= 0).and(quantity.amount.digits_at(0))
}

/// The digits times a power of ten, which is rounded twice.
fn approximate(quantity: &Quantity) -> f64 {
    let compact = quantity.scale.and_then(|scale| Some((quantity.amount.digits_at(scale)? as f64, scale.into())));
    match compact.unwrap_or_else(|| quantity.amount.approximately()) {
        (0.0, _) => 0.0,
        (digits, scale @ ..=22) => digits * 10_f64.powi(scale as i32),
        // Repeated multiplication would miss the nearest float to a greater power.
        (digits, scale) => digits * format!("1e{scale}").parse().unwrap_or(f64::INFINITY),
    }
}

fn combine<'a>(call: &Arguments<'_, 'a>, signed: fn(Amount) -> Amount) -> Outcome<'a> {
    let (left, right) = (quantity(call, 0)?, quantity(call, 1)?);
    let amount = left.amount.exact_add(signed(right.amount));
    let amount = amount.ok_or_else(|| Failure::new("the result is a quantity of more than 38 significant digits"))?;
    let scale = left.scale.zip(right.scale).map(|(own, other)| match (left.amount.is_zero(), right.amount.is_zero()) {
        (_, true) => own,
        (true, _) => other,
        _ => own.min(other),
    });
    let scale = scale.filter(|scale| amount.digits_at(*scale).is_some());
    Ok(Value::Quantity(Arc::new(Quantity { amount, scale, is_computed: true })))
}
