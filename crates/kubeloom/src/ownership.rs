//! What an object owns, and so what deleting it would take with it.

use std::collections::{HashMap, HashSet};

use futures_util::{StreamExt, stream};
use kube::core::ObjectMeta;

use crate::discovery::qualified_name;
use crate::readiness::Readiness;
use crate::{Client, Error, Kind, Named, Object, ResourceInfo, Result};

/// How many requests are under way at once.
const CONCURRENCY: usize = 32;

/// An object and all that it owns, directly or not.
#[derive(Debug)]
#[non_exhaustive]
pub struct OwnershipTree {
    /// The object itself, then depth first what it owns, in order of kind and name. Each appears once.
    pub members: Vec<Member>,
    /// The resources that could not be listed, such as `secrets`, each with the cause. Members may be missing.
    pub unlisted: Vec<(String, Error)>,
    /// The `apiVersion`s whose servers do not answer. Members may be missing.
    pub unavailable: Vec<String>,
}

/// One object of an [`OwnershipTree`].
#[derive(Debug)]
#[non_exhaustive]
pub struct Member {
    /// Its resource.
    pub resource: ResourceInfo,
    /// Its metadata.
    pub metadata: ObjectMeta,
    /// How many owners lie between it and the root, the root included.
    pub depth: usize,
    /// Whether it would outlive the root, because it has an owner that would.
    pub survives: bool,
    /// How it is doing, or why it could not be read.
    pub readiness: Result<Readiness>,
}

type Listed<'a> = (&'a ResourceInfo, ObjectMeta);

impl Client {
    /// Follows owner references down from `root`.
    ///
    /// It lists the metadata of every resource in the root's namespace, or everywhere if the root has none, and then
    /// reads the members alone. Only a failure to read the root or the list of resources is an error.
    ///
    /// ```no_run
    /// # async fn example(client: kubeloom::Client) -> kubeloom::Result<()> {
    /// for member in client.ownership_tree(&client.deployments().named("web")).await?.members {
    ///     println!("{}{}", "  ".repeat(member.depth), member.resource.kind);
    /// }
    /// # Ok(()) }
    /// ```
    pub async fn ownership_tree<K: Kind>(&self, root: &Named<K>) -> Result<OwnershipTree> {
        let object = root.untyped().require().await?;
        let discovery = self.discover().await?;
        let mut resources = discovery.listable();
        resources.retain(|it| it.namespaced || object.namespace().is_none());
        let lists: Vec<_> = resources.iter().map(|resource| self.owned(resource, object.namespace())).collect();
        let lists: Vec<_> = stream::iter(lists).buffered(CONCURRENCY).collect().await;

        let (mut candidates, mut unlisted) = (Vec::new(), Vec::new());
        for (resource, list) in resources.into_iter().zip(lists) {
            match list {
                Ok(list) => candidates.extend(list.into_iter().map(|metadata| (resource, metadata))),
                Err(error) => unlisted.push((qualified_name(resource), error)),
            }
        }
        candidates.sort_by(|(a, one), (b, other)| (&a.kind, &one.name).cmp(&(&b.kind, &other.name)));
        let top = (root.resource(), serde_json::from_value(object["metadata"].clone()).unwrap_or_default());
        let reads: Vec<_> = walk(&top, &candidates).into_iter().map(|place| self.member(place)).collect();
        let members = stream::iter(reads).buffered(CONCURRENCY).collect().await;
        Ok(OwnershipTree { members, unlisted, unavailable: discovery.unavailable().collect() })
    }

    /// The objects of a resource that have an owner.
    async fn owned(&self, resource: &ResourceInfo, namespace: Option<&str>) -> Result<Vec<ObjectMeta>> {
        let resources = self.dynamic_for(resource.clone());
        let selection = namespace.map_or_else(|| resources.everywhere(), |name| resources.within(name).all());
        let mut all = selection.list().metadata().await?;
        all.retain(|metadata| owners(metadata).next().is_some());
        Ok(all)
    }

    async fn member(&self, Place { listed: (resource, metadata), depth, survives }: Place<'_>) -> Member {
        let home = self.dynamic_for((*resource).clone()).within(metadata.namespace.clone().unwrap_or_default());
        let object = home.named(metadata.name.clone().unwrap_or_default()).require().await;
        let readiness = object.map(|object: Object| Readiness::of(&object));
        Member { resource: (*resource).clone(), metadata: metadata.clone(), depth, survives, readiness }
    }
}

struct Place<'a> {
    listed: &'a Listed<'a>,
    depth: usize,
    survives: bool,
}

fn walk<'a>(root: &'a Listed<'a>, candidates: &'a [Listed<'a>]) -> Vec<Place<'a>> {
    let mut dependents = HashMap::<_, Vec<_>>::new();
    for candidate in candidates {
        owners(&candidate.1).for_each(|owner| dependents.entry(owner).or_default().push(candidate));
    }
    let owned_by = |owner: &'a Listed<'a>| dependents.get(uid(owner)).into_iter().flatten().copied();

    // The garbage collector takes an object once all its owners are gone.
    let (mut doomed, mut pending) = (HashSet::from([uid(root)]), vec![root]);
    while let Some(owner) = pending.pop() {
        pending
            .extend(owned_by(owner).filter(|it| owners(&it.1).all(|it| doomed.contains(it)) && doomed.insert(uid(it))));
    }

    let (mut places, mut seen, mut pending) = (Vec::new(), HashSet::new(), vec![(root, 0)]);
    while let Some((listed, depth)) = pending.pop() {
        if seen.insert(uid(listed)) {
            places.push(Place { listed, depth, survives: !doomed.contains(uid(listed)) });
            pending.extend(owned_by(listed).rev().map(|dependent| (dependent, depth + 1)));
        }
    }
    places
}

fn uid<'a>((_, metadata): &'a Listed<'_>) -> &'a str {
    metadata.uid.as_deref().unwrap_or_default()
}

fn owners(metadata: &ObjectMeta) -> impl Iterator<Item = &str> {
    metadata.owner_references.iter().flatten().map(|owner| owner.uid.as_str())
}
