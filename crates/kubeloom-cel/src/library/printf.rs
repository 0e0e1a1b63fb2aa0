//! `'%s of %d'.format([a, b])`

use super::conversions::printed;
use super::{Arguments, Library, Price, STRING};
use crate::meter::{Failure, Meter};
use crate::types::{Kind, Type};
use crate::value::{Outcome, Value, quoted};

const DEFAULT_PRECISION: usize = 6;
/// No double has more digits than this after its point.
const MAX_DIGITS: usize = 1100;

pub(super) fn declare(library: &mut Library) {
    library.method("format", [STRING, Type::list(Type::DYN)], STRING, format).priced(Price::Scan);
}

/// The letter that ends a clause.
#[derive(Clone, Copy)]
pub struct Verb(char);

impl Verb {
    pub fn takes(self, kind: &Kind) -> bool {
        match self.0 {
            's' => !matches!(kind, Kind::Optional | Kind::Object(_) | Kind::Opaque(_) | Kind::Any),
            'f' | 'e' => matches!(kind, Kind::Double | Kind::String),
            'b' => matches!(kind, Kind::Int | Kind::Uint | Kind::Bool),
            'x' | 'X' => matches!(kind, Kind::Int | Kind::Uint | Kind::String | Kind::Bytes),
            _ => matches!(kind, Kind::Int | Kind::Uint),
        }
    }

    pub fn refusal(self, given: &str) -> String {
        let rule = match self.0 {
            's' => {
                "string clause can only be used on strings, bools, bytes, ints, doubles, maps, lists, types, \
                 durations, and timestamps"
            }
            'd' => "decimal clause can only be used on integers",
            'f' => "fixed-point clause can only be used on doubles",
            'e' => "scientific clause can only be used on doubles",
            'b' => "only integers and bools can be formatted as binary",
            'o' => "octal clause can only be used on integers",
            _ => "only integers, byte buffers, and strings can be formatted as hex",
        };
        format!("error during formatting: {rule}, was given {given}")
    }
}

pub enum Piece<'t> {
    Text(&'t str),
    Clause { verb: Verb, precision: usize, argument: usize },
}

/// The pieces of a template that is given so many `arguments`. They end with the first mistake.
pub fn pieces(mut rest: &str, arguments: usize) -> impl Iterator<Item = Result<Piece<'_>, String>> {
    let mut next_argument = 0..;
    std::iter::from_fn(move || {
        let piece = match rest.strip_prefix('%') {
            _ if rest.is_empty() => return None,
            None => {
                Ok(rest.split_at(rest.find('%').unwrap_or(rest.len()))).map(|(text, after)| (Piece::Text(text), after))
            }
            Some(after) if after.starts_with('%') => Ok((Piece::Text("%"), &after[1..])),
            Some("") => Err("unexpected end of string".to_owned()),
            Some(after) => match next_argument.next()? {
                argument if argument >= arguments => Err(format!("index {argument} out of range")),
                argument => clause(after, argument).map_err(|why| format!("could not parse formatting clause: {why}")),
            },
        };
        rest = piece.as_ref().map_or("", |(_, after)| after);
        Some(piece.map(|(piece, _)| piece))
    })
}

fn clause(mut rest: &str, argument: usize) -> Result<(Piece<'_>, &str), String> {
    let mut precision = DEFAULT_PRECISION;
    if let Some(after) = rest.strip_prefix('.') {
        let refuse = |why: &str| format!("error while parsing precision: {why}");
        let end = after.find(|letter: char| !letter.is_ascii_digit());
        let digits;
        (digits, rest) = after.split_at(end.ok_or_else(|| refuse("could not find end of precision specifier"))?);
        precision = digits.parse().map_err(|_| {
            refuse(&format!(
                "error while converting precision to integer: strconv.Atoi: parsing \"{digits}\": invalid syntax"
            ))
        })?;
    }
    match rest.bytes().next().map(char::from).unwrap_or_default() {
        letter if "sdfebxXo".contains(letter) => {
            Ok((Piece::Clause { verb: Verb(letter), precision, argument }, &rest[1..]))
        }
        letter => Err(format!("unrecognized formatting clause \"{letter}\"")),
    }
}

fn format<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    let (arguments, mut result) = (call.list(1)?, String::new());
    for piece in pieces(call.text(0)?, arguments.len()) {
        match piece.map_err(Failure::Error)? {
            Piece::Text(text) => result.push_str(text),
            Piece::Clause { verb, precision, argument } => {
                let value = arguments.get(argument).ok_or_else(Failure::no_overload)??;
                call.meter.build(precision)?;
                let text = print(verb, precision, &value, call.meter)?;
                call.meter.build(text.len())?;
                result.push_str(&text);
            }
        }
    }
    Ok(result.into())
}

