//! How one end state differs from another.

use std::fmt;

use itertools::{EitherOrBoth, Itertools};
use kubeloom_api::value::Value;
use kubeloom_kinds::resources::SECRETS;

use super::Identity;
use super::variance::below;

const LONGEST_VALUE: usize = 200;

/// A way in which a run has ended otherwise than an undisturbed one.
///
/// An object is named as in `jobs.batch default/task-*****`, with stars for what is generated.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the fields' names say it all")]
pub enum Difference {
    /// The object should not be there, or not so often.
    Extra { object: String },
    /// The object should be there.
    Missing { object: String },
    /// A field has another value. Each is JSON, cut short if it is long and masked if it is a Secret's, or none if it is absent.
    Changed { object: String, field: String, expected: Option<String>, found: Option<String> },
}

impl Difference {
    /// The object that it concerns.
    pub fn object(&self) -> &str {
        let (Self::Extra { object } | Self::Missing { object } | Self::Changed { object, .. }) = self;
        object
    }
}

/// Compares the objects that have one identity. `mask` hides the values of Secrets in other objects.
pub(super) fn between(
    identity: &Identity,
    expected: &[Value],
    found: &[Value],
    mask: &dyn Fn(&mut serde_json::Value),
) -> Vec<Difference> {
    let (object, mut differences) = (identity.to_string(), Vec::new());
    for pair in unmatched(expected, found).into_iter().zip_longest(unmatched(found, expected)) {
        match pair {
            EitherOrBoth::Left(_) => differences.push(Difference::Missing { object: object.clone() }),
            EitherOrBoth::Right(_) => differences.push(Difference::Extra { object: object.clone() }),
            EitherOrBoth::Both(expected, found) => compare("", Some(expected), Some(found), &mut |field, values| {
                let is_secret = &*identity.resource == SECRETS && !field.starts_with("metadata.labels");
                let [expected, found] = values
                    .map(|value| value.map(|it| if is_secret { "<masked>".into() } else { brief(it.clone(), mask) }));
                differences.push(Difference::Changed { object: object.clone(), field: field.into(), expected, found });
            }),
        }
    }
    differences
}

/// Those of `these` that are left when each of `those` has taken an equal away.
fn unmatched<'a>(these: &'a [Value], those: &[Value]) -> Vec<&'a Value> {
    let mut takers = those.iter().counts();
    let mut is_taken = |value| takers.get_mut(value).filter(|count| **count > 0).map(|count| *count -= 1).is_some();
    these.iter().filter(|value| !is_taken(*value)).collect()
}

fn compare(
    path: &str,
    expected: Option<&Value>,
    found: Option<&Value>,
    tell: &mut impl FnMut(&str, [Option<&Value>; 2]),
) {
    match (expected, found) {
        _ if expected == found => {}
        (Some(Value::Object(expected)), Some(Value::Object(found))) => {
            for key in expected.keys().chain(found.keys()).sorted().dedup() {
                compare(&below(path, key), expected.get(key), found.get(key), tell);
            }
        }
        (Some(Value::Array(expected)), Some(Value::Array(found))) => {
            for pair in unmatched(expected, found).into_iter().zip_longest(unmatched(found, expected)) {
                let (expected, found) = pair.left_and_right();
                compare(&format!("{path}[]"), expected, found, tell);
            }
        }
        _ => tell(path, [expected, found]),
    }
}

fn brief(value: Value, mask: &dyn Fn(&mut serde_json::Value)) -> String {
    let mut value = value.into();
    mask(&mut value);
    let mut text = value.to_string();
    if text.len() > LONGEST_VALUE {
        text.truncate(text.floor_char_boundary(LONGEST_VALUE));
        text.push('…');
    }
    text
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Extra { object } => write!(f, "extra    {object}"),
            Self::Missing { object } => write!(f, "missing  {object}"),
            Self::Changed { object, field, expected, found } => {
                let [expected, found] = [expected, found].map(|value| value.as_deref().unwrap_or("absent"));
                write!(f, "changed  {object}: {field} is {found}, and should be {expected}")
            }
        }
    }
}
