//! Reads what `diff` prints.

use std::collections::BTreeMap;

use super::outcome::Outcome;

/// The values that Secrets have in scenes and manifests.
const SECRET_VALUES: [&str; 2] = ["b2xk", "bmV3"];
/// How the range of a hunk ends if nothing is left.
const PRUNED: &str = "+0,0 @@";

/// Whether the two agree but for the text of Secrets, of which ours shows no value.
pub fn differ_in_masks(kubectl: &Outcome, ours: &Outcome) -> bool {
    let is_masked = !SECRET_VALUES.iter().any(|value| ours.stdout.contains(value));
    is_masked && (kubectl.code, by_object(kubectl)) == (ours.code, by_object(ours))
}

/// Whether they agree on each object, unless kubectl shows it as pruned and ours does not.
pub fn prunes_less(kubectl: &Outcome, ours: &Outcome) -> bool {
    let (theirs, own) = (by_object(kubectl), by_object(ours));
    let agrees = |(name, lines): (&&str, &Vec<&str>)| {
        own.get(name) == Some(lines) || (is_pruned(lines) && !own.get(name).is_some_and(|it| is_pruned(it)))
    };
    !kubectl.is_failure()
        && !ours.is_failure()
        && own.keys().all(|it| theirs.contains_key(it))
        && theirs.iter().all(agrees)
}

fn is_pruned(lines: &[&str]) -> bool {
    lines.first().is_some_and(|range| range.ends_with(PRUNED))
}

/// The lines by the object's file. Of a Secret's, only whether it is pruned.
fn by_object(outcome: &Outcome) -> BTreeMap<&str, Vec<&str>> {
    let (mut objects, mut name) = (BTreeMap::<_, Vec<_>>::new(), "");
    for line in outcome.stdout.lines() {
        name = line.strip_prefix("diff ").unwrap_or(name);
        let lines = objects.entry(name).or_default();
        if name.starts_with("v1.Secret.") {
            lines.extend(line.ends_with(PRUNED).then_some(PRUNED));
        } else if !line.starts_with("diff ") {
            lines.push(line);
        }
    }
    objects
}

/// Of a file's header this keeps the name, without temporary folders or times. A dry run picks a new object's UID.
pub fn steady_line(line: &str) -> Option<String> {
    match line.split_once(' ') {
        Some(("diff", paths)) => Some(format!("diff {}", paths.rsplit('/').next()?)),
        Some(("---" | "+++", _)) => None,
        Some(("+", field)) if field.starts_with(" uid: ") || field.starts_with(" creationTimestamp: ") => None,
        _ => Some(line.into()),
    }
}
