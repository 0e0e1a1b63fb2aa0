//! Deleting a Namespace or a CRD deletes all that it holds, so pruning and rollback look inside first.

use std::collections::HashSet;

use futures_util::{StreamExt, TryStreamExt, stream};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kube::core::ObjectMeta;

use super::{CONCURRENCY, uid};
use crate::discovery::split_api_version;
use crate::readiness::condition;
use crate::{Client, Discovery, Error, ErrorKind, Object, ResourceInfo, Result, Selection};

/// Fails with a conflict unless deleting `object` is known to take nothing with it but the uids that are `going`.
pub(super) async fn require(client: &Client, object: &Object, going: &HashSet<String>) -> Result<()> {
    let problem = match occupant(client, object, going).await {
        Ok(None) => return Ok(()),
        Ok(Some(occupant)) => format!("deleting it would delete {occupant} too"),
        Err(error) => format!("it is not known to be empty: {error}"),
    };
    Err(Error::new(ErrorKind::Conflict, problem))
}

/// The resources whose objects can be found and deleted.
pub(super) fn deletable(discovery: &Discovery) -> impl Iterator<Item = &ResourceInfo> {
    let has = |resource: &ResourceInfo, verb| resource.verbs.iter().any(|it| it == verb);
    discovery.preferred().into_iter().filter(move |it| has(it, "list") && has(it, "delete"))
}

/// An error for each API version of which discovery knows nothing at present.
pub(super) fn gaps(discovery: &Discovery) -> impl Iterator<Item = Error> {
    discovery.unavailable().map(|version| Error::new(ErrorKind::Unavailable, format!("{version} does not answer")))
}

async fn occupant(client: &Client, object: &Object, going: &HashSet<String>) -> Result<Option<String>> {
    // The server warns of each deprecated resource that is listed.
    let client = client.warning_to(|_| {});
    let mut doomed = Doomed { going, holder: uid(object), kinds: HashSet::new() };
    let discovery;
    let places: Vec<_> = match (object.api_version(), object.kind()) {
        ("v1", "Namespace") => {
            discovery = client.discover().await?;
            gaps(&discovery).next().map_or(Ok(()), Err)?;
            let kinds = || deletable(&discovery).filter(|it| it.namespaced);
            doomed.kinds = kinds().map(|it| (it.group.as_str(), it.kind.as_str())).collect();
            kinds().map(|it| client.dynamic_for(it.clone()).within(object.name()).all()).collect()
        }
        ("apiextensions.k8s.io/v1", "CustomResourceDefinition")
            if condition(object, "Established", "True").is_some() =>
        {
            vec![client.dynamic(object.name()).await?.everywhere()]
        }
        _ => return Ok(None),
    };
    let searches: Vec<_> = places.iter().map(|place| first_in(place, &doomed)).collect();
    let found: Vec<_> = stream::iter(searches).buffered(CONCURRENCY).try_collect().await?;
    Ok(found.into_iter().flatten().next())
}

async fn first_in(place: &Selection<Object>, doomed: &Doomed<'_>) -> Result<Option<String>> {
    let (resource, in_namespace) = (place.resource(), place.namespace().is_some());
    let stays = |it: &ObjectMeta| {
        let is_going = it.deletion_timestamp.is_some() || it.uid.as_ref().is_some_and(|uid| doomed.going.contains(uid));
        !(is_going || in_namespace && is_incidental(resource, it, doomed))
    };
    let listed = match place.list().metadata().await {
        // Its CRD has gone since discovery.
        Err(error) if error.kind() == ErrorKind::Unserved && in_namespace => return Ok(None),
        outcome => outcome?,
    };
    Ok(listed.into_iter().find(stays).map(|it| format!("{} {:?}", resource.kind, it.name.unwrap_or_default())))
}

/// Whether the cluster put it into the namespace, or it would go with its owners.
fn is_incidental(resource: &ResourceInfo, object: &ObjectMeta, doomed: &Doomed<'_>) -> bool {
    let owners = object.owner_references.as_deref().unwrap_or_default();
    match (resource.group.as_str(), resource.kind.as_str(), object.name.as_deref()) {
        ("" | "events.k8s.io", "Event" | "Endpoints", _)
        | ("", "ServiceAccount", Some("default"))
        | ("", "ConfigMap", Some("kube-root-ca.crt")) => true,
        _ => !owners.is_empty() && owners.iter().all(|owner| doomed.includes(owner)),
    }
}

/// The owners that cannot outlast a deletion unnoticed.
struct Doomed<'a> {
    going: &'a HashSet<String>,
    /// The uid of what is to be deleted.
    holder: &'a str,
    /// The groups and kinds that are searched. An owner of these is in the same namespace, and is judged itself.
    kinds: HashSet<(&'a str, &'a str)>,
}

impl Doomed<'_> {
    fn includes(&self, OwnerReference { api_version, kind, uid, .. }: &OwnerReference) -> bool {
        let (group, _) = split_api_version(api_version);
        uid == self.holder || self.going.contains(uid) || self.kinds.contains(&(group, kind))
    }
}
