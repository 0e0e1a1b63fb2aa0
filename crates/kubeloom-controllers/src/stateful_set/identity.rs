//! What makes a pod the one of its ordinal: its name, its labels, its host name and its PVCs.

use std::collections::BTreeMap;

use kubeloom_api::json::ValueExt;
use kubeloom_api::value::{Value, json};
use kubeloom_store::Object;

use super::STATEFUL_SET;
use super::view::{PvcTemplate, StatefulSet};
use crate::workload::{REVISION_LABEL, Revision, pod_from};

const NAME_LABEL: &str = "statefulset.kubernetes.io/pod-name";
const INDEX_LABEL: &str = "apps.kubernetes.io/pod-index";

/// Splits `db-2` into `db` and 2. An ordinal has one spelling, so no two pods of a set share it.
pub fn split_ordinal(name: &str) -> Option<(&str, i64)> {
    let (parent, digits) = name.rsplit_once('-')?;
    let ordinal = digits.parse::<u32>().ok().filter(|_| digits == "0" || !digits.starts_with('0'))?;
    Some((parent, ordinal.into()))
}

pub fn is_member(set: &Object, pod: &Object) -> bool {
    split_ordinal(pod.name()).is_some_and(|(parent, _)| parent == set.name())
}

pub fn pod_name(set: &Object, ordinal: i64) -> String {
    format!("{}-{ordinal}", set.name())
}

pub fn pvc_name(template: &PvcTemplate, pod: &str) -> String {
    format!("{}-{pod}", template.view.metadata.name)
}

pub fn has_identity(pod: &Object) -> bool {
    pod.label(NAME_LABEL) == Some(pod.name())
}

pub fn set_identity(pod: &mut Value, name: &str, ordinal: i64) {
    let labels = pod.field("metadata").field("labels");
    labels.set(NAME_LABEL, name);
    labels.set(INDEX_LABEL, ordinal.to_string());
}

/// The pod of `ordinal`, as the ControllerRevision `revision` describes it.
pub fn pod_at(ordinal: i64, set: &StatefulSet, revision: &Revision) -> Value {
    let (name, view) = (pod_name(set, ordinal), &set.view);
    let mut pod = pod_from(revision.template(), &STATEFUL_SET, set);
    set_identity(&mut pod, &name, ordinal);
    pod.field("metadata").set("name", name.as_str());
    pod.field("metadata").field("labels").set(REVISION_LABEL, revision.name());

    let templates = view.spec.volume_claim_templates.iter();
    let pvcs: BTreeMap<_, _> = templates.map(|it| (it.view.metadata.name.as_str(), pvc_name(it, &name))).collect();
    let claimed = pvcs.iter().map(|(name, pvc)| json!({"name": name, "persistentVolumeClaim": {"claimName": pvc}}));
    let others = pod["spec"]["volumes"].items().iter().filter(|volume| !pvcs.contains_key(volume["name"].text()));
    let volumes: Vec<_> = claimed.chain(others.cloned()).collect();
    let spec = pod.field("spec");
    spec.set("volumes", volumes);
    spec.set("hostname", name);
    spec.set("subdomain", view.spec.service_name.as_str());
    pod
}
