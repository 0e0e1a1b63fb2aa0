//! A namespace's labels must be well-formed, and whoever tightens them hears which of its pods fall short.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use kubeloom_api::json::ValueExt;
use kubeloom_api::status::{Qualified, Status};
use kubeloom_api::value::Value;
use kubeloom_kinds::resources::PODS;
use kubeloom_store::Object;

use super::checks::violations;
use super::pod::Pod;
use super::policy::{Policy, Standard, label_errors};
use crate::admission::Attributes;

const MAX_PODS_CHECKED: usize = 3000;

pub fn check(namespace: &Value, attributes: &Attributes<'_>) -> Result<(), Status> {
    let name = namespace["metadata"]["name"].text();
    let errors = label_errors(labels_of(namespace));
    // Errors that are already stored do not block an update that leaves them as they are.
    if !errors.is_empty() && attributes.old.is_none_or(|old| label_errors(labels_of(old)) != errors) {
        return Err(Status::invalid(Qualified { name: "Namespace", group: "" }, name, &errors));
    }
    let enforced = |namespace| Policy::from_labels(labels_of(namespace)).enforce;
    let standard = enforced(namespace);
    if attributes.old.is_some_and(|old| standard.may_be_stricter_than(enforced(old))) {
        warn_of_pods(name, standard, attributes);
    }
    Ok(())
}

fn labels_of<'a>(namespace: &'a Value) -> impl Fn(&str) -> Option<&'a str> {
    |key| namespace["metadata"]["labels"][key].as_str()
}

fn warn_of_pods(namespace: &str, standard: Standard, attributes: &Attributes<'_>) {
    let (mut pods, warnings) = (attributes.store.list(PODS, namespace), attributes.warnings);
    if pods.len() > MAX_PODS_CHECKED {
        warnings.add(format!(
            "new PodSecurity enforce level only checked against the first {MAX_PODS_CHECKED} of {} existing pods",
            pods.len()
        ));
        pods = replicas_last(&pods).take(MAX_PODS_CHECKED).cloned().collect();
    }
    let offenders = offenders(&pods, standard);
    if !offenders.is_empty() {
        warnings.add(format!(
            "existing pods in namespace \"{namespace}\" violate the new PodSecurity enforce level \"{standard}\""
        ));
    }
    offenders.into_iter().for_each(|line| warnings.add(line));
}

/// One pod speaks for all of its controller's, so a large workload cannot crowd out the others.
fn replicas_last(pods: &[Arc<Object>]) -> impl Iterator<Item = &Arc<Object>> {
    let mut controllers = HashSet::new();
    let (distinct, replicas): (Vec<_>, Vec<_>) =
        pods.iter().partition(|&pod| pod.controller().is_none_or(|owner| controllers.insert(&owner.uid)));
    distinct.into_iter().chain(replicas)
}

/// A line for each set of reasons, which names the first of the pods that have it.
fn offenders(pods: &[Arc<Object>], standard: Standard) -> Vec<String> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for pod in pods {
        let reasons: Vec<_> = violations(Pod::new(&pod.to_value()), standard).map(|it| it.reason).collect();
        if !reasons.is_empty() {
            groups.entry(reasons).or_default().push(pod.name());
        }
    }
    let line = |(reasons, names): (Vec<&str>, Vec<&str>)| {
        let (first, reasons) = (names.iter().min()?, reasons.join(", "));
        Some(match names.len() - 1 {
            0 => format!("{first}: {reasons}"),
            1 => format!("{first} (and 1 other pod): {reasons}"),
            others => format!("{first} (and {others} other pods): {reasons}"),
        })
    };
    let mut lines: Vec<_> = groups.into_iter().filter_map(line).collect();
    lines.sort();
    lines
}
