//! The values of flags that hold lists and pairs.

use std::collections::BTreeMap;
use std::str::FromStr;

use kubeloom::k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use kubeloom_api::quantity::canonical;
use regex::Regex;

pub type Pairs = BTreeMap<String, String>;
pub type Amounts = BTreeMap<String, Quantity>;
/// `KEY=VALUE`, or `KEY-` for a removal.
pub type Assignment = (String, Option<String>);

/// One row of CSV, so that an item with a comma can be quoted. An empty text, as an unset shell variable leaves it, has
/// no items.
#[derive(Clone)]
pub struct List(Vec<String>);

impl List {
    /// The items of all the uses of a flag.
    pub fn join(lists: &[Self]) -> Vec<String> {
        lists.iter().flat_map(|list| list.0.clone()).collect()
    }

    pub fn items(&self) -> &[String] {
        &self.0
    }
}

impl FromStr for List {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if !text.contains('"') {
            return Ok(Self(items(text).map(String::from).collect()));
        }
        // The reader would take a stray quote, and so split `{"a":1,"b":2}` without a word.
        let row = Regex::new(r#"^(?:(?:"(?:[^"]|"")*"|[^",]*)(?:,|$))*$"#).map_err(|error| error.to_string())?;
        if !row.is_match(text) {
            return Err("put an item that has a quote in double quotes, and double those within it".into());
        }
        let mut reader = csv::ReaderBuilder::new();
        let reader = reader.has_headers(false).terminator(csv::Terminator::Any(0)).from_reader(text.as_bytes());
        let row = reader.into_records().next().transpose().map_err(|error| error.to_string())?;
        Ok(Self(row.iter().flatten().map(String::from).collect()))
    }
}

/// Reads `KEY=VALUE`.
pub fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').filter(|(key, _)| !key.is_empty()).ok_or("expected KEY=VALUE")?;
    Ok((key.into(), value.into()))
}

/// Reads `KEY=VALUE,...`, where no value has a `=` of its own.
pub fn pairs(text: &str) -> Result<Pairs, String> {
    let read = |item| pair(item).ok().filter(|(_, value)| !value.contains('='));
    items(text).map(|item| read(item).ok_or_else(|| format!("{item:?} is not KEY=VALUE"))).collect()
}

/// Reads a [`List`] of `KEY=VALUE`. A single pair needs no quotes, whatever its value holds.
pub fn quoted_pairs(text: &str) -> Result<Pairs, String> {
    if text.matches('=').count() < 2 {
        return Ok([pair(text.trim_matches('"'))?].into());
    }
    text.parse::<List>()?.items().iter().map(|item| Ok(pair(item)?)).collect()
}

/// Reads `RESOURCE=AMOUNT,...`.
pub fn amounts(text: &str) -> Result<Amounts, String> {
    pairs(text)?.into_iter().map(|(resource, text)| Ok((resource, amount(&text)?))).collect()
}

pub fn amount(text: &str) -> Result<Quantity, String> {
    let amount = canonical(text).map_err(|_| format!("{text:?} is not an amount such as 2, 500m or 1Gi"))?;
    Ok(Quantity(amount.into()))
}

/// What stands between commas. An empty text, as an unset shell variable leaves it, has no items.
pub fn items(text: &str) -> impl Iterator<Item = &str> {
    text.split(',').filter(move |_| !text.is_empty())
}

pub fn assignments(text: &str) -> Result<Vec<Assignment>, String> {
    text.parse::<List>()?.items().iter().map(|word| assignment(word)).collect()
}

pub fn assignment(text: &str) -> Result<Assignment, String> {
    match (text.split_once('='), text.strip_suffix('-')) {
        (Some((key, value)), _) if !key.is_empty() => Ok((key.into(), Some(value.into()))),
        (None, Some(key)) if !key.is_empty() => Ok((key.into(), None)),
        _ => Err("expected KEY=VALUE, or KEY- to remove one".into()),
    }
}
