//! From one type to another.

use kubeloom_api::go;
use kubeloom_api::time::go_duration;

use super::{A, Arguments, BOOL, BYTES, DOUBLE, DURATION, INT, Library, Price, Run, STRING, TIMESTAMP, UINT};
use crate::meter::Failure;
use crate::types::{Kind, Type};
use crate::value::{CIDR, IP, Instant, Outcome, Value};

/// Their calls on constants are made when a program is compiled.
pub const NAMES: [&str; 10] =
    ["bool", "bytes", "double", "duration", "dyn", "int", "string", "timestamp", "type", "uint"];

pub fn declare(library: &mut Library) {
    let printable = [BOOL, BYTES, DOUBLE, DURATION, INT, TIMESTAMP, UINT, Type::opaque(IP), Type::opaque(CIDR)];
    let conversions: [(_, _, &[Type], Run); 8] = [
        ("bool", BOOL, &[STRING], to_bool),
        ("bytes", BYTES, &[STRING], to_bytes),
        ("double", DOUBLE, &[INT, STRING, UINT], to_double),
        ("duration", DURATION, &[INT, STRING], to_duration),
        ("int", INT, &[DOUBLE, DURATION, STRING, TIMESTAMP, UINT], to_int),
        ("string", STRING, &printable, to_string),
        ("timestamp", TIMESTAMP, &[INT, STRING], to_timestamp),
        ("uint", UINT, &[DOUBLE, INT, STRING], to_uint),
    ];
    for (name, target, sources, run) in conversions {
        library.function(name, [target.clone()], target.clone(), |call| call.value(0).cloned());
        for source in sources {
            library.function(name, [source.clone()], target.clone(), run).priced(match (&source.kind, &target.kind) {
                (Kind::String, Kind::Bytes) => Price::ToBytes,
                (Kind::Bytes, Kind::String) => Price::FromBytes,
                _ => Price::Flat(1),
            });
        }
    }
    library.function("dyn", [A], Type::DYN, |call| call.value(0).cloned()).priced(Price::Dyn);
    library.function("type", [A], Type::generic(Kind::Type, [A]), |call| Ok(Value::Type(call.value(0)?.kind())));
}

/// `converted`, or the error of a value that does not convert.
fn or_refuse<'a>(converted: Option<Value<'a>>, call: &Arguments<'_, 'a>, target: &Type) -> Outcome<'a> {
    let source = call.value(0)?;
    converted
        .ok_or_else(|| Failure::Error(format!("type conversion error from '{}' to '{target}'", source.type_name())))
}

fn to_bool<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    or_refuse(go::boolean(call.text(0)?).map(Value::Bool), call, &BOOL)
}

fn to_bytes<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    let text = call.text(0)?;
    call.meter.build(text.len()).map(|()| Value::Bytes(text.as_bytes().into()))
}

fn to_double<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    // A number that is too large is an error, though infinity may be spelt out.
    let parse = |text: &str| {
        text.parse::<f64>()
            .ok()
            .filter(|number| number.is_finite() || !text.ends_with(|last: char| last.is_ascii_digit()))
    };
    let source = call.value(0)?;
    or_refuse(source.as_double().or_else(|| parse(source.as_str()?)).map(Value::Double), call, &DOUBLE)
}

fn to_duration<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    or_refuse(call.value(0)?.as_str().and_then(go_duration).map(Value::Duration), call, &DURATION)
}

fn to_int<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    let number = match call.value(0)? {
        Value::Double(number) => (number.abs() < i64::MAX as f64).then_some(*number as i64),
        Value::Duration(nanos) => Some(*nanos),
        Value::Timestamp(instant) => Some(instant.seconds),
        Value::Uint(number) => i64::try_from(*number).ok(),
        _ => return or_refuse(call.text(0)?.parse().ok().map(Value::Int), call, &INT),
    };
    number.map(Value::Int).ok_or_else(|| Failure::new("integer overflow"))
}

fn to_uint<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    let parse = |text: &str| text.parse().ok().filter(|_| !text.starts_with('+'));
    let number = match call.value(0)? {
        Value::Double(number) => (0.0..u64::MAX as f64).contains(number).then_some(*number as u64),
        Value::Int(number) => u64::try_from(*number).ok(),
        _ => return or_refuse(parse(call.text(0)?).map(Value::Uint), call, &UINT),
    };
    number.map(Value::Uint).ok_or_else(|| Failure::new("unsigned integer overflow"))
}

fn to_string<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    Value::text(&printed(call.value(0)?)?, call.meter)
}

pub(super) fn printed(value: &Value<'_>) -> Result<String, Failure> {
    match value {
        Value::Bytes(bytes) if str::from_utf8(bytes).is_err() => {
            Err(Failure::new("invalid UTF-8 in bytes, cannot convert to string"))
        }
        _ => Ok(value.to_string()),
    }
}

fn to_timestamp<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    let instant = call.int(0).ok().map(Instant::at).or_else(|| Instant::parse(call.text(0).ok()?));
    let checked = instant.map(|instant| instant.checked().ok_or_else(|| Failure::new("timestamp overflow")));
    or_refuse(checked.transpose()?.map(Value::Timestamp), call, &TIMESTAMP)
}
