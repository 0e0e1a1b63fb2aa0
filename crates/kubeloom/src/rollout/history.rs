//! The revisions of a workload: a Deployment keeps them as ReplicaSets, the others as ControllerRevisions.

use std::collections::BTreeMap;

use kubeloom_api::json::ValueExt;
use serde_json::Value;

use super::Workload;
use crate::{Error, ErrorKind, LabelSelector, Named, Object, Result, Scope};

/// The annotation that says why a workload was changed.
pub const CHANGE_CAUSE: &str = "kubernetes.io/change-cause";

/// One pod template that a workload has had.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Revision {
    /// Its number. A template that is rolled out again gets a new one.
    pub number: i64,
    /// Its [`CHANGE_CAUSE`] annotation.
    pub change_cause: Option<String>,
    /// The pod template, as an undo would restore it.
    pub template: Value,
    /// The ReplicaSet or ControllerRevision that keeps it.
    pub record: Object,
}

pub(super) async fn read(target: &Named<Object>, workload: Workload, owner: &Object) -> Result<Vec<Revision>> {
    let plural = if workload == Workload::Deployment { "replicasets" } else { "controllerrevisions" };
    let selector = LabelSelector::from_object(owner.at("spec.selector"))
        .map_err(|_| Error::new(ErrorKind::UnexpectedResponse, "the workload's selector is malformed"))?;
    let records = target.address.client.dynamic_at("apps/v1", plural, Scope::Namespaced);
    let records = records.within(owner.at("metadata.namespace").text()).matching(&selector).list().await?;
    let is_owner = |reference: &Value| reference["controller"].flag() && reference["uid"] == *owner.at("metadata.uid");
    let owned = records.into_iter().filter(|record| record.at("metadata.ownerReferences").items().iter().any(is_owner));
    let by_number: BTreeMap<_, _> =
        owned.filter_map(|record| revision(workload, record)).map(|it| (it.number, it)).collect();
    Ok(by_number.into_values().collect())
}

pub(super) fn annotated_revision(object: &Value) -> Option<i64> {
    object.at("metadata.annotations")["deployment.kubernetes.io/revision"].text().parse().ok()
}

fn revision(workload: Workload, record: Object) -> Option<Revision> {
    let (number, mut template) = match workload {
        Workload::Deployment => (annotated_revision(&record)?, record.at("spec.template").clone()),
        _ => (record["revision"].as_i64()?, record.at("data.spec.template").clone()),
    };
    // Neither is part of the template: one marks the ReplicaSet's pods, the other makes the record a patch.
    if workload == Workload::Deployment {
        template.field("metadata").field("labels").unset("pod-template-hash");
    }
    template.unset("$patch");
    let change_cause = record.at("metadata.annotations")[CHANGE_CAUSE].as_str().map(str::to_owned);
    Some(Revision { number, change_cause, template, record })
}
