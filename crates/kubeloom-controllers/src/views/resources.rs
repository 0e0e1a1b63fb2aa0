//! Amounts of CPU, memory and whatever else a node has.

use std::collections::BTreeMap;

use compact_str::CompactString;
use kubeloom_api::json::ValueExt;
use kubeloom_api::pod;
use kubeloom_api::quantity::Quantity;
use kubeloom_api::value::Value;
use serde::Deserialize;

/// Thousandths of a core for `cpu`, and whole units of the rest. Wide enough that no sum overflows.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(from = "Value")]
pub struct Resources(BTreeMap<CompactString, i128>);

impl From<Value> for Resources {
    fn from(list: Value) -> Self {
        Self::of(list.entries().map(|(name, amount)| (name, Quantity::of(amount))))
    }
}

impl Resources {
    fn of<'a>(amounts: impl IntoIterator<Item = (&'a str, Quantity)>) -> Self {
        let round = |name, amount: Quantity| if name == "cpu" { amount.millis() } else { amount.units() };
        Self(amounts.into_iter().map(|(name, amount)| (name.into(), round(name, amount).into())).collect())
    }

    /// A pod's requests, and one of the node's places for pods. As upstream, each is summed before it is rounded.
    pub(super) fn requested_by(spec: &Value) -> Self {
        Self::of(pod::requests(spec).into_iter().chain([("pods", Quantity::from_int(1))]))
    }

    pub fn get(&self, name: &str) -> i128 {
        self.0.get(name).copied().unwrap_or(0)
    }

    /// The amounts that are more than nothing.
    pub fn iter(&self) -> impl Iterator<Item = (&str, i128)> {
        self.0.iter().map(|(name, amount)| (name.as_str(), *amount)).filter(|(_, amount)| *amount > 0)
    }

    pub fn add(&mut self, other: &Self) {
        other.iter().for_each(|(name, amount)| self.shift(name, amount));
    }

    pub fn subtract(&mut self, other: &Self) {
        other.iter().for_each(|(name, amount)| self.shift(name, -amount));
    }

    /// The name of what has come to nothing is forgotten.
    fn shift(&mut self, name: &str, by: i128) {
        let own = self.0.entry(name.into()).or_default();
        *own += by;
        if *own == 0 {
            self.0.remove(name);
        }
    }
}

#[cfg(test)]
mod tests {
    use kubeloom_api::value::json;

    use super::*;

    #[test]
    fn the_sum_is_rounded_and_not_each_container() {
        let container = json!({"resources": {"requests": {"memory": "500m", "cpu": "5m"}}});
        let requests = Resources::requested_by(&json!({"containers": [container, container]}));
        assert_eq!(Vec::from_iter(requests.iter()), [("cpu", 10), ("memory", 1), ("pods", 1)]);
    }
}
