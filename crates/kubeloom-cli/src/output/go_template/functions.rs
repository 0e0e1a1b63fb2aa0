//! Go's built-in functions, and kubectl's `base64decode` and `exists`.

use std::cmp::Ordering;

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};

use super::value::Value;
use super::{printf, within_limit};
use crate::html;

type Result<T> = std::result::Result<T, String>;

#[derive(Clone, Copy)]
pub enum Function {
    /// `and` or `or`: gives the first argument of this truth, or else the last.
    Until(bool),
    Plain(for<'a> fn(&[Value<'a>]) -> Result<Value<'a>>),
}

const FUNCTIONS: [(&str, Function); 21] = [
    ("and", Function::Until(false)),
    ("or", Function::Until(true)),
    ("not", Function::Plain(|all| exactly(all).map(|[it]| Value::Bool(!it.is_true())))),
    ("eq", Function::Plain(equals_any)),
    ("ne", Function::Plain(|all| exactly(all).and_then(|[one, other]| equals(one, other)).map(|it| Value::Bool(!it)))),
    ("lt", Function::Plain(|all| compare(all, Ordering::is_lt))),
    ("le", Function::Plain(|all| compare(all, Ordering::is_le))),
    ("gt", Function::Plain(|all| compare(all, Ordering::is_gt))),
    ("ge", Function::Plain(|all| compare(all, Ordering::is_ge))),
    ("len", Function::Plain(|all| exactly(all).and_then(|[it]| length(it)).map(Value::int))),
    ("index", Function::Plain(index)),
    ("slice", Function::Plain(slice)),
    ("exists", Function::Plain(exists)),
    ("print", Function::Plain(|all| printf::print(all).map(Value::string))),
    ("println", Function::Plain(|all| printf::println(all).map(Value::string))),
    ("printf", Function::Plain(format)),
    ("html", Function::Plain(|all| escape(all, html::escaped))),
    ("js", Function::Plain(|all| escape(all, js))),
    ("urlquery", Function::Plain(url_query)),
    ("base64decode", Function::Plain(base64_decode)),
    ("call", Function::Plain(|_| Err("an object holds no functions".into()))),
];

pub fn named(name: &str) -> Option<(&'static str, Function)> {
    FUNCTIONS.into_iter().find(|(known, _)| *known == name)
}

impl Function {
    /// Whether this argument is the result, so that those after it are not evaluated.
    pub fn stops_at(self, argument: &Value<'_>) -> bool {
        matches!(self, Self::Until(truth) if argument.is_true() == truth)
    }

    pub fn apply<'a>(self, arguments: &[Value<'a>]) -> Result<Value<'a>> {
        let result = match self {
            Self::Until(_) => arguments.last().cloned().ok_or("it needs an argument")?,
            Self::Plain(function) => function(arguments)?,
        };
        if let Value::String(bytes) = &result {
            within_limit(bytes)?;
        }
        Ok(result)
    }
}

fn exactly<'a, 'b, const N: usize>(arguments: &'b [Value<'a>]) -> Result<&'b [Value<'a>; N]> {
    arguments.try_into().map_err(|_| format!("it takes {N} arguments, not {}", arguments.len()))
}

fn first_and_rest<'a, 'b>(arguments: &'b [Value<'a>]) -> Result<(&'b Value<'a>, &'b [Value<'a>])> {
    arguments.split_first().ok_or_else(|| "it needs an argument".into())
}

fn order(one: &Value<'_>, other: &Value<'_>) -> Result<Ordering> {
    let order = match (one, other) {
        (Value::Integer(one, _), Value::Integer(other, _)) => one.partial_cmp(other),
        (Value::Float(one), Value::Float(other)) => one.partial_cmp(other),
        (Value::String(one), Value::String(other)) => one.partial_cmp(other),
        _ => None,
    };
    order.ok_or_else(|| format!("cannot compare {} with {}", one.type_name(), other.type_name()))
}

fn compare<'a>(arguments: &[Value<'a>], holds: fn(Ordering) -> bool) -> Result<Value<'a>> {
    let [one, other] = exactly(arguments)?;
    Ok(Value::Bool(holds(order(one, other)?)))
}

fn equals(one: &Value<'_>, other: &Value<'_>) -> Result<bool> {
    match (one, other) {
        _ if one.is_nil() || other.is_nil() => Ok(one.is_nil() && other.is_nil()),
        (Value::Bool(one), Value::Bool(other)) => Ok(one == other),
        _ => order(one, other).map(Ordering::is_eq),
    }
}

fn equals_any<'a>(arguments: &[Value<'a>]) -> Result<Value<'a>> {
    let [one, others @ ..] = arguments else { return Err("it needs two arguments".into()) };
    let outcomes = others.iter().map(|other| equals(one, other));
    outcomes.find_or_last(|it| *it != Ok(false)).unwrap_or(Err("it needs two arguments".into())).map(Value::Bool)
}

