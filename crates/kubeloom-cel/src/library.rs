//! The functions that the interpreter lacks, or in which it would give another verdict than upstream.

use std::sync::{Arc, LazyLock};

use jiff::tz::{Offset, TimeZone};
use jiff::{Timestamp, Zoned};
use kube_cel::KubeCelExt;
use kube_cel::cel::extractors::{Arguments, This};
use kube_cel::cel::objects::{Key, OptionalValue};
use kube_cel::cel::{Context, ExecutionError, ResolveResult, Value as Cel};
use kubeloom_api::go;
use kubeloom_api::schedule::time_zone;
use regex::Regex;

use crate::re2;
use crate::tree::{call, call_method, text as literal};

/// `==`, also for optionals and for numbers of different types, which the interpreter's never finds equal.
pub const EQUAL: &str = "@equal";
/// `has`, also for a field of an optional, which the interpreter's never finds.
pub const HAS: &str = "@has";

/// The interpreter's own functions, for the cases in which they are right.
static ORIGINAL: LazyLock<Context<'static>> = LazyLock::new(|| Context::default().with_all());

type TimePart = fn(&Zoned) -> i16;

const TIME_PARTS: [(&str, TimePart); 10] = [
    ("getFullYear", |time| time.year()),
    ("getMonth", |time| i16::from(time.month()) - 1),
    ("getDayOfYear", |time| time.day_of_year() - 1),
    ("getDayOfMonth", |time| i16::from(time.day()) - 1),
    ("getDate", |time| time.day().into()),
    ("getDayOfWeek", |time| time.weekday().to_sunday_zero_offset().into()),
    ("getHours", |time| time.hour().into()),
    ("getMinutes", |time| time.minute().into()),
    ("getSeconds", |time| time.second().into()),
    ("getMilliseconds", |time| time.millisecond()),
];

pub fn add_functions(context: &mut Context<'_>) {
    context.add_function(EQUAL, |left: Cel, right: Cel| left == right);
    context.add_function(HAS, has);
    context.add_function("bool", to_bool);
    context.add_function("duration", to_duration);
    context.add_function("dyn", |This(value): This<Cel>| -> ResolveResult { Ok(value) });
    context.add_function("find", find);
    context.add_function("findAll", find_all);
    context.add_function("int", to_int);
    context.add_function("matches", matches);
    context.add_function("optional.unwrap", unwrap);
    context.add_function("size", size);
    context.add_function("split", split);
    context.add_function("string", to_string);
    context.add_function("type", type_name);
    context.add_function("unwrapOpt", unwrap);
    for (name, part) in TIME_PARTS {
        context.add_function(name, move |This(value): This<Cel>, Arguments(zone): Arguments| -> ResolveResult {
            let Some(time) = instant(&value) else { return call_method(&ORIGINAL, name, &[value]) };
            let zone = match zone.as_slice() {
                [] => TimeZone::UTC,
                [Cel::String(zone)] => zone_named(zone)
                    .ok_or_else(|| ExecutionError::function_error(name, format!("unknown time zone {zone}")))?,
                _ => return Err(ExecutionError::NoSuchOverload),
            };
            Ok(Cel::Int(part(&time.to_zoned(zone)).into()))
        });
    }
}

fn as_optional(value: &Cel) -> Option<&OptionalValue> {
    let Cel::Opaque(opaque) = value else { return None };
    opaque.downcast_ref()
}

fn has(value: Cel, field: Arc<String>) -> bool {
    let holder = as_optional(&value).map_or(Some(&value), OptionalValue::value);
    matches!(holder, Some(Cel::Map(entries)) if entries.map.contains_key(&Key::String(field)))
}

/// The values that a list of optionals has.
fn unwrap(This(items): This<Arc<Vec<Cel>>>) -> ResolveResult {
    let optionals: Option<Vec<_>> = items.iter().map(as_optional).collect();
    let values = optionals.ok_or(ExecutionError::NoSuchOverload)?.into_iter().filter_map(OptionalValue::value);
    Ok(Cel::List(Arc::new(values.cloned().collect())))
}

fn pattern(function: &str, source: &str) -> Result<Regex, ExecutionError> {
    re2::compile(source).map_err(|error| ExecutionError::function_error(function, error))
}

fn matches(This(subject): This<Arc<String>>, source: Arc<String>) -> ResolveResult {
    Ok(Cel::Bool(pattern("matches", &source)?.is_match(&subject)))
}

fn find(This(subject): This<Arc<String>>, source: Arc<String>) -> ResolveResult {
    Ok(pattern("find", &source)?.find(&subject).map_or("", |found| found.as_str()).into())
}

fn find_all(This(subject): This<Arc<String>>, Arguments(arguments): Arguments) -> ResolveResult {
    let (source, most) = text_and_limit(&arguments)?;
    let found = pattern("findAll", source)?.find_iter(&subject).take(most).map(|found| found.as_str().into()).collect();
    Ok(Cel::List(Arc::new(found)))
}

