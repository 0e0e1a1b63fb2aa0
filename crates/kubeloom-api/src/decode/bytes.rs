//! Bytes in JSON. Go reads base64 with line breaks and stray final bits, or a list of numbers, and writes plain base64.

use base64::Engine;
use base64::engine::general_purpose::{GeneralPurpose, PAD, STANDARD};

use super::error::{Fault, json_kind};
use crate::value::Value;

const LENIENT: GeneralPurpose =
    GeneralPurpose::new(&base64::alphabet::STANDARD, PAD.with_decode_allow_trailing_bits(true));

/// The canonical form of `text`, if it is not that already.
pub(super) fn normalise(text: &str) -> Result<Option<String>, Fault> {
    let (body, last) = text.as_bytes().split_at(text.len().saturating_sub(4));
    if body.len() % 4 == 0 && body.iter().all(is_digit) && STANDARD.decode_slice(last, &mut [0; 3]).is_ok() {
        return Ok(None);
    }
    base64(text).map(|bytes| Some(STANDARD.encode(bytes))).map_err(Fault::Base64)
}

/// Reads base64 in the standard alphabet, as Go does.
///
/// # Errors
///
/// The offset that Go blames.
pub fn base64(text: &str) -> Result<Vec<u8>, usize> {
    let symbols = || text.bytes().enumerate().filter(|(_, byte)| !matches!(byte, b'\r' | b'\n'));
    LENIENT.decode(symbols().map(|(_, byte)| byte).collect::<Vec<_>>()).map_err(|_| fault_offset(symbols(), text.len()))
}

/// Whether `text` has a schema's format `byte`: it is base64 on one line, and not empty.
pub fn is_base64(text: &str) -> bool {
    !text.is_empty() && LENIENT.decode(text).is_ok()
}

pub(super) fn from_numbers(numbers: &[Value]) -> Result<String, Fault> {
    let bytes = numbers.iter().map(|item| match item {
        Value::Null => Ok(0),
        Value::Number(number) => {
            let byte = number.as_u64().and_then(|whole| u8::try_from(whole).ok());
            byte.ok_or_else(|| Fault::NotByte(format!("number {number}")))
        }
        other => Err(Fault::NotByte(json_kind(other).to_owned())),
    });
    Ok(STANDARD.encode(bytes.collect::<Result<Vec<_>, _>>()?))
}

fn is_digit(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/')
}

/// The offset that Go blames in a text that is not base64.
fn fault_offset(mut symbols: impl Iterator<Item = (usize, u8)>, length: usize) -> usize {
    let mut in_group = 0;
    while let Some((offset, byte)) = symbols.next() {
        match (byte, in_group) {
            _ if is_digit(&byte) => in_group = (in_group + 1) % 4,
            (b'=', 2 | 3) => {
                if in_group == 2
                    && let Some((next, _)) = symbols.next().filter(|&(_, byte)| byte != b'=')
                {
                    return next - 1;
                }
                return symbols.next().map_or(length, |(next, _)| next);
            }
            _ => return offset,
        }
    }
    length - in_group
}
