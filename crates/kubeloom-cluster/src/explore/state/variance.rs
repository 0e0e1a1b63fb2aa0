//! Which parts of an object vary from one undisturbed run to the next.

use std::collections::{BTreeMap, HashMap, HashSet};

use compact_str::CompactString;
use itertools::Itertools;
use kubeloom_api::value::{Map, Value};

use super::aliases::sorted;

const VARIES: &str = "<varies>";
const OTHER_KEYS: &str = "<keys that vary>";

/// It is learnt from all the values in one place together, so that neither objects nor items have to be paired up.
pub enum Variance {
    None,
    /// Any value but these may be any other.
    Except(HashSet<Value>),
    InItems(Box<Self>),
    InFields {
        fields: BTreeMap<CompactString, Self>,
        others: OtherKeys,
    },
}

/// What to make of keys that not every run has.
#[derive(PartialEq)]
pub enum OtherKeys {
    Unexpected,
    Counted,
    Ignored,
}

impl Variance {
    /// `runs` has each run's values.
    pub fn learn(runs: &[Vec<&Value>]) -> Self {
        let tallies = runs.iter().map(|values| values.iter().copied().counts()).collect_vec();
        if tallies.iter().all_equal() {
            return Self::None;
        }
        let items = runs
            .iter()
            .map(|values| values.iter().filter_map(|it| it.as_array()).flatten().collect_vec())
            .collect_vec();
        match (runs.iter().flatten().all(|it| it.is_object()), runs.iter().flatten().all(|it| it.is_array())) {
            (true, _) => Self::of_fields(runs),
            (_, true) if items.iter().map(Vec::len).all_equal() => Self::InItems(Self::learn(&items).into()),
            _ => {
                let is_fixed = |value: &&&Value| tallies.iter().map(|tally| tally.get(*value)).all_equal();
                Self::Except(runs.iter().take(1).flatten().filter(is_fixed).map(|value| (*value).clone()).collect())
            }
        }
    }

    fn of_fields(runs: &[Vec<&Value>]) -> Self {
        fn by_key<'a>(values: &[&'a Value]) -> HashMap<&'a CompactString, Vec<&'a Value>> {
            values.iter().filter_map(|value| value.as_object()).flatten().into_group_map()
        }
        let runs = runs.iter().map(|values| by_key(values)).collect_vec();
        let learn = |key: &&CompactString| {
            let values = runs.iter().map(|run| run.get(key).cloned().unwrap_or_default()).collect_vec();
            values.iter().map(Vec::len).all_equal().then(|| ((*key).clone(), Self::learn(&values)))
        };
        let fields: BTreeMap<_, _> = runs.iter().take(1).flat_map(HashMap::keys).filter_map(learn).collect();
        let others = |run: &HashMap<&CompactString, Vec<_>>| {
            run.iter().filter(|(key, _)| !fields.contains_key(**key)).map(|(_, values)| values.len()).sum()
        };
        let others = match runs.iter().map(others).all_equal_value() {
            Ok(0_usize) => OtherKeys::Unexpected,
            Ok(_) => OtherKeys::Counted,
            Err(_) => OtherKeys::Ignored,
        };
        Self::InFields { fields, others }
    }

    /// `value` with the same in the place of whatever varies.
    pub fn mask(&self, value: &Value) -> Value {
        match (self, value) {
            (Self::Except(fixed), _) if !fixed.contains(value) => VARIES.into(),
            (Self::InItems(variance), Value::Array(items)) => sorted(items.iter().map(|item| variance.mask(item))),
            (Self::InFields { fields, others }, Value::Object(entries)) => {
                let unexpected = (*others == OtherKeys::Unexpected).then_some(&Self::None);
                let mask = |(key, value): (&CompactString, _)| {
                    Some((key.clone(), fields.get(key).or(unexpected)?.mask(value)))
                };
                let mut masked: Map = entries.iter().filter_map(mask).collect();
                if *others == OtherKeys::Counted {
                    masked.insert(OTHER_KEYS, (entries.len() - masked.len()).into());
                }
                masked.into()
            }
            _ => value.clone(),
        }
    }

    /// The paths of what varies below `path`.
    pub fn paths(&self, path: &str) -> Vec<String> {
        match self {
            Self::None => Vec::new(),
            Self::Except(_) => vec![path.into()],
            Self::InItems(variance) => variance.paths(path),
            Self::InFields { fields, others } => {
                let inner = fields.iter().flat_map(|(key, variance)| variance.paths(&below(path, key)));
                inner.chain((*others != OtherKeys::Unexpected).then(|| below(path, "*"))).collect()
            }
        }
    }
}

pub fn below(path: &str, key: &str) -> String {
    if path.is_empty() { key.into() } else { format!("{path}.{key}") }
}
