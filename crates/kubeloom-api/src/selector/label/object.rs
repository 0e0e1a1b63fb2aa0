//! A selector as an object holds it: `matchLabels` and `matchExpressions`.

use super::{LabelSelector, Operator, Requirement};
use crate::json::ValueExt;
use crate::selector::SelectorError;
use crate::value::{Value, json};

impl LabelSelector {
    /// Reads `matchLabels` and `matchExpressions`. As upstream, `{}` selects everything and null nothing. A value
    /// of the wrong type is an error.
    pub fn from_object(selector: &impl ValueExt) -> Result<Self, SelectorError> {
        let selector = &*selector.shared();
        check_types(selector)?;
        let labels = selector["matchLabels"]
            .entries()
            .map(|(key, value)| Requirement::checked(key, Operator::Equals, vec![value.text()]));
        let expressions = selector["matchExpressions"].items().iter().map(|expression| {
            let operator = match expression["operator"].text() {
                "In" => Operator::In,
                "NotIn" => Operator::NotIn,
                "Exists" => Operator::Exists,
                "DoesNotExist" => Operator::Absent,
                other => return Err(SelectorError::Operator(other.to_owned())),
            };
            let values = expression["values"].items().iter().map(ValueExt::text).collect();
            Requirement::checked(expression["key"].text(), operator, values)
        });
        let requirements = labels.chain(expressions).collect::<Result<_, _>>()?;
        Ok(Self { selects_nothing: selector.is_null(), ..Self::all_of(requirements) })
    }

    /// Writes `matchLabels` and `matchExpressions`, as upstream does: they have no `!=`, `<` or `>`, and of two values
    /// that one label must equal, the last is kept.
    pub fn to_object(&self) -> Result<serde_json::Value, SelectorError> {
        if self.selects_nothing {
            return Ok(serde_json::Value::Null);
        }
        let mut selector = json!({});
        for Requirement { key, operator, values } in &self.requirements {
            let operator = match operator {
                Operator::Equals | Operator::DoubleEquals => {
                    selector.field("matchLabels").set(key, values.concat());
                    continue;
                }
                Operator::In => "In",
                Operator::NotIn => "NotIn",
                Operator::Exists => "Exists",
                Operator::Absent => "DoesNotExist",
                Operator::NotEquals => return Err(SelectorError::Operator("!=".into())),
                Operator::Greater => return Err(SelectorError::Operator(">".into())),
                Operator::Less => return Err(SelectorError::Operator("<".into())),
            };
            selector.field("matchExpressions").push(json!({"key": key, "operator": operator, "values": values}));
        }
        Ok(selector.into())
    }
}

/// A part that read as absent would widen the selector.
fn check_types(selector: &Value) -> Result<(), SelectorError> {
    let require = |part, value: &Value, fits: fn(&Value) -> bool| {
        if value.is_null() || fits(value) { Ok(()) } else { Err(SelectorError::WrongType(part)) }
    };
    let (labels, expressions) = (&selector["matchLabels"], &selector["matchExpressions"]);
    require("the selector", selector, Value::is_object)?;
    require("matchLabels", labels, Value::is_object)?;
    labels.entries().try_for_each(|(_, value)| require("a value of matchLabels", value, Value::is_string))?;
    require("matchExpressions", expressions, Value::is_array)?;
    expressions.items().iter().map(|expression| &expression["values"]).try_for_each(|values| {
        require("values", values, Value::is_array)?;
        values.items().iter().try_for_each(|value| require("an item of values", value, Value::is_string))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn objects_join_labels_and_expressions() {
        let object = json!({"matchLabels": {"b": "1"}, "matchExpressions": [
            {"key": "c", "operator": "DoesNotExist"}, {"key": "a", "operator": "In", "values": ["y", "x"]}]});
        assert_eq!(LabelSelector::from_object(&object).unwrap().to_string(), "a in (x,y),b=1,!c");
        assert!(LabelSelector::from_object(&json!({})).unwrap().matches(|_| None));
        assert!(!LabelSelector::from_object(&Value::Null).unwrap().matches(|_| None));
        for (operator, values) in [("In", json!([])), ("Exists", json!(["x"])), ("in", json!(["x"]))] {
            let object = json!({"matchExpressions": [{"key": "a", "operator": operator, "values": values}]});
            assert!(LabelSelector::from_object(&object).is_err(), "{operator}");
        }
    }

    #[test]
    fn an_object_has_every_operator_but_three() {
        let written = |text: &str| text.parse::<LabelSelector>().unwrap().to_object();
        let selector = "a in (x,y),b=1,!c,d,e notin (z)";
        assert_eq!(LabelSelector::from_object(&written(selector).unwrap()).unwrap().to_string(), selector);
        assert!(["a!=b", "a>1", "a<1"].into_iter().all(|text| written(text).is_err()));
        assert_eq!(LabelSelector::from_object(&Value::Null).unwrap().to_object(), Ok(serde_json::Value::Null));
    }

    #[test]
    fn a_part_of_the_wrong_type_is_not_an_absent_one() {
        let expression = |values| json!({"matchExpressions": [{"key": "a", "operator": "NotIn", "values": values}]});
        for object in [
            json!("a=b"),
            json!({"matchLabels": "a=b"}),
            json!({"matchLabels": {"a": 7}}),
            json!({"matchExpressions": {"key": "a"}}),
            expression(json!("b")),
            expression(json!([7])),
        ] {
            assert!(matches!(LabelSelector::from_object(&object), Err(SelectorError::WrongType(_))), "{object}");
        }
    }
}
