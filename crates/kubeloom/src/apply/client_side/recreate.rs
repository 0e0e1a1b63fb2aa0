//! Deletes an object that cannot be changed in place, and creates it anew.

use kubeloom_api::json::ValueExt;
use serde_json::Value;

use crate::apply::target::{Failure, Target, Trace, Written};
use crate::apply::{Change, Purpose};
use crate::{Error, Object, Reason, Result};

/// The labels that the server adds to a Job and its template, and that name the Job's uid.
const JOB_UID_LABELS: [&str; 2] = ["batch.kubernetes.io/controller-uid", "controller-uid"];

/// Whether the server called the change invalid or in conflict. A plain denial, as a webhook's is, says neither.
pub(in crate::apply) fn calls_for_recreation(error: &Error) -> bool {
    let verdict = error.status().map(|status| (status.reason, status.code));
    matches!(verdict, Some((Reason::Invalid | Reason::Conflict, _) | (Reason::Unknown, 409 | 422)))
}

/// `refusal` is the server's answer to the change, and stands if there is no object to delete.
pub(in crate::apply) async fn recreate(target: &Target<'_>, refusal: Error) -> Result<Written, Failure> {
    let Some(live) = target.handle.get().await? else { return Err(refusal.into()) };
    // Unlike its first create, kubectl sends this one with the nulls, so a null label becomes an empty one.
    let wanted = super::creatable(super::wanted(target)?);
    // The server validates and admits before it looks whether the name is taken.
    let end = match target.send(target.resources.create(&wanted).dry_run()).await {
        Err(error) if !error.is_already_exists() && !error.is_allocated_to(&live) => return Err(error.into()),
        _ if target.applier.purpose != Purpose::Store => {
            return Ok(Written { change: Change::Configured, before: None, object: wanted });
        }
        _ => {
            let delete = target.applier.recreation.iter().fold(target.handle.delete(), |it, options| options(it));
            delete.if_uid(live.at("metadata.uid").text()).if_exists().begin().await?
        }
    };
    if let Some(end) = end {
        end.await.map_err(|error| after_deletion(error, "the old object is being deleted".to_owned()))?;
    }
    match target.send(target.resources.create(&wanted)).await {
        Ok(object) => Ok(Written { change: Change::Configured, before: Some(live), object }),
        Err(error) => Err(after_deletion(error, restore(target, live).await)),
    }
}

fn after_deletion(error: Error, fate: String) -> Failure {
    Failure { error: error.with_hint(&fate), trace: Some(Trace::Deleted(fate)) }
}

/// Creates the deleted object again, and says how that went.
async fn restore(target: &Target<'_>, mut old: Object) -> String {
    for field in ["uid", "resourceVersion"] {
        old.field("metadata").unset(field);
    }
    if (old.api_version(), old.kind()) == ("batch/v1", "Job") && !old.at("spec.manualSelector").flag() {
        forget_job_uid(&mut old);
    }
    match target.send(target.resources.create(&old)).await {
        Ok(_) => "the old object had been deleted, and was created again as it was".to_owned(),
        Err(error) if error.is_already_exists() => {
            "the old object was deleted, and another now has its name".to_owned()
        }
        Err(error) => format!("the old object was deleted, and could not be created again: {}", error.message()),
    }
}

fn forget_job_uid(job: &mut Value) {
    for place in ["/metadata/labels", "/spec/selector/matchLabels", "/spec/template/metadata/labels"] {
        if let Some(labels) = job.pointer_mut(place) {
            JOB_UID_LABELS.iter().for_each(|label| drop(labels.unset(label)));
        }
    }
}

impl Error {
    /// Whether a Service was refused only for addresses or node ports that `service` holds, and so would free.
    pub fn is_allocated_to(&self, service: &Object) -> bool {
        let spec = &service["spec"];
        let ports = spec["ports"].items().iter().map(|port| &port["nodePort"]).chain([&spec["healthCheckNodePort"]]);
        let addresses = spec["clusterIPs"].items().iter().map(|address| address.text().to_owned());
        let held: Vec<_> = ports.map(ToString::to_string).chain(addresses).map(|it| format!(" {it}: ")).collect();
        let is_held = |why: &str| why.ends_with("is already allocated") && held.iter().any(|it| why.contains(it));
        let causes = self.status().map(|status| status.causes()).unwrap_or_default();
        !causes.is_empty() && causes.iter().all(|cause| is_held(&cause.message))
    }
}
