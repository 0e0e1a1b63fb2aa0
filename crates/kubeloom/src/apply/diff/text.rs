//! Two versions of an object as text that may be shown to anyone.

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use kubeloom_api::text::printable;
use kubeloom_api::yaml;
use serde_json::Value;
use similar::TextDiff;

use crate::Object;
use crate::apply::{LAST_APPLIED, content};

const MASK: &str = "***";
/// How long the shortest diff is sought. After that a longer one will do.
const SEARCH: Duration = Duration::from_secs(1);

/// Writes nothing if they are alike.
pub(super) fn unified(
    f: &mut Formatter<'_>,
    name: &dyn Display,
    old: Option<&Object>,
    new: Option<&Object>,
) -> fmt::Result {
    let header = |side: &str, object: Option<&Object>| match object.map(Object::namespace) {
        Some(Some(namespace)) => format!("{side}/{namespace}/{name}"),
        Some(None) => format!("{side}/{name}"),
        None => "/dev/null".to_owned(),
    };
    let (from, to) = (header("live", old), header("merged", new));
    let [mut old, mut new] = [old, new].map(|object| object.map_or(Value::Null, |it| content(it)));
    mask(&mut old, &mut new);
    let [old, new] = [old, new].map(|object| if object.is_null() { String::new() } else { yaml::write(&object) });
    TextDiff::configure()
        .timeout(SEARCH)
        .diff_lines(&old, &new)
        .unified_diff()
        .header(&printable(&from), &printable(&to))
        .fmt(f)
}

pub(super) fn comment(f: &mut Formatter<'_>, text: &str) -> fmt::Result {
    text.lines().try_for_each(|line| writeln!(f, "# {}", printable(line)))
}

pub(super) fn is_secret(object: &Value) -> bool {
    object["apiVersion"] == "v1" && object["kind"] == "Secret"
}

/// If they are versions of a Secret, leaves of each value only whether it changes. An absent version is null.
pub(in crate::apply) fn mask(old: &mut Value, new: &mut Value) {
    if is_secret(old) || is_secret(new) {
        let annotation = format!("/metadata/annotations/{}", LAST_APPLIED.replace('/', "~1"));
        for pointer in ["/data", "/stringData", &annotation] {
            mask_values(old.pointer_mut(pointer), new.pointer_mut(pointer));
        }
    }
}

fn mask_values(old: Option<&mut Value>, new: Option<&mut Value>) {
    match (old, new) {
        (Some(Value::Object(old)), Some(Value::Object(new))) => {
            old.iter_mut().for_each(|(key, value)| mask_values(Some(value), new.get_mut(key)));
            new.iter_mut().filter(|(key, _)| !old.contains_key(*key)).for_each(|(_, value)| *value = MASK.into());
        }
        (Some(old), Some(new)) if old != new => {
            (*old, *new) = (format!("{MASK} (before)").into(), format!("{MASK} (after)").into());
        }
        (old, new) => old.into_iter().chain(new).for_each(|value| match value {
            Value::Object(values) => values.values_mut().for_each(|value| *value = MASK.into()),
            _ => *value = MASK.into(),
        }),
    }
}
