//! Searching by regular expression.

use regex_automata::meta::Regex;

use super::operators::lacks;
use super::{Arguments, BOOL, INT, Library, Price, STRING};
use crate::meter::Failure;
use crate::re2::Pattern;
use crate::types::Type;
use crate::value::{List, Outcome, Value};

/// Compiling a pattern takes about as long as this many steps for each unit of its weight.
const COMPILE_STEPS: usize = 20;

pub fn declare(library: &mut Library) {
    library.function("matches", [STRING, STRING], BOOL, matches).shared();
    library.method("matches", [STRING, STRING], BOOL, matches).shared().priced(Price::Matches);
    library.method("find", [STRING, STRING], STRING, find).priced(Price::Find);
    library.method("findAll", [STRING, STRING], Type::list(STRING), find_all).priced(Price::Find);
    library.method("findAll", [STRING, STRING, INT], Type::list(STRING), find_all).priced(Price::Find);
}

/// Runs `search` with the second argument. `complaint` comes before what is wrong with it.
fn with_regex<'a>(
    call: &Arguments<'_, 'a>,
    complaint: &str,
    search: impl FnOnce(&Regex) -> Outcome<'a>,
) -> Outcome<'a> {
    let refuse = |why| Failure::Error(format!("{complaint}{why}"));
    let computed;
    let pattern = match call.pattern {
        Some(constant) => constant,
        None => {
            computed = Pattern::parse(call.text(1)?).map_err(refuse)?;
            call.meter.step(computed.weight().saturating_mul(COMPILE_STEPS))?;
            &computed
        }
    };
    search(pattern.regex().map_err(refuse)?)
}

fn matches<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    match call.value(0)? {
        Value::String(text) => with_regex(call, "", |regex| Ok(Value::Bool(regex.is_match(&**text)))),
        _ if call.pattern.is_some() => Err(Failure::no_overload()),
        other => Err(lacks(other, "matches")),
    }
}

fn find<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    let text = call.text(0)?;
    with_regex(call, "Illegal regex: ", |regex| {
        Value::text(regex.find(text).map_or("", |found| &text[found.range()]), call.meter)
    })
}

fn find_all<'a>(call: &Arguments<'_, 'a>) -> Outcome<'a> {
    let (text, limit) = (call.text(0)?, call.limit(2));
    with_regex(call, "Illegal regex: ", |regex| {
        List::of_texts(regex.find_iter(text).take(limit).map(|found| &text[found.range()]), call.meter)
    })
}
