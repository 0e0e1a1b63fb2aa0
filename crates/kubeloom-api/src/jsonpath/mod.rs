//! JSONPath in kubectl's dialect, which printer columns use too: text with `{...}` actions in it.

mod budget;
mod parse;
mod select;

use std::fmt::Write as _;
use std::str::FromStr;

use serde_json::Value;

use crate::go;
use crate::json::ValueExt;
use budget::Budget;
use select::{Selector, Step};

/// How deeply ranges, filters and unions may nest.
const MAX_DEPTH: usize = 32;

/// A parsed template.
///
/// ```
/// use kubeloom_api::jsonpath::Template;
///
/// let pods = serde_json::json!({"items": [{"name": "a", "up": true}, {"name": "b", "up": false}]});
/// let template: Template = r#"{range .items[?(@.up==true)]}{.name}{"\n"}{end}"#.parse()?;
/// assert_eq!(template.render(&pods)?, "a\n");
/// # Ok::<(), kubeloom_api::jsonpath::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Template {
    parts: Vec<Part>,
    strict: bool,
}

#[derive(Clone, Debug)]
enum Part {
    Action(Vec<Step>),
    Range(Vec<Step>, Vec<Part>),
}

/// Why a template cannot be read, or does not fit a value.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The template is malformed.
    #[error("{0}")]
    Syntax(String),
    /// A strict template names a key that is absent.
    #[error("{0} is not found")]
    NotFound(String),
    /// An index lies outside its list.
    #[error("array index out of bounds: index {index}, length {length}")]
    OutOfBounds {
        /// The index, counted from the start.
        index: i64,
        /// The list's length.
        length: usize,
    },
    /// A step met a value that it does not apply to.
    #[error("{0}")]
    Mismatch(String),
    /// The template nests too deeply, or multiplies into far more than its input holds.
    #[error("the template nests more than {MAX_DEPTH} deep or repeats its input too many times")]
    TooComplex,
}

impl FromStr for Template {
    type Err = Error;

    fn from_str(source: &str) -> Result<Self, Error> {
        Ok(Self { parts: parse::template(source)?, strict: false })
    }
}

impl Template {
    /// Makes an absent key an error. Otherwise it selects nothing.
    #[must_use]
    pub fn strict(self) -> Self {
        Self { strict: true, ..self }
    }

    /// What each piece of text and each action gives for `value`, in order.
    ///
    /// # Errors
    ///
    /// When a step does not fit what it meets, as an index past the end does.
    pub fn find<'a>(&'a self, value: &'a Value) -> Result<Vec<Vec<&'a Value>>, Error> {
        let mut found = Vec::new();
        gather(
            &self.parts,
            value,
            &mut Selector { strict: self.strict, visits: Budget::of_visits(value) },
            &mut found,
        )?;
        Ok(found)
    }

    /// The first that [`Self::find`] would give, if any. It reads only the field that the template begins with.
    pub fn first<V: ValueExt>(&self, mut value: &V) -> Option<V> {
        let mut steps = match self.parts.as_slice() {
            [Part::Action(steps)] => steps.as_slice(),
            _ => return first_of(&self.parts, value),
        };
        while let [Step::Field(name), rest @ ..] = steps {
            (value, steps) = (value.lookup(name)?, rest);
        }
        first_of(&[Part::Action(steps.to_vec())], value)
    }

    /// The text that kubectl prints: an action's results with spaces between, strings bare and the rest as JSON.
    ///
    /// # Errors
    ///
    /// As [`Self::find`].
    pub fn render(&self, value: &Value) -> Result<String, Error> {
        let (mut text, mut budget) = (String::new(), Budget::of_printed_bytes(value));
        for (index, result) in self.find(value)?.iter().flat_map(|results| results.iter().enumerate()) {
            let (before, gap) = (text.len(), if index > 0 { " " } else { "" });
            // Writing to a String cannot fail.
            let _ = match result {
                Value::String(bare) => write!(text, "{gap}{bare}"),
                Value::Number(_) => write!(text, "{gap}{}", go::text(*result)),
                other => write!(text, "{gap}{other}"),
            };
            budget.spend(text.len() - before)?;
        }
        Ok(text)
    }
}

