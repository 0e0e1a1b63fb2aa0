//! The values that tokens spell.

use super::lexer::{Class, Token};
use crate::value::Value;

/// The value of a literal, or upstream's words for why it has none.
pub fn value(token: Token<'_>, is_negative: bool) -> Result<Value<'static>, &'static str> {
    let whole = |digits: &str| match digits.strip_prefix("0x") {
        Some(hex) => u64::from_str_radix(hex, 16).ok(),
        None => digits.parse().ok(),
    };
    let sign: i8 = if is_negative { -1 } else { 1 };
    match token.class {
        Class::Int => whole(token.text)
            .and_then(|magnitude| i64::try_from(i128::from(sign) * i128::from(magnitude)).ok())
            .map(Value::Int)
            .ok_or("invalid int literal"),
        Class::Uint => whole(token.text.trim_end_matches(['u', 'U'])).map(Value::Uint).ok_or("invalid uint literal"),
        Class::Double => (token.text.parse::<f64>().ok())
            .filter(|magnitude| magnitude.is_finite())
            .map(|magnitude| Value::Double(f64::from(sign) * magnitude))
            .ok_or("invalid double literal"),
        Class::Text => text(token.text),
        _ if token.text == "null" => Ok(Value::Null),
        _ => Ok(Value::Bool(token.text == "true")),
    }
}

fn text(token: &str) -> Result<Value<'static>, &'static str> {
    let quoted = token.trim_start_matches(['b', 'B', 'r', 'R']);
    let prefix = token[..token.len() - quoted.len()].to_ascii_lowercase();
    let quotes = if quoted.starts_with("'''") || quoted.starts_with(r#"""""#) { 3 } else { 1 };
    let inside = quoted[quotes..quoted.len() - quotes].replace("\r\n", "\n").replace('\r', "\n");
    let is_bytes = prefix.contains('b');
    let bytes = if prefix.contains('r') { inside.into_bytes() } else { unescape(&inside, is_bytes)? };
    Ok(if is_bytes { Value::Bytes(bytes.into()) } else { String::from_utf8_lossy(&bytes).into_owned().into() })
}

/// The lexer has seen to it that every escape is complete.
fn unescape(mut rest: &str, is_bytes: bool) -> Result<Vec<u8>, &'static str> {
    const MALFORMED: &str = "unable to unescape string";
    let mut bytes = Vec::with_capacity(rest.len());
    while let Some((plain, escape)) = rest.split_once('\\') {
        bytes.extend(plain.bytes());
        let number = |from: usize, to: usize, radix| {
            escape.get(from..to).and_then(|digits| Some((u32::from_str_radix(digits, radix).ok()?, to)))
        };
        let (code, length) = match escape.bytes().next().ok_or(MALFORMED)? {
            b'0'..=b'3' => number(0, 3, 8),
            b'x' | b'X' => number(1, 3, 16),
            b'u' | b'U' if is_bytes => None,
            b'u' => number(1, 5, 16),
            b'U' => number(1, 9, 16),
            letter => Some((
                b"abtnvfr".iter().zip(7..).find(|(own, _)| **own == letter).map_or(letter, |(_, code)| code).into(),
                1,
            )),
        }
        .ok_or(MALFORMED)?;
        match u8::try_from(code) {
            Ok(byte) if is_bytes => bytes.push(byte),
            _ => {
                bytes.extend(char::from_u32(code).ok_or("invalid unicode code point")?.encode_utf8(&mut [0; 4]).bytes())
            }
        }
        rest = &escape[length..];
    }
    bytes.extend(rest.bytes());
    Ok(bytes)
}