fn split(This(subject): This<Arc<String>>, Arguments(arguments): Arguments) -> ResolveResult {
    let parts = match text_and_limit(&arguments)? {
        (_, 0) => Vec::new(),
        // Rust also finds an empty separator at both ends.
        ("", most) => {
            subject.splitn(most.saturating_add(1), "").filter(|part| !part.is_empty()).map(Cel::from).collect()
        }
        (separator, most) => subject.splitn(most, separator).map(Cel::from).collect(),
    };
    Ok(Cel::List(Arc::new(parts)))
}

/// A string, and how many results there may be. A negative limit is none.
fn text_and_limit(arguments: &[Cel]) -> Result<(&str, usize), ExecutionError> {
    match arguments {
        [Cel::String(text)] => Ok((text, usize::MAX)),
        [Cel::String(text), Cel::Int(most)] => Ok((text, usize::try_from(*most).unwrap_or(usize::MAX))),
        _ => Err(ExecutionError::NoSuchOverload),
    }
}

/// Counts a string's characters, where the interpreter's own counts bytes.
fn size(This(value): This<Cel>) -> ResolveResult {
    Ok(Cel::Int(match value {
        Cel::String(text) => text.chars().count(),
        Cel::Bytes(bytes) => bytes.len(),
        Cel::List(items) => items.len(),
        Cel::Map(entries) => entries.map.len(),
        _ => return Err(ExecutionError::NoSuchOverload),
    } as i64))
}

fn instant(value: &Cel) -> Option<Timestamp> {
    let Cel::Timestamp(time) = value else { return None };
    Timestamp::new(time.timestamp(), time.timestamp_subsec_nanos().try_into().ok()?).ok()
}

/// A zone by its name, or by an offset such as `-05:30`.
fn zone_named(name: &str) -> Option<TimeZone> {
    let Some((hours, minutes)) = name.split_once(':') else { return time_zone(name).ok() };
    let seconds = i32::from(hours.parse::<i8>().ok()?).abs() * 3600 + i32::from(minutes.parse::<u8>().ok()?) * 60;
    Offset::from_seconds(if name.starts_with('-') { -seconds } else { seconds }).ok().map(TimeZone::fixed)
}

fn to_bool(This(value): This<Cel>) -> ResolveResult {
    match value {
        Cel::Bool(_) => Ok(value),
        Cel::String(text) if matches!(text.as_str(), "1" | "t" | "true" | "True" | "TRUE") => Ok(Cel::Bool(true)),
        Cel::String(text) if matches!(text.as_str(), "0" | "f" | "false" | "False" | "FALSE") => Ok(Cel::Bool(false)),
        _ => Err(ExecutionError::NoSuchOverload),
    }
}

/// The interpreter's own stops reading at the first fault, and reports none.
fn to_duration(This(value): This<Cel>) -> ResolveResult {
    static SYNTAX: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"^[-+]?(0|(([0-9]+\.?[0-9]*|\.[0-9]+)(h|m|s|ms|us|µs|μs|ns))+)$").ok());
    match &value {
        Cel::Duration(_) => Ok(value),
        Cel::String(text) if SYNTAX.as_ref().is_some_and(|syntax| syntax.is_match(text)) => {
            ORIGINAL.resolve(&call("duration", vec![literal(&text.trim_start_matches('+').replace(['µ', 'μ'], "u"))]))
        }
        _ => Err(ExecutionError::function_error("duration", "invalid duration")),
    }
}

fn to_int(This(value): This<Cel>) -> ResolveResult {
    match value {
        Cel::Timestamp(time) => Ok(Cel::Int(time.timestamp())),
        other => call_method(&ORIGINAL, "int", &[other]),
    }
}

fn to_string(This(value): This<Cel>) -> ResolveResult {
    Ok(Cel::from(match (&value, instant(&value)) {
        (Cel::Bool(flag), _) => flag.to_string(),
        (Cel::Float(number), _) => go::float(*number),
        (Cel::Duration(span), _) => format!("{}s", span.num_seconds() as f64 + f64::from(span.subsec_nanos()) / 1e9),
        (Cel::Timestamp(own), Some(time)) => match Offset::from_seconds(own.offset().local_minus_utc()) {
            Ok(offset) if !offset.is_zero() => time.display_with_offset(offset).to_string(),
            _ => time.to_string(),
        },
        _ => return call_method(&ORIGINAL, "string", &[value]),
    }))
}

fn type_name(This(value): This<Cel>) -> ResolveResult {
    Ok(match value {
        Cel::Float(_) => "double".into(),
        Cel::Null => "null_type".into(),
        other => other.type_of().to_string().into(),
    })
}
