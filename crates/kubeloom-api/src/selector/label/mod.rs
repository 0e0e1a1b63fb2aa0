//! Label selectors: requirements on labels, all of which must hold.

mod object;

use std::fmt::{self, Display};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::SelectorError;
use crate::json::ValueExt;
use crate::names;
use crate::status::{FieldError, Problem};
use crate::value::Value;

/// What no label holds. Printed percent-encoded, it makes a server refuse the selector instead of reading syntax.
const FOREIGN: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'/');

/// Selects objects by their labels. The default selects everything.
///
/// ```
/// use kubeloom_api::selector::LabelSelector;
///
/// let selector = LabelSelector::default().equals("app", "web").not_in("tier", ["canary"]);
/// assert_eq!(selector.to_string(), "app=web,tier notin (canary)");
/// assert!(selector.matches_labels(&kubeloom_api::value::json!({"app": "web"})));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LabelSelector {
    /// Sorted by key.
    requirements: Vec<Requirement>,
    selects_nothing: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Requirement {
    key: String,
    operator: Operator,
    /// Sorted.
    values: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operator {
    Equals,
    DoubleEquals,
    NotEquals,
    In,
    NotIn,
    Exists,
    Absent,
    Greater,
    Less,
}

impl LabelSelector {
    /// Requires each label of a plain map, such as a Service's selector.
    pub fn from_labels(labels: &impl ValueExt) -> Self {
        Self::all_of(
            labels.entries().map(|(key, value)| Requirement::new(key, Operator::Equals, [value.text()])).collect(),
        )
    }

    /// Also requires the label `key` to be `value`.
    #[must_use]
    pub fn equals(self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.and(Requirement::new(key, Operator::Equals, [value]))
    }

    /// Also requires the label `key` to be absent or other than `value`.
    #[must_use]
    pub fn not_equals(self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.and(Requirement::new(key, Operator::NotEquals, [value]))
    }

    /// Also requires the label `key` to be one of `values`. With no values, nothing is selected.
    #[must_use]
    pub fn is_in(self, key: impl Into<String>, values: impl IntoIterator<Item: Into<String>>) -> Self {
        let requirement = Requirement::new(key, Operator::In, values);
        // The text `key in ()` would select an empty label.
        if requirement.values.is_empty() {
            return self.exists(&requirement.key).absent(requirement.key);
        }
        self.and(requirement)
    }

    /// Also requires the label `key` to be absent or none of `values`.
    #[must_use]
    pub fn not_in(self, key: impl Into<String>, values: impl IntoIterator<Item: Into<String>>) -> Self {
        let requirement = Requirement::new(key, Operator::NotIn, values);
        if requirement.values.is_empty() { self } else { self.and(requirement) }
    }

    /// Also requires the label `key` to be present.
    #[must_use]
    pub fn exists(self, key: impl Into<String>) -> Self {
        self.and(Requirement::new(key, Operator::Exists, None::<String>))
    }

    /// Also requires the label `key` to be absent.
    #[must_use]
    pub fn absent(self, key: impl Into<String>) -> Self {
        self.and(Requirement::new(key, Operator::Absent, None::<String>))
    }

    /// Whether it requires nothing, and so selects everything.
    pub fn is_empty(&self) -> bool {
        self.requirements.is_empty() && !self.selects_nothing
    }

    /// Whether it selects the object whose labels `label` looks up.
    pub fn matches<'a>(&self, label: impl Fn(&str) -> Option<&'a str>) -> bool {
        !self.selects_nothing && self.requirements.iter().all(|requirement| requirement.admits(label(&requirement.key)))
    }

    /// Whether it selects an object with this map of labels.
    pub fn matches_labels(&self, labels: &impl ValueExt) -> bool {
        self.matches(|key| labels.lookup(key).filter(|value| value.shared().is_string()).map(ValueExt::text))
    }

    /// How many keys and values it names.
    pub fn size(&self) -> usize {
        self.requirements.iter().map(|requirement| 1 + requirement.values.len()).sum()
    }

    /// The labels that every selected object has: each one's key and, unless any will do, the values that it may have.
    pub fn required(&self) -> impl Iterator<Item = (&str, Option<&[String]>)> {
        self.requirements.iter().filter_map(|Requirement { key, operator, values }| match operator {
            Operator::Equals | Operator::DoubleEquals | Operator::In => Some((key.as_str(), Some(values.as_slice()))),
            Operator::Exists | Operator::Greater | Operator::Less => Some((key.as_str(), None)),
            Operator::NotEquals | Operator::NotIn | Operator::Absent => None,
        })
    }

    pub(super) fn all_of(mut requirements: Vec<Requirement>) -> Self {
        requirements.sort_by(|left, right| left.key.cmp(&right.key));
        Self { requirements, selects_nothing: false }
    }

    fn and(mut self, requirement: Requirement) -> Self {
        let place = self.requirements.partition_point(|other| other.key <= requirement.key);
        self.requirements.insert(place, requirement);
        self
    }
}