fn length(value: &Value<'_>) -> Result<usize> {
    value.length().ok_or_else(|| format!("{} has no length", value.type_name()))
}

fn position(index: &Value<'_>) -> Result<usize> {
    match index {
        Value::Integer(number, _) => usize::try_from(*number).map_err(|_| format!("the index {number} is negative")),
        other => Err(format!("an index must be an integer, not {}", other.type_name())),
    }
}

fn element<'a>(container: Value<'a>, key: &Value<'_>) -> Result<Value<'a>> {
    let found = match (&container, key) {
        (Value::Map(entries), Value::String(key)) => {
            return Ok(str::from_utf8(key).ok().and_then(|key| entries.get(key)).map_or(Value::Null, Value::from));
        }
        (Value::List(items), _) => items.get(position(key)?).map(Value::from),
        (Value::String(bytes), _) => bytes.get(position(key)?).map(|byte| Value::Integer((*byte).into(), "uint8")),
        _ => return Err(format!("cannot index {} with {}", container.type_name(), key.type_name())),
    };
    found.ok_or_else(|| "the index is out of range".into())
}

fn index<'a>(arguments: &[Value<'a>]) -> Result<Value<'a>> {
    match first_and_rest(arguments)? {
        (root, _) if root.is_nil() => Err("there is nothing to index".into()),
        (root, keys) => keys.iter().try_fold(root.clone(), element),
    }
}

/// As in kubectl, nothing at all exists if no key is given.
fn exists<'a>(arguments: &[Value<'a>]) -> Result<Value<'a>> {
    Ok(Value::Bool(first_and_rest(arguments)?.1.is_empty() || index(arguments).is_ok_and(|found| !found.is_nil())))
}

fn slice<'a>(arguments: &[Value<'a>]) -> Result<Value<'a>> {
    let (whole, bounds) = first_and_rest(arguments)?;
    let (length, bounds) = (length(whole)?, bounds.iter().map(position).collect::<Result<Vec<_>>>()?);
    let range = match (&bounds[..], whole) {
        ([], _) => 0..length,
        ([start], _) => *start..length,
        ([start, end], _) => *start..*end,
        ([start, end, capacity], Value::List(_)) if (*end..=length).contains(capacity) => *start..*end,
        _ => return Err("the indexes are too many, or out of range".into()),
    };
    let part = match whole {
        Value::List(items) => items.get(range).map(Value::List),
        Value::String(bytes) => bytes.get(range).map(Value::string),
        _ => return Err("a map cannot be sliced".into()),
    };
    part.ok_or_else(|| "the indexes are out of range".into())
}

fn format<'a>(arguments: &[Value<'a>]) -> Result<Value<'a>> {
    let [Value::String(format), values @ ..] = arguments else { return Err("it needs a string first".into()) };
    printf::printf(format, values).map(Value::string)
}

fn to_escape(arguments: &[Value<'_>]) -> Result<Vec<u8>> {
    printf::print(&arguments.iter().cloned().map(Value::printable).collect_vec())
}

/// Replaces the characters for which `escaped` has an escape. Bytes that are no character stay.
fn escape<'a>(arguments: &[Value<'a>], escaped: fn(char) -> Option<String>) -> Result<Value<'a>> {
    let mut bytes = Vec::new();
    for chunk in to_escape(arguments)?.utf8_chunks() {
        bytes.extend(chunk.valid().chars().flat_map(|it| escaped(it).unwrap_or_else(|| it.into()).into_bytes()));
        bytes.extend(chunk.invalid());
    }
    Ok(Value::string(bytes))
}

fn js(letter: char) -> Option<String> {
    match letter {
        '\\' | '\'' | '"' => Some(format!("\\{letter}")),
        _ if !"<>&=".contains(letter) && (printf::is_printable(letter) || letter == '\x7f') => None,
        _ => Some(format!("\\u{:04X}", u32::from(letter))),
    }
}

fn url_query<'a>(arguments: &[Value<'a>]) -> Result<Value<'a>> {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~').remove(b' ');
    Ok(Value::string(percent_encode(&to_escape(arguments)?, RESERVED).to_string().replace(' ', "+")))
}

/// Go's decoder skips line breaks, and does not mind the unused bits at the end.
fn base64_decode<'a>(arguments: &[Value<'a>]) -> Result<Value<'a>> {
    const LENIENT: GeneralPurposeConfig = GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true);
    let [Value::String(text)] = arguments else { return Err("it takes one string".into()) };
    let text = text.iter().copied().filter(|byte| !b"\r\n".contains(byte)).collect_vec();
    let decoded = GeneralPurpose::new(&base64::alphabet::STANDARD, LENIENT).decode(text);
    // The decoder's own message would quote a piece of a Secret.
    decoded.map(Value::string).map_err(|_| "the string is not base64".into())
}
