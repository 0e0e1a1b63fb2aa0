//! Finds what the objects that a rollback leaves cannot do without: a webhook's Service, that Service's Deployment, its
//! ServiceAccount, and so on. It errs on the side of keeping, and so pays no heed to kinds or namespaces in a name.

use std::collections::HashMap;

use kubeloom_api::json::ValueExt;
use serde_json::Value;

use crate::apply::{Applied, uid};
use crate::{Error, Manifest};

/// The uids among `writes` that those which are `left` need, directly or not, each with the reason.
pub(super) fn of<'a>(left: &[(Manifest, Error)], writes: &[&'a Applied]) -> HashMap<&'a str, String> {
    let mut by_name = HashMap::<_, Vec<_>>::new();
    writes.iter().for_each(|it| by_name.entry(it.object.name()).or_default().push(*it));

    let mut needed = HashMap::new();
    let mut pending: Vec<_> = left.iter().map(|(manifest, _)| (manifest, manifest.value())).collect();
    while let Some((user, content)) = pending.pop() {
        let named = texts(content).into_iter().filter_map(|text| by_name.get(text)).flatten();
        let tied = tie(user).into_iter().flat_map(|(how, holds)| {
            writes.iter().filter(move |it| holds(content, lasting(it))).map(move |it| (it, how))
        });
        for (other, how) in named.map(|it| (it, "names it")).chain(tied) {
            needed.entry(uid(other.as_written.as_ref().unwrap_or(&other.object))).or_insert_with(|| {
                pending.push((&other.manifest, lasting(other)));
                format!("{user} {how}, and stays")
            });
        }
    }
    needed
}

/// What it will hold after the rollback, unless that deletes it.
fn lasting(applied: &Applied) -> &Value {
    applied.before.as_deref().unwrap_or(applied.manifest.value())
}

/// Each text in what the object is for. Any of them may be another object's name.
fn texts(object: &Value) -> Vec<&str> {
    let parts = object.entries().filter(|(name, _)| !matches!(*name, "metadata" | "status"));
    let (mut texts, mut pending) = (Vec::new(), Vec::from_iter(parts.map(|(_, part)| part)));
    while let Some(value) = pending.pop() {
        texts.extend(value.as_str());
        pending.extend(value.entries().map(|(_, field)| field).chain(value.items()));
    }
    texts
}

/// Whether the first object depends on the second.
type Tie = fn(&Value, &Value) -> bool;

/// How an object of this kind depends on others without naming them.
fn tie(user: &Manifest) -> Option<(&'static str, Tie)> {
    match (user.group(), user.kind()) {
        ("", "Service") => Some(("selects its pods", selects)),
        ("", "ServiceAccount") => Some(("has its rights from it", is_subject)),
        _ => None,
    }
}

fn selects(service: &Value, workload: &Value) -> bool {
    let pod = if workload["kind"] == "Pod" { workload } else { workload.at("spec.template") };
    let selector = service.at("spec.selector");
    !selector.is_blank() && selector.entries().all(|(key, value)| pod.at("metadata.labels")[key] == *value)
}

fn is_subject(account: &Value, binding: &Value) -> bool {
    let name = account.at("metadata.name");
    binding["subjects"].items().iter().any(|it| it["kind"] == "ServiceAccount" && it["name"] == *name)
}
