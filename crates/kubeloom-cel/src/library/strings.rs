//! The functions of strings. Their indices count characters.

use super::{Arguments, BOOL, INT, Library, Price, STRING};
use crate::meter::Failure;
use crate::types::Type;
use crate::value::{List, Outcome, Value};

pub fn declare(library: &mut Library) {
    const TWO: [Type; 2] = [STRING, STRING];
    library
        .method("contains", TWO, BOOL, |call| test(call, |text, part| text.contains(part)))
        .shared()
        .priced(Price::Contains);
    library
        .method("startsWith", TWO, BOOL, |call| test(call, |text, part| text.starts_with(part)))
        .shared()
        .priced(Price::Affix);
    library
        .method("endsWith", TWO, BOOL, |call| test(call, |text, part| text.ends_with(part)))
        .shared()
        .priced(Price::Affix);
    library.method("charAt", [STRING, INT], STRING, |call| {
        let rest = &call.text(0)?[byte_at(call.text(0)?, call.int(1)?)?..];
        Value::text(&rest[..rest.ceil_char_boundary(1)], call.meter)
    });
    library
        .method("lowerAscii", [STRING], STRING, |call| Ok(call.text(0)?.to_ascii_lowercase().into()))
        .priced(Price::Rewrite);
    library
        .method("upperAscii", [STRING], STRING, |call| Ok(call.text(0)?.to_ascii_uppercase().into()))
        .priced(Price::Rewrite);
    library
        .method("trim", [STRING], STRING, |call| Value::text(call.text(0)?.trim(), call.meter))
        .priced(Price::Rewrite);
    library.function("strings.quote", [STRING], STRING, quote).priced(Price::Quote);
    // Each of these may leave out its last argument.
    for last in [0, 1] {
        library.method("indexOf", &[STRING, STRING, INT][..2 + last], INT, index_of).priced(Price::Traverse);
        library.method("lastIndexOf", &[STRING, STRING, INT][..2 + last], INT, last_index_of).priced(Price::Traverse);
        library.method("substring", &[STRING, INT, INT][..2 + last], STRING, substring).priced(Price::Rewrite);
        library.method("replace", &[STRING, STRING, STRING, INT][..3 + last], STRING, replace).priced(Price::Replace);
        library.method("split", &[STRING, STRING, INT][..2 + last], Type::list(STRING), split).priced(Price::Split);
        library.method("join", &[Type::list(STRING), STRING][..1 + last], STRING, join).priced(Price::Join);
    }
}

fn test<'a>(call: &Arguments<'_, 'a>, holds: fn(&str, &str) -> bool) -> Outcome<'a> {
    Ok(Value::Bool(holds(call.text(0)?, call.text(1)?)))
}

/// Where the character at `index` starts, or the text ends.
fn byte_at(text: &str, index: i64) -> Result<usize, Failure> {
    let mut rest = text.chars();
    let is_within = usize::try_from(index).is_ok_and(|index| index == 0 || rest.nth(index - 1).is_some());
    if is_within {
        Ok(text.len() - rest.as_str().len())
    } else {
        Err(Failure::Error(format!("index out of range: {index}")))
    }
}

/// Searches with `find` from the character at `from`. The empty string is found wherever the search starts.
fn search<'a>(call: &Arguments<'_, 'a>, from: i64, find: fn(&str, &str, usize) -> Option<usize>) -> Outcome<'a> {
    let (text, part) = (call.text(0)?, call.text(1)?);
    let found = match byte_at(text, from) {
        _ if part.is_empty() => return Ok(Value::Int(from)),
        Err(failure) if from < 0 => return Err(failure),
        start => start.ok().filter(|start| *start < text.len()).and_then(|start| find(text, part, start)),
    };
    Ok(Value::Int(found.map_or(-1, |at| text[..at].chars().count() as i64)))
}

fn index_of<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    search(call, call.int(2).unwrap_or(0), |text, part, start| Some(start + text[start..].find(part)?))
}

fn last_index_of<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    let last = (call.value(0)?.size() as i64 - i64::from(!call.text(1)?.is_empty())).max(0);
    search(call, call.int(2).unwrap_or(last), |text, part, start| {
        text[..text.floor_char_boundary(start + part.len())].rfind(part)
    })
}

fn substring<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    let (text, start) = (call.text(0)?, call.int(1)?);
    let part = match call.int(2).ok() {
        Some(end) if start > end => {
            return Err(Failure::Error(format!("invalid substring range. start: {start}, end: {end}")));
        }
        Some(end) => &text[byte_at(text, start)?..byte_at(text, end)?],
        None => &text[byte_at(text, start)?..],
    };
    Value::text(part, call.meter)
}

fn replace<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    let (text, old, new, limit) = (call.text(0)?, call.text(1)?, call.text(2)?, call.limit(3));
    call.meter.build(text.matches(old).take(limit).count().saturating_mul(new.len()).saturating_add(text.len()))?;
    Ok(text.replacen(old, new, limit).into())
}

fn split<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    let (text, separator, limit) = (call.text(0)?, call.text(1)?, call.limit(2));
    if !separator.is_empty() {
        return List::of_texts(text.splitn(limit, separator), call.meter);
    }
    let letters = text.char_indices().take(limit).enumerate();
    let piece = |(index, (at, letter)): (usize, (usize, char))| {
        if index + 1 == limit { &text[at..] } else { &text[at..at + letter.len_utf8()] }
    };
    List::of_texts(letters.map(piece), call.meter)
}

fn join<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    let (mut joined, separator) = (String::new(), call.text(1).unwrap_or_default());
    call.meter.step(call.list(0)?.len())?;
    for (index, item) in call.list(0)?.iter().enumerate() {
        let item = item?;
        let text = item.as_str().ok_or_else(|| Failure::Error(format!("join: invalid input: {item}")))?;
        call.meter.build(separator.len() + text.len())?;
        joined.extend([if index == 0 { "" } else { separator }, text]);
    }
    Ok(joined.into())
}

fn quote<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    let mut quoted = String::from('"');
    for letter in call.text(0)?.chars() {
        match letter {
            '\x07'..='\r' => quoted.extend(['\\', char::from(b"abtnvfr"[letter as usize - 7])]),
            '"' | '\\' => quoted.extend(['\\', letter]),
            _ => quoted.push(letter),
        }
    }
    Value::text(&(quoted + "\""), call.meter)
}
