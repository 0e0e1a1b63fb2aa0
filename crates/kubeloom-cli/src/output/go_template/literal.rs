//! Strings, characters and numbers as Go's source spells them. Each reader gives the text that is left too.

use std::str::Chars;

use super::value::Value;

type Read<'a> = Result<(Value<'static>, &'a str), String>;

enum Unit {
    Byte(u8),
    Letter(char),
}

/// Reads what follows an opening `quote`.
pub fn quoted(quote: char, text: &str) -> Read<'_> {
    let unclosed = || format!("the {quote} is not closed");
    if quote == '`' {
        let (raw, rest) = text.split_once(quote).ok_or_else(unclosed)?;
        return Ok((Value::string(raw.replace('\r', "")), rest));
    }
    let (mut letters, mut units) = (text.chars(), Vec::new());
    loop {
        units.push(match letters.next().filter(|letter| *letter != '\n').ok_or_else(unclosed)? {
            '\\' => escape(&mut letters, quote).ok_or("a backslash starts no escape that Go knows")?,
            letter if letter == quote => break,
            letter => Unit::Letter(letter),
        });
    }
    let bytes = |unit: &Unit| match unit {
        Unit::Byte(byte) => vec![*byte],
        Unit::Letter(letter) => letter.to_string().into(),
    };
    let value = match (quote, &units[..]) {
        ('"', _) => Value::string(Vec::from_iter(units.iter().flat_map(bytes))),
        (_, [Unit::Byte(byte)]) => Value::int(*byte),
        (_, [Unit::Letter(letter)]) => Value::int(u32::from(*letter)),
        _ => return Err("single quotes hold one character; a string needs double ones".into()),
    };
    Ok((value, letters.as_str()))
}

fn escape(letters: &mut Chars<'_>, quote: char) -> Option<Unit> {
    let code = |letters: &mut Chars<'_>, start, digits, radix| {
        (0..digits).try_fold(start, |code: u32, _| Some(code * radix + letters.next()?.to_digit(radix)?))
    };
    Some(match letters.next()? {
        'x' => Unit::Byte(code(letters, 0, 2, 16)?.try_into().ok()?),
        first @ '0'..='7' => Unit::Byte(code(letters, first.to_digit(8)?, 2, 8)?.try_into().ok()?),
        'u' => Unit::Letter(code(letters, 0, 4, 16)?.try_into().ok()?),
        'U' => Unit::Letter(code(letters, 0, 8, 16)?.try_into().ok()?),
        letter if letter == quote || letter == '\\' => Unit::Letter(letter),
        // These stand for the codes from 7 on.
        letter => Unit::Byte("abtnvfr".chars().zip(7..).find(|(name, _)| *name == letter)?.1),
    })
}

pub fn number(text: &str) -> Read<'_> {
    let is_hex = text.trim_start_matches(['+', '-']).get(..2).is_some_and(|it| it.eq_ignore_ascii_case("0x"));
    let exponent = if is_hex { ['p', 'P'] } else { ['e', 'E'] };
    let mut pairs = text.chars().zip(text.char_indices().skip(1));
    let end = pairs.find(|&(before, (_, it))| match it {
        '+' | '-' => !exponent.contains(&before),
        _ => !it.is_alphanumeric() && !matches!(it, '.' | '_'),
    });
    let (spelling, rest) = text.split_at(end.map_or(text.len(), |(_, (at, _))| at));
    let plain = spelling.replace('_', "").to_ascii_lowercase();
    let (sign, digits) = plain.split_at(usize::from(plain.starts_with(['+', '-'])));
    let is_float = digits.contains('.') || digits.contains(exponent);
    let value = match digits.split_at_checked(2) {
        _ if spelling.ends_with('_') || spelling.contains("__") => None,
        Some(("0x", digits)) if is_float => {
            hex_float(digits).map(|it| Value::Float(if sign == "-" { -it } else { it }))
        }
        _ if is_float => plain.parse().ok().filter(|it: &f64| it.is_finite()).map(Value::Float),
        Some(("0x", digits)) => integer(sign, digits, 16),
        Some(("0o", digits)) => integer(sign, digits, 8),
        Some(("0b", digits)) => integer(sign, digits, 2),
        _ => integer(sign, digits, if digits.starts_with('0') { 8 } else { 10 }),
    };
    Ok((value.ok_or_else(|| format!("{spelling} is no integer or float of 64 bits"))?, rest))
}

fn integer(sign: &str, digits: &str, radix: u32) -> Option<Value<'static>> {
    i64::from_str_radix(&format!("{sign}{digits}"), radix).ok().map(Value::int)
}

fn hex_float(text: &str) -> Option<f64> {
    let (mantissa, exponent) = text.split_once('p')?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = u128::from_str_radix(&format!("{whole}{fraction}"), 16).ok()?;
    let scale = exponent.parse::<f64>().ok()? - 4.0 * fraction.len() as f64;
    Some(digits as f64 * scale.exp2()).filter(|number| number.is_finite())
}