fn first_of<V: ValueExt>(parts: &[Part], value: &V) -> Option<V> {
    let (value, mut found) = (Value::from(&*value.shared()), Vec::new());
    gather(parts, &value, &mut Selector { strict: false, visits: Budget::of_visits(&value) }, &mut found).ok()?;
    Some(V::from_shared((*found.first()?.first()?).into()))
}

fn gather<'a>(
    parts: &'a [Part],
    value: &'a Value,
    selector: &mut Selector,
    found: &mut Vec<Vec<&'a Value>>,
) -> Result<(), Error> {
    for part in parts {
        match part {
            Part::Action(steps) => found.push(selector.select(steps, value)?),
            Part::Range(steps, body) => {
                selector.select(steps, value)?.into_iter().try_for_each(|item| gather(body, item, selector, found))?;
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn render(template: &str) -> Result<String, Error> {
        let value = json!({
            "labels": {"a.b/c": "dotted", "x-y": "dashed"},
            "items": [{"name": "a", "n": 1, "on": true}, {"name": "b]", "n": 2}, {"name": "c", "n": 3}],
        });
        template.parse::<Template>()?.render(&value)
    }

    #[test]
    fn templates_print_as_in_kubectl() {
        let cases = [
            (r"is {.labels.a\.b/c}, {$.labels.x-y}, {.labels['a\.b/c']}{.none.more}", "is dotted, dashed, dotted"),
            ("{.items[*].n}|{.items[-1].n}|{.items[1:].n}|{.items[::2].n}|{.items[2,0].n}", "1 2 3|3|2 3|1 3|3 1"),
            ("{.items[0]['name', 'n']}|{..n}|{.labels.*}", "a 1|1 2 3|dotted dashed"),
            (r#"{.items[?(@.name=="b]")].n}|{.items[?(@.n >= 2)].n}|{.items[?(@.on)].n}"#, "2|2 3|1"),
            (r#"{range .items[:2]}{.name}{"\t"}{range .n}{@}{end}{'}'}{end}"#, "a\t1}b]\t2}"),
            ("{.items[2]}", r#"{"n":3,"name":"c"}"#),
        ];
        for (template, expected) in cases {
            assert_eq!(render(template).as_deref(), Ok(expected), "{template}");
        }
    }

    #[test]
    fn a_float_has_an_exponent_only_when_it_stands_alone() {
        let template: Template = "{[0]} {[1]} {@}".parse().unwrap();
        assert_eq!(template.render(&json!([12_500_000.5, 4.9])).unwrap(), "1.25000005e+07 4.9 [12500000.5,4.9]");
    }

    #[test]
    fn a_template_cannot_multiply_without_bound() {
        let union = |choices| format!("[{}]", vec!["''"; choices].join(","));
        let (wide, long) = (union(500), "x".repeat(100));
        for template in [
            format!("{{{}}}", wide.repeat(4)),
            format!("{{range {wide}{wide}}}{}{{end}}", "{}".repeat(1000)),
            format!("{{range {wide}{}}}{long}{{end}}", union(100)),
        ] {
            assert_eq!(render(&template), Err(Error::TooComplex));
        }
    }

    #[test]
    fn a_large_input_may_cost_more() {
        let template: Template = "{range [*]}{@}{@},{end}".parse().unwrap();
        assert_eq!(template.render(&vec![100; 200_000].into()).unwrap().len(), 1_400_000);
    }

    #[test]
    fn faults_are_named() {
        let cases = [
            ("{.a", "unclosed action"),
            ("{.a[0}", "unterminated array"),
            ("{end}", "not in range, nothing to end"),
            ("{items}", "unrecognized identifier items"),
            ("{.items[3]}", "array index out of bounds: index 3, length 3"),
            ("{.items[::0]}", "step must be > 0"),
        ];
        for (template, expected) in cases {
            assert_eq!(render(template).unwrap_err().to_string(), expected);
        }
        assert_eq!(render(&"{range .a}".repeat(99)), Err(Error::TooComplex));
        assert_eq!(render(&format!("{{{}}}", "[?(@".repeat(99))), Err(Error::TooComplex));
        let strict = "{.a}".parse::<Template>().unwrap().strict();
        assert_eq!(strict.render(&json!({})), Err(Error::NotFound("a".into())));
    }
}
