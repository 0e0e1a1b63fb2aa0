//! The values of list and map literals, in which an element marked `?` is left out if it is an empty optional.

use crate::meter::{Failure, Meter};
use crate::value::{List, MapBuilder, Outcome, Value};

pub fn list<'a>(items: impl Iterator<Item = Outcome<'a>>, marks: &[bool], meter: &Meter) -> Outcome<'a> {
    let present = items.zip(marks).filter_map(|(item, mark)| element(item, *mark, "list element").transpose());
    List::collect(present, meter)
}

/// Keys and values alternate. Of two equal keys, the later counts.
pub fn map<'a>(mut parts: impl Iterator<Item = Outcome<'a>>, marks: &[bool], meter: &Meter) -> Outcome<'a> {
    let mut map = MapBuilder::default();
    for mark in marks {
        let mut next = || parts.next().unwrap_or(Ok(Value::Null));
        map.set(next()?, element(next(), *mark, "entry")?, meter)?;
    }
    map.finish().map(Value::Map)
}

fn element<'a>(value: Outcome<'a>, is_marked: bool, role: &str) -> Result<Option<Value<'a>>, Failure> {
    match value? {
        plain if !is_marked => Ok(Some(plain)),
        Value::Optional(held) => Ok(held.as_deref().cloned()),
        other => Err(Failure::Error(format!("cannot initialize optional {role} from non-optional value {other}"))),
    }
}
