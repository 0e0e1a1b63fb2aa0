//! The values of flags that hold pairs and lists.

use std::collections::BTreeMap;

use kubeloom::k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use kubeloom_api::quantity::canonical;

pub type Pairs = BTreeMap<String, String>;
pub type Amounts = BTreeMap<String, Quantity>;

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

/// Reads `RESOURCE=AMOUNT,...`.
pub fn amounts(text: &str) -> Result<Amounts, String> {
    pairs(text)?.into_iter().map(|(resource, text)| Ok((resource, amount(&text)?))).collect()
}

pub fn amount(text: &str) -> Result<Quantity, String> {
    let amount = canonical(text).map_err(|_| format!("{text:?} is not an amount such as 2, 500m or 1Gi"))?;
    Ok(Quantity(amount.into()))
}

/// A flag whose value is empty counts as left out.
pub fn given(flag: &Option<String>) -> Option<&str> {
    flag.as_deref().filter(|text| !text.is_empty())
}

/// What stands between commas. An empty text, as an unset shell variable leaves it, has no items.
pub fn items(text: &str) -> impl Iterator<Item = &str> {
    text.split(',').filter(move |_| !text.is_empty())
}