fn print(verb: Verb, precision: usize, value: &Value<'_>, meter: &Meter) -> Result<String, Failure> {
    let whole = |number: i128| {
        let (sign, magnitude) = (if number < 0 { "-" } else { "" }, number.unsigned_abs());
        match verb.0 {
            'b' => format!("{sign}{magnitude:b}"),
            'o' => format!("{sign}{magnitude:o}"),
            'x' | 'X' => format!("{sign}{magnitude:x}"),
            _ => number.to_string(),
        }
    };
    let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect();
    let text = match (verb.0, value) {
        _ if !verb.takes(&value.kind()) => None,
        ('s', Value::List(_) | Value::Map(_)) => Some(literal(value, meter)?),
        ('s', _) => Some(printed(value)?),
        ('f' | 'e', Value::String(text)) => {
            let is_special = matches!(&**text, "NaN" | "Infinity" | "-Infinity");
            text.parse().ok().filter(|_| is_special).map(|number| localised(number, verb, precision))
        }
        (_, Value::Double(number)) => Some(localised(*number, verb, precision)),
        (_, Value::Int(number)) => Some(whole((*number).into())),
        (_, Value::Uint(number)) => Some(whole((*number).into())),
        (_, Value::Bool(flag)) => Some(whole((*flag).into())),
        (_, Value::String(text)) => Some(hex(text.as_bytes())),
        (_, Value::Bytes(bytes)) => Some(hex(bytes)),
        _ => None,
    };
    let text = text.ok_or_else(|| Failure::Error(verb.refusal(&value.type_name())))?;
    Ok(if verb.0 == 'X' { text.to_ascii_uppercase() } else { text })
}

/// A double in American English: `1,052.03`, or `1.052033 × 10⁰³`, whose precision is only a width.
fn localised(number: f64, verb: Verb, precision: usize) -> String {
    let (sign, magnitude) = (if number < 0.0 { "-" } else { "" }, number.abs());
    let text = if !number.is_finite() {
        format!("{sign}{}", if number.is_nan() { "NaN" } else { "∞" })
    } else if verb.0 == 'e' {
        let plain = format!("{magnitude:.DEFAULT_PRECISION$e}");
        let (digits, exponent) = plain.split_once('e').unwrap_or_default();
        let exponent =
            format!("{}{:0>2}", if exponent.starts_with('-') { "-" } else { "" }, exponent.trim_start_matches('-'));
        let raise = |letter: char| {
            letter.to_digit(10).and_then(|digit| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth(digit as usize)).unwrap_or('⁻')
        };
        format!("{sign}{digits}×10{}", exponent.chars().map(raise).collect::<String>())
    } else {
        let mut text = format!("{magnitude:.*}", precision.min(MAX_DIGITS));
        let point = text.find('.').unwrap_or(text.len());
        (1..point).rev().skip(2).step_by(3).for_each(|at| text.insert(at, ','));
        return format!("{sign}{text}{}", "0".repeat(precision.saturating_sub(MAX_DIGITS)));
    };
    " ".repeat(if verb.0 == 'e' { precision.saturating_sub(text.chars().count()) } else { 0 }) + &text
}

/// A value within a list or a map, which is shown much as it would be written.
fn literal(value: &Value<'_>, meter: &Meter) -> Result<String, Failure> {
    let text = match value {
        Value::List(list) => {
            let items = list.iter().map(|item| literal(&item?, meter)).collect::<Result<Vec<_>, _>>()?;
            format!("[{}]", items.join(", "))
        }
        Value::Map(map) => {
            let entries = map.iter().map(|(key, value)| Ok([literal(&key, meter)?, literal(&value?, meter)?]));
            let mut entries = entries.collect::<Result<Vec<_>, Failure>>()?;
            entries.sort();
            format!("{{{}}}", entries.iter().map(|entry| entry.join(":")).collect::<Vec<_>>().join(", "))
        }
        Value::String(text) => quoted(text),
        Value::Bytes(_) => format!("b{}", quoted(&printed(value)?)),
        Value::Double(number) if number.is_finite() => format!("{number:.DEFAULT_PRECISION$}"),
        Value::Double(_) => format!("\"{value}\""),
        Value::Duration(_) => format!("duration(\"{value}\")"),
        Value::Timestamp(_) => format!("timestamp(\"{value}\")"),
        _ if Verb('s').takes(&value.kind()) => value.to_string(),
        _ => {
            return Err(Failure::Error(format!(
                "error during formatting: no formatting function for {}",
                value.type_name()
            )));
        }
    };
    meter.build(size_of::<String>() + text.len()).map(|()| text)
}
