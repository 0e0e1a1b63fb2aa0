//! Carries out the pruning of one apply.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};

use futures_util::{StreamExt, stream};
use kubeloom_api::readiness::is_being_deleted;

use super::claim::{self, Installation};
use super::{Leftover, Prune};
use crate::apply::order::{Stage, grouped};
use crate::apply::{Applied, Applier, CONCURRENCY, Purpose, client_side, server_side, uid, vacancy};
use crate::{Error, ErrorKind, Manifests, Named, Object, ResourceInfo, Resources, Result};

/// What became of the leftovers.
#[derive(Debug, Default)]
pub(in crate::apply) struct Pruning {
    pub pruned: Vec<Leftover>,
    pub spared: Vec<(Leftover, Error)>,
    pub unsearched: Vec<Error>,
}

pub(in crate::apply) struct Pruner<'a> {
    prune: &'a Prune,
    applier: &'a Applier,
    installation: Installation,
}

impl<'a> Pruner<'a> {
    /// Refuses what would delete too much, and has each manifest record the installation's namespaces.
    pub async fn prepare(
        prune: Option<&'a Prune>,
        applier: &'a Applier,
        manifests: &mut Manifests,
    ) -> Result<Option<Self>> {
        let Some(prune) = prune else { return Ok(None) };
        check(prune, manifests)?;
        let mut namespaces = namespaces_of(manifests, applier).await?;
        namespaces.extend(prune.namespaces.iter().cloned());
        let installation = Installation::new(namespaces, &applier.namespace);
        let record = Vec::from_iter(installation.namespaces.iter().map(String::as_str)).join(",");
        manifests.set_in_metadata("annotations", claim::NAMESPACES, &record);
        Ok(Some(Self { prune, applier, installation }))
    }

    /// Deletes in the reverse of an apply's order. A failure ends it before it gets to what that object may depend on.
    pub async fn run(&self, applied: &[&Applied], pruning: &mut Pruning) -> Result<()> {
        let leftovers = self.search(applied, &mut pruning.unsearched).await?;
        if let [first, ..] = &pruning.unsearched[..] {
            let count = pruning.unsearched.len();
            self.applier.warn(&format!("pruning went on without {count} of its lists, such as: {first}"));
        }
        let stage = |it: &Leftover| Reverse(Stage::of(&it.handle.resource().group, &it.handle.resource().kind));
        for stage in grouped(leftovers, stage) {
            let going = pruning.pruned.iter().map(|it| uid(&it.object).to_owned()).collect();
            let deletions: Vec<_> = stage.iter().map(|leftover| self.delete(leftover, &going)).collect();
            let outcomes: Vec<_> = stream::iter(deletions).buffered(CONCURRENCY).collect().await;
            let failure = outcomes.iter().filter_map(|it| it.as_ref().err()).find(|it| !it.is_conflict()).cloned();
            for (leftover, outcome) in stage.into_iter().zip(outcomes) {
                match outcome {
                    Ok(()) => pruning.pruned.push(leftover),
                    Err(reason) => pruning.spared.push((leftover, reason)),
                }
            }
            failure.map_or(Ok(()), Err)?;
        }
        Ok(())
    }

    /// A conflict is a reason to spare it, and no failure.
    async fn delete(&self, leftover: &Leftover, going: &HashSet<String>) -> Result<()> {
        self.installation.disclaim(&leftover.object).filter(|_| !self.prune.is_everywhere).map_or(Ok(()), Err)?;
        vacancy::require(&self.applier.client, &leftover.object, going).await?;
        if self.applier.purpose == Purpose::Store { leftover.delete().await } else { leftover.delete().dry_run().await }
    }

