//! How many pods the controllers behind a PDB ask for.

use std::collections::BTreeMap;

use kubeloom_api::json::ValueExt;
use kubeloom_apiserver::Reader;
use kubeloom_kinds::resources::{CRDS, DEPLOYMENTS, REPLICA_SETS};
use kubeloom_store::{Key, Owner};

use super::tally::Tally;

/// The sum of their replicas. A Deployment counts once for all its ReplicaSets, and a pod with no controller not at
/// all. The error is the message of the PDB's condition.
pub fn expected_pods(reader: &Reader, namespace: &str, tally: &Tally) -> Result<i64, String> {
    let catalog = reader.catalog();
    let find = |resource: &str, owner: &Owner| {
        reader.get(resource, &Key::new(namespace, &owner.name)).filter(|found| found.uid == owner.uid)
    };
    let mut replicas = BTreeMap::new();
    for (owner, pod) in tally.controllers() {
        let missing = || format!("found no controllers for pod {pod:?}");
        let resource = catalog.of_kind(&owner.api_version, &owner.kind).ok_or_else(missing)?;
        if resource.subresource("scale").is_none() {
            return Err(format!("{} does not implement the scale subresource", resource.qualified()));
        }
        let workload = find(&resource.stored_as, owner).ok_or_else(missing)?;
        let above = workload.controller().filter(|_| &*workload.resource == REPLICA_SETS);
        let workload = above.and_then(|owner| find(DEPLOYMENTS, owner)).unwrap_or(workload);
        let path = replicas_path(reader, &resource.stored_as, owner);
        replicas.insert(workload.uid.clone(), workload.at(path.as_deref().unwrap_or("spec.replicas")).int());
    }
    Ok(replicas.into_values().fold(0, |sum: i64, count| sum.saturating_add(count.max(0))))
}

/// Where a custom kind keeps its replicas.
fn replicas_path(reader: &Reader, resource: &str, owner: &Owner) -> Option<String> {
    let versions = reader.get(CRDS, &Key::new("", resource))?.at("spec.versions");
    let (_, name) = owner.api_version.split_once('/')?;
    let version = versions.items().iter().find(|version| version["name"] == name)?;
    Some(version.at("subresources.scale.specReplicasPath").text().trim_start_matches('.').to_owned())
}
