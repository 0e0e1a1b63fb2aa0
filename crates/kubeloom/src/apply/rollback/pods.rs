//! A StatefulSet replaces no pod while one is unready, not even that one. So it stays broken after its template has been
//! restored, until the unready pods of the failed revision are deleted.

use std::time::Duration;

use kubeloom_api::json::ValueExt;
use serde_json::Value;

use crate::apply::uid;
use crate::readiness::condition;
use crate::{Error, ErrorKind, LabelSelector, Named, Object, Result};

/// How long its controller may take to see the restored template.
const NOTICE: Duration = Duration::from_secs(30);

/// Whether the write may have made such pods.
pub(super) fn may_be_stuck(before: &Object, written: &Object) -> bool {
    (before.api_version(), before.kind()) == ("apps/v1", "StatefulSet")
        && before.at("spec.template") != written.at("spec.template")
}

/// Deletes the unready pods whose revision the set neither had `before` nor wants now.
pub(super) async fn delete_stuck(handle: &Named<Object>, before: &Object) -> Result<()> {
    // Until then it would make them again from the failed revision.
    let is_seen = |set: &Object| set.at("status.observedGeneration").int() >= set.at("metadata.generation").int();
    let set = handle.wait_until(is_seen).unexplained().timeout(NOTICE).await?;
    let sound =
        [set.at("status.updateRevision"), before.at("status.currentRevision"), before.at("status.updateRevision")];
    let is_stuck = |pod: &&Object| {
        let is_its_own = |owner: &Value| owner["uid"] == uid(before);
        pod.at("metadata.ownerReferences").items().iter().any(is_its_own)
            && !sound.contains(&&pod.at("metadata.labels")["controller-revision-hash"])
            && condition(pod, "Ready", "True").is_none()
    };
    let selector =
        LabelSelector::from_object(set.at("spec.selector")).map_err(|error| Error::new(ErrorKind::Invalid, error))?;
    let pods = handle.address.client.pods().untyped().within(set.namespace().unwrap_or_default());
    for pod in pods.matching(&selector).list().await?.iter().filter(is_stuck) {
        match pods.named(pod.name()).delete().if_uid(uid(pod)).if_exists().await {
            // It has been replaced already.
            Err(error) if error.is_conflict() => {}
            outcome => outcome?,
        }
    }
    Ok(())
}