    /// Few accounts may list everything, so only the kinds that are named or applied have to be listed.
    async fn search(&self, applied: &[&Applied], unsearched: &mut Vec<Error>) -> Result<Vec<Leftover>> {
        // The server warns of each deprecated resource that is listed.
        let client = self.applier.client.warning_to(|_| {});
        let kinds: Vec<_> = match &self.prune.kinds {
            Some(kinds) => kinds.clone(),
            None => {
                let discovery = self.applier.client.discover().await?;
                unsearched.extend(vacancy::gaps(&discovery));
                vacancy::deletable(&discovery).cloned().collect()
            }
        };
        let searches: Vec<_> = kinds.iter().map(|kind| self.search_kind(client.dynamic_for(kind.clone()))).collect();
        let outcomes: Vec<_> = stream::iter(searches).buffered(CONCURRENCY).collect().await;

        let applied_kinds: HashSet<_> = applied.iter().map(|it| group_kind(it.handle.resource())).collect();
        let mut found = Vec::new();
        for (kind, outcome) in kinds.iter().zip(outcomes) {
            match outcome {
                Ok((objects, gap)) => {
                    found.extend(objects);
                    unsearched.extend(gap);
                }
                Err(error) if self.prune.kinds.is_some() || applied_kinds.contains(&group_kind(kind)) => {
                    return Err(error);
                }
                Err(error) => unsearched.push(error),
            }
        }
        Ok(self.left_out(found, applied))
    }

    /// What the selector matches, and the refusal if only the installation's own namespaces may be searched.
    async fn search_kind(&self, kind: Resources<Object>) -> Result<(Vec<Leftover>, Option<Error>)> {
        let (is_namespaced, mut refusal) = (kind.resource().namespaced, None);
        if !is_namespaced || self.prune.namespaces.is_empty() {
            match self.prune.list(kind.everywhere()).await {
                Err(error) if is_namespaced && error.is_forbidden() => refusal = Some(error),
                outcome => return Ok((outcome?, None)),
            }
        }
        let mut found = Vec::new();
        for namespace in &self.installation.namespaces {
            found.extend(self.prune.list(kind.within(namespace).all()).await?);
        }
        Ok((found, refusal))
    }

    /// Both name and uid count: an applied object may have been made anew, and two groups may serve one object.
    fn left_out(&self, mut found: Vec<Leftover>, applied: &[&Applied]) -> Vec<Leftover> {
        let names: HashSet<_> = applied.iter().map(|it| identity(&it.handle)).collect();
        let mut uids: HashSet<_> = applied.iter().map(|it| uid(&it.object).to_owned()).collect();
        let managers =
            self.applier.manager.as_deref().map_or(vec![client_side::MANAGER, server_side::MANAGER], |it| vec![it]);
        found.retain(|Leftover { object, handle }| {
            !names.contains(&identity(handle))
                && !is_being_deleted(object)
                && claim::was_applied(object, &managers)
                && uids.insert(uid(object).to_owned())
        });
        found
    }
}

fn check(Prune { selector, .. }: &Prune, manifests: &Manifests) -> Result<()> {
    let text = selector.to_string();
    let (problem, hint) = if selector.required().next().is_none() {
        (format!("the selector {text:?} requires no label, so pruning would reach everything"), "name a label of yours")
    } else if manifests.is_empty() {
        (format!("there are no manifests, so pruning would delete all of {text:?}"), "if that is meant, use `delete`")
    } else if !manifests.iter().any(|manifest| manifest.matches(selector)) {
        (
            format!("no manifest matches {text:?}, so pruning would delete all that does"),
            "label them, with `with_label`",
        )
    } else {
        return Ok(());
    };
    Err(Error::new(ErrorKind::Invalid, problem).with_hint(hint))
}

/// The namespaces that the objects go to.
async fn namespaces_of(manifests: &Manifests, applier: &Applier) -> Result<BTreeSet<String>> {
    let (mut scopes, mut namespaces) = (manifests.scopes(), BTreeSet::new());
    for manifest in manifests {
        let kind = (manifest.group(), manifest.kind());
        let is_namespaced = match scopes.get(&kind) {
            Some(known) => *known,
            None => match applier.client.resource_of_kind(manifest.api_version(), manifest.kind()).await {
                // The apply will refuse it, with its file and line.
                Err(error) if error.kind() == ErrorKind::Unserved => false,
                outcome => outcome?.namespaced,
            },
        };
        scopes.insert(kind, is_namespaced);
        namespaces.extend(is_namespaced.then(|| manifest.namespace_or(&applier.namespace).to_owned()));
    }
    Ok(namespaces)
}

fn group_kind(resource: &ResourceInfo) -> (&str, &str) {
    (&resource.group, &resource.kind)
}

fn identity(handle: &Named<Object>) -> ((&str, &str), Option<&str>, &str) {
    (group_kind(handle.resource()), handle.namespace(), handle.name())
}