impl Requirement {
    fn new(key: impl Into<String>, operator: Operator, values: impl IntoIterator<Item: Into<String>>) -> Self {
        let mut values: Vec<String> = values.into_iter().map(Into::into).collect();
        values.sort();
        Self { key: key.into(), operator, values }
    }

    pub(super) fn checked(key: &str, operator: Operator, values: Vec<&str>) -> Result<Self, SelectorError> {
        let mut errors = Vec::from_iter(fault("key", key, &names::qualified_name(key)));
        let miscount = match operator {
            Operator::In | Operator::NotIn if values.is_empty() => {
                Some(("null".to_owned(), "for 'in', 'notin' operators, values set can't be empty"))
            }
            Operator::Exists | Operator::Absent if !values.is_empty() => Some((
                Value::from(values.as_slice()).to_string(),
                "values set must be empty for exists and does not exist",
            )),
            _ => None,
        };
        errors.extend(miscount.map(|(shown, why)| FieldError::new("values", Problem::Invalid(shown), why)));
        if let (Operator::Greater | Operator::Less, [bound]) = (operator, values.as_slice())
            && bound.parse::<i64>().is_err()
        {
            errors.extend(fault(
                "values[0]",
                bound,
                &["for 'Gt', 'Lt' operators, the value must be an integer".into()],
            ));
        }
        for (index, value) in values.iter().enumerate() {
            errors.extend(fault(format_args!("values[{index}][{key:.320}]"), value, &names::label_value(value)));
        }
        if errors.is_empty() { Ok(Self::new(key, operator, values)) } else { Err(SelectorError::Invalid(errors)) }
    }

    fn admits(&self, label: Option<&str>) -> bool {
        let listed = || label.is_some_and(|label| self.values.binary_search_by(|value| (**value).cmp(label)).is_ok());
        let order = || Some(label?.parse::<i64>().ok()?.cmp(&self.values.first()?.parse().ok()?));
        match self.operator {
            Operator::Equals | Operator::DoubleEquals | Operator::In => listed(),
            Operator::NotEquals | Operator::NotIn => !listed(),
            Operator::Exists => label.is_some(),
            Operator::Absent => label.is_none(),
            Operator::Greater => order().is_some_and(|order| order.is_gt()),
            Operator::Less => order().is_some_and(|order| order.is_lt()),
        }
    }
}

pub(super) fn fault(path: impl Display, value: &str, messages: &[String]) -> Option<FieldError> {
    (!messages.is_empty())
        .then(|| FieldError::new(path.to_string(), Problem::Invalid(format!("{value:?}")), messages.join("; ")))
}

impl Display for LabelSelector {
    /// The text form. A selector of nothing has none, and prints as `<none>`, which servers refuse.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.selects_nothing {
            return f.write_str("<none>");
        }
        f.write_str(&self.requirements.iter().map(ToString::to_string).collect::<Vec<_>>().join(","))
    }
}

impl Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let escape = |text: &String| utf8_percent_encode(text, FOREIGN).to_string();
        let key = if self.key.is_empty() { "\"\"".to_owned() } else { escape(&self.key) };
        let values = self.values.iter().map(escape).collect::<Vec<_>>().join(",");
        match self.operator {
            Operator::Equals => write!(f, "{key}={values}"),
            Operator::DoubleEquals => write!(f, "{key}=={values}"),
            Operator::NotEquals => write!(f, "{key}!={values}"),
            Operator::In => write!(f, "{key} in ({values})"),
            Operator::NotIn => write!(f, "{key} notin ({values})"),
            Operator::Exists => write!(f, "{key}"),
            Operator::Absent => write!(f, "!{key}"),
            Operator::Greater => write!(f, "{key}>{values}"),
            Operator::Less => write!(f, "{key}<{values}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::value::json;

    use super::*;

    #[test]
    fn every_requirement_must_hold() {
        let labels = json!({"app": "web", "rank": "5", "blank": "", "tier": null});
        let selects = |text: &str| text.parse::<LabelSelector>().unwrap().matches_labels(&labels);
        for text in
            ["", "app==web,rank", "tier!=a", "tier notin (a)", "!tier", "rank>4,rank<6", "blank=", "blank in ()"]
        {
            assert!(selects(text), "{text}");
        }
        for text in ["app=web,tier", "app notin (db,web)", "tier=", "app>1", "rank>5", "!blank"] {
            assert!(!selects(text), "{text}");
        }
    }

    #[test]
    fn built_selectors_cannot_inject_syntax() {
        let all = LabelSelector::default;
        for selector in
            [all().equals("a", "b,c=d"), all().is_in("a", ["b),c in (d"]), all().exists(""), all().exists("!a")]
        {
            assert!(selector.to_string().parse::<LabelSelector>().is_err(), "{selector}");
        }
        assert_eq!(all().is_in("a", [""; 0]).not_in("b", [""; 0]).to_string(), "a,!a");
    }
}
